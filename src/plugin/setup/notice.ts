import { type HostSettings, hasConversationAccess, listOwners } from "../settings.ts";

/** Returns the cause and the command if a setting is missing without which the guard cannot recognize the owner. */
export function formatSetupNotice(settings: HostSettings): string | undefined {
  const causes = [
    ...(listOwners(settings).length > 0 ? [] : ["no owner is configured"]),
    ...(hasConversationAccess(settings) ? [] : ["it has no access to the owner's messages"]),
  ];
  if (causes.length === 0) return undefined;
  return `Provenance Guard's setup is incomplete: ${causes.join(", and ")}. To complete it, the owner must run \`provenance-guard setup\` or \`openclaw guard setup\` in a terminal on the Gateway's machine.`;
}
