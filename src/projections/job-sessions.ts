import type { RecordedEvent } from "../events/event.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";
import { activeRunTable, runTable } from "./runs.ts";
import { removeSession, sessionTable } from "./sessions.ts";

/** By job id, the newest sessions that its runs created. A host gives each run of an isolated job a session of its own. */
const jobSessionTable = defineTable<readonly string[]>("job-sessions");

const MAX_SESSIONS_PER_JOB = 32;

/**
 * Removes the oldest session of the job that `event` starts, if that had one run and it has ended. Its events stay. If
 * its key is ever used again, the session counts as unobserved.
 */
export function evictJobSessions(state: ProjectionStore, { by, from = [], session, seq }: RecordedEvent<"run">): void {
  const [job] = from;
  if (by !== "job" || job === undefined || state.get(sessionTable, session)?.epoch !== seq) return;
  const keys = [...(state.get(jobSessionTable, job) ?? []), session];
  state.set(jobSessionTable, job, keys.slice(-MAX_SESSIONS_PER_JOB));
  for (const key of keys.slice(0, -MAX_SESSIONS_PER_JOB)) {
    const [run, laterRun] = state.get(sessionTable, key)?.runs ?? [];
    if (run === undefined || laterRun !== undefined || state.get(activeRunTable, key)) continue;
    state.set(runTable, run, undefined);
    removeSession(state, key);
  }
}
