import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { formatSize } from "../../src/presentation/sizes.ts";
import type { FakeHost } from "../../test/support/fake-host.ts";
import { timeCall } from "./hooks.ts";
import { InputGenerator } from "./input-generator.ts";
import { createComparison, formatDuration, type Measurement, Samples } from "./timing.ts";
import { ATTESTED_RECIPIENT, beginTurn, createTypicalHost, getLedgerDirectory, populateLedger } from "./workload.ts";

const MAX_HEAP_MB = 60;

/** Returns a host whose ledger has about `eventCount` events over 1,000 sessions, half of them in the main session. */
export function createPopulatedHost(eventCount: number): FakeHost {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  populateLedger(host, inputs, eventCount, 1_000);
  return host;
}

function measureDecisions(label: string, populatedHost: FakeHost, inputs: InputGenerator): Measurement[] {
  const baselineHost = createTypicalHost(inputs);
  const calls: Record<string, () => [string, object]> = {
    read: () => ["exec", { command: inputs.generateReadOnlyCommand() }],
    send: () => ["message", { action: "send", target: ATTESTED_RECIPIENT, message: inputs.generateSentence() }],
  };
  const measurements = Object.entries(calls).map(([name, generateCall]) => {
    const [baselineSamples, populatedSamples] = [new Samples(), new Samples()];
    for (let round = 0; round < 20; round++) {
      for (const [host, samples] of [
        [baselineHost, baselineSamples],
        [populatedHost, populatedSamples],
      ] as const) {
        beginTurn(host, inputs);
        for (let i = 0; i < 100; i++) timeCall(host, samples, ...generateCall());
      }
    }
    return createComparison(
      `A decision on a ${name} ${label}`,
      populatedSamples.median,
      "on a new ledger",
      baselineSamples.median,
      1.2,
    );
  });
  baselineHost.close();
  return measurements;
}

function measureCommands(largeHost: FakeHost, smallHost: FakeHost): Measurement[] {
  return ["status", "doctor", "trust", "why"].map((args) => {
    const [largeMedianMs, smallMedianMs] = [largeHost, smallHost].map((host) => {
      const samples = new Samples();
      for (let i = 0; i < 15; i++) samples.measureDuration(() => host.runCommand(args));
      return samples.median;
    }) as [number, number];
    return createComparison(`/guard ${args} on the large ledger`, largeMedianMs, "on 10,000 events", smallMedianMs);
  });
}

function measureStartup(largeHost: FakeHost): Measurement[] {
  largeHost.restart();
  const runStartup = (...ledger: string[]): Record<"total" | "opening" | "firstSend" | "heap", number> =>
    JSON.parse(
      execFileSync(process.execPath, [join(import.meta.dirname, "start.ts"), ...ledger], { encoding: "utf8" }),
    );
  const runs = Array.from({ length: 7 }, () => [runStartup(getLedgerDirectory(largeHost)), runStartup()] as const);
  const getMedian = (variantIndex: 0 | 1, field: keyof ReturnType<typeof runStartup>): number => {
    const samples = new Samples();
    for (const run of runs) samples.addSample(run[variantIndex][field]);
    return samples.median;
  };
  return [
    createComparison(
      "Plugin start on the large ledger, to its first decision",
      getMedian(0, "total"),
      "on an empty one",
      getMedian(1, "total"),
      2,
    ),
    createComparison(
      "The same, less loading the code",
      getMedian(0, "opening"),
      "on an empty one",
      getMedian(1, "opening"),
      2,
    ),
    {
      label: "Its heap",
      value: formatSize(getMedian(0, "heap")),
      reference: `the limit, ${MAX_HEAP_MB} MB`,
      ratio: getMedian(0, "heap") / (MAX_HEAP_MB * 2 ** 20),
      maxRatio: 1,
    },
    { label: "Its first send, which indexes the session's evidence", value: formatDuration(getMedian(0, "firstSend")) },
  ];
}

export function measureGrowth(largeHost: FakeHost, smallHost: FakeHost): Measurement[] {
  const inputs = new InputGenerator(7);
  const longSessionHost = createTypicalHost(inputs);
  populateLedger(longSessionHost, inputs, 31_000, 1);
  const measurements = [
    ...measureDecisions("in the large ledger", largeHost, inputs),
    ...measureDecisions("in a session 10,000 calls old", longSessionHost, inputs),
  ];
  longSessionHost.close();
  return [...measurements, ...measureCommands(largeHost, smallHost), ...measureStartup(largeHost)];
}
