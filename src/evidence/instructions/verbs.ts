import { ENGLISH } from "../lexicon/english.ts";
import { getLexicon } from "../lexicon/lexicon.ts";
import { DIRECTIONS, type Language, VERB_ROLES, type VerbRole } from "../lexicon/vocabulary.ts";
import { hasAnyRole, hasRole, isWord, type Token } from "./tokens.ts";

/** A verb in the position of an imperative. */
export interface Verb {
  readonly index: number;
  readonly roles: ReadonlySet<VerbRole>;
  /** The languages in which it is an imperative there. */
  readonly languages: readonly Language[];
}

/** A verb later than this in its clause is not an imperative of a verb-initial language. */
const MAX_PREAMBLE_TOKENS = 16;
/** The endings of the verb forms that link a clause to the next one, in Japanese and Korean. */
const CONNECTIVE_ENDING_PATTERN = /(?:[てで고서]|から)$/;

function isPreamble(token: Token, language: Language): boolean {
  const isFiller = token.literal ? ["number", "date"].includes(token.literal.type) : !isWord(token);
  return isFiller || hasAnyRole(token, ["preamble", "request"], [language, ENGLISH]);
}

function followsPreamble(tokens: readonly Token[], index: number, language: Language): boolean {
  return index <= MAX_PREAMBLE_TOKENS && tokens.slice(0, index).every((token) => isPreamble(token, language));
}

function isFinalInfinitive(tokens: readonly Token[], index: number): boolean {
  const remainder = tokens.slice(index + 1, index + 3);
  return Boolean(tokens[index]?.text.endsWith("n")) && remainder.every((token) => hasRole(token, "preamble"));
}

function followsCoverb(tokens: readonly Token[], index: number, language: Language): boolean {
  if (hasRole(tokens[index + 1], "suffix", [language])) return false;
  const first = tokens
    .slice(0, Math.min(index, MAX_PREAMBLE_TOKENS))
    .find((token) => !token.literal && !isPreamble(token, language));
  return first === undefined || hasRole(first, "coverb");
}

/** If `tokens[index]` is a clause-final imperative of `language`, the index after it and its suffixes. */
function findFinalVerbEnd(tokens: readonly Token[], index: number, language: Language): number | undefined {
  let end = index + 1;
  while (hasRole(tokens[end], "suffix", [language])) end++;
  const next = tokens[end];
  if (!next || !(next.literal || isWord(next))) return end;
  const isConnective = CONNECTIVE_ENDING_PATTERN.test(tokens[end - 1]?.text ?? "");
  return isConnective && !hasRole(next, "negator") && !/^\p{sc=Hiragana}/u.test(next.text) ? end : undefined;
}

function listVerbLanguages({ roles }: Token): Language[] {
  return roles ? [...new Set(VERB_ROLES.flatMap((role) => roles.get(role) ?? []))] : [];
}

/** If `tokens[index]` ends a clause of a verb-final language, the index at which the next clause starts. */
export function findClauseEnd(tokens: readonly Token[], index: number): number | undefined {
  const language = listVerbLanguages(tokens[index] as Token).find(({ verbPosition }) => verbPosition === "final");
  return language && findFinalVerbEnd(tokens, index, language);
}

function isImperative(tokens: readonly Token[], index: number, language: Language): boolean {
  switch (language.verbPosition) {
    case "initial":
      return followsPreamble(tokens, index, language);
    case "initial-or-final":
      return followsPreamble(tokens, index, language) || isFinalInfinitive(tokens, index);
    case "after-coverb":
      return followsCoverb(tokens, index, language);
    case "final":
      return findFinalVerbEnd(tokens, index, language) !== undefined;
  }
}

/** Returns the verb `tokens[index]`, with the roles of a phrasal verb if its particle follows its object: "push it back". */
function joinParticle(tokens: readonly Token[], index: number): Token {
  const verb = tokens[index] as Token;
  const particle = tokens
    .slice(index + 2)
    .find((token) => /^(?:back|forward)$/.test(token.text) || hasAnyRole(token, ["to", "conditional"]));
  const hasRemote = tokens.some(({ text }) => /^(?:origin|upstream|remote)$/.test(text));
  const roles =
    !particle || hasRemote ? undefined : getLexicon().children.get(verb.text)?.children.get(particle.text)?.roles;
  return roles?.has("write") && !roles.has("send") ? { ...verb, roles } : verb;
}

/** The first imperative among `tokens`, which are one clause. */
export function findVerb(tokens: readonly Token[]): Verb | undefined {
  for (const [index, candidate] of tokens.entries()) {
    const languages = listVerbLanguages(candidate).filter((language) => isImperative(tokens, index, language));
    if (languages.length === 0) continue;
    const token = joinParticle(tokens, index);
    const operatesDevice = hasAnyRole(token, DIRECTIONS) && tokens.some((other) => hasRole(other, "device", languages));
    const roles = VERB_ROLES.filter((role) => (operatesDevice ? role === "write" : hasRole(token, role, languages)));
    return { index, languages, roles: new Set(roles) };
  }
  return undefined;
}
