import { Event, type RecordedEvent } from "../events/event.ts";
import type { ReferenceDecoder } from "./back-references.ts";
import { decodeMessagePack, encodeMessagePack } from "./encoding.ts";
import { decodeOrThrow } from "./errors.ts";
import { HASH_BYTES, type LedgerKey } from "./ledger-key.ts";

/*
 * Record layout: the record's hash, the body's length (4 bytes), the body, and optionally either `DETAIL_PRESENT` and
 * the detail, or `DETAIL_ERASED` and the detail's hash. The record's hash covers the previous record's hash, the
 * detail's hash and the body, which refers to its evidence by digest. Detail and evidence can therefore be deleted
 * without breaking the chain.
 */
const BODY_OFFSET_BYTES = HASH_BYTES + 4;
const DETAIL_PRESENT = 1;
const DETAIL_ERASED = 2;
const EMPTY_DETAIL_HASH = "\0".repeat(HASH_BYTES);
export const GENESIS_HASH = EMPTY_DETAIL_HASH;

function getBodyEndOffset(record: Buffer): number {
  return record.length < BODY_OFFSET_BYTES
    ? record.length
    : Math.min(record.length, BODY_OFFSET_BYTES + record.readUInt32BE(HASH_BYTES));
}

function computeDetailHash(key: LedgerKey, record: Buffer, end: number): string {
  if (end === record.length) return EMPTY_DETAIL_HASH;
  if (record[end] === DETAIL_ERASED) return record.toString("latin1", end + 1);
  return key.computeMac("d", record.subarray(end));
}

/** Computes the expected hash of `record`, given the hash of the record before it. */
export function computeRecordHash(key: LedgerKey, previousHash: string, record: Buffer): string {
  const end = getBodyEndOffset(record);
  return key.computeMac(`r${previousHash}${computeDetailHash(key, record, end)}`, record.subarray(HASH_BYTES, end));
}

export function readRecordHash(record: Buffer): string {
  return record.toString("latin1", 0, HASH_BYTES);
}

/** `prepareBody` may mutate the fields of the body before they are encoded. */
export function encodeRecord(
  key: LedgerKey,
  previousHash: string,
  event: Event,
  prepareBody?: (body: Record<string, unknown>) => void,
): Buffer {
  // `seq` is the record's database key, so it is excluded from the body.
  const { detail, seq: _, ...fields } = event as Event & { detail?: object; seq?: number };
  const encodedDetail = detail && encodeMessagePack(detail);
  prepareBody?.(fields);
  const body = encodeMessagePack(fields);
  const end = BODY_OFFSET_BYTES + body.length;
  const record = Buffer.allocUnsafe(encodedDetail ? end + 1 + encodedDetail.length : end);
  record.writeUInt32BE(body.length, HASH_BYTES);
  record.set(body, BODY_OFFSET_BYTES);
  if (encodedDetail) {
    record[end] = DETAIL_PRESENT;
    record.set(encodedDetail, end + 1);
  }
  record.write(computeRecordHash(key, previousHash, record), 0, "latin1");
  return record;
}

export function decodeBody(record: Buffer): Record<string, unknown> {
  return Object(decodeMessagePack(record.subarray(BODY_OFFSET_BYTES, getBodyEndOffset(record))));
}

export function decodeRecord(seq: number, record: Buffer, references: ReferenceDecoder): RecordedEvent {
  const end = getBodyEndOffset(record);
  const fields = decodeBody(record);
  references.resolveReferences(fields);
  if (record[end] === DETAIL_PRESENT) fields.detail = decodeMessagePack(record.subarray(end + 1));
  return Object.assign(
    decodeOrThrow(`event ${seq}`, () => Event.parse(fields)),
    { seq },
  );
}

export function isDetailErased(record: Buffer): boolean {
  return record[getBodyEndOffset(record)] === DETAIL_ERASED;
}

/** Returns `record` with its detail replaced by the detail's hash. The record's hash is unchanged. */
export function eraseDetail(key: LedgerKey, record: Buffer): Buffer {
  const end = getBodyEndOffset(record);
  if (record[end] !== DETAIL_PRESENT) return record;
  return Buffer.concat([
    record.subarray(0, end),
    Buffer.of(DETAIL_ERASED),
    Buffer.from(computeDetailHash(key, record, end), "latin1"),
  ]);
}
