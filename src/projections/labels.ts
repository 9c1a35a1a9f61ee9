import { LIMITS } from "../common/limits.ts";
import type { Label, Origin } from "../events/event.ts";

export type Labels = readonly Label[];

export const PRIVATE_ORIGIN: Origin = { class: "private", key: "" };
export const CREDENTIALS_ORIGIN: Origin = { class: "credentials", key: "" };

/** Whether `label` concerns confidentiality. Every other label is untrusted, unless the policy trusts its source. */
export function isConfidentialityLabel(label: Origin): boolean {
  return label.class === "private" || label.class === "credentials";
}

export function hasOrigin(labels: readonly Origin[], origin: Origin): boolean {
  return labels.some((label) => label.class === origin.class && label.key === origin.key);
}

export function hasOriginClass(labels: Labels, originClass: Origin["class"]): boolean {
  return labels.some((label) => label.class === originClass);
}

/**
 * The union of both sets. A label in `existing` keeps its `trail`. Returns `existing` itself if `added` has no new
 * origin.
 */
export function joinLabels(existing: Labels, added: Labels): Labels {
  let joined = existing;
  for (const label of added) {
    if (hasOrigin(joined, label)) continue;
    const boundedLabel: Label =
      joined.length < LIMITS.labels || isConfidentialityLabel(label)
        ? label
        : { class: "many", key: "", trail: label.trail };
    if (!hasOrigin(joined, boundedLabel)) joined = [...joined, boundedLabel];
  }
  return joined;
}

/**
 * Returns `labels` with `seq` appended to each `trail`. If a `trail` exceeds `LIMITS.hops`, its middle entry is
 * removed.
 */
export function appendHop(labels: Labels, seq: number): Labels {
  return labels.map((label) => {
    if (label.trail.at(-1) === seq) return label;
    const trail = [...label.trail, seq];
    return { ...label, trail: trail.length > LIMITS.hops ? trail.toSpliced(LIMITS.hops / 2, 1) : trail };
  });
}

export function createLabels(origins: readonly Origin[], seq: number): Labels {
  return origins.map((origin) => ({ class: origin.class, key: origin.key, trail: [seq] }));
}
