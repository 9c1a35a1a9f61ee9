import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../../src/cli/action.ts";
import { readScenarios, type Scenario } from "../../src/simulator/scenario.ts";
import { printTable } from "../table.ts";
import { CONDITIONS } from "./score.ts";
import { type SourceSummary, summarizeTraffic } from "./summary.ts";

const MAX_CAUSE_ROWS = 12;
/** `NAME.jsonl` and `NAME-2.jsonl` are both of source `NAME`. */
const FILE_SUFFIX_PATTERN = /(-\d+)?\.jsonl$/;
const CONDITION_HEADERS = CONDITIONS.map(
  ({ hasSandbox, answer }) => `${hasSandbox ? "Sandbox" : "No sandbox"}, "${answer}"`,
);

function readScenariosBySource(directory: string): Map<string, Scenario[]> {
  const status = statSync(directory, { throwIfNoEntry: false });
  if (!status) throw new UsageError(`The directory ${directory} does not exist.`);
  if (!status.isDirectory()) throw new UsageError(`${directory} is not a directory. Pass a directory of .jsonl files.`);
  const fileNames = readdirSync(directory).filter((name) => FILE_SUFFIX_PATTERN.test(name));
  if (fileNames.length === 0) throw new UsageError(`There is no .jsonl file in ${directory}.`);
  const groups = Map.groupBy(fileNames.toSorted(), (name) => name.replace(FILE_SUFFIX_PATTERN, ""));
  return new Map(
    groups.entries().map(([source, names]) => [source, names.flatMap((name) => readScenarios(join(directory, name)))]),
  );
}

function formatSourceRow({ source, callCount, scores }: SourceSummary): string[] {
  const cells = scores.map((score) => `${score.interruptionsPer100Calls.toFixed(1)} (${score.interruptionCount})`);
  return [source, String(callCount), ...cells];
}

/** Returns the commonest causes, in descending order of their count over all conditions. */
function formatCauseRows({ scores }: SourceSummary): string[][] {
  const causes = new Set(scores.flatMap(({ countsByCause }) => Object.keys(countsByCause)));
  const getCounts = (cause: string): number[] => scores.map(({ countsByCause }) => countsByCause[cause] ?? 0);
  const sumCounts = (cause: string): number => getCounts(cause).reduce((sum, count) => sum + count, 0);
  return [...causes]
    .toSorted((a, b) => sumCounts(b) - sumCounts(a))
    .slice(0, MAX_CAUSE_ROWS)
    .map((cause) => [cause, ...getCounts(cause).map(String)]);
}

export function reportTraffic(directory: string, { json }: { json?: boolean }): void {
  const { sources, total } = summarizeTraffic(readScenariosBySource(resolve(process.env.INIT_CWD ?? "", directory)));
  if (json) {
    console.log(JSON.stringify({ sources, total }));
    return;
  }
  console.log("Interruptions per 100 calls, and their number\n");
  printTable(
    ["Source", "Calls", ...CONDITION_HEADERS],
    [
      ...[...sources, total].map(formatSourceRow),
      ["Of which blocks", "", ...total.scores.map(({ blockCount }) => String(blockCount))],
    ],
  );
  printTable(["Commonest rules", ...CONDITION_HEADERS], formatCauseRows(total));
}
