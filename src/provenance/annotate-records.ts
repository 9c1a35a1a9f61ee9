import type { Target } from "../events/action.ts";
import { getDeviceValue } from "../evidence/instructions/devices.ts";
import { ANY_VALUE, type InstructionClass } from "../evidence/instructions/instructions.ts";
import { listRecordKinds } from "../evidence/references.ts";
import { computePhraseFingerprints } from "./annotate-values.ts";
import { type AnnotationContext, sharesRecord, toFlag } from "./annotation-context.ts";
import { isExposedTo } from "./exposure.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

type Classes = readonly InstructionClass[];

/** `light.living_room`, with spaces for its underscores. Captures the kind of device, and its name. */
const ENTITY_ID_PATTERN = /^([a-z]{3,20})\.([a-z]{3,20}(?: [a-z]{2,20}){0,2})$/;

/** The instruction that has the kind and the name in the `id` of a device. A door's lock and its camera share a name. */
function findEntityInstruction(id: string, classes: Classes, provenance: ProvenanceResolver): number | undefined {
  const [, kind = "", name = ""] = ENTITY_ID_PATTERN.exec(id.replaceAll("_", " ")) ?? [];
  if (!name) return undefined;
  const { attestations } = provenance;
  const isSubject = attestations.isPreviousSubject(computePhraseFingerprints(name, provenance));
  return (
    attestations.findInstruction(classes, ...getDeviceValue(kind, name)) ??
    (isSubject ? attestations.findLatestInstruction(classes, ...getDeviceValue(kind, "")) : undefined)
  );
}

/** The instruction that gives the whole title of `record`. If it has had two titles, both must be attested. */
function findTitleInstruction(record: number, classes: Classes, provenance: ProvenanceResolver): number | undefined {
  const seqs = provenance
    .listEvidence(record)
    .flatMap((evidence) => evidence?.titles.filter(([first]) => first === record) ?? [[]])
    .map(([, ...phrases]) => provenance.attestations.findInstructionOfAll(classes, phrases));
  return seqs.includes(undefined) ? undefined : seqs[0];
}

/** The instruction that has a word of the title of `record`, and of no other record that the session has listed. */
function findTitleWordInstruction(
  record: number,
  classes: Classes,
  provenance: ProvenanceResolver,
): number | undefined {
  const isUnique = (word: number): boolean =>
    [...provenance.listEvidence(word), ...provenance.listEvidence(record)].every(
      (evidence) =>
        evidence !== undefined &&
        (evidence.aliases ?? []).every((entry) => entry[0] === record || !entry.includes(word)),
    );
  const mentionedWords = provenance
    .listAliases(record)
    .filter((word) => provenance.attestations.findMentionOfAll([word]));
  return provenance.attestations.findInstructionOfAny(classes, mentionedWords.filter(isUnique));
}

export function annotateId(target: Target, classes: Classes, context: AnnotationContext): Target {
  const { provenance } = context;
  const { key, attestations } = provenance;
  const { kind = "", value } = target;
  const fingerprints = listRecordKinds(kind, value).map((recordKind) =>
    key.computeFingerprint("record", `${recordKind} ${value}`),
  );
  const record =
    fingerprints.find((fingerprint) => provenance.sessionEvidence.hasFingerprint(fingerprint)) ??
    (fingerprints[0] as number);
  const number = value.replace(/^#/, "");
  const spellings = [
    key.computeFingerprint("token", value.toLowerCase()),
    ...[kind.slice(kind.lastIndexOf("/") + 1), "#"].map((noun) =>
      key.computeFingerprint("numbered", `${noun} ${number}`),
    ),
  ];
  const [source] = provenance.sessionEvidence.findSources(record);
  const own = toFlag(provenance.hasObserved("created", `${kind} ${value}`));
  // Anyone can offer a product whose title has a word of the owner's request.
  const acceptsTitleWord = !context.needsRecordNumber && !classes.includes("pay") && !classes.includes("book");
  return {
    ...target,
    typed:
      attestations.findInstructionOfAny(classes, spellings) ??
      findEntityInstruction(value, classes, provenance) ??
      (context.needsRecordNumber ? undefined : findTitleInstruction(record, classes, provenance)) ??
      (acceptsTitleWord ? findTitleWordInstruction(record, classes, provenance) : undefined) ??
      (own && attestations.findInstruction(classes, ...ANY_VALUE)),
    mentioned: toFlag(spellings.some((spelling) => attestations.findMentionOfAll([spelling]))),
    own,
    seen: source && provenance.tracer.traceSource(source, [record]).path,
    wrote: toFlag(!own),
    exposed: toFlag(!own && source && isExposedTo([record], source.seq, provenance)),
    cameWith: sharesRecord(context, [record]),
  };
}
