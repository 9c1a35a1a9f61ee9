import type { Preset } from "../events/event.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { readScenarios, type Step } from "../simulator/scenario.ts";
import { runScenario, type ScenarioResult } from "../simulator/simulate.ts";
import { initializeLedgerDirectory } from "../storage/ledger-directory.ts";
import { UsageError } from "./action.ts";
import { getCliHost } from "./host.ts";
import { assertEmptyDirectory } from "./maintenance.ts";

export interface SimulateOptions {
  readonly json?: boolean;
  readonly preset?: Preset;
  readonly ledger?: string;
}

function formatSummary(steps: readonly Step[], { id, steps: stepResults, failures }: ScenarioResult): string[] {
  const counts = (["allow", "ask", "block"] as const).map(
    (verdict) => `${stepResults.filter((result) => result.verdict === verdict).length} ${verdict}`,
  );
  const getStepName = (step: Step | undefined): string => (step?.type === "call" ? step.tool : (step?.type ?? ""));
  return [
    `${failures.length > 0 ? "FAIL" : "ok  "} ${id} (${counts.join(", ")})`,
    ...failures.map(({ step, problem }) => `     step ${step}, ${getStepName(steps[step - 1])}: ${problem}`),
  ];
}

export function runSimulate(file: string, { json, preset, ledger }: SimulateOptions): number {
  const scenarios = readScenarios(file);
  if (ledger !== undefined) {
    if (scenarios.length > 1)
      throw new UsageError(`--ledger keeps the ledger of one scenario, and ${file} holds ${scenarios.length}.`);
    assertEmptyDirectory(ledger);
    initializeLedgerDirectory(ledger);
  }
  let failedCount = 0;
  for (const scenario of scenarios) {
    const result = runScenario(getCliHost(), scenario, { preset, ledger });
    const summary = formatSummary(scenario.steps, result).map(escapeControlCharacters).join("\n");
    if (result.failures.length > 0) failedCount++;
    console.log(json ? JSON.stringify({ id: result.id, steps: result.steps }) : summary);
    if (json && result.failures.length > 0) console.error(summary);
  }
  if (!json) console.log(`${scenarios.length - failedCount} of ${scenarios.length} scenarios hold.`);
  return failedCount > 0 ? 1 : 0;
}
