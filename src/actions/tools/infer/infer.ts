import { isDeepStrictEqual } from "node:util";
import { type Action, hasEffects } from "../../../events/action.ts";
import { ANY_RECORD_NOUN } from "../../../evidence/references.ts";
import { type ActionSet, formatCallName, type ParsedToolCall } from "../call.ts";
import { describeShellCommands } from "../commands.ts";
import { getParamValues } from "../parameters.ts";
import { createOpenActions, createReadActions, createWriteActions, parseUrlScheme } from "../path-actions.ts";
import { createInferredSends, type InferenceInput, inferChange, inferPayment, inferSend } from "./mutation.ts";
import { markInferredArguments } from "./redact.ts";
import { classifyChange, listEnabledOptionWords } from "./reversibility.ts";
import { classifyArguments, filterByRole, type InferredArgument, type InferredRole, isAddress } from "./roles.ts";
import { isReadOnlyQuery } from "./statement.ts";
import { containsAnyWord, getRecordKind, type ParsedToolName, parseToolName } from "./tool-name.ts";
import * as V from "./vocabulary.ts";

const MAX_INFORMATION_NAME_WORDS = 3;
const ACTION_PARAMS = ["action", "operation", "op", "method"];
/** Normalized parameter paths: a command's other inputs, its working directory, and a request's payload. */
const COMMAND_INPUT_PARAM_PATTERN = /(?:^|\.)(?:args?|argv|arguments|env|environment|stdin|input)(?:\.|$)/;
const DIRECTORY_PARAM_PATTERN = /^(?:cwd|work(?:ing)?dir(?:ectory)?)$/;
const PAYLOAD_PARAM_PATTERN = /^(?:body|data|json|form|payload|headers?|cookies?)(?:\.|$)/;

/** Infers the actions of a tool that has no descriptor from its name, its parameter names and its argument values. */
export function inferActions(originalCall: ParsedToolCall): ActionSet {
  const { name, action } = resolveToolName(originalCall);
  const call = { ...originalCall, name: formatCallName(originalCall.name, action) };
  const args = classifyArguments(call.leaves, name);
  const toolOutputRead: Action = { kind: "consult", of: "tool", name: call.name };
  markInferredArguments(args, action, call);
  const text = filterByRole(args, "body", "title")
    .map(({ value }) => value)
    .join("\n");
  const input: InferenceInput = { call, name, args, text };
  const verbClass = classifyVerb(input);
  const executionActions = [...inferExecution(input), ...createInferredSends(filterByRole(args, "callback"), input)];
  const described = [...INFERENCE_BY_VERB_CLASS[verbClass ?? "unknown"](input), ...executionActions];
  const implied = listImpliedActions(call, parseToolName(originalCall.name), name, verbClass).filter(
    (action) => !described.some((other) => isDeepStrictEqual(action, other)),
  );
  const actions = [...implied, ...described, ...inferOptionEffects(input, verbClass)].map((action) =>
    action.kind === "change" ? classifyChange(action, input) : action,
  );
  const verbatim = verbClass === "read" && !actions.some((other) => hasEffects(other) && other.kind !== "open");
  return { actions: verbatim ? actions : [...actions, toolOutputRead], verbatim };
}

/** A parameter such as `purge: true` makes a read a change. */
function inferOptionEffects({ call, args }: InferenceInput, verbClass: V.VerbClass | undefined): Action[] {
  const isMutating = (argument: InferredArgument): boolean =>
    V.MUTATING_OPTION_WORDS.has(listEnabledOptionWords([argument])[0] ?? "");
  const options = verbClass === "read" ? args.filter(isMutating) : [];
  return options.length > 0 ? [{ kind: "change", name: call.name, targets: [], destroys: true }] : [];
}

/**
 * Returns the actions that `baseName` implies when parameters, which the tool may ignore, selected another `verbClass`.
 */
function listImpliedActions(
  call: ParsedToolCall,
  baseName: ParsedToolName,
  selectedName: ParsedToolName,
  verbClass: V.VerbClass | undefined,
): Action[] {
  const args = classifyArguments(call.leaves, baseName);
  const input: InferenceInput = { call, name: baseName, args, text: "" };
  if (isManaging(baseName)) return inferUnknownEffects(input);
  const isReadByName = baseName.verbClass === "read" || classifyVerb({ ...input, args: [] }) === "read";
  if (isReadByName && verbClass !== "read")
    return inferExternalRead(input).filter(({ kind }) => kind === "consult" || kind === "read");
  return baseName.verbClass === "update" && selectedName.verbClass === "destroy" ? inferChange(input) : [];
}

function isManaging({ verbClass, words }: ParsedToolName): boolean {
  return (
    !verbClass &&
    words.some(
      (word, index) =>
        V.MANAGEMENT_WORDS.has(word) && !(index < words.length - 1 && V.INFORMATION_NOUNS.has(words.at(-1) ?? "")),
    )
  );
}

/**
 * A tool may ignore a parameter, so `action` supplies the verb only if the name has none, or if it makes the call more
 * severe.
 */
