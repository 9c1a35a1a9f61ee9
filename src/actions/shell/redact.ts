import { forEachChild, type ParsedScript, type SyntaxNode, type Word, type WordPart } from "unbash";
import { REDACTED } from "../../evidence/redaction.ts";
import type { AbstractValue } from "./value.ts";

/** A word is stored as `text`, with its expansions intact unless `isFinal`. */
interface WordRedaction {
  readonly text: string;
  readonly isFinal?: boolean;
}

interface SourceEdit {
  readonly pos: number;
  readonly end: number;
  readonly text: string;
}

/** Matches an operator, a descriptor, an exit status or a small count, which is too short to hold data. */
const TRIVIAL_WORD_PATTERN = /^(?:[-+]?\d{1,2}|[!-/:-@[-`{-~]{0,2})$/;

const PLAIN_WORD_PATTERN = /^[\w./-]*$/;

/** Returns the part of `prefix` with which `word` starts. The parser of `name=value` arguments adds two dashes. */
function findPrefix({ value }: Word, prefix: string): string {
  if (value.startsWith(prefix)) return prefix;
  return prefix.startsWith("--") && value.startsWith(prefix.slice(2)) ? prefix.slice(2) : "";
}

/**
 * Collects the stored form of each word of a command, and renders the redacted source. A word that no method has
 * marked is stored as `REDACTED`.
 */
export class Redactions {
  readonly #redactionsByWord = new Map<Word, WordRedaction>();

  /** Redacts every source word of the value, whatever its other roles. A word that starts with `prefix` keeps it. */
  redactValue({ words }: AbstractValue, prefix = ""): void {
    for (const word of words) this.#redactionsByWord.set(word, { text: findPrefix(word, prefix) + REDACTED });
  }

  /** Redacts the word of the value after `prefix`, unless it is trivial or already marked. */
  redactUnknownValue(value: AbstractValue, prefix = ""): void {
    this.preserveValue(value, (text) => (TRIVIAL_WORD_PATTERN.test(text) ? text : REDACTED), prefix);
  }

  isMarked({ words: [word] }: AbstractValue): boolean {
    return !word || this.#redactionsByWord.has(word);
  }

  replaceValue({ words: [word] }: AbstractValue, text: string): void {
    if (word) this.#redactionsByWord.set(word, { text, isFinal: true });
  }

  /** Stores the word of the value as `redact` returns its text after `prefix`, unless it is already marked. */
  preserveValue({ words: [word], text }: AbstractValue, redact: (text: string) => string = String, prefix = ""): void {
    if (!word || this.#redactionsByWord.has(word)) return;
    const wordPrefix = findPrefix(word, prefix);
    // The value is the end of a cluster with an unknown flag, whose own value may be the rest of the cluster.
    if (!wordPrefix && word.value.startsWith("-") && !text.startsWith("-")) return;
    this.#redactionsByWord.set(word, { text: wordPrefix + redact(word.value.slice(wordPrefix.length)) });
  }

  /**
   * Returns the redacted `source`, or undefined if `script` has syntax errors, which make word boundaries uncertain.
   */
  renderScript(script: ParsedScript, source: string): string | undefined {
    const edits: SourceEdit[] = [];
    if (!this.#collectEdits(script, edits)) return undefined;
    if (edits.length === 0) return stripComments(source);
    let redactedSource = "";
    let offset = 0;
    for (const { pos, end, text } of edits.sort((a, b) => a.pos - b.pos)) {
      if (pos < offset) continue;
      redactedSource += stripComments(source.slice(offset, pos)) + text;
      offset = end;
    }
    return redactedSource + stripComments(source.slice(offset));
  }

  /** Appends to `edits`, and returns false on a syntax error. */
  #collectEdits(node: SyntaxNode, edits: SourceEdit[]): boolean {
    if (node.type === "Script" && (node as ParsedScript).errors?.length) return false;
    if (node.type === "Word") return this.#collectWord(node, edits);
    if (node.type === "ArithmeticWord" && /^\d{3}/.test(node.value))
      edits.push({ pos: node.pos, end: node.end, text: REDACTED });
    if (node.type === "HereDocBody") {
      const lineEnding = node.text.endsWith("\n") ? "\n" : "";
      if (node.parts)
        return this.#collectParts(node.parts, (text) => REDACTED + (text.endsWith("\n") ? "\n" : ""), edits);
      if (node.text) edits.push({ pos: node.pos, end: node.end, text: REDACTED + lineEnding });
      return true;
    }
    const declaredName = node.type === "For" || node.type === "Function" ? node.name : undefined;
    let isValid = true;
    forEachChild(node, (child) => {
      if (child !== declaredName || !/^[\w-]+$/.test(child.text)) isValid = this.#collectEdits(child, edits) && isValid;
    });
    return isValid;
  }

  #collectWord(word: Word, edits: SourceEdit[]): boolean {
    const { pos, end, text } = word;
    const redaction = this.#redactionsByWord.get(word);
    if (redaction?.text === text && PLAIN_WORD_PATTERN.test(text)) return true;
    const { value } = word;
    const storedText = redaction?.text ?? (TRIVIAL_WORD_PATTERN.test(value) ? value : REDACTED);
    if (word.parts?.some(isComputed) && !redaction?.isFinal)
      return this.#collectParts(word.parts, storedText === value ? String : createPrefixRewriter(storedText), edits);
    // A word that contains `#` always gets an edit, so that a `#` between edits can only belong to a comment.
    if (storedText !== value && value !== "") edits.push({ pos, end, text: quoteShellText(storedText) });
    else if (text.includes("#")) edits.push({ pos, end, text });
    return true;
  }

  /** Rewrites the literal `parts` of a word and keeps its expansions, so that reanalysis still finds it computed. */
  #collectParts(parts: readonly WordPart[], rewrite: (text: string) => string, edits: SourceEdit[]): boolean {
    let isValid = true;
    for (const part of parts) {
      const { pos, end } = part;
      if (isLiteralPart(part)) {
        const value = "value" in part ? part.value : part.text;
        const text = rewrite(value);
        edits.push({ pos, end, text: text === value ? part.text : text.replace(/[^\w\n./:=@%+,?…-]/g, "") });
      } else if ("parts" in part && part.parts) {
        isValid = this.#collectParts(part.parts, rewrite, edits) && isValid;
      } else if (part.type === "CommandExpansion" && part.script?.source !== undefined) {
        edits.push({ pos, end, text: `$( ${this.renderScript(part.script, part.script.source) ?? REDACTED}\n)` });
      } else {
        isValid = this.#collectEdits(part, edits) && isValid;
        // A closing backtick also ends a comment.
        if (part.text.startsWith("`")) edits.push({ pos: end - 1, end, text: "`" });
      }
    }
    return isValid;
  }
}

