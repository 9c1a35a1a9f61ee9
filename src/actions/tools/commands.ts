import { toAbsolutePath } from "../../common/paths.ts";
import type { Action, ActionByKind } from "../../events/action.ts";
import { analyzeShellCommand } from "../shell/analyze.ts";
import type { ProgramTable } from "../shell/descriptor.ts";
import { countKnownSubcommands } from "../shell/subcommands.ts";
import type { ActionSet, ParsedToolCall } from "./call.ts";
import type { Effects, ShellEffect } from "./descriptor.ts";
import { getExplicitValue, getParamValues, matchesAnyParam, selectLeaves } from "./parameters.ts";

/** Analyzes the shell commands in `call`, with the working directory and environment that its arguments set. */
export function describeShellCommands({ command, cwd, env }: ShellEffect, call: ParsedToolCall): ActionSet {
  const { name, leaves, location, storedForms } = call;
  const commands = getParamValues(leaves, command);
  call.commands.push(...commands);
  const directory = getExplicitValue(leaves, cwd);
  const variables = selectLeaves(leaves, env && `${env}.*`).filter(
    ({ parent, isEmbedded }) => !isEmbedded && env?.endsWith(parent),
  );
  const environment =
    variables.length > 0 ? Object.fromEntries(variables.map(({ key, value }) => [key, value])) : undefined;
  const shellContext = {
    ...location,
    cwd: directory ? toAbsolutePath(directory, location) : location.cwd,
    env: environment,
  };
  const analyses = commands.map((text) => {
    const analysis = analyzeShellCommand(text, shellContext);
    storedForms.set(text, analysis.redactedParams);
    for (const value of analysis.guessedValues ?? []) call.guessedValues.add(value);
    return analysis;
  });
  const actions = analyses.flatMap((analysis) => analysis.actions);
  // Several values may be the words of one command, and an alternative spelling of the `cwd` key makes the working
  // directory ambiguous.
  const isAmbiguous = commands.length > 1 || getParamValues(leaves, cwd).length > (directory ? 1 : 0);
  if (isAmbiguous) actions.push({ kind: "run", name, text: commands.join(" "), fed: true });
  // A nested parameter, such as an environment or an argument list, can change what the command does.
  const hasOtherInput = leaves.some(
    ({ path, depth, isEmbedded }) =>
      depth > 1 && !isEmbedded && !matchesAnyParam(path, command) && !matchesAnyParam(path, cwd),
  );
  return {
    actions,
    verbatim: !isAmbiguous && analyses.some((analysis) => analysis.verbatim),
    mayForgeRecords: isAmbiguous || analyses.some(({ mayForgeRecords }) => mayForgeRecords),
    isDetached: analyses.some(({ isDetached }) => isDetached),
    attestableCommand: isAmbiguous || hasOtherInput || environment ? undefined : commands[0],
  };
}

const ENTER_KEY_PATTERN = /^(?:enter|return|kpenter|c-[jm])$/i;
const CONTROL_KEY_PATTERN =
  /^(?:\^.|c-.|(?:[cms]-)*(?:esc(?:ape)?|b?tab|bspace|backspace|up|down|left|right|home|end|p(?:age|g)(?:up|down|dn)|[np]page|insert|ic|del(?:ete)?|dc|f\d\d?))$/i;

function convertKeyToText(key: string): string {
  if (ENTER_KEY_PATTERN.test(key)) return "\n";
  if (CONTROL_KEY_PATTERN.test(key)) return "";
  return key.toLowerCase() === "space" ? " " : key;
}

/** Interactive input is often a password or text, so only a described program with known subcommands is a name. */
function markGuessedName(action: ActionByKind<"run">, programs: ProgramTable): Action {
  const [program = "", ...words] = action.name.split(" ");
  const isKnown = Object.hasOwn(programs, program) && countKnownSubcommands(words, programs) === words.length;
  return isKnown ? action : { ...action, guessedWords: words.length + 1 };
}

/**
 * Returns the actions of input to a running process. The process may be a shell, so the input is analyzed as a command;
 * it may be any other program, so a `run` action is added.
 */
export function describeProcessInput(
  { text, keys, hex }: NonNullable<Effects["types"]>,
  call: ParsedToolCall,
): Action[] {
  const bytes = selectLeaves(call.leaves, hex).map(({ value }) => Number.parseInt(value, 16));
  const input = [
    ...selectLeaves(call.leaves, text).map(({ value }) => value),
    Buffer.from(bytes).toString(),
    ...selectLeaves(call.leaves, keys).map(({ value }) => convertKeyToText(value.trim())),
  ]
    .join("")
    .replace(/\r\n?/g, "\n")
    .trim();
  if (/^[\p{Cc}\s]*$/u.test(input)) return [];
  call.processInputs.push(input);
  const actions = analyzeShellCommand(input, call.location).actions.map((action) =>
    action.kind === "run" ? markGuessedName(action, call.location.programs) : action,
  );
  return [...actions, { kind: "run", name: call.name, text: input }];
}
