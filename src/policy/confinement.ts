import { isWithin } from "../common/paths.ts";
import { findSecrets, isSecretName } from "../evidence/secrets.ts";
import { listClassifiedPaths } from "./path-patterns.ts";
import type { Policy } from "./policy.ts";

/** Its packages ship test keys, certificate bundles and CI files, none of which is the owner's. */
const DEPENDENCY_TREE_PATTERN = /\/(?:node_modules|site-packages)\//;
const GIT_DIRECTORY_PATTERN = /\/\.git(?:\/|$)/;
/** The files of a repository, a submodule or a worktree that name programs, or redirect git to other such files. */
const GIT_CONFIG_PATTERN =
  /\/\.git\/(?:modules\/.+\/|worktrees\/[^/]+\/)?(?:config(?:\.worktree)?$|commondir$|hooks(?:\/|$))/i;
/** Code caches and session files that unsandboxed programs load from a temporary directory. */
const SHARED_TEMPORARY_NAME_PATTERN =
  /^(?:node-compile-cache|v8-compile-cache|jiti|node-jiti|tsx-|tmux-|ssh-|\.X11-unix)/;
const SYSTEM_CREDENTIAL_PATHS: readonly string[] = ["/etc/shadow", "/etc/gshadow", "/run/secrets"];

const NON_SECRET_VARIABLE_PATTERNS: readonly RegExp[] = [
  // `PWD=/srv/app`, `SSH_AUTH_SOCK=/run/agent`
  /^(?:PWD|\w*(?:PATH|_FILE|_DIR|_SOCK|_HOME))=\//,
  // `TOKENIZERS_PARALLELISM=false`
  /^\w+=(?:true|false|yes|no|on|off|\d{1,3})$/i,
  // `GIT_CONFIG_KEY_0=user.name`
  /^GIT_CONFIG_KEY_\d+=/,
  // The sandbox replaces these with the address of its own proxy.
  /^(?:https?|all)_proxy=/i,
];
/** URLs that are credentials without containing a password. */
const SECRET_URL_NAME_PATTERN = /webhook|(?:^|_)dsn$/i;

/** What a sandboxed command may not read or change. All paths are absolute and real. */
export interface PathRestrictions {
  readonly unreadablePaths: readonly string[];
  readonly isUnreadable: (path: string) => boolean;
  readonly isReadOnly: (path: string) => boolean;
}

const restrictionCache = new WeakMap<Policy, Map<string, PathRestrictions>>();

/** The directory that all users' temporary files share. */
export const SHARED_TEMPORARY_DIRECTORY: string = process.platform === "darwin" ? "/private/tmp" : "/tmp";

export function isSecretVariable(name: string, value: string): boolean {
  if (NON_SECRET_VARIABLE_PATTERNS.some((pattern) => pattern.test(`${name}=${value}`))) return false;
  if (isSecretName(name) || SECRET_URL_NAME_PATTERN.test(name)) return true;
  return !value.startsWith("/") && findSecrets(value).length > 0;
}

/** Whether `SHARED_TEMPORARY_DIRECTORY` may be writable, which it may not if that would include the owner's own files. */
export function canWriteSharedTemporaryDirectory({ hostEnvironment: { home, stateDir } }: Policy): boolean {
  return ![home, stateDir].some((directory) => isWithin(directory, SHARED_TEMPORARY_DIRECTORY));
}

function isSharedTemporaryPath(path: string, { profile }: Policy): boolean {
  if (!path.startsWith(`${SHARED_TEMPORARY_DIRECTORY}/`)) return false;
  const name = path.slice(SHARED_TEMPORARY_DIRECTORY.length + 1);
  return SHARED_TEMPORARY_NAME_PATTERN.test(name) || `.${name}`.startsWith(profile.stateDirectory.defaultName);
}

function createPathRestrictions(policy: Policy, workspace: string): PathRestrictions {
  const { paths, config, profile, hostEnvironment } = policy;
  const { home, stateDir, guard, config: configFiles } = hostEnvironment;
  const isDependency = (path: string): boolean =>
    DEPENDENCY_TREE_PATTERN.test(isWithin(path, workspace) ? path.slice(workspace.length) : path);
  const isUnreadable = (path: string): boolean =>
    !isDependency(path) && paths.classifyReadPath(path, workspace) === "credentials";
  const isReadOnly = (path: string): boolean => {
    if (isDependency(path)) return guard.some((guardPath) => isWithin(path, guardPath));
    // `git commit` writes the rest of `.git`. A protected directory around it is read-only as a whole.
    if (GIT_DIRECTORY_PATTERN.test(path)) return GIT_CONFIG_PATTERN.test(path);
    const integrityClass = paths.classifyWritePath(path, workspace);
    return integrityClass === "outside" ? isSharedTemporaryPath(path, policy) : integrityClass !== "workspace";
  };
  const credentialPaths = listClassifiedPaths(config, profile, home, workspace).filter(isUnreadable);
  // If the state directory is the workspace, a mount over it would hide both, so `isUnreadable` selects its entries.
  const statePaths = stateDir === workspace ? guard.slice(0, 1) : [stateDir, ...guard.slice(0, 1)];
  const unreadablePaths = [...statePaths, ...configFiles, ...credentialPaths, ...SYSTEM_CREDENTIAL_PATHS];
  return { unreadablePaths, isUnreadable, isReadOnly };
}

/** Returns the same object for the same arguments, because the sandbox caches its scans by the predicates' identity. */
export function getPathRestrictions(policy: Policy, workspace: string): PathRestrictions {
  return restrictionCache
    .getOrInsertComputed(policy, () => new Map())
    .getOrInsertComputed(workspace, () => createPathRestrictions(policy, workspace));
}
