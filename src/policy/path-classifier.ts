import { posix } from "node:path";
import picomatch from "picomatch";
import { type HostProfile, measureWorkspaceSegment } from "../common/host-profile.ts";
import { isWithin, toAbsolutePath } from "../common/paths.ts";
import type { ActionByKind } from "../events/action.ts";
import type { HostEnvironment } from "../events/event.ts";
import type { Config } from "./config.ts";
import {
  AUTORUN_CONFIG_GLOBS,
  CREDENTIAL_GLOBS,
  NON_CREDENTIAL_PATTERN,
  PROTECTED_GLOBS,
  PUBLIC_GLOBS,
} from "./path-patterns.ts";

export type PathIntegrityClass =
  "guard" | "config" | "protected" | "instructions" | "autorun" | "workspace" | "outside";
export type ConfidentialityLevel = NonNullable<ActionByKind<"read">["privacy"]>;

/** Both list the most sensitive class first. */
const INTEGRITY_CLASS_ORDER: readonly PathIntegrityClass[] = [
  "guard",
  "config",
  "protected",
  "instructions",
  "autorun",
];
const CONFIDENTIALITY_ORDER: readonly ConfidentialityLevel[] = ["credentials", "memory", "private", "public"];

/** The class of a file whose real path has class `real` and that is also reached by a path of class `alias`. */
export function pickStricterClass(real: PathIntegrityClass, alias: PathIntegrityClass): PathIntegrityClass {
  return INTEGRITY_CLASS_ORDER.find((integrityClass) => integrityClass === real || integrityClass === alias) ?? real;
}

const GLOB_OPTIONS: picomatch.PicomatchOptions = { dot: true, windows: false, fastpaths: false };

/** A search for the name after any slash does what a leading `**` does, many times faster. */
function toRegexSource(pattern: string): string {
  const name = pattern.replace(/^\*\*\/|\/\*\*$/g, "");
  const { output } = picomatch.parse(name || "**", GLOB_OPTIONS);
  return `${pattern.startsWith("**/") ? "\\/" : "^"}(?:${output})`;
}

function createGlobMatcher(patterns: readonly string[]): (path: string) => boolean {
  let regex: RegExp | undefined;
  return (path) => {
    regex ??= new RegExp(`(?:${patterns.map(toRegexSource).join("|") || "(?!)"})(?:\\/|$)`);
    return regex.test(path);
  };
}

