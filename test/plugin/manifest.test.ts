import { expect, test } from "vitest";
import manifest from "../../openclaw.plugin.json" with { type: "json" };
import packageManifest from "../../package.json" with { type: "json" };
import { Mode } from "../../src/events/event.ts";
import plugin from "../../src/plugin/main.ts";
import { Config } from "../../src/policy/config.ts";
import hostManifest from "../gateway/openclaw/package.json" with { type: "json" };

test("the manifest describes every key of the config", () => {
  expect(Object.keys(manifest.configSchema.properties)).toEqual(Object.keys(Config.shape));
});

test("the manifest accepts every value, because the host disables a plugin whose config is invalid", () => {
  const { properties, ...root } = manifest.configSchema;
  expect(Object.keys(root)).toEqual(["type", "description"]);
  for (const schema of Object.values(properties)) expect(Object.keys(schema)).toEqual(["description"]);
});

test("the entry declares the manifest's command without touching the runtime", () => {
  const declared = [];
  plugin.register({
    registrationMode: "cli-metadata",
    registerCli: (_, { descriptors }) => declared.push(...descriptors),
  });
  expect({ id: plugin.id, cliCommands: declared }).toEqual({ id: manifest.id, cliCommands: manifest.cliCommands });
});

test("every key of the config has a form hint, whose placeholder is a valid value", () => {
  expect(Object.keys(manifest.uiHints)).toEqual(Object.keys(Config.shape));
  for (const [key, { label, help, placeholder }] of Object.entries(manifest.uiHints)) {
    expect([label, help]).toEqual([expect.any(String), expect.any(String)]);
    const value = placeholder && (/^[a-z]+$/.test(placeholder) ? placeholder : JSON.parse(placeholder));
    expect(Config.safeParse({ [key]: value }).error).toBeUndefined();
  }
});

test("the package has the fields that ClawHub requires, for the host release that the tests run", () => {
  const version = hostManifest.dependencies.openclaw;
  expect(packageManifest.openclaw).toMatchObject({
    install: { minHostVersion: `>=${version}` },
    compat: { pluginApi: `>=${version}`, minGatewayVersion: version },
    build: { openclawVersion: version, pluginSdkVersion: version },
  });
  expect(manifest.categories).toHaveLength(1);
});

test("the host's security audit is told of every mode that does not enforce", () => {
  const flaggedModes = manifest.configContracts.dangerousFlags.map(({ path, equals }) => `${path}=${equals}`);
  const expectedModes = Mode.options.filter((mode) => mode !== "enforce").map((mode) => `mode=${mode}`);
  expect(new Set(flaggedModes)).toEqual(new Set(expectedModes));
});