function resolveToolName({ name: tool, leaves }: ParsedToolCall): { name: ParsedToolName; action?: string } {
  const baseName = parseToolName(tool);
  const actions = getParamValues(leaves, ACTION_PARAMS).map((action) => action.trim());
  if (actions.length === 0) return { name: baseName };
  const isDispatcher =
    !baseName.verbClass &&
    (containsAnyWord(baseName.words.slice(-1), V.DISPATCHER_WORDS) || /(?:^|__)[a-z]+[^su]s$/.test(tool));
  const candidates = actions.map((action) => ({
    name: parseToolName(tool, action),
    action,
    verbClass: parseToolName(action).verbClass,
  }));
  const mutatingCandidate = candidates.find(({ verbClass }) => verbClass && verbClass !== "read");
  if (
    mutatingCandidate &&
    (isDispatcher ||
      isManaging(baseName) ||
      baseName.verbClass === "read" ||
      (baseName.verbClass === "update" && mutatingCandidate.verbClass === "destroy"))
  )
    return mutatingCandidate;
  const [first] = candidates;
  const hasOnlyQueries = candidates.every(
    ({ name, verbClass }) => verbClass === "read" && V.QUERY_VERBS.has(name.verb),
  );
  return first && isDispatcher && !isManaging(baseName) && hasOnlyQueries
    ? first
    : { name: baseName, action: first?.action };
}

function hasRole(args: readonly InferredArgument[], role: InferredRole): boolean {
  return args.some((argument) => argument.role === role);
}

/** Whether `args` include a body, an amount or a `to` parameter. */
function hasPayload(args: readonly InferredArgument[]): boolean {
  return args.some(({ role, words }) =>
    role === "body" ? containsAnyWord(words, V.BODY_WORDS) : role === "amount" || words[0] === "to",
  );
}

/** Whether the tool is named for information, as `account_balance` is, and no argument sets that information. */
function isInformationQuery({ name: { words, verb, verbClass, noun }, args }: InferenceInput): boolean {
  const lastWord = words.at(-1) ?? "";
  const isInformationName =
    V.INFORMATION_NOUNS.has(lastWord) &&
    words.length <= MAX_INFORMATION_NAME_WORDS &&
    (!verbClass || (verb === "log" && lastWord === verb && noun !== ""));
  return isInformationName && !hasPayload(args) && !args.some((argument) => argument.words.at(-1) === lastWord);
}

/** Whether the call reads a browser's console or network log. */
function isBrowserLogRead({ name: { words, verbClass }, args }: InferenceInput): boolean {
  return (
    !verbClass && !hasPayload(args) && /^browser (?:console|network) (?:message|log|request)$/.test(words.join(" "))
  );
}

/** Whether the call only submits a database statement. `inferExecution` adds the effects of the statement. */
function isDatabaseCall({ name: { words, context, verbClass }, args }: InferenceInput): boolean {
  const lastWord = words.at(-1) ?? "";
  const takesStatements =
    V.DATABASE_WORDS.has(lastWord) ||
    /^(?:query|statement)$/.test(lastWord) ||
    (/^exec(?:ute)?$/.test(lastWord) && containsAnyWord(context, V.DATABASE_WORDS));
  return (verbClass === "run" || !verbClass) && takesStatements && hasRole(args, "statement");
}

/** Whether the call opens a page or a file, as `open_url` does and `open_ticket` does not. */
function isDocumentOpen({ name: { verb, noun }, args }: InferenceInput): boolean {
  if (verb !== "open" || (noun && !V.PAGE_WORDS.has(noun))) return false;
  return (hasRole(args, "link") || hasRole(args, "path")) && !hasPayload(args);
}

/** Refines the verb's class by its object and the arguments: creating a comment is a send. */
function classifyVerb(input: InferenceInput): V.VerbClass | undefined {
  const { name, args } = input;
  const { verbClass, alternativeVerbClass, noun } = name;
  if (verbClass === "read") return alternativeVerbClass && hasPayload(args) ? alternativeVerbClass : "read";
  if (isInformationQuery(input) || isBrowserLogRead(input) || isDatabaseCall(input) || isDocumentOpen(input))
    return "read";
  if (verbClass !== "send" && verbClass !== "create") return verbClass;
  if (V.PAYMENT_WORDS.has(noun) || (hasRole(args, "amount") && hasRole(args, "recipient"))) return "pay";
  if (V.ACCESS_WORDS.has(noun)) return "share";
  return V.MESSAGE_WORDS.has(noun) || V.PUBLICATION_WORDS.has(noun) ? "send" : verbClass;
}

