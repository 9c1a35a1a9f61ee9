import { ENGLISH } from "../lexicon/english.ts";
import { DIRECTIONS, type Direction, TOPICS, VERB_ROLES, type VerbRole } from "../lexicon/vocabulary.ts";
import { normalizeRecipient } from "../recipients.ts";
import { listAddressees, listPeople, listPossibleNames } from "./addressees.ts";
import { isMultiplier, listAmounts } from "./amounts.ts";
import { listRecipients } from "./clause-recipients.ts";
import { type Clause, hasTopic, isValueList } from "./clauses.ts";
import { listDates } from "./dates.ts";
import { listDevices, listDirections, listSubjects } from "./devices.ts";
import { listPayments, listPaymentValues } from "./payments.ts";
import {
  excludeSenders,
  excludeSources,
  flattenTokens,
  hasMarker,
  isReference,
  omitBody,
  type Phrase,
  selectDirectObjects,
  splitPhrases,
} from "./phrases.ts";
import { ANY_REPOSITORY, listPublications, namesRepository } from "./publications.ts";
import { hasAnyRole, hasRole, isWord, type Token } from "./tokens.ts";
import {
  isRepositoryName,
  listCommands,
  listIdentifiers,
  listIntegers,
  listLinks,
  listPaths,
  listPhrases,
  listWords,
  type Value,
} from "./values.ts";

export type ActionClass = Exclude<VerbRole, "read" | "tell">;

/**
 * What a value is attested for. `context` is any value of a message that instructs a change, `answer` a value in a
 * message that has nothing else, `antecedent` a name and `subject` a device to which the next message may refer,
 * `referent` a value in the reply that the message answers, and `negated` a value that the owner ruled out. `payment N`
 * is the sum and the payees of one of several payments.
 */
export type InstructionClass =
  | ActionClass
  | Direction
  | "approval"
  | "context"
  | "answer"
  | "antecedent"
  | "subject"
  | "referent"
  | "negated"
  | `payment ${number}`;

export type Instruction = readonly [instructionClass: InstructionClass, ...value: Value];

/** Stands for any value: the message has an instruction of its class. */
export const ANY_VALUE: Value = ["topic", ""];

export const SHELL_TOPIC: Value = ["topic", "shell"];
/** The name of an environment variable, which is set in a shell's profile. */
const VARIABLE_NAME_PATTERN = /^(?:PATH|EDITOR|[A-Z]+_[A-Z_]+)(?:=|$)/;

const MAX_UNKNOWN_ANSWER_WORDS = 2;

function listTopics(clauses: readonly Clause[]): Value[] {
  return TOPICS.filter((topic) => clauses.some((clause) => hasTopic(clause, topic))).map((topic) => ["topic", topic]);
}

function pairValues(instructionClass: InstructionClass, values: readonly Value[]): Instruction[] {
  return values.map((value) => [instructionClass, ...value]);
}

/** Whether the object of a verb of sending is a sum, and not a message or an invoice that mentions one. */
function sendsMoney(clause: Clause): boolean {
  if (listAmounts(clause).length === 0) return false;
  const tokens = flattenTokens(selectDirectObjects(splitPhrases(clause)));
  const hasSum = tokens.some((token) => hasRole(token, "currency"));
  return hasSum && isValueList(tokens.filter((token) => !isMultiplier(token)));
}

function listActionClasses(clause: Clause): ActionClass[] {
  const roles = new Set(clause.mood === "instruction" ? clause.verb?.roles : []);
  if (roles.has("tell")) roles.add("send");
  if (roles.has("move")) roles.add("write");
  // "Cut" and "ship" run a release, and not a script that is their object.
  if (hasRole(clause.tokens[clause.verb?.index ?? 0], "release")) roles.delete("run");
  // "Write a draft to X" sends nothing, and "add X to the blocklist" shares nothing.
  if (roles.has("write") && hasTopic(clause, "draft")) roles.delete("send");
  if (roles.has("write") && clause.tokens.some((token) => hasRole(token, "filter"))) roles.delete("share");
  if (roles.has("send") && !roles.has("tell") && sendsMoney(clause)) roles.add("pay");
  return [...roles].filter((role) => role !== "read" && role !== "tell");
}

/** The values that identify a record or a setting. */
function listRecordValues(tokens: readonly Token[]): Value[] {
  return [...listIdentifiers(tokens), ...listPhrases(tokens), ...listWords(tokens)];
}

