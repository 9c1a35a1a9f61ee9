import type { Flow, Label, RecordedEvent } from "../events/event.ts";
import type { CallState } from "../machines/tool-call.ts";
import { addDelegation, resolveDelegation } from "./delegations.ts";
import {
  fileLabelTable,
  getAncestorLabels,
  getMatchedWriteLabels,
  getPathLabels,
  listLabelledDescendants,
  removeFiles,
  updateFileLabels,
  type WriteLabel,
} from "./files.ts";
import { type Job, jobTable, mergeJobs, propagateFromJobs, UNRESOLVED_JOB_PREFIX } from "./jobs.ts";
import {
  appendHop,
  CREDENTIALS_ORIGIN,
  createLabels,
  hasOrigin,
  isConfidentialityLabel,
  joinLabels,
  type Labels,
  PRIVATE_ORIGIN,
} from "./labels.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";
import { runTable, updateRun } from "./runs.ts";
import {
  addSessionLabels,
  applySessionInput,
  getOutgoingLabels,
  globalLabelsTable,
  propagateFromSession,
  type Session,
  sessionTable,
  setTabSite,
  updateSession,
} from "./sessions.ts";
import { addEpochReferences } from "./sources.ts";

const MAX_SHARED_READS = 16;
const MAX_SPENT_AMOUNTS = 256;
const MAX_UNREQUESTED_READS = 16;

/** A call that has not reached a final state. */
export interface PendingCall {
  readonly state: CallState;
  readonly seq: number;
  readonly session: string;
  readonly run: string;
  readonly flow: Flow;
  readonly cites?: Label;
  readonly evidence?: string;
  /** While it awaits approval: its decision, and that decision's denial keys. */
  readonly decision?: number;
  readonly denialKeys?: readonly number[];
  /** The process that made its decision. */
  readonly writer?: string;
  readonly isSandboxed?: boolean;
  /** The owner approved it, having seen the whole text of the job that it schedules. */
  readonly isTextApproved?: boolean;
  /** Once authorized: the labels of whatever it writes. */
  readonly labels?: Labels;
}

/** By the call's sequence number. */
export const pendingCallTable = defineTable<PendingCall, number>("call");
/** By id, the host's memory writes in progress, with the labels of whatever they write. */
export const memoryWriteTable = defineTable<{
  seq: number;
  at: number;
  session?: string;
  workspace: string;
  until?: number;
  labels: Labels;
}>("notes");
/** By link, the event in which the agent first wrote it. */
export const generatedLinkTable = defineTable<number, number>("coined");
/** The files that a session created, by session epoch and path. */
export const createdFileTable = defineTable<true, `${number} ${string}`>("created");

export function applyGeneratedLinks(state: ProjectionStore, event: RecordedEvent<"call" | "write" | "reply">): void {
  for (const fingerprint of event.coined ?? [])
    if (!state.get(generatedLinkTable, fingerprint)) state.set(generatedLinkTable, fingerprint, event.seq);
}

function propagateFromFlow(state: ProjectionStore, { session, flow }: PendingCall, seq: number): void {
  for (const from of flow.sessions ?? []) propagateFromSession(state, session, from, seq);
  if (flow.jobs) propagateFromJobs(state, session, flow.jobs, seq);
}

/** Applies the labels of reads that no result can narrow, and returns the labels of the other reads. */
function applyReads(state: ProjectionStore, { seq, session, flow }: PendingCall): Labels {
  let readLabels: Labels = [];
  for (const { path, depth } of flow.reads ?? []) {
    const labels = getPathLabels(state, path, depth);
    if (depth === "code" || depth === "names") addSessionLabels(state, session, appendHop(labels, seq));
    else readLabels = joinLabels(readLabels, labels);
  }
  return readLabels;
}

/** A sandboxed program can read private files, and any labelled file of the workspace. */
function applySandboxReads(state: ProjectionStore, { seq, session, run }: PendingCall): void {
  const workspace = state.get(runTable, run)?.workspace;
  const sessionLabels = state.get(sessionTable, session)?.labels ?? [];
  const fileLabels = workspace === undefined ? [] : getPathLabels(state, workspace, "tree");
  // It cannot read a credential file.
  const added = fileLabels.filter((label) => !isConfidentialityLabel(label) && !hasOrigin(sessionLabels, label));
  addSessionLabels(state, session, [...appendHop(added, seq), ...createLabels([PRIVATE_ORIGIN], seq)]);
}

/** Labels the paths that the call may write, until `removeProvisionalLabels`. */
function addProvisionalLabels(state: ProjectionStore, { seq, flow }: PendingCall, labels: Labels): void {
  for (const { path, from } of flow.writes ?? []) {
    if (!path) continue;
    const sourceLabels = from === undefined ? [] : getPathLabels(state, from, "tree");
    const integrityLabels = joinLabels(labels, sourceLabels).filter((label) => !isConfidentialityLabel(label));
    updateFileLabels(state, path, [{ seq, labels: appendHop(integrityLabels, seq) }]);
  }
}

