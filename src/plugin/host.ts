import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { HostDescription } from "../analysis/host-port.ts";
import { listAddressSpellings } from "./address.ts";
import type { PluginApi } from "./api.ts";
import { OPENCLAW } from "./definition.ts";
import { type HostSettings, listOwners } from "./settings.ts";
import { getLedgerPath } from "./state-directory.ts";

const DEFAULT_PORT = 18_789;

export function getLedgerDirectory(api: PluginApi): string {
  return getLedgerPath(api.runtime.state.resolveStateDir());
}

/** Returns the path of the marker file, outside `ledgerDirectory`, which records that a ledger was created. */
export function getMarkerPath(ledgerDirectory: string): string {
  return `${ledgerDirectory}.installed`;
}

export function resolveHostPath(path: string): string {
  return resolve(path.replace(/^~(?=$|[/\\])/, homedir));
}

/** Returns the absolute workspace path that is configured for `agentId`, if any. */
export function getAgentWorkspace(settings: HostSettings, agentId = "main"): string | undefined {
  const path = settings.agents.entries[agentId]?.workspace;
  return path && resolveHostPath(path);
}

/**
 * `configFiles` is the result of `listConfigPaths`. `port` is the Gateway's listening port, or `undefined` before
 * `gateway_start` reports it.
 */
export function describeHost(
  stateDir: string,
  settings: HostSettings,
  configFiles: readonly string[],
  port?: number,
): HostDescription {
  const { env } = process;
  const { auth } = settings.gateway;
  const secrets = [auth.token, auth.password, env.OPENCLAW_GATEWAY_TOKEN, env.OPENCLAW_GATEWAY_PASSWORD];
  const workspace = settings.agents.defaults.workspace ?? env.OPENCLAW_WORKSPACE_DIR ?? join(stateDir, "workspace");
  return {
    home: homedir(),
    stateDir,
    workspace: getAgentWorkspace(settings) ?? resolveHostPath(workspace),
    configFiles,
    owners: listOwners(settings).flatMap(listAddressSpellings),
    gatewayPort: port ?? (Number(env.OPENCLAW_GATEWAY_PORT) || settings.gateway.port || DEFAULT_PORT),
    gatewaySecrets: secrets.flatMap((secret) => secret || []),
    ...OPENCLAW,
  };
}
