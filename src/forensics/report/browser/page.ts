import type { DecisionPoint, PagePayload, ReportData } from "../report-data.ts";
import {
  buildAxis,
  getAdjustedRange,
  handlePointerDown,
  panChart,
  panToDecision,
  redrawChart,
  resetAxis,
  skipIdleCheckbox,
  type TimeRange,
  zoomIn,
  zoomOut,
  zoomToChain,
} from "./chart-view.ts";
import { findDecision, report, selection, setReport } from "./data.ts";
import { detailsPanel, drawDetails, narrowScreenQuery } from "./details.ts";
import { chartElement, clamp, getElement } from "./dom.ts";
import {
  createOutcomeChips,
  drawFilterControls,
  type Filters,
  filterDecisions,
  NO_FILTERS,
  readFilters,
  searchInput,
  writeFilters,
} from "./filters.ts";
import { drawHeader } from "./header.ts";
import {
  drawList,
  getSelectedIndex,
  getTopRowSeq,
  handleListScroll,
  listElement,
  scrollToSelectedRow,
} from "./list.ts";
import { readFragmentState, startPolling } from "./live.ts";
import { drawOverview } from "./overview.ts";
import { SearchIndex } from "./search.ts";

/** Below this count, the chart starts with idle time skipped. */
const SMALL_REPORT_POINT_COUNT = 300;
/** The chart and the history entry follow after this pause in input, so that neither delays a keystroke. */
const DEBOUNCE_MS = 150;

/** What Back, a reload and a live update restore. */
interface ViewState {
  readonly filters: Filters;
  readonly selectedSeq?: number;
  readonly topRowSeq?: number;
  readonly chartRange?: TimeRange;
  readonly skipsIdleTime: boolean;
  readonly colorScheme: string;
  readonly scrollY: number;
  readonly focusedId?: string;
}

const mainElement = getElement("main", HTMLElement);
let searchIndex: SearchIndex;
let chartTimer: number | undefined;
let historyTimer: number | undefined;

function readViewState(): ViewState {
  return {
    filters: readFilters(),
    selectedSeq: selection.selected?.seq,
    topRowSeq: getTopRowSeq(),
    chartRange: getAdjustedRange(),
    skipsIdleTime: skipIdleCheckbox.checked,
    colorScheme: document.documentElement.style.colorScheme,
    scrollY,
    focusedId: document.hasFocus() ? document.activeElement?.id : undefined,
  };
}

function saveViewState(): void {
  history.replaceState(readViewState(), "");
}

/** Browsers limit the rate of `replaceState`, which scrolling or a repeating key would exceed. */
function scheduleViewStateSave(): void {
  clearTimeout(historyTimer);
  historyTimer = setTimeout(saveViewState, DEBOUNCE_MS);
}

function selectDecision(decision: DecisionPoint | undefined): void {
  selection.selected = decision;
  scrollToSelectedRow();
  drawDetails(decision);
  if (decision) panToDecision(decision);
  redrawChart();
  scheduleViewStateSave();
}

function openDecision(decision: DecisionPoint): void {
  selectDecision(decision);
  if (narrowScreenQuery.matches) detailsPanel.togglePopover(true);
}

function moveSelection(rowCount: number): void {
  selectDecision(selection.listed[clamp(getSelectedIndex() + rowCount, 0, selection.listed.length - 1)]);
}

/** Lists the decisions that pass the filter controls, and selects `preferred` if it is among them. */
function updateList(preferred: DecisionPoint | undefined, topRowSeq?: number): void {
  selection.listed = filterDecisions(readFilters(), searchIndex);
  selection.selected = preferred && selection.listed.includes(preferred) ? preferred : selection.listed[0];
  drawList(topRowSeq);
  drawDetails(selection.selected);
}

function handleFilterInput(): void {
  updateList(selection.selected);
  clearTimeout(chartTimer);
  chartTimer = setTimeout(redrawChart, DEBOUNCE_MS);
  scheduleViewStateSave();
}

function applyFilters(filters: Filters): void {
  writeFilters(filters);
  handleFilterInput();
}

