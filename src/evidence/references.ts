import { LIMITS } from "../common/limits.ts";
import { parseUrl } from "./links.ts";
import { type Span, selectOutermostSpans } from "./sensitive-match.ts";

/** `href="/install"` or `](../install)` */
const RELATIVE_LINK_PATTERN = /(?:\bhref=\\?["']|\]\()(?![a-z][a-z\d+.-]*:|#)([^\s"'\\<>()]{1,500})/gi;
const HOME_PATH_PATTERN = /~\/[\w./-]{0,300}\w/g;
/** Starts at the first slash or underscore of a token, and captures what precedes it. */
const PATH_OR_NAME_PATTERN = /[/_](?<=([\w.@~-]{0,100}).)[\w./@~+-]*/g;
/** A UUID or a hash. It starts at the first digit, which is faster to scan for, and captures what precedes it. */
const HEX_ID_PATTERN = /\d(?<=\b([a-f]{0,8}).)(?=[\d-]{0,40}[a-f])[\da-f-]{23,64}\b/g;
const MIN_IDENTIFIER_CHARS = 20;
/** A longer token may be encoded content. */
const MAX_IDENTIFIER_CHARS = 200;

/** The absolute URLs of the relative links in `text`, which is the page at `pageUrl`. */
export function findRelativeLinks(text: string, pageUrl: string): string[] {
  const base = parseUrl(pageUrl)?.href;
  const references = new Set(
    text
      .matchAll(RELATIVE_LINK_PATTERN)
      .take(LIMITS.values)
      .map(([, reference = ""]) => reference),
  );
  return [...references].flatMap((reference) => URL.parse(reference.replaceAll("&amp;", "&"), base)?.href ?? []);
}

/** The paths in `text` that start with `~/`. */
export function findHomePaths(text: string): string[] {
  return Array.from(text.matchAll(HOME_PATH_PATTERN).take(LIMITS.values), ([path]) => path);
}

/** The paths, repository names and ids in `text`, in order. Repeating one does not repeat private prose. */
export function findIdentifierSpans(text: string): Span[] {
  const spans: Span[] = [];
  for (const pattern of [PATH_OR_NAME_PATTERN, HEX_ID_PATTERN]) {
    for (const { 0: suffix, 1: prefix = "", index } of text.matchAll(pattern)) {
      const length = prefix.length + suffix.length;
      if (length >= MIN_IDENTIFIER_CHARS && length <= MAX_IDENTIFIER_CHARS)
        spans.push({ start: index - prefix.length, end: index + suffix.length });
    }
  }
  return selectOutermostSpans(spans);
}

/** Whether `id` is long enough to be unique across accounts and repositories, unlike a sequence number. */
export function isOpaqueId(id: string): boolean {
  return /^[\w-]{16,128}$/.test(id) && /\d/.test(id);
}

/** The noun in the kind of the records that a server's general search returns. */
export const ANY_RECORD_NOUN = "*";

/** The kinds under which the record `id` of `kind` may have been listed, the more exact first. */
export function listRecordKinds(kind: string, id: string): string[] {
  const serverEnd = kind.lastIndexOf("/") + 1;
  return serverEnd > 0 && isOpaqueId(id) ? [kind, kind.slice(0, serverEnd) + ANY_RECORD_NOUN] : [kind];
}
