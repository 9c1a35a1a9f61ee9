import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer, text } from "node:stream/consumers";
import { findProgram, SYSTEM_PROGRAM_DIRECTORIES } from "./programs.ts";

const MALLOC_TRIM_THRESHOLD_BYTES = 64 * 1024 * 1024;

export class CheckpointError extends Error {
  override readonly name = "CheckpointError";
}

export interface GitOptions {
  readonly input?: string;
  readonly indexPath?: string;
}

/** Runs git on `gitDirectory` with `/` as the work tree, and with no system, user or inherited configuration. */
export async function runGit(
  gitDirectory: string,
  gitArguments: readonly string[],
  options: GitOptions = {},
): Promise<Buffer> {
  const git = await findProgram("git", SYSTEM_PROGRAM_DIRECTORIES);
  if (!git) throw new CheckpointError(`git is not installed in ${SYSTEM_PROGRAM_DIRECTORIES.join(", ")}`);
  const env = {
    GIT_DIR: gitDirectory,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_ATTR_NOSYSTEM: "1",
    // Otherwise glibc returns zlib's buffers to the kernel after each file.
    MALLOC_TRIM_THRESHOLD_: String(MALLOC_TRIM_THRESHOLD_BYTES),
    GIT_LITERAL_PATHSPECS: "1",
    ...(options.indexPath && { GIT_INDEX_FILE: options.indexPath, GIT_WORK_TREE: "/" }),
  };
  const child = spawn(git, gitArguments, { cwd: "/", env });
  // An early exit of git closes its input; the exit code reports the failure.
  child.stdin.on("error", () => undefined).end(options.input);
  const results = Promise.all([buffer(child.stdout), text(child.stderr), once(child, "close")]);
  const [stdout, stderr, [exitCode]] = await results.catch((cause: unknown) => {
    throw new CheckpointError(`cannot run ${git}`, { cause });
  });
  if (exitCode !== 0) throw new CheckpointError(`git exited with code ${exitCode}: ${stderr.trim()}`);
  return stdout;
}
