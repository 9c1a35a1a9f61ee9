import { homedir } from "node:os";
import { readTextFile } from "../analysis/file-queries.ts";
import { NODE_FILE_SYSTEM } from "../analysis/file-system.ts";
import { type ImportSummary, type RuleSummary, summarizeImport } from "../forensics/import-summary.ts";
import type { TaintedMemory } from "../forensics/report/report-data.ts";
import { formatTimestamp } from "../forensics/time.ts";
import { createQueryContext } from "../forensics/why/explanation.ts";
import { importHistory } from "../guard/import-history.ts";
import { styleBold, styleDim, styleVerdict } from "../presentation/ansi.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { formatCount, VERDICT_LABELS } from "../presentation/event-formatter.ts";
import { expandHomePath, getCliHost, resolveLedgerDirectory } from "./host.ts";
import { parsePeriod, type ReadOptions, withSnapshot } from "./ledger-access.ts";
import { printJson, printLines, withProgress } from "./terminal.ts";

export interface ImportOptions extends ReadOptions {
  readonly stateDir?: string;
  readonly since?: string;
}

const MAX_LISTED_MEMORY_ENTRIES = 20;

function formatRule({ verdict, rule, reason, count, examples }: RuleSummary): string[] {
  return [
    "",
    `${styleVerdict(verdict, `Would have ${VERDICT_LABELS[verdict]}`)}, ${formatCount(count, "call")}: ${rule} (${reason})`,
    ...examples.map(
      ({ decision, at, does }) =>
        `  ${styleDim(`#${decision}  ${formatTimestamp(at)}`)}  ${escapeControlCharacters(does)}`,
    ),
  ];
}

function formatMemoryEntry({ path, lineNumbers, sources: [source, ...otherSources] }: TaintedMemory): string {
  const location = lineNumbers ? `${path}:${lineNumbers.join(",")}` : path;
  const origin =
    otherSources.length === 0
      ? `from ${source}`
      : `after ${source} and ${formatCount(otherSources.length, "other source")}`;
  return escapeControlCharacters(`  ${location}  ${origin}`);
}

function formatMemory(memory: readonly TaintedMemory[]): string[] {
  if (memory.length === 0) return ["No memory line is known to have come from outside."];
  const omittedCount = memory.length - MAX_LISTED_MEMORY_ENTRIES;
  return [
    styleBold("Memory that was written after reading outside content:"),
    ...memory.slice(0, MAX_LISTED_MEMORY_ENTRIES).map(formatMemoryEntry),
    ...(omittedCount > 0 ? [`  and ${omittedCount} more; --json lists them`] : []),
    "`provenance-guard why FILE` shows each chain, and `/guard trust FILE` clears a file that you have read.",
  ];
}

function formatSummary({ calls, asked, blocked, rules, memory }: ImportSummary, transcriptCount: number): string[] {
  const heading =
    transcriptCount === 0
      ? "There was nothing new to import."
      : `Imported ${formatCount(calls, "call")} from ${formatCount(transcriptCount, "transcript")}. The guard would have asked about ${asked} and blocked ${blocked}.`;
  return [styleBold(heading), ...rules.flatMap(formatRule), "", ...formatMemory(memory)];
}

export async function runImport(options: ImportOptions): Promise<undefined> {
  const { since = 0 } = parsePeriod(options);
  const { stateDir } = options;
  const history = await getCliHost().openHistory(
    stateDir === undefined ? undefined : expandHomePath(stateDir, homedir()),
  );
  const ledger = options.ledger === undefined ? history.ledgerDirectory : resolveLedgerDirectory(options.ledger);
  const { firstSeq, earlierAllowCount, transcriptCount, skipped } = withProgress(
    "Importing",
    (onProgress) => importHistory(history, ledger, since, onProgress),
    "transcript entries",
  );
  for (const { name, cause } of skipped) console.error(escapeControlCharacters(`Skipped ${name}: ${cause}`));
  const summary = await withSnapshot({ ledger }, (snapshot) =>
    summarizeImport(
      createQueryContext(snapshot, String, (path) => readTextFile(NODE_FILE_SYSTEM, path)),
      firstSeq,
      earlierAllowCount,
    ),
  );
  await (options.json
    ? printJson({ transcripts: transcriptCount, skipped, ...summary })
    : printLines(formatSummary(summary, transcriptCount)));
}
