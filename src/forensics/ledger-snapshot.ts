import type { HostProfile } from "../common/host-profile.ts";
import type { EventType, RecordedEvent } from "../events/event.ts";
import { type EffectivePolicy, getEffectivePolicy } from "../policy/policy.ts";
import { readPostings, type Topic } from "../projections/indexes.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { settingsTable } from "../projections/settings.ts";
import { type LedgerReader, readEventOfType } from "../storage/ledger.ts";

/** A read-only ledger with its projections at the head event. */
export interface LedgerSnapshot {
  readonly ledger: LedgerReader;
  readonly state: ReadonlyProjections;
}

/** The input of a full log scan, which builds its own projections. */
export interface LogSource {
  readonly ledger: LedgerReader;
  readonly profile: HostProfile;
}

export function toLogSource({ ledger, state }: LedgerSnapshot): LogSource {
  return { ledger, profile: state.profile };
}

/** Called periodically during a log scan, with the current `seq` and the `total` event count. */
export type ProgressCallback = (seq: number, total: number) => void;

/** An invalid query. Its `name` makes the CLI report it as a usage error. */
export class QueryError extends Error {
  override name = "UsageError";
}

export function getCurrentPolicy({ state }: LedgerSnapshot): EffectivePolicy {
  const settings = state.get(settingsTable);
  if (!settings) throw new QueryError("The ledger holds no policy yet: the guard has not seen a run.");
  return getEffectivePolicy(settings, Date.now(), state.profile);
}

export function getEventSession(event: RecordedEvent): string | undefined {
  return "session" in event ? event.session : undefined;
}

/** Returns the newest `limit` events of `type` indexed under `topic`, newest first. */
export function readNewestEvents<Type extends EventType>(
  { ledger, state }: LedgerSnapshot,
  type: Type,
  limit: number,
  topic: Topic = `type ${type}`,
): IteratorObject<RecordedEvent<Type>, undefined> {
  return readPostings(state, topic, 1, ledger.head.seq, true)
    .take(limit)
    .map((seq) => readEventOfType(ledger, type, seq))
    .filter((event) => event !== undefined);
}

const MAX_SEARCHED_RUNS = 64;

/** The `run` event of `decision`. */
export function findRunEvent(
  { ledger, state }: LedgerSnapshot,
  { seq, run }: RecordedEvent<"decision">,
): RecordedEvent<"run"> | undefined {
  return readPostings(state, "type run", 1, seq, true)
    .take(MAX_SEARCHED_RUNS)
    .map((runSeq) => readEventOfType(ledger, "run", runSeq))
    .find((event) => event?.run === run);
}

/** Returns the seq of the first event in `[start, end)` with a timestamp of at least `at`, or else `end`. */
export function findFirstSeqSince(ledger: LedgerReader, at: number, start: number, end: number): number {
  let [low, high] = [start, end];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if ((ledger.readEvent(middle)?.at ?? at) < at) low = middle + 1;
    else high = middle;
  }
  return low;
}
