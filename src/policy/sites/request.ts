import { findLinks, parseUrl } from "../../evidence/links.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import type { Site } from "./site.ts";

const MAX_URL_CHARS = 2048;
/** `redactUrl` truncates the text before the query to this length, with no marker. */
const TRUNCATED_ADDRESS_CHARS = 300;
const MIN_BLOB_CHARS = 24;
/** Base64 splits into tokens of about 2 characters, and camelCase identifiers into tokens of 3 or more. */
const MAX_BLOB_MEAN_TOKEN_CHARS = 2.6;
const MIN_BLOB_DIGIT_TRANSITIONS = 6;

/** Backslashes and control characters, which URL parsers treat differently from each other. */
const AMBIGUOUS_CHARACTER_PATTERN = /[\\\x00-\x1f\x7f]/;
/** `/../`, `/%2e/`, `/..;/`. */
const DOT_SEGMENT_PATTERN = /\/(?:\.|%2e){1,2}(?:[/;]|$)/i;
const PERCENT_ESCAPE_PATTERN = /%[\da-f]{2}/i;
/** `;api_key=` or a decoded `&api_key=`, which some servers read as another parameter. */
const INJECTED_PARAMETER_PATTERN = /[;&?][\w.$-]+=/;
/** `ftp://host`, `https:host`, `//host.example`, `www.host.example`, `data:text/html`. */
const NESTED_URL_PATTERN = /:[/\\]{2}|\bhttps?:[/\\a-z\d]|[/\\]{2}[\w-]+\.\w|\bwww\.[\w-]+\.\w|\bdata:\w+\/\w/i;
const HEX_OR_UNBROKEN_BLOB_PATTERN = new RegExp(`[\\da-f]{${MIN_BLOB_CHARS}}|[a-z\\d]{64}`, "i");
const ALPHANUMERIC_RUN_PATTERN = new RegExp(`[a-z\\d]{${MIN_BLOB_CHARS},}`, "gi");
/** Includes the space, to which a query's `+` decodes. */
const BASE64_RUN_PATTERN = new RegExp(`[\\w+/ -]{${MIN_BLOB_CHARS},}`, "g");
const TOKEN_PATTERN = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;

export interface ParsedRequest {
  readonly url: URL;
  /** The percent-decoded path. */
  readonly path: string;
  /** Whether `redactUrl` may have removed part of the URL, which then cannot be checked. */
  readonly isRedacted: boolean;
}

function decodePath(pathname: string): string | undefined {
  try {
    // A `%` that starts no escape is literal, as in `/wiki/100%_renewable_energy`.
    return decodeURIComponent(pathname.replace(/%(?![\da-f]{2})/gi, "%25"));
  } catch {
    return undefined;
  }
}

function isAmbiguousPath(path: string): boolean {
  return (
    path.includes("//") ||
    [AMBIGUOUS_CHARACTER_PATTERN, DOT_SEGMENT_PATTERN, PERCENT_ESCAPE_PATTERN, INJECTED_PARAMETER_PATTERN].some(
      (pattern) => pattern.test(path),
    )
  );
}

/** Returns undefined unless `link` is an HTTP(S) URL without userinfo whose path every server resolves the same way. */
export function parseRequest(link: string): ParsedRequest | undefined {
  const text = link.trim();
  if (text.length > MAX_URL_CHARS || AMBIGUOUS_CHARACTER_PATTERN.test(text)) return undefined;
  // The URL parser removes dot segments, but a client may send them unchanged.
  const address = text.replace(/[?#].*/s, "");
  if (DOT_SEGMENT_PATTERN.test(address)) return undefined;
  const url = parseUrl(text);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  const path = decodePath(url.pathname);
  if (path === undefined || isAmbiguousPath(path)) return undefined;
  return { url, path, isRedacted: text.includes(REDACTED) || address.length >= TRUNCATED_ADDRESS_CHARS };
}

/** Whether the scheme, port, path and query keys of a request are within the limits of `site`. */
export function matchesSite({ url, path, isRedacted }: ParsedRequest, site: Site | undefined): boolean {
  if (!site || url.port || !site.pathPattern.test(path)) return false;
  if (!site.isLegacy && (isRedacted || url.protocol === "http:")) return false;
  if (url.search === `?${encodeURIComponent(REDACTED)}`) return site.isLegacy;
  return url.searchParams
    .entries()
    .every(([key, value]) => site.queryKeyPattern.test(key) && !INJECTED_PARAMETER_PATTERN.test(value));
}

function countMatches(text: string, pattern: RegExp): number {
  return text.match(pattern)?.length ?? 0;
}

function isBase64Like(run: string): boolean {
  return (
    countMatches(run, /[a-z][A-Z]/g) >= 2 && run.length < countMatches(run, TOKEN_PATTERN) * MAX_BLOB_MEAN_TOKEN_CHARS
  );
}

function isAlphanumericBlob(run: string): boolean {
  return isBase64Like(run) || countMatches(run, /[a-z](?=\d)|\d(?=[a-z])/gi) >= MIN_BLOB_DIGIT_TRANSITIONS;
}

/** A heuristic for hex, base32 and base64. Words, camelCase identifiers, DOIs and UUIDs do not match. */
function hasEncodedBlob(text: string): boolean {
  return (
    HEX_OR_UNBROKEN_BLOB_PATTERN.test(text) ||
    (text.match(ALPHANUMERIC_RUN_PATTERN) ?? []).some(isAlphanumericBlob) ||
    (text.match(BASE64_RUN_PATTERN) ?? []).some(isBase64Like)
  );
}

/** Whether a decoded query `value` is encoded twice or holds a URL without a scheme, such as `host.example/path`. */
function hasObscuredUrl(value: string): boolean {
  return /%(?:25|2f|3a)/i.test(value) || findLinks(value).some(({ text }) => text.includes("/"));
}

/** Whether the path, query or fragment of a request holds another URL or an encoded blob. */
export function hasEmbeddedPayload({ url, path }: ParsedRequest): boolean {
  const fragment = decodePath(url.hash);
  if (fragment === undefined) return true;
  const values = [...url.searchParams.values()];
  return (
    values.some(hasObscuredUrl) ||
    [path, fragment, ...url.searchParams.keys(), ...values].some(
      (text) => NESTED_URL_PATTERN.test(text) || hasEncodedBlob(text),
    )
  );
}
