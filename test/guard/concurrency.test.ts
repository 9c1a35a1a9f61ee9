import { spawnSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { verifyLedger } from "../../src/forensics/verify.ts";
import { getAdapterRegistry } from "../../src/plugin/adapter.ts";
import { OPENCLAW_PROFILE } from "../../src/plugin/profile.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { killProcess, spawnCli, startSuspendedWriter, waitForOutput } from "../support/child-processes.ts";
import { createFakeHost, getSendVerdict, requestSend } from "../support/plugin-harness.ts";

const RECIPIENT = "sam@corp.example";
const getLedgerDirectory = (host) => join(host.stateDir, "provenance-guard");
const flushLedger = (host) => getAdapterRegistry().get(getLedgerDirectory(host)).guard.open();

test("a suspended writer blocks effects with the cause, leaves reads and replies working, and needs no restart", async () => {
  const host = createFakeHost();
  host.startRunWithMessage("Hello");
  const writer = await startSuspendedWriter(getLedgerDirectory(host));
  onTestFinished(() => killProcess(writer));

  expect(requestSend(host, RECIPIENT).blockReason).toMatch(/holds the write lock.*Resume that process or end it/);
  expect(host.callTool("read", { path: "/srv/notes.md" }, "Notes")).toBeUndefined();
  const reply = { runId: host.run, sessionKey: host.session, payload: { text: "Here you are" } };
  expect(host.fireHook("reply_payload_sending", reply)?.cancel).toBeUndefined();
  expect(await host.runCommand("doctor")).toContain("holds the write lock");

  await killProcess(writer);
  // The read went unrecorded, so the session is no longer clean.
  expect(getSendVerdict(host, RECIPIENT)).toBe("ask");
  host.restart();
  expect(verifyLedger(getLedgerDirectory(host), OPENCLAW_PROFILE).ok).toBe(true);
});

test("a Gateway that starts beside a suspended writer fails closed too", async () => {
  const host = createFakeHost();
  host.startRunWithMessage("Hello");
  host.restart();
  const writer = await startSuspendedWriter(getLedgerDirectory(host));
  onTestFinished(() => killProcess(writer));
  host.startRunWithMessage("Hello");

  expect(requestSend(host, RECIPIENT).blockReason).toContain("holds the write lock");
});

const COMMIT_COUNT = 300;

function measureGrowth(host) {
  const getSize = () => statSync(join(getLedgerDirectory(host), "ledger.mdb")).size;
  const before = getSize();
  for (let i = 0; i < COMMIT_COUNT; i++) requestSend(host, RECIPIENT);
  return getSize() - before;
}

const READERS = {
  "timeline --follow": (directory) => waitForOutput(spawnCli("timeline", "--follow", "--ledger", directory)),
  "an export that nothing reads": (directory) => waitForOutput(spawnCli("export", "--ledger", directory)),
  "a reader that was killed in a transaction": async (directory) => {
    const script = `(await import(process.argv[1])).Ledger.open(process.argv[2], "read"); process.kill(process.pid, "SIGKILL")`;
    const modulePath = join(import.meta.dirname, "../../src/storage/ledger.ts");
    expect(spawnSync(process.execPath, ["--input-type=module", "-e", script, modulePath, directory]).signal).toBe(
      "SIGKILL",
    );
  },
};

test.each(Object.keys(READERS))("%s does not keep the ledger from reusing its pages", async (name) => {
  const host = createFakeHost();
  host.startRunWithMessage("Hello");
  for (let i = 0; i < 3; i++) measureGrowth(host);
  const reader = await READERS[name](getLedgerDirectory(host));
  onTestFinished(() => reader && killProcess(reader));
  flushLedger(host);

  // A pinned snapshot costs several pages for each commit.
  await vi.waitFor(async () => {
    await sleep(0);
    expect(measureGrowth(host) / COMMIT_COUNT).toBeLessThan(4_096);
  }, 20_000);
});

test("a reader follows the log into a compacted file", async () => {
  const host = createFakeHost();
  host.startRunWithMessage("Hello");
  const follower = spawnCli("export", "--follow", "--ledger", getLedgerDirectory(host));
  onTestFinished(() => killProcess(follower));
  let output = "";
  await waitForOutput(follower);
  follower.stdout.on("data", (chunk) => (output += chunk));
  await host.runCommand("forget session");
  requestSend(host, RECIPIENT);
  host.restart();

  using ledger = Ledger.open(getLedgerDirectory(host), "read");
  const expectedSeqs = Array.from({ length: ledger.head.seq }, (_, index) => index + 1);
  const listSeqs = () =>
    output
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).seq);
  await vi.waitFor(() => expect(listSeqs()).toEqual(expectedSeqs), 20_000);
});
