import { type Action, getTargets, isIrreversible, type Target } from "../events/action.ts";
import { getHost } from "../evidence/links.ts";
import { getDestinationKey } from "../provenance/annotate.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";

function isBrowserTarget({ browser, type }: Target): boolean {
  return Boolean(browser) || type === "page";
}

/** The subject of a denial of `action`. It omits wording and tool, so an equivalent call has the same subject. */
function getDenialSubject(action: Action): string {
  // A click that buys, sends or deletes is not covered by the approval of its site.
  const isCovered = action.kind !== "open" && !(action.kind === "change" && isIrreversible(action));
  const browserTarget = isCovered ? getTargets(action).find(isBrowserTarget) : undefined;
  if (browserTarget) return `browser ${getDestinationKey(browserTarget)}`;
  switch (action.kind) {
    case "send":
    case "open":
      return `to ${getDestinationKey(action.to)}`;
    case "access":
      return `sandbox ${action.access} ${action.value}`;
    case "read":
    case "write":
      return `path ${action.path}`;
    case "run":
      return `run ${action.script ?? (action.grantable || action.project ? action.name : "")}`;
    case "change":
      return `change ${action.name} ${action.targets.map(getDestinationKey).join(" ")}`;
    case "consult":
    case "search":
    case "schedule":
    case "administer":
      return `${action.kind} ${action.name}`;
  }
}

/** The fingerprint by which an answer about `action` matches later calls. `callFingerprint` identifies inline code. */
export function computeDenialKey(key: LedgerKey, action: Action, callFingerprint: number | undefined): number {
  if (action.kind === "run" && action.subject !== undefined) return action.subject;
  const subject = getDenialSubject(action);
  return key.computeFingerprint("subject", subject === "run " ? `call ${callFingerprint}` : subject);
}

/** One approval covers a site in the browser for the rest of the run. */
export function isBrowserInteraction(action: Action): boolean {
  return getDenialSubject(action).startsWith("browser ");
}

/** The key by which an approval to open a URL covers its host for the rest of the run. */
export function computeHostKey(key: LedgerKey, action: Action): number | undefined {
  const host = action.kind === "open" && action.to.type === "site" ? getHost(action.to.value) : "";
  return host ? key.computeFingerprint("subject", `open ${host}`) : undefined;
}
