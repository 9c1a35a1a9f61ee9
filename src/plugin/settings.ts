import { z } from "zod";
import { PLUGIN_ID } from "./api.ts";
import { lenientOptional, optionalBoolean, optionalString, optionalStrings, optionalUnknown } from "./payloads.ts";

/** Returns the schema of a config section. A missing section is parsed as `{}`. */
function defineSection<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  return z.preprocess((value) => (typeof value === "object" && value !== null ? value : {}), z.object(shape));
}

function defineRecord<Entry extends z.ZodType>(entry: Entry): z.ZodType<Record<string, z.infer<Entry>>> {
  return z.record(z.string(), entry).catch({});
}

const optionalIds = lenientOptional(z.array(z.coerce.string()));
const optionalNumber = lenientOptional(z.number());

/** `true`, `false` and `"auto"` are short for `{ enabled }`. */
const CodeMode = lenientOptional(
  z.preprocess(
    (value) => (typeof value === "object" ? value : { enabled: value, isShorthand: true }),
    z.object({
      enabled: lenientOptional(z.union([z.boolean(), z.string()])),
      executor: optionalString,
      isShorthand: optionalBoolean,
    }),
  ),
);

const FileTools = defineSection({ workspaceOnly: optionalBoolean });

const runtimeFields = { agentRuntime: defineSection({ id: optionalString }) };

const endpointFields = { api: optionalString, baseUrl: optionalString };

const Exec = defineSection({
  host: optionalString,
  mode: optionalString,
  security: optionalString,
  ask: optionalString,
  strictInlineEval: optionalBoolean,
});

const agentFields = {
  workspace: optionalString,
  cwd: optionalString,
  sandbox: defineSection({
    mode: optionalString,
    backend: optionalString,
    docker: defineSection({ workdir: optionalString, network: optionalString, binds: optionalStrings }),
  }),
  model: z.preprocess(
    (value) => (typeof value === "string" ? { primary: value } : value),
    defineSection({ primary: optionalString, fallbacks: optionalStrings }),
  ),
  models: defineRecord(defineSection({ ...runtimeFields, alias: optionalString, codeMode: optionalBoolean })),
  tools: defineSection({ codeMode: CodeMode, exec: Exec, fs: FileTools }),
};

const accountFields = {
  enabled: optionalBoolean,
  allowFrom: optionalIds,
  groupAllowFrom: optionalIds,
  dm: defineSection({ allowFrom: optionalIds }),
  defaultTo: optionalString,
  dmPolicy: optionalString,
  groupPolicy: optionalString,
  selfChatMode: optionalBoolean,
  streaming: defineSection({ mode: optionalString }),
  execApprovals: defineSection({ enabled: optionalUnknown, approvers: optionalIds }),
};

