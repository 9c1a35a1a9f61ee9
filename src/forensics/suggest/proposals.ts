import type { CallDetail, GrantScope, RecordedEvent } from "../../events/event.ts";
import { RULES } from "../../policy/rules/index.ts";
import { getScopeKey, grantTable } from "../../projections/grants.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import { findRunEvent, readNewestEvents } from "../ledger-snapshot.ts";
import {
  getScopeSubject,
  hasIrreversibleCommand,
  isGitRemoteScope,
  isIrreversibleAction,
  isProposableScope,
} from "./eligibility.ts";
import { classifyValueOrigin, hasOwnersUse, type OriginContext } from "./value-origin.ts";

/** A grant that would have answered recurring prompts. */
export interface Proposal {
  /** A keyed hash of `scope`, so it always denotes the same grant. */
  readonly id: string;
  readonly scope: GrantScope;
  /** The newest decision that offered `scope`. */
  readonly decision: number;
  /** The examined prompts that offered it, and those of them that the owner approved. */
  readonly askedCount: number;
  readonly approvedCount: number;
}

type DecisionEvent = RecordedEvent<"decision">;

interface Prompt {
  readonly decision: DecisionEvent;
  readonly call: CallDetail;
}

const MAX_EXAMINED_PROMPTS = 500;
export const MAX_LISTED_PROPOSALS = 8;
const MAX_CANDIDATES = 32;
/** One prompt does not indicate recurrence, except that a job runs again and a credential is used again. */
const MIN_PROMPT_COUNT = 2;
const MIN_APPROVAL_COUNT = 2;
const ID_CHARS = 8;
const REMOTE_CHANGE_PATTERN = /^git (?:remote|config)\b/;
const REFUSING_RULES: ReadonlySet<string> = new Set([
  "approval/denied",
  ...RULES.filter(({ isMandatory }) => isMandatory).map(({ id }) => id),
]);

/** The answers and blocks that bear on a proposal. */
interface DecisionHistory {
  /** Newest first. */
  readonly asks: readonly DecisionEvent[];
  readonly approvedSeqs: ReadonlySet<number>;
  /** The decisions that the owner denied or that were hard blocks. */
  readonly refusals: readonly DecisionEvent[];
}

function readDecisionHistory(context: OriginContext, limit: number): DecisionHistory {
  const asks = readNewestEvents(context, "decision", limit, "verdict ask").toArray();
  const asksBySeq = new Map(asks.map((decision) => [decision.seq, decision]));
  const approvedSeqs = new Set<number>();
  const refusals = readNewestEvents(context, "decision", limit, "verdict block")
    .filter(({ rule }) => REFUSING_RULES.has(rule))
    .toArray();
  for (const { decision: seq, answer } of readNewestEvents(context, "approval", limit)) {
    if (answer.startsWith("allow")) approvedSeqs.add(seq);
    const denied = answer === "deny" && (asksBySeq.get(seq) ?? readEventOfType(context.ledger, "decision", seq));
    if (denied) refusals.push(denied);
  }
  return { asks, approvedSeqs, refusals };
}

/** Finds the prompts that offered each grant. In the run of a job, a grant is limited to that job. */
class PromptIndex {
  /** By scope key. The prompts are newest first. */
  readonly candidates = new Map<string, { scope: GrantScope; prompts: Prompt[] }>();
  /** The fingerprints of the values, and the keys of the scopes, of calls that were refused or may be irreversible. */
  readonly exclusions = new Set<number | string>();
  hasRemoteChange = false;
  readonly #context: OriginContext;
  readonly #runs = new Map<string, RecordedEvent<"run"> | undefined>();

  constructor(context: OriginContext) {
    this.#context = context;
  }

  excludeDecision({ values = [], detail }: DecisionEvent): void {
    for (const key of [...values, ...(detail?.always.map(getScopeKey) ?? [])]) this.exclusions.add(key);
  }

  addPrompt(decision: DecisionEvent, isCandidate: boolean): void {
    const call = readEventOfType(this.#context.ledger, "call", decision.call)?.detail;
    if (!call) return;
    this.hasRemoteChange ||= call.actions.some((action) => "name" in action && REMOTE_CHANGE_PATTERN.test(action.name));
    if (call.actions.some(isIrreversibleAction)) return this.excludeDecision(decision);
    const scopes = decision.detail?.always.filter(isProposableScope) ?? [];
    const runScopes = scopes.filter(({ kind }) => kind === "program" || kind === "script");
    if (runScopes.length > 0 && hasIrreversibleCommand(call))
      for (const scope of runScopes) this.exclusions.add(getScopeKey(scope));
    if (isCandidate && scopes.length > 0) this.#addCandidates(scopes, { decision, call });
  }

  #addCandidates(scopes: readonly GrantScope[], { decision, call }: Prompt): void {
    const run = this.#runs.getOrInsertComputed(decision.run, () => findRunEvent(this.#context, decision));
    const job = run?.by === "job" && run.from?.length === 1 ? run.from[0] : undefined;
    // A sub-agent, or a run of several jobs, would need a grant that covers all other runs too.
    if (!run || run.by === "subagent" || (run.by === "job" && job === undefined)) return;
    for (const scope of scopes.map((offered) => (job === undefined ? offered : { ...offered, job })))
      this.candidates.getOrInsert(getScopeKey(scope), { scope, prompts: [] }).prompts.push({ decision, call });
  }
}

