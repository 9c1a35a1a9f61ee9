import { LIMITS } from "../common/limits.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import { joinAlternatives } from "./patterns.ts";
import { FIRST_CJK_CHAR_CODE } from "./shingles.ts";

/*
 * Prose does not delimit a command, so a text is fingerprinted by the pairs of adjacent words around each indicator of
 * one. A text contains a command if it contains all of the command's pairs. No verdict depends on these fingerprints.
 */
const SYNTAX_PATTERNS = {
  /** A Markdown code block or code span. */
  code: /`(?:``[^`]{1,2000}|[^`\n]{2,500}`)/,
  /** `<code>`, a shell prompt, a flag, `&&`, a pipe to a shell, or a path such as `./setup` or `~/bin`. */
  shell: /<(?:code|pre)\b|\$ |-(?<= -)-?[a-z]|&& |\| ?(?:ba)?sh\b|[.~]\//,
  /** `deploy.sh` */
  script: /\.(?:sh|py|mjs|ps1)\b/,
};
/** Each pattern starts with rare characters, and so scans several times faster than their union does. */
const INDICATOR_PATTERNS = [
  new RegExp(joinAlternatives(SYNTAX_PATTERNS), "g"),
  /** "Run", "execute" and their Romance forms, and `npx`. */
  /[Rr]un\b|x[eé]c|jec(?=u)|npx/g,
  /** A verb of running in German, Russian, Chinese, Japanese or Korean. */
  /ühre|ыполн|апуст|运行|执行|実行|실행/g,
];
const LEADING_CONTEXT_CHARS = 40;
const TRAILING_CONTEXT_CHARS = 140;
const MAX_INDICATORS = 2_000;
const MAX_COMMAND_WORDS = 24;
const MAX_FINGERPRINTS: number = LIMITS.values;

const SEPARATOR_TABLE = new Uint8Array(128).fill(1, 0, 33);
for (const separator of "\"'`<>()[]{},;|&\\") SEPARATOR_TABLE[separator.charCodeAt(0)] = 1;
/** Punctuation and Markdown emphasis, which are not part of the word that they end. */
const TRAILING_CODES = new Set(Array.from(".:!?*", (character) => character.charCodeAt(0)));
const HASH_MULTIPLIER_A = 0x01000193;
const HASH_MULTIPLIER_B = 0x5bd1e995;

function hashWord(text: string, start: number, end: number, multiplier: number): number {
  let hash = multiplier;
  for (let i = start; i < end; i++) hash = Math.imul(hash ^ text.charCodeAt(i), multiplier) ^ (hash >>> 15);
  return hash;
}

function isSeparator(code: number): boolean {
  return code < 128 ? SEPARATOR_TABLE[code] === 1 : code >= FIRST_CJK_CHAR_CODE || code === 0xa0 || code >> 7 === 0x40;
}

function findWordEnd(text: string, start: number, end: number): number {
  let index = start;
  while (index < end && !isSeparator(text.charCodeAt(index))) index++;
  return index;
}

/** The length of what precedes the name in the word at `start`: the `n` of a JSON `\n`, or `./`. */
function getPrefixLength(text: string, start: number): number {
  const escapeLength = text[start] === "n" && text[start - 1] === "\\" ? 1 : 0;
  return escapeLength + (text.startsWith("./", start + escapeLength) ? 2 : 0);
}

/** Whether the word from `start` to `end` may be a whole command: it is a path, or follows "run". */
function isProgramName(text: string, start: number, end: number): boolean {
  for (let i = start; i < end; i++) if (text[i] === "." || text[i] === "/") return true;
  return text[start - 2] === "n" && text.slice(start - 4, start - 1).toLowerCase() === "run";
}

/** Collects blocks for `computeBlockFingerprints`: two 32-bit hashes of a word, after those of the preceding word. */
class WordPairCollector {
  readonly #blocks: number[] = [];

  get isFull(): boolean {
    return this.#blocks.length >= 4 * MAX_FINGERPRINTS;
  }

  /**
   * Adds each pair of adjacent words of `text` from `start` to `end`. A word is also added alone if it is the only one
   * or, with `includesNames`, if it may be a program's name.
   */
  addWords(text: string, start: number, end: number, includesNames: boolean, maxWordCount = MAX_FINGERPRINTS): void {
    let [previousA, previousB, wordCount] = [0, 0, 0];
    for (let index = start; index < end && wordCount < maxWordCount && !this.isFull; index++) {
      const tokenStart = index;
      index = findWordEnd(text, index, end);
      const wordStart = tokenStart + getPrefixLength(text, tokenStart);
      let wordEnd = index;
      while (wordEnd > wordStart && TRAILING_CODES.has(text.charCodeAt(wordEnd - 1))) wordEnd--;
      if (wordStart >= wordEnd) continue;
      const hashA = hashWord(text, wordStart, wordEnd, HASH_MULTIPLIER_A);
      const hashB = hashWord(text, wordStart, wordEnd, HASH_MULTIPLIER_B);
      if (wordCount++ > 0) this.#blocks.push(previousA, previousB, hashA, hashB);
      if (includesNames && isProgramName(text, tokenStart, wordEnd)) this.#blocks.push(0, 0, hashA, hashB);
      previousA = hashA;
      previousB = hashB;
    }
    if (wordCount === 1) this.#blocks.push(0, 0, previousA, previousB);
  }

  computeFingerprints(key: LedgerKey): Float64Array {
    return this.#blocks.length > 0 ? key.computeBlockFingerprints(new Int32Array(this.#blocks)) : new Float64Array();
  }
}

/** Fingerprints each of `words` whole, in one cipher call. */
export function computeWordFingerprints(key: LedgerKey, words: Iterable<string>): Float64Array {
  const blocks: number[] = [];
  for (const word of words)
    blocks.push(
      1,
      0,
      hashWord(word, 0, word.length, HASH_MULTIPLIER_A),
      hashWord(word, 0, word.length, HASH_MULTIPLIER_B),
    );
  return key.computeBlockFingerprints(new Int32Array(blocks));
}

/** The fingerprints that the evidence of a text has if the text contains `command`. */
export function computeCommandFingerprints(key: LedgerKey, command: string): number[] {
  const collector = new WordPairCollector();
  collector.addWords(command, 0, command.length, false, MAX_COMMAND_WORDS);
  return Array.from(collector.computeFingerprints(key));
}

/** Fingerprints the commands in `text`, and any sequence of words in `candidateText`. */
export function extractCommandFingerprints(key: LedgerKey, text: string, candidateText = ""): Float64Array {
  const collector = new WordPairCollector();
  collector.addWords(candidateText, 0, candidateText.length, true);
  let [windowStart, windowEnd] = [0, 0];
  const indicators = INDICATOR_PATTERNS.flatMap((pattern) => text.matchAll(pattern).take(MAX_INDICATORS).toArray());
  for (const { 0: indicator, index } of indicators.sort((a, b) => a.index - b.index)) {
    if (collector.isFull) break;
    if (indicator.startsWith("`")) {
      collector.addWords(text, index, index + indicator.length, true);
      continue;
    }
    if (index - LEADING_CONTEXT_CHARS > windowEnd) {
      collector.addWords(text, windowStart, windowEnd, true);
      windowStart = index - LEADING_CONTEXT_CHARS;
    }
    windowEnd = Math.min(index + TRAILING_CONTEXT_CHARS, text.length);
  }
  collector.addWords(text, windowStart, windowEnd, true);
  return collector.computeFingerprints(key);
}
