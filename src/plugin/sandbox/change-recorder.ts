import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { CommandChanges, SandboxPlan } from "../../analysis/sandbox-port.ts";
import type { SandboxSupervisor } from "../../guard/sandbox-supervisor.ts";
import { getPathRestrictions } from "../../policy/confinement.ts";
import type { ChangeTracking, PathPredicate, ReadDepth } from "../../sandbox/index.ts";
import { visitInSlices } from "../../sandbox/paths.ts";
import type { Quarantine } from "./quarantine.ts";
import { type CheckpointIds, findCheckpointId } from "./turn-checkpoints.ts";
import type { WritableFiles } from "./writable-files.ts";

/** `recordChanges` is synchronous, and takes about 20 µs for each path. */
const MAX_PATHS_PER_BATCH = 250;

export interface ChangeSources {
  readonly tracking: ChangeTracking;
  readonly files: WritableFiles;
  readonly quarantine: Quarantine;
  readonly checkpointIds: CheckpointIds;
  readonly isPlaceholder: PathPredicate;
}

type ChangeKind = Exclude<keyof CommandChanges, "checkpoint">;

/** Returns the path of `path` after the renames in `newPaths`, if one of them applies. */
function findRenamedPath(path: string, newPaths: ReadonlyMap<string, string>): string | undefined {
  for (let ancestor = path; newPaths.size > 0 && ancestor !== "/"; ancestor = dirname(ancestor)) {
    const newPath = newPaths.get(ancestor);
    if (newPath !== undefined) return newPath + path.slice(ancestor.length);
  }
  return undefined;
}

/** Reports the file changes of one sandboxed command to the guard. Calls must not overlap. */
export class ChangeRecorder {
  /** The protected paths that were renamed, and of which the model has not been told. */
  readonly quarantinedPaths: string[] = [];
  readonly #plan: SandboxPlan;
  readonly #supervisor: SandboxSupervisor;
  readonly #sources: ChangeSources;
  /** Modified files that `pollChanges` has seen. A server's log would otherwise add an event at each poll. */
  readonly #deferredPaths = new Set<string>();

  constructor(plan: SandboxPlan, supervisor: SandboxSupervisor, sources: ChangeSources) {
    this.#plan = plan;
    this.#supervisor = supervisor;
    this.#sources = sources;
  }

  /** Records creations and deletions, and defers modifications until `recordChanges`. */
  async pollChanges(depth: ReadDepth = "events"): Promise<void> {
    const { created, modified, deleted, unknown } = await this.#sources.tracking.read({ depth });
    const newPaths = await this.#sources.quarantine.isolateFiles(created);
    for (const path of newPaths.keys()) this.quarantinedPaths.push(path);
    const renamedFiles: string[] = [];
    await visitInSlices(created, (path) => {
      const renamedPath = findRenamedPath(path, newPaths);
      if (renamedPath !== undefined) renamedFiles.push(renamedPath);
    });
    // The original path is labelled too, since the host may already have loaded the file.
    await this.#recordPaths("created", created.concat(renamedFiles));
    await this.#recordPaths("deleted", deleted);
    await this.#recordPaths(
      "unknown",
      unknown.map(({ path }) => path),
    );
    await visitInSlices(modified, (path) => this.#deferredPaths.add(path));
  }

  /** Records every change since the previous call. */
  async recordChanges(depth: ReadDepth = "events"): Promise<void> {
    await this.pollChanges(depth);
    await this.#recordPaths("modified", [...this.#deferredPaths, ...(await this.#sources.files.readChanges())]);
    this.#deferredPaths.clear();
  }

  async #recordPaths(kind: ChangeKind, paths: readonly string[]): Promise<void> {
    const { policy, workspace, call } = this.#plan;
    const { isReadOnly } = getPathRestrictions(policy, workspace);
    const { checkpointIds, isPlaceholder } = this.#sources;
    for (let start = 0; start < paths.length; start += MAX_PATHS_PER_BATCH) {
      const batch = paths.slice(start, start + MAX_PATHS_PER_BATCH).filter((path) => !isPlaceholder(path));
      for (const [checkpoint, group] of Map.groupBy(batch, (path) => findCheckpointId(checkpointIds, path))) {
        // The host's own logs and caches change constantly in the shared temporary directory.
        const recordedPaths = checkpoint === undefined ? group.filter((path) => !isReadOnly(path)) : group;
        const changes = { created: [], modified: [], deleted: [], [kind]: recordedPaths, checkpoint };
        if (recordedPaths.length > 0) this.#supervisor.recordChanges(call, changes);
      }
      await setImmediate();
    }
  }
}
