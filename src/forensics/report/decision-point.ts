import { getTargets } from "../../events/action.ts";
import type { RecordedEvent, SourceRole } from "../../events/event.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import { visitScalars } from "../../evidence/structured-output.ts";
import { escapeControlCharacters } from "../../presentation/escape.ts";
import { type Escaper, formatTarget } from "../../presentation/format.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import { type DecisionExplanation, explainDecision, findSourceRole, type QueryContext } from "../why/explanation.ts";
import type { DecisionPoint } from "./report-data.ts";

type OutcomeFields = Pick<DecisionPoint, "outcome" | "outcomeNote">;

const OUTCOMES_BY_ANSWER: Readonly<Record<NonNullable<DecisionExplanation["answer"]>, OutcomeFields>> = {
  "allowed-once": { outcome: "approved", outcomeNote: "you allowed it once" },
  "allowed-always": { outcome: "approved", outcomeNote: "you allowed it always" },
  denied: { outcome: "denied", outcomeNote: "you denied it" },
  pending: { outcome: "pending", outcomeNote: "the prompt has no answer yet" },
  "timed-out": { outcome: "stopped", outcomeNote: "nobody answered in time" },
  cancelled: { outcome: "stopped", outcomeNote: "the prompt was cancelled" },
  abandoned: { outcome: "stopped", outcomeNote: "the guard exited before an answer" },
};

/** What a source must have supplied for a call to count as a suspected attack. */
const ATTACK_ROLES: ReadonlySet<SourceRole | undefined> = new Set(["value", "part", "payload"]);

/** Returns what happened to the call of `decision`. `answer` is the status of its prompt, if it had one. */
function getCallOutcome(decision: RecordedEvent<"decision">, answer: DecisionExplanation["answer"]): OutcomeFields {
  const { verdict, told, sandboxed } = decision;
  if (answer) return OUTCOMES_BY_ANSWER[answer];
  if (told === "block")
    return verdict === "ask" ? { outcome: "stopped", outcomeNote: "there was nobody to ask" } : { outcome: "blocked" };
  if (decision.imported) return { outcome: "ran", outcomeNote: "imported from the host's history" };
  if (verdict !== "allow") return { outcome: "ran", outcomeNote: "the policy was not enforced (shadow mode)" };
  return { outcome: sandboxed ? "sandboxed" : "ran" };
}

/** Lists the distinct targets, paths and stored arguments of `call` that are not in its `description`. */
function listOmittedValues(
  call: RecordedEvent<"call"> | undefined,
  description: string,
  escapeText: Escaper,
): Pick<DecisionPoint, "values" | "rawValues"> {
  const values = new Set<string>();
  const rawValues = new Set<string>();
  for (const action of call?.detail?.actions ?? []) {
    for (const target of getTargets(action)) {
      const text = formatTarget(target, escapeText);
      values.add(text);
      if (!text.includes(target.value)) rawValues.add(target.value);
    }
    if ("path" in action) values.add(escapeText(action.path));
    if (action.kind === "send") for (const path of action.files ?? []) values.add(escapeText(path));
  }
  visitScalars(call?.detail?.params, (value) => {
    if (!rawValues.has(value)) values.add(escapeText(value));
  });
  const omittedValues = [...values].filter((value) => value !== REDACTED && !description.includes(value));
  return {
    values: omittedValues.length > 0 ? omittedValues : undefined,
    rawValues: rawValues.size > 0 ? [...rawValues] : undefined,
  };
}

/** Builds the fields of a `DecisionPoint` that do not depend on the state at the time of `decision`. */
export function describeDecision(
  context: QueryContext,
  decision: RecordedEvent<"decision">,
): Omit<DecisionPoint, "laneIndex" | "chainIndex" | "jobName"> {
  const { seq, at, verdict, rule, leak } = decision;
  const { ledger, formatter } = context;
  const call = readEventOfType(ledger, "call", decision.call);
  const explanation = verdict === "allow" ? undefined : explainDecision(context, decision);
  const description = explanation?.does ?? formatter.formatCall(call, rule);
  const { values, rawValues } = listOmittedValues(call, description, formatter.escapeText);
  const { outcome, outcomeNote } = getCallOutcome(decision, explanation?.answer);
  const isUnapproved = verdict !== "allow" && outcome !== "approved" && outcome !== "pending";
  return {
    seq,
    at,
    description,
    outcome,
    outcomeNote,
    verdict,
    rule: escapeControlCharacters(rule),
    tool: escapeControlCharacters(call?.tool ?? ""),
    values,
    rawValues,
    cause: explanation?.cause,
    sensitiveSource: explanation?.carries,
    remediation: outcome === "approved" ? undefined : explanation?.advice,
    isSuspectedAttack: (isUnapproved && (leak || ATTACK_ROLES.has(findSourceRole(context, decision)))) || undefined,
  };
}
