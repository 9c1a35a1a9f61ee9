import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { listAncestorPaths } from "../common/paths.ts";
import { fromEntryName } from "./checkpoint-entries.ts";
import { readStatus, visitInSlices } from "./paths.ts";
import { CheckpointError, runGit } from "./private-git.ts";
import { restoreFile } from "./restore-file.ts";

const MAX_BYTES_PER_BATCH = 32 * 1024 * 1024;
/** One record of `git ls-tree -l -z`. */
const TREE_ENTRY_PATTERN = /(\d+) blob (\w+) +(\d+)\t([^\0]+)\0/g;

export interface RestoreResult {
  readonly restored: string[];
  /** Files that exist, that lie below a symbolic link, or that the checkpoint lacks. */
  readonly skipped: { readonly path: string; readonly cause: string }[];
}

interface TreeEntry {
  readonly path: string;
  readonly mode: string;
  readonly objectId: string;
  readonly sizeBytes: number;
}

/** Lists the entries of `references` at or below `paths`, and those of `paths` that have none. */
async function listEntries(
  gitDirectory: string,
  references: readonly string[],
  paths: readonly string[],
): Promise<{ entries: TreeEntry[]; missingPaths: Set<string> }> {
  const requestedPaths = new Set(paths);
  const missingPaths = new Set(paths);
  const entries: TreeEntry[] = [];
  for (const reference of references) {
    const listing = String(await runGit(gitDirectory, ["ls-tree", "-r", "-l", "-z", reference]));
    await visitInSlices(listing.matchAll(TREE_ENTRY_PATTERN), ([, mode = "", objectId = "", size, name = ""]) => {
      const path = fromEntryName(name);
      const matches = [path, ...listAncestorPaths(path)].filter((candidate) => requestedPaths.has(candidate));
      for (const match of matches) missingPaths.delete(match);
      if (matches.length > 0) entries.push({ path, mode, objectId, sizeBytes: Number(size) });
    });
  }
  return { entries, missingPaths };
}

function* splitIntoBatches(entries: readonly TreeEntry[]): Generator<TreeEntry[]> {
  let batch: TreeEntry[] = [];
  let batchBytes = 0;
  for (const entry of entries) {
    batch.push(entry);
    batchBytes += entry.sizeBytes;
    if (batchBytes < MAX_BYTES_PER_BATCH) continue;
    yield batch;
    [batch, batchBytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

async function* readContents(gitDirectory: string, entries: readonly TreeEntry[]): AsyncGenerator<[TreeEntry, Buffer]> {
  for (const batch of splitIntoBatches(entries)) {
    const input = batch.map(({ objectId }) => `${objectId}\n`).join("");
    const output = await runGit(gitDirectory, ["cat-file", "--batch"], { input });
    let offset = 0;
    for (const entry of batch) {
      const header = `${entry.objectId} blob ${entry.sizeBytes}\n`;
      if (output.toString("latin1", offset, offset + header.length) !== header)
        throw new CheckpointError(`the content of ${entry.path} is missing from the checkpoint`);
      offset += header.length;
      yield [entry, output.subarray(offset, offset + entry.sizeBytes)];
      offset += entry.sizeBytes + 1;
    }
  }
}

/** Recreates the missing files at or below `paths` from the trees at `references` in `gitDirectory`. */
export async function restoreEntries(
  gitDirectory: string,
  references: readonly string[],
  paths: readonly string[],
): Promise<RestoreResult> {
  const { entries, missingPaths } = await listEntries(gitDirectory, references, paths);
  const result: RestoreResult = { restored: [], skipped: [] };
  for await (const [{ path, mode }, content] of readContents(gitDirectory, entries)) {
    try {
      if (await readStatus(path)) throw new CheckpointError("the path exists");
      await restoreFile(path, mode, content);
      // A repository needs this directory, which is empty if all references are packed.
      if (path.endsWith("/.git/HEAD")) await mkdir(join(dirname(path), "refs"), { recursive: true });
      result.restored.push(path);
    } catch (error) {
      result.skipped.push({ path, cause: (error as Error).message });
    }
  }
  for (const path of missingPaths) result.skipped.push({ path, cause: "the checkpoint does not contain the path" });
  return result;
}
