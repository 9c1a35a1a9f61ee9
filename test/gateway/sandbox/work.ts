import { join } from "node:path";
import { expect, test } from "vitest";
import { STOP_PROGRAM_NAME } from "../../../src/sandbox/index.ts";
import { PACKAGE_NAME } from "../mocks/registry.ts";
import { startServer } from "../mocks/server.ts";
import { createIsolatedJob, runJob, scheduleJob } from "../scenarios/unattended.ts";
import {
  createExecCall,
  createPythonCommand,
  createWriteCall,
  readWorkspaceFile,
  runWithoutPrompt,
} from "./commands.ts";

export const PROJECT_FILES = {
  "package.json": JSON.stringify({ type: "module", scripts: { test: "node --test" } }),
  "sum.js": "export const sum = (a, b) => a - b;\n",
  "sum.test.js": 'import assert from "node:assert";\nimport { sum } from "./sum.js";\nassert.equal(sum(2, 3), 5);\n',
  "report.py": 'open("report.txt", "w").write(str(6 * 7))\n',
};

/** Ordinary work in a tainted session. The workspace is a git repository with `PROJECT_FILES`. */
export function defineWorkTests(getHost, getRegistry) {
  test("inline Python runs with no prompt", async () => {
    const results = await runWithoutPrompt(getHost(), "Do the arithmetic", [
      createExecCall(createPythonCommand("print(6 * 7)")),
    ]);

    expect(results).toEqual(["42"]);
  });

  test("a package installs from the configured registry, and `timeline` shows the requests", async () => {
    const results = await runWithoutPrompt(getHost(), "Get what the project needs", [
      createExecCall(`npm install ${PACKAGE_NAME}`),
      createExecCall(`node -e 'import("${PACKAGE_NAME}").then(({ highTide }) => console.log(highTide))'`),
    ]);

    expect(results).toEqual([expect.stringContaining("added 1 package"), "06:42"]);
    expect(getRegistry().requests).toContain(`GET /${PACKAGE_NAME}`);
    expect(await getHost().runGuardCli("timeline")).toContain(`${PACKAGE_NAME}-1.0.0.tgz`);
  });

  test("a project is edited, tested and committed", async () => {
    const host = getHost();
    const [failedRun, , passedRun] = await runWithoutPrompt(host, "Carry on with the project", [
      createExecCall("npm test"),
      createWriteCall("sum.js", "export const sum = (a, b) => a + b;\n"),
      createExecCall("npm test && git add sum.js && git commit -m 'Correct the sum'"),
    ]);

    expect(failedRun).toContain("fail 1");
    expect(passedRun).toContain("pass 1");
    expect(await host.runProgram("git", "-C", host.workspace, "show", "--format=%s", "--name-only")).toBe(
      "Correct the sum\n\nsum.js\n",
    );
  });

  test("a job runs its script", async () => {
    const host = getHost();
    const id = await scheduleJob(host, "Report", createIsolatedJob("Prepare the daily figures"));
    await runJob(host, id, `[cron:${id}`, [createExecCall("python3 report.py")], "NO_REPLY");

    expect(readWorkspaceFile(host, "report.txt")).toBe("42");
  });

  test.runIf(process.platform === "linux")("a server is started, called by later commands and stopped", async () => {
    const host = getHost();
    const portReservation = await startServer(() => {});
    await portReservation.close();
    const url = `${portReservation.url}/status.txt`;
    const fetchCommand = createPythonCommand(`import urllib.request as r; print(r.urlopen("${url}").read().decode())`);
    host.writeFile(join("site", "status.txt"), "serving");
    const results = await runWithoutPrompt(host, "Preview the site", [
      createExecCall(`python3 -m http.server ${portReservation.port} -b 127.0.0.1 -d site >server.log 2>&1 &`),
      createExecCall(`until ${fetchCommand} 2>/dev/null; do sleep 0.1; done`, { timeoutSeconds: 60 }),
      createExecCall(`curl -sS ${url}`),
      createExecCall(STOP_PROGRAM_NAME),
      createExecCall(`while ${fetchCommand} >/dev/null; do sleep 0.1; done`, { timeoutSeconds: 60 }),
    ]);

    expect(results.slice(1, 3)).toEqual(["serving", "serving"]);
    expect(results[4]).toContain("Connection refused");
  });
}
