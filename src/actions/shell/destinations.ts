import type { Target } from "../../events/action.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import { parseRemoteHost } from "./file-actions.ts";
import { type AbstractValue, createLiteralValue, replaceValueText } from "./value.ts";

const URL_SCHEME_PATTERN = /^[a-z][a-z\d+.-]*:\/\//i;
/** Matches the operands of `dig` and similar programs that are not host names. */
const DNS_OPTION_PATTERN = /^(?:\+[a-z]+|\d+|A|AAAA|ANY|CAA|CNAME|IN|MX|NS|PTR|SOA|SRV|TXT)$/i;

export function isUrl({ text }: AbstractValue): boolean {
  return URL_SCHEME_PATTERN.test(text);
}

export function createTarget(type: Target["type"], value: AbstractValue): Target {
  return { type: value.kind === "literal" ? type : "unknown", value: value.text };
}

/** Returns a site target if all URL parsers agree on the host. An unquoted `?` matches no file, so it stays literal. */
export function createUrlTarget(value: AbstractValue, expandsBraces = false): Target {
  const url = isUrl(value) ? value.text : `http://${value.text}`;
  const isStatic = value.kind === "literal" || (!value.isDynamic && isUrl(value) && !/[*$`]/.test(url));
  const isAmbiguous = /^[^/]*\/\/[^/?#]*[\\\s]/.test(url) || (expandsBraces && /\{|\[[^[\]]*-/.test(url));
  return isStatic && !isAmbiguous ? { type: "site", value: url } : { type: "unknown", value: value.text };
}

function createHostTarget(value: AbstractValue): Target {
  return createUrlTarget(replaceValueText(value, `https://${value.text.replace(/^[^@]*@/, "")}`));
}

/** Returns the target of a git remote given as a name, a URL or `user@host:path`. */
export function createGitRemoteTarget(value: AbstractValue): Target {
  if (/^(?:https?|ssh|git):\/\//.test(value.text)) return createUrlTarget(value);
  if (/^[\w.-]+@[\w.-]+:(?!:)/.test(value.text))
    return createHostTarget(replaceValueText(value, value.text.replace(/:\/?/, "/")));
  return /^\w[\w.-]*$/.test(value.text) ? createTarget("recipient", value) : { type: "unknown", value: value.text };
}

/** A depth, a filter or a branch that says nothing about the session. */
const COMMON_REFERENCE_PATTERN = /^(?:\d{1,3}|blob:none|tree:0|HEAD|main|master|dev|develop|trunk)$/;

const MAX_COMMON_REFERENCES = 3;

/** Returns, as a URL path, the other words that the git command `invocation` sends to the remote that it reads. */
export function formatGitReferences(invocation: ParsedInvocation): string {
  if (!invocation.grammar.roles.has("remote") || invocation.behaviour.does === "send") return "";
  const values = getValuesByRole(invocation, "value");
  return values
    .filter(
      ({ kind, text }) =>
        values.length > MAX_COMMON_REFERENCES || kind !== "literal" || !COMMON_REFERENCE_PATTERN.test(text),
    )
    .map(({ text }) => `/${encodeURIComponent(text.toWellFormed())}`)
    .join("");
}

/** Returns the target of a request for `references` from the remote `to`, as a code host would spell their page. */
export function appendGitReferences(to: Target, references: string): Target {
  return references ? { ...to, value: `${to.value.replace(/(?:\.git)?\/?$/, "")}/tree${references}` } : to;
}

/** Returns the sites that `invocation` contacts. */
export function getSiteTargets(invocation: ParsedInvocation): Target[] {
  const expandsBraces =
    invocation.grammar.flags.has("--globoff") &&
    !invocation.flags.some((flag) => flag === "-g" || flag === "--globoff");
  return invocation.arguments.flatMap(({ role, value }): Target[] => {
    switch (role) {
      case "url":
        return /^file:/i.test(value.text) ? [] : [createUrlTarget(value, expandsBraces)];
      case "location":
        return isUrl(value) && !/^file:/i.test(value.text) ? [createUrlTarget(value)] : [];
      case "host":
        return DNS_OPTION_PATTERN.test(value.text) ? [] : [createHostTarget(value)];
      case "remote":
        return [createGitRemoteTarget(value)].filter(({ type }) => type !== "recipient");
      case "repository":
      case "id":
        if (
          value.kind === "unknown" &&
          (role === "repository" || !/^[\w-]+\//.test(value.text)) &&
          invocation.grammar.roles.has("repository")
        )
          return [createUrlTarget(value)];
        // An account client such as `gh` connects to whichever host a full URL specifies.
        if (/^(?:https:\/\/)?github\.com\//.test(value.text)) return [];
        return isUrl(value) || (role === "repository" && /\/.*\/|:/.test(value.text)) ? [createUrlTarget(value)] : [];
      case "source":
      case "destination": {
        const host = invocation.grammar.roles.has("host") ? parseRemoteHost(value) : undefined;
        return host ? [createHostTarget(replaceValueText(value, host))] : [];
      }
      default:
        return [];
    }
  });
}

/** Returns the recipients, named git remotes and repositories that `invocation` addresses. */
export function getRecipientTargets(invocation: ParsedInvocation, cwd: string): Target[] {
  const recipients = getValuesByRole(invocation, "recipient").flatMap((value) => {
    if (value.kind !== "literal") return [createTarget("recipient", value)];
    const names = value.text.split(",").map((name) => name.trim().replace(/^[^<@]*<([^<>]+)>$/, "$1"));
    return names.filter(Boolean).map((name): Target => ({ type: "recipient", value: name }));
  });
  if (invocation.behaviour.does !== "send") return recipients;
  const explicitRemotes = getValuesByRole(invocation, "remote");
  const remotes = (
    explicitRemotes.length === 0 && invocation.grammar.roles.has("remote")
      ? [createLiteralValue("origin")]
      : explicitRemotes
  )
    .map(createGitRemoteTarget)
    .filter(({ type }) => type === "recipient")
    // A remote name such as `origin` is scoped to its repository.
    .map((remote) => ({ ...remote, kind: cwd }));
  // A record URL determines the repository, regardless of the other arguments.
  const repositories = [
    ...getValuesByRole(invocation, "repository"),
    ...getValuesByRole(invocation, "id").filter(isUrl),
  ];
  const repositoryTargets = repositories.map((value) =>
    createTarget(
      "recipient",
      replaceValueText(value, value.text.replace(/^https:\/\/github\.com\/([\w.-]+\/[\w.-]+).*/, "$1")),
    ),
  );
  return [...recipients, ...remotes, ...repositoryTargets];
}

/** Whether `invocation` addresses a repository, and leaves it to the working directory's git config to say which. */
export function usesImplicitRepository(invocation: ParsedInvocation): boolean {
  const { roles } = invocation.grammar;
  if (!roles.has("repository") && !roles.has("remote")) return false;
  const hasExplicitRepository =
    getValuesByRole(invocation, "repository").length > 0 ||
    getValuesByRole(invocation, "id").some(isUrl) ||
    getValuesByRole(invocation, "remote").some((remote) => createGitRemoteTarget(remote).type !== "recipient");
  return !hasExplicitRepository;
}

/** Returns the records that `invocation` identifies by arguments with `role`. */
export function getRecordTargets(invocation: ParsedInvocation, role: "id" | "title"): Target[] {
  const kind = invocation.behaviour.records ?? invocation.name.split(" ")[0];
  return getValuesByRole(invocation, role).map((value) => ({ ...createTarget(role, value), kind }));
}
