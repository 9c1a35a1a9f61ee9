import { LIMITS } from "../common/limits.ts";
import type { RecordedEvent } from "../events/event.ts";
import { ProjectionStore } from "../projections/projection-store.ts";
import { openTemporaryStore } from "../storage/key-value-store.ts";
import type { LogSource, ProgressCallback } from "./ledger-snapshot.ts";

const SAVE_INTERVAL_EVENTS = 4 * LIMITS.checkpointEvents;

type EventFold = (event: RecordedEvent) => void;

export interface FoldSource extends LogSource {
  /** Wraps the fold, so that a second reader of the log shares its decoded events and its `state`. */
  wrapFold?(state: ProjectionStore, applyEvent: EventFold): EventFold;
}

/**
 * Folds the whole log from an empty state. The state is in a temporary store, so memory is bounded and the ledger is
 * not modified. The function that `createFold` returns must call `evolve`, so it can read the state before and after
 * each event.
 */
export function rebuildProjections(
  { ledger, profile, wrapFold }: FoldSource,
  createFold: (state: ProjectionStore) => EventFold,
  onProgress?: ProgressCallback,
): void {
  using temporaryStore = openTemporaryStore();
  const state = new ProjectionStore(temporaryStore, profile);
  const fold = createFold(state);
  const applyEvent = wrapFold?.(state, fold) ?? fold;
  for (const event of ledger.readEvents()) {
    applyEvent(event);
    if (event.seq % SAVE_INTERVAL_EVENTS !== 0) continue;
    state.save();
    onProgress?.(event.seq, ledger.head.seq);
  }
}
