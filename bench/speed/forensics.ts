import { spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { join } from "node:path";
import { unpack } from "msgpackr";
import { replayLedger } from "../../src/forensics/replay/replay.ts";
import { checkChain } from "../../src/forensics/verify.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { type FakeHost, MAIN_SESSION } from "../../test/support/fake-host.ts";
import { HOST_DESCRIPTION } from "../../test/support/host.ts";
import { createComparison, formatDuration, type Measurement, Samples } from "./timing.ts";
import { ATTESTED_RECIPIENT, getLedgerDirectory } from "./workload.ts";

const CLI_PATH = join(import.meta.dirname, "../../src/plugin/cli-main.ts");
const MAX_HEAP_MB = 300;
const RECORD_HASH_BYTES = 20;
/** The hash, followed by the body's length as a 32-bit integer. */
const RECORD_HEADER_BYTES = RECORD_HASH_BYTES + 4;

/** Returns the median duration of the CLI in a child process, which fails if its heap exceeds `MAX_HEAP_MB`. */
export function timeCommand(host: FakeHost, args: readonly string[], rounds: number): number {
  const samples = new Samples();
  for (let i = 0; i < rounds; i++) {
    const nodeArgs = [`--max-old-space-size=${MAX_HEAP_MB}`, CLI_PATH, ...args, "--ledger", getLedgerDirectory(host)];
    const { status, stderr } = samples.measureDuration(() =>
      spawnSync(process.execPath, nodeArgs, { stdio: ["ignore", "ignore", "pipe"] }),
    );
    if (status !== 0) throw new Error(`provenance-guard ${args.join(" ")} failed: ${stderr}`);
  }
  return samples.median;
}

/** The baseline for any reader of the log: decodes and hashes each record. */
function scanRawRecords(ledger: Ledger): void {
  for (const { value } of ledger.readRecords()) {
    const end = RECORD_HEADER_BYTES + value.readUInt32BE(RECORD_HASH_BYTES);
    unpack(value.subarray(RECORD_HEADER_BYTES, end));
    if (end < value.length) unpack(value.subarray(end + 1));
    hash("sha256", value, "binary");
  }
}

function measureScans(host: FakeHost): Measurement[] {
  using ledger = Ledger.open(getLedgerDirectory(host), "read");
  const [rawScanSamples, chainSamples, replaySamples] = [new Samples(), new Samples(), new Samples()];
  for (let i = 0; i < 3; i++) {
    rawScanSamples.measureDuration(() => scanRawRecords(ledger));
    const chainError = chainSamples.measureDuration(() => checkChain(ledger));
    if (
      chainError ||
      replaySamples.measureDuration(() => replayLedger({ ledger, profile: HOST_DESCRIPTION.profile })).changed.length >
        0
    )
      throw new Error("The ledger does not verify and replay.");
  }
  const reference = `bare scan, unpack and hash (${Math.round(ledger.head.seq / rawScanSamples.median)},000 events/s)`;
  return [
    createComparison(
      `verify's chain check, ${ledger.head.seq} events`,
      chainSamples.median,
      reference,
      rawScanSamples.median,
      2,
    ),
    createComparison("replay", replaySamples.median, "the same", rawScanSamples.median, 5),
  ];
}

export function measureForensics(largeHost: FakeHost, smallHost: FakeHost): Measurement[] {
  for (const host of [largeHost, smallHost]) host.restart();
  const lookupCommands = [
    ["why", MAIN_SESSION],
    ["why", "notes/summary.md"],
    ["why", "summary.md"],
    ["why", ATTESTED_RECIPIENT],
    ["timeline", "--session", MAIN_SESSION, "--verdict", "ask"],
  ];
  const fullScanCommands = [["replay", "--preset", "strict"], ["export"], ["verify"]];
  const replayMs = timeCommand(largeHost, ["replay"], 1);
  return [
    ...lookupCommands.map((args) =>
      createComparison(
        args.join(" "),
        timeCommand(largeHost, args, 5),
        "on 10,000 events",
        timeCommand(smallHost, args, 5),
        2,
      ),
    ),
    ...measureScans(largeHost),
    ...[["report", join(largeHost.stateDir, "report.html")], ["suggest"]].map((args) =>
      createComparison(args[0] ?? "", timeCommand(largeHost, args, 1), "the replay command", replayMs, 1.5),
    ),
    ...fullScanCommands.map((args) => ({
      label: `${args.join(" ")}, the whole command, within ${MAX_HEAP_MB} MB of heap`,
      value: formatDuration(timeCommand(largeHost, args, 1)),
    })),
  ];
}
