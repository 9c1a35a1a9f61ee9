import { DAY_MS } from "../common/duration.ts";

export const MAX_PAUSE_MS = DAY_MS;

/** `operator` is the host's own console. In a `self-chat`, the agent's messages look like the owner's. */
export type CommandSurface = "chat" | "operator" | "self-chat";

/** `disables` also turns off the mandatory rules. */
export type PolicyEffect = "none" | "relaxes" | "disables";

/** Why a `/guard` command with `effect` is refused on `surface`, if it is. */
export function findCommandRefusal(
  surface: CommandSurface,
  effect: PolicyEffect,
): "self-chat" | "needs-operator" | undefined {
  if (effect === "none" || surface === "operator") return undefined;
  if (surface === "self-chat") return "self-chat";
  return effect === "disables" ? "needs-operator" : undefined;
}
