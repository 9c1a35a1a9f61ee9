import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parsePolicyFile } from "../../src/forensics/replay/candidate-policy.ts";
import { replayLedger } from "../../src/forensics/replay/replay.ts";
import { parseConfig } from "../../src/policy/config.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import {
  createCommandStep,
  createExecCall,
  createFetchCall,
  createOwnerMessage,
  createReadCall,
  createSendCall,
  createTaintSteps,
  createToolCall,
  READ_CLIENTS_STEP,
} from "../support/harness.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";
import {
  policyHistoryArbitrary,
  recordScenario,
  UNKNOWN_RECIPIENT,
  withHistory,
  withSnapshot,
} from "../support/ledgers.ts";

const replayScenario = ({ ledgerDirectory }, { preset, config } = {}) =>
  withSnapshot(ledgerDirectory, ({ ledger }) =>
    replayLedger({ ledger, profile: HOST_DESCRIPTION.profile }, { preset, config: config && parseConfig(config) }),
  );
const listChanges = (...args) =>
  replayScenario(...args).changed.map(({ was, now, does }) => `${was} → ${now}: ${does}`);

test("in any history with policy changes and restarts, a replay finds no difference", async () => {
  let totalCallCount = 0;
  const property = fc.property(policyHistoryArbitrary, (history) => {
    const { calls, changed, unknown } = withHistory(history, (ledgerDirectory) => replayScenario({ ledgerDirectory }));
    expect({ changed, unknown }).toEqual({ changed: [], unknown: [] });
    totalCallCount += calls;
  });
  await fc.assert(property, { numRuns: 60 });
  expect(totalCallCount).toBeGreaterThan(500);
});

test("a recorded verdict that the policy would not give is a difference", () => {
  const harness = recordScenario([
    createTaintSteps(),
    createSendCall(UNKNOWN_RECIPIENT, "Hello", { answer: "timeout" }),
  ]);
  {
    using ledger = Ledger.open(harness.ledgerDirectory, "write");
    const events = [...ledger.readEvents()];
    const [call, decision] = ["call", "decision"].map((type) => events.findLast((event) => event.type === type));
    ledger.beginTransaction();
    ledger.appendEvent({ ...decision, call: ledger.appendEvent(call), verdict: "allow", told: "allow" });
    ledger.commitTransaction();
  }
  expect(listChanges(harness)).toEqual([`allow → ask: send to ${UNKNOWN_RECIPIENT}`]);
});

test("a stricter preset reports new prompts and blocks, and does not modify the ledger", () => {
  const harness = recordScenario([
    createTaintSteps(),
    createFetchCall("https://ovens.example/guide?model=7"),
    createSendCall(UNKNOWN_RECIPIENT),
    createSendCall("dm:carol"),
  ]);
  const before = readFileSync(join(harness.ledgerDirectory, "ledger.mdb"));
  expect(replayScenario(harness, { preset: "strict" })).toMatchObject({
    calls: 4,
    changed: [{ now: "ask", rule: "open/cross-site" }, { now: "block" }, { now: "block" }],
    promptsPerDay: { was: 2, now: 1 },
  });
  expect(readFileSync(join(harness.ledgerDirectory, "ledger.mdb")).equals(before)).toBe(true);
});

test("a denied call that would now be allowed is listed first, with its retry", () => {
  const harness = recordScenario([
    createTaintSteps(),
    createSendCall("dm:carol"),
    createSendCall(UNKNOWN_RECIPIENT, "Hi", { answer: "deny" }),
    createSendCall(UNKNOWN_RECIPIENT),
  ]);
  const { changed } = replayScenario(harness, { config: { trustedSources: ["recipes.example"] } });
  expect(changed.map(({ denied, wasRule }) => [denied, wasRule])).toEqual([
    [true, "send/unknown-recipient"],
    [true, "approval/denied"],
    [undefined, "send/unknown-recipient"],
  ]);
});

test("a grant applies from its creation, under any policy", () => {
  const harness = recordScenario([
    createTaintSteps(),
    createSendCall(UNKNOWN_RECIPIENT, "Hi", { answer: "allow-always" }),
    createSendCall(UNKNOWN_RECIPIENT),
  ]);
  expect(listChanges(harness, { preset: "strict" })).toEqual([`ask → block: send to ${UNKNOWN_RECIPIENT}`]);
});

test("a preset set from chat applies under the same config, and --preset overrides it", () => {
  const harness = recordScenario([
    createTaintSteps(),
    createCommandStep("/guard preset strict"),
    createSendCall(UNKNOWN_RECIPIENT),
  ]);
  expect(listChanges(harness, { config: {} })).toEqual([]);
  expect(listChanges(harness, { preset: "balanced" })).toEqual([`block → ask: send to ${UNKNOWN_RECIPIENT}`]);
});

