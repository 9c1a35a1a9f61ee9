import type { Event } from "./event.ts";

/** The digest of the blob that `event` refers to, if any. */
export function getReferencedDigest(event: Event): string | undefined {
  if (event.type === "policy") return event.descriptors;
  return "evidence" in event ? event.evidence?.digest : undefined;
}
