import { LRUCache } from "lru-cache";
import { LIMITS } from "../common/limits.ts";
import type { Action } from "../events/action.ts";
import { isCodeFile } from "../projections/files.ts";
import type { FileStats, FileSystem } from "./file-system.ts";

const MAX_CACHED_CHARS = 32_000_000;
const MAX_CACHED_DISK_CHARS = 4_000_000;
const MAX_CACHED_PATHS = 50_000;

function measureEntry({ text = "" }: { readonly text?: string }): number {
  return text.length + 1;
}

/**
 * The file system as far as a transcript shows it. A document has only the text that imported calls read or wrote,
 * because today's text would hide the lines that they added. Directories, links and untouched code come from `disk`.
 */
export class HistoryFileSystem implements FileSystem {
  readonly #disk: FileSystem;
  /** An entry with no `text` is a file that a call changed in an unknown way, or deleted. */
  readonly #files = new LRUCache<string, { readonly text?: string }>({
    max: MAX_CACHED_PATHS,
    maxSize: MAX_CACHED_CHARS,
    sizeCalculation: measureEntry,
  });
  readonly #diskEntries: LRUCache<string, { readonly stats?: FileStats }>;
  readonly #diskTexts = new LRUCache<string, { readonly text?: string }>({
    max: MAX_CACHED_PATHS,
    maxSize: MAX_CACHED_DISK_CHARS,
    sizeCalculation: measureEntry,
    memoMethod: (path) => ({ text: this.#disk.readText(path) }),
  });

  constructor(disk: FileSystem) {
    this.#disk = disk;
    this.#diskEntries = new LRUCache({
      max: MAX_CACHED_PATHS,
      memoMethod: (path) => {
        const stats = disk.lstat(path);
        return stats && (stats.kind !== "file" || isCodeFile(path)) ? { stats: { ...stats, changedAt: 0 } } : {};
      },
    });
  }

  lstat(path: string): FileStats | undefined {
    const file = this.#files.get(path);
    if (!file) return (this.#diskEntries.get(path) ?? this.#diskEntries.memo(path)).stats;
    return file.text === undefined ? undefined : { kind: "file", size: file.text.length, changedAt: 0 };
  }

  /** Today's entries say nothing of what a program changed at the time. */
  readDirectory(): string[] {
    return [];
  }

  readText(path: string): string | undefined {
    return (this.#files.get(path) ?? this.#diskTexts.memo(path)).text;
  }

  getCanonicalCase(path: string): string {
    return this.#disk.getCanonicalCase(path);
  }

  getKnownText(path: string): string | undefined {
    return this.#files.get(path)?.text;
  }

  setText(path: string, text: string | undefined): void {
    this.#files.set(path, { text });
  }

  /** Records that `path` contains `excerpt`. Known lines are kept, so that a partial read removes no label. */
  addExcerpt(path: string, excerpt: string): void {
    const knownText = this.getKnownText(path);
    // A text past the limit is never read. Searching it on each of many reads would take quadratic time.
    if (knownText !== undefined && knownText.length <= LIMITS.textChars && knownText.includes(excerpt)) return;
    const isComplete = knownText === undefined || excerpt.includes(knownText);
    this.setText(path, isComplete ? excerpt : `${knownText}\n${excerpt}`);
  }

  /** Applies the writes among `actions`. An action does not say whether it replaces a file, so its text is appended. */
  applyWrites(actions: readonly Action[]): void {
    for (const action of actions) {
      if (action.kind !== "write" || action.how === "meta" || action.how === "unpack") continue;
      if (action.text === undefined) this.setText(action.path, undefined);
      else this.addExcerpt(action.path, action.text);
    }
  }
}
