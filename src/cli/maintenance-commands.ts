import type { Command } from "commander";
import { wrapCommandAction } from "./action.ts";
import { resolveLedgerDirectory } from "./host.ts";
import type { ReadOptions } from "./ledger-access.ts";
import { addLedgerCommand } from "./options.ts";

const importMaintenance = (): Promise<typeof import("./maintenance.ts")> => import("./maintenance.ts");

export function addMaintenanceCommands(program: Command): void {
  const addCommand = (name: string, description: string, example = ""): Command =>
    addLedgerCommand(program, name, description, [example]).option("--json", "print the result as JSON");
  addCommand("backup", "copy the ledger and its key, also while the Gateway runs", "~/backups/guard")
    .argument("<dir>", "a new or empty folder")
    .action(
      wrapCommandAction(async (outputDirectory: string, { ledger, json }: ReadOptions) =>
        (await importMaintenance()).runBackup(resolveLedgerDirectory(ledger), outputDirectory, json),
      ),
    );
  addCommand("forget", "erase one session's details and evidence for good; its labels stay", "agent:main:main")
    .argument("<session>", "the session's whole key")
    .action(
      wrapCommandAction(async (session: string, { ledger, json }: ReadOptions) =>
        (await importMaintenance()).runForget(resolveLedgerDirectory(ledger), session, json),
      ),
    );
  addCommand("compact", "return the ledger's free pages to the file system, also while the Gateway runs").action(
    wrapCommandAction(async ({ ledger, json }: ReadOptions) =>
      (await importMaintenance()).runCompact(resolveLedgerDirectory(ledger), json),
    ),
  );
  addCommand("rebuild", "fold the projections again from the log, also while the Gateway runs").action(
    wrapCommandAction(async ({ ledger, json }: ReadOptions) =>
      (await importMaintenance()).runRebuild(resolveLedgerDirectory(ledger), json),
    ),
  );
  addCommand("set-aside", "move a damaged ledger away, and go on with one that distrusts all that came before").action(
    wrapCommandAction(async ({ ledger, json }: ReadOptions) =>
      (await importMaintenance()).runSetAside(resolveLedgerDirectory(ledger), json),
    ),
  );
}
