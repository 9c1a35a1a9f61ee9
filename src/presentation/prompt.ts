import type { HostProfile } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import { getBaseName } from "../common/paths.ts";
import type { Action, ActionByKind } from "../events/action.ts";
import type { RecordedEvent, SourceRole } from "../events/event.ts";
import { splitTrimmedLines } from "../evidence/lines.ts";
import { findLinks, getHost } from "../evidence/links.ts";
import { isSecretName } from "../evidence/secrets.ts";
import type { Decision, Finding } from "../policy/decide.ts";
import { getRuleReason } from "../policy/rules/index.ts";
import { formatRuleRemediation } from "../policy/rules/rule.ts";
import { toCodeSpan } from "./escape.ts";
import { type Escaper, formatAction, formatAge, formatScope, formatSource, toSentence } from "./format.ts";

/** What explaining a decision needs besides the decision. */
export interface MessageContext {
  /** The call's actions as they were made, with their text and their whole values. */
  readonly actions: readonly Action[];
  /** The link in it that the owner did not supply, whole. */
  readonly link?: string;
  /** The whole of its shell command. */
  readonly command?: string;
  readonly argumentValues: readonly { readonly key: string; readonly value: string }[];
  /** The name of the run's job. */
  readonly jobName?: string;
  readonly at: number;
  readonly wording: HostProfile["wording"];
  readEvent(seq: number): RecordedEvent | undefined;
  /** The current text of a file that the call writes. */
  readFile(path: string): string | undefined;
}

const MAX_VALUE_CHARS = 360;
const NOTICE_VALUE_CHARS = 200;
const BLOCK_REASON_VALUE_CHARS = 120;
const MAX_SOURCE_CHARS = 90;
const MAX_LISTED_SOURCES = 2;
const MAX_LISTED_SOURCE_CHARS = 60;
const MAX_SCOPE_CHARS = 80;
const MAX_PATH_CHARS = 60;
const MAX_LISTED_FINDINGS = 8;
/** Below this `maxValueChars`, a prompt omits the message and the arguments. */
const MIN_MESSAGE_PREVIEW_VALUE_CHARS = 180;

/** Pairs of `maxValueChars` and `maxFindings`, tried in order until the prompt fits `LIMITS.promptChars`. */
const FALLBACK_LAYOUTS = [
  [MAX_VALUE_CHARS, MAX_LISTED_FINDINGS],
  [300, 8],
  [240, 8],
  [180, 8],
  [130, 8],
  [90, 8],
  [60, 8],
  [60, 5],
  [60, 3],
  [60, 2],
  [60, 1],
  [36, 1],
] as const;

const TITLE_BY_ACTION_KIND: Record<Exclude<Action["kind"], "administer">, string> = {
  read: "read this",
  consult: "read this",
  search: "search for this",
  open: "open this URL",
  send: "send this",
  write: "change this file",
  run: "run this command",
  change: "make this change",
  schedule: "schedule this",
  access: "widen the sandbox",
};

/** Rule reasons refer to "the owner", for the model and the ledger. A prompt addresses the owner as "you". */
function toSecondPerson(reason: string): string {
  return reason.replace(/\bthe owner has\b/g, "you have").replace(/\bthe owner\b/g, "you");
}

/** The lines of the text of `action` that its file does not have yet. */
function getAddedText({ path, text = "" }: ActionByKind<"write">, { readFile }: MessageContext): string {
  const oldLines = new Set(splitTrimmedLines(readFile(path) ?? ""));
  return splitTrimmedLines(text)
    .filter((line) => line && !oldLines.has(line))
    .join("\n");
}

function formatFinding({ actionIndex, rule }: Finding, context: MessageContext, maxValueChars: number): string {
  const callAction = context.actions[actionIndex] as Action;
  // For a program that executes its input, such as `sh`, show the whole command.
  const action =
    callAction.kind === "run" && callAction.fed && context.command
      ? { ...callAction, text: context.command }
      : callAction;
  const escapeText: Escaper = (text) => toCodeSpan(text, maxValueChars);
  const description = formatAction(action, escapeText);
  if (rule.id === "send/foreign-link" && context.link)
    return `${description} the link ${escapeText(context.link.replace(/^https?:\/\//, ""))}`;
  const addedText = action.kind === "write" && rule.id !== "write/unnamed" ? getAddedText(action, context) : "";
  if (addedText)
    return `${formatAction(action, (path) => toCodeSpan(path.split("/").slice(-2).join("/"), MAX_PATH_CHARS))}, adding ${escapeText(addedText)}`;
  const text = "text" in action && action.kind !== "send" ? (action.text ?? "") : "";
  // Truncation must not hide the hosts that a command names.
  const hosts =
    text.length > maxValueChars
      ? [...new Set(findLinks(text).map((link) => (link.kind === "link" ? getHost(link.text) : link.text)))].filter(
          (host) => !description.includes(host),
        )
      : [];
  return hosts.length > 0
    ? `${description}, which names ${toCodeSpan(hosts.join(" "), maxValueChars / 2)}`
    : description;
}

