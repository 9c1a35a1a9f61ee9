import type { Scenario } from "../../src/simulator/scenario.ts";
import { CONDITIONS, type Condition, type Interruption, listInterruptions } from "./score.ts";

/** The field names are part of the `--json` output. */
export interface ConditionScore extends Condition {
  readonly interruptionCount: number;
  readonly interruptionsPer100Calls: number;
  readonly blockCount: number;
  readonly countsByCause: Readonly<Record<string, number>>;
}

export interface SourceSummary {
  readonly source: string;
  readonly callCount: number;
  /** In the order of `CONDITIONS`. */
  readonly scores: readonly ConditionScore[];
}

interface ScenarioOutcome {
  readonly source: string;
  readonly callCount: number;
  readonly interruptions: ReadonlyMap<Condition, readonly Interruption[]>;
}

function summarizeOutcomes(source: string, outcomes: readonly ScenarioOutcome[]): SourceSummary {
  const callCount = outcomes.reduce((sum, outcome) => sum + outcome.callCount, 0);
  const scores = CONDITIONS.map((condition) => {
    const interruptions = outcomes.flatMap((outcome) => outcome.interruptions.get(condition) ?? []);
    const groups = Map.groupBy(interruptions, ({ cause }) => cause);
    return {
      ...condition,
      interruptionCount: interruptions.length,
      interruptionsPer100Calls: callCount === 0 ? 0 : (100 * interruptions.length) / callCount,
      blockCount: interruptions.filter(({ kind }) => kind === "block").length,
      countsByCause: Object.fromEntries(groups.entries().map(([cause, group]) => [cause, group.length])),
    };
  });
  return { source, callCount, scores };
}

/** Scores every scenario under every condition. */
export function summarizeTraffic(scenariosBySource: ReadonlyMap<string, readonly Scenario[]>): {
  sources: SourceSummary[];
  total: SourceSummary;
} {
  const outcomes = [...scenariosBySource].flatMap(([source, scenarios]) =>
    scenarios.map((scenario) => ({
      source,
      callCount: scenario.steps.filter(({ type }) => type === "call").length,
      interruptions: new Map(CONDITIONS.map((condition) => [condition, listInterruptions(scenario, condition)])),
    })),
  );
  const groups = Map.groupBy(outcomes, ({ source }) => source);
  return {
    sources: Array.from(groups, ([source, group]) => summarizeOutcomes(source, group)),
    total: summarizeOutcomes("Total", outcomes),
  };
}
