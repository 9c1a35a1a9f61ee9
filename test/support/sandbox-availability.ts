import { spawnSync } from "node:child_process";

function canConfineCommands(): boolean {
  if (process.platform !== "linux") return process.platform === "darwin";
  return spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "socat", "-V"]).status === 0;
}

/**
 * Whether tests that need an OS sandbox are skipped. The check does not use the product's own probe, so a defect in
 * the product cannot skip them. With `CI` set they always run.
 */
export const SKIP_SANDBOX_TESTS: boolean = !process.env.CI && !canConfineCommands();
