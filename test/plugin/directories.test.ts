import { expect, onTestFinished, test, vi } from "vitest";
import { Guard } from "../../src/guard/guard.ts";
import { MAIN_SESSION } from "../support/fake-host.ts";
import { createFakeHost, createTaintedHost, getVerdict } from "../support/plugin-harness.ts";

const DEFAULTS = { cwd: "/srv/default" };

test.each([
  [{ defaults: DEFAULTS }, {}, "user", "/srv/default"],
  [{ defaults: DEFAULTS, entries: { main: { cwd: "/srv/agent" } } }, {}, "user", "/srv/agent"],
  [{ entries: { main: { cwd: "/srv/agent" } } }, { spawnedCwd: "/srv/spawned" }, "user", "/srv/spawned"],
  [{ defaults: DEFAULTS }, {}, "cron", undefined],
])("with agents %j and session entry %j, a %s run has cwd %s", (agents, entry, trigger, cwd) => {
  const startRun = vi.spyOn(Guard.prototype, "startRun");
  onTestFinished(() => startRun.mockRestore());
  const host = createFakeHost({ agents });
  host.sessions[MAIN_SESSION] = entry;
  host.startRun({ prompt: "Hello", senderIsOwner: true }, { trigger });
  expect(startRun.mock.lastCall[0].cwd).toBe(cwd);
});

test.each([
  [{ sandboxed: true, workspaceAccess: "rw" }, "/workspace", "allow"],
  [{ sandboxed: true, workspaceAccess: "ro" }, "/agent", "allow"],
  [{ sandboxed: true, workspaceAccess: "none" }, "/workspace", "ask"],
  [{ sandboxed: false, workspaceAccess: "rw" }, "/workspace", "ask"],
])("with sandbox %j, a tainted write below %s: %s", (sandbox, mountPoint, verdict) => {
  const host = createTaintedHost();
  host.sandbox = sandbox;
  host.startRunWithMessage("Continue");
  expect(getVerdict(host.fireBeforeToolCall("write", { path: `${mountPoint}/draft.txt`, content: "x" }))).toBe(verdict);
});
