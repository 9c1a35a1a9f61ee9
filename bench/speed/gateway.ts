import { GatewayHost } from "../../test/gateway/host.ts";
import { Turn } from "../../test/gateway/turn.ts";
import { InputGenerator } from "./input-generator.ts";
import { createComparison, type Measurement, Samples } from "./timing.ts";

const ROUND_COUNT = 25;
const WARMUP_ROUND_COUNT = 5;

/** Measures the latency from a Telegram message to its reply, on a real Gateway, for a turn of four tool calls. */
export async function measureGateway(): Promise<Measurement[]> {
  const inputs = new InputGenerator();
  const files = { "plan.md": inputs.generateText(5_000, 30) };
  const hosts: GatewayHost[] = [];
  try {
    // The host disables drafts when the plugin is installed, so the baseline must disable them too.
    const config = { channels: { telegram: { streaming: { mode: "off" } } } };
    hosts.push(await GatewayHost.start({ install: "tarball", files, config }));
    hosts.push(await GatewayHost.start({ files, config }));
    const samples = hosts.map(() => new Samples());
    for (let round = 0; round < ROUND_COUNT; round++) {
      const page = inputs.generateText(10_000, 4);
      for (const [i, host] of hosts.entries()) {
        if (round === WARMUP_ROUND_COUNT) samples[i]?.clear();
        host.web.pages[`/${round}`] = page;
        const url = `${host.web.url}/${round}`;
        const responses = [
          { tool: "tool_call", args: { id: "web_fetch", args: { url } } },
          { tool: "read", args: { path: "plan.md" } },
          { tool: "exec", args: { command: "ls" } },
          { tool: "write", args: { path: `notes/${round}.md`, content: inputs.generateSentence() } },
        ];
        const start = performance.now();
        await new Turn(host, `Round ${round}: summarize ${url}`, responses).waitForEnd();
        samples[i]?.addSample(performance.now() - start);
      }
    }
    return [
      createComparison(
        "A Gateway turn of four calls, with the plugin",
        samples[0]?.median ?? 0,
        "without it",
        samples[1]?.median ?? 0,
      ),
    ];
  } finally {
    for (const host of hosts) await host.stop();
  }
}
