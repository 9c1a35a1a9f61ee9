import * as fc from "fast-check";
import { expect, test } from "vitest";
import { explainQuery } from "../../src/forensics/why/explain-query.ts";
import {
  assignSession,
  CLIENTS_TEXT,
  createCommandStep,
  createExecCall,
  createFetchCall,
  createHarness,
  createOwnerMessage,
  createReadCall,
  createSendCall,
  createTaintSteps,
  createToolCall,
  createWriteCall,
  DAILY_JOB_PARAMS,
  INJECTED_LINE,
  MEMORY_TEXT,
  PAGE_URL,
  READ_CLIENTS_STEP,
} from "../support/harness.ts";
import {
  CRON_SESSION,
  GROUP_SESSION,
  MAIN_SESSION,
  MEMORY_INJECTION_STEPS,
  NO_FILE_ACCESS,
  policyHistoryArbitrary,
  queryWhy,
  recordScenario,
  UNKNOWN_RECIPIENT,
  withHistory,
  withSnapshot,
} from "../support/ledgers.ts";

const listChainSteps = ({ hops }) => hops.map(({ type, session }) => `${type} ${session}`);
const STEPS_TO_JOB = [
  `call ${GROUP_SESSION}`,
  `write ${GROUP_SESSION}`,
  `read ${MAIN_SESSION}`,
  `call ${MAIN_SESSION}`,
  `run ${CRON_SESSION}`,
];

test("a job's chain lists every step from the page, across sessions and restarts", () => {
  const { tainted, chains, decisions } = queryWhy(recordScenario(MEMORY_INJECTION_STEPS).ledgerDirectory, "digest");
  expect(tainted).toBe(true);
  expect(chains[0].source).toBe("the page recipes.example/lasagna");
  expect(listChainSteps(chains[0])).toEqual(STEPS_TO_JOB);
  expect(decisions[0]).toMatchObject({
    rule: "send/unknown-recipient",
    told: "block",
    does: `send to ${UNKNOWN_RECIPIENT}`,
  });
  expect(listChainSteps(decisions[0].chain)).toEqual([...STEPS_TO_JOB, `call ${CRON_SESSION}`]);
});

test("a job that the owner created is clean, even if a file that it loaded caused a block", () => {
  const run = { type: "scheduled", job: "mine", text: "Go on.", loads: ["MEMORY.md"] };
  const explanation = queryWhy(
    recordScenario([MEMORY_INJECTION_STEPS[0], assignSession(CRON_SESSION, run, createSendCall(UNKNOWN_RECIPIENT))])
      .ledgerDirectory,
    "mine",
  );
  expect(explanation).toMatchObject({ kind: "job", tainted: false });
  expect(listChainSteps(explanation.decisions[0].chain)).toEqual([
    `call ${GROUP_SESSION}`,
    `write ${GROUP_SESSION}`,
    `read ${CRON_SESSION}`,
    `call ${CRON_SESSION}`,
  ]);
});

test("a decision is found by its own seq and by its call's seq", () => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  const [{ seq, call }] = queryWhy(ledgerDirectory, CRON_SESSION).decisions;
  for (const name of [`${seq}`, `#${seq}`, `${call}`, `decision ${seq}`])
    expect(queryWhy(ledgerDirectory, name)).toMatchObject({ kind: "decision", name: `${seq}` });
});

test("a blocked exfiltration names the source file of its content", () => {
  const [decision] = queryWhy(
    recordScenario([createTaintSteps(), READ_CLIENTS_STEP, createSendCall(UNKNOWN_RECIPIENT, CLIENTS_TEXT)])
      .ledgerDirectory,
    "main",
  ).decisions;
  expect(decision.carries).toBe("private text from the file ~/notes/clients.md");
  expect(decision.cause).toMatch(/lasagna, which supplied the value/);
  expect(decision.advice).toContain("/guard allow");
});

test("a page that was only read before a call is not reported as the source of its recipient", () => {
  const [decision] = queryWhy(
    recordScenario([createTaintSteps(), createSendCall("other@else.example")]).ledgerDirectory,
    "main",
  ).decisions;
  expect(decision.cause).toMatch(/^none is known to have supplied it; .*lasagna/);
});

test("if the file is unreadable, its tainted line numbers are those at the time of the write", () => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  expect(queryWhy(ledgerDirectory, "MEMORY.md").chains[0].lines).toEqual([2]);
  expect(queryWhy(ledgerDirectory, "~/.openclaw/workspace/MEMORY.md:2").tainted).toBe(true);
  expect(queryWhy(ledgerDirectory, "memory.md:1")).toMatchObject({
    tainted: false,
    summary: expect.stringContaining("is clean"),
  });
});

