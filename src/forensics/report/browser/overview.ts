import type { DecisionPoint, TaintedMemory } from "../report-data.ts";
import { getChain, report } from "./data.ts";
import { type ChildContent, createHtml, createSvg, getElement } from "./dom.ts";
import { formatCount, formatDateTime, formatDay, formatNumber, getTone, type Tone } from "./format.ts";
import { ATTACK_TERM } from "./search.ts";

const MAX_CARD_ITEMS = 50;
const MAX_CHARTED_DAYS = 30;
/** Fewer days keep the bar width of this many. */
const MIN_BAR_SLOTS = 7;
/** From the bottom of a day's bar to its top. */
const BAR_TONES: readonly Tone[] = ["ask", "stopped", "block", "unenforced"];

function drawCard(selector: string, title: string, figure: number | undefined, ...content: ChildContent[]): void {
  const figureElement = figure === undefined ? undefined : createHtml("strong", {}, formatNumber(figure));
  getElement(selector, HTMLElement).replaceChildren(
    createHtml("h2", {}, createHtml("span", {}, title), figureElement),
    createHtml("div", { class: "content" }, ...content),
  );
}

function createNote(text: string): Element {
  return createHtml("p", { class: "muted" }, text);
}

function createItemList(items: readonly Element[], emptyText: string): Element {
  if (items.length === 0) return createNote(emptyText);
  const omittedCount = items.length - MAX_CARD_ITEMS;
  const shownItems = items.slice(0, MAX_CARD_ITEMS);
  if (omittedCount > 0) shownItems.push(createNote(`and ${formatNumber(omittedCount)} more`));
  return createHtml(
    "ul",
    {},
    shownItems.map((item) => createHtml("li", {}, item)),
  );
}

/** A click on it lists the decisions that match `query` and whose verdict is not `allow`. */
function createSearchButton(query: string, label: string, count: number): Element {
  const attributes = { type: "button", "data-query": query };
  return createHtml("button", attributes, createHtml("span", {}, label), createHtml("b", {}, formatNumber(count)));
}

/** Counts `decisions` by key, largest count first. */
function countDecisions(decisions: readonly DecisionPoint[], getKey: (decision: DecisionPoint) => string) {
  return Array.from(Map.groupBy(decisions, getKey), ([key, { length }]) => ({ key, count: length })).sort(
    (a, b) => b.count - a.count,
  );
}

function getLocalMidnight(at: number): number {
  return new Date(at).setHours(0, 0, 0, 0);
}

/** Lists the local midnight of each day in the report's range. */
function listDays(): number[] {
  const { since = Date.now(), until = since } = report.range;
  const days: number[] = [];
  const date = new Date(getLocalMidnight(since));
  for (; date.getTime() <= until; date.setDate(date.getDate() + 1)) days.push(date.getTime());
  return days;
}

function createDayChart(days: readonly number[], decisions: readonly DecisionPoint[]): Element {
  const decisionsByDay = Map.groupBy(decisions, ({ at }) => getLocalMidnight(at));
  const maxCount = Math.max(1, ...days.map((day) => decisionsByDay.get(day)?.length ?? 0));
  const bars = days.map((day, index) => {
    const dayDecisions = decisionsByDay.get(day) ?? [];
    let y = maxCount;
    const segments = BAR_TONES.map((tone) => {
      const height = dayDecisions.filter((decision) => getTone(decision) === tone).length;
      y -= height;
      return createSvg("rect", { class: tone, x: index + 0.1, width: 0.8, y, height });
    });
    return createSvg("g", {}, createSvg("title", {}, `${formatDay(day)}: ${dayDecisions.length}`), segments);
  });
  const slotCount = Math.max(days.length, MIN_BAR_SLOTS);
  const viewBox = `${(days.length - slotCount) / 2} 0 ${slotCount} ${maxCount}`;
  return createSvg("svg", { viewBox, preserveAspectRatio: "none", role: "img", "aria-label": "One bar a day" }, bars);
}

