import { ZodError } from "zod";
import { getErrorMessage } from "../../guard/fail-closed.ts";
import type { SkippedTranscript } from "../../guard/import-history.ts";
import { parseEntry, type TranscriptEntry } from "./entries.ts";
import type { ReplayContext } from "./transcript-parser.ts";
import { TranscriptReplay } from "./transcript-replay.ts";
import { type Transcript, type TranscriptRow, TranscriptStore } from "./transcript-store.ts";

const PROGRESS_INTERVAL_ENTRIES = 1_000;
/**
 * Each stage runs over a whole batch before the next starts, because one stage fits in the processor's caches and all
 * of them together do not.
 */
const MAX_BATCH_ENTRIES = 256;
const MAX_BATCH_CHARS = 1_000_000;

interface ParsedRow {
  readonly row: TranscriptRow;
  readonly entry: TranscriptEntry | undefined;
}

function formatEntryError(error: unknown): string {
  return error instanceof SyntaxError || error instanceof ZodError
    ? "it is no transcript entry in JSON"
    : getErrorMessage(error);
}

/** Yields the entries of `store` that are not imported yet, in order. */
function* readBatches(store: TranscriptStore, { target }: ReplayContext): Generator<ParsedRow[]> {
  const { since, until } = target;
  const entryCount = store.countRows(since, until);
  const unreadable = new Set<Transcript>();
  let batch: ParsedRow[] = [];
  let [entryIndex, batchChars] = [0, 0];
  for (const row of store.readRows(since, until)) {
    const { transcript, index } = row;
    if (++entryIndex % PROGRESS_INTERVAL_ENTRIES === 0) target.onProgress?.(entryIndex, entryCount);
    if (target.isImported(transcript.id, index) || unreadable.has(transcript)) continue;
    try {
      const json = row.readJson();
      batch.push({ row, entry: parseEntry(json) });
      batchChars += json.length;
    } catch (error) {
      // Later entries would be judged without what this one brought into the session.
      unreadable.add(transcript);
      store.skipTranscript(transcript, `entry ${index} and all after it, because ${formatEntryError(error)}`);
    }
    if (batch.length < MAX_BATCH_ENTRIES && batchChars < MAX_BATCH_CHARS) continue;
    yield batch;
    [batch, batchChars] = [[], 0];
  }
  yield batch;
}

/** Reports the entries of all transcripts to the guard in the order of their timestamps. */
export function replayTranscripts(context: ReplayContext): SkippedTranscript[] {
  const { target, host } = context;
  using store = new TranscriptStore(host.stateDir);
  const replays = new Map<Transcript, TranscriptReplay>();
  const getReplay = ({ row: { transcript, index }, entry }: ParsedRow): TranscriptReplay =>
    replays.getOrInsertComputed(transcript, () => {
      const hasUnseenHistory =
        target.since > 0 && entry?.role !== "header" && !target.isImported(transcript.id, index - 1);
      return new TranscriptReplay(context, transcript, hasUnseenHistory);
    });
  for (const batch of readBatches(store, context)) {
    const steps = batch.map((parsedRow) => {
      const { row, entry } = parsedRow;
      const replay = getReplay(parsedRow);
      return { row, entry, replay, calls: entry ? replay.parser.parseCalls(entry, row.at) : [] };
    });
    for (const { row, entry, replay, calls } of steps) {
      const { transcript, index, at, isLast } = row;
      if (!target.beginEntry(transcript.id, index, at)) continue;
      if (entry) replay.applyEntry(entry, index, calls);
      if (!isLast) continue;
      replay.endRun();
      replays.delete(transcript);
    }
  }
  for (const replay of replays.values()) replay.endRun();
  return store.skipped;
}
