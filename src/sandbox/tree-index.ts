import { Worker } from "node:worker_threads";
import { visitInSlices } from "./paths.ts";
import { type EntryKind, type ReadDepth, runTreeWorker, type TreeRequest, type TreeResponse } from "./tree-worker.ts";

export const MAX_ENTRIES_PER_ROOT = 1_000_000;

export interface EntryChange {
  readonly path: string;
  readonly previousKind: EntryKind | "absent";
  readonly kind: EntryKind | "absent";
  readonly sizeBytes: number;
}

export type ChangeVisitor = (change: EntryChange) => void;

export interface TreeCursor {
  /** Visits what changed since the previous read. After a `TreeIndexError` the cursor is unusable. */
  read(visit: ChangeVisitor, depth?: ReadDepth): Promise<void>;
  close(): void;
}

export class TreeIndexError extends Error {
  override readonly name = "TreeIndexError";
}

function* parseRecords(records: string): Generator<EntryChange> {
  for (let start = 0; start < records.length;) {
    const end = records.indexOf("\0", start);
    const record = records.slice(start, end);
    const [previousKind, kind, size] = record.split(" ", 3) as [EntryKind, EntryKind, string];
    const path = record.slice(previousKind.length + kind.length + size.length + 3);
    yield { path, previousKind, kind, sizeBytes: Number(size) };
    start = end + 1;
  }
}

/** Snapshots of directory trees in a worker thread, shared by mounts, change tracking and checkpoints. */
export class TreeIndex {
  readonly #maxEntryCount: number;
  readonly #pendingRequests = new Map<number, PromiseWithResolvers<string>>();
  #worker: Worker | undefined;
  #nextId = 0;

  constructor(maxEntryCount: number = MAX_ENTRIES_PER_ROOT) {
    this.#maxEntryCount = maxEntryCount;
  }

  /** `root` must be a real path. `visitExisting` receives each current entry as a creation. */
  async openCursor(root: string, visitExisting?: ChangeVisitor): Promise<TreeCursor> {
    const cursorId = this.#nextId++;
    const records = await this.#send({ type: "open", cursorId, root, includesExisting: visitExisting !== undefined });
    if (visitExisting) await visitInSlices(parseRecords(records), visitExisting);
    return {
      read: async (visit, depth = "events") =>
        visitInSlices(parseRecords(await this.#send({ type: "read", cursorId, depth })), visit),
      close: () => this.#worker?.postMessage({ requestId: this.#nextId++, request: { type: "close", cursorId } }),
    };
  }

  /** Frees the snapshots and invalidates the cursors. A later `openCursor` starts a new worker. */
  async close(): Promise<void> {
    this.#worker?.ref();
    await this.#worker?.terminate();
  }

  #send(request: TreeRequest): Promise<string> {
    this.#worker ??= this.#startWorker();
    const requestId = this.#nextId++;
    const pending = Promise.withResolvers<string>();
    this.#pendingRequests.set(requestId, pending);
    this.#worker.ref();
    this.#worker.postMessage({ requestId, request });
    return pending.promise;
  }

  #startWorker(): Worker {
    const workerData = { maxEntryCount: this.#maxEntryCount };
    const worker = new Worker(`(${runTreeWorker})()`, { eval: true, execArgv: [], workerData });
    let cause: unknown;
    worker.on("message", ({ requestId, records, error }: TreeResponse) => {
      const pending = this.#pendingRequests.get(requestId);
      if (!pending) return;
      this.#pendingRequests.delete(requestId);
      if (this.#pendingRequests.size === 0) worker.unref();
      if (records === undefined) pending.reject(new TreeIndexError(error));
      else pending.resolve(records);
    });
    worker.on("error", (error) => (cause = error));
    worker.on("exit", () => {
      this.#worker = undefined;
      for (const { reject } of this.#pendingRequests.values()) {
        reject(new TreeIndexError("the tree index worker exited", { cause }));
      }
      this.#pendingRequests.clear();
    });
    return worker;
  }
}

/** The default index. Its worker starts on first use and does not keep the process alive. */
export const sharedTreeIndex: TreeIndex = new TreeIndex();
