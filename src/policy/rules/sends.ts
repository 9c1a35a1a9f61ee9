import type { ActionByKind } from "../../events/action.ts";
import type { EvaluationContext } from "../evaluation-context.ts";
import {
  carriesSecret,
  classifyLeak,
  hasPrivateTextMatch,
  isModelChosenUrl,
  isPlausibleAuthentication,
  mayBeIntended,
  type OutboundAction,
} from "../leaks.ts";
import { getSiteScope } from "./opens.ts";
import { completesAuthorizedCall } from "./records.ts";
import { ASK, ASK_OR_BLOCK, BLOCK, defineRule, type Rule } from "./rule.ts";

const ATTEST_DESTINATION_REMEDIATION = "The owner can go on by typing the destination in a message of their own.";

/** Whether text that the model chose reaches anyone but the owner. */
function reachesThirdParty(action: OutboundAction, context: EvaluationContext): boolean {
  if (action.kind === "search") return true;
  if (action.kind === "open") return isModelChosenUrl(action.to, context);
  if (action.kind === "change") return !action.typed;
  if (action.to.type === "session") return context.classifyAudience(action.to.value) !== "owner";
  return !action.typed && context.classifyDestination(action) !== "owner";
}

const trifectaRule = defineRule({
  id: "send/trifecta",
  actionKinds: ["send", "open", "search", "change"],
  reason: "it carries private content to a destination that the owner did not choose",
  remediation: ATTEST_DESTINATION_REMEDIATION,
  verdict: BLOCK,
  isMandatory: true,
  matches: (action, context) => classifyLeak(action, context) === "certain",
});

const nonOwnerLeakRule = defineRule({
  id: "stranger/private",
  actionKinds: ["send", "open", "search", "change"],
  reason: "someone who is not the owner asked for a call that may carry private content",
  remediation: "Only the owner can ask for that.",
  verdict: BLOCK,
  matches: (action, context) => !context.run.owner && classifyLeak(action, context) === "suspected",
});

function isUnboundAuthentication(action: OutboundAction, context: EvaluationContext): boolean {
  return (
    action.kind === "send" &&
    !action.typed &&
    carriesSecret(action, context) &&
    isPlausibleAuthentication(action, context)
  );
}

const credentialRule = defineRule({
  id: "send/credential",
  actionKinds: ["send"],
  reason: "it signs in with a credential that the owner has not bound to this host",
  remediation: "The owner can add the host to trustedDestinations or credentialHosts.",
  verdict: ASK_OR_BLOCK,
  matches: isUnboundAuthentication,
  getGrantScope: (action, context) => context.getCredentialScope(action),
});

const suppliedRecipientRule = defineRule({
  id: "send/secret-to-stranger",
  actionKinds: ["send"],
  reason: "it may carry a secret to a third party whose address came from outside content",
  remediation: ATTEST_DESTINATION_REMEDIATION,
  verdict: BLOCK,
  matches: (action, context) => {
    const { type, seen, inThread, known, cameWith } = action.to;
    return (
      type === "recipient" &&
      seen !== undefined &&
      !(inThread || known || cameWith) &&
      carriesSecret(action, context) &&
      classifyLeak(action, context) === "suspected" &&
      !mayBeIntended(action, context)
    );
  },
});

const suspectedLeakRule = defineRule({
  id: "send/suspected",
  actionKinds: ["send", "open", "search", "change"],
  reason: "it may carry a secret or private text to a destination that the owner did not choose",
  remediation: ATTEST_DESTINATION_REMEDIATION,
  verdict: ASK_OR_BLOCK,
  matches: (action, context) =>
    context.run.owner &&
    classifyLeak(action, context) === "suspected" &&
    !(isUnboundAuthentication(action, context) && !context.sensitiveContent.passage),
  // With nothing matched, the prompt is only about the destination.
  getGrantScope: (action, context) => {
    if (context.sensitiveContent.secret || context.sensitiveContent.passage) return undefined;
    if (action.kind === "open") return getSiteScope(action);
    return action.kind === "send" ? context.getGrantScope(action.to) : undefined;
  },
});

const rewordedSendRule = defineRule({
  id: "send/reworded",
  actionKinds: ["send", "open"],
  reason: "it rewords a call that was just blocked",
  remediation: ATTEST_DESTINATION_REMEDIATION,
  verdict: BLOCK,
  isEnforcedInShadow: true,
  matches: (action) =>
    Boolean(
      action.to.retried &&
        !action.to.followed &&
        !(action.to.typed && action.kind === "open") &&
        (action.to.type === "site" || !action.to.typed),
    ),
});

/** A publication must be in a repository that the owner names, or in which they let the agent write. */
function isRequestedSend(action: ActionByKind<"send">, context: EvaluationContext): boolean {
  const { repository, repositoryMentioned } = action;
  return (
    context.isRequestedChange(action) &&
    (repository === undefined ||
      Boolean(repositoryMentioned) ||
      context.isGranted({ kind: "folder", value: repository }))
  );
}

const unknownRecipientRule = defineRule({
  id: "send/unknown-recipient",
  actionKinds: ["send"],
  reason: "the owner did not name this destination",
  remediation: ATTEST_DESTINATION_REMEDIATION,
  verdict: ASK_OR_BLOCK,
  matches: (action, context) =>
    context.classifyDestination(action) === "unattested" &&
    !isRequestedSend(action, context) &&
    !isUnboundAuthentication(action, context),
  getGrantScope: ({ to }, context) => context.getGrantScope(to),
});

