import type { HostProfile } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import type { RecordedEvent } from "../events/event.ts";
import { decodeMessagePack, encodeMessagePack } from "../storage/encoding.ts";
import { LedgerError } from "../storage/errors.ts";
import { type KeyValueStore, openTemporaryStore } from "../storage/key-value-store.ts";
import type { Ledger } from "../storage/ledger.ts";
import { evolve } from "./evolve.ts";
import { updateIndexes } from "./indexes.ts";
import { ProjectionStore } from "./projection-store.ts";

/** Increment it when a reducer or a table changes shape: saved projections are then rebuilt from the log. */
const PROJECTION_VERSION = 6;
export const CHECKPOINT_KEY = Buffer.from("checkpoint");

/** The last event applied to the projections in `store`, or `undefined` if none are saved at `PROJECTION_VERSION`. */
export function readCheckpointSeq(store: KeyValueStore): number | undefined {
  const bytes = store.get(CHECKPOINT_KEY);
  const [version, seq] = bytes ? (decodeMessagePack(bytes) as [number, number]) : [];
  return version === PROJECTION_VERSION ? seq : undefined;
}

/** The projections of a ledger: a saved checkpoint, updated with the events after it. */
export class Projections {
  readonly state: ProjectionStore;
  /** The last event applied, and the last one saved. */
  seq = 0;
  #savedSeq = 0;
  readonly #store: KeyValueStore;
  /** The file from which the cache was loaded. */
  #database: Ledger["database"] | undefined;

  constructor(store: KeyValueStore, profile: HostProfile) {
    this.#store = store;
    this.state = new ProjectionStore(store, profile);
  }

  get unsavedCount(): number {
    return this.seq - this.#savedSeq;
  }

  applyEvent(event: RecordedEvent): void {
    evolve(this.state, event);
    updateIndexes(this.state, event);
    this.seq = event.seq;
  }

  /**
   * Applies the events of `ledger` after `seq`. Memory is bounded only with `canSave`, which requires a writable store.
   */
  catchUp(ledger: Ledger, canSave: boolean): void {
    // Another writer can save a checkpoint without appending an event, so it is read even if `seq` is at the head.
    const checkpoint = readCheckpointSeq(this.#store);
    if (checkpoint === undefined && canSave) this.#clear();
    else if ((checkpoint ?? 0) !== this.#savedSeq || this.#database !== ledger.database) {
      // Another process saved a checkpoint or replaced the file, so the cache is inconsistent with the store.
      this.state.clearCache();
      this.seq = this.#savedSeq = checkpoint ?? 0;
    }
    this.#database = ledger.database;
    if (this.seq > ledger.head.seq)
      throw new LedgerError(
        "damaged",
        `The ledger in ${ledger.directory} is damaged: event ${ledger.head.seq + 1} was cut from the tail.`,
      );
    if (this.seq === ledger.head.seq) return;
    ledger.checkChain(this.seq + 1);
    for (const event of ledger.readEvents(this.seq + 1)) {
      this.applyEvent(event);
      if (canSave && this.unsavedCount >= LIMITS.checkpointEvents) this.save();
    }
  }

  save(): void {
    this.#store.runBatch(() => {
      this.state.save();
      this.#store.put(CHECKPOINT_KEY, encodeMessagePack([PROJECTION_VERSION, this.seq]));
    });
    this.#savedSeq = this.seq;
  }

  /** Deletes every projection; the next `catchUp` rebuilds them. */
  #clear(): void {
    for (;;) {
      const keys = Iterator.from(this.#store.scanPrefix(Buffer.alloc(0)))
        .take(LIMITS.cachedEntries)
        .map(({ key }) => Buffer.from(key))
        .toArray();
      if (keys.length === 0) break;
      for (const key of keys) this.#store.remove(key);
    }
    this.state.clearCache();
    this.seq = 0;
    this.save();
  }
}

/** The state at the head of a ledger that is open for reading. It changes nothing in the ledger. */
export function readProjections(
  ledger: Ledger,
  profile: HostProfile,
): { state: ProjectionStore; refresh(): void } & Disposable {
  const temporaryStore = readCheckpointSeq(ledger.state) === undefined ? openTemporaryStore() : undefined;
  const projections = new Projections(temporaryStore ?? ledger.state, profile);
  projections.catchUp(ledger, temporaryStore !== undefined);
  return {
    state: projections.state,
    refresh: () => {
      ledger.refreshSnapshot();
      projections.catchUp(ledger, temporaryStore !== undefined);
    },
    [Symbol.dispose]: () => temporaryStore?.[Symbol.dispose](),
  };
}
