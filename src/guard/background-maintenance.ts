import { DAY_MS } from "../common/duration.ts";
import { pendingErasureTable } from "../projections/erasures.ts";
import { toLedgerError } from "../storage/errors.ts";
import type { EventStore } from "./event-store.ts";
import { compactLedger, type MaintenanceTask, pruneEvidence } from "./maintenance-tasks.ts";

/** The delay before a task's next slice, and before its next attempt to start. */
const SLICE_DELAY_MS = 2;
const WAITING_DELAY_MS = 1_000;

function* completeErasures(store: EventStore): MaintenanceTask {
  while (store.state.entries(pendingErasureTable).some(Boolean)) yield* compactLedger(store);
}

/** Runs the maintenance tasks of a long-lived writer: the first slice at once, and the others between other work. */
export class BackgroundMaintenance {
  readonly #store: EventStore;
  readonly #onError: (error: Error) => void;
  readonly #tasks = new Map<string, MaintenanceTask>();
  #nextPruneAt = 0;

  constructor(store: EventStore, onError: (error: Error) => void) {
    this.#store = store;
    this.#onError = onError;
  }

  #startTask(name: string, task: MaintenanceTask): void {
    if (this.#tasks.getOrInsert(name, task) === task) this.#runSlice(name, task);
  }

  #runSlice(name: string, task: MaintenanceTask): void {
    try {
      if (this.#store.failure) task.return();
      else this.#store.flush();
      const { done, value } = task.next();
      if (done) this.#tasks.delete(name);
      else setTimeout(() => this.#runSlice(name, task), value ? WAITING_DELAY_MS : SLICE_DELAY_MS).unref();
    } catch (error) {
      this.#tasks.delete(name);
      this.#onError(toLedgerError(error, this.#store.ledger.directory));
    }
  }

  /** Erases what `forgot` events name, also after an erasure that was interrupted or has failed. */
  completeErasures(): void {
    this.#startTask("erase", completeErasures(this.#store));
  }

  /** Once a day, drops the evidence that is older than `retentionDays` at the time `at`. */
  pruneIfDue(retentionDays: number, at: number): void {
    const { clock } = this.#store;
    if (clock.getMonotonicTime() < this.#nextPruneAt) return;
    this.#nextPruneAt = clock.getMonotonicTime() + DAY_MS;
    this.completeErasures();
    // A forward clock step must not make evidence expire early.
    const cutoffAt = at - Math.max(0, clock.totalStepMs) - retentionDays * DAY_MS;
    if (retentionDays > 0) this.#startTask("prune", pruneEvidence(this.#store, cutoffAt));
  }

  /** Abandons the unfinished tasks. */
  stop(): void {
    for (const task of this.#tasks.values()) task.return();
  }
}
