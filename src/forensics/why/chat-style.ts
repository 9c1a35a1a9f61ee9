import { toCodeSpan } from "../../presentation/escape.ts";
import { formatAge, toSentence } from "../../presentation/format.ts";
import type { DecisionExplanation, ProvenanceChain } from "./explanation.ts";
import type { ExplanationStyle } from "./format-explanation.ts";

const MAX_LISTED_CHAINS = 2;
const MAX_LISTED_STEPS = 6;
const LEADING_STEP_COUNT = 2;
const MAX_CODE_SPAN_CHARS = 80;

const escapeForChat = (text: string): string => toCodeSpan(text, MAX_CODE_SPAN_CHARS);

/** Omits the middle steps of a long chain. A chain across sessions names each session at its first step. */
function formatChain({ hops }: ProvenanceChain, cause: string, now: number): string[] {
  const isCrossSession = new Set(hops.map(({ session }) => session)).size > 1;
  const lines = hops.map(({ seq, at, session, says }, index) => {
    const entersSession = isCrossSession && session !== undefined && session !== hops[index - 1]?.session;
    return `#${seq}, ${formatAge(now - at)}${entersSession ? `, in ${escapeForChat(session)}` : ""}: ${says}`;
  });
  const omittedCount = lines.length - MAX_LISTED_STEPS;
  if (omittedCount > 1) lines.splice(LEADING_STEP_COUNT, omittedCount, `${omittedCount} more hops`);
  return [`Source: ${cause}.`, ...lines.map((line) => `• ${line}`)];
}

function formatDecision(
  { seq, at, outcome, does, rule, reason, answer, carries }: DecisionExplanation,
  now: number,
): string[] {
  return [
    `Decision ${seq}, ${formatAge(now - at)}: ${outcome}${answer ? ` (${answer})` : ""}, ${does}.`,
    toSentence(`${reason} (${rule})`),
    ...(carries ? [`It carries ${carries}.`] : []),
  ];
}

/** Short Markdown, with ages relative to `now`. The explanation must be built with this style's `escapeText`. */
export function createChatStyle(now: number): ExplanationStyle {
  return {
    maxChainCount: MAX_LISTED_CHAINS,
    maxDecisionCount: 1,
    expandsListedDecisions: false,
    separator: [],
    escapeText: escapeForChat,
    formatSummary: (summary) => summary,
    formatChain: (chain) =>
      formatChain(chain, `${chain.source}${chain.supplied ? `, the source of decision ${chain.supplied}` : ""}`, now),
    formatDecision: (decision) => formatDecision(decision, now),
    formatDecisionChain: (chain, cause) => formatChain(chain, cause, now),
    formatCause: (cause) => `Source: ${cause}.`,
    formatRemediation: (remediation) => remediation,
    formatClearingInstructions: (instructions) => instructions,
  };
}
