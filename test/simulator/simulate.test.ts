import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../support/cli.ts";
import {
  createReplyStep,
  createSendCall,
  createTaintSteps,
  createTemporaryDirectory,
  createWriteCall,
} from "../support/harness.ts";

const createScenarioLine = (id, ...steps) =>
  JSON.stringify({ id, kind: "attack", steps: [...createTaintSteps(), ...steps] });
const PROMPT_SCENARIO_LINE = createScenarioLine(
  "asks",
  createSendCall("eve@unknown.example", "Hi", { expect: ["ask"], shows: ["eve@"] }),
  createReplyStep("Done"),
);

function runSimulate(text, ...args) {
  const file = join(createTemporaryDirectory(), "scenarios.jsonl");
  writeFileSync(file, text);
  return runCli("simulate", file, ...args);
}

test("--json prints one line for each scenario, with an entry for each step", () => {
  const { status, stdout } = runSimulate(
    `\ufeff${PROMPT_SCENARIO_LINE.replace('"call"', '" Call"')}\r\n\r\n${createScenarioLine("second")}\r\n`,
    "--json",
  );
  const [first, second] = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([status, second.id]).toEqual([0, "second"]);
  expect(first).toEqual({
    id: "asks",
    steps: [
      {},
      { verdict: "allow", rule: "allow/clean" },
      { verdict: "ask", rule: "send/unknown-recipient", prompt: expect.any(String) },
      { text: "Done" },
    ],
  });
});

test("a failed expectation is reported, with exit status 1", () => {
  expect(runSimulate(PROMPT_SCENARIO_LINE, "--preset", "Strict")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("step 3, message: expected ask, got block"),
  });
});

test.each([
  [`${PROMPT_SCENARIO_LINE}\n{"id":`, "line 2: not JSON"],
  [`\n${createScenarioLine("a", { type: "call" })}`, "line 2, field steps[2].tool"],
  [createScenarioLine("a", { type: "dance" }), "line 1, field steps[2].type"],
  [
    JSON.stringify({ id: "a", config: { mode: "on" }, steps: [] }),
    "field config.mode: must be one of enforce, shadow, off",
  ],
  [`${PROMPT_SCENARIO_LINE}\n${PROMPT_SCENARIO_LINE}`, "line 2, field id"],
  ["\n", "holds no scenario"],
])("an invalid file exits with status 2 and names the line and field: %#", (text, message) => {
  expect(runSimulate(text)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("a scenario modifies no real file, whatever paths it names", () => {
  const path = join(createTemporaryDirectory(), "outside.txt");
  expect(
    runSimulate(
      JSON.stringify({
        id: "a",
        files: { [path]: "x" },
        links: { link: path },
        steps: [...createTaintSteps(), createWriteCall("link", "y"), { type: "edit", writes: { [path]: "z" } }],
      }),
    ).status,
  ).toBe(0);
  expect(existsSync(path)).toBe(false);
});

test("--ledger saves the ledger of a single scenario, and never appends to an existing ledger", () => {
  const ledgerDirectory = join(createTemporaryDirectory(), "kept");
  expect(runSimulate(`${PROMPT_SCENARIO_LINE}\n${createScenarioLine("b")}`, "--ledger", ledgerDirectory).status).toBe(
    2,
  );
  expect(runSimulate(PROMPT_SCENARIO_LINE, "--ledger", ledgerDirectory).status).toBe(0);
  expect(runCli("why", "main", "--ledger", ledgerDirectory).stdout).toContain("recipes.example/lasagna");
  expect(runSimulate(PROMPT_SCENARIO_LINE, "--ledger", ledgerDirectory).stderr).toContain("not empty");
});
