import { REDACTED, redactArgument, redactUrl } from "../evidence/redaction.ts";

/* The stored forms of arguments whose role is known. Every other argument is stored as `REDACTED`. */

const MAX_NAME_CHARS = 200;
const MAX_NAME_WORDS = 3;
/** Matches a character of a script that has no spaces between words. */
const UNSPACED_SCRIPT_PATTERN =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;
/** Matches the `user:password@` of an address without a scheme. */
const USERINFO_PATTERN = /^[^/@:]*:(?!\/\/)[^/]*@/;
/** Matches a URL that contains its content. */
const INLINE_URL_PATTERN = /^\s*(?:data|javascript):/i;

/** Matches a name or a path whose segments are too short to be a token. */
const PLAIN_VALUE_PATTERN = /^[\w-]{0,11}(?:[./][\w-]{0,11}){0,15}$/;

let wordSegmenter: Intl.Segmenter | undefined;

function countWords(text: string): number {
  if (!UNSPACED_SCRIPT_PATTERN.test(text)) return text.split(/\s+/).length;
  wordSegmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return [...wordSegmenter.segment(text)].filter(({ isWordLike }) => isWordLike).length;
}

/** Whether `text` is short enough to be a name or an id, as opposed to a sentence in any script. */
export function isName(text: string): boolean {
  return text.length <= MAX_NAME_CHARS && !text.includes("\n") && countWords(text) <= MAX_NAME_WORDS;
}

/** Whether `key`, the name of a parameter, is an identifier and not data. */
export function isIdentifier(key: string): boolean {
  return /^[\w$@.:[\]-]{0,64}$/.test(key);
}

/** Returns a URL or a host without its credentials and its query. */
export function redactAddress(address: string): string {
  if (INLINE_URL_PATTERN.test(address) || /\s/.test(address.trim())) return REDACTED;
  return redactUrl(address.replace(USERINFO_PATTERN, `${REDACTED}@`));
}

/** Returns the stored form of a path, or of an argument that is either a path or a URL. */
export function redactPath(path: string): string {
  if (PLAIN_VALUE_PATTERN.test(path)) return path;
  if (path.includes("://") || INLINE_URL_PATTERN.test(path) || USERINFO_PATTERN.test(path)) return redactAddress(path);
  return path.length > MAX_NAME_CHARS || path.includes("\n")
    ? REDACTED
    : path.replace(/\S+/g, (word) => redactArgument(word));
}

/** Returns the stored form of a name, an id or a comma-separated list of recipients. */
export function redactName(name: string): string {
  if (PLAIN_VALUE_PATTERN.test(name)) return name;
  if (/\?|:\/\//.test(name)) return redactAddress(name);
  const isNameList = isName(name) || name.split(",").every((item) => item.includes("@") && isName(item.trim()));
  return isNameList ? name.replace(/\S+/g, (word) => redactArgument(word)) : REDACTED;
}
