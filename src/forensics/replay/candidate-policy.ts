import JSON5 from "json5";
import type { HostProfile } from "../../common/host-profile.ts";
import type { Preset } from "../../events/event.ts";
import { isObject } from "../../evidence/structured-output.ts";
import { type Config, ConfigError, parseConfig } from "../../policy/config.ts";
import { type EffectivePolicy, getEffectivePolicy, Policy } from "../../policy/policy.ts";
import type { Settings } from "../../projections/settings.ts";

/** A policy under which to replay the log. Omitted fields keep their recorded values. */
export interface CandidatePolicy {
  readonly config?: Config;
  readonly preset?: Preset;
}

function getNestedValue(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isObject(parent) ? parent[key] : undefined), value);
}

/** Parses `text` as the plugin's config, its entry in the host's config, or the whole host config. */
export function parsePolicyFile(text: string, file: string, { config: { rootKeys, entryPath } }: HostProfile): Config {
  try {
    const value: unknown = JSON5.parse(text);
    if (!isObject(value)) throw new Error("It must hold an object.");
    const isHostConfig = rootKeys.some((key) => key in value);
    const entry = isHostConfig ? getNestedValue(value, ...entryPath) : value;
    if (entry === undefined) throw new Error(`It has no ${entryPath.join(".")}.`);
    return parseConfig(isHostConfig || "config" in value ? getNestedValue(entry, "config") : value);
  } catch (error) {
    throw new ConfigError(`Cannot use the policy in ${file}. ${(error as Error).message}`, { cause: error });
  }
}

/** Returns a function that applies the candidate policy to the `settings` recorded at time `at`. */
export function createCandidatePolicyResolver(
  { config, preset }: CandidatePolicy,
  profile: HostProfile,
): (settings: Settings, at: number) => EffectivePolicy {
  let compiledPolicy: Policy | undefined;
  return (settings, at) => {
    const original = getEffectivePolicy(settings, at, profile);
    if (config && compiledPolicy?.hash !== original.policy.hash)
      compiledPolicy = new Policy(original.policy.hash, config, original.policy.hostEnvironment, profile);
    const policy = compiledPolicy ?? original.policy;
    // As in the Gateway, a preset set from chat applies until the preset in the config changes.
    const isPresetUnchanged = policy.config.preset === original.policy.config.preset;
    return {
      policy,
      mode: original.mode,
      preset: preset ?? (isPresetUnchanged ? original.preset : policy.config.preset),
    };
  };
}
