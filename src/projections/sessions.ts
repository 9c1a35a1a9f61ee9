import { qualifySessionKey } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import type { Label, Origin, RecordedEvent } from "../events/event.ts";
import {
  appendHop,
  createLabels,
  hasOrigin,
  hasOriginClass,
  isConfidentialityLabel,
  joinLabels,
  type Labels,
} from "./labels.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";
import { toSteadyTime } from "./settings.ts";
import {
  addEpochReferences,
  addSource,
  EMPTY_SOURCE_WINDOW,
  removeUnreferencedSources,
  sourceWindowTable,
} from "./sources.ts";

/** One message of the owner's. Its evidence says what it attests. */
export interface Attestation {
  readonly seq: number;
  readonly digest?: string;
}

export interface Session {
  /** The sequence number at which the session began or was last reset. It is the key of its `SourceWindow`. */
  readonly epoch: number;
  readonly labels: Labels;
  /** The newest untrusted label, which `labels` omits if it has reached `LIMITS.labels`. */
  readonly latestUntrustedLabel?: Label;
  /** By call, the labels that a pending read may propagate. Its result narrows them. */
  readonly pending: Readonly<Record<string, Labels>>;
  /** The epochs of other sessions whose content has propagated to this one. */
  readonly upstreamEpochs: readonly number[];
  readonly attestations: readonly Attestation[];
  /** Its latest runs, oldest first. */
  readonly runs: readonly string[];
  /** The owner's most recent direct chat with the session. */
  readonly ownerChat?: string;
  /** The site in each browser tab; the empty id is the current tab. */
  readonly tabs: Readonly<Record<string, string>>;
  readonly activeAt: number;
  /** The latest event at which a page, mail or message from outside entered the session. */
  readonly externalReadSeq?: number;
  /** The attested sums that have been paid, as in `Flow.spends`. */
  readonly spentAmounts?: readonly number[];
  /** The origins for which `labels` has only `many`. The list ends with `many` if it is incomplete too. */
  readonly overflowOrigins?: readonly Origin[];
}

export const sessionTable = defineTable<Session>("session");
/** The union of the labels of all sessions, for tools that search across sessions. */
export const globalLabelsTable = defineTable<Labels, "">("every-session");

const MAX_TABS_PER_SESSION = 32;
const MAX_OVERFLOW_ORIGINS = 64;
const EMPTY_LABELS: Labels = [];

export function createSession({ seq, at }: { seq: number; at: number }): Session {
  return {
    epoch: seq,
    labels: [],
    pending: {},
    upstreamEpochs: [],
    attestations: [],
    runs: [],
    tabs: {},
    activeAt: at,
  };
}

export function updateSession(
  state: ProjectionStore,
  key: string,
  change: (session: Session) => Partial<Session>,
): void {
  const session = state.get(sessionTable, key);
  if (session) state.set(sessionTable, key, { ...session, ...change(session) });
}

/** The labels of `session`, joined with those of its pending reads. */
export function getEffectiveLabels(session: Session | undefined): Labels {
  let labels = session?.labels ?? EMPTY_LABELS;
  for (const call in session?.pending) labels = joinLabels(labels, session.pending[call] ?? EMPTY_LABELS);
  return labels;
}

/**
 * The labels of the output of `session`, the likeliest cause first. `cited` is the source of a value in that output.
 */
export function getOutgoingLabels(session: Session | undefined, cited?: Label): Labels {
  const effectiveLabels = getEffectiveLabels(session);
  const isEffective = (label: Label | undefined): label is Label =>
    label !== undefined && (hasOrigin(effectiveLabels, label) || hasOriginClass(effectiveLabels, "many"));
  return joinLabels(joinLabels([], [cited, session?.latestUntrustedLabel].filter(isEffective)), effectiveLabels);
}

/** Returns `origins` with those of `added` for which `joined` had no room. */
function addOverflowOrigins(
  origins: Session["overflowOrigins"],
  joined: Labels,
  added: Labels,
): Session["overflowOrigins"] {
  let result = origins;
  for (const label of added) {
    if ((label.class !== "many" && hasOrigin(joined, label)) || hasOrigin(result ?? [], label)) continue;
    if (result?.at(-1)?.class === "many") break;
    const isFull = result?.length === MAX_OVERFLOW_ORIGINS;
    result = [...(result ?? []), isFull ? { class: "many", key: "" } : { class: label.class, key: label.key }];
  }
  return result;
}