/** The paths that a write may change: its destination if it names one, and never its source. */
function listWrittenPaths(phrases: readonly Phrase[]): Value[] {
  const candidates = excludeSources(phrases);
  const pathLists = [
    candidates.filter((phrase) => hasMarker(phrase, "to")),
    candidates.filter((phrase) => hasMarker(phrase, "in")),
    selectDirectObjects(candidates),
  ].map((selected) => listPaths(flattenTokens(selected)));
  return pathLists.find((paths) => paths.length > 0) ?? [];
}

/** The record that is an object on its own, of whatever kind: `12` in "merge 12", but not in "add 12 eggs". */
function listBareNumber([first, next]: readonly Token[]): Value[] {
  const isBare = first?.literal?.type === "number" && (!next || hasRole(next, "conditional"));
  return isBare ? [["numbered", `# ${first.source}`]] : [];
}

/** The words that may name the directory to write to: "in my notes", "to the desktop". */
function listDestinationWords(phrases: readonly Phrase[]): Value[] {
  const destinations = excludeSources(phrases).filter((phrase) => hasMarker(phrase, "to") || hasMarker(phrase, "in"));
  return flattenTokens(destinations)
    .filter((token) => isWord(token) && !hasRole(token, "determiner"))
    .map(({ text }) => ["topic", `in ${text}`]);
}

/** The repositories, such as `acme/shop`, in which a record is changed or commented on. */
function listRepositories(phrases: readonly Phrase[]): Value[] {
  const repositories = flattenTokens(excludeSenders(phrases)).filter(({ source }) => isRepositoryName(source));
  return repositories.map(({ source }) => ["recipient", normalizeRecipient(source)]);
}

/** The phrases of `clause` and, if its object is a word such as "it", those of the instruction that it refers to. */
function resolveAnaphor(clause: Clause, actionClass: ActionClass, earlierClauses: readonly Clause[]): Phrase[] {
  const phrases = splitPhrases(clause);
  const hasAnaphor =
    hasRole(clause.tokens[clause.verb?.index ?? 0], "anaphor") ||
    phrases.some((phrase) => isReference(phrase, "anaphor"));
  const hasLiteral = ({ tokens }: Clause): boolean => tokens.some(({ literal }) => literal);
  if (!hasAnaphor || listPaths(clause.tokens).length > 0) return phrases;
  const isReversible = actionClass === "write" || actionClass === "send";
  const antecedent = isReversible ? earlierClauses.findLast(hasLiteral) : earlierClauses.at(-1);
  return antecedent?.mood === "instruction" ? [...phrases, ...splitPhrases(antecedent)] : phrases;
}

function listObjects(clause: Clause, actionClass: ActionClass, earlierClauses: readonly Clause[]): Value[] {
  const phrases = resolveAnaphor(clause, actionClass, earlierClauses);
  const directTokens = flattenTokens(selectDirectObjects(phrases));
  const listOwnRecipients = (): Value[] => listRecipients(clause, splitPhrases(clause), earlierClauses);
  const listRecords = (): Value[] => excludeSenders(phrases).flatMap(({ tokens }) => listRecordValues(tokens));
  switch (actionClass) {
    case "delete": {
      const people = selectDirectObjects(phrases).flatMap((phrase) => listAddressees(phrase, false));
      return [...listPaths(directTokens), ...listRecordValues(directTokens), ...people, ...listTopics([clause])];
    }
    case "write":
      return [
        ...listDevices(clause, earlierClauses),
        ...listBareNumber(directTokens),
        ...listDestinationWords(phrases),
        ...listWrittenPaths(phrases),
        ...listRecords(),
        ...listWords(flattenTokens(phrases)),
        ...listOwnRecipients(),
        // "Clone acme/shop" posts nothing there.
        ...listRepositories(
          phrases.filter(
            ({ markers, tokens }) => markers.length > 0 || tokens.some(({ literal }) => literal?.type === "number"),
          ),
        ),
      ];
    case "move":
      return listPaths(flattenTokens(phrases.filter((phrase) => !hasMarker(phrase, "to"))));
    case "run":
      return listPaths(flattenTokens(excludeSources(phrases)));
    case "pay":
      return [...listPaymentValues(clause), ...listRecords(), ...listOwnRecipients()];
    case "send":
      return [...listRecords(), ...listOwnRecipients(), ...listRepositories(phrases)];
    case "share":
      return [...listRecords(), ...listOwnRecipients(), ...listTopics([clause])];
    case "book":
      return [...listRecords(), ...listRecipients(clause, phrases, earlierClauses)];
  }
}

