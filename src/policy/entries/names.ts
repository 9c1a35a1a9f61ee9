import { getBaseName } from "../../common/paths.ts";
import { isPathEntry } from "../path-classifier.ts";
import { compactPhoneNumber, stripAddressSyntax } from "./destinations.ts";
import { EntryError, normalizeEntry, unquoteEntry } from "./entry.ts";
import { isHostEntry, listHostPatterns, parseHost } from "./hosts.ts";
import { parsePermittedPath } from "./paths.ts";

const CHANNEL_PATTERN = /^(?!mailto:|tel:)([a-z][\w-]*) ?: ?(\S.*)$/i;
/** The start of a path that `isPathEntry` does not accept as it is: `.notes/`, `My Notes/`, `notes\`, `file://`, `～`. */
const UNMARKED_PATH_PATTERN = /^(?:\.[\w-]+\/|[^./:]+ [^./:]+\/|[^./:]+\\\w|file:\/\/|[～〜／])/i;

/** Parses the name of a tool, or of a program with its subcommands. */
export function parseToolEntry(entry: string): string[] {
  const name = normalizeEntry(entry);
  if (name.includes(" -"))
    throw new EntryError(
      "has a flag, and only a program or a subcommand can be named; for all its flags, write",
      name.replace(/ -.*/, ""),
    );
  if (name.includes("://"))
    throw new EntryError("is a URL; write the name of a tool or a program, such as", "home__set_light");
  return [name];
}

export function parseProgramEntry(entry: string): string[] {
  const [name = ""] = parseToolEntry(entry);
  if (name.includes("/"))
    throw new EntryError("is a path; write the name of a program on PATH, such as", getBaseName(name));
  return [name];
}

/** Parses a sender's id, which starts with its channel. */
function parseSenderPattern(text: string): string {
  const [, channel, id] = CHANNEL_PATTERN.exec(text) ?? [];
  const bareId = compactPhoneNumber(id ?? stripAddressSyntax(text));
  if (channel) return `${channel}:${bareId}`;
  const exampleChannel = /^\d+$/.test(bareId) ? "telegram" : "imessage";
  throw new EntryError(
    "is no sender id, which starts with its channel; write one such as",
    `${exampleChannel}:${bareId}`,
  );
}

/** Parses a key of `members`. */
export function parseMemberId(entry: string): string[] {
  const id = parseSenderPattern(normalizeEntry(entry));
  if (/[*\s]/.test(id)) throw new EntryError("is not the id of one person; write one such as", "telegram:2002");
  return [id];
}

export function parseVariableName(entry: string): string[] {
  const name = normalizeEntry(entry).replace(/^\$\{(.*)\}$|^\$(.*)$/, "$1$2");
  if (!/^[a-z_]\w*$/i.test(name)) throw new EntryError("is not the name of a variable; write one such as", "API_TOKEN");
  return [name];
}

/** Parses an entry of `trustedSources`: a path, a host, a sender's id, a tool or a program. */
export function parseSourceEntry(entry: string): string[] {
  const unquoted = unquoteEntry(entry);
  if ((isPathEntry(unquoted) && !/^localhost\//i.test(unquoted)) || UNMARKED_PATH_PATTERN.test(unquoted)) {
    const paths = parsePermittedPath(unquoted).map((path) => path.replaceAll("\\", "/"));
    // A full-width URL has no ASCII dot before its first slash.
    if (!isHostEntry(unquoted.normalize("NFKC").replaceAll("。", ".")) || /^[./]|^file:/i.test(unquoted))
      return paths.map((path) => (isPathEntry(path) ? path : `./${path}`));
  }
  const text = normalizeEntry(entry);
  const isSender =
    /^(?:mailto:|tel:|[+(]?\d[\d ()-]{3,}$|\+\d|[^*/]*@)/i.test(text) || /^[a-z][\w-]* ?: ?[^/]*$/i.test(text);
  if (isSender && !/^localhost:/i.test(text) && !/^[\da-f]*:[\da-f]*:/i.test(text)) return [parseSenderPattern(text)];
  return isHostEntry(text) ? listHostPatterns(parseHost(text)) : parseToolEntry(text);
}