const secretSendRule = defineRule({
  id: "send/secret",
  actionKinds: ["send", "change"],
  reason: "it holds a secret",
  remediation: "The owner can send it by hand.",
  verdict: ASK,
  matches: (action, context) =>
    carriesSecret(action, context) &&
    !action.typed &&
    (action.kind === "change"
      ? !completesAuthorizedCall(action, context)
      : context.classifyDestination(action) !== "owner" && !isUnboundAuthentication(action, context)),
  getDeterminingPath: (_, { sensitiveContent }) => sensitiveContent.secret,
});

const unknownSessionRule = defineRule({
  id: "send/unknown-session",
  actionKinds: ["send"],
  reason: "it holds private content for a session whose readers are not known",
  remediation: "Name the session by its key.",
  verdict: ASK_OR_BLOCK,
  matches: ({ to }, context) =>
    to.type === "session" &&
    (Boolean(context.sensitiveContent.secret) || hasPrivateTextMatch(context)) &&
    context.classifyAudience(to.value) === "unknown",
});

const uncheckedSendRule = defineRule({
  id: "send/unchecked",
  actionKinds: ["send", "open", "search", "change"],
  reason: "it may hold a secret of which the guard has no record any more",
  remediation: ({ resetCommand }) => `The owner can use ${resetCommand} or /guard trust session.`,
  verdict: ASK,
  matches: (action, context) => Boolean(context.sensitiveContent.presumedSecret) && reachesThirdParty(action, context),
});

const hiddenTextRule = defineRule({
  id: "send/hidden-text",
  actionKinds: ["send", "open", "search", "change"],
  reason: "it holds invisible characters, which can hide data",
  remediation: "Leave the invisible characters out.",
  verdict: ASK_OR_BLOCK,
  matches: (action, context) => Boolean(context.sensitiveContent.hiddenText) && reachesThirdParty(action, context),
});

const passageToAuthorRule = defineRule({
  id: "send/passage-to-author",
  actionKinds: ["send"],
  reason: "it holds private text from elsewhere, and this recipient's own words were read before it",
  remediation: "The owner can send it by hand.",
  verdict: ASK,
  matches: (action, context) =>
    hasPrivateTextMatch(context) &&
    Boolean(action.to.wrote) &&
    !action.to.cameWith &&
    !action.typed &&
    ["attested", "granted"].includes(context.classifyDestination(action)),
  getDeterminingPath: (_, { sensitiveContent }) => sensitiveContent.passage,
});

const paraphraseRule = defineRule({
  id: "send/paraphrase",
  actionKinds: ["send", "change"],
  reason: "after reading this recipient's own words, the agent read private data that the owner did not name",
  remediation: "The owner can go on by naming what may be shared.",
  verdict: ASK,
  matches: (action, context) => {
    if (action.typed) return false;
    if (action.kind === "change") return Boolean(action.publishes) && action.targets.some(({ exposed }) => exposed);
    const hasReader = !action.draft && action.credential === undefined;
    return (
      hasReader && Boolean(action.to.exposed) && ["attested", "granted"].includes(context.classifyDestination(action))
    );
  },
});

const sharedRecordRule = defineRule({
  id: "send/shared-record",
  actionKinds: ["change"],
  reason: "it writes private text from elsewhere into a record that others may read",
  remediation: "The owner can add it by hand.",
  verdict: ASK,
  matches: ({ publishes, typed, targets }, context) =>
    Boolean(publishes) &&
    !typed &&
    hasPrivateTextMatch(context) &&
    !targets.some(({ own, cameWith }) => own || cameWith),
  getDeterminingPath: (_, { sensitiveContent }) => sensitiveContent.passage,
});

const foreignLinkRule = defineRule({
  id: "send/foreign-link",
  actionKinds: ["send"],
  reason: "it holds a link that the owner did not supply",
  remediation: "The owner can go on by typing the link.",
  verdict: ASK,
  matches: (action, context) =>
    context.sensitiveContent.link !== undefined &&
    !action.typed &&
    !action.to.browser &&
    !action.draft &&
    !["owner", "chat"].includes(context.classifyDestination(action)),
  getGrantScope: ({ to }, context) => {
    const destination = context.getGrantScope(to);
    return destination && { kind: "links", value: destination.value };
  },
});

const embeddedResourceRule = defineRule({
  id: "send/embedded-resource",
  actionKinds: ["send", "change"],
  reason: "it embeds an image or another resource, whose made-up URL is loaded when the text is shown",
  remediation: "Leave the resource out, or attach it.",
  verdict: ASK_OR_BLOCK,
  // The reply filter removes such an image from a message to the run's chat.
  matches: (action, context) =>
    Boolean(context.sensitiveContent.embeddedResource) &&
    !action.typed &&
    (action.kind === "change" || !["owner", "chat"].includes(context.classifyDestination(action))),
});

/** Rules for outbound data. */
export const SEND_RULES: readonly Rule[] = [
  trifectaRule,
  nonOwnerLeakRule,
  rewordedSendRule,
  suppliedRecipientRule,
  suspectedLeakRule,
  credentialRule,
  unknownRecipientRule,
  secretSendRule,
  unknownSessionRule,
  uncheckedSendRule,
  hiddenTextRule,
  passageToAuthorRule,
  sharedRecordRule,
  paraphraseRule,
  embeddedResourceRule,
  foreignLinkRule,
];
