import type { FilterRequestCallback } from "@anthropic-ai/sandbox-runtime";
import type { RequestAuthorizer } from "./types.ts";

/** pip's `User-Agent`, the longest ordinary value, is a JSON object of about 600 characters. */
const MAX_ORDINARY_VALUE_LENGTH = 1024;

const FORWARDED_HEADERS: ReadonlySet<string> = new Set(
  `accept accept-encoding cache-control connection content-encoding content-length content-type expect git-protocol
  host if-modified-since if-none-match if-range keep-alive pragma proxy-authorization proxy-connection range te
  transfer-encoding user-agent`.split(/\s+/),
);

/** Ordinary headers that no download needs. They are removed, so that they carry no data. */
const REMOVED_HEADERS: readonly string[] =
  `accept-charset accept-language cargo-protocol http2-settings npm-auth-type npm-command npm-in-ci npm-scope
  npm-session pacote-integrity pacote-pkg-id pacote-req-type pacote-version referer sec-fetch-mode upgrade`.split(
    /\s+/,
  );

function isCustomHeader([name, value]: [string, string]): boolean {
  if (REMOVED_HEADERS.includes(name)) return false;
  return !FORWARDED_HEADERS.has(name) || value.length > MAX_ORDINARY_VALUE_LENGTH;
}

/** Adapts `authorizeRequest` to the library's proxy, which sends a denial's reason as the body of a 403 response. */
export function createRequestFilter(authorizeRequest: RequestAuthorizer): FilterRequestCallback {
  return async ({ method, url, headers }) => {
    const decision = await authorizeRequest({
      method,
      url,
      hasBody: headers.has("transfer-encoding") || Number(headers.get("content-length") ?? 0) !== 0,
      hasCustomHeaders: [...headers].some(isCustomHeader),
    });
    if (!decision.isAllowed) return { action: "deny", reason: decision.reason };
    return { action: "allow", removeHeaders: [...REMOVED_HEADERS] };
  };
}
