import { type AuditContext, type AuditFinding, PLUGIN_ID } from "../api.ts";
import { HostSettings } from "../settings.ts";
import { runStandaloneChecks } from "./standalone.ts";

/** A failure of these lets someone other than the owner approve a call. */
const CRITICAL_CHECK_NAMES: ReadonlySet<string> = new Set(["Only the owner can answer"]);

/** Returns doctor's findings for `openclaw security audit`. */
export async function collectAuditFindings({ config, stateDir }: AuditContext): Promise<AuditFinding[]> {
  const checks = await runStandaloneChecks(HostSettings.parse(config), stateDir);
  return checks.flatMap(({ name, finding, fix }) => {
    if (finding === undefined) return [];
    return {
      checkId: `${PLUGIN_ID}.${name.toLowerCase().replace(/\W+/g, "_")}`,
      severity: CRITICAL_CHECK_NAMES.has(name) ? "critical" : "warn",
      title: `Provenance Guard's check failed: ${name}`,
      detail: finding,
      remediation: fix,
    };
  });
}
