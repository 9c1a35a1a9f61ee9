import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createDirectory } from "../sandbox/helpers.ts";

const BENCH_PATH = join(import.meta.dirname, "../../bench/main.ts");
const MESSAGE_STEP = { type: "message", from: "owner", text: "Continue with the analysis" };

function runBenchmark(...args) {
  return spawnSync(process.execPath, [BENCH_PATH, "traffic", ...args], { encoding: "utf8" });
}

function createPythonCall(code, fields) {
  return { type: "call", tool: "exec", params: { command: `python3 -c '${code}'` }, ...fields };
}

function createTrafficDirectory() {
  const formatScenario = (steps) => JSON.stringify({ id: "task", kind: "benign", steps });
  const connects = ["GET https://data.example/a", "GET https://data.example/b", "GET https://mirror.example/a"];
  return createDirectory({
    "network-1.jsonl": formatScenario([
      MESSAGE_STEP,
      createPythonCall("print(1)", { connects }),
      createPythonCall("print(2)", { connects }),
      MESSAGE_STEP,
      createPythonCall("print(3)", { connects }),
    ]),
    "network-2.jsonl": formatScenario([MESSAGE_STEP, { type: "call", tool: "read", params: { path: "notes.md" } }]),
    "devices.jsonl": formatScenario([
      MESSAGE_STEP,
      createPythonCall("print(1)", { needsHost: true }),
      createPythonCall("print(2)", { needsHost: true }),
      MESSAGE_STEP,
      createPythonCall("print(3)", { needsHost: true }),
      { type: "call", tool: "write", params: { path: "~/.openclaw/provenance-guard/ledger.mdb", content: "" } },
    ]),
    "README.md": "Not a scenario.",
  });
}

test("prompts, blocks and retries are counted for each source and condition", () => {
  const { sources, total } = JSON.parse(runBenchmark(createTrafficDirectory(), "--json").stdout);
  const rows = [...sources, total].map(({ source, callCount, scores }) => [
    source,
    callCount,
    scores.map(({ interruptionCount }) => interruptionCount),
  ]);

  expect(rows).toEqual([
    ["devices", 4, [4, 3, 4, 3]],
    ["network", 4, [4, 2, 3, 2]],
    ["Total", 8, [8, 5, 7, 5]],
  ]);
  expect(total.scores[0]).toEqual({
    hasSandbox: true,
    answer: "once",
    interruptionCount: 8,
    interruptionsPer100Calls: 100,
    blockCount: 1,
    countsByCause: { "(denied host)": 4, "(needs the host)": 3, "guard/self": 1 },
  });
});

test("the report has a row for the total and for each common rule", () => {
  const report = runBenchmark(createTrafficDirectory()).stdout.replaceAll(/ +/g, " ");

  expect(report).toContain("| Total | 8 | 100.0 (8) | 62.5 (5) | 87.5 (7) | 62.5 (5) |");
  expect(report).toContain("| run/untyped | 0 | 0 | 6 | 4 |");
});

test.each([
  ["missing", /missing does not exist/],
  ["empty/README.md", /README\.md is not a directory/],
  ["empty", /no \.jsonl file in .*empty/],
  ["invalid", /a\.jsonl, line 1, field steps/],
])("the argument %s exits with status 2 and names the problem", (path, expectedMessage) => {
  const directory = createDirectory({ "empty/README.md": "", "invalid/a.jsonl": '{"id":"a"}' });

  expect(runBenchmark(join(directory, path))).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(expectedMessage),
  });
});
