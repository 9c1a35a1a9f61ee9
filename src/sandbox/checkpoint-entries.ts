/** Git refuses `.git`, in any case, as a component of an entry's name. */
const GIT_COMPONENT_PATTERN = /\/\.git(?:\/|$)/i;
/** A top-level directory of a checkpoint. No real path starts with it, since `/` is never writable. */
const ESCAPED_PREFIX = ".escaped-paths/";

export function isInGitDirectory(path: string): boolean {
  return GIT_COMPONENT_PATTERN.test(path);
}

/** The name under which a checkpoint stores the absolute `path`. */
export function toEntryName(path: string): string {
  return isInGitDirectory(path) ? ESCAPED_PREFIX + encodeURIComponent(path) : path.slice(1);
}

export function fromEntryName(name: string): string {
  return name.startsWith(ESCAPED_PREFIX) ? decodeURIComponent(name.slice(ESCAPED_PREFIX.length)) : `/${name}`;
}
