import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

const SOURCE_DIRECTORY = join(import.meta.dirname, "../../src");
const WRITER_SCRIPT = `
const { Ledger } = await import(process.argv[1]);
Ledger.open(process.argv[2], "write").beginTransaction();
console.log("locked");
process.kill(process.pid, "SIGSTOP");`;

/** Starts `provenance-guard` with `args`. Nothing reads its output. */
export function spawnCli(...args: string[]): ChildProcess {
  return spawn(process.execPath, [join(SOURCE_DIRECTORY, "plugin/cli-main.ts"), ...args]);
}

/** Resolves once `child` has written to stdout, which stays unread, as behind a pager. */
export async function waitForOutput(child: ChildProcess): Promise<ChildProcess> {
  if (child.stdout) await once(child.stdout, "readable");
  return child;
}

/** Starts a process that takes the write lock of the ledger in `directory`, and is then suspended. */
export function startSuspendedWriter(directory: string): Promise<ChildProcess> {
  const args = ["--input-type=module", "-e", WRITER_SCRIPT, join(SOURCE_DIRECTORY, "storage/ledger.ts"), directory];
  return waitForOutput(spawn(process.execPath, args));
}

export async function killProcess(child: ChildProcess, signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
  if (child.kill(signal)) await once(child, "exit");
}