/** Records the authority and labels that the runs and the job started by `call` inherit from `session`. */
function recordInheritance(state: ProjectionStore, call: PendingCall, session: Session | undefined): void {
  const { seq, flow } = call;
  if (flow.delegates === undefined && flow.schedules === undefined) return;
  const { owner = false, attestations = [], job, workspace } = state.get(runTable, call.run) ?? {};
  const labels = getOutgoingLabels(session, call.cites);
  const upstreamEpochs = session ? [...session.upstreamEpochs, session.epoch] : [];
  // A job or a delegation may start a run at any later time, so these references are never released.
  addEpochReferences(state, upstreamEpochs, 1);
  for (const target of flow.delegates ?? [])
    addDelegation(state, call.session, {
      call: seq,
      target,
      owner,
      attestations,
      job,
      workspace,
      labels,
      upstreamEpochs,
    });
  if (flow.schedules === undefined) return;
  const isClean = labels.every(isConfidentialityLabel);
  const isReminder = Boolean(flow.reminder) && !isClean && call.decision === undefined;
  const scheduledJob: Job = {
    labels: appendHop(labels, seq),
    owner,
    attestations: isReminder ? [] : attestations,
    upstreamEpochs,
    isEndorsed: owner && (isClean || call.isTextApproved),
    isReminder,
  };
  const jobId = flow.schedules || `${UNRESOLVED_JOB_PREFIX}${seq}`;
  state.set(jobTable, jobId, mergeJobs(state.get(jobTable, jobId), scheduledJob));
}

/** Records what `call` uses up of the allowances of its run and its attestations. */
function recordAllowances(state: ProjectionStore, { flow, run, session }: PendingCall): void {
  const { follows = 0, undoable = 0, server, spends } = flow;
  if (follows || undoable || server !== undefined)
    updateRun(state, run, ({ observedLinkCount, undoableCount, changedServers }) => ({
      observedLinkCount: observedLinkCount + follows,
      undoableCount: undoableCount + undoable,
      changedServers: server === undefined ? changedServers : [...new Set([...changedServers, server])],
    }));
  if (spends)
    updateSession(state, session, ({ spentAmounts = [] }) => ({
      spentAmounts: [...spentAmounts, ...spends].slice(-MAX_SPENT_AMOUNTS),
    }));
}

function recordSensitiveRead(state: ProjectionStore, event: RecordedEvent<"result">, { run, flow }: PendingCall): void {
  const { seq, unrequested: kind, evidence, project } = event;
  if (evidence?.critical || hasOrigin(flow.origins ?? [], CREDENTIALS_ORIGIN))
    updateRun(state, run, () => ({ heldSecret: "critical" }));
  else if (evidence?.secrets) updateRun(state, run, ({ heldSecret = "weak" }) => ({ heldSecret }));
  if (event.shared && evidence)
    updateRun(state, run, ({ sharedDigests = [] }) => ({
      sharedDigests: [...sharedDigests, evidence.digest].slice(-MAX_SHARED_READS),
    }));
  if (!kind) return;
  updateRun(state, run, ({ unrequestedReads }) => {
    const reads = [
      ...unrequestedReads,
      { seq, kind, digest: evidence?.digest, ...(project !== undefined && { project }) },
    ];
    // Without its digest, the second oldest read counts for every destination, and so stands for the oldest too.
    const [, second, ...rest] = reads;
    return {
      unrequestedReads:
        second && reads.length > MAX_UNREQUESTED_READS
          ? [{ seq: second.seq, kind: second.kind, digest: undefined }, ...rest]
          : reads,
    };
  });
}

/** A result may come late or never, so a call's labels apply as soon as it may run. Returns the labels of its writes. */
export function applyAuthorizedCall(state: ProjectionStore, call: PendingCall): Labels {
  const { seq, flow } = call;
  if (call.isSandboxed) applySandboxReads(state, call);
  addSessionLabels(state, call.session, createLabels(flow.origins ?? [], seq));
  propagateFromFlow(state, call, seq);
  const readLabels = applyReads(state, call);
  recordAllowances(state, call);

  const session = state.get(sessionTable, call.session);
  const hasPersistentEffect = flow.writes !== undefined || flow.schedules !== undefined;
  const labels = hasPersistentEffect ? getOutgoingLabels(session, call.cites) : [];
  const newLabels = readLabels.filter((label) => !hasOrigin(session?.labels ?? [], label));
  if (newLabels.length > 0)
    updateSession(state, call.session, ({ pending }) => ({
      pending: { ...pending, [seq]: appendHop(newLabels, seq) },
    }));
  if (flow.writes) addProvisionalLabels(state, call, joinLabels(labels, readLabels));
  recordInheritance(state, call, session);
  return labels;
}

