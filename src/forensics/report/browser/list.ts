import type { DecisionPoint } from "../report-data.ts";
import { getLane, report, selection } from "./data.ts";
import { createOutcomePill } from "./details.ts";
import { clamp, createHtml, getElement } from "./dom.ts";
import { formatCount, formatNumber, formatTimestamp, getTone } from "./format.ts";

/** The list renders this many more rows whenever it is scrolled near an end. */
const ROWS_PER_BATCH = 60;

export const listElement = getElement("#list", HTMLElement);
/** The index in `selection.listed` of the first rendered row. */
let firstRowIndex = 0;

function createDecisionRow(decision: DecisionPoint): Element {
  const { seq, at, verdict, description, jobName } = decision;
  const difference = report.differencesBySeq.get(seq);
  const notes = [
    getTone(decision) === "unenforced" && `policy: ${verdict}`,
    difference && `replay: ${difference.verdict}`,
  ];
  return createHtml(
    "li",
    { role: "option", id: `decision-${seq}`, "data-seq": seq, "aria-selected": false },
    createOutcomePill(decision),
    createHtml("span", { class: "description" }, description),
    createHtml("span", { class: "note" }, notes.filter(Boolean).join(", ")),
    createHtml("span", { class: "session" }, jobName ? `job ${jobName}` : getLane(decision).name),
    createHtml("time", {}, formatTimestamp(at)),
  );
}

function createRows(startIndex: number, endIndex: number): Element[] {
  return selection.listed.slice(startIndex, endIndex).map(createDecisionRow);
}

function findRow(seq: number | undefined): HTMLElement | null {
  return document.getElementById(`decision-${seq}`);
}

function resetRows(startIndex: number): void {
  firstRowIndex = Math.max(startIndex, 0);
  listElement.replaceChildren(...createRows(firstRowIndex, firstRowIndex + ROWS_PER_BATCH));
}

export function handleListScroll(): void {
  const nextIndex = firstRowIndex + listElement.children.length;
  if (listElement.scrollTop + 2 * listElement.clientHeight > listElement.scrollHeight)
    listElement.append(...createRows(nextIndex, nextIndex + ROWS_PER_BATCH));
  if (listElement.scrollTop <= 0 && firstRowIndex > 0) {
    const topRow = getElement("#list > li", HTMLElement);
    const rows = createRows(Math.max(firstRowIndex - ROWS_PER_BATCH, 0), firstRowIndex);
    firstRowIndex -= rows.length;
    listElement.prepend(...rows);
    listElement.scrollTop = topRow.offsetTop;
  }
  markSelectedRow();
}

/** Returns the seq of the topmost visible row, or `undefined` if the list is not scrolled. */
export function getTopRowSeq(): number | undefined {
  if (listElement.scrollTop === 0 && firstRowIndex === 0) return undefined;
  const rows = [...listElement.querySelectorAll("li")];
  return Number(rows.find(({ offsetTop }) => offsetTop >= listElement.scrollTop)?.dataset.seq);
}

/** Draws `selection.listed`, scrolled to the decision `topRowSeq` if it is listed. */
export function drawList(topRowSeq?: number): void {
  const { listed } = selection;
  const totalText = formatCount(report.decisions.length, "decision");
  const hasDecisions = report.decisions.length > 0;
  getElement("#count", HTMLElement).textContent = `${formatNumber(listed.length)} of ${totalText}`;
  listElement.hidden = listed.length === 0;
  getElement("#empty", HTMLElement).hidden = listed.length > 0;
  getElement("#empty p", HTMLElement).textContent = hasDecisions
    ? "No decision matches the search and filters."
    : "The agent made no tool call in this period.";
  getElement("#clear-filters", HTMLElement).hidden = !hasDecisions;
  resetRows(listed.findIndex(({ seq }) => seq === topRowSeq) - ROWS_PER_BATCH / 2);
  listElement.scrollTop = findRow(topRowSeq)?.offsetTop ?? 0;
  markSelectedRow();
}

export function getSelectedIndex(): number {
  return selection.selected ? selection.listed.indexOf(selection.selected) : -1;
}

function markSelectedRow(): void {
  const row = findRow(selection.selected?.seq);
  listElement.querySelector("[aria-selected=true]")?.setAttribute("aria-selected", "false");
  listElement.setAttribute("aria-activedescendant", row?.id ?? "");
  row?.setAttribute("aria-selected", "true");
}

export function scrollToSelectedRow(): void {
  const index = getSelectedIndex();
  if (index >= 0 && !findRow(selection.selected?.seq)) resetRows(index - ROWS_PER_BATCH / 2);
  markSelectedRow();
  const row = findRow(selection.selected?.seq);
  if (!row) return;
  const minScrollTop = row.offsetTop + row.offsetHeight - listElement.clientHeight;
  listElement.scrollTop = clamp(listElement.scrollTop, minScrollTop, row.offsetTop);
}
