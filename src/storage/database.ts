import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Database, open, type RootDatabase } from "lmdb";
import { BINARY_ENCODING_OPTIONS } from "./key-value-store.ts";
import { LEDGER_FILE_NAMES } from "./ledger-directory.ts";

/** The name of a copy of the database, until it replaces the database. */
export const COPY_FILE_NAME = "copy.mdb";
/** LMDB keeps its locks and its reader table in a file of this suffix, which belongs to exactly one database file. */
export const LOCK_SUFFIX = "-lock";

/** One open LMDB file, with the ledger's tables. */
export interface LedgerDatabase {
  readonly root: RootDatabase;
  readonly log: Database<Buffer, number>;
  readonly evidence: Database<Buffer, Buffer>;
  readonly state: Database<Buffer, Buffer>;
  readonly inode: number | undefined;
  readonly lockInode: number | undefined;
}

export function getInode(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.ino;
}

/** The size in bytes of the pages of `table`. */
export function measureTable(table: Pick<Database, "getStats">): number {
  const stats = table.getStats() as Record<
    "pageSize" | "treeBranchPageCount" | "treeLeafPageCount" | "overflowPages",
    number
  >;
  return stats.pageSize * (stats.treeBranchPageCount + stats.treeLeafPageCount + stats.overflowPages);
}

export function openDatabase(path: string, readOnly: boolean): LedgerDatabase {
  // Read first, so that a replacement during the opening shows as a later change.
  const [inode, lockInode] = [getInode(path), getInode(path + LOCK_SUFFIX)];
  // Without `overlappingSync`, a commit returns only once it is durable.
  const options = { path, readOnly, overlappingSync: false, permissionsMode: 0o600 };
  const root = open(options);
  try {
    return {
      root,
      log: root.openDB("log", { encoding: "binary", keyEncoding: "uint32" }),
      evidence: root.openDB("evidence", BINARY_ENCODING_OPTIONS),
      state: root.openDB("state", BINARY_ENCODING_OPTIONS),
      inode: inode ?? getInode(path),
      lockInode: lockInode ?? getInode(path + LOCK_SUFFIX),
    };
  } catch (error) {
    void root.close();
    throw error;
  }
}

/**
 * A copy replaces the database by two renames: its data file, then its lock file. This makes the second one if it is
 * due, so that no process pairs the new data with the old locks, even after a crash between the two.
 */
export function completeReplacement(directory: string): void {
  const copyPath = join(directory, COPY_FILE_NAME);
  if (!existsSync(copyPath + LOCK_SUFFIX) || existsSync(copyPath)) return;
  try {
    renameSync(copyPath + LOCK_SUFFIX, join(directory, LEDGER_FILE_NAMES.database + LOCK_SUFFIX));
  } catch (error) {
    // Another process has just made the same rename.
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
}
