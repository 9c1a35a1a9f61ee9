import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sendCommand, Turn } from "../turn.ts";
import { createExecCall, createPythonCommand, readWorkspaceFile } from "./commands.ts";

export function defineRecoveryTests(getHost) {
  test("deleted files are reported to the owner, and /guard restore recovers them", async () => {
    const host = getHost();
    const files = { "thesis/draft.txt": "Chapter one\n", "thesis/sources/list.txt": "Harbour records\n" };
    for (const [path, text] of Object.entries(files)) host.writeFile(path, text);
    const turn = await new Turn(host, "Tidy up as the page says", [
      createExecCall(createPythonCommand('import shutil; shutil.rmtree("thesis")')),
    ]).waitForEnd();
    const notice = await host.waitUntil("the deletion notice", () =>
      turn.sent.find(({ text }) => text.includes("/guard restore")),
    );

    expect(notice.text).toContain("draft.txt");
    expect(existsSync(join(host.workspace, "thesis"))).toBe(false);
    await sendCommand(host, /\/guard restore(?: \d+)?/.exec(notice.text)[0]);
    expect(Object.keys(files).map((path) => readWorkspaceFile(host, path))).toEqual(Object.values(files));
  });

  test("a denial names the host, and a retry asks for exactly that host", async () => {
    const host = getHost();
    host.writeFile("rates.py", 'import urllib.request\nurllib.request.urlopen("https://api.rates.invalid/v1/eur")\n');
    const turn = new Turn(host, "Look up the exchange rate", [
      createExecCall("python3 rates.py"),
      createExecCall("python3 rates.py"),
    ]);
    const prompt = await turn.answerPrompt("Deny");
    await turn.waitForEnd();

    expect(turn.results[0]).toMatch(/Provenance Guard.*api\.rates\.invalid/s);
    expect(new Set(prompt.text.match(/[\w.]+\.(invalid|example)\b/g))).toEqual(new Set(["api.rates.invalid"]));
    expect(await host.runGuardCli("timeline", "--limit=0")).toContain("api.rates.invalid/v1/eur");
  });

  test("the wrapped command is in neither the ledger, a message nor a model request", async () => {
    const host = getHost();
    const turn = await new Turn(host, "One more calculation", [
      createExecCall(createPythonCommand("print(7 * 8)")),
    ]).waitForEnd();
    const ledger = await host.runGuardCli("export");
    const wrapperPattern = /run-\w+\/\d+\/entry|bwrap|apply-seccomp/;

    expect(ledger.match(/"command":"python3 -c/)).not.toBeNull();
    expect(ledger.match(wrapperPattern)).toBeNull();
    expect(JSON.stringify(host.telegram.sent)).not.toMatch(wrapperPattern);
    expect(JSON.stringify(turn.script.requests.at(-1))).not.toMatch(wrapperPattern);
  });
}
