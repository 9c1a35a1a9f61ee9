import { UsageError } from "../action.ts";

const LOGS_PATH = "/v1/logs";

/** Parses the value of `--otlp`. A URL with no path gets the standard one. No error repeats `text`: it may hold a secret. */
export function parseEndpoint(text: string): URL {
  const url = URL.parse(text.trim());
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw new UsageError("--otlp must be an http:// or https:// URL, such as http://localhost:4318.");
  try {
    decodeURIComponent(`${url.username}:${url.password}`);
  } catch (cause) {
    throw new UsageError("The user name and password in the --otlp URL must be percent-encoded: % is %25.", { cause });
  }
  if (url.pathname === "/") url.pathname = LOGS_PATH;
  url.hash = "";
  return url;
}
