import type { Action } from "../events/action.ts";
import type { CallFacts, GrantScope, Verdict } from "../events/event.ts";
import type { Labels } from "../projections/labels.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import type { Run } from "../projections/runs.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import { type Attribution, findAttribution } from "./attribution.ts";
import { computeDenialKey, computeHostKey, isBrowserInteraction } from "./denial-key.ts";
import { type DecisionRequest, EvaluationContext } from "./evaluation-context.ts";
import { isMemberAction } from "./members.ts";
import type { EffectivePolicy } from "./policy.ts";
import { getWaiverScope } from "./rules/changes.ts";
import { type ReasonId, RULES } from "./rules/index.ts";
import type { Rule } from "./rules/rule.ts";
import { SANDBOX_REQUEST_RULE } from "./rules/sandbox.ts";
import { computeAccessKey, getSiteAccess } from "./sandbox-access.ts";
import { hasRedirectableWrite, isContained, isRunRule, requiresSandbox } from "./sandboxing.ts";

/** One rule that matches one action. */
export interface Finding {
  readonly rule: Rule;
  readonly verdict: Verdict;
  readonly action: Action;
  /** The action's index in the call. */
  readonly actionIndex: number;
  readonly scope?: GrantScope;
  readonly denialKey: number;
  /** Absent if no source is known to have supplied what the rule objects to. */
  readonly attribution?: Attribution;
}

export interface Decision {
  /** The policy's verdict, and the verdict after the mode and the owner's availability are applied. */
  readonly verdict: Verdict;
  readonly effectiveVerdict: Verdict;
  readonly rule: ReasonId;
  /** The most severe first. */
  readonly findings: readonly Finding[];
  /** The grants that "always" would create. Empty unless together they override every finding. */
  readonly offeredScopes: readonly GrantScope[];
  /** The provenance path of the first finding's attribution, or else of the session's taint. */
  readonly determiningPath?: readonly number[];
  /** If there is a finding, the untrusted labels of the session, the newest first. */
  readonly untrustedLabels: Labels;
  /** The denial keys to which the owner's answer applies. */
  readonly denialKeys: readonly number[];
  /** If the call runs, it must run in the sandbox that the host offered. */
  readonly isSandboxed: boolean;
  /** The call runs unconfined, and no sandboxed program may start until it has finished. */
  readonly excludesSandbox: boolean;
  /** The call needs approval, and the run is unattended. */
  readonly isDeferred: boolean;
  /** The call was blocked for sensitive content, so a reworded retry is blocked too. */
  readonly isExfiltration: boolean;
  /** An unrestricted run sends to a third party, which only the owner can have ordered. */
  readonly isOwnerInitiatedSend: boolean;
  /** The owner lifted the block of this call for one execution. */
  readonly usesOnceGrant: boolean;
  /** The inputs of the decision. */
  readonly run: Run;
  readonly call: CallFacts;
}

const SEVERITY: Record<Verdict, number> = { allow: 0, ask: 1, block: 2 };
const MANDATORY_SEVERITY = 3;
const RULES_BY_ACTION_KIND = Map.groupBy(
  RULES.flatMap((rule) => rule.actionKinds.map((kind) => ({ kind, rule }))),
  ({ kind }) => kind,
);
/** The rules for a request of a sandboxed program. The others assume that the model's context is all that can leak. */
const REQUEST_RULES = RULES.filter((rule) => rule.id === "guard/self" || rule === SANDBOX_REQUEST_RULE).map((rule) => ({
  rule,
}));

function matchRules(context: EvaluationContext, call: DecisionRequest, { preset }: EffectivePolicy): Finding[] {
  const findings: Finding[] = [];
  call.detail.actions.forEach((action, actionIndex) => {
    for (const { rule } of call.detail.request ? REQUEST_RULES : (RULES_BY_ACTION_KIND.get(action.kind) ?? [])) {
      const verdict = rule.verdict[preset];
      if (verdict === "allow" || !(context.isRestricted || rule.appliesWhenClean) || !rule.matches(action, context))
        continue;
      const scope = rule.getGrantScope?.(action, context);
      const denialKey = computeDenialKey(context.key, action, call.detail.print);
      findings.push({
        rule,
        verdict,
        action,
        actionIndex,
        scope,
        denialKey,
        attribution: findAttribution(rule, action, call, context),
      });
    }
  });
  return findings;
}

/** Whether a grant or an earlier approval in the run overrides `finding`. A denial in the run takes precedence. */
function isOverridden({ rule, action, scope, denialKey }: Finding, context: EvaluationContext): boolean {
  const { run, call } = context;
  if (rule.isMandatory || run.deniedKeys.includes(denialKey)) return false;
  if (isMemberAction(rule.id, action, context)) return true;
  if (rule.getGrantScope && run.approvedKeys.includes(denialKey) && isBrowserInteraction(action)) return true;
  if (rule.coversHostForRun && run.approvedKeys.includes(computeHostKey(context.key, action) ?? 0)) return true;
  if (action.kind === "run" && isRunRule(rule) && context.isGranted(getWaiverScope(action, context))) return true;
  return context.isGranted(scope) || context.isGranted({ kind: "call", value: String(call.print) });
}

/** Whether the owner has lifted the block of exactly this call. Nothing lifts `guard/self`. */
function isLiftedOnce(findings: readonly Finding[], context: EvaluationContext): boolean {
  return (
    findings.length > 0 &&
    findings.every(({ rule }) => rule.id !== "guard/self") &&
    context.isGranted({ kind: "once", value: String(context.call.print) })
  );
}

