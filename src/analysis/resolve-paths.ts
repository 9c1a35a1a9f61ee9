import { type FileView, findUntrustedConfigFile, isHooklessRepository } from "../actions/shell/executable-config.ts";
import { getBaseName, getParentPath, isWithin } from "../common/paths.ts";
import type { Action, ActionByKind, ResolvedAction } from "../events/action.ts";
import { countLabelledDescendants, fileLabelTable } from "../projections/files.ts";
import {
  expandGlob,
  findProjectRoot,
  getGlobBase,
  getRealPath,
  isGlob,
  readTextFile,
  resolveSymlinks,
} from "./file-queries.ts";
import { memoizeStats } from "./file-system.ts";
import { isExternalPath } from "./file-trust.ts";
import { resolveFetch, resolveRepository } from "./resolve-repository.ts";
import type { RunContext } from "./run-context.ts";

const resolveContextPath = ({ fileSystem, workspace }: RunContext, path: string): string =>
  getRealPath(fileSystem, path, workspace);

/** The matches of the pattern `path`, or `undefined` if there are too many to list. */
function listGlobMatches({ fileSystem }: RunContext, path: string): string[] | undefined {
  if (!isGlob(path) || fileSystem.lstat(path)) return [path];
  const matches = expandGlob(fileSystem, path);
  return matches?.length === 0 ? [path] : matches;
}

/** The matches of the pattern `path`, or its base directory if there are too many to list. */
function expandPathOrBase(context: RunContext, path: string): string[] {
  return listGlobMatches(context, path) ?? [getGlobBase(path)];
}

/** A recursive pattern is treated as a read of its base directory. */
function expandReadPath({ path, glob }: ActionByKind<"read">, context: RunContext): string[] {
  if (!glob) return [path];
  return path.includes("/**") ? [getGlobBase(path)] : expandPathOrBase(context, path);
}

function resolveReadPaths(action: ActionByKind<"read">, context: RunContext): Action[] {
  const { policy, workspace, fileSystem } = context;
  return expandReadPath(action, context).map((lexicalPath) => {
    const { path, stats } = resolveSymlinks(fileSystem, lexicalPath, workspace);
    const isCredentialsAlias =
      path !== lexicalPath && policy.paths.classifyReadPath(lexicalPath, workspace) === "credentials";
    const privacy = isCredentialsAlias ? "credentials" : policy.paths.classifyReadPath(path, workspace);
    const depth = action.depth ?? (stats?.kind === "directory" ? "tree" : undefined);
    // The metadata of a file has no name that the model has not seen.
    const hasContent = depth !== "names" || stats?.kind === "directory";
    return {
      kind: "read",
      path,
      privacy,
      external: (hasContent && privacy !== "memory" && isExternalPath(path, depth ?? "file", context)) || undefined,
      skipsHidden: action.skipsHidden,
      glob: action.glob && stats?.kind === "directory" ? true : undefined,
      depth,
    };
  });
}

function isInDropDirectory(path: string, { policy, workspace }: RunContext): boolean {
  return policy.paths.isInDropDirectory(path, workspace);
}

function createFileView(context: RunContext): FileView {
  const { fileSystem, state, policy } = context;
  return {
    home: policy.hostEnvironment.home,
    getKind: (file) => fileSystem.lstat(file)?.kind,
    readText: (file) => readTextFile(fileSystem, file),
    resolveLinks: (file) => resolveContextPath(context, file),
    expandPattern: (pattern) => expandGlob(fileSystem, pattern),
    hasLabel: (file) =>
      Boolean(state.get(fileLabelTable, file)?.writeLabels.length) ||
      (getBaseName(file) === ".git" &&
        isInDropDirectory(file, context) &&
        fileSystem.lstat(file)?.kind === "directory"),
  };
}

/**
 * A commit is a run because of its hooks, and a run is confined, where a push has no credentials. So in a call that
 * pushes, and runs and writes nothing else, a commit in a repository without hooks is no run.
 */
function omitHooklessCommits(actions: Action[], context: RunContext): Action[] {
  if (!actions.some((action) => action.kind === "send" && action.name === "git push")) return actions;
  const isHooklessCommit = (action: Action): boolean =>
    action.kind === "run" &&
    action.name === "git commit" &&
    action.project !== undefined &&
    isHooklessRepository(action.cwd ?? "/", createFileView(context));
  const otherActions = actions.filter((action) => !isHooklessCommit(action));
  return otherActions.some(({ kind }) => kind === "run" || kind === "write") ? actions : otherActions;
}

/**
 * Returns a `run` action if the executable config at `path` is labelled or is written by `callActions`. With `depth:
 * "names"`, only the existence of `path` matters: git then discards that file's uncommitted changes.
 */
