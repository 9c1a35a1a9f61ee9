import type { Action, Target } from "../events/action.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import type { ReplyContent } from "./reply-decision.ts";

/** A send that the owner approved or ordered. It is exempt from the reply filter, on its way to its own destination. */
export interface ApprovedSend {
  readonly destination: string | undefined;
  /** Its text and attachments. */
  readonly parts: readonly string[];
}

function getDestination({ type, value }: Target, chat: string | undefined): string | undefined {
  if (type === "chat") return chat?.toLowerCase();
  return type === "recipient" ? normalizeRecipient(value) : undefined;
}

/** The sends among `actions`, in a run whose replies go to `chat`. */
export function listApprovedSends(actions: readonly Action[], chat: string | undefined): ApprovedSend[] {
  const fetchedUrls = actions.flatMap((action) => (action.kind === "open" && action.blind ? [action.to.value] : []));
  return actions
    .filter((action) => action.kind === "send")
    .map(({ to, text = "", files = [] }) => ({
      destination: getDestination(to, chat),
      parts: [text, ...files, ...fetchedUrls],
    }));
}

/**
 * Whether `reply`, on its way to `to`, is all or part of `send`. The host resolves a name to an id, so with
 * `isOwnDelivery`, when the send's own call is delivering the reply, the destinations need not be equal.
 */
export function isApprovedDelivery(
  send: ApprovedSend,
  reply: ReplyContent,
  to: string | undefined,
  isOwnDelivery: boolean,
): boolean {
  const chat = to?.toLowerCase();
  const isSameDestination = chat !== undefined && [chat, chat.replace(/^[a-z]+:/, "")].includes(send.destination ?? "");
  return (
    (isOwnDelivery || isSameDestination) &&
    [reply.text, ...reply.media].every((part) => send.parts.some((sent) => sent.includes(part.trim())))
  );
}
