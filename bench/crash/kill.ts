import { type ChildProcessByStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { verifyLedger } from "../../src/forensics/verify.ts";
import { Guard } from "../../src/guard/guard.ts";
import { isConfidentialityLabel } from "../../src/projections/labels.ts";
import { readProjections } from "../../src/projections/projections.ts";
import { getEffectiveLabels, sessionTable } from "../../src/projections/sessions.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { HOST_DESCRIPTION } from "../../test/support/host.ts";

export const WORKER_PATH = join(import.meta.dirname, "worker.ts");

/** One line of a worker's output: a response that its guard returned. */
export interface WorkerReport {
  readonly tainted?: string;
  readonly allowed?: number;
  readonly session?: string;
  readonly refused?: string;
  readonly doctor?: string;
}

export function parseWorkerReports(output: string): WorkerReport[] {
  return output
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

export function startWorker(
  dir: string,
  name: string,
  turns = Number.POSITIVE_INFINITY,
): { child: ChildProcessByStdio<null, Readable, null>; facts: Promise<WorkerReport[]> } {
  const child = spawn(process.execPath, [WORKER_PATH, dir, name, String(turns)], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  return {
    child,
    facts: Promise.all([text(child.stdout), once(child, "exit")]).then(([output]) => parseWorkerReports(output)),
  };
}

/** Reopens the ledger in `dir`, and returns each inconsistency between the recovered state and `reports`. */
export function findRecoveryProblems(dir: string, reports: readonly WorkerReport[]): string[] {
  const guard = new Guard({ dir, config: {}, host: HOST_DESCRIPTION });
  guard.open();
  guard.close();
  const { problem } = verifyLedger(dir, HOST_DESCRIPTION.profile);
  if (problem) return [problem.says];
  using ledger = Ledger.open(dir, "read");
  using projections = readProjections(ledger, HOST_DESCRIPTION.profile);
  return reports.flatMap(({ tainted, allowed, session, refused }) => {
    const event = allowed === undefined ? undefined : ledger.readEvent(allowed);
    if (allowed !== undefined && !(event?.type === "decision" && event.session === session && event.told === "allow"))
      return [`Decision ${allowed} was lost.`];
    if (
      tainted !== undefined &&
      getEffectiveLabels(projections.state.get(sessionTable, tainted)).every(isConfidentialityLabel)
    )
      return [`Session ${tainted} lost its taint.`];
    return refused ?? [];
  });
}

/** Kills a worker `delayMs` after its first report. A negative `delayMs` counts from the spawn, to hit startup. */
export async function runCrashTrial(
  dir: string,
  name: string,
  delayMs: number,
): Promise<{ facts: WorkerReport[]; problems: string[] }> {
  const { child, facts } = startWorker(dir, name);
  if (delayMs >= 0) await once(child.stdout, "readable");
  await sleep(Math.abs(delayMs));
  child.kill("SIGKILL");
  return { facts: await facts, problems: findRecoveryProblems(dir, await facts) };
}
