import { BoundedMap } from "../../common/bounded-map.ts";
import { DAY_MS } from "../../common/duration.ts";
import { LIMITS } from "../../common/limits.ts";
import { isWithin } from "../../common/paths.ts";
import type { Checkpoints, PathPredicate } from "../../sandbox/index.ts";

/** The id of the checkpoint of each root, oldest first. */
export type CheckpointIds = ReadonlyMap<string, string>;

export function findCheckpointId(ids: CheckpointIds, path: string): string | undefined {
  for (const [root, id] of ids) if (isWithin(path, root)) return id;
  return undefined;
}

/** Checkpoints each writable directory once a run, and deletes expired checkpoints once a day. */
export class TurnCheckpoints {
  readonly #store: Checkpoints;
  readonly #idsByRun = new BoundedMap<string, CheckpointIds>(LIMITS.hostEntries);
  #nextPruneTimeMs = 0;

  constructor(store: Checkpoints) {
    this.#store = store;
  }

  /** Checkpoints those of `roots` that `run` has not, and returns all the checkpoints of `run`. */
  async ensureCheckpoints(run: string, roots: readonly string[], isUnreadable: PathPredicate): Promise<CheckpointIds> {
    const ids = this.#idsByRun.get(run) ?? new Map<string, string>();
    const newRoots = roots.filter((root) => findCheckpointId(ids, root) === undefined);
    if (newRoots.length === 0) return ids;
    const id = await this.#store.create(newRoots, isUnreadable);
    const updatedIds = new Map([...ids, ...newRoots.map((root) => [root, id] as const)]);
    this.#idsByRun.set(run, updatedIds);
    return updatedIds;
  }

  /** Forgets the checkpoints of `run`, and prunes if that is due. Pruning would delay a command, so it follows the run. */
  async endRun(run: string): Promise<void> {
    if (this.#idsByRun.delete(run)) await this.pruneIfDue();
  }

  async pruneIfDue(): Promise<void> {
    if (Date.now() < this.#nextPruneTimeMs) return;
    this.#nextPruneTimeMs = Date.now() + DAY_MS;
    await this.#store.prune(LIMITS.checkpointLifetimeMs);
  }
}
