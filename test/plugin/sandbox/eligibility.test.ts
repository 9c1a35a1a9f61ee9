import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { getAdapterRegistry } from "../../../src/plugin/adapter.ts";
import { MAIN_SESSION } from "../../support/fake-host.ts";
import { createPythonCommand, createSandboxHost } from "./harness.ts";

const COMMAND = createPythonCommand("print(1)");
const createAgentConfig = (main) => ({ agents: { entries: { main } } });

function getOfferKind(host, params = {}, event = {}) {
  const { sandbox } = getAdapterRegistry().get(join(host.stateDir, "provenance-guard"));
  const call = { toolName: "exec", params: { command: COMMAND, ...params }, runId: host.run, toolCallId: "1" };
  return sandbox.getOffer({ ...call, ...event })?.kind;
}

function getDatabasePath(host) {
  mkdirSync(join(host.stateDir, "state"));
  return join(host.stateDir, "state/openclaw.sqlite");
}

test.each([
  [{}, "os"],
  [{ tools: { exec: { mode: "full", host: "gateway" } } }, "os"],
  [{ tools: { exec: { host: "node" } } }, undefined],
  [{ tools: { exec: { mode: "allowlist" } } }, undefined],
  [{ tools: { exec: { security: "allowlist" } } }, undefined],
  [{ tools: { exec: { ask: "always" } } }, undefined],
  [{ tools: { exec: { strictInlineEval: true } } }, undefined],
  [createAgentConfig({ tools: { exec: { mode: "ask" } } }), undefined],
  [{ tools: { exec: { mode: "ask" } }, ...createAgentConfig({ tools: { exec: { mode: "full" } } }) }, "os"],
  [{ tools: { exec: { mode: "ask" } }, ...createAgentConfig({ tools: { exec: { host: "auto" } } }) }, undefined],
])("with the host config %j the offer is %s", (config, kind) => {
  expect(getOfferKind(createSandboxHost(config))).toBe(kind);
});

test.each([
  [{ host: "gateway", elevated: false, ask: "off" }, {}, "os"],
  [{ elevated: true }, {}, undefined],
  [{ node: "phone" }, {}, undefined],
  [{ host: "sandbox" }, {}, undefined],
  [{ ask: "always" }, {}, undefined],
  [{ env: { "A=B": "c" } }, {}, undefined],
  [{}, { toolKind: "code_mode_exec" }, undefined],
  [{}, { toolCallId: "tool_search_code:1:exec:1" }, "os"],
  [{}, { runId: "unannounced" }, undefined],
])("with the parameters %j and the event %j the offer is %s", (params, event, kind) => {
  expect(getOfferKind(createSandboxHost(), params, event)).toBe(kind);
});

test.each([{ execHost: "node" }, { permissionMode: "guarded" }, { agentRuntimeOverride: "codex" }])(
  "the session override %j rules the sandbox out, and doctor says so",
  (entry) => {
    const host = createSandboxHost();
    host.sessions[MAIN_SESSION] = entry;
    expect(getOfferKind(host)).toBeUndefined();
    expect(host.runCommand("doctor")).toContain("✗ Sandbox");
  },
);

test.each([
  ["claude-cli", {}],
  ["anthropic", createAgentConfig({ models: { "anthropic/m": { agentRuntime: { id: "claude-cli" } } } })],
])("a run of provider %s on a CLI runtime gets no offer", (modelProviderId, config) => {
  const host = createSandboxHost(config);
  host.startRun({ prompt: "Go on", senderIsOwner: true }, { modelProviderId, modelId: "m" });
  expect(getOfferKind(host)).toBeUndefined();
});

test.each([
  [{ defaults: {}, agents: { other: { security: "deny" } } }, "os"],
  [{ defaults: { ask: "on-miss" } }, undefined],
  [{ agents: { "*": { security: "allowlist" } } }, undefined],
  [{ defaults: { security: "deny" }, agents: { main: { security: "full" } } }, "os"],
])("with the stored approvals %j the offer is %s", (document, kind) => {
  const host = createSandboxHost();
  const database = new DatabaseSync(getDatabasePath(host));
  database.exec("CREATE TABLE exec_approvals_config (config_key TEXT, raw_json TEXT)");
  database.prepare("INSERT INTO exec_approvals_config VALUES ('current', ?)").run(JSON.stringify(document));
  database.close();
  expect(getOfferKind(host)).toBe(kind);
});

test("an unreadable approvals store rules the sandbox out", () => {
  const host = createSandboxHost();
  writeFileSync(getDatabasePath(host), "This is not a database.");
  expect(getOfferKind(host)).toBeUndefined();
});

test.each([
  [{}, false],
  [createAgentConfig({ sandbox: { docker: { network: "bridge" } } }), true],
  [createAgentConfig({ sandbox: { docker: { binds: ["/srv:/srv"] } } }), true],
  [createAgentConfig({ sandbox: { backend: "ssh" } }), true],
  [{ tools: { exec: { host: "gateway" } } }, true],
  [{ tools: { elevated: { allowFrom: { telegram: ["1001"] } } } }, true],
])("in the host's own sandbox with the config %j, inline code asks: %s", (config, asks) => {
  const host = createSandboxHost(config);
  host.sandbox = { sandboxed: true, workspaceAccess: "rw" };
  const expected = asks ? { params: { command: COMMAND }, requireApproval: expect.anything() } : undefined;
  expect(host.fireBeforeToolCall("exec", { command: COMMAND })).toEqual(expected);
});