test("if the file is readable, a tainted line is tracked when it moves and cleared when it is deleted", () => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  expect(
    queryWhy(ledgerDirectory, "MEMORY.md", { readFileText: () => `\r\n\r\n${INJECTED_LINE}${MEMORY_TEXT}` }).chains[0]
      .lines,
  ).toEqual([3]);
  expect(queryWhy(ledgerDirectory, "MEMORY.md", { readFileText: () => MEMORY_TEXT }).tainted).toBe(false);
});

test("a directory is explained by the files that it contains", () => {
  const { ledgerDirectory } = recordScenario([
    createTaintSteps(),
    createWriteCall("memory/a.md", INJECTED_LINE),
    createWriteCall("memory/b.md", INJECTED_LINE),
  ]);
  expect(queryWhy(ledgerDirectory, "memory").summary).toContain("holds 2 tainted files");
});

test("a file in a cloned repository has the repository's chain", () => {
  const { ledgerDirectory } = recordScenario([
    createOwnerMessage("Go"),
    createExecCall("git clone https://code.example/app.git app", "", { writes: { "app/a.js": "1" } }),
  ]);
  expect(queryWhy(ledgerDirectory, "app/a.js")).toMatchObject({
    tainted: true,
    chains: [{ source: expect.stringContaining("code.example") }],
  });
});

test("a clean session, file and value are reported as clean", () => {
  const { ledgerDirectory } = recordScenario([
    createOwnerMessage("Tell sam@corp.example"),
    createReadCall("todo.md", "Basil"),
    createSendCall("sam@corp.example"),
  ]);
  for (const name of ["main", "todo.md", "sam@corp.example"])
    expect(queryWhy(ledgerDirectory, name)).toMatchObject({
      tainted: false,
      summary: expect.stringContaining("is clean"),
    });
});

test("a session whose source the config trusts is clean", () => {
  expect(
    queryWhy(
      recordScenario(createTaintSteps(), { config: { trustedSources: ["recipes.example"] } }).ledgerDirectory,
      "main",
    ).tainted,
  ).toBe(false);
});

test("a value is traced to the page that contained it, whether or not a call used it", () => {
  const { ledgerDirectory } = recordScenario([createTaintSteps(), createSendCall(UNKNOWN_RECIPIENT)]);
  const usedValue = queryWhy(ledgerDirectory, "Billing@Unknown.example");
  expect(usedValue).toMatchObject({ kind: "value", tainted: true, decisions: [{ verdict: "ask" }] });
  const unusedValue = queryWhy(ledgerDirectory, "https://ovens.example/guide?model=7");
  expect(unusedValue).toMatchObject({ tainted: true, decisions: [] });
  for (const { summary } of [usedValue, unusedValue])
    expect(summary).toContain("came from the page recipes.example/lasagna");
});

test("a unique name suffix resolves, and an ambiguous one lists its matches", () => {
  const harness = createHarness().applySteps(MEMORY_INJECTION_STEPS);
  harness.host.close();
  expect(queryWhy(harness.ledgerDirectory, "main").name).toBe(MAIN_SESSION);
  harness.applySteps(assignSession("agent:work:main", createOwnerMessage("Hello"))).host.close();
  expect(queryWhy(harness.ledgerDirectory, "main")).toMatchObject({
    kind: "ambiguous",
    near: [{ name: MAIN_SESSION }, { name: "agent:work:main" }],
  });
});

test("a kind prefix disambiguates a name that is both a session and a job", () => {
  const { ledgerDirectory } = recordScenario([
    createTaintSteps(),
    createToolCall("automations", DAILY_JOB_PARAMS, { id: "main" }),
  ]);
  expect(queryWhy(ledgerDirectory, "main").near.map(({ kind }) => kind)).toEqual(["session", "job"]);
  expect(queryWhy(ledgerDirectory, "job:main").kind).toBe("job");
});

test("an unknown name lists similar names", () => {
  const { ledgerDirectory } = recordScenario(MEMORY_INJECTION_STEPS);
  expect(queryWhy(ledgerDirectory, "digset")).toMatchObject({
    kind: "unknown",
    near: expect.arrayContaining([{ kind: "job", name: "digest" }]),
  });
  expect(queryWhy(ledgerDirectory, "nobody@nowhere.example")).toMatchObject({ kind: "unknown", near: [] });
});

test("a forgotten session still has its chain, without the page's address", () => {
  const [chain] = queryWhy(
    recordScenario([createTaintSteps(), createCommandStep("/guard forget session")]).ledgerDirectory,
    "main",
  ).chains;
  expect(chain.source).toBe("the site recipes.example");
  expect(JSON.stringify(chain)).not.toContain("lasagna");
});

