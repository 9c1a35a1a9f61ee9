import { getBaseName, getParentPath, isWithin } from "../../common/paths.ts";
import { enterNestedScope, type ShellAnalysis, type ShellCall } from "./analysis-state.ts";
import { parseInvocation } from "./argument-parsers.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import type { ArgumentRole } from "./descriptor.ts";
import { addEffectActions } from "./effects.ts";
import { addFileActions, addRead, isDevice, isPlainPath, resolveValuePath } from "./file-actions.ts";
import { type Grammar, getGrammar } from "./grammar.ts";
import { findHostCall } from "./host-commands.ts";
import { LANGUAGES, MAX_SCRIPT_CHARS, SAFE_SCRIPT_PLACEHOLDER, UNSAFE_SCRIPT_PLACEHOLDER } from "./languages.ts";
import { analyzeLaunches } from "./launch.ts";
import { addNetworkActions } from "./network-actions.ts";
import { inferOutput } from "./output.ts";
import { markKnownArguments } from "./redact-arguments.ts";
import { addRun, findPathArguments, parseSubcommand } from "./run-actions.ts";
import { type AbstractValue, createLiteralValue, OPAQUE_STREAM, type Stream } from "./value.ts";

const SYSTEM_BIN_DIRECTORY_PATTERN = /^\/(?:usr\/(?:local\/)?|opt\/homebrew\/)?s?bin\/(?=[^/]+$)/;

/** The analysis budget charged per character of a sed, awk or jq script, whose check is comparatively slow. */
const SCRIPT_COST_PER_CHAR = 8;

/** An argument that does not match the pattern of its role makes the call a run. */
const ARGUMENT_PATTERN_BY_ROLE: Partial<Record<ArgumentRole, RegExp>> = {
  code: /(?!)/,
  package: /(?!)/,
  // Rejects assignments, URLs and `host.name/path`, all of which can load external code.
  task: /^(?!-|[\w-]+\.[\w.-]+\/|.*:\/)[\w:./@-]+$/,
  // A package manager loads a local formula or archive by its file name.
  name: /^(?!.*\.(?:rb|json|tgz|gz|zip|whl)$)(?:@[\w.-]+\/)?\w[\w.-]*(?:@[\w.^~-]+)?$/,
  keyword: /^(?:[\w:=,()!<> -]|(?<=\d)\.(?=\d{1,3}(?![\w-])))*$/,
  format: /^(?!@|.*%output)/s,
};

function findProgramGrammar(name: string, { programs }: ShellAnalysis): Grammar | undefined {
  const descriptor = Object.hasOwn(programs, name) ? programs[name] : undefined;
  return descriptor && getGrammar(descriptor);
}

/** Adds all actions of the program in `call`, and returns its standard output. */
export function analyzeInvocation(call: ShellCall): Stream {
  const { program, scope } = call;
  const programName = program.text.replace(SYSTEM_BIN_DIRECTORY_PATTERN, "");
  const exactGrammar = findProgramGrammar(programName, scope.analysis);
  // A name that differs in case, Windows extension or version suffix may be a different program.
  const name = exactGrammar
    ? programName
    : programName
        .toLowerCase()
        .replace(/\.(?:exe|cmd|bat|com)$/, "")
        .replace(/(?<=[a-z])-?\d[\d.]{0,8}$/, "");
  const grammar = program.kind === "literal" ? (exactGrammar ?? findProgramGrammar(name, scope.analysis)) : undefined;
  if (!grammar) return analyzeUnknownProgram(call);
  const invocation = parseInvocation(name, grammar, call);
  const isSameProgram = exactGrammar !== undefined || /^(?:python|pip)[\d.]+$/.test(programName);
  if (isSameProgram && isHelpRequest(invocation, call)) {
    for (const path of new Set(
      [grammar.behaviour, invocation.behaviour].flatMap(({ implies }) => implies?.steers ?? []),
    ))
      addRead(createLiteralValue(path), call.state, scope.analysis, "steers");
    markKnownArguments(invocation, call);
    scope.analysis.isVerbatimOutput = false;
    return OPAQUE_STREAM;
  }
  invocation.isUncertain ||= !isSameProgram;
  return addInvocationActions(invocation, applyWorkingDirectory(invocation, call));
}

/** Whether the call only outputs its help or version. Project tools are excluded: they load project code even then. */
function isHelpRequest({ name, behaviour }: ParsedInvocation, { args, state }: ShellCall): boolean {
  const lastArgument = args.at(-1)?.text;
  if (
    (lastArgument !== "--help" && lastArgument !== "--version") ||
    state.hasUnsafeEnvironment ||
    args.length !== name.split(" ").length
  )
    return false;
  if (args.length > 1)
    return lastArgument === "--help" && behaviour.does !== "project" && behaviour.does !== "interpret";
  return behaviour.does !== "project" || behaviour.operands?.includes("script") === true;
}

function analyzeUnknownProgram(call: ShellCall): Stream {
  const { program, state, scope } = call;
  const { name, grantable, guessedWords } = parseSubcommand(call);
  const isScript =
    program.kind === "literal" && program.text.includes("/") && !SYSTEM_BIN_DIRECTORY_PATTERN.test(program.text);
  const script = isScript ? resolveValuePath(program, state, scope.analysis) : undefined;
  const isInstalled = script !== undefined && !isWithin(script, state.cwd) && getParentPath(script).endsWith("/bin");
  const project = script && isPlainPath(program) && !isInstalled ? getParentPath(script) : undefined;
  addRun(call, {
    name,
    guessedWords,
    grantable: grantable && !/\.(?:exe|cmd|bat|ps1)$|sh$|^[A-Z]\w+-/.test(getBaseName(program.text)),
    script,
    project,
  });
  analyzeEmbeddedHostCall(call);
  return OPAQUE_STREAM;
}

