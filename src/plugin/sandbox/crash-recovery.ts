import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { buildInterruptedWriteEvents } from "../../analysis/interrupted-command.ts";
import type { Guard } from "../../guard/guard.ts";
import { isDependencyPath } from "../../policy/path-classifier.ts";
import type { Policy } from "../../policy/policy.ts";
import { scanChanges } from "../../sandbox/change-scan.ts";
import { readStatus } from "../../sandbox/paths.ts";
import { revertUnmountablePaths } from "../../sandbox/unmountable-paths.ts";
import { type JournalEntry, readJournalEntry } from "./command-journal.ts";
import type { CommandLauncher } from "./command-launcher.ts";
import { Quarantine } from "./quarantine.ts";

const MAX_PATHS_PER_TRANSACTION = 1_000;

function readPolicy(guard: Guard): Policy {
  let policy: Policy | undefined;
  guard.execute(({ effectivePolicy }) => {
    policy = effectivePolicy.policy;
    return [];
  }, false);
  return policy as Policy;
}

/** Renames the protected paths that the command created. Any that existed before it started was mounted read-only. */
async function quarantineFiles(entry: JournalEntry, paths: readonly string[], policy: Policy): Promise<string[]> {
  const { workspace, baseline, readOnlyPaths } = entry;
  const quarantine = new Quarantine({ policy, workspace, writableDirectories: baseline.roots }, readOnlyPaths);
  // A rewritten `HEAD` must not pass for that of a new repository, which keeps its protected files.
  const isOldHead = (path: string): boolean =>
    basename(path) === "HEAD" && readOnlyPaths.includes(join(dirname(path), "config"));
  return [...(await quarantine.isolateFiles(paths.filter((path) => !isOldHead(path)))).values()];
}

/** Does what the end of the command would have done. It is idempotent, since it may be interrupted too. */
async function recoverCommand(entry: JournalEntry, guard: Guard): Promise<void> {
  const { call, baseline, writableFiles, createdFiles, unmountablePaths } = entry;
  await revertUnmountablePaths(unmountablePaths);
  for (const path of createdFiles) if ((await readStatus(path))?.size === 0) await rm(path, { force: true });
  const isUnit = (path: string): boolean => isDependencyPath(`/${basename(path)}`) || path.endsWith("/.git/objects");
  const changedPaths = await scanChanges({ ...baseline, roots: [...baseline.roots, ...writableFiles] }, isUnit);
  // The original path of a renamed file is labelled too, since the host may already have loaded it.
  const paths = [...changedPaths, ...(await quarantineFiles(entry, changedPaths, readPolicy(guard)))];
  for (let start = 0; start < paths.length; start += MAX_PATHS_PER_TRANSACTION) {
    const batch = paths.slice(start, start + MAX_PATHS_PER_TRANSACTION);
    guard.execute((context) => buildInterruptedWriteEvents(call, batch, context), false);
    await setImmediate();
  }
}

/** Labels and quarantines the files of the sandboxed commands that an earlier Gateway left unfinished. */
export class CrashRecovery {
  readonly #launcher: CommandLauncher;
  readonly #guard: Guard;
  readonly #onError: (error: Error) => void;
  readonly #entryPaths: Set<string>;
  #attempt: Promise<void> | undefined;

  constructor(launcher: CommandLauncher, guard: Guard, onError: (error: Error) => void) {
    this.#launcher = launcher;
    this.#guard = guard;
    this.#onError = onError;
    this.#entryPaths = new Set(launcher.journal.listStaleEntries());
  }

  /** Returns `undefined` if nothing is left to recover. It never rejects: the next call retries a failed entry. */
  recoverCommands(): Promise<void> | undefined {
    if (this.#entryPaths.size === 0) return undefined;
    this.#attempt ??= this.#recoverEntries().finally(() => (this.#attempt = undefined));
    return this.#attempt;
  }

  async #recoverEntries(): Promise<void> {
    for (const path of this.#entryPaths) {
      try {
        // No process of the command may write after the scan.
        await this.#launcher.sandbox.cleanUpStaleRuns();
        // Another process may have recovered it.
        const entry = (await readStatus(path)) && (await readJournalEntry(path));
        if (entry) await recoverCommand(entry, this.#guard);
        await rm(path, { force: true });
        this.#entryPaths.delete(path);
      } catch (cause) {
        this.#onError(new Error(`Cannot recover the sandboxed command in ${path}.`, { cause }));
      }
    }
  }
}
