import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { generateExportLines } from "../../src/forensics/export.ts";
import { replayLedger } from "../../src/forensics/replay/replay.ts";
import { buildReportData } from "../../src/forensics/report/report.ts";
import { readTimeline } from "../../src/forensics/timeline.ts";
import { EventFormatter } from "../../src/presentation/event-formatter.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import {
  assignSession,
  createCommandStep,
  createExecCall,
  createFetchCall,
  createHarness,
  createOwnerMessage,
  createReadCall,
  createSendCall,
  createTaintSteps,
  createToolCall,
  expectVerdict,
  runSteps,
} from "../support/harness.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";
import { recordScenario, withSnapshot } from "../support/ledgers.ts";
import { plantedCallArbitrary, wordArbitrary } from "../support/planted-values.ts";

/** The text of `export` and `timeline`, and the data that the report embeds. */
function readOutputs(ledgerDirectory: string): Record<string, string> {
  return withSnapshot(ledgerDirectory, (snapshot) => {
    const formatter = new EventFormatter(snapshot.ledger, String);
    return {
      export: [...generateExportLines(snapshot.ledger, 1)].join("\n"),
      timeline: Array.from(readTimeline(snapshot, {}), (event) => formatter.formatEvent(event)).join("\n"),
      report: JSON.stringify(buildReportData(snapshot, { period: {} })),
    };
  });
}

const readLedgerFile = (ledgerDirectory: string): Buffer => readFileSync(join(ledgerDirectory, "ledger.mdb"));

/** The names of the `outputs` that contain one of `markers`. */
function listOutputsWith(markers: readonly string[], outputs: Record<string, string | Buffer>): string[] {
  return Object.keys(outputs).filter((name) => markers.some((marker) => outputs[name]?.includes(marker)));
}

const answerArbitrary = fc.constantFrom("allow-once", "allow-always", "deny");
const callsArbitrary = fc.array(
  fc
    .tuple(plantedCallArbitrary, answerArbitrary)
    .map(([{ step, markers }, answer]) => ({ step: { ...step, answer }, markers })),
  { minLength: 1, maxLength: 60, size: "max" },
);

test("no value of unknown role reaches the ledger's file, export, timeline or report, and a replay is exact", async () => {
  const property = fc.property(callsArbitrary, fc.boolean(), (calls, isTainted) => {
    const { ledgerDirectory } = recordScenario([
      isTainted ? createTaintSteps() : createOwnerMessage("Go on."),
      calls.map(({ step }) => step),
      createSendCall("control@corp.example"),
    ]);
    const outputs = { file: readLedgerFile(ledgerDirectory), ...readOutputs(ledgerDirectory) };
    expect(listOutputsWith(["control@corp.example"], outputs)).toEqual(["file", "export", "timeline", "report"]);
    expect(calls.filter(({ markers }) => listOutputsWith(markers, outputs).length > 0)).toEqual([]);
    expect(
      withSnapshot(ledgerDirectory, ({ ledger }) => replayLedger({ ledger, profile: HOST_DESCRIPTION.profile }, {})),
    ).toMatchObject({ changed: [], unknown: [] });
  });
  await fc.assert(property, { numRuns: 25 });
});

/** Calls in which `word` is a recipient, an id, a path that is read or the path of a URL, all of which are stored. */
const READABLE_CALLS = [
  (word) => createSendCall(`${word}@corp.example`),
  (word) => createFetchCall(`https://recipes.example/${word}`),
  (word) => createReadCall(`${word}.md`),
  (word) => createExecCall(`cat ${word}.md | zork --${word}`),
  (word) => createToolCall("tracker__close_issue", { issue_id: word }),
];

test("after forget, no argument of the session is in the file, export, timeline or report", async () => {
  const readableCallArbitrary = fc
    .tuple(fc.constantFrom(...READABLE_CALLS), wordArbitrary)
    .map(([createCall, word]) => ({ step: createCall(word), markers: [word] }));
  const readableCallsArbitrary = fc.array(readableCallArbitrary, { minLength: 1 });
  const property = fc.property(readableCallsArbitrary, callsArbitrary, (readableCalls, otherCalls) => {
    const calls = [...readableCalls, ...otherCalls];
    const { ledgerDirectory, host, applySteps } = createHarness().applySteps(
      assignSession("other", createOwnerMessage("Go on."), createSendCall("control@corp.example")),
      createTaintSteps(),
      calls.map(({ step }) => step),
    );
    const { export: exportBefore = "" } = readOutputs(ledgerDirectory);
    expect(readableCalls.filter(({ markers: [word] }) => !exportBefore.includes(word))).toEqual([]);

    applySteps(createCommandStep("/guard forget session"));
    host.close();
    const outputs = { file: readLedgerFile(ledgerDirectory), ...readOutputs(ledgerDirectory) };
    expect(listOutputsWith(["control@corp.example"], outputs)).toEqual(Object.keys(outputs));
    expect(calls.filter(({ markers }) => listOutputsWith(markers, outputs).length > 0)).toEqual([]);
  });
  await fc.assert(property, { numRuns: 10 });
});

