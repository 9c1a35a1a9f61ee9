// The child process that builds the tab's data. It prints the JSON, or an error message on stderr.
import { constants, getPriority, setPriority } from "node:os";
import { buildReportData } from "../../forensics/report/report.ts";
import { toSafeJson } from "../../presentation/json.ts";
import { readProjections } from "../../projections/projections.ts";
import { Ledger } from "../../storage/ledger.ts";
import { OPENCLAW_PROFILE } from "../profile.ts";

/** Keeps an update near one megabyte. */
const MAX_EVENT_COUNT = 20_000;

const [ledgerDirectory = ""] = process.argv.slice(2);
try {
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  using ledger = Ledger.open(ledgerDirectory, "read");
  using projections = readProjections(ledger, OPENCLAW_PROFILE);
  const data = buildReportData({ ledger, state: projections.state }, { period: {}, maxEventCount: MAX_EVENT_COUNT });
  process.stdout.write(toSafeJson(data));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
