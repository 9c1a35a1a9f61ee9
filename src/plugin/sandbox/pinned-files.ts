import { constants, type FileHandle, open } from "node:fs/promises";
import { withParentDirectory } from "../../sandbox/parent-directory.ts";
import { PATH_PARAMS } from "../tools/files.ts";

/** Without `O_NONBLOCK`, opening a FIFO would wait for its writer. */
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
const FLAGS_BY_TOOL: ReadonlyMap<string, number> = new Map([
  ["write", OPEN_FLAGS | constants.O_CREAT],
  ["edit", OPEN_FLAGS],
]);

interface PinnedFile {
  readonly run: string;
  readonly path: string;
  readonly handle: FileHandle;
}

function getDescriptorPath({ handle }: PinnedFile): string {
  return `/proc/${process.pid}/fd/${handle.fd}`;
}

/**
 * The host's file tools follow symbolic links, and a sandboxed program can create one after the guard's check. So while
 * such a program runs, the tools get the checked file by its descriptor, and not by its path.
 */
export class PinnedFiles {
  /** By run and call id. */
  readonly #files = new Map<string, PinnedFile>();

  static canPin(tool: string): boolean {
    return process.platform === "linux" && FLAGS_BY_TOOL.has(tool);
  }

  /** Opens the real path `path` for the call `id`. Rejects if any component has become a symbolic link. */
  async pinFile(run: string, id: string, tool: string, path: string): Promise<void> {
    const handle = await withParentDirectory(path, (alias) => open(alias, FLAGS_BY_TOOL.get(tool)));
    this.#files.set(`${run} ${id}`, { run, path, handle });
  }

  /** Returns `params` with the descriptor's path, if the call `id` has a pinned file. */
  applyToParams(run: string | undefined, id: string | undefined, params: unknown): unknown {
    const file = this.#files.size > 0 ? this.#files.get(`${run} ${id}`) : undefined;
    if (!file) return params;
    const names = PATH_PARAMS.filter((name) => Object.hasOwn(params as object, name));
    return { ...(params as object), ...Object.fromEntries(names.map((name) => [name, getDescriptorPath(file)])) };
  }

  /** Closes the file of the call `id`, if it has one, and returns `result` with the file's own path. */
  async releaseFile(run: string, id: string, result: unknown): Promise<unknown> {
    const file = this.#files.get(`${run} ${id}`);
    if (!file) return result;
    this.#files.delete(`${run} ${id}`);
    const descriptorPath = getDescriptorPath(file);
    await file.handle.close();
    return JSON.parse(JSON.stringify(result ?? null), (_, value: unknown) =>
      typeof value === "string" ? value.replaceAll(descriptorPath, () => file.path) : value,
    );
  }

  hasFile(run: string, id: string): boolean {
    return this.#files.size > 0 && this.#files.has(`${run} ${id}`);
  }

  /** Closes the files of the calls of `run` whose result never arrived. */
  async endRun(run: string): Promise<void> {
    const entries = [...this.#files].filter(([, file]) => file.run === run);
    for (const [key] of entries) this.#files.delete(key);
    await Promise.all(entries.map(([, { handle }]) => handle.close()));
  }
}
