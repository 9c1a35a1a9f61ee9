import type { Command } from "commander";
import { wrapCommandAction } from "./action.ts";
import { getCliHost } from "./host.ts";
import type { ReadOptions } from "./ledger-access.ts";
import { addLedgerCommand, addPeriodOptions, addPolicyOptions, collectListOption, parseCount } from "./options.ts";
import type { ReportOptions } from "./report.ts";
import type { TimelineOptions } from "./timeline.ts";

const DEFAULT_TIMELINE_EVENT_COUNT = 200;

export function addForensicsCommands(program: Command): void {
  const { stateDirectory, config } = getCliHost().profile;
  addLedgerCommand(program, "why", "show how something came to be tainted, asked about or blocked", [
    "main",
    "MEMORY.md:12",
    "billing@unknown.example",
    "job:daily",
    "412",
  ])
    .argument("[thing]", "a session, file[:line], job, decision number, address or link (default: the last stop)")
    .option("--json", "print the explanation as JSON")
    .action(
      wrapCommandAction(async (query: string | undefined, options: ReadOptions) =>
        (await import("./why.ts")).runWhy(query, options),
      ),
    );
  addPeriodOptions(
    addLedgerCommand(program, "timeline", "list events in plain words", [
      "--session main --since 2h",
      "--verdict ask,block --follow",
    ]),
  )
    .option("--session <name>", "only this session's events")
    .option("--kind <kinds>", "only these types of event, such as call,write,approval", collectListOption)
    .option("--verdict <verdicts>", "only decisions to allow, ask or block", collectListOption)
    .option("-n, --limit <count>", "the newest so many; 0 for all", parseCount, DEFAULT_TIMELINE_EVENT_COUNT)
    .option("-f, --follow", "go on as new events arrive")
    .option("--json", "print one JSON object a line")
    .action(
      wrapCommandAction(async (options: TimelineOptions) => (await import("./timeline.ts")).runTimeline(options)),
    );
  addPolicyOptions(
    addLedgerCommand(program, "replay", "judge every recorded call again, under its own policy or another", [
      "",
      "--preset strict",
      `--policy ~/${stateDirectory.defaultName}/${config.fileName}`,
    ]),
  )
    .option("--all", "list every changed call")
    .option("--json", 'print {"calls": N, "changed": [...], ...}')
    .action(wrapCommandAction(async (options: ReadOptions) => (await import("./replay.ts")).runReplay(options)));
  addLedgerCommand(program, "suggest", "propose grants and config entries that would have saved prompts", [""])
    .option("--json", "print the suggestions as JSON")
    .action(wrapCommandAction(async (options: ReadOptions) => (await import("./suggest.ts")).runSuggest(options)));
  addLedgerCommand(
    program,
    "verify",
    "check the chain, the anchor, the evidence and the projections; exit 1 if one fails",
    ["", "--ledger ~/backups/guard"],
  )
    .option("--json", "print the result as JSON")
    .action(wrapCommandAction(async (options: ReadOptions) => (await import("./verify.ts")).runVerify(options)));
  addPolicyOptions(
    addPeriodOptions(
      addLedgerCommand(
        program,
        "report",
        "write one HTML file: sessions over time, chains, and a replay's differences",
        ["--since 7d", "strict.html --preset strict"],
      ),
    ),
  )
    .argument("[file]", "where to write it (default: provenance-guard-report.html)")
    .option("-o, --out <file>", "the same as the argument")
    .option("--json", "print what was written as JSON")
    .action(
      wrapCommandAction(async (file: string | undefined, options: ReportOptions) =>
        (await import("./report.ts")).runReport(file, options),
      ),
    );
}
