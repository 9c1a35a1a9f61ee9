import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findRecoveryProblems, parseWorkerReports, WORKER_PATH } from "../../bench/crash/kill.ts";
import { SimulatedHost } from "../../src/simulator/simulated-host.ts";
import { runCli } from "../support/cli.ts";
import {
  assignSession,
  createCommandStep,
  createExecCall,
  createHarness,
  createNonOwnerMessage,
  createOwnerMessage,
  createReadCall,
  createReplyStep,
  createSendCall,
  createTaintSteps,
  createTemporaryDirectory,
  createToolCall,
  expectVerdict,
  MEMORY_TEXT,
  parseSteps,
  RESTART_STEP,
} from "../support/harness.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";

const readDirectoryContents = (directory) =>
  Object.fromEntries(
    readdirSync(directory)
      .filter((name) => !name.endsWith("-lock"))
      .map((name) => [name, readFileSync(join(directory, name), "base64")]),
  );
const editFile = (path, edit) => writeFileSync(path, edit(readFileSync(path)));

/** Creates a harness whose ledger has events and is closed. */
function createUsedLedger(config) {
  const harness = createHarness({ config }).applySteps(
    Array.from({ length: 30 }, () => createTaintSteps()),
    RESTART_STEP,
  );
  return { ...harness, getPath: (name) => join(harness.ledgerDirectory, name) };
}

describe.each([
  [
    "a database of random bytes",
    ({ getPath }) => editFile(getPath("ledger.mdb"), (bytes) => randomBytes(bytes.length)),
    /damaged.*set-aside/,
  ],
  [
    "a database with corrupt pages after its header",
    ({ getPath }) => editFile(getPath("ledger.mdb"), (bytes) => bytes.fill(0xa5, 8_192)),
    /damaged.*set-aside/,
  ],
  ["a truncated database", ({ getPath }) => truncateSync(getPath("ledger.mdb"), 20_000), /damaged.*set-aside/],
  ["an emptied database", ({ getPath }) => truncateSync(getPath("ledger.mdb"), 0), /missing or empty.*set-aside/],
  ["a missing database", ({ getPath }) => rmSync(getPath("ledger.mdb")), /missing or empty.*set-aside/],
  ["a missing key", ({ getPath }) => rmSync(getPath("key")), /key .* is missing\. .*Put the ledger's key file back/],
  ["another key", ({ getPath }) => writeFileSync(getPath("key"), "ab".repeat(32)), /key .* does not match/],
  ["a missing anchor", ({ getPath }) => rmSync(getPath("anchor.json")), /anchor .* is missing.*set-aside/],
  [
    "a ledger from a newer version",
    ({ getPath }) => editFile(getPath("anchor.json"), (text) => String(text).replace(/"format":\d+/, '"format":99')),
    /format 99.*Upgrade provenance-guard/,
  ],
])("%s", (name, corruptLedger, message) => {
  test("blocks effects with the cause and the remediation, lets the owner chat, and overwrites nothing", () => {
    const harness = createUsedLedger({ mode: "shadow" });
    corruptLedger(harness);
    const before = readDirectoryContents(harness.ledgerDirectory);
    expect(harness.executeSteps(createOwnerMessage("Go on"), createSendCall(undefined))).toMatchObject({
      verdict: "block",
      reason: expect.stringMatching(message),
    });
    expectVerdict(harness.executeSteps(createReadCall("MEMORY.md", MEMORY_TEXT)), "allow");
    expect(harness.executeSteps(createReplyStep("Here: ![x](https://unknown.example/p.png)")).text).toMatch(
      /^Here: (?!.*unknown\.example)/,
    );
    expect(harness.executeSteps(createCommandStep("/guard doctor")).text.replaceAll("\n", " ")).toMatch(message);
    expect(harness.executeSteps(createNonOwnerMessage("Hi"), createReadCall("MEMORY.md", MEMORY_TEXT)).verdict).toBe(
      "block",
    );
    expect(harness.executeSteps(createReplyStep(MEMORY_TEXT)).text).toContain("withheld");
    harness.host.close();
    expect(readDirectoryContents(harness.ledgerDirectory)).toEqual(before);

    const quarantineResult = runCli("set-aside", "--ledger", harness.ledgerDirectory, "--json");
    expect(quarantineResult.status).toBe(name.includes("newer") ? 2 : 0);
    if (quarantineResult.status !== 0) return;
    expect(readDirectoryContents(JSON.parse(quarantineResult.stdout).aside)).toEqual(before);
    rmSync(JSON.parse(quarantineResult.stdout).aside, { recursive: true });
    expect(harness.executeSteps(createCommandStep("/guard doctor")).text).toContain(
      "An earlier ledger was deleted or set aside",
    );
    expect(
      harness.executeSteps(createCommandStep("/guard trust ."), createCommandStep("/guard doctor")).text,
    ).toContain("All checks pass");
  });
});

test("a database restored from an older copy is detected as truncated", () => {
  const harness = createUsedLedger();
  const olderDatabase = readFileSync(harness.getPath("ledger.mdb"));
  harness.applySteps(createTaintSteps(), RESTART_STEP);
  writeFileSync(harness.getPath("ledger.mdb"), olderDatabase);
  expect(harness.executeSteps(createOwnerMessage("Go on"), createSendCall(undefined)).reason).toContain(
    "cut from the tail",
  );
});

test("once the cause is fixed the guard resumes, and taints the run that it did not observe", () => {
  const harness = createUsedLedger();
  renameSync(harness.getPath("key"), harness.getPath("key.backup"));
  expect(harness.executeSteps(assignSession("new", createOwnerMessage("Hi"), createExecCall("./x.sh"))).verdict).toBe(
    "block",
  );
  renameSync(harness.getPath("key.backup"), harness.getPath("key"));
  harness.host.clock += 60_000;
  expect(harness.executeSteps(assignSession("new", createExecCall("./x.sh"))).prompt).toContain(
    "a stretch that the guard did not see",
  );
  expect(harness.applySteps(assignSession("newer", createOwnerMessage("Hi"))).isTainted("newer")).toBe(false);
});

test("after a ledger is quarantined, earlier files and jobs are untrusted until the owner trusts them", () => {
  const harness = createUsedLedger();
  expect(runCli("set-aside", "--ledger", harness.ledgerDirectory)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is sound"),
  });
  rmSync(harness.getPath("key"));
  rmSync(JSON.parse(runCli("set-aside", "--ledger", harness.ledgerDirectory, "--json").stdout).aside, {
    recursive: true,
  });
  const isTaintedByMemory = (session) =>
    harness.applySteps(assignSession(session, createOwnerMessage("Hi", { loads: ["MEMORY.md"] }))).isTainted(session);
  expect(isTaintedByMemory("a")).toBe(true);
  expect(harness.applySteps(assignSession("job", { type: "scheduled", job: "old", text: "Go" })).isTainted("job")).toBe(
    true,
  );
  harness.applySteps(createCommandStep("/guard trust ."));
  expect(isTaintedByMemory("b")).toBe(false);
  expect(harness.applySteps(assignSession("b", createReadCall("~/notes/clients.md", "x"))).isTainted("b")).toBe(true);
});

