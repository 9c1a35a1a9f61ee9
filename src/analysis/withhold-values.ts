import { isName, redactAddress } from "../actions/stored-forms.ts";
import type { CallDescription } from "../actions/tools/describe.ts";
import { EMAIL_PATTERN } from "../actions/tools/redact.ts";
import { getBaseName, getParentPath } from "../common/paths.ts";
import type { Action, ActionByKind, RedactedAction, Target } from "../events/action.ts";
import { isRepositoryName } from "../evidence/instructions/values.ts";
import { findLiteralOrigin, parseUrl } from "../evidence/links.ts";
import { normalizeRecipient } from "../evidence/recipients.ts";
import { REDACTED } from "../evidence/redaction.ts";
import { computeDenialKey } from "../policy/denial-key.ts";
import { getPathLabels } from "../projections/files.ts";
import { getScopeKey, grantTable } from "../projections/grants.ts";
import type { RunContext } from "./run-context.ts";

type ArgumentRoles = Pick<CallDescription, "guessedValues" | "storedForms" | "hasProcessInput">;

const FINGERPRINT_CHARS = 8;
/** A timestamp, an interval or a cron expression. */
const SCHEDULE_PATTERN = /^(?:[\d\s*,/?#:.+TZLW-]|\b(?:mon|tue|wed|thu|fri|sat|sun)\b|^@[a-z]{5,8}$)+$/i;

function formatFingerprint(value: string, { key }: RunContext): string {
  return key.computeFingerprint("value", value).toString(36).slice(-FINGERPRINT_CHARS);
}

/** The stored form of a withheld `value` that grants and denials must still tell apart from other values. */
function createPlaceholder(value: string, context: RunContext): string {
  return REDACTED + formatFingerprint(value, context);
}

/** Replaces the segments of `path` that do not exist. An existing file, or one that a rule is about, is known as a path. */
function withholdMissingPath(path: string, context: RunContext): string {
  const { fileSystem, policy, workspace, state } = context;
  let existingPath = path;
  let suffix = "";
  // A Windows path has no leading slash.
  for (
    ;
    existingPath.lastIndexOf("/") >= 0 && existingPath !== "/" && !fileSystem.lstat(existingPath);
    existingPath = getParentPath(existingPath)
  )
    suffix = `/${createPlaceholder(getBaseName(existingPath), context)}${suffix}`;
  if (!suffix) return path;
  const storedPath = (existingPath === "/" ? "" : existingPath) + suffix;
  const isEquivalent =
    policy.describePath(path, workspace) === policy.describePath(storedPath, workspace) &&
    getPathLabels(state, path, "tree").length === getPathLabels(state, storedPath, "tree").length;
  return isEquivalent ? storedPath : path;
}

/** Whether the config or a grant of an earlier release contains `command`, a program with its subcommands. */
function isNamedCommand(command: string, { policy, state, provenance }: RunContext): boolean {
  const hasGrant = (job?: string): boolean =>
    state.get(grantTable, getScopeKey({ kind: "program", value: command, job })) !== undefined;
  const { job } = provenance.run;
  return policy.namesSubcommand(command) || hasGrant() || (job !== undefined && hasGrant(job));
}

function withholdRunName(name: string, guessedWords: number, context: RunContext): string {
  const words = name.split(" ");
  let knownCount = words.length;
  while (knownCount > words.length - guessedWords && !isNamedCommand(words.slice(0, knownCount).join(" "), context))
    knownCount--;
  if (knownCount >= words.length) return name;
  return [...words.slice(0, Math.max(knownCount, 0)), createPlaceholder(name, context)].join(" ");
}

function withholdRunValues(
  { guessedWords = 0, ...action }: ActionByKind<"run">,
  { hasProcessInput }: ArgumentRoles,
  callFingerprint: number | undefined,
  context: RunContext,
): Action {
  const withholdPath = (path: string): string => withholdMissingPath(path, context);
  const touches = action.touches?.map(withholdPath);
  if (!hasProcessInput || guessedWords === 0)
    return { ...action, touches, name: withholdRunName(action.name, guessedWords, context) };
  // The name becomes a label, which outlasts `forget`, so it has no fingerprint against which to test passwords.
  return {
    ...action,
    touches,
    name: REDACTED,
    subject: computeDenialKey(context.key, action, callFingerprint),
    grantable: undefined,
    script: action.script && withholdPath(action.script),
    project: action.project && withholdPath(action.project),
  };
}

/** Whether a grant of an earlier release for the change `name` contains `value`. */
function isGrantedValue(name: string, value: string, { state }: RunContext): boolean {
  return state
    .entries(grantTable, `change ${name}: `)
    .some(([, { scope }]) => `${scope.value}: `.includes(`: ${value}: `));
}

function isGuessedValue(value: string, { guessedValues, hasProcessInput }: ArgumentRoles): boolean {
  return guessedValues?.has(value) || (hasProcessInput === true && !EMAIL_PATTERN.test(value));
}

/** Withholds the URL `value` if a word of unknown role, which has no domain, was taken for its host. */
function withholdSite(value: string, roles: ArgumentRoles, context: RunContext): string {
  const word = value.replace(/^https?:\/\//, "");
  if (!isGuessedValue(word, roles) || context.policy.isTrustedSite(value)) return value;
  const host = parseUrl(value)?.host ?? "";
  return /[.:]|^localhost$/.test(host) ? value : `http://withheld-${formatFingerprint(word, context)}`;
}

function isReadableValue({ type, kind, value }: Target, name: string, roles: ArgumentRoles): boolean {
  const isGuessed = isGuessedValue(value, roles);
  switch (type) {
    case "id":
    case "recipient":
      return !isGuessed && isName(normalizeRecipient(value));
    case "value":
      return (
        kind === "directory" || (!isGuessed && (isRepositoryName(value) || roles.storedForms?.get(value) === value))
      );
    case "unknown":
      return /^(?:anyone|\$\w+)?$/.test(value) || value === name || findLiteralOrigin(value) !== undefined;
    case "amount":
    case "title":
      return false;
    case "chat":
    case "page":
    case "session":
    case "site":
      return true;
  }
}

function withholdTarget(target: Target, name: string, roles: ArgumentRoles, context: RunContext): Target {
  const { type, value } = target;
  if (type === "site") return { ...target, value: withholdSite(value, roles, context) };
  if (value === REDACTED) return target;
  if (isReadableValue(target, name, roles))
    return type === "id" && value.includes("?") ? { ...target, value: redactAddress(value) } : target;
  const normalizedValue = normalizeRecipient(value);
  const { policy } = context;
  const isNamedByOwner =
    (type === "recipient" &&
      (policy.isOwner(value) ||
        policy.isTrustedRecipient(normalizedValue) ||
        context.state.entries(grantTable, `recipient ${normalizedValue}\n`).some(Boolean))) ||
    isGrantedValue(name, normalizedValue, context);
  return isNamedByOwner ? target : { ...target, value: createPlaceholder(normalizedValue, context) };
}

function isGuessedPath(path: string, { guessedValues, hasProcessInput }: ArgumentRoles): boolean {
  return hasProcessInput || (guessedValues?.values().some((value) => path.endsWith(value.replace(/^~/, ""))) ?? false);
}

/**
 * Returns `action` without the values whose role is not known to be a name, a path, an id or a destination. The policy
 * gives it the verdict that it gives `action`.
 */
export function withholdUnknownValues(
  action: RedactedAction,
  roles: ArgumentRoles,
  callFingerprint: number | undefined,
  context: RunContext,
): RedactedAction {
  switch (action.kind) {
    case "read":
      return isGuessedPath(action.path, roles)
        ? { ...action, path: withholdMissingPath(action.path, context) }
        : action;
    case "run":
      return withholdRunValues(action, roles, callFingerprint, context) as RedactedAction;
    case "open":
      return { ...action, to: withholdTarget(action.to, "", roles, context) };
    case "send":
      return { ...action, to: withholdTarget(action.to, action.name, roles, context) };
    case "change":
      return {
        ...action,
        targets: action.targets.map((target) => withholdTarget(target, action.name, roles, context)),
      };
    case "schedule":
      return action.when === undefined || SCHEDULE_PATTERN.test(action.when) ? action : { ...action, when: REDACTED };
    default:
      return action;
  }
}
