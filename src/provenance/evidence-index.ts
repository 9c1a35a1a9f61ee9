import { LRUCache } from "lru-cache";
import { LIMITS } from "../common/limits.ts";
import type { RecordedEvent } from "../events/event.ts";
import { decodeEvidence, type Evidence } from "../evidence/evidence.ts";
import { getRegistrableDomain } from "../evidence/links.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import type { Session } from "../projections/sessions.ts";
import { toSteadyTime } from "../projections/settings.ts";
import {
  getSourceKey,
  lastErasedSeqTable,
  mayNameAuthors,
  type Source,
  type SourceWindow,
  sourceTable,
  sourceWindowTable,
} from "../projections/sources.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import { FingerprintIndex } from "./fingerprint-index.ts";

/** The part of a ledger that stores evidence. */
export interface EvidenceStore {
  readonly key: LedgerKey;
  getBlob(digest: string): Uint8Array | undefined;
  /** Without it, a value is not traced beyond the file that contains it. */
  readEvent?(seq: number): RecordedEvent | undefined;
}

const MAX_INDEXED_FINGERPRINTS = 4 * LIMITS.sessionFingerprints;
/** An index keeps the fingerprints of evicted sources, so it is rebuilt at this size. */
const MAX_FINGERPRINTS_PER_INDEX = 2 * LIMITS.sessionFingerprints;
const MAX_CACHED_INDEXES = 256;
const MAX_DECODED_BLOBS = 64;

/** Looks fingerprints up in evidence. Its indexes are caches in memory, built when a call first needs them. */
export class EvidenceIndexCache {
  readonly key: LedgerKey;
  readonly state: ReadonlyProjections;
  readonly #store: EvidenceStore;
  readonly #indexes = new LRUCache<number, FingerprintIndex>({
    max: MAX_CACHED_INDEXES,
    maxSize: MAX_INDEXED_FINGERPRINTS,
    // lru-cache rejects a size of 0, and does not store an entry larger than `maxSize`.
    sizeCalculation: ({ size }) => Math.min(Math.max(size, 1), MAX_INDEXED_FINGERPRINTS),
  });
  readonly #decodedEvidence = new LRUCache<string, Evidence>({ max: MAX_DECODED_BLOBS });
  #lastErasedSeq: number | undefined;

  constructor(state: ReadonlyProjections, store: EvidenceStore) {
    this.state = state;
    this.key = store.key;
    this.#store = store;
  }

  readEvent(seq: number): RecordedEvent | undefined {
    return this.#store.readEvent?.(seq);
  }

  getEvidence(digest: string | undefined): Evidence | undefined {
    if (digest === undefined) return undefined;
    const cached = this.#decodedEvidence.get(digest);
    if (cached) return cached;
    const bytes = this.#store.getBlob(digest);
    if (!bytes) return undefined;
    const evidence = decodeEvidence(bytes);
    this.#decodedEvidence.set(digest, evidence);
    return evidence;
  }

  /** A page's site is in the projection, so only what its text supplied is lost with its evidence. */
  #recordMissingEvidence(index: FingerprintIndex, source: Source, sourceIndex: number): void {
    if (source.private) index.lastMissingEvidenceSeq = source.seq;
    if (source.secrets) index.lastMissingSecretSeq = source.seq;
    if (mayNameAuthors(source)) index.lastMissingAuthorsSeq = source.seq;
    if (source.site)
      index.addFingerprints(
        Float64Array.of(this.key.computeFingerprint("site", getRegistrableDomain(source.site))),
        sourceIndex,
      );
  }

  /** Drops the caches if a session was forgotten since they were built, so that a restart changes no verdict. */
  dropStaleCaches(): void {
    const lastErasedSeq = this.state.get(lastErasedSeqTable);
    if (lastErasedSeq === this.#lastErasedSeq) return;
    this.#lastErasedSeq = lastErasedSeq;
    this.#indexes.clear();
    this.#decodedEvidence.clear();
  }

  getIndex(epoch: number, sourceWindow: SourceWindow): FingerprintIndex {
    const cached = this.#indexes.get(epoch);
    if (cached?.indexedSourceCount === sourceWindow.count) return cached;
    const index = cached && cached.size < MAX_FINGERPRINTS_PER_INDEX ? cached : new FingerprintIndex();
    if (index.indexedSourceCount === 0) index.reserveCapacity(sourceWindow.fingerprintCount);
    for (let i = Math.max(index.indexedSourceCount, sourceWindow.firstSourceIndex); i < sourceWindow.count; i++) {
      const source = this.state.get(sourceTable, getSourceKey(epoch, i));
      const bytes = source && this.#store.getBlob(source.digest);
      if (bytes)
        for (const fingerprintSet of decodeEvidence(bytes).fingerprintSets) index.addFingerprints(fingerprintSet, i);
      else if (source) this.#recordMissingEvidence(index, source, i);
    }
    index.indexedSourceCount = sourceWindow.count;
    // lru-cache does not recompute the size of a value that is set again, so the entry is deleted first.
    this.#indexes.delete(epoch);
    this.#indexes.set(epoch, index);
    return index;
  }
}

