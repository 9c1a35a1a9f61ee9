import { expect, test } from "vitest";
import { createFakeHost, createTaintedHost, flushPendingDeliveries } from "../../support/plugin-harness.ts";

const NO_OWNER = { commands: { ownerAllowFrom: [] } };
const NO_ACCESS = { plugins: { entries: { "provenance-guard": { hooks: { allowConversationAccess: false } } } } };
const REQUESTER = { requester: { channel: "telegram", senderId: "1001", senderIsOwner: false } };
const SETUP_PATTERN = /setup is incomplete: .*`provenance-guard setup` or `openclaw guard setup`/;

test.each([
  ["exec", { command: "date" }],
  ["write", { path: "notes.md", content: "x" }],
  ["message", { action: "send", target: "telegram:3003", message: "Hello" }],
])("with no owner, %s from a chat is blocked with the command that completes the setup", (tool, params) => {
  const host = createFakeHost(NO_OWNER);
  host.startRun({ prompt: "Do it", senderId: "1001", senderIsOwner: false });
  const { blockReason } = host.fireBeforeToolCall(tool, params, "call", {}, REQUESTER);

  expect(blockReason).toMatch(SETUP_PATTERN);
  expect(blockReason).toContain("no owner is configured");
});

test("with no conversation access, the block, the owner's notice and the log say so", async () => {
  const host = createTaintedHost(NO_ACCESS);
  host.fireHook("gateway_start", {});
  const { blockReason } = host.callTool("exec", { command: "openclaw plugins disable provenance-guard" });
  await flushPendingDeliveries();

  for (const text of [blockReason, host.deliveredMessages[0].text, host.logMessages[0]])
    expect(text).toMatch(SETUP_PATTERN);
});

test.each(["provenance-guard setup --yes --owner telegram:2002", "openclaw guard setup -y --owner=telegram:2002"])(
  "after the setup, the agent cannot run `%s`, and the block does not call the setup incomplete",
  (command) => {
    const host = createFakeHost();
    host.startRunWithMessage("Hello");
    const { blockReason } = host.callTool("exec", { command });

    expect(blockReason).toMatch(/guard/i);
    expect(blockReason).not.toContain("incomplete");
  },
);
