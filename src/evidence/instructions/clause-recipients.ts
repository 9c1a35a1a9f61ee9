import { ENGLISH } from "../lexicon/english.ts";
import { listAddressees, listChannels, listPeople } from "./addressees.ts";
import { type Clause, hasTopic } from "./clauses.ts";
import {
  excludeSenders,
  flattenTokens,
  hasMarker,
  isReference,
  omitBody,
  type Phrase,
  splitPhrases,
} from "./phrases.ts";
import { hasAnyRole, hasRole, type Token } from "./tokens.ts";
import type { Value } from "./values.ts";

/** Stands for a recipient that is a pronoun, whose antecedent is in the previous message. */
export const UNRESOLVED_PRONOUN: Value = ["topic", "pronoun"];

/** Whether the head of `phrase` may be a recipient of `clause`. With `acceptsCompanions`, "with" marks one too. */
function mayNameRecipient(phrase: Phrase, clause: Clause, acceptsCompanions: boolean): boolean {
  if (phrase.markers.length === 0) return clause.verb !== undefined && !phrase.isPostpositional;
  // In "remind me to email X", the marker starts the text of the reminder.
  if (clause.verb && hasRole(clause.tokens[clause.verb.index], "reminder", [ENGLISH])) return false;
  return hasMarker(phrase, "to") || (acceptsCompanions && hasMarker(phrase, "with"));
}

/** The recipients in `phrases` of `clause`. A pronoun refers to `earlierClauses`. */
export function listRecipients(clause: Clause, phrases: readonly Phrase[], earlierClauses: readonly Clause[]): Value[] {
  const roles = clause.verb?.roles ?? new Set();
  const acceptsCompanions = roles.has("share") || roles.has("book") || hasTopic(clause, "event");
  const values: Value[] = [];
  let hasResolvedPronoun = false;
  for (const phrase of phrases) {
    if (!hasMarker(phrase, "from")) values.push(...listChannels(omitBody(phrase.tokens)));
    if (!mayNameRecipient(phrase, clause, acceptsCompanions)) continue;
    values.push(...listAddressees(phrase, phrase.markers.length > 0 || roles.has("tell") || roles.has("pay")));
    if (!hasResolvedPronoun && isReference(phrase, "pronoun")) {
      hasResolvedPronoun = true;
      const people = listPeople(listAntecedents(earlierClauses));
      values.push(...(people.length > 0 ? people : [UNRESOLVED_PRONOUN]));
    }
    // What follows the person told is the message: "tell Ana to write to Bo".
    if (values.length > 0 && roles.has("tell") && !roles.has("share")) break;
  }
  return values.length === 0 && impliesPronoun(clause) ? [UNRESOLVED_PRONOUN] : values;
}

/**
 * Whether the verb stands for "tell them": many languages omit that pronoun, or attach it to the verb, as in `dile`.
 */
function impliesPronoun(clause: Clause): boolean {
  const { verb, tokens } = clause;
  if (!verb || hasTopic(clause, "reminder")) return false;
  const hasDative = verb.languages.some(({ dativePattern }) => dativePattern?.test(tokens[verb.index]?.text ?? ""));
  // In "let me see" and "text me", the word after the verb is its object.
  const next = tokens[verb.index + 1];
  const hasNoObject = !next || hasAnyRole(next, ["body", "conditional", "assent", "suffix", "request"]);
  return hasDative || (verb.roles.has("tell") && hasNoObject);
}

/** The tokens of `clauses` to which a pronoun may refer. A sender is not among them. */
function listAntecedents(clauses: readonly Clause[]): Token[] {
  return clauses
    .filter(({ mood }) => mood === "instruction")
    .flatMap((clause) => flattenTokens(excludeSenders(splitPhrases(clause))));
}
