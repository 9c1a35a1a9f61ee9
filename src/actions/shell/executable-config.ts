import { posix } from "node:path";
import { getBaseName, getParentPath, isWithin, listAncestorPaths, toAbsolutePath } from "../../common/paths.ts";
import type { ActionByKind } from "../../events/action.ts";

/** Read-only access to the file system and to file labels. All paths are absolute. */
export interface FileView {
  readonly home: string;
  getKind(path: string): string | undefined;
  /** Undefined for a file that is missing, binary or too large. */
  readText(path: string): string | undefined;
  resolveLinks(path: string): string;
  /** Undefined if `pattern` has too many matches to list. */
  expandPattern(pattern: string): string[] | undefined;
  hasLabel(path: string): boolean;
}

type FileWrite = ActionByKind<"write">;

const GIT_CONFIG_SUFFIX = "/.git/config";
const MAX_GIT_CONFIG_FILES = 64;
/** Hooks that commands such as `git status` and `git fetch` run. */
const IMPLICIT_GIT_HOOKS = ["post-index-change", "reference-transaction"];
const COMMIT_HOOKS = [
  ...IMPLICIT_GIT_HOOKS,
  "pre-commit",
  "prepare-commit-msg",
  "commit-msg",
  "post-commit",
  "post-rewrite",
  "pre-auto-gc",
];
/** Config keys and sections that specify a program, or include a file that may specify one. */
const GIT_PROGRAM_KEY_PATTERN =
  /\[\s*(?:include|filter)|\b(?:fsmonitor|hookspath|pager|editor|askpass|\w*command|textconv|external|driver|program|helper|\w*proxy|allow|insteadof|uploadpack|receivepack)\s*=/i;

/** Whether `path` or its real path has a label. */
export function isLabelled(path: string, view: FileView): boolean {
  const resolved = view.resolveLinks(path);
  return view.hasLabel(path) || (resolved !== path && view.hasLabel(resolved));
}

/** A clone or a large archive labels its directory instead of the individual files. */
export function isInLabelledDirectory(path: string, view: FileView): boolean {
  return listAncestorPaths(path).some((directory) => view.hasLabel(directory));
}

function isWrittenBy(path: string, write: FileWrite, view: FileView): boolean {
  if (write.how === "clone") return false;
  if (!isWithin(path, write.path) && !(path.includes("*") && posix.matchesGlob(write.path, path))) return false;
  // A checkout never writes inside `.git`, and can change a hook only if the project has a hooks directory.
  return !write.tracked || (!path.includes("/.git/") && view.getKind(getParentPath(path)) !== undefined);
}

/** Returns the values of `key` in the git config `text`, from all sections. `key` must be in lower case. */
export function readGitConfigValues(text: string, key: string): string[] {
  // Most configs lack the key, and this test is cheaper than creating the pattern.
  if (!text.toLowerCase().includes(key)) return [];
  const entries = text.matchAll(new RegExp(String.raw`(?:^|\])[ \t]*${key}[ \t]*=[ \t]*("[^"\n]*"|[^#;\n]*)`, "gim"));
  return Array.from(entries, ([, value = ""]) => value.trim().replaceAll('"', "")).filter(Boolean);
}

/** Returns the path stored in a `.git` or `commondir` file, resolved against that file's directory. */
function readGitPointer(path: string, view: FileView): string[] {
  const target = view
    .readText(path)
    ?.replace(/^gitdir:/, "")
    .trim();
  return target ? [view.resolveLinks(toAbsolutePath(target, { home: view.home, cwd: getParentPath(path) }))] : [];
}

/** Lists the files that would select or configure a repository in `directory`. */
export function listRepositoryFiles(directory: string, isBare: boolean, view: FileView): string[] {
  const dotGit = `${directory}/.git`;
  const isPointer = view.getKind(dotGit) === "file";
  const gitDirectories = [...(isPointer ? readGitPointer(dotGit, view) : [dotGit]), ...(isBare ? [directory] : [])];
  const commonDirectories = gitDirectories.flatMap((path) => readGitPointer(`${path}/commondir`, view));
  const names = ["config", "config.worktree", "commondir", ...IMPLICIT_GIT_HOOKS.map((hook) => `hooks/${hook}`)];
  return [
    ...[...gitDirectories, ...commonDirectories].flatMap((path) => names.map((name) => `${path}/${name}`)),
    ...(view.getKind(dotGit) === "directory" ? [] : [dotGit]),
  ];
}

/**
 * Lists the files that `configs` include transitively, and the scripts that they configure every git command to run.
 */
function listReferencedFiles(configs: readonly string[], workTree: string, view: FileView): string[] {
  const { home } = view;
  const visited = new Set(configs);
  const scripts: string[] = [];
  for (const config of visited) {
    const text = view.readText(view.resolveLinks(config));
    if (!text) continue;
    for (const path of readGitConfigValues(text, "path"))
      if (visited.size < MAX_GIT_CONFIG_FILES) visited.add(toAbsolutePath(path, { home, cwd: getParentPath(config) }));
    const hooks = readGitConfigValues(text, "hookspath").flatMap((path) =>
      IMPLICIT_GIT_HOOKS.map((hook) => `${path}/${hook}`),
    );
    for (const path of [...hooks, ...readGitConfigValues(text, "fsmonitor")])
      scripts.push(toAbsolutePath(path, { home, cwd: workTree }));
  }
  return [...visited.difference(new Set(configs)), ...scripts];
}

/** True for any existing file in a labelled directory, except a git config file that specifies no program. */
function isProgramInLabelledDirectory(path: string, view: FileView): boolean {
  if (view.getKind(path) === undefined || !isInLabelledDirectory(path, view)) return false;
  const text = /^(?:config(?:\.worktree)?|commondir|\.git)$/.test(getBaseName(path)) ? view.readText(path) : undefined;
  return text === undefined || GIT_PROGRAM_KEY_PATTERN.test(text);
}

/** git skips a `.git` directory that fails these tests, and continues its search. */
export function isValidGitDirectory(path: string, view: FileView): boolean {
  const hasHead = /^(?:ref: refs\/|[\da-f]{40})/.test(view.readText(`${path}/HEAD`) ?? "");
  return hasHead && ["objects", "refs"].every((name) => view.getKind(`${path}/${name}`) === "directory");
}

function listGlobalConfigs({ home }: FileView): string[] {
  return [`${home}/.gitconfig`, `${home}/.config/git/config`];
}

/** Returns the first untrusted file that configures git in `cwd`, searching upward as git does. */
function findUntrustedGitFile(cwd: string, writes: readonly FileWrite[], view: FileView): string | undefined {
  const isWritten = (path: string): boolean => writes.some((write) => !write.tracked && isWrittenBy(path, write, view));
  const isUntrusted = (path: string): boolean =>
    isWritten(path) || isLabelled(path, view) || isProgramInLabelledDirectory(path, view);
  // A repository can contain a bare repository among its tracked files.
  const isCheckedOutAbove = writes.some(
    ({ how, tracked, path }) => (how === "clone" || tracked) && path !== cwd && isWithin(cwd, path),
  );
  const isRepositoryRoot =
    view.getKind(`${cwd}/.git`) !== undefined || writes.some(({ how, path }) => how === "clone" && path === cwd);
  if (isCheckedOutAbove && !isRepositoryRoot) return `${cwd}/config`;
  for (const directory of [cwd, ...listAncestorPaths(cwd)]) {
    const mayBeBare = directory === cwd && !isRepositoryRoot;
    const isBare = mayBeBare || view.getKind(`${directory}/HEAD`) !== undefined || isWritten(`${directory}/HEAD`);
    if (!isBare && !view.getKind(`${directory}/.git`) && writes.length === 0) continue;
    const repositoryFiles = listRepositoryFiles(directory, isBare, view);
    const configs = repositoryFiles.filter((path) => getBaseName(path).startsWith("config"));
    const untrustedFile = [...repositoryFiles, ...listReferencedFiles(configs, directory, view)].find(isUntrusted);
    if (untrustedFile) return untrustedFile;
    if (isValidGitDirectory(`${directory}/.git`, view) && !isUntrusted(`${directory}/.git/HEAD`)) break;
  }
  return listReferencedFiles(listGlobalConfigs(view), cwd, view).find(isUntrusted);
}

/**
 * Whether a commit in `cwd` is certain to run no hook: no repository that git may select has one, or a config for any.
 */
export function isHooklessRepository(cwd: string, view: FileView): boolean {
  const configs = [...listGlobalConfigs(view), "/etc/gitconfig"];
  for (const directory of [cwd, ...listAncestorPaths(cwd)]) {
    const gitDirectory = `${directory}/.git`;
    const kind = view.getKind(gitDirectory) ?? "directory";
    const hasEntry = (name: string): boolean => view.getKind(`${gitDirectory}/${name}`) !== undefined;
    const hasHook = COMMIT_HOOKS.some((hook) => hasEntry(`hooks/${hook}`));
    if (kind !== "directory" || hasHook || hasEntry("commondir") || view.getKind(`${directory}/HEAD`)) return false;
    configs.push(`${gitDirectory}/config`, `${gitDirectory}/config.worktree`);
    if (isValidGitDirectory(gitDirectory, view)) break;
  }
  const mayNameHooks = (path: string): boolean => {
    const realPath = view.resolveLinks(path);
    return view.getKind(realPath) !== undefined && /hook/i.test(view.readText(realPath) ?? "hook");
  };
  return ![...configs, ...listReferencedFiles(configs, cwd, view)].some(mayNameHooks);
}

/** Programs search parent directories for their config, so `a/b/.npmrc` also yields `a/.npmrc`. */
function listInheritedPaths(path: string): string[] {
  const suffixOffsets = [path.lastIndexOf("/"), path.lastIndexOf("/.")].filter((index) => index > 0);
  const inherited = suffixOffsets.flatMap((index) =>
    listAncestorPaths(path.slice(0, index)).map((directory) => directory + path.slice(index)),
  );
  return [...new Set([path, ...inherited])];
}

/** Returns a config file that `path` resolves to and that was written by a tainted session or by one of `writes`. */
export function findUntrustedConfigFile(
  path: string,
  writes: readonly FileWrite[],
  view: FileView,
): string | undefined {
  if (path.endsWith(GIT_CONFIG_SUFFIX))
    return findUntrustedGitFile(view.resolveLinks(path.slice(0, -GIT_CONFIG_SUFFIX.length) || "/"), writes, view);
  if (writes.some((write) => isWrittenBy(path, write, view))) return path;
  if (path.includes("*") && !view.getKind(path)) {
    const matches = view.expandPattern(path);
    return matches ? matches.find((match) => isLabelled(match, view) || isInLabelledDirectory(match, view)) : path;
  }
  return listInheritedPaths(`${view.resolveLinks(getParentPath(path))}/${getBaseName(path)}`).find(
    (candidate) =>
      writes.some((write) => !write.tracked && isWrittenBy(candidate, write, view)) || isLabelled(candidate, view),
  );
}
