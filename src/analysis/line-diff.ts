import { LIMITS } from "../common/limits.ts";
import type { NewEvent } from "../events/event.ts";
import { computeLineFingerprint, splitTrimmedLines } from "../evidence/lines.ts";
import { extractKeywords } from "../evidence/words.ts";
import { pendingCallTable } from "../projections/calls.ts";
import { fileLabelTable, isCodeFile } from "../projections/files.ts";
import type { FileLabelContext } from "./run-context.ts";

export type NewWriteEvent = Extract<NewEvent, { type: "write" }>;
export type FileChange = Omit<NewWriteEvent, "type" | "cause" | "session">;

export interface LineDiff {
  readonly change: FileChange;
  readonly addedLines: readonly string[];
}

/** By text, the 1-based number of the first occurrence of each line that is new and not exempt. */
function findAddedLines(
  oldLines: ReadonlySet<string>,
  newLines: readonly string[],
  isExempt: ((line: string) => boolean) | undefined,
): Map<string, number> {
  const lineNumbers = new Map<string, number>();
  newLines.forEach((line, index) => {
    if (line && !oldLines.has(line) && !lineNumbers.has(line) && !isExempt?.(line)) lineNumbers.set(line, index + 1);
  });
  return lineNumbers;
}

/** The `removedLines` of which more than half of the keywords occur in `addedLines`. */
function findRewordedLines(removedLines: readonly string[], addedLines: readonly string[]): string[] {
  const addedKeywords = new Set(extractKeywords(addedLines.join("\n")));
  if (addedKeywords.size === 0) return [];
  return removedLines.filter((line) => {
    const keywords = extractKeywords(line);
    return keywords.filter((keyword) => addedKeywords.has(keyword)).length * 2 > keywords.length;
  });
}

/** Finds the earlier writes to `path` that a change rewords (`returned`) or removes entirely (`gone`). */
function classifyEarlierWrites(
  { state, key }: FileLabelContext,
  path: string,
  { oldLines, newLines, wasEmpty }: { oldLines: ReadonlySet<string>; newLines: readonly string[]; wasEmpty: boolean },
  addedLines: readonly string[],
): Pick<FileChange, "gone" | "returned"> {
  const writes = state.get(fileLabelTable, path)?.writeLabels.filter(({ seq }) => !state.get(pendingCallTable, seq));
  if (!writes?.length) return { gone: undefined, returned: undefined };

  const toFingerprints = (lines: Iterable<string>): Set<number> =>
    new Set(Array.from(lines, (line) => computeLineFingerprint(key, line)));
  const currentLines = new Set(newLines);
  const currentFingerprints = toFingerprints(currentLines);
  const removedLines = [...oldLines].filter((line) => !currentLines.has(line));
  const rewordedFingerprints = toFingerprints(findRewordedLines(removedLines, addedLines));
  const isReplaced = !wasEmpty && !oldLines.values().some((line) => line && currentLines.has(line));

  const rewordedWrites = writes
    .filter(({ lines }) =>
      lines
        ? lines.some((fingerprint) => rewordedFingerprints.has(fingerprint))
        : isReplaced && rewordedFingerprints.size > 0,
    )
    .map(({ seq }) => ({ path, write: seq }));
  const supersededWrites = writes
    .filter(({ seq }) => !rewordedWrites.some(({ write }) => write === seq))
    .filter(({ lines }) =>
      lines?.length ? !lines.some((fingerprint) => currentFingerprints.has(fingerprint)) : isReplaced,
    )
    .map(({ seq }) => seq);
  return {
    gone: supersededWrites.length > 0 ? supersededWrites : undefined,
    returned: rewordedWrites.length > 0 ? rewordedWrites : undefined,
  };
}

/**
 * Computes how replacing `oldText` by `newText` changes the labels of `path`: the added lines, the superseded writes,
 * and the writes that persist in a reworded line. Added lines that satisfy `isExempt` get no label.
 */
export function diffLabelledLines(
  context: FileLabelContext,
  path: string,
  oldText: string,
  newText: string,
  isExempt?: (line: string) => boolean,
): LineDiff {
  const oldLines = new Set(splitTrimmedLines(oldText));
  const newLines = splitTrimmedLines(newText);
  const lineNumbers = findAddedLines(oldLines, newLines, isExempt);
  const addedLines = [...lineNumbers.keys()];
  if (addedLines.length > LIMITS.fileLines) return { change: { path, how: "whole" }, addedLines };

  // Removing, moving, repeating or indenting a line of code can change its behaviour, as adding a line can.
  const needsLabel = addedLines.length > 0 || (isCodeFile(path) && oldText !== newText);
  const change: FileChange = {
    path,
    how: "lines",
    lines: needsLabel ? addedLines.map((line) => computeLineFingerprint(context.key, line)) : undefined,
    numbers: needsLabel ? [...lineNumbers.values()] : undefined,
    ...classifyEarlierWrites(context, path, { oldLines, newLines, wasEmpty: oldText === "" }, addedLines),
  };
  return { change, addedLines };
}

/** The change from `oldText` to `newText`. It applies to the whole file if `newText` is unavailable. */
export function computeTextChange(
  context: FileLabelContext,
  path: string,
  oldText: string,
  newText: string | undefined,
): FileChange {
  return newText === undefined ? { path, how: "whole" } : diffLabelledLines(context, path, oldText, newText).change;
}
