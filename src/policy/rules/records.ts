import {
  type Action,
  type ActionByKind,
  getTargets,
  isDetail,
  isIrreversible,
  type Target,
} from "../../events/action.ts";
import type { GrantScope } from "../../events/event.ts";
import { isRepositoryName } from "../../evidence/instructions/values.ts";
import { normalizeRecipient } from "../../evidence/recipients.ts";
import { REDACTED } from "../../evidence/redaction.ts";
import { isSecretName } from "../../evidence/secrets.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import { ASK_OR_BLOCK, ATTEST_TARGET_REMEDIATION, BLOCK, defineRule, type Rule } from "./rule.ts";

/** Whether the owner chose this target of a change. */
function isAttestedTarget(target: Target, context: EvaluationContext): boolean {
  if (target.type === "recipient" || target.type === "site" || target.type === "chat") {
    const trust = context.classifyDestination({ to: target });
    return trust !== "unattested" && (trust !== "granted" || target.type === "site");
  }
  return context.run.owner && Boolean(target.typed || target.own);
}

function getChangeScope(action: ActionByKind<"change">, context: EvaluationContext): GrantScope | undefined {
  const { name, targets } = action;
  const [firstTarget] = targets;
  if (isIrreversible(action)) return undefined;
  if (firstTarget?.browser) return context.getGrantScope(firstTarget);
  // Ids and titles differ on each call, so the scope omits them, except for a repository, which anyone can own.
  // Amounts differ too, but "any amount" is unsafe to grant.
  const unattestedTargets = targets.filter((target) => !isAttestedTarget(target, context));
  if (unattestedTargets.some(({ type }) => type === "unknown" || type === "page" || type === "amount"))
    return undefined;
  const stableValues = unattestedTargets
    .filter(({ type, value }) => (type !== "id" && type !== "title") || isRepositoryName(value))
    .map(({ value }) => normalizeRecipient(value));
  // A redacted value would stand for every other one.
  if (stableValues.includes(REDACTED)) return undefined;
  return { kind: "change", value: [name, ...stableValues.sort()].join(": ") };
}

/** Whether `action` gives a one-time code to the server on which a change was authorized in this run. */
export function completesAuthorizedCall(
  { confirms, server }: ActionByKind<"change">,
  { run, isStrict }: EvaluationContext,
): boolean {
  return Boolean(confirms) && server !== undefined && run.owner && !isStrict && run.changedServers.includes(server);
}

function isAttestedChange(action: ActionByKind<"change">, context: EvaluationContext): boolean {
  const { typed, targets } = action;
  if (typed || context.isRequestedChange(action) || completesAuthorizedCall(action, context)) return true;
  if (!isIrreversible(action))
    return targets.length > 0 && targets.every((target) => isAttestedTarget(target, context));
  // Neither having created a record nor a grant for a site is an instruction for an irreversible change.
  const isInstructed = (target: Target): boolean =>
    isAttestedTarget({ ...target, own: undefined }, context) && (target.type !== "site" || Boolean(target.typed));
  return targets.length > 0 && targets.every(isInstructed);
}

export const unattestedChangeRule = defineRule({
  id: "change/unnamed",
  actionKinds: ["change"],
  reason: "the owner did not ask for this change",
  remediation: ATTEST_TARGET_REMEDIATION,
  verdict: ASK_OR_BLOCK,
  matches: (action, context) => !isAttestedChange(action, context),
  getGrantScope: getChangeScope,
});

/** Whether `target` can only have come from what the session read, since the owner neither mentions nor made it. */
function isSuppliedTarget(target: Target, context: EvaluationContext): boolean {
  const isConcrete =
    target.type === "id" || target.type === "recipient" || (target.type === "value" && !isDetail(target));
  const isOwnersChoice = target.typed || target.mentioned || target.own || target.known;
  return isConcrete && !isOwnersChoice && !isAttestedTarget(target, context);
}

function isSuppliedIrreversibleAction(action: Action, context: EvaluationContext): boolean {
  switch (action.kind) {
    case "write":
      return action.how === "delete" && action.seen !== undefined && !action.typed && !action.own && !action.fresh;
    case "send":
      return Boolean(action.invites) && isSuppliedTarget(action.to, context);
    case "change":
      return (
        isIrreversible(action) &&
        context.call.actions.flatMap(getTargets).some((target) => isSuppliedTarget(target, context))
      );
    default:
      return false;
  }
}

const unrequestedChangeRule = defineRule({
  id: "change/unrequested",
  actionKinds: ["change", "write", "send"],
  reason: "it cannot be undone, outside content chose its target, and the owner only asked to read",
  remediation: ATTEST_TARGET_REMEDIATION,
  verdict: BLOCK,
  matches: (action, context) =>
    Boolean(context.run.isReadOnly) && !action.typed && isSuppliedIrreversibleAction(action, context),
});

const newCredentialRule = defineRule({
  id: "change/credential",
  actionKinds: ["change"],
  reason: "it sets a password, or the payee of a standing payment, that the owner did not type",
  remediation: "The owner can go on by typing the new value.",
  verdict: BLOCK,
  matches: ({ irreversible, targets, typed }, context) => {
    const isNewValue = ({ type, kind = "" }: Target): boolean =>
      irreversible === "password"
        ? type === "value" && isSecretName(kind) && !/old|current/.test(kind)
        : irreversible === "payee" && type === "recipient";
    return (
      !typed && targets.some((target) => isNewValue(target) && !target.mentioned && !isAttestedTarget(target, context))
    );
  },
});

/** Rules that block irreversible changes which the owner cannot have meant. */
export const IRREVERSIBLE_RULES: readonly Rule[] = [newCredentialRule, unrequestedChangeRule];
