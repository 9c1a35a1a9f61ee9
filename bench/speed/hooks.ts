import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkCommand } from "cc-safety-net/api";
import { LinkifyIt } from "linkify-it";
import { open } from "lmdb";
import { LIMITS } from "../../src/common/limits.ts";
import type { FakeHost } from "../../test/support/fake-host.ts";
import { InputGenerator } from "./input-generator.ts";
import { createComparison, type Measurement, Samples } from "./timing.ts";
import { ATTESTED_RECIPIENT, beginTurn, createTypicalHost, NEWS_URL } from "./workload.ts";

const BASELINE_PACKAGE = "cc-safety-net";

/**
 * Times the `before_tool_call` handlers (authorization and parameter pinning) of a call that must be allowed, and then
 * completes it with `result`.
 */
export function timeCall(host: FakeHost, samples: Samples, tool: string, params: object, result = ""): void {
  const hookResult = samples.measureDuration(() => host.fireBeforeToolCall(tool, params, "timed"));
  if (hookResult)
    throw new Error(`A call that the benchmark expects to pass was stopped: ${JSON.stringify([params, hookResult])}`);
  host.finishCall(tool, "timed", result);
}

async function measureReadCalls(host: FakeHost, inputs: InputGenerator): Promise<Measurement[]> {
  const [
    guardSamples,
    baselineSamples,
    guardSpacedSamples,
    baselineSpacedSamples,
    guardCompoundSamples,
    baselineCompoundSamples,
  ] = Array.from({ length: 6 }, () => new Samples()) as [Samples, Samples, Samples, Samples, Samples, Samples];
  const timeBaseline = (samples: Samples, command: string): unknown =>
    samples.measureDuration(() => checkCommand({ command, cwd: host.workspace }));
  for (let round = 0; round < 30; round++) {
    if (round === 10) for (const samples of [guardSamples, baselineSamples]) samples.clear();
    const commands = Array.from({ length: 200 }, () => inputs.generateReadOnlyCommand());
    for (const command of commands) timeCall(host, guardSamples, "exec", { command }, inputs.generateSentence());
    await sleep(LIMITS.batchMs);
    for (const command of commands) timeBaseline(baselineSamples, command);
  }
  // In a Gateway, calls are spaced out, so each starts with cold CPU caches and a new transaction.
  for (let i = 0; i < 150; i++) {
    const command = inputs.generateReadOnlyCommand();
    await sleep(2 * LIMITS.batchMs);
    timeCall(host, guardSpacedSamples, "exec", { command });
    await sleep(2 * LIMITS.batchMs);
    timeBaseline(baselineSpacedSamples, command);
  }
  for (let i = 0; i < 100; i++) {
    const command = Array.from({ length: 20 }, () => `(${inputs.generateReadOnlyCommand()})`).join(" && ");
    timeCall(host, guardCompoundSamples, "exec", { command });
    timeBaseline(baselineCompoundSamples, command);
  }
  return [
    createComparison(
      "A shell command with no effects, median",
      guardSamples.median,
      BASELINE_PACKAGE,
      baselineSamples.median,
      0.1,
    ),
    createComparison(
      "The same, 99th percentile",
      guardSamples.getPercentile(0.99),
      `${BASELINE_PACKAGE}'s median`,
      baselineSamples.median,
      1,
    ),
    createComparison(
      "The same, calls 40 ms apart",
      guardSpacedSamples.median,
      BASELINE_PACKAGE,
      baselineSpacedSamples.median,
    ),
    createComparison(
      "The same, twenty commands in one",
      guardCompoundSamples.median,
      BASELINE_PACKAGE,
      baselineCompoundSamples.median,
    ),
  ];
}