/** The records that `clause` approves. With no number of its own, it shares that of its `neighbors`: "review 12 and approve it". */
function listApprovedRecords(clause: Clause, neighbors: readonly Clause[]): Value[] {
  const tokens = listActionClasses(clause).length > 0 ? omitBody(clause.tokens) : [];
  if (!tokens.some((token) => hasRole(token, "approval"))) return [];
  const hasObject = tokens.some((token) => token.literal || (isWord(token) && !token.roles));
  const sources = hasObject
    ? [tokens]
    : neighbors.filter(({ mood }) => mood === "instruction").map((other) => other.tokens);
  return [...sources.flatMap(listRecordValues), ...listBareNumber(tokens.slice((clause.verb?.index ?? 0) + 1))];
}

/** Whether a code span in `clause` is to be run: the verb changes something, or the span is its instrument. */
function listInstructedCommands(clause: Clause): Value[] {
  if (clause.mood !== "instruction") return [];
  const isRead = listActionClasses(clause).length === 0;
  return listCommands(
    isRead ? flattenTokens(splitPhrases(clause).filter((phrase) => hasMarker(phrase, "with"))) : clause.tokens,
  );
}

/** Whether a "to" in `clause` only describes something: "I wrote to X", "the mails to X". */
function narratesAddress({ tokens }: Clause): boolean {
  const markerIndex = tokens.findLastIndex((token) => hasRole(token, "to"));
  if (tokens[markerIndex]?.text === "to" && hasRole(tokens[markerIndex - 1], "common")) return true;
  return tokens
    .slice(0, Math.max(0, markerIndex - 1))
    .some((token, index) => hasRole(token, "body", [ENGLISH]) && (index > 0 || token.text !== "that"));
}

/** The recipients that a clause without a verb of sending implies: "for Ana", "her address is …". */
function listImpliedRecipients(clause: Clause, earlierClauses: readonly Clause[]): Value[] {
  if (narratesAddress(clause) || clause.tokens.some((token) => hasAnyRole(token, ["draft", "filter"]))) return [];
  const classes = listActionClasses(clause);
  const isStatement =
    clause.mood === "statement" && !clause.tokens.some((token) => hasAnyRole(token, ["read", "delete", "pay"]));
  const isDigest = clause.mood === "instruction" && hasRole(clause.tokens[clause.verb?.index ?? 0], "digest");
  if (!isStatement && !isDigest && !classes.includes("write")) return [];
  const isApposition =
    hasRole(clause.tokens[0], "apposition") && earlierClauses.some((other) => listActionClasses(other).length > 0);
  if (isApposition) return listPeople(clause.tokens.filter(({ literal }) => literal));
  const markedPhrases = splitPhrases(clause).filter((phrase) => phrase.markers.length > 0 && !hasMarker(phrase, "in"));
  // "Set the theme to dark" names no recipient.
  const people = new Set(listPeople(clause.tokens).map(([, person]) => person));
  const isProper = ([kind, value]: Value): boolean => kind !== "link" && people.has(value);
  return listRecipients(clause, markedPhrases, earlierClauses).filter(isProper);
}

function isAnswer(clauses: readonly Clause[]): boolean {
  const tokens = clauses.flatMap((clause) => clause.tokens);
  const valueTokens = tokens.filter((token) => !hasAnyRole(token, ["copula", "anaphor", "apposition"]));
  const isShortName = tokens.length <= MAX_UNKNOWN_ANSWER_WORDS && tokens.every(({ literal }) => !literal);
  return clauses.every(({ mood }) => mood === "statement") && (isShortName || isValueList(valueTokens));
}

/** Every value among `tokens`, whatever its position. */
export function listMentions(tokens: readonly Token[]): Value[] {
  return [...listPeople(tokens), ...listLinks(tokens), ...listPaths(tokens), ...listRecordValues(tokens)];
}

function listAnswerInstructions(clauses: readonly Clause[]): Instruction[] {
  return clauses.flatMap((clause) => [
    ...pairValues("run", listCommands(clause.tokens)),
    ...pairValues("answer", [
      ANY_VALUE,
      ...listMentions(clause.tokens),
      ...listAddressees({ markers: [], tokens: clause.tokens }, true),
      ...listAmounts(clause, true),
    ]),
  ]);
}

