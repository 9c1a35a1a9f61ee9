import { joinLabels, type Labels } from "./labels.ts";
import { defineTable, type ProjectionStore } from "./projection-store.ts";
import type { Attestation } from "./sessions.ts";

/** What a run inherits from the call that started it, as of that call's authorization. */
export interface Delegation {
  readonly owner: boolean;
  readonly attestations: readonly Attestation[];
  readonly job?: string;
  readonly workspace?: string;
  readonly labels: Labels;
  readonly upstreamEpochs: readonly number[];
}

interface PendingDelegation extends Delegation {
  readonly call: number;
  /** As in `Flow.delegates`. */
  readonly target: string;
}

/** By source session, the delegations whose runs have not started. A reset does not clear them. */
const pendingDelegationTable = defineTable<readonly PendingDelegation[]>("pending-delegation");
/** By source session and child session, the delegation of a sub-agent. */
const spawnTable = defineTable<Delegation & { readonly hasStarted?: true }>("spawn");

const NEW_SESSION = "";
const ANY_SESSION = "*";
const MAX_PENDING_DELEGATIONS = 256;

/** The delegation that is safe whichever of `a` and `b` applies: the lesser authority, and the labels of both. */
function mergeDelegations(a: Delegation, b: Delegation): Delegation {
  return {
    owner: a.owner && b.owner,
    attestations: a.attestations.filter(({ seq }) => b.attestations.some((other) => other.seq === seq)),
    job: a.job === b.job ? a.job : undefined,
    workspace: b.workspace ?? a.workspace,
    labels: joinLabels(a.labels, b.labels),
    upstreamEpochs: [...new Set([...a.upstreamEpochs, ...b.upstreamEpochs])],
  };
}

function setPending(state: ProjectionStore, source: string, pending: readonly PendingDelegation[]): void {
  state.set(pendingDelegationTable, source, pending.length > 0 ? pending : undefined);
}

export function addDelegation(state: ProjectionStore, source: string, delegation: PendingDelegation): void {
  const pending = state.get(pendingDelegationTable, source) ?? [];
  const [oldest, ...rest] = pending;
  if (!oldest || pending.length < MAX_PENDING_DELEGATIONS) return setPending(state, source, [...pending, delegation]);
  // The oldest one's run may still start and claim any other, so each of them absorbs it.
  setPending(
    state,
    source,
    [...rest, delegation].map((other) => ({ ...other, ...mergeDelegations(oldest, other) })),
  );
}

/** Removes the delegation of `call` if the call failed, and binds it to `child` if the result names a sub-agent. */
export function resolveDelegation(
  state: ProjectionStore,
  source: string,
  call: number,
  child: string | undefined,
): void {
  const pending = state.get(pendingDelegationTable, source);
  const delegation = pending?.find((candidate) => candidate.call === call);
  const key = `${source}\n${child}`;
  // A child that started before this result has claimed a delegation already.
  if (!pending || !delegation || (child !== undefined && state.get(spawnTable, key))) return;
  if (child !== undefined) state.set(spawnTable, key, delegation);
  setPending(
    state,
    source,
    pending.filter((other) => other !== delegation),
  );
}

/** Consumes one pending delegation. Which of the matching ones it was is unknown, so all of them are merged. */
function claimPending(
  state: ProjectionStore,
  source: string,
  matches: (target: string) => boolean,
): Delegation | undefined {
  const pending = state.get(pendingDelegationTable, source) ?? [];
  const candidates = pending.filter(({ target }) => matches(target));
  const [first] = candidates;
  if (!first) return undefined;
  const merged = candidates.reduce(mergeDelegations, first as Delegation);
  const rest = pending.filter((other) => other !== first);
  setPending(
    state,
    source,
    rest.map((other) => (matches(other.target) ? { ...other, ...merged } : other)),
  );
  return merged;
}

export function claimSpawn(state: ProjectionStore, source: string, child: string): Delegation | undefined {
  const key = `${source}\n${child}`;
  const bound = state.get(spawnTable, key);
  const claimed =
    bound && !bound.hasStarted ? undefined : claimPending(state, source, (target) => target === NEW_SESSION);
  const delegation = bound && claimed ? mergeDelegations(bound, claimed) : (bound ?? claimed);
  if (delegation) state.set(spawnTable, key, { ...delegation, hasStarted: true });
  return delegation;
}

/** A model may omit the agent prefix of `session`, so a target also matches as its suffix. */
export function claimMessage(state: ProjectionStore, source: string, session: string): Delegation | undefined {
  return claimPending(
    state,
    source,
    (target) =>
      target === ANY_SESSION || target === session || (target !== NEW_SESSION && session.endsWith(`:${target}`)),
  );
}
