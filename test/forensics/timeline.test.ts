import * as fc from "fast-check";
import { expect, test } from "vitest";
import { generateExportLines } from "../../src/forensics/export.ts";
import { parseTime } from "../../src/forensics/time.ts";
import { findMatchingSeqs, findTailStartSeq } from "../../src/forensics/timeline.ts";
import { readProjections } from "../../src/projections/projections.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import {
  assignSession,
  createCommandStep,
  createOwnerMessage,
  createReadCall,
  createSendCall,
  createTaintSteps,
} from "../support/harness.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";
import { MEMORY_INJECTION_STEPS, recordScenario, withSnapshot } from "../support/ledgers.ts";

test("an indexed query returns the same events as a log scan, across scan windows", async () => {
  const turns = Array.from({ length: 800 }, (_, index) =>
    assignSession(
      `s${index % 3}`,
      createOwnerMessage("Go"),
      createReadCall("todo.md", "Basil"),
      index % 200 === 0 ? [createTaintSteps(), createSendCall("dm:carol")] : [],
    ),
  );
  using ledger = Ledger.open(recordScenario(turns).ledgerDirectory, "read");
  const snapshot = { ledger, state: readProjections(ledger, HOST_DESCRIPTION.profile).state };
  const events = [...snapshot.ledger.readEvents()];
  expect(events.length).toBeGreaterThan(4_096);
  const timeArbitrary = fc.integer({ min: events[0].at - 5_000, max: events.at(-1).at + 5_000 });
  const fieldArbitraries = {
    session: fc.constantFrom("s0", "s1", "nobody"),
    kinds: fc.subarray(["decision", "run", "approval", "policy"], { minLength: 1 }),
    verdicts: fc.subarray(["allow", "ask", "block"], { minLength: 1 }),
    since: timeArbitrary,
    until: timeArbitrary,
  };
  const property = fc.property(fc.record(fieldArbitraries, { requiredKeys: [] }), (filter) => {
    const { session, kinds, verdicts, since = 0, until = Infinity } = filter;
    const expectedSeqs = events
      .filter((event) => event.at >= since && event.at <= until && (!session || event.session === session))
      .filter((event) => (kinds?.includes(event.type) ?? true) && (verdicts?.includes(event.verdict) ?? true))
      .map(({ seq }) => seq);
    expect([...findMatchingSeqs(snapshot, filter)]).toEqual(expectedSeqs);
    expect([...findMatchingSeqs(snapshot, filter, findTailStartSeq(snapshot, filter, 7))]).toEqual(
      expectedSeqs.slice(-7),
    );
  });
  await fc.assert(property, { numRuns: 100 });
});

const NOW = new Date(2026, 2, 14, 12).getTime();

test.for([
  ["2h", "first", NOW - 7_200_000],
  [" 3 Days ago", "first", NOW - 3 * 86_400_000],
  ["yesterday", "first", new Date(2026, 2, 13).getTime()],
  ["9:30", "first", new Date(2026, 2, 14, 9, 30).getTime()],
  ["2026-03-01", "last", new Date(2026, 2, 2).getTime() - 1],
  ["2026-03-01 09:30:05", "first", new Date(2026, 2, 1, 9, 30, 5).getTime()],
  ["2026-03-01T09:30:05.250+02:00", "last", Date.UTC(2026, 2, 1, 7, 30, 5, 250)],
])("parseTime accepts %s", ([text, edge, at]) => {
  expect(parseTime(text, edge, NOW)).toBe(at);
});

test.for(["01/02/2026", "2026-02-31", "2026-03-01 25:00", "5", "3 moons", ""])("parseTime rejects %j", (text) => {
  expect(() => parseTime(text, "first", NOW)).toThrow(/is not a time/);
});

test("an export contains every event from a given seq, with its fields and its description", () => {
  withSnapshot(recordScenario(MEMORY_INJECTION_STEPS).ledgerDirectory, ({ ledger }) => {
    const lines = Array.from(generateExportLines(ledger, 2), JSON.parse);
    expect(lines).toMatchObject(JSON.parse(JSON.stringify([...ledger.readEvents(2)])));
    expect(lines.at(-1)).toMatchObject({ format: 5, chain: ledger.anchor.hash, says: "the guard stopped" });
  });
});

test("an export flags events whose details are erased", () => {
  const lines = withSnapshot(
    recordScenario([createTaintSteps(), createCommandStep("/guard forget session")]).ledgerDirectory,
    ({ ledger }) => [...generateExportLines(ledger, 1)],
  );
  expect(lines.map((line) => JSON.parse(line)).find(({ type }) => type === "call").forgotten).toBe(true);
  expect(lines.join()).not.toContain("lasagna");
});
