import { escapeCodePoint, escapeLookalikes } from "./lookalikes.ts";

const MIN_KEPT_CHARS = 8;
const MAX_ADDRESS_CHARS = 320;
const DEFAULT_CODE_SPAN_CHARS = 120;
const INVISIBLE_CHARACTER_PATTERN = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}/gu;

/** Escapes every control and invisible character of untrusted `text`. The result is one line, safe in a terminal. */
export function escapeControlCharacters(text: string): string {
  return text.replace(INVISIBLE_CHARACTER_PATTERN, escapeCodePoint);
}

/** Replaces the middle of `text` with an omission count, since either end of a long value may be significant. */
export function truncateMiddle(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const formatOmission = (count: number): string => ` …[${count} more characters]… `;
  const keptChars = Math.max(maxChars - formatOmission(text.length).length, MIN_KEPT_CHARS);
  const headChars = Math.floor(keptChars / 2);
  return `${text.slice(0, headChars)}${formatOmission(text.length - keptChars)}${text.slice(headChars - keptChars)}`.toWellFormed();
}

/** Escapes the lookalikes in those parts of `text` that truncation to `maxChars` can keep. */
function escapeVisibleLookalikes(text: string, maxChars: number): string {
  const endChars = maxChars + MAX_ADDRESS_CHARS;
  if (text.length <= 2 * endChars) return escapeLookalikes(text);
  return `${escapeLookalikes(text.slice(0, endChars))}${text.slice(endChars, -endChars)}${escapeLookalikes(text.slice(-endChars))}`;
}

/** Formats untrusted `text` as a Markdown code span, which no chat renders, links or previews. */
export function toCodeSpan(text: string, maxChars = DEFAULT_CODE_SPAN_CHARS): string {
  const escaped = escapeControlCharacters(escapeVisibleLookalikes(text.replace(/[ \t]{3,}/g, "  "), maxChars)).replace(
    /`|<(?=[/!]?[a-z][^<>]*>)|(?<=\])\(/gi,
    escapeCodePoint,
  );
  return `\`${truncateMiddle(escaped, maxChars).trim() || "(empty)"}\``;
}
