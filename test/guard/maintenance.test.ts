import { copyFileSync, existsSync, readFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Clock } from "../../src/common/clock.ts";
import { DAY_MS } from "../../src/common/duration.ts";
import { LIMITS } from "../../src/common/limits.ts";
import { verifyLedger } from "../../src/forensics/verify.ts";
import { EventStore } from "../../src/guard/event-store.ts";
import { compactLedger, pruneEvidence } from "../../src/guard/maintenance-tasks.ts";
import { OPENCLAW_PROFILE } from "../../src/plugin/profile.ts";
import { encodeMessagePack } from "../../src/storage/encoding.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { runCli } from "../support/cli.ts";
import { MAIN_SESSION } from "../support/fake-host.ts";
import { createFakeHost, createTaintedHost, getSendVerdict, requestSend } from "../support/plugin-harness.ts";

const getLedgerDirectory = (host) => join(host.stateDir, "provenance-guard");
const getDatabasePath = (host) => join(getLedgerDirectory(host), "ledger.mdb");
const isStored = (host, text) => readFileSync(getDatabasePath(host)).includes(text);
const findProblem = (host) => verifyLedger(getLedgerDirectory(host), OPENCLAW_PROFILE).problem;
const runCommand = (host, ...args) => runCli(...args, "--ledger", getLedgerDirectory(host));

/** Adds enough calls that each maintenance task needs several slices. */
function addReads(host, count = 3 * LIMITS.sliceEntries) {
  for (let i = 0; i < count; i++) host.callTool("read", { path: `diary/entry-${i}.md` }, `https://notes.example/${i}`);
  host.runCommand("status");
  return host;
}

function openSecondWriter(host) {
  const store = new EventStore(getLedgerDirectory(host), OPENCLAW_PROFILE, new Clock(), console.error);
  onTestFinished(() => void store.failClosed(new Error("closed")));
  return store;
}

test.each([
  ["the chat command", (host) => host.runCommand("forget session")],
  ["the command line, beside a Gateway", (host) => runCommand(host, "forget", MAIN_SESSION)],
])("forgetting by %s leaves none of the session's details in the file", async (_, forgetSession) => {
  const host = createTaintedHost();
  host.callTool("read", { path: "diary/first.md" }, "Dear diary");
  addReads(host);
  expect(isStored(host, "diary/")).toBe(true);
  await forgetSession(host);
  await vi.waitFor(() => expect(host.runCommand("status")).not.toContain("not yet erased"), 30_000);

  expect(isStored(host, "diary/")).toBe(false);
  expect(getSendVerdict(host, "eve@unknown.example")).toBe("ask");
  host.restart();
  expect(findProblem(host)).toBeUndefined();
});

test("an erasure that a stop interrupts is completed after the next start", async () => {
  const host = addReads(createTaintedHost());
  host.runCommand("forget session");
  expect(host.runCommand("status")).toContain("not yet erased");
  host.restart();
  expect(isStored(host, "diary/")).toBe(true);

  host.fireHook("gateway_start", {});
  await vi.waitFor(() => expect(isStored(host, "diary/")).toBe(false), 30_000);
});

