import { readFileSync } from "node:fs";
import { rm, unlink } from "node:fs/promises";
import { join } from "node:path";
import { revertUnmountablePaths, type UnmountablePath } from "./unmountable-paths.ts";

/** The host may report a background command before its launcher has started. */
const START_TIMEOUT_MS = 10_000;
const EXIT_POLL_INTERVAL_MS = 250;

/** Owns one command's directory and mount points. Removing a mount point early would unprotect its path inside. */
export class CommandLease {
  readonly #directory: string;
  readonly #unmountablePaths: readonly UnmountablePath[];
  readonly #onDispose: () => void;
  readonly #disposal = Promise.withResolvers<void>();
  #releaseTimeMs: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isDisposed = false;

  constructor(directory: string, unmountablePaths: readonly UnmountablePath[], onDispose: () => void) {
    this.#directory = directory;
    this.#unmountablePaths = unmountablePaths;
    this.#onDispose = onDispose;
  }

  get disposed(): Promise<void> {
    return this.#disposal.promise;
  }

  isRunning(): boolean {
    const pid = this.#readPid();
    return pid !== undefined && this.#isRunning(pid);
  }

  async release(): Promise<void> {
    if (this.#releaseTimeMs !== undefined) return;
    this.#releaseTimeMs = performance.now();
    await this.#disposeAfterExit(this.#releaseTimeMs + START_TIMEOUT_MS);
  }

  /** Kills the command and its background processes. */
  async terminate(): Promise<void> {
    const pid = this.#readPid();
    try {
      if (pid !== undefined && this.#isRunning(pid)) process.kill(pid, "SIGKILL");
    } catch {
      // The process exited after the check.
    }
    await this.#dispose();
  }

  async #disposeAfterExit(startDeadlineMs: number): Promise<void> {
    const pid = this.#readPid();
    if (pid === undefined ? performance.now() > startDeadlineMs : !this.#isRunning(pid)) return this.#dispose();
    await this.#revertPaths();
    if (this.#isDisposed) return;
    this.#timer = setTimeout(() => this.#disposeAfterExit(startDeadlineMs), EXIT_POLL_INTERVAL_MS).unref();
  }

  async #dispose(): Promise<void> {
    if (this.#isDisposed) return this.disposed;
    this.#isDisposed = true;
    clearTimeout(this.#timer);
    this.#onDispose();
    await this.#revertPaths();
    // Without its script the command can no longer start. The rest need not delay its result.
    await unlink(join(this.#directory, "entry")).catch(() => undefined);
    this.#disposal.resolve();
    // What remains is removed with the run directory.
    void rm(this.#directory, { recursive: true, force: true }).catch(() => undefined);
  }

  /** It also runs from a timer, so a failure is a warning. */
  async #revertPaths(): Promise<void> {
    await revertUnmountablePaths(this.#unmountablePaths).catch((error: Error) => process.emitWarning(error));
  }

  #readPid(): number | undefined {
    try {
      return Number(readFileSync(join(this.#directory, "pid"), "utf8")) || undefined;
    } catch {
      return undefined;
    }
  }

  /** On Linux the environment identifies the process, which rules out a zombie and a reused PID. */
  #isRunning(pid: number): boolean {
    try {
      if (process.platform !== "linux") return process.kill(pid, 0);
      return readFileSync(`/proc/${pid}/environ`, "utf8").includes(`=${this.#directory}\0`);
    } catch {
      return false;
    }
  }
}
