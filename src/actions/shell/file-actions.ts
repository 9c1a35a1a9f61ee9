import { getBaseName, toAbsolutePath } from "../../common/paths.ts";
import type { ActionByKind } from "../../events/action.ts";
import type { ShellAnalysis, ShellCall, ShellState } from "./analysis-state.ts";
import { getValuesByRole, type ParsedInvocation } from "./arguments.ts";
import type { ArgumentRole } from "./descriptor.ts";
import { type AbstractValue, createLiteralValue, replaceValueText } from "./value.ts";

export function isDevice(path: string): boolean {
  return /^\/dev\/(?:null|std(?:in|out|err)|tty|zero|u?random|fd\/(?:[012]|63))$/.test(path);
}

export function resolveValuePath({ text }: AbstractValue, { cwd }: ShellState, { home }: ShellAnalysis): string {
  return toAbsolutePath(text, { home, cwd });
}

/**
 * Whether `toAbsolutePath` resolves the value as Bash does. It treats `%X%`, a quoted `~` and `\` as Windows syntax.
 */
export function isPlainPath({ kind, text, words }: AbstractValue): boolean {
  return kind !== "unknown" && (words.length === 0 || !/^(?:[~$%]|file:|[a-z]:\/|\/\/[?.]\/)|\\/i.test(text));
}

/** `visible-tree` is a tree without its hidden directories. */
type ReadMode = "names" | "tree" | "visible-tree" | "steers";

