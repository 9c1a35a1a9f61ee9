import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { UsageError } from "../../src/cli/action.ts";
import type { FakeHost } from "../../test/support/fake-host.ts";

/** The guard cannot describe `eval` of a variable, so it confines the command. It changes one file. */
const COMMAND = 'code="echo $$ >output"; eval "$(echo "$code")"';
const PAGE_URL = "https://recipes.example/lasagna";

let callCount = 0;

export async function runShell(command: string, cwd: string): Promise<string> {
  return (await promisify(execFile)("/bin/sh", ["-c", command], { cwd })).stdout;
}

/** Starts a turn that fetches a page, so that its commands need the sandbox. */
export function startTaintedTurn(host: FakeHost): void {
  host.startRunWithMessage(`Summarize ${PAGE_URL}`);
  host.callTool("web_fetch", { url: PAGE_URL }, "Bake for 45 minutes.");
}

/** Runs `COMMAND` as a Gateway does: every hook before the call, the wrapped command, and the hooks for its result. */
export async function runThroughPlugin(host: FakeHost): Promise<void> {
  const call = { toolName: "exec", toolCallId: `exec${++callCount}`, params: { command: COMMAND }, runId: host.run };
  const ctx = { runId: host.run, sessionKey: host.session };
  const [hookResult] = await Promise.all(host.fireAll("before_tool_call", call, ctx));
  const { params } = (hookResult ?? {}) as { params?: { command: string } };
  if (!params || params.command === COMMAND) {
    throw new UsageError(`The command was not confined. /guard doctor reports:\n${await host.runCommand("doctor")}`);
  }
  const result = { content: [{ type: "text", text: await runShell(params.command, host.workspace) }] };
  await host.fireHook("middleware", { ...call, result }, ctx);
  await host.fireHook("after_tool_call", { ...call, params, result }, ctx);
}

/** Starts the library alone, with the workspace's protected paths as a precomputed list. It needs `ripgrep`. */
export async function startLibrary(workspace: string): Promise<AsyncDisposable> {
  const filesystem = {
    allowWrite: [workspace],
    denyRead: [join(workspace, ".env")],
    denyWrite: ["AGENTS.md", ".git/hooks", ".git/config"].map((path) => join(workspace, path)),
  };
  try {
    await SandboxManager.initialize({
      network: { allowedDomains: [], deniedDomains: [], tlsTerminate: {} },
      filesystem,
    });
  } catch (cause) {
    throw new UsageError(`The reference could not start: ${(cause as Error).message}`, { cause });
  }
  return { [Symbol.asyncDispose]: () => SandboxManager.reset() };
}

export async function runThroughLibrary(workspace: string): Promise<void> {
  await runShell(await SandboxManager.wrapWithSandbox(COMMAND), workspace);
  SandboxManager.cleanupAfterCommand();
}
