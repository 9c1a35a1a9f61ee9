import { homedir } from "node:os";
import { resolve } from "node:path";
import type { HostDefinition } from "../analysis/host-port.ts";
import type { HostHistory } from "../guard/import-history.ts";

export interface CliHost extends HostDefinition {
  /** The ledger that commands use without `--ledger`. */
  readonly ledgerDirectory: string;
  /** Opens the transcripts in `stateDirectory`, by default those of the host's own state directory. */
  openHistory(stateDirectory?: string): Promise<HostHistory>;
}

let cliHost: CliHost | undefined;

/** Must be called before any command runs. */
export function setCliHost(host: CliHost): void {
  cliHost = host;
}

export function getCliHost(): CliHost {
  if (!cliHost) throw new Error("A command ran before addCommands set its host.");
  return cliHost;
}

export function expandHomePath(path: string, home: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, () => home));
}

/** Returns the directory in `option` (the value of `--ledger`), or the host's default. */
export function resolveLedgerDirectory(option?: string): string {
  return option === undefined ? getCliHost().ledgerDirectory : expandHomePath(option, homedir());
}
