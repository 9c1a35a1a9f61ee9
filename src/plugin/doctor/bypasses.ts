import { toCodeSpan } from "../../presentation/escape.ts";
import { getExecutor, type HostSettings, listModels } from "../settings.ts";
import { isLinkUnderstandingEnabled, usesHostedSearch } from "../unobserved.ts";
import type { ConfigChange } from "./config-change.ts";
import { createChange, createDisruptiveChange, type HealthFinding, listAccounts, listAgents } from "./finding.ts";

/** Channels that stream drafts by default. Only Telegram disables streaming when a plugin filters replies. */
const DRAFT_STREAMING_CHANNELS = new Set(["slack", "mattermost", "msteams"]);
/** Plugins that recall text into the prompt from a store whose lines have no labels. */
const MEMORY_RECALL_PLUGINS = ["active-memory", "memory-lancedb", "memory-wiki"];

export function checkExecutor(settings: HostSettings): HealthFinding[] {
  const finding =
    "Code Mode scripts run in Node, which is no sandbox, so each one needs approval in a tainted session.";
  const { codeMode } = settings.tools;
  const isEnabledForAgent = listAgents(settings).some(
    ([, { tools, models }]) => tools.codeMode?.enabled || Object.values(models).some((model) => model.codeMode),
  );
  // `codeMode` defaults to "auto" if absent, but `enabled` defaults to `false` in an explicit object.
  const enabled = codeMode === undefined ? "auto" : (codeMode.enabled ?? false);
  if (!enabled && !isEnabledForAgent) return [];
  const agentFindings = Object.entries(settings.agents.entries)
    .filter(([id, { tools }]) => tools.codeMode?.executor && getExecutor(settings, id) === "node")
    .map(([id]) => ({
      finding,
      fix: createChange(["agents", "entries", id, "tools", "codeMode", "executor"], "quickjs"),
    }));
  if (codeMode?.executor === "quickjs") return agentFindings;
  const fix =
    codeMode === undefined || codeMode.isShorthand
      ? createChange(["tools", "codeMode"], { enabled, executor: "quickjs" })
      : createChange(["tools", "codeMode", "executor"], "quickjs");
  return [{ finding, fix }, ...agentFindings];
}

export function checkUnobservedWebText(settings: HostSettings): HealthFinding[] {
  const findings: HealthFinding[] = [];
  const models = listAgents(settings).flatMap(([, agent]) => listModels(settings, agent));
  const searchModel = models.find((model) => usesHostedSearch(settings, model));
  if (searchModel) {
    findings.push({
      finding: `${toCodeSpan(searchModel)} searches the web with no tool call, so each of its runs is tainted. Set \`tools.web.search.provider\` to a managed provider, or disable search.`,
      fix: createDisruptiveChange(["tools", "web", "search", "enabled"], false),
    });
  }
  if (isLinkUnderstandingEnabled(settings)) {
    findings.push({
      finding: "The host fetches the links in a message with no tool call, so each message with a link taints.",
      fix: createDisruptiveChange(["tools", "links", "enabled"], false),
    });
  }
  return findings;
}

export function checkChannels(settings: HostSettings): HealthFinding[] {
  const findings = listAccounts(settings).flatMap(({ channel, path, isNamed, streaming: { mode } }) => {
    const streamsDrafts =
      channel !== "telegram" && (mode ? mode !== "off" : !isNamed && DRAFT_STREAMING_CHANNELS.has(channel));
    const finding = `Live drafts on ${channel} can show a reply before it is filtered.`;
    return streamsDrafts ? { finding, fix: createChange([...path, "streaming", "mode"], "off") } : [];
  });
  if (!settings.gateway.controlUi.allowExternalEmbedUrls) return findings;
  const finding = "The Control UI loads any page that a reply embeds.";
  return [
    ...findings,
    { finding, fix: createDisruptiveChange(["gateway", "controlUi", "allowExternalEmbedUrls"], false) },
  ];
}

export function checkMemoryPlugins({ plugins: { slots, entries } }: HostSettings): HealthFinding[] {
  const createFinding = (name: string, fix: ConfigChange): HealthFinding => ({
    finding: `${toCodeSpan(name)} puts text in the prompt that has lost its labels.`,
    fix,
  });
  return [
    ...(["memory-core", "none", undefined].includes(slots.memory)
      ? []
      : [createFinding(slots.memory ?? "", createDisruptiveChange(["plugins", "slots", "memory"], "memory-core"))]),
    ...(["legacy", undefined].includes(slots.contextEngine)
      ? []
      : [
          createFinding(
            slots.contextEngine ?? "",
            createDisruptiveChange(["plugins", "slots", "contextEngine"], undefined),
          ),
        ]),
    ...MEMORY_RECALL_PLUGINS.filter((name) => entries[name]?.enabled).map((name) =>
      createFinding(name, createDisruptiveChange(["plugins", "entries", name, "enabled"], false)),
    ),
  ];
}
