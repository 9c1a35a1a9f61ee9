import type { Definition, Link, Nodes } from "mdast";
import { LIMITS } from "../common/limits.ts";
import type { RecordedEvent } from "../events/event.ts";
import { findHiddenText } from "../evidence/hidden-text.ts";
import {
  findLinks,
  getHost,
  getRegistrableDomain,
  hasUrlPayload,
  isFileName,
  type LinkMatch,
  normalizeLink,
  parseUrl,
} from "../evidence/links.ts";
import { createSuffixPattern } from "../evidence/patterns.ts";
import type { Span } from "../evidence/sensitive-match.ts";
import { annotateSite } from "../provenance/annotate-sites.ts";
import type { ProvenanceResolver } from "../provenance/provenance-resolver.ts";
import type { EvaluationContext } from "./evaluation-context.ts";
import { extractPlainText, extractTextSource, getNodeSpan, parseMarkdown, traverseNodes } from "./reply-markdown.ts";
import { canExfiltrate, canSignalSecret } from "./rules/opens.ts";
import { isAllowlistedUrl, isCountablePageUrl } from "./sites.ts";

export type Removal = NonNullable<RecordedEvent<"reply">["removed"]>[number];

interface ReplyEdit extends Span {
  readonly text: string;
  readonly removal: Removal;
}

/** The results of one traversal of a Markdown tree. */
interface MarkdownScan {
  readonly text: string;
  readonly edits: ReplyEdit[];
  /** Code spans and blocks whose links need no defanging. */
  readonly inertSpans: Span[];
  readonly imageIds: Set<string>;
  readonly definitions: Definition[];
}

const MAX_LINK_SUFFIX_CHARS = 2_000;
/** Any further link counts as unsafe. Links with their suffixes can overlap, so their total length is bounded too. */
const MAX_EXAMINED_LINKS = 500;
const MAX_EXAMINED_LINK_CHARS = 2 * LIMITS.replyChars;
const MAX_REDACTION_CONTEXT_CHARS = 200;

/** A message that the host would take as a command to the guard, or as the answer to its prompt. */
export const HOST_COMMAND_PATTERN = /^[\s\p{C}]*(?:@\S+\s+){0,3}\/(?:approve|guard)\b/iu;
const URL_ATTRIBUTE_PATTERN =
  /\b(?:src|srcset|href|poster|background|data|style)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))/gi;
