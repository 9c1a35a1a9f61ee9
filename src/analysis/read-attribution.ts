import { getBaseName } from "../common/paths.ts";
import type { MatchedWrites } from "../events/event.ts";
import { computeLineFingerprint, splitTrimmedLines } from "../evidence/lines.ts";
import {
  countLabelledDescendants,
  type FileLabels,
  fileLabelTable,
  getAncestorLabels,
  getPathLabels,
  listLabelledDescendants,
} from "../projections/files.ts";
import { hasOrigin, type Labels } from "../projections/labels.ts";
import { readTextFile } from "./file-queries.ts";
import type { FileRead } from "./file-reads.ts";
import type { FileStats, FileSystem } from "./file-system.ts";
import { hasOverlappingFragment, indexOutput, type OutputIndex } from "./output-index.ts";
import type { FileLabelContext } from "./run-context.ts";

/** The verbatim output of a read. */
export interface ReadOutput {
  readonly text: string;
  readonly failed?: boolean;
  /** The call read only these files, so an output line that equals none of their lines is a fragment of one. */
  readonly isOnlySource: boolean;
  /** `text` is a memory tool's JSON result, not the text of a file. */
  readonly isStructured?: boolean;
  /** The labels that the reading session already has. Large trees are not searched for them again. */
  readonly sessionLabels: Labels;
}

export interface ReadAttribution {
  readonly matchedWrites: MatchedWrites;
  /** The labelled lines of the output, or `undefined` if they cannot be distinguished from the other lines. */
  readonly labelledLines: ReadonlySet<string> | undefined;
}

interface LabelledFile {
  readonly path: string;
  readonly labels: FileLabels;
  /** The call named this path, and not a directory above it. */
  readonly isDirectRead: boolean;
}

interface InspectedFile extends LabelledFile {
  readonly stats: FileStats | undefined;
  /** The current lines, or `undefined` if the file cannot be read as text. */
  readonly lines: ReadonlySet<string> | undefined;
}

interface IndexedRead {
  readonly index: OutputIndex;
  /** Every fragment in `index` comes from a file that the call named. */
  readonly hasOnlyNamedSources: boolean;
}

type WriteLabel = FileLabels["writeLabels"][number];

/** A tree with up to this many labelled files is always inspected. */
const MIN_INSPECTED_FILES = 64;
/** A tree with more labelled files than this is matched as a whole. */
const MAX_INSPECTED_FILES = 1_000;
const MIN_SHARED_LINE_CHARS = 8;
/** The `write` of a match that stands for every write below its path. */
const ALL_WRITES_SEQ = 0;

class AttributionBuilder implements ReadAttribution {
  readonly matchedWrites: MatchedWrites = [];
  labelledLines: Set<string> | undefined = new Set();

  /** Adds a write whose position in the output is unknown. */
  addMatch(path: string, write: number): void {
    this.matchedWrites.push({ path, write });
    this.labelledLines = undefined;
  }

  /** Adds a write that accounts for exactly `outputLines`. */
  addLineMatch(path: string, write: number, outputLines: readonly string[]): void {
    this.matchedWrites.push({ path, write });
    for (const line of outputLines) this.labelledLines?.add(line);
  }
}

export function computeContentFingerprint({ fileSystem, key }: FileLabelContext, path: string): number {
  const stats = fileSystem.lstat(path);
  return key.computeFingerprint("content", readTextFile(fileSystem, path) ?? `${stats?.size} ${stats?.changedAt}`);
}

/** Returns the labelled files to inspect for `reads`. Labelled ancestors and large trees go to `attribution` directly. */
function collectLabelledFiles(
  { state }: FileLabelContext,
  reads: readonly FileRead[],
  sessionLabels: Labels | undefined,
  attribution: AttributionBuilder,
): LabelledFile[] {
  const files: LabelledFile[] = [];
  for (const { path, depth } of reads) {
    if (depth === "names") continue;
    for (const ancestor of getAncestorLabels(state, path)) attribution.addMatch(ancestor.path, ancestor.writeLabel.seq);
    const labels = state.get(fileLabelTable, path);
    if (labels) files.push({ path, labels, isDirectRead: true });
    const descendantCount = depth === "tree" ? countLabelledDescendants(state, path) : 0;
    if (descendantCount === 0) continue;
    const canSkipTree =
      descendantCount > MIN_INSPECTED_FILES &&
      sessionLabels !== undefined &&
      getPathLabels(state, path, "tree").every((label) => hasOrigin(sessionLabels, label));
    if (canSkipTree) attribution.labelledLines = undefined;
    else if (descendantCount > MAX_INSPECTED_FILES) attribution.addMatch(path, ALL_WRITES_SEQ);
    else {
      for (const [descendantPath, descendantLabels] of listLabelledDescendants(state, path))
        files.push({ path: descendantPath, labels: descendantLabels, isDirectRead: false });
    }
  }
  return files;
}

