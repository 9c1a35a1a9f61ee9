import type { GrantScope, RecordedEvent } from "../events/event.ts";
import { getEffectiveAnswer, getGrantExpiry, listGrantScopes } from "../policy/grants.ts";
import { pendingCallTable } from "../projections/calls.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import type { ApprovalResponse } from "./host-port.ts";
import type { LedgerContext } from "./run-context.ts";

/** The grants that override `decision`, limited to `job` if it is given. Empty if the call's details were forgotten. */
export function buildGrantEvents(
  { ledger, at }: LedgerContext,
  decision: RecordedEvent<"decision">,
  job?: string,
): AnalyzedEvent<"grant">[] {
  const call = ledger.readEvent(decision.call);
  const scopes = listGrantScopes(decision, call?.type === "call" ? call : undefined, job);
  return scopes.map((scope) => buildGrantEvent(scope, decision.seq, at));
}

export function buildGrantEvent(scope: GrantScope, decision: number, at: number): AnalyzedEvent<"grant"> {
  return { type: "grant", scope, decision, until: getGrantExpiry(scope, at) };
}

/** The `approval` event of decision `seq`, and its grants. Empty if the call no longer awaits approval. */
export function buildAnswerEvents(
  context: LedgerContext,
  seq: number,
  response: ApprovalResponse,
  { offersAlways, showsSchedule }: { readonly offersAlways: boolean; readonly showsSchedule: boolean },
): AnalyzedEvent[] {
  const decision = context.ledger.readEvent(seq);
  if (decision?.type !== "decision" || context.state.get(pendingCallTable, decision.call)?.state !== "awaitingApproval")
    return [];
  const answer = getEffectiveAnswer(response, offersAlways);
  const scopes = answer === "allow-always" ? (decision.detail?.always ?? []) : [];
  const grants = scopes.map((scope) => buildGrantEvent(scope, seq, context.at));
  return [
    { type: "approval", session: decision.session, decision: seq, answer, shown: showsSchedule || undefined },
    ...grants,
  ];
}
