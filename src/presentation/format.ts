import cronstrue from "cronstrue";
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from "../common/duration.ts";
import { type Action, type ActionByKind, isRemoteDirectory, type Target } from "../events/action.ts";
import type { GrantScope, Origin, RecordedEvent } from "../events/event.ts";
import { parseUrl } from "../evidence/links.ts";
import { decodeLetters } from "../evidence/page-names.ts";

/** Escapes untrusted text for one output medium. */
export type Escaper = (text: string) => string;

/**
 * Formats `link` with its host before any user name, and without an HTTP scheme, so that no chat links it. A parsed host
 * is in punycode. `page` replaces the path.
 */
function formatUrl(link: string, page?: string): string {
  const url = parseUrl(link);
  const authority = /^[^/]*\/\/([^/]*)/.exec(link)?.[1] ?? "";
  // Parsing would turn the marker in a redacted host into dots.
  if (!url?.host || authority.slice(authority.lastIndexOf("@") + 1).includes("…"))
    return link.replace(/^https?:\/\//, "");
  const decodePart = (part: string): string => decodeLetters(part.replaceAll(encodeURIComponent("…"), "…"));
  const login = url.username ? ` (as ${decodePart(url.username)})` : "";
  const location = decodePart(`${page ?? url.pathname.replace(/^\/$/, "")}${url.search}${url.hash}`);
  return `${/^https?:$/.test(url.protocol) ? "" : `${url.protocol}//`}${url.host}${location}${login}`;
}

/** A domain ignores letter case, and in upper case `I` passes for `l`. */
function formatRecipient(recipient: string): string {
  return recipient.replace(/(?<=\S)@[^\s@]+/g, (domain) => domain.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
}

export function formatTarget({ type, value, kind, label, page }: Target, escapeText: Escaper): string {
  switch (type) {
    case "chat":
      return "this chat";
    case "page":
      return "the page in the browser";
    case "site":
      return escapeText(formatUrl(value, page));
    case "session":
      return value ? `session ${escapeText(value)}` : "a sub-agent";
    case "id": {
      const id = escapeText(`${kind?.replace(/.*\//, "") ?? "id"} ${value}`);
      return label ? `${escapeText(label)} (${id})` : id;
    }
    case "amount":
      return `the amount ${escapeText(value)}`;
    case "unknown":
      return value ? `the target of ${escapeText(value)}` : "a target that is not known yet";
    case "recipient":
      if (!isRemoteDirectory(kind)) return escapeText(formatRecipient(value));
      return `${value === "repository" ? "the repository" : escapeText(value)} of ${escapeText(kind)}`;
    case "title":
      return escapeText(value);
    case "value":
      return kind === "schedule" ? `to run ${formatScheduleTime(value, escapeText)}` : escapeText(value);
  }
}

const PUBLICATION_VERBS = {
  push: "push to",
  "topic-branch": "push to",
  "pull-request": "open a pull request in",
};

function getSendVerb({ to, publication }: ActionByKind<"send">): string {
  if (publication) return PUBLICATION_VERBS[publication];
  return to.browser ? "type into" : "send to";
}

const WRITE_VERBS = {
  content: "write",
  copy: "copy to",
  move: "move",
  unpack: "unpack into",
  clone: "clone into",
  delete: "delete",
  meta: "change",
} as const;

const ACCESS_VERBS = { open: "read from", send: "send to", write: "write in" } as const;

function formatChange({ name, label, targets, destroys }: ActionByKind<"change">, escapeText: Escaper): string {
  if (destroys && targets.length === 0) return `discard data with ${escapeText(name)}`;
  const verb = label ? `click ${escapeText(label)}` : `use ${escapeText(name)}`;
  // The targets that the owner did not choose come first, and among them those that a source supplied.
  const rankTarget = ({ typed, own, seen }: Target): number => (typed || own ? 2 : Number(!seen));
  // These are inferred from the name or an argument, which are shown.
  const shownTargets = targets.filter(
    ({ type, kind }) => type !== "value" || (kind !== "direction" && kind !== "access"),
  );
  return shownTargets.length > 0
    ? `${verb} on ${shownTargets
        .toSorted((a, b) => rankTarget(a) - rankTarget(b))
        .map((target) => formatTarget(target, escapeText))
        .join(", ")}`
    : verb;
}

const ISO_TIME_PATTERN = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(?::[\d.]+)?(Z|[+-]\d\d:\d\d)?$/;

/** Formats `when`, as in a `schedule` action, in words. */
function formatScheduleTime(when: string, escapeText: Escaper): string {
  if (/^\d{1,10}$/.test(when)) return `every ${formatDuration(Number(when))}`;
  const [, date, time, zone] = ISO_TIME_PATTERN.exec(when) ?? [];
  if (date) return `on ${date} at ${time}${zone ? ` UTC${zone.replace("Z", "")}` : ""}`;
  if (!/^[\w*,/?#@ -]+$/.test(when) || !/[ @]/.test(when)) return `at ${escapeText(when)}`;
  const words = cronstrue.toString(when, {
    use24HourTimeFormat: true,
    verbose: true,
    throwExceptionOnParseError: false,
  });
  return /error/i.test(words) ? `at ${escapeText(when)}` : words.charAt(0).toLowerCase() + words.slice(1);
}

function formatSchedule({ name, text, when }: ActionByKind<"schedule">, escapeText: Escaper): string {
  const subject = text ? escapeText(text) : `work with ${escapeText(name)}`;
  return `schedule ${subject}${when ? ` ${formatScheduleTime(when, escapeText)}` : ""}`;
}

/** An action as a phrase that starts with its verb. It shows `text` where the action still has it. */
export function formatAction(action: Action, escapeText: Escaper): string {
  switch (action.kind) {
    case "read":
      return `${action.depth === "names" ? "list" : "read"} ${escapeText(action.path)}`;
    case "consult":
      return `read ${action.of === "session" || action.of === "job" ? `${action.of} ` : "from "}${escapeText(action.name)}`;
    case "search":
      return `search with ${escapeText(action.name)}`;
    case "open":
      return `open ${formatTarget(action.to, escapeText)}`;
    case "send":
      return `${getSendVerb(action)} ${formatTarget(action.to, escapeText)}${action.files?.length ? ` with the file ${escapeText(action.files.join(", "))}` : ""}`;
    case "write":
      if (action.untracked) return `delete the untracked files in ${escapeText(action.path)}`;
      if (action.how === "unpack" && action.tracked) return `update the files in ${escapeText(action.path)}`;
      return `${WRITE_VERBS[action.how]}${action.how === "move" && action.from ? " to" : ""} ${escapeText(action.path)}`;
    case "run":
      return `run ${escapeText(action.text || action.name)}`;
    case "change":
      return formatChange(action, escapeText);
    case "schedule":
      return formatSchedule(action, escapeText);
    case "access":
      return `let the sandbox ${ACCESS_VERBS[action.access]} ${escapeText(action.value)}`;
    case "administer":
      return `${action.scope === "install" ? "install" : "change the host"} with ${escapeText(action.text ? `${action.name}: ${action.text}` : action.name)}`;
  }
}

/** `jobName` is the name of the job to which `scope` is limited. */
export function formatScope({ kind, value, job }: GrantScope, escapeText: Escaper, jobName = job): string {
  const formatters: Record<GrantScope["kind"], () => string> = {
    recipient: () => `messages to ${escapeText(value)}`,
    links: () => `links in messages to ${escapeText(value)}`,
    site: () => `opening any URL on ${escapeText(value)}`,
    post: () => `sending data to ${escapeText(value)}`,
    browser: () => `clicking and typing on ${escapeText(value)}`,
    program: () => `running ${escapeText(value)} with any arguments`,
    project: () =>
      job === undefined
        ? `a waiver for the own scripts of project ${escapeText(value)}, edits included, for an hour`
        : `the own scripts of project ${escapeText(value)}, until the agent edits its code after untrusted content`,
    folder: () => `writing files in ${escapeText(value)}`,
    change: () => `${escapeText(value)} on any record`,
    call: () => "this exact call",
    once: () => "one execution of a blocked call",
    credential: () =>
      `${value.startsWith(" ") ? "signing in" : escapeText(value.replace(/ .*/, ""))} at ${escapeText(value.replace(/^.* /s, ""))}`,
    script: () => `running ${escapeText(value.replace(/^\d+ /, ""))} with any arguments, while it is unchanged`,
    "sandbox-directory": () => `sandboxed programs to write in ${escapeText(value)}`,
    waiver: () => "a waiver for any command, with no sandbox, until this turn ends or reads more from outside",
  };
  return `${formatters[kind]()}${job === undefined ? "" : `, for job ${escapeText(jobName ?? job)} only`}`;
}

export function formatOrigin(origin: Origin, escapeText: Escaper): string {
  const formatters: Record<Origin["class"], () => string> = {
    web: () => (origin.key === "browser" ? "a page in the browser" : `the site ${escapeText(origin.key)}`),
    search: () => "a web search",
    account: () => `other people's text from ${escapeText(origin.key)}`,
    tool: () => `the output of ${escapeText(origin.key)}`,
    person: () => `a message from ${escapeText(origin.key)}`,
    quoted: () => "quoted, forwarded or pasted text",
    attachment: () => "an attachment",
    file: () => `the file ${escapeText(origin.key)}`,
    unseen: () => `a stretch that the guard did not see${origin.key ? ` (${escapeText(origin.key)})` : ""}`,
    interrupted: () => "a run that a crash cut short",
    unexamined: () => "content too big to examine",
    many: () => "further sources",
    private: () => "private data",
    credentials: () => "credentials",
  };
  return formatters[origin.class]();
}

/** Formats the source that `event` introduced at the start of a provenance path: a page, tool, person or file. */
export function formatSource(
  event: RecordedEvent | undefined,
  readEvent: (seq: number) => RecordedEvent | undefined,
  escapeText: Escaper,
): string {
  const unseen = formatOrigin({ class: "unseen", key: "" }, escapeText);
  switch (event?.type) {
    case "call": {
      const actions = event.detail?.actions ?? [];
      const opened = actions.find((action) => action.kind === "open" && !action.blind);
      if (opened?.kind === "open") return `the page ${formatTarget(opened.to, escapeText)}`;
      const origin = event.flow.origins?.find(
        (candidate) => candidate.class !== "private" && candidate.class !== "credentials",
      );
      const file = actions.find((action) => action.kind === "read");
      if (origin) return formatOrigin(origin, escapeText);
      if (file) return `the file ${escapeText(file.path)}`;
      return event.flow.sessions ? unseen : `the output of ${escapeText(event.tool)}`;
    }
    case "result":
      return formatSource(readEvent(event.call), readEvent, escapeText);
    case "message":
      return formatOrigin(event.origin, escapeText);
    case "read":
      return event.detail ? `the file ${escapeText(event.detail.path)}` : "a file that the host loaded";
    case "write":
      return `the file ${escapeText(event.path)}`;
    case "interrupted":
      return formatOrigin({ class: "interrupted", key: "" }, escapeText);
    case "restarted":
      return `whatever came before the ledger was ${event.deleted ? "deleted" : "set aside"}`;
    default:
      return unseen;
  }
}

const JUST_NOW_MS = 5 * SECOND_MS;
const DURATION_UNITS = [
  [DAY_MS, "day"],
  [HOUR_MS, "hour"],
  [MINUTE_MS, "minute"],
] as const;

export function formatDuration(ms: number): string {
  const [unitMs, unit] = DURATION_UNITS.find(([unitMs]) => ms >= unitMs) ?? [SECOND_MS, "second"];
  const count = Math.round(ms / unitMs);
  return `${count} ${unit}${count === 1 ? "" : "s"}`;
}

export function formatAge(ms: number): string {
  return ms < JUST_NOW_MS ? "just now" : `${formatDuration(ms)} ago`;
}

export function toSentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
