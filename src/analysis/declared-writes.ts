import { hasOneSource } from "../actions/description.ts";
import { LIMITS } from "../common/limits.ts";
import type { Action, ActionByKind } from "../events/action.ts";
import type { Origin } from "../events/event.ts";
import { normalizeLine, splitTrimmedLines } from "../evidence/lines.ts";
import { findLinks } from "../evidence/links.ts";
import { fileLabelTable, getAncestorLabels, getPathLabels, isCodeFile } from "../projections/files.ts";
import { CREDENTIALS_ORIGIN } from "../projections/labels.ts";
import { getRealPath, readTextFile } from "./file-queries.ts";
import type { FileSystem } from "./file-system.ts";
import { isExternalPath } from "./file-trust.ts";
import { findLostCopyLabels, type InputLabels } from "./input-labels.ts";
import { computeTextChange, diffLabelledLines, type FileChange, type LineDiff } from "./line-diff.ts";
import type { RunContext } from "./run-context.ts";
import { traceWrittenText } from "./supplied-values.ts";

type WriteAction = ActionByKind<"write">;

/** By path, the text of each file that a call is about to write. */
export type FileSnapshot = ReadonlyMap<string, string | undefined>;

export interface CompletedCall {
  readonly seq: number;
  readonly actions: readonly Action[];
  readonly fileSnapshot: FileSnapshot;
  /** The earliest possible timestamp of a file that the call changed. */
  readonly startedAt: number;
  readonly inputLabels: InputLabels;
  readonly isVerbatimOutput: boolean;
  readonly failed?: boolean;
  /** The writes whose added text the owner saw in full, and so approved. */
  readonly shownActions?: readonly Action[];
  /** The sandbox reports the call's undeclared writes, so no scan is needed. */
  readonly isTracked?: boolean;
}

const UNEXAMINED_ORIGIN: Origin = { class: "unexamined", key: "" };

export function captureFileSnapshot(fileSystem: FileSystem, actions: readonly Action[]): FileSnapshot {
  const paths = actions.flatMap((action) =>
    action.kind === "write" && (action.how === "content" || action.from) ? [action.path] : [],
  );
  return new Map(paths.map((path) => [path, readTextFile(fileSystem, path)]));
}

/** The text of a file after `action`. If no change is visible, as in a container, `action.text` counts as appended. */
function inferNewText(
  action: WriteAction,
  oldText: string | undefined,
  currentText: string | undefined,
  exists: boolean,
): string | undefined {
  const isUnchanged = currentText === oldText && (!exists || oldText !== undefined);
  return isUnchanged && action.text !== undefined ? `${oldText ?? ""}\n${action.text}` : currentText;
}

/** The origins that `addedText` contributes to its file. It contains `linkCount` links. */
function findTextOrigins(addedText: string, linkCount: number, { provenance }: RunContext): Origin[] {
  const origins = linkCount > LIMITS.values ? [UNEXAMINED_ORIGIN] : [];
  const hasReadCredentials = provenance.session?.labels.some((label) => label.class === "credentials");
  if (hasReadCredentials && provenance.findSensitiveMatches(addedText, [], false).length > 0)
    origins.push(CREDENTIALS_ORIGIN);
  return origins;
}

/** Diffs the texts of `path`, exempting the lines that the owner typed or, having been shown them, approved. */
function diffUnendorsedLines(
  action: WriteAction,
  path: string,
  oldText: string,
  newText: string,
  call: CompletedCall,
  context: RunContext,
): LineDiff {
  const shownLines = call.shownActions?.includes(action) ? splitTrimmedLines(action.text ?? "").filter(Boolean) : [];
  // An edit replaces part of a line, and the rest of that line is clean only if the file was.
  const wasClean =
    shownLines.length > 0 && getPathLabels(context.state, path).every(({ trail }) => trail.at(-1) === call.seq);
  const isEndorsed = (line: string): boolean =>
    shownLines.some((shown) => (wasClean ? line.includes(shown) : line === shown)) ||
    context.provenance.attestations.findMention("clause", normalizeLine(line)) !== undefined;
  const { change, addedLines } = diffLabelledLines(context, path, oldText, newText, isEndorsed);
  // A change to code that adds no unapproved line still needs a label, unless it only appends.
  const isApprovedAppend = shownLines.length > 0 && addedLines.length === 0 && newText.startsWith(oldText);
  return { change: isApprovedAppend ? { ...change, lines: undefined } : change, addedLines };
}

