import { isDeepStrictEqual } from "node:util";
import type { AndOr, CompoundList, ParsedScript, PipelineNode, Function as ShellFunction } from "unbash";
import type { CommandLineProfile } from "../../common/host-profile.ts";
import { LIMITS } from "../../common/limits.ts";
import type { Action } from "../../events/action.ts";
import type { ProgramTable } from "./descriptor.ts";
import { Redactions } from "./redact.ts";
import type { AbstractValue, Stream } from "./value.ts";

/** Abstract shell state on one control-flow path: the working directory and the known variable values. */
export interface ShellState {
  readonly cwd: string;
  readonly variables: ReadonlyMap<string, AbstractValue>;
  /** A variable was assigned that may change what any program executes, such as `PATH` or `LD_PRELOAD`. */
  readonly hasUnsafeEnvironment: boolean;
}

/** The possible states after a command, by exit status, and the command's standard output. */
export interface ExitStates {
  readonly ok: readonly ShellState[];
  readonly failed: readonly ShellState[];
  readonly output: Stream;
}

export interface AnalysisScope {
  readonly analysis: ShellAnalysis;
  readonly walker: Walker;
  /** The source text that node positions index into. */
  readonly source: string;
  readonly input: Stream;
  readonly depth: number;
}

/** A call of one program or builtin, with its arguments expanded. */
export interface ShellCall {
  readonly program: AbstractValue;
  readonly args: readonly AbstractValue[];
  /** The source text of the enclosing simple command. */
  readonly text: string;
  readonly state: ShellState;
  readonly scope: AnalysisScope;
}

/**
 * Entry points of the AST walk, for words and programs that contain nested commands. Injected to avoid import cycles.
 */
export interface Walker {
  /** Parses and analyzes `source`. `redactedSource` is undefined if `source` has syntax errors. */
  walkSource(
    source: string,
    state: ShellState,
    scope: AnalysisScope,
  ): ExitStates & { readonly redactedSource: string | undefined };
  walkScript(script: ParsedScript, states: readonly ShellState[], scope: AnalysisScope): ExitStates;
  walkNode(node: PipelineNode | AndOr | CompoundList, states: readonly ShellState[], scope: AnalysisScope): ExitStates;
  dispatchCall(call: ShellCall): ExitStates;
}

export function fromState(state: ShellState, output: Stream): ExitStates {
  const states = [state];
  return { ok: states, failed: states, output };
}

export function enterNestedScope(scope: AnalysisScope, overrides?: Partial<AnalysisScope>): AnalysisScope {
  if (scope.depth >= LIMITS.commandDepth)
    throw new RangeError(`Command nesting exceeds LIMITS.commandDepth (${LIMITS.commandDepth}).`);
  return { ...scope, ...overrides, depth: scope.depth + 1 };
}

/** The cost of one analysis step in characters, so that one budget bounds both step count and text size. */
const STEP_COST_CHARS = LIMITS.argumentChars / LIMITS.argumentValues;

/** Reserves two actions for `analyzeShellCommand`: the credentials read, and the run that reports an exceeded limit. */
const MAX_ANALYZED_ACTIONS = LIMITS.actions - 2;

/** Accumulates the analysis results for one command line. Methods throw `RangeError` when a limit is exceeded. */
export class ShellAnalysis {
  readonly actions: Action[] = [{ kind: "consult", of: "machine", name: "shell" }];
  readonly redactions = new Redactions();
  /** The arguments that actions contain, although their role is not known to be a name, a path or a destination. */
  readonly guessedValues = new Set<string>();
  /** One entry per expansion of an inherited variable whose name indicates a secret. */
  readonly secretVariableNames: string[] = [];
  /** The states in which `break` or `continue` was reached. */
  readonly loopExitStates: ShellState[] = [];
  readonly functions = new Map<string, { readonly node: ShellFunction; readonly source: string }>();
  readonly home: string;
  readonly programs: ProgramTable;
  readonly commandLine: CommandLineProfile;
  /** The time of the call in epoch milliseconds, used to evaluate `date`. */
  readonly timestamp: number | undefined;
  /** The command outputs only unmodified excerpts of the sources that it reads. */
  isVerbatimOutput = true;
  /** A program cuts lines, or has an argument that would read as a record in its error message. */
  mayAlterRecords = false;
  /** The number of programs and builtins that were called, other than `cd`. */
  callCount = 0;
  /** Part of the command may still run after the shell has exited. */
  isDetached = false;
  /** The whole command, as opposed to the source of a nested shell. */
  rootSource: string | undefined;
  /** The number of analyzed operations so far that may have yielded private data. */
  privateInputCount = 0;
  #remainingBudgetChars = LIMITS.argumentChars;

  constructor(home: string, programs: ProgramTable, commandLine: CommandLineProfile, timestamp?: number) {
    this.commandLine = commandLine;
    this.timestamp = timestamp;
    this.home = home;
    this.programs = programs;
  }

  /** Charges one step plus `chars`. Loops, braces and variables multiply work, so every step must be charged. */
  consumeBudget(chars: number): void {
    this.#remainingBudgetChars -= STEP_COST_CHARS + chars;
    if (this.#remainingBudgetChars < 0)
      throw new RangeError(`Command expansion exceeds LIMITS.argumentChars (${LIMITS.argumentChars}).`);
  }

  addAction(action: Action): void {
    this.consumeBudget(0);
    if (action.kind !== "open") this.privateInputCount++;
    const key = getActionKey(action);
    if (this.actions.some((other) => getActionKey(other) === key && isDeepStrictEqual(other, action))) {
      // Concatenating two excerpts of one source can produce a line that the source does not contain.
      if (action.kind === "open" || (action.kind === "read" && !action.steers && !action.depth))
        this.isVerbatimOutput = false;
      return;
    }
    if (this.actions.length >= MAX_ANALYZED_ACTIONS)
      throw new RangeError(`Command produces more than ${MAX_ANALYZED_ACTIONS} actions.`);
    this.actions.push(action);
  }

  /** Adds a non-grantable run for shell syntax `text` whose effect cannot be determined. */
  addOpaqueRun(text: string, { cwd }: ShellState): void {
    this.isVerbatimOutput = false;
    this.addAction({ kind: "run", name: "shell", text, cwd });
  }
}

function getActionKey(action: Action): string {
  if ("path" in action) return action.path;
  if ("to" in action) return action.to.value;
  if (action.kind === "access") return action.value;
  return "text" in action ? (action.text ?? "") : action.name;
}
