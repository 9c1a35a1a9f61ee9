import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Database, type Key, open, type Transaction } from "lmdb";

/** An ordered store of binary keys and values, for evidence and projections. */
export interface KeyValueStore {
  get(key: Buffer): Buffer | undefined;
  put(key: Buffer, value: Buffer): void;
  remove(key: Buffer): void;
  scanPrefix(prefix: Buffer): Iterable<{ key: Buffer; value: Buffer }>;
  /** Runs `changes` in one transaction. */
  runBatch(changes: () => void): void;
}

export const BINARY_ENCODING_OPTIONS = { encoding: "binary", keyEncoding: "binary" } as const;

const SCAN_BATCH_ENTRIES = 128;

/** An LMDB table, and the read transaction to use if there is one. */
export interface TableView<TableKey extends Key> {
  readonly table: Database<Buffer, TableKey>;
  readonly transaction?: Transaction;
}

/**
 * Yields the entries from `start` up to but excluding `end`. No cursor stays open between two batches, so a suspended
 * scan holds no read transaction.
 */
export function* scanTable<TableKey extends Key>(
  getView: () => TableView<TableKey>,
  start?: TableKey,
  end?: TableKey,
): Generator<{ key: TableKey; value: Buffer }> {
  for (let next = start; ;) {
    const { table, transaction } = getView();
    const entries = Array.from(table.getRange({ start: next, end, transaction, limit: SCAN_BATCH_ENTRIES + 1 }));
    next = entries.length > SCAN_BATCH_ENTRIES ? entries.pop()?.key : undefined;
    yield* entries;
    if (next === undefined) return;
  }
}

export function createLmdbStore(getView: () => TableView<Buffer>): KeyValueStore {
  return {
    get: (key) => {
      const view = getView();
      return view.table.get(key, view);
    },
    put: (key, value) => {
      getView().table.putSync(key, value);
    },
    remove: (key) => {
      getView().table.removeSync(key);
    },
    scanPrefix: (prefix) =>
      scanTable(getView, prefix.length ? prefix : undefined, Buffer.concat([prefix, Buffer.of(0xff)])),
    runBatch: (changes) => changes(),
  };
}

/** Opens a store in a temporary directory, so that a rebuild of any size needs little memory. */
export function openTemporaryStore(): KeyValueStore & Disposable {
  const dir = mkdtempSync(join(tmpdir(), "provenance-guard-"));
  const table = open<Buffer, Buffer>({
    path: join(dir, "scratch.mdb"),
    noSync: true,
    overlappingSync: false,
    ...BINARY_ENCODING_OPTIONS,
  });
  return {
    ...createLmdbStore(() => ({ table })),
    runBatch: (changes) => table.transactionSync(changes),
    [Symbol.dispose]: () => {
      void table.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
