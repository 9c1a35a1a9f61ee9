import { z } from "zod";
import { getCurrentConfig, type PluginApi } from "../api.ts";
import { type CallEvent, optionalBoolean, optionalString, type RunHookContext } from "../payloads.ts";
import type { HostSettings } from "../settings.ts";
import { hasStoredApprovals, isRestrictive } from "./host-approvals.ts";

const SHELL_TOOL_NAMES: ReadonlySet<string> = new Set(["exec", "bash"]);
export const EMBEDDED_RUNTIMES: ReadonlySet<string> = new Set(["openclaw", "auto", "default"]);
/** `claude-cli`, `google-gemini-cli`, `codex` */
export const EXTERNAL_PROVIDER_PATTERN = /-cli$|^codex$/;
const CONTAINER_BACKENDS: ReadonlySet<string> = new Set(["docker", "podman"]);
const EXEC_HOSTS_BY_KIND = { os: ["auto", "gateway"], host: ["auto", "sandbox"] };

const SessionEntry = z.object({
  execHost: optionalString,
  execNode: optionalString,
  permissionMode: optionalString,
  elevatedLevel: optionalString,
  agentRuntimeOverride: optionalString,
});
type SessionEntry = z.infer<typeof SessionEntry>;

const WorkspaceAuthority = z.object({ sandboxed: optionalBoolean });

const ShellParams = z.object({
  command: z.string(),
  env: z.record(z.string().regex(/^[^=-][^=]*$/), z.string()).nullish(),
  background: z.unknown().optional(),
  host: z.string().nullish(),
  elevated: z.literal(false).nullish(),
  node: z.literal("").nullish(),
  ask: z.literal("off").nullish(),
  security: z.literal("full").nullish(),
});
export type ShellParams = z.infer<typeof ShellParams>;

type ConfinementKind = keyof typeof EXEC_HOSTS_BY_KIND;

/** The confinement that a run's shell calls can have, or why they can have none. */
export type Eligibility = { readonly kind: ConfinementKind } | { readonly kind: "none"; readonly cause: string };

type ModelIdentity = Pick<RunHookContext, "agentId" | "modelProviderId" | "modelId">;
export type RunIdentity = ModelIdentity & Pick<RunHookContext, "sessionKey">;

/** Returns the parameters of `event` if it is a shell call that requests no other host, user or approval. */
export function parseShellCall({ toolName, toolKind, toolCallId, params }: CallEvent): ShellParams | undefined {
  if (!SHELL_TOOL_NAMES.has(toolName) || toolKind !== undefined) return undefined;
  if (toolCallId === undefined) return undefined;
  return ShellParams.safeParse(params).data;
}

/** Whether a command for `execHost` runs where confinement of `kind` applies. */
export function matchesExecHost(kind: ConfinementKind, execHost: string | null | undefined): boolean {
  return EXEC_HOSTS_BY_KIND[kind].includes(execHost ?? "auto");
}

function usesEmbeddedRuntime({ agents, models }: HostSettings, run: ModelIdentity, session: SessionEntry): boolean {
  const { agentId = "main", modelProviderId = "", modelId } = run;
  const provider = models.providers[modelProviderId];
  const modelRuntimes = [`${modelProviderId}/${modelId}`, `${modelProviderId}/*`].flatMap((model) =>
    [agents.entries[agentId], agents.defaults].map((agent) => agent?.models[model]?.agentRuntime.id),
  );
  const runtime = [
    session.agentRuntimeOverride,
    ...modelRuntimes,
    provider?.models?.find(({ id }) => id === modelId)?.agentRuntime.id,
    provider?.agentRuntime.id,
  ].find(Boolean);
  return EMBEDDED_RUNTIMES.has(runtime ?? "auto") && !EXTERNAL_PROVIDER_PATTERN.test(modelProviderId);
}

function assessContainer({ agents, tools }: HostSettings, agentId: string, session: SessionEntry): Eligibility {
  const layers = [agents.entries[agentId]?.sandbox, agents.defaults.sandbox];
  const backend = layers.map((layer) => layer?.backend).find(Boolean) ?? "docker";
  const network = layers.map((layer) => layer?.docker.network).find(Boolean) ?? "none";
  if (!CONTAINER_BACKENDS.has(backend) || network !== "none")
    return { kind: "none", cause: "the host's own sandbox has a network" };
  if (layers.some((layer) => layer?.docker.binds?.length))
    return { kind: "none", cause: "the host's own sandbox mounts other directories" };
  const canElevate = tools.elevated.enabled !== false && Object.keys(tools.elevated.allowFrom).length > 0;
  if (canElevate && (session.elevatedLevel ?? agents.defaults.elevatedDefault) !== "off")
    return { kind: "none", cause: "elevated mode runs commands outside the host's own sandbox" };
  return { kind: "host" };
}

interface SessionFacts {
  readonly session: SessionEntry;
  readonly kind: ConfinementKind;
  readonly stateDirectory: string;
}

/** Reads the host's config, session store and approvals store, so the caller caches the result for the run. */
export function assessEligibility(api: PluginApi, settings: HostSettings, run: RunIdentity): Eligibility {
  const { agentId = "main", sessionKey } = run;
  const session = SessionEntry.parse(api.runtime.agent?.session.getSessionEntry({ agentId, sessionKey }) ?? {});
  const config = getCurrentConfig(api);
  const authority = api.runtime.sandbox?.resolveWorkspaceAuthority({ config, agentId, sessionKey });
  const kind = WorkspaceAuthority.safeParse(authority).data?.sandboxed ? "host" : "os";
  return assessSession(settings, run, { session, kind, stateDirectory: api.runtime.state.resolveStateDir() });
}

/** Assesses the main session with no overrides, for a process that has no access to the host's runtime. */
export function assessDefaultEligibility(settings: HostSettings, stateDirectory: string): Eligibility {
  const { entries, defaults } = settings.agents;
  const kind = (entries.main?.sandbox.mode ?? defaults.sandbox.mode) === "all" ? "host" : "os";
  return assessSession(settings, {}, { session: {}, kind, stateDirectory });
}

function assessSession(
  settings: HostSettings,
  run: ModelIdentity,
  { session, kind, stateDirectory }: SessionFacts,
): Eligibility {
  const { agentId = "main" } = run;
  const exec = { ...settings.tools.exec, ...settings.agents.entries[agentId]?.tools.exec };
  if (!usesEmbeddedRuntime(settings, run, session))
    return { kind: "none", cause: "the agent's runtime rejects rewritten arguments" };
  if (session.execNode || !matchesExecHost(kind, session.execHost ?? exec.host))
    return { kind: "none", cause: "`tools.exec.host` or `/exec` selects another host" };
  if (kind === "host") return assessContainer(settings, agentId, session);
  if (process.platform === "win32") return { kind: "none", cause: "Windows is not supported" };
  const hasApprovals =
    [exec.mode, session.permissionMode].some((mode) => mode !== undefined && mode !== "full") ||
    exec.strictInlineEval === true ||
    isRestrictive(exec) ||
    hasStoredApprovals(stateDirectory, agentId);
  return hasApprovals
    ? { kind: "none", cause: "the host's own exec approvals must see the command that the model wrote" }
    : { kind };
}
