import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import packageManifest from "../../../package.json" with { type: "json" };
import { mergeConfig } from "../../gateway/config.ts";
import { createInstallation } from "../../support/installation.ts";

const COMMENTED_CONFIG = `\uFEFF// My agent
{
  channels: { telegram: { allowFrom: [1001] } }, // only me
  tools: {
    /* scripts */
    codeMode: { enabled: true, timeoutMs: 5000 },
  },
  plugins: { entries: { 'provenance-guard': { config: { sandbox: 'off' } } } },
}
`.replaceAll("\n", "\r\n");

const HEALTHY_CONFIG = {
  commands: { ownerAllowFrom: ["telegram:1001"] },
  channels: { telegram: { allowFrom: ["*"] } },
  tools: { codeMode: false },
  plugins: {
    entries: { "provenance-guard": { hooks: { allowConversationAccess: true }, config: { sandbox: "off" } } },
  },
};
const NO_OWNER = { commands: { ownerAllowFrom: [] } };

const createInstalledHost = (patch = {}, files = {}) =>
  createInstallation({
    "openclaw.json": mergeConfig(HEALTHY_CONFIG, patch),
    "installed.json": { version: packageManifest.version },
    ...files,
  });

describe("setup", () => {
  test("installs and configures the plugin, keeps comments and a backup, and changes nothing the second time", () => {
    const host = createInstallation({ "openclaw.json": COMMENTED_CONFIG });
    const { status, stdout } = host.runCli(["setup", "--yes"]);

    expect(stdout).toMatch(/telegram:1001 becomes an owner.*nothing new to import.*All checks pass/s);
    expect(status).toBe(0);
    expect(JSON.parse(host.readFile("installed.json")).name).toBe("provenance-guard");
    expect(host.readConfig()).toMatchObject({
      commands: { ownerAllowFrom: ["telegram:1001"] },
      tools: { codeMode: { enabled: true, timeoutMs: 5_000, executor: "quickjs" } },
    });
    const text = host.readFile("openclaw.json");
    for (const comment of ["// My agent", "// only me", "/* scripts */"]) expect(text).toContain(comment);
    const [backup] = host.listFiles().filter((name) => name.includes("before-guard"));
    expect(host.readFile(backup)).toBe(COMMENTED_CONFIG);
    expect(statSync(join(host.stateDirectory, backup)).mode & 0o077).toBe(0);
    const commands = [
      "plugins inspect",
      "config set",
      "plugins install",
      "config set",
      "gateway call",
      "gateway restart",
      "plugins inspect",
    ];
    expect(host.listHostCommands()).toEqual(commands);

    const files = host.listFiles();
    expect(host.runCli(["setup", "--yes"]).status).toBe(0);
    expect([host.readFile("openclaw.json"), host.listFiles()]).toEqual([text, files]);
    expect(new Set(host.listHostCommands().slice(commands.length))).toEqual(new Set(["plugins inspect"]));
  });

  test("--dry-run shows the changes and the state of the sandbox, and writes nothing", () => {
    const config = "{ channels: { telegram: {} }, tools: { exec: { host: 'node' } } }";
    const host = createInstallation({ "openclaw.json": config });
    const { status, stdout } = host.runCli(["setup", "--dry-run", "--owner", "1001"]);

    expect(stdout).toMatch(/Install the plugin.*ownerAllowFrom to \["telegram:1001"\].*Sandbox: .*another host/s);
    expect([status, host.listFiles(), host.readFile("openclaw.json")]).toEqual([0, ["openclaw.json"], config]);
  });

  test("writes each change to the file that its section includes, and appends to a list", () => {
    const commands = "{\n  // family\n  ownerAllowFrom: ['signal:+15550100'],\n}\n";
    const patch = { commands: { $include: "commands.json5", ownerAllowFrom: undefined }, tools: { codeMode: true } };
    const host = createInstalledHost(patch, { "commands.json5": commands });

    expect(host.runCli(["setup", "-y", "--owner", "telegram:1001", "--no-import"]).status).toBe(0);
    expect(host.readConfig().commands).toEqual({ $include: "commands.json5" });
    expect(host.readFile("commands.json5")).toMatch(/\/\/ family\n.*'signal:\+15550100', ?'telegram:1001'/);
    expect(host.listFiles().filter((name) => name.includes("before-guard"))).toHaveLength(2);
    expect(host.listFiles()).not.toContain("provenance-guard");
  });

  test("--yes fails before any change if the owner is ambiguous", () => {
    const host = createInstallation({ "openclaw.json": { channels: { telegram: { allowFrom: [1001, 2002] } } } });
    const { status, stderr } = host.runCli(["setup", "--yes"]);

    expect(stderr).toContain("Pass --owner telegram:ID. Known senders: telegram:1001, telegram:2002.");
    expect([status, host.listFiles()]).toEqual([2, ["openclaw.json"]]);
  });

  test("asks for the owner until the answer is an id, and then for each step", () => {
    const host = createInstalledHost(NO_OWNER);
    const { status, stdout } = host.runCli(["setup"], { input: "@olive\r\n Telegram:1001 \r\nmaybe\r\nYES\r\nn\r\n" });

    expect(stdout).toMatch(/"@olive" is not the id of one user.*Apply them.*Apply them.*Import/s);
    expect([status, host.readConfig().commands.ownerAllowFrom]).toEqual([0, ["telegram:1001"]]);
    expect(host.listFiles()).not.toContain("provenance-guard");
  });

  test.each([
    ["the changes are declined", "1001\nno\n", 1],
    ["the input ends", "1001\n", 2],
  ])("changes nothing if %s", (_, input, expectedStatus) => {
    const host = createInstalledHost(NO_OWNER);

    expect(host.runCli(["setup"], { input }).status).toBe(expectedStatus);
    expect(host.readConfig().commands.ownerAllowFrom).toEqual([]);
  });

  test("removes a feature only if that is confirmed by itself, and otherwise ends on doctor's finding", () => {
    const host = createInstalledHost({ plugins: { slots: { contextEngine: "other" } } });
    const { status, stdout } = host.runCli(["setup", "--yes", "--no-import"]);

    expect(stdout).toMatch(/Skipped.*Remove plugins.slots.contextEngine.*✗ Memory plugins/s);
    expect([status, host.readConfig().plugins.slots]).toEqual([1, { contextEngine: "other" }]);
    expect(host.runCli(["setup", "--no-import"], { input: "y\ny\n" }).status).toBe(0);
    expect(host.readConfig().plugins.slots).toEqual({});
  });

  test.each([
    ["0.0.9", true],
    ["100.0.0", false],
  ])("with version %s installed, installs its own: %s", (version, isInstalled) => {
    const { stdout } = createInstalledHost({}, { "installed.json": { version } }).runCli(["setup", "--dry-run"]);

    expect(stdout.includes("Install the plugin")).toBe(isInstalled);
  });

  test("reports the host's error, and keeps the comments, if the host refuses the settings", () => {
    const host = createInstallation({ "openclaw.json": COMMENTED_CONFIG });
    const { status, stdout, stderr } = host.runCli(["setup", "-y"], { env: { FAILING_COMMAND: "config set" } });

    expect([status, stderr]).toEqual([2, "provenance-guard: `openclaw config set` failed:\nThe host refuses.\n"]);
    expect(stdout).toContain("The setup is incomplete");
    expect(host.readFile("openclaw.json")).toContain("// only me");
  });

  test.each([
    ["busy,pending,applied", {}, 3],
    ["stopped,pending", {}, 1],
    ["pending", { reload: { mode: "off" } }, 0],
  ])("restarts a Gateway with the states %s and settings %j after %i polls", (states, gateway, pollCount) => {
    const host = createInstalledHost({ gateway, tools: { codeMode: true } });
    host.runCli(["setup", "-y", "--no-import"], { env: { GATEWAY_STATES: states } });

    expect(host.listHostCommands().filter((command) => command.startsWith("gateway"))).toEqual([
      ...Array(pollCount).fill("gateway call"),
      "gateway restart",
    ]);
  });

  test("enables the plugin on the second run if the first installation fails", () => {
    const host = createInstallation({ "openclaw.json": HEALTHY_CONFIG });
    const args = ["setup", "-y", "--no-import"];

    expect(host.runCli(args, { env: { FAILING_COMMAND: "plugins install" } }).status).toBe(2);
    expect(host.runCli(args).status).toBe(0);
    expect(host.readConfig().plugins.entries["provenance-guard"].enabled).toBe(true);
  });

  test("says how to load the plugin if no Gateway answers", () => {
    const host = createInstalledHost({ tools: { codeMode: true } });
    const { status, stdout } = host.runCli(["setup", "-y", "--no-import"], {
      env: { FAILING_COMMAND: "gateway restart" },
    });

    expect([status, stdout]).toEqual([0, expect.stringContaining("run `openclaw gateway restart`")]);
  });

  test.each([
    [{}, {}, /no config at .*openclaw onboard/],
    [{ "openclaw.json": "{ a: }" }, {}, /Cannot parse .*openclaw.json.* at 1:6/],
    [{ "openclaw.json": { a: { $include: "openclaw.json" } } }, {}, /cycle of \$include/],
    [{ "openclaw.json": HEALTHY_CONFIG }, { PATH: "" }, /`openclaw` command is not on PATH/],
  ])("names the cause for the files %j", (files, env, message) => {
    const { status, stderr } = createInstallation(files).runCli(["setup", "--yes"], { env });

    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});

describe("doctor", () => {
  test("passes with status 0, for an owner whom a variable names", () => {
    const patch = {
      commands: { ownerAllowFrom: ["telegram:${OWNER_ID}"] },
      channels: { telegram: { execApprovals: { approvers: [1001] } } },
    };
    const { status, stdout } = createInstalledHost(patch, { ".env": "OWNER_ID=1001\r\n" }).runCli(["doctor"]);

    expect([status, stdout]).toEqual([0, expect.stringMatching(/^All checks pass.\n✓ The plugin is installed/)]);
  });

  test("--json gives each finding with its fix as data, and status 1", () => {
    const entry = { enabled: false, config: { mode: "loud" } };
    const { status, stdout } = createInstalledHost({ plugins: { entries: { "provenance-guard": entry } } }).runCli([
      "doctor",
      "--json",
    ]);
    const { ok, checks } = JSON.parse(stdout);

    expect([status, ok]).toEqual([1, false]);
    expect(checks.filter((check) => !check.ok)).toMatchObject([
      {
        name: "The plugin is enabled",
        change: { path: ["plugins", "entries", "provenance-guard", "enabled"], value: true },
      },
      { name: "Config", finding: expect.stringContaining("mode: must be one of") },
    ]);
  });

  test("runs the other checks if the host's command is missing", () => {
    const { status, stdout } = createInstalledHost().runCli(["doctor"], { env: { PATH: "" } });

    expect([status, stdout]).toEqual([1, expect.stringMatching(/not on PATH.*✓ An owner is configured/s)]);
  });

  test("fails if the plugin is configured but not installed", () => {
    const { status, stdout } = createInstallation({ "openclaw.json": HEALTHY_CONFIG }).runCli(["doctor"]);

    expect([status, stdout]).toEqual([1, expect.stringContaining("plugin.\nFix: `provenance-guard setup`")]);
  });
});
