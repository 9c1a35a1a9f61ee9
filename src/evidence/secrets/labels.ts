import {
  CODE_LABELS,
  GENERIC_CODE_LABELS,
  IDENTIFIER_WORDS,
  KEY_LABELS,
  PASSWORD_LABELS,
  SECURITY_WORDS,
  SIGN_IN_WORDS,
} from "../lexicon/secret-labels.ts";
import { createSuffixPattern, joinAlternatives } from "../patterns.ts";
import { isDistinctive, isExampleValue, type SecretMatch } from "./values.ts";

const compile = (...sources: readonly string[][]): RegExp => new RegExp(sources.flat().join("|"), "i");

/** The groups are, in order: a password, a code, a generic code, a key, and a sign-in. */
const LABEL_PATTERN = new RegExp(
  [PASSWORD_LABELS, CODE_LABELS, GENERIC_CODE_LABELS, KEY_LABELS, SIGN_IN_WORDS]
    .map((labels) => `(${labels.join("|")})`)
    .join("|"),
  "gi",
);
export const PASSWORD_LABEL_PATTERN = compile(PASSWORD_LABELS);
const SECURITY_PATTERN = compile(SIGN_IN_WORDS, SECURITY_WORDS);
const IDENTIFIER_SOURCE = `(?:${IDENTIFIER_WORDS.join("|")})`;
const IDENTIFIER_BEFORE_PATTERN = createSuffixPattern(String.raw`${IDENTIFIER_SOURCE}\p{L}{0,5}[ _-]?`, "iu");
const IDENTIFIER_AFTER_PATTERN = new RegExp(String.raw`^ ?(?:d[eio'] ?)?${IDENTIFIER_SOURCE}`, "iu");
const NUMBER_PREFIX_PATTERN = createSuffixPattern(
  String.raw`(?:${IDENTIFIER_SOURCE}\p{L}{0,5}|\b(?:id|no|nr|ref))\W{0,3}|[#$€£¥№] ?`,
  "iu",
);