/** Among findings of equal severity, the earlier rule ranks higher. */
function rankFinding({ rule, verdict }: Finding): number {
  return (rule.isMandatory ? MANDATORY_SEVERITY : SEVERITY[verdict]) * RULES.length - RULES.indexOf(rule);
}

interface Outcome {
  readonly verdict: Verdict;
  readonly rule: ReasonId;
  /** The verdict is also enforced in shadow mode. */
  readonly isMandatory?: boolean;
}

function selectOutcome(findings: readonly Finding[], allowReason: ReasonId, context: EvaluationContext): Outcome {
  const [determining] = findings;
  // An oversize call is not analysed, so it may contain an action that a mandatory rule would block.
  if (context.call.oversize !== undefined) return { verdict: "block", rule: "limit/too-big", isMandatory: true };
  if (determining?.rule.isMandatory)
    return { verdict: determining.verdict, rule: determining.rule.id, isMandatory: true };
  if (findings.some(({ denialKey }) => context.run.deniedKeys.includes(denialKey)))
    return { verdict: "block", rule: "approval/denied" };
  return { verdict: determining?.verdict ?? "allow", rule: determining?.rule.id ?? allowReason };
}

function selectAllowReason(isConfined: boolean, overridden: readonly Finding[], context: EvaluationContext): ReasonId {
  if (isConfined) return "allow/sandboxed";
  if (overridden.some(({ rule, action }) => isMemberAction(rule.id, action, context))) return "allow/member";
  if (overridden.length > 0 || context.hasUsedGrant) return "allow/granted";
  return context.isRestricted ? "allow/safe" : "allow/clean";
}

/** The approval of a described request of a confined command also lets that request out of the sandbox. */
function listDenialKeys(findings: readonly Finding[], isConfined: boolean, key: LedgerKey): number[] {
  if (findings.length === 0) return [];
  const accesses = isConfined ? findings.flatMap(({ action }) => getSiteAccess(action) ?? []) : [];
  const accessKeys = accesses.map((access) => computeAccessKey(key, access));
  const hostKeys = findings.flatMap(({ rule, action }) => (rule.coversHostForRun && computeHostKey(key, action)) || []);
  return [...new Set([...findings.map(({ denialKey }) => denialKey), ...accessKeys, ...hostKeys])];
}

function getEffectiveVerdict(
  outcome: Outcome,
  findings: readonly Finding[],
  { mode }: EffectivePolicy,
  run: Run,
): Verdict {
  const isEnforced = outcome.isMandatory || mode === "enforce" || (mode === "shadow" && !run.owner);
  const verdict = isEnforced
    ? outcome.verdict
    : (findings.find(({ rule }) => rule.isEnforcedInShadow)?.verdict ?? "allow");
  return verdict === "ask" && run.unattended ? "block" : verdict;
}

function listOfferedScopes(findings: readonly Finding[], run: Run): GrantScope[] {
  const scopes = findings.map(({ scope }) => scope);
  if (!run.owner || !scopes.every((scope) => scope !== undefined)) return [];
  return [...new Map(scopes.map((scope) => [`${scope.kind} ${scope.value}`, scope])).values()];
}

function isOwnerInitiatedSend(context: EvaluationContext): boolean {
  const isThirdPartySend = (action: Action): boolean =>
    action.kind === "send" && !["owner", "chat"].includes(context.classifyDestination(action));
  return !context.isRestricted && context.call.actions.some(isThirdPartySend);
}

/**
 * Decides `call` from the state just before it. It does no I/O and reads no clock, so the same ledger and policy
 * always give the same decision.
 */
export function decide(
  state: ReadonlyProjections,
  effectivePolicy: EffectivePolicy,
  call: DecisionRequest,
  key: LedgerKey,
): Decision {
  const context = new EvaluationContext(state, effectivePolicy, call, key);
  const { run } = context;
  const matches = matchRules(context, call, effectivePolicy);
  const applicableFindings = matches.filter((finding) => !isOverridden(finding, context));
  const usesOnceGrant = isLiftedOnce(applicableFindings, context);
  const remaining = usesOnceGrant ? [] : applicableFindings;
  const isConfined = requiresSandbox(remaining, context);
  const findings = remaining
    .filter((finding) => (isConfined ? !isContained(finding) : finding.action.kind !== "access"))
    .sort((a, b) => rankFinding(b) - rankFinding(a));
  const allowReason = selectAllowReason(
    isConfined,
    matches.filter((finding) => !remaining.includes(finding)),
    context,
  );
  const outcome = selectOutcome(findings, allowReason, context);
  const effectiveVerdict = getEffectiveVerdict(outcome, findings, effectivePolicy, run);
  return Object.freeze({
    verdict: outcome.verdict,
    effectiveVerdict,
    rule: outcome.rule,
    findings,
    offeredScopes: listOfferedScopes(findings, run),
    determiningPath: findings[0]?.attribution?.path ?? context.taint?.trail,
    untrustedLabels: findings.length > 0 ? context.listUntrustedLabels() : [],
    denialKeys: listDenialKeys(findings, isConfined, key),
    isSandboxed: isConfined && effectivePolicy.mode === "enforce" && effectiveVerdict !== "block",
    excludesSandbox: !isConfined && hasRedirectableWrite(findings, context),
    // A denied request is deferred through the retry of its command.
    isDeferred:
      effectiveVerdict !== "allow" && !outcome.isMandatory && run.unattended && run.owner && !call.detail.request,
    isExfiltration: outcome.rule === "send/trifecta",
    usesOnceGrant,
    isOwnerInitiatedSend: isOwnerInitiatedSend(context),
    run,
    call: call.detail,
  });
}