/** Returns a function that keeps, of a word's literal segments, only the start that `storedText` shares. */
function createPrefixRewriter(storedText: string): (segment: string) => string {
  let readablePrefix = storedText.split(REDACTED, 1)[0] ?? "";
  return (segment) => {
    const prefix = readablePrefix;
    readablePrefix = "";
    if (prefix.startsWith(segment)) return segment;
    return segment.startsWith(prefix) ? prefix + REDACTED : REDACTED;
  };
}

function isLiteralPart(part: WordPart): boolean {
  if (part.type === "Glob" || part.type === "ExtendedGlob" || part.type === "BraceExpansion")
    return !part.parts?.some(isComputed);
  return part.type === "Literal" || part.type === "SingleQuoted" || part.type === "AnsiCQuoted";
}

function isComputed(part: WordPart): boolean {
  if (part.type === "DoubleQuoted" || part.type === "LocaleString") return part.parts.some(isComputed);
  return part.type !== "BraceExpansion" && (part.type.endsWith("Expansion") || part.type === "ProcessSubstitution");
}

function quoteShellText(text: string): string {
  return /^[\w./:=@%+,…-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function stripComments(syntax: string): string {
  return syntax.includes("#") ? syntax.replace(/(?<=^|[\s;&|()])#.*/g, `#${REDACTED}`) : syntax;
}
