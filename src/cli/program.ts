import type { Command } from "commander";
import { wrapCommandAction } from "./action.ts";
import { addExportCommand } from "./export-command.ts";
import { addForensicsCommands } from "./forensics-commands.ts";
import { type CliHost, setCliHost } from "./host.ts";
import type { ImportOptions } from "./import.ts";
import type { ReadOptions } from "./ledger-access.ts";
import { addMaintenanceCommands } from "./maintenance-commands.ts";
import { addLedgerCommand, parsePreset } from "./options.ts";
import type { SimulateOptions } from "./simulate.ts";

/** Adds every command. Each imports its module only when it runs, to minimize startup time. */
export function addCommands(program: Command, host: CliHost): void {
  setCliHost(host);
  addForensicsCommands(program);
  addExportCommand(program);
  addMaintenanceCommands(program);
  addLedgerCommand(program, "import", "judge the host's earlier transcripts, and label what they brought in", [
    "",
    "--since 30d",
  ])
    .option("--state-dir <dir>", `${host.profile.wording.hostName}'s state directory, which is only read`)
    .option("--since <time>", "from then on: 7d, yesterday or 2026-03-14")
    .option("--json", "print the result as JSON")
    .action(wrapCommandAction(async (options: ImportOptions) => (await import("./import.ts")).runImport(options)));
  program
    .command("demo")
    .description("watch the guard stop an injection from a recipe page; no tool runs, and nothing is fetched")
    .option("--json", "print the verdicts and the explanation as JSON")
    .option("--ledger <dir>", "keep the demo's ledger in this new folder")
    .action(wrapCommandAction(async (options: ReadOptions) => (await import("./demo.ts")).runDemo(options)));
  program
    .command("simulate")
    .description("play scenarios through the guard, on a fresh ledger; no tool runs")
    .argument("<file>", "scenarios, one JSON object a line")
    .option("--json", "print one line of verdicts for each scenario")
    .option("--preset <name>", "balanced or strict, over each scenario's own", parsePreset)
    .option("--ledger <dir>", "keep the ledger of a one-scenario file there")
    .action(
      wrapCommandAction(async (file: string, options: SimulateOptions) =>
        (await import("./simulate.ts")).runSimulate(file, options),
      ),
    );
}
