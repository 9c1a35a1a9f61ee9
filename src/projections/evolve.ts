import type { RecordedEvent } from "../events/event.ts";
import {
  abandonCalls,
  applyApproval,
  applyCall,
  applyCallResult,
  applyDecision,
  completeBackgroundCalls,
} from "./call-lifecycle.ts";
import { applyGeneratedLinks, applyMemoryWriteBegin, applyWrite, memoryWriteTable } from "./calls.ts";
import { applyCheckpointed } from "./checkpoints.ts";
import { applyCompaction, applyForgetting } from "./erasures.ts";
import { getMatchedWriteLabels, trustFiles, updateFileLabels } from "./files.ts";
import { applyExternalRead, applyGrant, applyRevocation, endProjectGrants, endWaiver, shiftGrants } from "./grants.ts";
import { applyMerge, applyProgress } from "./history.ts";
import { evictJobSessions } from "./job-sessions.ts";
import { jobTable, propagateFromJobs, UNRESOLVED_JOB_PREFIX } from "./jobs.ts";
import { appendHop, createLabels } from "./labels.ts";
import { type ProjectionStore, selectState } from "./projection-store.ts";
import { activeRunTable, addAttestation, closeActiveRuns, endRun, joinRun, startRun, updateRun } from "./runs.ts";
import { applySessionInput, resetSession, trustSession, updateSession } from "./sessions.ts";
import { applyClockStep, applyPolicy, applySetting, settingsTable, writerTable } from "./settings.ts";

/**
 * The only reducer. Live decisions, a restart, a rebuild and a replay all pass each event through here. It reads an
 * event's body alone: never its detail, its evidence, the policy, a file or the clock.
 */
export function evolve(liveState: ProjectionStore, event: RecordedEvent): void {
  const { seq } = event;
  const state = selectState(liveState, event);
  switch (event.type) {
    case "opened":
      return state.set(writerTable, event.writer, { pid: event.pid });
    case "closed":
    case "interrupted":
      state.set(writerTable, event.writer, undefined);
      abandonCalls(state, event);
      for (const [, { writer, run }] of Array.from(state.entries(activeRunTable)))
        if (writer === event.writer) endWaiver(state, run);
      return closeActiveRuns(state, event);
    case "restarted": {
      const labels = createLabels([{ class: "unseen", key: "an earlier ledger" }], seq);
      state.set(jobTable, UNRESOLVED_JOB_PREFIX, { labels, owner: true, attestations: [], upstreamEpochs: [] });
      return updateFileLabels(state, "/", [{ seq, labels }]);
    }
    case "clock":
      shiftGrants(state, event);
      return applyClockStep(state, event);
    case "policy":
      // Forensics need a policy before any Gateway has recorded one. No Gateway's hash equals this one, so a Gateway
      // records its own policy before it decides.
      if (event.imported && !liveState.get(settingsTable))
        applyPolicy(liveState, { ...event, hash: `imported ${event.hash}` });
      return applyPolicy(state, event);
    case "run":
      startRun(state, event);
      return evictJobSessions(state, event);
    case "ended":
      completeBackgroundCalls(state, event);
      endWaiver(state, event.run);
      return endRun(state, event);
    case "message":
      applyExternalRead(state, event, seq);
      for (const path of event.files ?? [])
        updateFileLabels(state, path, [{ seq, labels: createLabels([event.origin], seq) }]);
      // A non-owner message during a run clears `run.owner` and `run.attestations`.
      if (event.origin.class === "person")
        updateRun(state, event.run, ({ senders = [] }) => ({
          owner: false,
          attestations: [],
          senders: [...new Set([...senders, event.origin.key])],
        }));
      return applySessionInput(state, event, createLabels([event.origin], seq));
    case "relay":
      applyExternalRead(state, event, seq);
      if (event.source !== undefined) joinRun(state, event, event.source);
      if (event.jobs) propagateFromJobs(state, event.session, event.jobs, seq);
      return;
    case "attestation":
      return addAttestation(state, event);
    case "read":
      return applySessionInput(state, event, [
        ...appendHop(getMatchedWriteLabels(state, event.returned), seq),
        ...createLabels(event.origins, seq),
      ]);
    case "call":
      applyGeneratedLinks(state, event);
      return applyCall(state, event);
    case "decision":
      return applyDecision(state, event);
    case "approval":
      return applyApproval(state, event);
    case "grant":
      return applyGrant(state, event);
    case "revocation":
      return applyRevocation(state, event);
    case "result":
      return applyCallResult(state, event);
    case "write":
      applyGeneratedLinks(state, event);
      applyWrite(state, event);
      // A described write has already ended the grants, at its authorization.
      if (event.how === "whole" && event.session !== undefined) endProjectGrants(state, event.session, [event.path]);
      return;
    case "checkpointed":
      return applyCheckpointed(state, event);
    case "notes":
      return applyMemoryWriteBegin(state, event);
    case "noted":
      return state.set(memoryWriteTable, event.id, undefined);
    case "reply":
      applyGeneratedLinks(state, event);
      return updateSession(state, event.session, () => ({ activeAt: event.at }));
    case "reset":
      return resetSession(state, event);
    case "setting":
      return applySetting(state, event);
    case "trust":
      if (event.session !== undefined) trustSession(state, event.session, seq);
      if (event.path !== undefined) trustFiles(state, event.path, seq, event.content);
      return;
    case "forgot":
      return applyForgetting(state, event);
    case "progress":
      return applyProgress(state, event);
    case "merged":
      return applyMerge(state, event);
    case "compacted":
      return applyCompaction(state, event);
    case "command":
    case "pruned":
      return;
    default:
      return event satisfies never;
  }
}
