import { existsSync, readdirSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { getProcessId, hasExited } from "../../sandbox/process-id.ts";

/** What recovery needs to finish a sandboxed command whose Gateway was killed. */
const JournalEntry = z.object({
  /** `SandboxPlan.call` */
  call: z.number(),
  workspace: z.string(),
  baseline: z.object({
    roots: z.array(z.string()).readonly(),
    timeMs: z.number(),
    inodes: z.record(z.string(), z.number()),
  }),
  /** The single writable files, and those of them that were created empty for the command. */
  writableFiles: z.array(z.string()).readonly(),
  createdFiles: z.array(z.string()).readonly(),
  readOnlyPaths: z.array(z.string()).readonly(),
  unmountablePaths: z.array(z.object({ path: z.string(), target: z.string().optional() })).readonly(),
});
export type JournalEntry = z.infer<typeof JournalEntry>;

/** The last events of a command are flushed within `LIMITS.batchMs`, and its entry must outlast that. */
const REMOVAL_DELAY_MS = 200;

/** One file for each sandboxed command whose changes are not all in the ledger. */
export class CommandJournal {
  readonly #directory: string;
  readonly #pendingRemovals = new Set<Promise<void>>();

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** Must resolve before the command can start. Returns the path of the entry. */
  async addEntry(entry: JournalEntry): Promise<string> {
    const path = join(this.#directory, `${getProcessId(process.pid)}_${entry.call}.json`);
    await mkdir(this.#directory, { recursive: true, mode: 0o700 });
    await writeFile(path, JSON.stringify(entry), { mode: 0o600, flush: true });
    return path;
  }

  /** Removes the entry at `path`, of a command whose last changes have just been appended. */
  async removeEntry(path: string): Promise<void> {
    const removal = sleep(REMOVAL_DELAY_MS).then(() => rm(path, { force: true }));
    this.#pendingRemovals.add(removal);
    await removal.finally(() => this.#pendingRemovals.delete(removal));
  }

  async waitForRemovals(): Promise<void> {
    await Promise.allSettled(this.#pendingRemovals);
  }

  /** The paths of the entries whose process has exited. */
  listStaleEntries(): string[] {
    return (existsSync(this.#directory) ? readdirSync(this.#directory) : [])
      .filter((name) => /^\d[\da-f-]*_\d+\.json$/.test(name) && hasExited(name.slice(0, name.indexOf("_"))))
      .map((name) => join(this.#directory, name));
  }
}

/** Returns `undefined` for an entry that was cut short, whose command therefore never started. */
export async function readJournalEntry(path: string): Promise<JournalEntry | undefined> {
  const text = await readFile(path, "utf8");
  try {
    return JournalEntry.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
