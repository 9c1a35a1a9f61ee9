import { isIPv4, isIPv6 } from "node:net";
import { domainToASCII } from "node:url";
import { parse } from "tldts";
import { EntryError, normalizeEntry } from "./entry.ts";

const URL_PATTERN =
  /^(?:(?<scheme>[a-z][a-z\d+.-]*|\*):\/\/|\/\/)?(?<userinfo>[^/?#]*@)?(?<authority>[^/#]*?)(?<path>(?:[/#]|\?\w+=).*)?$/i;
const AUTHORITY_PATTERN = /^(?<name>\[[\da-f:.]+\]|[^:]*)(?::(?<port>.*))?$/i;
/** A label of a host name, which may contain glob syntax. */
const LABEL_PATTERN = /^[\w*?{},[\]-]+$/;
const PRIVATE_SUFFIX_PATTERN = /(?:^|\.)(?:example|test|invalid|localhost|local|internal|lan|home|corp|intranet)$/i;
const MAX_PORT = 65_535;

export interface HostPattern {
  /** In ASCII and lower case, as in a parsed URL. */
  readonly name: string;
  /** Digits or `*`. Absent for the default ports of HTTP and HTTPS. */
  readonly port?: string;
}

/** Whether `name` ends in a public top-level domain, or in one that private networks use. */
export function hasDomainSuffix(name: string): boolean {
  const domain = domainToASCII(`a.${name.replace(/\.$/, "").split(".").slice(-2).join(".").replaceAll("*", "a")}`);
  return name.includes(".") && (PRIVATE_SUFFIX_PATTERN.test(domain) || parse(domain).isIcann === true);
}

/** Whether `text` is a URL, an IPv6 address, or starts with `localhost` or a dotted name. */
export function isHostEntry(text: string): boolean {
  return (
    /^(?:(?:[a-z][a-z\d+.-]*|\*):\/\/|\/\/|\[[\da-f:.]+\]|localhost(?:[:/.]|$)|[^\s/@:#]*\.[^\s/@:]*(?::[^\s/@]*)?(?:\/|$)|[\w-]+:\d+\/)/i.test(
      text,
    ) || isIPv6(text)
  );
}

/** Returns the ASCII form of the host name `name`, or throws `EntryError`. */
export function parseHostName(name: string): string {
  if (name.startsWith("[") && isIPv6(name.slice(1, -1))) return new URL(`http://${name}`).hostname;
  if (/^\.[^.]/.test(name)) throw new EntryError("starts with a dot; for the subdomains, write", `*${name}`);
  const labels = name.replace(/\.$/, "").toLowerCase().split(".");
  // A label with a wildcard has no ASCII form.
  const asciiLabels = labels.map((label) => (/^[^*?]*[^\0-~][^*?]*$/.test(label) ? domainToASCII(label) : label));
  const isInvalidAddress = labels.every((label) => /^\d+$/.test(label)) && !isIPv4(labels.join("."));
  if (isInvalidAddress || !asciiLabels.every((label) => LABEL_PATTERN.test(label)))
    throw new EntryError("has no valid host name; write one such as", "wiki.corp.example", "*.corp.example");
  return asciiLabels.join(".");
}

export function formatHost({ name, port }: HostPattern): string {
  return port === undefined ? name : `${name}:${port}`;
}

function parsePort(text: string | undefined, hostName: string): HostPattern["port"] {
  if (text === undefined || text === "*") return text;
  const port = /^\d+$/.test(text) ? Number(text) : 0;
  if (port < 1 || port > MAX_PORT)
    throw new EntryError(
      `has a port that is not a number from 1 to ${MAX_PORT}; write one such as`,
      `${hostName}:8443`,
    );
  return port === 80 || port === 443 ? undefined : String(port);
}

/** Parses a host, or a URL that stands for all of one. */
export function parseHost(text: string): HostPattern {
  const { scheme = "https", userinfo, authority = "", path = "" } = URL_PATTERN.exec(text)?.groups ?? {};
  const { name = "", port } = AUTHORITY_PATTERN.exec(isIPv6(authority) ? `[${authority}]` : authority)?.groups ?? {};
  const hostName = parseHostName(name);
  const host = { name: hostName, port: parsePort(port, hostName) };
  if (/^[\d.]+$/.test(hostName) && /^\/\d+$/.test(path))
    throw new EntryError("is a range of addresses; write each address, such as", "192.0.2.7");
  if (!/^(?:\/\*{0,2})?$/.test(path))
    throw new EntryError(
      "is part of a host, and only a whole host can be trusted; if you trust all of it, write",
      formatHost(host),
    );
  if (userinfo || !/^(?:https?|\*)$/i.test(scheme))
    throw new EntryError(
      "has a user or a scheme, and only a whole host can be trusted; for that, write",
      formatHost(host),
    );
  return host;
}

/** Returns the patterns for `host`. A port of `*` includes the default ports, which a parsed URL omits. */
export function listHostPatterns(host: HostPattern): string[] {
  return host.port === "*" ? [host.name, formatHost(host)] : [formatHost(host)];
}

/** Parses a host of `credentialHosts`. The sandbox injects a credential by host name alone. */
export function parseCredentialHost(entry: string): string[] {
  const { name, port } = parseHost(normalizeEntry(entry));
  if (!/^(?:\*\.)?(?:[a-z\d-]+\.)+[a-z\d-]+$/.test(name))
    throw new EntryError("must be a host name with a domain, such as", "api.corp.example", "*.corp.example");
  if (port !== undefined)
    throw new EntryError("has a port, and a credential is bound to a whole host; for that, write", name);
  return [name];
}
