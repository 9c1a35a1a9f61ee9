import { homedir } from "node:os";
import { join } from "node:path";
import { expandHomePath } from "../cli/host.ts";
import { PLUGIN_ID } from "./api.ts";

/** Reads environment variable `name`. Like OpenClaw, treats blank, `undefined` and `null` values as unset. */
function readVariable(name: string): string | undefined {
  const value = process.env[name]?.trim();
  return value && value !== "undefined" && value !== "null" ? value : undefined;
}

function findHostHome(): string {
  const userHome = readVariable("HOME") ?? readVariable("USERPROFILE") ?? homedir();
  return expandHomePath(readVariable("OPENCLAW_HOME") ?? userHome, userHome);
}

/** Resolves OpenClaw's state directory from the environment, for a process that runs outside the host. */
export function findStateDirectory(): string {
  const home = findHostHome();
  const profile = readVariable("OPENCLAW_PROFILE");
  const name = profile && profile.toLowerCase() !== "default" ? `.openclaw-${profile}` : ".openclaw";
  return expandHomePath(readVariable("OPENCLAW_STATE_DIR") ?? join(home, name), home);
}

export function findConfigPath(stateDirectory: string): string {
  return expandHomePath(readVariable("OPENCLAW_CONFIG_PATH") ?? join(stateDirectory, "openclaw.json"), findHostHome());
}

export function getLedgerPath(stateDirectory: string): string {
  return join(stateDirectory, PLUGIN_ID);
}
