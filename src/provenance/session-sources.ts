import { findPartitionIndex } from "../common/binary-search.ts";
import type { Label } from "../events/event.ts";
import { readPostings } from "../projections/indexes.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { getEffectiveLabels, sessionTable } from "../projections/sessions.ts";
import { getSourceKey, type Source, sourceTable, sourceWindowTable } from "../projections/sources.ts";
import { type LedgerReader, readEventOfType } from "../storage/ledger.ts";

interface Snapshot {
  readonly ledger: LedgerReader;
  readonly state: ReadonlyProjections;
}

const MAX_SEARCHED_EVENTS = 500;
const MAX_LISTED_SOURCES = 200;

/** The epoch that `session` was in at event `seq`. An epoch before the newest `MAX_SEARCHED_EVENTS` resets is not found. */
export function findSessionEpoch(
  { ledger, state }: Snapshot,
  session: string,
  seq: number,
  isImported = false,
): number {
  const epoch = (isImported ? state.history : state).get(sessionTable, session)?.epoch ?? 0;
  if (epoch <= seq) return epoch;
  const isEventOfSession = (type: "reset" | "run", candidate: number): boolean => {
    const event = readEventOfType(ledger, type, candidate);
    return event?.session === session && Boolean(event.imported) === isImported;
  };
  const [firstSeq = 0] = readPostings(state, `session ${session}`, 1, seq);
  const resetSeq = readPostings(state, "type reset", firstSeq, seq, true)
    .take(MAX_SEARCHED_EVENTS)
    .find((candidate) => isEventOfSession("reset", candidate));
  const runSeq = readPostings(state, `session ${session}`, firstSeq, seq)
    .take(MAX_SEARCHED_EVENTS)
    .find((candidate) => isEventOfSession("run", candidate));
  return resetSeq ?? runSeq ?? 0;
}

/** The index of the first source after event `seq`, between `start` and `end`. */
function findSourceIndex(
  getSource: (index: number) => Source | undefined,
  seq: number,
  start: number,
  end: number,
): number {
  return findPartitionIndex(start, end, (index) => (getSource(index)?.seq ?? 0) <= seq);
}

/**
 * A label for each input of `session` up to event `seq`. The session's own labels have one entry for each origin, up to
 * `LIMITS.labels`, so its newest sources are added. `isComplete` is false if older sources were left out.
 */
export function listSessionSources(
  snapshot: Snapshot,
  sessionKey: string,
  seq: number,
  isImported = false,
): { labels: Label[]; isComplete: boolean } {
  const state = isImported ? snapshot.state.history : snapshot.state;
  const session = state.get(sessionTable, sessionKey);
  const epoch = findSessionEpoch(snapshot, sessionKey, seq, isImported);
  const { firstSourceIndex = 0, count = 0, trustedSeq = 0 } = state.get(sourceWindowTable, epoch) ?? {};
  const getSource = (index: number): Source | undefined => state.get(sourceTable, getSourceKey(epoch, index));
  const end = findSourceIndex(getSource, seq, firstSourceIndex, count);
  const firstUntrustedIndex = findSourceIndex(getSource, trustedSeq <= seq ? trustedSeq : 0, firstSourceIndex, end);
  const start = Math.max(firstUntrustedIndex, end - MAX_LISTED_SOURCES);
  const sourceLabels = Array.from({ length: end - start }, (_, index) => getSource(start + index)?.label ?? []).flat();
  const sessionLabels = session?.epoch === epoch ? getEffectiveLabels(session) : [];
  const hasMergedLabels =
    !isImported &&
    state.history.get(sessionTable, sessionKey) !== undefined &&
    sessionLabels.some(({ trail }) => snapshot.ledger.readEvent(trail[0] ?? 0)?.imported);
  if (hasMergedLabels) sourceLabels.push(...listSessionSources(snapshot, sessionKey, seq, true).labels);
  const labels = [...sessionLabels.filter(({ trail }) => (trail.at(-1) ?? 0) <= seq), ...sourceLabels];
  const hasUnlistedOrigin =
    session?.epoch === epoch &&
    (session.overflowOrigins ?? []).some(
      (origin) => origin.class === "many" || !sourceLabels.some(({ key }) => key === origin.key),
    );
  return { labels, isComplete: start === firstUntrustedIndex && firstSourceIndex === 0 && !hasUnlistedOrigin };
}
