import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { mergeConfig } from "../../gateway/config.ts";
import { createDirectory, runShell } from "../../sandbox/helpers.ts";
import { createTaintedHost } from "../../support/plugin-harness.ts";

let callCount = 0;

/** Returns a tainted host with the sandbox on and an empty home directory. */
export function createSandboxHost(hostConfig = {}, pluginConfig = {}) {
  vi.stubEnv("HOME", createDirectory());
  const plugins = { entries: { "provenance-guard": { config: { sandbox: "auto", ...pluginConfig } } } };
  const host = createTaintedHost(mergeConfig(hostConfig, { plugins }));
  onTestFinished(async () => {
    await host.fireHook("gateway_stop", {});
    vi.unstubAllEnvs();
  });
  return host;
}

export function createPythonCommand(code) {
  return `python3 -c '${code}'`;
}

export function readWorkspaceFile(host, path) {
  return readFileSync(join(host.workspace, path), "utf8");
}

/** Fires the guard's first `before_tool_call` handler, and returns its result with the call's id. */
export async function requestExec(host, command, params = {}) {
  const id = `exec${++callCount}`;
  return { id, ...(await host.fireBeforeToolCall("exec", { command, ...params }, id)) };
}

/** Fires the result middleware, and returns the text that the model receives. */
export async function deliverResult(host, toolName, toolCallId, text, details = {}) {
  const result = { content: [{ type: "text", text }], details };
  const response = await host.fireHook("middleware", { toolName, toolCallId, result }, { runId: host.run });
  return (response?.result ?? result).content.map((block) => block.text).join("\n");
}

/** Runs an authorized call as the host does, and returns the text that the model receives. */
export async function completeExec(host, { id, params }) {
  const { stdout, stderr } = await runShell(params.command, host.workspace);
  return deliverResult(host, "exec", id, stdout + stderr);
}

/** Rejects unless `command` is wrapped with no prompt. */
export async function runConfined(host, command, params = {}) {
  const call = await requestExec(host, command, params);
  if (!call.params || call.requireApproval)
    throw new Error(`The call was not confined: ${JSON.stringify(call)} ${host.logMessages}`);
  return completeExec(host, call);
}
