import type { Nodes } from "mdast";
import { markdownToMdast } from "satteri";
import type { Span } from "../evidence/sensitive-match.ts";

/** The indentation and the markers of a line, up to its last list marker. */
const LIST_PREFIX_PATTERN = /^[ \t>*+\d.)-]*[*+.)-](?!\S)/gm;
/** The parser matches every line against every open list, so this bounds the longest list prefix × the line count. */
const MAX_LIST_COMPLEXITY = 1_000_000;

function computeListComplexity(text: string): number {
  const prefixChars = text.matchAll(LIST_PREFIX_PATTERN).reduce((max, [prefix]) => Math.max(max, prefix.length), 0);
  return prefixChars && prefixChars * text.split(/\r\n?|\n/).length;
}

/** Parses `text` as CommonMark. Returns `undefined` if its lists are nested too deeply to parse in linear time. */
export function parseMarkdown(text: string): Nodes | undefined {
  if (computeListComplexity(text) > MAX_LIST_COMPLEXITY) return undefined;
  return markdownToMdast(text, { features: { gfm: false, frontmatter: false } }) as Nodes;
}

export function getNodeSpan({ position }: Nodes): Span {
  return { start: position?.start.offset ?? 0, end: position?.end.offset ?? 0 };
}

/**
 * Visits `root` and its descendants in document order, except the children of a node for which `visitNode` returns
 * `false`. It is iterative, because a tree can be deeper than the call stack.
 */
export function traverseNodes(root: Nodes, visitNode: (node: Nodes) => boolean): void {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (!visitNode(node) || !("children" in node)) continue;
    for (let i = node.children.length - 1; i >= 0; i--) stack.push(node.children[i] as Nodes);
  }
}

/** The text that a client displays for the children of `parent`. Code spans, images and links separate words. */
export function extractPlainText(parent: Nodes): string {
  let text = "";
  traverseNodes(parent, (node) => {
    if (node.type === "link" && node !== parent) {
      text += ` ${extractPlainText(node)} `;
      return false;
    }
    if (node.type === "text") text += node.value;
    else if (node.type === "inlineCode" || node.type === "break" || node.type === "image") text += " ";
    return true;
  });
  return text;
}

/** The source of each text node below `parent`, one per line: `markdown` without its markup, code and destinations. */
export function extractTextSource(parent: Nodes, markdown: string): string {
  let source = "";
  traverseNodes(parent, (node) => {
    if (node.type === "text") source += `${markdown.slice(getNodeSpan(node).start, getNodeSpan(node).end)}\n`;
    return true;
  });
  return source;
}
