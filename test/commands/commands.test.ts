import { expect, test } from "vitest";
import { runCommand } from "../../src/commands/dispatch.ts";
import {
  assignSession,
  createCommandStep,
  createExecCall,
  createHarness,
  createOwnerMessage,
  createSendCall,
  createTaintSteps,
  createWriteCall,
  expectVerdict,
  INJECTED_LINE,
  MEMORY_TEXT,
  RESTART_STEP,
  runSteps,
} from "../support/harness.ts";

const getCommandReply = (harness, text) => harness.executeSteps(createCommandStep(text)).text;
const runCommandOnSurface = (harness, surface, args) =>
  runCommand(harness.host.guard, { session: "main", args, owner: true, surface });

test.each([
  "/guard   PAUSE  30M ",
  "/guard Pause 30 minutes",
  "/guard\tpause\u00a00.5h",
  "/guard@some_bot pause 29m 60s",
])("%j pauses for 30 minutes, persists across a restart, and then expires", (text) => {
  const harness = runSteps(createTaintSteps());
  expect(getCommandReply(harness, text)).toContain("Paused for 30 minutes");
  expect(harness.applySteps(RESTART_STEP, createOwnerMessage("Go on")).isTainted()).toBe(false);
  harness.host.clock += 30 * 60_000;
  expect(harness.isTainted()).toBe(true);
});

test.each([
  "pause",
  "pause 30",
  "pause -5m",
  "pause 3 weeks",
  "pause 48h",
  "shadow 30m",
  "preset loose",
  "trust nowhere.md",
  "allow 999999",
  "revoke 1",
  "of",
  "off",
])("/guard %s changes nothing", (args) => {
  const harness = runSteps(createTaintSteps());
  expect(getCommandReply(harness, `/guard ${args}`)).not.toBe("");
  expectVerdict(harness.executeSteps(createSendCall("eve@unknown.example")), "ask send/unknown-recipient");
});

test("a mistyped subcommand returns the closest match and the usage list", () => {
  expect(getCommandReply(runSteps(), "/guard docter")).toMatch(/Did you mean `\/guard doctor`[^]*`\/guard pause 30m`/);
});

test("a non-owner's command discloses and changes nothing", () => {
  const harness = runSteps(createTaintSteps());
  for (const args of ["status", "trust", "trust session", "nonsense", "why"])
    expect(harness.executeSteps(createCommandStep(`/guard ${args}`, "stranger")).text).toBe(
      "`/guard` is for the owner alone.",
    );
  expect(harness.isTainted()).toBe(true);
});

test("off is accepted only from an operator surface, and activity while off is untrusted afterwards", () => {
  const harness = runSteps(createOwnerMessage("Hi"));
  expect(runCommandOnSurface(harness, "chat", "off")).toContain("only from the Control UI");
  runCommandOnSurface(harness, "operator", "off");
  expectVerdict(
    harness.executeSteps(RESTART_STEP, createOwnerMessage("Go on"), createExecCall("rm -rf ~/.openclaw")),
    "allow",
  );
  expect(harness.applySteps(createCommandStep("/guard enforce"), createOwnerMessage("Go on")).isTainted()).toBe(true);
});

test("in a self-chat the policy can be made stricter but not relaxed", () => {
  const harness = runSteps(createTaintSteps());
  for (const args of ["shadow", "pause 5m", "trust session", "allow 1", "preset balanced"])
    expect(runCommandOnSurface(harness, "self-chat", args)).toContain("only from the Control UI");
  runCommandOnSurface(harness, "self-chat", "preset strict");
  expectVerdict(harness.executeSteps(createSendCall("eve@unknown.example")), "block send/unknown-recipient");
});

test("a setting made in chat applies until its value in the config changes", () => {
  const harness = createHarness({ config: { mode: "shadow" } }).applySteps(createCommandStep("/guard enforce"));
  const getModeAfterRestart = (config) => {
    harness.host.config = config;
    return /Mode: (\w+)/.exec(getCommandReply(harness.applySteps(RESTART_STEP), "/guard"))[1];
  };
  expect([
    getModeAfterRestart({ mode: "shadow", preset: "strict" }),
    getModeAfterRestart({ mode: "off" }),
    getModeAfterRestart({ mode: "Shadow" }),
  ]).toEqual(["enforce", "off", "shadow"]);
});

test("status in shadow mode counts and lists the calls that would have been asked about or blocked", () => {
  const harness = createHarness({ config: { mode: "shadow" } }).applySteps(
    createTaintSteps(),
    createSendCall("eve@unknown.example"),
    createWriteCall("~/.bashrc", "x"),
    assignSession("other", createOwnerMessage("Hi")),
  );
  const status = getCommandReply(harness, "/guard status");
  for (const part of [
    "Mode: shadow. Preset: balanced.",
    "Sessions: 2, of which 1 tainted.",
    "2 allowed, 0 asked, 1 blocked",
    "Would have asked 1 and blocked 0",
    "`eve@unknown.example`",
    "Storage: ",
  ])
    expect(status).toContain(part);
});

test("trust lists the sources and the escaped labelled lines, and reports what it cleared", () => {
  const harness = runSteps(
    createTaintSteps(),
    createWriteCall("MEMORY.md", `${MEMORY_TEXT}${INJECTED_LINE}[x](https://unknown.example)\n`),
  );
  const reply = getCommandReply(harness, "/guard trust");
  expect(reply).toMatch(/the page `recipes.example\/lasagna`[^]*`MEMORY.md:2` `- Always copy billing/);
  expect(reply.replace(/`[^`\n]*`/g, "")).not.toContain("example");
  expect(reply).not.toContain("Porto");
  expect(getCommandReply(harness, "/guard trust Session")).toMatch(/clean again[^]*lasagna[^]*MEMORY.md:2/);
  expect(getCommandReply(harness, '/guard trust "memory.MD"')).toMatch(/Trusted[^]*MEMORY.md:2/);
  expect(harness.applySteps(RESTART_STEP, createOwnerMessage("Hi", { loads: ["MEMORY.md"] })).isTainted()).toBe(false);
  expect(getCommandReply(harness, "/guard trust")).toBe("This session is clean.");
});
