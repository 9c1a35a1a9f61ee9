import { expect, test } from "vitest";
import { getSimplePaths } from "xstate/graph";
import { toolCallMachine, transitionCall } from "../../src/machines/tool-call.ts";
import { pendingCallTable } from "../../src/projections/calls.ts";
import { createFixture, WEB_ORIGIN } from "../support/memory-state.ts";

const paths = getSimplePaths(toolCallMachine).map(({ state, steps }) => ({
  end: state.value,
  triggers: steps.slice(1).map(({ event }) => event.type),
}));
const ALL_TRIGGERS = [...new Set(paths.flatMap(({ triggers }) => triggers))];
const AUTHORIZING_TRIGGERS = ["allow", "allow-once", "allow-always"];

/** Creates the event that causes `trigger` for the call at seq `call`, whose decision is at `call + 1`. */
function createEvent(trigger, call) {
  const decision = { type: "decision", call, verdict: trigger, told: trigger, rule: "run/untyped", subjects: [7] };
  if (["allow", "ask", "block"].includes(trigger)) return decision;
  if (trigger === "defer") return { ...decision, verdict: "ask", told: "block", held: true };
  if (trigger === "complete" || trigger === "detach")
    return { type: "result", call, running: trigger === "detach" || undefined };
  if (trigger === "end-run") return { type: "ended" };
  if (trigger === "exit-process") return { type: "closed", writer: "writer" };
  return { type: "approval", decision: call + 1, answer: trigger };
}

test("the generated paths reach every state", () =>
  expect(new Set(paths.map(({ end }) => end))).toEqual(new Set(Object.keys(toolCallMachine.states))));

test.each(paths)("the cached transitions follow $triggers to $end", ({ triggers, end }) => {
  const state = triggers.reduce((current, trigger) => transitionCall(current, trigger).state, "requested");
  expect(state).toBe(end);
  if (toolCallMachine.states[end].type !== "final") return;
  for (const trigger of ALL_TRIGGERS) expect(transitionCall(end, trigger)).toMatchObject({ state: end, effects: [] });
});

test.each(paths)(
  "the fold follows $triggers to $end, and applies labels only if the call may run",
  ({ triggers, end }) => {
    const fixture = createFixture();
    const call = fixture.appendEvent({ type: "call", tool: "web_fetch", flow: { origins: [WEB_ORIGIN] } });
    for (const trigger of triggers) fixture.appendEvent(createEvent(trigger, call));
    expect(fixture.state.get(pendingCallTable, call)?.state).toBe(
      toolCallMachine.states[end].type === "final" ? undefined : end,
    );
    expect(fixture.listLabelClasses()).toEqual(
      triggers.some((trigger) => AUTHORIZING_TRIGGERS.includes(trigger)) ? ["web"] : [],
    );
    expect(fixture.getRun()).toMatchObject({ deniedKeys: end === "denied" ? [7] : [] });
    expect(Boolean(fixture.getRun().hasDeferredCall)).toBe(end === "deferred");
  },
);
