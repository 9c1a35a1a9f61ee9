import type { Escaper } from "../../presentation/format.ts";
import { isUnresolved, type UnresolvedQuery } from "./explain-query.ts";
import type { DecisionExplanation, Explanation, ProvenanceChain } from "./explanation.ts";

/** Renders the parts of an explanation for one output medium. `formatExplanation` selects and orders the parts. */
export interface ExplanationStyle {
  readonly maxChainCount: number;
  readonly maxDecisionCount: number;
  /** Whether a decision that is listed under another entity includes its chain and its remediation. */
  readonly expandsListedDecisions: boolean;
  /** The lines between two sections. */
  readonly separator: readonly string[];
  readonly escapeText: Escaper;
  formatSummary(summary: string): string;
  formatChain(chain: ProvenanceChain): string[];
  formatDecision(decision: DecisionExplanation): string[];
  /** `cause` describes the source of `chain`. `listedChains` are those that the output already contains. */
  formatDecisionChain(chain: ProvenanceChain, cause: string, listedChains: readonly ProvenanceChain[]): string[];
  /** Formats a `cause` that has no chain. */
  formatCause(cause: string): string;
  formatRemediation(remediation: string): string;
  formatClearingInstructions(instructions: string): string;
}

export function formatUnresolvedQuery({ kind, name, near }: UnresolvedQuery, escapeText: Escaper): string[] {
  const heading =
    kind === "ambiguous" ? `${escapeText(name)} fits several things.` : `The ledger knows no ${escapeText(name)}.`;
  return [
    `${heading}${near.length > 0 ? " Ask about one of these:" : ""}`,
    ...near.map((match) => `  ${escapeText(`${match.kind}:${match.name}`)}`),
  ];
}

function formatExpandedDecision(
  decision: DecisionExplanation,
  listedChains: readonly ProvenanceChain[],
  style: ExplanationStyle,
): string[] {
  const { chain, cause, advice } = decision;
  return [
    ...style.formatDecision(decision),
    ...(chain ? style.formatDecisionChain(chain, cause ?? chain.source, listedChains) : []),
    ...(cause && !chain ? [style.formatCause(cause)] : []),
    ...(advice ? [style.formatRemediation(advice)] : []),
  ];
}

function* generateSections(
  { kind, summary, chains, decisions, clear }: Explanation,
  style: ExplanationStyle,
): Generator<string[]> {
  const listedChains = chains.slice(0, style.maxChainCount);
  const omittedCount = chains.length - listedChains.length;
  const isExpanded = kind === "decision" || style.expandsListedDecisions;
  const chainSections = [
    ...listedChains.map(style.formatChain),
    ...(omittedCount > 0 ? [[`\`provenance-guard why\` shows the other ${omittedCount}.`]] : []),
  ];
  const decisionSections = decisions
    .slice(0, style.maxDecisionCount)
    .map((decision) =>
      isExpanded ? formatExpandedDecision(decision, listedChains, style) : style.formatDecision(decision),
    );
  if (kind === "decision") yield* [...decisionSections, ...(style.expandsListedDecisions ? chainSections : [])];
  else yield* [[style.formatSummary(summary)], ...chainSections, ...decisionSections];
  if (clear) yield [style.formatClearingInstructions(clear)];
}

/** Renders the `result` of `explainQuery` as lines of text. */
export function formatExplanation(result: Explanation | UnresolvedQuery, style: ExplanationStyle): string[] {
  if (isUnresolved(result)) return formatUnresolvedQuery(result, style.escapeText);
  return generateSections(result, style)
    .flatMap((section, index) => (index === 0 ? section : [...style.separator, ...section]))
    .toArray();
}