export function addSessionLabels(state: ProjectionStore, key: string, labels: Labels): void {
  const session = state.get(sessionTable, key);
  if (!session || labels.length === 0) return;
  const joined = joinLabels(session.labels, labels);
  const newest = labels.find((label) => !isConfidentialityLabel(label));
  // A local file is usually the owner's own, so a page or a mail stays the likelier cause.
  const isLessLikely = newest?.class === "file" && (session.latestUntrustedLabel?.class ?? "file") !== "file";
  const latest = newest && !isLessLikely ? newest : session.latestUntrustedLabel;
  const overflowOrigins = addOverflowOrigins(session.overflowOrigins, joined, labels);
  if (
    joined === session.labels &&
    latest === session.latestUntrustedLabel &&
    overflowOrigins === session.overflowOrigins
  )
    return;
  state.set(sessionTable, key, { ...session, labels: joined, latestUntrustedLabel: latest, overflowOrigins });
  if (joined !== session.labels)
    state.set(globalLabelsTable, "", joinLabels(state.get(globalLabelsTable) ?? [], labels));
}

/** Propagates labels and epochs from session `from` to session `key`. An unobserved `from` is untrusted. */
export function propagateFromSession(state: ProjectionStore, key: string, from: string, seq: number): void {
  // A model may write "current" for its own session, and leave out the prefix that all of one agent's keys share.
  const source = state.get(sessionTable, from) ?? state.get(sessionTable, qualifySessionKey(state.profile, key, from));
  if (source ? source === state.get(sessionTable, key) : from === "current") return;
  if (!source) {
    const unobservedLabels = from === "*" ? [] : createLabels([{ class: "unseen", key: from }], seq);
    addSessionLabels(state, key, from === "*" ? appendHop(state.get(globalLabelsTable) ?? [], seq) : unobservedLabels);
    return;
  }
  addSessionLabels(state, key, appendHop(getOutgoingLabels(source), seq));
  addUpstreamEpochs(state, key, [...source.upstreamEpochs, source.epoch]);
}

export function addUpstreamEpochs(state: ProjectionStore, key: string, epochs: readonly number[]): void {
  const session = state.get(sessionTable, key);
  if (!session) return;
  const upstreamEpochs = [
    ...session.upstreamEpochs.filter((candidate) => !epochs.includes(candidate)),
    ...epochs.filter((candidate) => candidate !== session.epoch),
  ].slice(-LIMITS.upstreamEpochs);
  addEpochReferences(state, session.upstreamEpochs, -1);
  addEpochReferences(state, upstreamEpochs, 1);
  state.set(sessionTable, key, { ...session, upstreamEpochs });
}

export function removeSession(state: ProjectionStore, key: string): void {
  const session = state.get(sessionTable, key);
  if (!session) return;
  state.set(sessionTable, key, undefined);
  addEpochReferences(state, session.upstreamEpochs, -1);
  removeUnreferencedSources(state, session.epoch);
}

/** Adds `labels` and the evidence of `event` to its session. `applied` lists labels that the call has added already. */
export function applySessionInput(
  state: ProjectionStore,
  event: RecordedEvent<"message" | "read" | "result">,
  labels: Labels,
  applied: Labels = EMPTY_LABELS,
): void {
  addSessionLabels(state, event.session, labels);
  const session = state.get(sessionTable, event.session);
  if (!session || !event.evidence) return;
  const label = [...applied, ...labels].find((candidate) => !isConfidentialityLabel(candidate));
  addSource(state, session.epoch, event.evidence, {
    seq: event.seq,
    at: toSteadyTime(state, event.at),
    label,
    site: event.type === "result" ? event.site : undefined,
  });
}

export function setTabSite(state: ProjectionStore, key: string, { id, site }: { id: string; site: string }): void {
  // A navigation that names no tab may have changed any of them.
  updateSession(state, key, ({ tabs }) => ({
    tabs: {
      ...(id ? Object.fromEntries(Object.entries(tabs).slice(-MAX_TABS_PER_SESSION)) : {}),
      [id]: site,
      "": site,
    },
  }));
}

export function resetSession(state: ProjectionStore, event: RecordedEvent<"reset">): void {
  const before = state.get(sessionTable, event.session);
  state.set(sessionTable, event.session, {
    ...createSession(event),
    runs: before?.runs ?? [],
    ownerChat: before?.ownerChat,
  });
}

export function trustSession(state: ProjectionStore, key: string, seq: number): void {
  const session = state.get(sessionTable, key);
  if (!session) return;
  state.set(sessionTable, key, {
    ...session,
    labels: getEffectiveLabels(session).filter(isConfidentialityLabel),
    pending: {},
    latestUntrustedLabel: undefined,
    overflowOrigins: undefined,
  });
  const sourceWindow = state.get(sourceWindowTable, session.epoch) ?? EMPTY_SOURCE_WINDOW;
  state.set(sourceWindowTable, session.epoch, {
    ...sourceWindow,
    evidenceIncompleteUntil: undefined,
    secretsEvictedUntil: undefined,
    trustedSeq: seq,
    recentDigests: [],
  });
}
