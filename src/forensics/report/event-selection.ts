import type { RecordedEvent } from "../../events/event.ts";
import { firstLiveRunTable } from "../../projections/indexes.ts";
import type { LedgerSnapshot } from "../ledger-snapshot.ts";
import { findMatchingSeqs, type Period } from "../timeline.ts";

/** The events that a report contains. If there are none, `fromSeq` exceeds `toSeq`. */
export interface EventSelection {
  readonly fromSeq: number;
  readonly toSeq: number;
  /** The period has more events than were selected. */
  readonly isTruncated: boolean;
  includesEvent(event: Pick<RecordedEvent, "seq">): boolean;
}

/**
 * Selects the newest `maxCount` events of `period`. An import appends older events after live ones, so the selection
 * need not be contiguous, and events since the first live run take precedence.
 */
export function selectEvents(snapshot: LedgerSnapshot, { since, until }: Period, maxCount: number): EventSelection {
  const liveSince = snapshot.state.get(firstLiveRunTable) ?? Infinity;
  const periods = [
    { since: Math.max(since ?? 0, liveSince), until },
    { since, until: Math.min(until ?? Infinity, liveSince - 1) },
  ];
  const isSelected = new Uint8Array(snapshot.ledger.head.seq + 1);
  let count = 0;
  for (const seq of periods.values().flatMap((period) => findMatchingSeqs(snapshot, period, 1, true))) {
    if (++count > maxCount) break;
    isSelected[seq] = 1;
  }
  return {
    fromSeq: Math.max(isSelected.indexOf(1), 1),
    toSeq: Math.max(isSelected.lastIndexOf(1), 0),
    isTruncated: count > maxCount,
    includesEvent: ({ seq }) => isSelected[seq] === 1,
  };
}
