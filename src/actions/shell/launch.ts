import {
  type AnalysisScope,
  type ExitStates,
  enterNestedScope,
  type ShellCall,
  type ShellState,
} from "./analysis-state.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import { addRun } from "./run-actions.ts";
import { type AbstractValue, EMPTY_STREAM, OPAQUE_STREAM, replaceValueText, type Stream } from "./value.ts";
import { assignVariable, bindPositionalParameters } from "./variables.ts";

/** Joins `words` and analyzes them as one command line, as `eval` and `sh -c` do. */
export function analyzeNestedCommand(
  words: readonly AbstractValue[],
  state: ShellState,
  scope: AnalysisScope,
): ExitStates {
  const exitStates = scope.walker.walkSource(words.map(({ text }) => text).join(" "), state, scope);
  const isStatic = words.every(({ kind, isDynamic }) => kind === "literal" && !isDynamic);
  for (const [index, word] of words.entries()) {
    if (isStatic && exitStates.redactedSource !== undefined)
      scope.analysis.redactions.replaceValue(word, index === 0 ? exitStates.redactedSource : "");
    else scope.analysis.redactions.redactValue(word);
  }
  return exitStates;
}

/** Analyzes the commands that `invocation` launches. Returns their output, or undefined if there are none. */
export function analyzeLaunches(invocation: ParsedInvocation, call: ShellCall): Stream | undefined {
  const { scope } = call;
  const outputs = invocation.launchedCommands.map((words) => analyzeLaunchedCommand(words, invocation, call));
  const commandLines = getValuesByRole(invocation, "shell");
  // A child shell does not inherit unexported variables.
  const createChildState = (): ShellState => ({ ...call.state, variables: new Map() });
  for (const commandLine of commandLines) {
    const parameters = invocation.arguments
      .filter(({ role, flag }) => role === "value" && !flag)
      .map(({ value }) => value);
    outputs.push(
      analyzeNestedCommand([commandLine], bindPositionalParameters(createChildState(), parameters, 0), scope).output,
    );
    if (commandLine.kind !== "literal") addRun(call, { name: invocation.name });
  }
  const forwardedWords = getValuesByRole(invocation, "line");
  if (forwardedWords.length > 0) {
    analyzeNestedCommand(forwardedWords, createChildState(), scope);
    addRun(call, { name: invocation.name });
  }
  if (commandLines.length === 0 && scope.input.text && invocation.grammar.roles.has("shell")) {
    scope.walker.walkSource(scope.input.text, createChildState(), { ...scope, input: EMPTY_STREAM });
  }
  if (outputs.length === 0) return undefined;
  // `find` and `xargs` launch their command any number of times.
  return outputs.length === 1 && !invocation.grammar.descriptor.syntax ? outputs[0] : OPAQUE_STREAM;
}

function analyzeLaunchedCommand(
  words: readonly AbstractValue[],
  invocation: ParsedInvocation,
  call: ShellCall,
): Stream {
  let { state } = call;
  for (const [index, word] of words.entries()) {
    const [, name, text = ""] = /^(\w+)=(.*)$/s.exec(word.text) ?? [];
    if (name) {
      call.scope.analysis.consumeBudget(state.variables.size);
      call.scope.analysis.redactions.redactValue(word, `${name}=`);
      state = assignVariable(state, name, replaceValueText(word, text), true);
      continue;
    }
    const input = invocation.grammar.descriptor.syntax === "xargs" ? EMPTY_STREAM : call.scope.input;
    return call.scope.walker.dispatchCall({
      program: word,
      args: words.slice(index + 1),
      text: call.text,
      state,
      scope: enterNestedScope(call.scope, { input }),
    }).output;
  }
  // Without a command, `env` outputs the environment.
  call.scope.analysis.addAction({ kind: "consult", of: "credentials", name: invocation.name });
  return OPAQUE_STREAM;
}
