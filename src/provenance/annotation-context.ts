import type { Target } from "../events/action.ts";
import type { SensitiveMatch } from "../evidence/sensitive-match.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

export interface AnnotationContext {
  readonly provenance: ProvenanceResolver;
  /** The private passages in the call. */
  readonly passages: readonly SensitiveMatch[];
  /** The call contains a secret or a passage. */
  readonly hasSensitiveMatch?: boolean;
  /** Whether a URL is a page of a listed site whose author can count its visits. */
  readonly isCountablePage?: (url: string) => boolean;
  readonly hasLink?: boolean;
  /** If the call pays, the destinations of its sends. */
  readonly payees?: readonly Target[];
  /** The attestation in which the owner typed the call's whole command. */
  readonly command?: number;
  readonly home: string;
  /** The record's number is unique only in its repository, so a title that was listed with it attests nothing. */
  readonly needsRecordNumber?: boolean;
}

const MAX_SAMPLED_PASSAGES = 24;

export const toFlag = (fact: unknown): true | undefined => (fact ? true : undefined);

/** Whether every private passage of the call came in a record with one of `values`. */
export function sharesRecord({ provenance, passages }: AnnotationContext, values: readonly number[]): true | undefined {
  const step = Math.ceil(passages.length / MAX_SAMPLED_PASSAGES);
  const sample = passages.filter((_, i) => i % step === 0 || i === passages.length - 1);
  return toFlag(sample.length > 0 && sample.every(({ fingerprint }) => provenance.sharesRecord(fingerprint, values)));
}
