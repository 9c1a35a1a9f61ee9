import type { RecordedEvent } from "../events/event.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";
import { lastErasedSeqTable } from "./sources.ts";

/** By session, the `forgot` event whose erased bytes may still be in the database file. */
export const pendingErasureTable = defineTable<number>("pending-erasure");

export function applyForgetting(state: ProjectionStore, { session, seq }: RecordedEvent<"forgot">): void {
  state.set(pendingErasureTable, session, seq);
  state.set(lastErasedSeqTable, "", seq);
}

export function applyCompaction(state: ProjectionStore, { through, seq }: RecordedEvent<"compacted">): void {
  for (const [session, forgotSeq] of Array.from(state.entries(pendingErasureTable))) {
    if (forgotSeq > through) continue;
    state.set(pendingErasureTable, session, undefined);
    state.set(lastErasedSeqTable, "", seq);
  }
}
