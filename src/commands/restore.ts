import type { AnalyzedEvent } from "../analysis/analyzed-event.ts";
import { resolveHostPath } from "../analysis/file-queries.ts";
import type { RestoreRequest } from "../analysis/sandbox-port.ts";
import { LIMITS } from "../common/limits.ts";
import { isWithin, toAbsolutePath } from "../common/paths.ts";
import { toCodeSpan } from "../presentation/escape.ts";
import { formatCount } from "../presentation/event-formatter.ts";
import { type FileVersion, fileVersionTable } from "../projections/checkpoints.ts";
import { getPathLabels } from "../projections/files.ts";
import { hasOrigin } from "../projections/labels.ts";
import { getLatestRun } from "../projections/runs.ts";
import { type CommandContext, MAX_PATH_CHARS, type Subcommand } from "./subcommand.ts";

type VersionEntry = [path: string, version: FileVersion];

function resolveArgument({ argument, state, command, effectivePolicy, fileSystem }: CommandContext): string {
  const { home, workspace } = effectivePolicy.policy.hostEnvironment;
  const cwd = getLatestRun(state, command.session)?.workspace ?? workspace;
  const path = argument.replace(/^[`"'“‘]+|[`"'”’]+$/g, "");
  return resolveHostPath(fileSystem, toAbsolutePath(path, { home, cwd }));
}

/**
 * The versions to restore, all from one checkpoint. With a path, they are those at or below it from the latest turn
 * that changed any. With none, they are the missing files of the latest turn whose reported deletions are not yet restored.
 */
function selectVersions(context: CommandContext): VersionEntry[] {
  const { state, argument, at, fileSystem } = context;
  const root = argument ? resolveArgument(context) : undefined;
  const entries = state
    .entries(fileVersionTable, root)
    .filter(([, version]) => at - version.at < LIMITS.checkpointLifetimeMs)
    .filter(([path]) => (root === undefined ? !fileSystem.lstat(path) : isWithin(path, root)))
    .toArray()
    .sort(([, a], [, b]) => b.seq - a.seq);
  const [, latest] = entries.find(([, { isReported }]) => isReported || root !== undefined) ?? [];
  const selected = entries.filter(([, { checkpoint }]) => checkpoint === latest?.checkpoint);
  const selectedPaths = new Set(selected.map(([path]) => path));
  // Git deletes loose objects and references when it packs them, so they return only with their repository.
  return selected.filter(([path]) => {
    const gitDirectory = root === undefined ? /^.*?\/\.git(?=\/)/.exec(path)?.[0] : undefined;
    return gitDirectory === undefined || selectedPaths.has(`${gitDirectory}/HEAD`);
  });
}

function* restoreFiles(context: CommandContext): Generator<AnalyzedEvent, string> {
  const { command, argument, state, fileSystem } = context;
  const entries = selectVersions(context);
  const checkpoint = entries[0]?.[1].checkpoint;
  if (checkpoint === undefined)
    return argument
      ? `No sandboxed command has deleted or overwritten ${toCodeSpan(argument, MAX_PATH_CHARS)} in the last week.`
      : "No file that a sandboxed command deleted in the last week is missing. For an overwritten one, use `/guard restore PATH`.";
  if (!command.restoreFiles) return "This host keeps no checkpoints.";
  for (const [path, { labels, seq }] of entries) {
    const currentLabels = getPathLabels(state, path);
    const inherited = labels.filter((label) => !hasOrigin(currentLabels, label));
    if (inherited.length > 0) yield { type: "write", cause: seq, path, how: "whole", inherited };
  }
  const pathsByExistence = Map.groupBy(
    entries.map(([path]) => path),
    (path) => fileSystem.lstat(path) !== undefined,
  );
  command.restoreFiles(
    Array.from(
      pathsByExistence,
      ([replacesExisting, paths]): RestoreRequest => ({ checkpoint, paths, replacesExisting }),
    ),
  );
  return `Restoring ${formatCount(entries.length, "file")}.`;
}

export const RESTORE_SUBCOMMANDS: Readonly<Record<string, Subcommand>> = {
  restore: {
    usage: "restore [PATH]",
    description: "brings back what a sandboxed command deleted or overwrote",
    execute: restoreFiles,
  },
};