/** Whether the config or a grant has `scope` already, or the owner has revoked it. */
function isDecided({ state, policy }: OriginContext, scope: GrantScope): boolean {
  const subject = getScopeSubject(scope);
  if ([scope.job, undefined].some((job) => state.get(grantTable, getScopeKey({ ...scope, job })))) return true;
  if (scope.kind === "recipient") return policy.isTrustedRecipient(subject);
  if (scope.kind === "credential") return policy.isCredentialHost(scope.value.replace(/ .*/s, ""), subject);
  return (scope.kind === "site" || scope.kind === "post") && policy.isTrustedSite(subject);
}

/** The proposal of `scope`, if no untrusted text introduced its value, and there is evidence that the owner chose it. */
function buildProposal(
  context: OriginContext,
  { scope, prompts }: { scope: GrantScope; prompts: readonly Prompt[] },
  approvedSeqs: ReadonlySet<number>,
): Proposal | undefined {
  const uses = prompts.map(({ decision, call }) => ({
    seq: decision.seq,
    ...classifyValueOrigin(context, scope, call),
  }));
  const firstUse = uses.at(-1);
  if (firstUse?.origin === "untrusted" && !firstUse.isKnown) return undefined;
  const ownUses = uses.filter(({ origin }) => origin !== "untrusted");
  const [newestUse] = ownUses;
  const isRecurring = ownUses.length >= MIN_PROMPT_COUNT || scope.job !== undefined || scope.kind === "credential";
  if (!newestUse || !isRecurring) return undefined;
  const approvedCount = ownUses.filter(({ seq }) => approvedSeqs.has(seq)).length;
  const isOwnersChoice =
    approvedCount >= MIN_APPROVAL_COUNT ||
    ownUses.some(({ origin }) => origin === "owner") ||
    // The index tells neither one repository's remote from another's, nor which credential a call had.
    (!isGitRemoteScope(scope) &&
      scope.kind !== "credential" &&
      hasOwnersUse(context, scope, new Set(uses.map(({ seq }) => seq))));
  if (!isOwnersChoice) return undefined;
  const fingerprint = context.ledger.key.computeFingerprint("subject", `proposal ${getScopeKey(scope)}`);
  const id = fingerprint.toString(16).padStart(ID_CHARS, "0").slice(-ID_CHARS);
  return { id, scope, decision: newestUse.seq, askedCount: ownUses.length, approvedCount };
}

/**
 * Proposes grants for the newest `MAX_EXAMINED_PROMPTS` prompts, the most often offered first. It uses the indexes, and
 * looks for refusals among the newest `refusalLimit` prompts, answers and blocks.
 */
export function listProposals(context: OriginContext, refusalLimit = MAX_EXAMINED_PROMPTS): Proposal[] {
  const { asks, approvedSeqs, refusals } = readDecisionHistory(context, refusalLimit);
  const index = new PromptIndex(context);
  const refusedSeqs = new Set(refusals.map(({ seq }) => seq));
  for (const decision of refusals) index.excludeDecision(decision);
  asks.forEach((decision, age) => {
    if (!refusedSeqs.has(decision.seq)) index.addPrompt(decision, age < MAX_EXAMINED_PROMPTS);
  });
  const isExcluded = (scope: GrantScope): boolean =>
    index.exclusions.has(context.ledger.key.computeFingerprint("value", getScopeSubject(scope))) ||
    index.exclusions.has(getScopeKey({ ...scope, job: undefined })) ||
    (index.hasRemoteChange && isGitRemoteScope(scope));
  return [...index.candidates.values()]
    .sort((a, b) => b.prompts.length - a.prompts.length)
    .values()
    .filter(({ scope }) => !isExcluded(scope) && !isDecided(context, scope))
    .take(MAX_CANDIDATES)
    .map((candidate) => buildProposal(context, candidate, approvedSeqs))
    .filter((proposal) => proposal !== undefined)
    .toArray()
    .sort((a, b) => b.askedCount - a.askedCount);
}
