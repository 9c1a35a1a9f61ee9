/**
 * Returns a non-capturing group that matches any of `patterns`, tried in order. Their flags are ignored, and their
 * capture groups are numbered consecutively.
 */
export function joinAlternatives(patterns: Readonly<Record<string, RegExp>>): string {
  const sources = Object.values(patterns).map(({ source }) => source);
  return `(?:${sources.join("|")})`;
}

/**
 * Returns a pattern that matches if a text ends with `source`, and captures that suffix. It matches backwards from the
 * end, once, whereas `source$` is tried at every offset.
 */
export function createSuffixPattern(source: string, flags = ""): RegExp {
  return new RegExp(`^[^]*$(?<=(${source}))`, flags);
}