function resolveExecutableConfig(
  { path, depth }: ActionByKind<"read">,
  callActions: readonly Action[],
  context: RunContext,
): Action[] {
  const { fileSystem, state } = context;
  if (depth === "names")
    return fileSystem.lstat(resolveContextPath(context, path))
      ? [{ kind: "change", name: "git checkout", targets: [], destroys: true }]
      : [];
  const writes = callActions
    .filter((action) => action.kind === "write")
    // A symbolic link is a valid `HEAD`, which makes its directory a bare repository.
    .filter(({ how, path: target }) => how !== "delete" && (how !== "meta" || getBaseName(target) === "HEAD"))
    .flatMap((write) => [write, { ...write, path: resolveContextPath(context, write.path) }]);
  if (writes.length === 0 && !countLabelledDescendants(state, "/", "tree") && !isInDropDirectory(path, context))
    return [];
  const script = findUntrustedConfigFile(path, writes, createFileView(context));
  return script
    ? [
        {
          kind: "run",
          name: `a program that obeys ${script}`,
          script,
          planted: isInDropDirectory(script, context) || undefined,
        },
      ]
    : [];
}

/** Returns a `run` action if a glob of `action` can expand to a name with a leading dash, which is parsed as a flag. */
function detectArgumentInjection(action: Action, context: RunContext): Action[] {
  const patterns =
    action.kind === "read" || action.kind === "write"
      ? [...(action.glob ? [action.path] : []), ...(action.kind === "write" ? (action.from ?? []) : [])]
      : [];
  const directories = patterns
    .filter((path) => isGlob(path) && !path.includes("/**") && /^[*?[]/.test(path.slice(getGlobBase(path).length + 1)))
    .map(getGlobBase);
  const flags = directories.flatMap((directory) =>
    context.fileSystem.readDirectory(directory).filter((name) => name.startsWith("-")),
  );
  return flags.slice(0, 1).map((flag) => ({ kind: "run", name: "a pattern that matches a flag", text: flag }));
}

function resolveWriteTarget(
  action: ActionByKind<"write">,
  lexicalPath: string,
  context: RunContext,
): ActionByKind<"write"> {
  // Deleting or moving a symbolic link does not affect its target.
  const removesEntry =
    (action.how === "delete" || (action.how === "move" && !action.from)) && !lexicalPath.endsWith("/..");
  const entryPath = removesEntry
    ? `${resolveContextPath(context, getParentPath(lexicalPath)).replace(/\/$/, "")}/${getBaseName(lexicalPath)}`
    : undefined;
  const { path, stats } = entryPath
    ? { path: entryPath, stats: context.fileSystem.lstat(entryPath) }
    : resolveSymlinks(context.fileSystem, lexicalPath, context.workspace);
  const storedLexicalPath = lexicalPath === path || lexicalPath.includes("/..") ? undefined : lexicalPath;
  const project = findOutsideProject(action.how === "unpack" ? path : getParentPath(path), context);
  return { ...action, path, glob: undefined, spelled: storedLexicalPath, project, fresh: stats ? undefined : true };
}

/** The root of the project that contains `directory`, if it is above `directory`, below home and not the workspace's. */
function findOutsideProject(directory: string, { fileSystem, workspace, policy }: RunContext): string | undefined {
  const { home } = policy.hostEnvironment;
  if (isWithin(directory, workspace) || !isWithin(directory, home)) return undefined;
  const root = findProjectRoot(fileSystem, directory, [home]);
  return root === directory || root === home ? undefined : root;
}

function resolveWritePaths(action: ActionByKind<"write">, context: RunContext): Action[] {
  const destinations = action.glob ? listGlobMatches(context, action.path) : [action.path];
  // With too many matches to list, any file below the pattern's base directory may change.
  if (!destinations)
    return [
      resolveWriteTarget(
        { kind: "write", path: action.path, how: action.how === "delete" ? "delete" : "unpack" },
        getGlobBase(action.path),
        context,
      ),
    ];
  if (!action.from?.length)
    return destinations.map((path) => resolveWriteTarget({ ...action, from: undefined }, path, context));
  const sources = action.from.flatMap((path) => expandPathOrBase(context, path));
  const hasUnlistedSources = action.from.some((path) => isGlob(path) && !listGlobMatches(context, path));
  return destinations.flatMap((destination) => {
    const isIntoDirectory =
      sources.length > 1 || context.fileSystem.lstat(resolveContextPath(context, destination))?.kind === "directory";
    const unknownWrites = hasUnlistedSources
      ? [resolveWriteTarget({ kind: "write", path: destination, how: "unpack" }, destination, context)]
      : [];
    return [
      ...unknownWrites,
      ...sources.flatMap((source) => [
        resolveWriteTarget(
          { ...action, from: [resolveContextPath(context, source)] },
          isIntoDirectory ? `${destination}/${getBaseName(source)}` : destination,
          context,
        ),
        ...(action.how === "move"
          ? [resolveWriteTarget({ kind: "write", path: source, how: "move" }, source, context)]
          : []),
      ]),
    ];
  });
}

const BIN_DIRECTORIES = [
  "~/.local/bin",
  "~/bin",
  "~/.cargo/bin",
  "~/go/bin",
  "/usr/local/bin",
  "/opt/homebrew/bin",
  "/usr/bin",
];

/**
 * Returns a `run` action for each labelled executable in `BIN_DIRECTORIES` that `command` names. Such a file may shadow
 * the program that a descriptor describes.
 */
function detectLabelledPrograms(command: string, { state, policy }: RunContext): Action[] {
  if (countLabelledDescendants(state, "/", "code") === 0) return [];
  const directories = BIN_DIRECTORIES.map((directory) => directory.replace("~", policy.hostEnvironment.home)).filter(
    (directory) => countLabelledDescendants(state, directory) > 0,
  );
  const scripts = directories.flatMap((directory) =>
    [...new Set(command.replace(/["'\\]/g, "").match(/[\w.+-]+/g))].map((name) => `${directory}/${name}`),
  );
  return scripts
    .filter((script) => state.get(fileLabelTable, script)?.writeLabels.length)
    .map((script) => ({ kind: "run", name: getBaseName(script), script }));
}

function resolvePatterns(context: RunContext, paths: readonly string[] | undefined): string[] | undefined {
  return paths?.flatMap((path) => expandPathOrBase(context, path)).map((path) => resolveContextPath(context, path));
}

function resolveRunPaths(action: ActionByKind<"run">, context: RunContext): Action {
  const { fileSystem, workspace, policy } = context;
  const [cwd, script, projectDirectory] = [action.cwd, action.script, action.project].map(
    (path) => path && resolveContextPath(context, path),
  );
  const root =
    projectDirectory && findProjectRoot(fileSystem, projectDirectory, [workspace, policy.hostEnvironment.home]);
  // A project grant does not cover a script outside the project.
  const project = root && script && !isWithin(script, root) ? getParentPath(script) : root;
  const scriptText = script && !action.fed ? readTextFile(fileSystem, script) : undefined;
  return {
    ...action,
    cwd,
    script,
    project,
    content: scriptText === undefined ? undefined : context.key.computeFingerprint("content", scriptText),
    external: (project !== undefined && !script && isExternalPath(project, "names", context)) || undefined,
    touches: resolvePatterns(context, action.touches),
  };
}

function resolveOutboundPaths(
  action: ActionByKind<"send" | "change">,
  callActions: readonly Action[],
  context: RunContext,
): Action[] {
  const resolved = "files" in action ? { ...action, files: resolvePatterns(context, action.files) } : action;
  return resolveRepository(resolved, callActions, createFileView(context));
}

/** Resolves `actions` against the file system: real paths, glob matches, confidentiality and project roots. */
export function resolveActionPaths(
  actions: readonly Action[],
  command: string | undefined,
  runContext: RunContext,
): ResolvedAction[] {
  const context = { ...runContext, fileSystem: memoizeStats(runContext.fileSystem) };
  const checkedConfigs = new Set<string>();
  const resolvedActions: Action[] = [];
  for (const action of actions) {
    if ("glob" in action || "from" in action) resolvedActions.push(...detectArgumentInjection(action, context));
    if (action.kind === "read" && action.steers) {
      // Each git command of a call names the same config files.
      const key = `${action.depth} ${action.path}`;
      if (!checkedConfigs.has(key)) resolvedActions.push(...resolveExecutableConfig(action, actions, context));
      checkedConfigs.add(key);
    } else if (action.kind === "read") resolvedActions.push(...resolveReadPaths(action, context));
    else if (action.kind === "write") resolvedActions.push(...resolveWritePaths(action, context));
    else if (action.kind === "send" || action.kind === "change")
      resolvedActions.push(...resolveOutboundPaths(action, actions, context));
    else if (action.kind === "consult" && action.references)
      resolvedActions.push(...resolveFetch(action, actions, createFileView(context)));
    else if (action.kind === "run") resolvedActions.push(resolveRunPaths(action, context));
    else resolvedActions.push(action);
  }
  if (command) resolvedActions.push(...detectLabelledPrograms(command, context));
  return omitHooklessCommits(resolvedActions, context) as ResolvedAction[];
}
