import { type Verification, verifyLedger } from "../forensics/verify.ts";
import { styleVerdict } from "../presentation/ansi.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { formatCount } from "../presentation/event-formatter.ts";
import { getCliHost, resolveLedgerDirectory } from "./host.ts";
import type { ReadOptions } from "./ledger-access.ts";
import { printJson, printLines, withProgress } from "./terminal.ts";

function formatVerification({ problem, events, anchored, projected }: Verification): string[] {
  if (problem)
    return [`${styleVerdict("block", "The ledger is not intact.")} ${escapeControlCharacters(problem.says)}`];
  return [
    `${styleVerdict("allow", "The ledger is intact:")} ${formatCount(events, "event")} in one chain, with their evidence.`,
    `The anchor vouches for the tail up to event ${anchored}.`,
    projected > 0 ? `The projections saved at event ${projected} equal a rebuild.` : "No projections are saved yet.",
  ];
}

export async function runVerify({ ledger, json }: ReadOptions): Promise<number> {
  const verification = withProgress("Verifying", (onProgress) =>
    verifyLedger(resolveLedgerDirectory(ledger), getCliHost().profile, onProgress),
  );
  await (json ? printJson(verification) : printLines(formatVerification(verification)));
  return verification.ok ? 0 : 1;
}
