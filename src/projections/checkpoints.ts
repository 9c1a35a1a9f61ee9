import type { RecordedEvent } from "../events/event.ts";
import { getPathLabels } from "./files.ts";
import type { Labels } from "./labels.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";

/** The version that a file had before a sandboxed command deleted or overwrote it. */
export interface FileVersion {
  readonly checkpoint: string;
  readonly seq: number;
  readonly at: number;
  /** The file was deleted and the session had not created it, so the owner was notified. */
  readonly isReported: boolean;
  readonly labels: Labels;
}

/** By path. */
export const fileVersionTable = defineTable<FileVersion>("version");

export function applyCheckpointed(state: ProjectionStore, event: RecordedEvent<"checkpointed">): void {
  const { checkpoint, seq, at } = event;
  const recordVersion = (path: string, isReported: boolean): void => {
    const previous = state.get(fileVersionTable, path);
    // The labels of a later change in the same turn are not those of the checkpoint's content.
    const labels = previous?.checkpoint === checkpoint ? previous.labels : getPathLabels(state, path);
    state.set(fileVersionTable, path, { checkpoint, seq, at, isReported, labels });
  };
  for (const path of event.deleted) recordVersion(path, true);
  for (const path of event.changed) recordVersion(path, false);
}
