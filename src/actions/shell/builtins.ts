import { toAbsolutePath } from "../../common/paths.ts";
import { redactName, redactPath } from "../stored-forms.ts";
import { type ExitStates, enterNestedScope, fromState, type ShellCall, type ShellState } from "./analysis-state.ts";
import { addRead, isPlainPath } from "./file-actions.ts";
import { analyzeNestedCommand } from "./launch.ts";
import {
  type AbstractValue,
  createLiteralValue,
  createUnknownValue,
  EMPTY_STREAM,
  mayBeFlag,
  OPAQUE_STREAM,
  replaceValueText,
} from "./value.ts";
import { assignVariable } from "./variables.ts";

/** Returns undefined if the effect of `call` cannot be determined. The caller then adds a run. */
type BuiltinHandler = (call: ShellCall) => ExitStates | undefined;

const VARIABLE_NAME_PATTERN = /^[a-z_]\w*$/i;

function analyzeCd({ args, state, scope }: ShellCall): ExitStates | undefined {
  const [target = createLiteralValue(scope.analysis.home), ...others] = args.filter(
    ({ text }) => !/^-[LP-]$/.test(text),
  );
  if (others.length > 0 || target.kind !== "literal" || !isPlainPath(target) || /^[-+]|^$/.test(target.text))
    return undefined;
  // Without `-P`, the shell resolves `..` lexically, before it resolves symbolic links.
  const directories: string[] = [];
  for (const part of toAbsolutePath(target.text, { home: scope.analysis.home, cwd: state.cwd }).split("/")) {
    if (part !== ".." || args.some(({ text }) => text === "-P")) directories.push(part);
    else if (directories.length > 1) directories.pop();
  }
  const cwd = directories.join("/") || "/";
  scope.analysis.consumeBudget(cwd.length);
  scope.analysis.redactions.preserveValue(target, redactPath);
  return { ok: [{ ...state, cwd }], failed: [state], output: EMPTY_STREAM };
}

/** `printf -v` and `%n` assign to a variable, and zsh evaluates the argument of a numeric conversion as arithmetic. */
function mayEvaluateArguments([format, ...values]: readonly AbstractValue[]): boolean {
  if (!format) return false;
  if (format.kind !== "literal" || /^-[v-]|%[^a-z%]*n/i.test(format.text)) return true;
  return /%[^a-z%]*[ac-prt-z*]/i.test(format.text) && values.some(({ text }) => text.includes("["));
}

function addPrintedValues(values: readonly AbstractValue[], { state, scope }: ShellCall): void {
  scope.analysis.isVerbatimOutput = false;
  for (const value of values) {
    scope.analysis.redactions.redactValue(value);
    if (value.kind === "pattern" && !value.isDynamic) addRead(value, state, scope.analysis, "names");
  }
}

function analyzeEcho(call: ShellCall): ExitStates {
  const { args, state } = call;
  const operands = args.filter(({ text }, index) => index > 0 || !/^-[neE]+$/.test(text));
  addPrintedValues(operands, call);
  const text = operands.map((value) => value.text).join(" ");
  const isExact = args.length === 1 && args[0]?.kind === "literal" && /^[^-\\][^\\\n]*$/.test(text);
  return fromState(state, { hasData: true, text: `${text}\n`, value: isExact ? args[0] : undefined });
}

function analyzePrintf(call: ShellCall): ExitStates | undefined {
  const { args, state } = call;
  addPrintedValues(args, call);
  if (mayEvaluateArguments(args)) return undefined;
  const isPassThroughFormat = args.length > 1 && /^(?:%s|\\n)+$/.test(args[0]?.text ?? "");
  const text = (isPassThroughFormat ? args.slice(1) : args).map((value) => value.text).join("\n");
  return fromState(state, { hasData: true, text: text.replaceAll("\\n", "\n") });
}

function analyzeTest({ args, state, scope }: ShellCall): ExitStates | undefined {
  // `-v` evaluates an array index, and a computed word may expand to `-v`.
  const mayEvaluateIndex = args.some(
    (value, index) =>
      (value.kind === "unknown" && value.maySplit && !value.isNumeric) ||
      ((value.text === "-v" || mayBeFlag(value)) &&
        (args[index + 1]?.kind === "unknown" || args[index + 1]?.text.includes("["))),
  );
  for (const [index, value] of args.entries()) {
    if (!/^-[defLrswx]$/.test(args[index - 1]?.text ?? "") || value.kind === "unknown") continue;
    addRead(value, state, scope.analysis, "names");
    scope.analysis.redactions.preserveValue(value, redactPath);
  }
  return mayEvaluateIndex ? undefined : fromState(state, EMPTY_STREAM);
}

function analyzeRead({ args, state, scope }: ShellCall): ExitStates | undefined {
  const words = args.filter(
    ({ text }, index) => !/^-r?d?$/.test(text) && !(text === "" && args[index - 1]?.text.endsWith("d")),
  );
  if (!words.every(({ kind, text }) => kind === "literal" && VARIABLE_NAME_PATTERN.test(text))) return undefined;
  for (const word of words) scope.analysis.redactions.preserveValue(word);
  const line = words.length === 1 && scope.input.value?.kind === "pattern" ? scope.input.value : undefined;
  const names = words.length > 0 ? words.map(({ text }) => text) : ["REPLY"];
  return fromState(
    names.reduce(
      (nextState, name) => assignVariable(nextState, name, line ?? createUnknownValue(`$${name}`), false),
      state,
    ),
    EMPTY_STREAM,
  );
}

