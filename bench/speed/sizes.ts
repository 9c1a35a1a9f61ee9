import { mkdtempDisposableSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatSize } from "../../src/presentation/sizes.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { packTarball } from "../../test/gateway/package.ts";
import { InputGenerator } from "./input-generator.ts";
import { type Measurement } from "./timing.ts";
import {
  ATTESTED_RECIPIENT,
  createTypicalHost,
  getLedgerDirectory,
  NEWS_URL,
  runJobs,
  writeWorkspaceFile,
} from "./workload.ts";

const SIMULATED_DAY_COUNT = 30;
const TURNS_PER_DAY = 30;
const JOB_RUNS_PER_DAY = 500;

/**
 * Returns the ledger's growth per day. Each turn has a 10 KB page, 3 KB of mail, three commands, a note and a message.
 */
function measureBytesPerDay(): number {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  for (let turn = 0; turn < TURNS_PER_DAY * SIMULATED_DAY_COUNT; turn++) {
    host.startRunWithMessage(`${inputs.generateSentence()} Summarize ${NEWS_URL} for ${ATTESTED_RECIPIENT}`);
    host.callTool("web_fetch", { url: NEWS_URL }, inputs.generateText(10_000, 4));
    host.callTool("exec", { command: "gog gmail search is:unread" }, inputs.generateText(3_000, 10));
    for (let i = 0; i < 3; i++)
      host.callTool("exec", { command: inputs.generateReadOnlyCommand() }, inputs.generateText(400, 1e9));
    writeWorkspaceFile(host, `memory/${turn % SIMULATED_DAY_COUNT}.md`, inputs.generateSentence());
    host.callTool("message", { action: "send", target: ATTESTED_RECIPIENT, message: inputs.generateSentence() });
  }
  host.restart();
  const { size } = statSync(join(getLedgerDirectory(host), "ledger.mdb"));
  host.close();
  return size / SIMULATED_DAY_COUNT;
}

function measureJobRuns(): Measurement {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  runJobs(host, inputs, JOB_RUNS_PER_DAY * SIMULATED_DAY_COUNT);
  host.restart();
  using ledger = Ledger.open(getLedgerDirectory(host), "read");
  const storedBytes = ledger.getSizeBytes() / SIMULATED_DAY_COUNT;
  const jsonBytes =
    ledger.readEvents().reduce((sum, event) => sum + JSON.stringify(event).length, 0) / SIMULATED_DAY_COUNT;
  host.close();
  return {
    label: `Stored for a day of ${JOB_RUNS_PER_DAY} job runs`,
    value: formatSize(storedBytes),
    reference: `its events as JSON, ${formatSize(jsonBytes)}`,
    ratio: storedBytes / jsonBytes,
  };
}

export function measureSizes(): Measurement[] {
  using temporaryDirectory = mkdtempDisposableSync(join(tmpdir(), "provenance-guard-"));
  return [
    {
      label: "The package, packed, without its dependencies",
      value: formatSize(statSync(packTarball(temporaryDirectory.path)).size),
    },
    { label: "Stored for a day of 30 turns and 210 calls", value: formatSize(measureBytesPerDay()) },
    measureJobRuns(),
  ];
}
