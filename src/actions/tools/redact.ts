import type { BrowserProfile } from "../../common/host-profile.ts";
import { REDACTED, redactArgument } from "../../evidence/redaction.ts";
import { isSecretName } from "../../evidence/secrets.ts";
import { isIdentifier, redactAddress, redactName, redactPath } from "../stored-forms.ts";
import { ArgumentWalker } from "./argument-walker.ts";
import type { ParsedToolCall } from "./call.ts";
import type { Condition, ConditionalEffects, Effects, Params } from "./descriptor.ts";
import { getParamMatcher, type Leaf, matchesAnyParam, matchesCondition, toArray } from "./parameters.ts";

type RoleParams = readonly (Params | true | undefined)[];
type Redactor = (text: string) => string;
/** Returns the stored form of `value`, or undefined if it has no readable role. */
type LeafRedactor = (value: string, leaf: Leaf) => string | undefined;

interface ReadableParam {
  readonly matches: (path: string) => boolean;
  readonly redact: LeafRedactor;
}

/** `id`, `job_id`, `messageIds` */
const ID_KEY_PATTERN = /(?:^|[_-])ids?$|[a-z]I[dD]s?$/;
/** `ana@corp.example`, but not the password `p@ssw0rd`. */
export const EMAIL_PATTERN: RegExp = /^[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}$/i;
/** Matches the key path of a search or of text, which is content even if it is an address. */
const CONTENT_KEY_PATTERN = /(?:query|text|value|data|input|content|message|body)$/;
/** `Enter` or `PageDown`, but not a character of a text. */
const NAMED_KEY_PATTERN = /^(?:Enter|Return|Space|Tab|Escape|Home|End|Page(?:Up|Down)|Arrow[A-Z][a-z]+)$/;

/** The parameters of `effects` that are paths, destinations, or names and ids, with the redactor of each group. */
function listRoleParams(effects: Effects): [Redactor, RoleParams][] {
  const { reads, lists, readsBelow, writes, deletes, enters, loads, shell, changes, schedules } = effects;
  const sends =
    typeof effects.sends === "string" || Array.isArray(effects.sends)
      ? { to: effects.sends as Params }
      : (effects.sends as Exclude<Effects["sends"], Params>);
  return [
    [redactPath, [reads, lists, readsBelow, writes, deletes, enters, loads, shell?.cwd, sends?.files]],
    [redactAddress, [effects.opens]],
    [redactName, [sends?.to, sends?.network, changes?.id, changes?.recipient]],
    [redactName, [effects.sessions, effects.jobs, schedules?.job]],
  ];
}

function listBrowserParams({ params, urlParams }: BrowserProfile): [Redactor, RoleParams][] {
  const atAnyDepth = (...keys: string[]): string[] => keys.map((key) => `**.${key}`);
  return [
    [redactPath, atAnyDepth(params.uploads, params.downloadPath)],
    [redactAddress, atAnyDepth(...urlParams)],
    [redactName, atAnyDepth(params.action, params.kind, params.tab, params.element)],
    [(key) => (NAMED_KEY_PATTERN.test(key) ? key : REDACTED), atAnyDepth(params.key)],
  ];
}

/** Returns a redactor that keeps the values that the patterns of `condition` name. A replay evaluates it on those. */
function createConditionRedactor({ param, is, isNot }: Condition): LeafRedactor {
  const conditions = [is, isNot].filter((pattern) => pattern !== undefined).map((pattern) => ({ param, is: pattern }));
  return (value, leaf) =>
    conditions.some((condition) => matchesCondition([leaf], condition)) ? redactName(value) : undefined;
}

function compileReadableParams(effects: ConditionalEffects, browser: BrowserProfile): ReadableParam[] {
  const { when = [], schedules } = effects;
  const conditions = [...when.map((conditional) => conditional.if), ...(schedules?.reminder?.unless ?? [])];
  const groups: [LeafRedactor, RoleParams][] = [
    ...listRoleParams(effects),
    ...(effects.browser ? listBrowserParams(browser) : []),
    ...conditions.map((condition): [LeafRedactor, RoleParams] => [
      createConditionRedactor(condition),
      [condition.param],
    ]),
  ];
  return groups.flatMap(([redact, roleParams]) =>
    roleParams
      .flatMap((params) => (params === true ? [] : toArray(params)))
      .map((param) => ({ matches: getParamMatcher(param), redact })),
  );
}

const readableParamCache = new WeakMap<ConditionalEffects, readonly ReadableParam[]>();

/** Whether `leaf`, which has no role in the descriptor's `parts`, is an id by its key or an e-mail address. */
function isIdOrAddress({ key, path, value }: Leaf, parts: readonly Effects[]): boolean {
  return (
    (ID_KEY_PATTERN.test(key) || (EMAIL_PATTERN.test(value) && !CONTENT_KEY_PATTERN.test(path))) &&
    !isSecretName(key) &&
    !parts.some(
      ({ types, shell }) =>
        matchesAnyParam(path, types?.text) ||
        matchesAnyParam(path, types?.keys) ||
        matchesAnyParam(path, shell?.env && `${shell.env}.*`),
    )
  );
}

function findStoredForm(leaf: Leaf, parts: readonly ConditionalEffects[], browser: BrowserProfile): string | undefined {
  for (const part of parts) {
    const params = readableParamCache.getOrInsertComputed(part, () => compileReadableParams(part, browser));
    for (const { matches, redact } of params) {
      const storedForm = matches(leaf.path) ? redact(leaf.value, leaf) : undefined;
      if (storedForm !== undefined) return storedForm;
    }
  }
  return isIdOrAddress(leaf, parts) ? redactName(leaf.value) : undefined;
}

/** Adds to `call.storedForms` the arguments that have a readable role in `parts`. `actionParam` names the action. */
export function markDescribedParams(
  parts: readonly ConditionalEffects[],
  actionParam: string | undefined,
  bodyParams: readonly string[],
  { leaves, storedForms, location }: ParsedToolCall,
): void {
  for (const leaf of leaves) {
    const { path, value } = leaf;
    if (storedForms.has(value)) continue;
    const storedForm = matchesAnyParam(path, actionParam)
      ? redactName(value)
      : findStoredForm(leaf, parts, location.profile.browser);
    if (storedForm !== undefined && !matchesAnyParam(path, bodyParams)) storedForms.set(value, storedForm);
  }
}

/** Returns a copy of `params` in which each value is replaced by its entry in `storedForms`, or else by `REDACTED`. */
export function redactToolParams(params: unknown, storedForms: ReadonlyMap<string, string>): unknown {
  const walker = new ArgumentWalker<undefined>({
    enterKey: () => undefined,
    mapKey: (key) => (isIdentifier(key) ? redactArgument(key) : REDACTED),
    mapScalar(value) {
      if (value === null || value === undefined || value === "" || typeof value === "boolean") return value;
      const text = typeof value === "string" || typeof value === "number" ? String(value) : undefined;
      const storedForm = (text === undefined ? undefined : storedForms.get(text)) ?? REDACTED;
      return storedForm === text ? value : storedForm;
    },
  });
  return walker.mapValue(params, undefined);
}
