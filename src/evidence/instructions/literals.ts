import { CJK_CHARS } from "../lexicon/lexicon.ts";
import { findLinks, isFileName } from "../links.ts";
import { joinAlternatives } from "../patterns.ts";
import { maskSpans, type Span, selectOutermostSpans } from "../sensitive-match.ts";

/** A part of a message that is a value, and not words of its language. */
export interface Literal extends Span {
  /** `address` is an email address, a handle, or a phone or account number. `identifier` includes paths. */
  readonly type: "code" | "quotation" | "link" | "address" | "identifier" | "date" | "number";
  readonly text: string;
}

const CODE_SPAN_PATTERNS = {
  fencedBlock: /```[^\n`]*\n([\s\S]*?)```/,
  fencedLine: /```([^\n]+?)```/,
  inline: /`([^`\n]+)`/,
};
export const CODE_SPAN_PATTERN = new RegExp(joinAlternatives(CODE_SPAN_PATTERNS), "g");

const WORD_CHAR = String.raw`[[\p{L}\p{M}\d_]--[${CJK_CHARS}]]`;
const QUOTATION_PATTERNS = {
  /** The lookarounds exclude the apostrophe in `don't`. */
  single: new RegExp(
    `(?<!${WORD_CHAR})['‘]((?:[^'‘’\\n]|(?<=${WORD_CHAR})['’](?=${WORD_CHAR}))+)['’](?!${WORD_CHAR})`,
    "v",
  ),
  double: /["“„]([^"“”„\n]+)["“”]/,
  guillemets: /[«»]([^«»\n]+)[«»]/,
  cornerBrackets: /[「『《]([^「『《」』》\n]+)[」』》]/,
};
export const QUOTATION_PATTERN = new RegExp(joinAlternatives(QUOTATION_PATTERNS), "gv");

const ADDRESS_PATTERNS = {
  /** `DE89370400440532013000` or `DE89 3704 0044 0532 0130 00` */
  iban: /[A-Z]{2}\d\d(?:[A-Z\d]{11,30}|(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3})?)/v,
  /** `+1 (555) 010-0199` */
  internationalNumber: /\+\d[\d \(\).\-]{5,18}\d/v,
  /** `(555) 010-0199` or `0151 1234567` */
  localNumber: /(?:\(\d{2,5}\) ?|0\d{1,4}[ \-]|\d{3}[ \-])\d{3,8}[ \-]?\d{4}|0\d(?:[ .]\d\d){4}/v,
  /** `@carol`, `#general` */
  mention: /@\w[\w.\-]{0,62}\w|#[a-zA-Z][\w.\-]{0,62}\w/v,
  /** `dm:carol` */
  prefixedTarget: /[a-z]{2,12}:[@#+\-]?\w(?:[\w:.@+\-]{0,80}\w)?/v,
};
/** A CJK character continues a path only at the start of a segment or after another one. */
const PATH_CHAR = String.raw`(?:${WORD_CHAR}|[~.\/\\+\-]|(?<=[\/${CJK_CHARS}])[${CJK_CHARS}])`;
/** In order of precedence. An `identifier` match is only a candidate, since it also matches plain words. */
const UNDELIMITED_PATTERNS = {
  address: `${joinAlternatives(ADDRESS_PATTERNS)}(?!${WORD_CHAR})`,
  date: String.raw`\d{1,4}(?:[:\/\-]\d{1,4}){1,4}(?![\d\/\-]|${WORD_CHAR})`,
  number: String.raw`\d+(?:[.,'’]\d+|[ \u00a0\u202f]\d{3}(?!\d))*(?=(?:[kK]|eur|EUR|usd|USD|st|nd|rd|th|[ap]m|h|р)?(?!${WORD_CHAR}|[.\/\-]\w))`,
  // If a run of dots and dashes starts no identifier, no later offset in it does.
  identifier: String.raw`(?!(?<=[.\-])[.\-])(?:[A-Za-z]:(?=[\\\/]))?(?![${CJK_CHARS}])${PATH_CHAR}+(?<![.\-])`,
};
const UNDELIMITED_PATTERN = new RegExp(
  Object.entries(UNDELIMITED_PATTERNS)
    .map(([type, source]) => `(?<${type}>${source})`)
    .join("|"),
  "gv",
);
const UNDELIMITED_TYPES = Object.keys(UNDELIMITED_PATTERNS) as (keyof typeof UNDELIMITED_PATTERNS)[];

function findDelimitedLiterals(text: string, type: Literal["type"], pattern: RegExp): Literal[] {
  return Array.from(text.matchAll(pattern), (match) => ({
    type,
    text: match.slice(1).find(Boolean) ?? "",
    start: match.index,
    end: match.index + match[0].length,
  }));
}

function findLinkLiterals(text: string): Literal[] {
  return findLinks(text)
    .filter(({ kind, text: link }) => kind === "address" || !isFileName(link))
    .map(({ kind, start, end, text: link, shortText }) => ({
      type: kind,
      text: shortText ?? link,
      start,
      end: shortText ? start + shortText.length : end,
    }));
}

function findUndelimitedLiterals(text: string, isPhrase: (text: string) => boolean): Literal[] {
  const literals: Literal[] = [];
  for (const { 0: value, index: start, groups } of text.matchAll(UNDELIMITED_PATTERN)) {
    const type = UNDELIMITED_TYPES.find((name) => groups?.[name] !== undefined) ?? "identifier";
    const isWord = type === "identifier" && (!/[\d_~./\\-]/.test(value) || isPhrase(value));
    if (!isWord) literals.push({ type, text: value, start, end: start + value.length });
  }
  return literals;
}

/** Returns the literals of `text` in order. `isPhrase` recognizes hyphenated words, such as `peux-tu`. */
export function findLiterals(text: string, isPhrase: (text: string) => boolean): Literal[] {
  const finders = [
    (remainder: string) => findDelimitedLiterals(remainder, "code", CODE_SPAN_PATTERN),
    (remainder: string) => findDelimitedLiterals(remainder, "quotation", QUOTATION_PATTERN),
    findLinkLiterals,
    (remainder: string) => findUndelimitedLiterals(remainder, isPhrase),
  ];
  const literals: Literal[] = [];
  let remainder = text;
  for (const find of finders) {
    const found = find(remainder);
    literals.push(...found);
    remainder = maskSpans(remainder, found);
  }
  // A quotation may enclose a code span, which is then part of it.
  return selectOutermostSpans(literals);
}