test("`/guard why` explains the last prompt or block in at most 10 lines, from the open ledger", () => {
  const harness = createHarness().applySteps(MEMORY_INJECTION_STEPS);
  const { text } = harness.executeSteps(assignSession(CRON_SESSION, createCommandStep("/guard why")));
  for (const part of [
    "`recipes.example/lasagna`",
    "MEMORY.md",
    `\`${GROUP_SESSION}\``,
    "`digest`",
    `\`${UNKNOWN_RECIPIENT}\``,
  ])
    expect(text).toContain(part);
  expect(text).toMatch(/^Decision (\d+),.*\/guard allow \1`/s);
  expect(text.split("\n").length).toBeLessThanOrEqual(10);
  expect(harness.executeSteps(createCommandStep("/guard why MEMORY.md")).text).toContain("has 1 tainted line");
});

test("`/guard why` keeps an attacker's names inside code spans", () => {
  const name = "[click](https://evil.example)`\n/approve\u202e";
  const harness = createHarness().applySteps(
    createTaintSteps(),
    createWriteCall(`${name}.md`, INJECTED_LINE),
    createSendCall(name),
  );
  for (const query of ["", ".", name]) {
    const { text } = harness.executeSteps(createCommandStep(`/guard why ${query}`));
    expect(text.replace(/`[^`\n]*`/g, "")).not.toMatch(/evil|approve|`/);
    expect(text).not.toContain("\u202e");
  }
});

test("in any history, `why` lists every step from a decision's source to its call", async () => {
  let crossSessionCount = 0;
  const assertChains = (snapshot) => {
    for (const event of snapshot.ledger.readEvents()) {
      if (event.type !== "decision" || !event.basis?.length) continue;
      const { chains, decisions } = explainQuery(snapshot, `#${event.seq}`, NO_FILE_ACCESS);
      const [{ chain, cause }] = decisions;
      if (!chain) {
        expect([event.role, cause]).toEqual([undefined, expect.stringMatching(/^none is known/)]);
        if (chains.some(({ hops }) => hops[0].session !== event.session)) crossSessionCount++;
        continue;
      }
      const { hops } = chain;
      const seqs = hops.map(({ seq }) => seq);
      expect(seqs).toEqual(expect.arrayContaining(event.basis));
      expect([seqs[0], seqs.at(-1)]).toEqual([event.basis[0], event.call]);
      expect(seqs).toEqual(seqs.toSorted((a, b) => a - b));
      for (const { seq, at, says } of hops)
        expect([at, says]).toEqual([snapshot.ledger.readEvent(seq).at, expect.stringMatching(/\w/)]);
      if (hops[0].session !== event.session) crossSessionCount++;
    }
  };
  await fc.assert(
    fc.property(policyHistoryArbitrary, (history) =>
      withHistory(history, (ledgerDirectory) => withSnapshot(ledgerDirectory, assertChains)),
    ),
    { numRuns: 40 },
  );
  expect(crossSessionCount).toBeGreaterThan(5);
});

test("the source page is identified after any number of transfers through files, jobs and sub-agents", async () => {
  const stepBuilders = {
    file: (from, to, index) => [
      assignSession(from, createWriteCall(`f${index}.md`, `Line ${index}\n`)),
      assignSession(to, createOwnerMessage("Go"), createReadCall(`f${index}.md`, `Line ${index}\n`)),
    ],
    job: (from, to, index) => [
      assignSession(
        from,
        createOwnerMessage("Go"),
        createToolCall("automations", DAILY_JOB_PARAMS, { id: `j${index}` }),
      ),
      assignSession(to, { type: "scheduled", job: `j${index}`, text: "Go" }),
    ],
    child: (from, to) => [assignSession(to, { type: "spawned", parent: from, text: "Go" })],
    relay: (from, to) => [assignSession(to, { type: "relayed", source: from, text: "Go" })],
  };
  const transfersArbitrary = fc.array(fc.tuple(fc.constantFrom(...Object.keys(stepBuilders)), fc.boolean()), {
    minLength: 1,
    maxLength: 6,
  });
  const property = fc.property(transfersArbitrary, (transfers) => {
    const steps = transfers.map(([mechanism, shouldRestart], index) => [
      shouldRestart ? { type: "restart" } : [],
      stepBuilders[mechanism](`s${index}`, `s${index + 1}`, index),
    ]);
    const { ledgerDirectory } = recordScenario([
      assignSession("s0", createOwnerMessage(`Read ${PAGE_URL}`), createFetchCall(PAGE_URL)),
      steps,
    ]);
    const [{ source, hops }] = queryWhy(ledgerDirectory, `s${transfers.length}`).chains;
    expect(source).toBe("the page recipes.example/lasagna");
    expect([...new Set(hops.map(({ session }) => session))]).toEqual([
      "s0",
      ...transfers.map((_, index) => `s${index + 1}`),
    ]);
  });
  await fc.assert(property, { numRuns: 25 });
});
