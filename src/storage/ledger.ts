import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../common/limits.ts";
import type { Event, EventType, RecordedEvent } from "../events/event.ts";
import { ReferenceDecoder, ReferenceEncoder } from "./back-references.ts";
import { completeReplacement, type LedgerDatabase, measureTable } from "./database.ts";
import { createReplacementError, DatabaseConnection } from "./database-connection.ts";
import { LedgerError, toLedgerError } from "./errors.ts";
import { createLmdbStore, type KeyValueStore, scanTable, type TableView } from "./key-value-store.ts";
import {
  type Anchor,
  getDatabaseFileVersion,
  initializeLedgerDirectory,
  LEDGER_FILE_NAMES,
  readAnchor,
  readKey,
  writeAnchor,
} from "./ledger-directory.ts";
import { encodeHex, type LedgerKey } from "./ledger-key.ts";
import { LEDGER_FORMAT_VERSION } from "./migrations.ts";
import {
  computeRecordHash,
  decodeBody,
  decodeRecord,
  encodeRecord,
  eraseDetail,
  GENESIS_HASH,
  readRecordHash,
} from "./record-codec.ts";

export interface ChainHead {
  readonly seq: number;
  readonly hash: string;
}

/** `inspect` is `read` preceded by an integrity probe of the whole database. */
export type AccessMode = "write" | "read" | "inspect";

/** The read-only interface of `Ledger`. */
export type LedgerReader = Pick<
  Ledger,
  | "directory"
  | "key"
  | "anchor"
  | "head"
  | "readEvent"
  | "readEvents"
  | "readRecords"
  | "decodeRecord"
  | "getBlob"
  | "getSizeBytes"
  | "getUsedBytes"
  | "checkChain"
  | "releaseSnapshot"
>;

const BLOB_DIGEST_BYTES = 15;
const APPEND_OPTIONS = { append: true };
const UNLIMITED_ENTRY_COUNT = Number.MAX_SAFE_INTEGER;

/**
 * The hash-chained log, with its evidence and a store for projections, in one LMDB environment.
 *
 * A writer works between `beginTransaction` and `commitTransaction` under the write lock, so every process sees one
 * order of events. Each commit is flushed. A reader sees one snapshot until it calls `refreshSnapshot` or
 * `releaseSnapshot`. Both follow the database to a new file when a compacted copy replaces it.
 */
