import type { DecisionPoint } from "../report-data.ts";
import { drawChart, findNearestDecision, getPlotFraction, type Marker } from "./chart.ts";
import { getChainPoints, report, selection } from "./data.ts";
import { chartElement, getElement, setAttributes } from "./dom.ts";
import { TimeAxis } from "./time-axis.ts";

const MIN_DRAG_DISTANCE_PX = 8;

export type TimeRange = readonly [since: number, until: number];

export const skipIdleCheckbox = getElement("#skip-idle", HTMLInputElement);
const chartView = {
  axis: new TimeAxis([], false),
  /** The user zoomed or panned, so the visible range is part of the view state. */
  isAdjusted: false,
  markers: [] as readonly Marker[],
};

export function redrawChart(): void {
  chartView.markers = drawChart(chartView.axis, selection.listed, selection.selected);
}

/** Builds the axis of `report`, showing `range` or else everything. */
export function buildAxis(range?: TimeRange): void {
  const { since = Date.now(), until = since } = report.range;
  chartView.isAdjusted = range !== undefined;
  chartView.axis = new TimeAxis([since, until, ...report.points.map(({ at }) => at)], skipIdleCheckbox.checked);
  if (range) chartView.axis.fitRange(...range, 1);
  else chartView.axis.fitRange(since, until);
}

export function getAdjustedRange(): TimeRange | undefined {
  return chartView.isAdjusted ? [chartView.axis.getTimestamp(0), chartView.axis.getTimestamp(1)] : undefined;
}

function changeAxis(change: (axis: TimeAxis) => void): void {
  change(chartView.axis);
  chartView.isAdjusted = true;
  redrawChart();
}

export function zoomIn(): void {
  changeAxis((axis) => axis.zoomView(0.5, selection.selected && axis.getFraction(selection.selected.at)));
}

export function zoomOut(): void {
  changeAxis((axis) => axis.zoomView(2));
}

export function zoomToChain(): void {
  const { selected } = selection;
  const [source] = getChainPoints(selected);
  if (source && selected) changeAxis((axis) => axis.fitRange(source.at, selected.at));
}

export function resetAxis(): void {
  buildAxis();
  redrawChart();
}

export function panChart(fraction: number): void {
  changeAxis((axis) => axis.panView(fraction));
}

/** Pans the axis to `decision`, if that is outside the visible range. */
export function panToDecision(decision: DecisionPoint): void {
  const fraction = chartView.axis.getFraction(decision.at);
  if (fraction < 0 || fraction > 1) chartView.axis.panView(fraction - 0.5);
}

/** A drag zooms to the dragged range. A click selects the nearest decision. */
export function handlePointerDown(downEvent: PointerEvent, onSelect: (decision: DecisionPoint) => void): void {
  const getX = ({ clientX }: PointerEvent) => clientX - chartElement.getBoundingClientRect().left;
  const getTimestamp = (x: number) => chartView.axis.getTimestamp(getPlotFraction(x));
  const getDragRange = (event: PointerEvent) => ({
    x: Math.min(getX(downEvent), getX(event)),
    width: Math.abs(getX(downEvent) - getX(event)),
  });
  chartElement.setPointerCapture(downEvent.pointerId);
  chartElement.onpointermove = (event) => setAttributes(getElement("#brush", SVGRectElement), getDragRange(event));
  chartElement.onpointerup = (event) => {
    chartElement.onpointermove = null;
    chartElement.onpointerup = null;
    const { x, width } = getDragRange(event);
    if (width > MIN_DRAG_DISTANCE_PX) {
      return changeAxis((axis) => axis.fitRange(getTimestamp(x), getTimestamp(x + width)));
    }
    const position = { x: getX(event), y: event.clientY - chartElement.getBoundingClientRect().top };
    const decision = findNearestDecision(chartView.markers, position);
    if (decision) onSelect(decision);
  };
}
