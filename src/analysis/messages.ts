import { LIMITS } from "../common/limits.ts";
import { toAbsolutePath } from "../common/paths.ts";
import type { Origin } from "../events/event.ts";
import { extractAttestedValues } from "../evidence/extract-attestation.ts";
import { extractEvidence } from "../evidence/extract-content.ts";
import { hasInvisibleCharacter } from "../evidence/hidden-text.ts";
import { type MessageParts, splitLead } from "../evidence/instructions/lead.ts";
import { getJobContext } from "../projections/jobs.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import { getRealPath } from "./file-queries.ts";
import type { Message, Principal } from "./host-port.ts";
import type { RunContext } from "./run-context.ts";

const MAX_SENDER_ID_CHARS = 200;
const MAX_ATTESTABLE_CHARS = LIMITS.attestedWords * 8;

const UNOBSERVED_ORIGINS: Readonly<Record<NonNullable<Message["unobserved"]>[number], Origin>> = {
  search: { class: "search", key: "hosted web search" },
  links: { class: "tool", key: "link understanding" },
  rewrite: { class: "unseen", key: "a call that another plugin changed" },
};

type AttributedMessage = Message & { readonly by: Principal };

/** Whether the owner wrote `message`: directly, or as the text of a job that they made or endorsed. */
function isOwnerText({ by: principal, text }: AttributedMessage, { state }: RunContext): boolean {
  if (principal.kind !== "job") return principal.kind === "owner";
  if (text === "" || principal.jobs.length !== 1 || principal.shares) return false;
  const job = getJobContext(state, principal.jobs);
  return job === undefined || Boolean(job.isEndorsed);
}

/** Nobody pastes into the text of a job at the time that it runs, so all of it gives instructions. */
function splitOwnerText({ by: principal, text, forwarded }: AttributedMessage): MessageParts {
  if (forwarded || text.length > MAX_ATTESTABLE_CHARS) return { lead: "", rest: text };
  return principal.kind === "job" ? { lead: text, rest: "" } : splitLead(text);
}

/** The events of `message`: an `attestation` for the owner's own text, and an untrusted `message` for any other. */
export function* analyzeMessage(
  run: string,
  message: AttributedMessage,
  context: RunContext,
): Generator<AnalyzedEvent> {
  const { key, fileSystem, workspace } = context;
  const { session, cwd } = context.provenance.run;
  const { by: principal, text, forwarded, attachments = [] } = message;
  const resolvePath = (path: string): string =>
    getRealPath(fileSystem, toAbsolutePath(path, { home: context.policy.hostEnvironment.home, cwd }), workspace);
  const buildMessageEvent = (origin: Origin, untrustedText: string, files?: string[]): AnalyzedEvent => {
    const content = extractEvidence(key, untrustedText, {
      hasFollowableLinks: true,
      isCorrespondence: true,
      isPublicMessage: origin.class === "person",
      authors: principal.kind === "stranger" ? [principal.id] : [],
    });
    return { type: "message", session, run, origin, files, evidence: { content } };
  };

  let quotedText = message.quoted ?? "";
  if (principal.kind === "stranger")
    yield buildMessageEvent({ class: "person", key: principal.id.slice(0, MAX_SENDER_ID_CHARS) }, text);
  if (isOwnerText(message, context)) {
    const { lead, rest } = splitOwnerText(message);
    const content = extractAttestedValues(
      key,
      { lead, rest: forwarded ? "" : rest.slice(0, MAX_ATTESTABLE_CHARS) },
      resolvePath,
      message.previousReply,
    );
    yield { type: "attestation", session, run, evidence: { content }, readOnly: content.isReadOnly || undefined };
    quotedText = `${hasInvisibleCharacter(lead) ? text : rest}\n${quotedText}`;
  }
  if (quotedText.trim() || forwarded) yield buildMessageEvent({ class: "quoted", key: "" }, quotedText.trim());
  if (attachments.length > 0)
    yield buildMessageEvent({ class: "attachment", key: "" }, "", attachments.filter(Boolean).map(resolvePath));
  for (const kind of new Set(message.unobserved))
    yield { type: "message", session, run, origin: UNOBSERVED_ORIGINS[kind] };
}

/**
 * The events of a `message` that arrives during `run`. A `relay` event propagates the labels that a `run` event would
 * have.
 */
export function* analyzeJoiningMessage(
  run: string,
  message: AttributedMessage,
  context: RunContext,
): Generator<AnalyzedEvent> {
  const { by: principal } = message;
  const { session } = context.provenance.run;
  if (principal.kind === "relay") yield { type: "relay", session, run, source: principal.source };
  if (principal.kind === "job") yield { type: "relay", session, run, jobs: [...principal.jobs] };
  yield* analyzeMessage(run, principal.kind === "job" ? { ...message, text: "" } : message, context);
}
