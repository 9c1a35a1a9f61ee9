import { setTimeout as sleep } from "node:timers/promises";
import { type ExportedEvent, generateExportedEvents } from "../../forensics/export.ts";
import { formatCount } from "../../presentation/event-formatter.ts";
import { getDatabaseFileVersion } from "../../storage/ledger-directory.ts";
import { UsageError } from "../action.ts";
import type { ExportOptions } from "../export.ts";
import { resolveLedgerDirectory } from "../host.ts";
import { withLedger } from "../ledger-access.ts";
import { printJson, printLines } from "../terminal.ts";
import { type Cursor, getCursorPath, readCursor, writeCursor } from "./cursor.ts";
import { parseEndpoint } from "./endpoint.ts";
import { LogClient } from "./log-client.ts";

const EVENTS_PER_READ = 5_000;
const EVENTS_PER_REQUEST = 500;
const INITIAL_BACKOFF_MS = 1_000;
const MAX_BACKOFF_MS = 60_000;
/** Without `--follow`. The exporter also retries within each attempt, until its timeout. */
const MAX_ATTEMPTS = 4;
const POLL_INTERVAL_MS = 1_000;
/** Two commits can have one modification time, so the ledger is also read after this many polls with no change. */
const MAX_IDLE_POLLS = 30;

function printNotice(text: string): void {
  console.error(`provenance-guard: ${text}`);
}

/** Reads the next events after `cursor`. The ledger is closed on return, so no snapshot is held during a request. */
function readUnsentEvents(options: ExportOptions, cursor: Cursor): Promise<ExportedEvent[]> {
  return withLedger(options, (ledger) => {
    const readEvents = (fromSeq: number, count: number): ExportedEvent[] =>
      generateExportedEvents(ledger, fromSeq).take(count).toArray();
    if (cursor.chain === undefined || readEvents(cursor.seq, 1)[0]?.chain === cursor.chain)
      return readEvents(cursor.seq + 1, EVENTS_PER_READ);
    printNotice(`The ledger was replaced or restored since event ${cursor.seq} was sent. Sending it from event 1.`);
    return readEvents(1, EVENTS_PER_READ);
  });
}

async function waitForCommit(directory: string, fileVersion: string | undefined): Promise<void> {
  for (let pollCount = 0; pollCount < MAX_IDLE_POLLS; pollCount++) {
    await sleep(POLL_INTERVAL_MS);
    if (getDatabaseFileVersion(directory) !== fileVersion) return;
  }
}

/** Sends the first of `events`, as many as the endpoint accepts in one request, and returns those that it acknowledged. */
async function sendBatch(
  client: LogClient,
  events: readonly ExportedEvent[],
  { origin, maxAttempts }: { origin: string; maxAttempts: number },
): Promise<ExportedEvent[]> {
  let batch = events.slice(0, EVENTS_PER_REQUEST);
  for (let attemptCount = 0; ;) {
    const failure = await client.sendEvents(batch);
    if (!failure) return batch;
    if (failure.kind === "too-large" && batch.length > 1) {
      batch = batch.slice(0, Math.ceil(batch.length / 2));
      continue;
    }
    const message = `Events ${batch[0]?.seq} to ${batch.at(-1)?.seq} were not delivered to ${origin}: ${failure.reason}.`;
    if (failure.kind !== "transient" || ++attemptCount >= maxAttempts)
      throw new UsageError(`${message} They stay in the ledger, and the next export sends them.`);
    const backoffMs = Math.min(INITIAL_BACKOFF_MS * 2 ** (attemptCount - 1), MAX_BACKOFF_MS);
    printNotice(`${message} Retrying in ${backoffMs / 1_000} s.`);
    await sleep(backoffMs);
  }
}

/** Sends each event to the endpoint `url` at least once, in order. The cursor advances after each acknowledgement. */
export async function exportLogs(url: string, options: ExportOptions): Promise<void> {
  const endpoint = parseEndpoint(url);
  const { origin } = endpoint;
  const directory = resolveLedgerDirectory(options.ledger);
  const cursorPath = getCursorPath(directory, endpoint);
  let cursor: Cursor = options.from === undefined ? readCursor(cursorPath) : { seq: Math.max(0, options.from - 1) };
  const maxAttempts = options.follow ? Number.POSITIVE_INFINITY : MAX_ATTEMPTS;
  await using client = new LogClient(endpoint);
  let sentCount = 0;
  for (let isFirstRead = true; ; isFirstRead = false) {
    const fileVersion = getDatabaseFileVersion(directory);
    const events = await readUnsentEvents(options, cursor);
    const isCaughtUp = events.length < EVENTS_PER_READ;
    // `--from` must outlast a failure of the first batch, and an unwritable cursor must fail before any request.
    if (isFirstRead) writeCursor(cursorPath, cursor);
    while (events.length > 0) {
      const batch = await sendBatch(client, events, { origin, maxAttempts });
      cursor = batch.at(-1) as ExportedEvent;
      writeCursor(cursorPath, cursor);
      sentCount += events.splice(0, batch.length).length;
    }
    if (!isCaughtUp) continue;
    if (!options.follow) break;
    await waitForCommit(directory, fileVersion);
  }
  await (options.json
    ? printJson({ sent: sentCount, seq: cursor.seq })
    : printLines([`Sent ${formatCount(sentCount, "event")} to ${origin}. The next is event ${cursor.seq + 1}.`]));
}
