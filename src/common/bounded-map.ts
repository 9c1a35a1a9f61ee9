const EVICTED_FRACTION = 1 / 4;

/**
 * A map of at most `maxSize` entries that evicts the least recently written ones, for state whose end the host may
 * never report. Unlike `LRUCache`, it does not preallocate, and it iterates in write order.
 */
export class BoundedMap<Key, Value> extends Map<Key, Value> {
  readonly #maxSize: number;

  constructor(maxSize: number) {
    super();
    this.#maxSize = maxSize;
  }

  override set(key: Key, value: Value): this {
    this.delete(key);
    // Eviction is batched because `keys()` scans past deleted entries to find the oldest one.
    if (this.size >= this.#maxSize)
      for (const oldestKey of this.keys()
        .take(Math.ceil(this.#maxSize * EVICTED_FRACTION))
        .toArray())
        this.delete(oldestKey);
    return super.set(key, value);
  }
}
