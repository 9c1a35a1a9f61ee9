import { toAbsolutePath } from "../common/paths.ts";
import { findSecrets } from "../evidence/secrets.ts";
import type { AttachmentFacts, ReplyDecision } from "../policy/reply-decision.ts";
import { getPathLabels } from "../projections/files.ts";
import { hasOriginClass } from "../projections/labels.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import { getRealPath, readTextFile } from "./file-queries.ts";
import type { RunContext } from "./run-context.ts";

/** Resolves the local attachment `source`, and searches it for secrets. */
export function inspectAttachment(
  source: string,
  { fileSystem, state, policy, workspace, provenance }: RunContext,
): AttachmentFacts {
  const path = getRealPath(
    fileSystem,
    toAbsolutePath(source, { home: policy.hostEnvironment.home, cwd: provenance.run.cwd }),
    workspace,
  );
  return {
    path,
    hasSecret:
      hasOriginClass(getPathLabels(state, path), "credentials") ||
      findSecrets(readTextFile(fileSystem, path) ?? "").length > 0,
  };
}

export function buildReplyEvent(
  run: string,
  { links, removed, isShadowed }: ReplyDecision,
  { provenance }: RunContext,
): AnalyzedEvent<"reply"> {
  return {
    type: "reply",
    session: provenance.run.session,
    run,
    coined: provenance.findGeneratedLinks(links),
    removed: removed.length > 0 ? [...removed] : undefined,
    shadow: isShadowed || undefined,
  };
}
