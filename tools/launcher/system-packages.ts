import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The sandbox needs the first two. Its tests run the others inside it. */
const PACKAGES_BY_PROGRAM = { bwrap: "bubblewrap", socat: "socat", curl: "curl", python3: "python3" };

/** Package names are appended to `install`. `refresh` updates the package index, where `install` does not. */
const PACKAGE_MANAGERS = [
  { program: "apt-get", refresh: ["update", "-qq"], install: ["install", "-y", "--no-install-recommends"] },
  { program: "dnf", install: ["install", "-y"] },
  { program: "pacman", install: ["-S", "--needed", "--noconfirm"] },
  { program: "zypper", install: ["--non-interactive", "install"] },
  { program: "apk", install: ["add"] },
];

function hasProgram(name: string): boolean {
  return (process.env.PATH ?? "").split(delimiter).some((directory) => existsSync(join(directory, name)));
}

/** Runs `program` as root, and returns whether it succeeded. It never prompts for a password. */
function runAsRoot(program: string, args: readonly string[]): boolean {
  const options = { stdio: ["ignore", 2, 2] } satisfies Parameters<typeof spawnSync>[2];
  if (process.getuid?.() === 0) return spawnSync(program, args, options).status === 0;
  return spawnSync("sudo", ["-n", program, ...args], options).status === 0;
}

/** Installs the Linux packages that the sandbox tests need. If it cannot, it prints the command that does. */
export function installSandboxPackages(): void {
  const packages = Object.entries(PACKAGES_BY_PROGRAM)
    .filter(([program]) => !hasProgram(program))
    .map(([, packageName]) => packageName);
  if (process.platform !== "linux" || packages.length === 0) return;
  const manager = PACKAGE_MANAGERS.find(({ program }) => hasProgram(program));
  if (!manager) {
    console.error(`The sandbox tests need these system packages: ${packages.join(" ")}`);
    return;
  }
  console.error(`Installing ${packages.join(", ")} for the sandbox tests`);
  if (manager.refresh) runAsRoot(manager.program, manager.refresh);
  const args = [...manager.install, ...packages];
  if (!runAsRoot(manager.program, args)) {
    console.error(`Could not install them. Run: sudo ${manager.program} ${args.join(" ")}`);
  }
}
