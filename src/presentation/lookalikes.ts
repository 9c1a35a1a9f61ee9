import { findLinks, isFileName } from "../evidence/links.ts";

/** The letters of scripts and blocks that have Latin lookalikes. */
const CONFUSABLE_SCRIPT_PATTERN =
  /[\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Armenian}\p{sc=Cherokee}\p{sc=Lisu}\u2100-\u217f\uff21-\uff3a\uff41-\uff5a\u{1d400}-\u{1d7ff}]/gu;
/** The non-ASCII letters that are themselves drawn like a Latin letter. */
const LOOKALIKE_LETTERS =
  /[аеорсухіјѕһӏԁԛԝүАВЕЗКМНОРСТУХІЈЅӀԚԜҮαγικνορτυχϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧոսօհզց\p{sc=Cherokee}\p{sc=Lisu}\u2100-\u217f\uff21-\uff3a\uff41-\uff5a\u{1d400}-\u{1d7ff}]/gu;
/** Every non-ASCII character but the omission marker and scripts that resemble no Latin letter. */
const ADDRESS_ESCAPE_PATTERN =
  /[^\0-\x7f…\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}、。，：ー]/gu;
/** The text between whitespace, quotation marks and the delimiters of a URL or a path. */
const SEGMENT_PATTERN = /[^\s/\\?#&="'`<>(),;]+/g;

export function escapeCodePoint(character: string): string {
  if (character === "\n") return "\\n";
  if (character === "\t") return "\\t";
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

const hasAsciiLetter = (text: string): boolean => /[a-z]/i.test(text);

/** Whether `segment` reads as an email address, a handle or a host, whatever its letters are. */
function isAddress(segment: string): boolean {
  const compatible = segment.normalize("NFKC");
  const asciiForm = compatible.replace(/[^\0-\x7f]/gu, "a");
  return compatible.includes("@") || (!isFileName(asciiForm) && findLinks(asciiForm).length > 0);
}

function escapeSegment(segment: string, isInLatinText: boolean): string {
  if (!/[^\0-\x7f]/.test(segment)) return segment;
  const isAllLookalikes = !/\p{L}/u.test(segment.replace(LOOKALIKE_LETTERS, "").replace(/[a-z]/gi, ""));
  if ((hasAsciiLetter(segment) || isAllLookalikes) && isAddress(segment))
    return segment.replace(ADDRESS_ESCAPE_PATTERN, escapeCodePoint);
  if (isAllLookalikes && isInLatinText) return segment.replace(CONFUSABLE_SCRIPT_PATTERN, escapeCodePoint);
  return segment.replace(/[\p{L}\p{M}\p{N}]+/gu, (word) =>
    hasAsciiLetter(word) ? word.replace(CONFUSABLE_SCRIPT_PATTERN, escapeCodePoint) : word,
  );
}

/**
 * Escapes the characters by which `text` could pass for other, ASCII text: any in an address or a host that has Latin
 * letters or only their lookalikes, and those of another script in a Latin word. Words in one script stay readable.
 */
export function escapeLookalikes(text: string): string {
  if (!/[^\0-\x7f…]/.test(text)) return text;
  return text.replace(/\S+/g, (token) => {
    const isLatinText = hasAsciiLetter(token);
    return token.replace(SEGMENT_PATTERN, (segment) => escapeSegment(segment, isLatinText));
  });
}