function readLinesByPath(fileSystem: FileSystem, files: readonly FileRead[]): Map<string, Set<string> | undefined> {
  const linesByPath = new Map<string, Set<string> | undefined>();
  for (const { path } of files) {
    if (linesByPath.has(path)) continue;
    const text = readTextFile(fileSystem, path);
    linesByPath.set(path, text === undefined ? undefined : new Set(splitTrimmedLines(text)));
  }
  return linesByPath;
}

/** Whether the output of a recursive read may include any part of `file`, all of which is labelled. */
function mayIncludeFile({ path, stats, lines }: InspectedFile, { index, hasOnlyNamedSources }: IndexedRead): boolean {
  if (index.text.includes(getBaseName(path))) return true;
  // A line with no path prefix may come from any file in a labelled directory.
  if (stats?.kind === "directory" && index.lines.some((variants) => variants.length === 1)) return true;
  const isSharedLine = (line: string): boolean => line.length >= MIN_SHARED_LINE_CHARS && lines?.has(line) === true;
  if (index.lines.some((variants) => variants.some(isSharedLine))) return true;
  if (index.fragments.length === 0) return false;
  return hasOnlyNamedSources || hasOverlappingFragment(index, [...(lines ?? [])].join("\n"));
}

/**
 * Whether the output may include a fragment of `writtenLines`, which are the remaining lines of one write. They are
 * `undefined` if the file cannot be read.
 */
function mayIncludeFragment(
  writtenLines: readonly string[] | undefined,
  { index, hasOnlyNamedSources }: IndexedRead,
): boolean {
  if (index.fragments.length === 0 || writtenLines?.length === 0) return false;
  return hasOnlyNamedSources || !writtenLines || hasOverlappingFragment(index, writtenLines.join("\n"));
}

/** By fingerprint, the current `lines` of a file. Empty if all of `writeLabels` apply to the whole file. */
function indexFileLines(
  { key }: FileLabelContext,
  lines: ReadonlySet<string>,
  writeLabels: readonly WriteLabel[],
): Map<number, string> {
  const lineByFingerprint = new Map<number, string>();
  if (writeLabels.some((write) => write.lines))
    for (const line of lines) lineByFingerprint.set(computeLineFingerprint(key, line), line);
  return lineByFingerprint;
}

function selectLines(lineByFingerprint: ReadonlyMap<number, string>, fingerprints: readonly number[]): string[] {
  return fingerprints.map((fingerprint) => lineByFingerprint.get(fingerprint)).filter((line) => line !== undefined);
}

/** Adds the writes to `file` whose content `read` may include. Without `read`, all remaining writes match. */
function matchFileWrites(
  context: FileLabelContext,
  file: InspectedFile,
  read: IndexedRead | undefined,
  attribution: AttributionBuilder,
): void {
  const { path, labels, lines } = file;
  const lineByFingerprint = lines && indexFileLines(context, lines, labels.writeLabels);
  for (const { seq, lines: fingerprints } of labels.writeLabels) {
    if (!fingerprints) {
      if (!read || file.isDirectRead || mayIncludeFile(file, read)) attribution.addMatch(path, seq);
      continue;
    }
    const writtenLines = lineByFingerprint && selectLines(lineByFingerprint, fingerprints);
    if (!read) {
      if (writtenLines?.length !== 0) attribution.addMatch(path, seq);
    } else if (mayIncludeFragment(writtenLines, read)) attribution.addMatch(path, seq);
    else {
      const outputLines = selectLines(read.index.lineByFingerprint, fingerprints);
      if (outputLines.length > 0) attribution.addLineMatch(path, seq, outputLines);
    }
  }
}

/**
 * Finds the labelled writes whose content `reads` returned. Without `output`, the entire current content of the files
 * is assumed to have been returned. A write whose lines were all removed does not match.
 */
export function attributeRead(
  context: FileLabelContext,
  reads: readonly FileRead[],
  output?: ReadOutput,
): ReadAttribution {
  const { fileSystem } = context;
  const attribution = new AttributionBuilder();
  const files = collectLabelledFiles(context, reads, output?.sessionLabels, attribution);
  if (files.length === 0) return attribution;

  const linesByPath = readLinesByPath(fileSystem, [...files, ...reads.slice(0, MIN_INSPECTED_FILES)]);
  const lineSets = [...linesByPath.values()];
  const read = output && {
    index: indexOutput(context, output, (line) => lineSets.some((lines) => lines?.has(line))),
    hasOnlyNamedSources: output.isOnlySource && reads.every(({ depth }) => depth !== "tree"),
  };
  for (const { path, labels, isDirectRead } of files) {
    const stats = fileSystem.lstat(path);
    // A file that the call named and read successfully may have been deleted since.
    if (!stats && (!isDirectRead || output?.failed)) continue;
    const { trusted } = labels;
    if (trusted?.content !== undefined && trusted.content !== computeContentFingerprint(context, path))
      attribution.addMatch(path, trusted.seq);
    matchFileWrites(context, { path, labels, isDirectRead, stats, lines: linesByPath.get(path) }, read, attribution);
  }
  return attribution;
}
