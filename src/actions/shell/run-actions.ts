import { getBaseName } from "../../common/paths.ts";
import type { ActionByKind } from "../../events/action.ts";
import { REDACTED, redactArgument } from "../../evidence/redaction.ts";
import type { ShellAnalysis, ShellCall } from "./analysis-state.ts";
import { isDevice, resolveValuePath } from "./file-actions.ts";
import { isProseArgument } from "./prose.ts";
import { countKnownSubcommands, isProgramName } from "./subcommands.ts";
import { type AbstractValue, createLiteralValue } from "./value.ts";

const SUBCOMMAND_PATTERN = /^[a-z][a-z_:-]{0,23}$/i;
const MAX_SUBCOMMANDS = 3;
const MAX_PATH_ARGUMENTS = 64;
const MAX_PATH_ARGUMENT_CHARS = 256;
const QUOTED_STRING_PATTERN = new RegExp(`["'\`]([^\\s"'\`]{2,${MAX_PATH_ARGUMENT_CHARS}})(?=["'\`])`, "g");
const PATH_LIKE_PATTERN = /^(?![a-z][a-z\d+.-]*:\/\/)(?:[^\s]*\/|\.[\w.]|[\w-]+\.[a-z]\w{0,7}$)/i;
/** Matches arguments that suggest that a program without a descriptor launches a command or interprets code. */
const CODE_LIKE_PATTERN =
  /^(?:--|-[ce]|--?(?:exec\w*|eval|command|cmd|run|script|shell)(?:=.*)?|exec|eval|run|shell)$|\.(?:(?:ba|z)?sh|[cm]?[jt]s|py|rb|pl|php|lua|ps1|bat|jar)$|^\/(?:usr\/)?bin\/|\$\(/;
const SHELL_SEPARATOR_PATTERN = /[;|`]/;

export interface RunProperties {
  readonly name: string;
  /** As in the `run` action. */
  readonly guessedWords?: number;
  readonly grantable?: boolean;
  readonly project?: string;
  readonly script?: string;
  /** An argument may select code other than `script`. */
  readonly mayLoadOtherCode?: boolean;
  /** Inline code, which is searched for paths. */
  readonly code?: readonly AbstractValue[];
}

/**
 * Whether the call receives data that is not in its source text: from standard input, the environment or an expansion.
 */
function hasDynamicInput({ program, args, state, scope }: ShellCall): boolean {
  return (
    scope.input.hasData ||
    state.hasUnsafeEnvironment ||
    [program, ...args].some(({ isDynamic, kind }) => isDynamic || kind === "unknown")
  );
}

/** Returns the program name with its subcommands. It is not `grantable` if a grant could cover other operations. */
export function parseSubcommand({ program, args, scope }: ShellCall): RunProperties {
  const isWord = ({ kind, text }: AbstractValue): boolean => kind === "literal" && SUBCOMMAND_PATTERN.test(text);
  const isBare = (value: AbstractValue): boolean => isWord(value) && value.words[0]?.text === value.text;
  const end = args.findIndex((value, index) => index >= MAX_SUBCOMMANDS || !isBare(value));
  const words = (end < 0 ? args : args.slice(0, end)).map(({ text }) => text);
  // A later word may be another subcommand, unless it follows a flag of an already selected subcommand.
  const mayCoverOtherOperations = args.some(
    (value, index) =>
      CODE_LIKE_PATTERN.test(value.text) ||
      (SHELL_SEPARATOR_PATTERN.test(value.text) &&
        !isProseArgument(value.text, args[index - 1]?.text ?? "", words.at(-1) ?? "", scope.analysis.programs)) ||
      (index >= words.length && value.kind !== "literal") ||
      (index >= words.length && isWord(value) && !(words.length > 0 && args[index - 1]?.text.startsWith("-"))),
  );
  const mayHideSubcommand =
    words.length === 0 && args.some(({ text }) => /^[a-z]|\s/i.test(text) && !PATH_LIKE_PATTERN.test(text));
  const programName =
    program.kind === "literal" && !/\s/.test(program.text)
      ? redactArgument(program.text.replace(/^\/(?:usr\/)?bin\//, ""))
      : REDACTED;
  const hasReadableProgram = isProgramName(program.text) || programName === REDACTED;
  const knownCount = hasReadableProgram ? countKnownSubcommands(words, scope.analysis.programs) : -1;
  return {
    name: [programName, ...words].join(" "),
    guessedWords: words.length - knownCount,
    grantable:
      !mayCoverOtherOperations &&
      !mayHideSubcommand &&
      !programName.includes(REDACTED) &&
      getBaseName(programName) === programName,
  };
}

export function findPathArguments({ args, state, scope }: ShellCall, code: readonly AbstractValue[] = []): string[] {
  const codeValues = new Set(code);
  const argumentTexts = args
    .filter((value) => !codeValues.has(value))
    .map(({ text }) => text.replace(/^-{0,2}[\w-]+=|^@/, ""));
  const quotedStrings = code.flatMap(({ text }) =>
    [...text.matchAll(QUOTED_STRING_PATTERN)].map((match) => match[1] ?? ""),
  );
  const paths = [...argumentTexts, ...quotedStrings].filter(
    (text) =>
      text.length <= MAX_PATH_ARGUMENT_CHARS && !/^-|\n/.test(text) && PATH_LIKE_PATTERN.test(text) && !isDevice(text),
  );
  return [...new Set(paths)]
    .slice(0, MAX_PATH_ARGUMENTS)
    .map((text) => resolveValuePath(createLiteralValue(text), state, scope.analysis));
}

/**
 * Sets `action.script` if that file is the only code that the command selects, so that a grant can bind to it. Otherwise
 * the file is still checked as executable config, and passes on its labels as a path argument.
 */
function setScript(action: ActionByKind<"run">, script: string, isOnlyCode: boolean, analysis: ShellAnalysis): void {
  if (isOnlyCode) {
    action.script = script;
    return;
  }
  action.fed = true;
  action.touches = [...new Set([script, ...(action.touches ?? [])])];
  analysis.addAction({ kind: "read", path: script, steers: true });
}

export function addRun(
  call: ShellCall,
  { name, guessedWords = 0, grantable, project, script, code, mayLoadOtherCode }: RunProperties,
): void {
  const { analysis, input } = call.scope;
  const isDynamic = hasDynamicInput(call);
  const pathArguments = findPathArguments(call, code && input.text ? [...code, createLiteralValue(input.text)] : code);
  const action: ActionByKind<"run"> = { kind: "run", name, text: call.text, cwd: call.state.cwd };
  if (grantable && !isDynamic) action.grantable = true;
  if (project && !input.hasData && !call.state.hasUnsafeEnvironment) action.project = project;
  if (pathArguments.length > 0) action.touches = pathArguments;
  if (script) setScript(action, script, !mayLoadOtherCode && !call.state.hasUnsafeEnvironment, analysis);
  if (isDynamic) action.fed = true;
  analysis.isVerbatimOutput = false;
  if (guessedWords > 0) action.guessedWords = guessedWords;
  const nameWords = name.split(" ");
  for (const [index, value] of call.args.slice(0, Math.max(nameWords.length - guessedWords - 1, 0)).entries())
    if (value.text === nameWords[index + 1]) analysis.redactions.replaceValue(value, value.text);
  analysis.addAction(action);
}
