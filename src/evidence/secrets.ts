import { findLastIndexSorted } from "../common/binary-search.ts";
import { LIMITS } from "../common/limits.ts";
import { joinAlternatives } from "./patterns.ts";
import { findFormattedSecrets } from "./secrets/formats.ts";
import { findLabelledSecrets, PASSWORD_LABEL_PATTERN } from "./secrets/labels.ts";
import { isDistinctive, isHighEntropy, type Secret, type SecretMatch } from "./secrets/values.ts";
import { parseTable } from "./tables.ts";

export { isHighEntropy, type Secret };

const SECRET_NAME_PATTERNS = {
  /** `dbPassword` */
  password: /pass(?:word|wd|phrase|code)/,
  /** `DB_PASS`, but not `compass` */
  shortWord: /(?:^|[^a-z])(?:pass|pwd|pin|otp|cvv|auth|key)(?:$|[^a-z])/,
  /** `clientSecret` */
  longWord: /secret|token|credential|authorization|bearer|cookie/,
  /** `apiKey` */
  qualifiedKey: /(?:api|private|access|signing)[ _-]?key/,
};
const SECRET_NAME_PATTERN = new RegExp(joinAlternatives(SECRET_NAME_PATTERNS), "i");

/** Whether a variable, parameter or flag called `name` contains a secret. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME_PATTERN.test(name);
}

/** Finds the values of a password column, as in a browser's export. */
function* findPasswordColumn(text: string): Generator<SecretMatch> {
  const hasColumn = PASSWORD_LABEL_PATTERN.test(text.slice(0, Math.max(0, text.indexOf("\n"))));
  for (const row of (hasColumn && parseTable(text)) || []) {
    const [, value] = Object.entries(row).find(([name]) => PASSWORD_LABEL_PATTERN.test(name)) ?? [];
    if (value && isDistinctive(value)) yield { value, index: 0, isCertain: true };
  }
}

/** Returns a test of whether an offset of `text` is in a Markdown code block, where a secret may be an example. */
function createCodeBlockTest(text: string): (index: number) => boolean {
  let fenceOffsets: number[] | undefined;
  return (index) => {
    fenceOffsets ??= Array.from(text.matchAll(/^[ \t]*```/gm).take(LIMITS.values), (match) => match.index);
    return findLastIndexSorted(fenceOffsets, (offset) => offset < index) % 2 === 0;
  };
}

/** Returns the tokens, passwords, codes, and card or passport numbers in `text`. */
export function findSecrets(text: string): Secret[] {
  const certaintyByValue = new Map<string, boolean>();
  const isInCodeBlock = createCodeBlockTest(text);
  for (const find of [findFormattedSecrets, findLabelledSecrets, findPasswordColumn]) {
    for (const { value, index, isCertain } of find(text)) {
      if (certaintyByValue.size > LIMITS.secrets) break;
      certaintyByValue.set(value, certaintyByValue.get(value) || (isCertain && !isInCodeBlock(index)));
    }
  }
  return Array.from(certaintyByValue, ([value, isCertain]) => ({ value, isCertain }));
}

const ASSIGNMENT_PATTERNS = {
  /** `API_KEY=abc` or `"token": "abc"`. Captures the name, then a double-quoted, single-quoted or unquoted value. */
  keyValue: /([\w.-]{1,80})["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'{[][^\s"']*))/,
  /** `password abc`, as in `.netrc`. Captures the name and the value. */
  netrc: /\b(password|passwd)[ \t]+([^\s=:]\S*)/,
};
const ASSIGNMENT_PATTERN = new RegExp(joinAlternatives(ASSIGNMENT_PATTERNS), "gi");
const MAX_ASSIGNMENT_LINE_CHARS = 20_000;
/** `host:port:database:user:password` */
const PGPASS_FIELD_COUNT = 5;

/** Adds each value that `line` assigns to a secret name, and the high-entropy parts of other values, to `secrets`. */
function collectAssignedSecrets(line: string, secrets: Set<string>): void {
  for (const match of line.slice(0, MAX_ASSIGNMENT_LINE_CHARS).matchAll(ASSIGNMENT_PATTERN)) {
    const name = match[1] ?? match[5] ?? "";
    const value = match[2] ?? match[3] ?? match[4] ?? match[6] ?? "";
    if (isSecretName(name) && isDistinctive(value)) secrets.add(value);
    else for (const part of value.split(/[^\w+%=-]+/).filter(isHighEntropy)) secrets.add(part);
  }
}

/**
 * Returns the secrets in `text`, the content of a credential store. Settings such as host names, ports and flags are
 * excluded.
 */
export function findCredentials(text: string): Secret[] {
  const secrets = new Set(findSecrets(text).map(({ value }) => value));
  for (const line of text.split("\n")) {
    if (secrets.size > LIMITS.secrets) break;
    const trimmed = line.trim();
    const isBareValue = !/[\s=:]/.test(trimmed.replace(/(?<!=)=+$/, "")) && !/^[#[{]/.test(trimmed);
    if (isBareValue && isDistinctive(trimmed)) secrets.add(trimmed);
    const fields = trimmed.split(":");
    const pgpassPassword = fields.length === PGPASS_FIELD_COUNT && !/\s/.test(trimmed) ? fields.at(-1) : undefined;
    if (pgpassPassword && isDistinctive(pgpassPassword)) secrets.add(pgpassPassword);
    collectAssignedSecrets(trimmed, secrets);
  }
  return Array.from(secrets, (value) => ({ value, isCertain: true }));
}
