import type { CallAnalysis } from "../analysis/analyze-call.ts";
import { buildDecisionEvent } from "../analysis/decision-event.ts";
import type { RunContext } from "../analysis/run-context.ts";
import { type Decision, decide } from "../policy/decide.ts";
import type { EventWriter } from "./event-store.ts";

export interface DecidedCall {
  readonly decision: Decision;
  readonly callSeq: number;
  readonly decisionSeq: number;
}

/** Appends the `call` event of `analysis`, decides it, and appends the `decision` event. */
export function appendDecidedCall(
  { run, parent }: { readonly run: string; readonly parent?: number },
  { tool, flow, generatedLinkFingerprints, argumentSourceLabel, detail, retrySignature, actions }: CallAnalysis,
  eventStore: EventWriter,
  context: RunContext,
): DecidedCall {
  const { state, key, effectivePolicy, at } = context;
  const { session } = context.provenance.run;
  const evidence = retrySignature && { content: retrySignature };
  const callEvent = eventStore.appendEvent({
    type: "call",
    session,
    run,
    tool,
    parent,
    flow,
    coined: generatedLinkFingerprints,
    cites: argumentSourceLabel,
    evidence,
    detail,
  });
  const liveDecision = decide(state, effectivePolicy, { run, at, cites: argumentSourceLabel, detail }, key);
  const decision: Decision = eventStore.isImport
    ? { ...liveDecision, effectiveVerdict: "allow", isDeferred: false, isSandboxed: false }
    : liveDecision;
  const { seq } = eventStore.appendEvent(buildDecisionEvent(callEvent, decision, actions, context));
  return { decision, callSeq: callEvent.seq, decisionSeq: seq };
}
