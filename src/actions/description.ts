import type { Action } from "../events/action.ts";

/** The effects of a call, as derived from its arguments. */
export interface ActionDescription<RedactedParams = unknown> {
  readonly actions: Action[];
  /** A copy of the arguments that is safe to store: only names, paths, ids and destinations are readable. */
  readonly redactedParams: RedactedParams;
  /** The arguments that `actions` may contain and that must not be stored, because their role is only a guess. */
  readonly guessedValues?: ReadonlySet<string>;
  /** The output consists only of whole or truncated lines of the input, and has no text from the arguments. */
  readonly verbatim: boolean;
  /** The call can have composed or altered the records in its output, so they attest nothing. */
  readonly mayForgeRecords?: boolean;
  /** Part of a shell command may still run after its result. */
  readonly isDetached?: boolean;
}

/** Where a call runs. Paths are absolute, with forward slashes. */
export interface CallLocation {
  readonly home: string;
  readonly cwd: string;
  /** The agent's workspace. Defaults to `cwd`. */
  readonly workspace?: string;
  /** The time of the call, for file names made from the date. */
  readonly at?: number;
}

/** Whether `action` reads anything but local files and system information. */
export function readsService(action: Action): boolean {
  return action.kind === "consult" && action.of !== "machine";
}

/**
 * Whether the output of `actions` has at most one source. If one source ends without a line break, the next one can
 * complete a link.
 */
export function hasOneSource(actions: readonly Action[]): boolean {
  let sourceCount = 0;
  for (const action of actions) {
    if (action.kind === "read" && action.depth !== "names") sourceCount += action.glob ? 2 : 1;
    if (action.kind === "open" || readsService(action)) sourceCount++;
  }
  return sourceCount <= 1;
}
