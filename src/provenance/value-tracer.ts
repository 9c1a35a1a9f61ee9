import type { Label, RecordedEvent, SuppliedValues } from "../events/event.ts";
import { evidenceContains } from "../evidence/evidence.ts";
import { appendHop } from "../projections/labels.ts";
import type { Source } from "../projections/sources.ts";
import type { EvidenceIndexCache, SessionEvidence } from "./evidence-index.ts";

/** Where a value came from. `label` is absent if no untrusted source is known to have supplied it. */
export interface Supplier {
  readonly path: number[];
  readonly label?: Label;
}

const MAX_EXAMINED_SOURCES = 32;
const MAX_EXAMINED_WRITES = 256;
const MAX_STORED_FINGERPRINTS = 512;

const toSupplier = (label: Label): Supplier => ({ path: label.trail, label });

/** The entries of the `supplied` fields of `writes`, reduced to `fingerprints`, with the write as their last step. */
export function listWrittenValues(writes: readonly RecordedEvent[], fingerprints: readonly number[]): SuppliedValues {
  const expected = new Set(fingerprints);
  return writes.flatMap((write) =>
    (write.type === "write" ? (write.supplied ?? []) : []).flatMap(({ label, prints }) => {
      const matches = prints.filter((print) => expected.has(print));
      return matches.length > 0 ? { label: appendHop([label], write.seq)[0] as Label, prints: matches } : [];
    }),
  );
}

/** Returns the leading `entries` that together have at most `MAX_STORED_FINGERPRINTS`, or `undefined` if none. */
export function limitSuppliedValues(entries: SuppliedValues): SuppliedValues | undefined {
  let remainingCount = MAX_STORED_FINGERPRINTS;
  const limited = entries.flatMap(({ label, prints }) => {
    const kept = prints.slice(0, remainingCount);
    remainingCount -= kept.length;
    return kept.length > 0 ? { label, prints: kept } : [];
  });
  return limited.length > 0 ? limited : undefined;
}

/**
 * Traces values to the source that contained them, through the files that they were written to. A file's labels say
 * what its writer had read; only a write's `supplied` field says which of those sources contained a value.
 */
export class ValueTracer {
  readonly #cache: EvidenceIndexCache;
  readonly #evidence: SessionEvidence;

  constructor(cache: EvidenceIndexCache, evidence: SessionEvidence) {
    this.#cache = cache;
    this.#evidence = evidence;
  }

  /** The events that labelled the file content in `source`. */
  #readWrites({ seq, label }: Source): RecordedEvent[] {
    const event = label && this.#cache.readEvent(seq);
    const matchedWrites = event && "returned" in event ? (event.returned ?? []) : [];
    return matchedWrites.slice(-MAX_EXAMINED_WRITES).flatMap(({ write }) => this.#cache.readEvent(write) ?? []);
  }

  /** The label that applies to all of the content of `source`: its own origin, or that of an attachment or a download. */
  #findContentLabel({ seq, label }: Source, writes: readonly RecordedEvent[]): Label | undefined {
    const [write] = writes;
    if (label?.trail.length === 1) return label;
    if (!write || writes.length > 1) return undefined;
    if (write.type !== "write") return label;
    const cause = write.how === "whole" ? this.#cache.readEvent(write.cause) : undefined;
    const [origin, otherOrigin] = cause?.type === "call" ? (cause.flow.origins ?? []) : [];
    return origin?.class === "web" && !otherOrigin ? { ...origin, trail: [write.cause, write.seq, seq] } : undefined;
  }

  /** The supplier of the value with `fingerprints`, all of which `source` contains. */
  traceSource(source: Source, fingerprints: readonly number[]): Supplier {
    const writes = this.#readWrites(source);
    const expectedCount = new Set(fingerprints).size;
    const written = listWrittenValues(writes, fingerprints).find(({ prints }) => prints.length === expectedCount);
    const label = written ? appendHop([written.label], source.seq)[0] : this.#findContentLabel(source, writes);
    return label ? toSupplier(label) : { path: [source.seq] };
  }

  /** The first and the last source of each of `fingerprints`, oldest first. */
  #listCandidates(fingerprints: readonly number[]): Source[] {
    const sources = new Map<number, Source>();
    for (const fingerprint of fingerprints) {
      if (sources.size >= MAX_EXAMINED_SOURCES) break;
      for (const source of this.#evidence.findSources(fingerprint)) sources.set(source.seq, source);
    }
    return [...sources.values()].sort((a, b) => a.seq - b.seq);
  }

  #filterContained({ digest }: Source, fingerprints: readonly number[]): number[] {
    const evidence = this.#cache.getEvidence(digest);
    return evidence ? fingerprints.filter((fingerprint) => evidenceContains(evidence, fingerprint)) : [];
  }

  /** The oldest source that is known to contain all of `fingerprints`. */
  findSource(fingerprints: readonly number[]): Source | undefined {
    if (!fingerprints.every((fingerprint) => this.#evidence.hasFingerprint(fingerprint))) return undefined;
    return this.#listCandidates(fingerprints).find(
      (source) =>
        fingerprints.length === 1 || this.#filterContained(source, fingerprints).length === fingerprints.length,
    );
  }

  findSupplier(fingerprints: readonly number[]): Supplier | undefined {
    const source = this.findSource(fingerprints);
    return source && this.traceSource(source, fingerprints);
  }

  /** For each untrusted source that contains some of `fingerprints`, oldest first, those that it contains. */
  listSuppliedValues(fingerprints: readonly number[]): SuppliedValues {
    const known = [...new Set(fingerprints.filter(this.#evidence.createMatcher()))];
    return this.#listCandidates(known).flatMap((source) => {
      const prints = source.label ? this.#filterContained(source, known) : [];
      if (prints.length === 0) return [];
      const writes = this.#readWrites(source);
      const label = this.#findContentLabel(source, writes);
      const written = listWrittenValues(writes, prints).map((entry) => ({
        ...entry,
        label: appendHop([entry.label], source.seq)[0] as Label,
      }));
      return label ? [...written, { label, prints }] : written;
    });
  }
}
