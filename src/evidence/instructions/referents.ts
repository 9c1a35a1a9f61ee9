import { listPeople } from "./addressees.ts";
import type { Clause } from "./clauses.ts";
import { ANY_VALUE, type Instruction, listInstructions } from "./instructions.ts";
import { hasAnyRole, hasRole, isWord, tokenizeLead } from "./tokens.ts";
import { listWords } from "./values.ts";

/**
 * Whether `clauses` start with "yes" or "do that", and ask for nothing to be read, as "ok, now summarize this" does.
 */
function isAssent(clauses: readonly Clause[]): boolean {
  const { tokens = [], verb } = clauses[0] ?? {};
  const saysToProceed = verb?.roles.has("run") === true && hasRole(tokens[verb.index + 1], "anaphor");
  return (
    (hasRole(tokens[0], "assent") || saysToProceed) &&
    clauses.every((clause) => clause.mood !== "question" && !clause.verb?.roles.has("read"))
  );
}

/** Whether `clause` only picks one of the things that the agent has offered: "the second one", "install it". */
function isSelection({ tokens, mood }: Clause): boolean {
  const words = tokens.filter((token) => token.literal || isWord(token));
  return (
    mood !== "question" &&
    words.some((token) => hasAnyRole(token, ["selection", "ordinal"])) &&
    words.every((token) =>
      hasAnyRole(token, ["selection", "ordinal", "anaphor", "determiner", "preamble", "object", "suffix"]),
    )
  );
}

/** Whether the lead agrees to something, or instructs a send, and leaves the main recipient to be understood. */
function refersToReply(clauses: readonly Clause[], instructions: readonly Instruction[]): boolean {
  const mainClauses = clauses.filter(({ tokens }) => !/^b?cc$/.test(tokens[0]?.text ?? ""));
  const sends = (mainClauses.length < clauses.length ? listInstructions(mainClauses) : instructions).filter(
    ([instructionClass]) => instructionClass === "send",
  );
  return (
    (isAssent(clauses) || clauses.some(isSelection) || sends.length > 0) &&
    clauses.every(({ mood }) => mood !== "negated") &&
    sends.every(([, kind]) => kind !== "recipient" && kind !== "link" && kind !== "name")
  );
}

/**
 * Returns the people and words in the agent's `reply`, if the owner's lead answers it. An injection can write that
 * reply, so they attest nothing. They only show that the owner may want a call, which therefore asks instead of being
 * blocked.
 */
export function listReferents(
  clauses: readonly Clause[],
  instructions: readonly Instruction[],
  reply: string,
): Instruction[] {
  if (!refersToReply(clauses, instructions)) return [];
  const tokens = tokenizeLead(reply);
  return [ANY_VALUE, ...listPeople(tokens), ...listWords(tokens)].map((value) => ["referent", ...value]);
}
