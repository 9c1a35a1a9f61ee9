import { parseUrl } from "./links.ts";
import { REDACTED, redactUrl } from "./redaction.ts";

/** A word in any script, an acronym, or a short number with a suffix. */
const NATURAL_WORD_PATTERN = /^(?:\p{Lu}?[\p{Ll}\p{M}]{1,24}|\p{Lu}{1,5}|\d{1,4}\p{Ll}{0,3}|\p{L}\d{1,2})$/u;
/** Scripts without letter case may have no spaces, and may enclose Latin words and numbers. */
const WORD_PATTERN = /[\p{Lu}\p{Ll}\p{Lt}\d][\p{Lu}\p{Ll}\p{Lt}\p{M}\d]*/gu;
const MIN_SLUG_WORDS = 4;
const MAX_PAGE_NAME_CHARS = 300;
/** A percent-encoded character has up to 12 characters. */
const MAX_ENCODED_PATH_CHARS = 13 * MAX_PAGE_NAME_CHARS;

/** Decodes the percent-encoded non-ASCII letters in `text`. Delimiters and invisible characters stay encoded. */
export function decodeLetters(text: string): string {
  return text.replace(/(?:%[89a-f][\da-f])+/gi, (encoded) => {
    const decoded = Buffer.from(encoded.replaceAll("%", ""), "hex").toString();
    if (decoded.includes("\ufffd")) return encoded;
    return decoded.replace(/[^\p{L}\p{M}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, encodeURIComponent);
  });
}

/** Returns `segment` up to its first word that may be part of a token, if what precedes that word is a title. */
function findTitle(segment: string): string | undefined {
  const decoded = decodeLetters(segment);
  const words = Array.from(decoded.replace(/%[\da-f]{2}/gi, "___").matchAll(WORD_PATTERN));
  const tokenStart = words.find(([word]) => !NATURAL_WORD_PATTERN.test(word))?.index ?? decoded.length;
  const title = decoded.slice(0, tokenStart);
  const wordCount = words.filter(({ 0: word, index }) => index < tokenStart && /^\p{L}?\p{Ll}{2}/u.test(word)).length;
  if (wordCount < MIN_SLUG_WORDS && !/[^\0-\x7f]/.test(title)) return undefined;
  // Percent-encoded bytes that are no letters may be a binary token.
  const readableTitle = title.replace(/(?:%[\da-f]{2}[^%]{0,2}){4}.*/is, "");
  return readableTitle === decoded ? decoded : `${readableTitle}${REDACTED}`;
}

/**
 * Returns the path of `link` with the titles that `redactUrl` removes for their length or their percent-encoding, or
 * `undefined` if it removes none. Tokens stay redacted.
 */
export function findReadablePath(link: string): string | undefined {
  const segments = (parseUrl(link)?.pathname ?? "").slice(0, MAX_ENCODED_PATH_CHARS).split("/");
  const redactedSegments = segments.map(redactUrl);
  const readableSegments = redactedSegments.map(
    (redacted, index) => (redacted.includes(REDACTED) && findTitle(segments[index] ?? "")) || redacted,
  );
  if (readableSegments.every((segment, index) => segment === redactedSegments[index])) return undefined;
  const path = readableSegments.join("/");
  return path.length > MAX_PAGE_NAME_CHARS ? `${path.slice(0, MAX_PAGE_NAME_CHARS).toWellFormed()}${REDACTED}` : path;
}
