import { LIMITS } from "../common/limits.ts";
import { type Action, hasEffects } from "../events/action.ts";
import { type Config, ConfigError } from "./config.ts";
import type { ReplyContent } from "./reply-decision.ts";
import { defangAllLinks } from "./reply-filter.ts";
import type { ReasonId } from "./rules/index.ts";

/* The policy while nothing can be recorded. Effects are blocked, and the owner can still chat and read. */

const WITHHELD_REPLY =
  "[Provenance Guard withheld this reply because it could not check it. The owner can run /guard doctor.]";

function isOff(config: Config | ConfigError): boolean {
  return !(config instanceof ConfigError) && config.mode === "off";
}

function isHarmlessRead(action: Action): boolean {
  return !hasEffects(action) && !(action.kind === "read" && action.path.includes("provenance-guard"));
}

/** `actions` is `undefined` if the call could not be described. */
export function decideWithoutLedger(
  config: Config | ConfigError,
  isOwnerRun: boolean,
  actions: readonly Action[] | undefined,
): { readonly verdict: "allow" | "block"; readonly rule: ReasonId } {
  if (isOff(config)) return { verdict: "allow", rule: "allow/off" };
  return { verdict: isOwnerRun && actions?.every(isHarmlessRead) ? "allow" : "block", rule: "ledger/unavailable" };
}

export interface ReplyRoute {
  /** The chat that the reply goes to, and the owner's own addresses. */
  readonly to: string | undefined;
  readonly owners: readonly string[];
  /** The run's chat, if the owner started the run there and is its only reader. */
  readonly directChat?: { readonly id: string | undefined };
}

export function decideReplyWithoutLedger(
  config: Config | ConfigError,
  reply: ReplyContent,
  { to, owners, directChat }: ReplyRoute,
): ReplyContent {
  if (isOff(config)) return reply;
  const isForOwner = (to !== undefined && owners.includes(to)) || (directChat !== undefined && to === directChat.id);
  return {
    text: isForOwner && reply.text.length <= LIMITS.replyChars ? defangAllLinks(reply.text) : WITHHELD_REPLY,
    media: [],
  };
}
