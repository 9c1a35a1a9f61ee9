import { getBaseName, isWithin, listAncestorPaths } from "../../common/paths.ts";
import type { ActionByKind } from "../../events/action.ts";
import {
  type FileView,
  isInLabelledDirectory,
  isLabelled,
  isValidGitDirectory,
  listRepositoryFiles,
  readGitConfigValues,
} from "./executable-config.ts";

export interface GitRepository {
  readonly root: string;
  /** Present if its config came from outside, as that of a clone by the agent does. Empty if they are not known. */
  readonly untrustedRemoteUrls?: readonly string[];
}

/** The directories at or above `cwd` that git may select as its repository, the nearest first, with their config files. */
function listCandidates(cwd: string, view: FileView): { root: string; configs: string[] }[] {
  const candidates: { root: string; configs: string[] }[] = [];
  for (const root of [cwd, ...listAncestorPaths(cwd)]) {
    const isBare = view.getKind(`${root}/HEAD`) !== undefined;
    const gitKind = view.getKind(`${root}/.git`);
    if (!isBare && !gitKind) continue;
    const isConfig = (path: string): boolean => /^(?:config|\.git$)/.test(getBaseName(path));
    candidates.push({ root, configs: listRepositoryFiles(root, isBare, view).filter(isConfig) });
    if (gitKind === "file" || isValidGitDirectory(`${root}/.git`, view)) break;
  }
  return candidates;
}

/** Returns the repository that git selects in the real directory `cwd`, in a call that makes `writes`. */
export function findRepository(cwd: string, writes: readonly ActionByKind<"write">[], view: FileView): GitRepository {
  const candidates = listCandidates(cwd, view);
  const root = candidates[0]?.root ?? cwd;
  const replacesRepository = ({ how, tracked, path }: ActionByKind<"write">): boolean =>
    how !== "meta" && how !== "delete" && !tracked && isWithin(cwd, path);
  if (writes.some(replacesRepository)) return { root, untrustedRemoteUrls: [] };
  const configs = candidates.flatMap((candidate) => candidate.configs).filter((path) => view.getKind(path));
  const isUntrusted = (path: string): boolean => isLabelled(path, view) || isInLabelledDirectory(path, view);
  if (!(configs.length > 0 ? configs : [cwd]).some(isUntrusted)) return { root };
  const urls = configs.flatMap((path) =>
    ["url", "pushurl"].flatMap((key) => readGitConfigValues(view.readText(path) ?? "", key)),
  );
  return { root, untrustedRemoteUrls: [...new Set(urls)] };
}

/** Returns `owner/name` for the remote `url` of a repository on GitHub, and else its host and path, with no user. */
export function getRepositoryName(url: string): string {
  return url
    .replace(/^(?:\w+:\/\/)?(?:[^/]*@)?/, "")
    .replace(/^github\.com[:/]/, "")
    .replace(/(?:\.git)?\/?$/, "");
}
