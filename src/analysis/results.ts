import { LIMITS } from "../common/limits.ts";
import { extractEvidence } from "../evidence/extract-content.ts";
import { getHost } from "../evidence/links.ts";
import { getMatchedWriteLabels } from "../projections/files.ts";
import { joinLabels, type Labels } from "../projections/labels.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import {
  applyLabelsToOptions,
  extractContactText,
  getExtractionOptions,
  type ResultContext,
} from "./extraction-options.ts";
import { isLocalRead, isNonMemoryRead, isShellOutput, listFileReads } from "./file-reads.ts";
import type { ToolResult } from "./host-port.ts";
import { mayListOwnContacts } from "./own-contacts.ts";
import { attributeRead, type ReadAttribution } from "./read-attribution.ts";
import { extractResultMetadata } from "./result-metadata.ts";
import type { RunContext } from "./run-context.ts";
import { classifyUnrequestedRead } from "./unrequested-reads.ts";

function isComplete({ cut, text }: ToolResult): boolean {
  return !cut && text.length <= LIMITS.textChars;
}

/** Finds the labelled writes in `text`. Only complete, verbatim output is compared with the files line by line. */
function attributeResult(
  { actions, isVerbatimOutput }: ResultContext,
  result: ToolResult,
  text: string,
  context: RunContext,
): ReadAttribution {
  const isShellCall = actions.some(isShellOutput);
  // A tool can return an image with no text, but a shell command with empty output has returned no file content.
  if (isShellCall && !result.running && text.trim() === "") return attributeRead(context, []);
  const reads = listFileReads(actions);
  if (!isVerbatimOutput || !isComplete(result) || result.running) return attributeRead(context, reads);
  return attributeRead(context, reads, {
    text,
    failed: result.failed,
    isOnlySource: actions.every(isLocalRead),
    isStructured: !isShellCall && !actions.some(isNonMemoryRead),
    sessionLabels: context.provenance.session?.labels ?? [],
  });
}

/** The `result` event of `call`. `inheritedLabels` are those of input files that changed while it ran. */
export function buildResultEvent(
  call: ResultContext,
  result: ToolResult,
  inheritedLabels: Labels,
  context: RunContext,
): AnalyzedEvent<"result"> {
  const { state, key, policy, provenance } = context;
  // The extra character lets the extractor detect that the limit is exceeded.
  const text = result.text.slice(0, LIMITS.textChars + 1);
  const { matchedWrites, labelledLines } = attributeResult(call, result, text, context);
  const { openedUrls, site, childSession, jobId, tab } = extractResultMetadata(call.actions, result, text, context);
  const mayListContacts = inheritedLabels.length === 0 && mayListOwnContacts(call, result, openedUrls, context);
  const options = applyLabelsToOptions(
    {
      ...getExtractionOptions(call, policy.profile),
      pageUrl:
        openedUrls.length === 1 && getHost(openedUrls[0] ?? "") === site && !result.failed ? openedUrls[0] : undefined,
      sites: [...openedUrls, ...(site ? [site] : [])],
    },
    joinLabels(getMatchedWriteLabels(state, matchedWrites), inheritedLabels),
    mayListContacts ? extractContactText(text, labelledLines) : undefined,
    labelledLines,
  );
  const content = extractEvidence(key, text, options);
  const { session } = provenance.run;
  context.displayNames.addTitles(session, options.recordKind ?? "", content.titledRecords);
  if (!result.failed) context.displayNames.snapshots.addResult(session, call.actions, text, tab);
  return {
    type: "result",
    session,
    call: call.seq,
    failed: result.failed || undefined,
    running: result.running || undefined,
    returned: matchedWrites.length > 0 ? matchedWrites : undefined,
    inherited: inheritedLabels.length > 0 ? inheritedLabels : undefined,
    ...(options.privacy && classifyUnrequestedRead(call, content, context)),
    shared: call.isShared || undefined,
    spawned: childSession,
    evidence: {
      content,
      hasCriticalSecret: content.hasCriticalSecret,
      isPrivate: options.privacy !== undefined || content.secretSizeMask !== 0,
      isPartial: content.partial || !isComplete(result),
    },
    site,
    job: jobId,
    tab,
  };
}
