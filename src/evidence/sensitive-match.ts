import { unescape as percentDecode } from "node:querystring";
import { findLastIndexSorted } from "../common/binary-search.ts";
import type { LedgerKey } from "../storage/ledger-key.ts";
import {
  computeAllShingles,
  computeSourceOffsets,
  decodeSecretWindowSizes,
  normalizeText,
  PASSAGE_WINDOW_CHARS,
  PIN_SIZE_BIT,
} from "./shingles.ts";

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A span of a text that matches sensitive content that the session read. */
export interface SensitiveMatch extends Span {
  readonly kind: "secret" | "passage";
  readonly fingerprint: number;
  /** It is a short fact, which may occur by chance. */
  readonly isFact?: boolean;
}

export interface MatchQuery {
  /** The union of the `sizeBit` values of the secrets to match. */
  readonly secretSizeMask: number;
  readonly includesPassages: boolean;
  hasFingerprint(fingerprint: number): boolean;
}

const MAX_ENCODING_DEPTH = 3;
const MAX_DECODED_MATCH_COUNT = 2_000;
const MAX_MATCH_COUNT_PER_WINDOW_SIZE = 16_000;
const MIN_PRINTABLE_RUN_CHARS = 12;
/** Decoded text is truncated to twice the length of its source, plus this. */
const DECODED_SLACK_CHARS = 64;

/** Returns the printable runs in `bytes`. Decoding at a wrong offset yields almost none. */
function extractPrintableText(bytes: Buffer): string {
  return (
    bytes
      .toString()
      .match(/[^\p{Cc}\ufffd]{4,}/gu)
      ?.filter((run) => run.length >= Math.min(MIN_PRINTABLE_RUN_CHARS, bytes.length - 2))
      .join(" ") ?? ""
  );
}

function decodeAtOffsets(run: string, offsets: number, encoding: "base64" | "hex"): string {
  return Array.from({ length: offsets }, (_, i) => extractPrintableText(Buffer.from(run.slice(i), encoding)))
    .join(" ")
    .trim();
}

