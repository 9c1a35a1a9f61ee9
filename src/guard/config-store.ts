import { isDeepStrictEqual } from "node:util";
import { PROGRAMS } from "../actions/shell/programs/index.ts";
import { getRealPath, resolveHostPath } from "../analysis/file-queries.ts";
import type { FileSystem } from "../analysis/file-system.ts";
import type { HostDefinition, HostDescription } from "../analysis/host-port.ts";
import type { Descriptors } from "../analysis/run-context.ts";
import { isWithin } from "../common/paths.ts";
import type { HostEnvironment } from "../events/event.ts";
import { type Config, ConfigError, parseConfig } from "../policy/config.ts";
import { listClassifiedPaths } from "../policy/path-patterns.ts";

/** A shorter password, such as "test", also occurs in benign calls. */
const MIN_GATEWAY_SECRET_CHARS = 12;

export function getBuiltInDescriptors({ tools, programs }: HostDefinition): Descriptors {
  return { tools, programs: { ...PROGRAMS, ...programs } };
}

/** The current config and host description, and the values derived from them. It works without a ledger. */
export class ConfigStore {
  host: HostDescription;
  config: Config | ConfigError = new ConfigError("The guard has no config yet.");
  descriptors: Descriptors;
  gatewaySecrets: readonly string[] = [];
  /** Increases whenever the config, the host or the target of a classified path changes. */
  version = 0;
  readonly #fileSystem: FileSystem;
  #symlinks: HostEnvironment["links"];
  /** The result of `listClassifiedPaths` for the current config, and for these real directories. */
  #classified?: { readonly home: string; readonly workspace: string; readonly paths: readonly string[] };
  #serializedInput = "";

  constructor(config: unknown, host: HostDescription, fileSystem: FileSystem) {
    this.#fileSystem = fileSystem;
    this.host = host;
    this.descriptors = getBuiltInDescriptors(host);
    this.configure(config, host);
  }

  /** Replaces the config and the host. An invalid `config` is stored as a `ConfigError`. */
  configure(config: unknown, host: HostDescription): void {
    const serializedInput = JSON.stringify([
      config,
      { ...host, tools: undefined, programs: undefined, profile: undefined },
    ]);
    if (serializedInput === this.#serializedInput) return;
    this.#serializedInput = serializedInput;
    this.version++;
    this.gatewaySecrets = host.gatewaySecrets?.filter((secret) => secret.length >= MIN_GATEWAY_SECRET_CHARS) ?? [];
    this.host = host;
    this.#classified = undefined;
    try {
      this.config = parseConfig(config);
      this.descriptors = {
        tools: { ...host.tools, ...this.config.tools },
        programs: { ...getBuiltInDescriptors(host).programs, ...this.config.programs },
      };
    } catch (error) {
      this.config = error instanceof ConfigError ? error : new ConfigError(String(error), { cause: error });
    }
    this.refreshSymlinks();
  }

  /** Resolves the classified paths again, so that the target of a symbolic link has the class of the link. */
  refreshSymlinks(): void {
    if (this.config instanceof ConfigError) return;
    const home = resolveHostPath(this.#fileSystem, this.host.home);
    const workspace = resolveHostPath(this.#fileSystem, this.host.workspace);
    if (this.#classified?.home !== home || this.#classified.workspace !== workspace)
      this.#classified = {
        home,
        workspace,
        paths: listClassifiedPaths(this.config, this.host.profile, home, workspace),
      };
    const redirectedPaths = this.#classified.paths
      .map((path) => ({
        path,
        target: getRealPath(this.#fileSystem, path, isWithin(path, workspace) ? workspace : home),
      }))
      .filter(({ path, target }) => path !== target);
    const symlinks = redirectedPaths.length > 0 ? redirectedPaths : undefined;
    if (isDeepStrictEqual(symlinks, this.#symlinks)) return;
    this.#symlinks = symlinks;
    this.version++;
  }

  /** The host's real paths, owners and port, as a `policy` event stores them. `markerPath` is protected too. */
  buildHostEnvironment(markerPath: string | undefined): HostEnvironment {
    const { host } = this;
    const toRealPath = (path: string): string => resolveHostPath(this.#fileSystem, path);
    const guardPaths = [
      `${host.stateDir}/provenance-guard`,
      ...(markerPath ? [markerPath] : []),
      ...(host.codeDirs ?? []),
    ];
    return {
      home: toRealPath(host.home),
      stateDir: toRealPath(host.stateDir),
      workspace: toRealPath(host.workspace),
      guard: guardPaths.map(toRealPath),
      config: (host.configFiles ?? [`${host.stateDir}/${host.profile.config.fileName}`]).map(toRealPath),
      owners: [...host.owners],
      gatewayPort: host.gatewayPort,
      links: this.#symlinks,
    };
  }
}
