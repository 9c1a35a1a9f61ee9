import type { RecordedEvent } from "../../events/event.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import { formatCount } from "../../presentation/event-formatter.ts";
import { toSentence } from "../../presentation/format.ts";
import { deferredCallTable } from "../../projections/grants.ts";
import { lastNonAllowTable } from "../../projections/indexes.ts";
import { getJobContext, jobTable } from "../../projections/jobs.ts";
import { hasOriginClass } from "../../projections/labels.ts";
import { getEffectiveLabels, sessionTable } from "../../projections/sessions.ts";
import { listSessionSources } from "../../provenance/session-sources.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import { readNewestEvents } from "../ledger-snapshot.ts";
import {
  buildLabelChains,
  buildProvenanceStep,
  type DecisionExplanation,
  type Explanation,
  explainDecision,
  isUntrustedSource,
  type ProvenanceChain,
  type QueryContext,
} from "./explanation.ts";

/** Jobs and unlabelled files are not indexed, so a search scans this many of the newest events of a type. */
export const MAX_SEARCHED_EVENTS = 500;

function formatTaintStatus(chains: readonly ProvenanceChain[], isComplete: boolean): string {
  if (chains.length === 0) return "is clean";
  return `is tainted by ${isComplete ? "" : "at least "}${formatCount(chains.length, "source")}`;
}

/** Builds a chain for each untrusted source that `session` had at event `seq`, oldest first. */
function buildSourceChains(
  context: QueryContext,
  session: string,
  seq: number,
  isImported?: boolean,
): { chains: ProvenanceChain[]; isComplete: boolean } {
  const { labels, isComplete } = listSessionSources(context, session, seq, isImported);
  const chains = buildLabelChains(context, labels);
  // A page that was read again, or a file that is loaded in every turn, is one source.
  const chainsBySource = Map.groupBy(chains, ({ source, hops }) =>
    source.startsWith("the ") && !source.includes(REDACTED) ? source : hops[0]?.seq,
  );
  return { chains: Array.from(chainsBySource.values(), ([first]) => first as ProvenanceChain), isComplete };
}

/** Moves the source that supplied something to `decision` to the front of `chains`, and marks it. */
function putSupplierFirst(
  context: QueryContext,
  chains: readonly ProvenanceChain[],
  decision: DecisionExplanation | undefined,
): readonly ProvenanceChain[] {
  if (!decision?.chain || chains.length === 0) return chains;
  const { chain, seq, call } = decision;
  const isSameSource = ({ hops }: ProvenanceChain): boolean => hops[0]?.seq === chain.hops[0]?.seq;
  const listedChain = chains.find(isSameSource);
  if (!listedChain && !isUntrustedSource(context, chain.hops[0]?.seq ?? 0)) return chains;
  const supplierChain = listedChain ?? { ...chain, hops: chain.hops.filter((hop) => hop.seq !== call) };
  const otherChains = chains.filter((other) => (listedChain ? other !== listedChain : other.source !== chain.source));
  return [{ ...supplierChain, supplied: seq }, ...otherChains];
}

export function explainSession(context: QueryContext, name: string): Explanation | undefined {
  const { state, ledger, formatter } = context;
  const session = state.get(sessionTable, name);
  if (!session) return undefined;
  const labels = getEffectiveLabels(session);
  const lastNonAllow = readEventOfType(ledger, "decision", state.get(lastNonAllowTable, name) ?? 0);
  const decisions = lastNonAllow && lastNonAllow.seq > session.epoch ? [explainDecision(context, lastNonAllow)] : [];
  const sources = buildSourceChains(context, name, ledger.head.seq);
  const chains = putSupplierFirst(context, sources.chains, decisions[0]);
  const confidentialData = hasOriginClass(labels, "credentials")
    ? "credentials"
    : hasOriginClass(labels, "private") && "private data";
  return {
    kind: "session",
    name,
    tainted: chains.length > 0,
    summary: `Session ${formatter.escapeText(name)} ${formatTaintStatus(chains, sources.isComplete)}.${confidentialData ? ` It holds ${confidentialData}.` : ""}`,
    chains,
    decisions,
    clear:
      chains.length > 0
        ? `In that session, \`${state.profile.wording.resetCommand}\` starts afresh and \`/guard trust session\` vouches for it.`
        : undefined,
  };
}

