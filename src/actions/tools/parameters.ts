import { LIMITS } from "../../common/limits.ts";
import { isPlainKey, parseResult } from "../../evidence/structured-output.ts";
import { ArgumentWalker } from "./argument-walker.ts";
import type { Condition, Params } from "./descriptor.ts";

/** One scalar in a call's arguments. */
export interface Leaf {
  /** Its key path: the normalized keys, joined by dots. */
  readonly path: string;
  /** Its own key and its parent's key, not normalized. */
  readonly key: string;
  readonly parent: string;
  readonly value: string;
  readonly type: "string" | "number" | "boolean";
  /** It is part of JSON embedded in a string, which the tool may or may not parse. */
  readonly isEmbedded: boolean;
  /** The number of objects and arrays that contain it; 1 for a top-level parameter. */
  readonly depth: number;
}

export interface ParsedArguments {
  readonly leaves: Leaf[];
  /** Every scalar, and every key that is not a plain identifier: all text that the call can transmit. */
  readonly strings: string[];
  /** What exceeded a limit: the count or depth of the arguments, their length, or the JSON embedded in them. */
  readonly overflow?: "arguments" | "characters" | "embedded";
}

/** Hosts accept `session_key` for `sessionKey`, and repair padded keys, so every such spelling counts. */
export function normalizeKey(key: string): string {
  return /^[a-z]*$/.test(key) ? key : key.toLowerCase().replace(/[\s_-]/g, "");
}

export function joinKeyPath(path: string, key: string): string {
  return path ? `${path}.${normalizeKey(key)}` : normalizeKey(key);
}

const UNPARSED_KEY_PATTERN = /(?:content|text)$/;

/** Flattens `params` into its scalars, including those of JSON that is embedded in a string. */
export function parseArguments(params: unknown): ParsedArguments {
  const leaves: Leaf[] = [];
  const strings: string[] = [];
  const walker = new ArgumentWalker<Omit<Leaf, "value" | "type" | "depth">>({
    enterKey({ path, key: parent, isEmbedded }, key) {
      if (!isEmbedded && !isPlainKey(key)) strings.push(key);
      return { path: joinKeyPath(path, key), key, parent, isEmbedded };
    },
    mapScalar(value, { path, key, parent, isEmbedded }, depth) {
      const type = typeof value;
      if (type !== "string" && type !== "number" && type !== "boolean") return;
      leaves.push({ path, key, parent, isEmbedded, depth, value: String(value), type });
      if (!isEmbedded) strings.push(String(value));
    },
  });
  walker.mapValue(params, { path: "", key: "", parent: "", isEmbedded: false });
  if (walker.hasOverflowed) return { leaves, strings, overflow: "arguments" };
  if (strings.reduce((sum, { length }) => sum + length, 0) > LIMITS.argumentChars)
    return { leaves, strings, overflow: "characters" };
  // Embedded JSON is parsed last, so that it cannot exhaust the budget before an argument that the tool certainly
  // receives.
  for (const leaf of leaves) {
    const embeddedJson = !UNPARSED_KEY_PATTERN.test(leaf.path) && parseResult(leaf.value, false);
    if (embeddedJson) walker.mapValue(embeddedJson, { ...leaf, isEmbedded: true });
    if (walker.hasOverflowed) return { leaves, strings, overflow: "embedded" };
  }
  return { leaves, strings };
}

/** Memoizes `compile`. The cache is unbounded because its keys come from descriptors, which are few and fixed. */
function memoizeCompiler<Result>(compile: (source: string) => Result): (source: string) => Result {
  const cache = new Map<string, Result>();
  return (source) => cache.getOrInsertComputed(source, compile);
}

export const getParamMatcher: (param: string) => (path: string) => boolean = memoizeCompiler(
  (param): ((path: string) => boolean) => {
    const keyPath = normalizeKey(param.replace(/^\*\*\.|\.\*$/g, ""));
    const [matchesAnyDepth, matchesDescendants] = [param.startsWith("**."), param.endsWith(".*")];
    if (matchesAnyDepth && matchesDescendants) return (path) => `.${path}.`.includes(`.${keyPath}.`);
    if (matchesAnyDepth) return (path) => path === keyPath || path.endsWith(`.${keyPath}`);
    return matchesDescendants
      ? (path) => path === keyPath || path.startsWith(`${keyPath}.`)
      : (path) => path === keyPath;
  },
);

const getConditionPattern = memoizeCompiler((source) => new RegExp(`^(?:${source})$`, "is"));

export function toArray(params: Params | undefined): readonly string[] {
  return typeof params === "string" ? [params] : (params ?? []);
}

export function matchesAnyParam(path: string, params: Params | undefined): boolean {
  return toArray(params).some((param) => getParamMatcher(param)(path));
}

/** Returns the leaves that match `params`, in the order of `params`. */
export function selectLeaves(leaves: readonly Leaf[], params: Params | undefined): Leaf[] {
  const selected: Leaf[] = [];
  for (const param of toArray(params)) {
    const matches = getParamMatcher(param);
    for (const leaf of leaves) if (matches(leaf.path)) selected.push(leaf);
  }
  return selected;
}

/** Returns the distinct non-blank values of `params`, untrimmed. */
export function getParamValues(leaves: readonly Leaf[], params: Params | undefined): string[] {
  if (!params) return [];
  const values = selectLeaves(leaves, params).map((leaf) => leaf.value);
  return (values.length > 1 ? [...new Set(values)] : values).filter((value) => value.trim());
}

/**
 * Returns the first non-blank value of `params` whose key is spelled exactly and is not in embedded JSON. The tool may
 * ignore any other value, which therefore must not mask the tool's default behaviour.
 */
export function getExplicitValue(leaves: readonly Leaf[], params: Params | undefined): string | undefined {
  for (const param of toArray(params)) {
    const hasExactKey = ({ key }: Leaf): boolean => param.endsWith("*") || `.${param}`.endsWith(`.${key}`);
    const explicitLeaf = selectLeaves(leaves, param).find(
      (leaf) => !leaf.isEmbedded && hasExactKey(leaf) && leaf.value.trim(),
    );
    if (explicitLeaf) return explicitLeaf.value.trim();
  }
  return undefined;
}

/** Returns the trimmed values of `params`, plus `defaultValue` unless `getExplicitValue` finds a value. */
export function getValuesOrDefault(
  leaves: readonly Leaf[],
  params: Params | undefined,
  defaultValue: string,
): string[] {
  const values = getParamValues(leaves, params).map((value) => value.trim());
  return getExplicitValue(leaves, params) ? values : [...values, defaultValue];
}

export function matchesCondition(leaves: readonly Leaf[], { param, is, isNot }: Condition): boolean {
  return selectLeaves(leaves, param).some((leaf) => {
    const value = leaf.value.trim();
    if (!value || (leaf.type === "boolean" && value === "false")) return false;
    return (
      (is === undefined || getConditionPattern(is).test(value)) &&
      (isNot === undefined || !getConditionPattern(isNot).test(value))
    );
  });
}
