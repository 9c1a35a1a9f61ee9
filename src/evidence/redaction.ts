import { isHighEntropy, isSecretName } from "./secrets.ts";

/** The placeholder that is stored instead of a body or a secret. */
export const REDACTED = "…";

const URL_LIKE_PATTERN = /^(?:[a-z][a-z\d+.-]*:\/\/|[\w-]+(?:\.[\w-]+)+(?::\d+)?[/?#])/i;
const MAX_ARGUMENT_CHARS = 300;

/**
 * Returns the form of `argument` that is safe to store. Names, addresses, paths and flags are retained; prose, probable
 * secrets and URL queries are redacted. `name` is the parameter or flag that `argument` belongs to.
 */
export function redactArgument(argument: string, name = ""): string {
  if (/^-{0,2}[a-z][a-z-]{0,15}$|^\.{0,2}$/.test(argument) && !name) return argument;
  if (name && isSecretName(name)) return REDACTED;
  if (URL_LIKE_PATTERN.test(argument) && !/\s/.test(argument)) return redactUrl(argument);
  const assignment = /^(-{0,2}[\w.-]+)(=|: )(.+)$/s.exec(argument);
  if (assignment)
    return assignment[3]?.includes("=")
      ? REDACTED
      : `${assignment[1]}${assignment[2]}${redactArgument(assignment[3] ?? "", assignment[1])}`;
  if (argument.length > MAX_ARGUMENT_CHARS || /\n|\s\S+\s+\S/.test(argument.trim())) return REDACTED;
  return redactHighEntropyParts(argument);
}

export function redactUrl(url: string): string {
  const [, address = "", queryAndFragment = ""] = /^([^?#]*)(.*)$/s.exec(url) ?? [];
  const redactedAddress = redactHighEntropyParts(
    address.replace(/\/\/[^/]*@/, `//${REDACTED}@`).slice(0, MAX_ARGUMENT_CHARS),
  );
  return queryAndFragment.length > 1 ? `${redactedAddress}${queryAndFragment[0]}${REDACTED}` : redactedAddress;
}

function redactHighEntropyParts(text: string): string {
  return text.replace(/[\w+%=-]{12,}/g, (part) => (isHighEntropy(part) ? REDACTED : part));
}