/** A file name may contain glob syntax, so a configured entry matches as a glob, as a glob of `*` alone, and literally. */
function listInterpretations(entry: string): string[] {
  const withWildcards = entry.replace(/[()[\]{}|"!+@?]/g, "\\$&");
  const withBraces = entry.replace(/[()|"!+@]/g, "\\$&");
  return [...new Set([entry, withBraces, withWildcards])].filter((pattern) => {
    try {
      return Boolean(new RegExp(toRegexSource(pattern)));
    } catch {
      // `[2024-01]` is an invalid range, and so only a literal.
      return false;
    }
  });
}

type GlobMatcher = ReturnType<typeof createGlobMatcher>;

const isProtected = createGlobMatcher(PROTECTED_GLOBS);
const isCredentials = createGlobMatcher(CREDENTIAL_GLOBS);
const isSystemPath = createGlobMatcher(PUBLIC_GLOBS);
const isAutorunConfig = createGlobMatcher(AUTORUN_CONFIG_GLOBS);

const isTemporary = createGlobMatcher(["/{tmp,var/tmp}/*", "/var/folders/*/*/t/*", "~/appdata/local/temp/*"]);
/** Directories into which browsers, mail clients and other users put files. */
const isDropDirectory = createGlobMatcher(["~/downloads", "/{tmp,var/tmp,var/folders,var/mail,dev/shm,media,volumes}"]);
const isKernelPath = createGlobMatcher(["/{proc,sys,dev}"]);
/** These are protected in any repository, since git runs them, but whoever publishes the repository writes them. */
const isRepositoryData = createGlobMatcher(["**/.{git,husky,githooks}"]);

/** Whether `path` is in a tree of installed packages. */
export function isDependencyPath(path: string): boolean {
  return /\/(?:node_modules|bower_components|site-packages|vendor|third_party|\.?venv|Pods)(?:\/|$)/.test(path);
}

/** Whether an entry of `trustedSources` is a path, and not a host, a tool or a program. */
export function isPathEntry(entry: string): boolean {
  return /^(?:[~/]|\.{1,2}\/|\*\*\/|[a-z]:[\\/]|[^./:\s]+\/)/i.test(entry);
}

type HostMatchers = Readonly<
  Record<"isData" | "isNonSecret" | "isCode" | "isInstructions" | "isSkill" | "isMemory", GlobMatcher>
>;
const hostMatcherCache = new WeakMap<HostProfile, HostMatchers>();

function compileHostMatchers({ stateDirectory, workspace }: HostProfile): HostMatchers {
  return {
    isData: createGlobMatcher(stateDirectory.dataPatterns),
    isNonSecret: createGlobMatcher(stateDirectory.nonSecretPatterns),
    isCode: createGlobMatcher(workspace.codePatterns),
    isInstructions: createGlobMatcher(workspace.instructionPatterns),
    isSkill: createGlobMatcher(workspace.skillPatterns),
    isMemory: createGlobMatcher(
      [workspace.memoryDirectory, ...workspace.memoryFiles].map((name) => `/${name.toLowerCase()}`),
    ),
  };
}

/**
 * The canonical form of `path` on any platform: file systems differ in case sensitivity, and Windows ignores a trailing
 * dot or space.
 */
function normalizePath(path: string): string {
  if (/^\/(?:home|Users|tmp|root|srv|opt|var)(?:\/[\w.-]*[\w-])*$/.test(path)) return path.toLowerCase();
  return path
    .replace(/\p{Cf}/gu, "")
    .normalize("NFKC")
    .toUpperCase()
    .toLowerCase()
    .normalize("NFKC")
    .replace(
      /^(?:[a-z]:|\/mnt\/[a-z]|\/cygdrive\/[a-z]|\/[a-z](?=\/(?:users|windows)\/)|\/private(?=\/(?:etc|var|tmp))|\/system\/volumes\/data)(?=\/)/,
      "",
    )
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)|:(?<=(?:^|\/)[^/:]*:)[^/]*$/g, "");
}

/** Classifies paths by integrity, for writes, and by confidentiality, for reads. */
export class PathClassifier {
  readonly #hostEnvironment: HostEnvironment;
  readonly #profile: HostProfile;
  readonly #host: HostMatchers;
  readonly #home: string;
  readonly #configuredMatchers: Record<"private" | "credentials" | "protected" | "trusted", GlobMatcher>;
  /** Cache of `normalizePath` for the host's directories and the workspaces. */
  readonly #normalizedDirectories = new Map<string, string>();

  constructor(config: Config, hostEnvironment: HostEnvironment, profile: HostProfile) {
    this.#profile = profile;
    this.#host = hostMatcherCache.getOrInsertComputed(profile, compileHostMatchers);
    this.#hostEnvironment = hostEnvironment;
    this.#home = normalizePath(hostEnvironment.home);
    this.#configuredMatchers = {
      private: this.#compilePatterns(config.privatePaths),
      credentials: this.#compilePatterns(config.credentialPaths),
      protected: this.#compilePatterns(config.protectedPaths),
      trusted: this.#compilePatterns(config.trustedSources.filter(isPathEntry)),
    };
  }

  #compilePatterns(patterns: readonly string[]): GlobMatcher {
    const { home, workspace: cwd } = this.#hostEnvironment;
    const normalizePattern = (pattern: string): string =>
      pattern.startsWith("**")
        ? normalizePath(pattern)
        : this.#abbreviateHome(normalizePath(posix.normalize(toAbsolutePath(pattern, { home, cwd }))));
    return createGlobMatcher(patterns.map(normalizePattern).flatMap(listInterpretations));
  }

  /** Returns a test of whether a path matches one of the config's `patterns`, or is below a match. */
  createPathMatcher(patterns: readonly string[]): (path: string) => boolean {
    const matches = this.#compilePatterns(patterns);
    return (path) => matches(this.#abbreviateHome(normalizePath(path)));
  }

  #abbreviateHome(normalizedPath: string): string {
    if (this.#home.length > 1 && isWithin(normalizedPath, this.#home))
      return `~${normalizedPath.slice(this.#home.length)}`;
    return normalizedPath.replace(/^(?:\/(?:home|users)\/[^/]+|(?:\/var)?\/root)(?=\/|$)/, "~");
  }

  /** The part of `normalizedPath` below the first of `directories` that contains it. */
  #findRelativePath(normalizedPath: string, ...directories: readonly string[]): string | undefined {
    for (const directory of directories) {
      const normalizedDirectory = this.#normalizedDirectories.getOrInsertComputed(directory, normalizePath);
      if (isWithin(normalizedPath, normalizedDirectory)) return normalizedPath.slice(normalizedDirectory.length);
    }
    return undefined;
  }

  #findHostRelativePath(normalizedPath: string): string | undefined {
    return (
      this.#findRelativePath(normalizedPath, this.#hostEnvironment.stateDir) ??
      this.#findRelativePath(this.#abbreviateHome(normalizedPath), `~/${this.#profile.stateDirectory.defaultName}`)
    );
  }

  #isHostConfig(normalizedPath: string, workspace: string): boolean {
    if (this.#findRelativePath(normalizedPath, ...this.#hostEnvironment.config) !== undefined) return true;
    const hostRelativePath = this.#findHostRelativePath(normalizedPath);
    const isInOwnWorkspace =
      workspace !== this.#hostEnvironment.stateDir &&
      isWithin(workspace, this.#hostEnvironment.stateDir) &&
      this.#findRelativePath(normalizedPath, workspace) !== undefined;
    return hostRelativePath !== undefined && !this.#host.isData(hostRelativePath) && !isInOwnWorkspace;
  }

  /** The ledger, its key, or the guard's own code. */
  isGuardPath(path: string): boolean {
    const normalizedPath = normalizePath(path);
    if (this.#findRelativePath(normalizedPath, ...this.#hostEnvironment.guard) !== undefined) return true;
    const hostRelativePath = this.#findHostRelativePath(normalizedPath) ?? "";
    return (
      `${hostRelativePath}/`.includes("/provenance-guard/") &&
      measureWorkspaceSegment(this.#profile, hostRelativePath) === 0
    );
  }

  isLedgerPath(path: string): boolean {
    return /\/(?:key|anchor\.json|ledger\.mdb[^/]*|provenance-guard)$/i.test(path) && this.isGuardPath(path);
  }

  containsGuardPath(directory: string): boolean {
    return this.#hostEnvironment.guard.some((guardPath) =>
      isWithin(normalizePath(guardPath), normalizePath(directory)),
    );
  }

  isSkill(path: string): boolean {
    return this.#host.isSkill(normalizePath(path));
  }

  /** Whether reading all of `directory` reads the ledger. `skipsHidden` is as in the `read` action. */
  containsLedger(directory: string, skipsHidden = false): boolean {
    const relativePath = this.#findRelativePath(
      normalizePath(this.#hostEnvironment.guard[0] ?? ""),
      directory === "/" ? "" : directory,
    );
    return relativePath !== undefined && !(skipsHidden && relativePath.includes("/."));
  }

  /** The paths by which `path` is reached through the recorded symbolic links. */
  #listAliases(path: string): string[] {
    const { links = [] } = this.#hostEnvironment;
    return links
      .filter(({ target }) => isWithin(path, target))
      .map((link) => link.path + path.slice(link.target.length));
  }

  classifyWritePath(path: string, workspace: string): PathIntegrityClass {
    const aliases = this.#listAliases(path).map((alias) => this.#classifyWrite(alias, workspace));
    return aliases.reduce(pickStricterClass, this.#classifyWrite(path, workspace));
  }

  classifyReadPath(path: string, workspace: string): ConfidentialityLevel {
    const directLevel = this.#classifyRead(path, workspace);
    const aliases = this.#listAliases(path).map((alias) => this.#classifyRead(alias, workspace));
    return CONFIDENTIALITY_ORDER.find((level) => level === directLevel || aliases.includes(level)) ?? directLevel;
  }

  isTemporaryPath(path: string): boolean {
    return isTemporary(this.#abbreviateHome(normalizePath(path)));
  }

  /** Whether strangers can put `path` in place without the owner's review, as with a download. */
  isInDropDirectory(path: string, workspace: string): boolean {
    const normalizedPath = this.#abbreviateHome(normalizePath(path));
    return (
      isDropDirectory(normalizedPath) && !isWithin(path, workspace) && !this.#configuredMatchers.trusted(normalizedPath)
    );
  }

  /** Who can write `path`. In the `workspace`, that depends on whether it is in a nested repository. */
  classifyLocation(path: string, workspace: string): "trusted" | "workspace" | "external" {
    const normalizedPath = this.#abbreviateHome(normalizePath(path));
    if (this.#configuredMatchers.trusted(normalizedPath)) return "trusted";
    if (isWithin(path, workspace)) {
      const relativePath = path.slice(workspace.length);
      if (isDependencyPath(relativePath)) return "external";
      return this.#host.isSkill(relativePath.toLowerCase()) ? "trusted" : "workspace";
    }
    if (isDropDirectory(normalizedPath) && !this.#configuredMatchers.protected(normalizedPath)) return "external";
    if (isKernelPath(normalizedPath) || this.classifyReadPath(path, workspace) === "credentials") return "trusted";
    const isOrdinary = ["outside", "autorun"].includes(this.classifyWritePath(path, workspace));
    return isOrdinary || isRepositoryData(normalizedPath) ? "external" : "trusted";
  }

  #classifyWrite(path: string, workspace: string): PathIntegrityClass {
    if (this.isGuardPath(path)) return "guard";
    const normalizedPath = normalizePath(path);
    if (this.#isHostConfig(normalizedPath, workspace)) return "config";
    const abbreviatedPath = this.#abbreviateHome(normalizedPath);
    const hostRelativePath = this.#findHostRelativePath(normalizedPath);
    const workspaceRelativePath =
      this.#findRelativePath(normalizedPath, workspace) ??
      hostRelativePath?.slice(measureWorkspaceSegment(this.#profile, hostRelativePath));
    if (
      isProtected(abbreviatedPath) ||
      this.#configuredMatchers.protected(abbreviatedPath) ||
      (workspaceRelativePath && this.#host.isCode(workspaceRelativePath))
    )
      return "protected";
    if (
      this.#host.isInstructions(
        workspaceRelativePath ?? abbreviatedPath.replace(/^~(?=\/\.agents)/, "").replace(/^\/(?!\.agents)/, "x/"),
      )
    )
      return "instructions";
    if (isAutorunConfig(workspaceRelativePath ?? abbreviatedPath)) return "autorun";
    return isWithin(path, workspace) ? "workspace" : "outside";
  }

  #classifyRead(path: string, workspace: string): ConfidentialityLevel {
    const normalizedPath = normalizePath(path);
    const abbreviatedPath = this.#abbreviateHome(normalizedPath);
    const isHostSecret =
      this.#isHostConfig(normalizedPath, workspace) &&
      !this.#host.isNonSecret(this.#findHostRelativePath(normalizedPath) ?? "");
    if (
      this.#configuredMatchers.credentials(abbreviatedPath) ||
      ((isCredentials(abbreviatedPath) || isHostSecret) && !NON_CREDENTIAL_PATTERN.test(abbreviatedPath))
    )
      return "credentials";
    const workspaceRelativePath = this.#findRelativePath(normalizedPath, workspace);
    if (workspaceRelativePath && this.#host.isMemory(workspaceRelativePath)) return "memory";
    const isPublic =
      this.#host.isSkill(workspaceRelativePath ?? abbreviatedPath) ||
      (workspaceRelativePath === undefined && isSystemPath(abbreviatedPath));
    return isPublic && !this.#configuredMatchers.private(abbreviatedPath) ? "public" : "private";
  }
}
