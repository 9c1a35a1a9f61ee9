import { DIRECTIONS, type Direction } from "../lexicon/vocabulary.ts";
import type { Clause } from "./clauses.ts";
import { flattenTokens, selectDirectObjects, splitPhrases } from "./phrases.ts";
import { hasRole, isWord, type Token } from "./tokens.ts";
import { listPhrases, type Value } from "./values.ts";

const DEVICE_KIND_PATTERN = /^(lock|light|camera|fan|switch)(?:e?s)?$/;

/** A direction is a short word that means something else in other languages, so it must be in the verb's. */
export function listDirections({ tokens, verb }: Clause): Direction[] {
  return DIRECTIONS.filter((direction) => tokens.some((token) => hasRole(token, direction, verb?.languages)));
}

/** The value that stands for the device of `kind` with the `name`. An empty name is that in the previous message. */
export function getDeviceValue(kind: string, name: string): Value {
  return ["topic", `device ${kind} ${name}`];
}

/** The words after the verb of `clause`, without an article, "please" or a final particle. */
function listDeviceWords({ tokens, verb }: Clause): Token[] {
  const words = tokens
    .slice((verb?.index ?? 0) + 1)
    .filter((token) => token.literal || (isWord(token) && !hasRole(token, "request")));
  const hasParticle = /^o(?:n|ff)$/.test(words.at(-1)?.text ?? "");
  return words.slice(words.length > 1 && hasRole(words[0], "determiner") ? 1 : 0, hasParticle ? -1 : undefined);
}

/**
 * The device that is the whole object of `clause`: "lock the back door", "turn off the porch light", or "lock it" if no
 * earlier clause can have its name. Any further word, as in "the camera alerts", makes another name.
 */
export function listDevices(clause: Clause, earlierClauses: readonly Clause[]): Value[] {
  const words = listDeviceWords(clause);
  const nounKind = DEVICE_KIND_PATTERN.exec(words.at(-1)?.text ?? "")?.[1];
  const isLocking = /^(?:un)?lock$/.test(clause.tokens[clause.verb?.index ?? 0]?.text ?? "");
  const name = (nounKind ? words.slice(0, -1) : words).map(({ source }) => source.toLowerCase()).join(" ");
  if (!name || !(nounKind || isLocking)) return [];
  return [getDeviceValue(nounKind ?? "lock", name === "it" && earlierClauses.length === 0 ? "" : name)];
}

/** The phrases for what the last of `clauses` is about, to which "it" in the next message may refer. */
export function listSubjects(clauses: readonly Clause[]): Value[] {
  const clause = clauses.at(-1);
  return !clause || clause.mood === "negated"
    ? []
    : listPhrases(flattenTokens(selectDirectObjects(splitPhrases(clause))));
}
