import { DisplayNames } from "../analysis/display-names.ts";
import { applyMounts, type FileSystem } from "../analysis/file-system.ts";
import type { LedgerContext, RunContext } from "../analysis/run-context.ts";
import type { Clock } from "../common/clock.ts";
import { LIMITS } from "../common/limits.ts";
import { type Config, ConfigError } from "../policy/config.ts";
import { getEffectivePolicy } from "../policy/policy.ts";
import { RULES_VERSION } from "../policy/rules/index.ts";
import { runTable } from "../projections/runs.ts";
import { settingsTable } from "../projections/settings.ts";
import { ProvenanceResolver } from "../provenance/provenance-resolver.ts";
import { encodeMessagePack } from "../storage/encoding.ts";
import { LedgerError, toLedgerError } from "../storage/errors.ts";
import { initializeMarkedLedgerDirectory } from "../storage/ledger-directory.ts";
import { BackgroundMaintenance } from "./background-maintenance.ts";
import { type ConfigStore, getBuiltInDescriptors } from "./config-store.ts";
import { EventStore, type EventWriter } from "./event-store.ts";

/** An open write transaction, with its timestamp and effective policy. */
export interface UnitOfWork extends LedgerContext {
  readonly eventStore: EventWriter;
}

export interface ConnectionOptions {
  /** The ledger's directory. */
  readonly dir: string;
  /** A file outside `dir` that records that a ledger has existed, so that its deletion is detected. */
  readonly markerPath?: string;
  readonly fileSystem: FileSystem;
  readonly clock: Clock;
  /** Receives each error that the guard handles itself. */
  readonly onError: (error: Error) => void;
  /** Receives the events, instead of a store that is opened in `dir`. */
  readonly eventWriter?: EventWriter;
}

const RETRY_DELAY_MS = 2_000;
/** Longer, because the integrity check of a damaged ledger reads all of it. */
const DAMAGED_RETRY_DELAY_MS = 30_000;

/** Opens the ledger on demand, reopens it after a failure, and records the current policy in it. */
export class LedgerConnection {
  /** Absent until the ledger is open, and in an import. */
  maintenance?: BackgroundMaintenance;
  readonly #options: ConnectionOptions;
  readonly #displayNames = new DisplayNames();
  readonly #configStore: ConfigStore;
  #eventStore?: EventWriter;
  /** The error of the last attempt to open the ledger, and the monotonic time of the next attempt. */
  #openFailure?: { error: LedgerError; retryAt: number };
  /** The `ConfigStore.version` whose policy `#eventStore` is known to contain. */
  #recordedConfigVersion?: number;

  constructor(configStore: ConfigStore, options: ConnectionOptions) {
    this.#configStore = configStore;
    this.#options = options;
    this.#eventStore = options.eventWriter;
  }

  #recordPolicyIfChanged(eventStore: EventWriter, config: Config): void {
    const { host, version } = this.#configStore;
    if (version === this.#recordedConfigVersion) return;
    const { ledger, state } = eventStore;
    const hostEnvironment = this.#configStore.buildHostEnvironment(this.#options.markerPath);
    const builtInDescriptors = encodeMessagePack(getBuiltInDescriptors(host));
    const descriptorsDigest = ledger.computeBlobDigest(builtInDescriptors);
    const hash = ledger.computeBlobDigest(
      encodeMessagePack([config, hostEnvironment, descriptorsDigest, RULES_VERSION]),
    );
    if (state.get(settingsTable)?.policy.hash !== hash) {
      ledger.putBlob(builtInDescriptors);
      eventStore.appendEvent({
        type: "policy",
        hash,
        config,
        places: hostEnvironment,
        descriptors: descriptorsDigest,
        rules: RULES_VERSION,
      });
    }
    this.#recordedConfigVersion = version;
  }

  #openEventStore(forceRetry: boolean): EventWriter {
    if (this.#eventStore && !this.#eventStore.failure) return this.#eventStore;
    const { dir: directory, markerPath, clock, onError } = this.#options;
    if (this.#openFailure && !forceRetry && clock.getMonotonicTime() < this.#openFailure.retryAt)
      throw this.#openFailure.error;
    try {
      if (markerPath) initializeMarkedLedgerDirectory(directory, markerPath);
      this.maintenance?.stop();
      const eventStore = new EventStore(directory, this.#configStore.host.profile, clock, onError, {
        lockTimeoutMs: LIMITS.writeLockTimeoutMs,
        wasLockedOut: this.#openFailure?.error.kind === "locked",
      });
      this.#eventStore = eventStore;
      this.maintenance = new BackgroundMaintenance(eventStore, onError);
      this.#openFailure = undefined;
      this.#recordedConfigVersion = undefined;
      return this.#eventStore;
    } catch (cause) {
      const error = toLedgerError(cause, directory);
      const delayMs = error.kind === "damaged" ? DAMAGED_RETRY_DELAY_MS : RETRY_DELAY_MS;
      this.#openFailure = { error, retryAt: clock.getMonotonicTime() + delayMs };
      throw error;
    }
  }

  /**
   * Begins a write transaction. `forceRetry` reopens a failed ledger without waiting for the retry delay. Throws
   * `ConfigError` if the config is invalid, and `LedgerError` if the ledger cannot be opened.
   */
  beginUnitOfWork(forceRetry = false): UnitOfWork {
    const { config } = this.#configStore;
    if (config instanceof ConfigError) throw config;
    const { dir: directory, fileSystem } = this.#options;
    const eventStore = this.#openEventStore(forceRetry);
    const at = eventStore.beginTransaction();
    this.#recordPolicyIfChanged(eventStore, config);
    const { ledger, state } = eventStore;
    const settings = state.get(settingsTable);
    if (!settings)
      throw eventStore.failClosed(
        new LedgerError("damaged", `The ledger in ${directory} is damaged: its policy is missing.`),
      );
    const effectivePolicy = getEffectivePolicy(settings, at, state.profile);
    return { eventStore, ledger, state, key: ledger.key, fileSystem, at, effectivePolicy };
  }

  /** Returns the analysis context of `runId`, or `undefined` if the ledger has no such run. */
  createRunContext(work: UnitOfWork, runId: string): RunContext | undefined {
    const { eventStore, ledger, state, key, fileSystem, effectivePolicy, at } = work;
    const run = state.get(runTable, runId);
    if (!run) return undefined;
    return {
      fileSystem: run.mounts ? applyMounts(fileSystem, run.mounts) : fileSystem,
      state,
      ledger,
      effectivePolicy,
      key,
      policy: effectivePolicy.policy,
      workspace: run.workspace,
      at,
      provenance: new ProvenanceResolver(eventStore.evidenceCache, run),
      descriptors: this.#configStore.descriptors,
      displayNames: this.#displayNames,
      onError: this.#options.onError,
      gatewaySecrets: this.#configStore.gatewaySecrets,
    };
  }

  close(): void {
    const eventStore = this.#eventStore;
    this.#eventStore = undefined;
    this.maintenance?.stop();
    if (eventStore && !eventStore.failure) eventStore.close();
  }
}
