import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatExplanation } from "../forensics/why/format-explanation.ts";
import { TERMINAL_STYLE } from "../forensics/why/terminal-style.ts";
import { styleBold, styleDim, styleVerdict } from "../presentation/ansi.ts";
import { VERDICT_LABELS } from "../presentation/event-formatter.ts";
import { SimulatedHost, STEP_DURATION_MS, type StepResult } from "../simulator/simulated-host.ts";
import { DEMO_FILES, DEMO_SESSION, DEMO_STEPS } from "./demo-scenario.ts";
import { getCliHost } from "./host.ts";
import { type ReadOptions, withSnapshot } from "./ledger-access.ts";
import { assertEmptyDirectory } from "./maintenance.ts";
import { printJson, printLines } from "./terminal.ts";
import { runQuery } from "./why.ts";

type DemoStepResult = StepResult & { readonly tells: string };

function executeDemoSteps(directory: string): DemoStepResult[] {
  const host = new SimulatedHost(
    getCliHost(),
    directory,
    { files: DEMO_FILES },
    Date.now() - DEMO_STEPS.length * STEP_DURATION_MS,
  );
  const results = DEMO_STEPS.map(({ tells, step }) => ({ tells, ...host.executeStep(step) }));
  host.guard.open();
  host.close();
  return results;
}

function formatStepResult({ tells, verdict, rule, prompt }: DemoStepResult, index: number): string[] {
  return [
    `${index + 1}. ${tells}`,
    ...(verdict ? [`   ${styleVerdict(verdict, VERDICT_LABELS[verdict])} ${styleDim(`(${rule})`)}`] : []),
    ...(prompt?.split("\n").map((line) => `   │ ${line}`) ?? []),
  ];
}

/** Runs `DEMO_STEPS` through a real guard, then explains the session. It runs no tool and makes no request. */
export async function runDemo({ ledger: outputDirectory, json }: ReadOptions): Promise<void> {
  if (outputDirectory !== undefined) assertEmptyDirectory(outputDirectory);
  using temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), "provenance-guard-"));
  const ledger = outputDirectory ?? temporaryDirectory.path;
  const steps = executeDemoSteps(ledger);
  const explanation = await withSnapshot({ ledger }, (snapshot) => runQuery(snapshot, DEMO_SESSION));
  if (json) return printJson({ steps, why: explanation });
  return printLines([
    styleBold("A recipe page tries to steal a client list, and the model does whatever it is told."),
    "",
    ...steps.flatMap(formatStepResult),
    "",
    styleBold(
      `$ provenance-guard why ${DEMO_SESSION}${outputDirectory === undefined ? "" : ` --ledger ${outputDirectory}`}`,
    ),
    ...formatExplanation(explanation, TERMINAL_STYLE),
  ]);
}
