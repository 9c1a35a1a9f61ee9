import { isConfidentialityLabel } from "../projections/labels.ts";
import { getOutgoingLabels, sessionTable } from "../projections/sessions.ts";
import { readEventOfType } from "../storage/ledger.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import type { LedgerContext } from "./run-context.ts";

/**
 * The `write` events of the `paths` that the sandboxed command `call` may have changed before a crash. Its session may
 * have been reset since, so the crash is an origin of its own.
 */
export function buildInterruptedWriteEvents(
  call: number,
  paths: readonly string[],
  { ledger, state }: LedgerContext,
): AnalyzedEvent<"write">[] {
  const session = readEventOfType(ledger, "call", call)?.session;
  const labels = session === undefined ? [] : getOutgoingLabels(state.get(sessionTable, session));
  const inherited = labels.filter((label) => !isConfidentialityLabel(label));
  return paths.map((path) => ({
    type: "write",
    session,
    cause: call,
    path,
    how: "whole",
    inherited,
    origins: [{ class: "interrupted", key: "" }],
  }));
}
