import { hash } from "node:crypto";
import { BoundedMap } from "../common/bounded-map.ts";
import type { HostProfile } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import { decodeMessagePack, encodeMessagePack } from "../storage/encoding.ts";
import type { KeyValueStore } from "../storage/key-value-store.ts";

type TableKey = string | number;

/** A named map from keys to values. Values are immutable, unless the table's comment says otherwise. */
export interface Table<Value, Key extends TableKey = string> {
  readonly name: string;
  /** Never set: they only carry the types. */
  readonly valueType?: Value;
  readonly keyType?: (key: Key) => void;
}

/** A table with one entry. */
export type SingletonTable<Value> = Table<Value, "">;

export function defineTable<Value, Key extends TableKey = string>(name: string): Table<Value, Key> {
  return { name };
}

/** The projections as selectors, analysis and the policy see them. Only a reducer can write. */
export interface ReadonlyProjections {
  readonly profile: HostProfile;
  /** The separate state of imported events. No live decision reads it. Its own `history` is itself. */
  readonly history: ReadonlyProjections;
  get<Value>(table: SingletonTable<Value>): Value | undefined;
  get<Value, Key extends TableKey>(table: Table<Value, Key>, key: NoInfer<Key>): Value | undefined;
  /** The entries whose keys start with `prefix`, with each key as a string. */
  entries<Value>(table: Table<Value, never>, prefix?: string): Generator<[string, Value]>;
  /** The same entries, sorted by key. They are cached, so only the first call for a `prefix` scans the store. */
  listSortedEntries<Value>(table: Table<Value>, prefix: string): [string, Value][];
}

/** LMDB's keys are short, so the tail of a long one is hashed and the whole of it is kept beside its value. */
const MAX_KEY_CHARS = 400;

const HISTORY_NAMESPACE = "history:";
const MAX_CACHED_PREFIXES = 32;

interface TableCache {
  /** `undefined` caches the absence of a key from the store. */
  readonly cached: Map<string, unknown>;
  readonly changed: Set<string>;
  /** Changed keys that were never saved to the store. */
  readonly inserted: Set<string>;
  /** For each recent prefix of `listSortedEntries`, all keys that start with it. Their values are in `cached`. */
  keysByPrefix?: BoundedMap<string, Set<string>>;
}

function createTableCache(): TableCache {
  return { cached: new Map(), changed: new Set(), inserted: new Set() };
}

/**
 * All projections: a key-value store with a write-back cache. Entries load when first asked for, so starting costs the same on
 * any ledger, and changes reach the store only in `save`, so a decision does not wait for them.
 */
export class ProjectionStore implements ReadonlyProjections {
  readonly profile: HostProfile;
  readonly history: ProjectionStore;
  readonly #store: KeyValueStore;
  readonly #namespace: string;
  readonly #caches = new Map<string, TableCache>();

  constructor(store: KeyValueStore, profile: HostProfile, namespace = "") {
    this.profile = profile;
    this.#store = store;
    this.#namespace = namespace;
    this.history = namespace ? this : new ProjectionStore(store, profile, HISTORY_NAMESPACE);
  }

