import { isIP } from "node:net";
import { domainToUnicode } from "node:url";
import { EntryError, normalizeEntry, unquoteEntry } from "./entry.ts";
import { hasDomainSuffix, isHostEntry, listHostPatterns, parseHost, parseHostName } from "./hosts.ts";

/* `Policy` takes a dotted name without `@` for a host, and anything else for a recipient. These mark the exceptions. */
export const HOST_MARKER = "//";
const markRecipient = (name: string): string => `<${name}>`;

/** Whether `Policy` takes the unmarked `pattern` for a host. */
export function hasHostSyntax(pattern: string): boolean {
  return /^[^@\s]+\.[a-z\d]+(?::\d+)?$|^localhost(?::\d+)?$/i.test(pattern);
}

/** Removes the separators from `text` if it is a phone number, which may have wildcards. */
export function compactPhoneNumber(text: string): string {
  const isPhoneNumber = /^\(?\+?\(?\d[\d ().*-]{5,}$/.test(text) && !isIP(text.replace(/\*/g, "0").replace(/\.$/, ""));
  return isPhoneNumber ? text.replace(/[ ().-]/g, "") : text;
}

/** Returns the address in `Name <address>` or in a `mailto:`, `tel:` or `sms:` URL. */
export function stripAddressSyntax(text: string): string {
  return (/^[^<>@]*<([^<>]+)>$/.exec(text)?.[1] ?? text).trim().replace(/^(?:mailto|tel|sms): ?(?:\/\/)?/i, "");
}

function parseSite(text: string): string[] {
  const host = parseHost(text);
  if (/[*?][^.]*$/.test(host.name))
    throw new EntryError(
      "ends in a wildcard, which anyone's domain could match; write whole hosts, such as",
      "192.0.2.7",
      "*.corp.example",
    );
  return listHostPatterns(host).map((pattern) => (hasHostSyntax(pattern) ? pattern : HOST_MARKER + pattern));
}

/** A call may spell an internationalized domain either way. */
function parseEmailAddress(address: string): string[] {
  const [, localPart, domain] = /^([^@\s<>]+)@([^@\s:/?]+)\/?$/.exec(address) ?? [];
  if (!localPart || !domain) {
    const spelling = /[^@\s<>/]+@[\p{L}\d*.-]+/u.exec(address)?.[0] ?? "ana@corp.example";
    throw new EntryError("is not one address; write one such as", spelling);
  }
  const asciiDomain = parseHostName(domain);
  const unicodeDomain = asciiDomain.replace(/xn--[\w-]+/g, domainToUnicode);
  return [`${localPart}@${asciiDomain}`, `${localPart}@${unicodeDomain}`];
}

/** Parses a handle that starts with `@`, as opposed to the domain of e-mail addresses. */
function parseHandle(handle: string, isMarked: boolean): string[] {
  const name = handle.slice(1);
  if (name.includes("@") || !name) return parseEmailAddress(handle);
  if (name.includes(":") || !hasDomainSuffix(name) || name.endsWith(".bsky.social")) return [handle];
  if (isMarked) return [markRecipient(handle)];
  throw new EntryError(
    `may be a handle or a domain; write ${JSON.stringify(markRecipient(handle))} for the handle, or for every address at the domain`,
    `*${handle}`,
  );
}

/** Parses a name, a channel, a repository, a phone number, or any of them after a network such as `telegram:`. */
function parseRecipientName(text: string): string[] {
  const [, network = "", id = ""] = /^([a-z][\w-]*:)? ?(.*)$/i.exec(text) ?? [];
  const name = network + compactPhoneNumber(id).replace(/(?<=\/[^/]+)\/$/, "");
  if (!id || /[<>]/.test(name)) throw new EntryError("is not one address; write one such as", "Ana <ana@corp.example>");
  // `homeassistant:8123` is also a host with its port.
  if (/^[\w-]+:\d{2,5}$/.test(name) && URL.canParse(`http://${name}`)) return [name, ...parseSite(name)];
  return [hasHostSyntax(name) ? markRecipient(name) : name];
}

/** Parses an entry of `trustedDestinations`: an address, a handle or a host. */
export function parseDestinationEntry(entry: string): string[] {
  // A display name may contain a comma.
  const text = normalizeEntry(
    entry.replace(/^[^<>@]+(?=<[^<>]+>\s*$)/, (name) => (/\.\w+ ?[,;]/.test(name) ? name : "")),
  );
  const address = stripAddressSyntax(text);
  const isMarked = address !== text;
  if (!isMarked && compactPhoneNumber(text) === text && isHostEntry(text)) {
    const isAlsoHandle = /^\p{L}[\p{L}\d_-]*\.\p{L}+$/u.test(text) && !hasDomainSuffix(text);
    return isAlsoHandle ? [...parseSite(text), markRecipient(text)] : parseSite(text);
  }
  if (address.startsWith("@")) return parseHandle(address, isMarked);
  const isEmailAddress = /^mailto:/i.test(text) || (address.includes("@") && !/^[^@]*:@[^@]*$/.test(address));
  if (isEmailAddress) return parseEmailAddress(address);
  // The name of a chat may have a full-width character or a dash of its own.
  const exactName = unquoteEntry(entry);
  return [
    ...parseRecipientName(address),
    ...(/[^\0-~]/.test(exactName) && !/[<>,;.]/.test(exactName) ? [exactName] : []),
  ];
}
