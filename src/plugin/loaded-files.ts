import { resolve } from "node:path";
import type { LoadedFile } from "../analysis/host-port.ts";
import type { RunEvent } from "./payloads.ts";

/** Matches the path heading that precedes each workspace file in the system prompt. */
const FILE_HEADING_PATTERN = /^## ((?:\/|[A-Za-z]:[\\/]).*\.md)$/gm;
/** Matches a daily note, which the host prepends to the first prompt after a reset. */
const DAILY_NOTE_PATTERN =
  /^\[Untrusted daily memory: (.+)\]\nBEGIN_QUOTED_NOTES\n```text\n([\s\S]*?)\n```\nEND_QUOTED_NOTES$/gm;

/**
 * Returns the files that the host included in the prompts of `event`. `bootstrapFiles` come from the bootstrap hook,
 * with their text as loaded. That hook can be disabled, so the system prompt is also searched.
 */
export function extractLoadedFiles(
  event: RunEvent,
  workspace: string,
  bootstrapFiles: readonly LoadedFile[],
): LoadedFile[] {
  const headingPaths = new Set(
    Array.from(event.systemPrompt?.matchAll(FILE_HEADING_PATTERN) ?? [], ([, path = ""]) => path),
  );
  for (const { path } of bootstrapFiles) headingPaths.delete(path);
  const dailyNotes = Array.from(event.prompt.matchAll(DAILY_NOTE_PATTERN), ([, path = "", note = ""]) => ({
    path: resolve(workspace, path),
    text: note.replace(/\n\.\.\.\[truncated\]\.\.\.$/, "").replaceAll("\\`\\`\\`", "```"),
  }));
  return [...bootstrapFiles, ...Array.from(headingPaths, (path) => ({ path })), ...dailyNotes];
}
