import { resolve } from "node:path";
import { z } from "zod";
import type { SandboxOffer, SandboxPlan } from "../../analysis/sandbox-port.ts";
import { BoundedMap } from "../../common/bounded-map.ts";
import { LIMITS } from "../../common/limits.ts";
import type { Guard } from "../../guard/guard.ts";
import type { PluginApi } from "../api.ts";
import { type CallEvent, optionalString, type ResultEvent, type RunHookContext } from "../payloads.ts";
import { parseProcessResult, parseToolResult } from "../results.ts";
import type { HostSettings } from "../settings.ts";
import type { CommandLauncher } from "./command-launcher.ts";
import type { CommandServices, ConfinedCommand } from "./confined-command.ts";
import { CrashRecovery } from "./crash-recovery.ts";
import { assessEligibility, type Eligibility, matchesExecHost, parseShellCall } from "./eligibility.ts";
import { PinnedFiles } from "./pinned-files.ts";

const WriteParams = z.object({ path: z.string() });
const ExecDetails = z.object({ sessionId: optionalString }).catch({});

interface RunState {
  readonly workspace: string;
  /** The host's file tools then refuse any path outside the workspace, and check links themselves. */
  readonly isWorkspaceOnly: boolean;
  /** The notes on nested calls, whose own results cannot be changed. */
  readonly pendingNotes: Promise<string[]>[];
  readonly assess: () => Eligibility;
  eligibility?: Eligibility;
}

/** Offers the sandbox to shell calls, and follows the confined ones through the host's hooks. */
export class SandboxRunner {
  readonly launcher: CommandLauncher;
  readonly pinnedFiles = new PinnedFiles();
  readonly #isEnabled: () => boolean;
  readonly #runs = new BoundedMap<string, RunState>(LIMITS.hostEntries);
  /** The commands whose last changes are not recorded yet. */
  readonly #liveCommands = new Set<ConfinedCommand>();
  /** By run and call id, the commands with no result yet. */
  readonly #commandsByCall = new Map<string, ConfinedCommand>();
  /** By the host's process session id, the commands that it moved to the background. */
  readonly #commandsBySession = new BoundedMap<string, ConfinedCommand>(LIMITS.hostEntries);
  /** By run and call id. An entry outlives its command, so that a late hook cannot restore the original text. */
  readonly #wrappedTexts = new BoundedMap<string, string>(LIMITS.hostEntries);
  #listeningPorts: readonly number[] = [];
  #recovery: CrashRecovery | undefined;

  constructor(launcher: CommandLauncher, isEnabled: () => boolean) {
    this.launcher = launcher;
    this.#isEnabled = isEnabled;
  }

  /** Starts to finish the commands that a killed Gateway left. `runSynchronized` waits for that. */
  startRecovery(guard: Guard, onError: (error: Error) => void): void {
    this.#recovery = new CrashRecovery(this.launcher, guard, onError);
    void this.#recovery.recoverCommands();
  }

