import type { SuppliedValues } from "../events/event.ts";
import { extractValueFingerprints } from "../evidence/extract-content.ts";
import { listLabelledDescendants } from "../projections/files.ts";
import { createSession } from "../projections/sessions.ts";
import { EvidenceIndexCache, SessionEvidence } from "../provenance/evidence-index.ts";
import { findSessionEpoch } from "../provenance/session-sources.ts";
import { limitSuppliedValues, listWrittenValues, ValueTracer } from "../provenance/value-tracer.ts";
import type { LedgerContext, RunContext } from "./run-context.ts";

const MAX_TRACED_CHARS = 20_000;
const MAX_EXAMINED_WRITES = 1_000;

/** The `supplied` field of a tool's write that adds `addedText`. */
export function traceWrittenText(addedText: string, { key, provenance }: RunContext): SuppliedValues | undefined {
  if (!provenance.session?.latestUntrustedLabel) return undefined;
  const fingerprints = extractValueFingerprints(key, addedText.slice(0, MAX_TRACED_CHARS));
  return limitSuppliedValues(provenance.tracer.listSuppliedValues(fingerprints));
}

/**
 * The `supplied` field of a write that the host began at event `seq`. It draws on `session`, which may have been reset
 * since, or else on the memory files of `workspace`.
 */
export function traceMemoryText(
  addedText: string,
  { seq, session, workspace }: { seq: number; session?: string; workspace: string },
  context: LedgerContext,
): SuppliedValues | undefined {
  const { key, state, ledger, at } = context;
  const fingerprints = extractValueFingerprints(key, addedText.slice(0, MAX_TRACED_CHARS));
  if (session === undefined) {
    const writes = listLabelledDescendants(state, `${workspace}/${state.profile.workspace.memoryDirectory}`)
      .flatMap(([, { writeLabels }]) => writeLabels.map((writeLabel) => writeLabel.seq))
      .sort((a, b) => a - b)
      .slice(-MAX_EXAMINED_WRITES)
      .flatMap((writeSeq) => ledger.readEvent(writeSeq) ?? []);
    return limitSuppliedValues(listWrittenValues(writes, fingerprints));
  }
  const cache = new EvidenceIndexCache(state, ledger);
  const evidence = new SessionEvidence(cache, createSession({ seq: findSessionEpoch(context, session, seq), at }));
  return limitSuppliedValues(new ValueTracer(cache, evidence).listSuppliedValues(fingerprints));
}
