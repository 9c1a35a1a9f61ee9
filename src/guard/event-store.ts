import { randomBytes } from "node:crypto";
import type { AnalyzedEvent, NewEvidence } from "../analysis/analyzed-event.ts";
import { CLOCK_TOLERANCE_MS, type Clock } from "../common/clock.ts";
import type { HostProfile } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import { isProcessAlive } from "../common/processes.ts";
import type { Event, EventType, EvidenceRef, RecordedEvent } from "../events/event.ts";
import { countFingerprints, encodeEvidence } from "../evidence/evidence.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { Projections } from "../projections/projections.ts";
import { writerTable } from "../projections/settings.ts";
import { EvidenceIndexCache } from "../provenance/evidence-index.ts";
import type { DatabaseCopy } from "../storage/database-copy.ts";
import { LedgerError, toLedgerError } from "../storage/errors.ts";
import { Ledger } from "../storage/ledger.ts";
import { getDatabaseFileVersion } from "../storage/ledger-directory.ts";

/** The idle time after a commit until the projections and the anchor are saved. */
const IDLE_CHECKPOINT_DELAY_MS = 1_000;
/** The interval at which a writer ends the read transactions of dead processes. */
const READER_CHECK_INTERVAL_MS = 100;
const MAX_UNANCHORED_EVENTS = 4 * LIMITS.checkpointEvents;

export interface LockOptions {
  /** How long each transaction waits for the write lock. */
  readonly lockTimeoutMs?: number;
  /** The last attempt to open the ledger timed out, so this one does not wait. */
  readonly wasLockedOut?: boolean;
}

function isLockTimeout(error: unknown): error is LedgerError {
  return error instanceof LedgerError && error.kind === "locked";
}

/** What the guard needs of a store of events. */
export interface EventWriter
  extends Pick<
    EventStore,
    | "ledger"
    | "state"
    | "evidenceCache"
    | "writer"
    | "failure"
    | "failClosed"
    | "beginTransaction"
    | "appendEvent"
    | "appendAll"
    | "flush"
    | "close"
  > {
  /** The calls have already run, so no verdict has an effect. */
  readonly isImport?: true;
}

/**
 * A ledger open for writing, with its projections. Events are batched in one transaction, which is flushed when a call
 * with effects needs it, or within `LIMITS.batchMs`. Any failure but a lock timeout is permanent: the in-memory state may
 * be ahead of the stored state, so the caller must open a new store.
 */
export class EventStore {
  readonly ledger: Ledger;
  readonly state: ReadonlyProjections;
  readonly evidenceCache: EvidenceIndexCache;
  readonly writer = randomBytes(6).toString("base64url");
  readonly clock: Clock;
  failure: LedgerError | undefined;
  readonly #projections: Projections;
  readonly #onError: (error: LedgerError) => void;
  #at: number;
  /** `clock.totalStepMs` when a step was last recorded. */
  #recordedStepMs: number;
  #anchoredSeq: number;
  readonly #lockTimeoutMs: number;
  /** The last attempt to take the write lock timed out, so the next one does not wait. */
  #isLockedOut = false;
  #nextReaderCheckAt = 0;
  #flushTimer?: NodeJS.Timeout;
  #checkpointTimer?: NodeJS.Timeout;

