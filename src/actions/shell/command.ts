import type { Assignment, Command } from "unbash";
import {
  type AnalysisScope,
  type ExitStates,
  enterNestedScope,
  fromState,
  type ShellCall,
  type ShellState,
} from "./analysis-state.ts";
import { BUILTINS } from "./builtins.ts";
import { expandDescendants, expandWithoutSplitting, expandWord } from "./expand.ts";
import { analyzeInvocation } from "./invoke.ts";
import { markCommandSyntax } from "./redact-arguments.ts";
import { walkWithRedirects } from "./redirects.ts";
import { addRun } from "./run-actions.ts";
import { type AbstractValue, createUnknownValue, EMPTY_STREAM, OPAQUE_STREAM, replaceValueText } from "./value.ts";
import { assignVariable, bindPositionalParameters } from "./variables.ts";

/** Analyzes one simple command: its assignments, words and redirections. */
export function walkCommand(node: Command, initialState: ShellState, scope: AnalysisScope): ExitStates {
  const text = scope.source.slice(node.pos, node.end);
  const words: AbstractValue[] = node.name ? expandWord(node.name, initialState, scope) : [];
  for (const argument of node.args) {
    if (argument.type === "Word") words.push(...expandWord(argument, initialState, scope));
    else {
      const value = evaluateAssignment(argument, initialState, scope);
      words.push(replaceValueText(value, `${argument.name}=${value.text}`));
    }
  }
  // POSIX `sh` ends the command at `&>` and parses the following words as another command.
  const lastWord = node.args.at(-1) ?? node.name;
  if (lastWord && node.redirects.some(({ operator, pos }) => operator.startsWith("&") && pos < lastWord.pos))
    scope.analysis.addOpaqueRun(text, initialState);
  const [program, ...args] = words;
  let state = initialState;
  for (const prefix of node.prefix) {
    if (prefix.type !== "Assignment") continue;
    const value = evaluateAssignment(prefix, state, scope);
    // An empty IFS only prevents `read` from trimming the line.
    if (prefix.name === "IFS" && program?.text === "read" && value.text === "") continue;
    state = assignVariable(state, prefix.name, value, program !== undefined);
  }
  return walkWithRedirects(node.redirects, initialState, scope, (innerScope) => {
    if (!program) {
      // Without a program, `$(< file)` and zsh copy the input to the output.
      if (state.hasUnsafeEnvironment && !initialState.hasUnsafeEnvironment) scope.analysis.addOpaqueRun(text, state);
      return fromState(state, node.redirects.length > 0 && innerScope.input.hasData ? innerScope.input : EMPTY_STREAM);
    }
    const exitStates = dispatchCall({ program, args, text, state, scope: innerScope });
    // Prefix assignments apply only to this program.
    return exitStates.ok[0] === state && state !== initialState
      ? fromState(initialState, exitStates.output)
      : exitStates;
  });
}

function evaluateAssignment(assignment: Assignment, state: ShellState, scope: AnalysisScope): AbstractValue {
  scope.analysis.consumeBudget(state.variables.size);
  const { value, index, append, text } = assignment;
  if (value.type === "Word" && !index && !append) return expandWithoutSplitting(value, state, scope);
  expandDescendants(assignment, state, scope);
  // An array's index is evaluated as arithmetic.
  if (index || (value.type === "ArrayValue" && text.includes("["))) scope.analysis.addOpaqueRun(text, state);
  return { ...createUnknownValue(text), words: value.type === "Word" ? [value] : value.elements };
}

/** Analyzes `call` as a function, a builtin or a program, in the shell's lookup order. */
export function dispatchCall(call: ShellCall): ExitStates {
  if (call.program.text !== "cd") call.scope.analysis.callCount++;
  const exitStates = analyzeCallee(call);
  // The roles that the callee assigned take precedence.
  markCommandSyntax(call);
  return exitStates;
}

function analyzeCallee(call: ShellCall): ExitStates {
  const { program, args, state, scope } = call;
  if (program.text.endsWith("setsid")) scope.analysis.isDetached = true;
  const definition = scope.analysis.functions.get(program.text);
  if (definition) {
    // The function is unregistered while its body is analyzed, so that recursion terminates.
    scope.analysis.functions.delete(program.text);
    scope.walker.walkNode(
      definition.node.body,
      [bindPositionalParameters(state, args, 1)],
      enterNestedScope(scope, { source: definition.source }),
    );
    scope.analysis.functions.set(program.text, definition);
  }
  const builtin = program.kind === "literal" ? BUILTINS.get(program.text) : undefined;
  if (!builtin) return fromState(state, analyzeInvocation(call));
  const exitStates = builtin(call);
  if (
    exitStates &&
    !state.hasUnsafeEnvironment &&
    !exitStates.ok.some(({ hasUnsafeEnvironment }) => hasUnsafeEnvironment)
  )
    return exitStates;
  addRun(call, { name: program.text });
  return exitStates ?? fromState(state, OPAQUE_STREAM);
}
