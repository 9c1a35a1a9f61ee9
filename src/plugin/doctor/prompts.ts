import { toCodeSpan } from "../../presentation/escape.ts";
import { formatAddress, normalizeAddress, splitAddress } from "../address.ts";
import { type HostSettings, listOwners, MIN_PROMPT_TIMEOUT_SECONDS } from "../settings.ts";
import { type ConfigChange, formatChangeCommand } from "./config-change.ts";
import { createChange, createDisruptiveChange, type HealthFinding, listAccounts } from "./finding.ts";

/** On these channels only a list of approvers, by default the owners, can answer. Elsewhere any allowed sender can. */
const APPROVER_LIST_CHANNELS = new Set(["telegram", "discord"]);

/** On these channels a non-empty `allowFrom` (on Matrix, `dm.allowFrom`) lists the approvers, whatever `commands` says. */
const ALLOW_FROM_APPROVERS = new Set(["whatsapp", "signal", "imessage", "slack", "matrix", "googlechat", "msteams"]);
/** On these channels a user in `defaultTo` is an approver too. */
const DEFAULT_TO_APPROVERS = new Set(["signal", "slack", "googlechat", "msteams"]);
const GROUP_TARGET_PATTERN = /^(?:#|spaces\/|(?:channel|group|conversation):)/;
const RECOMMENDED_RUN_TIMEOUT_SECONDS = MIN_PROMPT_TIMEOUT_SECONDS * 5;

export function listChannelOwners(settings: HostSettings, channel: string): string[] {
  const owners = listOwners(settings).map(splitAddress);
  return owners.filter((owner) => (owner.channel ?? channel) === channel).map(({ to }) => to);
}

function filterNonOwners(settings: HostSettings, channel: string, ids: readonly string[] = []): string[] {
  const normalizeId = (id: string): string => normalizeAddress(formatAddress(channel, id) ?? id);
  const owners = listChannelOwners(settings, channel).map(normalizeId);
  return ids.filter((id) => !owners.includes(normalizeId(id)));
}

/** Returns the change that appends `addresses` to the owners. */
export function createOwnerChange({ commands }: HostSettings, addresses: readonly string[]): ConfigChange {
  return createChange(["commands", "ownerAllowFrom"], [...(commands.ownerAllowFrom ?? []), ...addresses]);
}

function formatAddOwnerCommand(settings: HostSettings, channel: string): string {
  return formatChangeCommand(createOwnerChange(settings, [`${channel}:YOUR_ID`]));
}

export function checkOwner(settings: HostSettings): HealthFinding[] {
  if (listOwners(settings).length > 0) return [];
  const finding = "No owner is configured, so every chat sender is a stranger and nobody can be asked.";
  return [{ finding, fix: formatAddOwnerCommand(settings, listAccounts(settings)[0]?.channel ?? "telegram") }];
}

export function checkPromptDelivery(settings: HostSettings): HealthFinding[] {
  if (listOwners(settings).length === 0) return [];
  return listAccounts(settings).flatMap(({ channel, path, isNamed, execApprovals: { enabled, approvers } }) => {
    const owners = listChannelOwners(settings, channel);
    if (owners.length === 0) {
      return isNamed
        ? []
        : { finding: `No owner has an address on ${channel}.`, fix: formatAddOwnerCommand(settings, channel) };
    }
    if (enabled === false) {
      return {
        finding: `Prompts are turned off on ${channel}.`,
        fix: createChange([...path, "execApprovals", "enabled"], true),
      };
    }
    if (!approvers?.length || filterNonOwners(settings, channel, approvers).length < approvers.length) return [];
    return {
      finding: `The owner is no approver on ${channel}.`,
      fix: createChange([...path, "execApprovals", "approvers"], [...approvers, ...owners]),
    };
  });
}

export function checkApprovers(settings: HostSettings): HealthFinding[] {
  const channelFindings = listAccounts(settings).flatMap((account) => {
    const { channel, path } = account;
    const owners = listChannelOwners(settings, channel);
    const checkApproverIds = (ids: readonly string[] | undefined, change: ConfigChange): HealthFinding[] => {
      // With no owner on the channel, `change` would leave its list empty.
      const fix = owners.length > 0 ? change : formatAddOwnerCommand(settings, channel);
      const nonOwners = filterNonOwners(settings, channel, ids);
      const approverText = nonOwners.includes("*") ? "Anyone" : toCodeSpan(nonOwners.join(", "));
      return nonOwners.length > 0 ? [{ finding: `${approverText} can answer prompts on ${channel}.`, fix }] : [];
    };
    const findings = checkApproverIds(
      account.execApprovals.approvers,
      createDisruptiveChange([...path, "execApprovals", "approvers"], owners),
    );
    if (APPROVER_LIST_CHANNELS.has(channel)) return findings;
    const { defaultTo } = account;
    if (DEFAULT_TO_APPROVERS.has(channel) && defaultTo && !GROUP_TARGET_PATTERN.test(defaultTo))
      findings.push(...checkApproverIds([defaultTo], createDisruptiveChange([...path, "defaultTo"], undefined)));
    const allowFromPath = channel === "matrix" ? [...path, "dm", "allowFrom"] : [...path, "allowFrom"];
    const { allowFrom } = channel === "matrix" ? account.dm : account;
    if (ALLOW_FROM_APPROVERS.has(channel) && allowFrom?.length)
      return [...findings, ...checkApproverIds(allowFrom, createDisruptiveChange(allowFromPath, owners))];
    const allowedSenders = [...(account.allowFrom ?? []), ...(account.groupAllowFrom ?? [])];
    const commandSenders = settings.commands.allowFrom[channel] ?? settings.commands.allowFrom["*"] ?? allowedSenders;
    return [
      ...findings,
      ...checkApproverIds(commandSenders, createDisruptiveChange(["commands", "allowFrom", channel], owners)),
    ];
  });
  const { enabled, targets = [] } = settings.approvals.plugin;
  const ownerTargets = targets.filter(({ channel, to }) => filterNonOwners(settings, channel, [to]).length === 0);
  if (!enabled || ownerTargets.length === targets.length) return channelFindings;
  const finding = "Prompts are forwarded to a chat that is not the owner's.";
  return [
    ...channelFindings,
    { finding, fix: createDisruptiveChange(["approvals", "plugin", "targets"], ownerTargets) },
  ];
}

export function checkTimeouts({ agents, tools: { toolSearch } }: HostSettings): HealthFinding[] {
  const findings: HealthFinding[] = [];
  const timeoutSeconds = agents.defaults.timeoutSeconds;
  if (timeoutSeconds && timeoutSeconds <= MIN_PROMPT_TIMEOUT_SECONDS) {
    const finding = `A run ends after ${timeoutSeconds} s, and a prompt waits ${MIN_PROMPT_TIMEOUT_SECONDS} s.`;
    findings.push({
      finding,
      fix: createChange(["agents", "defaults", "timeoutSeconds"], RECOMMENDED_RUN_TIMEOUT_SECONDS),
    });
  }
  const search = typeof toolSearch === "object" ? toolSearch : { enabled: toolSearch ?? false, mode: undefined };
  if (search.enabled !== false && (search.mode ?? "code") === "code") {
    const finding = "Tool Search's code mode ends a script while its prompt is still open.";
    const fix =
      typeof toolSearch === "object"
        ? createChange(["tools", "toolSearch", "mode"], "tools")
        : createChange(["tools", "toolSearch"], { mode: "tools" });
    findings.push({ finding, fix });
  }
  return findings;
}
