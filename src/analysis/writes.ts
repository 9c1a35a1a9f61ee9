import type { Action, ActionByKind } from "../events/action.ts";
import type { MatchedWrites } from "../events/event.ts";
import { pendingCallTable } from "../projections/calls.ts";
import { CREDENTIALS_ORIGIN, isConfidentialityLabel, type Labels } from "../projections/labels.ts";
import { type CompletedCall, computeDeclaredChanges } from "./declared-writes.ts";
import { listFileReads } from "./file-reads.ts";
import { findInheritedLabels } from "./input-labels.ts";
import type { FileChange, NewWriteEvent } from "./line-diff.ts";
import { attributeRead } from "./read-attribution.ts";
import type { RunContext } from "./run-context.ts";
import { scanUndeclaredWrites } from "./undeclared-writes.ts";

/** The labels of the data that a call read, which flow into the files that it wrote. */
interface CallInput {
  readonly matchedWrites: MatchedWrites;
  readonly inheritedLabels: Labels;
  readonly hasCredentials: boolean;
}

interface DetectedWrite {
  readonly change: FileChange;
  /** Absent for an undeclared write. */
  readonly action?: ActionByKind<"write">;
}

function readsCredentials(action: Action): boolean {
  if (action.kind === "consult") return action.of === "credentials";
  return action.kind === "read" && action.privacy === "credentials" && action.depth !== "names";
}

/** Whether the files that `call` wrote can receive a label, from `input` or from its session. */
function canPropagateLabels(call: CompletedCall, input: CallInput, { state }: RunContext): boolean {
  if (input.matchedWrites.length > 0 || input.inheritedLabels.length > 0) return true;
  return state.get(pendingCallTable, call.seq)?.labels?.some((label) => !isConfidentialityLabel(label)) ?? false;
}

/** Whether the call's input can reach the file. A copy has its own source, and metadata has no content. */
function receivesInput({ change, action }: DetectedWrite): boolean {
  return change.how !== "delete" && !action?.from && action?.how !== "meta";
}

/** Whether the session created the file, and so may delete it. Moving a file does not create it. */
function isCreation({ change, action }: DetectedWrite): boolean {
  return action?.fresh === true && action.how !== "move" && change.how !== "delete";
}

function buildWriteEvent(write: DetectedWrite, input: CallInput, session: string, callSeq: number): NewWriteEvent {
  const { change, action } = write;
  const hasInput = receivesInput(write);
  const matchedWrites = [...(change.returned ?? []), ...(hasInput ? input.matchedWrites : [])];
  const origins = [...(change.origins ?? [])];
  if (hasInput && input.hasCredentials && action) origins.push(CREDENTIALS_ORIGIN);
  return {
    ...change,
    type: "write",
    session,
    cause: callSeq,
    returned: matchedWrites.length > 0 ? matchedWrites : undefined,
    inherited: hasInput && input.inheritedLabels.length > 0 ? input.inheritedLabels : change.inherited,
    origins: origins.length > 0 ? origins : undefined,
    created: isCreation(write) || undefined,
  };
}

/** The `write` events of a completed `call`. */
export function buildWriteEvents(call: CompletedCall, context: RunContext): NewWriteEvent[] {
  const { actions } = call;
  if (!actions.some(({ kind }) => kind === "write" || kind === "run")) return [];
  const input: CallInput = {
    matchedWrites: attributeRead(context, listFileReads(actions)).matchedWrites,
    inheritedLabels: findInheritedLabels(context, call.inputLabels),
    hasCredentials: actions.some(readsCredentials),
  };
  const writes = actions.flatMap((action): DetectedWrite[] =>
    action.kind === "write" ? computeDeclaredChanges(action, call, context).map((change) => ({ change, action })) : [],
  );
  if (!call.isTracked && canPropagateLabels(call, input, context)) {
    const declaredPaths = new Set(writes.map(({ change }) => change.path));
    for (const change of scanUndeclaredWrites(call, context, declaredPaths)) writes.push({ change });
  }
  // Deletions come last, since the other events refer to the labels that a deletion removes.
  return writes
    .sort((a, b) => Number(a.change.how === "delete") - Number(b.change.how === "delete"))
    .map((write) => buildWriteEvent(write, input, context.provenance.run.session, call.seq));
}
