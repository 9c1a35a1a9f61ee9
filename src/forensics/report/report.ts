import { readTextFile } from "../../analysis/file-queries.ts";
import { NODE_FILE_SYSTEM } from "../../analysis/file-system.ts";
import { escapeControlCharacters } from "../../presentation/escape.ts";
import { evolve } from "../../projections/evolve.ts";
import type { LedgerSnapshot, ProgressCallback } from "../ledger-snapshot.ts";
import { type FoldSource, rebuildProjections } from "../rebuild-projections.ts";
import type { CandidatePolicy } from "../replay/candidate-policy.ts";
import type { Period } from "../timeline.ts";
import { createQueryContext } from "../why/explanation.ts";
import { createCachedLedger } from "./cached-ledger.ts";
import { listGrants, listTaintedMemory } from "./current-state.ts";
import { selectEvents } from "./event-selection.ts";
import { summarizeReplay } from "./replay-summary.ts";
import type { ReportData } from "./report-data.ts";
import { ReportModelBuilder } from "./report-model.ts";

/** A browser can still open a report of this many events. */
const DEFAULT_MAX_EVENT_COUNT = 250_000;

export interface ReportRequest {
  readonly period: Period;
  /** The report contains at most this many of the period's newest events. */
  readonly maxEventCount?: number;
  /** The policy to compare with, and its display name. */
  readonly candidatePolicy?: CandidatePolicy & { readonly name: string };
  /** Returns the current text of a memory file, in which its tainted lines are located. */
  readonly readFileText?: (path: string) => string | undefined;
}

const readLocalFile = (path: string): string | undefined => readTextFile(NODE_FILE_SYSTEM, path);

/** Builds the report's data in one scan of the log, or in two if `candidatePolicy` has a config. */
export function buildReportData(
  snapshot: LedgerSnapshot,
  { period, maxEventCount = DEFAULT_MAX_EVENT_COUNT, candidatePolicy, readFileText = readLocalFile }: ReportRequest,
  onProgress?: ProgressCallback,
): ReportData {
  const { state } = snapshot;
  const { fromSeq, toSeq, isTruncated, includesEvent } = selectEvents(snapshot, period, maxEventCount);
  const ledger = createCachedLedger(snapshot.ledger, toSeq);
  const context = createQueryContext({ ledger, state }, escapeControlCharacters, readFileText);
  const workspaces = new Set([context.policy.hostEnvironment.workspace]);
  const builder = new ReportModelBuilder(context);
  const logSource = { ledger, profile: state.profile };
  const modelSource: FoldSource = {
    ...logSource,
    wrapFold: (foldState, applyEvent) => (event) => {
      if (event.type === "run") workspaces.add(event.workspace);
      if (includesEvent(event)) builder.addEvent(event, foldState, applyEvent);
      else applyEvent(event);
    },
  };
  // Another config changes how the replay propagates labels, so the model cannot share its state.
  const sharesScan = !candidatePolicy?.config;
  if (!sharesScan) rebuildProjections(modelSource, (foldState) => (event) => evolve(foldState, event), onProgress);
  const replay = summarizeReplay(
    sharesScan ? modelSource : logSource,
    candidatePolicy ?? {},
    includesEvent,
    onProgress,
  );
  return {
    ...builder.buildModel(),
    range: { fromSeq, toSeq, isTruncated, ...builder.timeRange },
    replay: { ...replay, policyName: candidatePolicy && escapeControlCharacters(candidatePolicy.name) },
    taintedMemory: listTaintedMemory(context, workspaces),
    grants: listGrants(context, Date.now()),
  };
}