  /** `onError` receives the failures of timers, which have no caller. */
  constructor(
    directory: string,
    profile: HostProfile,
    clock: Clock,
    onError: (error: LedgerError) => void,
    { lockTimeoutMs = LIMITS.commandLockTimeoutMs, wasLockedOut = false }: LockOptions = {},
  ) {
    this.#lockTimeoutMs = lockTimeoutMs;
    this.#onError = onError;
    this.clock = clock;
    clock.getTime();
    this.#recordedStepMs = clock.totalStepMs;
    this.ledger = Ledger.open(directory, "write", wasLockedOut ? 0 : lockTimeoutMs);
    this.#projections = new Projections(this.ledger.state, profile);
    this.state = this.#projections.state;
    this.evidenceCache = new EvidenceIndexCache(this.state, this.ledger);
    this.#anchoredSeq = this.ledger.anchor.seq;
    const lastEvent = this.#runOrFail(() => this.ledger.readEvent(this.ledger.head.seq));
    this.#at = lastEvent?.imported ? 0 : (lastEvent?.at ?? 0);
    this.#runOrFail(() => {
      this.beginTransaction();
      const { head, anchor } = this.ledger;
      if (head.seq === 0 && anchor.restarted)
        this.appendEvent({ type: "restarted", ...(anchor.restarted === "deleted" && { deleted: true }) });
      // A process has one event store at a time, so an earlier writer with this process's id is dead.
      const deadWriters = Array.from(this.state.entries(writerTable)).filter(
        ([, { pid }]) => pid === process.pid || !isProcessAlive(pid),
      );
      for (const [writer] of deadWriters) this.appendEvent({ type: "interrupted", writer });
      this.appendEvent({ type: "opened", writer: this.writer, pid: process.pid });
    });
    this.flush();
  }

  #runOrFail<Value>(operation: () => Value): Value {
    if (this.failure) throw this.failure;
    try {
      return operation();
    } catch (error) {
      throw this.failClosed(error);
    }
  }

  /** Closes the ledger without committing, as a crash would, and returns `error` as a `LedgerError`. */
  failClosed(error: unknown): LedgerError {
    if (this.failure) return this.failure;
    this.failure = toLedgerError(error, this.ledger.directory);
    clearTimeout(this.#flushTimer);
    clearTimeout(this.#checkpointTimer);
    this.ledger.close();
    return this.failure;
  }

  #scheduleTask(operation: () => void, delayMs: number): NodeJS.Timeout {
    return setTimeout(() => {
      try {
        operation();
      } catch (error) {
        this.#onError(isLockTimeout(error) ? error : this.failClosed(error));
      }
    }, delayMs);
  }

  #acquireLock(): void {
    if (this.failure) throw this.failure;
    try {
      this.ledger.beginTransaction(this.#isLockedOut ? 0 : this.#lockTimeoutMs);
      this.#isLockedOut = false;
    } catch (error) {
      this.#isLockedOut = isLockTimeout(error);
      throw this.#isLockedOut ? error : this.failClosed(error);
    }
  }

  /** Takes the write lock, applies the events of other processes, and returns the current timestamp. */
  beginTransaction(): number {
    if (this.ledger.uncommittedCount >= LIMITS.batchEvents) this.flush();
    if (!this.ledger.inTransaction) {
      this.#acquireLock();
      this.#runOrFail(() => this.#projections.catchUp(this.ledger, true));
      // Refreshing the timer of an earlier batch is cheaper than creating one.
      this.#flushTimer = this.#flushTimer?.refresh() ?? this.#scheduleTask(() => this.flush(), LIMITS.batchMs);
    }
    this.#advanceTime();
    return this.#at;
  }

  /** The timestamps of live events decrease only at a `clock` event. */
  #advanceTime(): void {
    const now = this.clock.getTime();
    // A step while no process had the ledger open shows only as a head that lies in the future.
    const setbackMs = this.#at - now > CLOCK_TOLERANCE_MS ? now - this.#at : 0;
    const stepMs = this.clock.totalStepMs - this.#recordedStepMs || setbackMs;
    this.#recordedStepMs = this.clock.totalStepMs;
    this.#at = stepMs === 0 ? Math.max(this.#at, now) : now;
    if (stepMs !== 0) this.appendEvent({ type: "clock", stepMs });
  }

  /** Stores the event's evidence, appends the event, applies it to the projections, and deletes the evidence that it prunes. */
  appendEvent<Type extends EventType>(
    analyzedEvent: AnalyzedEvent<Type> & { type: Type },
    at = this.#at,
  ): RecordedEvent<Type> {
    return this.#runOrFail(() => {
      const { evidence } = analyzedEvent as { evidence?: NewEvidence };
      const event = analyzedEvent as unknown as Event & { seq: number; evidence?: EvidenceRef };
      if (evidence) event.evidence = this.#storeEvidence(evidence);
      event.at = at;
      event.seq = this.ledger.appendEvent(event);
      this.#projections.applyEvent(event);
      if (event.type === "pruned") for (const digest of event.digests) this.ledger.evidence.remove(Buffer.from(digest));
      return event as RecordedEvent as RecordedEvent<Type>;
    });
  }

  /** Appends each event before it takes the next, so that a generator sees the state that its earlier events produced. */
  appendAll(events: Iterable<AnalyzedEvent>): void {
    for (const event of events) this.appendEvent(event);
  }

  #storeEvidence({ content, isPrivate, isPartial, hasCriticalSecret }: NewEvidence): EvidenceRef | undefined {
    const fingerprintCount = countFingerprints(content);
    if (fingerprintCount === 0 && !(isPrivate && isPartial)) return undefined;
    return {
      digest: this.ledger.putBlob(encodeEvidence(content)),
      prints: fingerprintCount,
      secrets: content.secretSizeMask || undefined,
      critical: hasCriticalSecret || undefined,
      private: isPrivate || undefined,
      partial: isPartial || undefined,
    };
  }

  #clearStaleReadersIfDue(): void {
    const now = performance.now();
    if (now < this.#nextReaderCheckAt) return;
    this.#nextReaderCheckAt = now + READER_CHECK_INTERVAL_MS;
    this.ledger.clearStaleReaders();
  }

  /** Commits the open transaction. All appended events are durable when it returns. */
  flush(): void {
    if (!this.ledger.inTransaction) return;
    this.#runOrFail(() => {
      if (this.#projections.unsavedCount >= LIMITS.checkpointEvents) this.#projections.save();
      this.#clearStaleReadersIfDue();
      this.ledger.commitTransaction();
    });
    this.#checkpointTimer =
      this.#checkpointTimer?.refresh() ??
      this.#scheduleTask(() => this.saveCheckpoint(), IDLE_CHECKPOINT_DELAY_MS).unref();
    if (this.ledger.head.seq - this.#anchoredSeq >= MAX_UNANCHORED_EVENTS) this.#updateAnchor();
  }

  #updateAnchor(): void {
    this.#runOrFail(() => this.ledger.writeAnchor());
    this.#anchoredSeq = this.ledger.head.seq;
  }

  /** Saves the projections and advances the anchor to the head. */
  saveCheckpoint(): void {
    if (this.#anchoredSeq === this.ledger.head.seq && this.#projections.unsavedCount === 0) return;
    this.beginTransaction();
    this.#runOrFail(() => this.#projections.save());
    this.flush();
    this.#updateAnchor();
  }

  /** Replaces the database by `copy`, and begins a transaction in it. */
  replaceDatabase(copy: DatabaseCopy): void {
    this.flush();
    this.#acquireLock();
    this.#runOrFail(() => copy.install());
    this.beginTransaction();
  }

  /** If another process keeps the write lock, this leaves the ledger as a crash would. */
  close(): void {
    this.#runOrFail(() => this.beginTransaction());
    this.appendEvent({ type: "closed", writer: this.writer });
    this.#runOrFail(() => {
      this.#projections.save();
      this.ledger.commitTransaction();
      this.ledger.writeAnchor(getDatabaseFileVersion(this.ledger.directory));
    });
    this.failClosed(new Error("closed"));
  }
}
