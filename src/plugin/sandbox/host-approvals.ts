import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { queryStateDatabase } from "../state-database.ts";

const ApprovalPolicy = z.object({ security: z.string().optional(), ask: z.string().optional() });
type ApprovalPolicy = z.infer<typeof ApprovalPolicy>;

const ApprovalDocument = z.object({
  defaults: ApprovalPolicy.optional(),
  agents: z.record(z.string(), ApprovalPolicy).optional(),
});

const DOCUMENT_QUERY = "SELECT raw_json FROM exec_approvals_config WHERE config_key = 'current'";

/** Whether `policy` makes the host match commands against an allow-list, or ask about them. */
export function isRestrictive({ security = "full", ask = "off" }: ApprovalPolicy): boolean {
  return security !== "full" || ask !== "off";
}

/** Whether the host's approvals store restricts the commands of `agentId`. An unreadable store counts as one that does. */
export function hasStoredApprovals(stateDirectory: string, agentId: string): boolean {
  // The host blocks approvals until it has imported this file.
  if (existsSync(join(stateDirectory, "exec-approvals.json"))) return true;
  try {
    const [row] = queryStateDatabase(stateDirectory, DOCUMENT_QUERY);
    const { defaults, agents = {} } = ApprovalDocument.parse(row ? JSON.parse(String(row.raw_json)) : {});
    return isRestrictive({ ...defaults, ...agents["*"], ...agents[agentId] });
  } catch {
    return true;
  }
}
