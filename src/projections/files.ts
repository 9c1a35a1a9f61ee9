import { LIMITS } from "../common/limits.ts";
import { getBaseName, getParentPath, isWithin, listAncestorPaths } from "../common/paths.ts";
import type { Flow, HostEnvironment, MatchedWrites } from "../events/event.ts";
import { joinLabels, type Labels } from "./labels.ts";
import { defineTable, type ProjectionStore, type ReadonlyProjections, type Table } from "./projection-store.ts";

/** One labelled write. Without `lines` it covers the whole file, or the directory's whole subtree. */
export interface WriteLabel {
  readonly seq: number;
  readonly labels: Labels;
  readonly lines?: readonly number[];
  /** The line numbers of `lines` at the time of the write. */
  readonly lineNumbers?: readonly number[];
}

export interface FileLabels {
  readonly writeLabels: readonly WriteLabel[];
  /** The owner trusted it. `labels` come back if its `content` changes. */
  readonly trusted?: WriteLabel & { readonly content?: number };
}

export const fileLabelTable = defineTable<FileLabels>("file");

/** For a directory, the number of labelled descendants and a superset of their labels. */
interface SubtreeSummary {
  readonly count: number;
  readonly labels: Labels;
}

const PROSE_FILE_PATTERN =
  /\.(?:md|markdown|txt|rst|csv|tsv|log|eml|ics|pdf|docx?|xlsx?|png|jpe?g|gif|webp|mp[34]|ogg|wav)$/i;
const BUILD_FILE_PATTERN = /(?:requirements|constraints|^cmake).*\.txt$/i;

/** Whether a build, a test or a script might execute the file. */
export function isCodeFile(path: string): boolean {
  return !PROSE_FILE_PATTERN.test(path) || BUILD_FILE_PATTERN.test(getBaseName(path));
}

type ReadDepth = NonNullable<NonNullable<Flow["reads"]>[number]["depth"]>;

const MAX_INERT_NAME_WORDS = 6;

const SUBTREE_INDEXES: Record<ReadDepth, { table: Table<SubtreeSummary>; includesPath(path: string): boolean }> = {
  tree: { table: defineTable("below"), includesPath: () => true },
  code: { table: defineTable("below-code"), includesPath: isCodeFile },
  // A name long enough to be a sentence can inject an instruction into a directory listing.
  names: {
    table: defineTable("below-names"),
    includesPath: (path) =>
      (getBaseName(path).match(/\p{Lu}?\p{Ll}{2,}|\p{Lu}{2,}|\p{Lo}{2}/gu)?.length ?? 0) > MAX_INERT_NAME_WORDS,
  },
};

function joinWriteLabels(writeLabels: readonly WriteLabel[]): Labels {
  return writeLabels.reduce<Labels>((labels, writeLabel) => joinLabels(labels, writeLabel.labels), []);
}

export function setFileLabels(state: ProjectionStore, path: string, file: FileLabels | undefined): void {
  const before = state.get(fileLabelTable, path);
  const after = file && (file.writeLabels.length > 0 || file.trusted) ? file : undefined;
  if (!before && !after) return;
  state.set(fileLabelTable, path, after);
  const countDelta = Number(Boolean(after?.writeLabels.length)) - Number(Boolean(before?.writeLabels.length));
  const labels = joinWriteLabels(
    after?.writeLabels.filter((writeLabel) => !before?.writeLabels.includes(writeLabel)) ?? [],
  );
  for (const subtreeIndex of Object.values(SUBTREE_INDEXES).filter(({ includesPath }) => includesPath(path))) {
    for (const directory of [...listAncestorPaths(path), "/"]) {
      const previous = state.get(subtreeIndex.table, directory) ?? { count: 0, labels: [] };
      const next = { count: previous.count + countDelta, labels: joinLabels(previous.labels, labels) };
      if (countDelta !== 0 || next.labels !== previous.labels)
        state.set(subtreeIndex.table, directory, next.count > 0 ? next : undefined);
    }
  }
}

/** Adds the write labels in `added` to `path`, and removes those whose `seq` is in `removedSeqs`. */
export function updateFileLabels(
  state: ProjectionStore,
  path: string,
  added: readonly WriteLabel[],
  removedSeqs: readonly number[] = [],
): void {
  const file = state.get(fileLabelTable, path);
  const writeLabels = [
    ...(file?.writeLabels.filter(({ seq }) => !removedSeqs.includes(seq)) ?? []),
    ...added.filter(({ labels }) => labels.length > 0),
  ];
  while (writeLabels.length > LIMITS.fileWrites) {
    const [a, b] = writeLabels.splice(0, 2) as [WriteLabel, WriteLabel];
    const lines = a.lines &&
      b.lines && { lines: [...a.lines, ...b.lines], lineNumbers: [...(a.lineNumbers ?? []), ...(b.lineNumbers ?? [])] };
    writeLabels.unshift({ seq: a.seq, labels: joinLabels(a.labels, b.labels), ...lines });
  }
  setFileLabels(state, path, { ...file, writeLabels });
}

