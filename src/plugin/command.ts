import type { ChatCommand } from "../analysis/host-port.ts";
import { OPERATOR_CHANNEL, splitAddress } from "./address.ts";
import type { CommandHookContext } from "./payloads.ts";

/** Requiring this scope makes the host reject other senders and set `senderIsOwner`. */
export const OWNER_SCOPE = "operator.admin";

function getCommandSurface({ channel, from, to, gatewayClientScopes }: CommandHookContext): ChatCommand["surface"] {
  if (channel === OPERATOR_CHANNEL && gatewayClientScopes?.includes(OWNER_SCOPE)) return "operator";
  // On WhatsApp, `to` is the linked number. If `from` or `to` is missing, a self-chat cannot be excluded.
  const isSelfChat = !from || !to || splitAddress(from).to === splitAddress(to).to;
  return channel === "whatsapp" && isSelfChat ? "self-chat" : "chat";
}

export function toChatCommand(ctx: CommandHookContext): ChatCommand {
  const surface = getCommandSurface(ctx);
  return {
    session: ctx.sessionKey ?? "",
    args: ctx.args ?? "",
    owner: ctx.senderIsOwner === true || surface === "operator",
    surface,
  };
}
