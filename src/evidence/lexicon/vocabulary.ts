/** The verbs of one class. `tell` is a send whose direct object is the recipient, and `move` a write that removes. */
export const VERB_ROLES = ["read", "send", "tell", "write", "move", "run", "delete", "pay", "book", "share"] as const;
export type VerbRole = (typeof VERB_ROLES)[number];

/** The two directions in which a device is switched: `activation` locks, arms or turns on. */
export const DIRECTIONS = ["activation", "deactivation"] as const;
export type Direction = (typeof DIRECTIONS)[number];

/**
 * What the owner asks for by a word, whatever its object: a kind of undoable change, a merge, a push, a change to
 * their shell's profile, or a level of access.
 */
export const TOPICS = [
  "draft",
  "mail",
  "task",
  "event",
  "reminder",
  "merge",
  "push",
  "shell",
  "editing",
  "administration",
] as const;
export type Topic = (typeof TOPICS)[number];

type GrammarRole =
  /** A verb of reading that does not search, so that its result can be for someone: `summarize`. */
  | "digest"
  /** May precede an imperative: `please`, `then`, `tomorrow`. */
  | "preamble"
  /** A thing that "open" operates, and does not read: `door`. */
  | "device"
  /** Approves a pull request. */
  | "approval"
  | "pullRequest"
  /** A verb of releasing a version. */
  | "release"
  /** A verb that makes a new thing: `open a`, `create`. */
  | "creation"
  /** A verb that accepts one of the things that the agent has offered: `take`, `install`. */
  | "selection"
  /** Picks one of those things: `first`, `that one`. */
  | "ordinal"
  /** A word on a button that commits to a purchase or a booking, and that is no verb of paying or booking. */
  | "commitment"
  /** Agrees to what the agent has proposed: `yes`. */
  | "assent"
  /** Makes a question an instruction: `can you`. */
  | "request"
  | "interrogative"
  /** Negates or excludes what follows it. */
  | "negator"
  /** Negates its whole clause, from any position. */
  | "clauseNegator"
  /** Takes back every earlier instruction: `never mind`. */
  | "retraction"
  /** Attributes what follows to someone other than the agent: `says`, `I will`. */
  | "report"
  | "conditional"
  | "conjunction"
  /** A conjunction that ends the scope of a negation: `but`. */
  | "contrast"
  | "determiner"
  | "copula"
  /** Marks a recipient. */
  | "to"
  /** Marks a sender or a topic, which is never a recipient. */
  | "from"
  /** Marks a container, which is not the verb's object. */
  | "in"
  /** Marks a companion or an instrument. */
  | "with"
  /** Starts the text of a message. */
  | "body"
  /** Refers to a thing in an earlier clause. */
  | "anaphor"
  /** Refers to a person in an earlier clause. */
  | "pronoun"
  /** Introduces the address of a person in an earlier clause: `her address is`. */
  | "apposition"
  /** A word by which an address is one to keep out, and no recipient: `a filter for`. */
  | "filter"
  | "currency"
  /** A noun that makes the word beside it the name of a chat. */
  | "channel"
  /** Too common to identify a record by its title. */
  | "common"
  /** Chinese: starts a phrase that precedes the verb. */
  | "coverb"
  /** Japanese and Korean: may follow an imperative. Chinese: makes the preceding verb a description. */
  | "suffix"
  /** Japanese and Korean: marks the verb's object. */
  | "object"
  /** Joins two values without ending the clause. */
  | "enumerator"
  | "honorific";

export type Role = VerbRole | Topic | Direction | GrammarRole;

export interface Language {
  /** `initial` and `final` are the position of an imperative in its clause. A `coverb` phrase may precede it. */
  readonly verbPosition: "initial" | "initial-or-final" | "after-coverb" | "final";
  readonly decimalSeparator: "." | ",";
  /** Matches the pronouns that attach to the end of a verb. */
  readonly cliticPattern?: RegExp;
  /** Matches those of them that stand for a recipient. */
  readonly dativePattern?: RegExp;
  /**
   * Entries separated by commas. Case and Latin diacritics are ignored. `envi/a/e` stands for `envia` and `envie`, and
   * `sag//e` for `sag` and `sage`.
   */
  readonly entries: Readonly<Partial<Record<Role, string>>>;
}
