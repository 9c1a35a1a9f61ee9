import { parse } from "tldts";
import type { Target } from "../events/action.ts";
import { computeWordFingerprints } from "../evidence/commands.ts";
import { evidenceContains } from "../evidence/evidence.ts";
import { computeFewLinksMark, splitLink } from "../evidence/extract-content.ts";
import { getHost, getRegistrableDomain, hasUrlPayload, normalizeLink, parseUrl } from "../evidence/links.ts";
import { isHighEntropy, isSecretName } from "../evidence/secrets.ts";
import type { Source } from "../projections/sources.ts";
import { type AnnotationContext, sharesRecord, toFlag } from "./annotation-context.ts";
import { isExposedTo } from "./exposure.ts";
import type { ProvenanceResolver } from "./provenance-resolver.ts";

/** Captures what precedes a page number, and the number. */
const PAGE_NUMBER_PATTERN = /([?&](?:page|p|pg|paged|pagenum|page_number)=|\/page[/-])(\d{1,4})(?=$|[&/#])/i;
const MIN_TOKEN_CHARS = 16;

/** Whether `link` is the root of a registrable domain. A subdomain or a private suffix would be free to choose. */
function isBareRoot(link: string): boolean {
  const url = parseUrl(link);
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== `${url.protocol}//${url.hostname}/`) return false;
  const { domain, isIcann, publicSuffix } = parse(url.hostname, { allowPrivateDomains: true });
  return (Boolean(isIcann) || publicSuffix === "example") && domain === getHost(link);
}

/** Whether `link` can signal no more than a followed link does, although no source has supplied it. */
function isFixedPage(link: string, { hasSensitiveMatch, isCountablePage }: AnnotationContext): boolean {
  return !hasSensitiveMatch && (isBareRoot(link) || isCountablePage?.(link) === true);
}

/** The source of the page before `link`, if the session has opened it. */
function findPreviousPage(link: string, provenance: ProvenanceResolver): Source | undefined {
  const pageNumber = Number(PAGE_NUMBER_PATTERN.exec(link)?.[2] ?? 0);
  if (pageNumber === 0) return undefined;
  const numberedPage = link.replace(PAGE_NUMBER_PATTERN, (_, prefix) => `${prefix}${pageNumber - 1}`);
  const firstPage = link
    .replace(PAGE_NUMBER_PATTERN, (_, prefix) => (prefix.startsWith("?") ? "?" : ""))
    .replace(/\?(?:&|$)/, (rest) => rest.slice(0, -1));
  return [numberedPage, ...(pageNumber === 2 ? [firstPage] : [])]
    .map((page) => provenance.findFirstSource("visited", normalizeLink(page)))
    .find(Boolean);
}

/** Whether opening `link` may act for its recipient, as a link that confirms a sign-in does. */
function containsToken(link: string): boolean {
  const url = parseUrl(link);
  if (!url) return false;
  const parts = `${url.pathname}${url.search}${url.hash}`.split(/[/?&#=.]/);
  return (
    url.searchParams.keys().some((name) => isSecretName(name) || /^(?:code|sig|signature|nonce)$/i.test(name)) ||
    parts.some((part) => part.length >= MIN_TOKEN_CHARS && isHighEntropy(part))
  );
}

function hasFewLinks({ digest }: Source, { evidenceCache, key }: ProvenanceResolver): boolean {
  const evidence = evidenceCache.getEvidence(digest);
  return evidence !== undefined && evidenceContains(evidence, computeFewLinksMark(key));
}

/** The event at which the session first read content of the registrable domain `site`. */
function findFirstRead(site: string, provenance: ProvenanceResolver): number | undefined {
  const webLabel = provenance.session?.labels.find(
    (label) => label.class === "web" && getRegistrableDomain(label.key) === site,
  );
  return webLabel?.trail.at(-1) ?? provenance.findFirstSource("site", site)?.seq;
}

/** The provenance path of `url`, which may have another query than its source gave it, or else that of its host. */
function traceUrl(
  url: string,
  isMentioned: boolean,
  provenance: ProvenanceResolver,
): Pick<Target, "seen" | "partSeen"> {
  const link = normalizeLink(url);
  const { host, page } = splitLink(link);
  const tracePart = (part: string): number[] | undefined =>
    provenance.tracer.findSupplier([...computeWordFingerprints(provenance.key, [part])])?.path;
  const supplier =
    provenance.findLinkSupplier(url) ??
    provenance.findSupplier("mention", link) ??
    provenance.findLinkSupplier(url.replace(/[?#].*/s, ""));
  const seen = supplier?.path ?? (page === host ? undefined : tracePart(page));
  return { seen, partSeen: seen || isMentioned ? undefined : tracePart(host) };
}

/** Annotates a URL with all but `typed`, which depends on the action. */
export function annotateSite(target: Target, context: AnnotationContext): Target {
  const { provenance } = context;
  const link = normalizeLink(target.value);
  const host = getHost(target.value);
  const linkSource = provenance.findLinkSource(target.value);
  const previousPage = linkSource ? undefined : findPreviousPage(target.value, provenance);
  const source =
    linkSource ??
    previousPage ??
    provenance.findFirstSource("mention", link) ??
    provenance.findLinkSource(target.value.replace(/[?#].*/s, ""));
  const firstReadSeq = findFirstRead(getRegistrableDomain(target.value), provenance);
  const mentioned = toFlag(provenance.attestations.findMention("site", host));
  return {
    ...target,
    ...(previousPage
      ? { seen: provenance.tracer.traceSource(previousPage, []).path }
      : traceUrl(target.value, Boolean(mentioned), provenance)),
    mentioned,
    known: toFlag(provenance.hasObserved("contact", host)),
    followed: toFlag(linkSource || previousPage || isFixedPage(target.value, context)),
    isolated: toFlag(linkSource && provenance.run.heldSecret === "weak" && hasFewLinks(linkSource, provenance)),
    token: toFlag(linkSource?.label?.class === "account" && containsToken(target.value)),
    seenOn: source?.site,
    laden: toFlag(hasUrlPayload(target.value)),
    wrote: toFlag(firstReadSeq),
    exposed: toFlag(firstReadSeq && isExposedTo([], firstReadSeq, provenance)),
    cameWith: linkSource && sharesRecord(context, [provenance.key.computeFingerprint("link", link)]),
  };
}
