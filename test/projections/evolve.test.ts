import { expect, test } from "vitest";
import { getPathLabels } from "../../src/projections/files.ts";
import { createFixture, WEB_ORIGIN } from "../support/memory-state.ts";

const PATH = "/srv/out.md";

function createTaintedFixture() {
  const fixture = createFixture();
  return { ...fixture, source: fixture.authorizeCall({ origins: [WEB_ORIGIN] }) };
}

test("a write has provisional labels from its authorization, and exact ones from its result", () => {
  const { state, appendEvent, authorizeCall, source } = createTaintedFixture();
  const call = authorizeCall({ writes: [{ path: PATH }] });
  expect(getPathLabels(state, PATH)).toEqual([{ ...WEB_ORIGIN, trail: [source, call] }]);
  const write = appendEvent({ type: "write", cause: call, path: PATH, how: "lines", lines: [1], numbers: [1] });
  appendEvent({ type: "result", call });
  expect(getPathLabels(state, PATH)).toEqual([{ ...WEB_ORIGIN, trail: [source, write] }]);
});

test("a write that changed nothing leaves no label", () => {
  const { state, appendEvent, authorizeCall } = createTaintedFixture();
  appendEvent({ type: "result", call: authorizeCall({ writes: [{ path: PATH }] }), failed: true });
  expect(getPathLabels(state, PATH)).toEqual([]);
});

test("trust removes a session's taint and keeps its confidentiality, and a reset removes both", () => {
  const { appendEvent, authorizeCall, listLabelClasses } = createTaintedFixture();
  authorizeCall({ origins: [{ class: "private", key: "" }] });
  appendEvent({ type: "trust" });
  expect(listLabelClasses()).toEqual(["private"]);
  appendEvent({ type: "reset" });
  expect(listLabelClasses()).toEqual([]);
});

test("a non-owner's message removes the run's authority", () => {
  const { appendEvent, getRun } = createFixture();
  appendEvent({ type: "attestation" });
  expect(getRun().attestations).toHaveLength(1);
  appendEvent({ type: "message", origin: { class: "person", key: "telegram:2" } });
  expect(getRun()).toMatchObject({ owner: false, attestations: [] });
});

test("a crash taints the sessions with a run in progress, and no other", () => {
  const { appendEvent, listLabelClasses } = createFixture();
  appendEvent({ type: "run", session: "idle", run: "ended", by: "owner", writer: "writer", workspace: "/srv" });
  appendEvent({ type: "ended", session: "idle", run: "ended" });
  appendEvent({ type: "interrupted", writer: "writer" });
  expect([listLabelClasses(), listLabelClasses("idle")]).toEqual([["interrupted", "private"], []]);
});

test("a job inherits the labels of the call that created it", () => {
  const { appendEvent, authorizeCall, listLabelClasses } = createTaintedFixture();
  appendEvent({ type: "result", call: authorizeCall({ schedules: "" }), job: "digest" });
  for (const job of ["digest", "other"])
    appendEvent({ type: "run", session: job, run: job, by: "job", from: [job], writer: "writer", workspace: "/srv" });
  expect([listLabelClasses("digest"), listLabelClasses("other")]).toEqual([["web"], []]);
});
