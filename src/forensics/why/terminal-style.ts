import { styleBold, styleDim, styleVerdict } from "../../presentation/ansi.ts";
import { escapeControlCharacters } from "../../presentation/escape.ts";
import { formatTimestamp } from "../time.ts";
import type { DecisionExplanation, ProvenanceChain, ProvenanceStep } from "./explanation.ts";
import type { ExplanationStyle } from "./format-explanation.ts";

const MAX_LISTED_LINE_NUMBERS = 20;
const MIN_ABBREVIATED_STEPS = 3;
const FIELD_NAME_WIDTH_CHARS = 8;

function formatField(name: string, value: string): string {
  return `  ${name.padEnd(FIELD_NAME_WIDTH_CHARS)}${escapeControlCharacters(value)}`;
}

function formatSteps(steps: readonly ProvenanceStep[]): string[] {
  const seqWidth = Math.max(...steps.map(({ seq }) => `#${seq}`.length));
  const sessionWidth = Math.max(...steps.map(({ session = "" }) => escapeControlCharacters(session).length));
  return steps.map(
    ({ seq, at, session = "", says }) =>
      `  ${styleDim(`${`#${seq}`.padStart(seqWidth)}  ${formatTimestamp(at)}`)}  ${escapeControlCharacters(session).padEnd(sessionWidth)}  ${escapeControlCharacters(says)}`,
  );
}

function formatLineNumbers(lineNumbers: readonly number[]): string {
  const omittedCount = lineNumbers.length - MAX_LISTED_LINE_NUMBERS;
  const list = lineNumbers.slice(0, MAX_LISTED_LINE_NUMBERS).join(", ");
  return `${lineNumbers.length > 1 ? "Lines" : "Line"} ${list}${omittedCount > 0 ? ` and ${omittedCount} more` : ""}`;
}

function formatChain({ source, hops, lines = [], supplied }: ProvenanceChain): string[] {
  const prefix = lines.length > 0 ? `${formatLineNumbers(lines)}, from` : "From";
  const marker = supplied === undefined ? "" : styleBold(`, the source of decision #${supplied}`);
  return [`${prefix} ${escapeControlCharacters(source)}${marker}:`, ...formatSteps(hops)];
}

function formatDecision({
  seq,
  at,
  verdict,
  outcome,
  does,
  rule,
  reason,
  answer,
  carries,
}: DecisionExplanation): string[] {
  return [
    `Decision #${seq}, ${formatTimestamp(at)}, ${styleVerdict(verdict, outcome)}: ${escapeControlCharacters(does)}`,
    formatField("Rule", `${rule}: ${reason}`),
    ...(answer ? [formatField("Answer", answer)] : []),
    ...(carries ? [formatField("Carries", carries)] : []),
  ];
}

/** If the chain starts with one of `listedChains`, that prefix is abbreviated to a back reference. */
function formatDecisionChain(
  { hops }: ProvenanceChain,
  cause: string,
  listedChains: readonly ProvenanceChain[],
): string[] {
  const prefixChain = listedChains.find(
    (chain) =>
      chain.hops.length >= MIN_ABBREVIATED_STEPS && chain.hops.every(({ seq }, index) => hops[index]?.seq === seq),
  );
  const prefixLength = prefixChain?.hops.length ?? 0;
  const lines = formatSteps(hops.slice(prefixLength));
  if (prefixChain) lines.unshift(styleDim(`  #${hops[0]?.seq} to #${hops[prefixLength - 1]?.seq} as above, then`));
  return [formatField("Source", cause), ...lines.map((line) => `  ${line}`)];
}

/** Complete, column-aligned output. It escapes every line itself, so the explanation must be built unescaped. */
export const TERMINAL_STYLE: ExplanationStyle = {
  maxChainCount: Number.POSITIVE_INFINITY,
  maxDecisionCount: Number.POSITIVE_INFINITY,
  expandsListedDecisions: true,
  separator: [""],
  escapeText: escapeControlCharacters,
  formatSummary: (summary) => styleBold(escapeControlCharacters(summary)),
  formatChain,
  formatDecision,
  formatDecisionChain,
  formatCause: (cause) => formatField("Source", cause),
  formatRemediation: (remediation) => formatField("Next", remediation),
  formatClearingInstructions: (instructions) => `To clear it: ${escapeControlCharacters(instructions)}`,
};
