import { randomBytes } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isWithin } from "../common/paths.ts";
import { isInGitDirectory, toEntryName } from "./checkpoint-entries.ts";
import { type RestoreResult, restoreEntries } from "./checkpoint-restore.ts";
import { resolveRealPath, resolveRoots } from "./paths.ts";
import { CheckpointError, type GitOptions, runGit } from "./private-git.ts";
import { type EntryChange, sharedTreeIndex, type TreeCursor } from "./tree-index.ts";
import type { PathPredicate } from "./types.ts";

export const MAX_CHECKPOINT_FILE_BYTES: number = 10 * 1024 * 1024;
const MAX_CACHED_ROOTS = 16;
/** Above this count, one pack is cheaper to write than loose objects. */
const MAX_LOOSE_OBJECT_COUNT = 1000;
/** Git's search for duplicates within one new pack is quadratic. */
const MAX_FILES_PER_PACK = 5000;
const CHECKPOINT_ID_PATTERN = /^\d+-[0-9a-f]+$/;
const DEPENDENCY_TREE_PATTERN = /\/(node_modules|\.venv|site-packages|__pycache__)(\/|$)/i;
/** `info/attributes` outranks every `.gitattributes`, so content is stored byte for byte. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";
const NULL_OBJECT_ID = "0".repeat(40);

export interface CheckpointOptions {
  /** A private directory, for one instance at a time. */
  readonly directory: string;
}

interface RootState {
  readonly cursor: TreeCursor;
  readonly indexPath: string;
  treeId?: string;
}

/** The input of `git update-index`. */
interface IndexUpdate {
  /** Absolute paths that are stored under their own names, and those that need `toEntryName`. */
  readonly additions: string[];
  readonly escapedAdditions: string[];
  removals: string;
}

/**
 * Stores the files below given roots in a private git repository. A checkpoint is one tree of absolute paths for each
 * root, at `refs/checkpoints/<id>/<index>`. Paths are given to git explicitly, so no ignore rule or nested repository
 * is consulted.
 */