/** The subset of `openclaw.json` that the guard reads. */
export const HostSettings = defineSection({
  gateway: defineSection({
    port: optionalNumber,
    auth: defineSection({ token: optionalString, password: optionalString }),
    reload: defineSection({ mode: optionalString }),
    controlUi: defineSection({ allowExternalEmbedUrls: optionalBoolean }),
  }),
  commands: defineSection({ ownerAllowFrom: optionalIds, allowFrom: defineRecord(optionalIds) }),
  approvals: defineSection({
    plugin: defineSection({
      enabled: optionalBoolean,
      targets: lenientOptional(z.array(z.looseObject({ channel: z.string(), to: z.coerce.string() }))),
    }),
  }),
  agents: defineSection({
    defaults: defineSection({ ...agentFields, timeoutSeconds: optionalNumber, elevatedDefault: optionalString }),
    entries: defineRecord(defineSection(agentFields)),
  }),
  models: defineSection({
    providers: defineRecord(
      defineSection({
        ...runtimeFields,
        ...endpointFields,
        models: lenientOptional(z.array(defineSection({ ...runtimeFields, ...endpointFields, id: optionalString }))),
      }),
    ),
  }),
  tools: defineSection({
    codeMode: CodeMode,
    exec: Exec,
    fs: FileTools,
    elevated: defineSection({ enabled: optionalBoolean, allowFrom: defineRecord(z.unknown()) }),
    web: defineSection({
      search: defineSection({
        enabled: optionalBoolean,
        provider: optionalString,
        openaiCodex: defineSection({ enabled: optionalBoolean }),
      }),
    }),
    links: defineSection({ enabled: optionalBoolean, models: lenientOptional(z.array(z.unknown())) }),
    toolSearch: lenientOptional(z.union([z.boolean(), z.object({ enabled: optionalBoolean, mode: optionalString })])),
  }),
  acp: defineSection({ enabled: optionalBoolean, allowedAgents: optionalStrings }),
  hooks: defineSection({
    internal: lenientOptional(
      z.object({ enabled: optionalBoolean, entries: defineRecord(defineSection({ enabled: optionalBoolean })) }),
    ),
  }),
  channels: defineRecord(defineSection({ ...accountFields, accounts: defineRecord(defineSection(accountFields)) })),
  plugins: defineSection({
    enabled: optionalBoolean,
    allow: optionalStrings,
    deny: optionalStrings,
    slots: defineSection({ memory: optionalString, contextEngine: optionalString }),
    entries: defineRecord(
      defineSection({
        enabled: optionalBoolean,
        config: optionalUnknown,
        hooks: defineSection({ allowConversationAccess: optionalBoolean }),
      }),
    ),
  }),
});
export type HostSettings = z.infer<typeof HostSettings>;
type Agent = HostSettings["agents"]["entries"][string];

/** Returns the owner addresses, without wildcard entries, which the host ignores. */
export function listOwners(settings: HostSettings): string[] {
  return (settings.commands.ownerAllowFrom ?? []).filter((owner) => !owner.endsWith("*"));
}

/** Whether the host fires the hooks that show the plugin each run's messages. */
export function hasConversationAccess(settings: HostSettings): boolean {
  return settings.plugins.entries[PLUGIN_ID]?.hooks.allowConversationAccess === true;
}

/** Returns an agent's primary and fallback models as `PROVIDER/MODEL`, with aliases resolved. */
export function listModels({ agents: { defaults } }: HostSettings, entry: Agent = defaults): string[] {
  const { primary = defaults.model.primary, fallbacks = defaults.model.fallbacks ?? [] } = entry.model;
  const catalog = Object.entries({ ...defaults.models, ...entry.models });
  return [primary, ...fallbacks]
    .filter((name) => name !== undefined)
    .map((name) => catalog.find(([, { alias }]) => alias === name)?.[0] ?? name);
}

export function getExecutor(settings: HostSettings, agentId = "main"): "quickjs" | "node" {
  const executor = settings.agents.entries[agentId]?.tools.codeMode?.executor ?? settings.tools.codeMode?.executor;
  return executor === "quickjs" ? "quickjs" : "node";
}

/** Whether the host may save a session's last messages to memory when it is reset. */
export function savesMemoryOnReset({ hooks: { internal } }: HostSettings): boolean {
  return internal !== undefined && internal.enabled !== false && internal.entries["session-memory"]?.enabled !== false;
}

export const MIN_PROMPT_TIMEOUT_SECONDS = 120;
/** The host may abort a run that makes no progress for 300 seconds. */
const MAX_PROMPT_TIMEOUT_SECONDS = 240;

/** Returns half of the run timeout, within the limits above. A run timeout of 0 is unlimited, and the default is 48 hours. */
export function getPromptTimeoutSeconds({ agents }: HostSettings): number {
  const halfRunTimeout = Math.floor((agents.defaults.timeoutSeconds || Number.POSITIVE_INFINITY) / 2);
  return Math.max(MIN_PROMPT_TIMEOUT_SECONDS, Math.min(MAX_PROMPT_TIMEOUT_SECONDS, halfRunTimeout));
}
