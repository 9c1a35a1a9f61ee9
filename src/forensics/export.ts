import type { RecordedEvent } from "../events/event.ts";
import { EventFormatter } from "../presentation/event-formatter.ts";
import { toSafeJson } from "../presentation/json.ts";
import type { LedgerReader } from "../storage/ledger.ts";
import { encodeHex } from "../storage/ledger-key.ts";
import { isDetailErased, readRecordHash } from "../storage/record-codec.ts";

export type ExportedEvent = RecordedEvent & {
  readonly format: number;
  readonly time: string;
  readonly chain: string;
  readonly forgotten: true | undefined;
  readonly says: string;
};

/** Yields the events starting at `fromSeq`. The schema is in docs/export.md. */
export function* generateExportedEvents(ledger: LedgerReader, fromSeq: number): Generator<ExportedEvent> {
  const formatter = new EventFormatter(ledger, String);
  for (const { key: seq, value } of ledger.readRecords(fromSeq)) {
    const event = ledger.decodeRecord(seq, value);
    const envelope = {
      format: ledger.anchor.format,
      seq,
      time: new Date(event.at).toISOString(),
      chain: encodeHex(readRecordHash(value)),
      forgotten: isDetailErased(value) || undefined,
      says: formatter.formatEvent(event),
    };
    yield Object.assign(envelope, event);
  }
}

/** Yields one JSON line per event, starting at `fromSeq`. */
export function generateExportLines(ledger: LedgerReader, fromSeq: number): Iterable<string> {
  return generateExportedEvents(ledger, fromSeq).map(toSafeJson);
}
