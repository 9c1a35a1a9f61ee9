import { z } from "zod";
import { getRealPath } from "../../analysis/file-queries.ts";
import type { HistoryFileSystem } from "../../analysis/history-file-system.ts";
import { toAbsolutePath } from "../../common/paths.ts";
import { lenientOptional, optionalString } from "../payloads.ts";

const editFields = {
  oldText: optionalString,
  newText: optionalString,
  old_string: optionalString,
  new_string: optionalString,
};
const FileParams = z.object({
  path: optionalString,
  file_path: optionalString,
  content: optionalString,
  edits: lenientOptional(z.array(z.object(editFields))),
  ...editFields,
});
const FILE_TOOL_NAMES = new Set(["read", "write", "edit"]);

/** Updates `files` with a call's success. `resultText` is what the call returned. */
export type FileUpdate = (resultText: string) => void;

/**
 * Records in `files` what a call of a file tool shows of its file's earlier text, and returns the call's effect on it.
 * Returns `undefined` for any other call.
 */
export function prepareFileTool(
  files: HistoryFileSystem,
  tool: string,
  params: unknown,
  directories: { readonly home: string; readonly cwd: string },
): FileUpdate | undefined {
  const parsed = FILE_TOOL_NAMES.has(tool) ? FileParams.safeParse(params).data : undefined;
  const spelledPath = parsed?.path ?? parsed?.file_path;
  if (!parsed || spelledPath === undefined) return undefined;
  const path = getRealPath(files, toAbsolutePath(spelledPath, directories));
  if (tool === "read") return (resultText) => files.addExcerpt(path, resultText);
  // Today's text is hidden, since it already has the lines that the call adds.
  files.setText(path, files.getKnownText(path));
  if (tool === "write") return () => files.setText(path, parsed.content);
  const edits = (parsed.edits ?? [parsed]).map(
    (edit) => [edit.oldText ?? edit.old_string ?? "", edit.newText ?? edit.new_string ?? ""] as const,
  );
  for (const [oldText] of edits) files.addExcerpt(path, oldText);
  return () => {
    for (const [oldText, newText] of edits)
      files.setText(path, files.getKnownText(path)?.replace(oldText, () => newText) ?? newText);
  };
}
