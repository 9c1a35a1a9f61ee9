import { LIMITS } from "../common/limits.ts";
import type { LinkMatch } from "../evidence/links.ts";
import { findSecrets } from "../evidence/secrets.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import type { ProvenanceResolver } from "../provenance/provenance-resolver.ts";
import { EvaluationContext } from "./evaluation-context.ts";
import type { EffectivePolicy } from "./policy.ts";
import { type Removal, ReplyFilter } from "./reply-filter.ts";

export interface ReplyContent {
  readonly text: string;
  /** The URLs and paths of its attachments. */
  readonly media: readonly string[];
}

/** The result of inspecting a local attachment. */
export interface AttachmentFacts {
  readonly path: string;
  readonly hasSecret: boolean;
}

export interface ReplyRequest extends ReplyContent {
  readonly run: string;
  /** The chat that it goes to. Defaults to the run's own. */
  readonly to: string | undefined;
  readonly at: number;
  inspectAttachment(source: string): AttachmentFacts;
}

export interface ReplyDecision {
  /** What is sent. */
  readonly content: ReplyContent;
  readonly removed: readonly Removal[];
  /** In shadow mode, `removed` lists what enforcement would have removed. */
  readonly isShadowed: boolean;
  /** The links in the reply as the model wrote it. */
  readonly links: readonly LinkMatch[];
}

const TOO_LONG_NOTICE = `[Provenance Guard withheld this reply: it is over ${LIMITS.replyChars} characters or ${LIMITS.values} links, too much to check.]`;
const TOO_COMPLEX_NOTICE = "[Provenance Guard withheld this reply: its Markdown is too complex to check.]";

/** Matches each line by which the model attaches a file with no tool call, and captures the file. */
function createAttachmentLinePattern(prefix: string): RegExp {
  return new RegExp(String.raw`^[ \t]*${RegExp.escape(prefix)}[ \t]*(?![ \t])[\`"']?(.*[^\s\`"']).*$`, "gim");
}

/** Why the attachment `source` must not be sent, if it must not. */
function classifyAttachment(
  source: string,
  request: ReplyRequest,
  filter: ReplyFilter,
  context: EvaluationContext,
): Removal | undefined {
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(source) && !/^(?:file|media):/i.test(source))
    return filter.isUnsafeImage(source) ? "image" : undefined;
  if (context.isOwnerChat(request.to)) return undefined;
  const { policy, run } = context;
  const { path, hasSecret } = request.inspectAttachment(source);
  const confidentiality = policy.paths.classifyReadPath(path, run.workspace);
  if (hasSecret || confidentiality === "credentials") return "secret";
  const { root, inbound, outbound } = policy.profile.stateDirectory.media;
  const isInMediaDirectory = (directory: string): boolean =>
    path.startsWith(`${policy.hostEnvironment.stateDir}/${directory}/`);
  // The host stages a copy of any file, so the path of a copy says nothing of its source.
  const isStaged = isInMediaDirectory(outbound);
  const isGenerated = isInMediaDirectory(root) && !isInMediaDirectory(inbound);
  return isStaged || (!run.owner && confidentiality !== "public" && !isGenerated) ? "passage" : undefined;
}

/** The notice that replaces a reply which cannot be checked, if this one cannot. */
function getWithheldNotice(
  { text, to, at }: ReplyRequest,
  isExaminable: boolean,
  context: EvaluationContext,
  { sessionEvidence }: ProvenanceResolver,
): string | undefined {
  const isForOwner = context.isOwnerChat(to);
  if (!isExaminable && (context.isRestricted || !isForOwner)) return TOO_LONG_NOTICE;
  if (isForOwner || text === "") return undefined;
  const missingEvidenceNotice = `[Provenance Guard withheld this reply: it can no longer check it for private content. The owner can use ${context.policy.profile.wording.resetCommand}.]`;
  if (sessionEvidence.hasLostSecret(at)) return missingEvidenceNotice;
  if (!sessionEvidence.hasIncompleteEvidence(at)) return undefined;
  // Unexamined content may have contained a secret, so the owner's run withholds a reply that matches a secret pattern.
  return !context.run.owner || context.hasCredentials || findSecrets(text).length > 0
    ? missingEvidenceNotice
    : undefined;
}

/** Filters the reply in `request` for the run of `resolver`. */
export function decideReply(
  state: ReadonlyProjections,
  effectivePolicy: EffectivePolicy,
  resolver: ProvenanceResolver,
  request: ReplyRequest,
): ReplyDecision {
  const context = new EvaluationContext(
    state,
    effectivePolicy,
    { run: request.run, at: request.at, detail: { params: null, actions: [] } },
    resolver.key,
  );
  const filter = new ReplyFilter(resolver, context, request.to);
  const { removed } = filter;
  const isAllowed = (source: string): boolean => {
    const removal = classifyAttachment(source, request, filter, context);
    if (removal) removed.add(removal);
    return !removal;
  };
  const filterText = (): string => {
    const text = filter.filterText(request.text);
    if (text === undefined) removed.add("all");
    return (text ?? TOO_COMPLEX_NOTICE).replace(
      createAttachmentLinePattern(context.policy.profile.attachmentPrefix),
      (line, source: string) => (source.includes("[:]") || isAllowed(source) ? line : "[attachment removed]"),
    );
  };
  const isShortEnough = request.text.length <= LIMITS.replyChars;
  const links = isShortEnough ? filter.findLinks(request.text) : [];
  const isExaminable = isShortEnough && links.length <= LIMITS.values;
  const notice = getWithheldNotice(request, isExaminable, context, resolver);
  if (notice) removed.add("all");
  const filtered = {
    text: notice ?? (isExaminable ? filterText() : request.text),
    media: request.media.filter(isAllowed),
  };
  // Shadow mode still escapes a guard command, removes a secret, and applies to a non-owner's run.
  const removesSecret = (): boolean =>
    removed.has("secret") || resolver.containsSecret([request.text, ...request.media].join("\n"));
  const isShadowed =
    effectivePolicy.mode === "shadow" &&
    removed.size > 0 &&
    context.run.owner &&
    !removed.has("command") &&
    !removesSecret();
  const content = isShadowed ? { text: request.text, media: request.media } : filtered;
  return { content, removed: [...removed], isShadowed, links };
}
