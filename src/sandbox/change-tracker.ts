import { resolveRoots } from "./paths.ts";
import { type EntryChange, sharedTreeIndex, type TreeCursor, type TreeIndex } from "./tree-index.ts";
import type { ReadDepth } from "./tree-worker.ts";

/** Real paths of regular files and symbolic links. A rename is a deletion and a creation. */
export interface FileChanges {
  readonly created: string[];
  readonly modified: string[];
  readonly deleted: string[];
  /** Directories below which anything may have changed: over `MAX_ENTRIES_PER_ROOT`, or not listable. */
  readonly unknown: { readonly path: string; readonly cause: string }[];
}

export interface ChangeTracking {
  /** Returns the changes since `start` or the previous `read`, by any process. */
  read(options?: { readonly depth?: ReadDepth }): Promise<FileChanges>;
  /** Reads, then closes. */
  finish(options?: { readonly depth?: ReadDepth }): Promise<FileChanges>;
  close(): void;
}

const FILE_KINDS: ReadonlySet<string> = new Set(["file", "unreadable-file", "link"]);

function addChange(changes: FileChanges, { path, previousKind, kind }: EntryChange): void {
  if (kind === "inaccessible") changes.unknown.push({ path, cause: `${path} is inaccessible` });
  if (FILE_KINDS.has(kind)) changes[FILE_KINDS.has(previousKind) ? "modified" : "created"].push(path);
  else if (FILE_KINDS.has(previousKind)) changes.deleted.push(path);
}

/** Finds the files that change below given roots. It needs no sandbox, and trackings may overlap. */
export class ChangeTracker {
  readonly #index: TreeIndex;

  constructor(index: TreeIndex = sharedTreeIndex) {
    this.#index = index;
  }

  /** Await this before the command starts. A root that cannot be indexed is reported in `unknown`. */
  async start(roots: readonly string[]): Promise<ChangeTracking> {
    const cursors = new Map<string, TreeCursor>();
    const failures: FileChanges["unknown"] = [];
    for (const root of await resolveRoots(roots)) {
      try {
        cursors.set(root, await this.#index.openCursor(root));
      } catch (error) {
        failures.push({ path: root, cause: (error as Error).message });
      }
    }
    const read: ChangeTracking["read"] = async (options) => {
      const changes: FileChanges = { created: [], modified: [], deleted: [], unknown: [...failures] };
      for (const [root, cursor] of cursors) {
        await cursor
          .read((change) => addChange(changes, change), options?.depth)
          .catch((error: Error) => changes.unknown.push({ path: root, cause: error.message }));
      }
      return changes;
    };
    const close = (): void => {
      for (const cursor of cursors.values()) cursor.close();
    };
    return { read, close, finish: (options) => read(options).finally(close) };
  }
}
