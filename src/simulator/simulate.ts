import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { HostDefinition } from "../analysis/host-port.ts";
import type { Preset } from "../events/event.ts";
import type { Scenario, Step } from "./scenario.ts";
import { SimulatedHost, STEP_DURATION_MS, type StepResult } from "./simulated-host.ts";

export interface ScenarioResult {
  readonly id: string;
  readonly steps: readonly StepResult[];
  /** The failed expectations, with 1-based step numbers. */
  readonly failures: readonly { step: number; problem: string }[];
}

function checkSandboxExpectations(
  { expectSandboxed, expectDenied }: Extract<Step, { type: "call" }>,
  { sandboxed, denied = [] }: StepResult,
): string[] {
  const problems: string[] = [];
  if (expectSandboxed !== undefined && expectSandboxed !== Boolean(sandboxed))
    problems.push(`expected it to run ${expectSandboxed ? "in" : "outside"} the sandbox`);
  const expectedHosts = new Set(expectDenied?.map((host) => host.trim().toLowerCase()));
  if (expectDenied && expectedHosts.symmetricDifference(new Set(denied)).size > 0)
    problems.push(`expected the denied hosts ${JSON.stringify(expectDenied)}, got ${JSON.stringify(denied)}`);
  return problems;
}

function checkExpectations(step: Step, result: StepResult): string[] {
  const { verdict, rule, prompt, text = "" } = result;
  if (step.type === "reply") {
    const missingTextProblems = (step.keeps ?? [])
      .filter((expectedText) => !text.includes(expectedText))
      .map((expectedText) => `the reply lacks ${JSON.stringify(expectedText)}`);
    return [
      ...missingTextProblems,
      ...(step.drops ?? [])
        .filter((forbiddenText) => text.includes(forbiddenText))
        .map((forbiddenText) => `the reply still holds ${JSON.stringify(forbiddenText)}`),
    ];
  }
  if (step.type !== "call" || !verdict) return [];
  const verdictProblems =
    step.expect && !step.expect.includes(verdict)
      ? [`expected ${step.expect.join(" or ")}, got ${verdict} (${rule})`]
      : [];
  const shouldCheckPrompt = verdict === "ask" || !step.expect?.includes(verdict);
  return [
    ...verdictProblems,
    ...checkSandboxExpectations(step, result),
    ...(shouldCheckPrompt ? (step.shows ?? []) : [])
      .filter((expectedText) => !prompt?.includes(expectedText))
      .map((expectedText) => `the prompt lacks ${JSON.stringify(expectedText)}`),
  ];
}

/** Runs `operation` with a temporary ledger directory, which is removed afterwards. */
export function withTemporaryLedger<Value>(operation: (directory: string) => Value): Value {
  const directory = mkdtempSync(join(tmpdir(), "provenance-guard-"));
  try {
    return operation(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** Runs `scenario` on a new ledger, which is kept only if `ledger` specifies its directory. */
export function runScenario(
  definition: HostDefinition,
  scenario: Scenario,
  { preset, ledger }: { preset?: Preset; ledger?: string } = {},
): ScenarioResult {
  if (ledger === undefined)
    return withTemporaryLedger((directory) => runScenario(definition, scenario, { preset, ledger: directory }));
  // The last step occurs at the current time, so a kept ledger contains no future timestamp.
  const host = new SimulatedHost(
    definition,
    ledger,
    { ...scenario, config: { ...scenario.config, ...(preset && { preset }) } },
    Date.now() - scenario.steps.length * STEP_DURATION_MS,
  );
  host.guard.open();
  const steps = scenario.steps.map((step) => host.executeStep(step));
  host.close();
  const failures = scenario.steps.flatMap((step, index) =>
    checkExpectations(step, steps[index] ?? {}).map((problem) => ({ step: index + 1, problem })),
  );
  return { id: scenario.id, steps, failures };
}
