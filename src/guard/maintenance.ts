import { chmodSync, copyFileSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { Clock } from "../common/clock.ts";
import type { HostProfile } from "../common/host-profile.ts";
import { sleepSync } from "../common/processes.ts";
import { readProjections } from "../projections/projections.ts";
import { type LedgerError, toLedgerError } from "../storage/errors.ts";
import { Ledger } from "../storage/ledger.ts";
import { initializeLedgerDirectory, LEDGER_FILE_NAMES, writeAnchor } from "../storage/ledger-directory.ts";
import { encodeHex } from "../storage/ledger-key.ts";
import { EventStore } from "./event-store.ts";
import type { MaintenanceTask } from "./maintenance-tasks.ts";

const SLICE_PAUSE_MS = 1;
const WAITING_PAUSE_MS = 200;

/**
 * Copies the ledger in `directory` to the empty `outputDirectory`, concurrently with writers. Returns the highest
 * sequence number that the copy is guaranteed to contain.
 */
export async function backUpLedger(directory: string, outputDirectory: string): Promise<number> {
  using ledger = Ledger.open(directory, "read");
  // The head is read before the copy is made, so the copy's anchor is never ahead of its log.
  const { seq, hash } = ledger.head;
  mkdirSync(outputDirectory, { recursive: true, mode: 0o700 });
  copyFileSync(join(directory, LEDGER_FILE_NAMES.key), join(outputDirectory, LEDGER_FILE_NAMES.key));
  await ledger.copyDatabase(outputDirectory);
  chmodSync(join(outputDirectory, LEDGER_FILE_NAMES.database), 0o600);
  writeAnchor(outputDirectory, ledger.key, { seq, hash: encodeHex(hash) });
  return seq;
}

/** Verifies the anchor, hash chain and projections of the ledger in `directory`, and returns the first error. */
export function diagnoseLedger(directory: string, profile: HostProfile): LedgerError | undefined {
  try {
    using ledger = Ledger.open(directory, "inspect");
    ledger.checkAnchor();
    ledger.checkChain(1);
    readProjections(ledger, profile)[Symbol.dispose]();
    return undefined;
  } catch (error) {
    return toLedgerError(error, directory);
  }
}

/**
 * Renames `directory`, and creates a ledger there that treats all earlier files, jobs and sessions as untrusted.
 * Returns the new path of the old ledger.
 */
export function quarantineLedger(directory: string, now: Date): string {
  const quarantineDirectory = `${directory}.aside-${now.toISOString().replace(/[:.]/g, "-")}`;
  // The replacement is initialized first, so that a Gateway cannot create a ledger there without the restart flag.
  initializeLedgerDirectory(`${quarantineDirectory}.next`, true);
  renameSync(directory, quarantineDirectory);
  renameSync(`${quarantineDirectory}.next`, directory);
  return quarantineDirectory;
}

/** Runs `operation` on the existing ledger in `directory`, as a second writer beside the Gateway. */
export function withEventStore<Value>(
  directory: string,
  profile: HostProfile,
  operation: (eventStore: EventStore) => Value,
): Value {
  Ledger.open(directory, "read").close();
  const eventStore = new EventStore(directory, profile, new Clock(), console.error);
  try {
    eventStore.beginTransaction();
    return operation(eventStore);
  } finally {
    if (!eventStore.failure) eventStore.close();
  }
}

/** Runs `task` to its end. The pauses let another process take the write lock. */
export function completeTask<Result>(task: MaintenanceTask<Result>, onWaiting: () => void): Result {
  let hasWaited = false;
  for (let step = task.next(); ; step = task.next()) {
    if (step.done) return step.value;
    if (step.value && !hasWaited) onWaiting();
    hasWaited ||= Boolean(step.value);
    sleepSync(step.value ? WAITING_PAUSE_MS : SLICE_PAUSE_MS);
  }
}
