import type { DecisionPoint, TimelinePoint } from "../report-data.ts";
import { getChain, getChainPoints, getLane, getLaneLabel, isDecision, report } from "./data.ts";
import { type ChildContent, createHtml, getElement } from "./dom.ts";
import { formatTimestamp, getTone, OUTCOME_LABELS } from "./format.ts";

/** Where this matches, the details are a popover and not a column. The stylesheets have the same query. */
export const narrowScreenQuery = matchMedia("(width < 900px)");
export const detailsPanel = getElement("#details-panel", HTMLElement);

export function createOutcomePill(decision: DecisionPoint): Element {
  return createHtml("span", { class: `pill ${getTone(decision)}` }, OUTCOME_LABELS[decision.outcome]);
}

function createChainItem(point: TimelinePoint): Element {
  const prefix = isDecision(point) ? `${OUTCOME_LABELS[point.outcome]}: ` : "";
  return createHtml(
    "li",
    { class: isDecision(point) ? getTone(point) : "" },
    createHtml("div", {}, prefix + point.description),
    createHtml(
      "div",
      { class: "muted" },
      `#${point.seq} · ${formatTimestamp(point.at)} · ${getLaneLabel(getLane(point))}`,
    ),
  );
}

function createFieldList(decision: DecisionPoint): Element {
  const { seq, outcomeNote, verdict, rule, jobName, values, cause, sensitiveSource, remediation } = decision;
  const difference = report.differencesBySeq.get(seq);
  const chain = getChain(decision);
  const denialNote = difference?.wasDenied ? ". You denied this call." : "";
  const fields: Record<string, ChildContent> = {
    Outcome: outcomeNote,
    Policy: [createHtml("strong", {}, verdict), `: ${report.reasonsByRule[rule]} `, createHtml("code", {}, rule)],
    Job: jobName,
    Session: getLane(decision).name,
    Values: values?.flatMap((value) => [createHtml("code", { class: "value" }, value), " "]),
    Carries: sensitiveSource,
    Source: cause ?? (chain ? `the session had read ${chain.source}` : "nothing untrusted"),
    Replay: difference && [createHtml("strong", {}, difference.verdict), `: ${difference.reason}${denialNote}`],
    Next: remediation?.split("`").map((part, index) => (index % 2 ? createHtml("code", {}, part) : part)),
  };
  const items = Object.entries(fields).flatMap(([name, value]) =>
    value ? [createHtml("dt", {}, name), createHtml("dd", {}, value)] : [],
  );
  return createHtml("dl", {}, items);
}

export function drawDetails(decision: DecisionPoint | undefined): void {
  const content = getElement("#details", HTMLElement);
  if (!decision)
    return content.replaceChildren(createHtml("p", { class: "muted" }, "Choose a decision to see its chain."));
  content.replaceChildren(
    createHtml(
      "h2",
      {},
      createOutcomePill(decision),
      createHtml("span", {}, decision.description),
      createHtml("span", { class: "muted" }, `#${decision.seq}`),
    ),
    createFieldList(decision),
    createHtml("ol", { class: "chain" }, getChainPoints(decision).map(createChainItem)),
  );
}
