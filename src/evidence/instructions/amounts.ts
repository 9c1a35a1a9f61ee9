import type { Language } from "../lexicon/vocabulary.ts";
import type { Clause } from "./clauses.ts";
import { hasAnyRole, hasRole, isCapitalized, type Token } from "./tokens.ts";
import type { Value } from "./values.ts";

const MULTIPLIERS: Readonly<Record<string, number>> = { k: 1e3, 千: 1e3, 천: 1e3, тыс: 1e3, 万: 1e4, 만: 1e4 };
const MAX_PAYEE_TOKENS = 4;

export function isMultiplier({ text }: Token): boolean {
  return Object.hasOwn(MULTIPLIERS, text);
}

/**
 * Parses `text` in a local format. A single separator before three digits is ambiguous, so it is read as in
 * `languages`; the result is `undefined` if they are unknown or disagree.
 */
function parseAmount(text: string, languages: readonly Language[]): number | undefined {
  const digits = text.replace(/[^\d.,]/g, "");
  const [, separator = "", fraction = ""] = /([.,])(\d+)$/.exec(digits) ?? [];
  let isDecimal = separator !== "" && digits.indexOf(separator) === digits.lastIndexOf(separator);
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(digits)) {
    const separators = new Set(languages.map(({ decimalSeparator }) => decimalSeparator));
    if (separators.size !== 1) return undefined;
    isDecimal = separators.has(separator as Language["decimalSeparator"]);
  }
  return Number(digits.replace(/\D/g, "")) / (isDecimal ? 10 ** fraction.length : 1);
}

/** Whether only the payee stands between the verb and the number at `index`, and no noun follows it. */
function isBesideVerb({ tokens, verb }: Clause, index: number): boolean {
  if (!verb?.roles.has("pay") || Math.abs(index - verb.index) > MAX_PAYEE_TOKENS) return false;
  const between = tokens.slice(Math.min(index, verb.index) + 1, Math.max(index, verb.index));
  const isPayeePart = (token: Token): boolean =>
    token.literal ? token.literal.type === "address" : isCapitalized(token) || hasAnyRole(token, ["object", "pronoun"]);
  const next = tokens[index + 1];
  const isLast = next === undefined || index < verb.index || hasAnyRole(next, ["to", "from", "preamble", "enumerator"]);
  return between.every(isPayeePart) && isLast;
}

/** The sums in `clause`: numbers beside a currency or a paying verb or, with `isAnswer`, all numbers. */
export function listAmounts(clause: Clause, isAnswer = false): Value[] {
  const { tokens, verb } = clause;
  return tokens.flatMap(({ literal }, index): Value[] => {
    if (literal?.type !== "number") return [];
    const next = tokens[index + 1];
    const multiplier = next && isMultiplier(next) ? MULTIPLIERS[next.text] : undefined;
    const hasCurrency =
      hasRole(tokens[index - 1], "currency") || hasRole(tokens[index + (multiplier ? 2 : 1)], "currency");
    const amount =
      hasCurrency || isAnswer || isBesideVerb(clause, index)
        ? parseAmount(literal.text, verb?.languages ?? [])
        : undefined;
    return amount === undefined ? [] : [["amount", String(Number((amount * (multiplier ?? 1)).toPrecision(15)))]];
  });
}

/** By ISO 4217 code, the folded entries of the lexicon that may mean it. */
const CURRENCY_PATTERNS: Readonly<Record<string, RegExp>> = {
  usd: /^(?:\$|dol+ar|buck|доллар|美元|ドル|달러)/,
  cad: /^(?:\$|dollar|buck)/,
  aud: /^(?:\$|dollar|buck)/,
  mxn: /^(?:\$|peso)/,
  eur: /^(?:€|euro|евро|欧元|ユーロ|유로)/,
  gbp: /^(?:£|pound|quid)/,
  chf: /^fran[ck]/,
  cny: /^(?:¥|rmb|yuan|元|块|人民币)/,
  jpy: /^(?:¥|yen|円|日元)/,
  krw: /^(?:₩|원)/,
  rub: /^(?:₽|руб)/,
  brl: /^(?:\$|r\$|rea[il])/,
  inr: /^₹/,
};

/** Stands for any currency: the owner gave none. */
export const ANY_CURRENCY = "currency";

/** The currencies that `clause` may mean, each as `currency` and its code in lower case. */
export function listCurrencies({ tokens }: Clause): Value[] {
  const words = tokens.filter((token) => hasRole(token, "currency")).map(({ text }) => text);
  const codes = Object.entries(CURRENCY_PATTERNS).flatMap(([code, pattern]) =>
    words.some((word) => word === code || pattern.test(word)) ? [code] : [],
  );
  return words.length > 0 ? codes.map((code) => ["topic", `${ANY_CURRENCY} ${code}`]) : [["topic", ANY_CURRENCY]];
}
