import { existsSync } from "node:fs";
import { join } from "node:path";
import type { SandboxPlan } from "../../analysis/sandbox-port.ts";
import { isWithin } from "../../common/paths.ts";
import type { SandboxSupervisor } from "../../guard/sandbox-supervisor.ts";
import {
  canWriteSharedTemporaryDirectory,
  getPathRestrictions,
  SHARED_TEMPORARY_DIRECTORY,
} from "../../policy/confinement.ts";
import { createScanBaseline } from "../../sandbox/change-scan.ts";
import {
  ChangeTracker,
  type ChangeTracking,
  Checkpoints,
  type ProbeResult,
  Sandbox,
  SandboxError,
  type WrappedCommand,
} from "../../sandbox/index.ts";
import { ChangeRecorder } from "./change-recorder.ts";
import { CommandJournal } from "./command-journal.ts";
import { type CommandServices, ConfinedCommand } from "./confined-command.ts";
import { buildConfinement } from "./confinement.ts";
import type { ShellParams } from "./eligibility.ts";
import { Quarantine } from "./quarantine.ts";
import { findRegistries } from "./registries.ts";
import { TurnCheckpoints } from "./turn-checkpoints.ts";
import { WritableFiles } from "./writable-files.ts";

/** Owns the OS sandbox and the checkpoints, and prepares commands to run in it. It starts nothing until first use. */
export class CommandLauncher {
  readonly sandbox: Sandbox;
  readonly checkpointStore: Checkpoints;
  readonly checkpoints: TurnCheckpoints;
  readonly journal: CommandJournal;
  /** The result of the latest completed probe. */
  probeResult: ProbeResult | undefined;
  readonly #supervisor: SandboxSupervisor;
  readonly #checkpointDirectory: string;
  #probe: Promise<ProbeResult> | undefined;
  #registryUrls: readonly string[] = [];

  constructor(supervisor: SandboxSupervisor, ledgerDirectory: string) {
    this.#supervisor = supervisor;
    this.#checkpointDirectory = join(ledgerDirectory, "checkpoints");
    this.sandbox = new Sandbox({
      directory: join(ledgerDirectory, "sandbox"),
      authorizeRequest: (request) => supervisor.authorizeRequest({ ...request, registries: this.#registryUrls }),
    });
    this.journal = new CommandJournal(join(ledgerDirectory, "sandbox", "journal"));
    this.checkpointStore = new Checkpoints({ directory: this.#checkpointDirectory });
    this.checkpoints = new TurnCheckpoints(this.checkpointStore);
  }

  get isStarted(): boolean {
    return this.#probe !== undefined;
  }

  /** Tests confinement once. `retriesFailure` repeats a test that has failed. It never rejects. */
  probe(retriesFailure = false): Promise<ProbeResult> {
    if (retriesFailure && this.probeResult?.isUsable === false) this.#probe = this.probeResult = undefined;
    this.#probe ??= this.#runProbe();
    return this.#probe;
  }

  async pruneCheckpoints(): Promise<void> {
    if (existsSync(this.#checkpointDirectory)) await this.checkpoints.pruneIfDue();
  }

  /** Checkpoints, wraps and starts tracking. If it rejects, nothing is left to release. */
  async prepareCommand(
    run: string,
    plan: SandboxPlan,
    params: ShellParams,
    services: CommandServices,
  ): Promise<ConfinedCommand> {
    const probeResult = await this.probe();
    if (!probeResult.isUsable) throw new SandboxError(probeResult.cause);
    const { policy, workspace, writableDirectories, call } = plan;
    const { isUnreadable } = getPathRestrictions(policy, workspace);
    const temporaryDirectories = canWriteSharedTemporaryDirectory(policy) ? [SHARED_TEMPORARY_DIRECTORY] : [];
    const directories = [...writableDirectories, ...temporaryDirectories];
    const files = new WritableFiles();
    let wrapped: WrappedCommand | undefined;
    let pendingTracking: Promise<ChangeTracking> | undefined;
    try {
      const [checkpointIds, registries] = await Promise.all([
        this.checkpoints.ensureCheckpoints(run, writableDirectories, isUnreadable),
        findRegistries(policy.hostEnvironment.home, process.env, writableDirectories),
      ]);
      this.#registryUrls = registries.urls;
      for (const path of plan.writableFiles)
        if (!directories.some((directory) => isWithin(path, directory))) await files.add(path);
      const confinement = await buildConfinement(plan, [...directories, ...files.paths], registries, params.env ?? {});
      // The tracker's worker thread starts while this one wraps. Nothing runs before both are ready.
      pendingTracking = new ChangeTracker().start([...directories, await this.sandbox.getTemporaryDirectory()]);
      const pendingBaseline = createScanBaseline(writableDirectories);
      wrapped = await this.sandbox.wrap(params.command, confinement);
      const entryPath = await this.journal.addEntry({
        call,
        workspace,
        baseline: await pendingBaseline,
        writableFiles: files.paths,
        createdFiles: files.unusedPaths,
        readOnlyPaths: wrapped.readOnlyPaths,
        unmountablePaths: wrapped.unmountablePaths,
      });
      const sources = {
        files,
        checkpointIds,
        quarantine: new Quarantine(plan, wrapped.readOnlyPaths),
        isPlaceholder: (path: string) => this.sandbox.isPlaceholder(path),
        tracking: await pendingTracking,
      };
      const supervisor = this.#supervisor;
      const recorder = new ChangeRecorder(plan, supervisor, sources);
      const command = new ConfinedCommand({ run, call, supervisor, wrapped, sources, recorder, services });
      command.finished.then(() => this.journal.removeEntry(entryPath)).catch(services.reportError);
      return command;
    } catch (error) {
      await wrapped?.terminate();
      (await pendingTracking)?.close();
      await files.removeUnused();
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.#probe;
    this.#probe = this.probeResult = undefined;
    await Promise.all([this.sandbox.close(), this.checkpointStore.close(), this.journal.waitForRemovals()]);
  }

  async #runProbe(): Promise<ProbeResult> {
    const result = await this.sandbox.probe();
    // A started proxy would otherwise stay open for nothing.
    if (!result.isUsable) await this.sandbox.close().catch(() => undefined);
    this.probeResult = result;
    return result;
  }
}
