import { foldText } from "../lexicon/lexicon.ts";
import type { Token } from "./tokens.ts";
import type { Value } from "./values.ts";

/** The lexicon's languages that write a month as a word. The others write a number and a suffix. */
const MONTH_LOCALES = ["en", "es", "de", "fr", "pt", "ru", "it"];
const MONTH_SUFFIX_PATTERN = /^[月월]/;
/** `5`, `5th` or `1-3`. */
const DAY_PATTERN = /^(\d\d?)(?:[-–](\d\d?))?(?:st|nd|rd|th|er|\.)?$/;
/** What may stand between a month and its day, or between two days of a range: "1st to 3rd of March". */
const CONNECTOR_PATTERN = /^(?:st|nd|rd|th|er|of|de|the|to|until|bis|al|au|по|日|일|[.–-])$/;
const MAX_DATE_TOKENS = 6;

/** Stands for the day alone being enough, because the owner gave no month. */
export const ANY_MONTH: Value = ["topic", "month"];

let monthsByName: Map<string, number> | undefined;

function buildMonthTable(): Map<string, number> {
  const table = new Map<string, number>();
  for (const locale of MONTH_LOCALES) {
    for (const month of ["long", "short"] as const) {
      const format = new Intl.DateTimeFormat(locale, { month, day: "numeric", timeZone: "UTC" });
      for (let index = 0; index < 12; index++) {
        const name = format.formatToParts(Date.UTC(2000, index)).find(({ type }) => type === "month")?.value ?? "";
        table.set(foldText(name).replace(".", ""), index + 1);
      }
    }
  }
  return table;
}

export function toDateValue(month: number, day: number): Value {
  return ["integer", `${month}-${day}`];
}

function parseDays({ source }: Token): number[] {
  return (DAY_PATTERN.exec(source)?.slice(1) ?? []).filter(Boolean).map(Number);
}

/** The days at the start of `tokens`, which run away from a month in either direction. */
function listAdjacentDays(tokens: readonly Token[]): number[] {
  const end = tokens.findIndex((token) => parseDays(token).length === 0 && !CONNECTOR_PATTERN.test(token.text));
  return tokens.slice(0, end < 0 ? undefined : end).flatMap(parseDays);
}

function listTokenDates(tokens: readonly Token[], index: number): Value[] {
  const { text, literal } = tokens[index] as Token;
  const [, first, second] = /^(?:\d{4}[-/.])?(\d\d?)[-/.](\d\d?)(?![\d:])/.exec(literal?.text ?? "") ?? [];
  // Which of the two is the month depends on the owner's country.
  if (first) return [toDateValue(Number(first), Number(second)), toDateValue(Number(second), Number(first))];
  monthsByName ??= buildMonthTable();
  const isSuffix = MONTH_SUFFIX_PATTERN.test(text);
  const month = isSuffix ? Number(tokens[index - 1]?.source) : monthsByName.get(text);
  if (!month) return [];
  const precedingTokens = isSuffix ? [] : tokens.slice(Math.max(0, index - MAX_DATE_TOKENS), index).toReversed();
  return [precedingTokens, tokens.slice(index + 1, index + 1 + MAX_DATE_TOKENS)]
    .flatMap(listAdjacentDays)
    .map((day) => toDateValue(month, day));
}

/** Returns each month and day that `tokens` give together or, if there is none, `ANY_MONTH`. */
export function listDates(tokens: readonly Token[]): Value[] {
  const dates = tokens.flatMap((_, index) => listTokenDates(tokens, index));
  return dates.length > 0 ? dates : [ANY_MONTH];
}
