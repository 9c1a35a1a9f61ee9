import { type StateValueFrom, setup, transition } from "xstate";
import type { RecordedEvent, Verdict } from "../events/event.ts";

export type CallTrigger =
  /** The decision. `defer` is a block in a run that cannot ask, which `/guard allow` may answer later. */
  | Verdict
  | "defer"
  /** The answer to a prompt. The host measures the timeout. */
  | RecordedEvent<"approval">["answer"]
  /** The result. `detach` says that the program continues in the background. */
  | "complete"
  | "detach"
  | "end-run"
  /** The process that made the decision has exited. */
  | "exit-process";

/** The machine only names its effects. The reducer that takes a transition applies them. */
const EFFECTS = {
  applyLabels: () => {},
  recordApproval: () => {},
  recordDenial: () => {},
  deferCall: () => {},
  applyResult: () => {},
  removeProvisionalLabels: () => {},
};
export type CallEffect = keyof typeof EFFECTS;

const APPROVE = { target: "authorized", actions: ["recordApproval", "applyLabels"] } as const;
const DEFER = { target: "deferred", actions: "deferCall" } as const;

/** The lifecycle of one tool call. */
export const toolCallMachine = setup({
  types: { events: {} as { type: CallTrigger } },
  actions: EFFECTS,
}).createMachine({
  id: "tool-call",
  initial: "requested",
  states: {
    requested: {
      on: {
        allow: { target: "authorized", actions: "applyLabels" },
        ask: "awaitingApproval",
        block: "blocked",
        defer: DEFER,
        "exit-process": "abandoned",
      },
    },
    awaitingApproval: {
      on: {
        "allow-once": APPROVE,
        "allow-always": APPROVE,
        deny: { target: "denied", actions: "recordDenial" },
        timeout: "timedOut",
        cancelled: DEFER,
        "exit-process": "abandoned",
      },
    },
    // A call whose result never arrives stays here, and its files keep their provisional labels.
    authorized: {
      on: {
        complete: { target: "completed", actions: ["applyResult", "removeProvisionalLabels"] },
        detach: { target: "runningInBackground", actions: "applyResult" },
      },
    },
    // The program may outlive its run, so its provisional labels stay.
    runningInBackground: { on: { "end-run": "completed" } },
    completed: { type: "final" },
    blocked: { type: "final" },
    deferred: { type: "final" },
    denied: { type: "final" },
    timedOut: { type: "final" },
    abandoned: { type: "final" },
  },
});

export type CallState = StateValueFrom<typeof toolCallMachine>;

export interface CallTransition {
  readonly state: CallState;
  readonly effects: readonly CallEffect[];
  readonly isFinal: boolean;
}

/** The machine has no context, so each transition is computed once. XState needs tens of microseconds for one. */
const transitionCache = new Map<CallState, Map<CallTrigger, CallTransition>>();

/** The transition from `state` on `trigger`. A trigger that `state` does not accept leaves it as it is. */
export function transitionCall(state: CallState, trigger: CallTrigger): CallTransition {
  return transitionCache
    .getOrInsertComputed(state, () => new Map())
    .getOrInsertComputed(trigger, () => {
      const [next, actions] = transition(toolCallMachine, toolCallMachine.resolveState({ value: state }), {
        type: trigger,
      });
      const effects = actions.flatMap(({ type }) => (type in EFFECTS ? [type as CallEffect] : []));
      return { state: next.value, effects, isFinal: next.status === "done" };
    });
}