  /** Only a run that is announced here gets an offer. Codex, which rejects rewritten arguments, announces none. */
  beginRun(api: PluginApi, settings: HostSettings, ctx: RunHookContext, defaultWorkspace: string): void {
    const workspace = ctx.workspaceDir ?? defaultWorkspace;
    const agentTools = settings.agents.entries[ctx.agentId ?? "main"]?.tools;
    const isWorkspaceOnly = agentTools?.fs.workspaceOnly ?? settings.tools.fs.workspaceOnly ?? false;
    this.#runs.set(ctx.runId, {
      workspace,
      isWorkspaceOnly,
      pendingNotes: [],
      assess: () => assessEligibility(api, settings, ctx),
    });
  }

  /** Releases the commands of `run` whose result never arrived, or whose output the model did not collect. */
  endRun(run: string, services: CommandServices): void {
    this.#runs.delete(run);
    for (const [key, command] of this.#commandsByCall) {
      if (command.run !== run) continue;
      this.#commandsByCall.delete(key);
      command.release();
      command.stopExpectingOutput();
    }
    for (const command of this.#commandsBySession.values()) if (command.run === run) command.stopExpectingOutput();
    this.pinnedFiles.endRun(run).catch(services.reportError);
    this.launcher.checkpoints.endRun(run).catch(services.reportError);
  }

  /**
   * Returns the confinement that the call `event` can have. An unfinished probe counts as a success, so that only a
   * call that needs the sandbox waits for it.
   */
  getOffer(event: CallEvent): SandboxOffer | undefined {
    // A provider may reuse a call id within a run.
    if (this.#wrappedTexts.size > 0) this.#wrappedTexts.delete(`${event.runId} ${event.toolCallId}`);
    if (event.toolName === "process") return this.#isSandboxedSession(event.params) ? { kind: "process" } : undefined;
    const run = this.#runs.get(event.runId ?? "");
    const params = run && this.#isEnabled() ? parseShellCall(event) : undefined;
    if (!run || !params) return undefined;
    run.eligibility ??= run.assess();
    const { kind } = run.eligibility;
    if (kind === "none" || !matchesExecHost(kind, params.host)) return undefined;
    if (kind === "host") return { kind };
    if (this.launcher.probeResult?.isUsable === false) return undefined;
    if (this.#liveCommands.size > 0) return { kind, ports: this.#listeningPorts, isConcurrent: true };
    return { kind, isConcurrent: Boolean(params.background) };
  }

  /** Prepares the call `event`, for which `getOffer` returned an offer, to run as `plan` says. */
  async prepareCommand(event: CallEvent, plan: SandboxPlan, services: CommandServices): Promise<ConfinedCommand> {
    const { runId = "", toolCallId } = event;
    const params = parseShellCall(event);
    if (!params) throw new TypeError(`call ${toolCallId} is not a plain shell call`);
    const command = await this.launcher.prepareCommand(runId, plan, params, services);
    this.#liveCommands.add(command);
    void command.finished.then(() => this.#liveCommands.delete(command));
    this.#commandsByCall.set(`${runId} ${toolCallId}`, command);
    this.#wrappedTexts.set(`${runId} ${toolCallId}`, command.wrappedText);
    // The run may have been aborted in the meantime.
    if (!this.#runs.has(runId)) this.endRun(runId, services);
    return command;
  }

  /** Returns the parameters with which the host must run the call `event`. The host merges them into the original. */
  getEffectiveParams({ runId, toolCallId, params }: CallEvent): unknown {
    const command = this.#wrappedTexts.size > 0 && this.#wrappedTexts.get(`${runId} ${toolCallId}`);
    return command
      ? { ...(params as object), command, env: {} }
      : this.pinnedFiles.applyToParams(runId, toolCallId, params);
  }

  /** Whether a call of `tool` in `run` must get its file by descriptor. */
  needsPinnedFile(run: string, tool: string): boolean {
    return this.#liveCommands.size > 0 && PinnedFiles.canPin(tool) && !this.#runs.get(run)?.isWorkspaceOnly;
  }

  /** Keeps `notes` for the next result of `run` that passes the middleware. */
  deferNotes(run: string, notes: Promise<string[]>): void {
    this.#runs.get(run)?.pendingNotes.push(notes);
  }

  takeDeferredNotes(run: string): Promise<string[]>[] {
    return this.#runs.get(run)?.pendingNotes.splice(0) ?? [];
  }

  /** Keeps a file that an authorized `write` call creates from being attributed to a command's quarantine. */
  handleAuthorizedCall(run: string, tool: string, params: unknown): void {
    if (tool !== "write" || this.#liveCommands.size === 0) return;
    const path = WriteParams.safeParse(params).data?.path;
    const workspace = this.#runs.get(run)?.workspace;
    if (path === undefined || workspace === undefined) return;
    for (const command of this.#liveCommands) command.addExemption(resolve(workspace, path));
  }

  /** Calls `action` once every change of a sandboxed command is labelled: synchronously, if no command is live. */
  runSynchronized<Result>(action: () => Result | Promise<Result>): Result | Promise<Result> {
    const recovery = this.#recovery?.recoverCommands();
    if (this.#liveCommands.size === 0 && !recovery) return action();
    return Promise.all([recovery, this.#synchronize()]).then(action);
  }

  /** Handles the first result of a sandboxed call. Returns the notes for the model, or `undefined` for any other result. */
  handleResult(run: string, { toolName, toolCallId, result }: ResultEvent): Promise<string[]> | undefined {
    const key = `${run} ${toolCallId}`;
    const command = this.#commandsByCall.get(key);
    if (!command) return undefined;
    this.#commandsByCall.delete(key);
    const { text, details, running } = parseToolResult(toolName, result, false);
    const { sessionId } = ExecDetails.parse(details);
    if (running && sessionId) this.#commandsBySession.set(sessionId, command);
    return command.handleOutput(text, !running);
  }

  /** Like `handleResult`, for a `process` call about a sandboxed command. */
  handleProcessResult({ toolName, result }: ResultEvent): Promise<string[]> | undefined {
    const output = this.#commandsBySession.size > 0 ? parseProcessResult(toolName, result) : undefined;
    const command = output && this.#commandsBySession.get(output.sessionId);
    if (!output || !command) return undefined;
    if (!output.isRunning) this.#commandsBySession.delete(output.sessionId);
    return command.handleOutput(output.text, !output.isRunning);
  }

  /** Kills every sandboxed process, records the last changes, and stops the sandbox. */
  async close(): Promise<void> {
    await Promise.all([...this.#liveCommands].map((command) => command.terminate()));
    await this.launcher.close();
  }

  /** The host may reuse the session id of a process that has exited, so the command must still be live. */
  #isSandboxedSession(params: unknown): boolean {
    const command = this.#commandsBySession.get(ExecDetails.parse(params).sessionId ?? "");
    return command !== undefined && this.#liveCommands.has(command);
  }

  async #synchronize(): Promise<void> {
    const recordings = Promise.all([...this.#liveCommands].map((command) => command.synchronize()));
    this.#listeningPorts = await this.launcher.sandbox.listListeningPorts();
    await recordings;
  }
}
