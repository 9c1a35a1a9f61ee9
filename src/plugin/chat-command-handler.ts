import type { HealthCheck } from "../analysis/host-port.ts";
import type { RestoreRequest } from "../analysis/sandbox-port.ts";
import { runCommand } from "../commands/dispatch.ts";
import type { OpenClawAdapter } from "./adapter.ts";
import type { CommandResponse, PluginApi } from "./api.ts";
import { toChatCommand } from "./command.ts";
import { runConfigChecks, runObservationChecks } from "./doctor/checks.ts";
import { checkFileSystem } from "./doctor/file-system.ts";
import { checkSandbox } from "./doctor/sandbox.ts";
import { getLedgerDirectory } from "./host.ts";
import type { CommandHookContext } from "./payloads.ts";
import { assessEligibility } from "./sandbox/eligibility.ts";
import { restoreFiles } from "./sandbox/restore.ts";

const DOCTOR_PATTERN = /^\s*doctor\b/i;
const DEFAULT_SESSION = "agent:main:main";

/** Answers `/guard`. It is synchronous unless the sandbox is involved. */
export function handleChatCommand(
  api: PluginApi,
  adapter: OpenClawAdapter,
  ctx: CommandHookContext,
): CommandResponse | Promise<CommandResponse> {
  const { guard, sandbox, replies, hookMonitor } = adapter;
  const { launcher } = sandbox;
  const { settings, isSandboxEnabled } = adapter.refreshConfig(api);
  const command = toChatCommand(ctx);
  const sessionKey = command.session || DEFAULT_SESSION;
  const run = { sessionKey, agentId: sessionKey.split(":")[1] };
  const eligibility = isSandboxEnabled && command.owner ? assessEligibility(api, settings, run) : undefined;
  const createResponse = (text: string): CommandResponse => {
    replies.markCommandOutput(text);
    return { text };
  };
  const execute = (): CommandResponse | Promise<CommandResponse> => {
    const observations = { missingHooks: hookMonitor.missingHooks, rewrite: adapter.calls.rewrites.latestRewrite };
    const checks: HealthCheck[] = [
      ...runConfigChecks(settings),
      ...runObservationChecks(settings, observations),
      ...checkFileSystem(getLedgerDirectory(api)),
    ];
    if (eligibility) checks.push(...checkSandbox(eligibility, launcher.probeResult));
    let requests: readonly RestoreRequest[] = [];
    const text = runCommand(guard, { ...command, checks, restoreFiles: (selected) => (requests = selected) });
    if (requests.length === 0) return createResponse(text);
    return restoreFiles(guard, launcher.checkpointStore, requests).then(createResponse);
  };
  if (eligibility?.kind === "os" && DOCTOR_PATTERN.test(command.args)) return launcher.probe(true).then(execute);
  return sandbox.runSynchronized(execute);
}