/** The labelled paths below `directory`, sorted. */
export function listLabelledDescendants(state: ReadonlyProjections, directory: string): [string, FileLabels][] {
  return state.listSortedEntries(fileLabelTable, directory === "/" ? "/" : `${directory}/`);
}

export function countLabelledDescendants(
  state: ReadonlyProjections,
  directory: string,
  depth: ReadDepth = "tree",
): number {
  return state.get(SUBTREE_INDEXES[depth].table, directory)?.count ?? 0;
}

/** The write labels of the ancestors of `path`, except those that a later `trust` event on a deeper path overrides. */
export function getAncestorLabels(
  state: ReadonlyProjections,
  path: string,
): { path: string; writeLabel: WriteLabel }[] {
  const ancestorLabels: { path: string; writeLabel: WriteLabel }[] = [];
  let trusted = 0;
  for (let directory = path; directory !== "/";) {
    directory = getParentPath(directory);
    const file = state.get(fileLabelTable, directory);
    if (!file) continue;
    trusted ||= state.get(fileLabelTable, path)?.trusted?.seq ?? 0;
    for (const writeLabel of file.writeLabels)
      if (!writeLabel.lines && writeLabel.seq > trusted) ancestorLabels.push({ path: directory, writeLabel });
    trusted = Math.max(trusted, file.trusted?.seq ?? 0);
  }
  return ancestorLabels;
}

/** Every label that a read of `path` could propagate. */
export function getPathLabels(state: ReadonlyProjections, path: string, depth?: ReadDepth): Labels {
  // Directory summaries are few and cached, so checking the parent first avoids a store read for most files.
  const hasLabelledSibling = path === "/" || countLabelledDescendants(state, getParentPath(path)) > 0;
  const ownLabels = (hasLabelledSibling && state.get(fileLabelTable, path)?.writeLabels) || [];
  let labels = joinWriteLabels(depth === "names" ? ownLabels.filter((writeLabel) => !writeLabel.lines) : ownLabels);
  for (const { writeLabel } of getAncestorLabels(state, path)) labels = joinLabels(labels, writeLabel.labels);
  return hasLabelledSibling && depth
    ? joinLabels(labels, state.get(SUBTREE_INDEXES[depth].table, path)?.labels ?? [])
    : labels;
}

/**
 * The labels of `matchedWrites`. A `write` of 0 denotes every label at or below `path`, where matching was not
 * possible.
 */
export function getMatchedWriteLabels(state: ReadonlyProjections, matchedWrites: MatchedWrites | undefined): Labels {
  let labels: Labels = [];
  for (const { path, write } of matchedWrites ?? []) {
    const file = state.get(fileLabelTable, path);
    const writeLabels = [...(file?.writeLabels ?? []), ...(file?.trusted ? [file.trusted] : [])];
    labels = joinLabels(
      labels,
      write === 0
        ? getPathLabels(state, path, "tree")
        : joinWriteLabels(writeLabels.filter(({ seq }) => seq === write)),
    );
  }
  return labels;
}

export function removeFiles(state: ProjectionStore, path: string): void {
  for (const [descendant] of listLabelledDescendants(state, path)) setFileLabels(state, descendant, undefined);
  setFileLabels(state, path, undefined);
}

export function trustFiles(state: ProjectionStore, path: string, seq: number, content?: number): void {
  const wholeFileLabels = [
    ...(state.get(fileLabelTable, path)?.writeLabels ?? []),
    ...getAncestorLabels(state, path).map(({ writeLabel }) => writeLabel),
  ].filter((writeLabel) => !writeLabel.lines);
  removeFiles(state, path);
  if (wholeFileLabels.length > 0)
    setFileLabels(state, path, {
      writeLabels: [],
      trusted: { seq, labels: content === undefined ? [] : joinWriteLabels(wholeFileLabels), content },
    });
}

/**
 * Copies labels to the new location of each root directory that has moved. The old location keeps its labels, since
 * the directory may have been copied.
 */
export function relocateFileLabels(state: ProjectionStore, before: HostEnvironment, after: HostEnvironment): void {
  const copies: [path: string, file: FileLabels][] = [];
  for (const root of ["workspace", "stateDir", "home"] as const) {
    const [from, to] = [before[root], after[root]];
    if (from === to || from === "/") continue;
    const writeLabels = getAncestorLabels(state, from).flatMap(({ path, writeLabel }) =>
      isWithin(to, path) ? [] : [writeLabel],
    );
    const ownLabels = state.get(fileLabelTable, from);
    copies.push([to, { ...ownLabels, writeLabels: [...writeLabels, ...(ownLabels?.writeLabels ?? [])] }]);
    for (const [path, file] of listLabelledDescendants(state, from)) copies.push([to + path.slice(from.length), file]);
  }
  for (const [path, { writeLabels, trusted }] of copies) {
    const existing = state.get(fileLabelTable, path);
    const added = writeLabels.filter(({ seq }) => !existing?.writeLabels.some((writeLabel) => writeLabel.seq === seq));
    setFileLabels(state, path, {
      writeLabels: [...(existing?.writeLabels ?? []), ...added],
      trusted: existing?.trusted ?? trusted,
    });
  }
}
