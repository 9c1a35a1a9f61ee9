import { describeCall } from "../actions/tools/describe.ts";
import type { AnalyzedEvent } from "../analysis/analyzed-event.ts";
import { buildGrantEvents } from "../analysis/approval-events.ts";
import { isIrreversible } from "../events/action.ts";
import type { RecordedEvent } from "../events/event.ts";
import { visitScalars } from "../evidence/structured-output.ts";
import { findRunEvent } from "../forensics/ledger-snapshot.ts";
import { findGrantJob, findGrantRefusal } from "../policy/grants.ts";
import { getRuleReason, RULES } from "../policy/rules/index.ts";
import { toCodeSpan } from "../presentation/escape.ts";
import { EventFormatter } from "../presentation/event-formatter.ts";
import { formatAction, formatAge, formatDuration, formatScope } from "../presentation/format.ts";
import { getJobName } from "../presentation/job-names.ts";
import { deferredCallTable, type Grant, grantTable, isGrantActive } from "../projections/grants.ts";
import { type CommandContext, formatBullets, type Subcommand } from "./subcommand.ts";

const MAX_LISTED_GRANTS = 30;
const MAX_TARGET_CHARS = 70;
const MAX_CONFIG_LIST_CHARS = 300;

function listActiveGrants(context: CommandContext): Grant[] {
  const { at } = context;
  return Array.from(context.state.entries(grantTable), ([, grant]) => grant)
    .filter((grant) => isGrantActive(grant, at))
    .sort((a, b) => b.seq - a.seq);
}

/** The call whose prompt or block led to `grant`. */
function findGrantedCall({ ledger }: CommandContext, { seq }: Grant): RecordedEvent<"call"> | undefined {
  const grant = ledger.readEvent(seq);
  const decision = grant?.type === "grant" ? ledger.readEvent(grant.decision) : undefined;
  const call = decision?.type === "decision" ? ledger.readEvent(decision.call) : undefined;
  return call?.type === "call" ? call : undefined;
}

/** Whether `grant` is for an irreversible change. An earlier release could create one, and no rule honours it. */
function isEndedByUpgrade(context: CommandContext, grant: Grant): boolean {
  const call = grant.scope.kind === "change" ? findGrantedCall(context, grant) : undefined;
  if (!call?.detail) return false;
  const { home, workspace } = context.effectivePolicy.policy.hostEnvironment;
  const { actions } = describeCall(
    { tool: call.tool, params: call.detail.params },
    { home, cwd: workspace, ...context.descriptors, profile: context.state.profile },
  );
  return actions.some(
    (action) =>
      action.kind === "change" && isIrreversible(action) && `${grant.scope.value}:`.startsWith(`${action.name}:`),
  );
}

function formatGrantLine(grant: Grant, context: CommandContext): string {
  const { seq, scope, until } = grant;
  const call = scope.kind === "call" || scope.kind === "once" ? findGrantedCall(context, grant) : undefined;
  const callText = call ? `: ${toCodeSpan(formatArguments(call), MAX_TARGET_CHARS)}` : "";
  const expiryText = until ? ` (${formatDuration(until - context.at)} left)` : "";
  return `${seq}: ${formatScope(scope, toCodeSpan, getJobName(context, scope.job))}${callText}${expiryText}`;
}

/** The tool of `call` and its stored arguments: for a shell call, the command. */
function formatArguments({ tool, detail }: RecordedEvent<"call">): string {
  const values: string[] = [];
  visitScalars(detail?.params, (value) => values.push(value));
  return [tool, ...values].join(" ");
}

/** Formats decision `seq` as one line: its action, verdict and age. */
export function formatDecisionLine(context: CommandContext, seq: number): string {
  const { at } = context;
  const decision = context.ledger.readEvent(seq);
  const call = decision?.type === "decision" ? context.ledger.readEvent(decision.call) : undefined;
  if (decision?.type !== "decision" || call?.type !== "call") return String(seq);
  const kinds = RULES.find(({ id }) => id === decision.rule)?.actionKinds;
  const ruleActions = call.detail?.actions.filter(({ kind }) => kinds?.includes(kind)) ?? [];
  const [action] = new EventFormatter(context.ledger, String).sortByCause(call, ruleActions);
  return `${seq}: ${action ? formatAction(action, (text) => toCodeSpan(text, MAX_TARGET_CHARS)) : toCodeSpan(call.tool)} (${decision.verdict}, ${formatAge(at - decision.at)})`;
}

