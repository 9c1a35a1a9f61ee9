import { closeSync, fsyncSync, openSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Database, Key, Transaction } from "lmdb";
import { getReferencedDigest } from "../events/digests.ts";
import { COPY_FILE_NAME, type LedgerDatabase, LOCK_SUFFIX, openDatabase } from "./database.ts";
import { createLmdbStore, type KeyValueStore, scanTable } from "./key-value-store.ts";
import type { Ledger } from "./ledger.ts";
import { LEDGER_FILE_NAMES } from "./ledger-directory.ts";

const APPEND_OPTIONS = { append: true };
const SLICE_BYTES = 512 * 1_024;

/** Makes a rename in `directory` durable. Windows cannot open a directory. */
function syncDirectory(directory: string): void {
  if (process.platform === "win32") return;
  const descriptor = openSync(directory, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * A new database file that is filled entry by entry, so it has no free page and no byte of a deleted entry. Other
 * writers continue meanwhile. The caller must hold the maintenance lock, so that no record changes once it is copied.
 */
export class DatabaseCopy implements Disposable {
  /** The copy's store of projections. */
  readonly state: KeyValueStore;
  /** The last event that was copied. */
  seq = 0;
  readonly #ledger: Ledger;
  readonly #path: string;
  readonly #target: LedgerDatabase;
  #isInstalled = false;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#path = join(ledger.directory, COPY_FILE_NAME);
    this.#removeFiles();
    this.#target = openDatabase(this.#path, false);
    const { state: table, root } = this.#target;
    this.state = { ...createLmdbStore(() => ({ table })), runBatch: (changes) => root.transactionSync(changes) };
  }

  /** The lock file goes first, because one with no data file counts as that of an installed copy. */
  #removeFiles(): void {
    for (const suffix of [LOCK_SUFFIX, ""]) rmSync(this.#path + suffix, { force: true });
  }

  *#copyTable<TableKey extends Key>(
    table: Database<Buffer, TableKey>,
    target: Database<Buffer, TableKey>,
    transaction: Transaction,
  ): Generator<void> {
    const entries = scanTable(() => ({ table, transaction }));
    for (let entry = entries.next(); !entry.done;) {
      target.transactionSync(() => {
        for (let byteCount = 0; !entry.done && byteCount < SLICE_BYTES; entry = entries.next()) {
          target.putSync(entry.value.key, entry.value.value, APPEND_OPTIONS);
          byteCount += entry.value.value.length;
        }
      });
      if (!entry.done) yield;
    }
  }

  /** Copies one snapshot of the log, the evidence and, with `includesState`, the projections. */
  *copySnapshot(includesState: boolean): Generator<void> {
    const { root, log, evidence, state } = this.#ledger.database;
    root.resetReadTxn();
    const transaction = root.useReadTransaction();
    try {
      [this.seq = 0] = log.getKeys({ reverse: true, limit: 1, transaction });
      yield* this.#copyTable(log, this.#target.log, transaction);
      yield* this.#copyTable(evidence, this.#target.evidence, transaction);
      if (includesState) yield* this.#copyTable(state, this.#target.state, transaction);
    } finally {
      transaction.done();
    }
  }

  /** Copies up to `maxEventCount` later events, with the evidence that they added or deleted. */
  copyTail(maxEventCount: number): void {
    const { root, log, evidence } = this.#target;
    root.transactionSync(() => {
      for (const { key: seq, value } of Iterator.from(this.#ledger.readRecords(this.seq + 1)).take(maxEventCount)) {
        log.putSync(seq, value, APPEND_OPTIONS);
        this.seq = seq;
        const event = this.#ledger.decodeRecord(seq, value);
        for (const digest of event.type === "pruned" ? event.digests : [getReferencedDigest(event)]) {
          if (digest === undefined) continue;
          const blob = this.#ledger.getBlob(digest);
          if (blob) evidence.putSync(Buffer.from(digest), blob);
          else evidence.removeSync(Buffer.from(digest));
        }
      }
    });
  }

  /** Copies the remaining events, and replaces the ledger's file. The ledger must be in a transaction with no changes. */
  install(): void {
    const { directory } = this.#ledger;
    this.copyTail(Number.POSITIVE_INFINITY);
    void this.#target.root.close();
    this.#ledger.replaceDatabase(() => {
      renameSync(this.#path, join(directory, LEDGER_FILE_NAMES.database));
      this.#isInstalled = true;
      syncDirectory(directory);
    });
  }

  [Symbol.dispose](): void {
    if (this.#isInstalled) return;
    void this.#target.root.close();
    this.#removeFiles();
  }
}
