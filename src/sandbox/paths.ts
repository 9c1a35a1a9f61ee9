import { existsSync, lstatSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";

const TIME_SLICE_MS = 4;

/** Returns `paths` without duplicates and without those that have an ancestor in the list. */
export function removeDescendants(paths: Iterable<string>): string[] {
  const pathSet = new Set(paths);
  return [...pathSet].filter((path) => !hasListedAncestor(path, pathSet));
}

export function hasListedAncestor(path: string, ancestors: ReadonlySet<string>): boolean {
  for (let child = path; dirname(child) !== child; child = dirname(child)) {
    if (ancestors.has(dirname(child))) return true;
  }
  return false;
}

/** Calls `visit` for each item, and yields to the event loop every `TIME_SLICE_MS`. */
export async function visitInSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let deadline = performance.now() + TIME_SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < deadline) continue;
    await setImmediate();
    deadline = performance.now() + TIME_SLICE_MS;
  }
}

/** Resolves symbolic links in the longest prefix of `path` that exists. */
export async function resolveRealPath(path: string): Promise<string> {
  try {
    if (existsSync(path)) return realpathSync.native(path);
  } catch {
    // It was removed after the check.
  }
  return dirname(path) === path ? path : join(await resolveRealPath(dirname(path)), basename(path));
}

/** Returns the real paths of the outermost `roots`. */
export async function resolveRoots(roots: readonly string[]): Promise<string[]> {
  return removeDescendants(await Promise.all(roots.map(resolveRealPath)));
}

/** A command needs dozens of these, and a round trip through the thread pool costs far more than the system call. */
export async function readStatus(path: string): Promise<Stats | undefined> {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    // An ancestor is not a directory, or is inaccessible.
    return undefined;
  }
}

/** Whether `path` is known not to exist. An inaccessible path may exist. */
export function isAbsent(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}