function restoreView(state: ViewState): void {
  document.documentElement.style.colorScheme = state.colorScheme;
  skipIdleCheckbox.checked = state.skipsIdleTime;
  writeFilters(state.filters);
  updateList(findDecision(state.selectedSeq), state.topRowSeq);
  buildAxis(state.chartRange);
  redrawChart();
  if (state.focusedId) document.getElementById(state.focusedId)?.focus({ preventScroll: true });
  scrollTo({ top: state.scrollY });
}

/** Lists every decision, and selects the newest that the policy did not allow. */
function showInitialView(): void {
  skipIdleCheckbox.checked = report.points.length < SMALL_REPORT_POINT_COUNT;
  writeFilters(NO_FILTERS);
  updateList(report.decisions.find(({ verdict }) => verdict !== "allow"));
  buildAxis();
  redrawChart();
}

function showReport(data: ReportData, viewState: ViewState | undefined): void {
  setReport(data);
  searchIndex = new SearchIndex();
  mainElement.hidden = false;
  drawHeader();
  drawOverview();
  drawFilterControls();
  if (viewState) restoreView(viewState);
  else showInitialView();
}

function toggleTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const BUTTON_HANDLERS = {
  "#zoom-in": zoomIn,
  "#zoom-out": zoomOut,
  "#zoom-chain": zoomToChain,
  "#zoom-all": resetAxis,
  "#theme": toggleTheme,
  "#clear-filters": () => applyFilters(NO_FILTERS),
};
const KEY_HANDLERS: Record<string, () => void> = {
  "+": zoomIn,
  "=": zoomIn,
  "-": zoomOut,
  c: zoomToChain,
  C: zoomToChain,
  0: resetAxis,
  "/": () => searchInput.focus(),
  ArrowLeft: () => panChart(-0.2),
  ArrowRight: () => panChart(0.2),
  ArrowUp: () => moveSelection(-1),
  ArrowDown: () => moveSelection(1),
};
/** These apply only while the list has focus. Otherwise the keys scroll the page. */
const LIST_KEY_HANDLERS: Record<string, () => void> = {
  ...KEY_HANDLERS,
  PageUp: () => moveSelection(-10),
  PageDown: () => moveSelection(10),
  Home: () => moveSelection(-Infinity),
  End: () => moveSelection(Infinity),
  Enter: () => selection.selected && openDecision(selection.selected),
};

function handleKeyDown(event: KeyboardEvent): void {
  const { key, target } = event;
  const isTyping =
    target instanceof HTMLSelectElement || (target === searchInput && key !== "ArrowUp" && key !== "ArrowDown");
  const handler = (target === listElement ? LIST_KEY_HANDLERS : KEY_HANDLERS)[key];
  if (!handler || mainElement.hidden || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  handler();
}

function handleListClick({ target }: MouseEvent): void {
  const decision = target instanceof Element && findDecision(Number(target.closest("li")?.dataset.seq));
  if (decision) openDecision(decision);
}

function handleOverviewClick({ target }: MouseEvent): void {
  const query = target instanceof Element ? target.closest("button")?.dataset.query : undefined;
  if (query === undefined) return;
  applyFilters({ ...NO_FILTERS, query, verdicts: "ask block" });
  getElement("#decisions", HTMLElement).scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", handleKeyDown);
chartElement.addEventListener("pointerdown", (event) => handlePointerDown(event, openDecision));
listElement.addEventListener("click", handleListClick);
listElement.addEventListener("scroll", handleListScroll);
listElement.addEventListener("scroll", scheduleViewStateSave);
for (const [selector, handler] of Object.entries(BUTTON_HANDLERS)) {
  getElement(selector, HTMLButtonElement).addEventListener("click", handler);
}
getElement("#overview", HTMLElement).addEventListener("click", handleOverviewClick);
getElement("#filters", HTMLElement).addEventListener("input", handleFilterInput);
skipIdleCheckbox.addEventListener("input", resetAxis);
narrowScreenQuery.addEventListener("change", () => detailsPanel.togglePopover(false));
addEventListener("scroll", () => mainElement.hidden || scheduleViewStateSave());
addEventListener("resize", () => mainElement.hidden || redrawChart());

createOutcomeChips();
const payload: PagePayload = JSON.parse(getElement("#data", HTMLScriptElement).text);
if (payload.data) showReport(payload.data, history.state ?? (payload.live ? readFragmentState() : undefined));
if (payload.live) startPolling(payload.live, payload.data ? readViewState : undefined);