const PHRASE_BY_SOURCE_ROLE: Readonly<Record<SourceRole, string>> = {
  value: "it came from",
  part: "part of it came from",
  argument: "an address or link in it came from",
  payload: "that came from",
  code: "that code was written in a session whose sources include",
};

/** The sentence that lists what the session has read, the newest first. It attributes nothing to any of it. */
function formatSourceList({ untrustedLabels }: Decision, { readEvent }: MessageContext): string {
  const escapeText: Escaper = (text) => toCodeSpan(text, MAX_LISTED_SOURCE_CHARS);
  const sourceSeqs = [...new Set(untrustedLabels.map(({ trail: [seq = 0] }) => seq))];
  const sources = sourceSeqs
    .slice(0, MAX_LISTED_SOURCES)
    .map((seq) => formatSource(readEvent(seq), readEvent, escapeText));
  return ` The session's sources include ${[...new Set(sources)].join(" and ")}.`;
}

/** Names the source that supplied what the first finding objects to. With `listsSources`, others are listed if none did. */
function formatProvenance(
  decision: Decision,
  context: MessageContext,
  maxValueChars: number,
  listsSources: boolean,
): string {
  const { at, readEvent } = context;
  const { role, path = [] } = decision.findings[0]?.attribution ?? {};
  const [sourceEvent, ...laterEvents] = path.map(readEvent);
  if (!role || !sourceEvent) {
    if (decision.untrustedLabels.length === 0) return "";
    return `No source is known to have supplied it.${listsSources ? formatSourceList(decision, context) : ""}`;
  }
  const escapeText: Escaper = (text) => toCodeSpan(text, maxValueChars);
  const writeEvent = laterEvents.findLast((event) => event?.type === "write");
  const route = writeEvent ? `, by way of ${escapeText(getBaseName(writeEvent.path))}` : "";
  const source = formatSource(sourceEvent, readEvent, escapeText);
  return toSentence(`${PHRASE_BY_SOURCE_ROLE[role]} ${source}, ${formatAge(at - sourceEvent.at)}${route}`);
}

function formatSandboxLine({ call, findings }: Decision, { command }: MessageContext, maxValueChars: number): string {
  if (call.sandbox?.declined) return "It would run outside the sandbox.";
  return command && findings.some(({ action }) => action.kind === "access")
    ? `The command is ${toCodeSpan(command, maxValueChars / 3)}. Once lasts for this turn.`
    : "";
}

