import { type Action, getTargets } from "../events/action.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { REDACTED } from "../evidence/redaction.ts";
import type { Decision } from "../policy/decide.ts";

function listScopeValues(action: Action | undefined): string[] {
  if (action?.kind === "run") return [action.name];
  return action ? getTargets(action).map(({ value }) => normalizeRecipient(value)) : [];
}

/**
 * Returns `decision` for a prompt: its offered scopes have the values of the unredacted `actions` where the stored
 * scopes have a fingerprint.
 */
export function revealScopes(decision: Decision, actions: readonly Action[]): Decision {
  if (!decision.offeredScopes.some(({ value }) => value.includes(REDACTED))) return decision;
  const valuesByStoredForm = new Map(
    decision.findings.flatMap(({ action, actionIndex }) => {
      const values = listScopeValues(actions[actionIndex]);
      return listScopeValues(action).map((storedForm, index) => [storedForm, values[index]] as const);
    }),
  );
  const revealValue = (value: string): string =>
    value
      .split(": ")
      .map((part) => valuesByStoredForm.get(part) ?? part)
      .join(": ");
  return {
    ...decision,
    offeredScopes: decision.offeredScopes.map((scope) => ({ ...scope, value: revealValue(scope.value) })),
  };
}
