import { z } from "zod";
import { UsageError } from "../../cli/action.ts";
import { escapeControlCharacters, toCodeSpan } from "../../presentation/escape.ts";
import { PLUGIN_ENTRY_PATH, PLUGIN_ID } from "../api.ts";
import { tryProgram } from "../cli/run-program.ts";
import { optionalString } from "../payloads.ts";
import type { HostSettings } from "../settings.ts";
import {
  createChange,
  createDisruptiveChange,
  type DoctorCheck,
  type HealthFinding,
  toDoctorChecks,
} from "./finding.ts";

const Inspection = z.object({ plugin: z.object({ version: z.string(), status: z.string(), error: optionalString }) });
type InstalledPlugin = z.infer<typeof Inspection>["plugin"];

/** Asks the host for its copy of the plugin. An installation adds an entry, so without one the slow call is skipped. */
export async function findInstalledPlugin({ plugins }: HostSettings): Promise<InstalledPlugin | undefined> {
  if (!plugins.entries[PLUGIN_ID]) return undefined;
  const { isSuccess, stdout, outputTail } = await tryProgram("openclaw", ["plugins", "inspect", PLUGIN_ID, "--json"]);
  if (isSuccess) return Inspection.parse(JSON.parse(stdout)).plugin;
  if (/plugin not found/i.test(outputTail)) return undefined;
  throw new UsageError(`\`openclaw plugins inspect\` failed:\n${outputTail}`);
}

/** Checks that the host has the plugin and, if so, that it loads it. */
export async function checkInstallation(settings: HostSettings): Promise<DoctorCheck[]> {
  const name = "The plugin is installed";
  let plugin: InstalledPlugin | undefined;
  try {
    plugin = await findInstalledPlugin(settings);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return [{ name, finding: `OpenClaw cannot be asked: ${escapeControlCharacters(error.message)}` }];
  }
  if (!plugin) return [{ name, finding: "OpenClaw does not have the plugin.", fix: "`provenance-guard setup`" }];
  if (plugin.status !== "error") return [{ name }, ...checkEnablement(settings)];
  const finding = `OpenClaw cannot load it: ${toCodeSpan(plugin.error ?? "")}`;
  return [{ name, finding, fix: `\`openclaw plugins uninstall ${PLUGIN_ID}\`, then \`provenance-guard setup\`` }];
}

export function checkEnablement({ plugins: { enabled, allow = [], deny = [], entries } }: HostSettings): DoctorCheck[] {
  const findings: HealthFinding[] = [];
  if (enabled === false)
    findings.push({ finding: "All plugins are disabled.", fix: createDisruptiveChange(["plugins", "enabled"], true) });
  if (entries[PLUGIN_ID]?.enabled === false)
    findings.push({
      finding: "The plugin does not run until its entry enables it.",
      fix: createChange([...PLUGIN_ENTRY_PATH, "enabled"], true),
    });
  if (allow.length > 0 && !allow.includes(PLUGIN_ID))
    findings.push({
      finding: "`plugins.allow` omits it.",
      fix: createChange(["plugins", "allow"], [...allow, PLUGIN_ID]),
    });
  if (deny.includes(PLUGIN_ID)) {
    const otherIds = deny.filter((id) => id !== PLUGIN_ID);
    findings.push({ finding: "`plugins.deny` lists it.", fix: createDisruptiveChange(["plugins", "deny"], otherIds) });
  }
  return toDoctorChecks("The plugin is enabled", findings);
}