export class Checkpoints {
  readonly #options: CheckpointOptions;
  readonly #gitDirectory: string;
  readonly #indexDirectory: string;
  readonly #roots = new Map<string, RootState>();
  #isInitialized = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(options: CheckpointOptions) {
    this.#options = options;
    this.#gitDirectory = join(options.directory, "repository");
    this.#indexDirectory = join(options.directory, "indexes");
  }

  /**
   * Returns the new checkpoint's ID. After a root's first checkpoint, only its changed files are read. Files that match
   * `isUnreadable` are not stored.
   */
  create(roots: readonly string[], isUnreadable?: PathPredicate): Promise<string> {
    return this.#enqueue(async () => {
      const id = `${Date.now()}-${randomBytes(4).toString("hex")}`;
      let input = "";
      for (const [index, root] of (await resolveRoots(roots)).entries()) {
        // A file that vanishes or changes type during the first attempt makes git fail.
        const treeId = await this.#writeTree(root, isUnreadable).catch(() => this.#writeTree(root, isUnreadable));
        input += `create refs/checkpoints/${id}/${index} ${treeId}\n`;
      }
      await this.#runGit(["update-ref", "--stdin"], { input });
      return id;
    });
  }

  /** Recreates the missing files at or below the real `paths`. Of their permissions, only the executable bit is kept. */
  restore(id: string, paths: readonly string[]): Promise<RestoreResult> {
    return this.#enqueue(async () => {
      const references = CHECKPOINT_ID_PATTERN.test(id) ? await this.#listReferences(id) : [];
      if (references.length === 0) throw new CheckpointError(`checkpoint ${id} does not exist`);
      return restoreEntries(this.#gitDirectory, references, paths);
    });
  }

  /** Deletes the checkpoints that are at least `maxAgeMs` old, and the content that only they hold. */
  prune(maxAgeMs: number): Promise<void> {
    return this.#enqueue(async () => {
      const expired = (await this.#listReferences("")).filter(
        (reference) => Number.parseInt(reference.split("/")[2] ?? "", 10) <= Date.now() - maxAgeMs,
      );
      if (expired.length === 0) return;
      // A cached index needs its objects, so each one's tree keeps a reference.
      const treeIds = [...this.#roots.values()].flatMap(({ treeId }) => treeId ?? []);
      const retained = treeIds.map((treeId, index) => ({ treeId, reference: `refs/indexes/${index}` }));
      const updates = retained.map(({ treeId, reference }) => `update ${reference} ${treeId}\n`);
      const deletions = expired.map((reference) => `delete ${reference}\n`);
      await this.#runGit(["update-ref", "--stdin"], { input: [...updates, ...deletions].join("") });
      await this.#runGit(["gc", "--quiet", "--prune=now"]);
      const input = retained.map(({ reference }) => `delete ${reference}\n`).join("");
      await this.#runGit(["update-ref", "--stdin"], { input });
    });
  }

  /** Waits for pending operations, and stops following the roots. */
  async close(): Promise<void> {
    await this.#queue;
    for (const root of this.#roots.keys()) await this.#discardRoot(root);
  }

  #enqueue<Result>(operation: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(() => this.#initialize()).then(operation);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #initialize(): Promise<void> {
    if (this.#isInitialized) return;
    await rm(this.#indexDirectory, { recursive: true, force: true });
    await mkdir(this.#indexDirectory, { recursive: true, mode: 0o700 });
    await mkdir(join(this.#gitDirectory, "info"), { recursive: true, mode: 0o700 });
    await this.#runGit(["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
    await writeFile(join(this.#gitDirectory, "info/attributes"), ATTRIBUTES);
    this.#isInitialized = true;
  }

  #runGit(gitArguments: readonly string[], options?: GitOptions): Promise<Buffer> {
    return runGit(this.#gitDirectory, gitArguments, options);
  }

  async #listReferences(id: string): Promise<string[]> {
    const output = await this.#runGit(["for-each-ref", "--format=%(refname)", `refs/checkpoints/${id}`]);
    return String(output).split("\n").filter(Boolean);
  }

  async #discardRoot(root: string): Promise<void> {
    const state = this.#roots.get(root);
    if (!state) return;
    this.#roots.delete(root);
    state.cursor.close();
    await rm(state.indexPath, { force: true });
  }

  async #writeTree(root: string, isUnreadable: PathPredicate | undefined): Promise<string> {
    const update: IndexUpdate = { additions: [], escapedAdditions: [], removals: "" };
    const privateDirectory = await resolveRealPath(this.#options.directory);
    const addChange = ({ path, previousKind, kind, sizeBytes }: EntryChange): void => {
      if (DEPENDENCY_TREE_PATTERN.test(path.slice(root.length)) || isWithin(path, privateDirectory)) return;
      // `git hash-object` follows links, and reads one path a line.
      const isStorable = isInGitDirectory(path)
        ? kind === "file" && !/[\r\n]/.test(path)
        : kind === "file" || kind === "link";
      if (isStorable && sizeBytes <= MAX_CHECKPOINT_FILE_BYTES && !isUnreadable?.(path)) {
        (isInGitDirectory(path) ? update.escapedAdditions : update.additions).push(path);
      } else if (previousKind === "file" || previousKind === "link") {
        update.removals += `0 ${NULL_OBJECT_ID}\t${toEntryName(path)}\0`;
      }
    };
    try {
      let state = this.#roots.get(root);
      if (state) await state.cursor.read(addChange);
      state ??= {
        cursor: await sharedTreeIndex.openCursor(root, addChange),
        indexPath: join(this.#indexDirectory, randomBytes(8).toString("hex")),
      };
      this.#roots.set(root, state);
      if (!state.treeId || update.additions.length + update.escapedAdditions.length > 0 || update.removals)
        state.treeId = await this.#applyUpdate(state.indexPath, update);
      const evictedRoots = [...this.#roots.keys()].slice(0, -MAX_CACHED_ROOTS);
      for (const evictedRoot of evictedRoots) await this.#discardRoot(evictedRoot);
      return state.treeId;
    } catch (cause) {
      await this.#discardRoot(root);
      throw new CheckpointError(`cannot checkpoint ${root}: ${(cause as Error).message}`, { cause });
    }
  }

  /** Stores the content of `paths`, and returns their entries as input of `git update-index --index-info`. */
  async #storeEscapedFiles(paths: readonly string[]): Promise<string> {
    if (paths.length === 0) return "";
    const input = `${paths.join("\n")}\n`;
    const objectIds = String(await this.#runGit(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input }));
    return objectIds
      .split("\n", paths.length)
      .map((objectId, index) => `100644 ${objectId}\t${toEntryName(paths[index] as string)}\0`)
      .join("");
  }

  async #applyUpdate(indexPath: string, { additions, escapedAdditions, removals }: IndexUpdate): Promise<string> {
    const input = removals + (await this.#storeEscapedFiles(escapedAdditions));
    if (input) await this.#runGit(["update-index", "-z", "--index-info"], { indexPath, input });
    const packing = additions.length > MAX_LOOSE_OBJECT_COUNT ? ["-c", "core.bigFileThreshold=1"] : [];
    const gitArguments = [...packing, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    for (let start = 0; start < additions.length; start += MAX_FILES_PER_PACK) {
      await this.#runGit(gitArguments, {
        indexPath,
        input: additions
          .slice(start, start + MAX_FILES_PER_PACK)
          .map((path) => `${toEntryName(path)}\0`)
          .join(""),
      });
    }
    return String(await this.#runGit(["write-tree"], { indexPath })).trim();
  }
}