export function listRecentJobRuns(context: QueryContext): RecordedEvent<"run">[] {
  return readNewestEvents(context, "run", MAX_SEARCHED_EVENTS)
    .filter(({ by }) => by === "job")
    .toArray();
}

/** Returns the latest `ask` or `block` decision of `job`. That of a deferred call is found regardless of age. */
function findLastNonAllowDecision(
  context: QueryContext,
  job: string,
  runs: readonly RecordedEvent<"run">[],
): RecordedEvent<"decision"> | undefined {
  const { state, ledger } = context;
  const runIds = new Set(runs.map(({ run }) => run));
  const nonAllowDecisions = (["ask", "block"] as const).flatMap(
    (verdict) =>
      readNewestEvents(context, "decision", MAX_SEARCHED_EVENTS, `verdict ${verdict}`).find(({ run }) =>
        runIds.has(run),
      ) ?? [],
  );
  const deferredDecisions = Array.from(state.entries(deferredCallTable)).flatMap(([, deferredCall]) =>
    deferredCall.job === job ? (readEventOfType(ledger, "decision", deferredCall.decision) ?? []) : [],
  );
  return [...nonAllowDecisions, ...deferredDecisions].sort((a, b) => b.seq - a.seq)[0];
}

export function explainJob(context: QueryContext, name: string): Explanation | undefined {
  const { state, formatter } = context;
  const runs = listRecentJobRuns(context).filter(({ from }) => from?.includes(name));
  const lastNonAllow = findLastNonAllowDecision(context, name, runs);
  const [latestRun] = runs;
  if (!state.get(jobTable, name) && !latestRun && !lastNonAllow) return undefined;
  const labels = getJobContext(state, [name])?.labels ?? [];
  const decisions = lastNonAllow ? [explainDecision(context, lastNonAllow)] : [];
  const inheritedChains = buildLabelChains(context, labels).map((chain) =>
    latestRun && latestRun.seq > (chain.hops.at(-1)?.seq ?? 0)
      ? { ...chain, hops: [...chain.hops, buildProvenanceStep(context, latestRun)] }
      : chain,
  );
  const chains = putSupplierFirst(context, inheritedChains, decisions[0]);
  const lastRunNote = latestRun ? ` It last ran in session ${formatter.escapeText(latestRun.session)}.` : "";
  return {
    kind: "job",
    name,
    tainted: chains.length > 0,
    summary: `${toSentence(`job ${formatter.escapeText(latestRun?.detail?.jobName ?? name)} ${formatTaintStatus(chains, !hasOriginClass(labels, "many"))}`)}${lastRunNote}`,
    chains,
    decisions,
    clear: chains.length > 0 ? "Delete the job, and make it again in a clean session." : undefined,
  };
}

/** A call's decision is the next event. An event that refers to no decision yields its own seq. */
function getDecisionSeq(event: RecordedEvent): number {
  if (event.type === "call") return event.seq + 1;
  return "decision" in event ? event.decision : event.seq;
}

/** Explains the event whose seq is `name`. A call or an approval resolves to its decision. */
export function explainEvent(context: QueryContext, name: string): Explanation | undefined {
  const event = context.ledger.readEvent(Number(/^#?(\d{1,10})$/.exec(name)?.[1]));
  if (!event) return undefined;
  const seq = getDecisionSeq(event);
  const decision = readEventOfType(context.ledger, "decision", seq);
  if (!decision) {
    const summary = `Event #${event.seq} is not a decision: ${context.formatter.formatEvent(event)}.`;
    return { kind: "event", name: String(event.seq), tainted: false, summary, chains: [], decisions: [] };
  }
  const explanation = explainDecision(context, decision);
  return {
    kind: "decision",
    name: String(seq),
    tainted: Boolean(decision.basis?.length),
    summary: `Decision #${seq} was made in session ${context.formatter.escapeText(decision.session)}.`,
    chains:
      explanation.chain || !decision.basis
        ? []
        : buildSourceChains(context, decision.session, decision.call - 1, decision.imported).chains,
    decisions: [explanation],
  };
}
