import { glob } from "node:fs/promises";
import { join } from "node:path";
import type { SandboxPlan } from "../../analysis/sandbox-port.ts";
import { toAbsolutePath } from "../../common/paths.ts";
import { getPathRestrictions, isSecretVariable } from "../../policy/confinement.ts";
import type { Confinement } from "../../sandbox/index.ts";
import { readStatus } from "../../sandbox/paths.ts";
import type { RegistrySettings } from "./registries.ts";

/** The entries of the state directory that commands may read. The host's installer puts Node.js in `tools`. */
const READABLE_STATE_ENTRIES: readonly string[] = ["media", "skills", "plugin-skills", "workshop-skills", "tools"];
/**
 * Workspace directories from which the host loads code or skills at any time. While one is absent, an empty directory
 * reserves its name, which the host ignores. An empty file would change the host's behaviour, so protected files get no
 * placeholder: `Quarantine` renames them.
 */
const RESERVED_DIRECTORY_NAMES: readonly string[] = ["skills", "hooks", ".agents", ".openclaw"];
const HOST_KEY_GLOB = "/etc/ssh/*_key";

async function filterByExistence(directory: string, names: readonly string[], exists: boolean): Promise<string[]> {
  const paths = names.map((name) => join(directory, name));
  const statuses = await Promise.all(paths.map(readStatus));
  return paths.filter((_, index) => Boolean(statuses[index]) === exists);
}

/** Expands the credential patterns that may match outside the directories that the sandbox scans. */
function expandCredentialGlobs({ policy: { config, hostEnvironment } }: SandboxPlan): Promise<string[]> {
  const { home, workspace: cwd } = hostEnvironment;
  const patterns = config.credentialPaths
    .filter((pattern) => pattern.includes("*") && !pattern.startsWith("**"))
    .map((pattern) => toAbsolutePath(pattern.replace(/\/\*\*$/, ""), { home, cwd }));
  // Only root can read the host keys.
  if (process.getuid?.() === 0) patterns.push(HOST_KEY_GLOB);
  return Array.fromAsync(glob(patterns));
}

/** Translates `plan` for the sandbox. `writablePaths` includes the plan's directories, and `env` is the call's own. */
export async function buildConfinement(
  plan: SandboxPlan,
  writablePaths: readonly string[],
  registries: RegistrySettings,
  env: Readonly<Record<string, string>>,
): Promise<Confinement> {
  const { policy, workspace } = plan;
  const { home, stateDir, gatewayPort } = policy.hostEnvironment;
  const { unreadablePaths, isUnreadable, isReadOnly } = getPathRestrictions(policy, workspace);
  const [readablePaths, absentDirectories, credentialPaths] = await Promise.all([
    filterByExistence(stateDir, READABLE_STATE_ENTRIES, true),
    filterByExistence(workspace, RESERVED_DIRECTORY_NAMES, false),
    expandCredentialGlobs(plan),
  ]);
  return {
    writableDirectories: writablePaths,
    homeDirectory: home,
    unreadablePaths: [...unreadablePaths, ...credentialPaths, ...registries.credentialFiles],
    readablePaths,
    // The placeholder of an absent path's absent parent is a directory.
    readOnlyPaths: absentDirectories.map((directory) => join(directory, "placeholder")),
    isUnreadable,
    isReadOnly,
    isSecretVariable,
    credentialBindings: Object.entries(policy.config.credentialHosts).map(([variable, hosts]) => ({ variable, hosts })),
    env: { ...registries.variables, ...env },
    hostLoopbackPorts: registries.loopbackPorts.filter((port) => port !== gatewayPort),
  };
}
