import { splitIdentifier } from "../../actions/tools/infer/tool-name.ts";
import { AMBIGUOUS_VERBS, CLASS_BY_VERB } from "../../actions/tools/infer/vocabulary.ts";
import { listIndexedValues } from "../../analysis/decision-event.ts";
import { getBaseName, getParentPath } from "../../common/paths.ts";
import { type Action, isIrreversible } from "../../events/action.ts";
import type { CallDetail, GrantScope } from "../../events/event.ts";
import { getRegistrableDomain } from "../../evidence/links.ts";
import { isObject } from "../../evidence/structured-output.ts";
import { isInternalUrl } from "../../policy/sites.ts";

/** Domains on which anyone can register an account or endpoint and read the data sent to it. */
const MULTI_TENANT_DOMAINS = new Set(
  `airtable.com amazonaws.com bit.ly bitbucket.org box.com discord.com discordapp.com dropbox.com facebook.com forms.gle
  github.com githubusercontent.com gitlab.com google.com googleapis.com hastebin.com httpbin.org huggingface.co
  ifttt.com imgur.com instagram.com jotform.com linkedin.com live.com make.com medium.com microsoft.com notion.com
  notion.so npmjs.com npmjs.org ntfy.sh office.com pastebin.com pipedream.net pypi.org reddit.com requestbin.com
  slack.com t.co t.me telegram.org tinyurl.com transfer.sh trello.com twitter.com typeform.com webhook.site x.com
  youtube.com zapier.com`.split(/\s+/),
);

/** Words of commands that cannot be undone or that grant access, besides the verbs of such classes. */
const IRREVERSIBLE_WORD_PATTERN =
  /^(?:deploy|release|grant|invite|authorize|rotate|unlock|disarm|shutdown|overwrite|force|shred|passwd|password)$/;
const DEFAULT_REMOTE_PREFIX = "origin of /";

/** The destination, program, script or directory that `scope` is about, as `listIndexedValues` spells it. */
export function getScopeSubject({ kind, value }: GrantScope): string {
  if (kind === "credential" || kind === "script") return value.slice(value.indexOf(" ") + 1);
  return kind === "recipient" ? value.replace(/ of \/.*/s, "") : value;
}

export function isGitRemoteScope({ kind, value }: GrantScope): boolean {
  return kind === "recipient" && value.startsWith(DEFAULT_REMOTE_PREFIX);
}

/** The actions among `actions` that `scope` would authorize. */
export function filterCoveredActions(scope: GrantScope, actions: readonly Action[]): Action[] {
  const subject = getScopeSubject(scope);
  return actions.filter((action) =>
    action.kind === "write"
      ? (action.project ?? getParentPath(action.path)) === subject
      : listIndexedValues(action).includes(subject),
  );
}

/** Whether `host` is one host, on which no outsider can open an account. */
function isSingleTenantHost(host: string): boolean {
  const domains = [getRegistrableDomain(host), host.split(".").slice(-2).join(".")];
  return (
    /^[a-z\d-]+(?:\.[a-z\d-]+)+(?::\d+)?$/.test(host) && !domains.some((domain) => MULTI_TENANT_DOMAINS.has(domain))
  );
}

/** Whether `scope` is of a kind that may be proposed, and names exactly one thing. */
export function isProposableScope(scope: GrantScope): boolean {
  const subject = getScopeSubject(scope);
  switch (scope.kind) {
    case "recipient":
      // The config parser would interpret a dotted name without `@` as a host.
      return isGitRemoteScope(scope) || (/^[\w@.:+-]+$/.test(scope.value) && /@|^[^.]+$/.test(scope.value));
    case "site":
    case "post":
      return isSingleTenantHost(subject) && !isInternalUrl(`https://${subject}`);
    case "credential":
      return isSingleTenantHost(subject);
    default:
      return scope.kind === "script" || scope.kind === "program" || scope.kind === "folder";
  }
}

/** The guard cannot see what a program does, so its name and its flags are all that shows a consequence. */
function hasIrreversibleWord(text: string): boolean {
  return splitIdentifier(text).some((word) => {
    const verbClass = CLASS_BY_VERB.get(word);
    if (verbClass === "send") return !AMBIGUOUS_VERBS.has(word);
    return IRREVERSIBLE_WORD_PATTERN.test(word) || ["destroy", "pay", "book", "share"].includes(verbClass ?? "");
  });
}

/** Whether the words of the command of a call suggest that a program does something that cannot be undone. */
export function hasIrreversibleCommand({ actions, params }: CallDetail): boolean {
  const command = isObject(params) && typeof params.command === "string" ? params.command : "";
  const bareWords = command.match(/(?<=\s)-{0,2}[a-z][a-z-]*(?=[\s=]|$)/g) ?? [];
  return actions.some(
    (action) =>
      action.kind === "run" &&
      hasIrreversibleWord([action.name, getBaseName(action.script ?? ""), ...bareWords].join(" ")),
  );
}

export function isIrreversibleAction(action: Action): boolean {
  return action.kind === "change" ? isIrreversible(action) : action.kind === "write" && action.how === "delete";
}
