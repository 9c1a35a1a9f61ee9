import { normalizeRecipient } from "../../../evidence/recipients.ts";
import { isSecretName } from "../../../evidence/secrets.ts";
import { redactAddress, redactName, redactPath } from "../../stored-forms.ts";
import { formatCallName, type ParsedToolCall } from "../call.ts";
import { isWebUrl } from "../path-actions.ts";
import { EMAIL_PATTERN } from "../redact.ts";
import type { InferredArgument, InferredRole } from "./roles.ts";
import { containsAnyWord } from "./tool-name.ts";
import * as V from "./vocabulary.ts";

const REDACTOR_BY_ROLE: Partial<Record<InferredRole, (text: string) => string>> = {
  link: redactAddress,
  callback: redactAddress,
  path: redactPath,
  recipient: redactName,
  id: redactName,
  container: redactName,
};

/** `41`, `#41` or `SHOP-41`, but not the number of a card or the key of a licence. */
const RECORD_NUMBER_PATTERN = /^(?:#|[A-Z][A-Z\d]{1,9}-)?\d{1,6}$/;

function isUnambiguousAddress(value: string): boolean {
  return !value.includes("@") || EMAIL_PATTERN.test(normalizeRecipient(value));
}

/** Whether the parameter's name, or a syntax that nothing else has, confirms the inferred role of `argument`. */
function isRoleKnown({ role, words, value }: InferredArgument): boolean {
  const head = words.at(-1) ?? "";
  const isSecret = isSecretName((head === "key" ? words.slice(0, -1) : words).join("_"));
  switch (role) {
    case "id":
      return !isSecret && (!/^(?:key|number|num|no)$/.test(head) || RECORD_NUMBER_PATTERN.test(value));
    case "recipient":
      return !isSecret && (containsAnyWord(words, V.RECIPIENT_WORDS) || isUnambiguousAddress(value));
    case "container":
      return !isSecret && !V.AMBIGUOUS_PATH_WORDS.has(head);
    case "path":
      return V.PATH_WORDS.has(head) || !(isSecret || /\s/.test(value));
    default:
      return isWebUrl(value) || !isSecret;
  }
}

/** Adds each of `args` to `call.storedForms` if its role is readable and known, and else to `call.guessedValues`. */
export function markInferredArguments(
  args: readonly InferredArgument[],
  action: string | undefined,
  { storedForms, guessedValues }: ParsedToolCall,
): void {
  for (const argument of args) {
    const { role, value, leaf } = argument;
    const redact = REDACTOR_BY_ROLE[role];
    if (redact && isRoleKnown(argument)) storedForms.set(leaf.value, redact(leaf.value));
    else guessedValues.add(value);
  }
  if (action) storedForms.set(action, formatCallName("", action).trim());
  for (const value of storedForms.keys()) guessedValues.delete(value.trim());
}
