import { DAY_MS } from "../../common/duration.ts";
import type { RecordedEvent, Verdict } from "../../events/event.ts";
import { EventFormatter } from "../../presentation/event-formatter.ts";
import type { LogSource, ProgressCallback } from "../ledger-snapshot.ts";
import type { CandidatePolicy } from "./candidate-policy.ts";
import { replayDecisions } from "./decision-replay.ts";

/** A call whose verdict differs. */
export interface VerdictChange {
  readonly decision: number;
  readonly at: number;
  readonly session: string;
  readonly tool: string;
  readonly does: string;
  readonly was: Verdict;
  readonly now: Verdict;
  readonly wasRule: string;
  readonly rule: string;
  answer?: RecordedEvent<"approval">["answer"];
  /** The owner denied it, or the call that it retried, and it would now pass. */
  denied?: true;
  /** Under its own policy, the call differs because an upgrade changed the rules. */
  readonly upgraded?: true;
}

export interface ReplayResult {
  readonly calls: number;
  /** Calls that the owner denied are sorted first. */
  readonly changed: readonly VerdictChange[];
  /** Calls that cannot be evaluated, grouped by reason, with up to `MAX_LISTED_UNKNOWN_CALLS` decision seqs. */
  readonly unknown: readonly { reason: string; count: number; decisions: number[] }[];
  /** The time from the first call to the last, with a minimum of 1. */
  readonly days: number;
  readonly prompts: { readonly was: number; readonly now: number };
  readonly promptsPerDay: { readonly was: number; readonly now: number };
}

const MAX_LISTED_UNKNOWN_CALLS = 100;

/** Re-evaluates every recorded call. If `candidatePolicy` is empty, a different rule also counts as a change. */
export function replayLedger(
  source: LogSource,
  candidatePolicy: CandidatePolicy = {},
  onProgress?: ProgressCallback,
): ReplayResult {
  const isOriginalPolicy = !candidatePolicy.config && !candidatePolicy.preset;
  const changesBySeq = new Map<number, VerdictChange>();
  const unknownByReason = new Map<string, ReplayResult["unknown"][number]>();
  const prompts = { was: 0, now: 0 };
  let [callCount, firstCallAt, lastCallAt] = [0, Number.POSITIVE_INFINITY, 0];
  replayDecisions(source, candidatePolicy, {
    onProgress,
    onDecision: ({ call, recorded, effectivePolicy, isAttended, isBeforeUpgrade, evaluateCall }) => {
      const { seq, at, session, verdict: was, rule: wasRule } = recorded;
      callCount++;
      firstCallAt = Math.min(firstCallAt, at);
      lastCallAt = Math.max(lastCallAt, at);
      const decision = evaluateCall(effectivePolicy);
      const now = typeof decision === "string" ? was : decision.verdict;
      if (isAttended && was === "ask") prompts.was++;
      if (isAttended && now === "ask") prompts.now++;
      if (typeof decision === "string") {
        const group = unknownByReason.getOrInsertComputed(decision, (reason) => ({ reason, count: 0, decisions: [] }));
        if (group.count++ < MAX_LISTED_UNKNOWN_CALLS) group.decisions.push(seq);
      } else if (now !== was || (isOriginalPolicy && decision.rule !== wasRule)) {
        const { rule } = decision;
        const formatter = new EventFormatter(source.ledger, String, effectivePolicy.policy.hostEnvironment.home);
        const description = formatter.formatCall(call, now === "allow" ? wasRule : rule);
        const denied = (now === "allow" && wasRule === "approval/denied") || undefined;
        changesBySeq.set(seq, {
          decision: seq,
          at,
          session,
          tool: call.tool,
          does: description,
          was,
          now,
          wasRule,
          rule,
          denied,
          upgraded: (isOriginalPolicy && isBeforeUpgrade) || undefined,
        });
      }
    },
    onApproval: ({ decision, answer }) => {
      const change = changesBySeq.get(decision);
      if (!change) return;
      change.answer = answer;
      if (answer === "deny" && change.now === "allow") change.denied = true;
    },
  });
  const days = Math.max((lastCallAt - firstCallAt) / DAY_MS, 1);
  const roundToHundredths = (value: number): number => Math.round(value * 100) / 100;
  return {
    calls: callCount,
    changed: [...changesBySeq.values()].sort((a, b) => Number(b.denied ?? false) - Number(a.denied ?? false)),
    unknown: [...unknownByReason.values()],
    days: roundToHundredths(days),
    prompts,
    promptsPerDay: { was: roundToHundredths(prompts.was / days), now: roundToHundredths(prompts.now / days) },
  };
}