  #encodeKey(name: string, key: string): Buffer {
    const shortKey = key.length > MAX_KEY_CHARS ? key.slice(0, MAX_KEY_CHARS) + hash("sha256", key) : key;
    return Buffer.from(`${this.#namespace}${name}/${shortKey}`);
  }

  #getTableCache(name: string): TableCache {
    return this.#caches.getOrInsertComputed(name, createTableCache);
  }

  get<Value>(table: SingletonTable<Value>): Value | undefined;
  get<Value, Key extends TableKey>(table: Table<Value, Key>, key: NoInfer<Key>): Value | undefined;
  get<Value>({ name }: Table<Value, never>, tableKey: TableKey = ""): Value | undefined {
    const key = String(tableKey);
    const { cached } = this.#getTableCache(name);
    let value = cached.get(key);
    if (value === undefined && !cached.has(key)) {
      const bytes = this.#store.get(this.#encodeKey(name, key));
      value = bytes && (decodeMessagePack(bytes) as [Value])[0];
      cached.set(key, value);
    }
    return value as Value | undefined;
  }

  /** Adds an entry under a new `key`, so that removing it before `save` causes no store write. */
  insert<Value, Key extends TableKey>(table: Table<Value, Key>, key: NoInfer<Key>, value: Value): void {
    this.set(table, key, value);
    this.#getTableCache(table.name).inserted.add(String(key));
  }

  set<Value, Key extends TableKey>(
    { name }: Table<Value, Key>,
    tableKey: NoInfer<Key>,
    value: NoInfer<Value> | undefined,
  ): void {
    const key = String(tableKey);
    const { cached, changed, inserted, keysByPrefix } = this.#getTableCache(name);
    keysByPrefix?.forEach((keys, prefix) => {
      if (value === undefined) keys.delete(key);
      else if (key.startsWith(prefix)) keys.add(key);
    });
    if (value === undefined && inserted.delete(key)) {
      cached.delete(key);
      changed.delete(key);
      return;
    }
    cached.set(key, value);
    changed.add(key);
  }

  /** The entries whose keys start with `prefix`: unsaved ones first, then stored ones in key order. */
  *entries<Value>({ name }: Table<Value, never>, prefix = ""): Generator<[string, Value]> {
    const { cached, changed } = this.#getTableCache(name);
    // A caller may suspend the scan while entries change, so the unsaved ones are fixed at its start.
    const unsaved = new Map<string, unknown>();
    for (const key of changed) if (key.startsWith(prefix)) unsaved.set(key, cached.get(key));
    for (const [key, value] of unsaved) if (value !== undefined) yield [key, value as Value];
    for (const { key: bytes, value: packed } of this.#store.scanPrefix(
      this.#encodeKey(name, prefix.slice(0, MAX_KEY_CHARS)),
    )) {
      const [value, key = bytes.toString("utf8", this.#namespace.length + name.length + 1)] = decodeMessagePack(
        packed,
      ) as [Value, string?];
      if (key.startsWith(prefix) && !unsaved.has(key)) yield [key, value];
    }
  }

  listSortedEntries<Value>(table: Table<Value>, prefix: string): [string, Value][] {
    const cache = this.#getTableCache(table.name);
    cache.keysByPrefix ??= new BoundedMap(MAX_CACHED_PREFIXES);
    let keys = cache.keysByPrefix.get(prefix);
    if (!keys) {
      keys = new Set();
      for (const [key, value] of this.entries(table, prefix)) {
        keys.add(key);
        if (cache.cached.get(key) === undefined) cache.cached.set(key, value);
      }
    }
    cache.keysByPrefix.set(prefix, keys);
    return [...keys].sort().map((key) => [key, cache.cached.get(key) as Value]);
  }

  save(): void {
    this.#store.runBatch(() => {
      for (const [name, { cached, changed, inserted }] of this.#caches) {
        for (const key of changed) {
          const value = cached.get(key);
          if (value === undefined) this.#store.remove(this.#encodeKey(name, key));
          else
            this.#store.put(
              this.#encodeKey(name, key),
              encodeMessagePack(key.length > MAX_KEY_CHARS ? [value, key] : [value]),
            );
        }
        changed.clear();
        inserted.clear();
      }
    });
    const size = [...this.#caches.values()].reduce((sum, { cached }) => sum + cached.size, 0);
    if (size > LIMITS.cachedEntries) this.#caches.clear();
    if (this.history !== this) this.history.save();
  }

  /** Drops the cache, and with it every unsaved change. */
  clearCache(): void {
    this.#caches.clear();
    this.history.#caches.clear();
  }
}

/** Returns the state that `event` is folded into. */
export function selectState<State extends { readonly history: State }>(
  state: State,
  event: { readonly imported?: true },
): State {
  return event.imported ? state.history : state;
}
