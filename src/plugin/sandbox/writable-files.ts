import { rm, writeFile } from "node:fs/promises";
import { readStatus } from "../../sandbox/paths.ts";

/** Returns `undefined` unless `path` is a regular file. */
async function readSignature(path: string): Promise<string | undefined> {
  const status = await readStatus(path);
  return status?.isFile() ? [status.ino, status.size, status.mtimeMs, status.ctimeMs].join(" ") : undefined;
}

/** Single files outside a command's writable directories. Each must exist, since it is mounted by itself. */
export class WritableFiles {
  readonly #signatures = new Map<string, string | undefined>();
  /** The files that `add` created and that the command has not written. */
  readonly #unusedPaths = new Set<string>();

  get paths(): string[] {
    return [...this.#signatures.keys()];
  }

  get unusedPaths(): string[] {
    return [...this.#unusedPaths];
  }

  /** Creates `path` if it is absent. If that fails, it stays read-only, and the command's own write reports the error. */
  async add(path: string): Promise<void> {
    await writeFile(path, "", { flag: "wx" }).then(
      () => this.#unusedPaths.add(path),
      () => undefined,
    );
    const signature = await readSignature(path);
    if (signature !== undefined) this.#signatures.set(path, signature);
  }

  /** Returns the files that changed since the previous call. */
  async readChanges(): Promise<string[]> {
    const changedPaths: string[] = [];
    for (const [path, previousSignature] of this.#signatures) {
      const signature = await readSignature(path);
      if (signature === previousSignature) continue;
      this.#signatures.set(path, signature);
      this.#unusedPaths.delete(path);
      changedPaths.push(path);
    }
    return changedPaths;
  }

  async removeUnused(): Promise<void> {
    await this.readChanges();
    await Promise.all([...this.#unusedPaths].map((path) => rm(path, { force: true })));
  }
}
