import { writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { renderPage } from "../forensics/report/render-page.ts";
import { buildReportData } from "../forensics/report/report.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { formatCount } from "../presentation/event-formatter.ts";
import { toSafeJson } from "../presentation/json.ts";
import { UsageError } from "./action.ts";
import { type PeriodOptions, parsePeriod, type ReadOptions, withSnapshot } from "./ledger-access.ts";
import { type CandidatePolicyOptions, loadCandidatePolicy } from "./replay.ts";
import { printJson, printLines, withProgress } from "./terminal.ts";

export interface ReportOptions extends ReadOptions, PeriodOptions, CandidatePolicyOptions {
  readonly out?: string;
}

export async function runReport(fileArgument: string | undefined, options: ReportOptions): Promise<void> {
  const file = resolve(fileArgument ?? options.out ?? "provenance-guard-report.html");
  // Another extension may be a typo that would overwrite the ledger, the config or a user's file.
  if (!/\.html?$/i.test(file)) throw new UsageError(`The report's name must end in .html, and ${file} does not.`);
  const period = parsePeriod(options);
  const candidatePolicy = loadCandidatePolicy(options);
  const name = [options.policy && basename(options.policy), options.preset].filter(Boolean).join(", ");
  const data = await withSnapshot(options, (snapshot) =>
    withProgress("Reading", (onProgress) =>
      buildReportData(
        snapshot,
        { period, candidatePolicy: candidatePolicy && { ...candidatePolicy, name } },
        onProgress,
      ),
    ),
  );
  // The report contains the owner's file paths and contacts, so only the owner may read it.
  writeFileSync(file, renderPage(toSafeJson(data)), { mode: 0o600 });
  const { fromSeq: from, toSeq: to } = data.range;
  const decisions = data.points.filter((point) => "verdict" in point).length;
  const eventCount = Math.max(to - from + 1, 0);
  return options.json
    ? printJson({ file, from, to, decisions })
    : printLines([
        `Wrote ${escapeControlCharacters(file)}: ${formatCount(decisions, "decision")} in ${formatCount(eventCount, "event")}.`,
      ]);
}
