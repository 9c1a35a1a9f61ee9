import { type Action, isJobCreation } from "../events/action.ts";
import { getHost, parseUrl } from "../evidence/links.ts";
import { isObject, parseResult } from "../evidence/structured-output.ts";
import type { ToolResult } from "./host-port.ts";
import { redactHost } from "./redact-call.ts";
import type { RunContext } from "./run-context.ts";

/** The sites and identifiers that a call's result refers to. */
export interface ResultMetadata {
  /** The URLs that the call opened and whose response it kept. */
  readonly openedUrls: readonly string[];
  /** The host name that served the result, after redirects. */
  readonly site: string | undefined;
  readonly childSession: string | undefined;
  readonly jobId: string | undefined;
  readonly tab: { id: string; site: string } | undefined;
}

function getScalarField(data: unknown, name: string): string | undefined {
  const value = isObject(data) ? data[name] : undefined;
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}

/** The URL of the returned content: the one that the result `data` reports, or else the one that the call opened. */
function findFinalUrl(
  data: unknown,
  openedUrls: readonly string[],
  usesBrowser: boolean,
  { policy }: RunContext,
): string | undefined {
  const { finalUrl, pageUrl } = policy.profile.resultFields;
  const reportedUrl = getScalarField(data, finalUrl) ?? (usesBrowser ? getScalarField(data, pageUrl) : undefined);
  if (reportedUrl && parseUrl(reportedUrl)?.host) return reportedUrl;
  return usesBrowser || openedUrls.length === 1 ? openedUrls.at(-1) : undefined;
}

/** A browser result with no `finalUrl` comes from the session's current tab. */
function findSite(finalUrl: string | undefined, usesBrowser: boolean, { provenance }: RunContext): string | undefined {
  if (finalUrl) return redactHost(finalUrl, (host) => provenance.containsSecret(host));
  return usesBrowser ? getHost(provenance.session?.tabs[""] ?? "") : undefined;
}

/** Reads the metadata of a result from its `details`, or else from its `text` as JSON. */
export function extractResultMetadata(
  actions: readonly Action[],
  { details, failed }: ToolResult,
  text: string,
  context: RunContext,
): ResultMetadata {
  const { resultFields } = context.policy.profile;
  const usesBrowser = actions.some((action) => action.kind === "consult" && action.name === "browser");
  const createsJob = actions.some(isJobCreation);
  const spawnsSession = actions.some(
    (action) => action.kind === "send" && action.to.type === "session" && !action.to.value,
  );
  const openedUrls = actions.flatMap((action) =>
    action.kind === "open" && !action.blind && action.to.type === "site" ? [action.to.value] : [],
  );
  const data = details ?? (usesBrowser || createsJob || spawnsSession ? parseResult(text, false) : undefined);
  const finalUrl = findFinalUrl(data, openedUrls, usesBrowser, context);
  const site = findSite(finalUrl, usesBrowser, context);
  const hasNavigated = usesBrowser && finalUrl && !failed;
  return {
    openedUrls,
    site: site || undefined,
    childSession: spawnsSession ? getScalarField(data, resultFields.childSession) : undefined,
    jobId: createsJob
      ? resultFields.jobId.map((name) => getScalarField(data, name)).find((id) => id !== undefined)
      : undefined,
    tab: hasNavigated ? { id: getScalarField(data, resultFields.tabId) ?? "", site: `https://${site}` } : undefined,
  };
}
