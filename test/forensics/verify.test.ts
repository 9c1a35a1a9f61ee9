import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { open } from "lmdb";
import { expect, test } from "vitest";
import { checkChain, verifyLedger } from "../../src/forensics/verify.ts";
import { encodeMessagePack } from "../../src/storage/encoding.ts";
import { BINARY_ENCODING_OPTIONS } from "../../src/storage/key-value-store.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { eraseDetail } from "../../src/storage/record-codec.ts";
import { assignSession, createCommandStep, createHarness, createTemporaryDirectory } from "../support/harness.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";
import {
  GROUP_SESSION,
  MEMORY_INJECTION_STEPS,
  policyHistoryArbitrary,
  recordScenario,
  withHistory,
  withSnapshot,
} from "../support/ledgers.ts";

/** Applies `mutate` directly to the LMDB tables, without the ledger key. */
function tamperWithLedger(ledgerDirectory, mutate) {
  const root = open({ path: join(ledgerDirectory, "ledger.mdb"), overlappingSync: false });
  const log = root.openDB("log", { encoding: "binary", keyEncoding: "uint32" });
  const [evidence, state] = ["evidence", "state"].map((name) => root.openDB(name, BINARY_ENCODING_OPTIONS));
  root.transactionSync(() => {
    mutate({ log, evidence, state, count: log.getCount() });
  });
  root.close();
}

/**
 * Each function corrupts the log at `seq` and returns the expected problem kind. The last event has no successor to
 * swap or shift.
 */
const TAMPERINGS = {
  edit: ({ log }, seq, salt) => {
    const record = Buffer.from(log.get(seq));
    record[salt % record.length] ^= 1 << (salt % 8);
    log.putSync(seq, record);
    return "edited";
  },
  removal: ({ log, count }, seq) => {
    log.removeSync(seq);
    return seq === count ? "cut" : "removed";
  },
  "removal that closes the gap": ({ log, count }, seq) => {
    for (let index = seq; index < count; index++) log.putSync(index, log.get(index + 1));
    log.removeSync(count);
    return seq === count ? "cut" : "removed";
  },
  swap: (tables, seq, salt) => {
    const { log, count } = tables;
    if (seq === count) return TAMPERINGS.edit(tables, seq, salt);
    const otherSeq = seq + 1 + (salt % (count - seq));
    const [a, b] = [log.get(seq), log.get(otherSeq)];
    log.putSync(seq, b);
    log.putSync(otherSeq, a);
    return "reordered";
  },
  cut: ({ log, count }, seq) => {
    for (let index = seq; index <= count; index++) log.removeSync(index);
    return "cut";
  },
};

test.for(Object.keys(TAMPERINGS))("a single %s is detected and located at every seq", (name) => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  let originalRecords;
  tamperWithLedger(ledgerDirectory, ({ log }) => (originalRecords = [...log.getRange()]));
  // Open the ledger once, because each open spawns a process. LMDB cannot share a read-only handle with
  // `tamperWithLedger`.
  using ledger = Ledger.open(ledgerDirectory, "write");
  for (const { key: seq } of originalRecords.slice(name === "cut" ? 1 : 0)) {
    let kind;
    tamperWithLedger(ledgerDirectory, (tables) => {
      for (const { key, value } of originalRecords) tables.log.putSync(key, value);
      kind = TAMPERINGS[name]({ ...tables, count: originalRecords.length }, seq, seq * 37);
    });
    ledger.refreshSnapshot();
    expect(checkChain(ledger)).toMatchObject({ kind, seq });
  }
});

test("any history verifies, and stops verifying after any one edit, removal, swap or cut", async () => {
  const tamperingArbitrary = fc.constantFrom(...Object.values(TAMPERINGS));
  const property = fc.property(
    policyHistoryArbitrary,
    tamperingArbitrary,
    fc.nat(),
    fc.nat(),
    (history, mutate, position, salt) =>
      withHistory(history, (ledgerDirectory) => {
        const { ok, events } = verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile);
        expect(ok).toBe(true);
        const seq = 1 + (position % events);
        let kind;
        tamperWithLedger(ledgerDirectory, (tables) => (kind = mutate(tables, seq, salt)));
        expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile)).toMatchObject({
          ok: false,
          problem: { kind, seq },
        });
      }),
  );
  await fc.assert(property, { numRuns: 20 });
});

test("details erased by /guard forget pass verification, and details erased otherwise fail it", () => {
  const { ledgerDirectory } = recordScenario([
    MEMORY_INJECTION_STEPS,
    assignSession(GROUP_SESSION, createCommandStep("/guard forget session")),
  ]);
  expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile).ok).toBe(true);
  const [key, { seq }] = withSnapshot(ledgerDirectory, ({ ledger }) => [
    ledger.key,
    [...ledger.readEvents()].findLast(({ type }) => type === "call"),
  ]);
  tamperWithLedger(ledgerDirectory, ({ log }) => log.putSync(seq, eraseDetail(key, log.get(seq))));
  expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile).problem).toMatchObject({ kind: "edited", seq });
});

test.for([
  ["edited", (evidence, key) => evidence.putSync(key, Buffer.of(0))],
  ["removed", (evidence, key) => evidence.removeSync(key)],
])("evidence that was %s is detected", ([operation, mutate]) => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  tamperWithLedger(ledgerDirectory, ({ evidence }) => mutate(evidence, [...evidence.getKeys()][0]));
  expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile).problem).toMatchObject({
    kind: "evidence",
    says: expect.stringContaining(operation),
  });
});

test.for([
  ["removed", (state) => state.removeSync(Buffer.from("job/digest"))],
  ["changed", (state) => state.putSync(Buffer.from("job/digest"), encodeMessagePack([{ labels: [] }]))],
  ["added", (state) => state.putSync(Buffer.from("grant/forged"), encodeMessagePack([{ state: "active" }]))],
])("a projection that was %s is detected", ([, mutate]) => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  tamperWithLedger(ledgerDirectory, ({ state }) => mutate(state));
  expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile).problem.kind).toBe("projections");
});

test.for(["anchor.json", "key", "ledger.mdb"])("a ledger whose %s is missing or damaged fails", (name) => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  const path = join(ledgerDirectory, name);
  writeFileSync(path, readFileSync(path).reverse());
  expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile).ok).toBe(false);
  rmSync(path);
  expect(verifyLedger(ledgerDirectory, HOST_DESCRIPTION.profile).ok).toBe(false);
});

test("a database restored from an older copy is reported as a truncated tail", () => {
  const harness = createHarness().applySteps(MEMORY_INJECTION_STEPS[0]);
  const backupPath = join(createTemporaryDirectory(), "earlier.mdb");
  harness.host.close();
  cpSync(join(harness.ledgerDirectory, "ledger.mdb"), backupPath);
  harness.applySteps(MEMORY_INJECTION_STEPS.slice(1)).host.close();
  cpSync(backupPath, join(harness.ledgerDirectory, "ledger.mdb"));
  expect(verifyLedger(harness.ledgerDirectory, HOST_DESCRIPTION.profile).problem.kind).toBe("cut");
});

test("a directory with no ledger throws instead of failing verification", () => {
  expect(() => verifyLedger(createTemporaryDirectory(), HOST_DESCRIPTION.profile)).toThrow(/There is no ledger/);
});