function analyzeEmbeddedHostCall(call: ShellCall): void {
  const hostCall = findHostCall(call, (name) => findProgramGrammar(name, call.scope.analysis));
  if (hostCall) analyzeInvocation({ ...hostCall, scope: enterNestedScope(call.scope) });
}

function applyWorkingDirectory(invocation: ParsedInvocation, call: ShellCall): ShellCall {
  let { state } = call;
  for (const { role, value } of invocation.arguments) {
    if (role !== "folder") continue;
    invocation.isUncertain ||= value.kind !== "literal" || !isPlainPath(value);
    state = { ...state, cwd: resolveValuePath(value, state, call.scope.analysis) };
    call.scope.analysis.consumeBudget(state.cwd.length);
  }
  return state === call.state ? call : { ...call, state };
}

function addInvocationActions(invocation: ParsedInvocation, call: ShellCall): Stream {
  const areScriptsSafe = checkScripts(invocation, call);
  const areFilesCertain = addFileActions(invocation, call);
  const areDestinationsCertain = addNetworkActions(invocation, call);
  const launchOutput = analyzeLaunches(invocation, call);
  markKnownArguments(invocation, call);
  if (!launchOutput || invocation.behaviour.does !== "credentials") addEffectActions(invocation, call);
  const isUncertain =
    invocation.isUncertain ||
    call.state.hasUnsafeEnvironment ||
    !areScriptsSafe ||
    !areFilesCertain ||
    !areDestinationsCertain;
  const { does } = invocation.behaviour;
  if (!isUncertain && does !== "project" && does !== "run" && does !== "interpret")
    return launchOutput ?? inferOutput(invocation, call);
  addInvocationRun(invocation, call, isUncertain);
  if (!launchOutput || does === "interpret") analyzeEmbeddedHostCall(call);
  return OPAQUE_STREAM;
}

function formatPlaceholder(isSafeScript: boolean, prefix = ""): string {
  return prefix + (isSafeScript ? SAFE_SCRIPT_PLACEHOLDER : UNSAFE_SCRIPT_PLACEHOLDER);
}

function checkScripts(invocation: ParsedInvocation, { scope }: ShellCall): boolean {
  let areAllSafe = true;
  for (const { role, value, prefix } of invocation.arguments) {
    const requiredPattern = ARGUMENT_PATTERN_BY_ROLE[role];
    if (requiredPattern && (value.kind !== "literal" || !requiredPattern.test(value.text))) areAllSafe = false;
    if (role !== "sed" && role !== "awk" && role !== "jq") continue;
    const { isSafe, selectionPattern } = LANGUAGES[role];
    const isCheckable = value.kind === "literal" && value.text.length <= MAX_SCRIPT_CHARS;
    const isSafeScript = isCheckable && (value.text === SAFE_SCRIPT_PLACEHOLDER || isSafe(value.text));
    areAllSafe &&= isSafeScript;
    scope.analysis.consumeBudget(value.text.length * SCRIPT_COST_PER_CHAR);
    const isSelection = isSafeScript && selectionPattern.test(value.text);
    if (!isSelection) invocation.behaviour = { ...invocation.behaviour, prints: "other" };
    const { redactions } = scope.analysis;
    // A regular expression between slashes is search text.
    if (isSelection && !value.text.includes("/")) redactions.preserveValue(value, String, prefix);
    else if (isCheckable && !value.isDynamic) redactions.replaceValue(value, formatPlaceholder(isSafeScript, prefix));
    else redactions.redactValue(value, prefix);
  }
  return areAllSafe;
}

function addInvocationRun(invocation: ParsedInvocation, call: ShellCall, isUncertain: boolean): void {
  const { does, operands } = invocation.behaviour;
  const scriptArgument = getValuesByRole(invocation, "script")[0];
  const script = resolveScriptPath(scriptArgument, call);
  const task = getValuesByRole(invocation, "task").find(({ text }) => /^[a-z][\w:-]{0,31}$/i.test(text));
  const name = task ? `${invocation.name} ${task.text}` : invocation.name;
  const code = does === "run" ? undefined : getValuesByRole(invocation, "code", "sed", "awk");
  if (does === "run" && !isUncertain) {
    addRun(call, parseSubcommand(call));
  } else if (does !== "project" || isUncertain || (operands?.includes("script") && !script)) {
    addRun(call, { name, script, code, mayLoadOtherCode: isUncertain });
  } else if (scriptArgument && script) {
    addRun(call, { name, script, project: isPlainPath(scriptArgument) ? getParentPath(script) : undefined });
  } else {
    addRun(call, { name, project: mayLeaveProject(invocation, call) ? undefined : call.state.cwd });
  }
}

/** Returns the absolute path of `script`, or undefined if it is absent, computed, standard input or a device. */
function resolveScriptPath(script: AbstractValue | undefined, { state, scope }: ShellCall): string | undefined {
  if (script?.kind !== "literal" || /^[-+]/.test(script.text) || isDevice(script.text)) return undefined;
  return resolveValuePath(script, state, scope.analysis);
}

/** Whether an argument may refer to a path outside the working directory. */
function mayLeaveProject(invocation: ParsedInvocation, call: ShellCall): boolean {
  const { cwd } = call.state;
  const exemptValues = new Set(getValuesByRole(invocation, "folder", "text"));
  const args = call.args.filter((word) => !exemptValues.has(word));
  return (
    args.some(({ kind }) => kind === "unknown") ||
    findPathArguments({ ...call, args }).some((path) => !isWithin(path, cwd) || path.includes("/../", cwd.length))
  );
}
