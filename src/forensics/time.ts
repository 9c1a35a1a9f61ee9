// `Date` applies the local time zone, because `Temporal.Now` reports UTC for a POSIX `TZ` value such as `JST-9`.
import { MINUTE_MS, parseDuration } from "../common/duration.ts";
import { QueryError } from "./ledger-snapshot.ts";

const TIMESTAMP_PATTERN = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d?:\d\d)(:\d\d)?(\.\d+)? ?(z|[+-]\d\d:?\d\d)?)?$/;

/** The values of omitted time fields. */
const DEFAULT_FIELDS_BY_EDGE = {
  first: { time: "00:00", seconds: ":00", fraction: ".000" },
  last: { time: "23:59", seconds: ":59", fraction: ".999" },
} as const;
type IntervalEdge = keyof typeof DEFAULT_FIELDS_BY_EDGE;

/** Formats `at` as `YYYY-MM-DD HH:MM:SS` in the local time zone, which `parseTime` accepts. */
export function formatTimestamp(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 19).replace("T", " ");
}

/** Replaces a leading `today` or `yesterday` by its ISO date, and prefixes a bare time with today's date. */
function expandRelativeDate(text: string, now: number): string {
  const today = Temporal.PlainDate.from(formatTimestamp(now));
  return text
    .replace(/^(?=\d\d?:)/, "today ")
    .replace(/^today/, today.toString())
    .replace(/^yesterday/, today.subtract({ days: 1 }).toString());
}

/** Returns epoch milliseconds. Throws `RangeError` if `text` is malformed or a field is out of range. */
function parseIsoTimestamp(text: string, edge: IntervalEdge): number {
  const defaults = DEFAULT_FIELDS_BY_EDGE[edge];
  const [, date = "", time = defaults.time, seconds = defaults.seconds, fraction = defaults.fraction, offset = ""] =
    TIMESTAMP_PATTERN.exec(text) ?? [];
  // `PlainDate` rejects a date such as 31 February, which `Date` would roll over into March.
  const validDate = Temporal.PlainDate.from(date).toString();
  const at = Date.parse(`${validDate}T${time.padStart(5, "0")}${seconds}${fraction}${offset.toUpperCase()}`);
  if (Number.isNaN(at)) throw new RangeError(`The time or the UTC offset in "${text}" is out of range.`);
  return at;
}

/**
 * Parses `2h`, `yesterday`, `14:30` or an ISO date and time, which is local unless it has a UTC offset. A day, a minute
 * or a second is an interval, and `edge` selects its first or last millisecond. Throws `QueryError` for other text.
 */
export function parseTime(text: string, edge: IntervalEdge, now: number): number {
  const normalized = text.trim().toLowerCase();
  const ageMs = parseDuration(normalized.replace(/ ago$/, ""));
  if (ageMs !== undefined) return now - ageMs;
  if (normalized === "now") return now;
  try {
    return parseIsoTimestamp(expandRelativeDate(normalized, now), edge);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new QueryError(
      `"${text}" is not a time. Give an age such as 30m, 2h or 7d, today or yesterday, or a date such as 2026-03-14 or "2026-03-14 09:30".`,
      { cause: error },
    );
  }
}
