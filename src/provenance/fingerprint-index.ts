const INITIAL_SLOT_COUNT = 1_024;

/**
 * An open-addressing hash table from each fingerprint of one epoch to the first and the last source that contains it.
 */
export class FingerprintIndex {
  /** The sources indexed so far, and the newest private one whose evidence is gone. */
  indexedSourceCount = 0;
  lastMissingEvidenceSeq = 0;
  /** The newest sources with missing evidence that contained a secret, and that may have named an author. */
  lastMissingSecretSeq = 0;
  lastMissingAuthorsSeq = 0;
  size = 0;
  #fingerprints = new Float64Array(INITIAL_SLOT_COUNT);
  #sources = new Int32Array(2 * INITIAL_SLOT_COUNT);

  /** Fingerprints are uniform already, so their low bits pick the slot. Zero marks an empty one. */
  #getSlot(fingerprint: number): number {
    const fingerprints = this.#fingerprints;
    const mask = fingerprints.length - 1;
    let slot = fingerprint & mask;
    while (fingerprints[slot] !== fingerprint && fingerprints[slot] !== 0) slot = (slot + 1) & mask;
    return slot;
  }

  reserveCapacity(additionalCount: number): void {
    if ((this.size + additionalCount) * 2 <= this.#fingerprints.length) return;
    const [fingerprints, sources] = [this.#fingerprints, this.#sources];
    this.#fingerprints = new Float64Array(2 ** Math.ceil(Math.log2((this.size + additionalCount) * 2)));
    this.#sources = new Int32Array(this.#fingerprints.length * 2);
    for (let oldSlot = 0; oldSlot < fingerprints.length; oldSlot++) {
      if (fingerprints[oldSlot] === 0) continue;
      const slot = this.#getSlot(fingerprints[oldSlot] as number);
      this.#fingerprints[slot] = fingerprints[oldSlot] as number;
      this.#sources[slot * 2] = sources[oldSlot * 2] as number;
      this.#sources[slot * 2 + 1] = sources[oldSlot * 2 + 1] as number;
    }
  }

  addFingerprints(fingerprintSet: Float64Array, source: number): void {
    this.reserveCapacity(fingerprintSet.length);
    for (let i = 0; i < fingerprintSet.length; i++) {
      const slot = this.#getSlot(fingerprintSet[i] as number);
      if (this.#fingerprints[slot] === 0) {
        this.#fingerprints[slot] = fingerprintSet[i] as number;
        this.#sources[slot * 2] = source;
        this.size++;
      }
      this.#sources[slot * 2 + 1] = source;
    }
  }

  hasFingerprint(fingerprint: number, firstSourceIndex: number): boolean {
    const slot = this.#getSlot(fingerprint);
    return this.#fingerprints[slot] !== 0 && (this.#sources[slot * 2 + 1] as number) >= firstSourceIndex;
  }

  findSourceIndexes(fingerprint: number, firstSourceIndex: number): number[] {
    const slot = this.#getSlot(fingerprint);
    return this.#fingerprints[slot] === 0
      ? []
      : [...new Set(this.#sources.subarray(slot * 2, slot * 2 + 2))].filter((source) => source >= firstSourceIndex);
  }
}