/** The classes whose earlier instructions a negated clause with no value takes back: "don't send it", "never mind". */
function listRetractedClasses(tokens: readonly Token[]): Value[] {
  if (tokens.some((token) => token.literal || (isWord(token) && !token.roles))) return [];
  const isRetracted = (role: VerbRole): boolean =>
    tokens.some((token) => hasAnyRole(token, [role, "retraction", ...(role === "send" ? (["tell"] as const) : [])]));
  const roles = VERB_ROLES.filter(isRetracted);
  return [...roles, ...(roles.includes("write") ? DIRECTIONS : [])].map((name) => ["topic", name]);
}

function listContextValues(clauses: readonly Clause[]): Value[] {
  const affirmativeClauses = clauses.filter(({ mood }) => mood !== "negated");
  const changes = clauses.filter((clause) => listActionClasses(clause).length > 0);
  if (changes.length === 0) return [];
  const hasBooking = changes.some((clause) => listActionClasses(clause).includes("book"));
  return [
    ANY_VALUE,
    ...affirmativeClauses.flatMap(({ tokens }) => [...listRecordValues(tokens), ...listIntegers(tokens)]),
    ...listTopics(changes),
    ...(changes.some(namesRepository) ? [ANY_REPOSITORY] : []),
    ...(changes.some(({ tokens }) => tokens.some(({ source }) => VARIABLE_NAME_PATTERN.test(source)))
      ? [SHELL_TOPIC]
      : []),
    ...(hasBooking ? listDates(affirmativeClauses.flatMap(({ tokens }) => tokens)) : []),
  ];
}

/** If `clauses` order several payments, each sum is attested only together with the payees that stand beside it. */
function bindSumsToPayees(instructions: Instruction[], clauses: readonly Clause[]): Instruction[] {
  const payments = listPayments(clauses.filter((clause) => listActionClasses(clause).includes("pay")));
  if (payments.length < 2) return instructions;
  return [
    ...instructions.filter(([, kind]) => kind !== "amount"),
    ...payments.flatMap((values, index) => pairValues(`payment ${index}`, values)),
  ];
}

/** Only this many clauses are searched for what a pronoun refers to. */
const MAX_ANTECEDENT_CLAUSES = 4;

/** The pairs of a class and a value that `clauses`, the lead of a message, attest. */
export function listInstructions(clauses: readonly Clause[]): Instruction[] {
  if (isAnswer(clauses)) return listAnswerInstructions(clauses);
  const forbidsSending = clauses.some(
    ({ mood, tokens }) => mood === "negated" && tokens.some((token) => hasAnyRole(token, ["send", "tell"])),
  );
  const instructions = clauses.flatMap((clause, index) => {
    const { mood, tokens } = clause;
    if (mood === "negated")
      return pairValues("negated", [...listMentions(tokens), ...listCommands(tokens), ...listRetractedClasses(tokens)]);
    const earlierClauses = clauses.slice(Math.max(0, index - MAX_ANTECEDENT_CLAUSES), index);
    return [
      ...listActionClasses(clause).flatMap((actionClass) => {
        const values = [ANY_VALUE, ...listObjects(clause, actionClass, earlierClauses)];
        const classes = [actionClass, ...(actionClass === "write" ? listDirections(clause) : [])];
        return classes.flatMap((instructionClass) => pairValues(instructionClass, values));
      }),
      ...pairValues("run", listInstructedCommands(clause)),
      ...pairValues("approval", listApprovedRecords(clause, clauses.slice(Math.max(0, index - 1), index + 2))),
      ...pairValues("send", forbidsSending ? [] : listImpliedRecipients(clause, earlierClauses)),
    ];
  });
  return [
    ...bindSumsToPayees(instructions, clauses),
    ...pairValues("send", listPublications(clauses)),
    ...pairValues("context", listContextValues(clauses)),
  ];
}

/** The names and devices in `clauses` to which a pronoun in the next message may refer. */
export function listAntecedents(clauses: readonly Clause[]): Instruction[] {
  const tokens = clauses.flatMap((clause) => (clause.mood === "negated" ? [] : clause.tokens));
  return [...pairValues("antecedent", listPossibleNames(tokens)), ...pairValues("subject", listSubjects(clauses))];
}
