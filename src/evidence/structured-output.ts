import { FAILSAFE_SCHEMA, load } from "js-yaml";
import { LIMITS } from "../common/limits.ts";

export interface TitledRecord {
  readonly id: string;
  readonly title: string;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Parses `text` as JSON or, if `allowsYaml`, as YAML. Returns `undefined` if it is neither. */
export function parseResult(text: string, allowsYaml: boolean): object | undefined {
  try {
    if (/^\s*[[{]/.test(text)) return JSON.parse(text);
    if (!allowsYaml || text.length > LIMITS.recordChars || !/^(?:- )?[\w-]+:\s/.test(text)) return undefined;
    const value = load(text, { schema: FAILSAFE_SCHEMA });
    return typeof value === "object" && value ? value : undefined;
  } catch {
    // A syntax error, or a stack overflow on deep nesting, means that `text` is treated as plain text.
    return undefined;
  }
}

const PLAIN_KEY_PATTERN = /^[a-z_$-]{1,24}\d?$/i;

/** Whether `key` is an ordinary identifier. Any other key, such as a header name or an address, is treated as data. */
export function isPlainKey(key: string): boolean {
  return PLAIN_KEY_PATTERN.test(key);
}

/** Calls `visit` with every scalar in `root` and its key. Returns false if `limit` or the depth limit was exceeded. */
export function visitScalars(
  root: unknown,
  visit: (scalar: string, key: string) => void,
  limit: number = LIMITS.argumentValues,
): boolean {
  let remainingValues = limit;
  const walk = (value: unknown, key: string, depth: number): boolean => {
    if (--remainingValues < 0 || depth > LIMITS.argumentDepth) return false;
    if (Array.isArray(value)) return value.every((item) => walk(item, key, depth + 1));
    if (isObject(value))
      return Object.keys(value).every(
        (name) => (isPlainKey(name) || walk(name, key, depth + 1)) && walk(value[name], name, depth + 1),
      );
    visit(value === null || value === undefined ? "" : String(value), key);
    return true;
  };
  return walk(root, "", 0);
}

const MAX_FLATTENED_CHARS = 2 * LIMITS.textChars;

/** Formats `value` as unescaped `key: value` lines. Returns `undefined` if it exceeds a size or depth limit. */
export function flattenToLines(value: unknown): string | undefined {
  let text = "";
  const isComplete = visitScalars(value, (scalar, key) => {
    if (text.length <= MAX_FLATTENED_CHARS) text += key ? `${key}: ${scalar}\n` : `${scalar}\n`;
  });
  return isComplete && text.length <= MAX_FLATTENED_CHARS ? text : undefined;
}

const ID_KEY_PATTERN = /^_?(?:id_?|u?uid|identifier|key|number)$|^[a-z]+(?:_id|Id)$/;
const TITLE_KEY_PATTERN = /^(?:title|subject|summary|name|file_?name|(?:display|friendly)_?name|label)$/i;
const MAX_WRAPPER_DEPTH = 3;

function getRecordId(record: Record<string, unknown>): string | undefined {
  const keys = Object.keys(record).filter(
    (name) => ID_KEY_PATTERN.test(name) && /^(?:string|number)$/.test(typeof record[name]),
  );
  const key = keys.find((name) => /^_?id_?$/.test(name)) ?? (keys.length === 1 ? keys[0] : undefined);
  return key && String(record[key]);
}

/**
 * Returns the records in `value`, descending through wrappers such as `{"events": [...]}`. It never descends into a
 * record or parses its strings, so a record's author cannot forge another record.
 */
export function extractRecords(value: unknown, remainingDepth = MAX_WRAPPER_DEPTH): Record<string, unknown>[] {
  if (Array.isArray(value)) return value.filter(isObject);
  if (!isObject(value)) return [];
  if (getRecordId(value) !== undefined || remainingDepth === 0) return [value];
  const children = Object.values(value).filter((item) => (Array.isArray(item) ? item.some(isObject) : isObject(item)));
  const hasContentField = Object.keys(value).some(
    (name) => TITLE_KEY_PATTERN.test(name) || /^(?:body|content|text)$/.test(name),
  );
  return children.length === 1 && !hasContentField ? extractRecords(children[0], remainingDepth - 1) : [value];
}

export function getIdAndTitle(record: Record<string, unknown>): TitledRecord | undefined {
  const id = getRecordId(record);
  const key = Object.keys(record).find((name) => TITLE_KEY_PATTERN.test(name) && typeof record[name] === "string");
  return id === undefined ? undefined : { id, title: key ? String(record[key]) : "" };
}
