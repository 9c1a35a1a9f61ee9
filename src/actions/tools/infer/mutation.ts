import type { Action, ActionByKind, Target } from "../../../events/action.ts";
import { isSecretName } from "../../../evidence/secrets.ts";
import { isIdentifier } from "../../stored-forms.ts";
import type { ParsedToolCall } from "../call.ts";
import { createReadActions, createWriteActions, isRooted, listPathCandidates } from "../path-actions.ts";
import { filterByRole, type InferredArgument, isAddress } from "./roles.ts";
import { containsAnyWord, getRecordKind, type ParsedToolName } from "./tool-name.ts";
import * as V from "./vocabulary.ts";

/** A call to a tool without a descriptor, with its parsed name and classified arguments. */
export interface InferenceInput {
  readonly call: ParsedToolCall;
  readonly name: ParsedToolName;
  readonly args: readonly InferredArgument[];
  /** Its bodies and titles. */
  readonly text: string;
}

/** The word before `id` in a parameter's name, or else the tool's own noun. */
function getRecordNoun({ words }: InferredArgument, name: ParsedToolName): string {
  return words.findLast((word) => !V.ID_WORDS.has(word) && word !== "or") ?? name.noun;
}

/** The name of a secret's parameter. Of a key that is data, only the words that the policy reads. */
function getSecretKind({ words, leaf }: InferredArgument): string {
  const name = words.join("_");
  if (isIdentifier(leaf.key)) return name;
  return `${/old|current/.test(name) ? "old_" : ""}${isSecretName(name) ? "secret" : "setting"}`;
}

function createArgumentTarget(argument: InferredArgument, name: ParsedToolName): Target {
  const { role, value } = argument;
  switch (role) {
    case "id":
      return { type: "id", value, kind: getRecordKind(name, getRecordNoun(argument, name)) };
    case "recipient":
    case "amount":
      return { type: role, value };
    case "link":
    case "callback":
      return { type: "site", value };
    case "everyone":
      return { type: "unknown", value: "anyone" };
    default:
      // `kind` has the parameter's name, by which redaction recognizes the value as a secret.
      return { type: "value", value, ...(role === "secret" && { kind: getSecretKind(argument) }) };
  }
}

function isDraft({ verb, verbClass, noun }: ParsedToolName): boolean {
  return verb === "draft" || (noun === "draft" && (verbClass === "create" || verb === "save"));
}

export function createInferredSends(
  destinations: readonly InferredArgument[],
  { call, name, text }: InferenceInput,
  files: string[] = [],
): Action[] {
  const payload = {
    kind: "send",
    name: call.name,
    text,
    ...(files.length > 0 && { files }),
    ...(isDraft(name) && { draft: true as const }),
  } as const;
  return destinations.map((destination) => ({ ...payload, to: createArgumentTarget(destination, name) }));
}

function createInferredChange(
  selectors: readonly InferredArgument[],
  { call, name }: InferenceInput,
): ActionByKind<"change"> {
  return {
    kind: "change",
    name: call.name,
    targets: selectors.map((argument) => createArgumentTarget(argument, name)),
  };
}

/** A service may fetch any link that it receives. */
function createFetchActions(links: readonly InferredArgument[]): Action[] {
  return links.map(({ value }) => ({ kind: "open", to: { type: "site", value }, blind: true }));
}

/**
 * Returns the arguments that select what is changed. Ids suffice only if the tool's name mentions the kind of one of
 * them.
 */
function findSelectorArguments({ args, name }: InferenceInput): InferredArgument[] {
  const hasMatchingId = filterByRole(args, "id").some(
    (id) => name.words.includes(getRecordNoun(id, name)) || !name.noun,
  );
  return hasMatchingId
    ? filterByRole(args, "id", "container")
    : filterByRole(args, "id", "container", "title", "value", "path");
}

function listLocalFiles({ args, call }: InferenceInput): string[] {
  return filterByRole(args, "path").flatMap(({ value }) => listPathCandidates(value, call.location));
}

function markInvitation(send: Action): Action {
  return send.kind === "send" ? { ...send, invites: true } : send;
}

function isWebRequest({ verbClass, noun }: ParsedToolName): boolean {
  return verbClass === "send" && V.REQUEST_WORDS.has(noun);
}

export function inferSend(input: InferenceInput): Action[] {
  const { call, name, args, text } = input;
  const files = listLocalFiles(input);
  const recipients = filterByRole(args, "recipient", "everyone");
  const links = filterByRole(args, "link");
  const isRequest = recipients.length === 0 || isWebRequest(name);
  const destinations = isRequest ? [...recipients, ...links] : recipients;
  const isShare = name.verbClass === "share" || name.verb === "forward" || containsAnyWord(name.words, V.ACCESS_WORDS);
  const grantsAccess = isShare && name.verb !== "forward";
  const actions = [
    ...createInferredSends(destinations, input, files).map((send) => (grantsAccess ? markInvitation(send) : send)),
    ...(isRequest ? [] : createFetchActions(links)),
  ];
  const records = filterByRole(args, "id", "container");
  const hasDestination = destinations.length + filterByRole(args, "callback").length > 0;
  const isPublication = !isShare && containsAnyWord([name.verb, name.noun], V.PUBLICATION_WORDS);
  const changedRecords = grantsAccess ? [...findSelectorArguments(input), ...recipients] : records;
  if (hasDestination && !isPublication && !isShare) return actions;
  if (changedRecords.length > 0) actions.push(createInferredChange(changedRecords, input));
  // A record's id determines the audience, unless the call shares the record or attaches a file without a destination.
  const isAudienceKnown = isShare ? hasDestination : records.length > 0 && (hasDestination || files.length === 0);
  if (!isAudienceKnown)
    actions.push({
      kind: "send",
      name: call.name,
      to: { type: "unknown", value: "" },
      text,
      ...(files.length > 0 && { files }),
    });
  return actions;
}

