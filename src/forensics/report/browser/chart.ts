import type { DecisionPoint, Lane, TimelinePoint } from "../report-data.ts";
import { getChainPoints, getLaneLabel, isDecision, report } from "./data.ts";
import { chartElement, clamp, createSvg, setAttributes } from "./dom.ts";
import { formatCount, getTone } from "./format.ts";
import type { TimeAxis } from "./time-axis.ts";

const GUTTER_WIDTH_PX = 200;
/** Below this width there is no gutter, and each name is drawn above its lane. */
const MIN_WIDTH_WITH_GUTTER_PX = 600;
const MARGIN_PX = 12;
const HEADER_HEIGHT_PX = 28;
const BADGE_SIZE_PX = 22;
const MAX_ROW_COUNT = 10;
const MAX_OPAQUE_ARROW_COUNT = 24;
const MAX_LANE_NAME_CHARS = 25;
const MAX_TALL_ROW_COUNT = 5;
const MIN_TICK_SPACING_PX = 130;
const HIT_RADIUS_PX = 10;
const NON_ALLOW_WEIGHT = 200;
const SELECTED_CHAIN_WEIGHT = 1e9;

interface Position {
  readonly x: number;
  readonly y: number;
}

export interface Marker extends Position {
  readonly decision: DecisionPoint;
}

interface Layout {
  readonly width: number;
  /** The x coordinate at which the plot starts. */
  readonly left: number;
  readonly height: number;
  readonly rows: readonly Lane[];
  getX(at: number): number;
  getY(rowIndex: number): number;
  getPosition(point: TimelinePoint): Position;
}

/** SVG path data by marker kind, in drawing order. */
const MARKER_PATHS = {
  allow: ({ x, y }: Position) => `M${x - 1} ${y - 5}h2v10h-2z`,
  unenforced: ({ x, y }: Position) => `M${x} ${y - 5}l5 5l-5 5l-5-5z`,
  ask: ({ x, y }: Position) => `M${x} ${y - 6}l6 6l-6 6l-6-6z`,
  stopped: ({ x, y }: Position) => `M${x - 5.5} ${y}a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0z`,
  block: ({ x, y }: Position) => `M${x - 5} ${y - 5}h10v10h-10z`,
  changed: ({ x, y }: Position) => `M${x - 3.5} ${y + 13}l3.5-5l3.5 5z`,
};

function getPlotLeft(width: number): number {
  return width < MIN_WIDTH_WITH_GUTTER_PX ? MARGIN_PX : GUTTER_WIDTH_PX;
}

function truncateName(name: string): string {
  const halfLength = (MAX_LANE_NAME_CHARS - 1) / 2;
  return name.length > MAX_LANE_NAME_CHARS ? `${name.slice(0, halfLength)}…${name.slice(-halfLength)}` : name;
}

/** Ranks lanes by the selected chain, then by prompts and blocks. Lanes past `MAX_ROW_COUNT` share the last row. */
function computeLayout(axis: TimeAxis, points: readonly TimelinePoint[], chain: readonly TimelinePoint[]): Layout {
  const weights = new Map<number, number>();
  const getWeight = (laneIndex: number) => weights.get(laneIndex) ?? 0;
  const addWeight = ({ laneIndex }: TimelinePoint, weight: number) =>
    weights.set(laneIndex, getWeight(laneIndex) + weight);
  for (const point of points) addWeight(point, isDecision(point) && point.verdict !== "allow" ? NON_ALLOW_WEIGHT : 1);
  for (const point of chain) addWeight(point, SELECTED_CHAIN_WEIGHT);
  const rankedLanes = [...weights.keys()].sort((a, b) => getWeight(b) - getWeight(a));
  const topLanes = rankedLanes.filter((lane) => getWeight(lane) >= points.length / 100).slice(0, MAX_ROW_COUNT - 1);
  const laneIndexes = (rankedLanes.length > MAX_ROW_COUNT ? topLanes : rankedLanes).toSorted((a, b) => a - b);
  const rows = laneIndexes.flatMap((laneIndex) => report.lanes[laneIndex] ?? []);
  const mergedCount = rankedLanes.length - laneIndexes.length;
  if (mergedCount > 0) rows.push({ name: formatCount(mergedCount, "other session"), taintIntervals: [] });

  const width = chartElement.clientWidth;
  const left = getPlotLeft(width);
  const rowHeight = rows.length > MAX_TALL_ROW_COUNT && left === GUTTER_WIDTH_PX ? 34 : 48;
  const getX = (at: number) => Math.round(left + axis.getFraction(at) * (width - left));
  const getY = (rowIndex: number) => HEADER_HEIGHT_PX + (rowIndex + 0.5) * rowHeight;
  const getPosition = ({ at, laneIndex }: TimelinePoint) => {
    const rowIndex = laneIndexes.indexOf(laneIndex);
    return { x: getX(at), y: getY(rowIndex >= 0 ? rowIndex : laneIndexes.length) };
  };
  return {
    width,
    left,
    height: HEADER_HEIGHT_PX + Math.max(rows.length, 1) * rowHeight + 6,
    rows,
    getX,
    getY,
    getPosition,
  };
}