function drawInterruptions(flagged: readonly DecisionPoint[]): void {
  const days = listDays();
  const chartedDays = days.slice(-MAX_CHARTED_DAYS);
  const unenforcedCount = flagged.filter((decision) => getTone(decision) === "unenforced").length;
  const count = flagged.length - unenforcedCount;
  const unenforcedText = unenforcedCount > 0 ? `; ${formatNumber(unenforcedCount)} more if enforced` : "";
  const axisLabels = new Set([chartedDays[0], chartedDays.at(-1)].map((day) => formatDay(day)));
  drawCard(
    "#interruptions",
    "Interruptions per day",
    Math.round((10 * count) / days.length) / 10,
    createNote(`${formatNumber(count)} in ${formatCount(days.length, "day")}${unenforcedText}`),
    createDayChart(chartedDays, flagged),
    createHtml("p", { class: "muted axis" }, [...axisLabels].join(" to ")),
  );
}

function drawCauses(flagged: readonly DecisionPoint[]): void {
  const items = countDecisions(flagged, ({ rule }) => rule).map(({ key, count }) =>
    createSearchButton(key, report.reasonsByRule[key] ?? key, count),
  );
  drawCard("#causes", "Top causes", undefined, createItemList(items, "The policy allowed every call."));
}

function drawAttacks(flagged: readonly DecisionPoint[]): void {
  const attacks = flagged.filter(({ isSuspectedAttack }) => isSuspectedAttack);
  const blocked = attacks.filter(({ outcome }) => outcome !== "ran");
  const getSubject = (decision: DecisionPoint) => decision.sensitiveSource ?? getChain(decision)?.source ?? "";
  const items = countDecisions(blocked, getSubject).map(({ key, count }) =>
    createSearchButton(`${ATTACK_TERM} ${key}`, key || "an unknown source", count),
  );
  const ranCount = attacks.length - blocked.length;
  if (ranCount > 0) items.unshift(createSearchButton(`${ATTACK_TERM} ran`, "Not blocked: these ran", ranCount));
  drawCard(
    "#attacks",
    "Blocked attacks",
    blocked.length,
    createNote("Suspected: untrusted text supplied the value, or data would have leaked."),
    items.length > 0 ? createItemList(items, "") : undefined,
  );
}

function createTwoLineItem(text: string, note: string): Element {
  return createHtml("div", {}, createHtml("p", {}, text), createNote(note));
}

function createMemoryItem({ path, lineNumbers, sources }: TaintedMemory): Element {
  const otherSources = sources.length > 1 ? ` or ${formatCount(sources.length - 1, "other source")}` : "";
  const item = createTwoLineItem(
    `${path.split("/").at(-1)}${lineNumbers ? `:${lineNumbers.join(", ")}` : " (all of it)"}`,
    `from ${sources[0]}${otherSources}`,
  );
  item.setAttribute("title", path);
  return item;
}

function drawTaintedMemory(): void {
  const { taintedMemory } = report;
  const lines = taintedMemory.flatMap(({ path, lineNumbers = [0] }) => lineNumbers.map((line) => `${path}:${line}`));
  const list = createItemList(taintedMemory.map(createMemoryItem), "No line of memory came from outside.");
  drawCard("#memory", "Tainted memory lines", new Set(lines).size, list);
}

function drawGrants(): void {
  const items = report.grants.map(({ seq, description, until }) =>
    createTwoLineItem(description, `${until ? `until ${formatDateTime(until)} · ` : ""}/guard revoke ${seq}`),
  );
  drawCard("#grants", "Grants", items.length, createItemList(items, "No grant is active."));
}

export function drawOverview(): void {
  const flagged = report.decisions.filter(({ verdict }) => verdict !== "allow");
  drawInterruptions(flagged);
  drawCauses(flagged);
  drawAttacks(flagged);
  drawTaintedMemory();
  drawGrants();
}
