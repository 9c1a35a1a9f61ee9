import { analyzeCall } from "../analysis/analyze-call.ts";
import { readTextFile } from "../analysis/file-queries.ts";
import type { AuthorizationResponse, ToolCall } from "../analysis/host-port.ts";
import { revealScopes } from "../analysis/reveal-scopes.ts";
import type { RunContext } from "../analysis/run-context.ts";
import { type Action, hasEffects } from "../events/action.ts";
import type { Decision } from "../policy/decide.ts";
import { getJobName } from "../presentation/job-names.ts";
import {
  buildApprovalPrompt,
  buildBlockNotice,
  buildBlockReason,
  buildOwnerNotice,
  listFullyShownActions,
  type MessageContext,
} from "../presentation/prompt.ts";
import { summarizeRisk } from "../presentation/risk.ts";
import { deferredCallTable, getDeferredCallKey } from "../projections/grants.ts";
import { runTable } from "../projections/runs.ts";
import { appendDecidedCall } from "./append-call.ts";
import type { EventWriter } from "./event-store.ts";
import type { SandboxSupervisor } from "./sandbox-supervisor.ts";

/** A call and its decision, with the unredacted actions that no event contains. */
export interface EvaluatedCall {
  readonly response: AuthorizationResponse;
  readonly decision: Decision;
  readonly seq: number;
  readonly actions: readonly Action[];
  readonly isVerbatimOutput: boolean;
  readonly mayForgeRecords?: boolean;
  readonly isScript: boolean;
  readonly isSandboxed: boolean;
  readonly isShared: boolean;
  readonly session: string;
  /** The actions whose text the prompt shows in full. */
  readonly shownActions: readonly Action[];
  /** The notice for the owner, if this is the run's first block, or the first deferred call with its denial keys. */
  buildNotice(): string | undefined;
}

function buildAuthorizationResponse(
  decision: Decision,
  seq: number,
  context: MessageContext,
  buildNotice: EvaluatedCall["buildNotice"],
): AuthorizationResponse {
  const { effectiveVerdict: verdict, rule } = decision;
  if (verdict === "allow") return { verdict, rule, decision: seq };
  if (verdict === "ask")
    return {
      verdict,
      rule,
      decision: seq,
      ...buildApprovalPrompt(revealScopes(decision, context.actions), context),
      ...summarizeRisk(decision),
    };
  return { verdict, rule, decision: seq, reason: buildBlockReason(decision, context), notice: buildNotice() };
}

/** Analyzes, decides and appends one call. A call with effects is flushed before its verdict is returned. */
export function authorizeCall(
  call: ToolCall,
  eventStore: EventWriter,
  supervisor: SandboxSupervisor,
  context: RunContext,
): EvaluatedCall {
  const { state, at } = context;
  const { session, job } = context.provenance.run;
  const analysis = analyzeCall(call, (command) => supervisor.takeDeniedAccess(session, command), context);
  const { actions, unattestedLink, command, isVerbatimOutput, mayForgeRecords } = analysis;
  const { decision, callSeq, decisionSeq } = appendDecidedCall({ run: call.run }, analysis, eventStore, context);

  const messageContext: MessageContext = {
    actions,
    link: unattestedLink,
    command,
    argumentValues: analysis.leaves,
    jobName: getJobName(context, job),
    at,
    wording: context.policy.profile.wording,
    readEvent: (seq) => context.ledger.readEvent(seq),
    readFile: (path) => readTextFile(context.fileSystem, path),
  };
  const buildNotice = (): string | undefined => {
    if (state.get(runTable, call.run)?.reportedBlockSeq === decisionSeq)
      return buildBlockNotice(decision, messageContext, decisionSeq);
    const deferredCall = state.get(deferredCallTable, getDeferredCallKey(job ?? session, decision.denialKeys));
    return deferredCall?.decision === decisionSeq
      ? buildOwnerNotice(revealScopes(decision, actions), messageContext, decisionSeq)
      : undefined;
  };
  let response = buildAuthorizationResponse(decision, decisionSeq, messageContext, buildNotice);
  if (actions.some(hasEffects)) eventStore.flush();
  const { isSandboxed } = decision;
  if (isSandboxed && call.sandbox?.kind === "os" && response.verdict !== "block")
    response = { ...response, sandbox: supervisor.beginCommand(call.run, callSeq, analysis, context) };
  const isScript = call.script !== undefined;
  const isShared = decision.rule === "allow/member";
  const shownActions = response.verdict === "ask" ? listFullyShownActions(response.prompt, messageContext) : [];
  return {
    response,
    decision,
    shownActions,
    seq: callSeq,
    actions,
    isVerbatimOutput,
    mayForgeRecords,
    isScript,
    isSandboxed,
    isShared,
    session,
    buildNotice,
  };
}
