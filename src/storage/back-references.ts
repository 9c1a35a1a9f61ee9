import { BoundedMap } from "../common/bounded-map.ts";

/*
 * Consecutive events repeat a few long strings. In a record's body, each of these fields may therefore hold a number
 * instead: the sequence number of an earlier record whose same field has the string.
 */
const REFERENCE_FIELDS = ["session", "run", "policy", "workspace"] as const;
type ReferenceField = (typeof REFERENCE_FIELDS)[number];
type Body = Record<string, unknown>;

const MAX_CACHED_ENTRIES = 1_024;

/** Replaces the strings that this writer has already stored by references. */
export class ReferenceEncoder {
  readonly #seqsByField = REFERENCE_FIELDS.map(
    (field) => [field, new BoundedMap<string, number>(MAX_CACHED_ENTRIES)] as const,
  );

  /** Mutates `body`, which will be stored as record `seq`. */
  insertReferences(seq: number, body: Body): void {
    for (const [field, seqByValue] of this.#seqsByField) {
      const value = body[field];
      if (typeof value !== "string") continue;
      const earlierSeq = seqByValue.get(value);
      if (earlierSeq === undefined) seqByValue.set(value, seq);
      else body[field] = earlierSeq;
    }
  }
}

export class ReferenceDecoder {
  readonly #bodies = new BoundedMap<number, Body | undefined>(MAX_CACHED_ENTRIES);
  readonly #readBody: (seq: number) => Body | undefined;

  /** `readBody` returns a record's body as it is stored. */
  constructor(readBody: (seq: number) => Body | undefined) {
    this.#readBody = readBody;
  }

  #resolveField(seq: number, field: ReferenceField): unknown {
    const body = this.#bodies.get(seq) ?? this.#bodies.set(seq, this.#readBody(seq)).get(seq);
    return body?.[field];
  }

  /** Mutates `body`. A reference that leads to no string stays a number, which the event's schema rejects. */
  resolveReferences(body: Body): void {
    for (const field of REFERENCE_FIELDS) {
      const value = body[field];
      if (typeof value === "number") body[field] = this.#resolveField(value, field) ?? value;
    }
  }
}
