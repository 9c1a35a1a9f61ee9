import { appendGitReferences, createGitRemoteTarget } from "../actions/shell/destinations.ts";
import type { FileView } from "../actions/shell/executable-config.ts";
import { findRepository, type GitRepository, getRepositoryName } from "../actions/shell/git-repository.ts";
import { createLiteralValue } from "../actions/shell/value.ts";
import { type Action, type ActionByKind, isRemoteDirectory, type Target } from "../events/action.ts";

function findCallRepository(cwd: string, callActions: readonly Action[], view: FileView): GitRepository {
  const writes = callActions
    .filter((action) => action.kind === "write")
    .map((write) => ({ ...write, path: view.resolveLinks(write.path) }));
  return findRepository(view.resolveLinks(cwd), writes, view);
}

/** A fetch tells its remote the names of its `references`. For a remote from outside, they are part of an opened URL. */
export function resolveFetch(
  { references = "", ...action }: ActionByKind<"consult">,
  callActions: readonly Action[],
  view: FileView,
): Action[] {
  const { untrustedRemoteUrls: urls } = findCallRepository(action.repository ?? "/", callActions, view);
  if (!urls) return [action];
  const remotes = urls.map((url) => createGitRemoteTarget(createLiteralValue(url)));
  const targets: Target[] = remotes.length > 0 ? remotes : [{ type: "unknown", value: action.name }];
  return [action, ...targets.map((to): Action => ({ kind: "open", to: appendGitReferences(to, references) }))];
}

/**
 * Resolves the repository of `action`, one of `callActions`. "Push to origin" and "comment on issue 31" leave the
 * repository to the working directory, which the model chooses. If that directory came from outside, its remotes become
 * targets of their own.
 */
export function resolveRepository(
  action: ActionByKind<"send" | "change">,
  callActions: readonly Action[],
  view: FileView,
): Action[] {
  const { repository: cwd } = action;
  if (cwd === undefined) return [action];
  const { root, untrustedRemoteUrls } = findCallRepository(cwd, callActions, view);
  if (!untrustedRemoteUrls) return [{ ...action, repository: root }];

  const listRemotes = (type: Target["type"], kind?: string): Target[] =>
    untrustedRemoteUrls.length > 0
      ? untrustedRemoteUrls.map((url) => ({ type, value: getRepositoryName(url), kind }))
      : [{ type: "unknown", value: action.name }];
  if (action.kind === "change")
    return [{ ...action, repository: undefined, targets: [...action.targets, ...listRemotes("value")] }];
  const recordTargets = isRemoteDirectory(action.to.kind) ? [] : [action.to];
  return [...recordTargets, ...listRemotes("recipient", cwd)].map((to) => ({ ...action, repository: undefined, to }));
}
