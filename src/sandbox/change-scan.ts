import type { Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isAbsent, readStatus } from "./paths.ts";
import type { PathPredicate } from "./types.ts";

/** File systems round timestamps down, by up to this much. */
const TIMESTAMP_RESOLUTION_MS = 1_000;

/** What `scanChanges` needs of the moment before a command started. Unlike a `ChangeTracking`, it can be stored. */
export interface ScanBaseline {
  readonly roots: readonly string[];
  readonly timeMs: number;
  /** The inode of each directory in a root, by path. */
  readonly inodes: Readonly<Record<string, number>>;
}

interface ScanState {
  readonly hasChanged: boolean;
  readonly mayHaveMoved: boolean;
}

export async function createScanBaseline(roots: readonly string[]): Promise<ScanBaseline> {
  const timeMs = Date.now() - TIMESTAMP_RESOLUTION_MS;
  const inodes: Record<string, number> = {};
  for (const root of roots) {
    for (const entry of await readdir(root, { withFileTypes: true }).catch(() => [])) {
      const path = join(root, entry.name);
      const status = entry.isDirectory() ? await readStatus(path) : undefined;
      if (status) inodes[path] = status.ino;
    }
  }
  return { roots, timeMs, inodes };
}

/**
 * Returns every file that may have changed since `baseline`, by its change time, which no program can set. A directory
 * stands for all its files if it cannot be examined or satisfies `isUnit`.
 *
 * A rename changes no timestamp below the directory that it moves. So if a directory and its parent have both changed,
 * all its files count as changed, unless the baseline has its inode.
 */
export async function scanChanges({ roots, timeMs, inodes }: ScanBaseline, isUnit: PathPredicate): Promise<string[]> {
  const scanEntry = async (path: string, status: Stats, parent: ScanState): Promise<string[]> => {
    const hasChanged = status.ctimeMs >= timeMs;
    if (!status.isDirectory()) return hasChanged || parent.mayHaveMoved ? [path] : [];
    const mayHaveMoved = parent.mayHaveMoved || (parent.hasChanged && hasChanged && inodes[path] !== status.ino);
    const names = await readdir(path).catch(() => undefined);
    if (!names) return hasChanged || mayHaveMoved ? [path] : [];
    const results: string[][] = [];
    for (const name of names) {
      const childPath = join(path, name);
      const childStatus = await readStatus(childPath);
      if (childStatus) results.push(await scanEntry(childPath, childStatus, { hasChanged, mayHaveMoved }));
      // The directory is not searchable, the path is too long, or the name is not UTF-8.
      else if (name.includes("\ufffd") || !isAbsent(childPath)) results.push([path]);
    }
    const changedPaths = results.flat();
    return changedPaths.length > 0 && isUnit(path) ? [path] : changedPaths;
  };
  const results = [];
  for (const root of roots) {
    const status = await readStatus(root);
    if (status) results.push(await scanEntry(root, status, { hasChanged: false, mayHaveMoved: false }));
  }
  return [...new Set(results.flat())];
}