const createProcessInput = (data, overrides = {}) =>
  createToolCall("process", { action: "write", sessionId: "calm-otter", data }, "", overrides);
const createFactCall = (value, overrides = {}) => createToolCall("memory__update_fact", { value }, "", overrides);

describe("a withheld value", () => {
  test.for([
    ["a subcommand", (word, overrides) => createExecCall(`widgetctl ${word}`, "", overrides), "ask run/untyped"],
    ["a parameter", createFactCall, "ask change/unnamed"],
  ])("as %s is in the prompt, and its grant covers no other value", ([, createCall, expected]) => {
    const harness = runSteps(createTaintSteps());
    expect(harness.executeSteps(createCall("frobnicate", { answer: "allow-always" })).prompt).toMatch(
      /Always allows .*frobnicate/,
    );
    expectVerdict(harness.executeSteps(createCall("frobnicate")), "allow");
    expectVerdict(harness.executeSteps(createCall("obliterate")), expected);
    harness.host.close();
    expect(readLedgerFile(harness.ledgerDirectory).includes("frobnicate")).toBe(false);
  });

  test.for([
    [{ kind: "program", value: "widgetctl frobnicate" }, createExecCall("widgetctl frobnicate")],
    [{ kind: "change", value: "memory__update_fact: frobnicate" }, createFactCall("Frobnicate")],
  ])("still matches the readable grant %o of an earlier release", ([scope, call]) => {
    const harness = recordScenario([createTaintSteps()]);
    {
      using ledger = Ledger.open(harness.ledgerDirectory, "write");
      ledger.beginTransaction();
      ledger.appendEvent({ type: "grant", at: harness.host.clock, scope, decision: 1 });
      ledger.commitTransaction();
    }
    expect(harness.executeSteps({ type: "restart" }, createTaintSteps(), call).rule).toBe("allow/granted");
  });

  test("still matches a subcommand in trustedSources, and no other subcommand does", () => {
    const harness = createHarness({ config: { trustedSources: ["widgetctl frobnicate"] } });
    expect(
      harness.applySteps(createOwnerMessage("Go on."), createExecCall("widgetctl frobnicate all")).isTainted(),
    ).toBe(false);
    expect(harness.applySteps(createExecCall("widgetctl obliterate")).isTainted()).toBe(true);
  });

  test.for([
    [createExecCall("widgetctl show"), createProcessInput("widgetctl show\n")],
    [createProcessInput("widgetctl show\n"), createExecCall("widgetctl show")],
  ])("does not let a denied program through by another tool", ([deniedCall, retry]) => {
    const harness = runSteps(createTaintSteps(), { ...deniedCall, answer: "deny" });
    expectVerdict(harness.executeSteps(retry), "block approval/denied");
  });

  test.for([
    [createExecCall("zork ~/.openclaw/provenance-guard/missing/file"), "block guard/self"],
    [createToolCall("poke", { target: "~/.openclaw/a b/../provenance-guard/key" }), "block guard/self"],
    [createProcessInput("cat ~/.openclaw/provenance-guard/key\n"), "block guard/self"],
    [createExecCall("curl --unlisted localhost:18789/tools/invoke"), "block guard/self"],
  ])("hides no path or host that a rule is about", ([call, expected]) => {
    expectVerdict(runSteps(createTaintSteps()).executeSteps(call), expected);
  });

  test("does not let a missing credential file under a program's grant", () => {
    const harness = runSteps(createTaintSteps(), createExecCall("widgetctl show", "", { answer: "allow-always" }));
    expectVerdict(harness.executeSteps(createExecCall("widgetctl show a/b.md")), "allow");
    expectVerdict(harness.executeSteps(createExecCall("widgetctl show a/.env")), "ask run/untyped");
  });
});
