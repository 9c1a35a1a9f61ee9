import { setup, transition } from "xstate";

export type GrantEvent = { type: "revoke" } | { type: "code-changed" } | { type: "use"; at: number };

/** The lifecycle of a grant. It has no timer: a grant is found to have expired when a call would use it. */
export const grantMachine = setup({
  types: { context: {} as { at: number; until?: number }, events: {} as GrantEvent },
  guards: {
    isExpired: ({ context: { at, until }, event }) =>
      event.type === "use" && until !== undefined && (event.at < at || event.at >= until),
  },
}).createMachine({
  id: "grant",
  context: { at: 0 },
  initial: "active",
  states: {
    active: { on: { revoke: "revoked", "code-changed": "expired", use: { guard: "isExpired", target: "expired" } } },
    revoked: { type: "final" },
    expired: { type: "final" },
  },
});

export type GrantState = "active" | "revoked" | "expired";

export function transitionGrant(
  { state, at, until }: { state: GrantState; at: number; until?: number },
  event: GrantEvent,
): GrantState {
  const [next] = transition(grantMachine, grantMachine.resolveState({ value: state, context: { at, until } }), event);
  return next.value;
}