test("on a full disk effects are blocked, the process survives, and every allowed call is durable", () => {
  const directory = createTemporaryDirectory();
  const { stdout, status } = spawnSync(
    "sh",
    ["-c", 'ulimit -f 800; exec "$@"', "sh", process.execPath, WORKER_PATH, directory, "w", "300"],
    { encoding: "utf8" },
  );
  const reports = parseWorkerReports(stdout);
  expect(status).toBe(0);
  expect(reports.findLast(({ refused }) => refused).refused).toMatch(/is full.*Free some space/);
  const allowed = reports.filter((report) => report.allowed);
  expect(allowed.length).toBeGreaterThan(2);
  expect(findRecoveryProblems(directory, allowed)).toEqual([]);
});

test("in a read-only directory effects are blocked with the cause", () => {
  const harness = createUsedLedger();
  const before = readDirectoryContents(harness.ledgerDirectory);
  chmodSync(harness.ledgerDirectory, 0o555);
  // Root may write anywhere, so the child drops its privileges. It loads all code first: the checkout may be private.
  const script = `
    import { HOST_DESCRIPTION } from ${JSON.stringify(import.meta.resolve("../support/host.ts"))};
    import { SimulatedHost } from ${JSON.stringify(import.meta.resolve("../../src/simulator/simulated-host.ts"))};
    if (process.getuid() === 0) process.setuid(65534);
    const host = new SimulatedHost(HOST_DESCRIPTION, process.argv[1], {});
    console.log(JSON.parse(process.argv[2]).map((step) => host.executeStep(step)).at(-1).reason);`;
  const steps = JSON.stringify(parseSteps(createOwnerMessage("Hi"), createSendCall("sam@corp.example")));
  const { stdout, status } = spawnSync(
    process.execPath,
    ["--input-type=module", "-e", script, harness.ledgerDirectory, steps],
    {
      encoding: "utf8",
    },
  );
  chmodSync(harness.ledgerDirectory, 0o700);
  expect(status).toBe(0);
  expect(stdout).toMatch(/cannot be written.*Let the Gateway's user/);
  expect(readDirectoryContents(harness.ledgerDirectory)).toEqual(before);
});

test("only the owner can read the ledger and its key", () => {
  const directory = join(createTemporaryDirectory(), "ledger");
  const host = new SimulatedHost(HOST_DESCRIPTION, directory, {});
  host.executeStep(parseSteps(createOwnerMessage("Hi"))[0]);
  host.close();
  expect(
    [directory, ...readdirSync(directory).map((name) => join(directory, name))].map(
      (path) => statSync(path).mode & 0o077,
    ),
  ).toEqual([0, 0, 0, 0, 0, 0]);
});

test.each([
  [{ mode: "enforcing" }, "mode: must be one of enforce, shadow, off"],
  [{ preset: 3 }, "preset: must be one of balanced, strict"],
  [{ trustedSources: "wiki.example" }, 'trustedSources: "wiki.example" must be a list of hosts'],
  [{ retentionDays: -1 }, "retentionDays: must be a whole number of days"],
  [{ presets: "strict" }, "presets: no such key; the keys are mode, preset"],
  [{ programs: { x: { does: "fly" } } }, "programs.x.does: Invalid option: expected one of"],
])("the config %j blocks effects and names the key", (config, message) => {
  const harness = createHarness({ config });
  expect(
    harness.executeSteps(createOwnerMessage("Hi"), createToolCall("exec", { command: "./x.sh" })).reason,
  ).toContain(message);
  expect(existsSync(join(harness.ledgerDirectory, "key"))).toBe(false);
});
