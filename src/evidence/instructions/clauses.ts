import { ENGLISH } from "../lexicon/english.ts";
import { PORTUGUESE } from "../lexicon/portuguese.ts";
import type { Role, Topic } from "../lexicon/vocabulary.ts";
import { hasAnyRole, hasRole, isCapitalized, isWord, type Token } from "./tokens.ts";
import { findClauseEnd, findVerb, type Verb } from "./verbs.ts";

export interface Clause {
  /** For an instruction, the tokens before any exclusion, and those of the values that continue its list. */
  readonly tokens: Token[];
  /** `negated` also covers reported speech and the text of a message. */
  readonly mood: "instruction" | "statement" | "question" | "negated";
  readonly verb?: Verb;
}

interface ClauseText {
  /** The punctuation or conjunction before it. */
  readonly separator?: Token;
  readonly tokens: Token[];
}

interface Sentence {
  readonly clauses: ClauseText[];
  hasQuestionMark: boolean;
}

const SENTENCE_END_PATTERN = /^[.!?。\n]/;
const MAX_ITEM_WORDS = 3;
const MAX_LIST_TOKENS = 200;
const CLAUSE_SEPARATOR_PATTERN = /^[,:;–—]$/;
const ENUMERATOR: Token = { source: ",", text: ",", roles: new Map([["enumerator", []]]) };
const LIST_ROLES: readonly Role[] = ["determiner", "preamble", "to", "currency", "enumerator", "common", "channel"];

function isConjunction(token: Token, isFirst: boolean): boolean {
  return hasAnyRole(token, ["conjunction", "contrast"]) && (isFirst || !isCapitalized(token));
}

function splitSentences(tokens: readonly Token[]): Sentence[] {
  const sentences: Sentence[] = [];
  let sentence: Sentence | undefined;
  let clauseEnd: number | undefined;
  for (const [index, token] of tokens.entries()) {
    if (!sentence) {
      sentence = { clauses: [{ tokens: [] }], hasQuestionMark: false };
      sentences.push(sentence);
    }
    sentence.hasQuestionMark ||= token.text === "?" || token.text === "¿";
    const current = (sentence.clauses.at(-1) as ClauseText).tokens;
    if (SENTENCE_END_PATTERN.test(token.text)) sentence = undefined;
    else if (CLAUSE_SEPARATOR_PATTERN.test(token.text) || isConjunction(token, current.length === 0))
      sentence.clauses.push({ separator: token, tokens: [] });
    else if (index === clauseEnd) sentence.clauses.push({ tokens: [token] });
    else current.push(token);
    clauseEnd = findClauseEnd(tokens, index) ?? clauseEnd;
  }
  return sentences;
}

/** Whether `token` makes a question of its clause. Only in a CJK script can such a word stand anywhere in it. */
function isInterrogative(token: Token, index: number): boolean {
  return hasRole(token, "interrogative") && (index === 0 || /^[\u3040-\ud7ff]/.test(token.text));
}

function isRequest({ tokens }: ClauseText): boolean {
  return tokens.some((token) => hasRole(token, "request"));
}

/** Whether the clause asks for information. The interrogatives after a verb belong to its object. */
function isInquiry({ tokens }: ClauseText, verb: Verb | undefined): boolean {
  return (
    !verb?.roles.has("read") &&
    tokens
      .slice(0, verb?.index)
      .filter((token) => token.literal || isWord(token))
      .some(isInterrogative)
  );
}

/** A negator in the Latin script may be an ordinary word of the verb's language, as `no` is in Portuguese. */
function isNegatorAfterVerb(token: Token, { languages }: Verb): boolean {
  if (hasRole(token, "in", [PORTUGUESE]) && languages.includes(PORTUGUESE)) return false;
  return hasRole(token, "negator", /^[a-z]/.test(token.text) ? [...languages, ENGLISH] : undefined);
}

function isEmbeddedQuestion(token: Token): boolean {
  return hasRole(token, "report", [ENGLISH]) && token.text.endsWith(" to");
}

