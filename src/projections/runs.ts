import { measureWorkspaceSegment } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import type { Origin, RecordedEvent } from "../events/event.ts";
import { claimMessage, claimSpawn, type Delegation } from "./delegations.ts";
import { jobNameTable, propagateFromJobs } from "./jobs.ts";
import { appendHop, createLabels, PRIVATE_ORIGIN } from "./labels.ts";
import { defineTable, type ProjectionStore, type ReadonlyProjections } from "./projection-store.ts";
import {
  type Attestation,
  addSessionLabels,
  addUpstreamEpochs,
  createSession,
  getEffectiveLabels,
  propagateFromSession,
  sessionTable,
  updateSession,
} from "./sessions.ts";
import { settingsTable } from "./settings.ts";

export interface UnrequestedRead {
  readonly seq: number;
  readonly kind: NonNullable<RecordedEvent<"result">["unrequested"]>;
  readonly digest?: string;
  readonly project?: number;
}

/** One agent run. Authority belongs to the run, since a non-owner can share the owner's session. */
export interface Run {
  readonly session: string;
  readonly by: RecordedEvent<"run">["by"];
  /** The owner started the run, or created the job or delegation that started it. */
  readonly owner: boolean;
  readonly job?: string;
  /** The ids of the non-owners whose messages are in the run. */
  readonly senders?: readonly string[];
  /** The evidence digests of the results that those people may see. */
  readonly sharedDigests?: readonly string[];
  /** As in `Job`. */
  readonly isReminder?: boolean;
  readonly chat?: string;
  /** The owner is the only participant in `chat`. */
  readonly isDirectChat: boolean;
  readonly unattended: boolean;
  readonly workspace: string;
  /** The base directory of relative paths. */
  readonly cwd: string;
  readonly mounts?: Readonly<Record<string, string>>;
  readonly writer: string;
  readonly attestations: readonly Attestation[];
  readonly observedLinkCount: number;
  /** The denial keys of the prompts that the owner denied, and of those that the owner approved. */
  readonly deniedKeys: readonly number[];
  readonly approvedKeys: readonly number[];
  /** The evidence digests of calls that were blocked for private content. */
  readonly blockedCallDigests: readonly string[];
  /** One of the run's calls is deferred for the owner's approval. */
  readonly hasDeferredCall?: true;
  /** The owner's message recognizably asks only to read, or asks a question. */
  readonly isReadOnly?: boolean;
  /** The grade of the secrets that tools have returned in this run, or in the run that started it. */
  readonly heldSecret?: "critical" | "weak";
  /** The newest results with private data whose source the owner did not name. */
  readonly unrequestedReads: readonly UnrequestedRead[];
  readonly undoableCount: number;
  /** The MCP servers on which a change was authorized. */
  readonly changedServers: readonly string[];
  /** The first block of which the owner is told. */
  readonly reportedBlockSeq?: number;
}

export class UnknownRunError extends Error {
  override name = "UnknownRunError";

  constructor(runId: string) {
    super(`The ledger has no run with the id ${runId}.`);
  }
}

export const runTable = defineTable<Run>("run");
/** By session, the process in which a run is in flight. */
export const activeRunTable = defineTable<{ writer: string; run: string }>("flight");

const MAX_RUNS_PER_SESSION = 8;
export const UNOBSERVED_ORIGIN: Origin = { class: "unseen", key: "" };
/** Unobserved content is treated as both untrusted and private. */
export const UNOBSERVED_ORIGINS: readonly Origin[] = [UNOBSERVED_ORIGIN, PRIVATE_ORIGIN];
const INTERRUPTED_ORIGINS: readonly Origin[] = [{ class: "interrupted", key: "" }, PRIVATE_ORIGIN];

export function updateRun(state: ProjectionStore, id: string, change: (run: Run) => Partial<Run>): void {
  const run = state.get(runTable, id);
  if (run) state.set(runTable, id, { ...run, ...change(run) });
}

export function getLatestRun(state: ReadonlyProjections, session: string): Run | undefined {
  const id = state.get(sessionTable, session)?.runs.at(-1);
  return id === undefined ? undefined : state.get(runTable, id);
}

