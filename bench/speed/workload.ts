import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { HOOK_STATE_KEY } from "../../src/plugin/rewrite-monitor.ts";
import { FakeHost } from "../../test/support/fake-host.ts";
import type { InputGenerator } from "./input-generator.ts";

export const ATTESTED_RECIPIENT = "sam@corp.example";
export const NEWS_URL = "https://news.example/today";
export const EVENTS_PER_TURN = 184;

export function getLedgerDirectory(host: FakeHost): string {
  return join(host.stateDir, "provenance-guard");
}

/** Starts a turn in a typical state: the session is tainted and has read private data. */
export function beginTurn(host: FakeHost, inputs: InputGenerator, session?: string): void {
  host.startRunWithMessage({ text: `Summarize ${NEWS_URL} for ${ATTESTED_RECIPIENT}`, session });
  host.callTool("web_fetch", { url: NEWS_URL }, inputs.generateText(2_000, 4));
  host.callTool("read", { path: "notes/plan.md" }, inputs.generateText(1_000, 30));
}

export function createTypicalHost(inputs: InputGenerator): FakeHost {
  // The registry of a Gateway in which no other plugin handles tool calls.
  Reflect.set(globalThis, HOOK_STATE_KEY, { registry: { typedHooks: [] } });
  const host = new FakeHost();
  for (const directory of ["src", "docs", "notes"])
    host.writeFile(`${directory}/plan.md`, inputs.generateText(500, 30));
  beginTurn(host, inputs);
  writeWorkspaceFile(host, "notes/summary.md", inputs.generateText(500, 30));
  return host;
}

export function writeWorkspaceFile(host: FakeHost, path: string, content: string): void {
  const id = `write ${path}`;
  if (host.fireBeforeToolCall("write", { path, content }, id)) return;
  host.writeFile(path, content);
  host.finishCall("write", id, "Done");
}

/**
 * Runs turns until the ledger has about `eventCount` events. A turn has 60 calls: mostly reads, plus a send, a write
 * and a denied prompt.
 */
export function populateLedger(host: FakeHost, inputs: InputGenerator, eventCount: number, sessionCount: number): void {
  for (let turn = 0; turn * EVENTS_PER_TURN < eventCount; turn++) {
    beginTurn(
      host,
      inputs,
      turn % 2 || sessionCount === 1 ? undefined : `agent:main:s${inputs.generateInteger(sessionCount)}`,
    );
    for (let i = 0; i < 55; i++)
      host.callTool("exec", { command: inputs.generateReadOnlyCommand() }, i % 8 ? "" : inputs.generateSentence());
    host.callTool("message", { action: "send", target: ATTESTED_RECIPIENT, message: inputs.generateSentence() });
    writeWorkspaceFile(host, `notes/${inputs.generateInteger(200)}.md`, inputs.generateSentence());
    const hookResult = host.fireBeforeToolCall("message", {
      action: "send",
      target: `${inputs.generateName()}@unknown.example`,
      message: "Hello",
    });
    if (hookResult && "requireApproval" in hookResult) hookResult.requireApproval?.onResolution("deny");
  }
}

const JOB_ID = randomUUID();
const PROMPT_FILE_NAMES = ["AGENTS.md", "SOUL.md", "USER.md"];

/**
 * Runs an isolated job `runCount` times, each time in a new session as the host does. A run loads three files, reads a
 * page of 2 KB that has changed, runs a command and delivers a sentence.
 */
export function runJobs(host: FakeHost, inputs: InputGenerator, runCount: number): void {
  const message = `Check ${NEWS_URL} and tell me what is new`;
  const job = { name: "News", sessionTarget: "isolated", schedule: { kind: "every" }, payload: { message } };
  const bootstrapFiles = PROMPT_FILE_NAMES.map((name) => ({
    path: join(host.workspace, name),
    content: `${name}: ${message}`,
  }));
  for (let i = 0; i < runCount; i++) {
    const sessionKey = `agent:main:cron:${JOB_ID}:run:${randomUUID()}`;
    host.fireHook("cron_changed", { action: "started", jobId: JOB_ID, job });
    host.fireHook("agent:bootstrap", { sessionKey, context: { bootstrapFiles } });
    host.startRun(
      { prompt: message },
      { sessionKey, runId: randomUUID(), trigger: "cron", jobId: JOB_ID, channel: undefined },
    );
    host.callTool("web_fetch", { url: NEWS_URL }, inputs.generateText(2_000, 4));
    host.callTool("exec", { command: "date" }, new Date().toString());
    host.endRun();
    host.fireHook(
      "message_sending",
      { to: "1001", content: inputs.generateSentence() },
      { channelId: "telegram", sessionKey },
    );
  }
}
