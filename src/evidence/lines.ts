import type { LedgerKey } from "../storage/ledger-key.ts";

/** Returns the trimmed lines of `text`. Blank lines are retained, so that `index + 1` is the line number. */
export function splitTrimmedLines(text: string): string[] {
  return text.split(/\r\n?|\n/).map((line) => line.trim());
}

export function computeLineFingerprint(key: LedgerKey, line: string): number {
  return key.computeFingerprint("line", line);
}

/**
 * Lower-cases `line` and strips its list marker, quotes and final punctuation, so that a line can be compared with a
 * sentence.
 */
export function normalizeLine(line: string): string {
  return line
    .trim()
    .replace(/^(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ x]\]\s+)?/, "")
    .replace(/\s+/g, " ")
    .replace(/^["“]|[.!]?["”]?[.!]?$/g, "")
    .toLowerCase();
}
