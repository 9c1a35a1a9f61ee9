import { expect, test } from "vitest";
import { MAIN_SESSION } from "../support/fake-host.ts";
import { createFakeHost, getSendVerdict, PAGE_URL } from "../support/plugin-harness.ts";

const CAROL = "carol@x.example";
const EVENT = { prompt: "Hello", senderIsOwner: true };
const OPENAI = { modelProviderId: "openai", modelId: "x" };
const LINKS = { tools: { links: { models: [{ command: "summarize" }] } } };
const configureSearch = (search) => ({ tools: { web: { search } } });
const configureOpenAi = (openai) => ({ models: { providers: { openai } } });

test.each([
  [OPENAI, {}, "ask"],
  [OPENAI, configureSearch({ provider: "auto" }), "ask"],
  [OPENAI, configureSearch({ provider: "brave" }), "allow"],
  [OPENAI, configureSearch({ enabled: false }), "allow"],
  [OPENAI, configureOpenAi({ baseUrl: "https://api.openai.com/v1" }), "ask"],
  [OPENAI, configureOpenAi({ baseUrl: "https://proxy.example/v1" }), "allow"],
  [OPENAI, configureOpenAi({ api: "openai-completions" }), "allow"],
  [OPENAI, configureOpenAi({ api: "openai-completions", models: [{ id: "x", api: "openai-responses" }] }), "ask"],
  [{ modelProviderId: "mock" }, { agents: { defaults: { model: { fallbacks: ["openai/x"] } } } }, "allow"],
  [{}, { agents: { defaults: { model: { fallbacks: ["openai/x"] } } } }, "ask"],
])("a run on %j with config %j: %s", (ctx, config, verdict) => {
  const host = createFakeHost(config);
  host.startRun(EVENT, ctx);
  expect(getSendVerdict(host, CAROL)).toBe(verdict);
});

test("a retry on a fallback model with hosted search taints the run", () => {
  const host = createFakeHost();
  host.startRun(EVENT, { modelProviderId: "mock" });
  host.fireHook("before_agent_run", EVENT, { ...OPENAI, runId: host.run, sessionKey: MAIN_SESSION });
  expect(getSendVerdict(host, CAROL)).toBe("ask");
});

test.each([
  [LINKS, `See ${PAGE_URL}`, "ask"],
  [LINKS, "Hello", "allow"],
  [{}, `See ${PAGE_URL}`, "allow"],
])("with config %j, the message %j: %s", (config, text, verdict) => {
  const host = createFakeHost(config);
  host.startRunWithMessage(text);
  expect(getSendVerdict(host, CAROL)).toBe(verdict);
});

test("link understanding taints a run that a message with a link joins", () => {
  const host = createFakeHost(LINKS);
  host.startRunWithMessage("Hello");
  const message = { text: `See ${PAGE_URL}` };
  host.writeTranscript(message, host.receiveMessage(message));
  expect(getSendVerdict(host, CAROL)).toBe("ask");
});
