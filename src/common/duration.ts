export const SECOND_MS = 1_000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The length of each unit, keyed by its first letter. */
const UNIT_MS: Readonly<Record<string, number>> = { s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
const TERM_PATTERN =
  /(\d+(?:[.,]\d+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])\s*/g;

/** Parses a duration such as `30m`, `1.5 hours` or `1h 30min` into milliseconds. Returns `undefined` for other text. */
export function parseDuration(text: string): number | undefined {
  const normalized = text.trim().toLowerCase();
  if (normalized === "" || normalized.replace(TERM_PATTERN, "") !== "") return undefined;
  return normalized
    .matchAll(TERM_PATTERN)
    .reduce(
      (totalMs, [, count = "", unit = ""]) =>
        totalMs + Number(count.replace(",", ".")) * (UNIT_MS[unit.charAt(0)] ?? 0),
      0,
    );
}
