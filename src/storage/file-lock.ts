import { chmodSync } from "node:fs";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { sleepSync } from "../common/processes.ts";

const SQLITE_BUSY = 5;
const POLL_INTERVAL_MS = 0.25;

/**
 * An exclusive lock between processes that can be tried with a timeout, which LMDB's cannot. It is a transaction on an
 * empty SQLite database, so the operating system releases it when its holder exits.
 */
export class FileLock implements Disposable {
  readonly #database: DatabaseSync;
  readonly #begin: StatementSync;
  readonly #rollback: StatementSync;

  constructor(path: string) {
    this.#database = new DatabaseSync(path);
    chmodSync(path, 0o600);
    this.#database.exec("PRAGMA journal_mode = MEMORY");
    this.#begin = this.#database.prepare("BEGIN IMMEDIATE");
    this.#rollback = this.#database.prepare("ROLLBACK");
  }

  #tryAcquire(): boolean {
    try {
      this.#begin.run();
      return true;
    } catch (error) {
      if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
      throw error;
    }
  }

  /** Returns `false` if another holder has the lock throughout `timeoutMs`. */
  acquire(timeoutMs: number): boolean {
    let deadline: number | undefined;
    while (!this.#tryAcquire()) {
      deadline ??= performance.now() + timeoutMs;
      if (performance.now() >= deadline) return false;
      sleepSync(POLL_INTERVAL_MS);
    }
    return true;
  }

  release(): void {
    this.#rollback.run();
  }

  [Symbol.dispose](): void {
    this.#database[Symbol.dispose]();
  }
}