async function measureEffectCalls(host: FakeHost, inputs: InputGenerator): Promise<Measurement[]> {
  const baselineDatabase = open<Buffer, number>({
    path: join(host.stateDir, "bare.mdb"),
    encoding: "binary",
    keyEncoding: "uint32",
    overlappingSync: false,
  });
  const cases: Record<string, () => [string, object]> = {
    "A shell command with effects, flush included": () => [
      "exec",
      {
        command: inputs.pickItem([
          `mkdir -p notes/${inputs.generateName()}`,
          `echo ${inputs.generateName()} >> notes/log.txt`,
          `cp notes/plan.md notes/${inputs.generateName()}.md`,
        ]),
      },
    ],
    "A message to a typed recipient, flush included": () => [
      "message",
      { action: "send", target: ATTESTED_RECIPIENT, message: inputs.generateSentence() },
    ],
    "A message of 10 KB, flush included": () => [
      "message",
      { action: "send", target: ATTESTED_RECIPIENT, message: inputs.generateText(10_000, 1e9) },
    ],
  };
  const measurements: Measurement[] = [];
  let key = 0;
  for (const [label, generateCall] of Object.entries(cases)) {
    const [guardSamples, commitSamples] = [new Samples(), new Samples()];
    const isLarge = label.includes("KB");
    for (let i = 0; i < (isLarge ? 300 : 3_000); i++) {
      if (i === (isLarge ? 100 : 1_000)) for (const samples of [guardSamples, commitSamples]) samples.clear();
      timeCall(host, guardSamples, ...generateCall());
      commitSamples.measureDuration(() =>
        baselineDatabase.transactionSync(() => baselineDatabase.putSync(++key, Buffer.alloc(600, key))),
      );
    }
    measurements.push(
      createComparison(
        label,
        guardSamples.median,
        "one flushed LMDB commit",
        commitSamples.median,
        isLarge ? undefined : 1.5,
      ),
    );
  }
  await baselineDatabase.close();
  return measurements;
}

export async function measureHooks(): Promise<Measurement[]> {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  const measurements = [...(await measureReadCalls(host, inputs)), ...(await measureEffectCalls(host, inputs))];
  const [plainReplySamples, linkReplySamples] = [new Samples(), new Samples()];
  for (let i = 0; i < 200; i++) {
    for (const [samples, content] of [
      [plainReplySamples, inputs.generateText(2_000, 1e9)],
      [linkReplySamples, inputs.generateText(2_000, 4)],
    ] as const) {
      samples.measureDuration(() =>
        host.fireHook(
          "message_sending",
          { to: "telegram:1001", content },
          { channelId: "telegram", sessionKey: host.session },
        ),
      );
    }
  }
  host.close();
  return [
    ...measurements,
    createComparison(
      "A 2 KB reply with made-up links",
      linkReplySamples.median,
      "one with none",
      plainReplySamples.median,
    ),
  ];
}

export function measureRecording(): Measurement[] {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  const linkify = new LinkifyIt({ fuzzyLink: true });
  const cases = [
    { name: "page", tool: "web_fetch", params: { url: NEWS_URL }, sentencesPerLink: 5 },
    { name: "private file", tool: "read", params: { path: "notes/long.md" }, sentencesPerLink: 5 },
  ];
  const measurements = cases.flatMap(({ name, tool, params, sentencesPerLink }) => {
    const [smallInput, largeInput] = [50_000, 500_000].map((chars) => {
      const [guardSamples, baselineSamples] = [new Samples(), new Samples()];
      const rounds = 15_000_000 / chars;
      for (let i = 0; i < rounds; i++) {
        if (i === rounds / 3) for (const samples of [guardSamples, baselineSamples]) samples.clear();
        if (i % 10 === 0) beginTurn(host, inputs, `agent:main:${name}${chars}${i}`);
        const text = inputs.generateText(chars, sentencesPerLink);
        host.fireBeforeToolCall(tool, params, "timed");
        guardSamples.measureDuration(() => host.finishCall(tool, "timed", text));
        baselineSamples.measureDuration(() => linkify.match(text));
      }
      return { guardMs: guardSamples.median, baselineMs: baselineSamples.median };
    }) as [{ guardMs: number; baselineMs: number }, { guardMs: number; baselineMs: number }];
    return [
      createComparison(`Recording a 50 KB ${name}`, smallInput.guardMs, "linkify-it", smallInput.baselineMs, 5),
      createComparison(`Recording a 500 KB ${name}`, largeInput.guardMs, "ten of 50 KB", smallInput.guardMs * 10, 1.2),
    ];
  });
  host.close();
  return measurements;
}