type RunAuthority = Pick<Run, "owner" | "attestations"> & Partial<Pick<Run, "job" | "workspace" | "isReminder">>;

/** Propagates the labels of whatever started the run, and returns the run's authority. */
function resolveRunAuthority(state: ProjectionStore, event: RecordedEvent<"run">): RunAuthority {
  const from = event.from ?? [];
  switch (event.by) {
    case "owner":
      return { owner: true, attestations: state.get(sessionTable, event.session)?.attestations ?? [] };
    case "stranger":
      return { owner: false, attestations: [] };
    case "heartbeat":
      if (event.shares) propagateFromSession(state, event.session, event.shares, event.seq);
      return { owner: true, attestations: [] };
    case "job": {
      const job = propagateFromJobs(state, event.session, from, event.seq);
      if (from.length === 1) state.set(jobNameTable, from[0] as string, event.seq);
      if (event.shares) propagateFromSession(state, event.session, event.shares, event.seq);
      return {
        owner: job?.owner ?? true,
        attestations: from.length > 0 ? (job?.attestations ?? []) : [],
        job: from.length === 1 ? from[0] : undefined,
        isReminder: from.length === 1 && job?.isReminder,
      };
    }
    case "subagent":
    case "relay":
      return inheritFromSession(state, event, from[0] ?? "");
  }
}

/** With no recorded call, any of the session's retained runs may be the cause. */
function inferDelegation(state: ReadonlyProjections, source: string): Delegation {
  const candidates = (state.get(sessionTable, source)?.runs ?? []).flatMap((id) => state.get(runTable, id) ?? []);
  const { attestations = [], job, workspace } = candidates.at(-1) ?? {};
  const owner = candidates.length > 0 && candidates.every((run) => run.owner);
  return { owner, attestations, job, workspace, labels: [], upstreamEpochs: [] };
}

function applyDelegation(
  state: ProjectionStore,
  event: RecordedEvent<"run" | "relay">,
  source: string,
  delegation?: Delegation,
): void {
  propagateFromSession(state, event.session, source, event.seq);
  if (!delegation) return;
  addSessionLabels(state, event.session, appendHop(delegation.labels, event.seq));
  addUpstreamEpochs(state, event.session, delegation.upstreamEpochs);
}

function inheritFromSession(state: ProjectionStore, event: RecordedEvent<"run">, source: string): RunAuthority {
  const isSpawn = event.by === "subagent";
  const recorded = (isSpawn ? claimSpawn : claimMessage)(state, source, event.session);
  const cause = recorded ?? inferDelegation(state, source);
  applyDelegation(state, event, source, recorded);
  const ownerChat = state.get(sessionTable, source)?.ownerChat;
  updateSession(state, event.session, (session) => ({ ownerChat: session.ownerChat ?? ownerChat }));
  // The reply to a message in a non-owner's session goes to the non-owner. A sub-agent's report goes to its requester.
  const isReport = isSpawn || getLatestRun(state, source)?.by === "subagent";
  const owner = cause.owner && (isReport || getLatestRun(state, event.session)?.owner !== false);
  // The model chooses a sub-agent's directory, so that choice must not extend the writable workspace.
  const relativePath = event.workspace.replace(state.get(settingsTable)?.policy.places.stateDir ?? "", "");
  const isAgentWorkspace =
    relativePath !== "" && measureWorkspaceSegment(state.profile, relativePath) === relativePath.length;
  const workspace = isSpawn && !isAgentWorkspace ? cause.workspace : undefined;
  return { owner, attestations: owner ? cause.attestations : [], job: cause.job, workspace };
}

/** A message from session `source` joins a run in progress. */
export function joinRun(state: ProjectionStore, event: RecordedEvent<"relay">, source: string): void {
  applyDelegation(state, event, source, claimMessage(state, source, event.session));
}

/** Whether the replies of the run that `event` starts go to the owner's direct chat. */
function repliesToOwnerChat(state: ReadonlyProjections, event: RecordedEvent<"run">, authority: RunAuthority): boolean {
  if (event.by === "stranger" || event.group) return false;
  return event.chat === undefined ? authority.owner : event.chat === state.get(sessionTable, event.session)?.ownerChat;
}

