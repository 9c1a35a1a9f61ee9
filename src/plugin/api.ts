export const PLUGIN_ID = "provenance-guard";
/** The path of the plugin's entry in the host's config. */
export const PLUGIN_ENTRY_PATH = ["plugins", "entries", PLUGIN_ID] as const;

export interface OutboundMessage {
  readonly to: string;
  readonly text: string;
  readonly accountId?: string;
  readonly threadId?: string | number;
}

interface OutboundAdapter {
  sendText?(message: OutboundMessage & { readonly cfg: unknown }): Promise<unknown>;
}

export interface RouteQuery {
  readonly cfg: unknown;
  readonly channel: string;
  readonly accountId?: string;
  readonly peer: { readonly kind: "direct" | "group" | "channel"; readonly id: string };
}

export interface CommandResponse {
  readonly text: string;
}

export interface CommandDefinition {
  readonly name: string;
  readonly description: string;
  readonly acceptsArgs: boolean;
  readonly requiredScopes: readonly string[];
  handler(ctx: unknown): CommandResponse | Promise<CommandResponse>;
}

export interface AuditContext {
  readonly config: unknown;
  readonly stateDir: string;
}

export interface AuditFinding {
  readonly checkId: string;
  readonly severity: "info" | "warn" | "critical";
  readonly title: string;
  readonly detail: string;
  readonly remediation?: string;
}

/** The subset of OpenClaw's plugin API that the guard uses. Host payloads are `unknown` until parsed. */
export interface PluginApi {
  readonly registrationMode: string;
  readonly rootDir?: string;
  readonly config: unknown;
  readonly pluginConfig?: unknown;
  readonly logger: { warn(message: string): void; error(message: string): void };
  readonly runtime: {
    readonly state: { resolveStateDir(): string };
    readonly config?: { current(): unknown };
    readonly agent?: {
      readonly session: { getSessionEntry(query: { agentId?: string; sessionKey: string }): unknown };
    };
    readonly sandbox?: {
      resolveWorkspaceAuthority(query: { config: unknown; agentId?: string; sessionKey: string }): unknown;
    };
    readonly channel: {
      readonly outbound: { loadAdapter(channel: string): Promise<OutboundAdapter | undefined> };
      readonly routing?: { resolveAgentRoute(query: RouteQuery): unknown };
    };
  };
  on(
    hook: string,
    handler: (event: unknown, ctx: unknown) => unknown,
    options?: { priority?: number; timeoutMs?: number },
  ): void;
  registerHook(events: string | string[], handler: (event: unknown) => void, options: { name: string }): void;
  registerAgentToolResultMiddleware(
    handler: (event: unknown, ctx: unknown) => unknown,
    options: { runtimes: string[] },
  ): void;
  registerCommand(command: CommandDefinition): void;
  registerSecurityAuditCollector(collector: (ctx: AuditContext) => Promise<AuditFinding[]>): void;
  registerCli<Context>(registrar: (ctx: Context) => Promise<void>, options: { descriptors: object[] }): void;
}

/** Returns the runtime's current config. `api.config` is a snapshot from when the plugin instance was loaded. */
export function getCurrentConfig(api: PluginApi): unknown {
  return api.runtime.config?.current() ?? api.config;
}
