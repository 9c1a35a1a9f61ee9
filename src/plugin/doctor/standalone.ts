import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkLedger, createOutageCheck } from "../../commands/health.ts";
import { type Config, parseConfig } from "../../policy/config.ts";
import { readProjections } from "../../projections/projections.ts";
import { type ProbeResult, Sandbox } from "../../sandbox/index.ts";
import { LedgerError } from "../../storage/errors.ts";
import { Ledger } from "../../storage/ledger.ts";
import { PLUGIN_ID } from "../api.ts";
import { OPENCLAW_PROFILE } from "../profile.ts";
import { assessDefaultEligibility } from "../sandbox/eligibility.ts";
import type { HostSettings } from "../settings.ts";
import { getLedgerPath } from "../state-directory.ts";
import { runConfigChecks } from "./checks.ts";
import { checkFileSystem } from "./file-system.ts";
import type { DoctorCheck } from "./finding.ts";
import { checkSandbox } from "./sandbox.ts";

async function probeSandbox(): Promise<ProbeResult> {
  await using directory = await mkdtempDisposable(join(tmpdir(), `${PLUGIN_ID}-`));
  const authorizeRequest = () => ({ isAllowed: false, reason: "A probe makes no request." }) as const;
  const sandbox = new Sandbox({ directory: directory.path, authorizeRequest });
  try {
    return await sandbox.probe();
  } finally {
    await sandbox.close();
  }
}

/** Checks the guard's own config and, if that enables it, the sandbox. */
export async function checkConfigAndSandbox(settings: HostSettings, stateDirectory: string): Promise<DoctorCheck[]> {
  let config: Config;
  try {
    config = parseConfig(settings.plugins.entries[PLUGIN_ID]?.config);
  } catch (error) {
    return [createOutageCheck(error, OPENCLAW_PROFILE)];
  }
  if (config.sandbox === "off") return [];
  const eligibility = assessDefaultEligibility(settings, stateDirectory);
  return checkSandbox(eligibility, eligibility.kind === "os" ? await probeSandbox() : undefined);
}

/** Opens the ledger read-only. There is nothing to check before the first event. */
function checkLedgerDirectory(directory: string): DoctorCheck[] {
  try {
    using ledger = Ledger.open(directory, "read");
    using projections = readProjections(ledger, OPENCLAW_PROFILE);
    return [checkLedger({ ledger, state: projections.state })];
  } catch (error) {
    return error instanceof LedgerError && error.kind === "missing" ? [] : [createOutageCheck(error, OPENCLAW_PROFILE)];
  }
}

/** Runs the checks that need no Gateway. It opens the ledger and a sandbox, so it must not run inside one. */
export async function runStandaloneChecks(settings: HostSettings, stateDirectory: string): Promise<DoctorCheck[]> {
  const ledgerDirectory = getLedgerPath(stateDirectory);
  return [
    ...runConfigChecks(settings),
    ...checkFileSystem(ledgerDirectory),
    ...(await checkConfigAndSandbox(settings, stateDirectory)),
    ...checkLedgerDirectory(ledgerDirectory),
  ];
}
