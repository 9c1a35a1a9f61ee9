import type { AnalysisScope, ShellState } from "./analysis-state.ts";
import { isNumeric, NUMERIC_VALUE } from "./value.ts";
import { assignVariable, resolveVariable } from "./variables.ts";

const VARIABLE_REFERENCE_PATTERN = /(\+\+|--)?(?<!\w)\$?([a-z_]\w*)\s*(=(?!=)|\+\+|--|(?:[-+*/%&|^]|<<|>>)=)?/gi;
const DATE_SUBSTITUTION_PATTERN = /\$\(date(?: -u)? \+%[sYmdHMSj]\)/g;

/**
 * Returns the state after `expression`. Bash evaluates a variable's value as a nested expression, in which an array
 * index may contain a command, so any operand other than a number or a numeric variable adds an opaque run.
 */
export function evaluateArithmetic(expression: string, initialState: ShellState, scope: AnalysisScope): ShellState {
  const normalizedExpression = expression.replace(DATE_SUBSTITUTION_PATTERN, "0").replace(/\$\{(\w+)\}/g, "$$$1");
  let state = initialState;
  let isSafe = !/[^\w\s$()+*/%<>=!&|^~?:,;#-]|\$(?![a-z_?#$])|[\w$]\$/i.test(normalizedExpression);
  for (const [, prefixOperator, name = "", operator] of normalizedExpression.matchAll(VARIABLE_REFERENCE_PATTERN)) {
    scope.analysis.consumeBudget(state.variables.size);
    if (operator !== "=") isSafe &&= isNumeric(resolveVariable(name, initialState, scope.analysis));
    if (prefixOperator || operator) state = assignVariable(state, name, NUMERIC_VALUE, false);
  }
  if (!isSafe) scope.analysis.addOpaqueRun(expression, state);
  return state;
}
