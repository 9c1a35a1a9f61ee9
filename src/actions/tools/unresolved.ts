import type { Action } from "../../events/action.ts";
import type { ParsedToolCall } from "./call.ts";
import type { Effects, Params } from "./descriptor.ts";
import { getExplicitValue, toArray } from "./parameters.ts";

function getEffectParams({ writes, deletes, opens, loads, patch, shell, types }: Effects): (Params | undefined)[] {
  return [writes, deletes, opens, loads, patch, shell?.command, types?.text, types?.keys, types?.hex];
}

function getReadParams({ reads, readsBelow }: Effects): (Params | undefined)[] {
  return [reads, readsBelow];
}

/** Whether the effects apply regardless of the arguments, which makes the tool's other parameters optional. */
function hasUnconditionalEffect({ sends, changes, schedules, administers, runs, browser }: Effects): boolean {
  return Boolean(sends || changes || schedules || administers || runs || browser);
}

/**
 * The actions of a call that supplies none of the parameters on which its descriptor's effects depend. The tool may
 * take its target from a parameter that the descriptor does not know, so the target and the result are unknown.
 */
export function createUnresolvedActions(parts: readonly Effects[], { name, leaves }: ParsedToolCall): Action[] {
  const isAbsent = (getParams: typeof getEffectParams): boolean => {
    const params: string[] = [];
    for (const part of parts) for (const names of getParams(part)) if (names) params.push(...toArray(names));
    return params.length > 0 && getExplicitValue(leaves, params) === undefined;
  };
  const result: Action = { kind: "consult", of: "account", name };
  if (isAbsent(getEffectParams) && !parts.some(hasUnconditionalEffect))
    return [{ kind: "change", name, targets: [{ type: "unknown", value: "" }] }, result];
  return isAbsent(getReadParams) ? [result] : [];
}
