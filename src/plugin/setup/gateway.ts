import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { tryProgram } from "../cli/run-program.ts";
import type { HostSettings } from "../settings.ts";

const RELOAD_TIMEOUT_MS = 120_000;
const POLL_INTERVAL_MS = 500;
/** A Gateway that is copying a plugin accepts a connection, and does not answer. */
const BUSY_GATEWAY_PATTERN = /time(?:d )?out/i;

const ConfigRevisions = z.object({
  configRevisionHash: z.string().nullish(),
  appliedConfigHash: z.string().nullish(),
});

async function isReloadPending(): Promise<boolean> {
  const args = ["gateway", "call", "config.get", "--json", "--timeout", String(RELOAD_TIMEOUT_MS)];
  const { isSuccess, stdout, outputTail } = await tryProgram("openclaw", args);
  if (!isSuccess) return BUSY_GATEWAY_PATTERN.test(outputTail);
  const { configRevisionHash, appliedConfigHash } = ConfigRevisions.parse(JSON.parse(stdout));
  return Boolean(appliedConfigHash) && appliedConfigHash !== configRevisionHash;
}

/**
 * Waits until a running Gateway has applied the saved config, or for `RELOAD_TIMEOUT_MS`. Each load of a plugin copies
 * its files, and a write or a restart during a reload leaves further copies. A Gateway that cannot delete them all in
 * 5 seconds exits instead of restarting.
 */
export async function waitForConfigReload({ gateway }: HostSettings): Promise<void> {
  if (gateway.reload.mode === "off") return;
  const timeout = AbortSignal.timeout(RELOAD_TIMEOUT_MS);
  while (!timeout.aborted && (await isReloadPending())) await sleep(POLL_INTERVAL_MS);
}

/** Returns whether a Gateway accepted the request. It restarts when its current work ends. */
export async function requestRestart(): Promise<boolean> {
  return (await tryProgram("openclaw", ["gateway", "restart", "--safe"])).isSuccess;
}
