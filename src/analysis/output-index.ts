import { computeLineFingerprint, splitTrimmedLines } from "../evidence/lines.ts";
import { parseResult, visitScalars } from "../evidence/structured-output.ts";
import type { FileLabelContext } from "./run-context.ts";

/** An output line, followed by the other forms that it may have in its file. */
type LineVariants = readonly string[];

/** The output of a read, prepared for comparison with the lines of files. */
export interface OutputIndex {
  readonly text: string;
  readonly lines: readonly LineVariants[];
  /** By the fingerprint of any of its variants, the output line. */
  readonly lineByFingerprint: ReadonlyMap<number, string>;
  /** The output lines that equal no line of any file. Each may be part of one. */
  readonly fragments: readonly LineVariants[];
  readonly fragmentChars: number;
}

const MAX_CHAR_COMPARISONS = 200_000_000;
const MIN_FRAGMENT_CHARS = 4;
const OVERLAP_WINDOW_CHARS = 24;
const OVERLAP_STRIDE_CHARS = 4;

/** For example `12: `, `12→` or `notes.md:12:`. */
const LINE_NUMBER_PREFIX_PATTERN = /^(?:[^\s:]+[:-])?\d+(?:[:|→-]|\t)\s*/;
/** For example `memory/notes.md: `. */
const PATH_PREFIX_PATTERN = /^[^\s:/.]*[/.][^\s:]*:\s*/;
/** A tool's own separator, such as grep's `--`. It is too short to contain an instruction. */
const SEPARATOR_PATTERN = /^[-=_*.]{1,8}$/;

function stripEllipsis(line: string): string {
  return line.replace(/^(?:…|\.{3})|(?:…|\.{3})$/g, "").trim();
}

/** Returns each distinct line of `text`, with its variants that lack a line number, a path or an ellipsis. */
function getLineVariants(text: string): LineVariants[] {
  return [...new Set(splitTrimmedLines(text))].filter(Boolean).map((line) => {
    const unprefixedLines = [line.replace(LINE_NUMBER_PREFIX_PATTERN, ""), line.replace(PATH_PREFIX_PATTERN, "")];
    return [...new Set([line, ...unprefixedLines.map(stripEllipsis)])];
  });
}

/** Joins the values of `excerptFields` in a memory tool's JSON result. Returns `text` if it has none. */
function extractFileExcerpts(text: string, excerptFields: readonly string[]): string {
  const data = parseResult(text, false);
  if (!data) return text;
  const excerpts: string[] = [];
  visitScalars(data, (value, fieldName) => {
    if (excerptFields.includes(fieldName)) excerpts.push(value);
  });
  return excerpts.length > 0 ? excerpts.join("\n") : text;
}

/** Indexes the output `text`. `isFileLine` tests whether a string is a whole line of a file that was read. */
export function indexOutput(
  { state, key }: FileLabelContext,
  { text, isStructured }: { readonly text: string; readonly isStructured?: boolean },
  isFileLine: (line: string) => boolean,
): OutputIndex {
  const excerpts = isStructured ? extractFileExcerpts(text, state.profile.resultFields.excerpts) : text;
  const lines = getLineVariants(excerpts);
  const fragments = lines.filter(
    (variants) => !variants.some(isFileLine) && !SEPARATOR_PATTERN.test(variants[0] ?? ""),
  );
  const lineByFingerprint = new Map<number, string>();
  for (const variants of excerpts === text ? lines : [...lines, ...getLineVariants(text)]) {
    for (const variant of variants) lineByFingerprint.set(computeLineFingerprint(key, variant), variants[0] as string);
  }
  const fragmentChars = fragments.reduce((sum, [line = ""]) => sum + line.length, 0);
  return { text, lines, lineByFingerprint, fragments, fragmentChars };
}

/** Whether `fileText` contains `fragment`, or a window of `OVERLAP_WINDOW_CHARS` of it. */
function hasOverlap(fragment: string, fileText: string): boolean {
  const text = stripEllipsis(fragment);
  if (text.length <= OVERLAP_WINDOW_CHARS) return text.length >= MIN_FRAGMENT_CHARS && fileText.includes(text);
  const lastStart = text.length - OVERLAP_WINDOW_CHARS;
  for (let start = 0; start < lastStart + OVERLAP_STRIDE_CHARS; start += OVERLAP_STRIDE_CHARS) {
    if (fileText.includes(text.slice(Math.min(start, lastStart), start + OVERLAP_WINDOW_CHARS))) return true;
  }
  return false;
}

/** Whether a fragment of the output overlaps `fileText`. It is assumed to if the comparison is too expensive. */
export function hasOverlappingFragment({ fragments, fragmentChars }: OutputIndex, fileText: string): boolean {
  if (fragmentChars * fileText.length > MAX_CHAR_COMPARISONS) return true;
  return fragments.some((variants) => variants.some((variant) => hasOverlap(variant, fileText)));
}