function* allowDecision(
  context: CommandContext,
  decision: RecordedEvent<"decision">,
): Generator<AnalyzedEvent, string> {
  const { seq, rule } = decision;
  const refusal = findGrantRefusal(decision);
  if (refusal === "already-allowed") return `Decision ${seq} was an allow already.`;
  if (refusal === "mandatory") return `No grant lifts that block: ${getRuleReason(rule)}.`;
  const job = findGrantJob(context.state, decision, findRunEvent(context, decision));
  const events = buildGrantEvents(context, decision, job);
  if (events.length === 0) return `The details of decision ${seq} were forgotten, so there is nothing to allow.`;
  yield* events;
  if (events[0]?.scope.kind === "once")
    return `Allowed once: ${formatDecisionLine(context, seq)}. Ask the agent to repeat exactly that call.`;
  return [
    `Allowed from ${job === undefined ? "now on" : "the job's next run on"}:`,
    ...formatBullets(
      listActiveGrants(context)
        .slice(0, events.length)
        .map((grant) => formatGrantLine(grant, context)),
    ),
    "`/guard revoke NUMBER` takes it back.",
  ].join("\n");
}

/** The decision that `argument` identifies by job id or number. An empty one selects the sole deferred call, if any. */
function selectDecisionSeq(
  argument: string,
  deferredCalls: readonly { job?: string; decision: number }[],
): number | undefined {
  if (!argument) return deferredCalls.length === 1 ? deferredCalls[0]?.decision : undefined;
  return deferredCalls.find(({ job }) => job === argument)?.decision ?? Number(/^#?(\d{1,10})$/.exec(argument)?.[1]);
}

export const GRANT_SUBCOMMANDS: Record<string, Subcommand> = {
  rules: {
    usage: "rules",
    description: "list what you have allowed",
    execute: (context) => {
      const { config } = context.effectivePolicy.policy;
      const { standing = [], ended = [] } = Object.groupBy(listActiveGrants(context), (grant) =>
        isEndedByUpgrade(context, grant) ? "ended" : "standing",
      );
      const lines = standing.map((grant) => formatGrantLine(grant, context));
      const endedLines =
        ended.length > 0
          ? [
              "Ended, because what cannot be undone now asks each time:",
              ...formatBullets(
                ended.map((grant) => formatGrantLine(grant, context)),
                MAX_LISTED_GRANTS,
              ),
            ]
          : [];
      const configLines = (["trustedSources", "trustedDestinations"] as const)
        .filter((key) => config[key].length > 0)
        .map((key) => `From the config's ${key}: ${toCodeSpan(config[key].join(", "), MAX_CONFIG_LIST_CHARS)}`);
      const grantLines =
        lines.length > 0
          ? [
              "Standing grants:",
              ...formatBullets(lines, MAX_LISTED_GRANTS),
              "`/guard revoke NUMBER` or `/guard revoke all` makes the guard ask again.",
            ]
          : ["There are no standing grants."];
      return [`Preset: ${context.effectivePolicy.preset}.`, ...grantLines, ...endedLines, ...configLines].join("\n");
    },
  },
  allow: {
    usage: "allow",
    description: "let a stopped or blocked call through",
    getPolicyEffect: () => "relaxes",
    execute: (context) => {
      const { argument } = context;
      const deferredCalls = Array.from(context.state.entries(deferredCallTable), ([, call]) => call).sort(
        (a, b) => b.decision - a.decision,
      );
      const decisionSeq = selectDecisionSeq(argument, deferredCalls);
      const decision = decisionSeq ? context.ledger.readEvent(decisionSeq) : undefined;
      if (decision?.type === "decision") return allowDecision(context, decision);
      const errorLines = argument ? [`${toCodeSpan(argument)} is not the number of a decision.`] : [];
      if (deferredCalls.length === 0)
        return [
          ...errorLines,
          "No stopped call is waiting. `/guard why` gives the number of the last prompt or block, and `/guard allow NUMBER` grants it.",
        ].join("\n");
      return [
        ...errorLines,
        "Stopped, with nobody to ask:",
        ...formatBullets(
          deferredCalls.map(
            ({ decision, job }) =>
              `${formatDecisionLine(context, decision)}${job === undefined ? "" : `, in job ${toCodeSpan(getJobName(context, job) ?? job)}`}`,
          ),
        ),
        "`/guard allow NUMBER` lets that one through.",
      ].join("\n");
    },
  },
  revoke: {
    usage: "revoke NUMBER",
    description: "take a grant back",
    *execute(context) {
      const { argument } = context;
      const activeGrants = listActiveGrants(context);
      const selector = argument.toLowerCase().replace(/^#/, "");
      const selectedGrants = activeGrants.filter(
        ({ seq, scope }) => selector === "all" || selector === String(seq) || selector === scope.value.toLowerCase(),
      );
      for (const { seq } of selectedGrants) yield { type: "revocation", grant: seq };
      if (selectedGrants.length > 0)
        return [
          "Revoked, so the guard will ask again about:",
          ...formatBullets(selectedGrants.map((grant) => formatGrantLine(grant, context))),
        ].join("\n");
      if (activeGrants.length === 0) return "There are no standing grants.";
      return [
        argument ? `No grant is ${toCodeSpan(argument)}. These stand:` : "These stand:",
        ...formatBullets(
          activeGrants.map((grant) => formatGrantLine(grant, context)),
          MAX_LISTED_GRANTS,
        ),
        "`/guard revoke NUMBER` or `/guard revoke all` takes them back.",
      ].join("\n");
    },
  },
};
