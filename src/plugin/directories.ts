import { z } from "zod";
import type { RunStart } from "../analysis/host-port.ts";
import { getCurrentConfig, type PluginApi } from "./api.ts";
import { isHistoryCopyRun } from "./histories.ts";
import { resolveHostPath } from "./host.ts";
import { optionalBoolean, optionalString, type RunHookContext } from "./payloads.ts";
import type { HostSettings } from "./settings.ts";

export type RunDirectories = Pick<RunStart, "workspace" | "cwd" | "mounts">;

const SessionEntry = z.object({ spawnedCwd: optionalString });
const WorkspaceAuthority = z.object({ sandboxed: optionalBoolean, workspaceAccess: optionalString });

function resolveCwd(api: PluginApi, settings: HostSettings, ctx: RunHookContext): string | undefined {
  // An isolated job, the memory flush and the self-learning review resolve paths against their workspace.
  if (ctx.trigger === "cron" || isHistoryCopyRun(ctx)) return undefined;
  const { agentId = "main", sessionKey } = ctx;
  const entry = SessionEntry.safeParse(api.runtime.agent?.session.getSessionEntry({ agentId, sessionKey })).data;
  const cwd = entry?.spawnedCwd || settings.agents.entries[agentId]?.cwd || settings.agents.defaults.cwd;
  return cwd ? resolveHostPath(cwd) : undefined;
}

/** Returns the path at which the host's sandbox mounts the workspace, if it does. */
function resolveMountPoint(api: PluginApi, settings: HostSettings, ctx: RunHookContext): string | undefined {
  const { agentId = "main", sessionKey } = ctx;
  const authority = api.runtime.sandbox?.resolveWorkspaceAuthority({
    config: getCurrentConfig(api),
    agentId,
    sessionKey,
  });
  const { sandboxed, workspaceAccess } = WorkspaceAuthority.safeParse(authority).data ?? {};
  if (!sandboxed || workspaceAccess === "none") return undefined;
  if (workspaceAccess === "ro") return "/agent";
  const { entries, defaults } = settings.agents;
  return entries[agentId]?.sandbox.docker.workdir ?? defaults.sandbox.docker.workdir ?? "/workspace";
}

/** Returns the directories against which the host resolves the paths of the run in `ctx`. */
export function resolveDirectories(
  api: PluginApi,
  settings: HostSettings,
  ctx: RunHookContext,
  defaultWorkspace: string,
): RunDirectories {
  const mountPoint = resolveMountPoint(api, settings, ctx);
  return {
    workspace: ctx.workspaceDir,
    cwd: resolveCwd(api, settings, ctx),
    mounts: mountPoint ? { [mountPoint]: ctx.workspaceDir ?? defaultWorkspace } : undefined,
  };
}
