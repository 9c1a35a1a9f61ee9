import { hash } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { UsageError } from "../action.ts";

/** The last event that an endpoint acknowledged. `chain` shows whether the ledger still contains that event. */
const Cursor = z.object({ seq: z.int().min(0), chain: z.string().optional() });
export type Cursor = z.infer<typeof Cursor>;

const CURSOR_ID_CHARS = 16;

/** The file in `ledgerDirectory` that holds the cursor of `endpoint`. A new password keeps the cursor. */
export function getCursorPath(ledgerDirectory: string, endpoint: URL): string {
  const { origin, username, pathname, search } = endpoint;
  const id = hash("sha256", [origin, username, pathname, search].join(" ")).slice(0, CURSOR_ID_CHARS);
  return join(ledgerDirectory, `otlp-${id}.json`);
}

export function readCursor(path: string): Cursor {
  if (!existsSync(path)) return { seq: 0 };
  const text = new TextDecoder().decode(readFileSync(path));
  try {
    return Cursor.parse(JSON.parse(text));
  } catch (cause) {
    throw new UsageError(`The export cursor ${path} is damaged. Give the first event to send with --from.`, { cause });
  }
}

/** Replaces the file atomically, so that a crash leaves the previous cursor or this one. */
export function writeCursor(path: string, { seq, chain }: Cursor): void {
  const temporaryPath = `${path}.${process.pid}`;
  writeFileSync(temporaryPath, `${JSON.stringify({ seq, chain })}\n`, { mode: 0o600, flush: true });
  renameSync(temporaryPath, path);
}
