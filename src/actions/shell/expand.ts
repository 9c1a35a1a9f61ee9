import {
  type CommandExpansionPart,
  forEachChild,
  type ParameterExpansionPart,
  type SyntaxNode,
  type Word,
  type WordPart,
} from "unbash";
import { toAbsolutePath } from "../../common/paths.ts";
import { type AnalysisScope, enterNestedScope, type ShellState } from "./analysis-state.ts";
import { evaluateArithmetic } from "./arithmetic.ts";
import { expandBraceAlternatives } from "./braces.ts";
import { getLiteralHereDocument, getUnexecutableHereDocument } from "./here-document.ts";
import { type AbstractValue, createLiteralValue, createUnknownValue, NUMERIC_VALUE, OPAQUE_STREAM } from "./value.ts";
import { resolveVariable } from "./variables.ts";

const WILDCARD_PATTERN = /[*?[]/;
/** Bash would remove these backslashes, but the host's shell on Windows preserves them. */
const WINDOWS_PATH_PATTERN = /^(?:[a-z]:|~|%\w+%|\$env:\w+|\$HOME|\.\.?)\\[\w.]/i;

/** Expands `word` to its fields, and adds the actions of its substitutions to `scope.analysis`. */
export function expandWord(word: Word, state: ShellState, scope: AnalysisScope): AbstractValue[] {
  const { parts } = word;
  if (!parts) return [finalizeWord(word, [createLiteralValue(word.value)], state, scope)];
  let alternatives: AbstractValue[][] = [[]];
  for (const part of parts) {
    const braceAlternatives = part.type === "BraceExpansion" ? expandBraceAlternatives(part.text) : undefined;
    if (braceAlternatives) {
      for (const alternative of alternatives)
        for (const _ of braceAlternatives) scope.analysis.consumeBudget(alternative.length);
      alternatives = alternatives.flatMap((alternative) =>
        braceAlternatives.map((text) => [...alternative, createLiteralValue(text)]),
      );
      continue;
    }
    const value = expandPart(part, state, scope);
    const isUnquotedExpansion = part.type.endsWith("Expansion");
    if (isUnquotedExpansion && parts.length === 1 && value.kind === "literal") {
      const fields = value.text.split(/[ \t\n]+/).filter(Boolean);
      return fields.map((text) => finalizeWord(word, [markUnquoted({ ...value, text })], state, scope));
    }
    if (isUnquotedExpansion && parts.length === 1 && value.mayBeEmpty)
      return [finalizeWord(word, [{ ...value, maySplit: true }], state, scope)];
    scope.analysis.consumeBudget(alternatives.length);
    for (const alternative of alternatives) alternative.push(isUnquotedExpansion ? markUnquoted(value) : value);
  }
  return alternatives.map((alternative) => finalizeWord(word, alternative, state, scope));
}

/** Expands `word` without field splitting or pathname expansion, as in an assignment. */
export function expandWithoutSplitting(word: Word, state: ShellState, scope: AnalysisScope): AbstractValue {
  const segments = word.parts?.map((part) =>
    part.type === "Glob" && !part.parts?.some(({ type }) => type !== "Literal")
      ? createLiteralValue(part.text)
      : expandPart(part, state, scope),
  );
  return { ...finalizeWord(word, segments ?? [createLiteralValue(word.value)], state, scope), maySplit: false };
}

export function expandParts(parts: readonly WordPart[], state: ShellState, scope: AnalysisScope): AbstractValue {
  return concatenateValues(parts.map((part) => expandPart(part, state, scope)));
}

/** Adds the actions of all expansions below `node`, and discards their values. */
export function expandDescendants(node: SyntaxNode, state: ShellState, scope: AnalysisScope): void {
  forEachChild(node, (child) => {
    if (child.type === "Word") expandWithoutSplitting(child, state, enterNestedScope(scope));
    else if (child.type === "Script") scope.walker.walkScript(child, [state], enterNestedScope(scope));
    else expandDescendants(child, state, scope);
  });
}

function markUnquoted(value: AbstractValue): AbstractValue {
  if (value.kind !== "literal") return value.isNumeric || value.isInexact ? value : { ...value, maySplit: true };
  if (/\s/.test(value.text)) return { ...value, kind: "unknown", maySplit: true };
  return WILDCARD_PATTERN.test(value.text) ? { ...value, kind: "pattern" } : value;
}

function finalizeWord(
  word: Word,
  segments: readonly AbstractValue[],
  state: ShellState,
  { analysis }: AnalysisScope,
): AbstractValue {
  const value = concatenateValues(segments);
  analysis.consumeBudget(value.text.length + value.words.length);
  // A program may echo an argument, and this one may be a link that does not appear literally in the command.
  if (value.kind === "literal" && /\.[a-z]{2}|:\/\//i.test(value.text) && !word.text.includes(value.text))
    analysis.isVerbatimOutput = false;
  const words = value.words.length > 0 ? [...new Set([word, ...value.words])] : [word];
  if (word.text.includes("\\") && WINDOWS_PATH_PATTERN.test(word.text))
    return { ...createUnknownValue(word.text), words };
  if (!word.text.startsWith("~")) return { ...value, words };
  const [tilde = ""] = /^~[^/]*/.exec(value.text) ?? [];
  const text = toAbsolutePath(tilde, { home: analysis.home, cwd: state.cwd }) + value.text.slice(tilde.length);
  return { ...value, text, words, kind: /^~(?:\/|$)/.test(word.text) ? value.kind : "unknown" };
}

function concatenateValues(segments: readonly AbstractValue[]): AbstractValue {
  if (segments.length === 1 && segments[0]) return segments[0];
  const text = segments.map((segment) => segment.text).join("");
  const computedSegments = segments.filter((segment) => segment.kind !== "literal");
  const commonFields = {
    text,
    words: segments.flatMap((segment) => segment.words),
    isDynamic: segments.some((segment) => segment.isDynamic),
  };
  if (computedSegments.length === 0) return { kind: "literal", ...commonFields };
  const maySplit = computedSegments.some((segment) => segment.maySplit);
  const mayBeEmpty = segments.every((segment) => segment.mayBeEmpty || segment.text === "");
  if (computedSegments.every((segment) => segment.kind === "pattern") && isRepresentableAsGlob(segments, text)) {
    return {
      kind: "pattern",
      ...commonFields,
      maySplit,
      mayBeEmpty,
      isInexact: computedSegments.some((segment) => segment.isDynamic),
    };
  }
  const isOnlyInherited = computedSegments.every((segment) => segment.inheritedVariables);
  const inheritedVariables = isOnlyInherited
    ? computedSegments.flatMap((segment) => segment.inheritedVariables ?? [])
    : undefined;
  return {
    kind: "unknown",
    ...commonFields,
    maySplit: maySplit || computedSegments.some((segment) => !segment.isDynamic),
    inheritedVariables,
    isPublic: computedSegments.every((segment) => segment.isPublic),
  };
}

/** A glob cannot represent a quoted wildcard, `..` after a wildcard, or a path that an empty segment would redirect. */
function isRepresentableAsGlob(segments: readonly AbstractValue[], text: string): boolean {
  if (
    segments.some(
      (segment) =>
        (segment.kind === "literal" && WILDCARD_PATTERN.test(segment.text)) ||
        (segment.mayBeEmpty && !segment.isInexact),
    )
  )
    return false;
  if (text.includes("/..", text.search(WILDCARD_PATTERN))) return false;
  const shortestText = segments.map((segment) => (segment.mayBeEmpty ? "" : segment.text)).join("");
  return (
    shortestText === text || !(shortestText.includes("..") || (segments[0]?.mayBeEmpty && /^[-/]/.test(shortestText)))
  );
}

function expandPart(part: WordPart, state: ShellState, scope: AnalysisScope): AbstractValue {
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
      return createLiteralValue(part.value);
    case "AnsiCQuoted":
      // POSIX `sh` ends the string at an escaped quote.
      if (part.text.includes("\\'")) scope.analysis.addOpaqueRun(part.text, state);
      return part.value.includes("\0") ? createUnknownValue(part.text) : createLiteralValue(part.value);
    case "DoubleQuoted":
    case "LocaleString":
      return expandParts(part.parts, state, scope);
    case "Glob":
      if (!/[$`'"\\]/.test(part.text)) return { kind: "pattern", text: part.text, words: [] };
      expandParts(part.parts ?? [], state, scope);
      return { ...createUnknownValue(part.text), maySplit: true };
    case "SimpleExpansion":
      return { ...resolveVariable(part.text.slice(1), state, scope.analysis), maySplit: part.text === "$@" };
    case "ParameterExpansion":
      return expandParameter(part, state, scope);
    case "CommandExpansion":
      return expandCommandSubstitution(part, state, scope);
    case "ProcessSubstitution":
      scope.analysis.isDetached = true;
      if (!part.script) scope.analysis.addOpaqueRun(part.text, state);
      else
        scope.walker.walkScript(
          part.script,
          [state],
          enterNestedScope(scope, part.operator === ">" ? { input: OPAQUE_STREAM } : {}),
        );
      return { ...createLiteralValue("/dev/fd/63"), isDynamic: true };
    case "ArithmeticExpansion":
      expandDescendants(part, state, scope);
      if (evaluateArithmetic(part.text.slice(2, -1), state, scope) !== state)
        scope.analysis.addOpaqueRun(part.text, state);
      return NUMERIC_VALUE;
    case "ExtendedGlob":
    case "BraceExpansion":
      // In zsh, a glob qualifier in parentheses may contain a command.
      if (part.type === "ExtendedGlob") scope.analysis.addOpaqueRun(part.text, state);
      expandParts(part.parts ?? [], state, enterNestedScope(scope));
      return /^\{\d+\.\.\d+\}$/.test(part.text) ? NUMERIC_VALUE : { ...createUnknownValue(part.text), maySplit: true };
  }
}

function expandCommandSubstitution(part: CommandExpansionPart, state: ShellState, scope: AnalysisScope): AbstractValue {
  const { analysis, input } = scope;
  const unexecutableText = part.script?.errors?.length
    ? getUnexecutableHereDocument(part.text, state, scope)
    : undefined;
  if (unexecutableText !== undefined) return createLiteralValue(unexecutableText);
  const initialInputCount = analysis.privateInputCount;
  // `${ …; }` runs in the current shell and may change its state.
  if (!part.script || part.text.startsWith("${")) analysis.addOpaqueRun(part.text, state);
  const output = part.script && scope.walker.walkScript(part.script, [state], enterNestedScope(scope)).output;
  const literalText = part.script && getLiteralHereDocument(part.script, state, scope);
  if (literalText !== undefined) return createLiteralValue(literalText);
  if (output?.value) return { ...output.value, isDynamic: true };
  return {
    ...createUnknownValue(part.text),
    isPublic: !input.hasData && analysis.privateInputCount === initialInputCount,
  };
}

/** Whether the expansion assigns a variable, or evaluates a value as a name, as arithmetic or as a prompt string. */
function mayEvaluateCode({ operation, index, prefix }: ParameterExpansionPart): boolean {
  return (
    prefix === "!" ||
    (index !== undefined && !/^(?:\d+|[@*])$/.test(index.text)) ||
    (operation?.type === "Slice" && !/^[\d\s-]*$/.test(operation.offset.text + (operation.length?.text ?? ""))) ||
    (operation?.type === "Default" && operation.operator.endsWith("=")) ||
    operation?.type === "Transform" ||
    operation?.type === "Unknown"
  );
}

function expandParameter(part: ParameterExpansionPart, state: ShellState, scope: AnalysisScope): AbstractValue {
  const { operation, index, prefix } = part;
  const value = resolveVariable(part.parameter, state, scope.analysis);
  if (!operation && !index && !prefix) return { ...value, maySplit: part.parameter === "@" };
  expandDescendants(part, state, scope);
  if (mayEvaluateCode(part)) scope.analysis.addOpaqueRun(part.text, state);
  return prefix === "#"
    ? NUMERIC_VALUE
    : { ...createUnknownValue(part.text), words: value.words, maySplit: part.text.includes("@") };
}
