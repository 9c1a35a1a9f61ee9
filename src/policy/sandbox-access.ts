import type { Action, ActionByKind } from "../events/action.ts";
import type { GrantScope } from "../events/event.ts";
import { getHost } from "../evidence/links.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import { computeDenialKey } from "./denial-key.ts";
import type { EvaluationContext } from "./evaluation-context.ts";

/** A host or directory that a sandboxed program needs. */
export type SandboxAccess = Pick<ActionByKind<"access">, "access" | "value">;

const SCOPE_KIND_BY_ACCESS = { open: "site", send: "post", write: "sandbox-directory" } as const;

export function getAccessScope({ access, value }: SandboxAccess): GrantScope {
  return { kind: SCOPE_KIND_BY_ACCESS[access], value };
}

/** The denial key by which an answer about this access applies for the rest of the run. */
export function computeAccessKey(key: LedgerKey, { access, value }: SandboxAccess): number {
  return computeDenialKey(key, { kind: "access", access, value }, undefined);
}

/** The access that a sandboxed program needs to perform `action`. With `hasSecret`, even a URL alone is a send. */
export function getSiteAccess(action: Action, hasSecret = false): SandboxAccess | undefined {
  if ((action.kind !== "open" && action.kind !== "send") || action.to.type !== "site") return undefined;
  return { access: hasSecret ? "send" : action.kind, value: getHost(action.to.value) };
}

/** Whether the owner trusts the host, or has approved the access in this run or by a grant. A send covers an open. */
export function isAccessPermitted({ access, value }: SandboxAccess, context: EvaluationContext): boolean {
  const { run, policy, key } = context;
  if (!run.owner || context.isStrict) return false;
  if (access !== "write" && policy.isTrustedSite(`https://${value}`)) return true;
  const candidates: SandboxAccess[] = [{ access, value }];
  if (access === "open") candidates.push({ access: "send", value });
  return candidates.some(
    (candidate) =>
      run.approvedKeys.includes(computeAccessKey(key, candidate)) || context.isGranted(getAccessScope(candidate)),
  );
}