/** Handing the work to another session does not end the turn in which private data was read. */
function inheritSensitiveReads(
  state: ReadonlyProjections,
  { by, from }: RecordedEvent<"run">,
): Pick<Run, "heldSecret" | "unrequestedReads"> {
  const sourceRun = by === "subagent" || by === "relay" ? getLatestRun(state, from?.[0] ?? "") : undefined;
  return { heldSecret: sourceRun?.heldSecret, unrequestedReads: sourceRun?.unrequestedReads ?? [] };
}

export function startRun(state: ProjectionStore, event: RecordedEvent<"run">): void {
  const before = state.get(sessionTable, event.session) ?? createSession(event);
  const isDirectOwnerRun = event.by === "owner" && !event.group;
  const retainedRunIds = [...before.runs.filter((id) => id !== event.run), event.run];
  for (const id of retainedRunIds.splice(0, retainedRunIds.length - MAX_RUNS_PER_SESSION))
    state.set(runTable, id, undefined);
  const ownerChat = isDirectOwnerRun ? (event.chat ?? before.ownerChat) : before.ownerChat;
  // A read with no result keeps all of its pending labels.
  state.set(sessionTable, event.session, {
    ...before,
    labels: getEffectiveLabels(before),
    pending: {},
    ownerChat,
    activeAt: event.at,
  });
  if (event.unseen) addSessionLabels(state, event.session, createLabels(UNOBSERVED_ORIGINS, event.seq));

  // After a reboot a dead writer's process id may be reused, and then only this check detects the interrupted run.
  if ((state.get(activeRunTable, event.session)?.writer ?? event.writer) !== event.writer)
    addSessionLabels(state, event.session, createLabels(INTERRUPTED_ORIGINS, event.seq));

  const authority = resolveRunAuthority(state, event);
  updateSession(state, event.session, () => ({ runs: retainedRunIds }));
  state.set(runTable, event.run, {
    ...authority,
    session: event.session,
    by: event.by,
    chat: event.chat,
    isDirectChat: isDirectOwnerRun || repliesToOwnerChat(state, event, authority),
    unattended: Boolean(event.unattended) || event.by === "job" || event.by === "subagent",
    workspace: authority.workspace ?? event.workspace,
    cwd: event.cwd ?? event.workspace,
    mounts: event.mounts,
    writer: event.writer,
    observedLinkCount: 0,
    deniedKeys: [],
    approvedKeys: [],
    blockedCallDigests: [],
    ...inheritSensitiveReads(state, event),
    undoableCount: 0,
    changedServers: [],
  });
  state.set(activeRunTable, event.session, { writer: event.writer, run: event.run });
}

export function endRun(state: ProjectionStore, event: RecordedEvent<"ended">): void {
  if (state.get(activeRunTable, event.session)?.run === event.run) state.set(activeRunTable, event.session, undefined);
  updateSession(state, event.session, () => ({ activeAt: event.at }));
}

export function addAttestation(state: ProjectionStore, event: RecordedEvent<"attestation">): void {
  const newest = { seq: event.seq, digest: event.evidence?.digest };
  const appendNewest = (list: readonly Attestation[]): Attestation[] =>
    [...list, newest].slice(-LIMITS.attestedMessages - 1);
  // The text of a job that the owner wrote attests for that run alone.
  if (state.get(runTable, event.run)?.by !== "job")
    updateSession(state, event.session, ({ attestations }) => ({ attestations: appendNewest(attestations) }));
  updateRun(state, event.run, (run) =>
    run.owner ? { attestations: appendNewest(run.attestations), isReadOnly: event.readOnly } : {},
  );
}

/** Ends the active runs of an exited process. After a crash, their last reads may not have been persisted. */
export function closeActiveRuns(state: ProjectionStore, event: RecordedEvent<"closed" | "interrupted">): void {
  const activeRuns = Array.from(state.entries(activeRunTable)).filter(([, { writer }]) => writer === event.writer);
  for (const [session] of activeRuns) {
    state.set(activeRunTable, session, undefined);
    updateSession(state, session, () => ({ activeAt: event.at }));
    if (event.type === "interrupted") addSessionLabels(state, session, createLabels(INTERRUPTED_ORIGINS, event.seq));
  }
}
