import { readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import jju from "jju";
import JSON5 from "json5";
import { runProgram } from "../cli/run-program.ts";
import type { ConfigFile } from "../config-files.ts";
import { type ConfigChange, formatConfigPath } from "../doctor/config-change.ts";

/**
 * Writes a copy of each of `files`, and returns the paths. The host's own backups are rotated. A copy may contain tokens,
 * so it goes into `stateDirectory`, whose files the policy classifies as credentials.
 */
export function writeBackups(files: readonly ConfigFile[], stateDirectory: string): string[] {
  const suffix = `before-guard-${new Date().toISOString().replace(/[-:.]/g, "")}`;
  return Array.from(new Map(files.map(({ path, text }) => [path, text])), ([path, text], index) => {
    // The prefix keeps the name distinct from those of other files and of the host's data directories.
    const backupPath = join(stateDirectory, `config-${index + 1}.${basename(path)}.${suffix}`);
    writeFileSync(backupPath, text, { mode: 0o600, flag: "wx", flush: true });
    return backupPath;
  });
}

/** Returns the file of `files` with the deepest section that contains the path of a change. */
function findOwningFile(files: readonly ConfigFile[], { path }: ConfigChange): ConfigFile | undefined {
  return files
    .filter(({ section }) => section.every((key, index) => key === path[index]))
    .toSorted((left, right) => right.section.length - left.section.length)[0];
}

/** Applies `changes` with the host's CLI, which validates them. It refuses a batch that spans files, or that removes a key. */
export async function writeChanges(files: readonly ConfigFile[], changes: readonly ConfigChange[]): Promise<void> {
  const assignments = changes.filter(({ value }) => value !== undefined);
  for (const group of Map.groupBy(assignments, (change) => findOwningFile(files, change)).values()) {
    const batch = group.map(({ path, value }) => ({ path: formatConfigPath(path), value }));
    await runProgram("openclaw", ["config", "set", "--batch-json", JSON.stringify(batch)]);
  }
  for (const { path } of changes.filter(({ value }) => value === undefined))
    await runProgram("openclaw", ["config", "unset", formatConfigPath(path)]);
}

/** Returns the JSON5 `originalText` with the values of `rewrittenText`, or `undefined` if the edit gives other values. */
export function transferValues(originalText: string, rewrittenText: string): string | undefined {
  try {
    const value: unknown = JSON5.parse(rewrittenText);
    const text = jju.update(originalText, value, { mode: "json5" });
    return isDeepStrictEqual(JSON5.parse(text), value) ? text : undefined;
  } catch {
    // The caller keeps `rewrittenText`, and reports it.
    return undefined;
  }
}

/**
 * The host rewrites a file as plain JSON. This gives each of `files` its comments and layout again, with its current
 * values. Returns the paths for which that is not possible.
 */
export function restoreComments(files: readonly ConfigFile[]): string[] {
  const failedPaths: string[] = [];
  for (const { path, text: originalText } of files) {
    const currentText = readFileSync(path, "utf8");
    if (currentText === originalText) continue;
    const text = transferValues(originalText, currentText);
    if (text === undefined) {
      failedPaths.push(path);
      continue;
    }
    const realPath = realpathSync(path);
    const temporaryPath = `${realPath}.${process.pid}.tmp`;
    writeFileSync(temporaryPath, text, { mode: statSync(path).mode, flush: true });
    renameSync(temporaryPath, realPath);
  }
  return failedPaths;
}
