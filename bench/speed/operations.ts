import { once } from "node:events";
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Clock } from "../../src/common/clock.ts";
import { LIMITS } from "../../src/common/limits.ts";
import { EventStore } from "../../src/guard/event-store.ts";
import { pruneEvidence } from "../../src/guard/maintenance-tasks.ts";
import { formatSize } from "../../src/presentation/sizes.ts";
import { killProcess, spawnCli, startSuspendedWriter, waitForOutput } from "../../test/support/child-processes.ts";
import { type FakeHost, MAIN_SESSION } from "../../test/support/fake-host.ts";
import { HOST_DESCRIPTION } from "../../test/support/host.ts";
import { InputGenerator } from "./input-generator.ts";
import { compareWithLimit, createComparison, formatDuration, type Measurement, Samples } from "./timing.ts";
import { ATTESTED_RECIPIENT, beginTurn, createTypicalHost, getLedgerDirectory } from "./workload.ts";

const COMMIT_COUNT = 3_000;
const MAX_LOCK_MS = 100;
const MAX_EVENT_LOOP_MS = 20;
const SEND_PARAMS = { action: "send", target: ATTESTED_RECIPIENT, message: "Hello" };

/** Returns the growth of a ledger in bytes per commit, beside the command `args`. `signal` ends the command first. */
async function measureGrowthBeside(args?: readonly string[], signal?: NodeJS.Signals): Promise<number> {
  const host = createTypicalHost(new InputGenerator());
  const getSize = (): number => statSync(join(getLedgerDirectory(host), "ledger.mdb")).size;
  const sendMessages = (): void => {
    for (let i = 0; i < COMMIT_COUNT; i++) host.callTool("message", SEND_PARAMS);
  };
  sendMessages();
  host.runCommand("status");
  const reader = args && (await waitForOutput(spawnCli(...args, "--ledger", getLedgerDirectory(host))));
  await sleep(500);
  if (reader && signal) await killProcess(reader, signal);
  const sizeBefore = getSize();
  sendMessages();
  const growthBytes = getSize() - sizeBefore;
  if (reader) await killProcess(reader);
  host.close();
  return growthBytes;
}

async function measureReaders(): Promise<Measurement[]> {
  const baselineBytes = await measureGrowthBeside();
  const measurements: Measurement[] = [];
  for (const [label, args, signal] of [
    ["after Ctrl-C on timeline --follow", ["timeline", "--follow"], "SIGINT"],
    ["after an export was killed", ["export"], "SIGKILL"],
    ["beside a stalled export", ["export"], undefined],
  ] as const) {
    const growthBytes = await measureGrowthBeside(args, signal);
    measurements.push({
      label: `Growth over ${COMMIT_COUNT} sends ${label}`,
      value: formatSize(growthBytes),
      reference: `with no reader, ${formatSize(baselineBytes)}`,
      ratio: growthBytes / baselineBytes,
      maxRatio: 1.1,
    });
  }
  return measurements;
}

/** Times a send every 25 ms until `until` settles. Throws if one is stopped. */
async function timeSendsUntil(host: FakeHost, until: Promise<unknown>): Promise<Samples> {
  const samples = new Samples();
  const settled = until.then(() => true);
  do {
    const hookResult = samples.measureDuration(() => host.callTool("message", SEND_PARAMS));
    if (hookResult) throw new Error(`A send was stopped during maintenance: ${JSON.stringify(hookResult)}`);
  } while (!(await Promise.race([settled, sleep(25, false)])));
  return samples;
}

async function measureMaintenance(host: FakeHost, inputs: InputGenerator): Promise<Measurement[]> {
  beginTurn(host, inputs, "agent:main:operations");
  await timeSendsUntil(host, sleep(500));
  const idleMs = (await timeSendsUntil(host, sleep(5_000))).getPercentile(1);
  const measurements: Measurement[] = [];
  for (const args of [["rebuild"], ["compact"], ["forget", MAIN_SESSION]]) {
    const start = performance.now();
    const command = spawnCli(...args, "--ledger", getLedgerDirectory(host));
    const samples = await timeSendsUntil(host, once(command, "exit"));
    if (command.exitCode !== 0) throw new Error(`provenance-guard ${args.join(" ")} failed: ${command.stderr?.read()}`);
    const label = `The slowest send during ${args[0]}, which takes ${formatDuration(performance.now() - start)}`;
    measurements.push(compareWithLimit(label, samples.getPercentile(1), MAX_LOCK_MS, "with no maintenance", idleMs));
  }
  return measurements;
}

async function measureSuspendedWriter(host: FakeHost): Promise<Measurement[]> {
  host.runCommand("status");
  const writer = await startSuspendedWriter(getLedgerDirectory(host));
  const [firstSamples, laterSamples, normalSamples] = [new Samples(), new Samples(), new Samples()];
  for (let i = 0; i < 50; i++) {
    const hookResult = (i === 0 ? firstSamples : laterSamples).measureDuration(() =>
      host.callTool("message", SEND_PARAMS),
    );
    if (!hookResult || !("block" in hookResult)) throw new Error("A send passed beside a suspended writer.");
  }
  await killProcess(writer);
  for (let i = 0; i < 50; i++) normalSamples.measureDuration(() => host.callTool("message", SEND_PARAMS));
  return [
    createComparison(
      "The first blocked send beside a suspended writer",
      firstSamples.median,
      "the timeout",
      LIMITS.writeLockTimeoutMs,
    ),
    createComparison("Each later one", laterSamples.median, "an allowed send", normalSamples.median),
  ];
}

/** Prunes as if all evidence had expired but that of the newest sessions. */
function measurePruneSlices(host: FakeHost): Samples {
  host.restart();
  const store = new EventStore(getLedgerDirectory(host), HOST_DESCRIPTION.profile, new Clock(), console.error);
  const cutoffAt = store.ledger.readEvent(Math.floor(store.ledger.head.seq * 0.9))?.at ?? 0;
  const task = pruneEvidence(store, cutoffAt);
  const samples = new Samples();
  while (!samples.measureDuration(() => task.next()).done);
  store.close();
  return samples;
}

function measureStatus(host: FakeHost): number {
  const samples = new Samples();
  for (let i = 0; i < 15; i++) samples.measureDuration(() => host.runCommand("status"));
  return samples.median;
}

/** It erases the main session of `largeHost`, so it must be the last measurement on that host. */
export async function measureOperations(largeHost: FakeHost, smallHost: FakeHost): Promise<Measurement[]> {
  const [largePruneMs = 0, smallPruneMs = 0] = [largeHost, smallHost].map((host) =>
    measurePruneSlices(host).getPercentile(1),
  );
  return [
    compareWithLimit(
      "The longest slice of a daily prune",
      largePruneMs,
      MAX_EVENT_LOOP_MS,
      "on 10,000 events",
      smallPruneMs,
    ),
    compareWithLimit(
      "/guard status",
      measureStatus(largeHost),
      MAX_EVENT_LOOP_MS,
      "on 10,000 events",
      measureStatus(smallHost),
    ),
    ...(await measureMaintenance(largeHost, new InputGenerator(11))),
    ...(await measureSuspendedWriter(largeHost)),
    ...(await measureReaders()),
  ];
}
