import type { DecisionPoint, Lane, ReplayDifference, ReportData, TimelinePoint } from "../report-data.ts";

interface IndexedReport extends ReportData {
  readonly pointsBySeq: ReadonlyMap<number, TimelinePoint>;
  readonly differencesBySeq: ReadonlyMap<number, ReplayDifference>;
  /** Newest first. */
  readonly decisions: readonly DecisionPoint[];
}

/** `setReport` assigns it before anything is drawn. */
export let report: IndexedReport;

export const selection: {
  /** The decisions that pass the filters, in list order. */
  listed: readonly DecisionPoint[];
  selected?: DecisionPoint;
} = { listed: [] };

export function setReport(data: ReportData): void {
  report = {
    ...data,
    pointsBySeq: new Map(data.points.map((point) => [point.seq, point])),
    differencesBySeq: new Map(data.replay.differences.map((difference) => [difference.seq, difference])),
    decisions: data.points.filter(isDecision).reverse(),
  };
}

export function isDecision(point: TimelinePoint): point is DecisionPoint {
  return "verdict" in point;
}

export function findDecision(seq: number | undefined): DecisionPoint | undefined {
  const point = report.pointsBySeq.get(seq ?? 0);
  return point && isDecision(point) ? point : undefined;
}

export function getLane({ laneIndex }: TimelinePoint): Lane {
  return report.lanes[laneIndex] ?? { name: "", taintIntervals: [] };
}

/** The name of the lane's job, or else its session key. */
export function getLaneLabel({ name, jobName }: Lane): string {
  return jobName ? `job ${jobName}` : name;
}

export function getChain({ chainIndex }: DecisionPoint): ReportData["chains"][number] | undefined {
  return chainIndex === undefined ? undefined : report.chains[chainIndex];
}

/** Returns the points from the source of `decision` to `decision` itself. */
export function getChainPoints(decision: DecisionPoint | undefined): TimelinePoint[] {
  if (!decision) return [];
  const seqs = getChain(decision)?.seqs ?? [];
  return [...seqs.flatMap((seq) => report.pointsBySeq.get(seq) ?? []), decision];
}
