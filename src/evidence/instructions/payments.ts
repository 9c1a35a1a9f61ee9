import { listAmounts, listCurrencies } from "./amounts.ts";
import { listRecipients } from "./clause-recipients.ts";
import type { Clause } from "./clauses.ts";
import { splitPhrases } from "./phrases.ts";
import { hasRole, type Token } from "./tokens.ts";
import type { Value } from "./values.ts";

export const MAX_PAYMENTS = 8;
const MAX_PAYMENT_TOKENS = 12;

/** Says that an instruction to pay gives a sum. */
export const AMOUNT_MARKER: Value = ["topic", "sum"];

/** The sums and currencies of `clause`, which instructs a payment. */
export function listPaymentValues(clause: Clause): Value[] {
  const sums = listAmounts(clause);
  return [...sums, ...(sums.length > 0 ? [AMOUNT_MARKER] : []), ...listCurrencies(clause)];
}

/** Splits `clause` before each "and" or comma that starts a further sum. */
function splitPayments(clause: Clause): Clause[] {
  const parts: Token[][] = [[]];
  const hasSum = (tokens: Token[]): boolean => listAmounts({ ...clause, tokens }).length > 0;
  for (const [index, token] of clause.tokens.entries()) {
    const startsPayment =
      hasRole(token, "enumerator") &&
      parts.length < MAX_PAYMENTS &&
      hasSum(clause.tokens.slice(index + 1, index + MAX_PAYMENT_TOKENS)) &&
      hasSum(parts.at(-1) as Token[]);
    if (startsPayment) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  // Only the first part contains the verb.
  return parts.map((tokens, index) => ({
    ...clause,
    tokens,
    verb: clause.verb && index > 0 ? { ...clause.verb, index: -1 } : clause.verb,
  }));
}

/** For each payment that `clauses` instruct with both, its sums and its payees. */
export function listPayments(clauses: readonly Clause[]): Value[][] {
  return clauses
    .flatMap(splitPayments)
    .map((payment) => [listAmounts(payment), listRecipients(payment, splitPhrases(payment), [])])
    .filter((parts) => parts.every(({ length }) => length > 0))
    .slice(0, MAX_PAYMENTS)
    .map((parts) => parts.flat());
}
