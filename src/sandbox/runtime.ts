import type { ChildProcess } from "node:child_process";
import { copyFile, mkdir, mkdtemp, readdir, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { SandboxManager, SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { NetworkNamespace } from "./network-namespace.ts";
import { getProcessId } from "./process-id.ts";
import { findPrograms, type Programs, SYSTEM_PROGRAM_DIRECTORIES } from "./programs.ts";
import { createRequestFilter } from "./request-filter.ts";
import { createLauncherScript, createStopScript, STOP_PROGRAM_NAME } from "./scripts.ts";
import { SandboxError, type SandboxOptions } from "./types.ts";
import { cleanUpStaleRuns, startWatchdog, writeCleanupTargets } from "./watchdog.ts";

/** The initialized library, and the files and processes that all commands share. */
export interface Runtime {
  readonly manager: typeof SandboxManager;
  readonly programs: Programs;
  /** Both are undefined on macOS. */
  readonly network: NetworkNamespace | undefined;
  readonly watchdog: ChildProcess | undefined;
  /** This process's scripts. */
  readonly runDirectory: string;
  readonly programDirectory: string;
  readonly cacheDirectory: string;
  readonly temporaryDirectory: string;
  readonly socketDirectory: string;
  /** The proxy's certificate authority, with those that Node.js trusts. */
  readonly trustBundlePath: string;
  /** What the sandbox itself depends on, whatever a `Confinement` says. */
  readonly unreadablePaths: readonly string[];
  readonly readablePaths: readonly string[];
  readonly readOnlyPaths: readonly string[];
}

interface LibraryFiles {
  readonly trustBundlePath: string;
  readonly unreadable: string[];
  readonly readOnly: string[];
}

/** A replaced socket would redirect the proxy, and the certificate authority's key would let a command impersonate it. */
async function listLibraryFiles(manager: typeof SandboxManager): Promise<LibraryFiles> {
  const authority = manager.getMitmCA();
  if (!authority) throw new SandboxError("the sandbox runtime does not terminate TLS");
  const socketNames = (await readdir(tmpdir())).filter((name) => name.startsWith(`srt-mux-${process.pid}-`));
  const bridgePath = manager.getLinuxHttpSocketPath();
  return {
    trustBundlePath: authority.trustBundlePath,
    unreadable: [authority.keyPath],
    readOnly: [
      dirname(authority.keyPath),
      dirname(authority.trustBundlePath),
      ...socketNames.map((name) => join(tmpdir(), name)),
      ...(bridgePath ? [bridgePath] : []),
    ],
  };
}

function createNetworkNamespace(manager: typeof SandboxManager, programs: Programs): NetworkNamespace {
  const [socketPath, port, token] = [
    manager.getLinuxHttpSocketPath(),
    manager.getProxyPort(),
    manager.getProxyAuthToken(),
  ];
  if (!socketPath || !port || !token) throw new SandboxError("the sandbox runtime did not start its proxy");
  return new NetworkNamespace(programs, { socketPath, port, token });
}

const BRIDGE_PROGRAM_NAME = "socat";

/** The watchdog must precede the library's bridge, which it recognizes by a program path in the run directory. */
async function createRunDirectory(
  options: SandboxOptions,
  programs: Programs,
): Promise<Pick<Runtime, "runDirectory" | "watchdog"> & { readonly directory: string }> {
  await mkdir(join(options.directory, "cache"), { recursive: true, mode: 0o700 });
  const directory = await realpath(options.directory);
  await cleanUpStaleRuns(directory);
  const runDirectory = await mkdtemp(join(directory, `run-${getProcessId(process.pid)}_`));
  if (process.platform !== "linux") return { directory, runDirectory, watchdog: undefined };
  await symlink(programs.socat, join(runDirectory, BRIDGE_PROGRAM_NAME));
  return { directory, runDirectory, watchdog: await startWatchdog(programs, runDirectory) };
}

function createStartError(cause: unknown): SandboxError {
  return new SandboxError(`the sandbox runtime failed to start: ${(cause as Error).message}`, { cause });
}

export async function startRuntime(options: SandboxOptions): Promise<Runtime> {
  const isLinux = process.platform === "linux";
  if (!isLinux && process.platform !== "darwin") {
    throw new SandboxError(`platform ${process.platform} is not supported`, {
      fix: "Run the Gateway under WSL 2 or Linux.",
    });
  }
  const programs = await findPrograms(options.programDirectories ?? SYSTEM_PROGRAM_DIRECTORIES);
  const { SandboxManager: manager } = await import("@anthropic-ai/sandbox-runtime");
  if (manager.getProxyPort() !== undefined) throw new SandboxError("another Sandbox is open in this process");
  const { directory, runDirectory, watchdog } = await createRunDirectory(options, programs).catch((cause: unknown) => {
    throw createStartError(cause);
  });
  const cacheDirectory = join(directory, "cache");
  const config: SandboxRuntimeConfig = {
    network: {
      // Every host passes the connection check, which makes no connection, so that `filterRequest` decides.
      allowedDomains: ["*"],
      deniedDomains: [],
      tlsTerminate: {},
      refuseOpaqueTunnels: true,
      requireHostMatch: true,
      ambiguousRequestTarget: "normalize",
      filterRequest: createRequestFilter(options.authorizeRequest),
    },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    credentials: {},
    allowPty: true,
    // The library would search `process.cwd()` on each wrap. `ProtectedPathFinder` covers the writable directories.
    ripgrep: { command: programs.true },
    ...(isLinux && { bwrapPath: programs.bwrap, socatPath: join(runDirectory, BRIDGE_PROGRAM_NAME) }),
  };
  try {
    await manager.initialize(config);
    const programDirectory = join(runDirectory, "bin");
    const launcherPath = join(runDirectory, "launcher");
    await mkdir(programDirectory);
    await writeFile(launcherPath, createLauncherScript(programs), { mode: 0o700 });
    await writeFile(join(programDirectory, STOP_PROGRAM_NAME), createStopScript(programs, cacheDirectory), {
      mode: 0o700,
    });
    const libraryDirectory = fileURLToPath(new URL("..", import.meta.resolve("@anthropic-ai/sandbox-runtime")));
    if (isLinux) {
      // The host may delete this copy of the plugin at a reload, while its sandbox stays in use.
      const applyPath = join(programDirectory, "apply-seccomp");
      await copyFile(join(libraryDirectory, "vendor/seccomp", process.arch, "apply-seccomp"), applyPath);
      // The shared namespace has its own relay, so the library's relays for each command become no-ops.
      // An empty command fails before it forks, which the library treats as a search with no matches.
      manager.updateConfig({
        ...config,
        bwrapPath: launcherPath,
        socatPath: programs.true,
        seccomp: { applyPath },
        ripgrep: { command: "" },
      });
    }
    // A socket's path is limited to 107 bytes, which `directory` may exceed.
    const socketDirectory = await realpath(await mkdtemp(join(tmpdir(), "sandbox-sockets-")));
    const libraryFiles = await listLibraryFiles(manager);
    const temporaryDirectory = await realpath(await mkdtemp(join(tmpdir(), "sandbox-")));
    const network = isLinux ? createNetworkNamespace(manager, programs) : undefined;
    const bridgePath = manager.getLinuxHttpSocketPath();
    if (bridgePath)
      writeCleanupTargets(runDirectory, bridgePath, [socketDirectory, temporaryDirectory, ...libraryFiles.readOnly]);
    return {
      manager,
      programs,
      network,
      watchdog,
      runDirectory,
      programDirectory,
      cacheDirectory,
      socketDirectory,
      trustBundlePath: libraryFiles.trustBundlePath,
      temporaryDirectory,
      unreadablePaths: [directory, socketDirectory, ...libraryFiles.unreadable],
      readablePaths: [programDirectory, join(libraryDirectory, "vendor")],
      readOnlyPaths: [libraryDirectory, ...libraryFiles.readOnly],
    };
  } catch (cause) {
    await manager.reset();
    watchdog?.kill("SIGKILL");
    await rm(runDirectory, { recursive: true, force: true });
    throw createStartError(cause);
  }
}

export async function stopRuntime(runtime: Runtime): Promise<void> {
  runtime.network?.close();
  await runtime.manager.reset();
  for (const directory of [runtime.runDirectory, runtime.socketDirectory, runtime.temporaryDirectory]) {
    await rm(directory, { recursive: true, force: true });
  }
  runtime.watchdog?.kill("SIGKILL");
}
