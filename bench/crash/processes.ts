import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** The other processes that have `directory` in their arguments or environment, or that work in it. */
export function listProcesses(directory: string): { pid: number; command: string }[] {
  return readdirSync("/proc").flatMap((name) => {
    try {
      const command = readFileSync(`/proc/${name}/cmdline`, "utf8").replaceAll("\0", " ");
      const isMatch =
        command.includes(directory) ||
        readlinkSync(`/proc/${name}/cwd`).includes(directory) ||
        readFileSync(`/proc/${name}/environ`, "utf8").includes(directory);
      return isMatch ? [{ pid: Number(name), command }] : [];
    } catch {
      // It is no process, has exited, or belongs to another user.
      return [];
    }
  });
}

/** Kills what a failed trial left. */
export function killProcesses(directory: string): void {
  for (const { pid } of listProcesses(directory)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It died with its parent.
    }
  }
}
