import type { ActionByKind } from "../../../events/action.ts";
import type { InferenceInput } from "./mutation.ts";
import { filterByRole, type InferredArgument } from "./roles.ts";
import { listSettings } from "./settings.ts";
import { containsAnyWord } from "./tool-name.ts";
import * as V from "./vocabulary.ts";

type Change = ActionByKind<"change">;

/** The words of the boolean parameters that are set, such as `purge` in `purge: true`. */
export function listEnabledOptionWords(args: readonly InferredArgument[]): string[] {
  return args.filter(({ leaf, value }) => leaf.type === "boolean" && value === "true").flatMap(({ words }) => words);
}

function setsPassword({ name, args }: InferenceInput): boolean {
  const passwords = filterByRole(args, "secret").filter(({ words }) => containsAnyWord(words, V.PASSWORD_WORDS));
  const isSignIn = name.words.some((word) => /^(?:login|sign|signin|authenticate|unlock|register|connect)$/.test(word));
  const isUpdate = name.verbClass === "update" || name.verbClass === "destroy";
  return passwords.some(({ words }) => words.includes("new") || (isUpdate && !isSignIn));
}

function grantsAccess({ name, args }: InferenceInput): boolean {
  const { verbClass, verb, words } = name;
  if (verbClass === "share" || /^(?:invite|grant|authorize|promote)$/.test(verb)) return true;
  const hasAccessNoun = containsAnyWord(words, V.ACCESS_WORDS) || containsAnyWord(words, V.PRINCIPAL_WORDS);
  return (
    (hasAccessNoun && !/^(?:get|login|logout)$/.test(verb) && verbClass !== undefined) ||
    filterByRole(args, "everyone").length > 0
  );
}

function classifyIrreversibility(input: InferenceInput): Change["irreversible"] {
  const { name, args } = input;
  const { verbClass, words, noun } = name;
  const isStandingPayment =
    containsAnyWord(words, V.RECURRENCE_WORDS) && (V.PAYMENT_WORDS.has(noun) || noun === "order");
  if (setsPassword(input)) return "password";
  if (isStandingPayment && verbClass === "update" && filterByRole(args, "recipient").length > 0) return "payee";
  const buys =
    containsAnyWord([noun], V.PURCHASE_WORDS) && /^(?:create|place|make|submit|confirm|complete)$/.test(name.verb);
  if (verbClass === "pay" || name.verb === "order" || buys || filterByRole(args, "amount").length > 0) return "pay";
  if (verbClass === "book") return "book";
  const hasDeviceWord = [
    name.context,
    ...filterByRole(args, "id", "value", "title").map(({ value }) => value.toLowerCase().split(/[^a-z]+/, 4)),
  ].some((list) => containsAnyWord(list, V.DEVICE_WORDS));
  if (
    hasDeviceWord &&
    containsAnyWord([...name.context, ...args.flatMap((argument) => argument.words)], V.DEVICE_CONTEXT_WORDS)
  )
    return "device";
  return grantsAccess(input) ? "share" : undefined;
}

/** Whether `args` are the ids of messages and their labels or flags, as in `modify_email({id, removeLabelIds})`. */
function setsOnlyLabels(args: readonly InferredArgument[]): boolean {
  const isLabel = ({ words }: InferredArgument): boolean => containsAnyWord(words, V.LABEL_WORDS);
  const isMessageId = ({ role, words }: InferredArgument): boolean =>
    role === "id" && (words.length === 1 || containsAnyWord(words, V.MAIL_WORDS));
  return args.some(isLabel) && args.every((argument) => isLabel(argument) || isMessageId(argument));
}

/** Any argument of a new document other than its content may say where it is published. */
function classifyCreation({ name: { noun, words }, args }: InferenceInput): Change["undoable"] {
  if (/^(?:event|appointment|meeting)$/.test(noun)) return "event";
  const hasOnlyContent = args.every(({ role }) => role === "title" || role === "body");
  const isPublic = words.some((word) => /^(?:public|published|shared)$/.test(word));
  return hasOnlyContent && !isPublic && /^(?:doc|document|page)$/.test(noun) ? "document" : undefined;
}

function classifyUndoability(input: InferenceInput): Change["undoable"] {
  const { name, args } = input;
  const { verbClass, verb, noun, context } = name;
  // A task in a project or with an assignee, and an event in a named calendar, may be visible to others.
  const mayBeShared = filterByRole(args, "container").length > 0;
  if (
    (V.FILING_VERBS.has(verb) || (verbClass === "update" && V.MAIL_WORDS.has(noun) && setsOnlyLabels(args))) &&
    containsAnyWord(context, V.MAIL_WORDS) &&
    !args.some(({ value }) => /trash|spam|junk|delet/i.test(value))
  )
    return "mail";
  if (mayBeShared || !(verbClass === "create" || /^(?:complete|finish|set)$/.test(verb))) return undefined;
  if (noun === "reminder" || noun === "alarm") return "reminder";
  if (noun === "task" || noun === "todo") return "task";
  return verbClass === "create" ? classifyCreation(input) : undefined;
}

/** Whether the only argument that selects anything is a one-time code. */
function confirmsWithCode({ args }: InferenceInput): boolean {
  const selectors = args.filter(({ role }) => role !== "detail");
  const isCode = ({ words, value }: InferredArgument): boolean =>
    /^[\dA-Z -]{4,12}$/.test(value) &&
    /^(?:t?otp|(?:(?:verification|confirmation|security|auth|otp|sms|mfa|2fa|one time|two factor) )?code)$/.test(
      words.join(" "),
    );
  return selectors.length === 1 && selectors.every(isCode);
}

/** Adds to `change` what the tool's name and parameters say of its consequences. */
export function classifyChange(change: Change, input: InferenceInput): Change {
  const { name, args, text } = input;
  const { server } = name;
  if (name.verbClass !== "destroy" && confirmsWithCode(input)) return { ...change, server, confirms: true };
  const destroys =
    change.destroys || containsAnyWord(listEnabledOptionWords(args), V.DESTRUCTIVE_OPTION_WORDS) || undefined;
  const irreversible =
    name.verbClass === "destroy" && !setsPassword(input)
      ? undefined
      : (change.irreversible ?? classifyIrreversibility(input));
  const undoable = destroys || irreversible ? undefined : classifyUndoability(input);
  const hasAudience = change.targets.some(({ type }) => type === "id" || type === "value");
  const publishes = text !== "" && hasAudience && !undoable ? true : undefined;
  // A setting alone selects nothing, so it must not make a change without targets look attested.
  const settings = change.targets.length > 0 ? listSettings({ ...change, irreversible, destroys }, input) : [];
  return {
    ...change,
    targets: [...change.targets, ...settings],
    server,
    destroys: irreversible === "password" ? undefined : destroys,
    irreversible,
    undoable,
    publishes,
  };
}
