import { statfsSync } from "node:fs";
import type { HealthCheck } from "../analysis/host-port.ts";
import type { HostProfile } from "../common/host-profile.ts";
import type { LedgerSnapshot } from "../forensics/ledger-snapshot.ts";
import { getErrorMessage } from "../guard/fail-closed.ts";
import { ConfigError } from "../policy/config.ts";
import { escapeControlCharacters, toCodeSpan } from "../presentation/escape.ts";
import { getAncestorLabels } from "../projections/files.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { settingsTable } from "../projections/settings.ts";
import { LedgerError } from "../storage/errors.ts";
import { readAnchor } from "../storage/ledger-directory.ts";
import { MAX_PATH_CHARS, type Subcommand } from "./subcommand.ts";

const MIN_FREE_DISK_BYTES = 100 * 2 ** 20;
const MAX_CHECKED_EVENTS = 1_000;
const MAX_ERROR_CHARS = 600;

/** Returns the failed check that describes `error`, which prevents the guard from working. */
export function createOutageCheck(error: unknown, { wording }: HostProfile): HealthCheck {
  if (error instanceof LedgerError)
    return {
      name: "Ledger",
      finding: `${escapeControlCharacters(error.detail)} Calls with effects are blocked.`,
      fix: error.remediation,
    };
  if (!(error instanceof ConfigError))
    return {
      name: "Guard",
      finding: `An internal error occurred: ${toCodeSpan(getErrorMessage(error), MAX_ERROR_CHARS)}`,
      fix: "The Gateway's log has its stack trace.",
    };
  return {
    name: "Config",
    finding: `${toCodeSpan(getErrorMessage(error), MAX_ERROR_CHARS)} Calls with effects are blocked.`,
    fix: `Correct ${wording.configLocation}.`,
  };
}

/** A ledger that replaces another labels the root directory, until the owner trusts the workspace. */
function checkEarlierLabels(state: ReadonlyProjections): HealthCheck {
  const workspace = state.get(settingsTable)?.policy.places.workspace ?? "";
  if (
    !getAncestorLabels(state, `${workspace}/${state.profile.workspace.memoryDirectory}`).some(
      ({ path }) => path === "/",
    )
  )
    return { name: "Ledger" };
  return {
    name: "Ledger",
    finding: "An earlier ledger was deleted or set aside, so every file from before then counts as untrusted.",
    fix: "Restore that ledger, or look through your memory and instruction files and then use `/guard trust .`",
  };
}

/** Checks the key, the anchor, the newest events and free space. `provenance-guard verify` checks the whole log. */
export function checkLedger({ ledger, state }: LedgerSnapshot): HealthCheck {
  try {
    readAnchor(ledger.directory, ledger.key);
    ledger.checkChain(Math.max(1, ledger.head.seq - MAX_CHECKED_EVENTS));
    const { bavail, bsize } = statfsSync(ledger.directory);
    if (bavail * bsize >= MIN_FREE_DISK_BYTES) return checkEarlierLabels(state);
    return {
      name: "Ledger",
      finding: "Its disk has under 100 MB free, and calls with effects are blocked once it is full.",
      fix: `Free some space for ${toCodeSpan(ledger.directory, MAX_PATH_CHARS)}.`,
    };
  } catch (error) {
    return {
      name: "Ledger",
      finding: escapeControlCharacters(getErrorMessage(error)),
      fix: "Run `provenance-guard verify`.",
    };
  }
}

export function formatDoctorReport(checks: readonly HealthCheck[]): string {
  const failedChecks = checks.filter(({ finding }) => finding);
  const lines = [
    ...failedChecks.map(({ name, finding, fix }) => `✗ ${name}: ${finding}${fix ? `\nFix: ${fix}` : ""}`),
    ...checks.filter(({ finding }) => !finding).map(({ name }) => `✓ ${name}`),
  ];
  return [
    failedChecks.length === 0
      ? "All checks pass."
      : `${failedChecks.length} of ${checks.length} checks ${failedChecks.length === 1 ? "needs" : "need"} you.`,
    ...lines,
  ].join("\n");
}

export const HEALTH_SUBCOMMANDS: Record<string, Subcommand> = {
  doctor: {
    usage: "doctor",
    description: "check the set-up",
    execute: (context) => formatDoctorReport([...(context.command.checks ?? []), checkLedger(context)]),
  },
};
