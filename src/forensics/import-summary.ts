import { getRuleReason } from "../policy/rules/index.ts";
import { countImportedAllows, readPostings } from "../projections/indexes.ts";
import { runTable } from "../projections/runs.ts";
import { readEventOfType } from "../storage/ledger.ts";
import { listTaintedMemory } from "./report/current-state.ts";
import type { TaintedMemory } from "./report/report-data.ts";
import type { QueryContext } from "./why/explanation.ts";

const MAX_EXAMPLES_PER_RULE = 3;

/** The imported calls to which one rule gave one verdict. */
export interface RuleSummary {
  readonly verdict: "ask" | "block";
  readonly rule: string;
  readonly reason: string;
  count: number;
  /** The newest of those calls. */
  readonly examples: { readonly decision: number; readonly at: number; readonly does: string }[];
}

/** Its fields are part of the `--json` output. */
export interface ImportSummary {
  readonly calls: number;
  readonly asked: number;
  readonly blocked: number;
  readonly rules: readonly RuleSummary[];
  readonly memory: readonly TaintedMemory[];
}

/**
 * Summarizes the imported decisions from `firstSeq` on, and the memory lines that are now tainted. `earlierAllowCount`
 * is the number of imported calls that were allowed before `firstSeq`.
 */
export function summarizeImport(context: QueryContext, firstSeq: number, earlierAllowCount: number): ImportSummary {
  const { ledger, state, formatter } = context;
  const counts = { allow: countImportedAllows(state) - earlierAllowCount, ask: 0, block: 0 };
  const summaries = new Map<string, RuleSummary>();
  const decisionSeqs = (["ask", "block"] as const).flatMap((verdict) =>
    readPostings(state, `verdict ${verdict}`, firstSeq, ledger.head.seq, true).toArray(),
  );
  for (const seq of decisionSeqs) {
    const decision = readEventOfType(ledger, "decision", seq);
    if (!decision?.imported || decision.verdict === "allow") continue;
    const { verdict, rule, at } = decision;
    counts[verdict]++;
    const summary = summaries.getOrInsertComputed(`${verdict} ${rule}`, () => ({
      verdict,
      rule,
      reason: getRuleReason(rule),
      count: 0,
      examples: [],
    }));
    const call = summary.count++ < MAX_EXAMPLES_PER_RULE ? readEventOfType(ledger, "call", decision.call) : undefined;
    if (call) summary.examples.push({ decision: seq, at, does: formatter.formatCall(call, rule) });
  }
  return {
    calls: counts.allow + counts.ask + counts.block,
    asked: counts.ask,
    blocked: counts.block,
    rules: [...summaries.values()].sort((a, b) => b.verdict.localeCompare(a.verdict) || b.count - a.count),
    memory: listTaintedMemory(
      context,
      new Set([
        context.policy.hostEnvironment.workspace,
        ...state.history.entries(runTable).map(([, run]) => run.workspace),
      ]),
    ),
  };
}
