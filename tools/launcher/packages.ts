import { spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..", "..");

interface Lockfile {
  readonly packages: Record<string, { readonly version?: string; readonly optional?: boolean }>;
}

/** npm passes its flags to scripts as environment variables. These would change the behaviour of a nested install. */
const INHERITED_FLAG_PATTERN = /^npm_config_(dry_run|json|omit|global|local_prefix|ignore_scripts|allow_scripts)$/i;

function readLockfile(path: string): Lockfile["packages"] {
  return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) as Lockfile).packages : {};
}

/** npm writes `node_modules/.package-lock.json` last, so an interrupted install is detected as incomplete. */
function isInstalled(directory: string): boolean {
  const installed = readLockfile(join(directory, "node_modules", ".package-lock.json"));
  return Object.entries(readLockfile(join(directory, "package-lock.json"))).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

function installPackages(directory: string, description: string, ...flags: string[]): void {
  if (isInstalled(directory)) return;
  console.error(`Installing ${description}`);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !INHERITED_FLAG_PATTERN.test(name)));
  const args = ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error", ...flags];
  // Redirect to stderr, because programs parse the stdout of `npm pack --json` and `npm run demo -- --json`.
  const { status } = spawnSync("npm", args, { cwd: directory, env, stdio: ["ignore", 2, 2] });
  if (status !== 0) throw new Error(`Could not install ${description}: \`npm ci\` failed in ${directory}.`);
}

export function installDependencies(): void {
  installPackages(ROOT, "the dependencies", "--ignore-scripts");
}

/**
 * Returns the directory of the OpenClaw package that tests and benchmarks run: `OPENCLAW_PACKAGE`, or else the pinned
 * release. It is not a dev dependency, because npm fetches those whenever it installs this package from git.
 */
export function installHost(): string {
  if (process.env.OPENCLAW_PACKAGE) return process.env.OPENCLAW_PACKAGE;
  const directory = join(ROOT, ".cache", "host");
  mkdirSync(directory, { recursive: true });
  for (const name of ["package.json", "package-lock.json"]) {
    copyFileSync(join(ROOT, "test", "gateway", "openclaw", name), join(directory, name));
  }
  installPackages(directory, "OpenClaw");
  return join(directory, "node_modules", "openclaw");
}
