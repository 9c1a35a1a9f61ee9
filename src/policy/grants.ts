import { HOUR_MS } from "../common/duration.ts";
import type { GrantScope, RecordedEvent } from "../events/event.ts";
import { deferredCallTable } from "../projections/grants.ts";
import type { ReadonlyProjections } from "../projections/projection-store.ts";
import { runTable } from "../projections/runs.ts";
import { RULES } from "./rules/index.ts";

/**
 * When a grant created at `at` expires. A project grant and a grant for one exact call last an hour. A job's next run
 * may be a day away, so its grants have no time limit. A `once` grant lasts until it is used.
 */
export function getGrantExpiry({ kind, job }: GrantScope, at: number): number | undefined {
  return job === undefined && (kind === "project" || kind === "call") ? at + HOUR_MS : undefined;
}

/** Why `/guard allow` cannot override `decision`, if it cannot. */
export function findGrantRefusal({
  rule,
  verdict,
}: RecordedEvent<"decision">): "already-allowed" | "mandatory" | undefined {
  if (verdict === "allow") return "already-allowed";
  return rule === "approval/denied" || RULES.some(({ id }) => id === rule && id !== "guard/self")
    ? undefined
    : "mandatory";
}

/** The job to which a grant for `decision` is limited, if a job's run made the call. `runEvent` outlasts the run's state. */
export function findGrantJob(
  state: ReadonlyProjections,
  { seq, run }: RecordedEvent<"decision">,
  runEvent: RecordedEvent<"run"> | undefined,
): string | undefined {
  return (
    state.entries(deferredCallTable).find(([, { decision }]) => decision === seq)?.[1].job ??
    state.get(runTable, run)?.job ??
    (runEvent?.by === "job" ? runEvent.from?.[0] : undefined)
  );
}

/**
 * The grants that `/guard allow` creates for `decision`: those that it offered, or else one for exactly `call`, which
 * lifts a block once. A waiver is limited to its run, so only the answer to a prompt can create one.
 */
export function listGrantScopes(
  decision: RecordedEvent<"decision">,
  call: RecordedEvent<"call"> | undefined,
  job?: string,
): GrantScope[] {
  const fingerprint = call?.detail?.print;
  const isBlock = decision.verdict === "block" && !decision.held;
  if (fingerprint !== undefined && !decision.detail && (isBlock || decision.nonOwner))
    return [{ kind: "once", value: String(fingerprint) }];
  const exactCall: GrantScope[] = fingerprint === undefined ? [] : [{ kind: "call", value: String(fingerprint) }];
  const offered = decision.detail?.always;
  return (offered?.every(({ kind }) => kind !== "waiver") ? offered : exactCall).map((scope) => ({ ...scope, job }));
}

/** A client can send "always" for a prompt that did not offer it. That counts as "once". */
export function getEffectiveAnswer(
  answer: RecordedEvent<"approval">["answer"],
  offersAlways: boolean,
): RecordedEvent<"approval">["answer"] {
  return answer === "allow-always" && !offersAlways ? "allow-once" : answer;
}