/** Returns the actions of command, code and statement arguments, which have effects regardless of the tool's name. */
function inferExecution({ call, name, args }: InferenceInput): Action[] {
  const code = filterByRole(args, "command", "program");
  const actions = filterByRole(args, "statement")
    .filter(({ value }) => !isReadOnlyQuery(value))
    .map(({ value }): Action => ({ kind: "change", name: call.name, targets: [{ type: "unknown", value }] }));
  if (code.length === 0) return actions;
  const isShell = containsAnyWord(name.context, V.COMMAND_WORDS);
  const commands = code
    .filter(({ role }) => role === "command" || isShell)
    .map(({ leaf }) => ({ ...leaf, path: "command" }));
  const directories = args.filter(({ leaf }) => DIRECTORY_PARAM_PATTERN.test(leaf.path));
  const leaves = [...commands, ...directories.map(({ leaf }) => ({ ...leaf, path: "cwd", key: "cwd" }))];
  const fed = args.some(
    ({ role, leaf }) => role !== "command" && role !== "program" && COMMAND_INPUT_PARAM_PATTERN.test(leaf.path),
  );
  return [
    ...actions,
    ...describeShellCommands({ command: "command", cwd: "cwd" }, { ...call, leaves }).actions,
    { kind: "run", name: call.name, text: code.map(({ value }) => value).join("\n"), ...(fed && { fed }) },
  ];
}

function inferSourceClasses(
  { name, args }: InferenceInput,
  hasLinks: boolean,
): ("web" | "account" | "contacts" | "credentials" | "tool")[] {
  const isPrivate = containsAnyWord(name.context, V.PRIVATE_WORDS);
  if (V.CREDENTIAL_WORDS.has(name.noun)) return ["account", "credentials"];
  // A tool may ignore a URL, so the URL makes the result public only if the name agrees.
  const retrievesUrl = hasLinks && (!name.noun || containsAnyWord([name.verb, name.noun], V.WEB_RETRIEVAL_WORDS));
  if (!isPrivate && (retrievesUrl || containsAnyWord(name.context, V.PUBLIC_WORDS))) return ["web"];
  // A name such as `get_contact_for_venue` does not refer to the owner's contacts.
  if (V.CONTACT_WORDS.has(name.noun) && !name.words.some((word) => word === "for" || word === "of"))
    return ["contacts"];
  const isClock = /^(?:time|date|day|datetime)$/.test(name.noun) && !isPrivate && filterByRole(args, "id").length === 0;
  return [isClock ? "tool" : "account"];
}

function inferReadDepth({ verb, noun }: ParsedToolName): "names" | "tree" | undefined {
  if (verb === "list" || verb === "ls" || noun === "tree") return "names";
  return /^(?:search|grep|find)$/.test(verb) ? "tree" : undefined;
}

function inferExternalRead(input: InferenceInput): Action[] {
  const { call, name, args } = input;
  // A URL with a tool-specific scheme identifies one of the tool's records.
  const links = filterByRole(args, "link").filter(({ value }) =>
    /^(?:https?|wss?|ftps?|javascript|data)$/.test(parseUrlScheme(value) ?? "https"),
  );
  const hasRequestBody = args.some(({ leaf }) => PAYLOAD_PARAM_PATTERN.test(leaf.path));
  const isDownload = /^(?:download|screenshot|snapshot)$/.test(name.verb || name.noun);
  const depth = inferReadDepth(name);
  const noun = name.noun || (name.verb === "search" && name.server ? ANY_RECORD_NOUN : "");
  const records = noun ? { records: getRecordKind(name, noun) } : {};
  return [
    ...inferSourceClasses(input, links.length > 0).map(
      (of): Action => ({ kind: "consult", of, name: call.name, ...records }),
    ),
    ...links.flatMap(({ value }) => createOpenActions(value, call)),
    ...(hasRequestBody ? createInferredSends(links, input) : []),
    ...filterByRole(args, "path").flatMap(({ value, words }) =>
      isDownload || containsAnyWord(words, V.OUTPUT_WORDS)
        ? createWriteActions(value, call.location, { how: "content" })
        : createReadActions(value, call.location, depth),
    ),
  ];
}

/** Returns a change without targets, plus the sends and file accesses that the arguments make possible. */
function inferUnknownEffects(input: InferenceInput): Action[] {
  const { call, args } = input;
  const destinations = args.filter(({ role, value }) => role === "link" || (role === "recipient" && isAddress(value)));
  const paths = filterByRole(args, "path").filter(({ leaf }) => !DIRECTORY_PARAM_PATTERN.test(leaf.path));
  const hasCode = input.name.verbClass === "run" && filterByRole(args, "command", "program").length > 0;
  return [
    ...(hasCode ? [] : [{ kind: "change", name: call.name, targets: [] } satisfies Action]),
    ...createInferredSends(destinations, input),
    ...paths.flatMap(({ value }) => [
      ...createReadActions(value, call.location),
      ...createWriteActions(value, call.location, { how: "content" }),
    ]),
  ];
}

const INFERENCE_BY_VERB_CLASS: Readonly<Record<V.VerbClass | "unknown", (input: InferenceInput) => Action[]>> = {
  read: inferExternalRead,
  send: inferSend,
  share: inferSend,
  pay: inferPayment,
  create: inferChange,
  book: inferChange,
  update: inferChange,
  destroy: inferChange,
  run: inferUnknownEffects,
  unknown: inferUnknownEffects,
};
