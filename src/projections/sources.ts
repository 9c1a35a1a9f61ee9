import { DAY_MS } from "../common/duration.ts";
import { LIMITS } from "../common/limits.ts";
import type { EvidenceRef, Label } from "../events/event.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";

/** One input that a session read, identified by its evidence digest. */
export interface Source {
  readonly seq: number;
  /** In steady time (see `toSteadyTime`), as is `SourceWindow.evidenceIncompleteUntil`. */
  readonly at: number;
  /** The bit mask of the secret sizes in its evidence. */
  readonly secrets?: number;
  readonly digest: string;
  readonly prints: number;
  readonly private?: true;
  /** The site that it came from, and its first integrity label. */
  readonly site?: string;
  readonly label?: Label;
}

/** The sources of one session epoch, with indexes from `firstSourceIndex` up to but excluding `count`. */
export interface SourceWindow {
  readonly firstSourceIndex: number;
  readonly count: number;
  readonly fingerprintCount: number;
  readonly secrets: number;
  readonly private: boolean;
  /** The newest digests, so that a file loaded on every turn counts once. */
  readonly recentDigests: readonly string[];
  /** Until then, the session may hold private content that the guard cannot match. */
  readonly evidenceIncompleteUntil?: number;
  /** Until then, that content includes a secret. */
  readonly secretsEvictedUntil?: number;
  /** Evidence from before this event may be missing without that counting against the session. */
  readonly trustedSeq?: number;
}

export const sourceWindowTable = defineTable<SourceWindow, number>("readings");
export const sourceTable = defineTable<Source, `${number} ${number}`>("source");
/** The sequence number of the newest event that began or completed an erasure. */
export const lastErasedSeqTable = defineTable<number, "">("last-forgotten");

/** By epoch, the number of sessions, jobs and delegations that list it as upstream. */
const epochReferenceTable = defineTable<number, number>("epoch-references");

export function addEpochReferences(state: ProjectionStore, epochs: readonly number[], countDelta: 1 | -1): void {
  for (const epoch of epochs)
    state.set(epochReferenceTable, epoch, (state.get(epochReferenceTable, epoch) ?? 0) + countDelta || undefined);
}

/** Removes the sources of `epoch`, unless its content has propagated to something that still searches them. */
export function removeUnreferencedSources(state: ProjectionStore, epoch: number): void {
  const sourceWindow = state.get(sourceWindowTable, epoch);
  if (!sourceWindow || state.get(epochReferenceTable, epoch)) return;
  for (let index = sourceWindow.firstSourceIndex; index < sourceWindow.count; index++)
    state.set(sourceTable, getSourceKey(epoch, index), undefined);
  state.set(sourceWindowTable, epoch, undefined);
}

/** Pages and search results have no authors in their evidence. Every other untrusted source may. */
export function mayNameAuthors({ label }: Source): boolean {
  return label !== undefined && label.class !== "web" && label.class !== "search";
}

const MAX_RECENT_DIGESTS = 24;
export const EMPTY_SOURCE_WINDOW: SourceWindow = {
  firstSourceIndex: 0,
  count: 0,
  fingerprintCount: 0,
  secrets: 0,
  private: false,
  recentDigests: [],
};

export function getSourceKey(epoch: number, index: number): `${number} ${number}` {
  return `${epoch} ${index}`;
}

export function addSource(
  state: ProjectionStore,
  epoch: number,
  evidence: EvidenceRef,
  facts: Pick<Source, "seq" | "at" | "site" | "label">,
): void {
  const before = state.get(sourceWindowTable, epoch) ?? EMPTY_SOURCE_WINDOW;
  let { firstSourceIndex, fingerprintCount, evidenceIncompleteUntil, secretsEvictedUntil } = before;
  if (evidence.private && evidence.partial) evidenceIncompleteUntil = Number.MAX_SAFE_INTEGER;
  else if (before.recentDigests.includes(evidence.digest)) return;

  state.set(sourceTable, getSourceKey(epoch, before.count), {
    ...facts,
    digest: evidence.digest,
    prints: evidence.prints,
    private: evidence.private,
    secrets: evidence.secrets,
  });
  fingerprintCount += evidence.prints;
  while (
    firstSourceIndex < before.count &&
    (fingerprintCount > LIMITS.sessionFingerprints || before.count - firstSourceIndex >= LIMITS.sessionSources)
  ) {
    const oldest = state.get(sourceTable, getSourceKey(epoch, firstSourceIndex));
    state.set(sourceTable, getSourceKey(epoch, firstSourceIndex++), undefined);
    fingerprintCount -= oldest?.prints ?? 0;
    // An evicted source has left the model's context, unless an attacker forced the eviction with many reads.
    if (oldest?.private) evidenceIncompleteUntil = Math.max(evidenceIncompleteUntil ?? 0, oldest.at + DAY_MS);
    if (oldest?.secrets) secretsEvictedUntil = Math.max(secretsEvictedUntil ?? 0, oldest.at + DAY_MS);
  }
  state.set(sourceWindowTable, epoch, {
    ...before,
    firstSourceIndex,
    count: before.count + 1,
    fingerprintCount,
    secrets: before.secrets | (evidence.secrets ?? 0),
    private: before.private || Boolean(evidence.private),
    recentDigests: [...before.recentDigests, evidence.digest].slice(
      -Math.min(MAX_RECENT_DIGESTS, before.count + 1 - firstSourceIndex),
    ),
    evidenceIncompleteUntil,
    secretsEvictedUntil,
  });
}
