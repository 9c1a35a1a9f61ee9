import { printJson, printLines } from "../../cli/terminal.ts";
import { formatDoctorReport } from "../../commands/health.ts";
import { readHostConfig } from "../config-files.ts";
import { checkInstallation } from "../doctor/installation.ts";
import { runStandaloneChecks } from "../doctor/standalone.ts";
import { HostSettings } from "../settings.ts";

/** Prints doctor's result. Returns 0 if all checks pass, and otherwise 1. */
export async function runDoctor(stateDirectory: string, { json }: { readonly json?: boolean } = {}): Promise<number> {
  const settings = HostSettings.parse(readHostConfig(stateDirectory).config);
  const checks = [...(await checkInstallation(settings)), ...(await runStandaloneChecks(settings, stateDirectory))];
  const results = checks.map((check) => ({ ok: check.finding === undefined, ...check }));
  const ok = results.every((result) => result.ok);
  await (json ? printJson({ ok, checks: results }) : printLines([formatDoctorReport(checks)]));
  return ok ? 0 : 1;
}
