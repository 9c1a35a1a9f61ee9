import type { Target } from "../../events/action.ts";
import { findLinks } from "../../evidence/links.ts";
import type { Stream } from "./value.ts";

export interface ParsedMail {
  readonly recipients: readonly Target[];
  /** The paths of the files that its markup attaches. */
  readonly attachments: readonly string[];
}

/** A tag of the MIME Meta Language whose properties need no quoting or expansion: `<#part filename=~/a.pdf>`. */
const PLAIN_TAG_PATTERN = /^\/?(?:multi)?part(?: (?:type|name|disposition|id|filename)=(?:~\/)?[\w./+-]+)*>/;

/** Returns the paths that the markup in `text` attaches, or undefined if a tag is not plain. */
function listAttachments(text: string): string[] | undefined {
  const tags = text
    .split("<#")
    .slice(1)
    .map((part) => PLAIN_TAG_PATTERN.exec(part)?.[0]);
  if (!tags.every((tag) => tag !== undefined)) return undefined;
  return tags.flatMap((tag) => tag.match(/(?<= filename=)[^ >]+/g) ?? []);
}

/**
 * Parses an email on standard input. Returns undefined if it is computed or ambiguous. Headers are matched anywhere in
 * `text`, because another program may have consumed a prefix of the stream.
 */
export function parseMail({ text = "", isComplete }: Stream): ParsedMail | undefined {
  const headers = text.match(/(?:to|cc)[ \t]*:.*(?:\r?\n[ \t].*)*/gi)?.join("\n") ?? "";
  const addresses = findLinks(headers).filter(({ kind }) => kind === "address");
  const attachments = listAttachments(text);
  if (
    !isComplete ||
    !attachments ||
    headers.includes("=?") ||
    // A mail server takes punctuation beside an address for part of it.
    addresses.some(({ start, end }) => !/[\s<,;:]/.test(headers[start - 1] ?? "") || headers[end] === "|") ||
    addresses.length !== headers.split("@").length - 1
  )
    return undefined;
  return { recipients: addresses.map(({ text: value }) => ({ type: "recipient", value })), attachments };
}
