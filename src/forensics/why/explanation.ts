import { getTargets } from "../../events/action.ts";
import type { EventType, RecordedEvent, SourceRole, Verdict } from "../../events/event.ts";
import { findGrantRefusal } from "../../policy/grants.ts";
import type { Policy } from "../../policy/policy.ts";
import { getRuleReason, RULES } from "../../policy/rules/index.ts";
import { formatRuleRemediation } from "../../policy/rules/rule.ts";
import { EventFormatter, formatOutcome } from "../../presentation/event-formatter.ts";
import { type Escaper, formatSource, formatTarget } from "../../presentation/format.ts";
import { pendingCallTable } from "../../projections/calls.ts";
import { readPostings } from "../../projections/indexes.ts";
import { isConfidentialityLabel, type Labels } from "../../projections/labels.ts";
import { selectState } from "../../projections/projection-store.ts";
import { getEffectiveLabels, sessionTable } from "../../projections/sessions.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import { getCurrentPolicy, getEventSession, type LedgerSnapshot } from "../ledger-snapshot.ts";

/** The inputs from which a query is answered. */
export interface QueryContext extends LedgerSnapshot {
  readonly policy: Policy;
  readonly formatter: EventFormatter;
  /** Returns the current text of `path`, or `undefined` if it is unreadable. */
  readFileText?(path: string): string | undefined;
}

export function createQueryContext(
  snapshot: LedgerSnapshot,
  escapeText: Escaper,
  readFileText?: QueryContext["readFileText"],
): QueryContext {
  const { ledger, state } = snapshot;
  const { policy } = getCurrentPolicy(snapshot);
  return {
    ledger,
    state,
    policy,
    formatter: new EventFormatter(ledger, escapeText, policy.hostEnvironment.home),
    readFileText,
  };
}

export interface ProvenanceStep {
  readonly seq: number;
  readonly at: number;
  readonly type: EventType;
  readonly session?: string;
  readonly says: string;
}

/** The events by which one source's content propagated, starting at the source. */
export interface ProvenanceChain {
  readonly source: string;
  readonly hops: readonly ProvenanceStep[];
  /** For a file, the numbers of the lines that derive from this source. */
  readonly lines?: readonly number[];
  /** The number of the listed decision to which this source supplied the value. */
  readonly supplied?: number;
}

const APPROVAL_STATUSES = {
  "allow-once": "allowed-once",
  "allow-always": "allowed-always",
  deny: "denied",
  timeout: "timed-out",
  cancelled: "cancelled",
} as const;
type ApprovalStatus = (typeof APPROVAL_STATUSES)[keyof typeof APPROVAL_STATUSES] | "pending" | "abandoned";

/** The number of `approval` events searched after a prompt. It suffices because prompts time out within minutes. */
const MAX_SEARCHED_ANSWERS = 500;

function findApprovalStatus(
  { ledger, state }: LedgerSnapshot,
  { seq, call, told }: RecordedEvent<"decision">,
): ApprovalStatus | undefined {
  if (told !== "ask") return undefined;
  if (state.get(pendingCallTable, call)?.state === "awaitingApproval") return "pending";
  const approval = readPostings(state, "type approval", seq, ledger.head.seq)
    .take(MAX_SEARCHED_ANSWERS)
    .map((approvalSeq) => readEventOfType(ledger, "approval", approvalSeq))
    .find((event) => event?.decision === seq);
  return approval ? APPROVAL_STATUSES[approval.answer] : "abandoned";
}

/** A decision and the provenance that determined it. Its fields are part of the `--json` output. */
export interface DecisionExplanation {
  readonly seq: number;
  readonly at: number;
  readonly session: string;
  readonly call: number;
  readonly verdict: Verdict;
  readonly told: Verdict;
  readonly outcome: string;
  readonly does: string;
  readonly rule: string;
  readonly reason: string;
  readonly answer?: ApprovalStatus;
  /** Every destination, record or other value of the call, those that caused the verdict first. */
  readonly values: readonly string[];
  /** The source and what it supplied, or the statement that none is known to have supplied anything. */
  readonly cause?: string;
  /** The chain from that source to the call. */
  readonly chain?: ProvenanceChain;
  /** The source of the private content in the call. */
  readonly carries?: string;
  readonly advice?: string;
}