/** What stands between a label and the value of its field. Each captures the value. */
const FIELD_PATTERNS = {
  /** `": "abc"` or `', 'abc'` */
  quoted: /^(?:["']? ?(?:[:=]|=>) ?|["'], ?)\\?["']([^\s"'\\]{4,200})\\?["']/,
  /** `>abc</` */
  element: /^>([^\s<]{4,200})<\//,
  /** `: abc` at the end of a line */
  line: /^[*"']{0,2} ?[:=：]\*{0,2}[ \t]*([!#-&*-+\--~]{4,200})[ \t]*(?:$|[\r\n])/,
};
const FIELD_PATTERN = new RegExp(joinAlternatives(FIELD_PATTERNS));
/** The value of a field that is code: a type, a member or a call. */
const EXPRESSION_PATTERN =
  /^(?:string|number|boolean|[a-z_]+(?:\.[a-z_]+)+|[a-z]+(?:[A-Z][a-z]+)+|[A-Z_]+)[;,]?$|^\w+:\/\/|[([]/;
/** Up to five words, then a value with a digit or, after a colon or a copula, one that ends its clause. */
const PROSE_VALUE_PATTERNS = {
  withDigit:
    /^[\p{L}'-]{0,20}?(?:[^\S\n]{1,4}[\p{L}'-]{1,20}?){0,5}?(?:[\s:=："'`*「]|\\n){0,12}?(?<!\w)((?=[!-~]{0,200}\d)[!#-&*+\--:<-[\]-_a-~]{4,200})/u,
  endingClause: /^(?: is:?|[ ]?[:=：])[ \t]*["'`]?([!#-&*+\--:=?-[\]-_a-z]{8,200})["'`]?\.?[ \t]*(?:$|[\r\n,])/u,
};
/** `ERR_X2`, `PROJ-1234`, `python3.12` */
const IDENTIFIER_VALUE_PATTERN =
  /^[A-Z\d]+(?:_[A-Z\d]+)+$|^[A-Z]{2,10}-\d+$|^[a-z-]+\d+(?:\.\d+)*$|[([]|^\w+:\/\/|\/|\.[a-z]\w{1,20}$|^\d+-[a-z]+$/;
const CODE_NUMBER_PATTERN =
  /(?<![\w.,/-]|\d[ :])(?:[A-Z]-)?(\d{3}[ -]\d\d[ -]\d{4}|\d{3,4}(?:[ -]\d{3,4}){1,2}|\d{4,10}|(?=[A-Z]{0,9}\d)(?=\d{0,9}[A-Z])[A-Z\d]{6,10})(?![\w%]|[.,:/-]\d| ?[€$£円元원])/g;
const LOOKBEHIND_CHARS = 40;
const LOOKAHEAD_CHARS = 260;
const CODE_DISTANCE_CHARS = 70;
const MIN_KEY_CHARS = 12;

interface Label {
  readonly index: number;
  readonly before: string;
  readonly after: string;
}

function findFieldValue({ after }: Label): string | undefined {
  const match = FIELD_PATTERN.exec(after);
  const value = match?.[1] ?? match?.[2] ?? (EXPRESSION_PATTERN.test(match?.[3] ?? "") ? undefined : match?.[3]);
  return value && isDistinctive(value) && !isExampleValue(value) && !PASSWORD_LABEL_PATTERN.test(value)
    ? value
    : undefined;
}

function findProseValue({ after }: Label, patterns: readonly RegExp[]): string | undefined {
  const value = patterns
    .map((pattern) => pattern.exec(after)?.[1])
    .find(Boolean)
    ?.replace(/(?<![.!*:])[.!*:]+$/, "");
  return value && isDistinctive(value) && !isExampleValue(value) && !EXPRESSION_PATTERN.test(value) ? value : undefined;
}

function findPassword(label: Label): SecretMatch | undefined {
  const fieldValue = findFieldValue(label);
  const { withDigit, endingClause } = PROSE_VALUE_PATTERNS;
  const value =
    fieldValue ?? findProseValue(label, /\d/.test(label.after) ? [withDigit, endingClause] : [endingClause]);
  return value === undefined
    ? undefined
    : { value, index: label.index, isCertain: fieldValue !== undefined && !value.endsWith(".") };
}

function isIdentifierLabel({ before, after }: Label): boolean {
  return IDENTIFIER_BEFORE_PATTERN.test(before) || IDENTIFIER_AFTER_PATTERN.test(after);
}

function findKey(label: Label): SecretMatch | undefined {
  const fieldValue = findFieldValue(label);
  const value = fieldValue ?? findProseValue(label, [PROSE_VALUE_PATTERNS.withDigit]);
  if (
    !value ||
    !/\d/.test(value) ||
    !/[a-z]/i.test(value) ||
    IDENTIFIER_VALUE_PATTERN.test(value) ||
    isIdentifierLabel(label)
  )
    return undefined;
  const isQualified = /(?:api|access|auth|secret|private|client|refresh|bot|signing)[ _-]?$/i.test(label.before);
  return {
    value,
    index: label.index,
    isCertain: fieldValue !== undefined && isQualified && value.length >= MIN_KEY_CHARS,
  };
}

/** The first of `matches`, the candidates for a code, that is accepted and that no word introduces as an identifier. */
function selectCode(matches: Iterable<RegExpExecArray>, isAccepted: (value: string) => boolean): string | undefined {
  for (const { 1: value = "", index, input } of matches) {
    if (index >= CODE_DISTANCE_CHARS) break;
    if (isAccepted(value) && isDistinctive(value) && !NUMBER_PREFIX_PATTERN.test(input.slice(0, index))) return value;
  }
  return undefined;
}

/** The nearest code after `label` or else before it. */
function findCode(
  { index, before, after }: Label,
  isAccepted: (value: string) => boolean = () => true,
): SecretMatch | undefined {
  const precedingLine = before.slice(before.lastIndexOf("\n") + 1);
  const value =
    selectCode(after.slice(0, 2 * CODE_DISTANCE_CHARS).matchAll(CODE_NUMBER_PATTERN), isAccepted) ??
    selectCode(precedingLine.matchAll(CODE_NUMBER_PATTERN).toArray().reverse(), isAccepted);
  return value === undefined ? undefined : { value, index, isCertain: false };
}

function findGenericCode(label: Label): SecretMatch | undefined {
  const { before, after } = label;
  if (isIdentifierLabel(label)) return undefined;
  if (SECURITY_PATTERN.test(`${before}\n${after.slice(0, LOOKBEHIND_CHARS)}`)) return findCode(label);
  // Otherwise the number must be all that the label introduces: "your code is 4711".
  const isDirect =
    /^["']?(?: for [\w ]{1,20}?)?[ :：]*(?:is|ist|lautet|es|est|é|è|是|为|は|는)?[\s:："']*\d/i.test(after) ||
    /\d is your (?:\w+ )?$/.test(before);
  return isDirect ? findCode(label, (value) => /^[\d -]+$/.test(value)) : undefined;
}

/** A label in the Latin script must be a word, or end a compound: `dbPassword`, `Sicherheitscode`. */
function isWholeLabel(
  text: string,
  { 0: label, 2: codeLabel, 4: keyLabel, 5: signInWord, index }: RegExpExecArray,
): boolean {
  if (signInWord !== undefined || !/[a-zа-я]$/i.test(label)) return true;
  const startsWord =
    !/[a-zа-я]/i.test(text[index - 1] ?? "") || (/^[A-Z]/.test(label) && /[a-z]/.test(text[index - 1] ?? ""));
  const isCompound = /(?:api|access|auth|secret)$/i.test(text.slice(Math.max(0, index - 6), index));
  const mayEndCompound =
    codeLabel === undefined &&
    (keyLabel === undefined || isCompound) &&
    !/(?:en|de|uni|op|byte)$/i.test(text.slice(Math.max(0, index - 4), index));
  return (startsWord || mayEndCompound) && !/[a-zа-я]/i.test(text[index + label.length] ?? "");
}

/** Finds the secrets that a label identifies. Only the whole value of a field is certain. */
export function* findLabelledSecrets(text: string): Generator<SecretMatch> {
  for (const match of text.matchAll(LABEL_PATTERN)) {
    if (!isWholeLabel(text, match)) continue;
    const { 0: word, 1: password, 2: code, 3: genericCode, 4: key, index } = match;
    const end = index + word.length;
    const label = {
      index,
      before: text.slice(Math.max(0, index - LOOKBEHIND_CHARS), index),
      after: text.slice(end, end + LOOKAHEAD_CHARS),
    };
    let secret: SecretMatch | undefined;
    if (password) secret = findPassword(label);
    else if (!/\d/.test(label.before + label.after)) continue;
    else if (code) secret = findCode(label);
    else if (genericCode) secret = findGenericCode(label);
    else secret = key ? findKey(label) : findCode(label, (value) => /^\d{6,8}$|^\d{3}[ -]\d{3}$/.test(value));
    if (secret) yield secret;
  }
}
