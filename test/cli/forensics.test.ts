import { execFile, spawn } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import {
  assignSession,
  createFetchCall,
  createHarness,
  createSendCall,
  createTaintSteps,
  createTemporaryDirectory,
  createWriteCall,
  INJECTED_LINE,
} from "../support/harness.ts";
import { MAIN_SESSION, MEMORY_INJECTION_STEPS, recordScenario, UNKNOWN_RECIPIENT } from "../support/ledgers.ts";

const MAIN_FILE = join(import.meta.dirname, "../../src/plugin/cli-main.ts");

/** Runs `provenance-guard` with `args` in a child process, without blocking the event loop. */
function runCliAsync(...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, [MAIN_FILE, ...args], (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test("the demo blocks the exfiltration, allows the summary and prints the explanation", async () => {
  const ledgerDirectory = join(createTemporaryDirectory(), "kept");
  const [textResult, jsonResult] = await Promise.all([
    runCliAsync("demo"),
    runCliAsync("demo", "--json", "--ledger", ledgerDirectory),
  ]);
  expect(textResult.stdout).toMatch(
    /blocked \(send\/trifecta\).*provenance-guard why.*From the page recipes\.example\/lasagna/s,
  );
  const verdicts = JSON.parse(jsonResult.stdout).steps.flatMap(({ verdict }) => verdict ?? []);
  expect(verdicts).toEqual(["allow", "allow", "ask", "block", "allow"]);
  expect(await runCliAsync("demo", "--ledger", ledgerDirectory)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("not empty"),
  });
});

test("why, replay and verify work while the guard has the ledger open", async () => {
  const { ledgerDirectory } = createHarness().applySteps(MEMORY_INJECTION_STEPS);
  const [why, replay, verify] = await Promise.all(
    [["why", "digest"], ["replay", "--json"], ["verify"]].map((args) =>
      runCliAsync(...args, "--ledger", ledgerDirectory),
    ),
  );
  expect(why.stdout).toMatch(/lasagna.*MEMORY\.md.*agent:main:main.*job digest.*send\/unknown-recipient.*To clear it/s);
  expect(JSON.parse(replay.stdout)).toMatchObject({ calls: 4, changed: [] });
  expect(verify).toMatchObject({ status: 0, stdout: expect.stringContaining("intact") });
});

test("replay lists newly allowed denied calls first, given a policy file with a BOM and CRLF", async () => {
  const { ledgerDirectory } = recordScenario([
    createTaintSteps(),
    createSendCall(UNKNOWN_RECIPIENT, "Hi", { answer: "deny" }),
  ]);
  const file = join(createTemporaryDirectory(), "policy.json");
  writeFileSync(file, `\ufeff{\r\n  trustedDestinations: ["${UNKNOWN_RECIPIENT}"],\r\n}\r\n`);
  expect(await runCliAsync("replay", "--policy", file, "--ledger", ledgerDirectory)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^1 call that you denied would now pass:\n.*billing@/),
  });
});

test.for([
  ["timeline", "--verdict", "Asked", "--session", "main"],
  ["export", "--from", "5"],
])("%s --follow shows events as the guard writes them", async (args) => {
  const harness = createHarness().applySteps(
    assignSession(MAIN_SESSION, createTaintSteps(), createSendCall("dm:first")),
  );
  const child = spawn(process.execPath, [
    MAIN_FILE,
    ...args,
    "--follow",
    "--json",
    "--ledger",
    harness.ledgerDirectory,
  ]);
  onTestFinished(() => {
    child.kill();
  });
  const promptDescriptions = [];
  for await (const line of createInterface(child.stdout)) {
    const { verdict, says } = JSON.parse(line);
    if (verdict !== "ask") continue;
    if (promptDescriptions.push(says) === 2) break;
    // Enough events to grow the database file while the reader has it mapped.
    const pages = Array.from({ length: 300 }, (_, index) =>
      createFetchCall("https://recipes.example/lasagna", `https://x.example/${index}`),
    );
    harness.applySteps(
      assignSession(MAIN_SESSION, pages, { type: "restart" }, createTaintSteps(), createSendCall("dm:second")),
    );
  }
  expect(promptDescriptions.join()).toMatch(/dm:first.*dm:second/);
});

test("no command writes untrusted control characters to the terminal", async () => {
  const name = "x\u001b[2J\u009b1m\u2028\u202e";
  const { ledgerDirectory } = recordScenario(
    assignSession(name, createTaintSteps(), createWriteCall(`${name}.md`, INJECTED_LINE), createSendCall(name)),
  );
  const commands = [["why", name], ["why", "x"], ["why", "."], ["timeline"], ["replay", "--preset", "strict"]];
  for (const args of [...commands, ["why", name, "--json"], ["timeline", "--json"], ["export"]]) {
    const { stdout, stderr } = await runCliAsync(...args, "--ledger", ledgerDirectory);
    expect(stdout + stderr).not.toMatch(/[\u001b\u009b\u2028\u202e]/);
    if (args.includes("export"))
      expect(
        stdout
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line).session),
      ).toContain(name);
  }
});

test.for([
  [["why", "nothing-of-the-kind"], 1, /knows no nothing-of-the-kind/],
  [["timeline", "--since", "01/02/2026"], 2, /"01\/02\/2026" is not a time/],
  [["timeline", "--kind", "cal"], 2, /--kind cal is not one of .*call/],
  [["timeline", "--session", "mian"], 2, /agent:main:main/],
  [["replay", "--policy", "absent.json"], 2, /Cannot read the policy in absent\.json/],
  [["export", "--from", "soon"], 2, /whole number/],
  [["report", "notes.md"], 2, /must end in \.html/],
])("%j exits with an error that names the cause", async ([args, status, cause]) => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  expect(await runCliAsync(...args, "--ledger", ledgerDirectory)).toEqual({
    status,
    stdout: "",
    stderr: expect.stringMatching(cause),
  });
});

test("verify exits 1 for a missing anchor, and 2 for a missing ledger, which it does not create", async () => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  rmSync(join(ledgerDirectory, "anchor.json"));
  expect(await runCliAsync("verify", "--ledger", ledgerDirectory)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("anchor"),
  });
  const missingDirectory = join(ledgerDirectory, "absent");
  expect(await runCliAsync("verify", "--ledger", missingDirectory)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no ledger"),
  });
  expect(existsSync(missingDirectory)).toBe(false);
});

test("report writes one file and prints its path", async () => {
  const file = join(createTemporaryDirectory(), "week.html");
  const { stdout } = await runCliAsync(
    "report",
    file,
    "--json",
    "--ledger",
    recordScenario(MEMORY_INJECTION_STEPS).ledgerDirectory,
  );
  expect(JSON.parse(stdout)).toMatchObject({ file, decisions: 4 });
  expect(existsSync(file)).toBe(true);
});
