import { getRealPath } from "../analysis/file-queries.ts";
import type { FileStats, FileSystem } from "../analysis/file-system.ts";
import { getBaseName, getParentPath, isWithin, listAncestorPaths } from "../common/paths.ts";

/** An in-memory file system, so that a scenario cannot change real files. */
export class MemoryFileSystem implements FileSystem {
  readonly #entries = new Map<string, FileStats & { text?: string }>();
  readonly #getTime: () => number;

  constructor(getTime: () => number) {
    this.#getTime = getTime;
  }

  lstat(path: string): FileStats | undefined {
    return this.#entries.get(path);
  }

  readDirectory(directory: string): string[] {
    const realPath = getRealPath(this, directory);
    return [...this.#entries.keys()]
      .filter((path) => getParentPath(path) === realPath)
      .map(getBaseName)
      .sort();
  }

  readText(path: string): string | undefined {
    return this.#entries.get(path)?.text;
  }

  getCanonicalCase(path: string): string {
    return path;
  }

  #setEntry(path: string, entry: Omit<FileStats, "changedAt"> & { text?: string }): void {
    const changedAt = this.#getTime();
    for (const directory of listAncestorPaths(path))
      this.#entries.set(directory, { kind: "directory", size: 0, changedAt });
    this.#entries.set(path, { ...entry, changedAt });
  }

  makeDirectory(path: string): void {
    this.#setEntry(path, { kind: "directory", size: 0 });
  }

  writeFile(path: string, text: string): void {
    this.#setEntry(getRealPath(this, path), { kind: "file", size: Buffer.byteLength(text), text });
  }

  removePath(path: string): void {
    for (const key of this.#entries.keys()) if (isWithin(key, path)) this.#entries.delete(key);
  }

  createSymlink(path: string, target: string): void {
    this.#setEntry(`${getRealPath(this, getParentPath(path))}/${getBaseName(path)}`, { kind: "link", size: 0, target });
  }
}