/** Adds a result's labels and evidence to its session. `call` is absent if the call was never authorized. */
export function applyResult(
  state: ProjectionStore,
  event: RecordedEvent<"result">,
  call: PendingCall | undefined,
): void {
  const key = String(event.call);
  if (state.get(sessionTable, event.session)?.pending[key]) {
    updateSession(state, event.session, ({ pending }) => ({
      pending: Object.fromEntries(Object.entries(pending).filter(([call]) => call !== key)),
    }));
  }
  // A redirect may have led to another site than the one that the call named.
  const redirectLabels = createLabels(event.site ? [{ class: "web", key: event.site }] : [], event.call);
  applySessionInput(
    state,
    event,
    [
      ...appendHop(joinLabels(getMatchedWriteLabels(state, event.returned), event.inherited ?? []), event.seq),
      ...redirectLabels,
    ],
    createLabels(call?.flow.origins ?? [], event.call),
  );
  if (call) recordSensitiveRead(state, event, call);
  if (event.tab) setTabSite(state, event.session, event.tab);
}

/** Resolves what only the result can tell: the state of other sessions, and the ids of a new job or sub-agent. */
export function resolveReferences(state: ProjectionStore, call: PendingCall, event: RecordedEvent<"result">): void {
  if (event.failed || event.spawned !== undefined) resolveDelegation(state, event.session, event.call, event.spawned);
  propagateFromFlow(state, call, event.seq);
  const unresolvedJob =
    call.flow.schedules === "" ? state.get(jobTable, `${UNRESOLVED_JOB_PREFIX}${call.seq}`) : undefined;
  if (!unresolvedJob || !(event.job || event.failed)) return;
  state.set(jobTable, `${UNRESOLVED_JOB_PREFIX}${call.seq}`, undefined);
  if (event.job) state.set(jobTable, event.job, mergeJobs(state.get(jobTable, event.job), unresolvedJob));
}

/** The call's `write` events precede its result, and have recorded exactly what changed. */
export function removeProvisionalLabels(state: ProjectionStore, { seq, flow }: PendingCall): void {
  for (const { path } of flow.writes ?? [])
    if (state.get(fileLabelTable, path)) updateFileLabels(state, path, [], [seq]);
}

function copyWriteLabels(state: ProjectionStore, from: string, to: string, seq: number): void {
  const appendCopyHop = (writeLabels: readonly WriteLabel[]): WriteLabel[] =>
    writeLabels.map((writeLabel) => ({ ...writeLabel, labels: appendHop(writeLabel.labels, seq) }));
  const descendants = listLabelledDescendants(state, from);
  updateFileLabels(
    state,
    to,
    appendCopyHop([
      ...(state.get(fileLabelTable, from)?.writeLabels ?? []),
      ...getAncestorLabels(state, from).map(({ writeLabel }) => writeLabel),
    ]),
  );
  for (const [path, { writeLabels }] of descendants)
    updateFileLabels(state, to + path.slice(from.length), appendCopyHop(writeLabels));
}

export function applyWrite(state: ProjectionStore, event: RecordedEvent<"write">): void {
  const { path, seq } = event;
  if (event.how === "delete") return removeFiles(state, path);
  if (event.gone) updateFileLabels(state, path, [], event.gone);
  if (event.how === "copy") return copyWriteLabels(state, event.from ?? path, path, seq);

  // Every file is private already, and only content that is itself a credential makes one secret.
  const cause =
    state.get(pendingCallTable, event.cause) ??
    state.entries(memoryWriteTable).find(([, { seq }]) => seq === event.cause)?.[1];
  const writerLabels = (cause?.labels ?? []).filter((label) => !isConfidentialityLabel(label));
  const labels = appendHop(
    [
      getMatchedWriteLabels(state, event.returned),
      event.inherited ?? [],
      createLabels(event.origins ?? [], seq),
    ].reduce(joinLabels, writerLabels),
    seq,
  );
  if (event.how === "whole" || event.lines)
    updateFileLabels(state, path, [{ seq, labels, lines: event.lines, lineNumbers: event.numbers }]);
  const epoch =
    event.created && event.session !== undefined ? state.get(sessionTable, event.session)?.epoch : undefined;
  if (epoch !== undefined) state.set(createdFileTable, `${epoch} ${path}`, true);
}

/** A memory write with no `session` may draw on any memory file and any session. */
function getMemoryWriteLabels(state: ProjectionStore, { seq, session, workspace }: RecordedEvent<"notes">): Labels {
  if (session === undefined) {
    const memoryLabels = getPathLabels(state, `${workspace}/${state.profile.workspace.memoryDirectory}`, "tree");
    return joinLabels(memoryLabels, state.get(globalLabelsTable) ?? []);
  }
  const source = state.get(sessionTable, session);
  return source ? getOutgoingLabels(source) : createLabels([{ class: "unseen", key: session }], seq);
}

export function applyMemoryWriteBegin(state: ProjectionStore, event: RecordedEvent<"notes">): void {
  const { seq, at, session, workspace, until } = event;
  const labels = getMemoryWriteLabels(state, event);
  state.set(memoryWriteTable, event.id, { seq, at, session, workspace, until, labels });
}
