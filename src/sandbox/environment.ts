import { join } from "node:path";
import type { Runtime } from "./runtime.ts";
import type { Confinement } from "./types.ts";

/** The sandbox's own loopback. Private networks, which the library exempts too, must reach the proxy. */
const UNPROXIED_HOSTS = "localhost,127.0.0.1,::1,0.0.0.0";

/** Trust stores that the library does not set. The owner's value would reject the proxy's certificates. */
const TRUST_STORE_VARIABLES: readonly string[] = [
  "npm_config_cafile",
  "NPM_CONFIG_CAFILE",
  "CONDA_SSL_VERIFY",
  "HTTPLIB2_CA_CERTS",
  "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
];

const CACHE_SUBDIRECTORIES_BY_VARIABLE = {
  XDG_CACHE_HOME: "xdg",
  PIP_CACHE_DIR: "pip",
  PYTHONUSERBASE: "prefix",
  npm_config_cache: "npm",
  npm_config_prefix: "prefix",
  CARGO_HOME: "cargo",
  CARGO_INSTALL_ROOT: "prefix",
  GOPATH: "go",
  GOBIN: "prefix/bin",
  UV_TOOL_DIR: "uv-tools",
  UV_TOOL_BIN_DIR: "prefix/bin",
  PIPX_HOME: "pipx",
  PIPX_BIN_DIR: "prefix/bin",
} as const;

/** Returns the variables that every sandboxed command gets, unless the call's `env` overrides them. */
export function getDefaultVariables(runtime: Runtime): Record<string, string> {
  const { cacheDirectory, temporaryDirectory, trustBundlePath } = runtime;
  const directories = Object.entries(CACHE_SUBDIRECTORIES_BY_VARIABLE);
  return {
    ...Object.fromEntries(directories.map(([name, subdirectory]) => [name, join(cacheDirectory, subdirectory)])),
    ...Object.fromEntries(TRUST_STORE_VARIABLES.map((name) => [name, trustBundlePath])),
    TMPDIR: temporaryDirectory,
    NO_PROXY: UNPROXIED_HOSTS,
    no_proxy: UNPROXIED_HOSTS,
    NODE_USE_ENV_PROXY: "1",
    // npm would write hundreds of cache files under TMPDIR, and each would be an event.
    NODE_DISABLE_COMPILE_CACHE: "1",
    // The system's site-packages is read-only, so pip falls back to PYTHONUSERBASE.
    PIP_BREAK_SYSTEM_PACKAGES: "1",
    PIP_DISABLE_PIP_VERSION_CHECK: "1",
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
  };
}

/** Lists the inherited variables that get a placeholder, each with the hosts that receive its real value. */
export function listMaskedVariables(confinement: Confinement): { name: string; mode: "mask"; injectHosts: string[] }[] {
  return Object.entries(process.env).flatMap(([name, value]) => {
    const bindings = confinement.credentialBindings.filter(({ variable }) => variable === name);
    if (!value || (bindings.length === 0 && !confinement.isSecretVariable(name, value))) return [];
    return [{ name, mode: "mask", injectHosts: bindings.flatMap(({ hosts }) => hosts) }];
  });
}
