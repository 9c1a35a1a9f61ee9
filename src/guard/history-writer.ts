import type { AnalyzedEvent } from "../analysis/analyzed-event.ts";
import { planMerge } from "../analysis/history-merge.ts";
import { sleepSync } from "../common/processes.ts";
import { isEntryImported } from "../projections/history.ts";
import { firstLiveRunTable } from "../projections/indexes.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { writerTable } from "../projections/settings.ts";
import { EvidenceIndexCache } from "../provenance/evidence-index.ts";
import type { LedgerError } from "../storage/errors.ts";
import type { Ledger } from "../storage/ledger.ts";
import type { EventStore, EventWriter } from "./event-store.ts";

/**
 * The duration after which a transaction is committed: while another writer has the ledger open, and while none has. A
 * writer that opens it meanwhile sees several commits within `LIMITS.writeLockTimeoutMs`.
 */
const SHARED_TRANSACTION_MS = 50;
const SOLE_TRANSACTION_MS = 250;
/** The pause after a commit, in which another writer can take the lock. */
const PAUSE_MS = 1;

/**
 * Appends a guard's events as imported ones. A transaction ends only between two transcript entries, with a `progress`
 * event that names its entries, so no entry is imported twice, even after a crash.
 */
export class HistoryWriter implements EventWriter {
  readonly isImport = true;
  readonly ledger: Ledger;
  readonly state: ReadonlyProjections;
  readonly evidenceCache: EvidenceIndexCache;
  readonly writer: string;
  /** The time of the current transcript entry. */
  at = 0;
  /** The time from which the guard has recorded the host itself. */
  readonly liveSince: number;
  readonly #store: EventStore;
  #ranges = new Map<string, [first: number, last: number]>();
  #commitAt = 0;

  constructor(store: EventStore) {
    this.#store = store;
    this.ledger = store.ledger;
    this.state = store.state.history;
    this.evidenceCache = new EvidenceIndexCache(this.state, this.ledger);
    this.writer = store.writer;
    this.liveSince = store.state.get(firstLiveRunTable) ?? Date.now();
  }

  get failure(): LedgerError | undefined {
    return this.#store.failure;
  }

  failClosed(error: unknown): LedgerError {
    return this.#store.failClosed(error);
  }

  beginTransaction(): number {
    if (this.ledger.inTransaction) return this.at;
    this.#store.beginTransaction();
    const hasOtherWriter = this.#store.state.entries(writerTable).some(([writer]) => writer !== this.writer);
    this.#commitAt = performance.now() + (hasOtherWriter ? SHARED_TRANSACTION_MS : SOLE_TRANSACTION_MS);
    return this.at;
  }

  /** Also commits a transaction that is due, so that skipping many entries does not keep the write lock. */
  isImported(transcript: string, index: number): boolean {
    this.#commitIfDue();
    return isEntryImported(this.state, transcript, index);
  }

  /** Starts entry `index` of `transcript`, which the host wrote at `at`. Returns `false` if it was imported before. */
  beginEntry(transcript: string, index: number, at: number): boolean {
    this.#commitIfDue();
    this.beginTransaction();
    if (isEntryImported(this.state, transcript, index)) return false;
    this.at = at;
    this.#ranges.getOrInsertComputed(transcript, () => [index, index])[1] = index;
    return true;
  }

  readonly appendEvent: EventWriter["appendEvent"] = (event) => {
    Object.assign(event, { imported: true });
    return this.#store.appendEvent(event, this.at);
  };

  appendAll(events: Iterable<AnalyzedEvent>): void {
    for (const event of events) this.appendEvent(event);
  }

  /** No host waits for an imported verdict, so a transaction ends only between entries. */
  flush(): void {}

  #commitIfDue(): void {
    if (performance.now() > this.#commitAt) this.#commit();
  }

  #commit(): void {
    if (!this.ledger.inTransaction) return;
    if (this.#ranges.size > 0) this.appendEvent({ type: "progress", ranges: Object.fromEntries(this.#ranges) });
    this.#ranges = new Map();
    this.#store.flush();
    sleepSync(PAUSE_MS);
  }

  /** Commits, and adds the labels of everything imported so far to the live state. */
  mergeLabels(): void {
    this.#commit();
    for (const event of planMerge(this.#store.state)) {
      this.beginTransaction();
      this.#store.appendEvent(event);
      this.#commit();
    }
  }

  close(): void {
    this.#store.close();
  }
}
