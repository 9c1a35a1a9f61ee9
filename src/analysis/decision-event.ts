import { type Action, getTargets } from "../events/action.ts";
import type { RecordedEvent } from "../events/event.ts";
import { getHost, normalizeLink } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import type { Decision } from "../policy/decide.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import type { RunContext } from "./run-context.ts";

/** The URLs, hosts and recipients of `action`, or the script or program that it runs. */
export function listIndexedValues(action: Action): string[] {
  if (action.kind === "run") return action.script || action.grantable ? [action.script ?? action.name] : [];
  return getTargets(action).flatMap(({ type, value }) => {
    if (type === "site") return [normalizeLink(value), getHost(value)];
    return type === "recipient" ? [normalizeRecipient(value)] : [];
  });
}

/** The fingerprints by which `why` and `suggest` find the decision on `actions`. */
function computeValueFingerprints(actions: readonly Action[], key: LedgerKey): number[] | undefined {
  const values = actions.flatMap(listIndexedValues);
  return values.length > 0 ? [...new Set(values)].map((value) => key.computeFingerprint("value", value)) : undefined;
}

/** `actions` are those of `call` before redaction. */
export function buildDecisionEvent(
  { seq, session, run }: RecordedEvent<"call">,
  decision: Decision,
  actions: readonly Action[],
  { key, policy }: RunContext,
): AnalyzedEvent<"decision"> {
  const { verdict, effectiveVerdict, rule, denialKeys, offeredScopes } = decision;
  return {
    type: "decision",
    session,
    run,
    call: seq,
    verdict,
    told: effectiveVerdict,
    rule,
    policy: policy.hash,
    basis: decision.determiningPath as number[] | undefined,
    role: decision.findings[0]?.attribution?.role,
    subjects: denialKeys.length > 0 ? [...denialKeys] : undefined,
    values: computeValueFingerprints(actions, key),
    held: decision.isDeferred || undefined,
    nonOwner: (verdict !== "allow" && !decision.run.owner) || undefined,
    sandboxed: decision.isSandboxed || undefined,
    once: decision.usesOnceGrant ? String(decision.call.print) : undefined,
    leak: decision.isExfiltration || undefined,
    detail: offeredScopes.length > 0 ? { always: [...offeredScopes] } : undefined,
  };
}
