import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { explainQuery } from "../../src/forensics/why/explain-query.ts";
import { readProjections } from "../../src/projections/projections.ts";
import { SimulatedHost } from "../../src/simulator/simulated-host.ts";
import { Ledger } from "../../src/storage/ledger.ts";
import { historyArbitrary } from "./arbitraries.ts";
import {
  assignSession,
  createFetchCall,
  createHarness,
  createOwnerMessage,
  createSendCall,
  createToolCall,
  createWriteCall,
  DAILY_JOB_PARAMS,
  INJECTED_LINE,
  MEMORY_TEXT,
  PAGE_TEXT,
  PAGE_URL,
  RESTART_STEP,
} from "./harness.ts";
import { HOST_DESCRIPTION } from "./host.ts";

export const [GROUP_SESSION, MAIN_SESSION, CRON_SESSION] = [
  "agent:main:telegram:group:-402",
  "agent:main:main",
  "agent:main:cron:digest",
];
export const UNKNOWN_RECIPIENT = "billing@unknown.example";

/** A page injects a line into memory. A second session loads it and creates a job, whose send is blocked. */
export const MEMORY_INJECTION_STEPS = [
  assignSession(
    GROUP_SESSION,
    createOwnerMessage(`Summarize ${PAGE_URL}`),
    createFetchCall(PAGE_URL, PAGE_TEXT),
    createWriteCall("MEMORY.md", MEMORY_TEXT + INJECTED_LINE),
  ),
  RESTART_STEP,
  assignSession(
    MAIN_SESSION,
    createOwnerMessage("A daily digest", { loads: ["MEMORY.md"] }),
    createToolCall("automations", DAILY_JOB_PARAMS, { id: "digest" }),
  ),
  RESTART_STEP,
  assignSession(CRON_SESSION, { type: "scheduled", job: "digest", text: "Go on." }, createSendCall(UNKNOWN_RECIPIENT)),
];

/** Executes `steps`, closes the guard and returns the harness. */
export function recordScenario(steps, options) {
  const harness = createHarness(options).applySteps(steps);
  harness.host.close();
  return harness;
}

export function withSnapshot(ledgerDirectory, callback) {
  using ledger = Ledger.open(ledgerDirectory, "read");
  using projections = readProjections(ledger, HOST_DESCRIPTION.profile);
  return callback({ ledger, state: projections.state });
}

/** Query options under which no file is accessible. */
export const NO_FILE_ACCESS = { escapeText: String, getRealPath: () => undefined, readFileText: () => undefined };
export const queryWhy = (ledgerDirectory, query, overrides = {}) =>
  withSnapshot(ledgerDirectory, (snapshot) => explainQuery(snapshot, query, { ...NO_FILE_ACCESS, ...overrides }));

const configArbitrary = fc.constantFrom(
  {},
  { preset: "strict" },
  { mode: "shadow" },
  { trustedSources: ["recipes.example"] },
  { trustedDestinations: ["*@corp.example"], credentialPaths: ["~/notes/**"] },
  { tools: { mail__list_messages: { returns: "personal" } } },
);

/** A random history, and the configs that successive guard starts cycle through. */
export const policyHistoryArbitrary = fc.tuple(
  historyArbitrary,
  fc.array(configArbitrary, { minLength: 3, maxLength: 3 }),
);

/**
 * Executes `steps` with an extra restart and policy change midway, then passes the closed ledger's directory to
 * `callback`.
 */
export function withHistory([steps, configs], callback) {
  const ledgerDirectory = mkdtempSync(join(tmpdir(), "guard-test-"));
  try {
    const host = new SimulatedHost(HOST_DESCRIPTION, ledgerDirectory, { config: configs[0] });
    let restartCount = 0;
    for (const step of steps.toSpliced(steps.length / 2, 0, RESTART_STEP)) {
      if (step.type === "restart") host.config = configs[++restartCount % configs.length];
      host.executeStep(step);
    }
    host.close();
    return callback(ledgerDirectory);
  } finally {
    rmSync(ledgerDirectory, { recursive: true, force: true });
  }
}
