import type { Action } from "../events/action.ts";
import { listAddresses } from "../evidence/contacts.ts";
import { listLabelledDescendants } from "../projections/files.ts";
import type { ResultContext } from "./extraction-options.ts";
import { isNonMemoryRead, isShellOutput, listFileReads } from "./file-reads.ts";
import type { ToolResult } from "./host-port.ts";
import type { RunContext } from "./run-context.ts";

/** Whether a path that the result may repeat has an address. The model chooses the paths that it reads or creates. */
function hasAddressInPath(actions: readonly Action[], { state }: RunContext): boolean {
  const hasAddress = (path: string): boolean => listAddresses(path.replaceAll("/", " ")).length > 0;
  return listFileReads(actions).some(
    ({ path, depth }) =>
      hasAddress(path) ||
      (depth !== undefined && listLabelledDescendants(state, path).some(([name]) => hasAddress(name))),
  );
}

/** Whether the result of a call consists of the content of files that only the owner can write. */
export function mayListOwnContacts(
  { actions, isVerbatimOutput, mayForgeRecords }: ResultContext,
  { failed }: ToolResult,
  openedUrls: readonly string[],
  context: RunContext,
): boolean {
  const isOwnFile = (action: Action): boolean =>
    action.kind === "read" && !action.external && action.privacy !== "public" && action.depth !== "names";
  const isMemorySearch = (action: Action): boolean => action.kind === "consult" && !actions.some(isNonMemoryRead);
  return (
    isVerbatimOutput &&
    !mayForgeRecords &&
    !failed &&
    openedUrls.length === 0 &&
    actions.some(isOwnFile) &&
    actions.every((action) => isOwnFile(action) || isShellOutput(action) || isMemorySearch(action)) &&
    !hasAddressInPath(actions, context)
  );
}
