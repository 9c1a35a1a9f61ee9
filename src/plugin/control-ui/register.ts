import { randomBytes } from "node:crypto";
import { PLUGIN_ID } from "../api.ts";
import { OWNER_SCOPE } from "../command.ts";
import { getLedgerDirectory } from "../host.ts";
import type { ControlUiApi } from "./api.ts";
import { buildDataInChildProcess, ReportCache } from "./report-cache.ts";
import { createReportHandler } from "./route.ts";

const ROUTE_PATH = `/plugins/${PLUGIN_ID}/report`;
const ACCESS_KEY_BYTES = 32;
const ACCESS_KEY_SYMBOL = Symbol.for(`${PLUGIN_ID}.report-access-key`);

/** One key for the process, since the descriptor and the route may come from different instances of the plugin. */
function getAccessKey(): string {
  const globalScope = globalThis as { [ACCESS_KEY_SYMBOL]?: string };
  globalScope[ACCESS_KEY_SYMBOL] ??= randomBytes(ACCESS_KEY_BYTES).toString("base64url");
  return globalScope[ACCESS_KEY_SYMBOL];
}

/**
 * Adds the report to the Control UI as a tab.
 *
 * The host admits any operator to the route, and gives even the owner's frame only `operator.read`, so a request's
 * scopes cannot identify the owner. The route therefore also requires a key, which is only in the tab's descriptor.
 */
export function registerControlUi(api: ControlUiApi): void {
  const accessKey = getAccessKey();
  const ledgerDirectory = getLedgerDirectory(api);
  const cache = new ReportCache(ledgerDirectory, () => buildDataInChildProcess(api.rootDir, ledgerDirectory));
  api.registerHttpRoute({
    path: ROUTE_PATH,
    auth: "gateway",
    match: "exact",
    handler: createReportHandler(accessKey, cache),
  });
  api.session.controls.registerControlUiDescriptor({
    surface: "tab",
    id: "report",
    label: "Provenance Guard",
    description: "What the agent did, what the guard stopped, and why.",
    icon: "shield",
    group: "control",
    path: `${ROUTE_PATH}?key=${accessKey}`,
    requiredScopes: [OWNER_SCOPE],
  });
}
