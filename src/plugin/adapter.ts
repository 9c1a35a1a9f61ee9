import { join } from "node:path";
import { inspect } from "node:util";
import type { HostDescription } from "../analysis/host-port.ts";
import { Guard } from "../guard/guard.ts";
import { ConfigError, parseConfig } from "../policy/config.ts";
import { getCurrentConfig, PLUGIN_ID, type PluginApi } from "./api.ts";
import { listConfigPaths } from "./config-files.ts";
import { HistoryIndex } from "./histories.ts";
import { HookMonitor } from "./hook-monitor.ts";
import { describeHost, getLedgerDirectory, getMarkerPath } from "./host.ts";
import { ReplyHandler } from "./reply-handler.ts";
import { RunTracker } from "./run-tracker.ts";
import { CommandLauncher } from "./sandbox/command-launcher.ts";
import { SandboxRunner } from "./sandbox/runner.ts";
import { HostSettings } from "./settings.ts";
import { ToolCallHandler } from "./tool-call-handler.ts";

interface ConfigSnapshot {
  /** The host's config object. The host replaces it and never mutates it, so identity detects a change. */
  readonly source: unknown;
  readonly settings: HostSettings;
  readonly config: unknown;
  readonly host: HostDescription;
  readonly isSandboxEnabled: boolean;
}

/** An invalid `config` blocks every call with effects, so it needs no sandbox. */
function isSandboxEnabled(config: unknown): boolean {
  try {
    return parseConfig(config).sandbox === "auto";
  } catch {
    return false;
  }
}

/** The config's files are read only if the host has loaded a config other than that of `previous`. */
function readConfigSnapshot(api: PluginApi, port?: number, previous?: ConfigSnapshot): ConfigSnapshot {
  const source = getCurrentConfig(api);
  const settings = HostSettings.parse(source);
  const config = settings.plugins.entries[PLUGIN_ID]?.config ?? api.pluginConfig;
  const stateDirectory = api.runtime.state.resolveStateDir();
  const knownFiles = source === previous?.source ? previous?.host.configFiles : undefined;
  const host = {
    ...describeHost(stateDirectory, settings, knownFiles ?? listConfigPaths(stateDirectory), port),
    codeDirs: api.rootDir ? [api.rootDir] : [],
  };
  return { source, settings, config, host, isSandboxEnabled: isSandboxEnabled(config) };
}

/** Owns the guard and all state that persists between hook invocations. */
export class OpenClawAdapter {
  readonly hookMonitor = new HookMonitor();
  readonly guard: Guard;
  readonly runs: RunTracker;
  readonly sandbox: SandboxRunner;
  readonly calls: ToolCallHandler;
  readonly replies: ReplyHandler;
  configSnapshot: ConfigSnapshot;
  /** The Gateway that this adapter served has stopped. */
  isStopped = false;
  #port: number | undefined;

  constructor(api: PluginApi) {
    this.configSnapshot = readConfigSnapshot(api);
    const { config, host } = this.configSnapshot;
    const onError = (error: Error): void =>
      api.logger.error(`${PLUGIN_ID}: ${error instanceof ConfigError ? error.message : inspect(error)}`);
    const ledgerDirectory = getLedgerDirectory(api);
    this.guard = new Guard({ dir: ledgerDirectory, markerPath: getMarkerPath(ledgerDirectory), config, host, onError });
    const histories = new HistoryIndex(join(ledgerDirectory, "histories.json"));
    this.runs = new RunTracker(this.guard, () => this.configSnapshot.settings, histories);
    const launcher = new CommandLauncher(this.guard.sandbox, ledgerDirectory);
    this.sandbox = new SandboxRunner(launcher, () => this.configSnapshot.isSandboxEnabled);
    this.sandbox.startRecovery(this.guard, onError);
    this.calls = new ToolCallHandler(this.guard, this.runs, this.hookMonitor, this.sandbox);
    this.replies = new ReplyHandler(this.guard, this.runs, this.calls);
  }

  /** Reconfigures the guard if the host's config or the Gateway's listening `port` has changed. */
  refreshConfig(api: PluginApi, port = this.#port): ConfigSnapshot {
    if (getCurrentConfig(api) === this.configSnapshot.source && port === this.#port) return this.configSnapshot;
    this.#port = port;
    this.configSnapshot = readConfigSnapshot(api, port, this.configSnapshot);
    this.guard.configure(this.configSnapshot.config, this.configSnapshot.host);
    return this.configSnapshot;
  }
}

const ADAPTER_REGISTRY_KEY = Symbol.for(`${PLUGIN_ID}.bridges`);

/**
 * Returns the process-wide adapters by ledger directory. A Gateway loads several instances of the plugin, each with its
 * own modules and a subset of the hooks. They share one adapter through `globalThis`, because two LMDB handles on one
 * ledger would deadlock the process.
 */
export function getAdapterRegistry(): Map<string, OpenClawAdapter> {
  const globalScope = globalThis as { [ADAPTER_REGISTRY_KEY]?: Map<string, OpenClawAdapter> };
  globalScope[ADAPTER_REGISTRY_KEY] ??= new Map();
  return globalScope[ADAPTER_REGISTRY_KEY];
}
