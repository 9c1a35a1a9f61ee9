import type { RecordedEvent } from "../events/event.ts";
import { fileLabelTable, updateFileLabels, type WriteLabel } from "./files.ts";
import { getJobContext, jobNameTable, jobTable } from "./jobs.ts";
import { createLabels, hasOrigin, joinLabels, type Labels } from "./labels.ts";
import { defineTable, type ProjectionStore, type ReadonlyProjections } from "./projection-store.ts";
import { UNOBSERVED_ORIGIN, UNOBSERVED_ORIGINS } from "./runs.ts";
import { addSessionLabels, createSession, getOutgoingLabels, sessionTable } from "./sessions.ts";

/*
 * Imported events are folded into a separate state. A `merged` event adds that state's labels to the live one, and
 * nothing else crosses over, so an import cannot clear a label, attest a value or make a grant.
 */

type IndexRange = readonly [first: number, last: number];

/** By transcript id, the indexes of the entries that have been imported. */
const importedRangeTable = defineTable<readonly IndexRange[]>("imported-range");
/** The latest `merged` event with `complete`. A label that it added is not added again, so the owner's trust lasts. */
const mergedSeqTable = defineTable<number, "">("merged");

export function isEntryImported({ history }: ReadonlyProjections, transcript: string, index: number): boolean {
  return history.get(importedRangeTable, transcript)?.some(([first, last]) => first <= index && index <= last) ?? false;
}

export function applyProgress(history: ProjectionStore, { ranges }: RecordedEvent<"progress">): void {
  for (const [transcript, [first, last]] of Object.entries(ranges)) {
    const earlierRanges = history.get(importedRangeTable, transcript) ?? [];
    const adjacentRange = earlierRanges.find((range) => range[1] + 1 === first);
    history.set(importedRangeTable, transcript, [
      ...earlierRanges.filter((range) => range !== adjacentRange),
      [adjacentRange?.[0] ?? first, last],
    ]);
  }
}

function selectUnmerged(state: ReadonlyProjections, labels: Labels): Labels {
  const mergedSeq = state.get(mergedSeqTable) ?? 0;
  return labels.filter(({ trail }) => (trail.at(-1) ?? 0) > mergedSeq);
}

/** Whether the imported session `key` has content that the live state does not know of. */
export function hasUnmergedContent(state: ReadonlyProjections, key: string): boolean {
  const attestationSeq = state.history.get(sessionTable, key)?.attestations.at(-1)?.seq ?? 0;
  return attestationSeq > (state.get(mergedSeqTable) ?? 0) || getUnmergedSessionLabels(state, key).length > 0;
}

function getUnmergedSessionLabels(state: ReadonlyProjections, key: string): Labels {
  return selectUnmerged(state, getOutgoingLabels(state.history.get(sessionTable, key)));
}

export function getUnmergedJobLabels(state: ReadonlyProjections, id: string): Labels {
  return selectUnmerged(state, state.history.get(jobTable, id)?.labels ?? []);
}

export function getUnmergedWriteLabels(state: ReadonlyProjections, path: string): WriteLabel[] {
  const writeLabels = state.history.get(fileLabelTable, path)?.writeLabels ?? [];
  return writeLabels.filter(({ labels }) => selectUnmerged(state, labels).length > 0);
}

/** A transcript shows no forwards and no hosted search, so the session keeps the label of unobserved history. */
function mergeSession(state: ProjectionStore, key: string, event: RecordedEvent<"merged">): void {
  const session = state.get(sessionTable, key);
  // A live session without that label was reset or trusted, so its context no longer has the imported history.
  if (session && !hasOrigin([...session.labels, ...(session.overflowOrigins ?? [])], UNOBSERVED_ORIGIN)) return;
  const activeAt = state.history.get(sessionTable, key)?.activeAt ?? event.at;
  if (!session) state.set(sessionTable, key, { ...createSession(event), activeAt });
  addSessionLabels(state, key, createLabels(UNOBSERVED_ORIGINS, event.seq));
  addSessionLabels(state, key, getUnmergedSessionLabels(state, key));
}

function mergeFile(state: ProjectionStore, path: string): void {
  const liveSeqs = new Set(state.get(fileLabelTable, path)?.writeLabels.map(({ seq }) => seq));
  const writeLabels = getUnmergedWriteLabels(state, path).filter(({ seq }) => !liveSeqs.has(seq));
  updateFileLabels(state, path, writeLabels);
}

/** A job with no live entry counts as the owner's. It stays so unless a non-owner's run created it. */
function mergeJob(state: ProjectionStore, id: string): void {
  const job = getJobContext(state, [id]) ?? {
    labels: [],
    owner: true,
    attestations: [],
    upstreamEpochs: [],
    isEndorsed: true,
  };
  const owner = job.owner && Boolean(state.history.get(jobTable, id)?.owner);
  const labels = joinLabels(job.labels, getUnmergedJobLabels(state, id));
  state.set(jobTable, id, { ...job, labels, owner, isEndorsed: job.isEndorsed && owner });
  const latestRunSeq = state.get(jobNameTable, id) ?? state.history.get(jobNameTable, id);
  if (latestRunSeq) state.set(jobNameTable, id, latestRunSeq);
}

export function applyMerge(state: ProjectionStore, event: RecordedEvent<"merged">): void {
  for (const key of event.sessions ?? []) mergeSession(state, key, event);
  for (const path of event.paths ?? []) mergeFile(state, path);
  for (const id of event.jobs ?? []) mergeJob(state, id);
  if (event.complete) state.set(mergedSeqTable, "", event.seq);
}
