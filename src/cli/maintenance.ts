import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import type { EventStore } from "../guard/event-store.ts";
import { backUpLedger, completeTask, diagnoseLedger, quarantineLedger, withEventStore } from "../guard/maintenance.ts";
import { compactLedger } from "../guard/maintenance-tasks.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { formatSize } from "../presentation/sizes.ts";
import { hasSessionEvents } from "../projections/indexes.ts";
import { UsageError } from "./action.ts";
import { getCliHost } from "./host.ts";

function printResult(json: boolean | undefined, result: object, message: string): void {
  console.log(json ? JSON.stringify(result) : escapeControlCharacters(message));
}

/** Throws if `directory` has entries, so that a simulation or a backup never modifies a real ledger. */
export function assertEmptyDirectory(directory: string): void {
  if (existsSync(directory) && readdirSync(directory).length > 0)
    throw new UsageError(`${directory} is not empty. Name a new or empty folder.`);
}

export async function runBackup(directory: string, outputDirectory: string, json?: boolean): Promise<void> {
  assertEmptyDirectory(outputDirectory);
  const eventCount = await backUpLedger(directory, outputDirectory);
  printResult(
    json,
    { to: resolve(outputDirectory), events: eventCount },
    `Copied ${eventCount} events to ${resolve(outputDirectory)}. The copy holds the key, so keep it as private as the ledger.`,
  );
}

/** Returns the number of events whose details were erased. */
function compactNow(eventStore: EventStore, refolds = false): number {
  eventStore.flush();
  return completeTask(compactLedger(eventStore, refolds), () =>
    console.error("Waiting for another process to finish rewriting the ledger."),
  );
}

export function runCompact(directory: string, json?: boolean): void {
  const sizes = withEventStore(directory, getCliHost().profile, (eventStore) => {
    const bytesBefore = eventStore.ledger.getSizeBytes();
    compactNow(eventStore);
    return { bytesBefore, bytesAfter: eventStore.ledger.getSizeBytes() };
  });
  printResult(
    json,
    sizes,
    `Compacted the ledger from ${formatSize(sizes.bytesBefore)} to ${formatSize(sizes.bytesAfter)}.`,
  );
}

export function runForget(directory: string, session: string, json?: boolean): void {
  const eventCount = withEventStore(directory, getCliHost().profile, (eventStore) => {
    if (!hasSessionEvents(eventStore.state, session, eventStore.ledger.head.seq))
      throw new UsageError(
        `The ledger has no session ${session}. Forgetting is final, so give the whole key, as \`why\` prints it.`,
      );
    eventStore.appendEvent({ type: "forgot", session });
    return compactNow(eventStore);
  });
  printResult(
    json,
    { session, events: eventCount },
    `Erased the details of ${eventCount} events of ${session}. Its labels stay.`,
  );
}

export function runRebuild(directory: string, json?: boolean): void {
  const eventCount = withEventStore(directory, getCliHost().profile, (eventStore) => {
    const { seq } = eventStore.ledger.head;
    compactNow(eventStore, true);
    return seq;
  });
  printResult(json, { events: eventCount }, `Rebuilt the projections from ${eventCount} events.`);
}

export function runSetAside(directory: string, json?: boolean): void {
  const ledgerError = diagnoseLedger(directory, getCliHost().profile);
  // Quarantining an intact ledger would discard a stricter preset set from chat. The CLI must never relax the policy.
  if (!ledgerError) throw new UsageError(`The ledger in ${directory} is sound, so it stays.`);
  if (ledgerError.kind !== "damaged" && ledgerError.kind !== "key") throw ledgerError;
  const quarantineDirectory = quarantineLedger(resolve(directory), new Date());
  printResult(
    json,
    { aside: quarantineDirectory, cause: ledgerError.detail },
    `${ledgerError.detail} It is now ${quarantineDirectory}. The new ledger takes every earlier session, file and job for untrusted; /guard trust clears them.`,
  );
}
