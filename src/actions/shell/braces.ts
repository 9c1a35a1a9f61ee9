const MAX_BRACE_ALTERNATIVES = 64;

/** Expands a flat `{a,b}` or `{1..9}`. Returns undefined if `braces` is nested, quoted or too long a range. */
export function expandBraceAlternatives(braces: string): string[] | undefined {
  const body = braces.slice(1, -1);
  if (/[{}\\'"$`*?[~]/.test(body)) return undefined;
  if (body.includes(",")) return body.split(",");
  const range = /^(0|[1-9]\d*)\.\.([1-9]\d*)$/.exec(body);
  const first = Number(range?.[1]);
  const length = Number(range?.[2]) - first + 1;
  return length > 0 && length <= MAX_BRACE_ALTERNATIVES
    ? Array.from({ length }, (_, index) => String(first + index))
    : undefined;
}
