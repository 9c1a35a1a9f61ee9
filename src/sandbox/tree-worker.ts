import type { FSWatcher } from "node:fs";

/** `inaccessible` is a directory that cannot be listed, or an entry whose status cannot be read. */
export type EntryKind = "file" | "unreadable-file" | "link" | "directory" | "special" | "inaccessible";

/**
 * `events` examines the entries that inotify names. `exhaustive` examines every entry, and so also finds writes through
 * `mmap`, or through a hard link in another directory. `exhaustive-if-small` does so where it takes tens of milliseconds.
 */
export type ReadDepth = "events" | "exhaustive-if-small" | "exhaustive";

export type TreeRequest =
  | { readonly type: "open"; readonly cursorId: number; readonly root: string; readonly includesExisting: boolean }
  | { readonly type: "read"; readonly cursorId: number; readonly depth: ReadDepth }
  | { readonly type: "close"; readonly cursorId: number };

export interface TreeResponse {
  readonly requestId: number;
  /** Records of `previousKind kind sizeBytes path`, each ended by NUL. An absent entry has the kind `absent`. */
  readonly records?: string;
  readonly error?: string;
}

/**
 * The worker thread's program. It is evaluated from its source text, so it must reference nothing outside itself.
 *
 * It keeps a snapshot of each root. On Linux, inotify names the entries to examine again. Elsewhere, and after a
 * failed watch or a possible queue overflow, the whole root is examined. Entries are compared by inode, size, mode,
 * mtime and ctime for equality, never with a clock.
 */
