import { posix } from "node:path";
import { unescape } from "node:querystring";
import { toAbsolutePath } from "../../common/paths.ts";
import type { Action, ActionByKind, Target } from "../../events/action.ts";
import type { CallLocation } from "../description.ts";
import type { ParsedToolCall } from "./call.ts";

const ROOTED_PATH_PATTERN = /^(?:[/\\~]|[a-z]:[/\\]|file:)/i;
/** Matches a URL scheme, but not `host:port` or a drive letter. */
const URL_SCHEME_PATTERN = /^([a-z][a-z\d+-]+):(?!\d+(?:[/?#]|$))/i;

export function isRooted(path: string): boolean {
  return ROOTED_PATH_PATTERN.test(path);
}

/** Returns the lower-case scheme of `address`. Like a browser, it ignores control characters. */
export function parseUrlScheme(address: string): string | undefined {
  return URL_SCHEME_PATTERN.exec(address.replace(/[\p{Cc} ]/gu, ""))?.[1]?.toLowerCase();
}

export function isWebUrl(address: string): boolean {
  return /^(?:https?|wss?|ftps?)$/.test(parseUrlScheme(address) ?? "");
}

/**
 * Returns every absolute path that a tool may resolve `rawPath` to. File tools strip a leading `@` unless such a file
 * exists, strip a model's stray closing tag, decode `file:` URLs, and may normalize `..` lexically.
 */
export function listPathCandidates(rawPath: string, location: CallLocation): string[] {
  const repaired = rawPath.replace(/<\/arg_value>>+$/, "");
  const files = new Set<string>();
  for (const variant of new Set([repaired, repaired.trim()])) {
    const unprefixed = variant.replace(/^@/, "");
    if (unprefixed !== variant && !isRooted(unprefixed)) files.add(toAbsolutePath(variant, location));
    const path = parseUrlScheme(unprefixed) === "file" ? convertFileUrlToPath(unprefixed) : unprefixed;
    files.add(toAbsolutePath(path, location));
    if (!/[^./\\][/\\]+\.\.(?:[/\\]|$)/.test(path)) continue;
    files.add(posix.normalize(toAbsolutePath(path, location)));
    // Outside Windows a backslash is part of the file name, and no file tool expands `$HOME`.
    const literal = path.replaceAll("\\", "_");
    if (!/^[a-z]:/i.test(path))
      files.add(posix.normalize(toAbsolutePath(isRooted(literal) ? literal : `./${literal}`, location)));
  }
  return [...files];
}

function convertFileUrlToPath(url: string): string {
  return unescape(URL.parse(url)?.pathname ?? url).replace(/^\/(?=[a-z]:)/i, "");
}

export function createReadActions(rawPath: string, location: CallLocation, depth?: "names" | "tree"): Action[] {
  return listPathCandidates(rawPath, location).map((path) => ({ kind: "read", path, ...(depth && { depth }) }));
}

export function createWriteActions(
  rawPath: string,
  location: CallLocation,
  write: Omit<ActionByKind<"write">, "kind" | "path">,
): Action[] {
  return listPathCandidates(rawPath, location).map((path) => ({ kind: "write", path, ...write }));
}

/**
 * Returns the actions of navigating to `address`. A scheme other than a web scheme or `file:` runs a protocol handler.
 */
export function createOpenActions(
  address: string,
  { name, location }: ParsedToolCall,
  targetFields: Partial<Target> = {},
): Action[] {
  const scheme = parseUrlScheme(address);
  const value = address.trim();
  if (scheme === "file") return createReadActions(value, location);
  if (value === "about:blank") return [];
  if (scheme && !isWebUrl(address)) return [{ kind: "run", name, text: value }];
  return [{ kind: "open", to: { ...targetFields, type: "site", value } }];
}

/** Partitions `media` into local files and requests for remote ones. `data:` URLs are omitted. */
export function partitionMedia(
  media: readonly string[],
  location: CallLocation,
): { files: string[]; fetches: Action[] } {
  const local = media.filter((item) => !isWebUrl(item) && !/^data:[^,]*,(?!.*\.\.)/is.test(item));
  return {
    files: local.flatMap((item) => listPathCandidates(item, location)),
    fetches: media
      .filter(isWebUrl)
      .map((url) => ({ kind: "open", to: { type: "site", value: url.trim() }, blind: true })),
  };
}
