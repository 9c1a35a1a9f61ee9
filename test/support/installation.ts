import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import JSON5 from "json5";
import { onTestFinished } from "vitest";

/** A state directory with `files`, in which the CLI runs with `fake-openclaw.ts` as the `openclaw` command. */
export function createInstallation(files) {
  const root = mkdtempSync(join(tmpdir(), "provenance-guard-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const stateDirectory = join(root, "state");
  mkdirSync(stateDirectory);
  const launcher = `#!/bin/sh\nexec '${process.execPath}' '${join(import.meta.dirname, "fake-openclaw.ts")}' "$@"\n`;
  writeFileSync(join(root, "openclaw"), launcher, { mode: 0o755 });
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(stateDirectory, name), typeof content === "string" ? content : JSON.stringify(content));
  const readFile = (name) => readFileSync(join(stateDirectory, name), "utf8");
  return {
    stateDirectory,
    readFile,
    listFiles: () => readdirSync(stateDirectory),
    readConfig: () => JSON5.parse(readFile("openclaw.json")),
    listHostCommands: () =>
      existsSync(join(stateDirectory, "commands.log")) ? readFile("commands.log").trim().split("\n") : [],
    runCli: (args, { input = "", env = {} } = {}) =>
      spawnSync(process.execPath, [join(import.meta.dirname, "../../src/plugin/cli-main.ts"), ...args], {
        encoding: "utf8",
        input,
        env: {
          ...process.env,
          PATH: `${root}${delimiter}${process.env.PATH}`,
          OPENCLAW_STATE_DIR: stateDirectory,
          OPENCLAW_CONFIG_PATH: "",
          NO_COLOR: "1",
          ...env,
        },
      }),
  };
}
