import { randomBytes, randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { decodeOrThrow, LedgerError } from "./errors.ts";
import { encodeHex, KEY_BYTES, LedgerKey } from "./ledger-key.ts";
import { checkFormat, LEDGER_FORMAT_VERSION } from "./migrations.ts";
import { GENESIS_HASH } from "./record-codec.ts";

/** The files in a ledger directory. */
export const LEDGER_FILE_NAMES = { database: "ledger.mdb", key: "key", anchor: "anchor.json" } as const;
/** The files of the lock on each write transaction, and of the lock on each task that rewrites or erases. */
export const LOCK_FILE_NAMES = { write: "write.lock", maintenance: "maintenance.lock" } as const;

const Anchor = z.object({
  format: z.number(),
  seq: z.number(),
  hash: z.string(),
  /** The database file's size and modification time at close. While they match, the file is assumed unmodified. */
  closed: z.string().optional(),
  /** The ledger replaces one that was quarantined (`true`) or deleted. */
  restarted: z.literal([true, "deleted"]).optional(),
  mac: z.string(),
});
export type Anchor = z.infer<typeof Anchor>;

function computeAnchorMac(key: LedgerKey, { format, seq, hash, restarted }: Omit<Anchor, "mac">): string {
  return encodeHex(key.computeMac("a", Buffer.from(`${format} ${seq} ${hash} ${restarted ?? false}`)));
}

/**
 * Writes `content` to a temporary file and publishes it at `path` with `commitFile`: `renameSync` replaces an existing
 * file, and `linkSync` preserves it.
 */
function writeFileAtomically(path: string, content: string, commitFile: (from: string, to: string) => void): void {
  const temporaryPath = `${path}.${randomUUID()}`;
  try {
    writeFileSync(temporaryPath, content, { mode: 0o600, flush: true });
    commitFile(temporaryPath, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}

export function writeAnchor(
  dir: string,
  key: LedgerKey,
  fields: Omit<Anchor, "mac" | "format">,
  commitFile = renameSync,
): void {
  const anchor = { format: LEDGER_FORMAT_VERSION, ...fields };
  writeFileAtomically(
    join(dir, LEDGER_FILE_NAMES.anchor),
    `${JSON.stringify({ ...anchor, mac: computeAnchorMac(key, anchor) })}\n`,
    commitFile,
  );
}

export function readAnchor(dir: string, key: LedgerKey): Anchor {
  const path = join(dir, LEDGER_FILE_NAMES.anchor);
  if (!existsSync(path)) throw new LedgerError("damaged", `The ledger's anchor ${path} is missing.`);
  const text = new TextDecoder().decode(readFileSync(path));
  const anchor = decodeOrThrow("its anchor", () => {
    const fields: unknown = JSON.parse(text);
    checkFormat(Anchor.pick({ format: true }).parse(fields).format, dir);
    return Anchor.parse(fields);
  });
  if (anchor.mac !== computeAnchorMac(key, anchor)) {
    throw new LedgerError("key", `The key in ${dir} does not match the ledger's anchor: one of them was changed.`);
  }
  return anchor;
}

export function readKey(dir: string): LedgerKey {
  const path = join(dir, LEDGER_FILE_NAMES.key);
  if (!existsSync(path)) throw new LedgerError("key", `The ledger's key ${path} is missing.`);
  const bytes = Buffer.from(readFileSync(path, "utf8").trim(), "hex");
  if (bytes.length !== KEY_BYTES) throw new LedgerError("key", `${path} does not hold ${KEY_BYTES} bytes in hex.`);
  return new LedgerKey(bytes);
}

/**
 * Creates the key and then the anchor of a new ledger. Creates neither if `dir` already has a database or an anchor.
 */
export function initializeLedgerDirectory(dir: string, restarted?: Anchor["restarted"]): void {
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const existingPaths = [dir, ...Object.values(LEDGER_FILE_NAMES).map((name) => join(dir, name))].filter(existsSync);
  for (const path of existingPaths)
    accessSync(path, constants.R_OK | (path.endsWith(LEDGER_FILE_NAMES.key) ? 0 : constants.W_OK));
  if (
    existingPaths.some((path) => path.endsWith(LEDGER_FILE_NAMES.database) || path.endsWith(LEDGER_FILE_NAMES.anchor))
  )
    return;
  writeFileAtomically(join(dir, LEDGER_FILE_NAMES.key), `${randomBytes(KEY_BYTES).toString("hex")}\n`, linkSync);
  writeAnchor(dir, readKey(dir), { seq: 0, hash: encodeHex(GENESIS_HASH), restarted }, linkSync);
}

/**
 * As `initializeLedgerDirectory`, with a marker file outside `dir`. A marker without a ledger means that the ledger was
 * deleted with its labels, so the new ledger treats all earlier content as untrusted.
 */
export function initializeMarkedLedgerDirectory(dir: string, markerPath: string): void {
  const isMarked = existsSync(markerPath);
  initializeLedgerDirectory(dir, isMarked ? "deleted" : undefined);
  if (!isMarked)
    writeFileAtomically(
      markerPath,
      "Provenance Guard uses this file to detect that its ledger was deleted.\n",
      linkSync,
    );
}

export function getDatabaseFileVersion(dir: string): string | undefined {
  const stats = statSync(join(dir, LEDGER_FILE_NAMES.database), { bigint: true, throwIfNoEntry: false });
  return stats?.size ? `${stats.size} ${stats.mtimeNs}` : undefined;
}
