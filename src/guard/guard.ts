import type { AnalyzedEvent } from "../analysis/analyzed-event.ts";
import { buildAnswerEvents } from "../analysis/approval-events.ts";
import { resolveHostPath } from "../analysis/file-queries.ts";
import { NODE_FILE_SYSTEM } from "../analysis/file-system.ts";
import type {
  ApprovalResponse,
  AuthorizationResponse,
  FilteredReply,
  HostDescription,
  HostMemoryWrite,
  LoadedFile,
  Message,
  Principal,
  Reply,
  RunStart,
  ToolCall,
  ToolResult,
} from "../analysis/host-port.ts";
import { findInheritedLabels } from "../analysis/input-labels.ts";
import { buildReadEvent } from "../analysis/loaded-files.ts";
import { MemoryWriteTracker } from "../analysis/memory-write-tracker.ts";
import { analyzeJoiningMessage, analyzeMessage } from "../analysis/messages.ts";
import { buildReplyEvent, inspectAttachment } from "../analysis/replies.ts";
import { buildResultEvent } from "../analysis/results.ts";
import type { Descriptors, LedgerContext, RunContext } from "../analysis/run-context.ts";
import { buildRunEvent, buildUnobservedEvents } from "../analysis/run-start.ts";
import { buildWriteEvents } from "../analysis/writes.ts";
import { BoundedMap } from "../common/bounded-map.ts";
import { Clock } from "../common/clock.ts";
import { HOUR_MS, MINUTE_MS } from "../common/duration.ts";
import type { HostProfile } from "../common/host-profile.ts";
import { LIMITS } from "../common/limits.ts";
import type { Action } from "../events/action.ts";
import { decideReply } from "../policy/reply-decision.ts";
import { runTable, UnknownRunError } from "../projections/runs.ts";
import { sessionTable } from "../projections/sessions.ts";
import { authorizeCall } from "./authorize-call.ts";
import { ConfigStore } from "./config-store.ts";
import { authorizeWithoutLedger, filterWithoutLedger } from "./fail-closed.ts";
import { InFlightCalls, type TrackedCall } from "./in-flight-calls.ts";
import { type ConnectionOptions, LedgerConnection, type UnitOfWork } from "./ledger-connection.ts";
import { SandboxSupervisor } from "./sandbox-supervisor.ts";

type OptionalKeys = "fileSystem" | "clock" | "onError";

export interface GuardOptions
  extends Omit<ConnectionOptions, OptionalKeys>,
    Partial<Pick<ConnectionOptions, OptionalKeys>> {
  readonly config: unknown;
  readonly host: HostDescription;
}

/** The timeouts of the host's memory writes: from one session, and from all of them. */
const SESSION_MEMORY_WRITE_TIMEOUT_MS = 2 * MINUTE_MS;
const CONSOLIDATION_TIMEOUT_MS = HOUR_MS;
const MAX_TRACKED_RUNS = 2_000;

/**
 * The handler between a host and the ledger. Each method loads the state, passes it to analysis and to the policy, and
 * appends the events that they return. Only `execute` throws. If the ledger or the config fails, the error goes to
 * `onError`, effects are blocked with its cause, and a run that went unrecorded is untrusted afterwards.
 */
