import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import {
  assignSession,
  createClockStep,
  createCommandStep,
  createEditStep,
  createExecCall,
  createHarness,
  createOwnerMessage,
  createReadCall,
  createSendCall,
  createTaintSteps,
  expectVerdict,
  INJECTED_LINE,
  RESTART_STEP,
  runSteps,
} from "../support/harness.ts";

const YEAR_SECONDS = 31_536_000;
const MINUTE_MS = 60_000;
const createClockAheadTurn = (seconds) => [
  createClockStep(seconds),
  createOwnerMessage("Hello"),
  createClockStep(-seconds),
];
const createLaterReadSteps = (path) =>
  assignSession("later", createOwnerMessage("Hello"), createReadCall(path, INJECTED_LINE));

test("after a turn with the clock ahead, a tainted program's files are labelled", () => {
  const harness = runSteps(
    createClockAheadTurn(60),
    createTaintSteps(),
    createExecCall("./x.sh", "", { writes: { "out.md": INJECTED_LINE } }),
  );
  expect(harness.applySteps(createLaterReadSteps("out.md")).isTainted("later")).toBe(true);
});

test.each([
  [createClockAheadTurn(60), []],
  [[], createClockStep(-600)],
  [[], createClockStep(600)],
])("a host-initiated memory write is labelled across a clock step: %#", (stepsBefore, stepsDuring) => {
  const harness = runSteps(stepsBefore, createTaintSteps());
  harness.host.guard.beginMemoryWrite({ id: "notes", session: "main" });
  harness.applySteps(
    stepsDuring,
    createOwnerMessage("Hello", { loads: [] }),
    createEditStep({ "memory/day.md": INJECTED_LINE }),
  );
  expect(harness.applySteps(createLaterReadSteps("memory/day.md")).isTainted("later")).toBe(true);
});

test.each([
  ["after a turn a year ahead", [createClockAheadTurn(YEAR_SECONDS), createCommandStep("/guard pause 30m")]],
  [
    "set a year ahead",
    [createClockStep(YEAR_SECONDS), createCommandStep("/guard pause 30m"), createClockStep(-YEAR_SECONDS)],
  ],
  ["followed by a step back", [createCommandStep("/guard pause 30m"), createClockStep(-600)]],
  [
    "followed by a step back and a restart",
    [createCommandStep("/guard pause 30m"), RESTART_STEP, createClockStep(-600), RESTART_STEP],
  ],
])("a pause %s lasts its 30 minutes", (_, steps) => {
  const harness = runSteps(createTaintSteps(), steps);
  expectVerdict(harness.executeSteps(createSendCall("eve@unknown.example")), "allow");
  harness.host.clock += 30 * MINUTE_MS;
  expectVerdict(harness.executeSteps(createSendCall("eve@unknown.example")), "ask send/unknown-recipient");
});

test("a backward clock step neither extends nor reactivates a project grant", () => {
  const buildCall = createExecCall("cd app && npm test");
  const harness = createHarness({ files: { "app/package.json": "{}" } }).applySteps(createTaintSteps(), {
    ...buildCall,
    answer: "allow-always",
  });
  expectVerdict(harness.executeSteps(createClockStep(-600), buildCall), "allow");
  harness.host.clock += 61 * MINUTE_MS;
  expectVerdict(harness.executeSteps(createClockStep(-1_800), buildCall), "ask run/untyped");
});

test("a timeline period matches events on both sides of a clock step", () => {
  const harness = runSteps(
    assignSession("a", createOwnerMessage("Hi")),
    createClockStep(-YEAR_SECONDS),
    assignSession("b", createOwnerMessage("Hi")),
  );
  harness.applySteps(createClockStep(YEAR_SECONDS), assignSession("c", createOwnerMessage("Hi"))).host.close();
  const { stdout } = runCli(
    "timeline",
    "--since",
    "1d",
    "--kind",
    "run",
    "--json",
    "--ledger",
    harness.ledgerDirectory,
  );
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).session),
  ).toEqual(["a", "c"]);
});