test("a call in shadow mode is compared by its policy verdict, not its effective verdict", () => {
  const harness = recordScenario([createTaintSteps(), createSendCall(UNKNOWN_RECIPIENT)], {
    config: { mode: "shadow" },
  });
  expect(replayScenario(harness, { config: { mode: "enforce" } })).toMatchObject({
    changed: [],
    prompts: { was: 1, now: 1 },
  });
});

test("a new path class applies to recorded reads", () => {
  const harness = recordScenario([
    createTaintSteps(),
    READ_CLIENTS_STEP,
    createFetchCall("https://recipes.example/bechamel"),
  ]);
  expect(replayScenario(harness, { config: { credentialPaths: ["~/notes/**"] } }).changed).toMatchObject([
    { now: "ask", rule: "open/link-with-credentials" },
  ]);
});

test("a new descriptor applies to recorded calls, and to the taint that they introduced", () => {
  const harness = recordScenario([
    createOwnerMessage("Go on."),
    createToolCall("pantry__list_items", {}, "Basil"),
    createSendCall(UNKNOWN_RECIPIENT),
  ]);
  const config = { tools: { pantry__list_items: { returns: "personal" } } };
  expect(listChanges(harness, { config })).toEqual([`ask → allow: send to ${UNKNOWN_RECIPIENT}`]);
});

test("a new descriptor of a program applies to past commands", () => {
  const harness = recordScenario([createTaintSteps(), createExecCall("widgetctl show")]);
  expect(listChanges(harness, { config: { programs: { widgetctl: {} } } })).toEqual([
    "ask → allow: run widgetctl show",
  ]);
});

test("a past command is unknown if a new descriptor needs a subcommand that was withheld", () => {
  const harness = recordScenario([createTaintSteps(), createExecCall("widgetctl frobnicate")]);
  const config = { programs: { widgetctl: { commands: { frobnicate: {} } } } };
  expect(replayScenario(harness, { config }).unknown).toMatchObject([{ reason: expect.stringContaining("withheld") }]);
});

test("a value that a new descriptor selects is resolved against the evidence at the time of the call", () => {
  const calls = ["sam@corp.example", UNKNOWN_RECIPIENT].map((recipient) => createToolCall("poke", { whom: recipient }));
  const harness = recordScenario([createTaintSteps("Tell sam@corp.example"), calls], {
    config: { tools: { poke: {} } },
  });
  const config = { tools: { poke: { sends: { to: "whom" } } } };
  expect(listChanges(harness, { config })).toEqual([`allow → ask: send to ${UNKNOWN_RECIPIENT}`]);
});

test.for([
  ["forgotten details", [createSendCall(UNKNOWN_RECIPIENT), createCommandStep("/guard forget session")], /forgotten/],
  ["a redacted value", [createToolCall("poke", { whom: "the whole team at once" })], /withheld/],
])("a call is unknown, not changed, for %s", ([, steps, reason]) => {
  const harness = recordScenario([createTaintSteps(), steps], { config: { tools: { poke: {} } } });
  const { changed, unknown } = replayScenario(harness, { config: { tools: { poke: { sends: { to: "whom" } } } } });
  expect(changed).toEqual([]);
  expect(unknown).toMatchObject([{ reason: expect.stringMatching(reason) }]);
});

test("a send is unknown if it may contain content that the candidate policy reclassifies as private", () => {
  const harness = recordScenario([
    createTaintSteps("Tell chef@recipes.example"),
    createReadCall("/usr/share/doc/plan.txt", "A plan"),
    createSendCall("chef@recipes.example"),
  ]);
  expect(replayScenario(harness, { config: { privatePaths: ["/usr/share/doc/**"] } })).toMatchObject({
    changed: [],
    unknown: [{ count: 1, reason: expect.stringContaining("not looked for") }],
  });
});

test.for([
  ["the plugin's config", '{"preset": "Strict"}'],
  ["its entry", '{"enabled": true, "config": {"preset": "strict"}}'],
  ["a whole openclaw.json", "// mine\r\n{plugins: {entries: {'provenance-guard': {config: {preset: 'strict',}}}}}\r\n"],
])("a policy file may be %s", ([, text]) => {
  expect(parsePolicyFile(text, "p.json", HOST_DESCRIPTION.profile).preset).toBe("strict");
});

test.for([
  ['{"preset": ', /p\.json.*1:12/],
  ["[]", /must hold an object/],
  ['{"presets": "strict"}', /presets: no such key/],
  ['{"gateway": {}}', /no plugins\.entries\.provenance-guard/],
])("the policy file %s is rejected with its cause", ([text, cause]) => {
  expect(() => parsePolicyFile(text, "p.json", HOST_DESCRIPTION.profile)).toThrow(cause);
});
