import { isSecretName } from "../../evidence/secrets.ts";
import { redactAddress, redactName, redactPath } from "../stored-forms.ts";
import type { ShellCall } from "./analysis-state.ts";
import type { ParsedInvocation, ShellArgument } from "./arguments.ts";
import type { ArgumentRole } from "./descriptor.ts";
import type { Grammar } from "./grammar.ts";
import { extractPayloadFile, isFixedHeader } from "./payload.ts";
import type { Redactions } from "./redact.ts";
import { isProgramName } from "./subcommands.ts";
import type { AbstractValue } from "./value.ts";

/** The roles whose values are stored readable, by the function that returns their stored form. */
const READABLE_ROLES: readonly (readonly [(text: string) => string, readonly ArgumentRole[]])[] = [
  [redactPath, ["read", "tree", "list", "steers", "pathspec", "ambiguous-ref", "checkout", "upload", "script"]],
  [redactPath, ["write", "edit", "delete", "meta", "source", "destination", "unpack", "clone", "output", "folder"]],
  [redactPath, ["location", "remote", "remote-url", "package"]],
  [redactAddress, ["url", "host"]],
  [redactName, ["repository", "recipient", "id", "label", "method", "name", "task"]],
];
const REDACTOR_BY_ROLE = new Map(
  READABLE_ROLES.flatMap(([redact, roles]) => roles.map((role) => [role, redact] as const)),
);

/** The roles whose values are redacted even if they are trivial or look like flags or URLs. */
const BODY_ROLES: ReadonlySet<ArgumentRole> = new Set(["text", "title", "secret", "code"]);

/** Matches a long flag with its `=`, a whole cluster of up to three letters, or else the first letter of a cluster. */
const FLAG_NAME_PATTERN = /^(?:--[a-z][a-z\d-]{0,31}(?:=|$)|-[a-zA-Z]{1,3}$|-[a-zA-Z])/;

function isKnownFlag(text: string, { flags }: Grammar): boolean {
  return (
    flags.has(text) ||
    (/^-\w+$/.test(text) && [...text].every((letter, index) => index === 0 || flags.has(`-${letter}`)))
  );
}

function markPayload({ role, value, prefix = "" }: ShellArgument, redactions: Redactions): void {
  if (isFixedHeader(value) || (/^(?:[\w-]+=)?[@<]/.test(value.text) && extractPayloadFile(role, value))) {
    redactions.preserveValue(value);
    return;
  }
  const fieldName = role === "data" ? "" : (/^[\w-]{1,32}(?:=|: ?)/.exec(value.text)?.[0] ?? "");
  redactions.redactValue(value, prefix + fieldName);
}

/** The words after a flag that `grammar` does not list. Each was parsed as an operand, and may be the flag's value. */
function findPossibleFlagValues(args: readonly AbstractValue[], grammar: Grammar): AbstractValue[] {
  if (grammar.descriptor.anyFlag) return [];
  return args.filter(({ text }, index) => {
    const previousText = args[index - 1]?.text ?? "";
    return /^--?[a-z][\w-]*$/i.test(previousText) && !isKnownFlag(previousText, grammar) && !text.startsWith("-");
  });
}

function markArgument(argument: ShellArgument, redactions: Redactions): void {
  const { role, value, flag, prefix = "" } = argument;
  const redact = REDACTOR_BY_ROLE.get(role);
  if (redact) redactions.preserveValue(value, redact, prefix);
  else if (role === "data" || role === "form" || role === "header") markPayload(argument, redactions);
  else if (BODY_ROLES.has(role)) redactions.redactValue(value, prefix);
  else if (flag) redactions.redactUnknownValue(value, prefix);
}

/** Marks the subcommands, flags and arguments of `invocation` that have a known role as readable. */
export function markKnownArguments(invocation: ParsedInvocation, { args, scope }: ShellCall): void {
  const { redactions, guessedValues } = scope.analysis;
  const { grammar } = invocation;
  const subcommands = invocation.name.split(" ");
  for (const value of invocation.isUncertain ? findPossibleFlagValues(args, grammar) : []) {
    if (subcommands.includes(value.text)) continue;
    redactions.redactValue(value);
    guessedValues.add(value.text);
  }
  for (const argument of invocation.arguments) {
    if (argument.value.words.length > 0) markArgument(argument, redactions);
    if (argument.role === "setting") guessedValues.add(argument.value.text);
  }
  for (const value of args) {
    if (redactions.isMarked(value)) continue;
    const isTarMode = grammar.descriptor.syntax === "tar" && value === args[0] && /^[a-z]{1,6}$/i.test(value.text);
    if (subcommands.includes(value.text) || isKnownFlag(value.text, grammar) || isTarMode)
      redactions.preserveValue(value);
  }
}

/** Marks what any program's syntax shows to be a name or a destination: the program, its flags and web URLs. */
export function markCommandSyntax({ program, args, scope }: ShellCall): void {
  const { redactions } = scope.analysis;
  if (isProgramName(program.text)) redactions.preserveValue(program, redactPath);
  for (const [index, value] of args.entries()) {
    if (redactions.isMarked(value) || !/^(?:-|https?:\/\/)/.test(value.text)) continue;
    const previousText = args[index - 1]?.text ?? "";
    if (previousText === "--" || (/^-[^=]*$/.test(previousText) && isSecretName(previousText))) continue;
    const flagName = FLAG_NAME_PATTERN.exec(value.text)?.[0];
    if (flagName === value.text) redactions.preserveValue(value);
    else if (value.text.startsWith("-")) redactions.redactUnknownValue(value, flagName);
    else redactions.preserveValue(value, redactAddress);
  }
}
