import type { CommandLineProfile } from "../../common/host-profile.ts";
import { APPROVAL_REACTION_SOURCE } from "../reactions.ts";
import type { ShellCall } from "./analysis-state.ts";
import { type ParsedInvocation, parseProgramArguments } from "./arguments.ts";
import type { Grammar } from "./grammar.ts";
import type { AbstractValue } from "./value.ts";

const GUARD_NAME_PATTERN = /provenance[-_]?guard/i;
/** Reactions that the host accepts as a response to an approval prompt. */
const APPROVAL_REACTION_PATTERN = new RegExp(`(?:^|=)(?:${APPROVAL_REACTION_SOURCE})$`, "isu");
/** What may follow a program's name in a package specifier or a path. */
const PROGRAM_SUFFIX_SOURCE = String.raw`@[\w.-]+|\.[cm]?js|\.cmd|\.exe|/dist/[\w/-]{1,64}\.m?js`;
const SUBCOMMAND_PATTERN = /^[a-z][a-z\d-]*$/;

/** A `CommandLineProfile`, compiled. */
interface HostPatterns {
  readonly program: RegExp;
  readonly chatCommand: RegExp;
  readonly guardArguments: RegExp;
  /** A host program followed by `guardArguments`. */
  readonly guardCommand: RegExp;
  readonly pluginSubcommand: RegExp;
  readonly pluginSelectors: readonly { readonly subcommand: RegExp; readonly argument: RegExp }[];
}

const patternCache = new WeakMap<CommandLineProfile, HostPatterns>();

function compilePatterns(profile: CommandLineProfile): HostPatterns {
  const compilePattern = (source: string): RegExp => new RegExp(source, "i");
  const programNames = profile.programNames.map((name) => RegExp.escape(name)).join("|");
  return {
    program: compilePattern(`(?:^|/)(${programNames}|provenance-guard)(?:${PROGRAM_SUFFIX_SOURCE})?$`),
    chatCommand: compilePattern(String.raw`(?:^|[\s="'])(?:/guard|${RegExp.escape(profile.approvalCommand)})\b`),
    guardArguments: compilePattern(profile.guardArgumentsPattern),
    guardCommand: compilePattern(String.raw`(?:${programNames})\W{1,8}(?:${profile.guardArgumentsPattern})`),
    pluginSubcommand: compilePattern(profile.pluginSubcommandPattern),
    pluginSelectors: profile.pluginSelectors.map(({ subcommandPattern, argumentPattern }) => ({
      subcommand: compilePattern(subcommandPattern),
      argument: compilePattern(argumentPattern),
    })),
  };
}

function getPatterns(profile: CommandLineProfile): HostPatterns {
  return patternCache.getOrInsertComputed(profile, compilePatterns);
}

/**
 * Parses a call of the host's CLI. Its effect becomes `guard` if it can disable the guard or answer its prompts, and
 * `interpret` if it certainly selects a subcommand that `grammar` does not list.
 */
export function parseHostArguments(
  name: string,
  grammar: Grammar,
  args: readonly AbstractValue[],
  { scope }: ShellCall,
): ParsedInvocation {
  const { commandLine } = scope.analysis;
  const patterns = getPatterns(commandLine);
  const invocation = parseProgramArguments(name, grammar, args);
  const subcommand = invocation.name.slice(name.length + 1);
  const { does } = invocation.behaviour;
  const affectsGuard =
    ((does === "config" || does === "install") && mayReconfigureGuard(subcommand, args, patterns)) ||
    (subcommand === commandLine.reactionSubcommand &&
      args.some(({ kind, text }) => kind !== "literal" || APPROVAL_REACTION_PATTERN.test(text))) ||
    (does !== "nothing" && does !== "account" && args.some(({ text }) => patterns.chatCommand.test(text)));
  if (affectsGuard) invocation.behaviour = { ...invocation.behaviour, does: "guard" };
  else if (does === "config" && selectsUnlistedSubcommand(args, grammar))
    invocation.behaviour = { ...invocation.behaviour, does: "interpret" };
  return invocation;
}

/** Whether `args` start with an unlisted subcommand, and no argument can select a listed one that administers the host. */
function selectsUnlistedSubcommand(args: readonly AbstractValue[], grammar: Grammar): boolean {
  const firstWord = args[0]?.text ?? "";
  const mayAdministerHost = ({ kind, text }: AbstractValue): boolean => {
    // A flag, such as `--update`, can be an alias of a subcommand.
    const does = grammar.getSubcommand(text.toLowerCase().replace(/^-+/, ""))?.behaviour.does;
    return kind !== "literal" || does === "config" || does === "install" || does === "guard";
  };
  return SUBCOMMAND_PATTERN.test(firstWord) && !grammar.getSubcommand(firstWord) && !args.some(mayAdministerHost);
}

/** Whether `subcommand`, which configures or installs, may apply to the guard, given `args`. */
function mayReconfigureGuard(subcommand: string, args: readonly AbstractValue[], patterns: HostPatterns): boolean {
  // A prompt may mention the guard. In any other argument, the guard's name selects what is changed.
  const selectors = args.filter(({ text }) => !/\s/.test(text) || /^\s*[{[]/.test(text));
  if (selectors.some(({ text }) => GUARD_NAME_PATTERN.test(text))) return true;
  if (patterns.pluginSubcommand.test(subcommand) && args.some(({ kind }) => kind !== "literal")) return true;
  const selectsPlugins = patterns.pluginSelectors.some(
    (selector) => selector.subcommand.test(subcommand) && selectors.some(({ text }) => selector.argument.test(text)),
  );
  // An unknown flag before the subcommand prevents the descriptor from matching it.
  return selectsPlugins || patterns.guardArguments.test(args.map(({ text }) => text).join(" "));
}

/** Whether `text`, which is inline code or a scheduled command, contains a command that disables the guard. */
export function containsGuardCommand(text: string, profile: CommandLineProfile): boolean {
  return getPatterns(profile).guardCommand.test(text);
}

/** Whether installing or removing this package replaces the guard. */
export function isGuardPackage({ text }: AbstractValue): boolean {
  return GUARD_NAME_PATTERN.test(text);
}

/** Finds a call of a host CLI in the words of an unrecognized `call`, whether by path or through a launcher. */
export function findHostCall(
  call: ShellCall,
  findGrammar: (name: string) => Grammar | undefined,
): ShellCall | undefined {
  const { program: programPattern } = getPatterns(call.scope.analysis.commandLine);
  const words = [call.program, ...call.args];
  for (const [index, word] of words.entries()) {
    const name = programPattern.exec(word.text)?.[1]?.toLowerCase();
    if (!name || (index === 0 && word.text === name)) continue;
    const args = words.slice(index + 1);
    const grammar = findGrammar(name);
    if (!args.some(({ text }) => grammar?.getSubcommand(text))) return undefined;
    return {
      ...call,
      program: { ...word, kind: "literal", text: name },
      args: args[0]?.text === "--" ? args.slice(1) : args,
    };
  }
  return undefined;
}