function analyzeEnvironmentListing({ program, state, scope }: ShellCall): ExitStates {
  scope.analysis.addAction({ kind: "consult", of: "credentials", name: program.text });
  return fromState(state, OPAQUE_STREAM);
}

function analyzeDeclare(call: ShellCall): ExitStates | undefined {
  if (call.args.every(({ text }) => /^-[px]+$/.test(text))) return analyzeEnvironmentListing(call);
  let state: ShellState = call.state;
  for (const argument of call.args) {
    call.scope.analysis.consumeBudget(state.variables.size);
    const [, name, text] = /^([a-z_]\w*)=(.*)$/is.exec(argument.text) ?? [];
    // `declare` parses a parenthesized value as an array and evaluates its indices.
    if (!name || text === undefined || (call.program.text !== "export" && /^[($`]/.test(text))) return undefined;
    call.scope.analysis.redactions.redactValue(argument, `${name}=`);
    state = assignVariable(state, name, replaceValueText(argument, text), call.program.text === "export");
  }
  // `local` fails outside a function, and `readonly` makes later assignments fail.
  return call.program.text === "export"
    ? fromState(state, EMPTY_STREAM)
    : { ...fromState(state, EMPTY_STREAM), ok: [state, call.state], failed: [call.state] };
}

function analyzeSet(call: ShellCall): ExitStates | undefined {
  if (call.args.length === 0) return analyzeEnvironmentListing(call);
  const isHarmless = call.args.every(({ text }) => /^(?:[-+][euxvo]+|pipefail|errexit|nounset|xtrace)$/.test(text));
  for (const value of isHarmless ? call.args : []) call.scope.analysis.redactions.preserveValue(value);
  call.scope.analysis.isVerbatimOutput &&= !call.args.some(({ text }) => /^-\w*[xv]|xtrace/.test(text));
  return isHarmless ? fromState(call.state, EMPTY_STREAM) : undefined;
}

function analyzeLauncherBuiltin(call: ShellCall): ExitStates | undefined {
  const [program, ...args] = call.args[0]?.text === "--" ? call.args.slice(1) : call.args;
  if (!program)
    return call.program.text === "exec" && call.scope.input.hasData ? undefined : fromState(call.state, OPAQUE_STREAM);
  if (call.program.text === "command" && /^-[vV]$/.test(program.text)) {
    for (const name of args) call.scope.analysis.redactions.preserveValue(name, redactName);
    call.scope.analysis.isVerbatimOutput = false;
    return fromState(call.state, OPAQUE_STREAM);
  }
  return call.scope.walker.dispatchCall({ ...call, program, args, scope: enterNestedScope(call.scope) });
}

function analyzeEval(call: ShellCall): ExitStates | undefined {
  const exitStates = analyzeNestedCommand(call.args, call.state, call.scope);
  return call.args.every(({ kind }) => kind === "literal") ? exitStates : undefined;
}

function analyzeTrap(call: ShellCall): undefined {
  analyzeNestedCommand(call.args.slice(0, 1), call.state, call.scope);
}

const analyzeNoOp: BuiltinHandler = ({ state }) => fromState(state, EMPTY_STREAM);
const hasNumericArguments = (args: readonly AbstractValue[]): boolean =>
  args.length <= 1 && args.every(({ text, isNumeric }) => isNumeric || /^\d+$/.test(text));

const analyzeLoopExit: BuiltinHandler = ({ args, state, scope }) => {
  scope.analysis.consumeBudget(scope.analysis.loopExitStates.push(state));
  return hasNumericArguments(args) ? fromState(state, EMPTY_STREAM) : undefined;
};

export const BUILTINS: ReadonlyMap<string, BuiltinHandler> = new Map<string, BuiltinHandler>([
  ["cd", analyzeCd],
  ["echo", analyzeEcho],
  ["printf", analyzePrintf],
  ["test", analyzeTest],
  ["[", analyzeTest],
  ["read", analyzeRead],
  ["export", analyzeDeclare],
  ["declare", analyzeDeclare],
  ["typeset", analyzeDeclare],
  ["local", analyzeDeclare],
  ["set", analyzeSet],
  ["command", analyzeLauncherBuiltin],
  ["builtin", analyzeLauncherBuiltin],
  ["exec", analyzeLauncherBuiltin],
  ["eval", analyzeEval],
  ["trap", analyzeTrap],
  ["true", analyzeNoOp],
  ["false", analyzeNoOp],
  [":", analyzeNoOp],
  ["wait", (call) => (hasNumericArguments(call.args) ? analyzeNoOp(call) : undefined)],
  ["break", analyzeLoopExit],
  ["continue", analyzeLoopExit],
  ["exit", ({ args }) => (hasNumericArguments(args) ? { ok: [], failed: [], output: EMPTY_STREAM } : undefined)],
  [
    "pwd",
    ({ state, scope }) => {
      scope.analysis.isVerbatimOutput = false;
      return fromState(state, { hasData: true, value: createLiteralValue(state.cwd) });
    },
  ],
]);
