import type { LedgerKey } from "../storage/ledger-key.ts";
import type { Span } from "./sensitive-match.ts";
import { FIRST_CJK_CHAR_CODE, isStopWordHash, normalizeCharCode, SEPARATOR_CODE, updateWordHash } from "./shingles.ts";

/*
 * A fact is too short for a passage shingle: a birthday, an address, a phone number. It is matched as an unordered pair
 * of neighboring words, stop words aside, so "4 March" also matches "March 4". Digits that only punctuation separates
 * match by their last `PHONE_DIGITS`, and ideographs by runs of `IDEOGRAPH_RUN_CHARS`.
 */

/** Hashed into each fingerprint, in the position where a shingle has its size. */
const FINGERPRINT_DOMAINS = { private: 101, public: 102 } as const;
const MIN_PAIR_CHARS = 5;
const PHONE_DIGITS = 7;
const IDEOGRAPH_RUN_CHARS = 4;
const FIRST_IDEOGRAPH_CHAR_CODE = 0x3400;
const NEWLINE_CHAR_CODE = 10;
const DIGIT_NINE_CHAR_CODE = 57;
const AT_SIGN_CHAR_CODE = 64;

/** `anchored` keeps only phone numbers, mail addresses, and pairs of a number and a word. */
export type FactScope = "all" | "anchored";

interface Word extends Span {
  readonly hashA: number;
  readonly hashB: number;
  readonly isNumber: boolean;
}

/** Receives a fact's 64-bit hash and its span. */
type FactVisitor = (hashA: number, hashB: number, start: number, end: number) => void;

function isAnchored(text: string, first: Word, second: Word): boolean {
  return first.isNumber !== second.isNumber || text.charCodeAt(first.end) === AT_SIGN_CHAR_CODE;
}

function visitWordPairs(text: string, scope: FactScope, visit: FactVisitor): void {
  let previous: Word | undefined;
  let [start, hashA, hashB, isNumber] = [0, 0, 0, true];
  for (let end = 0; end <= text.length; end++) {
    const raw = end < text.length ? text.charCodeAt(end) : NEWLINE_CHAR_CODE;
    const code = normalizeCharCode(raw);
    if (code !== SEPARATOR_CODE && code < FIRST_CJK_CHAR_CODE) {
      hashA = updateWordHash(hashA, code);
      hashB = Math.imul(hashB ^ code, 0x5bd1e995);
      isNumber &&= code <= DIGIT_NINE_CHAR_CODE;
      continue;
    }
    if (end > start && !isStopWordHash(hashA)) {
      const word = { start, end, hashA, hashB, isNumber };
      const isLongEnough = previous && previous.end - previous.start + end - start >= MIN_PAIR_CHARS;
      if (previous && isLongEnough && (scope === "all" || isAnchored(text, previous, word)))
        visit(previous.hashA + hashA, previous.hashB + hashB, previous.start, end);
      previous = word;
    }
    if (raw === NEWLINE_CHAR_CODE) previous = undefined;
    start = end + 1;
    hashA = 0;
    hashB = 0;
    isNumber = true;
  }
}

function visitFacts(text: string, scope: FactScope, visit: FactVisitor): void {
  visitWordPairs(text, scope, visit);
  for (const { 0: number, index } of text.matchAll(/\d(?:[ ().-]{0,2}\d){6,14}/g))
    visit(Number(number.replace(/\D/g, "").slice(-PHONE_DIGITS)), 0, index, index + number.length);
  if (scope !== "all") return;
  for (let end = 1, runChars = 0; end <= text.length; end++) {
    const code = text.charCodeAt(end - 1);
    runChars =
      code >= FIRST_IDEOGRAPH_CHAR_CODE && normalizeCharCode(code) >= FIRST_IDEOGRAPH_CHAR_CODE ? runChars + 1 : 0;
    if (runChars < IDEOGRAPH_RUN_CHARS) continue;
    const firstCharPair = (text.charCodeAt(end - 4) << 16) | text.charCodeAt(end - 3);
    visit(firstCharPair, (text.charCodeAt(end - 2) << 16) | code, end - IDEOGRAPH_RUN_CHARS, end);
  }
}

/** Returns the fingerprints of the facts in `text`. `domain` is `public` for a non-owner's message. */
export function computeFactFingerprints(
  key: LedgerKey,
  text: string,
  scope: FactScope,
  domain: keyof typeof FINGERPRINT_DOMAINS,
): Float64Array {
  const blocks: number[] = [];
  visitFacts(text, scope, (hashA, hashB) => blocks.push(hashA, hashB, FINGERPRINT_DOMAINS[domain], 0));
  return key.computeBlockFingerprints(new Int32Array(blocks));
}

/** Returns the facts in `text` for which `hasFingerprint` matches the private fingerprint but not the public one. */
export function findPrivateFacts(
  key: LedgerKey,
  text: string,
  hasFingerprint: (fingerprint: number) => boolean,
): (Span & { readonly fingerprint: number })[] {
  const spans: Span[] = [];
  visitFacts(text, "all", (_hashA, _hashB, start, end) => spans.push({ start, end }));
  const privateFingerprints = computeFactFingerprints(key, text, "all", "private");
  const publicFingerprints = computeFactFingerprints(key, text, "all", "public");
  return spans.flatMap((span, index) => {
    const fingerprint = privateFingerprints[index] as number;
    return hasFingerprint(fingerprint) && !hasFingerprint(publicFingerprints[index] as number)
      ? [{ ...span, fingerprint }]
      : [];
  });
}
