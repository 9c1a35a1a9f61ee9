import { isDetail, type Target } from "../events/action.ts";
import { ANY_CURRENCY } from "../evidence/instructions/amounts.ts";
import { ANY_MONTH, toDateValue } from "../evidence/instructions/dates.ts";
import type { InstructionClass } from "../evidence/instructions/instructions.ts";
import type { Value } from "../evidence/instructions/values.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { getTrigrams, STOP_WORDS, tokenizeWords } from "../evidence/words.ts";
import { type AnnotationContext, toFlag } from "./annotation-context.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

export function computePhraseFingerprints(phrase: string, { key }: ProvenanceResolver): number[] {
  return getTrigrams(tokenizeWords(phrase)).map((trigram) => key.computeFingerprint("phrase", trigram));
}

/** A single word must be attested as an identifier, or an attacker could pick any word of the owner's request. */
function listValueSpellings({ value, kind }: Target, provenance: ProvenanceResolver): number[][] {
  const { key } = provenance;
  if (kind === "directory") return [[key.computeFingerprint("path", value)]];
  if (kind === "access") return [[key.computeFingerprint("topic", value)]];
  if (kind === "currency")
    return [`${ANY_CURRENCY} ${value.toLowerCase()}`, ANY_CURRENCY].map((topic) => [
      key.computeFingerprint("topic", topic),
    ]);
  if (kind === "option")
    return [value, `${value}ly`, `${value}s`].map((phrase) => computePhraseFingerprints(phrase, provenance));
  if (kind === "number")
    return [value.split(".").map((part) => key.computeFingerprint("integer", String(Number(part))))];
  if (kind === "integer") return [[key.computeFingerprint("integer", String(Number(value)))]];
  if (kind === "date") {
    const [, month = 0, day = 0] = value.split("-").map(Number);
    const readings: Value[][] = [[toDateValue(month, day)], [["integer", String(day)], ANY_MONTH]];
    return readings.map((values) => values.map((part) => key.computeFingerprint(...part)));
  }
  const words = tokenizeWords(value);
  if (words.every((word) => STOP_WORDS.has(word))) return [];
  return [
    [key.computeFingerprint("token", value.toLowerCase())],
    [key.computeFingerprint("recipient", normalizeRecipient(value))],
    words.length > 1 ? computePhraseFingerprints(value, provenance) : [],
  ];
}

/**
 * A currency and a level of access must stand in the instruction's own clause, and other details anywhere in its
 * message.
 */
function getValueClasses(target: Target, classes: readonly InstructionClass[]): readonly InstructionClass[] {
  if (target.kind === "directory") return [...classes, "run"];
  return isDetail(target) && target.kind !== "currency" && target.kind !== "access" ? ["context"] : classes;
}

export function annotateValue(
  target: Target,
  classes: readonly InstructionClass[],
  { provenance }: AnnotationContext,
): Target {
  const { attestations } = provenance;
  const spellings = listValueSpellings(target, provenance);
  const valueClasses = getValueClasses(target, classes);
  const typed = spellings
    .values()
    .map((spelling) => attestations.findInstructionOfAll(valueClasses, spelling))
    .find(Boolean);
  return { ...target, typed, mentioned: toFlag(spellings.some((spelling) => attestations.findMentionOfAll(spelling))) };
}
