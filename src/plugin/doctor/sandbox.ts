import type { HealthCheck } from "../../analysis/host-port.ts";
import { toCodeSpan } from "../../presentation/escape.ts";
import type { ProbeResult } from "../../sandbox/index.ts";
import { PLUGIN_ENTRY_PATH } from "../api.ts";
import type { Eligibility } from "../sandbox/eligibility.ts";
import { formatChangeCommand } from "./config-change.ts";

const MAX_MESSAGE_CHARS = 300;
const CONSEQUENCE = "Commands that run code need approval in a tainted session, because";

/** `probeResult` is `undefined` if no probe has completed, and then there is nothing to report about the OS sandbox. */
export function checkSandbox(eligibility: Eligibility, probeResult: ProbeResult | undefined): HealthCheck[] {
  const name = "Sandbox";
  if (eligibility.kind === "none") {
    const disableCommand = formatChangeCommand({ path: [...PLUGIN_ENTRY_PATH, "config", "sandbox"], value: "off" });
    const fix = `Change that, or keep the prompts with ${disableCommand}`;
    return [{ name, finding: `${CONSEQUENCE} ${eligibility.cause}.`, fix }];
  }
  if (eligibility.kind === "host" || probeResult?.isUsable) return [{ name }];
  if (!probeResult) return [];
  const finding = `${CONSEQUENCE} the sandbox does not work: ${toCodeSpan(probeResult.cause, MAX_MESSAGE_CHARS)}`;
  return [{ name, finding, fix: toCodeSpan(probeResult.fix, MAX_MESSAGE_CHARS) }];
}
