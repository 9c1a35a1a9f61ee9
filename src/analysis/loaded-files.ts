import { type ExtractionOptions, extractEvidence } from "../evidence/extract-content.ts";
import { getMatchedWriteLabels } from "../projections/files.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import { applyLabelsToOptions, extractContactText, hasBaseName } from "./extraction-options.ts";
import { getRealPath, readTextFile } from "./file-queries.ts";
import type { LoadedFile } from "./host-port.ts";
import { attributeRead } from "./read-attribution.ts";
import type { RunContext } from "./run-context.ts";

/** The host's generic instruction files are in every prompt, so they are not personal. Other non-public files are. */
function classifyLoadedFile(
  path: string,
  { policy, workspace }: RunContext,
): Pick<ExtractionOptions, "privacy" | "isPersonal"> {
  const pathClass = policy.paths.classifyReadPath(path, workspace);
  const isPersonal = pathClass !== "public" && !hasBaseName(path, policy.profile.workspace.genericFiles);
  if (pathClass === "credentials") return { privacy: "credentials", isPersonal };
  return { privacy: isPersonal ? "private" : undefined, isPersonal };
}

/** The `read` event of a `file` that the host put in the prompt, or `undefined` if it is missing or blank. */
export function buildReadEvent(run: string, file: LoadedFile, context: RunContext): AnalyzedEvent<"read"> | undefined {
  const { fileSystem, workspace, state, key, provenance } = context;
  const path = getRealPath(fileSystem, file.path, workspace);
  const text = file.text ?? readTextFile(fileSystem, path);
  if (text === undefined ? !fileSystem.lstat(path) : text.trim() === "") return undefined;
  const { privacy, isPersonal } = classifyLoadedFile(path, context);
  const output = text === undefined ? undefined : { text, isOnlySource: true, sessionLabels: [] };
  const { matchedWrites, labelledLines } = attributeRead(context, [{ path }], output);
  const options = applyLabelsToOptions(
    { privacy, hasFollowableLinks: true, isPersonal },
    getMatchedWriteLabels(state, matchedWrites),
    extractContactText(text ?? "", labelledLines),
    labelledLines,
  );
  const content = extractEvidence(key, text ?? "", options);
  return {
    type: "read",
    session: provenance.run.session,
    run,
    origins: privacy ? [{ class: privacy, key: "" }] : [],
    returned: matchedWrites.length > 0 ? matchedWrites : undefined,
    evidence: { content, isPrivate: isPersonal, isPartial: content.partial || text === undefined },
    detail: { path },
  };
}
