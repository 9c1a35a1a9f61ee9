import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { zstdCompressSync } from "node:zlib";

/** The columns of the host's tables that the import reads. */
const SCHEMA = `
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE session_windows (session_id TEXT PRIMARY KEY, session_key TEXT, reason TEXT, spawned_by TEXT);
CREATE TABLE transcript_events (session_id TEXT, seq INTEGER, event_json TEXT, created_at INTEGER, event_zstd BLOB, PRIMARY KEY (session_id, seq));
CREATE TABLE session_transcript_archives (session_id TEXT, session_key TEXT, encoding TEXT, archive_blob BLOB, archive_name TEXT, created_at INTEGER);
CREATE TABLE session_transcript_cold_archives (session_id TEXT PRIMARY KEY, archive_name TEXT, archive_blob BLOB);`;
const MIN_COMPRESSED_CHARS = 4_096;

/** One agent's database, with entries in the shapes that a Gateway writes. Each entry is a second after the last. */
export class TranscriptDatabase implements Disposable {
  readonly database: DatabaseSync;
  at: number;
  readonly #insertEntry;
  readonly #entryCounts = new Map<string, number>();
  #session = "";
  #run = "";
  #nextId = 0;

  constructor(stateDirectory: string, startAt: number, agent = "main") {
    const directory = join(stateDirectory, "agents", agent, "agent");
    mkdirSync(directory, { recursive: true });
    this.at = startAt;
    this.database = new DatabaseSync(join(directory, "openclaw-agent.sqlite"));
    this.database.exec(SCHEMA);
    this.#insertEntry = this.database.prepare("INSERT INTO transcript_events VALUES (?, ?, ?, ?, ?)");
  }

  /** Makes `session` the one that receives entries. Its key is also its transcript's id. */
  selectSession(session: string, parentSession: string | null = null): this {
    this.#session = session;
    if (this.#entryCounts.has(session)) return this;
    this.database.prepare("INSERT INTO session_windows VALUES (?, ?, NULL, ?)").run(session, session, parentSession);
    return this.addEntry({ type: "session" });
  }

  addEntry(entry: object | string): this {
    const index = this.#entryCounts.get(this.#session) ?? 0;
    this.#entryCounts.set(this.#session, index + 1);
    this.at += 1_000;
    const json = typeof entry === "string" ? entry : JSON.stringify({ ...entry, timestamp: new Date(this.at) });
    const isCompressed = json.length >= MIN_COMPRESSED_CHARS;
    this.#insertEntry.run(
      this.#session,
      index,
      isCompressed ? null : json,
      this.at,
      isCompressed ? zstdCompressSync(json) : null,
    );
    return this;
  }

  addPrompt(content: string, fields: object): this {
    this.#run = `earlier-run${++this.#nextId}`;
    return this.addEntry({ type: "message", message: { role: "user", content, ...fields } });
  }

  addMessage(content: string, senderId = "1001", senderIsOwner = senderId === "1001"): this {
    return this.addPrompt(content, { __openclaw: { senderIsOwner, senderId, transport: { channel: "telegram" } } });
  }

  addModelMessage(content: object[]): this {
    return this.addEntry({
      type: "message",
      message: { role: "assistant", provider: "mock", content, __openclaw: { runId: this.#run } },
    });
  }

  addCall(name: string, params: object, text = ""): this {
    const id = `call${++this.#nextId}`;
    this.addModelMessage([{ type: "toolCall", id, name, arguments: params }]);
    return this.addEntry({
      type: "message",
      message: { role: "toolResult", toolCallId: id, toolName: name, content: [{ type: "text", text }] },
    });
  }

  /** Adds a call through `tool_call`. */
  addNestedCall(toolName: string, input: object, text = "", details?: object): this {
    this.addCall("tool_call", { id: toolName, args: input });
    const call = {
      toolCallId: `inner${++this.#nextId}`,
      toolName,
      input,
      result: { content: [{ type: "text", text }], details },
    };
    return this.addEntry({
      type: "message",
      message: { role: "custom", customType: "openclaw.nested-tool.v1", details: call },
    });
  }

  /** Moves the entries of `session` into an archive, as the host does when it deletes a session or finds it idle. */
  archiveSession(session: string, kind: "deleted" | "cold"): void {
    const rows = this.database.prepare("DELETE FROM transcript_events WHERE session_id = ? RETURNING *").all(session);
    const lines = rows.map((row) => (kind === "cold" ? JSON.stringify({ kind: "event", row }) : row.event_json));
    const archive = zstdCompressSync(lines.join("\n"));
    if (kind === "cold") {
      this.database.prepare("INSERT INTO session_transcript_cold_archives VALUES (?, '', ?)").run(session, archive);
      return;
    }
    this.database.prepare("DELETE FROM session_windows WHERE session_id = ?").run(session);
    this.database
      .prepare("INSERT INTO session_transcript_archives VALUES (?, ?, 'zstd', ?, '', ?)")
      .run(session, session, archive, this.at);
  }

  [Symbol.dispose](): void {
    this.database.close();
  }
}
