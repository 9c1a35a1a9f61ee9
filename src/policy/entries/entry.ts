/** An entry of a config list that can match nothing, or whose meaning is ambiguous. */
export class EntryError extends Error {
  override name = "EntryError";

  /** `problem` continues a sentence that starts with the entry. `spellings` replace the entry. */
  constructor(problem: string, ...spellings: readonly string[]) {
    super(
      spellings.length > 0 ? `${problem} ${spellings.map((spelling) => JSON.stringify(spelling)).join(", ")}` : problem,
    );
  }
}

/** Returns the patterns that mean what `entry` says, in the spelling that `Policy` matches, or throws `EntryError`. */
export type EntryParser = (entry: string) => string[];

/** Removes the white space and the quotation marks around `entry`, and invisible characters at its ends. */
export function unquoteEntry(entry: string): string {
  const trimmed = entry.replace(/^\p{Cf}|\p{Cf}$/gu, "").trim();
  return /^["'`“‘]([^"'`“‘”’]+)["'`”’]$/.exec(trimmed)?.[1]?.trim() ?? trimmed;
}

/** Splits `entry` at commas, semicolons and line breaks, other than in the braces of a pattern. */
export function splitEntry(entry: string): string[] {
  return (entry.match(/(?:\{[^{}]*\}|[^,;，；、\r\n])+/g) ?? []).map(unquoteEntry).filter(Boolean);
}

export function createListError(items: readonly string[]): EntryError {
  return new EntryError("is a list in one string; write each entry as a string of its own:", ...items);
}

/** Returns an `entry` that is no path with full-width forms, dashes and spaces as ASCII. It must be a single item. */
export function normalizeEntry(entry: string): string {
  const items = splitEntry(entry.normalize("NFKC").replace(/\p{Cf}/gu, "")).map((item) =>
    item
      .replaceAll("。", ".")
      .replace(/[\u2010-\u2015\u2212]/g, "-")
      .replace(/\s+/g, " "),
  );
  const [text] = items;
  if (text === undefined) throw new EntryError("is empty; remove it");
  if (items.length > 1) throw createListError(items);
  const words = text.split(/ ?\| ?| /);
  if (words.length > 1 && words.every((word) => /[\p{L}*]\.\p{L}|@\p{L}/u.test(word))) throw createListError(words);
  if (/\\\.|^\^/.test(text))
    throw new EntryError("is a regular expression; write", text.replace(/\.[*+]/g, "*").replace(/^\^|\\|\$$/g, ""));
  return text;
}
