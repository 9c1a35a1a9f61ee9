import { hash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { renderPage } from "../../forensics/report/render-page.ts";
import { OWNER_SCOPE } from "../command.ts";
import type { RouteHandler } from "./api.ts";
import type { ReportCache } from "./report-cache.ts";

interface RouteResponse {
  readonly status: number;
  readonly contentType?: string;
  readonly body?: string;
}

const RESPONSE_HEADERS = {
  "Cache-Control": "no-store",
  "Referrer-Policy": "no-referrer",
  "X-Content-Type-Options": "nosniff",
};

function isEqualKey(actual: string, expected: string): boolean {
  return timingSafeEqual(hash("sha256", actual, "buffer"), hash("sha256", expected, "buffer"));
}

/** Serves the live page, or 204 if the query parameter `version` is the current one. It never waits for a build. */
export function createReportHandler(accessKey: string, cache: ReportCache): RouteHandler {
  const createResponse = ({ url = "" }: IncomingMessage): RouteResponse => {
    const { searchParams } = new URL(url, "http://localhost");
    if (!isEqualKey(searchParams.get("key") ?? "", accessKey))
      return { status: 403, body: `Open this page from the Control UI, with the scope ${OWNER_SCOPE}.` };
    const { version, error, dataJson = "null" } = cache.getBuild();
    if (version === searchParams.get("version")) return { status: 204 };
    return { status: 200, contentType: "text/html", body: renderPage(dataJson, { version, error }) };
  };
  return (request, response) => {
    const { status, contentType = "text/plain", body } = createResponse(request);
    response.writeHead(status, { ...RESPONSE_HEADERS, "Content-Type": `${contentType}; charset=utf-8` }).end(body);
    return true;
  };
}
