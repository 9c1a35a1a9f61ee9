import type { Action } from "../../events/action.ts";
import type { CallDetail, GrantScope, RecordedEvent } from "../../events/event.ts";
import type { Policy } from "../../policy/policy.ts";
import { readPostings } from "../../projections/indexes.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import type { LedgerSnapshot } from "../ledger-snapshot.ts";
import { filterCoveredActions, getScopeSubject } from "./eligibility.ts";

/**
 * Who is known to have named a value. `unknown` is no evidence for the owner, since an injection can spell a value so
 * that no fingerprint matches.
 */
export type ValueOrigin = "owner" | "untrusted" | "unknown";

export interface OriginContext extends LedgerSnapshot {
  readonly policy: Policy;
}

const MAX_SEARCHED_USES = 20;

/** Classifies the output of `call`. Only a read of local files in a trusted location is the owner's. */
function classifyCallOutput({ policy }: OriginContext, { flow, detail }: RecordedEvent<"call">): ValueOrigin {
  const { origins = [], sessions, jobs } = flow;
  if (!detail || sessions || jobs || origins.some((origin) => policy.isUntrustedOrigin(origin))) return "untrusted";
  return detail.actions.every(({ kind }) => kind === "read") ? "owner" : "unknown";
}

/** Classifies the source at the start of `path`. A file with any labelled content is untrusted. */
function classifySource(context: OriginContext, [seq]: readonly number[] = []): ValueOrigin {
  if (seq === undefined) return "unknown";
  const event = context.ledger.readEvent(seq);
  if (event?.type === "read") return event.returned ? "untrusted" : "owner";
  if (event?.type === "result" && (event.returned || event.inherited)) return "untrusted";
  const call = event?.type === "result" ? context.ledger.readEvent(event.call) : event;
  return call?.type === "call" ? classifyCallOutput(context, call) : "untrusted";
}

function getProvenance(action: Action): { seen?: number[]; partSeen?: number[]; known?: true } {
  if (action.kind === "run" || action.kind === "write") return action;
  return action.kind === "send" || action.kind === "open" ? action.to : {};
}

/**
 * Classifies the origin of what `scope` is about in `call`. `isKnown` means that the owner's contacts or a clean line
 * name it, whichever source the session read first.
 */
export function classifyValueOrigin(
  context: OriginContext,
  scope: GrantScope,
  call: CallDetail,
): { origin: ValueOrigin; isKnown: boolean } {
  const facts = filterCoveredActions(scope, call.actions).map(getProvenance);
  const isKnown = facts.some(({ known }) => known);
  const paths = facts.flatMap(({ seen, partSeen }) => [seen, partSeen]);
  // A file with one labelled line still has the owner's other lines, which `known` tells apart.
  const isKnownFile = (path: readonly number[] | undefined): boolean =>
    isKnown && path?.length === 1 && context.ledger.readEvent(path[0] ?? 0)?.type === "read";
  const origins = paths.filter((path) => !isKnownFile(path)).map((path) => classifySource(context, path));
  if (facts.length === 0 || [...origins, classifySource(context, call.seen)].includes("untrusted"))
    return { origin: "untrusted", isKnown };
  return { origin: isKnown || origins.includes("owner") ? "owner" : "unknown", isKnown };
}

/** Whether `action` is a use that `scope` would authorize, and the owner instructed it or `isClean` left them the choice. */
function isOwnersAction(scope: GrantScope, action: Action, isClean: boolean): boolean {
  if (action.kind === "run") return isClean || Boolean(action.typed);
  // Asking to read a page, or following a link to it, is no reason to trust its site.
  if (action.kind === "open") return scope.kind === "site" && isClean && !action.to.typed && !action.to.followed;
  return action.kind === "send" && (isClean || Boolean(action.typed ?? action.to.typed));
}

/** Whether one of the newest calls that used what `scope` is about, `promptSeqs` aside, was the owner's choice. */
export function hasOwnersUse(context: OriginContext, scope: GrantScope, promptSeqs: ReadonlySet<number>): boolean {
  const { ledger, state } = context;
  const fingerprint = ledger.key.computeFingerprint("value", getScopeSubject(scope));
  return readPostings(state, `value ${fingerprint}`, 1, ledger.head.seq, true)
    .filter((seq) => !promptSeqs.has(seq))
    .take(MAX_SEARCHED_USES)
    .some((seq) => {
      const decision = readEventOfType(ledger, "decision", seq);
      if (decision?.verdict !== "allow") return false;
      const detail = readEventOfType(ledger, "call", decision.call)?.detail;
      if (!detail || classifyValueOrigin(context, scope, detail).origin === "untrusted") return false;
      return filterCoveredActions(scope, detail.actions).some((action) =>
        isOwnersAction(scope, action, decision.rule === "allow/clean"),
      );
    });
}
