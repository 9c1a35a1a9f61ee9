import type { DecisionPoint } from "../report-data.ts";
import { getLane, report } from "./data.ts";
import { createHtml, getElement } from "./dom.ts";
import { formatNumber, OUTCOME_LABELS } from "./format.ts";
import type { SearchIndex } from "./search.ts";

/** An empty string matches every decision. */
export interface Filters {
  readonly query: string;
  readonly session: string;
  /** The policy's verdicts, separated by spaces. */
  readonly verdicts: string;
  readonly hiddenOutcomes: readonly string[];
  readonly isDifferencesOnly: boolean;
}

export const NO_FILTERS: Filters = {
  query: "",
  session: "",
  verdicts: "",
  hiddenOutcomes: [],
  isDifferencesOnly: false,
};

export const searchInput = getElement("#search", HTMLInputElement);
const sessionSelect = getElement("#session", HTMLSelectElement);
const verdictSelect = getElement("#verdict", HTMLSelectElement);
const OUTCOMES = Object.keys(OUTCOME_LABELS);

function getFilterCheckbox(name: string): HTMLInputElement {
  return getElement(`#filters [name=${name}]`, HTMLInputElement);
}

function getFilterChip(name: string): HTMLElement {
  return getElement(`#filters label:has([name=${name}])`, HTMLElement);
}

export function createOutcomeChips(): void {
  const chips = Object.entries(OUTCOME_LABELS).map(([name, label]) =>
    createHtml(
      "label",
      { class: "chip" },
      createHtml("input", { type: "checkbox", name, autocomplete: "off" }),
      label,
      createHtml("span", { class: "muted" }),
    ),
  );
  getElement("#outcomes", HTMLElement).prepend(...chips);
}

/** Adds the sessions and counts to the controls. An outcome that no call had gets no control. */
export function drawFilterControls(): void {
  const options = report.lanes.map(({ name, jobName }) =>
    createHtml("option", { value: name }, jobName ? `job ${jobName} (${name})` : name),
  );
  sessionSelect.replaceChildren(createHtml("option", { value: "" }, "All sessions"), ...options);
  for (const name of OUTCOMES) {
    const count = report.decisions.filter(({ outcome }) => outcome === name).length;
    getFilterChip(name).hidden = count === 0;
    getElement(`#filters [name=${name}] + span`, HTMLElement).textContent = formatNumber(count);
  }
  getFilterChip("changed").hidden = report.differencesBySeq.size === 0;
}

export function readFilters(): Filters {
  return {
    query: searchInput.value,
    session: sessionSelect.value,
    verdicts: verdictSelect.value,
    hiddenOutcomes: OUTCOMES.filter((name) => !getFilterCheckbox(name).checked),
    isDifferencesOnly: getFilterCheckbox("changed").checked,
  };
}

export function writeFilters({ query, session, verdicts, hiddenOutcomes, isDifferencesOnly }: Filters): void {
  searchInput.value = query;
  sessionSelect.value = report.lanes.some(({ name }) => name === session) ? session : "";
  verdictSelect.value = verdicts;
  for (const name of OUTCOMES) getFilterCheckbox(name).checked = !hiddenOutcomes.includes(name);
  getFilterCheckbox("changed").checked = isDifferencesOnly && report.differencesBySeq.size > 0;
}

/** Returns the decisions that pass `filters`, newest first. Among a replay's differences, denied calls come first. */
export function filterDecisions(filters: Filters, searchIndex: SearchIndex): DecisionPoint[] {
  const { query, session, verdicts, hiddenOutcomes, isDifferencesOnly } = filters;
  const matches = searchIndex
    .findDecisions(query)
    .filter(
      (decision) =>
        !hiddenOutcomes.includes(decision.outcome) &&
        (verdicts === "" || verdicts.includes(decision.verdict)) &&
        (session === "" || getLane(decision).name === session) &&
        (!isDifferencesOnly || report.differencesBySeq.has(decision.seq)),
    );
  const getDenialRank = ({ seq }: DecisionPoint) => (report.differencesBySeq.get(seq)?.wasDenied ? 0 : 1);
  return isDifferencesOnly ? matches.sort((a, b) => getDenialRank(a) - getDenialRank(b)) : matches;
}
