const PLAIN_PATH_PATTERN = /^\/?\.?[\w-][\w.-]*(?:\/\.?[\w-][\w.-]*)*$/;
const HOME_PREFIX_PATTERN = /^(?:~|\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEPATH%|\$env:(?:USERPROFILE|HOME))(?=\/|$)/i;
const APP_DATA_PATTERN = /^(?:%(LOCAL)?APPDATA%|\$env:(LOCAL)?APPDATA)(?=\/|$)/i;

/**
 * Converts `path`, in POSIX or Windows syntax, to an absolute path with forward slashes. `..` segments are preserved,
 * because their target depends on symbolic links.
 */
export function toAbsolutePath(path: string, { home, cwd }: { readonly home: string; readonly cwd: string }): string {
  if (path === ".") return cwd;
  if (PLAIN_PATH_PATTERN.test(path)) return path.startsWith("/") ? path : `${cwd === "/" ? "" : cwd}/${path}`;
  const expanded = path
    .replaceAll("\\", "/")
    .replace(/^file:\/\/(?:localhost)?|^\/\/[?.]\//i, "")
    .replace(HOME_PREFIX_PATTERN, () => home)
    .replace(
      APP_DATA_PATTERN,
      (_match, cmdLocal, powerShellLocal) => `${home}/AppData/${cmdLocal || powerShellLocal ? "Local" : "Roaming"}`,
    )
    .replace(/^~([a-z_][\w-]*)(?=\/|$)/i, (_, user) => `${home.slice(0, home.lastIndexOf("/"))}/${user}`);
  const absolute = /^(?:\/|[a-z]:\/)/i.test(expanded) ? expanded : `${cwd}/${expanded}`;
  return absolute.replace(/\/(?:\.?\/)+/g, "/").replace(/\/\.?$/, "") || "/";
}

export function isWithin(path: string, directory: string): boolean {
  if (path.length <= directory.length) return path === directory;
  // V8 compares two whole strings several times faster than it runs `startsWith` on a long prefix.
  return (path[directory.length] === "/" || directory === "/") && path.slice(0, directory.length) === directory;
}

export function getParentPath(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0)) || "/";
}

export function getBaseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Returns the base name of `path` without its extension. */
export function getFileStem(path: string): string {
  return getBaseName(path).replace(/\.\w+$/, "");
}

/** Returns the ancestor directories of `path`, nearest first, excluding the root. */
export function listAncestorPaths(path: string): string[] {
  const ancestors: string[] = [];
  for (let directory = getParentPath(path); directory !== "/"; directory = getParentPath(directory))
    ancestors.push(directory);
  return ancestors;
}
