import picomatch from "picomatch";
import { LIMITS } from "../common/limits.ts";
import { getBaseName, getParentPath, isWithin, listAncestorPaths } from "../common/paths.ts";
import type { FileStats, FileSystem } from "./file-system.ts";

const MAX_SYMLINK_DEPTH = 40;
const DIRECTORY_STATS: FileStats = { kind: "directory", size: 0, changedAt: 0 };

function getPathRoot(path: string): string {
  return path[1] === ":" ? path.slice(0, 2) : "";
}

function getFirstSegment(path: string): string {
  const slashIndex = path.indexOf("/");
  return slashIndex < 0 ? path : path.slice(0, slashIndex);
}

/**
 * Resolves the symbolic links and `..` segments of `path`, which need not exist. `realPrefix` is a directory that is
 * known to contain no links in its path.
 */
export function resolveSymlinks(
  fileSystem: FileSystem,
  path: string,
  realPrefix = "",
): { path: string; stats: FileStats | undefined } {
  let resolvedPath = realPrefix.length > 1 && isWithin(path, realPrefix) ? realPrefix : getPathRoot(path);
  let remainingPath = path.slice(resolvedPath.length);
  let missingDepth = 0;
  let stats: FileStats | undefined = DIRECTORY_STATS;
  for (let symlinkCount = 0; remainingPath !== "";) {
    const name = getFirstSegment(remainingPath);
    remainingPath = remainingPath.slice(name.length + 1);
    if (!name || name === ".") continue;
    if (name === "..") {
      if (resolvedPath !== getPathRoot(resolvedPath))
        resolvedPath = resolvedPath.slice(0, resolvedPath.lastIndexOf("/"));
      missingDepth = Math.max(0, missingDepth - 1);
      stats = missingDepth > 0 ? undefined : DIRECTORY_STATS;
      continue;
    }
    const entryPath = `${resolvedPath}/${name}`;
    stats = missingDepth > 0 ? undefined : fileSystem.lstat(entryPath);
    if (stats?.target === undefined || symlinkCount++ >= MAX_SYMLINK_DEPTH) {
      resolvedPath = entryPath;
      if (!stats) missingDepth++;
      continue;
    }
    if (/^(?:\/|[a-z]:\/)/i.test(stats.target)) resolvedPath = getPathRoot(stats.target);
    remainingPath = `${stats.target.slice(getPathRoot(stats.target).length)}/${remainingPath}`;
    stats = DIRECTORY_STATS;
  }
  if (missingDepth > LIMITS.pathSegments)
    throw new RangeError(`A path has more than LIMITS.pathSegments (${LIMITS.pathSegments}) segments.`);
  return { path: fileSystem.getCanonicalCase(resolvedPath || "/"), stats };
}

export function getRealPath(fileSystem: FileSystem, path: string, realPrefix = ""): string {
  return resolveSymlinks(fileSystem, path, realPrefix).path;
}

/** Resolves an absolute `path` that the host supplied, which may have Windows separators. */
export function resolveHostPath(fileSystem: FileSystem, path: string): string {
  return getRealPath(fileSystem, path.replaceAll("\\", "/"));
}

/** Returns the text of `path`, or `undefined` if it is missing, binary or larger than `LIMITS.textChars`. */
export function readTextFile(fileSystem: FileSystem, path: string): string | undefined {
  const stats = fileSystem.lstat(path);
  const text = stats?.kind === "file" && stats.size <= LIMITS.textChars ? fileSystem.readText(path) : undefined;
  return text?.includes("\0") ? undefined : text;
}

