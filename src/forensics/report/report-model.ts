import type { RecordedEvent } from "../../events/event.ts";
import { getRuleReason } from "../../policy/rules/index.ts";
import { escapeControlCharacters } from "../../presentation/escape.ts";
import { getJobName } from "../../presentation/job-names.ts";
import type { Labels } from "../../projections/labels.ts";
import { type ReadonlyProjections, selectState } from "../../projections/projection-store.ts";
import { runTable } from "../../projections/runs.ts";
import { getEffectiveLabels, sessionTable } from "../../projections/sessions.ts";
import { getEventSession } from "../ledger-snapshot.ts";
import { buildProvenanceStep, findProvenancePath, formatChainSource, type QueryContext } from "../why/explanation.ts";
import { describeDecision } from "./decision-point.ts";
import type { DecisionPoint, Lane, ReportModel, TimelinePoint } from "./report-data.ts";

interface IndexedLane extends Lane {
  readonly index: number;
  jobName?: string;
  /** The labels from which `taintIntervals` was last updated. */
  labels?: Labels;
}

/** Collects the model during a fold of the log, so that it sees each session's labels as of each event. */
export class ReportModelBuilder {
  /** The earliest and the latest timestamp of the added events. */
  readonly timeRange: { since?: number; until?: number } = {};
  readonly #context: QueryContext;
  readonly #lanes = new Map<string, IndexedLane>();
  readonly #points = new Map<number, TimelinePoint | DecisionPoint>();
  readonly #chains = new Map<string, { index: number; source: string; seqs: readonly number[] }>();
  readonly #crossSessionEdges = new Map<string, [number, number]>();
  readonly #reasonsByRule = new Map<string, string>();

  constructor(context: QueryContext) {
    this.#context = context;
  }

  /** Imported events have their own labels, and so their own lanes. */
  #getLane(event: RecordedEvent): IndexedLane {
    const session = getEventSession(event) ?? "the host";
    return this.#lanes.getOrInsertComputed(event.imported ? `${session} (imported)` : session, (name) => ({
      index: this.#lanes.size,
      name: escapeControlCharacters(name),
      taintIntervals: [],
    }));
  }

  #addPoint(seq: number): TimelinePoint | undefined {
    const event = this.#points.has(seq) ? undefined : this.#context.ledger.readEvent(seq);
    if (event) {
      const { at, says } = buildProvenanceStep(this.#context, event);
      this.#points.set(seq, { seq, at, laneIndex: this.#getLane(event).index, description: says });
    }
    return this.#points.get(seq);
  }

  #addChain(provenancePath: readonly number[]): number {
    const existing = this.#chains.get(provenancePath.join());
    if (existing) return existing.index;
    const steps = provenancePath.flatMap((seq) => this.#addPoint(seq) ?? []);
    steps.forEach((step, index) => {
      const previous = steps[index - 1];
      if (previous && previous.laneIndex !== step.laneIndex)
        this.#crossSessionEdges.set(`${previous.seq} ${step.seq}`, [previous.seq, step.seq]);
    });
    const chainIndex = this.#chains.size;
    this.#chains.set(provenancePath.join(), {
      index: chainIndex,
      source: formatChainSource(this.#context, provenancePath),
      seqs: steps.map(({ seq }) => seq),
    });
    return chainIndex;
  }

  #addDecision(decision: RecordedEvent<"decision">, state: ReadonlyProjections): void {
    const { seq, session, run, rule, call } = decision;
    const labels = getEffectiveLabels(state.get(sessionTable, session));
    const provenancePath = findProvenancePath(this.#context, decision, labels).filter((stepSeq) => stepSeq !== call);
    const lane = this.#getLane(decision);
    const jobId = state.get(runTable, run)?.job;
    const jobName = jobId && escapeControlCharacters(getJobName(this.#context, jobId) ?? jobId);
    if (jobId && session.includes(jobId)) lane.jobName = jobName;
    const point = describeDecision(this.#context, decision);
    this.#reasonsByRule.getOrInsertComputed(point.rule, () => escapeControlCharacters(getRuleReason(rule)));
    const chainIndex = provenancePath.length > 0 ? this.#addChain(provenancePath) : undefined;
    this.#points.set(seq, Object.assign(point, { laneIndex: lane.index, jobName, chainIndex }));
  }

  /** A call for which the owner granted a permission is not an attack, and needs no remediation. */
  #applyGrant({ decision }: RecordedEvent<"grant">): void {
    const point = this.#points.get(decision);
    if (point) this.#points.set(decision, { ...point, isSuspectedAttack: undefined, remediation: undefined });
  }

  /** Opens or closes a taint interval of the session of `event`, given its labels `before` and `after` it. */
  #updateLabels(event: RecordedEvent, before: Labels, after: Labels): void {
    const lane = this.#getLane(event);
    if (lane.labels === after) return;
    lane.labels = after;
    const untrustedLabels = after.filter((label) => this.#context.policy.isUntrustedOrigin(label));
    const { taintIntervals } = lane;
    const openInterval = taintIntervals.at(-1)?.length === 1 ? taintIntervals.at(-1) : undefined;
    if (untrustedLabels.length > 0 && !openInterval) taintIntervals.push([event.at]);
    if (untrustedLabels.length === 0) openInterval?.push(event.at);
    for (const label of untrustedLabels) if (!before.includes(label)) this.#addChain(label.trail);
  }

  /** Adds `event` with the earlier steps of its chain, and calls `applyEvent`, which must fold it into `foldState`. */
  addEvent(event: RecordedEvent, foldState: ReadonlyProjections, applyEvent: (event: RecordedEvent) => void): void {
    const { at } = event;
    this.timeRange.since = Math.min(this.timeRange.since ?? at, at);
    this.timeRange.until = Math.max(this.timeRange.until ?? at, at);
    if (event.type === "grant") this.#applyGrant(event);
    const session = getEventSession(event);
    if (session === undefined) return applyEvent(event);
    const state = selectState(foldState, event);
    const before = state.get(sessionTable, session);
    if (event.type === "decision") this.#addDecision(event, state);
    applyEvent(event);
    const after = state.get(sessionTable, session);
    if (after) this.#updateLabels(event, before?.labels ?? [], after.labels);
  }

  buildModel(): ReportModel {
    return {
      lanes: Array.from(this.#lanes.values(), ({ name, jobName, taintIntervals }) => ({
        name,
        jobName,
        taintIntervals,
      })),
      points: [...this.#points.values()].sort((a, b) => a.at - b.at || a.seq - b.seq),
      chains: Array.from(this.#chains.values(), ({ source, seqs }) => ({ source, seqs })),
      crossSessionEdges: [...this.#crossSessionEdges.values()],
      reasonsByRule: Object.fromEntries(this.#reasonsByRule),
    };
  }
}
