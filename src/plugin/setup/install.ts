import { mkdtempDisposable, readdir, readFile } from "node:fs/promises";
import { findPackageJSON } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { PLUGIN_ID } from "../api.ts";
import { runProgram } from "../cli/run-program.ts";

const PackageManifest = z.object({ version: z.string() });

/** The package that this code belongs to. */
export interface OwnPackage {
  readonly directory: string;
  readonly version: string;
}

export async function readOwnPackage(): Promise<OwnPackage> {
  const path = findPackageJSON(import.meta.url);
  if (!path) throw new Error(`No package.json is above ${import.meta.url}.`);
  return { directory: dirname(path), ...PackageManifest.parse(JSON.parse(await readFile(path, "utf8"))) };
}

/**
 * Installs a copy of the package in `directory` into the host. It is packed with no build, which would need the dev
 * dependencies: a package with no `dist` runs from its source.
 */
export async function installPlugin({ directory }: OwnPackage): Promise<void> {
  await using output = await mkdtempDisposable(join(tmpdir(), `${PLUGIN_ID}-`));
  await runProgram("npm", [
    "pack",
    directory,
    "--ignore-scripts",
    "--loglevel=error",
    "--pack-destination",
    output.path,
  ]);
  const [tarball = ""] = await readdir(output.path);
  const source = `npm-pack:${join(output.path, tarball)}`;
  await runProgram("openclaw", ["plugins", "install", source, "--force", "--accept-capabilities"]);
}
