import { LANGUAGES } from "../lexicon/lexicon.ts";
import type { Language } from "../lexicon/vocabulary.ts";
import type { Clause } from "./clauses.ts";
import { hasAnyRole, hasRole, isWord, type Token } from "./tokens.ts";

const MARKER_ROLES = ["to", "from", "in", "with"] as const;
type Marker = (typeof MARKER_ROLES)[number];

/** The tokens that one preposition or particle governs. A phrase with no markers is the verb's direct object. */
export interface Phrase {
  readonly markers: readonly Marker[];
  readonly tokens: readonly Token[];
  /** The marker follows the tokens. */
  readonly isPostpositional?: boolean;
}

const PREPOSITIONAL_LANGUAGES = LANGUAGES.filter(({ verbPosition }) => verbPosition.startsWith("initial"));

function listMarkers(token: Token, languages: readonly Language[]): Marker[] {
  // What a summary is "of" is its source, though "of" also marks a container.
  if (token.text === "of") return ["from", "in"];
  return token.roles ? MARKER_ROLES.filter((role) => hasRole(token, role, languages)) : [];
}

function splitAtPrepositions({ tokens, verb }: Clause, languages: readonly Language[]): Phrase[] {
  let current = { markers: [] as Marker[], tokens: [] as Token[] };
  const phrases = [current];
  const isChinese = languages[0]?.verbPosition === "after-coverb";
  for (const [index, token] of tokens.entries()) {
    // Without a verb the language is unknown, and `a` or `an` may be an article.
    const markers = !verb && /^an?$/.test(token.text) ? [] : listMarkers(token, languages);
    const isLocalizer = isChinese && markers.includes("in");
    if (isLocalizer) current.markers = [...current.markers, "in"];
    if (markers.length === 0 && index !== verb?.index && !hasRole(token, "coverb")) {
      current.tokens.push(token);
      continue;
    }
    current = { markers: index === verb?.index || isLocalizer ? [] : markers, tokens: [] };
    phrases.push(current);
  }
  return phrases;
}

function splitAtParticles({ tokens, verb }: Clause, languages: readonly Language[]): Phrase[] {
  const phrases: Phrase[] = [];
  let current: Token[] = [];
  for (const token of tokens.slice(0, verb?.index)) {
    const markers = listMarkers(token, languages);
    if (markers.length === 0 && !hasRole(token, "object", languages)) current.push(token);
    else {
      phrases.push({ markers, tokens: current, isPostpositional: true });
      current = [];
    }
  }
  return [...phrases, { markers: [], tokens: current, isPostpositional: true }];
}

export function splitPhrases(clause: Clause): Phrase[] {
  const languages = clause.verb?.languages ?? PREPOSITIONAL_LANGUAGES;
  const split = languages[0]?.verbPosition === "final" ? splitAtParticles : splitAtPrepositions;
  return split(clause, languages).filter(({ tokens }) => tokens.some((token) => token.literal || isWord(token)));
}

/** The phrases that are the direct object. Of several in a verb-final clause, only the last is certain to be. */
export function selectDirectObjects(phrases: readonly Phrase[]): Phrase[] {
  const objects = phrases.filter(({ markers }) => markers.length === 0);
  if (!objects[0]?.isPostpositional) return objects;
  const isAdverb = ({ tokens }: Phrase, index: number): boolean =>
    index > 0 && index === objects.length - 1 && tokens.every((token) => !token.literal);
  return objects.filter((phrase, index) => !isAdverb(phrase, index)).slice(-1);
}

export function excludeSources(phrases: readonly Phrase[]): Phrase[] {
  return phrases.filter(({ markers }) => !markers.includes("from"));
}

/** Like `excludeSources`, but keeps a phrase whose marker may also mean a container: "the guests of X". */
export function excludeSenders(phrases: readonly Phrase[]): Phrase[] {
  return phrases.filter(({ markers }) => !markers.includes("from") || markers.includes("in"));
}

export function flattenTokens(phrases: readonly Phrase[]): Token[] {
  return phrases.flatMap(({ tokens }) => tokens);
}

export function hasMarker({ markers }: Phrase, marker: Marker): boolean {
  return markers.includes(marker);
}

/** Whether `phrase` is only a word that has `role`: "it" in "close it", but not "that" in "note that I am late". */
export function isReference({ tokens }: Phrase, role: "anaphor" | "pronoun"): boolean {
  const [first, ...rest] = tokens.filter((token) => token.literal || isWord(token));
  return hasRole(first, role) && (role === "pronoun" || rest.every((token) => hasRole(token, "preamble")));
}

/** The `tokens` before the text of a message. "That" directly after the verb, or at the start, is an object instead. */
export function omitBody(tokens: readonly Token[]): readonly Token[] {
  const startsBody = (token: Token, index: number): boolean =>
    index > 0 && hasAnyRole(token, ["body", "conditional"]) && !hasAnyRole(tokens[index - 1], ["send", "write"]);
  const bodyIndex = tokens.findIndex(startsBody);
  return bodyIndex < 0 ? tokens : tokens.slice(0, bodyIndex);
}
