import { setTimeout } from "node:timers/promises";
import type { LedgerSnapshot } from "../forensics/ledger-snapshot.ts";
import { parseTime } from "../forensics/time.ts";
import type { Period } from "../forensics/timeline.ts";
import { readProjections } from "../projections/projections.ts";
import { LedgerError } from "../storage/errors.ts";
import { Ledger, type LedgerReader } from "../storage/ledger.ts";
import { UsageError } from "./action.ts";
import { getCliHost, resolveLedgerDirectory } from "./host.ts";
import { printLines } from "./terminal.ts";

export interface ReadOptions {
  readonly ledger?: string;
  readonly json?: boolean;
}

/** Runs `callback` on a read-only ledger. If it throws and the hash chain is broken, throws a `LedgerError` instead. */
export async function withLedger<Value>(
  options: ReadOptions,
  callback: (ledger: Ledger) => Value | Promise<Value>,
): Promise<Value> {
  using ledger = Ledger.open(resolveLedgerDirectory(options.ledger), "read");
  try {
    return await callback(ledger);
  } catch (error) {
    const chainError = error instanceof Error && error.name !== "UsageError" && ledger.findChainError();
    throw chainError
      ? new LedgerError(
          "damaged",
          `The ledger in ${ledger.directory} is damaged (event ${chainError.seq} breaks the chain).`,
          {
            cause: error,
          },
        )
      : error;
  }
}

export function withSnapshot<Value>(
  options: ReadOptions,
  callback: (snapshot: LedgerSnapshot & { refresh(): void }) => Value | Promise<Value>,
): Promise<Value> {
  return withLedger(options, async (ledger) => {
    using projections = readProjections(ledger, getCliHost().profile);
    return await callback({ ledger, state: projections.state, refresh: projections.refresh });
  });
}

export interface PeriodOptions {
  readonly since?: string;
  readonly until?: string;
}

export function parsePeriod(options: PeriodOptions): Period {
  const now = Date.now();
  const since = options.since === undefined ? undefined : parseTime(options.since, "first", now);
  const until = options.until === undefined ? undefined : parseTime(options.until, "last", now);
  if (since !== undefined && until !== undefined && since > until)
    throw new UsageError(`--since ${options.since} is later than --until ${options.until}.`);
  return { since, until };
}

const POLL_INTERVAL_MS = 250;

/** Prints the events starting at `fromSeq`. With `refresh`, polls for new events until the process is terminated. */
export async function streamEvents(
  ledger: LedgerReader,
  fromSeq: number,
  generateLines: (fromSeq: number) => Iterable<string>,
  refresh?: () => void,
): Promise<void> {
  for (let nextSeq = fromSeq; ;) {
    if (nextSeq <= ledger.head.seq) await printLines(generateLines(nextSeq), () => ledger.releaseSnapshot());
    ledger.releaseSnapshot();
    if (!refresh) return;
    nextSeq = Math.max(nextSeq, ledger.head.seq + 1);
    await setTimeout(POLL_INTERVAL_MS);
    refresh();
  }
}
