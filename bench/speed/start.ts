import { renameSync } from "node:fs";
import { FakeHost } from "../../test/support/fake-host.ts";
import { ATTESTED_RECIPIENT, getLedgerDirectory } from "./workload.ts";

/* Runs as a child process: starts the plugin on the ledger in argv, if any, and prints timings and heap usage. */

const [ledger] = process.argv.slice(2);
const loadedAtMs = performance.now();
const host = new FakeHost();
if (ledger) renameSync(ledger, getLedgerDirectory(host));
host.fireHook("gateway_start", {});
host.startRunWithMessage("Hello");
const hookResult = host.fireBeforeToolCall("exec", { command: "git status" });
const startedAtMs = performance.now();
const heapBytes = process.memoryUsage().heapUsed;
host.fireBeforeToolCall("message", { action: "send", target: ATTESTED_RECIPIENT, message: "Hello" });
const sentAtMs = performance.now();
host.restart();
if (ledger) renameSync(getLedgerDirectory(host), ledger);
host.close();
if (hookResult) throw new Error(`The plugin did not start: ${JSON.stringify(hookResult)}`);
console.log(
  JSON.stringify({
    total: startedAtMs,
    opening: startedAtMs - loadedAtMs,
    firstSend: sentAtMs - startedAtMs,
    heap: heapBytes,
  }),
);
