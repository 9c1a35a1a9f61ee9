import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import { createGitRemoteTarget } from "./destinations.ts";
import { type AbstractValue, createLiteralValue } from "./value.ts";

function markDiscarding(invocation: ParsedInvocation): ParsedInvocation {
  return { ...invocation, behaviour: { ...invocation.behaviour, discards: true } };
}

/** Matches what git-check-ref-format rejects in a ref name, so that git can only parse the word as a pathspec. */
const PATHSPEC_ONLY_PATTERN = /^[.:/]|\/\.|[*?[\\\s]|\/$/;

/** `git checkout` with paths overwrites their uncommitted changes. A single operand may be a branch or a path. */
export function classifyCheckout(invocation: ParsedInvocation, args: readonly AbstractValue[]): ParsedInvocation {
  const [first, ...others] = getValuesByRole(invocation, "pathspec");
  if (!first) return invocation;
  const hasSeparator = args.slice(0, -1).some(({ text }) => text === "--");
  if (hasSeparator || others.length > 0 || first.kind !== "literal" || PATHSPEC_ONLY_PATTERN.test(first.text))
    return markDiscarding(invocation);
  invocation.arguments.push({ role: "ambiguous-ref", value: first });
  return invocation;
}

/** A refspec that starts with `+` forces an update of its destination, and one that starts with `:` deletes it. */
export function classifyRefspecs(invocation: ParsedInvocation): ParsedInvocation {
  const isPush = invocation.behaviour.does === "send";
  // A fetch with no destination, or with a remote-tracking ref as its destination, overwrites no local branch.
  const isForced = invocation.flags.some((flag) => flag === "-f" || flag === "--force");
  const fetchPattern = isForced ? /^[^:]*:(?!refs\/remotes\/|\/\/)./ : /^\+[^:]*:(?!refs\/remotes\/)./;
  const destructivePattern = isPush ? /^(?:\+|:.)/ : fetchPattern;
  const isDestructive = getValuesByRole(invocation, "value", "remote").some(
    ({ kind, text }) => destructivePattern.test(text) || (isPush && kind !== "literal" && !/^\w/.test(text)),
  );
  return isDestructive ? markDiscarding(invocation) : invocation;
}

/** `fix/login` or `add-tests`. A default branch, a deployment branch or a tag seldom has such a name. */
const TOPIC_BRANCH_PATTERN =
  /^(?!(?:refs|heads|tags|origin|main|master|trunk|dev|develop|release|prod|production|stable|staging|deploy|gh)s?[/-])[a-z]+[/-][a-z\d][\w/-]*$/i;

/** Whether the push `invocation` names its refspecs, and each matches `TOPIC_BRANCH_PATTERN`. */
export function pushesTopicBranches(invocation: ParsedInvocation): boolean {
  const refspecs = getValuesByRole(invocation, "value");
  return (
    refspecs.length > 0 &&
    refspecs.every(({ kind, text }) => kind === "literal" && TOPIC_BRANCH_PATTERN.test(text)) &&
    !invocation.flags.some((flag) => flag.endsWith("tags"))
  );
}

function getDefaultGitConfigPath({ flags }: ParsedInvocation): string {
  if (flags.some((flag) => flag.startsWith("--global"))) return "~/.gitconfig";
  return flags.some((flag) => flag.startsWith("--system")) ? "/etc/gitconfig" : ".git/config";
}

/** Matches config keys that cannot name a program, a file or a host, and that disable no safety check. */
const HARMLESS_KEY_PATTERN =
  /^(?:user\.(?:name|email|useconfigonly)|(?:author|committer)\.(?:name|email)|init\.defaultbranch|pull\.(?:rebase|ff)|push\.(?:autosetupremote|followtags)|fetch\.prune|core\.(?:autocrlf|safecrlf|eol|filemode|quotepath|longpaths|abbrev|whitespace)|(?:advice|color|column)\.[a-z.]+|rebase\.auto(?:stash|squash)|merge\.(?:conflictstyle|ff)|diff\.(?:algorithm|renames|colormoved)|rerere\.enabled|log\.(?:date|decorate)|(?:branch|tag)\.sort|commit\.verbose|status\.(?:short|branch))$/i;
/** Matches the flags with which `git config` still writes one key of the repository's or the user's config. */
const KEY_WRITE_FLAG_PATTERN = /^--(?:global|local|add|unset|unset-all|replace-all|bool)$/;

/** Returns the key that `git config` sets or unsets, if that is all that it does and the key is harmless. */
function findHarmlessKey(invocation: ParsedInvocation, operands: readonly AbstractValue[]): AbstractValue | undefined {
  const key = /^(?:set|unset)$/.test(operands[0]?.text ?? "") ? operands[1] : operands[0];
  const isKeyWrite =
    !invocation.isUncertain &&
    operands.every(({ kind, text }) => kind === "literal" && !/[\r\n]/.test(text)) &&
    invocation.flags.every((flag) => KEY_WRITE_FLAG_PATTERN.test(flag));
  return isKeyWrite && key && HARMLESS_KEY_PATTERN.test(key.text) ? key : undefined;
}

/** With one operand, `git config` reads that key. With more, it writes. A flag after the key is an operand to git. */
export function classifyGitConfig(invocation: ParsedInvocation, args: readonly AbstractValue[]): ParsedInvocation {
  const operands = invocation.arguments.filter(({ role, flag }) => role === "value" && !flag).map(({ value }) => value);
  const [firstOperand] = operands;
  const operandIndex = firstOperand ? args.indexOf(firstOperand) : args.length;
  const argumentValues = new Set(invocation.arguments.map(({ value }) => value));
  const hasLeadingFlag = (pattern: RegExp): boolean =>
    args.slice(0, operandIndex).some((word) => pattern.test(word.text) && !argumentValues.has(word));
  const isRead = hasLeadingFlag(/^(?:--get|--list$|-l$)/) || /^(?:get|list)$/.test(firstOperand?.text ?? "");
  const isWrite =
    hasLeadingFlag(/^--(?:unset|add|re)/) ||
    firstOperand?.text === "edit" ||
    (!isRead && operandIndex < args.length - 1);
  const harmlessKey = isWrite ? findHarmlessKey(invocation, operands) : undefined;
  if (harmlessKey) {
    invocation.arguments.push({ role: "setting", value: harmlessKey });
    return { ...invocation, behaviour: { ...invocation.behaviour, does: "change" } };
  }
  const explicitFiles = getValuesByRole(invocation, "read");
  const files = explicitFiles.length > 0 ? explicitFiles : [createLiteralValue(getDefaultGitConfigPath(invocation))];
  for (const value of files) invocation.arguments.push({ role: isWrite ? "write" : "read", value });
  return invocation;
}

/** A remote that is not a network URL can name a helper program or a local repository with hooks. */
export function classifyGitRemote(invocation: ParsedInvocation): ParsedInvocation {
  const urls = getValuesByRole(invocation, "remote-url");
  if (invocation.isUncertain || urls.some((url) => createGitRemoteTarget(url).type !== "site"))
    invocation.arguments.push({ role: "write", value: createLiteralValue(".git/config") });
  return invocation;
}
