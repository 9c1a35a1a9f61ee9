import type { AnalyzedEvent } from "../analysis/analyzed-event.ts";
import { buildGrantEvent } from "../analysis/approval-events.ts";
import { listProposals, MAX_LISTED_PROPOSALS, type Proposal } from "../forensics/suggest/proposals.ts";
import { toCodeSpan } from "../presentation/escape.ts";
import { formatCount } from "../presentation/event-formatter.ts";
import { formatScope } from "../presentation/format.ts";
import { getJobName } from "../presentation/job-names.ts";
import { type CommandContext, formatBullets, MAX_PATH_CHARS, type Subcommand } from "./subcommand.ts";

const NO_PROPOSAL_TEXT =
  "There is nothing to suggest. A suggestion needs repeated prompts about something that you named or approved, and that no untrusted text supplied.";

function formatProposalScope(context: CommandContext, { scope }: Proposal): string {
  return formatScope(scope, (text) => toCodeSpan(text, MAX_PATH_CHARS), getJobName(context, scope.job));
}

function formatProposals(context: CommandContext, proposals: readonly Proposal[]): string {
  if (proposals.length === 0) return NO_PROPOSAL_TEXT;
  const lines = proposals.map((proposal) => {
    const { id, askedCount, approvedCount } = proposal;
    const approvalText = approvedCount > 0 ? `, ${approvedCount} approved` : "";
    return `\`${id}\`: ${formatProposalScope(context, proposal)} (${formatCount(askedCount, "prompt")}${approvalText})`;
  });
  return [
    "These grants would save prompts:",
    ...formatBullets(lines, MAX_LISTED_PROPOSALS),
    "`/guard suggest accept ID` makes one.",
  ].join("\n");
}

/** Grants the proposals with `ids`, or none of them if an id is not that of a current proposal. */
function* acceptProposals(
  context: CommandContext,
  proposals: readonly Proposal[],
  ids: ReadonlySet<string>,
): Generator<AnalyzedEvent, string> {
  const unknownId = ids.values().find((id) => !proposals.some((proposal) => proposal.id === id));
  if (unknownId !== undefined)
    return `${toCodeSpan(unknownId)} is not the id of a current suggestion. Nothing changed.\n${formatProposals(context, proposals)}`;
  const accepted = proposals.filter(({ id }) => ids.has(id));
  for (const { scope, decision } of accepted) yield buildGrantEvent(scope, decision, context.at);
  return [
    "Allowed from now on:",
    ...accepted.map((proposal) => `• ${formatProposalScope(context, proposal)}`),
    "`/guard rules` lists grants, and `/guard revoke NUMBER` takes one back.",
  ].join("\n");
}

export const SUGGEST_SUBCOMMANDS: Record<string, Subcommand> = {
  suggest: {
    usage: "suggest [accept ID]",
    description: "list grants that would save prompts, or accept one",
    getPolicyEffect: (argument) => (argument === "" ? "none" : "relaxes"),
    execute: (context) => {
      const proposals = listProposals({ ...context, policy: context.effectivePolicy.policy });
      const [verb, ...ids] = context.argument.toLowerCase().match(/[^\s,.:`]+/g) ?? [];
      if (verb === "accept" && ids.length > 0) return acceptProposals(context, proposals, new Set(ids));
      const usageLines = verb === undefined ? [] : ["To accept a suggestion, use `/guard suggest accept ID`."];
      return [...usageLines, formatProposals(context, proposals)].join("\n");
    },
  },
};
