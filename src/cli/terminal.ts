import { once } from "node:events";
import type { ProgressCallback } from "../forensics/ledger-snapshot.ts";
import { toSafeJson } from "../presentation/json.ts";

const CHUNK_CHARS = 65_536;

/**
 * Writes `lines` to stdout in chunks and honours backpressure, so that memory use is bounded. A write blocks for as long
 * as the consumer stalls, and `beforeWrite` precedes each one.
 */
export async function printLines(lines: Iterable<string>, beforeWrite?: () => void): Promise<void> {
  let chunk = "";
  const flushChunk = async (): Promise<void> => {
    beforeWrite?.();
    if (chunk && !process.stdout.write(chunk)) await once(process.stdout, "drain");
    chunk = "";
  };
  for (const line of lines) {
    chunk += `${line}\n`;
    if (chunk.length >= CHUNK_CHARS) await flushChunk();
  }
  await flushChunk();
}

export function printJson(value: unknown): Promise<void> {
  return printLines([toSafeJson(value)]);
}

/** Runs `task`. If stderr is a TTY, shows a progress line there and erases it afterwards. */
export function withProgress<Value>(
  label: string,
  task: (onProgress?: ProgressCallback) => Value,
  unit = "events",
): Value {
  const { stderr } = process;
  if (!stderr.isTTY) return task();
  try {
    return task((seq, total) =>
      stderr.write(`\r${label} ${Math.floor((100 * seq) / total)}% of ${total} ${unit}\x1b[K`),
    );
  } finally {
    stderr.write("\r\x1b[K");
  }
}
