import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../tools/launcher/packages.ts";

function runProgram(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

/** Copies the working tree's non-ignored files under `dir`, and returns the copy's path. */
function copyTree(dir: string): string {
  const copy = join(dir, "provenance-guard");
  for (const path of runProgram(ROOT, "git", "ls-files", "--cached", "--others", "--exclude-standard").split("\n")) {
    if (existsSync(join(ROOT, path))) cpSync(join(ROOT, path), join(copy, path));
  }
  return copy;
}

/** Packs the working tree under `dir`, and returns the tarball's path. */
export function packTarball(dir: string): string {
  const copy = copyTree(dir);
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  return join(dir, runProgram(copy, "npm", "pack", "--silent", "--pack-destination", dir));
}

/** Commits the working tree to a new repository under `dir`, and returns its URL. */
export function commitRepository(dir: string): string {
  const copy = copyTree(dir);
  runProgram(copy, "git", "init", "--quiet");
  runProgram(copy, "git", "add", "--all");
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
  runProgram(copy, "git", ...identity, "commit", "--quiet", "--message=Release");
  return pathToFileURL(copy).href;
}
