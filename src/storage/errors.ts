import { constants } from "node:os";

export type LedgerErrorKind =
  "missing" | "full" | "unwritable" | "damaged" | "key" | "newer" | "exhausted" | "locked" | "internal";

const QUARANTINE_REMEDIATION =
  "Restore the folder from a backup, or run `provenance-guard set-aside` to go on with a new ledger.";
const REMEDIATIONS: Record<LedgerErrorKind, string> = {
  missing: "Start the Gateway with the plugin enabled, or name the folder with --ledger DIR.",
  full: "Free some space on that disk; the guard then resumes by itself.",
  unwritable: "Let the Gateway's user read and write that folder; the guard then resumes by itself.",
  damaged: QUARANTINE_REMEDIATION,
  key: `Put the ledger's key file back. ${QUARANTINE_REMEDIATION.replace("Restore", "Otherwise restore")}`,
  newer: "Upgrade provenance-guard; the ledger is left as it is.",
  exhausted: "Raise the Gateway's limits on memory and open files; the guard then resumes by itself.",
  locked: "Resume that process or end it; the guard then resumes by itself.",
  internal:
    "Nothing points to damage, so keep the ledger. The guard tries again by itself; the Gateway's log has the stack trace.",
};

/** The reason that the ledger cannot be used, with its remediation. */
export class LedgerError extends Error {
  readonly kind: LedgerErrorKind;
  readonly detail: string;
  readonly remediation: string;

  constructor(kind: LedgerErrorKind, detail: string, options?: ErrorOptions) {
    super(`${detail} ${REMEDIATIONS[kind]}`, options);
    this.name = "LedgerError";
    this.kind = kind;
    this.detail = detail;
    this.remediation = REMEDIATIONS[kind];
  }
}

/** Stored bytes that do not decode. It is the only error, apart from LMDB's own, that means damage. */
export class DecodeError extends Error {
  override name = "DecodeError";
}

/** Runs `decodeBytes`, and throws any failure as a `DecodeError` about `subject`. */
export function decodeOrThrow<Value>(subject: string, decodeBytes: () => Value): Value {
  try {
    return decodeBytes();
  } catch (cause) {
    if (cause instanceof LedgerError) throw cause;
    throw new DecodeError(`${subject} does not decode`, { cause });
  }
}

/** LMDB reports a short write as `EIO`. */
const KINDS_BY_ERRNO: Readonly<Record<string, "full" | "unwritable" | "exhausted">> = {
  ENOSPC: "full",
  EDQUOT: "full",
  EFBIG: "full",
  EIO: "full",
  EACCES: "unwritable",
  EPERM: "unwritable",
  EROFS: "unwritable",
  ENOTDIR: "unwritable",
  EEXIST: "unwritable",
  EISDIR: "unwritable",
  EMFILE: "exhausted",
  ENFILE: "exhausted",
  ENOMEM: "exhausted",
  EAGAIN: "exhausted",
  ENOLCK: "exhausted",
};
/** From `lmdb.h`: a missing or corrupted page, a foreign file, a wrong version, and an incompatible table. */
const LMDB_DAMAGE_CODES: ReadonlySet<unknown> = new Set([-30797, -30796, -30794, -30793, -30784]);

const SQLITE_READONLY = 8;
const SQLITE_CANTOPEN = 14;

/** Node's errors have the errno's name as their `code`, and LMDB's have its number. */
function classifyError(error: unknown): "full" | "unwritable" | "exhausted" | "damaged" | "internal" {
  const { code, errcode } = Object(error) as { code?: unknown; errcode?: unknown };
  if (errcode === SQLITE_CANTOPEN || errcode === SQLITE_READONLY) return "unwritable";
  if (error instanceof DecodeError || LMDB_DAMAGE_CODES.has(code)) return "damaged";
  const name = Object.entries(constants.errno).find(([errno, value]) => errno === code || value === code)?.[0];
  return KINDS_BY_ERRNO[name ?? ""] ?? "internal";
}

/** Wraps an error that occurred while the ledger in `dir` was in use. */
export function toLedgerError(error: unknown, dir: string): LedgerError {
  if (error instanceof LedgerError) return error;
  const message = (error instanceof Error ? error.message : String(error)).replace(/\s+/g, " ").slice(0, 200);
  const kind = classifyError(error);
  const detailsByKind = {
    full: `The disk that holds ${dir} is full or failing`,
    unwritable: `The ledger's folder ${dir} cannot be written`,
    exhausted: `The process lacks the resources to use the ledger in ${dir}`,
    damaged: `The ledger in ${dir} is damaged`,
    internal: `An internal error occurred while the ledger in ${dir} was in use`,
  };
  return new LedgerError(kind, `${detailsByKind[kind]} (${message}).`, { cause: error });
}
