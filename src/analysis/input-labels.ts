import { isWithin } from "../common/paths.ts";
import type { Action } from "../events/action.ts";
import { getMatchedWriteLabels, getPathLabels } from "../projections/files.ts";
import { hasOrigin, joinLabels, type Labels } from "../projections/labels.ts";
import { sessionTable } from "../projections/sessions.ts";
import { listFileReads } from "./file-reads.ts";
import { attributeRead } from "./read-attribution.ts";
import type { FileLabelContext } from "./run-context.ts";

/**
 * The labels of a call's input files when it is authorized. The call itself, or another one before its result, may
 * change or delete those files, and then the file system no longer shows what the call read.
 */
export interface InputLabels {
  readonly reads: readonly { path: string; write: number; changedAt: number | undefined; labels: Labels }[];
  readonly copies: readonly { from: string; to: string; isReadBack: boolean; labels: Labels }[];
}

const NO_INPUT_LABELS: InputLabels = { reads: [], copies: [] };

/** Captures the labels of the files that `actions` read or copy. `seq` is the call's event in `session`. */
export function captureInputLabels(
  context: FileLabelContext,
  session: string,
  seq: number,
  actions: readonly Action[],
): InputLabels {
  const { state, fileSystem } = context;
  const mayWrite = actions.some(({ kind }) => kind === "write" || kind === "run");
  // A read-only call matters only if it can add a label to the session.
  if (!mayWrite && !state.get(sessionTable, session)?.pending[seq]) return NO_INPUT_LABELS;
  const fileReads = listFileReads(actions);
  const reads = attributeRead(context, fileReads)
    .matchedWrites.filter(({ write }) => write !== seq)
    .map((read) => ({
      ...read,
      changedAt: fileSystem.lstat(read.path)?.changedAt,
      labels: getMatchedWriteLabels(state, [read]),
    }));
  const copies = actions.flatMap((action) => {
    const from = action.kind === "write" ? action.from?.[0] : undefined;
    if (action.kind !== "write" || from === undefined) return [];
    const isReadBack = fileReads.some(({ path }) => isWithin(path, action.path) || isWithin(action.path, path));
    return [{ from, to: action.path, isReadBack, labels: getPathLabels(state, from, "tree") }];
  });
  return { reads, copies };
}

/** The captured labels of inputs that have changed or been deleted since. The call's entire output inherits them. */
export function findInheritedLabels({ state, fileSystem }: FileLabelContext, { reads, copies }: InputLabels): Labels {
  const changedReads = reads.filter((read) => {
    const currentLabels = getMatchedWriteLabels(state, [read]);
    return (
      fileSystem.lstat(read.path)?.changedAt !== read.changedAt ||
      !read.labels.every((label) => hasOrigin(currentLabels, label))
    );
  });
  const temporaryCopies = copies.filter(({ to, isReadBack }) => isReadBack && !fileSystem.lstat(to));
  return [...changedReads, ...temporaryCopies].reduce<Labels>(
    (joinedLabels, { labels }) => joinLabels(joinedLabels, labels),
    [],
  );
}

/** The captured labels of the copy source `from` that it has lost since. */
export function findLostCopyLabels({ state }: FileLabelContext, { copies }: InputLabels, from: string): Labels {
  const currentLabels = getPathLabels(state, from, "tree");
  return copies.find((copy) => copy.from === from)?.labels.filter((label) => !hasOrigin(currentLabels, label)) ?? [];
}