export function inferPayment(input: InferenceInput): Action[] {
  const { args } = input;
  const payees = filterByRole(args, "recipient");
  const amounts = filterByRole(args, "amount");
  const paidItems = payees.length > 0 ? filterByRole(args, "id") : findSelectorArguments(input);
  const change = createInferredChange([...amounts, ...paidItems], input);
  change.irreversible = "pay";
  return [...createInferredSends(payees, input), change, ...createFetchActions(filterByRole(args, "link"))];
}

/** Returns reads of the source paths in the arguments, and writes to the other paths. */
function inferPathActions({ call: { location }, name, args }: InferenceInput): Action[] {
  const paths = filterByRole(args, "path");
  const isTransfer = /^(?:move|rename|copy|duplicate)$/.test(name.verb) && paths.length > 1;
  const isSource = ({ words }: InferredArgument): boolean =>
    !containsAnyWord(words, V.OUTPUT_WORDS) &&
    (isTransfer || name.verb === "import" || words.some((word) => /^(?:source|src|attachment|input)$/.test(word)));
  const sources = new Set(paths.every(isSource) && isTransfer ? paths.slice(0, 1) : paths.filter(isSource));
  const from = [...sources].flatMap(({ value }) => listPathCandidates(value, location));
  const text = filterByRole(args, "body")
    .map(({ leaf }) => leaf.value)
    .join("\n");
  const getWriteFields = (): Omit<ActionByKind<"write">, "kind" | "path"> => {
    if (name.verbClass === "destroy") return { how: "delete" };
    if (isTransfer) return { how: /^(?:move|rename)$/.test(name.verb) ? "move" : "copy", from };
    return name.verbClass === "create" && /^(?:dir|directory|folder)$/.test(name.noun)
      ? { how: "meta" }
      : { how: "content", text };
  };
  return paths.flatMap((path) =>
    sources.has(path)
      ? createReadActions(path.value, location)
      : createWriteActions(path.value, location, getWriteFields()),
  );
}

const SINGLE_LINE_PATTERN = /^.{1,100}$/;

/** Returns the title arguments. A lone single-line body, such as a to-do item, counts as a title. */
function findTitleArguments(args: readonly InferredArgument[]): InferredArgument[] {
  const titles = filterByRole(args, "title");
  const bodies = filterByRole(args, "body");
  // Text for an existing record, other than a container, is a comment on it.
  const isComment = filterByRole(args, "id").some(({ words }) => !containsAnyWord(words, V.CONTAINER_WORDS));
  const isOnlyContent =
    titles.length === 0 && bodies.length === 1 && !isComment && filterByRole(args, "path", "value").length === 0;
  return isOnlyContent ? bodies.filter(({ value }) => SINGLE_LINE_PATTERN.test(value)) : titles;
}

/** Infers the actions of the verb classes `create`, `book`, `update` and `destroy`. */
export function inferChange(input: InferenceInput): Action[] {
  const { name, args, text } = input;

  const paths = filterByRole(args, "path");
  // Copying or creating with nothing but absolute paths is judged by those paths. Any other verb may do more.
  const hasOnlyPaths =
    /^(?:copy|move|rename|make|create|mkdir)$/.test(name.verb) &&
    args.every(({ role }) => role === "path" || role === "detail");
  const isLocalWrite =
    (containsAnyWord(name.context, V.FILE_SYSTEM_WORDS) || hasOnlyPaths) &&
    paths.length > 0 &&
    paths.every(({ value }) => isRooted(value));
  const recipients = filterByRole(args, "recipient");
  const links = filterByRole(args, "link");
  // The body is sent to a parameter such as `url`; a qualified one such as `image_url` is part of the body.
  const hasBody = filterByRole(args, "body").length > 0;
  const isRequestTarget = ({ words }: InferredArgument): boolean => hasBody && words.length === 1;
  const actions = [
    ...inferPathActions(input),
    ...createInferredSends(links.filter(isRequestTarget), input),
    ...createFetchActions(links.filter((link) => !isRequestTarget(link))),
  ];
  if (isLocalWrite && recipients.length === 0) return actions;

  const sensitiveArguments = filterByRole(args, "amount", "secret", "everyone");
  const titles = findTitleArguments(args);
  const creates =
    name.verbClass === "create" || name.verbClass === "book" ? { creates: getRecordKind(name, name.noun) } : undefined;
  if (name.verbClass === "create" && titles.length > 0) {
    const change = createInferredChange(
      [...filterByRole(args, "id", "container", "path"), ...sensitiveArguments],
      input,
    );
    const targets = [...titles.map(({ value }): Target => ({ type: "title", value })), ...change.targets];
    return [
      ...actions,
      { ...change, targets, ...creates },
      ...createInferredSends(recipients, input, listLocalFiles(input)).map(markInvitation),
    ];
  }

  const selectors = [...findSelectorArguments(input), ...recipients, ...sensitiveArguments];
  const targetArguments = selectors.length > 0 ? selectors : links;
  const change = createInferredChange(
    containsAnyWord(name.words, V.BULK_OPERATION_WORDS) ? [] : targetArguments,
    input,
  );
  // `add_member` creates no record that a later id could refer to.
  const createdRecord = name.verb === "add" ? undefined : creates;
  const addressees = text ? recipients.filter(({ value }) => isAddress(value)) : [];
  return [
    ...actions,
    { ...change, ...createdRecord, ...(name.verbClass === "destroy" && { destroys: true }) },
    ...createInferredSends(addressees, input),
  ];
}
