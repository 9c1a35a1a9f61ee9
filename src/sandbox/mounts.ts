import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../common/paths.ts";
import { readStatus, removeDescendants, resolveRealPath, resolveRoots } from "./paths.ts";
import type { ProtectedPathFinder } from "./protected-paths.ts";
import type { Runtime } from "./runtime.ts";
import type { Confinement } from "./types.ts";
import { listUnmountablePaths, type UnmountablePath } from "./unmountable-paths.ts";

/** The library protects these names in `process.cwd()`, whether or not they exist. */
const LIBRARY_PROTECTED_NAMES: readonly string[] =
  `.gitconfig .gitmodules .bashrc .bash_profile .zshrc .zprofile .profile .ripgreprc .mcp.json .vscode .idea
  .claude`.split(/\s+/);

export interface MountPlan {
  readonly writableRoots: readonly string[];
  readonly writablePaths: readonly string[];
  readonly unreadablePaths: readonly string[];
  readonly readablePaths: readonly string[];
  readonly readOnlyPaths: readonly string[];
  /** Absent protected paths. The host has an empty file or directory at each while any command runs. */
  readonly placeholderPaths: readonly string[];
  readonly unmountablePaths: readonly UnmountablePath[];
}

/** Returns the outermost component of `path` that does not exist or is a placeholder already. */
async function findPlaceholder(path: string, existingPlaceholders: ReadonlySet<string>): Promise<string | undefined> {
  if (!existingPlaceholders.has(path) && (await readStatus(path))) return undefined;
  return (await findPlaceholder(dirname(path), existingPlaceholders)) ?? path;
}

export async function planMounts(
  runtime: Runtime,
  finder: ProtectedPathFinder,
  confinement: Confinement,
  existingPlaceholders: ReadonlySet<string>,
): Promise<MountPlan> {
  const [homeDirectory, writableDirectories] = await Promise.all([
    resolveRealPath(confinement.homeDirectory),
    Promise.all(confinement.writableDirectories.map(resolveRealPath)),
  ]);
  const writableRoots = removeDescendants(writableDirectories);
  // The scan of the home directory does not enter an unreadable directory, so it misses the exceptions inside.
  const scannedRoots = await resolveRoots([...writableRoots, ...confinement.readablePaths]);
  const matches = await finder.findPaths(scannedRoots, homeDirectory, confinement);
  const isWritable = (path: string): boolean => writableRoots.some((root) => isWithin(path, root));
  const placeholderPaths: string[] = [];
  const readOnlyPaths: string[] = [];
  const candidates = new Set([...confinement.readOnlyPaths, ...matches.readOnly]);
  const libraryPaths = LIBRARY_PROTECTED_NAMES.map((name) => join(process.cwd(), name)).filter(isWritable);
  await Promise.all(
    [...candidates, ...libraryPaths].map(async (path) => {
      const realPath = await resolveRealPath(path);
      if (!isWritable(realPath)) return;
      const placeholder = await findPlaceholder(realPath, existingPlaceholders);
      // A placeholder named `.git` would make `git init` fail.
      if (placeholder?.endsWith("/.git")) return;
      if (placeholder) placeholderPaths.push(placeholder);
      if (candidates.has(path)) readOnlyPaths.push(realPath);
    }),
  );
  return {
    writableRoots,
    placeholderPaths,
    unmountablePaths: await listUnmountablePaths([...candidates].filter(isWritable)),
    // A nested writable directory keeps its own mount, since an unreadable one may lie between it and its root.
    writablePaths: [...writableDirectories, runtime.cacheDirectory, runtime.temporaryDirectory],
    unreadablePaths: [...runtime.unreadablePaths, ...confinement.unreadablePaths, ...matches.unreadable],
    readablePaths: [...runtime.readablePaths, ...confinement.readablePaths],
    readOnlyPaths: [...runtime.readOnlyPaths, ...readOnlyPaths.sort()],
  };
}

/** Inside, placeholders and unreadable files are device nodes, on which `git add --all` fails unless it ignores them. */
export function writeGitExcludes(plan: MountPlan, homeDirectory: string, sharedDirectory: string): void {
  const ownerExcludesPath = join(homeDirectory, ".config/git/ignore");
  const patterns = existsSync(ownerExcludesPath) ? [readFileSync(ownerExcludesPath, "utf8")] : [];
  for (const path of [...plan.placeholderPaths, ...plan.unreadablePaths]) {
    const root = plan.writableRoots.find((candidate) => isWithin(path, candidate));
    if (root === undefined) continue;
    // The repository's top level may be any ancestor up to the root.
    for (let ancestor = dirname(path); isWithin(ancestor, root) && ancestor !== "/"; ancestor = dirname(ancestor)) {
      patterns.push(`/${relative(ancestor, path).replaceAll(/[\\*?[\s]/g, "\\$&")}`);
    }
  }
  const excludesPath = join(sharedDirectory, "gitignore");
  writeFileSync(excludesPath, patterns.join("\n"));
  writeFileSync(join(sharedDirectory, "gitconfig"), `[core]\nexcludesFile = ${JSON.stringify(excludesPath)}\n`);
}
