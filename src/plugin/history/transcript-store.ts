import { globSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { zstdDecompressSync } from "node:zlib";
import { z } from "zod";
import { getErrorMessage } from "../../guard/fail-closed.ts";
import type { SkippedTranscript } from "../../guard/import-history.ts";
import { optionalString } from "../payloads.ts";

const DATABASE_PATTERN = "agents/*/agent/openclaw-agent.sqlite";
/** A transaction for each row would double the cost of reading it. */
const ROWS_PER_TRANSACTION = 500;
const BUSY_TIMEOUT_MS = 5_000;
/** Twice the host's limit for a cold archive. */
const MAX_DECOMPRESSED_BYTES = 128 * 2 ** 20;

const WindowRow = z.object({
  session_id: z.string(),
  session_key: z.string(),
  reason: optionalString,
  spawned_by: optionalString,
});
const ArchiveRow = z.object({
  encoding: optionalString,
  archive_name: z.string(),
  archive_blob: z.instanceof(Uint8Array).nullable(),
  created_at: z.number().optional(),
});
const ColdRecord = z.object({ row: z.object({ seq: z.number(), created_at: z.number(), event_json: z.string() }) });
const TimestampedEntry = z.object({ timestamp: z.coerce.date() });

export interface Transcript {
  readonly id: string;
  readonly agent: string;
  readonly session: string;
  readonly parentSession?: string;
  /** The transcript begins with an empty context, although its session may have had an earlier one. */
  readonly beginsWithReset: boolean;
}

export interface TranscriptRow {
  readonly transcript: Transcript;
  readonly index: number;
  readonly at: number;
  readonly isLast: boolean;
  /** Returns the entry as JSON. Throws if it cannot be read. */
  readJson(): string;
}

/** An entry's position. Only an archived entry has its `json` here. */
type IndexedEntry = readonly [index: number, at: number, json?: string];

function decompressText(bytes: Uint8Array): string {
  return zstdDecompressSync(bytes, { maxOutputLength: MAX_DECOMPRESSED_BYTES }).toString();
}

function splitLines(text: string): string[] {
  return text.split("\n").filter((line) => line.trim());
}

function* readDeletedArchive({
  encoding,
  archive_blob,
  created_at = 0,
}: z.infer<typeof ArchiveRow>): Generator<IndexedEntry> {
  const bytes = archive_blob ?? new Uint8Array();
  const lines = splitLines(encoding === "zstd" ? decompressText(bytes) : new TextDecoder().decode(bytes));
  for (const [index, line] of lines.entries())
    yield [index, TimestampedEntry.safeParse(JSON.parse(line)).data?.timestamp.getTime() ?? 0, line];
  // The host archives a transcript when it deletes or resets the session.
  yield [lines.length, created_at, JSON.stringify({ type: "reset", reason: "deleted" })];
}

function* readColdArchive(
  { archive_name, archive_blob }: z.infer<typeof ArchiveRow>,
  agentDirectory: string,
): Generator<IndexedEntry> {
  const bytes = archive_blob ?? readFileSync(join(agentDirectory, "sessions", "cold", basename(archive_name)));
  for (const line of splitLines(decompressText(bytes))) {
    const row = ColdRecord.safeParse(JSON.parse(line)).data?.row;
    if (row) yield [row.seq, row.created_at, row.event_json];
  }
}

/**
 * Reads the transcripts of all agents, in the order of their timestamps. The host's databases are opened read-only, and
 * each read transaction is short. The order is kept in a temporary database, so memory use is bounded.
 */
export class TranscriptStore implements Disposable {
  readonly skipped: SkippedTranscript[] = [];
  readonly #resources = new DisposableStack();
  readonly #order = this.#resources.use(new DatabaseSync(""));
  readonly #hostDatabases: DatabaseSync[] = [];
  readonly #insertEntry: StatementSync;
  readonly #sources: { readonly transcript: Transcript; lastIndex: number; readJson(index: number): string }[] = [];

  constructor(stateDirectory: string) {
    this.#order.exec("CREATE TABLE entries (at, source, position, json); BEGIN");
    this.#insertEntry = this.#order.prepare("INSERT INTO entries VALUES (?, ?, ?, ?)");
    for (const path of globSync(DATABASE_PATTERN, { cwd: stateDirectory }).sort()) {
      try {
        this.#indexDatabase(join(stateDirectory, path));
      } catch (error) {
        this.skipped.push({ name: join(stateDirectory, path), cause: getErrorMessage(error) });
      }
    }
  }

  skipTranscript({ session, id }: Transcript, cause: string): void {
    this.skipped.push({ name: `${session} (${id})`, cause });
  }

  #indexDatabase(path: string): void {
    const agentDirectory = dirname(dirname(path));
    const agent = basename(agentDirectory);
    const database = this.#resources.use(new DatabaseSync(path, { readOnly: true, timeout: BUSY_TIMEOUT_MS }));
    const selectTimes = database.prepare(
      "SELECT seq, created_at FROM transcript_events WHERE session_id = ? ORDER BY seq",
    );
    selectTimes.setReturnArrays(true);
    const selectEntry = database.prepare(
      "SELECT coalesce(event_json, event_zstd) FROM transcript_events WHERE session_id = ? AND seq = ?",
    );
    selectEntry.setReturnArrays(true);
    this.#hostDatabases.push(database);
    const selectTable = database.prepare("SELECT 1 FROM sqlite_master WHERE name = ?");
    const findArchive = (table: string, sessionId: string): z.infer<typeof ArchiveRow> | undefined =>
      ArchiveRow.optional().parse(
        selectTable.get(table) && database.prepare(`SELECT * FROM ${table} WHERE session_id = ?`).get(sessionId),
      );
    const addTranscript = (row: unknown, readEntries: (sessionId: string) => Iterable<IndexedEntry>): void => {
      const { session_id: sessionId, session_key: session, reason, spawned_by: parentSession } = WindowRow.parse(row);
      const readJson = (index: number): string => {
        const entry = selectEntry.get(sessionId, index)?.[0];
        if (entry === undefined) throw new Error("the host has removed it");
        return entry instanceof Uint8Array ? decompressText(entry) : String(entry);
      };
      const transcript = {
        id: `${agent}/${sessionId}`,
        agent,
        session,
        parentSession,
        beginsWithReset: reason === "reset",
      };
      const source = { transcript, lastIndex: 0, readJson };
      const sourceIndex = this.#sources.push(source) - 1;
      try {
        let latestAt = 0;
        for (const [index, at, json = null] of readEntries(sessionId)) {
          latestAt = Math.max(latestAt, at);
          source.lastIndex = index;
          this.#insertEntry.run(latestAt, sourceIndex, index, json);
        }
      } catch (error) {
        this.skipTranscript(transcript, getErrorMessage(error));
      }
    };
    for (const row of database.prepare("SELECT * FROM session_windows").all())
      addTranscript(row, (sessionId) => {
        const entries = selectTimes.all(sessionId) as unknown as IndexedEntry[];
        const archive = entries.length === 0 ? findArchive("session_transcript_cold_archives", sessionId) : undefined;
        return archive ? readColdArchive(archive, agentDirectory) : entries;
      });
    if (!selectTable.get("session_transcript_archives")) return;
    const selectDeleted = database.prepare(
      "SELECT DISTINCT session_id, session_key FROM session_transcript_archives WHERE session_id NOT IN (SELECT session_id FROM session_windows)",
    );
    for (const row of selectDeleted.all())
      addTranscript(row, (sessionId) => {
        const archive = findArchive("session_transcript_archives", sessionId);
        return archive ? readDeletedArchive(archive) : [];
      });
  }

  countRows(since: number, until: number): number {
    return Number(
      this.#order.prepare("SELECT count(*) AS count FROM entries WHERE at >= ? AND at < ?").get(since, until)?.count,
    );
  }

  *readRows(since: number, until: number): Generator<TranscriptRow> {
    const selectEntries = this.#order.prepare(
      "SELECT * FROM entries WHERE at >= ? AND at < ? ORDER BY at, source, position",
    );
    selectEntries.setReturnArrays(true);
    let rowCount = 0;
    for (const row of selectEntries.iterate(since, until)) {
      if (rowCount++ % ROWS_PER_TRANSACTION === 0)
        for (const database of this.#hostDatabases) database.exec(database.isTransaction ? "COMMIT; BEGIN" : "BEGIN");
      const [at, sourceIndex, index, json] = row as unknown as [number, number, number, string | null];
      const source = this.#sources[sourceIndex];
      if (source)
        yield {
          transcript: source.transcript,
          index,
          at,
          isLast: index === source.lastIndex,
          readJson: () => json ?? source.readJson(index),
        };
    }
  }

  [Symbol.dispose](): void {
    this.#resources.dispose();
  }
}
