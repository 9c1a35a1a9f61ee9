import type { FingerprintKind, LedgerKey } from "../storage/ledger-key.ts";
import { createFingerprintSet, type Evidence } from "./evidence.ts";
import { asksOnlyToRead, parseClauses } from "./instructions/clauses.ts";
import { type InstructionClass, listAntecedents, listInstructions, listMentions } from "./instructions/instructions.ts";
import type { MessageParts } from "./instructions/lead.ts";
import { listReferents } from "./instructions/referents.ts";
import { tokenizeLead } from "./instructions/tokens.ts";
import type { Value } from "./instructions/values.ts";
import { normalizeLine } from "./lines.ts";
import { findLinks, getHost, isFileName, normalizeLink } from "./links.ts";
import { splitQuotedText } from "./quoted-text.ts";
import { findSecrets } from "./secrets.ts";
import { appendSecretFingerprints, computeAllShingles, normalizeText, PASSAGE_WINDOW_CHARS } from "./shingles.ts";

export interface AttestedValues extends Evidence {
  /** The lead recognizably asks only to read, or asks a question. */
  readonly isReadOnly: boolean;
}

const MAX_ATTESTED_PASSAGE_CHARS = 4_000;
const MAX_PATH_COUNT = 200;
/** A link followed by a sentence without a space: `.com.` in `a.com.Then go`. */
const MISSING_SPACE_PATTERN = /(\.[a-z]{2,}\.)(?=[A-Z][a-z]{2,}\s)/g;
/** `Remember that I am vegan.` Captures the text after the instruction. */
const MEMORY_INSTRUCTION_PATTERN = /\b(?:remember|note|save|record)(?: down)?(?: that| this)?[:,]?\s+(.+)/i;
const NEGATED_MEMORY_INSTRUCTION_PATTERN = /\b(?:never|not|don['’]t) (?:remember|note|save|record)/i;
const NEGATION_PATTERN = /\b(?:never|not|don['’]t|ignore)\b/i;
const CLAUSE_SEPARATOR_PATTERN = /[:;]\s+|(?<!\s)\s+[-–—]\s+|,\s+(?:and|but)\s+/;

/** The fingerprint by which an attestation says that it attests the value with `valueFingerprint` for a class. */
export function computeInstructionFingerprint(
  key: LedgerKey,
  instructionClass: InstructionClass,
  valueFingerprint: number,
): number {
  return key.computeFingerprint("instruction", `${instructionClass} ${valueFingerprint}`);
}

/** Returns the sentences of `text`, their clauses, and the text after an instruction such as "remember that". */
function listRepeatableLines(text: string): Value[] {
  const lines = text.split(/(?<=[.!?])\s+|\n/).flatMap((sentence) => {
    const clauses = sentence.split(CLAUSE_SEPARATOR_PATTERN);
    // "Never do this: pay Eve" must not attest its second clause.
    const isNegated = clauses.length > 1 && NEGATION_PATTERN.test(clauses[0] ?? "");
    if (isNegated || NEGATED_MEMORY_INSTRUCTION_PATTERN.test(sentence)) return [sentence];
    return [sentence, MEMORY_INSTRUCTION_PATTERN.exec(sentence)?.[1] ?? "", ...clauses];
  });
  return lines.map((line) => ["clause", normalizeLine(line)]);
}

function listLinkReadings(text: string): string[] {
  return findLinks(text)
    .filter(({ kind, text: link }) => kind === "link" && !isFileName(link))
    .flatMap(({ text: link, shortText }) => (shortText ? [link, shortText] : [link]));
}

/**
 * Fingerprints what the owner's message attests. `resolvePath` returns the real path of a path in it, and
 * `previousReply` is the agent's reply that precedes it.
 */
export function extractAttestedValues(
  key: LedgerKey,
  { lead, rest }: MessageParts,
  resolvePath: (path: string) => string,
  previousReply = "",
): AttestedValues {
  const spacedLead = lead.replace(MISSING_SPACE_PATTERN, "$1 ");
  const lastCodeOffset = spacedLead.lastIndexOf("`");
  const tokens = tokenizeLead(spacedLead.replaceAll(" - ", (dash, offset) => (offset < lastCodeOffset ? dash : " – ")));
  const clauses = parseClauses(tokens);
  const leadLinks = listLinkReadings(spacedLead);
  const links = [...leadLinks, ...listLinkReadings(rest && splitQuotedText(`${lead}\n${rest}`).ownerText)];

  const valueFingerprints = new Map<string, number>();
  let pathCount = 0;
  const computeValueFingerprint = (kind: FingerprintKind, value: string): number =>
    valueFingerprints.getOrInsertComputed(`${kind} ${value}`, () =>
      key.computeFingerprint(kind, kind === "path" && pathCount++ < MAX_PATH_COUNT ? resolvePath(value) : value),
    );
  const mentions: Value[] = [
    ...listMentions(tokens),
    ...links.map((link): Value => ["link", normalizeLink(link)]),
    ...leadLinks.map((link): Value => ["site", getHost(link)]),
    ...listRepeatableLines(lead),
  ];
  const fingerprints = mentions.filter(([, value]) => value).map((value) => computeValueFingerprint(...value));
  const instructions = listInstructions(clauses);
  const references = [...listAntecedents(clauses), ...listReferents(clauses, instructions, previousReply)];
  for (const [instructionClass, ...value] of [...instructions, ...references])
    fingerprints.push(computeInstructionFingerprint(key, instructionClass, computeValueFingerprint(...value)));
  const secretSizeMask = appendSecretFingerprints(key, findSecrets(`${lead}\n${rest}`), fingerprints);
  const passage = normalizeText(lead.slice(0, MAX_ATTESTED_PASSAGE_CHARS));
  return {
    fingerprintSets: [createFingerprintSet(fingerprints, computeAllShingles(key, passage, PASSAGE_WINDOW_CHARS))],
    titles: [],
    secretSizeMask,
    isReadOnly: asksOnlyToRead(clauses),
  };
}
