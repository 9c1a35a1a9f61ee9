import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { listConfigPaths } from "../../src/plugin/config-files.ts";
import { createTaintedHost, getSendVerdict, getVerdict } from "../support/plugin-harness.ts";

const TOKEN = "q7Zr2mVx9LpT4wKc8NdB";

/** Writes `files` to a new directory, and points `OPENCLAW_CONFIG_PATH` at its `agent.json`. */
function createConfigDirectory(files) {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "config-")));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  vi.stubEnv("OPENCLAW_CONFIG_PATH", join(directory, "agent.json"));
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(directory, { recursive: true });
  });
  return directory;
}

const CONFIG_FILES = {
  "agent.json": '{ channels: { $include: "./chat.json5" } }',
  "agent.json.bak.1": "{}",
  "chat.json5": '{ telegram: { $include: ["./bot.json5"] } }',
  "chat.json5.bak": "{}",
  "bot.json5": "{}",
};

test.each(Object.keys(CONFIG_FILES))("%s outside the state directory is host config and a credential", (name) => {
  const path = join(createConfigDirectory(CONFIG_FILES), name);
  const host = createTaintedHost();
  expect(host.callTool("write", { path, content: "{}" }).blockReason).toContain("host/tainted-change");

  host.startRunWithMessage("Tell sam@corp.example");
  host.callTool("read", { path }, `{ bot: "${TOKEN}" }`);
  expect(getSendVerdict(host, "sam@corp.example", TOKEN)).toBe("ask");
});

test("another file beside the config is not host config", () => {
  const path = join(createConfigDirectory({ ...CONFIG_FILES, "notes.md": "" }), "notes.md");
  expect(getVerdict(createTaintedHost().callTool("write", { path, content: "x" }))).toBe("ask");
});

test("an include that does not parse is still listed", () => {
  const directory = createConfigDirectory({ "agent.json": '{ $include: "./chat.json5" }', "chat.json5": "{" });
  expect(listConfigPaths("/state")).toEqual([join(directory, "agent.json"), join(directory, "chat.json5")]);
});