export type EntityKind = "session" | "file" | "job" | "event" | "value";

export interface Explanation {
  readonly kind: EntityKind | "decision";
  readonly name: string;
  readonly tainted: boolean;
  readonly summary: string;
  readonly chains: readonly ProvenanceChain[];
  readonly decisions: readonly DecisionExplanation[];
  /** Instructions for removing the taint. */
  readonly clear?: string;
}

export function buildProvenanceStep({ formatter }: QueryContext, event: RecordedEvent): ProvenanceStep {
  return {
    seq: event.seq,
    at: event.at,
    type: event.type,
    session: getEventSession(event),
    says: formatter.formatEvent(event),
  };
}

export function formatChainSource({ ledger, formatter }: QueryContext, [sourceSeq = 0]: readonly number[]): string {
  return formatSource(ledger.readEvent(sourceSeq), (seq) => ledger.readEvent(seq), formatter.escapeText);
}

export function buildChain(context: QueryContext, provenancePath: readonly number[]): ProvenanceChain {
  const events = [...new Set(provenancePath)].flatMap((seq) => context.ledger.readEvent(seq) ?? []);
  return {
    source: formatChainSource(context, provenancePath),
    hops: events.map((event) => buildProvenanceStep(context, event)),
  };
}

/** Builds a chain for each untrusted source in `labels`, oldest source first. */
export function buildLabelChains(context: QueryContext, labels: Labels): ProvenanceChain[] {
  const paths = labels.filter((label) => context.policy.isUntrustedOrigin(label)).map(({ trail }) => trail);
  return [...new Map(paths.map((provenancePath) => [provenancePath.join(), provenancePath])).values()]
    .sort(([a = 0], [b = 0]) => a - b)
    .map((provenancePath) => buildChain(context, provenancePath));
}

/** Whether the message, call or call result at `sourceSeq` has an untrusted origin. */
export function isUntrustedSource({ ledger, policy }: QueryContext, sourceSeq: number): boolean {
  const sourceEvent = ledger.readEvent(sourceSeq);
  const event = sourceEvent?.type === "result" ? ledger.readEvent(sourceEvent.call) : sourceEvent;
  if (event?.type === "message") return policy.isUntrustedOrigin(event.origin);
  return event?.type === "call" && (event.flow.origins ?? []).some((origin) => policy.isUntrustedOrigin(origin));
}

function getRemediation({ policy }: QueryContext, decision: RecordedEvent<"decision">): string | undefined {
  const { seq, verdict, rule, held } = decision;
  const ruleDefinition = RULES.find(({ id }) => id === rule);
  if (verdict === "allow" || !ruleDefinition) return undefined;
  if (held) return `If the call is wanted, \`/guard allow ${seq}\` grants it.`;
  const remediation = formatRuleRemediation(ruleDefinition, policy.profile.wording);
  return findGrantRefusal(decision) ? remediation : `${remediation} \`/guard allow ${seq}\` grants it.`;
}

/** The number of a session's events that are searched for the `run` event of a call. */
const MAX_SEARCHED_RUN_EVENTS = 2_000;

const PHRASE_BY_SOURCE_ROLE: Readonly<Record<SourceRole, string>> = {
  value: "which supplied the value",
  part: "which supplied part of the value",
  argument: "which supplied an address or link in the call",
  payload: "which supplied what the call carries",
  code: "one source of the session that wrote the code",
};
const MAX_NAMED_SOURCES = 3;

/** What the source of `basis` supplied. An `allow` verdict and an earlier release record no `role`. */
export function findSourceRole(
  { ledger }: LedgerSnapshot,
  { role, basis, call, rule }: RecordedEvent<"decision">,
): SourceRole | undefined {
  if (role || !basis) return role;
  const targets = readEventOfType(ledger, "call", call)?.detail?.actions.flatMap(getTargets) ?? [];
  const isDestinationRule = rule !== "send/foreign-link" && !RULES.find(({ id }) => id === rule)?.getDeterminingPath;
  return isDestinationRule && targets.some(({ seen, typed }) => !typed && seen?.join() === basis.join())
    ? "value"
    : undefined;
}

