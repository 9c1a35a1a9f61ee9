import type { Message, Principal } from "../../analysis/host-port.ts";
import { formatAddress } from "../address.ts";
import { splitForwardedText } from "../message-correlator.ts";
import { extractContentText } from "../payloads.ts";
import { resolveSender } from "../principal.ts";
import type { UserMessage } from "./entries.ts";
import type { Transcript } from "./transcript-store.ts";

/** The host appends the time, and delivery instructions, to a job's text. */
const JOB_SUFFIX = "\nCurrent time: ";
/** The sources of the host's own prompts. Any other, such as a webhook, has text from outside. */
const INTERNAL_SOURCES = new Set([undefined, "heartbeat", "exec", "cron"]);

/** The id of a run that delivers a sub-agent's report has the sub-agent's session key. */
const REPORT_RUN_PATTERN = /^announce:v\d+:(.+):[^:]+$/;

export interface SentMessage extends Message {
  readonly by: Principal;
  readonly session: string;
  readonly chat?: string;
  readonly unattended: boolean;
}

function parseJobMessage(text: string, jobId: string, prefix = ""): Message & { readonly by: Principal } {
  const name = prefix.slice(`[cron:${jobId}`.length, -1).trim() || undefined;
  const [jobText = ""] = text.replace(prefix, "").split(JOB_SUFFIX, 1);
  return { by: { kind: "job", jobs: [jobId], name }, text: jobText.trim() };
}

/** `owners` are today's. The host marks no sender as the owner until one is configured. */
export function attributeMessage(
  { content, provenance, __openclaw: sender = {} }: UserMessage,
  { session, parentSession }: Transcript,
  owners: readonly string[],
): SentMessage {
  const text = extractContentText(content);
  const { kind, sourceSessionKey, sourceTool, sourcePromptPrefix, jobId } = provenance ?? {};
  const channel = sender.transport?.channel;
  const scheduled = { session, text, unattended: true };
  if (jobId)
    return { ...scheduled, ...parseJobMessage(text, jobId, sourcePromptPrefix), session: sourceSessionKey ?? session };
  if (kind === "inter_session" && sourceSessionKey)
    return { ...scheduled, by: { kind: "relay", source: sourceSessionKey }, unattended: !channel };
  if (kind === "internal_system")
    return { ...scheduled, by: { kind: "heartbeat" }, quoted: INTERNAL_SOURCES.has(sourceTool) ? undefined : text };
  if (parentSession && sender.senderId === undefined && !sender.senderIsOwner)
    return { ...scheduled, by: { kind: "subagent", parent: parentSession } };
  const address = formatAddress(channel, sender.senderId);
  const senderIsOwner = sender.senderIsOwner || (address !== undefined && owners.includes(address));
  const message = splitForwardedText(text);
  return {
    ...message,
    quoted: message.quoted ?? sender.replyToPreview?.text,
    attachments: sender.media?.map(({ path = "" }) => path),
    by: resolveSender({ channel, senderId: sender.senderId, senderIsOwner }),
    session,
    chat: address,
    unattended: !channel,
  };
}

/** The start of `run`, whose prompt the transcript does not have. */
export function attributeUnpromptedRun(run: string, { session }: Transcript): SentMessage {
  const source = REPORT_RUN_PATTERN.exec(run)?.[1];
  return { by: source ? { kind: "relay", source } : { kind: "heartbeat" }, session, text: "", unattended: true };
}
