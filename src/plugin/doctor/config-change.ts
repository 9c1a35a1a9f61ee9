/** Object keys and array indexes, from the root of the host's config. */
export type ConfigPath = readonly (string | number)[];

/** One edit of the host's config. */
export interface ConfigChange {
  readonly path: ConfigPath;
  /** `undefined` removes the key. */
  readonly value: unknown;
  /** The change removes a feature, or someone's access, so `setup` applies it only if it is confirmed by itself. */
  readonly isDisruptive?: boolean;
}

/** Formats `path` in the syntax of `openclaw config`, such as `models["a/b"].list[0]`. */
export function formatConfigPath(path: ConfigPath): string {
  const formatSegment = (key: string | number, index: number): string => {
    if (typeof key === "number" || !/^[\w-]+$/.test(key)) return `[${JSON.stringify(key)}]`;
    return index === 0 ? key : `.${key}`;
  };
  return path.map(formatSegment).join("");
}

function quoteShellWord(word: string): string {
  return /^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** Returns the command that makes a change, as a Markdown code span. */
export function formatChangeCommand({ path, value }: ConfigChange): string {
  const pathWord = quoteShellWord(formatConfigPath(path));
  if (value === undefined) return `\`openclaw config unset ${pathWord}\``;
  return `\`openclaw config set ${pathWord} ${quoteShellWord(typeof value === "string" ? value : JSON.stringify(value))}\``;
}

/** Returns a copy of `config` with a change applied. As in the host, a missing or scalar parent becomes an object. */
export function applyChange(config: unknown, { path: [key, ...path], value }: ConfigChange): unknown {
  if (key === undefined) return value;
  if (Array.isArray(config)) return config.with(Number(key), applyChange(config[Number(key)], { path, value }));
  const { [key]: previous, ...siblings }: Record<string, unknown> = typeof config === "object" ? { ...config } : {};
  const child = applyChange(previous, { path, value });
  return child === undefined ? siblings : { ...(typeof config === "object" ? config : {}), [key]: child };
}
