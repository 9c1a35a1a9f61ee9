import { DAY_MS } from "../common/duration.ts";
import { readNewestEvents } from "../forensics/ledger-snapshot.ts";
import { findPeriodRanges } from "../forensics/timeline.ts";
import { formatDuration } from "../presentation/format.ts";
import { formatSize } from "../presentation/sizes.ts";
import { pendingErasureTable } from "../projections/erasures.ts";
import { deferredCallTable, grantTable, isGrantActive } from "../projections/grants.ts";
import { EMPTY_VERDICT_COUNTS, firstLiveRunTable, verdictCountTable } from "../projections/indexes.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { getEffectiveLabels, type Session, sessionTable } from "../projections/sessions.ts";
import { settingsTable } from "../projections/settings.ts";
import { formatDecisionLine } from "./grants.ts";
import { checkLedger } from "./health.ts";
import { type CommandContext, formatBullets, type Subcommand } from "./subcommand.ts";

/** With more sessions than this, only those of as many recent runs are counted. */
const MAX_COUNTED_SESSIONS = 200;
const GROWTH_PERIOD_MS = 7 * DAY_MS;
/** Free space below this fraction of the file, or below this size, is not worth a compaction. */
const MIN_REPORTED_FREE_FRACTION = 0.25;
const MIN_REPORTED_FREE_BYTES = 10 * 2 ** 20;

function listRecentSessions(context: CommandContext): (Session | undefined)[] {
  const keys = new Set(readNewestEvents(context, "run", MAX_COUNTED_SESSIONS).map(({ session }) => session));
  return [...keys].map((key) => context.state.get(sessionTable, key)).filter(Boolean);
}

function formatImportedCounts({ history }: ReadonlyProjections): string[] {
  const verdicts = history.get(verdictCountTable)?.verdicts;
  if (!verdicts) return [];
  const { allow, ask, block } = verdicts;
  return [`Imported calls: ${allow + ask + block}. It would have asked ${ask} and blocked ${block}.`];
}

/** Estimates the growth from the last week's share of all events. It needs a day of history. */
function formatGrowth(context: CommandContext, usedBytes: number): string {
  const { ledger, state, at } = context;
  const since = Math.max(at - GROWTH_PERIOD_MS, state.get(firstLiveRunTable) ?? at);
  if (at - since < DAY_MS) return "";
  const eventCount = findPeriodRanges(context, { since }).reduce((sum, [from, to]) => sum + to - from + 1, 0);
  return `, growing by about ${formatSize((usedBytes * eventCount * DAY_MS) / ledger.head.seq / (at - since))} a day`;
}

function formatStorage(context: CommandContext): string {
  const { ledger, state } = context;
  const [sizeBytes, usedBytes] = [ledger.getSizeBytes(), ledger.getUsedBytes()];
  const freeBytes = sizeBytes - usedBytes;
  return [
    `Storage: ${ledger.head.seq} events, ${formatSize(sizeBytes)}${formatGrowth(context, usedBytes)}.`,
    freeBytes > Math.max(MIN_REPORTED_FREE_BYTES, sizeBytes * MIN_REPORTED_FREE_FRACTION) &&
      `\`provenance-guard compact\` would return ${formatSize(freeBytes)}.`,
    state.entries(pendingErasureTable).some(Boolean) && "A forgotten session is not yet erased from the file.",
  ]
    .filter(Boolean)
    .join(" ");
}

function formatStatus(context: CommandContext): string {
  const { effectivePolicy, at, command, state } = context;
  const remainingPauseMs = (state.get(settingsTable)?.pause?.until ?? 0) - at;
  const isTainted = (session: Parameters<typeof getEffectiveLabels>[0]): boolean =>
    getEffectiveLabels(session).some((label) => effectivePolicy.policy.isUntrustedOrigin(label));
  const sessions = state
    .entries(sessionTable)
    .take(MAX_COUNTED_SESSIONS + 1)
    .map(([, session]) => session)
    .toArray();
  const isSample = sessions.length > MAX_COUNTED_SESSIONS;
  const sessionTaintFlags = (isSample ? listRecentSessions(context) : sessions).map(isTainted);
  const { verdicts, shadowed, lastShadowed } = state.get(verdictCountTable) ?? EMPTY_VERDICT_COUNTS;
  const deferredCount = Array.from(state.entries(deferredCallTable)).length;
  const failedCheckNames = [...(command.checks ?? []), checkLedger(context)]
    .filter(({ finding }) => finding)
    .map(({ name }) => name);
  const shadowLines = [
    `Would have asked ${shadowed.ask} and blocked ${shadowed.block}${lastShadowed.length > 0 ? ", most recently:" : "."}`,
    ...formatBullets(lastShadowed.toReversed().map((seq) => formatDecisionLine(context, seq))),
  ];
  return [
    `Mode: ${remainingPauseMs > 0 && effectivePolicy.mode === "shadow" ? `paused for ${formatDuration(remainingPauseMs)} more` : effectivePolicy.mode}. Preset: ${effectivePolicy.preset}.`,
    `This session is ${isTainted(state.get(sessionTable, command.session)) ? "tainted (`/guard trust` says by what)" : "clean"}.`,
    `Sessions${isSample ? ` of the last ${MAX_COUNTED_SESSIONS} runs` : ""}: ${sessionTaintFlags.length}, of which ${sessionTaintFlags.filter(Boolean).length} tainted.`,
    `Decisions: ${verdicts.allow + shadowed.ask + shadowed.block} allowed, ${verdicts.ask - shadowed.ask} asked, ${verdicts.block - shadowed.block} blocked.`,
    ...(effectivePolicy.mode === "shadow" ? shadowLines : []),
    `Grants: ${Array.from(state.entries(grantTable)).filter(([, grant]) => isGrantActive(grant, at)).length}.${deferredCount > 0 ? ` Waiting for \`/guard allow\`: ${deferredCount}.` : ""}`,
    ...formatImportedCounts(state),
    formatStorage(context),
    failedCheckNames.length > 0
      ? `Failing checks: ${failedCheckNames.join(", ")}. See \`/guard doctor\`.`
      : "All checks pass.",
  ].join("\n");
}

export const STATUS_SUBCOMMANDS: Record<string, Subcommand> = {
  status: { usage: "status", description: "mode, counts and storage", execute: formatStatus },
};
