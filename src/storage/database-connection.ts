import { join } from "node:path";
import type { Transaction } from "lmdb";
import { LIMITS } from "../common/limits.ts";
import { completeReplacement, getInode, type LedgerDatabase, LOCK_SUFFIX, openDatabase } from "./database.ts";
import { LedgerError } from "./errors.ts";
import { FileLock } from "./file-lock.ts";
import { probeDatabase } from "./integrity-probe.ts";
import { LEDGER_FILE_NAMES, LOCK_FILE_NAMES } from "./ledger-directory.ts";

export interface ConnectionOptions {
  readonly isWriter: boolean;
  /** How long a writer waits for the write lock. */
  readonly lockTimeoutMs: number;
  /** The number of entries of each table that a child process reads before the file is opened. */
  readonly probedEntryCount: number;
}

export function createReplacementError(directory: string): LedgerError {
  return new LedgerError("damaged", `The ledger in ${directory} was moved or replaced while it was open.`);
}

/** One process's access to a ledger's database: its write lock, its read snapshot, and the file that it has open. */
export class DatabaseConnection {
  readonly path: string;
  /** The open file. A compaction replaces it. */
  database: LedgerDatabase;
  snapshot?: Transaction;
  readonly #directory: string;
  /** Absent for a reader. */
  readonly #writeLock?: FileLock;

  /** A writer holds the write lock when this returns. */
  constructor(directory: string, { isWriter, lockTimeoutMs, probedEntryCount }: ConnectionOptions) {
    this.#directory = directory;
    this.path = join(directory, LEDGER_FILE_NAMES.database);
    using onFailure = new DisposableStack();
    if (isWriter) this.#writeLock = onFailure.use(new FileLock(join(directory, LOCK_FILE_NAMES.write)));
    // The probe is slow, so it is neither run in vain nor under the lock.
    this.acquireWriteLock(lockTimeoutMs);
    this.releaseWriteLock();
    if (probedEntryCount > 0) probeDatabase(directory, probedEntryCount);
    // Opening a table for writing is a write transaction.
    this.acquireWriteLock(Math.max(lockTimeoutMs, LIMITS.writeLockTimeoutMs));
    this.database = this.#openDatabase();
    onFailure.move();
  }

  acquireWriteLock(timeoutMs: number): void {
    if (this.#writeLock?.acquire(timeoutMs) === false)
      throw new LedgerError(
        "locked",
        `Another process holds the write lock of the ledger in ${this.#directory} and does not release it, as a suspended \`provenance-guard\` command would.`,
      );
  }

  releaseWriteLock(): void {
    this.#writeLock?.release();
  }

  takeSnapshot(): void {
    this.snapshot = this.database.root.useReadTransaction();
  }

  releaseSnapshot(): void {
    this.snapshot?.done();
    this.snapshot = undefined;
    this.database.root.resetReadTxn();
  }

  #openDatabase(): LedgerDatabase {
    completeReplacement(this.#directory);
    return openDatabase(this.path, !this.#writeLock);
  }

  #closeDatabase(): void {
    this.releaseSnapshot();
    void this.database.root.close();
  }

  /** Closes the database, calls `replaceFile` and opens the database again. */
  reopenDatabase(replaceFile?: () => void): void {
    this.#closeDatabase();
    try {
      replaceFile?.();
    } finally {
      this.database = this.#openDatabase();
    }
  }

  /** Whether `path` is still the open file. */
  isCurrent(): boolean {
    return getInode(this.path) === this.database.inode;
  }

  /** Opens the compacted copy that has replaced the open file, and returns whether there was one. */
  followReplacement(): boolean {
    const isSameFile = this.isCurrent();
    // A writer opens under the write lock, so only a reader can have opened between the two renames.
    if (isSameFile && this.#writeLock) return false;
    completeReplacement(this.#directory);
    const lockInode = getInode(this.path + LOCK_SUFFIX);
    const isSameLock = lockInode === this.database.lockInode;
    if (isSameFile && isSameLock) return false;
    // A compaction replaces the lock file too. Any other file must be probed before it is opened.
    if (!getInode(this.path) || !lockInode || isSameLock) throw createReplacementError(this.#directory);
    this.reopenDatabase();
    return true;
  }

  close(): void {
    this.#closeDatabase();
    this.#writeLock?.[Symbol.dispose]();
  }
}
