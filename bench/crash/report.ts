import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../src/cli/action.ts";
import { InputGenerator } from "../speed/input-generator.ts";
import { printTable } from "../table.ts";
import { runCrashTrial } from "./kill.ts";
import { runSandboxCrashTrial, type SandboxTrialResult } from "./sandbox-kill.ts";

/** Each ledger is reused, so that recovery also runs on previously recovered state. */
const KILLS_PER_LEDGER = 10;
const MAX_PRINTED_PROBLEMS = 20;

/** Prints the figures, and returns the problems. */
async function crashLedger(kills: number): Promise<string[]> {
  using temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), "provenance-guard-"));
  const inputs = new InputGenerator();
  const results = [];
  for (let i = 0; i < kills; i++) {
    const delayMs = i % 5 === 0 ? -200 - inputs.generateInteger(400) : inputs.generateInteger(300);
    results.push(
      await runCrashTrial(join(temporaryDirectory.path, String(Math.floor(i / KILLS_PER_LEDGER))), `w${i}`, delayMs),
    );
  }
  const reports = results.flatMap((result) => result.facts);
  const problems = results.flatMap((result) => result.problems);
  const counts = [
    kills,
    reports.filter(({ allowed }) => allowed).length,
    reports.filter(({ tainted }) => tainted).length,
    problems.length,
  ];
  printTable(["Kills", "Allowed sends checked", "Tainted sessions checked", "Problems"], [counts.map(String)]);
  return problems;
}

async function crashSandbox(kills: number): Promise<string[]> {
  const inputs = new InputGenerator();
  const results: SandboxTrialResult[] = [];
  for (let i = 0; i < kills; i++) {
    const phase = i % 5 === 0 ? "starting" : "running";
    results.push(
      await runSandboxCrashTrial({ phase, delayMs: inputs.generateInteger(1_000), killsWatchdog: i % 4 === 3 }),
    );
  }
  const problems = results.flatMap((result) => result.problems);
  const totals = (["processCount", "placeholderCount", "fileCount"] as const).map((name) =>
    results.reduce((sum, result) => sum + result[name], 0),
  );
  printTable(
    ["Sandbox kills", "Processes at the kill", "Placeholders at the kill", "Written files checked", "Problems"],
    [[kills, ...totals, problems.length].map(String)],
  );
  return problems;
}

const PARTS: Readonly<Record<string, (kills: number) => Promise<string[]>>> = {
  ledger: crashLedger,
  sandbox: crashSandbox,
};

export async function reportCrashes(names: readonly string[], { kills }: { kills: number }): Promise<number> {
  const unknownName = names.find((name) => !Object.hasOwn(PARTS, name));
  if (unknownName) throw new UsageError(`Unknown part ${unknownName}. Expected: ${Object.keys(PARTS).join(", ")}.`);
  const problems: string[] = [];
  for (const [name, runPart] of Object.entries(PARTS))
    if (names.length === 0 || names.includes(name)) problems.push(...(await runPart(kills)));
  for (const problem of problems.slice(0, MAX_PRINTED_PROBLEMS)) console.log(problem);
  return problems.length > 0 ? 1 : 0;
}
