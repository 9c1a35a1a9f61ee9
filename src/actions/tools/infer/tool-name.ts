import { translateLeadingVerb } from "./translate-verb.ts";
import {
  AMBIGUOUS_VERBS,
  BOOKING_WORDS,
  CLASS_BY_VERB,
  CONJUNCTIONS,
  FILLER_WORDS,
  PARTICLES,
  PREPOSITIONS,
  UNAMBIGUOUS_READ_VERBS,
  type VerbClass,
} from "./vocabulary.ts";

/** The grammatical parts of a tool's name. */
export interface ParsedToolName {
  /** The MCP server that offers it, or empty. */
  readonly server: string;
  /** The name's words, singularized. */
  readonly words: readonly string[];
  /** The server's words, followed by `words`. */
  readonly context: readonly string[];
  readonly verb: string;
  readonly verbClass: VerbClass | undefined;
  /** The class if the word before the read verb is the real verb: `email_list` may list emails, or email a list. */
  readonly alternativeVerbClass: VerbClass | undefined;
  /** The singular head noun, or empty. */
  readonly noun: string;
}

export function splitIdentifier(name: string): string[] {
  return (name.match(/[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z\d]+/g) ?? []).map((word) => word.toLowerCase());
}

export function singularizeWord(word: string): string {
  if (word === "people") return "person";
  if (/(?:ss|us|is|news|sms)$|^.{0,2}$/.test(word)) return word;
  return word.replace(/(?<!mov|cook)ies$/, "y").replace(/(?<=ss|x|ch|sh|stat[u]s)es$|s$/, "");
}

/** Records of two servers never share a kind. */
export function getRecordKind({ server }: ParsedToolName, noun: string): string {
  // One server may search `emails` and delete by `messageId`.
  const kind = /^e?mail$/.test(noun) ? "message" : noun;
  return server ? `${server}/${kind}` : kind;
}

const isMutatingVerb = (word: string | undefined): boolean => (CLASS_BY_VERB.get(word ?? "") ?? "read") !== "read";

/** Returns the index of the main verb in `words`, or -1. */
function findVerbIndex(words: readonly string[]): number {
  const firstIndex = words.findIndex((word) => CLASS_BY_VERB.has(word));
  const verb = words[firstIndex];
  if (verb === undefined) return -1;
  const findLaterIndex = (predicate: (word: string, index: number) => boolean): number =>
    words.findIndex((word, index) => index > firstIndex && predicate(word, index));
  const followsConjunction = (index: number): boolean => CONJUNCTIONS.has(words[index - 1] ?? "");
  const conjoinedIndex = findLaterIndex(
    (word, index) =>
      followsConjunction(index) &&
      isMutatingVerb(word) &&
      !(isMutatingVerb(verb) && CLASS_BY_VERB.get(word) === "update"),
  );
  if (conjoinedIndex >= 0) return conjoinedIndex;
  if (isMutatingVerb(verb) && !AMBIGUOUS_VERBS.has(verb)) return firstIndex;
  // After `get`, most verbs are part of the object: `get_last_update`, `get_deploy_status`.
  const isObjectOfGet = (word: string, index: number): boolean =>
    /^(?:get|fetch|retrieve)$/.test(verb) &&
    (CLASS_BY_VERB.get(word) === "update" || (index > firstIndex + 1 && index < words.length - 1));
  const isNoun = (word: string, index: number): boolean =>
    AMBIGUOUS_VERBS.has(word) || PARTICLES.has(words[index + 1] ?? "");
  const mutatingIndex = findLaterIndex(
    (word, index) => isMutatingVerb(word) && !isNoun(word, index) && !isObjectOfGet(word, index),
  );
  if (mutatingIndex >= 0) return mutatingIndex;
  return Math.max(
    firstIndex,
    isMutatingVerb(verb)
      ? findLaterIndex(
          (word, index) => UNAMBIGUOUS_READ_VERBS.has(word) && !followsConjunction(index) && words[index - 1] !== "as",
        )
      : -1,
  );
}

function findHeadNoun(words: readonly string[]): string | undefined {
  const end = words.findIndex((word) => PREPOSITIONS.has(word));
  const head = words.slice(0, end < 0 ? undefined : end).findLast((word) => !FILLER_WORDS.has(word));
  return head ?? (end < 0 ? undefined : findHeadNoun(words.slice(end + 1)));
}

const MAX_NAME_CHARS = 256;

/** Parses `tool`, a name in snake, camel, kebab or dotted case. `action`, if given, supplies the verb. */
export function parseToolName(tool: string, action = ""): ParsedToolName {
  const parts = tool
    .slice(0, MAX_NAME_CHARS)
    .replace(/^mcp__(?=.+__)/, "")
    .split("__");
  const server = parts.length > 1 ? (parts.shift() ?? "") : "";
  const rawWords = translateLeadingVerb(
    splitIdentifier(
      `${action.slice(0, MAX_NAME_CHARS)} ${parts.join(" ")}`.replace(/check[_ -]?(in|out)(?![a-z])/i, "confirm_$1"),
    ),
  );
  const verbIndex = findVerbIndex(action ? rawWords.slice(0, splitIdentifier(action).length) : rawWords);
  const verb = rawWords[verbIndex] ?? "";
  const verbClass = CLASS_BY_VERB.get(verb);
  const words = rawWords.map(singularizeWord);
  const noun = singularizeWord(
    findHeadNoun(rawWords.slice(verbIndex + 1)) ??
      findHeadNoun(rawWords.slice(0, Math.max(verbIndex, 0)).filter((word) => !CONJUNCTIONS.has(word))) ??
      "",
  );
  const alternativeVerbClass =
    verbClass === "read" ? CLASS_BY_VERB.get(rawWords.slice(0, verbIndex).find(isMutatingVerb) ?? "") : undefined;
  return {
    server,
    words,
    context: [...splitIdentifier(server).map(singularizeWord), ...words],
    verb,
    verbClass: verbClass === "create" && BOOKING_WORDS.has(noun) ? "book" : verbClass,
    alternativeVerbClass,
    noun,
  };
}

export function containsAnyWord(words: readonly string[], vocabulary: ReadonlySet<string>): boolean {
  return words.some((word) => vocabulary.has(word));
}
