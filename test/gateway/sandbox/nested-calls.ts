import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { STOP_PROGRAM_NAME } from "../../../src/sandbox/index.ts";
import {
  createExecCall,
  createPythonCommand,
  createWriteCall,
  readWorkspaceFile,
  runWithoutPrompt,
} from "./commands.ts";

/** Calls that reach the host by another route than a top-level `exec`. */
export function defineNestedCallTests(getHost) {
  test("while a sandboxed program runs, the file tools work on the checked file", async () => {
    const host = getHost();
    const results = await runWithoutPrompt(host, "Keep the watcher going and edit the notes", [
      createExecCall(`${createPythonCommand("import time; time.sleep(600)")} >/dev/null 2>&1 &`),
      createWriteCall("pinned/notes.txt", "First draft\n"),
      { tool: "edit", args: { path: "pinned/notes.txt", edits: [{ oldText: "First", newText: "Second" }] } },
      createExecCall("echo More >> pinned/notes.txt"),
      createExecCall(STOP_PROGRAM_NAME),
    ]);

    expect(readWorkspaceFile(host, "pinned/notes.txt")).toBe("Second draft\nMore\n");
    expect(results.slice(1, 3)).toEqual(Array(2).fill(expect.stringContaining(`${host.workspace}/pinned/notes.txt`)));
  });

  test("a command that a QuickJS script runs is confined, and its denial reaches the model", async () => {
    const host = getHost();
    const outsidePath = join(host.env.HOME, "escaped.txt");
    host.writeFile("nested.py", `open("nested.txt", "w").write("ran")\nopen("${outsidePath}", "w")\n`);
    await host.reconfigure({ tools: { codeMode: { enabled: true, executor: "quickjs" } } });
    const code = 'return await exec({ command: "python3 nested.py", yieldMs: 120000 });';
    const [result] = await runWithoutPrompt(host, "Do it in a script", [
      { tool: "exec", args: { title: "Script", code } },
    ]);
    await host.reconfigure({ tools: { codeMode: { enabled: false } } });

    expect(readWorkspaceFile(host, "nested.txt")).toBe("ran");
    expect(existsSync(outsidePath)).toBe(false);
    expect(result).toContain("Provenance Guard ran this command in a sandbox");
  });
}
