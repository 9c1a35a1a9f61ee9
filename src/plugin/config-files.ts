import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parseEnv } from "node:util";
import JSON5 from "json5";
import { z } from "zod";
import { UsageError } from "../cli/action.ts";
import { isObject } from "../evidence/structured-output.ts";
import type { ConfigPath } from "./doctor/config-change.ts";
import { findConfigPath } from "./state-directory.ts";

const MAX_INCLUDE_DEPTH = 10;
const VARIABLE_PATTERN = /\$(\$?)\{([A-Z_][A-Z\d_]*)\}/g;
const InlineVariables = z.object({ env: z.object({ vars: z.record(z.string(), z.string()) }) });

export interface ConfigFile {
  readonly path: string;
  readonly text: string;
  /** The section of the config that the file supplies. It is empty for the root file. */
  readonly section: ConfigPath;
}

export interface HostConfig {
  /** The config with its includes and variables resolved. */
  readonly config: unknown;
  /** The root file, and then each file that it includes. */
  readonly files: readonly ConfigFile[];
}

/** Merges like the host's `$include`: objects by key, and arrays by concatenation. */
function mergeValues(base: unknown, override: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(override)) return [...base, ...override];
  if (!isObject(base) || !isObject(override)) return override;
  const entries = Object.entries(override).map(([key, value]) => [key, mergeValues(base[key], value)]);
  return { ...base, ...Object.fromEntries(entries) };
}

/** Returns the content of the file at `path` with its includes resolved, and appends each file read to `files`. */
function loadFile(path: string, section: ConfigPath, depth: number, files: ConfigFile[]): unknown {
  if (depth > MAX_INCLUDE_DEPTH) throw new UsageError(`${path} is in a cycle of $include, or is nested too deeply.`);
  const text = readFileSync(path, "utf8");
  files.push({ path, text, section });
  const resolveIncludes = (value: unknown, keys: ConfigPath): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => resolveIncludes(item, [...keys, index]));
    if (!isObject(value)) return value;
    const { $include = [], ...siblings } = value;
    const included = [$include]
      .flat()
      .map((name) => loadFile(resolve(dirname(path), String(name)), keys, depth + 1, files));
    const entries = Object.entries(siblings).map(([key, child]) => [key, resolveIncludes(child, [...keys, key])]);
    const isOnlyInclude = included.length > 0 && entries.length === 0;
    return [...included, ...(isOnlyInclude ? [] : [Object.fromEntries(entries)])].reduce(mergeValues);
  };
  try {
    return resolveIncludes(JSON5.parse(text), section);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new UsageError(`Cannot parse ${path}. ${error.message}`, { cause: error });
  }
}

/** Replaces each `${NAME}` in the strings of `config`. As in the host, a reference to an unset variable is kept. */
function substituteVariables(config: unknown, stateDirectory: string): unknown {
  const envPath = join(stateDirectory, ".env");
  const variables: NodeJS.Dict<string> = {
    ...InlineVariables.safeParse(config).data?.env.vars,
    ...(existsSync(envPath) ? parseEnv(readFileSync(envPath, "utf8")) : {}),
    ...process.env,
  };
  const substitute = (reference: string, escape: string, name: string): string =>
    escape ? reference.slice(1) : variables[name] || reference;
  return JSON.parse(JSON.stringify(config), (_key, value: unknown) =>
    typeof value === "string" ? value.replace(VARIABLE_PATTERN, substitute) : value,
  );
}

/** Reads the host's config, for a process that runs outside the host. Throws `UsageError` if it is missing or invalid. */
export function readHostConfig(stateDirectory: string): HostConfig {
  const path = findConfigPath(stateDirectory);
  if (!existsSync(path))
    throw new UsageError(
      `OpenClaw has no config at ${path}. Run \`openclaw onboard\` first, or set OPENCLAW_STATE_DIR.`,
    );
  const files: ConfigFile[] = [];
  return { config: substituteVariables(loadFile(path, [], 0, files), stateDirectory), files };
}

/** Returns the files of the host's config. If one is missing or invalid, it returns those that were read until then. */
function readConfigFiles(stateDirectory: string): ConfigFile[] {
  const files: ConfigFile[] = [];
  try {
    loadFile(findConfigPath(stateDirectory), [], 0, files);
  } catch {
    // The host rejects this config too.
  }
  return files;
}

/**
 * Returns the path of the host's config, those of the files that it includes, and those of the copies that the host
 * keeps beside any of them, such as `.bak` and `.rejected.TIME`. Copies in `stateDirectory` are omitted. A caller
 * that has already read the config passes its `files`.
 */
export function listConfigPaths(
  stateDirectory: string,
  files: readonly ConfigFile[] = readConfigFiles(stateDirectory),
): string[] {
  const rootPath = findConfigPath(stateDirectory);
  const paths = files.map(({ path }) => path);
  const listCopies = (path: string): string[] =>
    readdirSync(dirname(path))
      .filter((name) => name.startsWith(`${basename(path)}.`))
      .map((name) => join(dirname(path), name));
  const copyPaths = paths.filter((path) => dirname(path) !== stateDirectory).flatMap(listCopies);
  return [...new Set([rootPath, ...paths, ...copyPaths])];
}