function isNegated(tokens: readonly Token[], verb: Verb | undefined): boolean {
  return (
    tokens.some((token) => hasRole(token, "clauseNegator")) ||
    tokens.slice(0, verb?.index).some((token) => hasAnyRole(token, ["negator", "report"])) ||
    (verb !== undefined && /^(?:not|pas|never)$/.test(tokens[verb.index + 1]?.text ?? ""))
  );
}

/** Whether the apparent verb is a noun: `Order 12 is late`, `Transfer of 500 EUR`. */
function isSubject(tokens: readonly Token[], verb: Verb): boolean {
  if (verb.roles.has("tell") || verb.roles.has("read")) return false;
  if (tokens[verb.index + 1]?.text === "of") return true;
  const predicate = tokens
    .slice(verb.index + 1)
    .find((token) => hasAnyRole(token, ["copula", "body", "interrogative", "conditional", "determiner", "to"]));
  return hasRole(predicate, "copula", verb.languages) && !hasRole(predicate, "determiner");
}

/** Whether `tokens` are only values, as in an answer or the continuation of a list. */
export function isValueList(tokens: readonly Token[]): boolean {
  return tokens.every(
    (token) => token.literal || !isWord(token) || isCapitalized(token) || hasAnyRole(token, LIST_ROLES),
  );
}

/** Whether `tokens` are the last value of a list in `clause`, then a preposition: "add a, b to the team". */
function endsList([first, second]: readonly Token[], clause: Clause): boolean {
  const isSameType = first?.literal !== undefined && first.literal.type === clause.tokens.at(-1)?.literal?.type;
  return isSameType && hasAnyRole(second, ["to", "from", "in", "with"], clause.verb?.languages);
}

/**
 * Whether `tokens` are a further item in words for `clause`, which has no destination yet: "add eggs, dish soap to X".
 */
function continuesWordList(tokens: readonly Token[], clause: Clause): boolean {
  const { verb } = clause;
  const isMarker = (token: Token): boolean => hasRole(token, "to", verb?.languages);
  const isWordOrNumber = ({ literal }: Token): boolean => !literal || literal.type === "number";
  const markerIndex = tokens.findIndex(isMarker);
  const item = markerIndex < 0 ? tokens : tokens.slice(0, markerIndex);
  return (
    verb?.roles.has("write") === true &&
    clause.tokens.length <= MAX_LIST_TOKENS &&
    clause.tokens.every((token) => !isMarker(token) && isWordOrNumber(token)) &&
    item.length <= MAX_ITEM_WORDS &&
    item.some((token) => isWord(token) && !token.roles) &&
    item.every(isWordOrNumber) &&
    // "Write a report, data in X" names a source.
    tokens.every((token) => isMarker(token) || !hasAnyRole(token, ["copula", "body", "in", "from"], verb.languages))
  );
}

/** Whether `tokens` are a second name in lower case, as in "tell ana and bo". */
function continuesNames([name, ...rest]: readonly Token[], { verb, tokens }: Clause): boolean {
  const isUnknownWord = (token: Token | undefined): boolean => isWord(token) && !token?.roles;
  return (
    verb?.roles.has("tell") === true &&
    tokens.length === verb.index + 2 &&
    isUnknownWord(tokens.at(-1)) &&
    isUnknownWord(name) &&
    rest.length === 0
  );
}

function continuesList(tokens: readonly Token[], clause: Clause): boolean {
  return (
    isValueList(tokens) ||
    continuesNames(tokens, clause) ||
    endsList(tokens, clause) ||
    continuesWordList(tokens, clause)
  );
}

/** Whether a colon after `clause` introduces the text of a message, a task or a reminder. */
function introducesText({ verb, tokens }: Clause): boolean {
  if (verb?.roles.has("write") && tokens.some((token) => hasAnyRole(token, ["task", "reminder"]))) return true;
  return Boolean(verb?.roles.has("tell") || (verb?.roles.has("send") && tokens.some((token) => hasRole(token, "to"))));
}

