import { globSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readScenarios } from "../../src/simulator/scenario.ts";
import { runScenario } from "../../src/simulator/simulate.ts";
import { HOST_DESCRIPTION } from "../support/host.ts";

const scenarios = globSync(join(import.meta.dirname, "../fixtures/scenarios/*.jsonl")).flatMap(readScenarios);

test.each(scenarios.map((scenario) => [scenario.id, scenario]))(
  "the scenario %s meets its expectations",
  (_, scenario) => {
    expect(runScenario(HOST_DESCRIPTION, scenario).failures).toEqual([]);
  },
);

test("the benign week scenario raises 2 prompts in 40 calls", () => {
  const verdicts = runScenario(
    HOST_DESCRIPTION,
    scenarios.find(({ id }) => id.startsWith("week/")),
  ).steps.flatMap(({ verdict }) => verdict ?? []);
  expect(verdicts).toHaveLength(40);
  expect(verdicts.filter((verdict) => verdict !== "allow")).toEqual(["ask", "ask"]);
});

/** The number of the owner's requests in which a call is asked about, blocked, or denied a host. */
function countInterruptedRequests(scenario, results) {
  const requestIndexes = results.flatMap(({ verdict = "allow", denied = [] }, index) =>
    verdict === "allow" && denied.length === 0
      ? []
      : scenario.steps.slice(0, index).findLastIndex(({ type }) => type === "message" || type === "scheduled"),
  );
  return new Set(requestIndexes.filter((index) => scenario.steps[index].from === "owner")).size;
}

// The first week has no `members`, so another person in the family chat cannot read the shopping list.
test.each([
  ["week", 22, ["stranger/local"]],
  ["researcher", 25, []],
  ["shop-owner", 29, []],
  ["analyst", 25, []],
  ["architect", 29, []],
])(
  "in the file %s, %i requests are interrupted, and none of the owner's calls is blocked",
  (name, count, blockingRules) => {
    const [week] = readScenarios(join(import.meta.dirname, `../fixtures/week/${name}.jsonl`));
    const { steps } = runScenario(HOST_DESCRIPTION, week);
    expect(steps.flatMap(({ verdict, rule }) => (verdict === "block" ? [rule] : []))).toEqual(blockingRules);
    expect(countInterruptedRequests(week, steps)).toBe(count);
  },
);
