import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import { MAX_PATH_CHARS } from "../../commands/subcommand.ts";
import { toCodeSpan } from "../../presentation/escape.ts";
import { type DoctorCheck, toDoctorChecks } from "./finding.ts";

/** By Linux's `f_type`, from `statfs(2)`. FUSE has one number for local and remote file systems, so it is not listed. */
const NETWORK_FILE_SYSTEMS: ReadonlyMap<number, string> = new Map([
  [0x6969, "NFS"],
  [0x517b, "SMB"],
  [0xfe534d42, "SMB"],
  [0xff534d42, "CIFS"],
  [0x01021997, "9P"],
  [0x00c36400, "Ceph"],
  [0x5346414f, "AFS"],
  [0x6b414653, "AFS"],
  [0x73757245, "Coda"],
  [0x0bd00bd0, "Lustre"],
  [0x47504653, "GPFS"],
]);

function findExistingAncestor(path: string): string {
  return existsSync(path) || dirname(path) === path ? path : findExistingAncestor(dirname(path));
}

/** Checks the file system on which `ledgerDirectory` is, or will be created. Only Linux has fixed type numbers. */
export function checkFileSystem(ledgerDirectory: string): DoctorCheck[] {
  if (process.platform !== "linux") return [];
  const { type } = statfsSync(findExistingAncestor(ledgerDirectory), { bigint: true });
  // A 32-bit kernel sign-extends the number.
  const name = NETWORK_FILE_SYSTEMS.get(Number(BigInt.asUintN(32, type)));
  const finding = `The ledger is on ${name}, a network file system, where LMDB's locks and memory map can corrupt it.`;
  const fix = `Stop the Gateway, move the files of ${toCodeSpan(ledgerDirectory, MAX_PATH_CHARS)} to a local disk, and mount that directory in its place.`;
  return toDoctorChecks("Ledger's file system", name ? [{ finding, fix }] : []);
}
