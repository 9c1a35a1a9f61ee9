import { randomBytes } from "node:crypto";
import { rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { SandboxPlan } from "../../analysis/sandbox-port.ts";
import { isWithin } from "../../common/paths.ts";
import { getPathRestrictions } from "../../policy/confinement.ts";
import { hasListedAncestor, resolveRealPath, visitInSlices } from "../../sandbox/paths.ts";

const GIT_HEAD_PATTERN = /\/\.git\/(?:modules\/.+\/|worktrees\/[^/]+\/)?HEAD$/;

/**
 * Renames the protected files and directories that one command creates, which no mount can prevent. A new repository
 * keeps its own, so that `git init` and `git clone` work.
 */
export class Quarantine {
  readonly #roots: readonly string[];
  readonly #isReadOnly: (path: string) => boolean;
  /** Paths at or below which the command cannot have created a file, or may do so. */
  readonly #exemptPaths: Set<string>;
  readonly #newRepositories = new Set<string>();

  /** `mountedPaths` are read-only for the command. */
  constructor(
    { policy, workspace, writableDirectories }: Pick<SandboxPlan, "policy" | "workspace" | "writableDirectories">,
    mountedPaths: readonly string[],
  ) {
    this.#roots = writableDirectories;
    this.#isReadOnly = getPathRestrictions(policy, workspace).isReadOnly;
    this.#exemptPaths = new Set(mountedPaths);
  }

  /** Exempts `path`, which an authorized tool call is about to write. */
  addExemption(path: string): void {
    this.#exemptPaths.add(path);
  }

  /** Renames the protected paths that contain `createdFiles`, and returns the new path of each. */
  async isolateFiles(createdFiles: readonly string[]): Promise<Map<string, string>> {
    await visitInSlices(createdFiles, (path) => this.#detectRepository(path));
    const protectedPaths = new Set<string>();
    await visitInSlices(createdFiles, (path) => {
      const protectedPath = this.#findProtectedAncestor(path);
      if (protectedPath !== undefined) protectedPaths.add(protectedPath);
    });
    const newPaths = new Map<string, string>();
    for (const path of protectedPaths) {
      // A command that still runs may have replaced an ancestor with a link.
      if ((await resolveRealPath(dirname(path))) !== dirname(path)) continue;
      const newPath = join(dirname(path), `${basename(path)}.rejected-${randomBytes(4).toString("hex")}`);
      await rename(path, newPath).then(
        () => newPaths.set(path, newPath),
        // The file is labelled whether or not it could be renamed.
        () => undefined,
      );
    }
    return newPaths;
  }

  #detectRepository(path: string): void {
    if (!GIT_HEAD_PATTERN.test(path) || path.endsWith("/logs/HEAD")) return;
    const gitDirectory = dirname(path);
    this.#newRepositories.add(gitDirectory);
    const workTree = dirname(gitDirectory);
    if (basename(gitDirectory) === ".git" && !this.#roots.includes(workTree)) this.#newRepositories.add(workTree);
  }

  /** Returns the outermost protected path at or above `path`, unless it is exempt. */
  #findProtectedAncestor(path: string): string | undefined {
    const root = this.#roots.find((directory) => isWithin(path, directory));
    if (root === undefined || this.#exemptPaths.has(path) || hasListedAncestor(path, this.#exemptPaths))
      return undefined;
    if (!this.#isReadOnly(path)) return undefined;
    let outermostPath = path;
    while (dirname(outermostPath) !== root && this.#isReadOnly(dirname(outermostPath)))
      outermostPath = dirname(outermostPath);
    return hasListedAncestor(outermostPath, this.#newRepositories) ? undefined : outermostPath;
  }
}
