import {
  type AndOr,
  type Case,
  type CompoundList,
  type For,
  forEachChild,
  type If,
  type ParsedScript,
  type Pipeline,
  type PipelineNode,
  parse,
  type Statement,
  type SyntaxNode,
} from "unbash";
import { LIMITS } from "../../common/limits.ts";
import {
  type AnalysisScope,
  type ExitStates,
  enterNestedScope,
  fromState,
  type ShellState,
  type Walker,
} from "./analysis-state.ts";
import { evaluateArithmetic } from "./arithmetic.ts";
import { dispatchCall, walkCommand } from "./command.ts";
import { expandDescendants, expandWithoutSplitting, expandWord } from "./expand.ts";
import { walkWithRedirects } from "./redirects.ts";
import { createUnknownValue, EMPTY_STREAM, isNumeric, OPAQUE_STREAM, type Stream } from "./value.ts";
import { assignVariable, mergeStates } from "./variables.ts";

/** The parser rescans the text of a substitution once per enclosing substitution. */
const MAX_RESCANNED_CHARS = 4 * LIMITS.argumentChars;
const MAX_HERE_DOCUMENTS = 2_000;

export const WALKER: Walker = { walkSource, walkScript, walkNode, dispatchCall };

function walkSource(
  source: string,
  state: ShellState,
  scope: AnalysisScope,
): ExitStates & { redactedSource: string | undefined } {
  if (
    source.length ** 2 > MAX_RESCANNED_CHARS &&
    source.length * (source.match(/[$<>][({]/g)?.length ?? 0) > MAX_RESCANNED_CHARS
  ) {
    throw new RangeError(`Command length times substitution count exceeds ${MAX_RESCANNED_CHARS}.`);
  }
  // For each here-document, the parser searches the earlier ones of its line.
  if ((source.match(/<</g)?.length ?? 0) > MAX_HERE_DOCUMENTS)
    throw new RangeError(`Command has more than ${MAX_HERE_DOCUMENTS} here-document operators.`);
  scope.analysis.rootSource ??= source;
  const script = parse(source);
  const exitStates = walkScript(script, [state], enterNestedScope(scope, { source }));
  return { ...exitStates, redactedSource: scope.analysis.redactions.renderScript(script, source) };
}

function walkScript(script: ParsedScript, states: readonly ShellState[], outerScope: AnalysisScope): ExitStates {
  const scope = script.source === undefined ? outerScope : { ...outerScope, source: script.source };
  scope.analysis.consumeBudget(script.end - script.pos);
  if (script.errors?.length) for (const state of states) scope.analysis.addOpaqueRun(getNodeText(script, scope), state);
  return walkList(script.commands, states, scope);
}

function getNodeText(node: SyntaxNode, { source }: AnalysisScope): string {
  return source.slice(node.pos, node.end);
}

function mergeExitStates({ ok, failed }: ExitStates): readonly ShellState[] {
  return mergeStates(ok, failed);
}

/** Returns `fallbackStates` if `states` is empty, so that unreachable code is still analyzed. */
function orFallbackStates(states: readonly ShellState[], fallbackStates: readonly ShellState[]): readonly ShellState[] {
  return states.length > 0 ? states : fallbackStates;
}

function fromStates(states: readonly ShellState[], output: Stream = OPAQUE_STREAM): ExitStates {
  return { ok: states, failed: states, output };
}

function concatenateStreams(first: Stream, second: Stream): Stream {
  if (first === EMPTY_STREAM) return second;
  if (second === EMPTY_STREAM) return first;
  return first.text && second.text
    ? { hasData: true, text: first.text + second.text }
    : { hasData: true, text: first.text ?? second.text };
}

function walkList(
  statements: readonly Statement[],
  initialStates: readonly ShellState[],
  scope: AnalysisScope,
): ExitStates {
  let exitStates = fromStates(initialStates, EMPTY_STREAM);
  let states = initialStates;
  for (const { command, background } of statements) {
    states = orFallbackStates(mergeExitStates(exitStates), states);
    if (background) scope.analysis.isDetached = true;
    const next = walkNode(command, states, scope);
    exitStates = {
      ...(background ? fromStates(states) : next),
      output: concatenateStreams(exitStates.output, next.output),
    };
  }
  return statements.length > 1 ? markOutputInexact(exitStates) : exitStates;
}

/** Removes the exact output value, for use when it is unknown which commands ran. */
function markOutputInexact(exitStates: ExitStates): ExitStates {
  return exitStates.output.value
    ? { ...exitStates, output: { hasData: true, text: exitStates.output.text } }
    : exitStates;
}

function flatMapStates(states: readonly ShellState[], walkState: (state: ShellState) => ExitStates): ExitStates {
  return states.map(walkState).reduce((merged, next) => ({
    ok: mergeStates(merged.ok, next.ok),
    failed: mergeStates(merged.failed, next.failed),
    output: merged.output === next.output ? merged.output : { hasData: true, text: merged.output.text },
  }));
}

function walkNode(
  node: PipelineNode | AndOr | CompoundList,
  states: readonly ShellState[],
  scope: AnalysisScope,
): ExitStates {
  scope.analysis.consumeBudget(states.length * states.length * (states[0]?.variables.size ?? 0));
  switch (node.type) {
    case "Command":
      return flatMapStates(states, (state) => walkCommand(node, state, scope));
    case "Pipeline":
      return walkPipeline(node, states, scope);
    case "AndOr":
      return walkAndOr(node, states, scope);
    case "CompoundList":
      return walkList(node.commands, states, enterNestedScope(scope));
    case "BraceGroup":
      return walkNode(node.body, states, scope);
    case "Subshell":
      return fromStates(states, walkNode(node.body, states, scope).output);
    case "Redirected":
      return flatMapStates(states, (state) =>
        walkWithRedirects(node.redirects, state, scope, (innerScope) => walkNode(node.command, [state], innerScope)),
      );
    case "If":
      return walkIf(node, states, scope);
    case "Case":
      return walkCase(node, states, scope);
    case "For":
      return flatMapStates(states, (state) => walkFor(node, state, scope));
    case "While":
      return iterateToFixpoint(states, scope, (currentStates) => {
        const clause = walkNode(node.clause, currentStates, scope);
        const bodyStates = orFallbackStates(node.kind === "while" ? clause.ok : clause.failed, currentStates);
        return mergeStates(mergeExitStates(clause), mergeExitStates(walkNode(node.body, bodyStates, scope)));
      });
    case "ArithmeticFor": {
      const evaluateClause = (state: ShellState, part: SyntaxNode | undefined): ShellState =>
        part ? evaluateArithmetic(getNodeText(part, scope), state, scope) : state;
      const initialStates = states.map((state) => evaluateClause(state, node.initialize));
      return iterateToFixpoint(initialStates, scope, (currentStates) => {
        const testedStates = currentStates.map((state) => evaluateClause(state, node.test));
        return mergeExitStates(walkNode(node.body, testedStates, scope)).map((state) =>
          evaluateClause(state, node.update),
        );
      });
    }
    case "ArithmeticCommand":
      return flatMapStates(states, (state) => {
        expandDescendants(node, state, scope);
        return fromState(evaluateArithmetic(node.body, state, scope), EMPTY_STREAM);
      });
    case "TestCommand":
      for (const state of states) {
        walkTest(node.expression, state, scope);
        // POSIX `sh` has no `[[`, and parses these characters as pipes and redirections.
        if (/[<>|\n]/.test(getNodeText(node, scope).replace(/\|\| +-/g, "")))
          scope.analysis.addOpaqueRun(getNodeText(node, scope), state);
      }
      return fromStates(states, EMPTY_STREAM);
    case "Function":
    case "Select":
    case "Coproc":
      // The shell calls some functions implicitly, and a function can shadow any program.
      for (const state of states) scope.analysis.addOpaqueRun(getNodeText(node, scope), state);
      walkNode(node.body, states, scope);
      if (node.type === "Function") scope.analysis.functions.set(node.name.value, { node, source: scope.source });
      return fromStates(states);
  }
}

function walkPipeline(
  { commands, prefixes }: Pipeline,
  states: readonly ShellState[],
  scope: AnalysisScope,
): ExitStates {
  let lastExitStates = fromStates(states, scope.input);
  for (const [index, command] of commands.entries()) {
    lastExitStates = walkNode(
      command,
      states,
      index === 0 ? scope : { ...scope, input: { ...lastExitStates.output, hasData: true, isPiped: true } },
    );
  }
  // zsh runs the last command in the current shell, and bash runs it in a subshell.
  return commands.length > 1 || prefixes.length > 0
    ? fromStates(mergeStates(states, mergeExitStates(lastExitStates)), lastExitStates.output)
    : lastExitStates;
}

function walkAndOr({ commands, operators }: AndOr, states: readonly ShellState[], scope: AnalysisScope): ExitStates {
  let exitStates: ExitStates = { ok: states, failed: [], output: EMPTY_STREAM };
  for (const [index, command] of commands.entries()) {
    const runsOnFailure = operators[index - 1] === "||";
    const next = walkNode(command, orFallbackStates(runsOnFailure ? exitStates.failed : exitStates.ok, states), scope);
    exitStates = {
      ok: runsOnFailure ? mergeStates(exitStates.ok, next.ok) : next.ok,
      failed: runsOnFailure ? next.failed : mergeStates(exitStates.failed, next.failed),
      output: concatenateStreams(exitStates.output, next.output),
    };
  }
  return markOutputInexact(exitStates);
}

function walkIf(node: If, states: readonly ShellState[], scope: AnalysisScope): ExitStates {
  let remainingStates = states;
  let completedStates: readonly ShellState[] = [];
  for (const branch of [node, ...node.elif]) {
    const clause = walkNode(branch.clause, remainingStates, scope);
    completedStates = mergeStates(
      completedStates,
      mergeExitStates(walkNode(branch.then, orFallbackStates(clause.ok, remainingStates), scope)),
    );
    remainingStates = orFallbackStates(clause.failed, remainingStates);
  }
  return fromStates(
    mergeStates(
      completedStates,
      node.else ? mergeExitStates(walkNode(node.else, remainingStates, scope)) : remainingStates,
    ),
  );
}

function walkCase({ word, items }: Case, states: readonly ShellState[], scope: AnalysisScope): ExitStates {
  let currentStates = states;
  for (const state of states) {
    for (const caseWord of [word, ...items.flatMap((item) => item.pattern)])
      expandWithoutSplitting(caseWord, state, scope);
  }
  for (const item of items)
    currentStates = mergeStates(currentStates, mergeExitStates(walkNode(item.body, currentStates, scope)));
  return fromStates(currentStates);
}

function walkFor({ name, wordlist, body }: For, initialState: ShellState, scope: AnalysisScope): ExitStates {
  const items = wordlist?.flatMap((word) => expandWord(word, initialState, scope)) ?? [createUnknownValue("$@")];
  const { loopExitStates } = scope.analysis;
  const initialExitCount = loopExitStates.length;
  let states: readonly ShellState[] = [initialState];
  for (const item of items.length > 0 ? items : [createUnknownValue("")]) {
    const value = item.maySplit && item.kind === "pattern" ? { ...item, isInexact: true } : item;
    const walkIteration = (currentStates: readonly ShellState[]): readonly ShellState[] => {
      const boundStates = mergeStates(
        [],
        currentStates.map((state) => assignVariable(state, name.value, value, false)),
      );
      return mergeStates(
        orFallbackStates(mergeExitStates(walkNode(body, boundStates, scope)), boundStates),
        loopExitStates.slice(initialExitCount),
      );
    };
    states = item.kind === "literal" ? walkIteration(states) : iterateToFixpoint(states, scope, walkIteration).ok;
  }
  return fromStates(items.length > 0 ? states : mergeStates([initialState], states));
}

/** Applies `walkIteration` until it produces no new state. */
function iterateToFixpoint(
  initialStates: readonly ShellState[],
  { analysis }: AnalysisScope,
  walkIteration: (states: readonly ShellState[]) => readonly ShellState[],
): ExitStates {
  const initialExitCount = analysis.loopExitStates.length;
  for (let states = initialStates; ;) {
    const next = mergeStates(
      mergeStates(states, walkIteration(states)),
      analysis.loopExitStates.slice(initialExitCount),
    );
    if (next.length === states.length) return fromStates(states);
    states = next;
  }
}

function walkTest(node: SyntaxNode, state: ShellState, scope: AnalysisScope): void {
  if (node.type !== "TestBinary" && node.type !== "TestUnary") {
    forEachChild(node, (child) => walkTest(child, state, scope));
    return;
  }
  for (const word of node.type === "TestBinary" ? [node.left, node.right] : [node.operand]) {
    const value = expandWithoutSplitting(word, state, scope);
    // These operators evaluate their operands as arithmetic.
    if (/^-(?:eq|ne|[lg][te]|v|R)$/.test(node.operator) && !isNumeric(value))
      scope.analysis.addOpaqueRun(getNodeText(node, scope), state);
  }
}