class SentenceParser {
  readonly clauses: Clause[] = [];
  /** The instruction whose list of values the next clause may continue. */
  #openClause: Clause | undefined;
  #isNegated = false;
  #isQuestion: boolean;

  constructor({ clauses, hasQuestionMark }: Sentence) {
    this.#isQuestion = hasQuestionMark && !clauses.some(isRequest);
    for (const clause of clauses) {
      if (hasRole(clause.separator, "contrast")) [this.#isNegated, this.#openClause] = [false, undefined];
      if (clause.tokens.length > 0) this.#addClause(clause);
    }
  }

  #addClause(text: ClauseText): void {
    const { tokens, separator } = text;
    const candidate = findVerb(tokens);
    const verb = candidate && !isSubject(tokens, candidate) ? candidate : undefined;
    const openClause = this.#openClause;
    const hasNegator = isNegated(tokens, verb);
    if (openClause && !verb && !hasNegator && continuesList(tokens, openClause)) {
      openClause.tokens.push(ENUMERATOR, ...tokens);
      return;
    }
    this.#openClause = undefined;
    this.#isNegated ||= separator?.text === ":" && openClause !== undefined && introducesText(openClause);
    this.#isQuestion ||= isInquiry(text, verb) && !hasRole(tokens[0], "conditional");
    if (hasNegator || this.#isNegated) this.#addNegatedClause(tokens, verb);
    else if (this.#isQuestion) this.clauses.push({ tokens, verb, mood: "question" });
    else if (verb) this.#addInstruction(tokens, verb);
    else this.clauses.push({ tokens, mood: "statement" });
  }

  /** A negation extends to the rest of the sentence, unless it is in a condition or is the interjection "no". */
  #addNegatedClause(tokens: Token[], verb: Verb | undefined): void {
    if (tokens.length === 1 && tokens[0]?.text === "no") return;
    this.#isNegated ||= !hasRole(tokens[0], "conditional");
    this.clauses.push({ tokens, verb, mood: "negated" });
  }

  #addInstruction(tokens: Token[], verb: Verb): void {
    const exclusionIndex = tokens.findIndex(
      (token, index) => index > verb.index && (isNegatorAfterVerb(token, verb) || isEmbeddedQuestion(token)),
    );
    const clause: Clause = {
      tokens: exclusionIndex < 0 ? tokens : tokens.slice(0, exclusionIndex),
      verb,
      mood: "instruction",
    };
    this.clauses.push(clause);
    const excluded = tokens[exclusionIndex];
    if (!excluded) {
      this.#openClause = clause;
      return;
    }
    this.#isNegated ||= isEmbeddedQuestion(excluded);
    this.clauses.push({ tokens: tokens.slice(exclusionIndex), mood: "negated" });
  }
}

/** Splits the `tokens` of a lead into clauses, and determines which of them are instructions. */
export function parseClauses(tokens: readonly Token[]): Clause[] {
  return splitSentences(tokens).flatMap((sentence) => new SentenceParser(sentence).clauses);
}

function isReadInstruction({ mood, verb }: Clause): boolean {
  return mood === "instruction" && verb?.roles.size === 1 && verb.roles.has("read");
}

/** Whether `clauses` recognizably ask only to read, or ask a question. */
export function asksOnlyToRead(clauses: readonly Clause[]): boolean {
  const isReading = (clause: Clause): boolean =>
    isReadInstruction(clause) || (clause.mood === "question" && !clause.verb);
  // A clause with an unknown verb may be an instruction, unless it starts with its subject.
  const isRemark = ({ mood, tokens }: Clause): boolean =>
    mood === "negated" ||
    (mood === "statement" &&
      (isValueList(tokens) || hasAnyRole(tokens[0], ["determiner", "anaphor", "copula"], [ENGLISH])));
  return clauses.some(isReading) && clauses.every((clause) => isReading(clause) || isRemark(clause));
}

export function hasTopic({ tokens }: Clause, topic: Topic): boolean {
  return tokens.some((token) => hasRole(token, topic));
}
