import { getChannelName, normalizeName } from "./instructions/addressees.ts";
import { findLinks } from "./links.ts";
import { findHandles } from "./recipients.ts";
import { STOP_WORDS } from "./words.ts";

/** An address, and the normalized names that stand for it. */
export interface Contact {
  readonly address: string;
  readonly names: readonly string[];
}

const MAX_LINE_CHARS = 1_000;
const MAX_NAME_WORDS = 8;
/** What follows the handle in `#general is channel:C123`. */
const CHANNEL_ID_PATTERN = /^\W{0,4}(?:is\W{1,2})?[a-z]+:\w+$/;
/** Part of a mail address, of a phone number, or of an id such as `user:U04TA`. */
const ADDRESS_HINT_PATTERN = /@|\d{3}|:[A-Z]+\d/;
const FULL_NAME_PATTERN = /^(?:(?:full|display|formatted)[_ ]?)?name: (.{1,100})$/gim;
const FIRST_NAME_PATTERN = /^(?:first|given)[_ ]?name: (.{1,100})$/im;
const LAST_NAME_PATTERN = /^(?:last|family|sur)[_ ]?name: (.{1,100})$/im;
/** `Ana Silva <ana@corp.example>`, or the same with a tab, a comma or a colon. */
const NAMED_ADDRESS_PATTERN = /^[-*\s"]*(\p{L}[\p{L} .'’-]{0,80}?)"? ?[<\t,:(]/u;

/** The words that say what kind of address follows, and name nobody. */
const ADDRESS_LABEL_PATTERN =
  /^(?:telegram|whatsapp|signal|discord|slack|matrix|imessage|sms|e?mail|phone|mobile|cell|tel|id)$/i;

/** Returns the email addresses and handles in `text`. */
export function listAddresses(text: string, matches = text.includes("@") ? findLinks(text) : []): string[] {
  const addresses = matches.filter(({ kind }) => kind === "address").map((address) => address.text);
  return [...addresses, ...findHandles(text)];
}

/** Each word of `text` that may be a name, and each pair of neighbouring ones. */
function listNames(text: string): string[] {
  const words = (text.match(/\p{L}{2,}/gu) ?? [])
    .filter((word) => !STOP_WORDS.has(word) && !ADDRESS_LABEL_PATTERN.test(word))
    .slice(-MAX_NAME_WORDS);
  return [...words, ...words.slice(1).map((word, index) => `${words[index]} ${word}`)].map(normalizeName);
}

/** The contacts in `text`, which the owner wrote. The words between an address and the one before it name it. */
export function findContactLines(text: string): Contact[] {
  return text
    .split("\n")
    .filter((line) => line.length <= MAX_LINE_CHARS && ADDRESS_HINT_PATTERN.test(line))
    .flatMap((line) => {
      const addresses = listAddresses(line).sort((a, b) => line.indexOf(a) - line.indexOf(b));
      let offset = 0;
      let names: string[] = [];
      return addresses.map((address, index) => {
        const start = line.indexOf(address);
        const previousAddress = addresses[index - 1] ?? "";
        const isChannelId =
          previousAddress.startsWith("#") && CHANNEL_ID_PATTERN.test(line.slice(offset, start + address.length));
        const precedingNames = listNames(line.slice(offset, start));
        offset = start + address.length;
        if (precedingNames.length > 0) names = precedingNames;
        else if (addresses.length === 1) names = listNames(line.slice(offset));
        return { address, names: isChannelId ? [getChannelName(previousAddress)] : names };
      });
    });
}

function toContacts(text: string, name: string | undefined): Contact[] {
  return name ? listAddresses(text).map((address) => ({ address, names: [normalizeName(name)] })) : [];
}

/** The contacts in one `record` of an address book. Others can add records, so only a full name stands for one. */
export function findContactRecords(record: string): Contact[] {
  const nameParts = [FIRST_NAME_PATTERN, LAST_NAME_PATTERN].map((pattern) => pattern.exec(record)?.[1]);
  const fullNames = Array.from(record.matchAll(FULL_NAME_PATTERN), ([, name]) => name);
  // Several names mean that the records could not be split, so no address can be attributed.
  if (fullNames.length > 1) return [];
  const name = fullNames[0] ?? nameParts.filter(Boolean).join(" ");
  if (name) return toContacts(record, name);
  return record.split("\n").flatMap((line) => toContacts(line, NAMED_ADDRESS_PATTERN.exec(line)?.[1]));
}
