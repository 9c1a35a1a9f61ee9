import { isWithin } from "../common/paths.ts";
import type { Action } from "../events/action.ts";
import type { Evidence } from "../evidence/evidence.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import type { ResultContext } from "./extraction-options.ts";
import { findProjectRoot } from "./file-queries.ts";
import { isLocalRead, isShellOutput } from "./file-reads.ts";
import type { RunContext } from "./run-context.ts";

/** The path that bounds what `action` returns; `undefined` if it may return anything. */
function getSourcePath(action: Action): string | undefined {
  if (action.kind === "consult") return action.repository;
  if (action.kind === "read") return action.path;
  return action.kind === "run" && !action.script ? action.project : undefined;
}

/** The fingerprint of the project outside the workspace from which all the output of `actions` comes. */
function findSourceProject(
  actions: readonly Action[],
  { fileSystem, workspace, policy, key }: RunContext,
): number | undefined {
  const paths = actions
    .filter((action) => ["read", "run", "consult"].includes(action.kind) && !isShellOutput(action))
    .map(getSourcePath);
  const [firstPath] = paths;
  if (firstPath === undefined || isWithin(firstPath, workspace)) return undefined;
  const root = findProjectRoot(fileSystem, firstPath, [policy.hostEnvironment.home]);
  return paths.every((path) => path !== undefined && isWithin(path, root))
    ? key.computeFingerprint("path", root)
    : undefined;
}

/** Whether the private result of a call comes from a file or a record that the owner's messages do not name. */
export function classifyUnrequestedRead(
  { actions, isSandboxed }: ResultContext,
  { titles }: Evidence,
  context: RunContext,
): Pick<AnalyzedEvent<"result">, "unrequested" | "project"> {
  const { attestations } = context.provenance;
  const isUnnamedFile = (action: Action): boolean =>
    action.kind === "read"
      ? action.depth !== "names" && action.privacy !== "public" && !attestations.findMention("path", action.path)
      : action.kind === "run";
  const isFile = isSandboxed || actions.some(isUnnamedFile);
  const [, ...titlePhrases] = titles.length === 1 ? (titles[0] ?? []) : [];
  if (!isFile && (actions.every(isLocalRead) || attestations.findMentionOfAll(titlePhrases))) return {};
  return { unrequested: isFile ? "file" : "record", project: findSourceProject(actions, context) };
}