export class Guard {
  readonly sandbox: SandboxSupervisor = new SandboxSupervisor((session, handle) =>
    this.#tryRecord(this.#latestRunBySession.get(session), (work) => {
      const run = work.state.get(sessionTable, session)?.runs.at(-1) ?? "";
      const context = this.#connection.createRunContext(work, run);
      return context && handle(run, context, work.eventStore);
    }),
  );
  readonly #clock: Clock;
  readonly #configStore: ConfigStore;
  readonly #connection: LedgerConnection;
  readonly #memoryWrites: MemoryWriteTracker;
  readonly #calls: InFlightCalls;
  readonly #runStarts = new BoundedMap<string, RunStart>(MAX_TRACKED_RUNS);
  readonly #latestRunBySession = new BoundedMap<string, string>(MAX_TRACKED_RUNS);
  /** By session, the latest reply to the chat of its latest run. It is never stored. */
  readonly #latestReplies = new BoundedMap<string, string>(MAX_TRACKED_RUNS);
  /** Runs with at least one event that could not be recorded. */
  readonly #incompleteRuns = new Set<string>();
  readonly #onError: ConnectionOptions["onError"];
  #lastErrorMessage: string | undefined;

  constructor({
    config,
    host,
    fileSystem = NODE_FILE_SYSTEM,
    clock = new Clock(),
    onError = console.error,
    ...options
  }: GuardOptions) {
    this.#onError = onError;
    this.#clock = clock;
    this.#configStore = new ConfigStore(config, host, fileSystem);
    this.#connection = new LedgerConnection(this.#configStore, {
      ...options,
      fileSystem,
      clock,
      onError: (error) => this.#reportError(error),
    });
    this.#memoryWrites = new MemoryWriteTracker(fileSystem, clock, host.profile);
    this.#calls = new InFlightCalls(clock);
  }

  get profile(): HostProfile {
    return this.#configStore.host.profile;
  }

  get descriptors(): Descriptors {
    return this.#configStore.descriptors;
  }

  configure(config: unknown, host: HostDescription): void {
    this.#configStore.configure(config, host);
  }

  /** An outage fails every hook with the same error, which is reported once. */
  #reportError(thrown: unknown, run?: string): void {
    if (run !== undefined && this.#runStarts.get(run)) this.#incompleteRuns.add(run);
    const error = thrown instanceof Error ? thrown : new Error(String(thrown), { cause: thrown });
    if (error.message !== this.#lastErrorMessage) this.#onError(error);
    this.#lastErrorMessage = error.message;
  }

  /** Begins a unit of work, and taints the runs in `#incompleteRuns`. */
  #beginUnitOfWork(): UnitOfWork {
    const work = this.#connection.beginUnitOfWork();
    for (const run of this.#incompleteRuns) {
      const start = this.#runStarts.get(run);
      if (work.state.get(runTable, run)) work.eventStore.appendAll(buildUnobservedEvents(work.state, run));
      else if (start) this.#appendRunStart({ ...start, unseen: true }, work);
      this.#incompleteRuns.delete(run);
    }
    return work;
  }

  /** Runs `handle` in a unit of work. If it fails, the error is reported and `run` becomes untrusted. */
  #tryRecord<Value>(run: string | undefined, handle: (work: UnitOfWork) => Value): Value | undefined {
    try {
      return handle(this.#beginUnitOfWork());
    } catch (error) {
      this.#reportError(error, run);
      return undefined;
    }
  }

  /** Appends the events that `analyze` returns for `run`. While the guard is off, it only taints the run. */
  #withRunContext(run: string, analyze: (context: RunContext) => Iterable<AnalyzedEvent>): void {
    this.#tryRecord(run, (work) => {
      const context = this.#connection.createRunContext(work, run);
      if (work.effectivePolicy.mode === "off") work.eventStore.appendAll(buildUnobservedEvents(work.state, run));
      else if (context) work.eventStore.appendAll(analyze(context));
    });
  }

  #analyzeMemoryWrites(context: LedgerContext, endingId?: string): Iterable<AnalyzedEvent> {
    return this.#memoryWrites.isActive ? this.#memoryWrites.analyzeChanges(context, endingId) : [];
  }

  open(): void {
    this.#tryRecord(undefined, ({ eventStore }) => {
      eventStore.flush();
      this.#connection.maintenance?.completeErasures();
    });
  }

  #appendRunStart(start: RunStart, work: UnitOfWork): void {
    const event = buildRunEvent(start, work.eventStore.writer, work);
    if (!event) return;
    const isRepeated = work.state.get(runTable, start.run)?.session === start.session;
    work.eventStore.appendEvent(event);
    const context =
      work.effectivePolicy.mode === "off" || isRepeated
        ? undefined
        : this.#connection.createRunContext(work, start.run);
    if (context) work.eventStore.appendAll(analyzeMessage(start.run, start, context));
  }

  /** Records the start of a run and its message. It is flushed, so that a crash is known to have interrupted the run. */
  startRun(start: RunStart): void {
    this.#runStarts.set(start.run, { ...start, text: "", quoted: undefined });
    this.#latestRunBySession.set(start.session, start.run);
    this.#calls.beginTurn(start.session);
    this.sandbox.beginTurn(start.session);
    const previousReply = this.#latestReplies.get(start.session);
    this.#latestReplies.delete(start.session);
    try {
      this.#configStore.refreshSymlinks();
      const work = this.#beginUnitOfWork();
      this.#appendRunStart({ ...start, previousReply }, work);
      work.eventStore.flush();
    } catch (error) {
      this.#reportError(error, start.run);
    }
  }

  /** Whether verdicts are enforced: the guard is not off, paused or in shadow mode. A failed ledger enforces. */
  isEnforcing(): boolean {
    return this.#tryRecord(undefined, ({ effectivePolicy }) => effectivePolicy.mode === "enforce") ?? true;
  }

  hasRun(run: string): boolean {
    return (
      this.#runStarts.get(run) !== undefined ||
      Boolean(this.#tryRecord(undefined, ({ state }) => state.get(runTable, run)))
    );
  }

  getLatestRun(session: string): string | undefined {
    return (
      this.#latestRunBySession.get(session) ??
      this.#tryRecord(undefined, ({ state }) => state.get(sessionTable, session)?.runs.at(-1))
    );
  }

  /** Records a message that joins a run in progress. */
  recordMessage(run: string, message: Message & { readonly by: Principal }): void {
    this.#withRunContext(run, (context) => analyzeJoiningMessage(run, message, context));
  }

  *#analyzeLoadedFiles(run: string, files: readonly LoadedFile[], context: RunContext): Generator<AnalyzedEvent> {
    yield* this.#analyzeMemoryWrites(context);
    for (const file of files) {
      const event = buildReadEvent(run, file, context);
      if (event) yield event;
    }
  }

  recordLoadedFiles(run: string, files: readonly LoadedFile[]): void {
    this.#withRunContext(run, (context) => this.#analyzeLoadedFiles(run, files, context));
  }

  authorizeCall(call: ToolCall): AuthorizationResponse {
    try {
      const work = this.#beginUnitOfWork();
      if (work.effectivePolicy.mode === "off") {
        work.eventStore.appendAll(buildUnobservedEvents(work.state, call.run));
        return { verdict: "allow", rule: "allow/off" };
      }
      work.eventStore.appendAll(this.#analyzeMemoryWrites(work));
      const context = this.#connection.createRunContext(work, call.run);
      if (!context) throw new UnknownRunError(call.run);
      const offeredCall =
        call.sandbox?.kind === "os" && this.#calls.excludesSandbox
          ? { ...call, sandbox: { ...call.sandbox, isContended: true } }
          : call;
      const evaluatedCall = authorizeCall(offeredCall, work.eventStore, this.sandbox, context);
      this.#calls.add(call, evaluatedCall, context);
      return evaluatedCall.response;
    } catch (error) {
      this.#reportError(error, call.run);
      return authorizeWithoutLedger(call, this.#runStarts.get(call.run), this.#configStore, error);
    }
  }

  /** The unredacted actions of the authorized call `id` of `run`, until its result is recorded. */
  listAuthorizedActions(run: string, id: string): readonly Action[] {
    return this.#calls.findAuthorized(run, id)?.evaluatedCall.actions ?? [];
  }

  /** The real paths that the authorized call `id` of `run` was allowed to write. */
  listAuthorizedWrites(run: string, id: string): string[] {
    return this.listAuthorizedActions(run, id).flatMap((action) => (action.kind === "write" ? [action.path] : []));
  }

  /** Records the answer to the prompt of `decision`. Returns a notice for the owner if nobody could be asked. */
  resolveApproval(decision: number, answer: ApprovalResponse): string | undefined {
    const call = this.#calls.findAwaitingApproval(decision);
    if (!call) return undefined;
    const { response, buildNotice, shownActions } = call.evaluatedCall;
    return this.#tryRecord(call.run, (work) => {
      const events = buildAnswerEvents(work, decision, answer, {
        offersAlways: response.verdict === "ask" && response.offersAlways,
        showsSchedule: shownActions.some(({ kind }) => kind === "schedule"),
      });
      work.eventStore.appendAll(events);
      this.#calls.advance(call, answer, this.#connection.createRunContext(work, call.run));
      // The host runs an approved call even if a reload has made the guard abandon its prompt.
      if (events.length === 0 && call.state === "authorized")
        work.eventStore.appendAll(buildUnobservedEvents(work.state, call.run));
      const ownerNotice = call.state === "deferred" ? buildNotice() : undefined;
      work.eventStore.flush();
      return ownerNotice;
    });
  }

  *#analyzeWrites(
    { evaluatedCall, baseline }: TrackedCall,
    failed: boolean | undefined,
    context: RunContext,
  ): Generator<AnalyzedEvent> {
    if (!baseline) return;
    const { seq, actions, isVerbatimOutput, response, shownActions } = evaluatedCall;
    const isTracked = "sandbox" in response;
    const { fileSnapshot, start, inputLabels } = baseline;
    const startedAt = this.#clock.getEarliestFileTime(start);
    for (const event of buildWriteEvents(
      { seq, actions, isVerbatimOutput, fileSnapshot, startedAt, inputLabels, failed, isTracked, shownActions },
      context,
    )) {
      yield event;
      this.#memoryWrites.updateSnapshot(event.path);
    }
  }

  *#analyzeResult(call: TrackedCall, result: ToolResult, context: RunContext): Generator<AnalyzedEvent> {
    if (!result.running) yield* this.#analyzeWrites(call, result.failed, context);
    yield* this.#analyzeMemoryWrites(context);
    yield buildResultEvent(
      call.evaluatedCall,
      result,
      call.baseline ? findInheritedLabels(context, call.baseline.inputLabels) : [],
      context,
    );
  }

  recordResult(result: ToolResult): void {
    const call = this.#calls.findAuthorized(result.run, result.id);
    if (!call) return;
    this.#calls.advance(call, result.running ? "detach" : "complete");
    this.#withRunContext(result.run, (context) => this.#analyzeResult(call, result, context));
  }

  filterReply(reply: Reply): FilteredReply {
    const run = reply.run !== undefined && this.hasRun(reply.run) ? reply.run : this.getLatestRun(reply.session);
    const { text, to, media = [] } = reply;
    try {
      const work = this.#beginUnitOfWork();
      const context =
        run === undefined || work.effectivePolicy.mode === "off"
          ? undefined
          : this.#connection.createRunContext(work, run);
      // With no run, the text is the host's own and not a model's.
      if (!run || !context || this.#calls.isApprovedSend(reply, to ?? context.provenance.run.chat))
        return { text, media };
      const decision = decideReply(work.state, work.effectivePolicy, context.provenance, {
        run,
        text,
        media,
        to,
        at: work.at,
        inspectAttachment: (source) => inspectAttachment(source, context),
      });
      work.eventStore.appendEvent(buildReplyEvent(run, decision, context));
      if (to === undefined || to === context.provenance.run.chat)
        this.#latestReplies.set(reply.session, decision.content.text.slice(-LIMITS.proposalChars));
      return decision.content;
    } catch (error) {
      this.#reportError(error);
      return filterWithoutLedger(reply, run === undefined ? undefined : this.#runStarts.get(run), this.#configStore);
    }
  }

  endRun(run: string): void {
    this.#calls.endRun(run);
    this.#tryRecord(undefined, (work) => {
      const context = this.#connection.createRunContext(work, run);
      if (!context) return;
      // A background program writes after its result, so its directory is searched now.
      for (const call of this.#calls.listBackgroundCalls(run)) {
        work.eventStore.appendAll(this.#analyzeWrites(call, false, context));
        this.#calls.advance(call, "end-run");
      }
      work.eventStore.appendEvent({ type: "ended", session: context.provenance.run.session, run });
      this.#connection.maintenance?.pruneIfDue(work.effectivePolicy.policy.config.retentionDays, work.at);
    });
  }

  resetSession(session: string): void {
    this.#tryRecord(undefined, ({ eventStore }) => eventStore.appendEvent({ type: "reset", session }));
  }

  /** Records that the host is about to write memory with no tool call. */
  beginMemoryWrite({ id, session, workspace }: HostMemoryWrite): void {
    this.#tryRecord(undefined, (work) => {
      const { eventStore, effectivePolicy, fileSystem, at } = work;
      const directory = workspace
        ? resolveHostPath(fileSystem, workspace)
        : effectivePolicy.policy.hostEnvironment.workspace;
      const until = at + (session === undefined ? CONSOLIDATION_TIMEOUT_MS : SESSION_MEMORY_WRITE_TIMEOUT_MS);
      eventStore.appendAll(this.#analyzeMemoryWrites(work));
      this.#memoryWrites.beginTracking(id, directory, session !== undefined);
      eventStore.appendEvent({ type: "notes", id, session, workspace: directory, until });
      eventStore.flush();
    });
  }

  endMemoryWrite(id: string): void {
    this.#tryRecord(undefined, (work) => work.eventStore.appendAll(this.#analyzeMemoryWrites(work, id)));
  }

  /**
   * Appends and flushes the events that `analyze` returns. `forceRetry` reopens a failed ledger without delay. Reports
   * and rethrows any error.
   */
  execute(analyze: (context: LedgerContext) => Iterable<AnalyzedEvent>, forceRetry: boolean): void {
    try {
      const work = this.#connection.beginUnitOfWork(forceRetry);
      work.eventStore.appendAll(analyze(work));
      work.eventStore.flush();
      this.#connection.maintenance?.completeErasures();
    } catch (error) {
      this.#reportError(error);
      throw error;
    }
  }

  /** Flushes and closes the ledger. Any later call opens it again. A failure leaves it as a crash would. */
  close(): void {
    try {
      this.#connection.close();
    } catch (error) {
      this.#reportError(error);
    }
  }
}
