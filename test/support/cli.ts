import { spawnSync } from "node:child_process";
import { join } from "node:path";

/** Runs `provenance-guard` with `args` in a child process. */
export function runCli(...args) {
  return spawnSync(process.execPath, [join(import.meta.dirname, "../../src/plugin/cli-main.ts"), ...args], {
    encoding: "utf8",
  });
}
