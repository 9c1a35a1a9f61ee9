import type { HealthCheck } from "../../analysis/host-port.ts";
import type { HostSettings } from "../settings.ts";
import { type ConfigChange, type ConfigPath, formatChangeCommand } from "./config-change.ts";

/** A problem and its fix. */
export interface HealthFinding {
  /** Markdown, with config values escaped. */
  readonly finding: string;
  /** An edit of the config, or instructions in Markdown if the fix needs a person. */
  readonly fix: ConfigChange | string;
}

export interface DoctorCheck extends HealthCheck {
  /** `fix` as data, if it is an edit of the config. */
  readonly change?: ConfigChange;
}

/** Returns one entry for each of `findings`, or a passing entry if there is none. */
export function toDoctorChecks(name: string, findings: readonly HealthFinding[]): DoctorCheck[] {
  if (findings.length === 0) return [{ name }];
  return findings.map(({ finding, fix }) =>
    typeof fix === "string" ? { name, finding, fix } : { name, finding, fix: formatChangeCommand(fix), change: fix },
  );
}

export function createChange(path: ConfigPath, value: unknown): ConfigChange {
  return { path, value };
}

export function createDisruptiveChange(path: ConfigPath, value: unknown): ConfigChange {
  return { path, value, isDisruptive: true };
}

type ChannelSettings = HostSettings["channels"][string];

export interface Account extends Omit<ChannelSettings, "accounts"> {
  readonly channel: string;
  readonly path: ConfigPath;
  /** Whether this is an entry of `accounts`, which inherits unset options from its channel. */
  readonly isNamed: boolean;
}

/** Keys under `channels` that are not channel names. */
const NON_CHANNEL_KEYS = new Set(["defaults", "modelByChannel"]);

export function listAccounts(settings: HostSettings): Account[] {
  return Object.entries(settings.channels)
    .filter(([channel, { enabled }]) => enabled !== false && !NON_CHANNEL_KEYS.has(channel))
    .flatMap(([channel, root]) => [
      { ...root, channel, path: ["channels", channel], isNamed: false },
      ...Object.entries(root.accounts)
        .filter(([, { enabled }]) => enabled !== false)
        .map(([id, account]) => ({
          ...account,
          channel,
          path: ["channels", channel, "accounts", id],
          isNamed: true,
        })),
    ]);
}

type Agent = HostSettings["agents"]["entries"][string];

export function listAgents({ agents }: HostSettings): [path: ConfigPath, agent: Agent][] {
  return [
    [["agents", "defaults"], agents.defaults],
    ...Object.entries(agents.entries).map(([id, agent]): [ConfigPath, Agent] => [["agents", "entries", id], agent]),
  ];
}
