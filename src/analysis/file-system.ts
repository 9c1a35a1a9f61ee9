import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { isWithin } from "../common/paths.ts";

export interface FileStats {
  readonly kind: "file" | "directory" | "link" | "other";
  readonly size: number;
  /** The inode change time. Unlike the modification time, no program can set it. */
  readonly changedAt: number;
  readonly target?: string;
}

/**
 * Read-only file system port. `lstat` does not follow a link in the last segment. Methods throw only on resource
 * exhaustion and I/O errors.
 */
export interface FileSystem {
  lstat(path: string): FileStats | undefined;
  readDirectory(directory: string): string[];
  readText(path: string): string | undefined;
  /** Returns `path` in the letter case that the file system stores. */
  getCanonicalCase(path: string): string;
}

/**
 * Returns `fallback` if `operation` fails on a missing or inaccessible path. Callers treat that case conservatively.
 */
function tryOrDefault<Value>(operation: () => Value, fallback: Value): Value {
  try {
    return operation();
  } catch (error) {
    // These errors are independent of the path, so the caller must fail.
    if (/^E(?:MFILE|NFILE|NOMEM|IO)$/.test((error as NodeJS.ErrnoException).code ?? "")) throw error;
    return fallback;
  }
}

function getFileKind(stats: Stats): FileStats["kind"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "link" : "other";
}

export const NODE_FILE_SYSTEM: FileSystem = {
  lstat: (path) =>
    tryOrDefault((): FileStats | undefined => {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (!stats) return undefined;
      const kind = getFileKind(stats);
      return {
        kind,
        size: stats.size,
        changedAt: stats.ctimeMs,
        target: kind === "link" ? readlinkSync(path).replaceAll("\\", "/") : undefined,
      };
    }, undefined),
  readDirectory: (directory) => tryOrDefault(() => readdirSync(directory), []),
  readText: (path) => tryOrDefault(() => readFileSync(path, "utf8"), undefined),
  getCanonicalCase: (path) =>
    process.platform === "linux" ? path : tryOrDefault(() => realpathSync.native(path).replaceAll("\\", "/"), path),
};

/** Reads the metadata of each path once. It must not outlive the analysis of one call. */
export function memoizeStats(fileSystem: FileSystem): FileSystem {
  const statsByPath = new Map<string, FileStats | undefined>();
  const readStats = (path: string): FileStats | undefined => fileSystem.lstat(path);
  return {
    lstat: (path) => statsByPath.getOrInsertComputed(path, readStats),
    readDirectory: (directory) => fileSystem.readDirectory(directory),
    readText: (path) => fileSystem.readText(path),
    getCanonicalCase: (path) => fileSystem.getCanonicalCase(path),
  };
}

/** The file system as a sandboxed tool sees it. Each key of `mounts` acts as a symbolic link to its directory. */
export function applyMounts(fileSystem: FileSystem, mounts: Readonly<Record<string, string>>): FileSystem {
  const toHostPath = (path: string): string => {
    const alias = Object.keys(mounts).find((candidate) => isWithin(path, candidate));
    return alias === undefined ? path : `${mounts[alias]}${path.slice(alias.length)}`;
  };
  const isMountParent = (path: string): boolean => Object.keys(mounts).some((alias) => isWithin(alias, path));
  return {
    lstat: (path) => {
      if (Object.hasOwn(mounts, path)) return { kind: "link", size: 0, changedAt: 0, target: mounts[path] };
      const stats = fileSystem.lstat(toHostPath(path));
      return stats ?? (isMountParent(path) ? { kind: "directory", size: 0, changedAt: 0 } : undefined);
    },
    readDirectory: (directory) => fileSystem.readDirectory(toHostPath(directory)),
    readText: (path) => fileSystem.readText(toHostPath(path)),
    getCanonicalCase: (path) => fileSystem.getCanonicalCase(path),
  };
}
