import { createRequire } from "node:module";
import { joinAlternatives } from "../patterns.ts";
import { isDistinctive, isExampleValue, type SecretMatch } from "./values.ts";

/**
 * Tokens whose exact format no vendor publishes, or that secretlint omits. For speed, each pattern continues after a rare anchor character, and captures the
 * prefix in a lookbehind.
 */
const TOKEN_SUFFIX_PATTERNS = {
  /** `sk-…`, `ghp_…`, `xoxb-…` */
  apiToken: /(?<=\b(sk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|npm)[-_])(?=[\w-]{0,40}[\dA-Z])[\w-]{16,}/,
  /** `AKIA…`, `ASIA…` */
  awsAccessKey: /(?<=\b(A[KS])I)A[A-Z\d]{16}/,
  /** `AIza…` */
  googleApiKey: /(?<=\b(A)I)za[\w-]{30,}/,
  /** `eyJ….….…`. Its header ends before the next candidate, so that no character is scanned for each candidate. */
  jsonWebToken: /(?<=\b(ey)J)(?:(?!-eyJ)[\w-]){10,}\.[\w-]{10,}\.[\w-]{10,}/,
  /** `123456789:…` */
  telegramBotToken: /(?<=\b(\d{8,10}):)[\w-]{35}/,
};
const PREFIXED_TOKEN_PATTERN = new RegExp(`[-_:IJ]${joinAlternatives(TOKEN_SUFFIX_PATTERNS)}`, "g");
const KEY_BLOCK_PATTERN = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----([^-]{16,8000})/g;
const URL_PASSWORD_PATTERN = /:\/\/[^\s/:@]{0,100}:([^\s/@]{4,200})@/g;
/** A separator and a long tail, as the tokens of most vendors have. Captures the prefix before it. */
const TOKEN_CANDIDATE_PATTERN = /[_.-](?=[A-Za-z\d]{12})(?<=([\w.-]{2,60}).)[\w.+/=-]{20,1400}/g;
/** V8 scans for `\d\d\d\d` many times faster than for `\d{4}` or for a lookbehind. */
const CARD_NUMBER_PATTERN = /\d\d\d\d(?<![\d.-].{4})([ -]?)\d{4,6}\1\d{4,5}(?:\1\d{1,4}){0,2}(?!\d|[.-]\d)/g;
const CARD_LABEL_PATTERN = /card|visa|amex|karte|carte|carta|cart[aã]o|tarjeta|карт|卡|カード|카드/i;
const MAX_TEST_CARD_SYMBOLS = 4;
const CARD_LABEL_LOOKBEHIND_CHARS = 60;
/** An unlabelled run of any other length is far more often an id. */
const COMMON_CARD_NUMBER_PATTERN = /^(?:[2456]\d{15}|3[47]\d{13})$/;

/** The part of secretlint's interface for rules that its scanners of tokens use. */
interface Scanner {
  readonly meta: { readonly type: string };
  create(context: object, options: object): { file?(source: object): unknown };
}

// Most text has no candidate, so the libraries are loaded when the first one is found.
const requireModule = createRequire(import.meta.url);
let scanCandidates: ((content: string) => string[]) | undefined;

function createCandidateScanner(): (content: string) => string[] {
  const { rules } = requireModule("@secretlint/secretlint-rule-preset-recommend") as { rules: readonly Scanner[] };
  const ranges: (readonly [number, number])[] = [];
  const context = {
    createTranslator: () => () => "",
    report: ({ range }: { range: readonly [number, number] }) => ranges.push(range),
  };
  const handlers = rules.filter(({ meta }) => meta.type === "scanner").map((rule) => rule.create(context, {}));
  return (content) => {
    for (const handler of handlers) handler.file?.({ content, ext: "", contentType: "text" });
    return ranges.splice(0).map(([start, end]) => content.slice(start, end));
  };
}

/** The tokens in `text` that match a format in secretlint's recommended rules. */
function* findValidatedTokens(text: string): Generator<SecretMatch> {
  for (const { 0: tail, 1: prefix, index } of text.matchAll(TOKEN_CANDIDATE_PATTERN)) {
    if (!/[A-Z\d]/.test(tail)) continue;
    scanCandidates ??= createCandidateScanner();
    for (const value of scanCandidates(prefix + tail)) yield { value, index, isCertain: !isExampleValue(value) };
  }
}

function isValidCardNumber(number: string): boolean {
  const cardValidator = requireModule("card-validator") as typeof import("card-validator");
  return cardValidator.number(number, { luhnValidateUnionPay: true }).isValid;
}

function* findCardNumbers(text: string): Generator<SecretMatch> {
  let hasCodeSamples: boolean | undefined;
  const isValidByNumber = new Map<string, boolean>();
  for (const { 0: value, 1: separator, index } of text.matchAll(CARD_NUMBER_PATTERN)) {
    const isCertain =
      separator !== "" || CARD_LABEL_PATTERN.test(text.slice(Math.max(0, index - CARD_LABEL_LOOKBEHIND_CHARS), index));
    if (!isCertain && !COMMON_CARD_NUMBER_PATTERN.test(value)) continue;
    if (!isValidByNumber.getOrInsertComputed(value, isValidCardNumber)) continue;
    // A processor's test card repeats a few digits, and its manual has code samples.
    const isTestCard = new Set(value).size <= MAX_TEST_CARD_SYMBOLS && (hasCodeSamples ??= text.includes("```"));
    yield { value, index, isCertain: isCertain && !isTestCard };
  }
}

/** Finds the secrets that their own format identifies. */
export function* findFormattedSecrets(text: string): Generator<SecretMatch> {
  for (const match of text.matchAll(PREFIXED_TOKEN_PATTERN)) {
    const value = match.slice(1).join("") + match[0];
    yield { value, index: match.index, isCertain: !isExampleValue(value) };
  }
  for (const { 1: value = "", index } of text.matchAll(KEY_BLOCK_PATTERN))
    yield { value, index, isCertain: !isExampleValue(value) };
  for (const { 1: value = "", index } of text.matchAll(URL_PASSWORD_PATTERN))
    if (isDistinctive(value) && !isExampleValue(value)) yield { value, index, isCertain: !/pass|secret/i.test(value) };
  yield* findValidatedTokens(text);
  yield* findCardNumbers(text);
}