/** Returns SVG path data that ends `gapPx` before `to`, which leaves room for the arrowhead. */
function buildCurvePath(from: Position, to: Position, gapPx: number): string {
  if (from.y === to.y) return `M${from.x} ${from.y}H${to.x - gapPx}`;
  const endY = to.y - Math.sign(to.y - from.y) * gapPx;
  return `M${from.x} ${from.y}C${from.x} ${(from.y + to.y) / 2} ${to.x} ${from.y} ${to.x} ${endY}`;
}

function createArrowhead(id: string): Element {
  const size = { viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  return createSvg("marker", { id, orient: "auto", ...size }, createSvg("path", { d: "M0 0L8 4L0 8z" }));
}

/** Creates a numbered badge for each point. Badges are spaced so that none overlaps another or leaves the plot. */
function createChainHighlight(chain: readonly TimelinePoint[], { width, left, getPosition }: Layout): Element[] {
  const spacingPx = BADGE_SIZE_PX + 8;
  const badges = chain.map((point) => ({ ...getPosition(point), tone: isDecision(point) ? getTone(point) : "" }));
  let minX = left + BADGE_SIZE_PX / 2 + 2;
  for (const badge of badges) {
    badge.x = Math.max(badge.x, minX);
    minX = badge.x + spacingPx;
  }
  let maxX = width + BADGE_SIZE_PX / 2 - spacingPx;
  for (const badge of badges.toReversed()) {
    badge.x = Math.min(badge.x, maxX);
    maxX = badge.x - spacingPx;
  }
  const connectors = badges.flatMap((badge, index) => {
    const previous = badges[index - 1];
    return previous ? createSvg("path", { d: buildCurvePath(previous, badge, 11), class: "highlight" }) : [];
  });
  const circles = badges.map(({ x, y, tone }, index) =>
    createSvg(
      "g",
      { class: `badge ${tone}` },
      createSvg("circle", { cx: x, cy: y, r: 10 }),
      createSvg("text", { x, y }, String(index + 1)),
    ),
  );
  return [...connectors, ...circles];
}

function createLaneRows({ rows, width, left, getX, getY }: Layout): Element[] {
  const getClampedX = (at: number) => clamp(getX(at), left, width);
  return rows.flatMap((lane, rowIndex) => {
    const { name, taintIntervals } = lane;
    const y = getY(rowIndex);
    const label = truncateName(getLaneLabel(lane));
    const labelY = left === GUTTER_WIDTH_PX ? y : y - 19;
    const bands = taintIntervals.map(
      ([start, end]) => `M${getClampedX(start)} ${y - 11}H${end ? getClampedX(end) : width}v22H${getClampedX(start)}z`,
    );
    return [
      createSvg("path", { class: "lane", d: `M${left} ${y}H${width}` }),
      createSvg("path", { class: "tainted", d: bands.join("") }),
      createSvg("text", { class: "name", x: MARGIN_PX, y: labelY }, label, createSvg("title", {}, name)),
    ];
  });
}

function createGridLines(axis: TimeAxis, { width, left, height }: Layout): Element[] {
  const plotWidth = width - left;
  return axis.computeTicks(Math.max(2, Math.floor(plotWidth / MIN_TICK_SPACING_PX))).flatMap(({ fraction, label }) => {
    const x = left + fraction * plotWidth;
    return [
      createSvg("path", { class: "grid", d: `M${x} 8V${height}` }),
      createSvg("text", { class: "tick", x: x + 5, y: 18 }, label),
    ];
  });
}

function createEdgeArrows(isVisible: (point: TimelinePoint) => boolean, { width, left, getPosition }: Layout): Element {
  const paths = new Map<string, string>();
  for (const [fromSeq, toSeq] of report.crossSessionEdges) {
    const [source, target] = [report.pointsBySeq.get(fromSeq), report.pointsBySeq.get(toSeq)];
    if (!source || !target || !isVisible(target)) continue;
    const [from, to] = [getPosition(source), getPosition(target)];
    if (from.y === to.y) continue;
    // A month has thousands of edges, so those that connect the same rows within 48 px share one arrow.
    const path = buildCurvePath({ x: clamp(from.x, left, width), y: from.y }, to, 6);
    paths.set(`${from.y} ${to.y} ${Math.round(to.x / 48)}`, path);
  }
  const arrows = Array.from(paths.values(), (d) => createSvg("path", { class: "crossing", d }));
  return createSvg("g", { class: paths.size > MAX_OPAQUE_ARROW_COUNT ? "dense" : "" }, arrows);
}

/** Groups the markers of `decisions` by kind, with at most one of a kind for every few pixels of a row. */
function groupMarkers(decisions: readonly DecisionPoint[], { width, getPosition }: Layout): Map<string, Marker[]> {
  const bucketsByKind = new Map(Object.keys(MARKER_PATHS).map((kind) => [kind, new Map<number, Marker>()]));
  for (const decision of decisions) {
    const { x, y } = getPosition(decision);
    const addMarker = (kind: string) =>
      bucketsByKind.get(kind)?.set(y * width + Math.round(x / (kind === "allow" ? 4 : 7)), { x, y, decision });
    addMarker(getTone(decision));
    if (report.differencesBySeq.has(decision.seq)) addMarker("changed");
  }
  return new Map(Array.from(bucketsByKind, ([kind, buckets]) => [kind, [...buckets.values()]]));
}

/** Redraws the chart, and returns the markers that it drew. Only the decisions in `listed` get one. */
export function drawChart(axis: TimeAxis, listed: readonly DecisionPoint[], selected?: DecisionPoint): Marker[] {
  const [since, until] = [axis.getTimestamp(0), axis.getTimestamp(1)];
  const isVisible = ({ at }: TimelinePoint) => at >= since && at <= until;
  const visiblePoints = report.points.filter(isVisible);
  const chain = getChainPoints(selected);
  const layout = computeLayout(axis, visiblePoints, chain);
  const markersByKind = groupMarkers(listed.filter(isVisible), layout);
  const layers = Object.entries(MARKER_PATHS).map(([kind, buildPath]) => {
    const markers = markersByKind.get(kind) ?? [];
    return { markers, element: createSvg("path", { class: kind, d: markers.map(buildPath).join("") }) };
  });

  setAttributes(chartElement, { height: layout.height });
  chartElement.replaceChildren(
    createSvg("defs", {}, createArrowhead("head"), createArrowhead("highlight-head")),
    ...createGridLines(axis, layout),
    ...createLaneRows(layout),
    createEdgeArrows(isVisible, layout),
    ...layers.map(({ element }) => element),
    ...createChainHighlight(chain, layout),
    createSvg("rect", { id: "brush", y: HEADER_HEIGHT_PX, height: layout.height - HEADER_HEIGHT_PX, width: 0 }),
  );
  return layers.flatMap(({ markers }) => markers);
}

export function getPlotFraction(x: number): number {
  const width = chartElement.clientWidth;
  return (x - getPlotLeft(width)) / (width - getPlotLeft(width));
}

/** Finds the decision nearest to a position. Prompts and blocks take priority over adjacent allowed calls. */
export function findNearestDecision(markers: readonly Marker[], { x, y }: Position): DecisionPoint | undefined {
  const getDistance = (marker: Marker) =>
    Math.hypot(marker.x - x, marker.y - y) - (marker.decision.verdict === "allow" ? 0 : 5);
  const nearMarkers = markers.filter((marker) => getDistance(marker) < HIT_RADIUS_PX);
  return nearMarkers.sort((a, b) => getDistance(a) - getDistance(b))[0]?.decision;
}
