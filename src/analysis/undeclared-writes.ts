import type { Action } from "../events/action.ts";
import type { CompletedCall } from "./declared-writes.ts";
import { listChangedFiles, readTextFile } from "./file-queries.ts";
import { computeTextChange, type FileChange } from "./line-diff.ts";
import type { RunContext } from "./run-context.ts";

const MAX_SCANNED_PATH_ARGUMENTS = 8;

/** The paths below which `action` may write files that it does not name. */
function listScanRoots(action: Action): string[] {
  if (action.kind === "write") return action.how === "unpack" ? [action.path] : [];
  if (action.kind !== "run" || !action.cwd) return [];
  return [action.project ?? action.cwd, ...(action.touches ?? []).slice(0, MAX_SCANNED_PATH_ARGUMENTS)];
}

/** Scans for the files outside `declaredPaths` that the programs and archive extractions of `call` changed. */
export function scanUndeclaredWrites(
  call: CompletedCall,
  context: RunContext,
  declaredPaths: ReadonlySet<string>,
): FileChange[] {
  const { fileSystem, policy, workspace } = context;
  // Host and system files change independently of the call, and a program's arguments may name their directories.
  const roots = [...new Set(call.actions.flatMap(listScanRoots))].filter(
    (root) => root !== "/" && policy.paths.classifyReadPath(root, workspace) !== "public",
  );
  const changedPaths = new Set(roots.flatMap((root) => listChangedFiles(fileSystem, root, call.startedAt)));
  return [...changedPaths.difference(declaredPaths)]
    .filter((path) => !["guard", "config"].includes(policy.paths.classifyWritePath(path, workspace)))
    .map((path) => {
      const isMemory = policy.paths.classifyReadPath(path, workspace) === "memory";
      return computeTextChange(context, path, "", isMemory ? readTextFile(fileSystem, path) : undefined);
    });
}
