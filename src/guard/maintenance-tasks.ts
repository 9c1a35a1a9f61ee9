import { join } from "node:path";
import { findErasableDigest, isExpired, scanExpiredEvidence } from "../analysis/retention.ts";
import { LIMITS } from "../common/limits.ts";
import { pendingErasureTable } from "../projections/erasures.ts";
import { evidenceReferenceTable, readPostings } from "../projections/indexes.ts";
import { Projections } from "../projections/projections.ts";
import { DatabaseCopy } from "../storage/database-copy.ts";
import { FileLock } from "../storage/file-lock.ts";
import { LOCK_FILE_NAMES } from "../storage/ledger-directory.ts";
import type { EventStore } from "./event-store.ts";

/**
 * Work on the ledger in slices of a few milliseconds. A task yields between two slices, with the write lock released,
 * and may be abandoned there. It yields `waiting` while another process's task keeps it from starting.
 */
export type MaintenanceTask<Result = void> = Generator<"waiting" | void, Result>;

/** Yields `items` in arrays of `LIMITS.sliceEntries`. The last one is shorter, and may be empty. */
function* splitIntoSlices<Item>(items: Iterable<Item>): Generator<Item[]> {
  let slice: Item[] = [];
  for (const item of items) {
    if (slice.push(item) < LIMITS.sliceEntries) continue;
    yield slice;
    slice = [];
  }
  yield slice;
}

function appendPruned(store: EventStore, digests: string[]): void {
  if (digests.length > 0) store.appendEvent({ type: "pruned", digests });
}

/** Deletes the evidence that was last referenced before `cutoffAt`, unless a decision may still need it. */
export function* pruneEvidence(store: EventStore, cutoffAt: number): MaintenanceTask {
  const { state } = store;
  for (const slice of splitIntoSlices(scanExpiredEvidence(state, cutoffAt))) {
    const digests = slice.filter((digest) => digest !== undefined);
    if (digests.length > 0) {
      store.beginTransaction();
      // The same content may have been read again since the scan passed it.
      appendPruned(
        store,
        digests.filter((digest) => isExpired(state.get(evidenceReferenceTable, digest), cutoffAt)),
      );
      store.flush();
    }
    if (slice.length === LIMITS.sliceEntries) yield;
  }
}

/** Erases the details and unshared evidence of the events of `session` before `forgotSeq`. Returns their number. */
function* eraseSession(store: EventStore, session: string, forgotSeq: number): MaintenanceTask<number> {
  const { ledger, state } = store;
  let erasedCount = 0;
  for (const seqs of splitIntoSlices(readPostings(state, `session ${session}`, 1, forgotSeq))) {
    store.beginTransaction();
    const digests = new Set<string>();
    for (const event of seqs.flatMap((seq) => ledger.readEvent(seq) ?? [])) {
      const digest = findErasableDigest(state, event, forgotSeq);
      if (digest !== undefined) digests.add(digest);
      if (ledger.eraseEventDetail(event.seq) || digest !== undefined) erasedCount++;
    }
    appendPruned(store, [...digests]);
    store.flush();
    if (seqs.length === LIMITS.sliceEntries) yield;
  }
  return erasedCount;
}

/** Folds the events that `copy` has into its empty projections. */
function* foldProjections({ ledger, state }: EventStore, copy: DatabaseCopy): MaintenanceTask {
  const projections = new Projections(copy.state, state.profile);
  ledger.checkChain(1);
  for (const event of ledger.readEvents()) {
    if (event.seq > copy.seq) break;
    projections.applyEvent(event);
    if (projections.unsavedCount < LIMITS.checkpointEvents) continue;
    projections.save();
    yield;
  }
  projections.save();
}

/** Commits, and advances the ledger's head past the events of other writers. Returns its sequence number. */
function synchronizeHead(store: EventStore): number {
  store.beginTransaction();
  store.flush();
  return store.ledger.head.seq;
}

/**
 * Completes every pending erasure, and replaces the database by a copy that has no free page. With `refolds`, the copy
 * gets projections that are folded anew from the log. Returns the number of events whose details were erased.
 */
export function* compactLedger(store: EventStore, refolds = false): MaintenanceTask<number> {
  const { ledger, state } = store;
  using lock = new FileLock(join(ledger.directory, LOCK_FILE_NAMES.maintenance));
  while (!lock.acquire(0)) yield "waiting";
  const through = synchronizeHead(store);
  let erasedCount = 0;
  for (const [session, forgotSeq] of Array.from(state.entries(pendingErasureTable)))
    erasedCount += yield* eraseSession(store, session, forgotSeq);
  store.saveCheckpoint();
  using copy = new DatabaseCopy(ledger);
  yield* copy.copySnapshot(!refolds);
  synchronizeHead(store);
  if (refolds) yield* foldProjections(store, copy);
  while (synchronizeHead(store) - copy.seq > LIMITS.sliceEntries) {
    copy.copyTail(LIMITS.checkpointEvents);
    yield;
  }
  store.replaceDatabase(copy);
  store.appendEvent({ type: "compacted", through });
  store.saveCheckpoint();
  return erasedCount;
}
