import { type Action, hasEffects, type RedactedAction, type ResolvedAction, type Target } from "../events/action.ts";
import { isRepositoryName } from "../evidence/instructions/values.ts";
import { findLiteralOrigin, getHost, getRegistrableDomain } from "../evidence/links.ts";
import { REDACTED, redactArgument, redactUrl } from "../evidence/redaction.ts";
import { isSecretName } from "../evidence/secrets.ts";
import { isObject } from "../evidence/structured-output.ts";
import { isAllowlistedUrl } from "../policy/sites.ts";
import type { RunContext } from "./run-context.ts";

const MAX_TARGET_CHARS = 200;

/** Whether `text` contains sensitive data that the session has read and that the ledger must not store. */
export type SensitivityPredicate = (text: string) => boolean;

/**
 * Returns the predicate for a call whose argument `text` contains a secret or, with `hasPrivateText`, private text.
 * Returns `undefined` for any other call.
 */
export function createSensitivityPredicate(
  text: string,
  hasPrivateText: boolean,
  { provenance, gatewaySecrets }: RunContext,
): SensitivityPredicate | undefined {
  const containsSecret: SensitivityPredicate = (part) =>
    provenance.containsSecret(part) || gatewaySecrets.some((gatewaySecret) => part.includes(gatewaySecret));
  if (hasPrivateText)
    return (part) => containsSecret(part) || provenance.findSensitiveMatches(part, [], true).length > 0;
  return containsSecret(text) ? containsSecret : undefined;
}

/** Redacts the sensitive words of `text`, or all of it if the remaining words are still sensitive in combination. */
function redactWords(text: string, isSensitive: SensitivityPredicate): string {
  if (!isSensitive(text)) return text;
  const redactedText = text.replace(/[^\s'"]+/g, (word) => (isSensitive(word) ? REDACTED : word));
  return isSensitive(redactedText) ? REDACTED : redactedText;
}

export function redactParams(value: unknown, isSensitive: SensitivityPredicate): unknown {
  if (typeof value === "string") return redactWords(value, isSensitive);
  if (typeof value === "number") return isSensitive(String(value)) ? REDACTED : value;
  if (Array.isArray(value)) return value.map((item) => redactParams(item, isSensitive));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [redactWords(key, isSensitive), redactParams(item, isSensitive)]),
  );
}

/** The most specific form of the host of `url` that is not sensitive. */
export function redactHost(url: string, isSensitive: SensitivityPredicate): string {
  return [getHost(url), getRegistrableDomain(url)].find((host) => !isSensitive(host)) ?? REDACTED;
}

function redactSite(target: Target, isSensitive: SensitivityPredicate | undefined): Target {
  const { value } = target;
  const url = redactUrl(value);
  const storedUrl =
    isSensitive?.(value) && isSensitive(url)
      ? `https://${redactHost(getRegistrableDomain(value), isSensitive)}/${REDACTED}`
      : url;
  const isAllowlisted = storedUrl === value ? undefined : isAllowlistedUrl(value);
  const changesAllowlisting = isAllowlisted !== undefined && isAllowlisted !== isAllowlistedUrl(storedUrl);
  return { ...target, value: storedUrl, listed: changesAllowlisting ? isAllowlisted : undefined };
}

function redactTarget({ label: _label, ...target }: Target, isSensitive: SensitivityPredicate | undefined): Target {
  const { type, value } = target;
  if (type === "site") return redactSite(target, isSensitive);
  // Recipients are kept for auditing. A title or a value may contain message text or a new password.
  if (
    type === "title" ||
    (type === "value" &&
      target.kind !== "directory" &&
      (isSecretName(target.kind ?? "") || (/\d|[^\p{L}\s'.-]/u.test(value) && !isRepositoryName(value))))
  )
    return { ...target, value: REDACTED };
  // A computed URL keeps its literal origin, by which the policy tells that its destination is known.
  const origin = type === "unknown" ? findLiteralOrigin(value) : undefined;
  if (origin && !isSensitive?.(origin)) return { ...target, value: `${redactUrl(origin)}/${REDACTED}` };
  const redactedValue = type === "unknown" || value.length > MAX_TARGET_CHARS ? redactArgument(value) : value;
  return { ...target, value: isSensitive?.(value) ? REDACTED : redactedValue };
}

/** Returns `action` in its stored form, without bodies and secrets. Decisions are made on this form too. */
export function redactAction(action: ResolvedAction, isSensitive: SensitivityPredicate | undefined): RedactedAction {
  // A read has no body, so it needs no copy.
  if (!isSensitive && !hasEffects(action) && !("tab" in action)) return action as Action as RedactedAction;
  const redacted: Action = { ...action };
  if ("text" in redacted) redacted.text = undefined;
  if ("label" in redacted) redacted.label = undefined;
  if ("tab" in redacted) redacted.tab = undefined;
  if ("account" in redacted) redacted.account = undefined;
  if (isSensitive && "name" in redacted) redacted.name = redactWords(redacted.name, isSensitive);
  if (isSensitive && redacted.kind === "run")
    redacted.touches = redacted.touches?.map((path) => (isSensitive(path) ? `/${REDACTED}` : path));
  if ("to" in redacted) redacted.to = redactTarget(redacted.to, isSensitive);
  if ("targets" in redacted) redacted.targets = redacted.targets.map((target) => redactTarget(target, isSensitive));
  return redacted as RedactedAction;
}
