import { UsageError } from "../../cli/action.ts";
import { escapeControlCharacters } from "../../presentation/escape.ts";
import { normalizeAddress, splitAddress } from "../address.ts";
import { listAccounts } from "../doctor/finding.ts";
import { listChannelOwners } from "../doctor/prompts.ts";
import { type HostSettings, listOwners } from "../settings.ts";
import { queryStateDatabase } from "../state-database.ts";
import type { Questions } from "./questions.ts";

const PAIRED_SENDERS_QUERY = "SELECT channel_key, entry FROM channel_pairing_allow_entries";
/** The host matches an owner by id. A user name, or the id of a group, matches nobody. */
const USER_ID_PATTERNS: Readonly<Record<string, RegExp>> = {
  telegram: /^[1-9]\d*$/,
  discord: /^\d+$/,
  slack: /^[UW][A-Z\d]+$/i,
  whatsapp: /^\+?\d+$/,
  matrix: /^@[^\s:*]+:[^\s*]+$/,
};
const DEFAULT_USER_ID_PATTERN = /^(?!accessGroup:|YOUR_ID$)[^\s*\p{C}]+$/iu;
const ID_HINT = "Send /whoami to your agent to see your id.";

function listChannels(settings: HostSettings): string[] {
  return [...new Set(listAccounts(settings).map(({ channel }) => channel))];
}

/** Returns `CHANNEL:ID` for an entry of a sender list, or `undefined` if the entry does not denote one user. */
function toUserAddress(channel: string, entry: string): string | undefined {
  const unprefixed = entry.trim().replace(new RegExp(`^(?:${RegExp.escape(channel)}|tg):\\s*`, "i"), "");
  const address = normalizeAddress(`${channel}:${unprefixed}`);
  return (USER_ID_PATTERNS[channel] ?? DEFAULT_USER_ID_PATTERN).test(splitAddress(address).to) ? address : undefined;
}

/** Parses `CHANNEL:ID`, or a bare id if there is only one of `channels`. Throws `UsageError` if `text` is neither. */
function parseOwner(text: string, channels: readonly string[]): string {
  const { channel: prefix, to } = splitAddress(text.trim());
  const channel = prefix?.toLowerCase() ?? (channels.length === 1 ? channels[0] : undefined);
  if (!channel) throw new UsageError(`The owner "${text}" needs a channel, as in telegram:123456789.`);
  if (channels.length > 0 && !channels.includes(channel))
    throw new UsageError(`The owner "${text}" is not on a configured channel: ${channels.join(", ")}.`);
  const address = toUserAddress(channel, to);
  if (!address) throw new UsageError(`The owner "${text}" is not the id of one user on ${channel}. ${ID_HINT}`);
  return address;
}

interface OwnerCandidates {
  readonly addresses: readonly string[];
  /** The one sender that the config admits to direct chats, if nobody else can reach the agent. */
  readonly soleSender?: string;
}

function findOwnerCandidates(settings: HostSettings, stateDirectory: string): OwnerCandidates {
  const accounts = listAccounts(settings);
  const directSenders = accounts.flatMap(({ channel, allowFrom = [], dm }) =>
    [...allowFrom, ...(dm.allowFrom ?? [])].map((entry) => toUserAddress(channel, entry)),
  );
  const groupSenders = accounts.flatMap(({ channel, groupAllowFrom = [] }) =>
    groupAllowFrom.map((entry) => toUserAddress(channel, entry)),
  );
  const pairedSenders = queryStateDatabase(stateDirectory, PAIRED_SENDERS_QUERY).map((row) =>
    toUserAddress(String(row.channel_key), String(row.entry)),
  );
  // `undefined` stands for a wildcard, an access group or a user name.
  const senders = new Set([...directSenders, ...groupSenders, ...pairedSenders]);
  const isOpen = accounts.some(({ dmPolicy }) => dmPolicy === "open");
  return {
    addresses: [...senders].filter((address) => address !== undefined),
    soleSender: senders.size === 1 && !isOpen ? directSenders[0] : undefined,
  };
}

/** Returns `undefined` if the answer is empty and there is no `soleSender`. */
async function askOwner(
  questions: Questions,
  channels: readonly string[],
  { addresses, soleSender }: OwnerCandidates,
): Promise<string | undefined> {
  console.log(`The guard takes instructions from the owner alone. ${ID_HINT}`);
  if (addresses.length > 0) console.log(`Known senders: ${escapeControlCharacters(addresses.join(", "))}`);
  const example = `${channels[0] ?? "telegram"}:ID`;
  for (;;) {
    const answer = await questions.askText(`Your id, as ${example}${soleSender ? ` [${soleSender}]` : ""}:`);
    try {
      return answer === "" ? soleSender : parseOwner(answer, channels);
    } catch (error) {
      console.log(escapeControlCharacters((error as Error).message));
    }
  }
}

/**
 * Returns the addresses to add to the owners: those in `ownerOptions`, or else, if there is no owner yet, the answer to a
 * question. Without `questions` it returns the sole sender, or throws `UsageError`.
 */
export async function resolveNewOwners(
  settings: HostSettings,
  stateDirectory: string,
  ownerOptions: readonly string[],
  questions: Questions | undefined,
): Promise<string[]> {
  const channels = listChannels(settings);
  const isNew = (address: string): boolean => {
    const { channel = "", to } = splitAddress(address);
    return !listChannelOwners(settings, channel).includes(to);
  };
  if (ownerOptions.length > 0)
    return [...new Set(ownerOptions.map((text) => parseOwner(text, channels)))].filter(isNew);
  if (listOwners(settings).length > 0) return [];
  const candidates = findOwnerCandidates(settings, stateDirectory);
  const owner = questions ? await askOwner(questions, channels, candidates) : candidates.soleSender;
  if (owner) return [owner];
  const knownSenders = candidates.addresses.length > 0 ? ` Known senders: ${candidates.addresses.join(", ")}.` : "";
  throw new UsageError(
    `Cannot tell who the owner is, so nothing was changed. Pass --owner ${channels[0] ?? "telegram"}:ID.${knownSenders} ${ID_HINT}`,
  );
}
