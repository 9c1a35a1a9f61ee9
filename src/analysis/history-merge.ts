import { fileLabelTable } from "../projections/files.ts";
import { getUnmergedJobLabels, getUnmergedWriteLabels, hasUnmergedContent } from "../projections/history.ts";
import { jobTable, UNRESOLVED_JOB_PREFIX } from "../projections/jobs.ts";
import type { ReadonlyProjections, Table } from "../projections/projection-store.ts";
import { sessionTable } from "../projections/sessions.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";

const MAX_KEYS_PER_EVENT = 200;

/** The `merged` events that add the imported labels to the live state. Empty if all of them have been added. */
export function planMerge(state: ReadonlyProjections): AnalyzedEvent<"merged">[] {
  const listKeys = (table: Table<unknown, never>, hasUnmergedLabels: (key: string) => boolean): string[] =>
    Array.from(state.history.entries(table), ([key]) => key).filter(hasUnmergedLabels);
  const keysByField = {
    sessions: listKeys(sessionTable, (key) => hasUnmergedContent(state, key)),
    paths: listKeys(fileLabelTable, (path) => getUnmergedWriteLabels(state, path).length > 0),
    // A job whose id the transcript lacks would label every job that has no entry.
    jobs: listKeys(
      jobTable,
      (id) => !id.startsWith(UNRESOLVED_JOB_PREFIX) && getUnmergedJobLabels(state, id).length > 0,
    ),
  };
  const events: AnalyzedEvent<"merged">[] = [];
  for (const [field, keys] of Object.entries(keysByField))
    while (keys.length > 0) events.push({ type: "merged", [field]: keys.splice(0, MAX_KEYS_PER_EVENT) });
  return events.length > 0 ? [...events, { type: "merged", complete: true }] : [];
}
