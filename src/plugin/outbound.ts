import { splitAddress } from "./address.ts";
import { getCurrentConfig, type OutboundMessage, PLUGIN_ID, type PluginApi } from "./api.ts";

/**
 * Sends `message` through the channel adapter, which fires no hook and starts no run. Returns whether it was sent, and
 * never rejects.
 */
export async function deliverMessage(api: PluginApi, channel: string, message: OutboundMessage): Promise<boolean> {
  try {
    const adapter = await api.runtime.channel.outbound.loadAdapter(channel);
    if (!adapter?.sendText) return false;
    await adapter.sendText({ ...message, cfg: getCurrentConfig(api) });
    return true;
  } catch (error) {
    api.logger.warn(`${PLUGIN_ID}: could not send to ${channel}: ${String(error)}`);
    return false;
  }
}

/** Sends `text` to the first reachable address in `owners`, or logs it if none is reachable. */
export async function notifyOwner(api: PluginApi, owners: readonly string[], text: string): Promise<void> {
  for (const { channel, to } of owners.map(splitAddress)) {
    if (channel && (await deliverMessage(api, channel, { to, text }))) return;
  }
  api.logger.warn(`${PLUGIN_ID}: no owner could be told: ${text}`);
}
