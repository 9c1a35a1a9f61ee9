import { getReferencedDigest } from "../events/digests.ts";
import type { RecordedEvent, Verdict } from "../events/event.ts";
import { defineTable, type ProjectionStore, type ReadonlyProjections, selectState } from "./projection-store.ts";

/** Sequence numbers by topic, in pages of consecutive events. The newest page of a topic is mutated in place. */
const postingTable = defineTable<number[], `${Topic}\n${number}`>("posting");
const MAX_LAST_SHADOWED_DECISIONS = 5;
const POSTING_PAGE_EVENTS = 4_096;

/** `rewind` is every event whose timestamp is less than its predecessor's: after a clock step, or in an import. */
export type Topic = `session ${string}` | `type ${string}` | `verdict ${Verdict}` | `value ${number}` | "rewind";

const latestTimestampTable = defineTable<number, "">("latest-time");
/** The time of the first run that was not imported. */
export const firstLiveRunTable = defineTable<number, "">("first-run");

export interface VerdictCounts {
  /** The policy's verdicts, and those of them that were not enforced because of shadow mode or a pause. */
  readonly verdicts: Readonly<Record<Verdict, number>>;
  readonly shadowed: Readonly<Record<Verdict, number>>;
  /** The sequence numbers of the latest decisions counted in `shadowed`. */
  readonly lastShadowed: readonly number[];
}

export const verdictCountTable = defineTable<VerdictCounts, "">("tally");
export const EMPTY_VERDICT_COUNTS: VerdictCounts = {
  verdicts: { allow: 0, ask: 0, block: 0 },
  shadowed: { allow: 0, ask: 0, block: 0 },
  lastShadowed: [],
};

export function countImportedAllows({ history }: ReadonlyProjections): number {
  return history.get(verdictCountTable)?.verdicts.allow ?? 0;
}

/** By session, its latest decision that was not a plain allow; under the empty key, that of any session. */
export const lastNonAllowTable = defineTable<number>("last-stop");

/** By digest, the evidence that the ledger should contain, with the latest event that references it and its session. */
export const evidenceReferenceTable = defineTable<{ seq: number; at: number; session?: string; shared?: true }>("use");

function addPosting(state: ProjectionStore, topic: Topic, seq: number): void {
  const key = `${topic}\n${Math.floor(seq / POSTING_PAGE_EVENTS)}` as const;
  const page = state.get(postingTable, key) ?? [];
  page.push(seq % POSTING_PAGE_EVENTS);
  state.set(postingTable, key, page);
}

/** The numbers of a topic's events from `from` to `to`, in either order, one page at a time. */
export function* readPostings(
  state: ReadonlyProjections,
  topic: Topic,
  from: number,
  to: number,
  reverse = false,
): Generator<number> {
  const [first, last] = [Math.floor(from / POSTING_PAGE_EVENTS), Math.floor(to / POSTING_PAGE_EVENTS)];
  for (let i = 0; i <= last - first; i++) {
    const page = reverse ? last - i : first + i;
    const offsets = state.get(postingTable, `${topic}\n${page}`) ?? [];
    for (const offset of reverse ? offsets.toReversed() : offsets) {
      const seq = page * POSTING_PAGE_EVENTS + offset;
      if (seq >= from && seq <= to) yield seq;
    }
  }
}

/** Whether any event up to `headSeq` belongs to `session`. The session itself may have been evicted. */
export function hasSessionEvents(state: ReadonlyProjections, session: string, headSeq: number): boolean {
  return readPostings(state, `session ${session}`, 1, headSeq, true).some(Boolean);
}

function updateVerdictCounts(state: ProjectionStore, event: RecordedEvent<"decision">): void {
  const before = state.get(verdictCountTable) ?? EMPTY_VERDICT_COUNTS;
  const incrementCount = (counts: VerdictCounts["verdicts"]): VerdictCounts["verdicts"] => ({
    ...counts,
    [event.verdict]: counts[event.verdict] + 1,
  });
  const isShadowed = event.told === "allow" && event.verdict !== "allow";
  state.set(
    verdictCountTable,
    "",
    isShadowed
      ? {
          verdicts: incrementCount(before.verdicts),
          shadowed: incrementCount(before.shadowed),
          lastShadowed: [...before.lastShadowed, event.seq].slice(-MAX_LAST_SHADOWED_DECISIONS),
        }
      : { ...before, verdicts: incrementCount(before.verdicts) },
  );
}

function updateTimeIndexes(state: ProjectionStore, { seq, at, type, imported }: RecordedEvent): void {
  const previousAt = state.get(latestTimestampTable);
  if (at !== previousAt) state.set(latestTimestampTable, "", at);
  if (at < (previousAt ?? at)) addPosting(state, "rewind", seq);
  if (type === "run" && !imported && !state.get(firstLiveRunTable)) state.set(firstLiveRunTable, "", at);
}

/** An imported decision is older than every live one, so it replaces only another imported one. */
function updateLastNonAllow(state: ProjectionStore, key: string, { seq, imported }: RecordedEvent<"decision">): void {
  const isLatest = !imported || state.get(lastNonAllowTable, key) === state.history.get(lastNonAllowTable, key);
  if (imported) state.history.set(lastNonAllowTable, key, seq);
  if (isLatest) state.set(lastNonAllowTable, key, seq);
}

/** Updates the indexes for forensics, status and retention. No decision depends on them. */
export function updateIndexes(state: ProjectionStore, event: RecordedEvent): void {
  const { seq, at } = event;
  const session = "session" in event ? event.session : undefined;
  addPosting(state, `type ${event.type}`, seq);
  updateTimeIndexes(state, event);
  if (session !== undefined) addPosting(state, `session ${session}`, seq);
  if (event.type === "decision") {
    addPosting(state, `verdict ${event.verdict}`, seq);
    for (const value of event.values ?? []) addPosting(state, `value ${value}`, seq);
    if (event.verdict !== "allow") for (const key of ["", event.session]) updateLastNonAllow(state, key, event);
    updateVerdictCounts(selectState(state, event), event);
  }
  const digest = getReferencedDigest(event);
  if (digest) {
    const before = state.get(evidenceReferenceTable, digest);
    state.set(evidenceReferenceTable, digest, {
      seq,
      at,
      session,
      shared: before?.shared || (before && before.session !== session) || undefined,
    });
  }
  if (event.type === "pruned")
    for (const dropped of event.digests) state.set(evidenceReferenceTable, dropped, undefined);
}
