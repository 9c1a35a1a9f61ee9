import type { Command } from "commander";
import { wrapCommandAction } from "./action.ts";
import type { ExportOptions } from "./export.ts";
import { addLedgerCommand, parseCount } from "./options.ts";

export function addExportCommand(program: Command): void {
  addLedgerCommand(program, "export", "stream events as JSON Lines, or send them as OpenTelemetry logs", [
    "> events.jsonl",
    "--from 5001 --follow",
    "--otlp http://localhost:4318 --follow",
  ])
    .option(
      "--from <seq>",
      "the first event's number (default: 1, or with --otlp the first that is unsent)",
      parseCount,
    )
    .option("-f, --follow", "go on as new events arrive")
    .option("--otlp <url>", "send the events to this OTLP/HTTP endpoint, and resume where the last export to it ended")
    .option("--json", "the output is JSON Lines with or without this")
    .action(wrapCommandAction(async (options: ExportOptions) => (await import("./export.ts")).runExport(options)));
}
