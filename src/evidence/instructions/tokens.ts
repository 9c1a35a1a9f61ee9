import { ENGLISH } from "../lexicon/english.ts";
import {
  CJK_PATTERN,
  findCliticVerbRoles,
  foldText,
  getLexicon,
  type LexiconNode,
  type Roles,
  UNIT_PATTERN,
} from "../lexicon/lexicon.ts";
import { type Language, type Role, VERB_ROLES } from "../lexicon/vocabulary.ts";
import { findLiterals, type Literal } from "./literals.ts";

/** A literal, an entry of the lexicon, another word, or a symbol. In a CJK script, a word is a run between entries. */
export interface Token {
  /** The text as the owner typed it. */
  readonly source: string;
  /** The folded text; empty for a literal. */
  readonly text: string;
  readonly literal?: Literal;
  readonly roles?: Roles;
}

interface Unit {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const HANGUL_PATTERN = /\p{sc=Hangul}/u;
const MAX_HYPHENATED_PHRASE_CHARS = 24;

/** Whether `token` has `role`: in one of `languages`, if they are given. */
export function hasRole(token: Token | undefined, role: Role, languages?: readonly Language[]): boolean {
  const roleLanguages = token?.roles?.get(role);
  return roleLanguages !== undefined && (!languages || roleLanguages.some((language) => languages.includes(language)));
}

export function hasAnyRole(token: Token | undefined, roles: readonly Role[], languages?: readonly Language[]): boolean {
  return token?.roles !== undefined && roles.some((role) => hasRole(token, role, languages));
}

export function isWord(token: Token | undefined): boolean {
  return token !== undefined && /^\p{L}/u.test(token.text);
}

export function isCapitalized({ source, text }: Token): boolean {
  return text.length > 1 && /^\p{Lu}/u.test(source);
}

/** Whether hyphenated `text` is an entry, or a verb with pronouns: `rendez-vous`, `envoie-le`. */
function isLexiconPhrase(text: string): boolean {
  if (text.length > MAX_HYPHENATED_PHRASE_CHARS || !/^\p{L}+(?:-\p{L}+)+$/u.test(text)) return false;
  const [first = "", ...rest] = foldText(text).split("-");
  const firstNode = getLexicon().children.get(first);
  if (rest.reduce((node, unit) => node?.children.get(unit), firstNode)?.roles.size) return true;
  const isPronoun = (unit: string): boolean => /^(?:l[aeo]s?|lui|leur|moi|me|lhes?|[ao]s?|y)$/.test(unit);
  return VERB_ROLES.some((role) => firstNode?.roles.has(role)) && rest.every(isPronoun);
}

/** A Korean entry of one syllable is a particle or a short verb, so it never starts or continues a name. */
function isInsideKoreanWord(units: readonly Unit[], index: number): boolean {
  const [unit, next] = [units[index] as Unit, units[index + 1]];
  if (!HANGUL_PATTERN.test(unit.text) || next?.start !== unit.end || !HANGUL_PATTERN.test(next.text)) return false;
  return !/^[을를와과랑님씨원]$/.test(unit.text);
}

/** The longest entry that starts at `units[start]`, with the index of its last unit. */
function matchEntry(units: readonly Unit[], start: number): { roles: Roles; last: number } | undefined {
  let match: { roles: Roles; last: number } | undefined;
  let node: LexiconNode | undefined = getLexicon();
  for (let last = start; node && last < units.length; last++) {
    node = node.children.get((units[last] as Unit).text);
    if (node?.roles.size) match = { roles: node.roles, last };
  }
  if (match) return match.last === start && isInsideKoreanWord(units, start) ? undefined : match;
  const roles = findCliticVerbRoles((units[start] as Unit).text);
  return roles && { roles, last: start };
}

function tokenizeProse(rawProse: string): Token[] {
  const prose = rawProse.replaceAll(" + ", " & ");
  const units = Array.from(prose.matchAll(UNIT_PATTERN), ({ 0: unit, index }) => ({
    text: foldText(unit),
    start: index,
    end: index + unit.length,
  }));
  const tokens: Token[] = [];
  let runEnd = -1;
  for (let index = 0; index < units.length; index++) {
    const { text, start, end } = units[index] as Unit;
    const entry = matchEntry(units, index);
    if (entry) {
      const source = prose.slice(start, (units[entry.last] as Unit).end);
      tokens.push({ source, text: foldText(source), roles: entry.roles });
      index = entry.last;
      continue;
    }
    const isCjk = CJK_PATTERN.test(text);
    const run = isCjk && runEnd === start ? tokens.pop() : undefined;
    tokens.push({ source: (run?.source ?? "") + prose.slice(start, end), text: (run?.text ?? "") + text });
    if (isCjk) runEnd = end;
  }
  return tokens;
}

/** Whether `token` is a name that another language has as a word, as in "with Wen" and "to Mia". */
function isHomographName(token: Token, previous: Token | undefined): boolean {
  const listLanguages = (word: Token | undefined): Language[] => [...(word?.roles?.values() ?? [])].flat();
  return (
    /^[a-z]/.test(token.text) &&
    hasAnyRole(previous, ["to", "with", "tell"]) &&
    listLanguages(previous).every((language) => language === ENGLISH) &&
    !listLanguages(token).includes(ENGLISH) &&
    !hasAnyRole(token, ["negator", "clauseNegator"])
  );
}

export function tokenizeLead(lead: string): Token[] {
  const tokens: Token[][] = [];
  let offset = 0;
  for (const literal of findLiterals(lead, isLexiconPhrase)) {
    tokens.push(tokenizeProse(lead.slice(offset, literal.start)), [{ source: literal.text, text: "", literal }]);
    offset = literal.end;
  }
  return [...tokens, tokenizeProse(lead.slice(offset))]
    .flat()
    .map((token, index, all) =>
      token.roles && isHomographName(token, all[index - 1]) ? { ...token, roles: undefined } : token,
    );
}
