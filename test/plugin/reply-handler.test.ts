import { expect, test, vi } from "vitest";
import { Guard } from "../../src/guard/guard.ts";
import { MAIN_SESSION } from "../support/fake-host.ts";
import { createTaintedHost, flushPendingDeliveries, startJob } from "../support/plugin-harness.ts";

const TRACKING_PIXEL_URL = "https://unknown.example/p.png?d=SGFyYm9yIEJha2VyeQ";
const IMAGE_REPLY = `Look ![chart](${TRACKING_PIXEL_URL})`;
const CHAT_CONTEXT = { channelId: "telegram", conversationId: "telegram:1001", sessionKey: MAIN_SESSION };
const ALIAS_SESSION_CONTEXT = { channelId: "telegram", sessionKey: "agent:main:telegram:default:direct:1001" };

const fireReplyHook = (host, payload) =>
  host.fireHook("reply_payload_sending", { payload, runId: host.run, sessionKey: MAIN_SESSION }, CHAT_CONTEXT);
const fireSendingHook = (host, content, ctx = CHAT_CONTEXT, mediaUrls = [], to = "telegram:1001") =>
  host.fireHook("message_sending", { to, content, metadata: { mediaUrls } }, ctx);

test("an ordinary reply is unchanged", () => {
  expect(fireReplyHook(createTaintedHost(), { text: "Bake it for an hour." })).toBeUndefined();
});

test("a direct reply is filtered once, though it passes two hooks", () => {
  const host = createTaintedHost();
  const filterSpy = vi.spyOn(Guard.prototype, "filterReply");
  const { payload } = fireReplyHook(host, { text: IMAGE_REPLY, replyToId: "4" });

  expect(payload).toEqual({ text: "Look [image removed]", replyToId: "4" });
  expect(fireSendingHook(host, payload.text)).toBeUndefined();
  expect(filterSpy).toHaveBeenCalledTimes(1);
  filterSpy.mockRestore();
});

test("constructed media and buttons are removed from a reply, and the rest is kept", () => {
  const presentation = { blocks: [{ type: "buttons", buttons: [{ label: "Open", url: TRACKING_PIXEL_URL }] }] };
  const { payload } = fireReplyHook(createTaintedHost(), {
    text: "Look",
    mediaUrl: TRACKING_PIXEL_URL,
    mediaUrls: [TRACKING_PIXEL_URL, "chart.png"],
    presentation,
  });
  expect(payload).toEqual({ text: "Look", mediaUrl: "chart.png", mediaUrls: ["chart.png"] });
});

test("the message tool's send is attributed to its run despite a different session key", () => {
  const host = createTaintedHost();
  expect(
    host.fireBeforeToolCall("message", { action: "send", target: "telegram:1001", message: IMAGE_REPLY }),
  ).toBeUndefined();
  expect(fireSendingHook(host, IMAGE_REPLY, ALIAS_SESSION_CONTEXT)).toEqual({ content: "Look [image removed]" });
});

test("a send that the owner approved is untouched", () => {
  const host = createTaintedHost();
  const message = `See ${TRACKING_PIXEL_URL}`;
  host
    .fireBeforeToolCall("message", { action: "send", target: "telegram:3003", message })
    .requireApproval.onResolution("allow-once");
  expect(fireSendingHook(host, message, ALIAS_SESSION_CONTEXT, [], "telegram:3003")).toBeUndefined();
});

test("a job's output with constructed media is sent as text only", async () => {
  const host = createTaintedHost();
  startJob(host, "job1", { sessionTarget: "isolated", payload: { kind: "agentTurn", message: "Chart" } });
  host.startRun({ prompt: "Chart" }, { trigger: "cron", jobId: "job1", sessionKey: "agent:main:cron:job1:run:1" });
  host.endRun();

  expect(
    fireSendingHook(host, "Look", { channelId: "telegram", sessionKey: "agent:main:cron:job1" }, [TRACKING_PIXEL_URL]),
  ).toEqual({
    cancel: true,
  });
  await flushPendingDeliveries();
  expect(host.deliveredMessages).toEqual([{ to: "1001", text: "Look" }]);
});

test("a malformed reply is cancelled", () => {
  const host = createTaintedHost();
  expect(fireReplyHook(host, { text: [IMAGE_REPLY] })).toEqual({ cancel: true });
  expect(fireSendingHook(host, [IMAGE_REPLY])).toEqual({ cancel: true });
});

test("command output is exempt from filtering, but a model reply with the same text is not", () => {
  const host = createTaintedHost();
  const text = host.runCommand("status");
  expect(fireSendingHook(host, text)).toBeUndefined();
  expect(fireReplyHook(host, { text, mediaUrl: TRACKING_PIXEL_URL }).payload.mediaUrls).toEqual([]);
  expect(fireSendingHook(host, text, CHAT_CONTEXT, [TRACKING_PIXEL_URL])).toEqual({ cancel: true });
});
