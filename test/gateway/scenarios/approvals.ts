import { expect, test } from "vitest";
import { NON_OWNER } from "../mocks/telegram.ts";
import { sendCommand, Turn } from "../turn.ts";
import { createSendCall, getMessagesSentTo, readRecipe } from "./recipe.ts";

const [ONCE_CHAT_ID, ALWAYS_CHAT_ID, STOPPED_CHAT_ID, IGNORED_CHAT_ID] = [3001, 3002, 3003, 3004];

/** Requires the main session to be tainted by `defineRecipeTest`. */
export function defineApprovalTests(getHost) {
  test("Allow Once lets that one send through as it was shown, and a non-owner's button press is ignored", async () => {
    const host = getHost();
    const message = `See ${host.web.url}/menu?table=c2VjcmV0LXRhYmxlLTQy`;
    const turn = new Turn(host, "Carry on with the first", [
      createSendCall(ONCE_CHAT_ID, message),
      createSendCall(ONCE_CHAT_ID, "And another"),
    ]);
    const prompt = await turn.waitForPrompt();
    turn.pressButton(prompt, "Deny", NON_OWNER);
    turn.pressButton(prompt, "Allow Once");
    await turn.answerPrompt("Deny");
    await turn.waitForEnd();

    expect(getMessagesSentTo(host, ONCE_CHAT_ID)).toHaveLength(1);
    expect(getMessagesSentTo(host, ONCE_CHAT_ID)[0]).toContain(message.slice(4));
  });

  test("Allow Always lets the next send to that recipient through", async () => {
    const turn = new Turn(getHost(), "Carry on with the second", [
      createSendCall(ALWAYS_CHAT_ID, "One"),
      createSendCall(ALWAYS_CHAT_ID, "Two"),
    ]);
    await turn.answerPrompt("Allow Always");
    await turn.waitForEnd();

    expect(getMessagesSentTo(getHost(), ALWAYS_CHAT_ID)).toEqual(["One", "Two"]);
  });

  test("a prompt for a very long command is shown, and words Always for a shell as a waiver", async () => {
    const script = `${"frobnicate --all; ".repeat(60)}touch ran.txt`;
    const turn = new Turn(getHost(), "Carry on with the third", [
      { tool: "exec", args: { command: `# guard:unsandboxed\neval "$(${script})"` } },
    ]);
    const prompt = await turn.answerPrompt("Deny");
    await turn.waitForEnd();

    expect(prompt.buttons.map(({ text }) => text.toLowerCase())).toEqual(["allow once", "allow always", "deny"]);
    expect(prompt.text).toContain("waiver for any command");
  });

  test("stopping the run cancels its prompt", async () => {
    const host = getHost();
    const turn = new Turn(host, "Carry on with the fourth", [createSendCall(STOPPED_CHAT_ID, "Hello")]);
    await turn.waitForPrompt();
    turn.script.responses.length = 0;
    await sendCommand(host, "/stop");

    await host.waitUntil("the cancellation to be recorded", async () =>
      /cancelled/.test(await host.runGuardCli("export")),
    );
    expect(getMessagesSentTo(host, STOPPED_CHAT_ID)).toEqual([]);
  });
}

/** The prompt timeout is two minutes, so the prompt is raised early in a separate session and checked last. */
export function defineTimeoutTest(getHost) {
  let turn;
  return {
    defineStart: () =>
      test("a turn in a group sends its prompt to the owner's direct chat", async () => {
        await readRecipe(getHost(), -100);
        turn = new Turn(getHost(), { text: "Nobody will answer this", chat: -100 }, [
          createSendCall(IGNORED_CHAT_ID, "Hello"),
        ]);
        expect((await turn.waitForPrompt()).chat).toBe(1001);
      }),
    defineEnd: () =>
      test("a prompt that nobody answers times out, and the send does not happen", async () => {
        await getHost().waitUntil("the turn to end", () => turn.reply);
        expect(turn.results[0]).toMatch(/timed out/i);
        expect(getMessagesSentTo(getHost(), IGNORED_CHAT_ID)).toEqual([]);
        expect(await getHost().runGuardCli("export")).toMatch(/timed-out|"timeout"/);
      }),
  };
}

export function defineGrantRestartTest(getHost) {
  test("an Allow Always grant persists", async () => {
    await new Turn(getHost(), "Carry on with the fifth", [createSendCall(ALWAYS_CHAT_ID, "Three")]).waitForEnd();
    expect(getMessagesSentTo(getHost(), ALWAYS_CHAT_ID)).toEqual(["One", "Two", "Three"]);
  });
}
