import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { hasExited } from "./process-id.ts";
import type { Programs } from "./programs.ts";
import { quoteWords } from "./scripts.ts";

/* The cleanup after a process that exits without `stopRuntime`, as on SIGKILL. */

const CLEANUP_SCRIPT_NAME = "cleanup";
const PLACEHOLDER_LIST_NAME = "placeholders";
const TARGET_LIST_NAME = "targets";
const SCAN_INTERVAL_SECONDS = 0.05;
/** A process in uninterruptible sleep never leaves the process list, but runs no more code after SIGKILL. */
const MAX_SCANS = 100;

/**
 * The proxy's bridge, the launcher, `bwrap` and each sandbox's init process have the run directory in their arguments,
 * and the death of an init process kills its PID namespace. A process has no arguments during `exec`, so two scans must
 * find none. The script must be started by a relative path, so that it does not match itself.
 */
function createCleanupScript(programs: Programs, runDirectory: string): string {
  const remove = quoteWords(programs.rm);
  return `#!${programs.bash} -p
exec 2>/dev/null
[[ $1 == --wait ]] && read -r
run=${quoteWords(runDirectory)}
mapfile -d '' targets <"$run/${TARGET_LIST_NAME}"
${remove} -f -- "$run"/*/entry
for ((scans = 0, empty_scans = 0; empty_scans < 2 && scans < ${MAX_SCANS}; scans++, empty_scans++)); do
  for process in /proc/[0-9]*; do
    mapfile -d '' words <"$process/cmdline" || continue
    [[ \${words[0]##*/} =~ ^(sh|bash|env|nsenter|bwrap|socat)$ ]] || continue
    [[ \${words[*]} == *"$run/"* || \${words[*]} == *"\${targets[0]:-$run/}"* ]] || continue
    kill -KILL "\${process#/proc/}" && empty_scans=-1
  done
  ${quoteWords(programs.sleep)} ${SCAN_INTERVAL_SECONDS}
done
while IFS= read -r -d '' path; do
  [[ ! -L $path && (-d $path || ! -s $path) ]] && ${remove} -df -- "$path"
done <"$run/${PLACEHOLDER_LIST_NAME}"
${remove} -rf -- "\${targets[@]}" "$run"
exit 0
`;
}

/** Starts a process that cleans up once this one has exited, which closes its input. It works only on Linux. */
export async function startWatchdog(programs: Programs, runDirectory: string): Promise<ChildProcess> {
  await writeFile(join(runDirectory, CLEANUP_SCRIPT_NAME), createCleanupScript(programs, runDirectory), {
    mode: 0o700,
  });
  // Its own session keeps it alive through a signal to the Gateway's process group.
  const watchdog = spawn(`./${CLEANUP_SCRIPT_NAME}`, ["--wait"], {
    cwd: runDirectory,
    env: {},
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  await once(watchdog, "spawn");
  return watchdog;
}

function writePathList(listPath: string, paths: readonly string[]): void {
  const list = paths.map((path) => `${path}\0`).join("");
  // A rename over an existing file makes ext4 flush it.
  if (existsSync(listPath) && readFileSync(listPath, "utf8") === list) return;
  writeFileSync(`${listPath}.new`, list);
  renameSync(`${listPath}.new`, listPath);
}

/** Lists what the cleanup removes. It also kills the relays, which have `bridgePath`, the proxy's socket, as an argument. */
export function writeCleanupTargets(runDirectory: string, bridgePath: string, temporaryPaths: readonly string[]): void {
  writePathList(join(runDirectory, TARGET_LIST_NAME), [bridgePath, ...temporaryPaths]);
}

/** Replaces the list of the placeholders that the cleanup removes if they are empty. */
export function writePlaceholderList(runDirectory: string, paths: Iterable<string>): void {
  // Descending order puts a path before its ancestors.
  writePathList(join(runDirectory, PLACEHOLDER_LIST_NAME), [...paths].sort().reverse());
}

/** Cleans up after each process that used `directory` and whose watchdog was killed with it, or is still at work. */
export async function cleanUpStaleRuns(directory: string): Promise<void> {
  for (const name of await readdir(directory)) {
    const processId = /^run-([\da-f-]+)_/.exec(name)?.[1];
    if (!processId || !hasExited(processId)) continue;
    const cwd = join(directory, name);
    await promisify(execFile)(`./${CLEANUP_SCRIPT_NAME}`, { cwd, env: {} }).catch((error: unknown) => {
      // The script is absent on macOS, and after a concurrent cleanup.
      if (existsSync(join(cwd, CLEANUP_SCRIPT_NAME))) process.emitWarning(error as Error);
    });
    await rm(cwd, { recursive: true, force: true });
  }
}