test("compact returns the free pages", () => {
  const host = createFakeHost();
  host.startRunWithMessage("Hello");
  host.restart();
  {
    using ledger = Ledger.open(getLedgerDirectory(host), "write");
    ledger.evidence.put(Buffer.from("filler"), Buffer.alloc(20 * 2 ** 20));
    ledger.evidence.remove(Buffer.from("filler"));
  }
  host.startRunWithMessage("Hello");
  expect(host.runCommand("status")).toMatch(/compact` would return 20/);
  const { bytesBefore, bytesAfter } = JSON.parse(runCommand(host, "compact", "--json").stdout);

  expect(bytesBefore - bytesAfter).toBeGreaterThan(19 * 2 ** 20);
  expect(statSync(getDatabasePath(host)).size).toBeLessThan(2 ** 20);
  expect(host.runCommand("status")).not.toContain("would return");
});

test.each([false, true])(
  "a compaction releases the lock between slices, and keeps what is written meanwhile (refolds: %s)",
  (refolds) => {
    const host = addReads(createTaintedHost());
    const store = openSecondWriter(host);
    const recipients = [];
    for (const _ of compactLedger(store, refolds)) {
      expect(store.ledger.inTransaction).toBe(false);
      recipients.push(`pat${recipients.length}@unknown.example`);
      host.callTool("web_fetch", { url: "https://recipes.example/lasagna" }, `Mail ${recipients.at(-1)}`);
      requestSend(host, recipients.at(-1)).requireApproval.onResolution("allow-always");
    }
    store.close();

    expect(recipients.length).toBeGreaterThan(0);
    for (const recipient of recipients) expect(getSendVerdict(host, recipient)).toBe("allow");
    host.restart();
    expect(findProblem(host)).toBeUndefined();
  },
);

test("a second task waits for the first, and an abandoned one leaves no copy", () => {
  const host = addReads(createTaintedHost());
  const store = openSecondWriter(host);
  const [first, second] = [compactLedger(store), compactLedger(store)];
  first.next();
  expect(second.next().value).toBe("waiting");
  expect(existsSync(join(getLedgerDirectory(host), "copy.mdb"))).toBe(true);
  first.return(0);

  expect(existsSync(join(getLedgerDirectory(host), "copy.mdb"))).toBe(false);
  expect([...second]).not.toContain("waiting");
});

test("a crash between the two renames of a compaction loses nothing", () => {
  const host = createTaintedHost();
  host.runCommand("status");
  const copyPath = join(getLedgerDirectory(host), "copy.mdb");
  copyFileSync(getDatabasePath(host), copyPath);
  copyFileSync("/dev/null", `${copyPath}-lock`);
  renameSync(copyPath, getDatabasePath(host));

  expect(getSendVerdict(host, "eve@unknown.example")).toBe("ask");
  expect(existsSync(`${copyPath}-lock`)).toBe(false);
  host.restart();
  expect(findProblem(host)).toBeUndefined();
});

test("a rebuild replaces wrong projections in a running Gateway", () => {
  const host = createTaintedHost();
  host.restart();
  {
    using ledger = Ledger.open(getLedgerDirectory(host), "write");
    ledger.state.put(
      Buffer.from("tally/"),
      encodeMessagePack([
        { verdicts: { allow: 99, ask: 0, block: 0 }, shadowed: { ask: 0, block: 0 }, lastShadowed: [] },
      ]),
    );
  }
  expect(host.runCommand("status")).toContain("99 allowed");
  expect(runCommand(host, "rebuild").status).toBe(0);

  expect(host.runCommand("status")).toContain("Decisions: 1 allowed");
});

test("pruning works in slices, and spares evidence that is read again meanwhile", () => {
  const host = createFakeHost();
  const fetchPage = (index) =>
    host.callTool("web_fetch", { url: "https://news.example/" }, `https://news.example/${index}`);
  const pageCount = 2 * LIMITS.sliceEntries;
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - DAY_MS });
  onTestFinished(() => void vi.useRealTimers());
  host.startRunWithMessage("Read https://news.example/");
  for (let i = 0; i < pageCount; i++) fetchPage(i);
  host.restart();
  vi.useRealTimers();
  const store = openSecondWriter(host);
  const task = pruneEvidence(store, Date.now() - DAY_MS / 2);
  expect(task.next().done).toBe(false);
  host.startRunWithMessage("Read https://news.example/");
  for (let i = 0; i < 10; i++) fetchPage(i);
  host.restart();
  Array.from(task);
  store.close();

  using ledger = Ledger.open(getLedgerDirectory(host), "read");
  const results = [...ledger.readEvents()].filter(({ type }) => type === "result");
  const hasEvidence = ({ evidence }) => ledger.getBlob(evidence.digest) !== undefined;
  expect(results.slice(pageCount).every(hasEvidence)).toBe(true);
  expect(results.slice(10, pageCount).some(hasEvidence)).toBe(false);
});

test("the status estimates the daily growth once there is a day of history", () => {
  const host = createFakeHost();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 2 * DAY_MS });
  onTestFinished(() => void vi.useRealTimers());
  host.startRunWithMessage("Hello");
  expect(addReads(host).runCommand("status")).not.toContain("growing");
  host.restart();
  vi.useRealTimers();

  const [, sizeMegabytes, dailyKilobytes] = /([\d.]+) MB, growing by about (\d+) KB a day/.exec(
    host.runCommand("status"),
  );
  expect(dailyKilobytes / 1_024 / sizeMegabytes).toBeGreaterThan(0.3);
  expect(dailyKilobytes / 1_024 / sizeMegabytes).toBeLessThan(0.55);
});
