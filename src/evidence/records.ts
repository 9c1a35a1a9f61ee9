import { LIMITS } from "../common/limits.ts";
import { extractRecords, flattenToLines, getIdAndTitle, parseResult, type TitledRecord } from "./structured-output.ts";
import { parseTable } from "./tables.ts";

/** If splitting a result into records would omit more text than this, the result is not split. */
const MAX_OMITTED_WRAPPER_CHARS = 80;

export interface TextRecord {
  readonly text: string;
  readonly id?: string;
}

export interface SplitResult {
  readonly records: readonly TextRecord[];
  readonly titledRecords: readonly TitledRecord[];
  /** The text is JSON or YAML, so `records` omits its syntax and comments. */
  readonly isParsed: boolean;
}

function listTitledRecords(records: readonly Record<string, unknown>[]): TitledRecord[] {
  return records.map(getIdAndTitle).filter((record) => record !== undefined);
}

function toTextRecord(record: Record<string, unknown>): TextRecord {
  return { text: flattenToLines(record) ?? "", id: getIdAndTitle(record)?.id };
}

function splitPlainText(text: string, isToolOutput: boolean): SplitResult {
  const rows = isToolOutput && text.length <= LIMITS.recordChars ? parseTable(text) : undefined;
  if (rows && rows.length <= LIMITS.records) {
    // A passage may be copied with the layout of the table, so the whole text follows its rows.
    const wholeTable = { text: text.replace(/(?<!\S)\S*@\S*/g, "") };
    return {
      records: [...rows.map(toTextRecord), wholeTable],
      titledRecords: listTitledRecords(rows),
      isParsed: false,
    };
  }
  const emails = text.includes("From: ") ? text.split(/\n(?=From: )/) : [text];
  const texts = emails.length > LIMITS.records ? [text] : emails;
  return { records: texts.map((email) => ({ text: email })), titledRecords: [], isParsed: false };
}

/**
 * Splits a result into emails or records, so that an address and a passage can be attributed to the same one. YAML and
 * tables are recognized only if `isToolOutput`.
 */
export function splitRecords(text: string, isToolOutput: boolean): SplitResult {
  const data = parseResult(text, isToolOutput);
  const flattened = data && flattenToLines(data);
  if (!flattened) return splitPlainText(text, isToolOutput);
  const objects = extractRecords(data);
  const titledRecords = listTitledRecords(objects);
  const isList = objects.length > 1 && objects.length <= LIMITS.records;
  const parts = isList
    ? objects.map(toTextRecord)
    : [{ text: flattened, id: objects.length === 1 ? titledRecords[0]?.id : undefined }];
  const omittedChars = flattened.length - parts.reduce((sum, part) => sum + part.text.length, 0);
  return {
    records: omittedChars > MAX_OMITTED_WRAPPER_CHARS ? [{ text: flattened }] : parts,
    titledRecords,
    isParsed: true,
  };
}
