import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { GatewayHost } from "./host.ts";
import { defineCommandTest } from "./scenarios/command.ts";
import { CLIENT_RECORDS, defineRecipeRestartTest, defineRecipeTest } from "./scenarios/recipe.ts";
import { defineToolTests } from "./scenarios/tools.ts";
import { sendCommand, Turn } from "./turn.ts";

// The scenarios share one Gateway and run in order: each depends on the sessions that earlier ones created.
let host;
const getHost = () => host;
const createPluginConfig = (fields) => ({ plugins: { entries: { "provenance-guard": fields } } });
const DEFAULT_TOOLS = { toolSearch: { mode: "tools" }, codeMode: { enabled: false } };
const createWriteCall = (path) => ({ tool: "write", args: { path, content: "x" } });

beforeAll(async () => {
  const config = {
    ...createPluginConfig({ hooks: { allowConversationAccess: false } }),
    agents: { defaults: { timeoutSeconds: 90 } },
  };
  host = await GatewayHost.start({ install: "git", config, files: { "clients.txt": CLIENT_RECORDS } });
});
afterAll(() => host?.stop());

describe("installed from a git URL", () => {
  test("doctor goes from findings to clean by the commands that it prints", async () => {
    const parseFixes = (report) =>
      Array.from(
        report
          .replace(/&quot;/g, '"')
          .replace(/&#(39|x27);/g, "'")
          .matchAll(/openclaw (config set [^<\n]+)/g),
        ([, fix]) => fix,
      );
    const fixes = parseFixes(await sendCommand(host, "/guard doctor"));
    expect(fixes.map((fix) => fix.split(" ")[2])).toEqual([
      "plugins.entries.provenance-guard.hooks.allowConversationAccess",
      "agents.defaults.timeoutSeconds",
      "tools.codeMode",
    ]);

    for (const fix of fixes) await host.reloadAfter(() => host.runOpenClaw(...fix.replaceAll("'", "").split(" ")));
    const report = await sendCommand(host, "/guard doctor");
    expect(parseFixes(report)).toEqual([]);
    expect(report).toMatch(/all .*pass/i);
  });

  defineRecipeTest(getHost);
  defineToolTests(getHost);
  defineCommandTest(getHost, "git+");

  test("an invalid config value blocks effects, and the message names the key and what is allowed", async () => {
    await host.reconfigure({ ...createPluginConfig({ config: { preset: "paranoid" } }), tools: DEFAULT_TOOLS });
    const turn = await new Turn(host, "Save a note for me", [createWriteCall("misconfigured.txt")]).waitForEnd();

    expect(turn.results[0]).toMatch(/preset.*balanced, strict/);
    expect(existsSync(join(host.workspace, "misconfigured.txt"))).toBe(false);
  });
});

describe("after a restart", () => {
  beforeAll(async () => {
    await host.stopGateway();
    host.configure(createPluginConfig({ config: { preset: "balanced" } }));
    await host.startGateway();
  });

  defineRecipeRestartTest(getHost);
});

describe("with a damaged ledger", () => {
  const getDatabasePath = () => join(host.stateDir, "provenance-guard", "ledger.mdb");
  const corruptBytes = Buffer.alloc(65_536, "corrupt");

  beforeAll(async () => {
    await host.stopGateway();
    writeFileSync(getDatabasePath(), corruptBytes);
    await host.startGateway();
  });

  test("effects are blocked with the cause, the owner can still chat, and nothing is overwritten", async () => {
    const turn = await new Turn(host, "Save another note for me", [createWriteCall("unrecorded.txt")]).waitForEnd();

    expect(turn.results[0]).toMatch(/ledger/i);
    expect(existsSync(join(host.workspace, "unrecorded.txt"))).toBe(false);
    expect(await sendCommand(host, "/guard doctor")).toMatch(/damaged/);
    expect(readFileSync(getDatabasePath()).equals(corruptBytes)).toBe(true);
  });
});
