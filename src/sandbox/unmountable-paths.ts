import { randomBytes } from "node:crypto";
import { readlink, rename, symlink } from "node:fs/promises";
import { dirname, join } from "node:path";
import { readStatus, resolveRealPath } from "./paths.ts";

/** A protected path that no mount can cover, with its link target, or undefined if it must stay absent. */
export interface UnmountablePath {
  readonly path: string;
  readonly target?: string | undefined;
}

/**
 * Selects the symbolic links among `readOnlyPaths`, since a mount covers only a link's target. It adds each absent
 * `.git/commondir`, which would redirect git to another config and other hooks, and which git rejects when empty.
 */
export async function listUnmountablePaths(readOnlyPaths: readonly string[]): Promise<UnmountablePath[]> {
  const entries: UnmountablePath[] = [];
  await Promise.all(
    readOnlyPaths.map(async (path) => {
      const target = (await readStatus(path))?.isSymbolicLink()
        ? await readlink(path).catch(() => undefined)
        : undefined;
      if (target !== undefined) entries.push({ path, target });
      if (!path.endsWith("/.git/config")) return;
      const commonPath = join(dirname(path), "commondir");
      if (!(await readStatus(commonPath))) entries.push({ path: commonPath, target: undefined });
    }),
  );
  return entries;
}

/** Restores each entry. A replacement is renamed to `<path>.rejected-<random>`, so that no content is lost. */
export async function revertUnmountablePaths(entries: readonly UnmountablePath[]): Promise<void> {
  for (const { path, target } of entries) {
    const status = await readStatus(path);
    const isIntact = target === undefined ? !status : (await readlink(path).catch(() => undefined)) === target;
    if (isIntact || (await resolveRealPath(dirname(path))) !== dirname(path)) continue;
    if (status) await rename(path, `${path}.rejected-${randomBytes(4).toString("hex")}`);
    if (target !== undefined && (await readStatus(dirname(path)))) await symlink(target, path);
  }
}