function computeContentChanges(action: WriteAction, call: CompletedCall, context: RunContext): FileChange[] {
  const { fileSystem, provenance, policy, workspace } = context;
  const path = getRealPath(fileSystem, action.path, workspace);
  const stats = fileSystem.lstat(path);
  if (call.failed && (!stats || stats.changedAt < call.startedAt)) return [];
  const oldText = call.fileSnapshot.get(action.path);
  const newText = inferNewText(action, oldText, readTextFile(fileSystem, path), stats !== undefined);
  const isFetched = action.text === undefined && call.actions.some(({ kind }) => kind === "open");
  if (newText === undefined)
    return [{ path, how: "whole", origins: stats && !isFetched ? [UNEXAMINED_ORIGIN] : undefined }];

  const { change, addedLines } = diffUnendorsedLines(action, path, oldText ?? "", newText, call, context);
  const addedText = addedLines.join("\n");
  const isDownload = isFetched && oldText === undefined && policy.paths.classifyReadPath(path, workspace) !== "memory";
  // The model did not generate the links in an unmodified download.
  const links = isDownload && call.isVerbatimOutput && hasOneSource(call.actions) ? [] : findLinks(addedText);
  const origins = findTextOrigins(addedText, links.length, context);
  const coined = provenance.findGeneratedLinks(links);
  if (isDownload) return [{ path, how: "whole", coined, origins }];
  return [
    { ...change, coined, origins, supplied: isCodeFile(path) ? undefined : traceWrittenText(addedText, context) },
  ];
}

/** The changes of `path`, to which `call` copied or moved `sourcePath`. */
function computeCopyChanges(path: string, sourcePath: string, call: CompletedCall, context: RunContext): FileChange[] {
  const { fileSystem, state, policy, workspace } = context;
  const origins = policy.paths.classifyReadPath(sourcePath, workspace) === "credentials" ? [CREDENTIALS_ORIGIN] : [];
  const extent = fileSystem.lstat(path)?.kind === "directory" ? "tree" : "file";
  // A file that stays in an external location taints its readers without a label.
  if (isExternalPath(sourcePath, extent, context) && !isExternalPath(path, "file", context))
    origins.push({ class: "file", key: sourcePath });
  const inherited = findLostCopyLabels(context, call.inputLabels, sourcePath);
  if (inherited.length > 0) return [{ path, how: "whole", origins, inherited }];

  const newText = readTextFile(fileSystem, path);
  const change = { ...computeTextChange(context, path, call.fileSnapshot.get(path) ?? "", newText), origins };
  const mayHaveSourceLabels =
    newText === undefined || state.get(fileLabelTable, sourcePath) || getAncestorLabels(state, sourcePath).length > 0;
  return mayHaveSourceLabels ? [change, { path, how: "copy", from: sourcePath }] : [change];
}

/** The changes that `action` made, according to the file system after `call`. */
export function computeDeclaredChanges(action: WriteAction, call: CompletedCall, context: RunContext): FileChange[] {
  const { fileSystem } = context;
  const { path, how } = action;
  const sourcePath = action.from?.[0];
  if (how === "content") return computeContentChanges(action, call, context);
  // `scanUndeclaredWrites` finds the extracted files.
  if (how === "unpack") return [];
  if (how === "meta") return action.fresh && !call.failed ? [{ path, how: "lines" }] : [];
  if (how === "delete" || (how === "move" && !sourcePath))
    return fileSystem.lstat(path) ? [] : [{ path, how: "delete" }];
  if (call.failed && !fileSystem.lstat(path)) return [];
  return sourcePath ? computeCopyChanges(path, sourcePath, call, context) : [{ path, how: "whole" }];
}
