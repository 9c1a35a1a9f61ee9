import { access, constants } from "node:fs/promises";
import { join } from "node:path";
import { SandboxError } from "./types.ts";

export const SYSTEM_PROGRAM_DIRECTORIES: readonly string[] = [
  "/usr/bin",
  "/bin",
  "/usr/local/bin",
  "/opt/homebrew/bin",
  "/run/current-system/sw/bin",
];

const PACKAGES_BY_PROGRAM = {
  bash: "bash",
  sh: "bash",
  env: "coreutils",
  cat: "coreutils",
  mkfifo: "coreutils",
  rm: "coreutils",
  sleep: "coreutils",
  true: "coreutils",
  bwrap: "bubblewrap",
  socat: "socat",
  nsenter: "util-linux",
} as const;

const INSTALL_COMMANDS_BY_MANAGER = {
  "apt-get": "sudo apt-get install",
  dnf: "sudo dnf install",
  pacman: "sudo pacman -S",
  zypper: "sudo zypper install",
} as const;

/** Absolute paths. */
export type Programs = Readonly<Record<keyof typeof PACKAGES_BY_PROGRAM, string>>;

/** `PATH` is not searched, because it may include a directory that sandboxed commands can write. */
export async function findProgram(name: string, directories: readonly string[]): Promise<string | undefined> {
  for (const directory of directories) {
    try {
      await access(join(directory, name), constants.X_OK);
      return join(directory, name);
    } catch {
      // Try the next directory.
    }
  }
  return undefined;
}

async function getInstallCommand(): Promise<string> {
  for (const [manager, command] of Object.entries(INSTALL_COMMANDS_BY_MANAGER)) {
    if (await findProgram(manager, SYSTEM_PROGRAM_DIRECTORIES)) return command;
  }
  return "Install these packages:";
}

/** Throws a `SandboxError` whose `fix` installs the missing packages. macOS needs only `bash`, `sh` and `env`. */
export async function findPrograms(directories: readonly string[]): Promise<Programs> {
  const programs: Record<string, string> = {};
  const missingPackages = new Set<string>();
  for (const [name, packageName] of Object.entries(PACKAGES_BY_PROGRAM)) {
    const path = await findProgram(name, directories);
    if (!path && process.platform === "linux") missingPackages.add(packageName);
    programs[name] = path ?? join("/usr/bin", name);
  }
  if (missingPackages.size === 0) return programs as Programs;
  const packageList = [...missingPackages].join(" ");
  throw new SandboxError(`missing packages: ${packageList}`, { fix: `${await getInstallCommand()} ${packageList}` });
}
