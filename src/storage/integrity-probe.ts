import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";
import { LedgerError } from "./errors.ts";
import { LEDGER_FILE_NAMES } from "./ledger-directory.ts";

const PROBE_TIMEOUT_MS = 120_000;
const PROBE_SCRIPT = `
const [lmdb, path, limit] = process.argv.slice(1);
try {
  const root = require(lmdb).open({ path, readOnly: true, overlappingSync: false });
  for (const name of ["log", "evidence", "state"]) {
    const table = root.openDB(name, { encoding: "binary", keyEncoding: name === "log" ? "uint32" : "binary" });
    for (const _ of table?.getRange({ reverse: true, limit: Number(limit) }) ?? []);
  }
} catch (error) {
  console.log(JSON.stringify({ message: error.message, code: error.code }));
  process.exit(1);
}`;

/**
 * Reads the last `maxEntries` entries of each table in a child process, and throws if that fails. LMDB memory-maps its
 * file, so a corrupt page crashes the process that reads it, which must not be the Gateway.
 */
export function probeDatabase(dir: string, maxEntries: number): void {
  const lmdb = createRequire(import.meta.url).resolve("lmdb");
  const args = [
    "--input-type=commonjs",
    "-e",
    PROBE_SCRIPT,
    lmdb,
    join(dir, LEDGER_FILE_NAMES.database),
    String(maxEntries),
  ];
  const { status, signal, stdout, error } = spawnSync(process.execPath, args, {
    encoding: "utf8",
    timeout: PROBE_TIMEOUT_MS,
  });
  if (status === 0) return;
  if (error) throw error;
  // Another signal, such as the out-of-memory killer's, does not indicate corruption.
  if (signal && /^SIG(?:SEGV|BUS|ABRT|FPE|ILL)$/.test(signal))
    throw new LedgerError("damaged", `The ledger in ${dir} is damaged (reading it ends in ${signal}).`);
  const { message, code } = stdout
    ? JSON.parse(stdout)
    : { message: `the integrity probe ended with ${signal ?? status}`, code: undefined };
  throw Object.assign(new Error(message), { code });
}
