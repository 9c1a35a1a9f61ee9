import type { EventType, RecordedEvent, Verdict } from "../events/event.ts";
import { readPostings, type Topic } from "../projections/indexes.ts";
import { findFirstSeqSince, type LedgerSnapshot } from "./ledger-snapshot.ts";

export interface Period {
  readonly since?: number;
  readonly until?: number;
}

/** An event matches if it satisfies every field that is set. */
export interface EventFilter extends Period {
  readonly session?: string;
  readonly kinds?: readonly EventType[];
  readonly verdicts?: readonly Verdict[];
}

/** The length of the seq range whose postings are intersected in one iteration. */
const SCAN_WINDOW_EVENTS = 4_096;

type SeqRange = [from: number, to: number];

/**
 * Returns the seq ranges in a period, in order. Timestamps are monotonic between two rewinds, so each such segment
 * has at most one range.
 */
export function findPeriodRanges({ ledger, state }: LedgerSnapshot, { since, until }: Period): SeqRange[] {
  const headSeq = ledger.head.seq;
  if (since === undefined && until === undefined) return [[1, headSeq]];
  const starts = [1, ...readPostings(state, "rewind", 1, headSeq)];
  return starts
    .map((start, index): SeqRange => {
      const end = starts[index + 1] ?? headSeq + 1;
      return [
        since === undefined ? start : findFirstSeqSince(ledger, since, start, end),
        (until === undefined ? end : findFirstSeqSince(ledger, until + 1, start, end)) - 1,
      ];
    })
    .filter(([from, to]) => from <= to);
}

/** Returns the first and last seq in `period`. If it contains no event, `from` exceeds `to`. */
export function findSeqRange(snapshot: LedgerSnapshot, period: Period): SeqRange {
  const ranges = findPeriodRanges(snapshot, period);
  return [ranges[0]?.[0] ?? 1, ranges.at(-1)?.[1] ?? 0];
}

/** Yields the seqs of at least `start` that match `filter`, by intersecting index postings. */
export function* findMatchingSeqs(
  snapshot: LedgerSnapshot,
  filter: EventFilter,
  start = 1,
  reverse = false,
): Generator<number> {
  const ranges = findPeriodRanges(snapshot, filter);
  for (const [from, to] of reverse ? ranges.toReversed() : ranges)
    yield* findMatchesInRange(snapshot, filter, [Math.max(from, start), to], reverse);
}

function* findMatchesInRange(
  { state }: LedgerSnapshot,
  filter: EventFilter,
  [from, to]: SeqRange,
  reverse: boolean,
): Generator<number> {
  const topicGroups: Topic[][] = [
    filter.verdicts?.map((verdict): Topic => `verdict ${verdict}`) ?? [],
    filter.session === undefined ? [] : [`session ${filter.session}` as const],
    filter.kinds?.map((kind): Topic => `type ${kind}`) ?? [],
  ].filter((topics) => topics.length > 0);
  for (let offset = 0; offset <= to - from; offset += SCAN_WINDOW_EVENTS) {
    const low = reverse ? Math.max(to - offset - SCAN_WINDOW_EVENTS + 1, from) : from + offset;
    const high = reverse ? to - offset : Math.min(low + SCAN_WINDOW_EVENTS - 1, to);
    let matches: Set<number> | undefined;
    for (const topics of topicGroups) {
      if (matches?.size === 0) break;
      const groupSeqs = new Set(topics.flatMap((topic) => [...readPostings(state, topic, low, high)]));
      matches = matches?.intersection(groupSeqs) ?? groupSeqs;
    }
    const seqs = matches ? [...matches] : Array.from({ length: high - low + 1 }, (_, index) => low + index);
    yield* seqs.sort((a, b) => (reverse ? b - a : a - b));
  }
}

/** Returns the seq at which the newest `limit` matches start, or `undefined` if there are at most `limit`. */
export function findTailStartSeq(snapshot: LedgerSnapshot, filter: EventFilter, limit: number): number | undefined {
  const [precedingSeq] = findMatchingSeqs(snapshot, filter, 1, true).drop(limit);
  return precedingSeq === undefined ? undefined : precedingSeq + 1;
}

export function readTimeline(
  snapshot: LedgerSnapshot,
  filter: EventFilter,
  start?: number,
): IteratorObject<RecordedEvent, undefined> {
  return findMatchingSeqs(snapshot, filter, start).flatMap((seq) => {
    const event = snapshot.ledger.readEvent(seq);
    return event ? [event] : [];
  });
}