export function runTreeWorker(): void {
  const fs = process.getBuiltinModule("node:fs");
  const { parentPort, workerData } = process.getBuiltinModule("node:worker_threads");
  const maxEntryCount: number = workerData.maxEntryCount;
  const MAX_IDLE_TREES = 8;
  const MAX_SMALL_TREE_ENTRIES = 2_000;

  interface Directory {
    readonly signatures: Map<string, string>;
    watcher?: FSWatcher | undefined;
  }
  interface Tree {
    readonly root: string;
    readonly directories: Map<string, Directory>;
    readonly dirtyNames: Map<string, Set<string>>;
    /** For each cursor, the signature that each changed path had when the cursor was last read. */
    readonly journals: Map<number, Map<string, string>>;
    rootSignature: string;
    entryCount: number;
    isStale: boolean;
    isWatched: boolean;
  }

  const ABSENT = "absent 0";
  const trees = new Map<string, Tree>();
  const treesByCursor = new Map<number, Tree>();
  const maxBatchEventCount = readQueueCapacity() / 2;
  let batchEventCount = 0;

  function readQueueCapacity(): number {
    try {
      return Number(fs.readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    } catch {
      return 0;
    }
  }

  /** libuv discards IN_Q_OVERFLOW, but drains the queue in one batch: a large batch implies possible loss. */
  function countEvent(): void {
    if (batchEventCount++ === 0) setImmediate(() => setImmediate(() => (batchEventCount = 0)));
    if (batchEventCount >= maxBatchEventCount) for (const tree of trees.values()) tree.isStale = true;
  }

  function canAccess(path: string, mode: number): boolean {
    try {
      fs.accessSync(path, mode);
      return true;
    } catch {
      return false;
    }
  }

  function readSignature(path: string): string {
    try {
      const status = fs.lstatSync(path, { throwIfNoEntry: false });
      // A name that is not UTF-8 is decoded with U+FFFD, and cannot be addressed.
      if (!status) return path.includes("\ufffd") ? "inaccessible 0" : ABSENT;
      if (status.isDirectory()) {
        const kind = canAccess(path, fs.constants.R_OK | fs.constants.X_OK) ? "directory" : "inaccessible";
        return `${kind} 0 ${status.ino} ${kind === "directory" ? status.birthtimeMs : status.ctimeMs}`;
      }
      const version = [status.size, status.ino, status.mode, status.mtimeMs, status.ctimeMs].join(" ");
      if (status.isSymbolicLink()) return `link ${version}`;
      if (!status.isFile()) return `special ${version}`;
      const isReadable = (status.mode & 0o444) === 0o444 || canAccess(path, fs.constants.R_OK);
      return `${isReadable ? "file" : "unreadable-file"} ${version}`;
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === "ENOTDIR" ? ABSENT : "inaccessible 0";
    }
  }

  function watchDirectory(tree: Tree, path: string): FSWatcher | undefined {
    if (!tree.isWatched) return undefined;
    try {
      const watcher = fs.watch(path, (_event, name) => {
        countEvent();
        if (name === null) tree.isStale = true;
        else tree.dirtyNames.set(path, (tree.dirtyNames.get(path) ?? new Set<string>()).add(name));
      });
      return watcher.on("error", () => (tree.isWatched = false));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") tree.isStale = true;
      else tree.isWatched = false;
      return undefined;
    }
  }

  function recordChange(tree: Tree, path: string, previous: string): void {
    for (const journal of tree.journals.values()) if (!journal.has(path)) journal.set(path, previous);
  }

  function removeDirectory(tree: Tree, path: string): void {
    const directory = tree.directories.get(path);
    if (!directory) return;
    tree.directories.delete(path);
    directory.watcher?.close();
    countEvent();
    tree.entryCount -= directory.signatures.size;
    for (const [name, signature] of directory.signatures) {
      recordChange(tree, `${path}/${name}`, signature);
      removeDirectory(tree, `${path}/${name}`);
    }
  }

  function listNames(path: string): string[] {
    try {
      return fs.readdirSync(path);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOENT" || code === "ENOTDIR") return [];
      throw error;
    }
  }

  function scanDirectory(tree: Tree, path: string): void {
    const directory = tree.directories.get(path) ?? { signatures: new Map<string, string>() };
    tree.directories.set(path, directory);
    // The watch precedes the listing, so that no entry falls between them.
    directory.watcher ??= watchDirectory(tree, path);
    for (const name of new Set([...directory.signatures.keys(), ...listNames(path)])) {
      updateEntry(tree, path, name, true);
    }
  }

  function updateEntry(tree: Tree, parent: string, name: string, isRecursive: boolean): void {
    const signatures = tree.directories.get(parent)?.signatures;
    if (!signatures) return;
    const path = `${parent}/${name}`;
    const previous = signatures.get(name) ?? ABSENT;
    const current = readSignature(path);
    if (current !== previous) {
      recordChange(tree, path, previous);
      removeDirectory(tree, path);
      tree.entryCount += Number(previous === ABSENT) - Number(current === ABSENT);
      if (current === ABSENT) signatures.delete(name);
      else signatures.set(name, current);
      if (tree.entryCount > maxEntryCount) throw new Error(`${tree.root} has more than ${maxEntryCount} entries`);
    }
    if (!current.startsWith("directory")) return;
    // An event on a directory may mean that it was recreated with the same inode number, so its watches are renewed.
    if (!isRecursive) removeDirectory(tree, path);
    scanDirectory(tree, path);
  }

  function synchronizeTree(tree: Tree, isExhaustive: boolean): void {
    const rootSignature = readSignature(tree.root);
    if (rootSignature.startsWith("inaccessible")) throw new Error(`${tree.root} cannot be listed`);
    const isInvalid = tree.isStale || rootSignature !== tree.rootSignature;
    const dirtyNames = [...tree.dirtyNames];
    tree.dirtyNames.clear();
    tree.rootSignature = rootSignature;
    tree.isStale = false;
    if (isInvalid) removeDirectory(tree, tree.root);
    if (!rootSignature.startsWith("directory")) return;
    if (!isInvalid) {
      for (const [parent, names] of dirtyNames) for (const name of names) updateEntry(tree, parent, name, false);
    }
    if (isInvalid || isExhaustive || !tree.isWatched) scanDirectory(tree, tree.root);
  }

  function discardTree(tree: Tree): void {
    for (const cursorId of tree.journals.keys()) treesByCursor.delete(cursorId);
    tree.journals.clear();
    removeDirectory(tree, tree.root);
    trees.delete(tree.root);
  }

  /** A partial snapshot is discarded, so that its cursors fail instead of reporting no change. */
  function synchronizeOrDiscard(tree: Tree, isExhaustive: boolean): void {
    try {
      synchronizeTree(tree, isExhaustive);
    } catch (error) {
      discardTree(tree);
      throw error;
    }
  }

  function formatRecord(path: string, previous: string, current: string): string {
    return `${previous.split(" ", 1)[0]} ${current.split(" ", 2).join(" ")} ${path}\0`;
  }

  function openCursor(cursorId: number, root: string, includesExisting: boolean): string {
    const tree: Tree = trees.get(root) ?? {
      root,
      directories: new Map(),
      dirtyNames: new Map(),
      journals: new Map(),
      rootSignature: ABSENT,
      entryCount: 0,
      isStale: true,
      isWatched: maxBatchEventCount > 0,
    };
    trees.delete(root);
    trees.set(root, tree);
    synchronizeOrDiscard(tree, false);
    tree.journals.set(cursorId, new Map());
    treesByCursor.set(cursorId, tree);
    let records = "";
    for (const [parent, { signatures }] of includesExisting ? tree.directories : []) {
      for (const [name, signature] of signatures) records += formatRecord(`${parent}/${name}`, ABSENT, signature);
    }
    return records;
  }

  function readCursor(cursorId: number, depth: ReadDepth): string {
    const tree = treesByCursor.get(cursorId);
    if (!tree) throw new Error(`the snapshot of cursor ${cursorId} was discarded`);
    const isSmall = tree.entryCount <= MAX_SMALL_TREE_ENTRIES;
    synchronizeOrDiscard(tree, depth === "exhaustive" || (depth === "exhaustive-if-small" && isSmall));
    let records = "";
    for (const [path, previous] of tree.journals.get(cursorId) ?? []) {
      const index = path.lastIndexOf("/");
      const current = tree.directories.get(path.slice(0, index))?.signatures.get(path.slice(index + 1)) ?? ABSENT;
      if (current !== previous) records += formatRecord(path, previous, current);
    }
    tree.journals.set(cursorId, new Map());
    return records;
  }

  function handleRequest(request: TreeRequest): string {
    if (request.type === "open") return openCursor(request.cursorId, request.root, request.includesExisting);
    if (request.type === "read") return readCursor(request.cursorId, request.depth);
    treesByCursor.get(request.cursorId)?.journals.delete(request.cursorId);
    treesByCursor.delete(request.cursorId);
    const idleTrees = [...trees.values()].filter((tree) => tree.journals.size === 0);
    for (const tree of idleTrees.slice(0, -MAX_IDLE_TREES)) discardTree(tree);
    return "";
  }

  function respond(requestId: number, request: TreeRequest): void {
    try {
      parentPort?.postMessage({ requestId, records: handleRequest(request) });
    } catch (error) {
      parentPort?.postMessage({ requestId, error: (error as Error).message });
    }
  }

  // Two immediates enclose a poll phase, which delivers every inotify event that preceded the request.
  parentPort?.on("message", ({ requestId, request }: { requestId: number; request: TreeRequest }) => {
    setImmediate(() => setImmediate(respond, requestId, request));
  });
}