interface EpochSources {
  readonly epoch: number;
  readonly sourceWindow: SourceWindow;
}

/** The evidence of one session's epoch and of its upstream epochs. */
export class SessionEvidence {
  /** The union of the secret size masks of all sources. */
  secretSizeMask = 0;
  hasPrivateData = false;
  readonly #cache: EvidenceIndexCache;
  readonly #epochs: EpochSources[] = [];
  readonly #ownEpoch: number | undefined;
  #indexedEpochs?: (EpochSources & { readonly index: FingerprintIndex })[];

  constructor(evidenceCache: EvidenceIndexCache, session: Session | undefined) {
    evidenceCache.dropStaleCaches();
    this.#cache = evidenceCache;
    this.#ownEpoch = session?.epoch;
    for (const epoch of session ? [session.epoch, ...session.upstreamEpochs] : []) {
      const sourceWindow = evidenceCache.state.get(sourceWindowTable, epoch);
      if (!sourceWindow?.count) continue;
      this.#epochs.push({ epoch, sourceWindow });
      this.secretSizeMask |= sourceWindow.secrets;
      this.hasPrivateData ||= sourceWindow.private;
    }
  }

  get #epochIndexes(): readonly (EpochSources & { readonly index: FingerprintIndex })[] {
    this.#indexedEpochs ??= this.#epochs.map(({ epoch, sourceWindow }) => ({
      epoch,
      sourceWindow,
      index: this.#cache.getIndex(epoch, sourceWindow),
    }));
    return this.#indexedEpochs;
  }

  /** Whether any epoch has lost evidence, or evicted it too recently, since the owner last trusted the session. */
  #hasGap(
    at: number,
    getLostSeq: (index: FingerprintIndex) => number,
    getEvictedUntil: (sourceWindow: SourceWindow) => number | undefined,
  ): boolean {
    const { state } = this.#cache;
    const trustedSeq = state.get(sourceWindowTable, this.#ownEpoch ?? 0)?.trustedSeq ?? 0;
    return this.#epochIndexes.some(
      ({ epoch, sourceWindow, index }) =>
        getLostSeq(index) > Math.max(trustedSeq, sourceWindow.trustedSeq ?? 0) ||
        ((getEvictedUntil(sourceWindow) ?? 0) > toSteadyTime(state, at) &&
          (epoch === this.#ownEpoch || epoch > trustedSeq)),
    );
  }

  /** Whether it may hold private content of which there is no evidence. */
  hasIncompleteEvidence(at: number): boolean {
    return (
      this.hasPrivateData &&
      this.#hasGap(
        at,
        (index) => index.lastMissingEvidenceSeq,
        (sourceWindow) => sourceWindow.evidenceIncompleteUntil,
      )
    );
  }

  /** Whether it has read a secret of which there is no evidence. */
  hasLostSecret(at: number): boolean {
    return (
      this.secretSizeMask !== 0 &&
      this.#hasGap(
        at,
        (index) => index.lastMissingSecretSeq,
        (sourceWindow) => sourceWindow.secretsEvictedUntil,
      )
    );
  }

  /** Whether it has read messages whose authors can no longer be looked up. */
  hasLostAuthors(): boolean {
    return this.#hasGap(
      0,
      (index) => index.lastMissingAuthorsSeq,
      () => undefined,
    );
  }

  hasFingerprint(fingerprint: number): boolean {
    for (const { index, sourceWindow } of this.#epochIndexes)
      if (index.hasFingerprint(fingerprint, sourceWindow.firstSourceIndex)) return true;
    return false;
  }

  /** `hasFingerprint` as a function for an inner loop. Most sessions have one epoch, which needs no iteration. */
  createMatcher(): (fingerprint: number) => boolean {
    const [first, second] = this.#epochIndexes;
    if (!first || second) return (fingerprint) => this.hasFingerprint(fingerprint);
    const { index } = first;
    const { firstSourceIndex } = first.sourceWindow;
    return (fingerprint) => index.hasFingerprint(fingerprint, firstSourceIndex);
  }

  /** The first and the last source that contains `fingerprint` in each epoch, oldest first. */
  findSources(fingerprint: number): Source[] {
    const sources: Source[] = [];
    for (const { epoch, sourceWindow, index } of this.#epochIndexes) {
      for (const i of index.findSourceIndexes(fingerprint, sourceWindow.firstSourceIndex)) {
        const source = this.#cache.state.get(sourceTable, getSourceKey(epoch, i));
        if (source) sources.push(source);
      }
    }
    return sources.sort((a, b) => a.seq - b.seq);
  }
}