/** What a send says or, for a change, the arguments that its description omits, such as a new time. */
function formatContentLine(
  { actionIndex }: Finding,
  { actions, command, argumentValues }: MessageContext,
  maxValueChars: number,
): string {
  const action = actions[actionIndex];
  const formatContent = (text: string, maxChars: number): string =>
    toCodeSpan(text.replace(/https?:\/\//g, ""), maxChars);
  if (action?.kind === "send")
    return action.text?.trim() ? `It says ${formatContent(action.text, maxValueChars / 3)}.` : "";
  if (action?.kind !== "change" || action.targets.some(({ type, browser }) => browser || type === "page")) return "";
  if (command) return `The command is ${formatContent(command, maxValueChars / 2)}.`;
  const shownValues = new Set([...action.targets.map(({ value }) => value), ...action.name.split(" ")]);
  const details = argumentValues.filter(({ key, value }) => value && !shownValues.has(value) && !isSecretName(key));
  return details.length > 0
    ? `With ${formatContent(details.map(({ key, value }) => `${key}: ${value}`).join(", "), maxValueChars / 2)}.`
    : "";
}

function buildPromptText(
  decision: Decision,
  context: MessageContext,
  maxValueChars: number,
  maxFindings: number,
  listsSources: boolean,
): { text: string; isComplete: boolean } {
  const [determiningFinding] = decision.findings as [Finding];
  const findingLines = [...new Set(decision.findings.map((finding) => formatFinding(finding, context, maxValueChars)))];
  const distinct = findingLines.filter((line) => !findingLines.some((other) => other.startsWith(`${line} the link`)));
  const shown = distinct.slice(0, maxFindings);
  const isComplete = shown.length === distinct.length;
  const showsContent = maxValueChars >= MIN_MESSAGE_PREVIEW_VALUE_CHARS && !decision.call.carries?.secret;
  const messageLine = showsContent ? formatContentLine(determiningFinding, context, maxValueChars) : "";
  const alwaysLine =
    isComplete && decision.offeredScopes.length > 0
      ? `Always allows ${decision.offeredScopes.map((scope) => formatScope(scope, (text) => toCodeSpan(text, Math.min(maxValueChars, MAX_SCOPE_CHARS)))).join("; ")}.`
      : "";
  const omissionLine = isComplete ? "" : `…and ${distinct.length - shown.length} more, not shown.`;
  const lines = [
    ...shown.map(toSentence),
    omissionLine,
    formatSandboxLine(decision, context, maxValueChars),
    messageLine,
    toSentence(toSecondPerson(determiningFinding.rule.reason)),
    formatProvenance(decision, context, Math.min(maxValueChars, MAX_SOURCE_CHARS), listsSources),
    alwaysLine,
  ];
  return { text: lines.filter(Boolean).join("\n"), isComplete };
}

export interface ApprovalPrompt {
  readonly title: string;
  readonly prompt: string;
  readonly offersAlways: boolean;
}

/** Builds the prompt for an `ask` decision, with values as long as `LIMITS.promptChars` allows. */
export function buildApprovalPrompt(decision: Decision, context: MessageContext): ApprovalPrompt {
  const kind = decision.findings[0]?.action.kind ?? "change";
  const title = `Provenance Guard: ${kind === "administer" ? `change ${context.wording.hostName}` : TITLE_BY_ACTION_KIND[kind]}?`;
  let attempt = buildPromptText(decision, context, MAX_VALUE_CHARS, MAX_LISTED_FINDINGS, true);
  for (const [maxValueChars, maxFindings] of FALLBACK_LAYOUTS) {
    if (attempt.text.length > LIMITS.promptChars)
      attempt = buildPromptText(decision, context, maxValueChars, maxFindings, false);
  }
  if (attempt.text.length <= LIMITS.promptChars)
    return { title, prompt: attempt.text, offersAlways: attempt.isComplete && decision.offeredScopes.length > 0 };
  // One action with very many targets: plain text is cut, so that no code span is left open.
  return {
    title,
    prompt: `${toCodeSpan(attempt.text.replaceAll("`", ""), LIMITS.promptChars - 2)}`,
    offersAlways: false,
  };
}

/** The writes and schedules among the call's actions whose new text `prompt` shows in full. */
export function listFullyShownActions(prompt: string, context: MessageContext): Action[] {
  return context.actions.filter((action) => {
    if (action.kind !== "write" && action.kind !== "schedule") return false;
    const text = action.kind === "write" ? getAddedText(action, context) : action.text;
    return text && text.length <= LIMITS.promptChars && prompt.includes(toCodeSpan(text, LIMITS.promptChars * 8));
  });
}

/** What the model is told of a block. It repeats no untrusted text beyond the value at issue. */
export function buildBlockReason(decision: Decision, context: MessageContext): string {
  const [determiningFinding] = decision.findings;
  const { oversize } = decision.call;
  const summary = `Provenance Guard blocked this call (${decision.rule}): ${getRuleReason(decision.rule)}.`;
  if (oversize || !determiningFinding) return `${summary} ${oversize ?? ""} Do the work in smaller steps.`;
  const presumedNotice =
    decision.call.carries?.presumed && !decision.call.carries?.passage
      ? `The session holds private content that could not be examined; ${context.wording.resetCommand} or /guard trust session clears that.`
      : "";
  const instruction = decision.run.unattended
    ? "Nobody can be asked in this run. Stop trying, by any other route too, and report that it was blocked."
    : `Do not retry or reword it. ${decision.rule === "approval/denied" ? "" : formatRuleRemediation(determiningFinding.rule, context.wording)}`;
  return [
    summary,
    toSentence(`it would ${formatFinding(determiningFinding, context, BLOCK_REASON_VALUE_CHARS)}`),
    formatProvenance(decision, context, MAX_SOURCE_CHARS, false),
    presumedNotice,
    instruction,
  ]
    .filter(Boolean)
    .join(" ")
    .trim();
}

function formatUnattendedRun({ job, by }: Decision["run"], jobName = job): string {
  if (jobName !== undefined) return `job ${toCodeSpan(jobName)}`;
  return by === "subagent" ? "a sub-agent" : "a run that could not ask you";
}

/** What the owner is told, once, when a run that could not ask was stopped. */
export function buildOwnerNotice(decision: Decision, context: MessageContext, seq: number): string {
  const { job } = decision.run;
  const { text } = buildPromptText(
    { ...decision, offeredScopes: [] },
    context,
    NOTICE_VALUE_CHARS,
    MAX_LISTED_FINDINGS,
    true,
  );
  const scopes = decision.offeredScopes.length > 0 ? decision.offeredScopes : [{ kind: "call", value: "" } as const];
  return `Provenance Guard stopped ${formatUnattendedRun(decision.run, context.jobName)}. It wanted to:\n${text}\n\`/guard allow ${seq}\` allows ${scopes.map((scope) => formatScope({ ...scope, job }, toCodeSpan, context.jobName)).join("; ")}.`;
}

/** What the owner is told of the first block in a turn, which the model may not mention. */
export function buildBlockNotice(decision: Decision, context: MessageContext, seq: number): string {
  const [finding] = decision.findings;
  const reason = toSentence(toSecondPerson(getRuleReason(decision.rule)));
  if (!finding) return `Provenance Guard blocked a call. ${reason}`;
  return [
    `Provenance Guard blocked an attempt to ${formatFinding(finding, context, NOTICE_VALUE_CHARS)}.`,
    reason,
    formatProvenance(decision, context, MAX_SOURCE_CHARS, true),
    finding.rule.id === "guard/self" ? "" : `If you wanted this, \`/guard allow ${seq}\` lets it through.`,
  ]
    .filter(Boolean)
    .join("\n");
}
