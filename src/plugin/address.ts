/** The channel of the Control UI and the TUI. */
export const OPERATOR_CHANNEL = "webchat";

/** Returns `CHANNEL:ID`. The host reports a chat both as `1001` and as `telegram:1001`. */
export function formatAddress(channel: string | undefined, id: string | undefined): string | undefined {
  if (!id || !channel) return id;
  return id.startsWith(`${channel}:`) ? id : `${channel}:${id}`;
}

export function splitAddress(address: string): { channel?: string; to: string } {
  const [, channel, to = address] = /^([a-z][\w-]*):(.+)$/i.exec(address) ?? [];
  return { channel, to };
}

/** Channels that write a direct chat as `user:ID`, while `commands.ownerAllowFrom` has the bare `ID`. */
const USER_PREFIX_PATTERN = /^(discord|slack|matrix):(?:team:[^:]+:)?user:/;
const BARE_USER_ID_PATTERN = /^(discord|slack|matrix):(?!user:|team:)/;
/** Conversation ids that can denote a direct chat and do not name its peer. */
const OPAQUE_CONVERSATION_PATTERN =
  /^(?:discord:channel:|slack:(?:team:[^:]+:)?(?:channel:)?D[A-Z\d]+$|matrix:(?:room:|!))/;

/** Maps every spelling of a user's address to `CHANNEL:ID`. */
export function normalizeAddress(address: string): string {
  return address.replace(USER_PREFIX_PATTERN, "$1:");
}

/** Returns the spellings of a user's `address`, starting with the one that the channel uses for a direct chat. */
export function listAddressSpellings(address: string): string[] {
  const normalized = normalizeAddress(address);
  return [...new Set([normalized.replace(BARE_USER_ID_PATTERN, "$1:user:"), normalized, address])];
}

/** Whether `chat` is a direct chat with one of `owners`, or an opaque conversation id that can be one. */
export function canBeOwnerChat(chat: string, owners: readonly string[]): boolean {
  if (owners.includes(normalizeAddress(chat))) return true;
  const { channel } = splitAddress(chat);
  return OPAQUE_CONVERSATION_PATTERN.test(chat) && owners.some((owner) => splitAddress(owner).channel === channel);
}
