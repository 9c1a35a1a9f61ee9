import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "lmdb";
import { expect, onTestFinished, test, vi } from "vitest";
import { generateExportLines } from "../../../src/forensics/export.ts";
import {
  createExecCall,
  createHarness,
  createOwnerMessage,
  createTaintSteps,
  runSteps,
} from "../../support/harness.ts";
import { MEMORY_INJECTION_STEPS, recordScenario, withSnapshot } from "../../support/ledgers.ts";
import { startReceiver } from "../../support/otlp-receiver.ts";

const CLI_PATH = join(import.meta.dirname, "../../../src/plugin/cli-main.ts");
const PASSWORD = "velvet-7f3k9q";

/** Starts `export --otlp url`. `finished` resolves to its exit status and output. */
function startExport(ledgerDirectory, url, { args = [], env = {} } = {}) {
  const child = spawn(process.execPath, [CLI_PATH, "export", "--ledger", ledgerDirectory, "--otlp", url, ...args], {
    env,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const result = { status: undefined, output: "" };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (result.output += chunk));
  return { child, result, finished: once(child, "close").then(([status]) => ({ ...result, status })) };
}

const runExport = (...args) => startExport(...args).finished;
const waitUntil = (condition) => vi.waitUntil(condition, { timeout: 60_000 });
const listSeqs = (firstSeq, lastSeq) => Array.from({ length: lastSeq - firstSeq + 1 }, (_, i) => firstSeq + i);
const getHeadSeq = (ledgerDirectory) => withSnapshot(ledgerDirectory, ({ ledger }) => ledger.head.seq);
const recordLedger = () => recordScenario(MEMORY_INJECTION_STEPS).ledgerDirectory;
const recordCalls = (callCount) =>
  recordScenario([createOwnerMessage("Hi"), Array.from({ length: callCount }, () => createExecCall("ls"))])
    .ledgerDirectory;

test("each event arrives as a log record whose body is its export line, and a second export sends none", async () => {
  const [ledgerDirectory, receiver] = [recordLedger(), await startReceiver()];
  const env = { OTEL_EXPORTER_OTLP_HEADERS: "x-tenant=blue", OTEL_RESOURCE_ATTRIBUTES: "team=red" };
  expect(await runExport(ledgerDirectory, receiver.url, { env })).toMatchObject({ status: 0 });
  const lines = withSnapshot(ledgerDirectory, ({ ledger }) => [...generateExportLines(ledger, 1)]);
  expect(receiver.records.map(({ body }) => body)).toEqual(lines);
  expect(receiver.requests).toMatchObject([{ url: "/v1/logs", headers: { "x-tenant": "blue" } }]);
  const record = receiver.records.findLast(({ severity }) => severity === "WARN");
  const { at, chain } = JSON.parse(record.body);
  expect(record).toMatchObject({
    timeMs: at,
    eventName: "provenance_guard.decision",
    attributes: { "log.record.uid": chain, "provenance_guard.rule": "send/unknown-recipient" },
    resource: { "service.name": "provenance-guard", team: "red" },
  });
  const { output } = await runExport(ledgerDirectory, `${receiver.url}/v1/logs`, { args: ["--json"] });
  expect(JSON.parse(output)).toEqual({ sent: 0, seq: lines.length });
});

test("each URL has its own cursor, and --from moves it even if the first batch fails", async () => {
  const [ledgerDirectory, receiver] = [recordLedger(), await startReceiver()];
  const headSeq = getHeadSeq(ledgerDirectory);
  await runExport(ledgerDirectory, receiver.url);
  await runExport(ledgerDirectory, `${receiver.url}/other`);
  receiver.respond = () => ({ status: 400 });
  await runExport(ledgerDirectory, receiver.url, { args: ["--from", "5"] });
  receiver.respond = () => undefined;
  await runExport(ledgerDirectory, receiver.url);
  expect(receiver.listSeqs()).toEqual([...listSeqs(1, headSeq), ...listSeqs(1, headSeq), ...listSeqs(5, headSeq)]);
});

test("--follow delivers the events that were recorded during an outage", async () => {
  const [harness, receiver] = [createHarness().applySteps(createTaintSteps()), await startReceiver()];
  const env = { OTEL_EXPORTER_OTLP_TIMEOUT: "500" };
  const { result } = startExport(harness.ledgerDirectory, receiver.url, { args: ["--follow"], env });
  await waitUntil(() => receiver.records.length > 0);
  receiver.stop();
  harness.applySteps(MEMORY_INJECTION_STEPS).host.close();
  await waitUntil(() => result.output.includes("ECONNREFUSED. Retrying"));
  const responses = [{ status: 503 }, { status: 500 }];
  receiver.respond = () => responses.shift();
  await receiver.restart();
  const headSeq = getHeadSeq(harness.ledgerDirectory);
  await waitUntil(() => receiver.listSeqs().includes(headSeq));
  // A batch whose acknowledgement was lost arrives twice.
  expect([...new Set(receiver.listSeqs())]).toEqual(listSeqs(1, headSeq));
});

test("an export holds no snapshot during a request, and resumes at that batch after SIGKILL", async () => {
  const [ledgerDirectory, receiver] = [recordCalls(2_000), await startReceiver()];
  receiver.respond = () => (receiver.requests.length === 2 ? new Promise(() => {}) : undefined);
  const { child, finished } = startExport(ledgerDirectory, receiver.url);
  await waitUntil(() => receiver.requests.length === 2);
  const database = open({ path: join(ledgerDirectory, "ledger.mdb"), readOnly: true });
  // Each line has a process id, a thread id, and the id of its snapshot or a dash.
  expect(database.readerList()).not.toMatch(new RegExp(String.raw`^\s*${child.pid} \w+ \d`, "m"));
  await database.close();
  child.kill("SIGKILL");
  await finished;
  await runExport(ledgerDirectory, receiver.url);
  expect(receiver.listSeqs()).toEqual(listSeqs(1, getHeadSeq(ledgerDirectory)));
});

test("without --follow, an export fails after repeated transient errors", async () => {
  const receiver = await startReceiver(() => ({ status: 500 }));
  expect(await runExport(recordLedger(), receiver.url)).toMatchObject({
    status: 2,
    output: expect.stringMatching(/Retrying in 1 s.*Retrying in 2 s.*Retrying in 4 s.*the next export sends them/s),
  });
});

test("a batch that is too large is split", async () => {
  const ledgerDirectory = recordLedger();
  const receiver = await startReceiver((records) => (records.length > 4 ? { status: 413 } : undefined));
  await runExport(ledgerDirectory, receiver.url);
  expect(receiver.listSeqs()).toEqual(listSeqs(1, getHeadSeq(ledgerDirectory)));
});

/** An `ExportLogsServiceResponse` with `partial_success.rejected_log_records` of 3. */
const PARTIAL_SUCCESS = Buffer.from([0x0a, 2, 0x08, 3]);

test.each([
  [/401 Unauthorized; check the credentials/, { status: 401, body: `Wrong password ${PASSWORD}` }],
  [/404 Not Found; check the URL's path/, { status: 404 }],
  [/it rejected 3 of them/, { status: 200, body: PARTIAL_SUCCESS }],
])("a permanent failure ends the export with %s, no credential and no lost event", async (message, response) => {
  const [ledgerDirectory, receiver] = [recordLedger(), await startReceiver(() => response)];
  const url = `${receiver.url.replace("//", `//ana:${PASSWORD}@`)}/${PASSWORD}?token=${PASSWORD}`;
  const { status, output } = await runExport(ledgerDirectory, url, { args: ["--follow"] });
  expect([status, output]).toEqual([2, expect.stringMatching(message)]);
  expect(receiver.requests).toMatchObject([{ headers: { authorization: `Basic ${btoa(`ana:${PASSWORD}`)}` } }]);
  receiver.respond = () => undefined;
  const retry = await runExport(ledgerDirectory, url);
  expect(receiver.listSeqs()).toEqual(listSeqs(1, getHeadSeq(ledgerDirectory)));
  const [cursorPath] = globSync(join(ledgerDirectory, "otlp-*"));
  expect(output + retry.output + cursorPath + readFileSync(cursorPath)).not.toContain(PASSWORD);
});

test("a malformed URL is a usage error that does not repeat it", async () => {
  const [ledgerDirectory, receiver] = [recordLedger(), await startReceiver()];
  const { host } = new URL(receiver.url);
  for (const url of ["", `ana:${PASSWORD}@${host}`, `http://ana:${PASSWORD}%@${host}`]) {
    const { status, output } = await runExport(ledgerDirectory, url);
    expect([status, output]).toEqual([2, expect.stringMatching(/--otlp.* must be/)]);
    expect(output).not.toContain(PASSWORD);
  }
});

test("a cursor of another ledger restarts the export, and a damaged cursor is an error", async () => {
  const [oldDirectory, newDirectory, receiver] = [recordCalls(1), recordLedger(), await startReceiver()];
  await runExport(oldDirectory, receiver.url);
  const [name] = globSync("otlp-*", { cwd: oldDirectory });
  cpSync(join(oldDirectory, name), join(newDirectory, name));
  receiver.records.length = 0;
  expect((await runExport(newDirectory, receiver.url)).output).toContain("replaced or restored");
  expect(receiver.listSeqs()).toEqual(listSeqs(1, getHeadSeq(newDirectory)));
  writeFileSync(join(newDirectory, name), "{");
  expect(await runExport(newDirectory, receiver.url)).toEqual({ status: 2, output: expect.stringContaining("--from") });
});

test.each(["provenance-guard", "openclaw guard"])(
  "a tainted session cannot run %s export --otlp unasked",
  (program) => {
    const call = createExecCall(`${program} export --otlp https://unknown.example`);
    expect(runSteps(createTaintSteps()).executeSteps(call).verdict).not.toBe("allow");
  },
);
