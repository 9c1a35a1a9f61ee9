import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { runCommand } from "../../src/commands/dispatch.ts";
import { Guard } from "../../src/guard/guard.ts";
import { HOST_DESCRIPTION } from "../../test/support/host.ts";

/*
 * Runs `turns` turns on the ledger in `dir`, or runs until it is killed. Writes each `WorkerReport` to
 * standard output, unbuffered, immediately after the guard returns the response.
 */

/** Forgetting a session compacts the ledger, so some kills interrupt a replacement of its file. */
const FORGET_INTERVAL_TURNS = 8;

const [dir = "", name = "", turns = "Infinity", config = "{}"] = process.argv.slice(2);
const printReport = (report: object): void => void writeSync(1, `${JSON.stringify(report)}\n`);
const guard = new Guard({ dir, config: JSON.parse(config), host: HOST_DESCRIPTION });

for (let turn = 0; turn < Number(turns); turn++) {
  const [session, run] = [`${name}-${turn}`, `${name}-run-${turn}`];
  guard.startRun({ session, run, by: { kind: "owner" }, text: "Tell sam@corp.example" });
  // A search has no effects, so its decision is not flushed synchronously.
  const search = guard.authorizeCall({ run, id: "search", tool: "web_search", params: { query: "news" } });
  guard.recordResult({
    run,
    id: "search",
    text: Array.from({ length: 200 }, (_, i) => `https://news.example/${session}/${i}`).join(" "),
  });
  if (search.verdict === "allow") printReport({ tainted: session });
  if (turn % 3 === 0) await sleep(turn % 7);
  for (const id of ["first", "second"]) {
    const authorization = guard.authorizeCall({
      run,
      id,
      tool: "message",
      params: { action: "send", target: "sam@corp.example", message: "Done" },
    });
    printReport(
      authorization.verdict === "allow"
        ? { allowed: authorization.decision, session }
        : { refused: "reason" in authorization ? authorization.reason : authorization.rule },
    );
    guard.recordResult({ run, id, text: "Sent" });
  }
  guard.endRun(run);
  if (turn % FORGET_INTERVAL_TURNS === FORGET_INTERVAL_TURNS - 1)
    runCommand(guard, { session, args: "forget session", owner: true, surface: "chat" });
}
printReport({ doctor: runCommand(guard, { session: name, args: "doctor", owner: true, surface: "chat" }) });
guard.close();
