import { DAY_MS } from "../../common/duration.ts";
import { getRuleReason } from "../../policy/rules/index.ts";
import type { ProgressCallback } from "../ledger-snapshot.ts";
import type { FoldSource } from "../rebuild-projections.ts";
import type { CandidatePolicy } from "../replay/candidate-policy.ts";
import { replayDecisions } from "../replay/decision-replay.ts";
import type { EventSelection } from "./event-selection.ts";
import type { ReplayDifference, ReplaySummary } from "./report-data.ts";

/** Scans the log of `source`, and re-evaluates only the decisions that `includesEvent` accepts. */
export function summarizeReplay(
  source: FoldSource,
  candidatePolicy: CandidatePolicy,
  includesEvent: EventSelection["includesEvent"],
  onProgress?: ProgressCallback,
): ReplaySummary {
  const differences = new Map<number, ReplayDifference>();
  const promptCounts = { was: 0, now: 0 };
  let [unknownCount, firstCallAt, lastCallAt] = [0, Infinity, 0];
  replayDecisions(source, candidatePolicy, {
    onProgress,
    onDecision: ({ recorded, effectivePolicy, isAttended, evaluateCall }) => {
      const { seq, at } = recorded;
      if (!includesEvent(recorded)) return;
      firstCallAt = Math.min(firstCallAt, at);
      lastCallAt = Math.max(lastCallAt, at);
      const result = evaluateCall(effectivePolicy);
      if (typeof result === "string") unknownCount++;
      const { verdict, rule } = typeof result === "string" ? recorded : result;
      if (isAttended && recorded.verdict === "ask") promptCounts.was++;
      if (isAttended && verdict === "ask") promptCounts.now++;
      if (verdict === recorded.verdict) return;
      const wasDenied = verdict === "allow" && recorded.rule === "approval/denied";
      differences.set(seq, { seq, verdict, reason: getRuleReason(rule), wasDenied });
    },
    onApproval: ({ decision, answer }) => {
      const difference = differences.get(decision);
      if (answer === "deny" && difference?.verdict === "allow")
        differences.set(decision, { ...difference, wasDenied: true });
    },
  });
  const dayCount = Math.max((lastCallAt - firstCallAt) / DAY_MS, 1);
  return {
    differences: [...differences.values()],
    unknownCount,
    promptsPerDay: { was: promptCounts.was / dayCount, now: promptCounts.now / dayCount },
  };
}
