import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { applyChange } from "../../../src/plugin/doctor/config-change.ts";
import { OPENCLAW_PROFILE } from "../../../src/plugin/profile.ts";
import { restoreComments, transferValues, writeBackups } from "../../../src/plugin/setup/config-writer.ts";
import { parseConfig } from "../../../src/policy/config.ts";
import { PathClassifier } from "../../../src/policy/path-classifier.ts";
import { createInstallation } from "../../support/installation.ts";

const keyArbitrary = fc.constantFrom("a", "b-c", "d/e.f");
const leafArbitrary = fc.constantFrom(1, true, `it's "q" \\ // no comment`, ["p", "q"]);
const configArbitrary = fc.dictionary(keyArbitrary, fc.dictionary(keyArbitrary, leafArbitrary));

test("a file keeps every comment when the host adds a value to it", async () => {
  const property = fc.property(
    configArbitrary,
    keyArbitrary,
    leafArbitrary,
    fc.constantFrom("\n", "\r\n"),
    (config, key, value, newline) => {
      const lines = JSON5.stringify(config, null, 2).split("\n");
      const originalText = lines.map((line, index) => `${line} // note ${index}.${newline}`).join("");
      const rewrittenText = JSON.stringify(applyChange(config, { path: [key, "added", "key"], value }));
      const text = transferValues(originalText, rewrittenText);

      expect(JSON5.parse(text)).toEqual(JSON.parse(rewrittenText));
      for (const index of lines.keys()) expect(text).toContain(`// note ${index}.`);
    },
  );
  await fc.assert(property);
});

test("backups of config files outside the state directory go into it, where they count as credentials", () => {
  const { stateDirectory } = createInstallation({});
  const directories = ["a", "b"].map((name) => join(dirname(stateDirectory), name));
  for (const directory of directories) mkdirSync(directory);
  const files = directories.map((directory) => ({
    path: join(directory, "workspace.json"),
    text: directory,
    section: [],
  }));

  const paths = writeBackups([...files, files[0]], stateDirectory);

  const hostEnvironment = { home: "/home/owner", stateDir: stateDirectory, workspace: "/srv", guard: [], config: [] };
  const classifier = new PathClassifier(parseConfig({}), hostEnvironment, OPENCLAW_PROFILE);
  expect(paths.map((path) => classifier.classifyReadPath(path, "/srv"))).toEqual(["credentials", "credentials"]);
  expect(paths.map((path) => readFileSync(path, "utf8"))).toEqual(directories);
  expect(directories.flatMap((directory) => readdirSync(directory))).toEqual([]);
});

test("restoring comments keeps a symbolic link to the config", () => {
  const { stateDirectory, readFile } = createInstallation({});
  const path = join(stateDirectory, "openclaw.json");
  symlinkSync("target.json", path);
  writeFileSync(path, '{"a": 2}');

  expect(restoreComments([{ path, text: "// note\n{a: 1}", section: [] }])).toEqual([]);

  expect(lstatSync(path).isSymbolicLink()).toBe(true);
  expect(readFile("target.json")).toBe("// note\n{a: 2}");
});
