import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { hasListedAncestor, removeDescendants, visitInSlices } from "./paths.ts";
import type { EntryChange, TreeCursor, TreeIndex } from "./tree-index.ts";
import type { Confinement } from "./types.ts";

const MAX_HOME_DEPTH = 5;
const MAX_HOME_ENTRIES = 50_000;
const HOME_REFRESH_INTERVAL_MS = 30_000;
const MAX_CACHED_ROOTS = 16;
const SKIPPED_HOME_DIRECTORIES: ReadonlySet<string> = new Set(["node_modules", "site-packages", ".git", "_cacache"]);

type Predicates = Pick<Confinement, "isUnreadable" | "isReadOnly">;

export interface ProtectedPaths {
  readonly unreadable: Set<string>;
  readonly readOnly: Set<string>;
}

interface RootMatches extends ProtectedPaths {
  readonly predicates: Predicates;
  cursor?: TreeCursor;
}

interface HomeMatches {
  readonly predicates: Predicates;
  paths: ProtectedPaths;
  scanTimeMs: number;
}

function hasSamePredicates(first: Predicates, second: Predicates): boolean {
  return first.isUnreadable === second.isUnreadable && first.isReadOnly === second.isReadOnly;
}

function applyChange({ unreadable, readOnly, predicates }: RootMatches, { path, kind }: EntryChange): void {
  unreadable.delete(path);
  readOnly.delete(path);
  if (kind === "absent") return;
  // The owner of an unlistable directory can make it listable again from inside.
  if (kind === "inaccessible" || predicates.isUnreadable(path)) unreadable.add(path);
  if (predicates.isReadOnly(path)) readOnly.add(path);
  // A `.git` file or link selects the directory that has the config.
  if (kind !== "directory" && basename(path) === ".git" && predicates.isReadOnly(join(path, "config")))
    readOnly.add(path);
  // A repository without a hooks directory must not gain one.
  if (basename(path) === "HEAD" && basename(dirname(path)) === ".git") {
    const hooksPath = join(dirname(path), "hooks");
    if (predicates.isReadOnly(hooksPath)) readOnly.add(hooksPath);
  }
}

/** Breadth first, so that the bounds drop the deepest entries. A read-only link may point into a writable directory. */
async function scanHome(homeDirectory: string, predicates: Predicates): Promise<ProtectedPaths> {
  const paths: ProtectedPaths = { unreadable: new Set(), readOnly: new Set() };
  const queue = [{ directory: homeDirectory, depth: 1 }];
  let entryCount = 0;
  for (const { directory, depth } of queue) {
    if (entryCount > MAX_HOME_ENTRIES) break;
    const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);
    entryCount += entries.length;
    await visitInSlices(entries, (entry) => {
      const path = join(directory, entry.name);
      if (predicates.isUnreadable(path)) paths.unreadable.add(path);
      else if (entry.isSymbolicLink() && predicates.isReadOnly(path)) paths.readOnly.add(path);
      else if (entry.isDirectory() && depth < MAX_HOME_DEPTH && !SKIPPED_HOME_DIRECTORIES.has(entry.name)) {
        queue.push({ directory: path, depth: depth + 1 });
      }
    });
  }
  return paths;
}

/** Turns the path predicates into concrete paths. Writable roots are current; the home directory is cached. */
export class ProtectedPathFinder {
  readonly #index: TreeIndex;
  readonly #roots = new Map<string, RootMatches>();
  readonly #homes = new Map<string, HomeMatches>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(index: TreeIndex) {
    this.#index = index;
  }

  /** Calls are serialized, since a concurrent one would miss the changes that its predecessor is applying. */
  findPaths(roots: readonly string[], homeDirectory: string, predicates: Predicates): Promise<ProtectedPaths> {
    const result = this.#queue.then(async () => {
      const matches = [await this.#getHomeMatches(homeDirectory, predicates)];
      for (const root of roots) matches.push(await this.#getRootMatches(root, predicates));
      const unreadable = new Set(matches.flatMap((match) => removeDescendants(match.unreadable)));
      const readOnly = matches.flatMap((match) => removeDescendants(match.readOnly));
      const rootUnreadable = new Set(matches.slice(1).flatMap((match) => [...match.unreadable]));
      return { unreadable, readOnly: new Set(readOnly.filter((path) => !hasListedAncestor(path, rootUnreadable))) };
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  close(): void {
    for (const { cursor } of this.#roots.values()) cursor?.close();
    this.#roots.clear();
    this.#homes.clear();
  }

  async #getRootMatches(root: string, predicates: Predicates): Promise<ProtectedPaths> {
    const cached = this.#roots.get(root);
    this.#roots.delete(root);
    if (cached?.cursor && hasSamePredicates(cached.predicates, predicates)) {
      try {
        await cached.cursor.read((change) => applyChange(cached, change));
        this.#roots.set(root, cached);
        return cached;
      } catch {
        // The full pass below either replaces the cursor or throws the same error.
      }
    }
    cached?.cursor?.close();
    const matches: RootMatches = { predicates, unreadable: new Set(), readOnly: new Set() };
    matches.cursor = await this.#index.openCursor(root, (change) => applyChange(matches, change));
    this.#roots.set(root, matches);
    for (const [evictedRoot, { cursor }] of [...this.#roots].slice(0, -MAX_CACHED_ROOTS)) {
      cursor?.close();
      this.#roots.delete(evictedRoot);
    }
    return matches;
  }

  async #getHomeMatches(homeDirectory: string, predicates: Predicates): Promise<ProtectedPaths> {
    const cached = this.#homes.get(homeDirectory);
    if (!cached || !hasSamePredicates(cached.predicates, predicates)) {
      const paths = await scanHome(homeDirectory, predicates);
      this.#homes.set(homeDirectory, { predicates, paths, scanTimeMs: performance.now() });
      return paths;
    }
    if (performance.now() - cached.scanTimeMs > HOME_REFRESH_INTERVAL_MS) {
      cached.scanTimeMs = performance.now();
      scanHome(homeDirectory, predicates).then(
        (paths) => (cached.paths = paths),
        () => this.#homes.delete(homeDirectory),
      );
    }
    return cached.paths;
  }
}
