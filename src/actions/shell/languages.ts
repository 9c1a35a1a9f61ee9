import { REDACTED } from "../../evidence/redaction.ts";

/**
 * sed implementations disagree on whether a bracket expression can contain `delimiter`, so the pattern
 * rejects one that does.
 */
function buildDelimitedPattern(delimiter: string): string {
  const elementSource = String.raw`(?!${delimiter})[^\\\n[]|\\.|\[(?:\^|(?!\^))(?:\]|(?!\]))(?:\[:\w+:\]|(?!${delimiter}|\[[:.=])[^\]\n])*\]`;
  return `(?:${elementSource})*${delimiter}`;
}

const SED_ADDRESS_SOURCE = String.raw`(?:[+~]?\d+(?:~\d+)?|\$|/${buildDelimitedPattern("/")}I?)`;
const SED_SUBSTITUTE_SOURCE = String.raw`s(?<by>[^\w\s\\[\]])${buildDelimitedPattern(String.raw`\k<by>`)}(?:(?!\k<by>)[^\\\n]|\\[^])*\k<by>[gpiImM\d]*`;
const SED_COMMAND_PATTERN = new RegExp(
  String.raw`[\s;]*(?:${SED_ADDRESS_SOURCE}(?:, *${SED_ADDRESS_SOURCE})? *!? *)?(?:\{|[aic](?:\\\n)?(?:[^\\\n]|\\[^])*|(?:${SED_SUBSTITUTE_SOURCE}|y/[^/\\\n[]*/[^/\\\n[]*/|[}pPdDnNgGhHxlz=]|[qQ]\d*) *(?=[;}\n]|$))[\s;]*`,
  "y",
);

/** Whether `script` only transforms its input: it has no `e`, `r` or `w` command. */
function isSafeSed(script: string): boolean {
  SED_COMMAND_PATTERN.lastIndex = 0;
  while (SED_COMMAND_PATTERN.lastIndex < script.length) if (!SED_COMMAND_PATTERN.test(script)) return false;
  return true;
}

const AWK_SIDE_EFFECT_PATTERN = /system|getline|ENVIRON|ARG[VC]|SYMTAB|extension|@|\\\n/;
/** Matches a string or regular expression literal that contains no opening delimiter of the other kind. */
const AWK_QUOTED_PATTERN =
  /"(?:[^"\\\n]|\\.)*"|(?<=(?:^|[~({},;!&|\n]) {0,8})\/(?:[^/"\\\n[]|\\[^"\n]|\[[^\]/"\\\n[]+\])+\//g;

/** Whether `program` only writes to standard output: it has no command, pipe, output file or additional input. */
function isSafeAwk(program: string): boolean {
  if (AWK_SIDE_EFFECT_PATTERN.test(program)) return false;
  // If a slash or a comment makes quoting ambiguous, the whole program is treated as unquoted.
  const unquotedProgram = program.replace(AWK_QUOTED_PATTERN, "0");
  const code = /[/#"]/.test(unquotedProgram) ? program : unquotedProgram;
  if (code.replaceAll("||", "").includes("|")) return false;
  if (code === program && /["/#]/.test(program)) return !/print[^]*>/.test(code);
  return !/print[^;}]*>/.test(code);
}

interface ScriptLanguage {
  isSafe(script: string): boolean;
  /** Matches scripts that only select lines or fields. */
  readonly selectionPattern: RegExp;
}

export const LANGUAGES: Readonly<Record<"sed" | "awk" | "jq", ScriptLanguage>> = {
  sed: {
    isSafe: isSafeSed,
    selectionPattern: /^(?:(?:[\d$]+|\/[\w ^#-]*\/)(?:,(?:\+?[\d$]+|\/[\w ^#-]*\/))?[pdq];? ?)+$/,
  },
  awk: { isSafe: isSafeAwk, selectionPattern: /^NR ?[<>=]=? ?\d+(?: ?&& ?NR ?[<>=]=? ?\d+)?$/ },
  jq: {
    isSafe: (filter) => !/(?<![.\w])(?:env|import|include|modulemeta)\b|\$\s*ENV/.test(filter),
    selectionPattern: /^\.[\w.[\]?]*(?: ?[|,] ?\.[\w.[\]?]*)*$/,
  },
};

/** Longer scripts are treated as unsafe without a check, which bounds the matching time. */
export const MAX_SCRIPT_CHARS = 2_000;

/** Stored in place of a script, so that reanalysis gives the same result. Neither is valid sed, awk or jq. */
export const SAFE_SCRIPT_PLACEHOLDER = REDACTED;
export const UNSAFE_SCRIPT_PLACEHOLDER = `${REDACTED} system env`;
