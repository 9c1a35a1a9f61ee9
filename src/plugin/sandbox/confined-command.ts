import { setTimeout as sleep } from "node:timers/promises";
import type { SandboxSupervisor } from "../../guard/sandbox-supervisor.ts";
import type { WrappedCommand } from "../../sandbox/index.ts";
import type { ChangeRecorder, ChangeSources } from "./change-recorder.ts";
import { BACKGROUND_PROCESS_NOTE, formatQuarantineNote } from "./notes.ts";

const POLL_INTERVAL_MS = 2_000;
/** The processes of a command that the host killed exit shortly after its result. */
const EXIT_DELAY_MS = 100;

export interface CommandServices {
  notifyOwner(notice: string): void;
  reportError(error: unknown): void;
}

export interface CommandParts {
  readonly run: string;
  /** `SandboxPlan.call` */
  readonly call: number;
  readonly supervisor: SandboxSupervisor;
  readonly wrapped: WrappedCommand;
  readonly sources: ChangeSources;
  readonly recorder: ChangeRecorder;
  readonly services: CommandServices;
}

/** One wrapped command, from its authorization until its last process has exited and its changes are recorded. */
export class ConfinedCommand {
  readonly run: string;
  /** Resolves when the last changes are recorded. It never rejects. */
  readonly finished: Promise<void>;
  readonly #parts: CommandParts;
  /** `unapproved` also covers a command that was denied. Its tracker has seen only the changes of other processes. */
  #state: "unapproved" | "authorized" | "released" | "finished" = "unapproved";
  /** Whether the model may still receive output, which `explainDenials` needs before the guard ends the command. */
  #expectsOutput = true;
  #hasEnded = false;
  #denialNote: string | undefined;
  #queue: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: CommandParts) {
    this.#parts = parts;
    this.run = parts.run;
    this.finished = parts.wrapped.disposed.then(() => this.#enqueue(() => this.#finish()));
  }

  get wrappedText(): string {
    return this.#parts.wrapped.command;
  }

  markAuthorized(): void {
    if (this.#state === "unapproved") this.#state = "authorized";
  }

  /** Exempts `path` from this command's quarantine. */
  addExemption(path: string): void {
    this.#parts.sources.quarantine.addExemption(path);
  }

  /** Records the changes so far. It never rejects. */
  synchronize(): Promise<void> {
    return this.#enqueue(async () => {
      if (this.#state === "authorized" || this.#state === "released") await this.#parts.recorder.recordChanges();
    });
  }

  /** Lets the command's processes run on, and cleans up when they have exited. */
  release(): void {
    if (this.#state === "authorized") {
      this.#state = "released";
      this.#schedulePoll();
    }
    this.#parts.wrapped.release().catch(this.#parts.services.reportError);
  }

  /** Kills the command's processes, or prevents their start. */
  async terminate(): Promise<void> {
    this.stopExpectingOutput();
    await this.#parts.wrapped.terminate();
    await this.finished;
  }

  /** Handles a result with `output`, and returns the notes for the model. `isFinal` is false while the command runs. */
  async handleOutput(output: string, isFinal: boolean): Promise<string[]> {
    const { supervisor, call, wrapped, recorder } = this.#parts;
    const notes = [this.#denialNote ?? supervisor.explainDenials(call, output)];
    this.#denialNote = undefined;
    if (isFinal) this.stopExpectingOutput();
    if (isFinal && wrapped.isRunning()) await sleep(EXIT_DELAY_MS);
    if (isFinal && !wrapped.isRunning()) {
      await this.terminate();
    } else {
      this.release();
      await this.synchronize();
      if (isFinal) notes.push(BACKGROUND_PROCESS_NOTE);
      this.#reportDeletions();
    }
    if (recorder.quarantinedPaths.length > 0) notes.push(formatQuarantineNote(recorder.quarantinedPaths.splice(0)));
    return notes.filter((note) => note !== undefined);
  }

  stopExpectingOutput(): void {
    this.#expectsOutput = false;
    this.#endIfComplete();
  }

  #enqueue(operation: () => Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(operation).catch(this.#parts.services.reportError);
    return this.#queue;
  }

  #schedulePoll(): void {
    const poll = async (): Promise<void> => {
      if (this.#state !== "released") return;
      this.#schedulePoll();
      await this.#parts.recorder.pollChanges();
      // While the run lasts, the next result reports deletions, so that the owner gets one notice.
      if (!this.#expectsOutput) this.#reportDeletions();
    };
    this.#timer = setTimeout(() => this.#enqueue(poll), POLL_INTERVAL_MS).unref();
  }

  #reportDeletions(): void {
    const notice = this.#parts.supervisor.takeDeletionNotice(this.#parts.call);
    if (notice) this.#parts.services.notifyOwner(notice);
  }

  async #finish(): Promise<void> {
    const { recorder, sources } = this.#parts;
    clearTimeout(this.#timer);
    try {
      if (this.#state !== "unapproved") await recorder.recordChanges("exhaustive-if-small");
      this.#reportDeletions();
      await sources.files.removeUnused();
    } finally {
      sources.tracking.close();
      this.#state = "finished";
      this.#endIfComplete();
    }
  }

  #endIfComplete(): void {
    if (this.#hasEnded || this.#expectsOutput || this.#state !== "finished") return;
    const { supervisor, call } = this.#parts;
    this.#hasEnded = true;
    // For a `process` call of a later run.
    this.#denialNote = supervisor.explainDenials(call, "");
    supervisor.endCommand(call);
  }
}
