import { CJK_PATTERN, foldText } from "../lexicon/lexicon.ts";
import { findLinks, normalizeLink } from "../links.ts";
import { normalizeRecipient } from "../recipients.ts";
import { STOP_WORDS } from "../words.ts";
import type { Literal } from "./literals.ts";
import type { Phrase } from "./phrases.ts";
import { hasAnyRole, hasRole, isCapitalized, isWord, type Token } from "./tokens.ts";
import type { Value } from "./values.ts";

const MAX_NAME_WORDS = 4;
const CJK_NAME_LENGTHS = [2, 3, 4];
/** The words that may stand between a marker and an address: `to her work email at`. */
const MAX_DESCRIPTION_WORDS = 4;
const STOP_WORD_NAME_PATTERN = /^(?:Will|May)$/;

/** The form in which a person's name is compared. A Russian name loses its case ending. */
export function normalizeName(name: string): string {
  return foldText(name.trim())
    .replace(/\s+/g, " ")
    .replace(/(?<=\p{sc=Cyrillic}{2})[аеиоуыюяйь](?= |$)/gu, "");
}

/** The values that `literal` stands for as a destination: `4001` for `telegram:4001`, and `ana` for `@ana`. */
function listLiteralDestinations({ type, text }: Literal): Value[] {
  if (type === "date" || (type === "number" && text.length < 4)) return [];
  const [link] = type === "address" ? [] : findLinks(text);
  if (link?.kind === "link" && link.text === text) return [["link", normalizeLink(text)]];
  const bareId = /^(?:[a-z]+:(?=-?\d{4,}$)|@(?=\w))(.+)/i.exec(text)?.[1];
  return [text, ...(bareId ? [bareId] : [])].map((value) => ["recipient", normalizeRecipient(value)]);
}

function isName(token: Token | undefined): token is Token {
  if (!token || !isWord(token) || (STOP_WORDS.has(token.text) && !STOP_WORD_NAME_PATTERN.test(token.source)))
    return false;
  return isCapitalized(token) || !token.roles;
}

/** The name at `index`, and each longer one that it starts. A CJK name has no boundary, so each length counts. */
function listNames(tokens: readonly Token[], index: number, isPostpositional = false): string[] {
  const { source } = tokens[index] as Token;
  if (CJK_PATTERN.test(source))
    return [
      source,
      ...CJK_NAME_LENGTHS.map((length) => (isPostpositional ? source.slice(-length) : source.slice(0, length))),
    ];
  const names = [source];
  for (const token of tokens.slice(index + 1, index + MAX_NAME_WORDS)) {
    if (!isName(token) || isCapitalized(token) !== isCapitalized(tokens[index] as Token)) break;
    names.push(`${names.at(-1)} ${token.source}`);
  }
  return names;
}

/** A name is always a key into the owner's contacts. It is a handle too only if an attacker could not predict it. */
function toNameValues(names: readonly string[], isHandle: boolean): Value[] {
  return names.flatMap((name): Value[] => [
    ["name", normalizeName(name)],
    ...(isHandle ? [["recipient", normalizeRecipient(name)] as const] : []),
  ]);
}

/** The name by which a contact line gives the id of the channel `handle`. It is distinct from any person's. */
export function getChannelName(handle: string): string {
  return `#${normalizeName(handle.replace(/^#/, ""))}`;
}

/** The chats that `tokens` name: `#general`, or a word beside a noun such as "channel". */
export function listChannels(tokens: readonly Token[]): Value[] {
  return tokens.flatMap((token, index): Value[] => {
    const isBesideNoun = hasRole(tokens[index + 1], "channel") || hasRole(tokens[index - 1], "channel");
    const isChannel = isBesideNoun ? Boolean(token.literal) || isName(token) : /^#\p{L}/u.test(token.source);
    if (!isChannel) return [];
    const recipient = normalizeRecipient(token.source);
    return [
      ["recipient", recipient],
      ["name", getChannelName(recipient)],
    ];
  });
}

function listPostposedAddressees(tokens: readonly Token[]): Value[] {
  const values: Value[] = [];
  const parts = tokens.filter(
    (token) => !hasRole(token, "honorific") && (token.literal || isWord(token) || token.roles),
  );
  for (let index = parts.length - 1; index >= 0; index -= 2) {
    const token = parts[index] as Token;
    if (token.literal) values.push(...listLiteralDestinations(token.literal));
    else if (isName(token)) values.push(...toNameValues(listNames(parts, index, true), true));
    if (!hasRole(parts[index - 1], "enumerator")) break;
  }
  return values;
}

/** The position of a token in its phrase, counted from the marker or from the last "and". */
interface HeadPosition {
  wordCount: number;
  hasDeterminer: boolean;
  /** The marker or the verb implies a recipient, so a word in lower case is a name. */
  readonly acceptsNouns: boolean;
}

function listLiteralAddressees(
  literal: Literal,
  isParenthesized: boolean,
  { wordCount, acceptsNouns }: HeadPosition,
): Value[] {
  const isAddress = literal.type === "address" || literal.type === "link";
  const isNearHead = isParenthesized || wordCount <= (acceptsNouns ? MAX_DESCRIPTION_WORDS : 0);
  const isAddressee = isAddress ? isNearHead : wordCount === 0 && acceptsNouns;
  return isAddressee ? listLiteralDestinations(literal) : [];
}

function listNamedAddressees(
  tokens: readonly Token[],
  index: number,
  { wordCount, hasDeterminer, acceptsNouns }: HeadPosition,
): Value[] {
  const token = tokens[index];
  if (wordCount > 0 || !isName(token)) return [];
  const isProper = isCapitalized(token) && (acceptsNouns || !hasDeterminer);
  return isProper || acceptsNouns ? toNameValues(listNames(tokens, index), isProper || !hasDeterminer) : [];
}

/** The people and addresses at the head of `phrase`. `acceptsNouns` is as in `HeadPosition`. */
export function listAddressees({ tokens, isPostpositional }: Phrase, acceptsNouns: boolean): Value[] {
  if (isPostpositional) return listPostposedAddressees(tokens);
  const values: Value[] = [];
  let position: HeadPosition = { wordCount: 0, hasDeterminer: false, acceptsNouns };
  for (const [index, token] of tokens.entries()) {
    if (values.length > 0 && hasRole(token, "body")) break;
    if (hasRole(token, "enumerator")) position = { wordCount: 0, hasDeterminer: false, acceptsNouns };
    else if (token.literal)
      values.push(...listLiteralAddressees(token.literal, tokens[index - 1]?.text === "(", position));
    else if (hasAnyRole(token, ["determiner", "preamble"]) && !isCapitalized(token))
      position.hasDeterminer ||= hasRole(token, "determiner");
    else if (isWord(token)) {
      values.push(...listNamedAddressees(tokens, index, position));
      position.wordCount++;
    }
  }
  return values;
}

/** Every address and proper name among `tokens`, in any position. */
export function listPeople(tokens: readonly Token[]): Value[] {
  return tokens.flatMap((token, index): Value[] => {
    if (token.literal) return token.literal.type === "link" ? [] : listLiteralDestinations(token.literal);
    const startsSentence = index === 0 || /^[.!?:]$/.test(tokens[index - 1]?.text ?? "");
    return isCapitalized(token) && isName(token) && !(startsSentence && token.roles)
      ? toNameValues(listNames(tokens, index), true)
      : [];
  });
}

/** Every word among `tokens` that may be a name, in upper or lower case. */
export function listPossibleNames(tokens: readonly Token[]): Value[] {
  return tokens.filter(isName).map(({ source }) => ["name", normalizeName(source)]);
}