/** `precheck` is a cheap test that a text must pass to contain the encoding. */
const ENCODINGS: readonly { precheck: RegExp; pattern: RegExp; decode(run: string): string }[] = [
  // Unicode tag characters mirror ASCII, and render as nothing.
  {
    precheck: /\udb40/,
    pattern: /[\u{e0020}-\u{e007e}]+/gu,
    decode: (run) => run.replace(/./gu, (tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) & 0x7f)),
  },
  { precheck: /%/, pattern: /(?<!\S)(?=\S*?%[\da-f]{2})\S+/gi, decode: (run) => percentDecode(run) },
  {
    precheck: /\\|&#/,
    pattern: /(?<!\S)(?=\S*?(?:\\[unrt]|&#))\S+(?: \S+){0,8}/g,
    decode: (run) =>
      run
        .replace(/\\u([\da-f]{4})|&#x([\da-f]{1,4});|&#(\d{1,5});/gi, (_match, escapeHex, entityHex, entityDecimal) =>
          String.fromCharCode(entityDecimal ? Number(entityDecimal) : Number.parseInt(escapeHex ?? entityHex, 16)),
        )
        .replace(/\\[nrt]/g, " "),
  },
  {
    precheck: /\d/,
    pattern: /[\da-f]{2}(?:(?:[ .:,/_-]|\r?\n|\\x|,? ?0x)?[\da-f]{2}){3,4000}[\da-f]?/gi,
    decode: (run) => decodeAtOffsets(run.replace(/0x|[^\da-f]/gi, ""), 2, "hex"),
  },
  {
    precheck: /[a-z\d][A-Z]/,
    pattern: /[\w+/-]{8,}(?:(?:\.|\r?\n)[\w+/-]{4,}){0,2000}/g,
    decode: (run) => (/[a-z\d][A-Z]/.test(run) ? decodeAtOffsets(run.replace(/[.\s]/g, ""), 4, "base64") : ""),
  },
];

function findShingleMatches(key: LedgerKey, text: string, query: MatchQuery): SensitiveMatch[] {
  const matches: SensitiveMatch[] = [];
  const normalized = normalizeText(text);
  const windowSizes = decodeSecretWindowSizes(query.secretSizeMask);
  if (query.includesPassages) windowSizes.push(PASSAGE_WINDOW_CHARS);
  let offsets: number[] | undefined;
  for (const size of windowSizes) {
    const fingerprints = computeAllShingles(key, normalized, size);
    for (let i = 0, matchCount = 0; i < fingerprints.length && matchCount < MAX_MATCH_COUNT_PER_WINDOW_SIZE; i++) {
      const fingerprint = fingerprints[i] as number;
      if (!query.hasFingerprint(fingerprint)) continue;
      matchCount++;
      offsets ??= computeSourceOffsets(text);
      const [start, end] = [offsets[i] as number, (offsets[i + size - 1] as number) + 1];
      matches.push({ kind: size === PASSAGE_WINDOW_CHARS ? "passage" : "secret", fingerprint, start, end });
    }
  }
  return matches;
}

function findPinMatches(key: LedgerKey, text: string, query: MatchQuery): SensitiveMatch[] {
  const matches: SensitiveMatch[] = [];
  for (const { 0: pin, index } of text.matchAll(/(?<!\d)\d{4,5}(?!\d)/g)) {
    const fingerprint = key.computeFingerprint("pin", pin);
    if (query.hasFingerprint(fingerprint))
      matches.push({ kind: "secret", fingerprint, start: index, end: index + pin.length });
  }
  return matches;
}

/** The span of an encoded run in the source text, and the offset of its plaintext in the decoded text. */
interface EncodedRun extends Span {
  readonly decodedOffset: number;
}

/** Decodes the encoded runs in `text` into one string, which also reassembles data that was split across runs. */
function decodeRuns(text: string): { decoded: string; runs: EncodedRun[] } {
  const runs: EncodedRun[] = [];
  let decoded = "";
  for (const { precheck, pattern, decode } of ENCODINGS) {
    if (!precheck.test(text)) continue;
    for (const { 0: run, index } of text.matchAll(pattern)) {
      const decodedRun = decode(run);
      if (!decodedRun || decodedRun === run) continue;
      runs.push({ start: index, end: index + run.length, decodedOffset: decoded.length });
      decoded += `${decodedRun} `;
    }
  }
  return { decoded, runs };
}

/** Returns one match for each encoded run of `text` that contributes to a match in the decoded text. */
function findEncodedMatches(key: LedgerKey, text: string, query: MatchQuery, remainingDepth: number): SensitiveMatch[] {
  const { decoded, runs } = decodeRuns(text);
  if (!decoded) return [];
  const truncated = decoded.slice(0, 2 * text.length + DECODED_SLACK_CHARS);
  const decodedMatches = findSensitiveMatches(key, truncated, query, remainingDepth - 1);
  const matches: SensitiveMatch[] = [];
  for (const match of decodedMatches.slice(0, MAX_DECODED_MATCH_COUNT)) {
    const firstRunIndex = findLastIndexSorted(runs, (run) => run.decodedOffset <= match.start);
    for (let i = firstRunIndex; (runs[i]?.decodedOffset ?? match.end) < match.end; i++)
      matches.push({ ...match, start: runs[i]?.start ?? 0, end: runs[i]?.end ?? text.length });
  }
  return matches;
}

/** Returns the spans of `text` that match `query`, in plaintext or under up to `remainingDepth` nested encodings. */
export function findSensitiveMatches(
  key: LedgerKey,
  text: string,
  query: MatchQuery,
  remainingDepth = MAX_ENCODING_DEPTH,
): SensitiveMatch[] {
  return findShingleMatches(key, text, query).concat(
    query.secretSizeMask & PIN_SIZE_BIT ? findPinMatches(key, text, query) : [],
    remainingDepth > 0 ? findEncodedMatches(key, text, query, remainingDepth) : [],
  );
}

/** Replaces `spans`, which must be sorted, with spaces, so that all offsets in `text` are preserved. */
export function maskSpans(text: string, spans: readonly Span[]): string {
  let masked = "";
  for (const { start, end } of spans) masked += text.slice(masked.length, start) + " ".repeat(end - start);
  return masked + text.slice(masked.length);
}

/** Sorts `spans`, and omits each one that starts inside an earlier one. */
export function selectOutermostSpans<Item extends Span>(spans: readonly Item[]): Item[] {
  const selected: Item[] = [];
  for (const span of spans.toSorted((a, b) => a.start - b.start))
    if (span.start >= (selected.at(-1)?.end ?? 0)) selected.push(span);
  return selected;
}
