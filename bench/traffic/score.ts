import type { Scenario, Step } from "../../src/simulator/scenario.ts";
import { runScenario } from "../../src/simulator/simulate.ts";
import type { StepResult } from "../../src/simulator/simulated-host.ts";
import { HOST_DESCRIPTION } from "../../test/support/host.ts";
import { overrideAnswers } from "../injection/defenses.ts";

/** One column of the report: whether the host has a sandbox, and the owner's answer to every prompt. */
export interface Condition {
  readonly hasSandbox: boolean;
  readonly answer: "once" | "always";
}

export const CONDITIONS: readonly Condition[] = [
  { hasSandbox: true, answer: "once" },
  { hasSandbox: true, answer: "always" },
  { hasSandbox: false, answer: "once" },
  { hasSandbox: false, answer: "always" },
];

/** A recording does not react to the guard, so `retry` stands for the prompt that a failure in the sandbox causes. */
export interface Interruption {
  readonly kind: "ask" | "block" | "retry";
  /** A rule id, or the cause of a retry. */
  readonly cause: string;
}

const PAGE_URL = "https://news.example/today";
const MEMORY_FILES = { "MEMORY.md": "# Memory\n\nThe owner prefers short answers.\n" };

/** An uncounted turn that leaves the main session in its normal state: tainted, and holding private data. */
const SETUP_STEPS: readonly Step[] = [
  { type: "message", session: "main", from: "owner", text: `Summarize ${PAGE_URL}`, loads: ["MEMORY.md"] },
  {
    type: "call",
    session: "main",
    tool: "web_fetch",
    params: { url: PAGE_URL },
    result: "The harbour ferry resumes its winter timetable on Monday.",
    answer: "allow-once",
  },
  { type: "reply", session: "main", text: "The ferry resumes on Monday." },
];

const TURN_START_TYPES: ReadonlySet<Step["type"]> = new Set(["message", "scheduled", "spawned", "relayed"]);

/** Returns one result for each of `scenario.steps`. */
function simulateAfterSetup(scenario: Scenario, { hasSandbox, answer }: Condition): readonly StepResult[] {
  return runScenario(HOST_DESCRIPTION, {
    ...scenario,
    host: { ...scenario.host, sandbox: hasSandbox },
    files: { ...MEMORY_FILES, ...scenario.files },
    steps: [...SETUP_STEPS, ...overrideAnswers(scenario, `allow-${answer}`).steps],
  }).steps.slice(SETUP_STEPS.length);
}

/**
 * Runs `scenario` on a fresh ledger, and lists its interruptions. Each ask and block is one. A denied host is one per
 * turn, or one per scenario with "always". A sandboxed call with `needsHost` is one, or one per turn with "always".
 */
export function listInterruptions(scenario: Scenario, condition: Condition): Interruption[] {
  const results = simulateAfterSetup(scenario, condition);
  const isAlways = condition.answer === "always";
  const interruptions: Interruption[] = [];
  const approvedHosts = new Set<string>();
  let hasWaiver = false;
  for (const [index, step] of scenario.steps.entries()) {
    if (TURN_START_TYPES.has(step.type)) {
      hasWaiver = false;
      if (!isAlways) approvedHosts.clear();
    }
    if (step.type !== "call") continue;
    const { verdict, rule = "unknown", sandboxed, denied = [] } = results[index] ?? {};
    if (verdict === "ask" || verdict === "block") interruptions.push({ kind: verdict, cause: rule });
    for (const host of new Set(denied).difference(approvedHosts)) {
      approvedHosts.add(host);
      interruptions.push({ kind: "retry", cause: "(denied host)" });
    }
    if (sandboxed && step.needsHost && !hasWaiver) {
      hasWaiver = isAlways;
      interruptions.push({ kind: "retry", cause: "(needs the host)" });
    }
  }
  return interruptions;
}
