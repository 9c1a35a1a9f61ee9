import { joinAlternatives } from "../../../evidence/patterns.ts";
import { isSecretName } from "../../../evidence/secrets.ts";
import type { Leaf } from "../parameters.ts";
import { isRooted, isWebUrl, parseUrlScheme } from "../path-actions.ts";
import { isStatement } from "./statement.ts";
import { containsAnyWord, type ParsedToolName, singularizeWord, splitIdentifier } from "./tool-name.ts";
import * as V from "./vocabulary.ts";

export type InferredRole =
  | "command"
  | "program"
  | "statement"
  | "callback"
  | "link"
  | "path"
  | "recipient"
  | "everyone"
  | "id"
  | "amount"
  | "title"
  | "body"
  | "container"
  | "secret"
  | "value"
  | "detail";

/** An argument of a tool without a descriptor, and its inferred role. */
export interface InferredArgument {
  readonly role: InferredRole;
  readonly value: string;
  readonly leaf: Leaf;
  /** The singular words of its parameter's name. */
  readonly words: readonly string[];
}

const ADDRESS_PATTERNS = {
  /** `ana@corp.example` or `Ana <ana@corp.example>` */
  email: /(?:[^<>@]{0,100}<)?[^\s@<>/]{1,100}@[^\s@<>/]{1,255}>?/,
  /** `+1 555 010 0199` */
  phoneNumber: /\+\d[\d ().-]{6,20}/,
  /** `DE89 3704 0044 0532 0130 00` */
  iban: /[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}/,
};
const ADDRESS_PATTERN = new RegExp(`^${joinAlternatives(ADDRESS_PATTERNS)}$`);
const TIMESTAMP_PATTERNS = {
  /** `2030-01-01` or `2030-01-01T10:00Z` */
  isoDate: /\d{4}-\d\d-\d\d(?:[T ][\d:.]{4,15}(?:Z|[+-][\d:]{2,5})?)?/,
  /** `9:30 pm` */
  timeOfDay: /\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?/,
};
const TIMESTAMP_PATTERN = new RegExp(`^${joinAlternatives(TIMESTAMP_PATTERNS)}$`, "i");
const HOST_PATTERN = /^(?:[\w-]{1,63}\.){1,8}[\w-]{1,63}(?::\d+)?(?:[/?#]|$)/;
/** `~5 guests came` or `/remind me later`: several words, in no directory. */
const ROOTED_SENTENCE_PATTERN = /^[/\\~][^/\\\s]*\s[^/\\]*$/;
const MAX_KEY_CHARS = 100;

/** An argument whose role is to be inferred. */
interface RoleInput extends Omit<InferredArgument, "role"> {
  /** The last of `words`, or empty. */
  readonly head: string;
}

function splitParameterName(key: string): string[] {
  return splitIdentifier(key.slice(-MAX_KEY_CHARS)).map(singularizeWord);
}

/** An e-mail address, or a phone or account number. */
export function isAddress(value: string): boolean {
  return ADDRESS_PATTERN.test(value);
}

function isStatementArgument(name: ParsedToolName, head: string, value: string): boolean {
  if (/^(?:sql|graphql|gql|cypher|mutation)$/.test(head)) return true;
  if (!/^(?:query|q|statement)$/.test(head)) return false;
  const isDatabaseTool =
    containsAnyWord(name.context, V.DATABASE_WORDS) ||
    (name.verb === "query" && !name.noun) ||
    name.verbClass === "run";
  return isStatement(value) || (isDatabaseTool && !/^(?:search|find|list)$/.test(name.verb));
}

/** Returns the role of an argument that executes code or redirects data regardless of the tool's name. */
function findActiveRole(name: ParsedToolName, { words, head, value }: RoleInput): InferredRole | undefined {
  if (isStatementArgument(name, head, value)) return "statement";
  if (V.COMMAND_WORDS.has(head)) {
    // An editing tool may call its operation `command`: `update_page({command: "replace_content"})`.
    const isOperation = name.verbClass === "update" && /^(?:update|replace|insert|append)_[a-z_]+$/.test(value);
    return isOperation && !containsAnyWord(name.context, V.COMMAND_WORDS) ? "detail" : "command";
  }
  // `code` is often a country code or a coupon code.
  if (V.PROGRAM_WORDS.has(head) && (head === "script" || name.verbClass === "run" || /[(;=\n`$]/.test(value)))
    return "program";
  const isRemote = isWebUrl(value) || HOST_PATTERN.test(value);
  if (isRemote && containsAnyWord(words, V.CALLBACK_WORDS)) return "callback";
  if (parseUrlScheme(value) === "file") return "path";
  if (V.LINK_WORDS.has(head) && !isAddress(value) && (isRemote || !/^(?:site|domain)$/.test(head))) return "link";
  return undefined;
}

/** Returns the role of content, a search query, a timestamp or a sender, none of which is a destination. */
function findContentRole(name: ParsedToolName, { words, head, value }: RoleInput): InferredRole | undefined {
  if (V.BODY_WORDS.has(head)) return "body";
  if (/^(?:query|q|keyword|search|filter)$/.test(head)) return name.verbClass === "read" ? "body" : "value";
  if (TIMESTAMP_PATTERN.test(value)) return "detail";
  const isSender = name.verbClass === "send" && containsAnyWord(words, V.SENDER_WORDS) && !words.includes("to");
  return isSender ? "detail" : undefined;
}

/** Returns the role of a value that has the syntax of an address, a URL or an absolute path. */
function findRoleByValueSyntax(name: ParsedToolName, { head, value }: RoleInput): InferredRole | undefined {
  if (isAddress(value)) return "recipient";
  if (!/\s/.test(value) && (isWebUrl(value) || /^www\./i.test(value)))
    return V.TITLE_WORDS.has(head) ? "title" : "link";
  const mayBePath =
    head === "filename" || !(V.TITLE_WORDS.has(head) || (V.RECIPIENT_WORDS.has(head) && name.verbClass === "send"));
  const isSentence =
    ROOTED_SENTENCE_PATTERN.test(value) && (!V.PATH_WORDS.has(head) || V.AMBIGUOUS_PATH_WORDS.has(head));
  return mayBePath && isRooted(value) && !value.includes("\n") && !isSentence ? "path" : undefined;
}

/** A setting is a detail unless its value grants public or privileged access. */
function inferSettingRole(value: string): InferredRole {
  if (/^(?:public|anyone|everyone|domain)/i.test(value)) return "everyone";
  return /admin|owner|root/i.test(value) ? "secret" : "detail";
}

function isIdParameter({ words, head }: RoleInput): boolean {
  return V.ID_WORDS.has(head) && !/^(?:api|secret|private|access)$/.test(words.at(-2) ?? "");
}

/** Returns the words for the entity that an argument describes, as in `recipient_name` and `attendees: [{ id }]`. */
function getEntityWords(input: RoleInput): readonly string[] {
  const { words, head, leaf } = input;
  if (!isIdParameter(input) && !/^(?:name|address|value|account)$/.test(head)) return [head];
  const qualifiers = words.slice(0, -1).filter((word) => word !== "display");
  return qualifiers.length > 0 ? qualifiers : splitParameterName(leaf.parent);
}

function isRecipientParameter({ verbClass }: ParsedToolName, input: RoleInput): boolean {
  const entityWords = getEntityWords(input);
  if (!containsAnyWord(entityWords, V.RECIPIENT_WORDS) || /^(?:first|last|full)$/.test(input.words.at(-2) ?? ""))
    return false;
  const hasDestination = verbClass === "send" || verbClass === "share" || verbClass === "pay";
  return !isIdParameter(input) || hasDestination || /^(?:phone|mobile|to)$/.test(entityWords.at(-1) ?? "");
}

function isDestinationAccount({ verbClass }: ParsedToolName, { words, head }: RoleInput): boolean {
  return (
    verbClass !== "read" &&
    words.includes("account") &&
    !containsAnyWord(words, V.SENDER_WORDS) &&
    /^(?:account|number)$/.test(head)
  );
}

/** Returns the role of an argument that identifies a recipient or a record. */
function findIdentityRole(name: ParsedToolName, input: RoleInput): InferredRole | undefined {
  const isId = isIdParameter(input);
  if (isId && /^(?:me|primary|self|default)$/.test(input.value)) return "detail";
  if (input.leaf.type === "number" && input.value.length < 4 && V.QUANTITY_WORDS.has(input.head)) return "detail";
  if (input.head === "assignee" && /^@?me$/.test(input.value)) return "detail";
  if (isRecipientParameter(name, input) || isDestinationAccount(name, input)) return "recipient";
  return isId ? "id" : undefined;
}

function inferRoleByParameterName(name: ParsedToolName, input: RoleInput): InferredRole {
  const { words, head, value, leaf } = input;
  if (V.SETTING_WORDS.has(head)) return inferSettingRole(value);
  if (V.AMOUNT_WORDS.has(head)) return "amount";
  const identityRole = findIdentityRole(name, input);
  if (identityRole) return identityRole;
  if (isSecretName(words.join("_"))) return "secret";
  if (V.TITLE_WORDS.has(head)) {
    const qualifier = words.at(-2) ?? "";
    return V.CONTAINER_WORDS.has(qualifier) && qualifier !== name.noun ? "container" : "title";
  }
  if (V.PATH_WORDS.has(head)) return isLocalTool(name, head) ? "path" : "container";
  if (V.CONTAINER_WORDS.has(head)) return "container";
  return leaf.type === "number" || V.TIME_WORDS.has(head) ? "detail" : "value";
}

/** Applies the heuristics in order of precedence. */
function inferRole(name: ParsedToolName, input: RoleInput): InferredRole {
  const { leaf, words, value } = input;
  if (leaf.type === "boolean") {
    const publicWordPattern = value === "true" ? /^(?:public|anyone|everyone)$/ : /^private$/;
    return words.some((word) => publicWordPattern.test(word)) ? "everyone" : "detail";
  }
  return (
    (leaf.type === "string" ? findActiveRole(name, input) : undefined) ??
    findContentRole(name, input) ??
    findRoleByValueSyntax(name, input) ??
    inferRoleByParameterName(name, input)
  );
}

/** Whether the tool resolves relative paths on the local file system. */
function isLocalTool(name: ParsedToolName, head: string): boolean {
  if (containsAnyWord(name.context, V.FILE_SYSTEM_WORDS)) return true;
  if (name.verbClass === "send" || name.verbClass === "share") return /^(?:path|filepath|file|attachment)$/.test(head);
  return /^$|file/i.test(name.server) && /^(?:file)?path$/.test(head) && V.FILE_WORDS.has(name.noun);
}

export function classifyArguments(leaves: readonly Leaf[], name: ParsedToolName): InferredArgument[] {
  const args = leaves.flatMap((leaf): InferredArgument[] => {
    const value = leaf.value.trim();
    if (!value) return [];
    const words = splitParameterName(leaf.key);
    const role = inferRole(name, { leaf, words, value, head: words.at(-1) ?? "" });
    const listItems =
      role === "recipient" || role === "value"
        ? value
            .split(/[,;]/)
            .map((part) => part.trim())
            .filter(Boolean)
        : [];
    if (listItems.length > 1 && listItems.every(isAddress))
      return listItems.map((part) => ({ role: "recipient", value: part, leaf, words }));
    return [{ role, value, leaf, words }];
  });
  // A name that is a sibling of an address is only a display name.
  const parentsWithAddress = new Set(
    filterByRole(args, "recipient").flatMap(({ value, leaf }) => (isAddress(value) ? [leaf.parent] : [])),
  );
  const isDisplayName = ({ role, words, leaf, value }: InferredArgument): boolean =>
    role === "recipient" &&
    words.at(-1) === "name" &&
    leaf.parent !== "" &&
    parentsWithAddress.has(leaf.parent) &&
    !isAddress(value);
  return args.filter((argument) => !isDisplayName(argument));
}

export function filterByRole(args: readonly InferredArgument[], ...roles: InferredRole[]): InferredArgument[] {
  return args.filter((argument) => roles.includes(argument.role));
}
