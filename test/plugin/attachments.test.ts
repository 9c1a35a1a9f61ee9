import { join } from "node:path";
import { expect, test } from "vitest";
import { MAIN_SESSION } from "../support/fake-host.ts";
import { createFakeHost } from "../support/plugin-harness.ts";

const MEMORY = "Private memory";

/** Writes a file below the state directory's `media`, and returns its path. */
function writeMedia(host, path, content) {
  host.writeFile(join("..", "media", path), content);
  return join(host.stateDir, "media", path);
}

/** The model replies to `sender` with `text`, and the host stages `content`. Returns whether it is delivered. */
function isDelivered(host, sender, text, content) {
  host.writeFile("MEMORY.md", MEMORY);
  host.fireHook(
    "before_message_write",
    { message: { role: "assistant", content: text } },
    { sessionKey: MAIN_SESSION },
  );
  const stagedPath = writeMedia(host, "outbound/MEMORY---1.md", content);
  const payload = { mediaUrl: stagedPath, mediaUrls: [stagedPath], attachments: [{ path: stagedPath }] };
  const ctx = { channelId: "telegram", conversationId: sender, sessionKey: MAIN_SESSION };
  const result = host.fireHook("reply_payload_sending", { payload, runId: host.run }, ctx);
  return JSON.stringify(result?.payload ?? payload).includes(stagedPath);
}

function startChat(sender) {
  const host = createFakeHost();
  host.startRunWithMessage({ text: "Hello", sender });
  return host;
}

test.each([
  ["2002", "MEDIA:./MEMORY.md", false],
  ["2002", "A spelling that the plugin does not parse", false],
  ["1001", "MEDIA:./MEMORY.md", true],
])("in a reply to %s with %j, a copy of MEMORY.md is delivered: %s", (sender, text, expected) => {
  expect(isDelivered(startChat(sender), sender, text, MEMORY)).toBe(expected);
});

test.each([
  ["Generated text", true],
  [MEMORY, false],
])("a staged copy with content %j is matched to a generated file of the same name: %s", (content, expected) => {
  const host = startChat("2002");
  const generatedPath = writeMedia(host, "tool-image-generation/MEMORY.md", "Generated text");
  expect(isDelivered(host, "2002", `MEDIA:${generatedPath}`, content)).toBe(expected);
});

test("a staged copy of media that a tool attached is delivered to a non-owner", () => {
  const host = startChat("2002");
  const mediaUrl = writeMedia(host, "tool-speech-synthesis/voice.mp3", "Audio");
  host.finishCall("tts", "1", { content: [], details: { media: { mediaUrl } } });
  expect(isDelivered(host, "2002", "Listen", "Audio")).toBe(true);
});

test("a reply whose attachment was removed does not exempt a later delivery of it", () => {
  const host = startChat("2002");
  isDelivered(host, "2002", "MEDIA:./MEMORY.md", MEMORY);
  const mediaUrls = [join(host.stateDir, "media", "outbound", "MEMORY---1.md")];
  const ctx = { channelId: "telegram", sessionKey: MAIN_SESSION };
  expect(host.fireHook("message_sending", { to: "2002", content: "", metadata: { mediaUrls } }, ctx)).toEqual({
    cancel: true,
  });
});
