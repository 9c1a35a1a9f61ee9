import type { Command } from "commander";
import { wrapCommandAction } from "../../cli/action.ts";
import { collectListOption } from "../../cli/options.ts";
import { addCommands } from "../../cli/program.ts";
import { OPENCLAW } from "../definition.ts";
import type { SetupOptions } from "../setup/setup.ts";
import { getLedgerPath } from "../state-directory.ts";

function addSetupCommands(program: Command, stateDirectory: string): void {
  program
    .command("setup")
    .description("install the plugin into OpenClaw, configure it, and import earlier history")
    .option("--owner <address>", "your id on a chat channel, such as telegram:123456789; repeatable", collectListOption)
    .option("-y, --yes", "ask nothing; skip each change that removes a feature or someone's access")
    .option("--dry-run", "show what would be done, and change nothing")
    .option("--no-import", "do not import earlier transcripts")
    .option("--no-restart", "do not restart the Gateway")
    .action(
      wrapCommandAction(async (options: SetupOptions) =>
        (await import("../setup/setup.ts")).runSetup(stateDirectory, options),
      ),
    );
  program
    .command("doctor")
    .description("check the installation, OpenClaw's config, the sandbox and the ledger")
    .option("--json", "print the checks as JSON")
    .action(
      wrapCommandAction(async (options: { json?: boolean }) =>
        (await import("./doctor.ts")).runDoctor(stateDirectory, options),
      ),
    );
}

/** Adds every command, for the OpenClaw installation whose state is in `stateDirectory`. */
export function addOpenClawCommands(program: Command, stateDirectory: string): void {
  addSetupCommands(program, stateDirectory);
  addCommands(program, {
    ...OPENCLAW,
    ledgerDirectory: getLedgerPath(stateDirectory),
    openHistory: async (directory = stateDirectory) =>
      (await import("../history/open-history.ts")).openHistory(directory),
  });
}
