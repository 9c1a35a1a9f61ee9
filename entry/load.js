import { existsSync, readFileSync } from "node:fs";
import module from "node:module";
import { fileURLToPath } from "node:url";

const ROOT = new URL("../", import.meta.url);

function stripTypes(url) {
  const { emitWarning } = process;
  // Suppresses Node's ExperimentalWarning, on which a user cannot act.
  process.emitWarning = () => {};
  try {
    return module.stripTypeScriptTypes(readFileSync(new URL(url), "utf8"));
  } finally {
    process.emitWarning = emitWarning;
  }
}

/**
 * Returns the path to load for module `name`, such as `src/plugin/cli-main`. A tarball has a build. A git install has only
 * TypeScript, which Node refuses under node_modules, so the types of this package's own files are stripped here.
 */
export function resolveEntry(name) {
  const builtUrl = new URL(`dist/${name}.js`, ROOT);
  if (existsSync(builtUrl)) return fileURLToPath(builtUrl);
  module.registerHooks({
    load: (url, context, next) =>
      url.startsWith(ROOT.href) && url.endsWith(".ts")
        ? { format: "module", source: stripTypes(url), shortCircuit: true }
        : next(url, context),
  });
  return fileURLToPath(new URL(`${name}.ts`, ROOT));
}
