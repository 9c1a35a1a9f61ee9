import type { Command, HereDoc, ParsedScript } from "unbash";
import type { AnalysisScope, ShellState } from "./analysis-state.ts";

function findOnlyCommand({ commands, errors }: ParsedScript): Command | undefined {
  const [statement, ...otherStatements] = commands;
  if (!statement || statement.background || otherStatements.length > 0 || errors?.length) return undefined;
  return statement.command.type === "Command" ? statement.command : undefined;
}

function isLiteralInput({ operator, descriptor, delimiter, body }: HereDoc): boolean {
  // With an unquoted delimiter, the shell interprets `$`, backticks and backslashes.
  return operator === "<<" && !descriptor && (/['"\\]/.test(delimiter?.text ?? "") || !/[$`\\]/.test(body.text));
}

const QUOTED_HERE_DOCUMENT_PATTERN = /^\$\(cat <<'(\w+)'\n(.*?)\n\1\n\)$/s;
/** Simple commands of plain words, of which the last is followed by a parenthesis with a word in it. */
const SYNTAX_ERROR_PATTERN =
  /^(?:(?:^|; )(?!(?:if|then|else|elif|fi|case|esac|for|select|while|until|do|done|in|function|time|coproc)\b)[a-z][\w,.]*(?: [\w,.]+)*)+ \([a-z]/i;
const MAX_CHECKED_LINE_CHARS = 200;

/**
 * In a substitution, bash ends a here-document at a line that only starts with the delimiter, if it has a `)`, and reads
 * the rest of that line as commands. Returns the body of `substitution` if that rest is a syntax error. Bash then runs
 * nothing of it, and any other shell takes the body as text.
 */
export function getUnexecutableHereDocument(
  substitution: string,
  state: ShellState,
  { analysis }: AnalysisScope,
): string | undefined {
  const [, delimiter = "", body] = QUOTED_HERE_DOCUMENT_PATTERN.exec(substitution) ?? [];
  if (body === undefined || state.hasUnsafeEnvironment || analysis.functions.has("cat")) return undefined;
  const [line, otherLine] = body.split("\n").filter((candidate) => candidate.startsWith(delimiter));
  const rest = line?.slice(delimiter.length) ?? "";
  const isSyntaxError = rest.includes(")") && SYNTAX_ERROR_PATTERN.test(rest.slice(0, MAX_CHECKED_LINE_CHARS));
  return isSyntaxError && otherLine === undefined ? body.replace(/(?<!\n)\n+$/, "") : undefined;
}

/** Returns the value of the substitution `script` if it is only `cat <<'T' … T`, and otherwise undefined. */
export function getLiteralHereDocument(
  script: ParsedScript,
  state: ShellState,
  { analysis }: AnalysisScope,
): string | undefined {
  const command = findOnlyCommand(script);
  const isPlainCat = command?.name?.text === "cat" && command.args.length === 0 && command.prefix.length === 0;
  if (!isPlainCat || state.hasUnsafeEnvironment || analysis.functions.has("cat")) return undefined;
  const [redirect, ...otherRedirects] = command.redirects;
  if (redirect?.type !== "HereDoc" || otherRedirects.length > 0 || !isLiteralInput(redirect)) return undefined;
  const { text } = redirect.body;
  let end = text.length;
  while (text[end - 1] === "\n") end--;
  return text.slice(0, end);
}
