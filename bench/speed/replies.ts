import { LIMITS } from "../../src/common/limits.ts";
import { InputGenerator } from "./input-generator.ts";
import { compareWithLimit, type Measurement, Samples } from "./timing.ts";
import { beginTurn, createTypicalHost } from "./workload.ts";

const MAX_FILTER_MS = 50;
/** Without a link, the filter does not parse a reply. */
const LINK_PREFIX = "a.b https://made-up.example/?q=1 ";
const REPEATED_CHARS = LIMITS.replyChars - LINK_PREFIX.length;

function repeatToLength(unit: string, length = REPEATED_CHARS): string {
  return unit.repeat(Math.floor(length / unit.length));
}

/** Times the reply filter at its size limit on the Markdown that parsers are slowest on, and a message of spaces. */
export function measureReplies(): Measurement[] {
  const inputs = new InputGenerator();
  const host = createTypicalHost(inputs);
  const timeOperation = (operation: () => unknown): number => {
    const samples = new Samples();
    for (let i = 0; i < 9; i++) samples.measureDuration(operation);
    return samples.median;
  };
  const timeReply = (text: string): number => {
    const content = LINK_PREFIX + text.slice(0, REPEATED_CHARS);
    beginTurn(host, inputs);
    return timeOperation(() =>
      host.fireHook(
        "message_sending",
        { to: "telegram:1001", content },
        { channelId: "telegram", sessionKey: host.session },
      ),
    );
  };
  const replies = {
    "nested emphasis": repeatToLength("*a ", REPEATED_CHARS / 2) + repeatToLength("a* ", REPEATED_CHARS / 2),
    "block quotes": `\n${repeatToLength(">")}`,
    tables: `\n${repeatToLength("| a | b |\n|---|---|\n| c | d |\n\n")}`,
    "list items": `\n${repeatToLength("- a\n")}`,
    "made-up links": Array.from({ length: 3_000 }, () => inputs.generateLink()).join(" "),
  };
  const proseMs = timeReply(inputs.generateText(REPEATED_CHARS, 1e9));
  const timeMessage = (text: string): number =>
    timeOperation(() => host.startRunWithMessage(`Run this:\n\`\`\`sh\n${text}x\n\`\`\``));
  const measurements = [
    ...Object.entries(replies).map(([name, text]) =>
      compareWithLimit(
        `A reply of ${LIMITS.replyChars} characters of ${name}`,
        timeReply(text),
        MAX_FILTER_MS,
        "prose",
        proseMs,
      ),
    ),
    compareWithLimit(
      "An owner's message of 39,000 spaces",
      timeMessage(" ".repeat(39_000)),
      MAX_FILTER_MS,
      "prose",
      timeMessage(inputs.generateText(39_000, 1e9)),
    ),
  ];
  host.close();
  return measurements;
}