function createReadAction(
  value: AbstractValue,
  state: ShellState,
  analysis: ShellAnalysis,
  mode: ReadMode | undefined,
): ActionByKind<"read"> {
  const isDescendantGlob = value.kind === "pattern" && value.isDynamic && value.text.endsWith("/**");
  const path = resolveValuePath(
    isDescendantGlob ? replaceValueText(value, value.text.slice(0, -2)) : value,
    state,
    analysis,
  );
  const action: ActionByKind<"read"> = { kind: "read", path };
  if (value.kind === "pattern" && /[*?[]/.test(path)) action.glob = true;
  if (mode === "steers") action.steers = true;
  else if (mode || isDescendantGlob) action.depth = mode === "names" ? "names" : "tree";
  // The matches of a pattern become explicit operands, which are read even if they are hidden.
  if (mode === "visible-tree" && value.kind === "literal") action.skipsHidden = true;
  return action;
}

/** Adds a read of `value`. Returns whether the path is certain. */
export function addRead(value: AbstractValue, state: ShellState, analysis: ShellAnalysis, mode?: ReadMode): boolean {
  if (isDevice(value.text) || value.text === "-") return true;
  if (value.kind === "unknown" && !value.text.includes("/")) return mode === "names";
  const action = createReadAction(value, state, analysis, mode);
  analysis.addAction(action);
  if (mode === "names") return true;
  if (/^\/proc\/.*\/environ$/.test(action.path))
    analysis.addAction({ kind: "consult", of: "credentials", name: "environment" });
  // gawk connects to the host in an `/inet` path, and some programs read further arguments from an `@` file.
  return isPlainPath(value) && !action.path.startsWith("/inet") && !value.text.startsWith("@");
}

type WriteOptions = Pick<ActionByKind<"write">, "how" | "from" | "text" | "tracked" | "untracked">;

/** Adds a write to `value`. Returns whether the path is certain. */
export function addWrite(
  value: AbstractValue,
  { how, from, text, tracked, untracked }: WriteOptions,
  state: ShellState,
  analysis: ShellAnalysis,
): boolean {
  // Opening standard input for writing modifies the file that it was redirected from.
  if (isDevice(value.text)) return !/(?:stdin|fd\/0)$/.test(value.text);
  if (value.kind === "unknown" && !/[/\\]/.test(value.text)) return false;
  const isDirectoryTarget = how === "content" && /(?:^|\/)\.?$/.test(value.text);
  const action: ActionByKind<"write"> = {
    kind: "write",
    path: resolveValuePath(value, state, analysis),
    how: isDirectoryTarget ? "unpack" : how,
  };
  if (value.kind === "pattern") action.glob = true;
  if (from) action.from = from;
  if (tracked) action.tracked = tracked;
  if (untracked) action.untracked = untracked;
  if (text) action.text = text;
  analysis.addAction(action);
  return isPlainPath(value) && !value.isInexact;
}

const READ_MODE_BY_ROLE: Partial<Record<ArgumentRole, "names" | "tree" | "steers" | "content">> = {
  read: "content",
  edit: "content",
  upload: "content",
  tree: "tree",
  list: "names",
  steers: "steers",
};

const WRITE_MODE_BY_ROLE: Partial<Record<ArgumentRole, WriteOptions["how"]>> = {
  write: "content",
  edit: "content",
  delete: "delete",
  meta: "meta",
  unpack: "unpack",
  clone: "clone",
};

/** Matches a lock file below `.git`, or a glob for such files. No segment can be `..`. */
const GIT_LOCK_PATTERN = /\/\.git\/(?:(?:\w[\w.@+-]*|\*\*)\/)*[\w*][\w.*@+-]*\.lock$/;

/** Adds a change if `value` is a git lock file, which holds no config and no work. Returns whether it did. */
function addGitLockRemoval(value: AbstractValue, state: ShellState, analysis: ShellAnalysis): boolean {
  const path = resolveValuePath(value, state, analysis);
  if (!isPlainPath(value) || value.isInexact || value.maySplit || !GIT_LOCK_PATTERN.test(path)) return false;
  analysis.addAction({ kind: "change", name: "remove git lock", targets: [{ type: "value", value: path }] });
  return true;
}

/** Adds the reads and writes of `invocation`. Returns whether every path is certain. */
export function addFileActions(invocation: ParsedInvocation, { state, scope }: ShellCall): boolean {
  const { analysis } = scope;
  const { suffix, deep: isRecursive } = invocation.behaviour;
  const content =
    getValuesByRole(invocation, "sed")
      .map((script) => script.text)
      .join("\n") || scope.input.text;
  const treeMode = getTreeReadMode(invocation, state);
  const untracked = invocation.name === "git clean" || undefined;
  let isCertain = true;
  const fileArguments = invocation.arguments.filter(
    ({ role, value }) => role !== "delete" || !addGitLockRemoval(value, state, analysis),
  );
  for (const { role, value, flag } of fileArguments) {
    const readMode = role === "read" && isRecursive ? treeMode : READ_MODE_BY_ROLE[role];
    const writeMode = WRITE_MODE_BY_ROLE[role];
    if (readMode)
      isCertain = addRead(value, state, analysis, readMode === "content" ? undefined : readMode) && isCertain;
    isCertain = addGitArgumentActions(role, value, state, analysis) && isCertain;
    if (!writeMode || (flag && value.text === "-")) continue;
    const text = writeMode === "content" ? content : undefined;
    isCertain = addWrite(value, { how: writeMode, text, untracked }, state, analysis) && isCertain;
    if (role === "edit" && suffix)
      addWrite(replaceValueText(value, value.text + suffix), { how: writeMode }, state, analysis);
  }
  return addTransfers(invocation, state, analysis) && isCertain;
}

/** An unrecognized argument or a changed environment may make the program read hidden directories. */
function getTreeReadMode({ behaviour, isUncertain }: ParsedInvocation, state: ShellState): ReadMode {
  return behaviour.skipsHidden && !isUncertain && !state.hasUnsafeEnvironment ? "visible-tree" : "tree";
}

/** Adds the file actions of `value` if `role` is a git revision or pathspec. Returns whether the path is certain. */
function addGitArgumentActions(
  role: ArgumentRole,
  value: AbstractValue,
  state: ShellState,
  analysis: ShellAnalysis,
): boolean {
  if (role === "pathspec") return addPathspec(value, state, analysis);
  if (role === "ambiguous-ref")
    analysis.addAction({ kind: "read", path: resolveValuePath(value, state, analysis), steers: true, depth: "names" });
  if (role === "checkout" && value.text !== "HEAD")
    addWrite(createLiteralValue("."), { how: "unpack", tracked: true }, state, analysis);
  return true;
}

/**
 * Adds a read if `value` contains a path: `HEAD` does not, and `HEAD:a/b` does. Returns whether the path is certain.
 */
function addPathspec(value: AbstractValue, state: ShellState, analysis: ShellAnalysis): boolean {
  if (value.kind === "unknown") return false;
  const path = value.text.replace(/^[^/:]*:/, "");
  const isRange = /\w\.\./.test(path) && !/^\/|(?:^|\/)\.\.(?:\/|$)/.test(path);
  return !/[./]/.test(path) || isRange || addRead(replaceValueText(value, path), state, analysis, "tree");
}

/** Returns the host of `host:path` or of an rsync, scp or sftp URL, or undefined for a local path. */
export function parseRemoteHost({ text }: AbstractValue): string | undefined {
  return (
    /^(?:(?:rsync|scp|sftp):\/\/)?((?:[^/@:]+@)?[^/@:]{2,}):/.exec(text)?.[1] ??
    /^(?:rsync|scp|sftp):\/\/([^/]+)/.exec(text)?.[1]
  );
}

function addTransfers(invocation: ParsedInvocation, state: ShellState, analysis: ShellAnalysis): boolean {
  const { does } = invocation.behaviour;
  if (does !== "copy" && does !== "move" && does !== "link") return true;
  const isLocal = (value: AbstractValue): boolean => !invocation.grammar.roles.has("host") || !parseRemoteHost(value);
  const sources = getValuesByRole(invocation, "source").filter(isLocal);
  const explicitDestinations = getValuesByRole(invocation, "destination");
  const destinations =
    explicitDestinations.length > 0 || does !== "link"
      ? explicitDestinations.filter(isLocal)
      : sources.map((source) => replaceValueText(source, getBaseName(source.text)));
  const from = sources.map((source) => resolveValuePath(source, state, analysis));
  const certainties = [explicitDestinations.length <= 1 && sources.every(isPlainPath)];
  if (does === "link") {
    for (const link of destinations) {
      certainties.push(link.kind === "literal", addWrite(link, { how: "meta" }, state, analysis));
      for (const target of sources) {
        certainties.push(addWrite(target, { how: "meta" }, state, analysis));
        // A symbolic link's target is relative to the link's directory, which is `link` or its parent.
        if (target.text.startsWith("/") || !target.text.includes("..")) continue;
        for (const directory of [link.text, `${link.text.slice(0, link.text.lastIndexOf("/") + 1)}.`]) {
          addWrite(replaceValueText(target, `${directory}/${target.text}`), { how: "meta" }, state, analysis);
        }
      }
    }
    return certainties.every(Boolean);
  }
  for (const source of sources) addRead(source, state, analysis, "tree");
  for (const destination of destinations) {
    // A glob's last match is the destination and the others are sources. `dir/.` copies entries with unknown names.
    const copiesDirectoryContents = sources.some(
      ({ text }) => /(?:^|\/)\.$/.test(text) || (text.endsWith("/") && does === "copy"),
    );
    certainties.push(destination.kind === "literal", addWrite(destination, { how: does, from }, state, analysis));
    if (copiesDirectoryContents || sources.length < getValuesByRole(invocation, "source").length)
      addWrite(destination, { how: "unpack" }, state, analysis);
  }
  return certainties.every(Boolean) && explicitDestinations.length > 0;
}
