import { LedgerError } from "./errors.ts";

/**
 * The format of records, evidence and the anchor. A release that changes any of them raises this number and upcasts
 * older events here, on read: records are never rewritten, because their hashes cover their bytes.
 *
 * Formats 2 to 5 only add events, optional fields, enum values, kinds of fingerprint and back-references. Every older
 * record is therefore a valid current one, and its upcast is the identity.
 */
export const LEDGER_FORMAT_VERSION = 5;

export function checkFormat(format: number, dir: string): void {
  if (format > LEDGER_FORMAT_VERSION) {
    throw new LedgerError(
      "newer",
      `The ledger in ${dir} has format ${format}, and this version reads up to ${LEDGER_FORMAT_VERSION}.`,
    );
  }
}
