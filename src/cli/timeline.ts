import { Event, type RecordedEvent, Verdict } from "../events/event.ts";
import { getEventSession, type LedgerSnapshot } from "../forensics/ledger-snapshot.ts";
import { formatTimestamp } from "../forensics/time.ts";
import { type EventFilter, findTailStartSeq, readTimeline } from "../forensics/timeline.ts";
import { resolveSessionName } from "../forensics/why/explain-query.ts";
import { createQueryContext } from "../forensics/why/explanation.ts";
import { formatUnresolvedQuery } from "../forensics/why/format-explanation.ts";
import { styleDim, styleVerdict } from "../presentation/ansi.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { VERDICT_LABELS } from "../presentation/event-formatter.ts";
import { toSafeJson } from "../presentation/json.ts";
import { hasSessionEvents } from "../projections/indexes.ts";
import { UsageError } from "./action.ts";
import { type PeriodOptions, parsePeriod, type ReadOptions, streamEvents, withSnapshot } from "./ledger-access.ts";

export interface TimelineOptions extends ReadOptions, PeriodOptions {
  readonly session?: string;
  readonly kind?: readonly string[];
  readonly verdict?: readonly string[];
  readonly limit: number;
  readonly follow?: boolean;
}

const SEQ_WIDTH_CHARS = 6;
const EVENT_TYPES = Event.options.map(({ shape }) => shape.type.value);

/** Matches `values` case-insensitively against `choices` and their aliases, such as `calls` and `blocked`. */
function parseChoices<Choice extends string>(
  flag: string,
  values: readonly string[] | undefined,
  choices: readonly Choice[],
  getAlias: (choice: Choice) => string,
): Choice[] | undefined {
  return values?.map((value) => {
    const choice = choices.find((candidate) => [candidate, getAlias(candidate)].includes(value.trim().toLowerCase()));
    if (!choice) throw new UsageError(`${flag} ${value} is not one of ${choices.join(", ")}.`);
    return choice;
  });
}

function resolveSessionOption(snapshot: LedgerSnapshot, { session, follow }: TimelineOptions): string | undefined {
  if (session === undefined || hasSessionEvents(snapshot.state, session, snapshot.ledger.head.seq)) return session;
  const resolved = resolveSessionName(snapshot, session);
  if (typeof resolved !== "object") return resolved;
  // With `--follow`, the session may not exist yet.
  if (follow && resolved.kind === "unknown") return session;
  throw new UsageError(formatUnresolvedQuery(resolved, String).join("\n").replaceAll("  session:", "  "));
}

function formatEventLine(event: RecordedEvent, description: string, json: boolean | undefined): string {
  const { seq, at, type, imported } = event;
  const session = getEventSession(event);
  const { verdict, told, rule } = event.type === "decision" ? event : {};
  if (json)
    return toSafeJson({
      seq,
      at,
      time: new Date(at).toISOString(),
      type,
      session,
      verdict,
      told,
      rule,
      imported,
      says: description,
    });
  const styledDescription =
    verdict && verdict !== "allow"
      ? styleVerdict(verdict, escapeControlCharacters(description))
      : escapeControlCharacters(description);
  return `${styleDim(`${`#${seq}`.padStart(SEQ_WIDTH_CHARS)}  ${formatTimestamp(at)}`)}  ${escapeControlCharacters(session ?? "-")}  ${styledDescription}${imported ? styleDim(" (imported)") : ""}`;
}

export function runTimeline(options: TimelineOptions): Promise<void> {
  const { json, limit, follow } = options;
  const parsedOptions = {
    ...parsePeriod(options),
    kinds: parseChoices("--kind", options.kind, EVENT_TYPES, (kind) => `${kind.replace(/y$/, "ie")}s`),
    verdicts: parseChoices("--verdict", options.verdict, Verdict.options, (verdict) => VERDICT_LABELS[verdict]),
  };
  return withSnapshot(options, (snapshot) => {
    const filter: EventFilter = { ...parsedOptions, session: resolveSessionOption(snapshot, options) };
    const { formatter } = createQueryContext(snapshot, String);
    const startSeq = limit > 0 ? findTailStartSeq(snapshot, filter, limit) : undefined;
    if (startSeq) console.error(`These are the newest ${limit} events that match; --limit 0 shows them all.`);
    else if (!follow && readTimeline(snapshot, filter).next().done) console.error("No event matches.");
    const generateLines = (fromSeq: number): Iterable<string> =>
      readTimeline(snapshot, filter, fromSeq).map((event) =>
        formatEventLine(event, formatter.formatEvent(event), json),
      );
    return streamEvents(snapshot.ledger, startSeq ?? 1, generateLines, follow ? snapshot.refresh : undefined);
  });
}
