import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isWithin } from "../../common/paths.ts";

/** Variables whose value is a list of registry URLs. */
const REGISTRY_VARIABLE_PATTERN =
  /^(?:npm_config_(?:@[\w.-]+:)?registry|YARN_(?:REGISTRY|NPM_REGISTRY_SERVER)|COREPACK_NPM_REGISTRY|(?:PIP|UV)_(?:EXTRA_)?INDEX_URL|UV_DEFAULT_INDEX|GOPROXY)$/i;
/** `registry=URL` or `@scope:registry=URL` */
const NPM_SETTING_PATTERN = /^[ \t]*((?:@[\w.-]+:)?registry)[ \t]*=[ \t]*["']?([^\s"']+)/gm;
/** `index-url = URL`, with any indented continuation lines. */
const PIP_SETTING_PATTERN = /^((?:extra[-_])?index[-_]url)[ \t]*[=:](.*(?:\r?\n[ \t]+\S.*)*)/gm;
const URL_PATTERN = /https?:\/\/[^\s,|]+/g;
const USER_INFO_PATTERN = /(?<=:\/\/)[^\s/]*@/g;
const LOOPBACK_HOSTS: ReadonlySet<string> = new Set(["localhost", "127.0.0.1"]);
const DEFAULT_HTTP_PORT = 80;

/** The package registries of the owner's tools. No value contains a user name or a password. */
export interface RegistrySettings {
  readonly urls: readonly string[];
  /** The variables that select them inside the sandbox, where the config files may be unreadable. */
  readonly variables: Readonly<Record<string, string>>;
  readonly loopbackPorts: readonly number[];
  /** The config files in which a registry's URL contains a credential. */
  readonly credentialFiles: readonly string[];
}

interface ConfigFormat {
  /** In ascending precedence. */
  readonly paths: readonly (string | undefined)[];
  readonly settingPattern: RegExp;
  toVariableName(key: string): string;
}

function listConfigFormats(home: string, env: NodeJS.ProcessEnv): ConfigFormat[] {
  const npmPaths = [
    env.npm_config_globalconfig ?? env.NPM_CONFIG_GLOBALCONFIG ?? join(dirname(process.execPath), "../etc/npmrc"),
    env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(home, ".npmrc"),
  ];
  const pipPaths = [
    "/etc/pip.conf",
    join(home, ".pip/pip.conf"),
    join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "pip/pip.conf"),
    env.PIP_CONFIG_FILE,
  ];
  return [
    { paths: npmPaths, settingPattern: NPM_SETTING_PATTERN, toVariableName: (key) => `npm_config_${key}` },
    {
      paths: pipPaths,
      settingPattern: PIP_SETTING_PATTERN,
      toVariableName: (key) => `PIP_${key.toUpperCase().replaceAll("-", "_")}`,
    },
  ];
}

/** Reads `env` and the owner's config files. A file in `writableDirectories` is ignored, since a command may have written it. */
export async function findRegistries(
  home: string,
  env: NodeJS.ProcessEnv,
  writableDirectories: readonly string[],
): Promise<RegistrySettings> {
  const files = listConfigFormats(home, env).flatMap((format) =>
    format.paths
      .filter((path) => path !== undefined)
      .filter((path) => existsSync(path) && !writableDirectories.some((directory) => isWithin(path, directory)))
      .map(async (path) => ({ format, path, text: await readFile(path, "utf8").catch(() => "") })),
  );
  const variables: Record<string, string> = {};
  const credentialFiles: string[] = [];
  for (const { format, path, text } of await Promise.all(files)) {
    for (const [, key = "", value = ""] of text.matchAll(format.settingPattern)) {
      if (value.search(USER_INFO_PATTERN) >= 0) credentialFiles.push(path);
      variables[format.toVariableName(key)] = value.replace(USER_INFO_PATTERN, "").trim().replaceAll(/\s+/g, " ");
    }
  }
  for (const name of Object.keys(env).filter((candidate) => REGISTRY_VARIABLE_PATTERN.test(candidate))) {
    const value = env[name]?.replace(USER_INFO_PATTERN, "");
    if (!value) continue;
    variables[name] = value;
    // npm reads its variables in any letter case, so this one must replace the value from a file.
    if (name.startsWith("NPM_")) variables[name.toLowerCase()] = value;
  }
  const urls = [...new Set(Object.values(variables).flatMap((value) => value.match(URL_PATTERN) ?? []))];
  const loopbackPorts = urls
    .flatMap((url) => URL.parse(url) ?? [])
    .filter(({ protocol, hostname }) => protocol === "http:" && LOOPBACK_HOSTS.has(hostname))
    .map(({ port }) => Number(port || DEFAULT_HTTP_PORT));
  return { urls, variables, loopbackPorts, credentialFiles };
}
