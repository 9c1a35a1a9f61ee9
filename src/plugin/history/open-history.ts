import { existsSync } from "node:fs";
import { join } from "node:path";
import { UsageError } from "../../cli/action.ts";
import type { HostHistory } from "../../guard/import-history.ts";
import { parseConfig } from "../../policy/config.ts";
import { findPrograms, SYSTEM_PROGRAM_DIRECTORIES } from "../../sandbox/programs.ts";
import { PLUGIN_ID } from "../api.ts";
import { listConfigPaths, readHostConfig } from "../config-files.ts";
import { describeHost, getMarkerPath } from "../host.ts";
import { HostSettings } from "../settings.ts";
import { findConfigPath, getLedgerPath } from "../state-directory.ts";
import { replayTranscripts } from "./replay-transcripts.ts";

/** Opens the history of the installation whose state is in `stateDirectory`. Throws `UsageError` if there is none. */
export async function openHistory(stateDirectory: string): Promise<HostHistory> {
  const hasConfig = existsSync(findConfigPath(stateDirectory));
  if (!hasConfig && !existsSync(join(stateDirectory, "agents")))
    throw new UsageError(`${stateDirectory} is not OpenClaw's state directory. Name it with --state-dir DIR.`);
  const hostConfig = hasConfig ? readHostConfig(stateDirectory) : { config: {}, files: [] };
  const settings = HostSettings.parse(hostConfig.config);
  const host = describeHost(stateDirectory, settings, listConfigPaths(stateDirectory, hostConfig.files));
  const ledgerDirectory = getLedgerPath(stateDirectory);
  const config = parseConfig(settings.plugins.entries[PLUGIN_ID]?.config);
  const hasSandbox =
    config.sandbox === "auto" && (await findPrograms(SYSTEM_PROGRAM_DIRECTORIES).then(Boolean, () => false));
  const sandbox = hasSandbox ? ({ kind: "os" } as const) : undefined;
  return {
    host,
    config,
    ledgerDirectory,
    markerPath: getMarkerPath(ledgerDirectory),
    replayTranscripts: (target) => replayTranscripts({ target, host, settings, sandbox }),
  };
}
