import { getReferencedDigest } from "../events/digests.ts";
import type { RecordedEvent } from "../events/event.ts";
import { evidenceReferenceTable } from "../projections/indexes.ts";
import { jobTable } from "../projections/jobs.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { sessionTable } from "../projections/sessions.ts";
import { mayNameAuthors, sourceTable } from "../projections/sources.ts";

/**
 * Collects the digests of the evidence that decisions still depend on, for jobs and for sessions active since
 * `cutoffAt`: their attestations, and the private reads and messages of their own and upstream epochs. It yields after
 * each entry that it reads.
 */
function* collectNeededDigests(
  state: ReadonlyProjections,
  cutoffAt: number,
): Generator<undefined, Set<string | undefined>> {
  const digests = new Set<string | undefined>();
  const epochs = new Set<number>();
  for (const [, job] of state.entries(jobTable)) {
    for (const { digest } of job.attestations) digests.add(digest);
    for (const epoch of job.upstreamEpochs) epochs.add(epoch);
    yield;
  }
  for (const [, session] of state.entries(sessionTable)) {
    yield;
    if (session.activeAt < cutoffAt) continue;
    for (const { digest } of session.attestations) digests.add(digest);
    for (const epoch of [session.epoch, ...session.upstreamEpochs]) epochs.add(epoch);
  }
  for (const [key, source] of state.entries(sourceTable)) {
    if (epochs.has(Number.parseInt(key, 10)) && (source.private || mayNameAuthors(source))) digests.add(source.digest);
    yield;
  }
  return digests;
}

/** A policy's descriptors belong to no session, and never expire. */
export function isExpired(reference: { at: number; session?: string } | undefined, cutoffAt: number): boolean {
  return reference?.session !== undefined && reference.at < cutoffAt;
}

/**
 * Yields the digest of each blob that was last referenced before `cutoffAt` and is no longer needed. It yields
 * `undefined` for every other entry that it reads, so that the caller can bound its work. Labels and grants are stored
 * in the events themselves, so none is lost with a blob.
 */
export function* scanExpiredEvidence(state: ReadonlyProjections, cutoffAt: number): Generator<string | undefined> {
  let neededDigests: Set<string | undefined> | undefined;
  for (const [digest, reference] of state.entries(evidenceReferenceTable)) {
    if (isExpired(reference, cutoffAt)) neededDigests ??= yield* collectNeededDigests(state, cutoffAt);
    yield isExpired(reference, cutoffAt) && !neededDigests?.has(digest) ? digest : undefined;
  }
}

/** The digest of the evidence of `event`, if only its session refers to it, and only up to event `forgotSeq`. */
export function findErasableDigest(
  state: ReadonlyProjections,
  event: RecordedEvent,
  forgotSeq: number,
): string | undefined {
  const digest = getReferencedDigest(event);
  const reference = digest === undefined ? undefined : state.get(evidenceReferenceTable, digest);
  return reference && !reference.shared && reference.seq < forgotSeq ? digest : undefined;
}