const MAX_GLOB_SEGMENT_CHARS = 255;
const MAX_STARS_PER_SEGMENT = 4;
const MAX_GLOB_MATCHES = LIMITS.actions / 4;
const GLOB_CHARACTER_PATTERN = /[*?[]/;

export function isGlob(path: string): boolean {
  return GLOB_CHARACTER_PATTERN.test(path);
}

/** The directory that precedes the first wildcard of `pattern`. */
export function getGlobBase(pattern: string): string {
  return getParentPath(pattern.slice(0, pattern.search(GLOB_CHARACTER_PATTERN) + 1));
}

/** The paths that `pattern` matches, or `undefined` if a limit is exceeded. `**` matches any depth, as in `find`. */
export function expandGlob(fileSystem: FileSystem, pattern: string): string[] | undefined {
  const base = getGlobBase(pattern).replace(/\/$/, "");
  const matchesDotfiles = pattern.includes("/**");
  let paths = [base];
  let remainingEntries: number = LIMITS.treeEntries;
  const listChildren = (directory: string): string[] => {
    const names = remainingEntries > 0 ? fileSystem.readDirectory(`${directory}/`) : [];
    remainingEntries -= names.length;
    return names.map((name) => `${directory}/${name}`);
  };
  const listSubtree = (path: string): string[] => [
    path,
    ...(fileSystem.lstat(path || "/")?.kind === "directory" ? listChildren(path).flatMap(listSubtree) : []),
  ];
  for (const segment of pattern.slice(base.length + 1).split("/")) {
    // Many stars make a regular expression backtrack for minutes.
    if (segment.length > MAX_GLOB_SEGMENT_CHARS || segment.split("*").length - 1 > MAX_STARS_PER_SEGMENT)
      return undefined;
    if (segment === "**") paths = paths.flatMap(listSubtree);
    else if (!isGlob(segment)) paths = paths.map((directory) => `${directory}/${segment}`);
    else {
      const isMatch = picomatch(segment, {
        nobrace: true,
        noextglob: true,
        nonegate: true,
        posix: true,
        dot: matchesDotfiles,
      });
      paths = paths.flatMap(listChildren).filter((path) => isMatch(getBaseName(path)));
    }
    if (remainingEntries <= 0) return undefined;
  }
  const existingPaths = paths.filter((path) => fileSystem.lstat(path));
  return existingPaths.length > MAX_GLOB_MATCHES ? undefined : existingPaths;
}

const PROJECT_MARKER_FILES = [
  "package.json",
  ".git",
  "Makefile",
  "Cargo.toml",
  "pyproject.toml",
  "go.mod",
  "pom.xml",
  "build.gradle",
  "Gemfile",
];

/**
 * The root of the project that contains `directory`, or else `directory`. The search stops at `boundaryDirectories`
 * (the workspace and the home directory). They contain many projects, so `.git` does not make one of them a root.
 */
export function findProjectRoot(
  fileSystem: FileSystem,
  directory: string,
  boundaryDirectories: readonly string[],
): string {
  for (const candidate of [directory, ...listAncestorPaths(directory)]) {
    const isBoundary = boundaryDirectories.includes(candidate);
    if (
      PROJECT_MARKER_FILES.some(
        (marker) => !(isBoundary && marker === ".git") && fileSystem.lstat(`${candidate}/${marker}`),
      )
    )
      return candidate;
    if (isBoundary) break;
  }
  return directory;
}

/** Directories with thousands of generated files. Each is searched until its first change, and reported as one path. */
const GENERATED_DIRECTORY_PATTERN = /^(?:node_modules|\.venv|venv|__pycache__|target|\.cache|\.next|\.gradle)$/;
const MAX_CHANGED_FILES = 200;

/** Whether anything in `root` changed at or after `since`. Returns true once `budget.entries` is exhausted. */
function hasChangedSince(fileSystem: FileSystem, root: string, since: number, budget: { entries: number }): boolean {
  const paths = [root];
  for (let path = paths.pop(); path !== undefined; path = paths.pop()) {
    const stats = fileSystem.lstat(path);
    if (--budget.entries < 0 || (stats && stats.changedAt >= since)) return true;
    if (stats?.kind === "directory") for (const name of fileSystem.readDirectory(path)) paths.push(`${path}/${name}`);
  }
  return false;
}

/** The files below `root` that changed at or after `since`, and the directories that a limit left unsearched. */
export function listChangedFiles(fileSystem: FileSystem, root: string, since: number): string[] {
  const changedPaths: string[] = [];
  const rootStats = fileSystem.lstat(root);
  if (rootStats?.kind !== "directory") return rootStats?.kind === "file" && rootStats.changedAt >= since ? [root] : [];
  const directories = [root];
  const generatedBudget = { entries: LIMITS.dependencyEntries };
  let remainingEntries: number = LIMITS.treeEntries;
  for (const directory of directories) {
    const isOverBudget = remainingEntries <= 0 || changedPaths.length >= MAX_CHANGED_FILES;
    const names = isOverBudget ? [] : listSearchedNames(fileSystem, directory);
    remainingEntries -= names.length;
    if (isOverBudget || names.length > LIMITS.treeEntries) {
      changedPaths.push(directory);
      continue;
    }
    for (const name of names) {
      const path = `${directory}/${name}`;
      const stats = fileSystem.lstat(path);
      if (!stats || stats.kind === "link") continue;
      if (stats.kind === "directory" && !GENERATED_DIRECTORY_PATTERN.test(name)) directories.push(path);
      else if (
        stats.kind === "directory"
          ? hasChangedSince(fileSystem, path, since, generatedBudget)
          : stats.changedAt >= since
      )
        changedPaths.push(path);
    }
  }
  return changedPaths;
}

/** In a `.git` directory, only the entries that git executes are searched. */
function listSearchedNames(fileSystem: FileSystem, directory: string): string[] {
  return directory.endsWith("/.git") ? ["config", "hooks"] : fileSystem.readDirectory(directory);
}
