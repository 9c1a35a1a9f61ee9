import { captureFileSnapshot, type FileSnapshot } from "../analysis/declared-writes.ts";
import type { Reply, ToolCall } from "../analysis/host-port.ts";
import { captureInputLabels, type InputLabels } from "../analysis/input-labels.ts";
import type { RunContext } from "../analysis/run-context.ts";
import { BoundedMap } from "../common/bounded-map.ts";
import type { Clock, ClockSnapshot } from "../common/clock.ts";
import { type CallState, type CallTrigger, transitionCall } from "../machines/tool-call.ts";
import { type ApprovedSend, isApprovedDelivery, listApprovedSends } from "../policy/approved-sends.ts";
import type { EvaluatedCall } from "./authorize-call.ts";

/** The clock and the state of the call's files at its authorization. */
export interface CallBaseline {
  readonly start: ClockSnapshot;
  readonly fileSnapshot: FileSnapshot;
  readonly inputLabels: InputLabels;
}

export interface TrackedCall {
  readonly id: string;
  readonly run: string;
  readonly evaluatedCall: EvaluatedCall;
  state: CallState;
  baseline?: CallBaseline;
  approvedSends?: readonly ApprovedSend[];
}

const EMPTY_SNAPSHOT: FileSnapshot = new Map();
const MAX_TRACKED_CALLS = 4_096;

/**
 * The bodies and file snapshots of calls in progress, which must never be stored. An entry follows the tool-call machine
 * and is removed at a final state, except that an approved send stays until its session's next turn.
 */
export class InFlightCalls {
  readonly #calls = new BoundedMap<`${string} ${string}`, TrackedCall>(MAX_TRACKED_CALLS);
  /** The unfinished calls with `Decision.excludesSandbox`. */
  readonly #sandboxExclusions = new Set<TrackedCall>();
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  add({ run, id }: ToolCall, evaluatedCall: EvaluatedCall, context: RunContext): void {
    const call: TrackedCall = { id, run, evaluatedCall, state: "requested" };
    this.#calls.set(`${run} ${id}`, call);
    if (evaluatedCall.decision.excludesSandbox) this.#sandboxExclusions.add(call);
    this.advance(call, evaluatedCall.decision.effectiveVerdict, context);
  }

  /** Applies `trigger` to `call`. An authorization needs `context`, from which it takes the call's baseline. */
  advance(call: TrackedCall, trigger: CallTrigger, context?: RunContext): void {
    const { state, effects, isFinal } = transitionCall(call.state, trigger);
    call.state = state;
    if (context && effects.includes("applyLabels"))
      this.#captureBaseline(call, effects.includes("recordApproval"), context);
    if (isFinal) this.#sandboxExclusions.delete(call);
    if (isFinal && !call.approvedSends?.length) this.#calls.delete(`${call.run} ${call.id}`);
  }

  #captureBaseline(call: TrackedCall, isApproved: boolean, context: RunContext): void {
    const { actions, session, seq, decision } = call.evaluatedCall;
    call.baseline = {
      start: this.#clock.createSnapshot(),
      fileSnapshot: actions.some(({ kind }) => kind === "write")
        ? captureFileSnapshot(context.fileSystem, actions)
        : EMPTY_SNAPSHOT,
      inputLabels: captureInputLabels(context, session, seq, actions),
    };
    if (isApproved || decision.isOwnerInitiatedSend) call.approvedSends = listApprovedSends(actions, decision.run.chat);
  }

  get excludesSandbox(): boolean {
    return this.#sandboxExclusions.size > 0;
  }

  /** Ends the exclusions of the calls of `run` whose result never arrived. */
  endRun(run: string): void {
    for (const call of this.#sandboxExclusions) if (call.run === run) this.#sandboxExclusions.delete(call);
  }

  findAwaitingApproval(decision: number): TrackedCall | undefined {
    return this.#calls
      .values()
      .find(({ state, evaluatedCall }) => state === "awaitingApproval" && evaluatedCall.response.decision === decision);
  }

  /** The authorized call `id` of `run`. Returns `undefined` once its first result is recorded. */
  findAuthorized(run: string, id: string): TrackedCall | undefined {
    const call = this.#calls.get(`${run} ${id}`);
    return call?.state === "authorized" ? call : undefined;
  }

  listBackgroundCalls(run: string): TrackedCall[] {
    return this.#calls
      .values()
      .filter((call) => call.run === run && call.state === "runningInBackground")
      .toArray();
  }

  /** Whether `reply`, addressed to `to`, is part of an approved send of its session. */
  isApprovedSend(reply: Reply, to: string | undefined): boolean {
    const content = { text: reply.text, media: reply.media ?? [] };
    return this.#calls.values().some(({ id, run, state, evaluatedCall, approvedSends = [] }) => {
      const isOwnDelivery = state === "authorized" && run === reply.run && id === reply.call;
      return (
        evaluatedCall.session === reply.session &&
        approvedSends.some((send) => isApprovedDelivery(send, content, to, isOwnDelivery))
      );
    });
  }

  /** Ends the approvals of the previous turn of `session`. */
  beginTurn(session: string): void {
    for (const [key, call] of this.#calls) {
      if (call.evaluatedCall.session !== session) continue;
      call.approvedSends = undefined;
      if (call.state === "completed") this.#calls.delete(key);
    }
  }
}
