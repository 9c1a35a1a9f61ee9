import { PLUGIN_ENTRY_PATH } from "../api.ts";
import { type CallRewrite, formatRewrite } from "../rewrite-monitor.ts";
import { type HostSettings, hasConversationAccess } from "../settings.ts";
import { checkChannels, checkExecutor, checkMemoryPlugins, checkUnobservedWebText } from "./bypasses.ts";
import { createChange, type DoctorCheck, type HealthFinding, toDoctorChecks } from "./finding.ts";
import { checkApprovers, checkOwner, checkPromptDelivery, checkTimeouts } from "./prompts.ts";
import { checkRuntimes } from "./runtimes.ts";

/** What the plugin has observed since the Gateway started. */
export interface HostObservations {
  /** Hooks that the host did not fire. */
  readonly missingHooks: readonly string[];
  readonly rewrite?: CallRewrite;
}

function checkConversationAccess(settings: HostSettings): HealthFinding[] {
  const finding =
    "The host does not show the guard your messages, so nothing is attested and every session is tainted.";
  return hasConversationAccess(settings)
    ? []
    : [{ finding, fix: createChange([...PLUGIN_ENTRY_PATH, "hooks", "allowConversationAccess"], true) }];
}

function checkHooks(settings: HostSettings, { missingHooks }: HostObservations): HealthFinding[] {
  // Without conversation access the host omits `before_agent_run`, which `checkConversationAccess` reports.
  const unexpectedlyMissingHooks = missingHooks.filter(
    (hook) => hook !== "before_agent_run" || hasConversationAccess(settings),
  );
  return unexpectedlyMissingHooks.map((hook) => ({
    finding: `A tool ran without the host's \`${hook}\` hook.`,
    fix: "`openclaw gateway restart`",
  }));
}

function checkRewrites({ rewrite }: HostObservations): HealthFinding[] {
  if (!rewrite) return [];
  const [pluginId = "", otherPluginId] = rewrite.pluginIds;
  const argument = otherPluginId === undefined && /^[\w@/.-]+$/.test(pluginId) ? pluginId : "ID";
  const finding = `${formatRewrite(rewrite)} Commands ask instead of running in the sandbox until the Gateway restarts.`;
  return [{ finding, fix: `\`openclaw plugins disable ${argument}\`` }];
}

const CONFIG_CHECKS: Record<string, (settings: HostSettings) => HealthFinding[]> = {
  "An owner is configured": checkOwner,
  "Prompts reach the owner": checkPromptDelivery,
  "Only the owner can answer": checkApprovers,
  "Conversation access": checkConversationAccess,
  "Runs outlast a prompt": checkTimeouts,
  "Code Mode executor": checkExecutor,
  Runtimes: checkRuntimes,
  "Web text is observed": checkUnobservedWebText,
  "Channel settings": checkChannels,
  "Memory plugins": checkMemoryPlugins,
};

/** Runs the checks that read only the host's config. Returns one entry per passing check and one per finding. */
export function runConfigChecks(settings: HostSettings): DoctorCheck[] {
  return Object.entries(CONFIG_CHECKS).flatMap(([name, check]) => toDoctorChecks(name, check(settings)));
}

/** Runs the checks that are possible only inside the Gateway. */
export function runObservationChecks(settings: HostSettings, observations: HostObservations): DoctorCheck[] {
  return [
    ...toDoctorChecks("Hooks arrive", checkHooks(settings, observations)),
    ...toDoctorChecks("Calls run as checked", checkRewrites(observations)),
  ];
}
