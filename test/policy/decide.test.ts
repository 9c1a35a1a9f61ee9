import { expect, test } from "vitest";
import { decide } from "../../src/policy/decide.ts";
import { getEffectivePolicy } from "../../src/policy/policy.ts";
import { settingsTable } from "../../src/projections/settings.ts";
import { LedgerKey } from "../../src/storage/ledger-key.ts";
import { createFixture, START_TIME, WEB_ORIGIN } from "../support/memory-state.ts";

const KEY = new LedgerKey(Buffer.alloc(32, 1));
const RECIPIENT_SCOPE = { kind: "recipient", value: "eve@unknown.example" };
const SEND = { kind: "send", name: "message", to: { type: "recipient", value: RECIPIENT_SCOPE.value } };

/** Decides a call with `detail`. `decide` gets only the read methods of the state. */
function decideCall({ state }, detail = {}, at = START_TIME) {
  const readOnlyState = { profile: state.profile, get: state.get.bind(state), entries: state.entries.bind(state) };
  const call = { run: "run", at, detail: { params: null, actions: [SEND], ...detail } };
  return decide(readOnlyState, getEffectivePolicy(state.get(settingsTable), at, state.profile), call, KEY);
}

function createTaintedFixture(options) {
  const fixture = createFixture(options);
  return { ...fixture, source: fixture.authorizeCall({ origins: [WEB_ORIGIN] }) };
}

test("a clean session's send is allowed as owner-initiated", () =>
  expect(decideCall(createFixture())).toMatchObject({
    effectiveVerdict: "allow",
    rule: "allow/clean",
    isOwnerInitiatedSend: true,
  }));

test("a tainted session's send asks, names the source, and offers a grant", () => {
  const fixture = createTaintedFixture();
  const decision = decideCall(fixture);
  expect(decision).toMatchObject({
    effectiveVerdict: "ask",
    rule: "send/unknown-recipient",
    determiningPath: [fixture.source],
    offeredScopes: [RECIPIENT_SCOPE],
  });
  expect(Object.isFrozen(decision)).toBe(true);
});

test.each([
  [{ config: { preset: "strict" } }, {}, { verdict: "block", effectiveVerdict: "block", isDeferred: false }],
  [{ config: { mode: "shadow" } }, {}, { verdict: "ask", effectiveVerdict: "allow", isDeferred: false }],
  [{ config: { mode: "shadow" } }, { carries: { passage: [1] } }, { effectiveVerdict: "block", isExfiltration: true }],
  [{ config: { mode: "shadow" } }, { oversize: "Too long." }, { effectiveVerdict: "block", rule: "limit/too-big" }],
  [{ run: { unattended: true } }, {}, { verdict: "ask", effectiveVerdict: "block", isDeferred: true }],
  [{ run: { by: "stranger" } }, {}, { effectiveVerdict: "ask", offeredScopes: [] }],
])("under %j, a send with %j is %j", (options, detail, expected) =>
  expect(decideCall(createTaintedFixture(options), detail)).toMatchObject(expected),
);

test("a grant overrides a finding until it expires, and never a mandatory rule", () => {
  const fixture = createTaintedFixture();
  fixture.appendEvent({ type: "grant", scope: RECIPIENT_SCOPE, until: START_TIME + 10 });
  expect(decideCall(fixture).rule).toBe("allow/granted");
  expect(decideCall(fixture, { carries: { secret: [1] } }).rule).toBe("send/trifecta");
  expect(decideCall(fixture, {}, START_TIME + 10).effectiveVerdict).toBe("ask");
});

test("a denial in the run blocks the same destination", () => {
  const fixture = createTaintedFixture();
  const subjects = decideCall(fixture).findings.map(({ denialKey }) => denialKey);
  const call = fixture.appendEvent({ type: "call", tool: "message", flow: {} });
  const decision = fixture.appendEvent({ type: "decision", call, verdict: "ask", told: "ask", subjects });
  fixture.appendEvent({ type: "approval", decision, answer: "deny" });
  expect(decideCall(fixture)).toMatchObject({ effectiveVerdict: "block", rule: "approval/denied" });
});
