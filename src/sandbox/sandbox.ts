import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { CommandLease } from "./command-lease.ts";
import { getDefaultVariables, listMaskedVariables } from "./environment.ts";
import { planMounts, writeGitExcludes } from "./mounts.ts";
import { isAbsent } from "./paths.ts";
import { suggestFix, verifyConfinement } from "./probe.ts";
import { ProtectedPathFinder } from "./protected-paths.ts";
import { type Runtime, startRuntime, stopRuntime } from "./runtime.ts";
import { createSupervisorScript, quoteWords, removePrivateNetwork } from "./scripts.ts";
import { sharedTreeIndex } from "./tree-index.ts";
import { type Confinement, type ProbeResult, SandboxError, type SandboxOptions, type WrappedCommand } from "./types.ts";
import { cleanUpStaleRuns, writePlaceholderList } from "./watchdog.ts";

function toLiteralPaths(paths: readonly string[]): { path: string; literal: true }[] {
  return [...new Set(paths)].map((path) => ({ path, literal: true }));
}

/** Confines shell commands with `@anthropic-ai/sandbox-runtime`. Only one may be open in a process. */
export class Sandbox {
  readonly #options: SandboxOptions;
  readonly #finder = new ProtectedPathFinder(sharedTreeIndex);
  readonly #leases = new Set<CommandLease>();
  readonly #placeholderPaths = new Set<string>();
  #runtime: Promise<Runtime> | undefined;
  #commandCount = 0;

  constructor(options: SandboxOptions) {
    this.#options = options;
  }

  /** Tests confinement with a real command. It never throws. */
  async probe(): Promise<ProbeResult> {
    try {
      await verifyConfinement(await this.#getRuntime(), (command, confinement) => this.wrap(command, confinement));
      return { isUsable: true };
    } catch (error) {
      const fix = error instanceof SandboxError ? error.fix : undefined;
      return { isUsable: false, cause: (error as Error).message, fix: fix ?? (await suggestFix()) };
    }
  }

  /** Returns a command that runs `command` confined, or throws a `SandboxError`. */
  async wrap(command: string, confinement: Confinement): Promise<WrappedCommand> {
    try {
      return await this.#wrapCommand(await this.#getRuntime(), command, confinement);
    } catch (cause) {
      if (cause instanceof SandboxError) throw cause;
      throw new SandboxError(`cannot confine the command: ${(cause as Error).message}`, { cause });
    }
  }

  /** Whether requests can still arrive: a command is unreleased, or it or its background processes still run. */
  hasLiveProcesses(): boolean {
    return this.#leases.size > 0;
  }

  /** Whether `path` is an empty mount point that the sandbox created, and so no change of a command. */
  isPlaceholder(path: string): boolean {
    return this.#placeholderPaths.has(path);
  }

  /** Lists the TCP ports on which sandboxed programs listen. */
  async listListeningPorts(): Promise<number[]> {
    const runtime = await this.#runtime?.catch(() => undefined);
    return (await runtime?.network?.listListeningPorts()) ?? [];
  }

  /** Returns `TMPDIR` of sandboxed commands, which has the same path outside. `close` removes it. */
  async getTemporaryDirectory(): Promise<string> {
    return (await this.#getRuntime()).temporaryDirectory;
  }

  /** Kills the sandboxed processes, and removes the placeholders, that an earlier process left. It starts no sandbox. */
  async cleanUpStaleRuns(): Promise<void> {
    if (!isAbsent(this.#options.directory)) await cleanUpStaleRuns(this.#options.directory);
  }

  /** Kills every sandboxed process and stops the proxy. Until then, a started sandbox keeps the process alive. */
  async close(): Promise<void> {
    const runtime = await this.#runtime?.catch(() => undefined);
    this.#runtime = undefined;
    await Promise.all([...this.#leases].map((lease) => lease.terminate()));
    this.#finder.close();
    if (runtime) await stopRuntime(runtime);
  }

  #getRuntime(): Promise<Runtime> {
    this.#runtime ??= startRuntime(this.#options).catch((error: unknown) => {
      this.#runtime = undefined;
      throw error;
    });
    return this.#runtime;
  }

  async #wrapCommand(runtime: Runtime, command: string, confinement: Confinement): Promise<WrappedCommand> {
    const { manager, programs, network } = runtime;
    const directory = join(runtime.runDirectory, String(this.#commandCount++));
    const sharedDirectory = join(directory, "shared");
    const supervisorPath = join(sharedDirectory, "supervisor");
    const variables = {
      ...getDefaultVariables(runtime),
      ...confinement.env,
    };
    const supervisorScript = createSupervisorScript({ ...runtime, command, variables, sharedDirectory });
    const namespacePid = await network?.getPid();
    for (const port of confinement.hostLoopbackPorts ?? []) await network?.forwardPort(port, runtime.socketDirectory);
    const activePlaceholders = this.hasLiveProcesses() ? this.#placeholderPaths : new Set<string>();
    const plan = await planMounts(runtime, this.#finder, confinement, activePlaceholders);
    mkdirSync(sharedDirectory, { recursive: true });
    writeFileSync(supervisorPath, supervisorScript);
    writeGitExcludes(plan, confinement.homeDirectory, sharedDirectory);
    // The library's wrap blocks the event loop for about 10 ms, so it gets an iteration of its own.
    await setImmediate();
    const libraryCommand = await manager.wrapWithSandbox(`. ${quoteWords(supervisorPath)}`, programs.sh, {
      filesystem: {
        allowWrite: toLiteralPaths(plan.writablePaths),
        denyWrite: toLiteralPaths(plan.readOnlyPaths),
        // The library skips an absent path too, but only after a slow search.
        denyRead: toLiteralPaths(plan.unreadablePaths.filter((path) => !isAbsent(path))),
        allowRead: toLiteralPaths([...plan.readablePaths, sharedDirectory]),
      },
      credentials: { envVars: listMaskedVariables(confinement) },
    });
    if (!this.hasLiveProcesses()) this.#placeholderPaths.clear();
    for (const path of plan.placeholderPaths) this.#placeholderPaths.add(path);
    const lease = new CommandLease(directory, plan.unmountablePaths, () => {
      this.#leases.delete(lease);
      manager.cleanupAfterCommand();
    });
    this.#leases.add(lease);
    try {
      writePlaceholderList(runtime.runDirectory, this.#placeholderPaths);
      // Without its helper the library only logs a warning, and leaves Unix sockets reachable.
      if (network && !libraryCommand.includes("/apply-seccomp")) {
        throw new SandboxError(`the sandbox runtime has no seccomp helper for ${process.arch}`, {
          fix: "Run the Gateway on x64 or arm64, and reinstall the plugin.",
        });
      }
      const entryScript = network
        ? `export SANDBOX_COMMAND_DIRECTORY=${quoteWords(directory)} SANDBOX_NAMESPACE_PID=${namespacePid}\nexec ${removePrivateNetwork(libraryCommand)}\n`
        : `echo $$ >${quoteWords(join(directory, "pid"))}\n${libraryCommand}\n`;
      writeFileSync(join(directory, "entry"), entryScript);
    } catch (error) {
      await lease.terminate();
      throw error;
    }
    return {
      command: `exec ${quoteWords(programs.sh, join(directory, "entry"))}`,
      readOnlyPaths: [...plan.readOnlyPaths, ...plan.placeholderPaths],
      unmountablePaths: plan.unmountablePaths,
      disposed: lease.disposed,
      isRunning: () => lease.isRunning(),
      terminate: () => lease.terminate(),
      release: () => lease.release(),
    };
  }
}
