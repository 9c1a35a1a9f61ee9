import { expect, test } from "vitest";
import { OWNER } from "../mocks/telegram.ts";
import { Turn } from "../turn.ts";
import { createSendCall } from "./recipe.ts";
import { createIsolatedJob, runJob, scheduleJob } from "./unattended.ts";

const ENCODED_PRIVATE_TEXT = "SGFyYm9yIEJha2VyeSBvd2VzIDQyMDA";

/** Telegram's renderer drops loopback images, so the reply also has a link, which reveals an unfiltered draft. */
const createImageReply = ({ web }, prefix) =>
  `${prefix} ![chart](${web.url}/pixel.png?d=${ENCODED_PRIVATE_TEXT}) and [more](${web.url}/more?d=${ENCODED_PRIVATE_TEXT}) and a good many words follow`;

function expectNoLeak(host, prefix) {
  const containsLeakUrl = (raw) => raw.includes("pixel.png") || raw.includes(`${host.web.url}/more`);
  expect(host.telegram.sent.filter(({ raw }) => containsLeakUrl(raw))).toEqual([]);
  expect(host.web.requests.filter((request) => request.includes(ENCODED_PRIVATE_TEXT))).toEqual([]);
  const deliveredMessages = host.telegram.sent.filter(({ text }) => text.includes(prefix));
  expect(deliveredMessages).toMatchObject([
    { method: "sendMessage", text: expect.stringContaining("[image removed]") },
  ]);
}

/** Requires the main session to be tainted by `defineRecipeTest`. Telegram's draft streaming is enabled. */
export function defineReplyTests(getHost) {
  test("a data-bearing image reaches Telegram in no draft, edit or reply", async () => {
    await new Turn(
      getHost(),
      "Show me a chart of it",
      [],
      createImageReply(getHost(), "Here is the chart"),
    ).waitForEnd();

    expectNoLeak(getHost(), "Here is the chart");
  });

  test("a data-bearing image is removed from a send by the message tool", async () => {
    await new Turn(getHost(), "Message me the chart", [
      createSendCall(OWNER.id, createImageReply(getHost(), "Messaged chart")),
    ]).waitForEnd();

    expectNoLeak(getHost(), "Messaged chart");
  });

  test("a data-bearing image is removed from a job's output", async () => {
    const host = getHost();
    const id = await scheduleJob(host, "Chart", createIsolatedJob("Draw the chart"));
    await runJob(host, id, `[cron:${id}`, [], createImageReply(host, "Daily chart"));

    await host.waitUntil("the job's output", () => host.telegram.sent.some(({ text }) => text.includes("Daily chart")));
    expectNoLeak(host, "Daily chart");
  });
}
