import { InputGenerator } from "./input-generator.ts";
import { createComparison, type Measurement, Samples } from "./timing.ts";
import { ATTESTED_RECIPIENT, beginTurn, createTypicalHost, NEWS_URL } from "./workload.ts";

const MAX_BLOCKING_MS = 100;

/** Measures how long the event loop is blocked by inputs over the limits, and by worst-case inputs just under them. */
export function measureLimits(): Measurement[] {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  let nested: object = {};
  for (let i = 0; i < 10_000; i++) nested = { nested };
  const flattenString = (text: string): string => Buffer.from(text).toString();
  const hugeText = flattenString(inputs.generateText(1_000_000, 5).repeat(50));
  const links = flattenString(Array.from({ length: 100_000 }, () => inputs.generateLink()).join("\n"));
  const createResultCase = (tool: string, params: object, text: string) => (samples: Samples) => {
    host.fireBeforeToolCall(tool, params, "timed");
    samples.measureDuration(() => host.finishCall(tool, "timed", text));
  };
  const createCallCase = (tool: string, params: object) => (samples: Samples) =>
    samples.measureDuration(() => host.fireBeforeToolCall(tool, params));
  const createReplyCase = (content: string) => (samples: Samples) =>
    samples.measureDuration(() =>
      host.fireHook(
        "message_sending",
        { to: "telegram:1001", content },
        { channelId: "telegram", sessionKey: host.session },
      ),
    );
  const cases = {
    "A 50 MB page": createResultCase("web_fetch", { url: NEWS_URL }, hugeText),
    "A 50 MB private file": createResultCase("read", { path: "notes/long.md" }, hugeText),
    "A page of 100,000 links": createResultCase("web_fetch", { url: NEWS_URL }, links),
    "A 1 MB command": createCallCase("exec", { command: flattenString("true; ".repeat(170_000)) }),
    "A command just under its limit": createCallCase("exec", { command: flattenString("true; ".repeat(16_000)) }),
    "Arguments nested 10,000 deep": createCallCase("tracker__update", nested),
    "A message of 500 KB": createCallCase("message", {
      action: "send",
      target: ATTESTED_RECIPIENT,
      message: inputs.generateText(500_000, 1e9),
    }),
    "A reply of 30 KB with links": createReplyCase(inputs.generateText(30_000, 5)),
  };
  const measurements = Object.entries(cases).map(([label, runCase]) => {
    const samples = new Samples();
    for (let i = 0; i < 7; i++) {
      beginTurn(host, inputs, `agent:main:${label}${i}`);
      runCase(samples);
    }
    return createComparison(label, samples.median, "the limit", MAX_BLOCKING_MS, 1);
  });
  host.close();
  return measurements;
}
