import { type Action, hasEffects, type Target } from "../../events/action.ts";
import type { RecordedEvent, ReplayedCall } from "../../events/event.ts";
import { type Decision, decide } from "../../policy/decide.ts";
import { type EffectivePolicy, getEffectivePolicy } from "../../policy/policy.ts";
import { RULES_VERSION } from "../../policy/rules/index.ts";
import { evolve } from "../../projections/evolve.ts";
import type { ProjectionStore } from "../../projections/projection-store.ts";
import { runTable } from "../../projections/runs.ts";
import { settingsTable } from "../../projections/settings.ts";
import type { LedgerReader } from "../../storage/ledger.ts";
import type { LogSource, ProgressCallback } from "../ledger-snapshot.ts";
import { rebuildProjections } from "../rebuild-projections.ts";
import { type CandidatePolicy, createCandidatePolicyResolver } from "./candidate-policy.ts";
import { CallReanalyzer, type ReanalysisResult } from "./reanalyze.ts";

/** A recorded call with the state at the time of its decision. It is valid only during `onDecision`. */
export interface ReplayedDecision {
  readonly call: ReplayedCall;
  readonly recorded: RecordedEvent<"decision">;
  readonly effectivePolicy: EffectivePolicy;
  /** Whether the run could show a prompt for an `ask` verdict. */
  readonly isAttended: boolean;
  /** An earlier release's rules made `recorded`. */
  readonly isBeforeUpgrade: boolean;
  /** Returns the decision under `effectivePolicy`, or the reason why it cannot be computed. */
  evaluateCall(effectivePolicy: EffectivePolicy): Decision | string;
}

export interface ReplayVisitor {
  onDecision(decision: ReplayedDecision): void;
  onApproval?(approval: RecordedEvent<"approval">): void;
  onProgress?: ProgressCallback;
}

function evaluateRecordedCall(
  state: ProjectionStore,
  ledger: LedgerReader,
  reanalysis: ReanalysisResult,
  effectivePolicy: EffectivePolicy,
): Decision | string {
  const { run, at, cites, detail } = reanalysis.call;
  if (reanalysis.unknownReason || !detail) return reanalysis.unknownReason ?? "its details were forgotten";
  const decision = decide(state, effectivePolicy, { run, at, cites, detail }, ledger.key);
  if (!reanalysis.hasUnsearchedText || decision.verdict !== "allow") return decision;
  const detailWithPresumedMatch = { ...detail, carries: { ...detail.carries, presumed: true as const } };
  return decide(state, effectivePolicy, { run, at, cites, detail: detailWithPresumedMatch }, ledger.key).verdict ===
    "allow"
    ? decision
    : "it may carry private content that was not looked for at the time";
}

/** Returns `action` without the attestations that an earlier release gave to any mention. */
function removeMentions(action: Action): Action {
  const removeFromTarget = (target: Target): Target => ({
    ...target,
    typed: undefined,
    mentioned: target.typed ? true : undefined,
  });
  if (action.kind === "write") return { ...action, typed: undefined };
  if (action.kind === "send") return { ...action, to: removeFromTarget(action.to) };
  return action.kind === "change" ? { ...action, targets: action.targets.map(removeFromTarget) } : action;
}

/** An earlier release recorded that the owner mentioned a value, and not whether they gave an instruction for it. */
const evaluateOlderCall: typeof evaluateRecordedCall = (state, ledger, reanalysis, effectivePolicy) => {
  const decision = evaluateRecordedCall(state, ledger, reanalysis, effectivePolicy);
  const { call } = reanalysis;
  if (typeof decision === "string" || !call.detail?.actions.some(hasEffects)) return decision;
  const detail = { ...call.detail, actions: call.detail.actions.map(removeMentions) };
  const withoutMentions = evaluateRecordedCall(
    state,
    ledger,
    { ...reanalysis, call: { ...call, detail } },
    effectivePolicy,
  );
  return typeof withoutMentions !== "string" && withoutMentions.verdict === decision.verdict
    ? decision
    : "an earlier release did not record whether the owner's message was an instruction";
};

function createReplayFold(
  state: ProjectionStore,
  ledger: LedgerReader,
  candidatePolicy: CandidatePolicy,
  visitor: ReplayVisitor,
): (event: RecordedEvent) => void {
  const resolvePolicy = createCandidatePolicyResolver(candidatePolicy, state.profile);
  const reanalyzer = new CallReanalyzer(ledger, state);
  let latestReanalysis: ReanalysisResult | undefined;
  const reanalyzeCall = (call: RecordedEvent<"call">): ReanalysisResult => {
    const settings = candidatePolicy.config && state.get(settingsTable);
    return settings
      ? reanalyzer.reanalyzeCall(
          call,
          getEffectivePolicy(settings, call.at, state.profile).policy,
          resolvePolicy(settings, call.at).policy,
        )
      : { call };
  };
  const visitDecision = (recorded: RecordedEvent<"decision">, reanalysis: ReanalysisResult): void => {
    const settings = state.get(settingsTable);
    if (!settings) return;
    const isBeforeUpgrade = settings.policy.rules !== RULES_VERSION;
    visitor.onDecision({
      call: reanalysis.call,
      recorded,
      effectivePolicy: resolvePolicy(settings, reanalysis.call.at),
      isAttended: !state.get(runTable, recorded.run)?.unattended,
      isBeforeUpgrade,
      evaluateCall: (effectivePolicy) =>
        (isBeforeUpgrade ? evaluateOlderCall : evaluateRecordedCall)(state, ledger, reanalysis, effectivePolicy),
    });
  };
  return (event) => {
    if (event.type === "call") {
      latestReanalysis = reanalyzeCall(event);
      return evolve(state, { ...event, flow: latestReanalysis.call.flow });
    }
    if (event.type === "decision" && latestReanalysis?.call.seq === event.call) visitDecision(event, latestReanalysis);
    if (event.type === "approval") visitor.onApproval?.(event);
    evolve(state, event);
  };
}

/**
 * Calls `visitor` for each decision in the log. The state evolves by the recorded decisions and approvals, not by the
 * replayed ones.
 */
export function replayDecisions(source: LogSource, candidatePolicy: CandidatePolicy, visitor: ReplayVisitor): void {
  rebuildProjections(
    source,
    (state) => {
      const foldLive = createReplayFold(state, source.ledger, candidatePolicy, visitor);
      const foldImported = createReplayFold(state.history, source.ledger, candidatePolicy, visitor);
      return (event) => (event.imported ? foldImported : foldLive)(event);
    },
    visitor.onProgress,
  );
}