export class Ledger {
  readonly directory: string;
  readonly key: LedgerKey;
  /** Read before the database was opened, so it cannot be ahead of `head`. */
  readonly anchor: Anchor;
  readonly evidence: KeyValueStore = createLmdbStore(() => ({
    table: this.database.evidence,
    transaction: this.#connection.snapshot,
  }));
  readonly state: KeyValueStore = createLmdbStore(() => ({
    table: this.database.state,
    transaction: this.#connection.snapshot,
  }));
  #writtenHead: ChainHead = { seq: 0, hash: GENESIS_HASH };
  readonly #pendingEvents: Event[] = [];
  readonly #referenceEncoder = new ReferenceEncoder();
  readonly #referenceDecoder = new ReferenceDecoder((seq) => {
    const record = this.readRecord(seq);
    return record && decodeBody(record);
  });
  readonly #connection: DatabaseConnection;
  #writeTransaction?: { commit(result: undefined): void; abort(error: Error): void; startHead: ChainHead };

  /** `lockTimeoutMs` is how long a writer waits for the write lock. */
  static open(dir: string, access: AccessMode, lockTimeoutMs: number = LIMITS.writeLockTimeoutMs): Ledger {
    try {
      if (access === "write") initializeLedgerDirectory(dir);
      else if (!Object.values(LEDGER_FILE_NAMES).some((name) => existsSync(join(dir, name))))
        throw new LedgerError("missing", `There is no ledger in ${dir}.`);
      return new Ledger(dir, access, lockTimeoutMs);
    } catch (error) {
      throw toLedgerError(error, dir);
    }
  }

  private constructor(dir: string, access: AccessMode, lockTimeoutMs: number) {
    this.directory = dir;
    this.key = readKey(dir);
    this.anchor = readAnchor(dir, this.key);
    completeReplacement(dir);
    const fileVersion = getDatabaseFileVersion(dir);
    if (!fileVersion && this.anchor.seq > 0)
      throw new LedgerError("damaged", `The ledger's database in ${dir} is missing or empty.`);
    if (!fileVersion && access !== "write") throw new LedgerError("missing", `The ledger in ${dir} has no events yet.`);

    const needsProbe = fileVersion !== undefined && (access === "inspect" || fileVersion !== this.anchor.closed);
    const probedEntryCount = access === "read" ? 1 : UNLIMITED_ENTRY_COUNT;
    this.#connection = new DatabaseConnection(dir, {
      isWriter: access === "write",
      lockTimeoutMs,
      probedEntryCount: needsProbe ? probedEntryCount : 0,
    });
    try {
      if (access === "write") this.#prepareForWriting();
      else this.refreshSnapshot();
    } catch (error) {
      this.#connection.close();
      throw error;
    }
  }

  #prepareForWriting(): void {
    this.#findHead();
    this.checkAnchor();
    // An older release must refuse the ledger before it reads an event that it cannot decode.
    const { format, seq, hash, restarted } = this.anchor;
    if (format < LEDGER_FORMAT_VERSION) writeAnchor(this.directory, this.key, { seq, hash, restarted });
    this.#connection.releaseWriteLock();
  }

  /** A file that has replaced the open one must continue the same log. */
  #followReplacement(): void {
    const { seq, hash } = this.#writtenHead;
    if (!this.#connection.followReplacement() || seq === 0) return;
    const record = this.database.log.get(seq);
    if (!record || readRecordHash(record) !== hash) throw createReplacementError(this.directory);
  }

  get database(): LedgerDatabase {
    return this.#connection.database;
  }

  /** Ends a transaction that has no changes, and calls `replaceFile` with the database closed and the write lock held. */
  replaceDatabase(replaceFile: () => void): void {
    this.#abortTransaction();
    this.#connection.reopenDatabase(replaceFile);
    this.#connection.releaseWriteLock();
  }

  #findHead(): void {
    for (const { key, value } of this.database.log.getRange({
      reverse: true,
      limit: 1,
      transaction: this.#connection.snapshot,
    })) {
      this.#writtenHead = { seq: key, hash: readRecordHash(value) };
    }
  }

  /** Describes how the log contradicts its anchor, or returns `undefined` if it does not. */
  findAnchorMismatch(): string | undefined {
    const { seq, hash } = this.anchor;
    if (seq > this.head.seq) return `event ${this.head.seq + 1} and all after it, up to ${seq}, were cut from the tail`;
    const record = this.readRecord(seq);
    return seq > 0 && encodeHex(record ? readRecordHash(record) : "") !== hash
      ? `event ${seq} is not the one that the anchor names`
      : undefined;
  }

  /** Advances the read snapshot to the latest commit. */
  refreshSnapshot(): void {
    this.releaseSnapshot();
    this.#followReplacement();
    this.#connection.takeSnapshot();
    this.#findHead();
  }

  /**
   * Ends the read transaction. While one is open, LMDB reuses no page, so a reader must call this before it waits.
   * `head` stays, and later reads see the latest commit.
   */
  releaseSnapshot(): void {
    this.#connection.releaseSnapshot();
  }

  /** Ends the read transactions of processes that have exited. */
  clearStaleReaders(): void {
    this.database.root.readerCheck();
  }

  get inTransaction(): boolean {
    return this.#writeTransaction !== undefined;
  }

  /** Events appended since `beginTransaction`. */
  get uncommittedCount(): number {
    return this.#writeTransaction
      ? this.#writtenHead.seq + this.#pendingEvents.length - this.#writeTransaction.startHead.seq
      : 0;
  }

  /**
   * Acquires the write lock, and advances the head past the events that other processes appended. Throws a `locked`
   * error, which leaves the ledger usable, if the lock is not free within `lockTimeoutMs`.
   */
  beginTransaction(lockTimeoutMs: number = LIMITS.writeLockTimeoutMs): void {
    this.#connection.acquireWriteLock(lockTimeoutMs);
    this.#followReplacement();
    // lmdb keeps a transaction open until the callback's promise settles. A bare thenable lets us settle it synchronously.
    this.database.root.transactionSync(() => ({
      // oxlint-disable-next-line unicorn/no-thenable
      then: (commit: () => void, abort: () => void) => {
        this.#writeTransaction = { commit, abort, startHead: this.head };
      },
    }));
    if (this.#writeTransaction && this.database.log.doesExist(this.head.seq + 1)) {
      this.#findHead();
      this.#writeTransaction.startHead = this.head;
    }
  }

  commitTransaction(): void {
    this.#writePendingEvents();
    const transaction = this.#writeTransaction;
    this.#writeTransaction = undefined;
    if (!transaction) return;
    transaction.commit(undefined);
    this.#connection.releaseWriteLock();
  }

  /** Queues `event` and returns its sequence number. It is encoded and hashed later, so it must not be mutated. */
  appendEvent(event: Event): number {
    return this.#writtenHead.seq + this.#pendingEvents.push(event);
  }

  #writePendingEvents(): void {
    for (const event of this.#pendingEvents) {
      const seq = this.#writtenHead.seq + 1;
      const record = encodeRecord(this.key, this.#writtenHead.hash, event, (body) =>
        this.#referenceEncoder.insertReferences(seq, body),
      );
      this.database.log.putSync(seq, record, APPEND_OPTIONS);
      this.#writtenHead = { seq, hash: readRecordHash(record) };
    }
    this.#pendingEvents.length = 0;
  }

  get head(): ChainHead {
    this.#writePendingEvents();
    return this.#writtenHead;
  }

  readRecord(seq: number): Buffer | undefined {
    return seq > 0 && seq <= this.head.seq
      ? this.database.log.get(seq, { transaction: this.#connection.snapshot })
      : undefined;
  }

  /** Yields the records from `fromSeq` to the current head. */
  readRecords(fromSeq = 1): Iterable<{ key: number; value: Buffer }> {
    const getView = (): TableView<number> => {
      if (!this.#connection.snapshot && !this.inTransaction) this.releaseSnapshot();
      return { table: this.database.log, transaction: this.#connection.snapshot };
    };
    return scanTable(getView, fromSeq, Math.max(fromSeq, this.head.seq + 1));
  }

  decodeRecord(seq: number, record: Buffer): RecordedEvent {
    return decodeRecord(seq, record, this.#referenceDecoder);
  }

  readEvent(seq: number): RecordedEvent | undefined {
    const record = Number.isInteger(seq) ? this.readRecord(seq) : undefined;
    return record && this.decodeRecord(seq, record);
  }

  *readEvents(fromSeq = 1): Generator<RecordedEvent> {
    for (const { key, value } of this.readRecords(fromSeq)) yield this.decodeRecord(key, value);
  }

  /** Returns the first event at or after `fromSeq` that is missing or whose hash breaks the chain. */
  findChainError(fromSeq = 1): { seq: number; missing: boolean } | undefined {
    const previousRecord = this.readRecord(fromSeq - 1);
    let previousHash = previousRecord ? readRecordHash(previousRecord) : GENESIS_HASH;
    let seq = fromSeq;
    for (const { key, value } of this.readRecords(fromSeq)) {
      if (key !== seq) return { seq, missing: true };
      previousHash = computeRecordHash(this.key, previousHash, value);
      if (previousHash !== readRecordHash(value)) return { seq, missing: false };
      seq++;
    }
    return undefined;
  }

  checkAnchor(): void {
    const mismatch = this.findAnchorMismatch();
    if (mismatch) throw new LedgerError("damaged", `The ledger in ${this.directory} is damaged: ${mismatch}.`);
  }

  checkChain(fromSeq: number): void {
    const chainError = this.findChainError(fromSeq);
    if (chainError)
      throw new LedgerError(
        "damaged",
        `The ledger in ${this.directory} is damaged: event ${chainError.seq} ${chainError.missing ? "is missing" : "breaks the chain"}.`,
      );
  }

  /** Returns whether event `seq` had a detail. */
  eraseEventDetail(seq: number): boolean {
    const record = this.readRecord(seq);
    const erased = record && eraseDetail(this.key, record);
    if (!erased || erased === record) return false;
    this.database.log.putSync(seq, erased);
    return true;
  }

  computeBlobDigest(bytes: Uint8Array): string {
    return Buffer.from(this.key.computeMac("e", bytes), "latin1").toString("base64url", 0, BLOB_DIGEST_BYTES);
  }

  /** Stores `bytes` unless an equal blob exists, and returns its digest. */
  putBlob(bytes: Buffer): string {
    const digest = this.computeBlobDigest(bytes);
    if (!this.getBlob(digest)) this.evidence.put(Buffer.from(digest), bytes);
    return digest;
  }

  getBlob(digest: string): Buffer | undefined {
    return this.evidence.get(Buffer.from(digest));
  }

  /**
   * Must be called after a commit: the anchor may be behind the durable head, but never ahead of it. It does nothing if
   * the file has been replaced since, because the directory may now hold another ledger.
   */
  writeAnchor(closed?: string): void {
    if (!this.#connection.isCurrent()) return;
    writeAnchor(this.directory, this.key, { seq: this.head.seq, hash: encodeHex(this.head.hash), closed });
  }

  getSizeBytes(): number {
    return statSync(this.#connection.path).size;
  }

  /** The size of the pages that hold entries. */
  getUsedBytes(): number {
    const { log, evidence, state } = this.database;
    return [log, evidence, state].reduce((sum, table) => sum + measureTable(table), 0);
  }

  /** Copies one consistent snapshot of the database into `dir`. */
  copyDatabase(dir: string): Promise<void> {
    return this.database.root.backup(join(dir, LEDGER_FILE_NAMES.database), true);
  }

  #abortTransaction(): void {
    const transaction = this.#writeTransaction;
    this.#writeTransaction = undefined;
    this.#pendingEvents.length = 0;
    try {
      transaction?.abort(new Error("closed"));
    } catch {
      // lmdb aborts and then rethrows the error passed to `abort`.
    }
  }

  /** Aborts any open transaction and closes the database. */
  close(): void {
    this.#abortTransaction();
    this.#connection.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export function readEventOfType<Type extends EventType>(
  ledger: LedgerReader,
  type: Type,
  seq: number,
): RecordedEvent<Type> | undefined {
  const event = ledger.readEvent(seq);
  return event?.type === type ? (event as RecordedEvent<Type>) : undefined;
}
