import { expect, test } from "vitest";
import { runCommand } from "../../src/commands/dispatch.ts";
import {
  assignSession,
  createClockStep,
  createExecCall,
  createOwnerMessage,
  createReadCall,
  INJECTED_LINE,
  MEMORY_TEXT,
} from "../support/harness.ts";
import { createSandboxHarness } from "../support/sandbox.ts";

const WORKSPACE = "/home/owner/.openclaw/workspace";
const FILES = { "docs/a.md": "a", "docs/b.md": "b", "node_modules/x/index.js": "" };
const createChangeCall = (changes) => createExecCall("python3 a.py", "", changes);

function requestRestore({ guard }, argument = "", owner = true) {
  const requests = [];
  const restoreFiles = (list) => requests.push(...list);
  const text = runCommand(guard, {
    session: "main",
    args: `restore ${argument}`,
    owner,
    surface: "chat",
    restoreFiles,
  });
  return {
    text,
    files: requests.flatMap(({ paths, replacesExisting }) =>
      paths.map((path) => [path.slice(WORKSPACE.length + 1), replacesExisting]),
    ),
  };
}

test("the owner is told only of deleted files that the session did not create", () => {
  const harness = createSandboxHarness({ files: FILES }).applySteps(createChangeCall({ writes: { "out.txt": "1" } }));
  expect(
    harness.executeSteps(createChangeCall({ deletes: ["out.txt", "node_modules/x/index.js"] })).notice,
  ).toBeUndefined();
  expect(harness.executeSteps(createChangeCall({ deletes: ["docs/a.md"] })).notice).toMatch(
    /1 file: .*docs\/a.md.*\/guard restore/,
  );
});

test("with no path it selects the latest turn's deletions, and with one also overwritten files", () => {
  const harness = createSandboxHarness({ files: FILES });
  harness.applySteps(createChangeCall({ deletes: ["docs/a.md"], writes: { "docs/b.md": "" } }));
  expect(requestRestore(harness).files).toEqual([["docs/a.md", false]]);
  expect(requestRestore(harness, "`docs/`").files.sort()).toEqual([
    ["docs/a.md", false],
    ["docs/b.md", true],
  ]);
  expect(requestRestore(harness, "doc").files).toEqual([]);
  expect(requestRestore(harness, "", false).files).toEqual([]);
  harness.applySteps(createClockStep(8 * 86_400));
  expect(requestRestore(harness).text).toContain("No file");
});

test("a restored file has the labels that it had", () => {
  const harness = createSandboxHarness().applySteps(
    createChangeCall({ writes: { "todo.md": INJECTED_LINE } }),
    createOwnerMessage("Go on"),
    createChangeCall({ deletes: ["todo.md"] }),
    createExecCall("rm -f todo.md"),
  );
  expect(requestRestore(harness, "todo.md").files).toEqual([["todo.md", false]]);
  harness.applySteps(
    { type: "edit", writes: { "todo.md": INJECTED_LINE } },
    assignSession("later", createOwnerMessage("Hi"), createReadCall("todo.md", INJECTED_LINE)),
  );
  expect(harness.isTainted("later")).toBe(true);
});

test("only the memory lines that a sandboxed command added are labelled", () => {
  const harness = createSandboxHarness().applySteps(
    createChangeCall({ writes: { "MEMORY.md": MEMORY_TEXT + INJECTED_LINE } }),
  );
  const readMemory = (session) =>
    harness.applySteps(assignSession(session, createOwnerMessage("Hi", { loads: ["MEMORY.md"] }))).isTainted(session);
  expect(readMemory("before")).toBe(true);
  harness.applySteps({ type: "edit", writes: { "MEMORY.md": MEMORY_TEXT } });
  expect(readMemory("after")).toBe(false);
});
