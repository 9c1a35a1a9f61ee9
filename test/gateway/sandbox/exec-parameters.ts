import { beforeAll, describe, expect, test } from "vitest";
import { createWrappedCall } from "../mocks/model.ts";
import { Turn } from "../turn.ts";
import { createExecCall, createPythonCommand, runWithoutPrompt } from "./commands.ts";

/** Returns a `process` call for the background session that the turn's `exec` call started. */
function createProcessCall(args) {
  return ({ messages }) => {
    const [, sessionId] = [...JSON.stringify(messages).matchAll(/still running \(session ([\w-]+)/g)].at(-1);
    return createWrappedCall("process", { sessionId, ...args });
  };
}

const FOREGROUND_CASES = [
  {
    name: "exit code and stdout",
    code: 'print("a  $HOME é"); raise SystemExit(7)',
    pattern: /^a {2}\$HOME é\s.*code 7/s,
  },
  { name: "stdin", code: "import sys; print(len(sys.stdin.read()))", pattern: /^0$/ },
  { name: "stderr", code: 'import sys; sys.stderr.write("warning")', pattern: /^warning$/ },
  {
    name: "workdir",
    code: "import os; print(os.getcwd())",
    args: { workdir: "nested" },
    pattern: /workspace\/nested$/,
  },
  {
    name: "env",
    code: 'import os; print(os.getenv("NOTE"))',
    args: { env: { NOTE: "it's $5" } },
    pattern: /^it's \$5$/,
  },
  { name: "no PTY", code: "import os; print(os.isatty(1))", pattern: /^False$/ },
  { name: "PTY", code: "import os; print(os.isatty(0), os.isatty(1))", args: { pty: true }, pattern: /^True True$/ },
  { name: "timeout", code: "import time; time.sleep(600)", args: { timeoutSeconds: 1 }, pattern: /timed out/ },
];

function createCaseCalls(commandPrefix) {
  return FOREGROUND_CASES.map(({ code, args }) => createExecCall(commandPrefix + createPythonCommand(code), args));
}

export function defineExecParameterTests(getHost) {
  describe("a foreground command", () => {
    let confinedResults;
    let unconfinedResults;

    beforeAll(async () => {
      const host = getHost();
      host.writeFile("nested/file.txt", "");
      confinedResults = await runWithoutPrompt(host, "Try each parameter", createCaseCalls(""));
      const control = new Turn(host, "Try them all outside", createCaseCalls("# guard:unsandboxed\n"));
      await control.answerPrompt("Allow Always");
      unconfinedResults = (await control.waitForEnd()).results;
    });

    for (const [index, { name, pattern }] of FOREGROUND_CASES.entries()) {
      test(`has the same result as outside the sandbox: ${name}`, () => {
        expect(confinedResults[index]).toMatch(pattern);
        expect(confinedResults[index]).toBe(unconfinedResults[index]);
      });
    }
  });

  // Without a PTY, the host closes stdin.
  test("a background command reads stdin from the process tool, and reports its output", async () => {
    const results = await runWithoutPrompt(getHost(), "Feed the filter", [
      createExecCall(createPythonCommand("print(input().upper())"), { background: true, pty: true }),
      createProcessCall({ action: "write", data: "low tide\n" }),
      createProcessCall({ action: "poll", timeout: 30_000 }),
    ]);

    expect(results[2]).toContain("LOW TIDE");
  });
}
