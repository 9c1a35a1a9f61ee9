import type { Action } from "../../events/action.ts";
import { redactArgument } from "../../evidence/redaction.ts";
import type { ParsedToolCall } from "./call.ts";
import { createWriteActions, listPathCandidates } from "./path-actions.ts";

const HUNK_HEADER_PATTERN = /^\*\*\* (Add File|Update File|Delete File|Move to): (.*)$/s;

interface Hunk {
  readonly header: string;
  readonly path: string;
  readonly addedLines: string[];
}

/**
 * The host trims a line before matching a header, so a context line that matches one is conservatively a header too.
 */
function parseHunks(patch: string): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of patch.split(/\r?\n/)) {
    const [, header, path] = HUNK_HEADER_PATTERN.exec(line.trim()) ?? [];
    // If the header may be a context line, the lines after it also belong to the previous file.
    const sharedLines = header === "Move to" || /^\s/.test(line) ? hunks.at(-1)?.addedLines : undefined;
    if (header && path) hunks.push({ header, path, addedLines: sharedLines ?? [] });
    else if (line.startsWith("+")) hunks.at(-1)?.addedLines.push(line.slice(1));
  }
  return hunks;
}

/** The writes of a patch in the `*** Begin Patch` format. Only its headers are stored. */
export function describePatch(patch: string, { name, location, storedForms }: ParsedToolCall): Action[] {
  const hunks = parseHunks(patch);
  if (hunks.length === 0) return [{ kind: "change", name, targets: [] }];
  storedForms.set(patch, hunks.map(({ header, path }) => `*** ${header}: ${redactArgument(path, "path")}`).join("\n"));
  const textByLines = new Map<string[], string>();
  return hunks.flatMap(({ header, path, addedLines }, index) => {
    if (header === "Delete File") return createWriteActions(path, location, { how: "delete" });
    const text = textByLines.get(addedLines) ?? addedLines.map((line) => `${line}\n`).join("");
    textByLines.set(addedLines, text);
    const edits = createWriteActions(path, location, { how: "content", text });
    const source = header === "Move to" && hunks[index - 1];
    return source
      ? [
          ...createWriteActions(path, location, { how: "move", from: listPathCandidates(source.path, location) }),
          ...edits,
        ]
      : edits;
  });
}
