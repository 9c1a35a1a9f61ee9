import { createdFileTable } from "../projections/calls.ts";
import { isConfidentialityLabel, type Labels } from "../projections/labels.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import { readTextFile } from "./file-queries.ts";
import { diffLabelledLines } from "./line-diff.ts";
import type { RunContext } from "./run-context.ts";
import type { CommandChanges } from "./sandbox-port.ts";

/** The package or tree that contains a dependency's file. It takes one label for all its files. */
const DEPENDENCY_ROOT_PATTERN =
  /^.*?\/(?:(?:node_modules\/(?:@[^/]+\/)?|site-packages\/)[^/]+|\.venv|__pycache__)(?=\/|$)/;
const GIT_OBJECTS_PATTERN = /^.*?\/\.git\/objects(?=\/)/;
/** Git deletes its own files in ordinary use. The deletion of `HEAD` is that of the repository. */
const GIT_INTERNAL_PATTERN = /\/\.git\/(?!HEAD$)/;

/** The state of a sandboxed command that is needed to label its changes. */
export interface ChangeSource {
  readonly seq: number;
  /** The labels of everything that the command may have read. */
  labels: Labels;
  /** The text of the memory files when they were last examined, so that only new lines are labelled. */
  readonly memoryTexts: Map<string, string>;
  /** The dependency trees that already have `labels`. */
  readonly labelledTrees: Set<string>;
}

export function readMemoryTexts({ fileSystem, workspace, policy }: RunContext): Map<string, string> {
  const paths = policy.profile.workspace.memoryFiles.map((name) => `${workspace}/${name}`);
  return new Map(paths.map((path) => [path, readTextFile(fileSystem, path) ?? ""]));
}

/** The record of the files whose earlier version only the checkpoint contains. */
export function buildCheckpointedEvent(
  call: number,
  { checkpoint, deleted, modified }: CommandChanges,
  { state, provenance }: RunContext,
): AnalyzedEvent<"checkpointed"> | undefined {
  const isSessionCreated = (path: string): boolean =>
    state.get(createdFileTable, `${provenance.session?.epoch ?? 0} ${path}`) === true;
  const isStored = (path: string): boolean => !DEPENDENCY_ROOT_PATTERN.test(path);
  const { reported = [], silent = [] } = Object.groupBy(deleted.filter(isStored), (path) =>
    isSessionCreated(path) || GIT_INTERNAL_PATTERN.test(path) ? "silent" : "reported",
  );
  const changed = [...silent, ...modified.filter((path) => isStored(path) && !GIT_INTERNAL_PATTERN.test(path))];
  if (checkpoint === undefined || reported.length + changed.length === 0) return undefined;
  return { type: "checkpointed", session: provenance.run.session, call, checkpoint, deleted: reported, changed };
}

function describeChange(
  path: string,
  source: ChangeSource,
  context: RunContext,
): Pick<AnalyzedEvent<"write">, "path" | "how" | "lines" | "numbers"> {
  const isMemory = context.policy.paths.classifyReadPath(path, context.workspace) === "memory";
  const text = isMemory ? readTextFile(context.fileSystem, path) : undefined;
  if (text === undefined) return { path, how: "whole" };
  const { how, lines, numbers } = diffLabelledLines(context, path, source.memoryTexts.get(path) ?? "", text).change;
  source.memoryTexts.set(path, text);
  return { path, how, lines, numbers };
}

/**
 * The `write` events of the files that a sandboxed command changed. They contain their labels, since the command may
 * outlive its call. A deleted file keeps its labels, since it may be restored or may have been renamed.
 */
export function* buildChangeEvents(
  source: ChangeSource,
  { created, modified, unknown = [] }: CommandChanges,
  context: RunContext,
): Generator<AnalyzedEvent<"write">> {
  const inherited = source.labels.filter((label) => !isConfidentialityLabel(label));
  const base = { type: "write", session: context.provenance.run.session, cause: source.seq, inherited } as const;
  const createdPaths = new Set(created);
  for (const path of [...created, ...modified, ...unknown]) {
    const tree = (DEPENDENCY_ROOT_PATTERN.exec(path) ?? GIT_OBJECTS_PATTERN.exec(path))?.[0];
    if (tree === undefined)
      yield { ...base, ...describeChange(path, source, context), created: createdPaths.has(path) || undefined };
    else if (!source.labelledTrees.has(tree)) {
      source.labelledTrees.add(tree);
      yield { ...base, path: tree, how: "whole" };
    }
  }
}
