import type { FingerprintKind } from "../../storage/ledger-key.ts";
import { ENGLISH } from "../lexicon/english.ts";
import { CJK_PATTERN, foldText, getLexicon } from "../lexicon/lexicon.ts";
import { DIRECTIONS, type Role, VERB_ROLES } from "../lexicon/vocabulary.ts";
import { findLinks, isFileName, normalizeLink } from "../links.ts";
import { STOP_WORDS, tokenizeWords } from "../words.ts";
import type { Literal } from "./literals.ts";
import { hasRole, isCapitalized, isWord, type Token } from "./tokens.ts";

/** A normalized value. A `path` is as the owner typed it. */
export type Value = readonly [kind: FingerprintKind, value: string];

const MAX_PATH_CHARS = 999;
const MAX_PHRASE_WORDS = 3;
const MIN_TITLE_WORD_CHARS = 3;
const MIN_NUMERIC_ID_CHARS = 7;
const NUMBER_PREFIX_PATTERN = /^(?:#|№|id|number|no|nr|num|numero|nummer|номер)$/;
const TITLE_WORD_PATTERN = /[\p{sc=Han}\p{sc=Katakana}ー]{2,}|\p{sc=Hangul}{2,}|[\p{sc=Latin}\p{sc=Cyrillic}]+/gu;

export function normalizeCommand(command: string): string {
  return command
    .trim()
    .replace(/^\$ /, "")
    .replace(/[ \t]+/g, " ")
    .replace(/\r\n/g, "\n");
}

/** Returns each code span and, unless it has a here-document or a line continuation, each of its lines. */
export function listCommands(tokens: readonly Token[]): Value[] {
  return tokens
    .flatMap(({ literal, source }) => (literal?.type === "code" ? [source] : []))
    .flatMap((code) => (code.includes("<<") || code.includes("\\\n") ? [code] : [code, ...code.split("\n")]))
    .map((command) => ["command", normalizeCommand(command)]);
}

/** The roles of words that have a meaning of their own, and so can be part of a title. */
const CONTENT_ROLES: ReadonlySet<Role> = new Set([
  ...VERB_ROLES,
  ...DIRECTIONS,
  ...(["digest", "device", "merge", "approval", "release", "shell", "editing", "administration"] as const),
  ...(["push", "creation", "selection", "ordinal", "commitment"] as const),
]);

/** A function word of another language than English may be a name, if `mayBeName`. */
function isDistinctiveWord(word: string, mayBeName: boolean): boolean {
  const roles = getLexicon().children.get(word)?.roles ?? [];
  const isFunctionWord = [...roles].some(
    ([role, languages]) => !CONTENT_ROLES.has(role) && (!mayBeName || languages.includes(ENGLISH)),
  );
  return word.length >= MIN_TITLE_WORD_CHARS && !STOP_WORDS.has(word) && !isFunctionWord;
}

/** The words of `text` that can identify a record. CJK text has no word boundaries, so pairs of characters stand in. */
export function listTitleWords(text: string, mayHaveNames = false): string[] {
  return (foldText(text).match(TITLE_WORD_PATTERN) ?? []).flatMap((word) => {
    if (!CJK_PATTERN.test(word)) return isDistinctiveWord(word, mayHaveNames) ? [word] : [];
    return Array.from({ length: word.length - 1 }, (_, index) => word.slice(index, index + 2));
  });
}

export function listWords(tokens: readonly Token[]): Value[] {
  return tokens
    .filter((token) => token.literal?.type !== "link" && !hasRole(token, "common"))
    .flatMap(({ source, roles, literal }) => listTitleWords(source, !roles && !literal))
    .map((word) => ["word", word]);
}

/** Returns every sequence of up to `MAX_PHRASE_WORDS` consecutive words. */
export function listPhrases(tokens: readonly Token[]): Value[] {
  const words = tokens.flatMap(({ source, literal }) => (literal?.type === "link" ? [] : tokenizeWords(source)));
  const phrases: Value[] = [];
  for (let size = 1; size <= MAX_PHRASE_WORDS; size++)
    for (let start = 0; start + size <= words.length; start++)
      phrases.push(["phrase", words.slice(start, start + size).join(" ")]);
  return phrases;
}

export function listLinks(tokens: readonly Token[]): Value[] {
  return tokens
    .flatMap(({ literal }) =>
      literal && ["link", "quotation", "code"].includes(literal.type) ? findLinks(literal.text) : [],
    )
    .filter(({ kind, text }) => kind === "link" && !isFileName(text))
    .map(({ text }) => ["link", normalizeLink(text)]);
}

function isPathLiteral({ type, text }: Literal): boolean {
  const isPathLike = type === "quotation" || /[/\\]|^[~.]|\.\w+$/.test(text);
  return ["identifier", "quotation", "code"].includes(type) && isPathLike && text.length <= MAX_PATH_CHARS;
}

export function listPaths(tokens: readonly Token[]): Value[] {
  return tokens.flatMap((token, index): Value[] => {
    const isNamedDirectory =
      isWord(token) && /^(?:folder|directory|dir|file|repo|project)$/.test(tokens[index + 1]?.text ?? "");
    const isPath = token.literal ? isPathLiteral(token.literal) : isNamedDirectory && !STOP_WORDS.has(token.text);
    return isPath ? [["path", token.source]] : [];
  });
}

/** Returns `issue 12` for `issue #12`, and `# 12`, which stands for a record of any kind, for `#12`. */
function listNumberedRecords(tokens: readonly Token[], index: number): Value[] {
  const { source } = tokens[index] as Token;
  const precedingWords = tokens.slice(Math.max(0, index - 3), index).map(({ text }) => text);
  const noun = precedingWords.findLast((word) => !NUMBER_PREFIX_PATTERN.test(word))?.replace(/^.* |s$/g, "");
  const nouns = [noun, precedingWords.at(-1) === "#" ? "#" : undefined].filter(Boolean);
  return nouns.map((word) => ["numbered", `${word} ${source}`]);
}

export function isRepositoryName(text: string): boolean {
  return /^\w[\w.-]*\/[\w.-]+$/.test(text);
}

function listTokenIdentifiers(tokens: readonly Token[], index: number): Value[] {
  const token = tokens[index] as Token;
  const { literal } = token;
  const text = token.source.toLowerCase();
  if (!literal) return isCapitalized(token) && !STOP_WORDS.has(text) ? [["token", text]] : [];
  if (/^\d{1,12}$/.test(text))
    return [
      ...listNumberedRecords(tokens, index),
      ...(text.length < MIN_NUMERIC_ID_CHARS ? [] : [["token", text] as const]),
    ];
  if (literal.type === "date" || literal.type === "number") return [];
  const parts = isRepositoryName(text) ? text.split("/").filter((part) => !STOP_WORDS.has(part)) : [];
  return [text, ...parts].map((value) => ["token", value]);
}

/** Returns the ids, proper names and numbered records. */
export function listIdentifiers(tokens: readonly Token[]): Value[] {
  return tokens.flatMap((_, index) => listTokenIdentifiers(tokens, index));
}

/** Returns the integers, such as quantities and days of the month. */
export function listIntegers(tokens: readonly Token[]): Value[] {
  return tokens
    .flatMap(({ literal }) => (literal?.type === "number" || literal?.type === "date" ? literal.text.split(/\D/) : []))
    .map((digits) => ["integer", String(Number(digits))]);
}