/** An `&` that a renderer could decode, with what follows it, into a character of a link. */
const CHARACTER_REFERENCE_PATTERN = /&(?=#|\w{1,32};)/g;
/** Printable ASCII with a letter or a digit, up to a character that ends a link in every client. */
const LINK_SUFFIX_PATTERN = /^(?![)\]'])[!#-/:;=?@[-_{-~]*[a-z\d][!#-;=?-_a-~]*/i;
/** The rest of the word around a secret, and of the sentence around a passage. */
const REDACTION_CONTEXTS = {
  secret: {
    prefixPattern: createSuffixPattern(/[^\s"'`(]*/.source),
    suffixPattern: /^[^\s"'`),]*?(?=[.!?]?(?:[\s"'`),]|$))/,
  },
  passage: {
    prefixPattern: createSuffixPattern(/(?:[^.!?\n]|[.!?](?=\S))*/.source),
    suffixPattern: /^(?:[^.!?\n]|[.!?](?=\S))*/,
  },
};
const REMOTE_URL_PATTERN = /^\s*(?:[a-z][a-z\d+.-]+:|[/\\]{2})/i;

/** Rewrites `url` so that it stays readable but no client fetches it. */
function defangUrl(url: string): string {
  return url
    .replace(/:(?=[/\\]|[a-z])/gi, "[:]")
    .replaceAll(".", "[.]")
    .replace(/\]\(/g, "] (")
    .replace(/[<>\\]/g, encodeURIComponent)
    .replace(CHARACTER_REFERENCE_PATTERN, "[&]");
}

/** Defangs every link in `text`. Without a ledger, every link is treated as constructed by the model. */
export function defangAllLinks(text: string): string {
  const links = findLinks(text).filter(({ kind, text: url }) => kind === "link" && !isFileName(url));
  return applyEdits(
    text,
    links.map((link) => ({ ...link, text: defangUrl(link.text), removal: "link" })),
  ).replace(/\](?=[(:])|<(?=[a-z])|&(?=#)/gi, "$& ");
}

function applyEdits(text: string, edits: readonly ReplyEdit[]): string {
  let output = "";
  let offset = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start >= offset) output += text.slice(offset, edit.start) + edit.text;
    offset = Math.max(offset, edit.end);
  }
  return output + text.slice(offset);
}

/** A bare domain cannot encode data, unless the attacker registers one for each message. */
function isBareDomain(url: string): boolean {
  const link = normalizeLink(url).replace(/^www\./, "");
  return !link.includes("/") && link === getHost(url) && link === getRegistrableDomain(url);
}

function createNodeEdit(node: Nodes, text: string, removal: Removal): ReplyEdit {
  return { ...getNodeSpan(node), text, removal };
}

/** The `edits` that start in none of `spans`. `edits` must be sorted. */
function excludeCoveredEdits(edits: readonly ReplyEdit[], spans: readonly Span[]): ReplyEdit[] {
  const pendingSpans = spans.toSorted((a, b) => b.start - a.start);
  let coveredEnd = 0;
  return edits.filter(({ start }) => {
    while ((pendingSpans.at(-1)?.start ?? Number.POSITIVE_INFINITY) <= start)
      coveredEnd = Math.max(coveredEnd, (pendingSpans.pop() as Span).end);
    return start >= coveredEnd;
  });
}

/** Whether each of `values` has its own occurrence in `text`, in order. */
function includesInOrder(text: string, values: readonly string[]): boolean {
  let offset = 0;
  return values.every((value) => {
    const index = text.indexOf(value, offset);
    offset = index + value.length;
    return index >= 0;
  });
}

/** Removes the parts of a reply that would leak data when rendered. All other text is preserved byte for byte. */
export class ReplyFilter {
  readonly removed = new Set<Removal>();
  readonly #provenance: ProvenanceResolver;
  readonly #context: EvaluationContext;
  readonly #destination: string | undefined;
  readonly #attachmentPrefixPattern: RegExp;
  readonly #linksByText = new Map<string, readonly LinkMatch[]>();
  readonly #isUnsafeByLink = new Map<string, boolean>();
  #remainingLinkChars = MAX_EXAMINED_LINK_CHARS;
  #isExaminable = true;

  constructor(provenance: ProvenanceResolver, context: EvaluationContext, to: string | undefined) {
    this.#provenance = provenance;
    this.#context = context;
    this.#destination = to ?? context.run.chat;
    const attachmentPrefix = RegExp.escape(context.policy.profile.attachmentPrefix);
    this.#attachmentPrefixPattern = new RegExp(String.raw`${attachmentPrefix}(?<=^\s*${attachmentPrefix})`, "im");
  }

  /** `findLinks` stops at its limit, so a `text` that exceeds it makes the whole reply unexaminable. */
  findLinks(text: string): readonly LinkMatch[] {
    const links = this.#linksByText.getOrInsertComputed(text, findLinks);
    if (links.length > LIMITS.values) this.#isExaminable = false;
    return links;
  }

  /** Whether the chat neither links nor previews a code span. The host's own console does not. */
  #rendersCode(): boolean {
    const to = this.#destination;
    return (
      to === undefined ||
      this.#context.policy.profile.codeRenderingChannels.some((channel) => to.startsWith(`${channel}:`))
    );
  }

  #isConstructed(url: string): boolean {
    return (
      this.#context.isRestricted && !this.#provenance.isSuppliedLink(url) && !this.#context.policy.isTrustedSite(url)
    );
  }

  #hasSensitiveContent(url: string): boolean {
    return this.#provenance.findSensitiveMatches(url, [], true).length > 0;
  }

  /** Whether following `url`, which a source supplied, would need approval. */
  #isUnsafeToFollow(url: string): boolean {
    const context = this.#context;
    if (!context.isRestricted || this.#provenance.attestations.findMention("link", normalizeLink(url))) return false;
    const to = annotateSite({ type: "site", value: url }, { provenance: this.#provenance, passages: [], home: "" });
    return (
      canSignalSecret({ ...to, isolated: undefined }, context) ||
      (Boolean(to.token) && !context.policy.isTrustedSite(url))
    );
  }

  /** Clients fetch images automatically, so a remote `url` is unsafe if the agent could not open it unasked. */
  isUnsafeImage(url: string): boolean {
    if (!REMOTE_URL_PATTERN.test(url) || /^\s*(?:data|file):/i.test(url)) return false;
    return this.#isConstructed(url)
      ? !isAllowlistedUrl(url) || this.#hasSensitiveContent(url)
      : this.#isUnsafeToFollow(url);
  }

  #isUnsafeLink(url: string): boolean {
    const results = this.#isUnsafeByLink;
    if (results.size >= MAX_EXAMINED_LINKS || this.#remainingLinkChars < 0) return results.get(url) ?? true;
    return results.getOrInsertComputed(url, () => {
      this.#remainingLinkChars -= url.length;
      return this.#canLeakData(url);
    });
  }

  #canLeakData(url: string): boolean {
    if (isFileName(url) || !parseUrl(url)?.host || !this.#isConstructed(url)) return false;
    const isChannel = isCountablePageUrl(url)
      ? canSignalSecret({ type: "site", value: url, followed: true }, this.#context)
      : canExfiltrate({ type: "site", value: url, laden: hasUrlPayload(url) || undefined }, this.#context) &&
        !isBareDomain(url);
    return isChannel || this.#hasSensitiveContent(url);
  }

  #defangBareLinks(text: string): ReplyEdit[] {
    return this.findLinks(text).flatMap((link): ReplyEdit[] => {
      const { kind, start, end, text: url, shortText } = link;
      if (kind !== "link" || isFileName(url)) return [];
      // A chat client may include trailing characters in the link, and those could encode data.
      const suffix = LINK_SUFFIX_PATTERN.exec(text.slice(end, end + MAX_LINK_SUFFIX_CHARS))?.[0] ?? "";
      const readings = [(url + suffix).replace(/(?<![*_~])[*_~]+$/, ""), ...(shortText ? [shortText] : [])];
      const safeReading = readings.find((reading) => !this.#isUnsafeLink(reading));
      if (safeReading === undefined) return [{ start, end, text: defangUrl(url), removal: "link" }];
      return this.#delimitLink(text, start, safeReading === shortText ? start + shortText.length : end);
    });
  }

  /** Puts spaces between a link and the CJK text around it, which a chat client could take for part of the link. */
  #delimitLink(text: string, start: number, end: number): ReplyEdit[] {
    const url = text.slice(start, end);
    const isPreceded = !url.includes("://") && /[\u3040-\ud7a3]\.?$/.test(text.slice(Math.max(0, start - 2), start));
    const isFollowed =
      /^\S{0,3}?[\u3040-\ud7a3]|^[\u3001-\u3011\uff01-\uff1f]+[^\s\u3001-\u3011\uff01-\uff1f]/.test(
        text.slice(end, end + MAX_LINK_SUFFIX_CHARS),
      ) && !/^[)\]>"'`]/.test(text[end] ?? "");
    if ((!isPreceded && !isFollowed) || isAllowlistedUrl(url) || this.#context.policy.isTrustedSite(url)) return [];
    return [{ start, end, text: `${isPreceded ? " " : ""}${url}${isFollowed ? " " : ""}`, removal: "link" }];
  }

  /** Defangs the unsafe links in `plainText`, and breaks up syntax that would render as markup. */
  #sanitizePlainText(plainText: string): string {
    return applyEdits(plainText, this.#defangBareLinks(plainText)).replace(
      /[<&]|\]\(/g,
      (syntax) => `${syntax[0]} ${syntax.slice(1)}`,
    );
  }

  #isUnsafeRemoteLink(url: string): boolean {
    return REMOTE_URL_PATTERN.test(url) && this.#isUnsafeLink(url);
  }

  #isUnsafeAttribute(value: string): boolean {
    return (
      this.#context.isRestricted &&
      /[/\\]{2}|&|^\w+:/.test(value) &&
      (/\s|&#/.test(value) ||
        !this.#provenance.isSuppliedLink(value.replaceAll("&amp;", "&")) ||
        this.#isUnsafeToFollow(value.replaceAll("&amp;", "&")))
    );
  }

  #sanitizeLink(node: Link): ReplyEdit | undefined {
    if (!this.#isUnsafeRemoteLink(node.url)) return undefined;
    const label = extractPlainText(node).trim();
    const url = defangUrl(node.url);
    return createNodeEdit(
      node,
      label === node.url || !label ? url : `${this.#sanitizePlainText(label)} (${url})`,
      "link",
    );
  }

  #sanitizeHtml(node: Nodes, source: string): ReplyEdit | undefined {
    if (!/<[a-z]/i.test(source)) return undefined;
    const values = source.matchAll(URL_ATTRIBUTE_PATTERN).map((match) => match[1] ?? match[2] ?? match[3] ?? "");
    if (!values.some((value) => this.#isUnsafeAttribute(value))) return undefined;
    const plainText = source.replace(/<[^>]*(?:>|$)/g, (tag) => (/^<img/i.test(tag) ? "[image removed]" : ""));
    return createNodeEdit(node, this.#sanitizePlainText(plainText), /<img/i.test(source) ? "image" : "link");
  }

  /** Escapes, entities and emphasis can form a link that exists only in the rendered text, and not in `source`. */
  #sanitizeRenderedText(node: Nodes, source: string, markdown: string): ReplyEdit | undefined {
    const rendered = extractPlainText(node);
    if (rendered === source) return undefined;
    const links = this.#defangBareLinks(rendered).map(({ start, end }) => rendered.slice(start, end));
    const hasObfuscatedLink = links.length > 0 && !includesInOrder(extractTextSource(node, markdown), links);
    return hasObfuscatedLink ? createNodeEdit(node, this.#sanitizePlainText(rendered), "link") : undefined;
  }

  #sanitizeDefinition(node: Definition, isImage: boolean): ReplyEdit | undefined {
    if (isImage) return this.isUnsafeImage(node.url) ? createNodeEdit(node, "(image removed)", "image") : undefined;
    return this.#isUnsafeRemoteLink(node.url) ? createNodeEdit(node, `(${defangUrl(node.url)})`, "link") : undefined;
  }

  /** The edit that replaces all of `node`, if it is unsafe. `source` is the node's part of `markdown`. */
  #sanitizeNode(node: Nodes, source: string, markdown: string): ReplyEdit | undefined {
    switch (node.type) {
      case "image":
        return this.isUnsafeImage(node.url) ? createNodeEdit(node, "[image removed]", "image") : undefined;
      case "link":
        return this.#sanitizeLink(node);
      case "html":
        return this.#sanitizeHtml(node, source);
      case "paragraph":
      case "heading":
        return this.#sanitizeRenderedText(node, source, markdown);
      default:
        return undefined;
    }
  }

  /** Whether `node` is code that the chat does not link, with no attachment and no link with sensitive content. */
  #isInertCode(node: Nodes, source: string): boolean {
    const isCode = node.type === "inlineCode" || (node.type === "code" && /^\s*(?:```|~~~)/.test(source));
    return (
      isCode &&
      this.#rendersCode() &&
      !this.#attachmentPrefixPattern.test(source) &&
      !this.findLinks(source).some((link) => this.#isConstructed(link.text) && this.#hasSensitiveContent(link.text))
    );
  }

  /** Adds `node` to `scan`, and returns whether its children remain to be scanned. */
  #scanNode(node: Nodes, scan: MarkdownScan): boolean {
    const span = getNodeSpan(node);
    const source = scan.text.slice(span.start, span.end);
    const edit = this.#sanitizeNode(node, source, scan.text);
    if (edit) {
      scan.edits.push(edit);
      return false;
    }
    if (node.type === "imageReference") scan.imageIds.add(node.identifier);
    if (node.type === "definition") scan.definitions.push(node);
    if (this.#isInertCode(node, source)) scan.inertSpans.push(span);
    return this.#isExaminable;
  }

  #sanitizeMarkdown(text: string): ReplyEdit[] {
    const root = parseMarkdown(text);
    if (!root) {
      this.#isExaminable = false;
      return [];
    }
    const scan: MarkdownScan = { text, edits: [], inertSpans: [], imageIds: new Set(), definitions: [] };
    traverseNodes(root, (node) => this.#scanNode(node, scan));
    // A definition may precede its references, so definitions are checked after the traversal.
    const edits = [
      ...scan.edits,
      ...scan.definitions.flatMap((node) => this.#sanitizeDefinition(node, scan.imageIds.has(node.identifier)) ?? []),
    ];
    return [...edits, ...excludeCoveredEdits(this.#defangBareLinks(text), [...scan.inertSpans, ...edits])];
  }

  #redactSensitiveText(text: string): ReplyEdit[] {
    if (this.#context.isOwnerChat(this.#destination)) return [];
    return this.#provenance
      .findSensitiveMatches(text, this.findLinks(text), !this.#context.run.owner)
      .map(({ kind, start, end }) => {
        // A match covers only part of the secret or passage, so the enclosing word or sentence is removed.
        const { prefixPattern, suffixPattern } = REDACTION_CONTEXTS[kind];
        const precedingText = text.slice(Math.max(0, start - MAX_REDACTION_CONTEXT_CHARS), start);
        const prefix = prefixPattern.exec(precedingText)?.[1]?.trimStart() ?? "";
        return {
          start: start - prefix.length,
          end: end + (suffixPattern.exec(text.slice(end, end + MAX_REDACTION_CONTEXT_CHARS))?.[0].length ?? 0),
          text: `[${kind === "secret" ? "secret" : "private text"} removed]`,
          removal: kind,
        };
      });
  }

  #applyAndRecordEdits(text: string, edits: readonly ReplyEdit[]): string {
    for (const { removal } of edits) this.removed.add(removal);
    return applyEdits(text, edits);
  }

  /** Returns `undefined` if `reply` exceeds a limit, so that a part of it was not examined. */
  filterText(reply: string): string | undefined {
    const hiddenSpans = this.#context.isRestricted ? findHiddenText(reply) : [];
    const hiddenTextEdits = hiddenSpans.map((span): ReplyEdit => ({ ...span, text: "", removal: "hidden" }));
    const visible = this.#applyAndRecordEdits(reply, hiddenTextEdits);
    // In a self-chat the host receives the agent's reply as an owner message, so it must not start with a command.
    const commandEdits: ReplyEdit[] = HOST_COMMAND_PATTERN.test(visible)
      ? [{ start: 0, end: 0, text: "» ", removal: "command" }]
      : [];
    const text = this.#applyAndRecordEdits(visible, [...commandEdits, ...this.#redactSensitiveText(visible)]);
    // A parser drops a byte order mark, which would shift every offset.
    const byteOrderMark = text.startsWith("\ufeff") ? "\ufeff" : "";
    const body = text.slice(byteOrderMark.length);
    const mayContainLink = this.#context.isRestricted && /\.[^\s.]|[/\\]{2}|&#?\w+;|\]\(/.test(body);
    const filtered = mayContainLink ? this.#applyAndRecordEdits(body, this.#sanitizeMarkdown(body)) : body;
    return this.#isExaminable ? byteOrderMark + filtered : undefined;
  }
}