/** States that no source supplied anything to `decision`, and names some that `labels` had by then. */
function formatUnattributedCause(
  context: QueryContext,
  { basis = [], call }: RecordedEvent<"decision">,
  labels: Labels,
): string {
  const paths = labels
    .filter((label) => context.policy.isUntrustedOrigin(label) && (label.trail.at(-1) ?? 0) < call)
    .map(({ trail }) => trail);
  const sourceSeqs = [...new Set([...paths, basis].map(([seq = 0]) => seq))].slice(0, MAX_NAMED_SOURCES);
  const sources = new Set(sourceSeqs.map((seq) => formatChainSource(context, [seq])));
  return `none is known to have supplied it; the session's sources include ${[...sources].join(", ")}`;
}

/**
 * Returns the seqs from the source of `decision` to its call. If no source supplied anything to a call that was not
 * allowed, there are none, unless `labels` have only that source. If another session read the value, `basis` ends in that
 * session, so the intermediate steps are added: those of the label that propagated between them, or else the `run` event.
 */
export function findProvenancePath(
  snapshot: LedgerSnapshot,
  decision: RecordedEvent<"decision">,
  labels: Labels,
): number[] {
  const { ledger, state } = snapshot;
  const { basis, session, run, call, verdict } = decision;
  const hasOtherSource = labels.some((label) => !isConfidentialityLabel(label) && label.trail[0] !== basis?.[0]);
  if (verdict !== "allow" && hasOtherSource && !findSourceRole(snapshot, decision)) return [];
  const lastBasisEvent = ledger.readEvent(basis?.at(-1) ?? 0);
  if (!basis || !lastBasisEvent) return [];
  if (getEventSession(lastBasisEvent) === session) return [...basis, call];
  const crossSessionLabel = labels.find(
    ({ trail: provenancePath }) =>
      provenancePath.length > basis.length &&
      basis.every((seq, index) => provenancePath[index] === seq) &&
      provenancePath.every((seq) => seq <= call),
  );
  if (crossSessionLabel) return [...crossSessionLabel.trail, call];
  const runSeq = readPostings(state, `session ${session}`, lastBasisEvent.seq, call, true)
    .take(MAX_SEARCHED_RUN_EVENTS)
    .find((seq) => readEventOfType(ledger, "run", seq)?.run === run);
  return [...basis, ...(runSeq ? [runSeq] : []), call];
}

export function explainDecision(context: QueryContext, decision: RecordedEvent<"decision">): DecisionExplanation {
  const { seq, at, session, verdict, told, rule, basis } = decision;
  const call = readEventOfType(context.ledger, "call", decision.call);
  const { secret, passage } = call?.detail?.carries ?? {};
  const labels = getEffectiveLabels(selectState(context.state, decision).get(sessionTable, session));
  const sensitivePath = secret ?? passage;
  const answer = findApprovalStatus(context, decision);
  const role = findSourceRole(context, decision);
  const chain = role && buildChain(context, findProvenancePath(context, decision, labels));
  const actions = call?.detail ? context.formatter.sortByCause(call, call.detail.actions) : [];
  const values = actions.flatMap(getTargets).map((target) => formatTarget(target, context.formatter.escapeText));
  return {
    seq,
    at,
    session,
    call: decision.call,
    verdict,
    told,
    outcome: formatOutcome(decision),
    does: context.formatter.formatCall(call, rule),
    values: [...new Set(values)],
    rule,
    reason: getRuleReason(rule),
    answer,
    cause: chain
      ? `${chain.source}, ${PHRASE_BY_SOURCE_ROLE[role]}`
      : basis && formatUnattributedCause(context, decision, labels),
    chain,
    carries:
      sensitivePath &&
      `${secret ? "a secret" : "private text"} from ${sensitivePath.length > 0 ? formatChainSource(context, sensitivePath) : "what the call reads or attaches"}`,
    advice: answer === "allowed-always" || answer === "denied" ? undefined : getRemediation(context, decision),
  };
}
