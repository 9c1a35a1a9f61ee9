import { unescape } from "node:querystring";
import { toAbsolutePath } from "../../common/paths.ts";
import { createListError, EntryError, splitEntry, unquoteEntry } from "./entry.ts";

const ROOTED_PATTERN = /^(?:~(?:[/\\]|$)|\.{0,2}\/|\*\*|\$\{?HOME\b|[a-z]:[/\\])/i;
/** A URL, or a host with a subdomain. */
const HOST_PATTERN = /^https?:\/\/|^(?:[a-z*][\w-]*\.){2,}[a-z]{3,}$/i;
/** The end of a file name, a directory or a pattern. */
const PATH_END_PATTERN = /(?:\.[a-z]\w*|[/*])$/i;
const VARIABLE_PATTERN = /^(?:\$\{\w+\}|\$(?:env:)?\w+|%\w+%)(?=[/\\]|$)/i;

/** A file name may contain a comma or a space, so `text` is a list only if its items look like whole paths. */
function checkSinglePath(text: string): void {
  const items = splitEntry(text).flatMap((item) => item.split(/\s+(?=~\/)/));
  const isList =
    text.includes("\n") ||
    items.slice(1).every((item) => ROOTED_PATTERN.test(item) || HOST_PATTERN.test(item)) ||
    items.every((item) => PATH_END_PATTERN.test(item));
  if (items.length > 1 && isList) throw createListError(items);
}

function checkPathStart(text: string): void {
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(text)) throw new EntryError("is a URL; write a local path, such as", "~/notes");
  if (VARIABLE_PATTERN.test(toAbsolutePath(text, { home: "/", cwd: "/" }).slice(1)) && VARIABLE_PATTERN.test(text))
    throw new EntryError(
      "starts with a variable, which is not expanded; write the path, such as",
      text.replace(VARIABLE_PATTERN, "~"),
    );
  if (/^~[a-z_.][^/\\]*$/i.test(text)) throw new EntryError("has no slash after ~; write", `~/${text.slice(1)}`);
  if (/^\*\*[^/\\]/.test(text)) throw new EntryError("has no slash after **; write", `**/*${text.slice(2)}`);
  if (text.startsWith("!") && ROOTED_PATTERN.test(text.slice(1)))
    throw new EntryError(
      "is an exclusion, which a list cannot have; write only the paths that it covers, such as",
      "~/notes/work",
    );
}

function parsePath(entry: string): string {
  const unquoted = unquoteEntry(entry).replace(/(?<![\s,;，；])[\s,;，；]+$/, "");
  // The names of files keep their full-width characters.
  const asciiText = unquoted
    .replace(/^[～〜]/, "~")
    .replaceAll("／", "/")
    .replaceAll("＊", "*");
  const text = /^file:\/\//i.test(asciiText) ? unescape(asciiText.replace(/^file:\/\/(?:localhost)?/i, "")) : asciiText;
  if (!text) throw new EntryError("is empty; remove it");
  checkSinglePath(text);
  checkPathStart(text);
  if (text === "/") return "/**";
  return text.startsWith("**") ? text.replaceAll("\\", "/").replace(/\/$/, "") : text;
}

/** Parses a path that the config restricts. If it may be a list, both readings apply. */
export function parseRestrictedPath(entry: string): string[] {
  const path = parsePath(entry);
  const items = splitEntry(path);
  return items.length > 1 ? [path, ...items.map(parsePath)] : [path];
}

/** Parses a path that the config trusts or permits. */
export function parsePermittedPath(entry: string): string[] {
  const path = parsePath(entry);
  const items = splitEntry(path);
  if (items.length > 1 && !/[/\\]/.test(path))
    throw new EntryError(`may be a list; write ${JSON.stringify(`./${path}`)} for one path, or else`, ...items);
  return [path];
}
