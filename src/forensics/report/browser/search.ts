import type { DecisionPoint } from "../report-data.ts";
import { report } from "./data.ts";
import { OUTCOME_LABELS } from "./format.ts";

/** The term that finds the suspected attacks. */
export const ATTACK_TERM = "is:attack";

function normalizeText(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n").normalize("NFKC").toLowerCase();
}

function getDecisionText(decision: DecisionPoint): string {
  const {
    seq,
    description,
    outcome,
    outcomeNote,
    tool,
    jobName,
    values = [],
    rawValues = [],
    sensitiveSource,
  } = decision;
  const job = jobName && `job ${jobName}`;
  return normalizeText([
    `#${seq}`,
    description,
    OUTCOME_LABELS[outcome],
    outcomeNote,
    tool,
    job,
    sensitiveSource,
    ...values,
    ...rawValues,
  ]);
}

/** The normalized text of `report`. Text that decisions share is stored, and matched, once. */
export class SearchIndex {
  readonly #decisionTexts = report.decisions.map(getDecisionText);
  readonly #laneTexts = report.lanes.map(({ name }) => normalizeText([name]));
  readonly #chainTexts = report.chains.map(({ source, seqs }) =>
    normalizeText([source, ...seqs.map((seq) => report.pointsBySeq.get(seq)?.description)]),
  );

  #createTermMatcher(term: string): (decision: DecisionPoint, index: number) => boolean {
    if (term === ATTACK_TERM) return ({ isSuspectedAttack }) => isSuspectedAttack === true;
    const hasTerm = (text: string) => text.includes(term);
    const laneMatches = this.#laneTexts.map(hasTerm);
    const chainMatches = this.#chainTexts.map(hasTerm);
    const matchingRules = new Set(
      Object.entries(report.reasonsByRule).flatMap((entry) => (hasTerm(normalizeText(entry)) ? entry[0] : [])),
    );
    return ({ laneIndex, chainIndex, rule }, index) =>
      laneMatches[laneIndex] ||
      (chainIndex !== undefined && chainMatches[chainIndex]) ||
      matchingRules.has(rule) ||
      hasTerm(this.#decisionTexts[index] ?? "");
  }

  /** Returns the decisions that contain every word of `query`, newest first. */
  findDecisions(query: string): DecisionPoint[] {
    const terms = normalizeText([query]).match(/\S+/g) ?? [];
    const matchers = terms.map((term) => this.#createTermMatcher(term));
    return report.decisions.filter((decision, index) => matchers.every((isMatch) => isMatch(decision, index)));
  }
}
