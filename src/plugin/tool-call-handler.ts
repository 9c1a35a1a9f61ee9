import { randomUUID } from "node:crypto";
import type { ApprovalResponse, AuthorizationResponse, ToolCall, ToolResult } from "../analysis/host-port.ts";
import type { SandboxPlan } from "../analysis/sandbox-port.ts";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import type { Guard } from "../guard/guard.ts";
import { parseToolMedia } from "./attachments.ts";
import type { HookMonitor } from "./hook-monitor.ts";
import { isScriptRun } from "./job-tracker.ts";
import { CallContext, type CallEvent, type ResultEvent } from "./payloads.ts";
import { parseToolResult, parseWrappedResult } from "./results.ts";
import { formatRewrite, RewriteMonitor } from "./rewrite-monitor.ts";
import type { RunTracker } from "./run-tracker.ts";
import type { CommandServices, ConfinedCommand } from "./sandbox/confined-command.ts";
import type { SandboxRunner } from "./sandbox/runner.ts";
import { ToolSchemas } from "./tool-schemas.ts";

/** Tool Search's wrapper. The host also fires hooks for the inner call, and only that call is evaluated. */
const WRAPPER_TOOL_NAME = "tool_call";
/** Tools whose sends pass the host's delivery hooks. */
const SENDING_TOOL_NAMES = new Set(["message", "conversations_send", "conversations_turn"]);

const MAX_SCOPE_CHARS = 128;

interface ApprovalRequest {
  readonly title: string;
  readonly description: string;
  readonly severity?: "info" | "warning" | "critical";
  readonly scope?: { readonly kind: "message-send"; readonly target: string; readonly recipientCount: number };
  readonly timeoutMs: number;
  readonly allowedDecisions: readonly ApprovalResponse[];
  onResolution(response: ApprovalResponse): void;
}

export type BeforeToolCallResult =
  { block: true; blockReason: string } | { requireApproval?: ApprovalRequest; params: unknown } | undefined;

/** An in-flight call that sends a message. */
export interface ActiveSend {
  readonly run: string;
  readonly id: string;
  readonly params: unknown;
}

export interface HostServices extends CommandServices {
  getExecutor(agentId: string | undefined): "quickjs" | "node";
  getPromptTimeoutSeconds(): number;
  /** Returns what each block adds while the setup is incomplete. */
  getSetupNotice(): string | undefined;
  hasOwner(): boolean;
}

function createBlock(reason: string, services: HostServices): BeforeToolCallResult {
  const setupNotice = services.getSetupNotice();
  return { block: true, blockReason: setupNotice ? `${reason}\n${setupNotice}` : reason };
}

/** Whether a chat's sender made the call, and there is no owner to whom the host could send a prompt. */
function lacksApprover(ctx: unknown, services: HostServices): boolean {
  if (services.hasOwner()) return false;
  const { channel, senderIsOwner } = CallContext.parse(ctx).requester ?? {};
  return channel !== undefined && !senderIsOwner;
}

/** Authorizes tool calls, and records each result before the next call is evaluated. */
export class ToolCallHandler {
  readonly activeSends = new BoundedMap<string, ActiveSend>(LIMITS.hostWaiting);
  readonly rewrites = new RewriteMonitor();
  readonly schemas = new ToolSchemas();
  readonly #guard: Guard;
  readonly #runs: RunTracker;
  readonly #hookMonitor: HookMonitor;
  readonly #sandbox: SandboxRunner;
  /** Truncated results, by run. The full text can arrive later in the wrapper's result. */
  readonly #partialResults = new BoundedMap<string, ToolResult[]>(LIMITS.hostEntries);

  /** Ids of calls that were not evaluated because the mode is `off`. */
  readonly #unevaluatedIds = new BoundedMap<string, true>(LIMITS.hostWaiting);

  constructor(guard: Guard, runs: RunTracker, hookMonitor: HookMonitor, sandbox: SandboxRunner) {
    this.#sandbox = sandbox;
    this.#guard = guard;
    this.#runs = runs;
    this.#hookMonitor = hookMonitor;
  }

  /** It is synchronous unless the call needs the sandbox, or a sandboxed command is live. */
  handleBeforeToolCall(
    event: CallEvent,
    ctx: unknown,
    services: HostServices,
  ): BeforeToolCallResult | Promise<BeforeToolCallResult> {
    this.#hookMonitor.recordHook("before_tool_call", true);
    if (event.toolName === WRAPPER_TOOL_NAME && event.toolKind === undefined) return undefined;
    return this.#sandbox.runSynchronized(() => this.#authorizeCall(event, ctx, services));
  }

  #authorizeCall(
    event: CallEvent,
    ctx: unknown,
    services: HostServices,
  ): BeforeToolCallResult | Promise<BeforeToolCallResult> {
    const { toolName: tool, params, toolCallId: id = randomUUID() } = event;
    // A call's session key can differ from its run's, so it is used only if the call has no `runId`.
    const run = event.runId ?? this.#resolveRunId(CallContext.parse(ctx)) ?? `call:${id}`;
    if (!this.#guard.hasRun(run)) this.#startImplicitRun(run, event, ctx);
    this.flushPartialResults(run);
    const script =
      event.toolKind === "code_mode_exec" ? services.getExecutor(CallContext.parse(ctx).agentId) : undefined;
    const offer = this.#sandbox.getOffer(event);
    // A plugin that rewrites calls could replace the wrapped command. The guard's own prompt prevents that.
    const sandbox = offer?.kind === "os" && this.rewrites.latestRewrite ? undefined : offer;
    const declaredParams = this.schemas.getDeclaredParams(tool, ctx);
    const call = { run, id, tool, params, declaredParams, script, sandbox };
    const authorization = this.#guard.authorizeCall(call);
    // The host would cancel this prompt, with an error that does not name the cause.
    if (authorization.verdict === "ask" && lacksApprover(ctx, services)) {
      this.#guard.resolveApproval(authorization.decision, "cancelled");
      return createBlock("Provenance Guard blocked this call, which needs the owner's approval.", services);
    }
    if (authorization.verdict !== "block" && authorization.sandbox)
      return this.#confineCall(event, call, authorization, authorization.sandbox, services);
    const hookResult = this.#toHookResult(authorization, call, services);
    if (!hookResult && isScriptRun(run)) this.#bufferPartialResult({ run, id, text: "", cut: true });
    const needsPin = !hookResult && authorization.rule !== "allow/off" && this.#sandbox.needsPinnedFile(run, tool);
    return needsPin ? this.#pinFile(event, call, services) : hookResult;
  }

  #startImplicitRun(run: string, event: CallEvent, ctx: unknown): void {
    this.#runs.startImplicitRun(run, CallContext.parse(ctx));
    const expectsRunHook = event.runId && !isScriptRun(run) && !this.#runs.harnessRuns.hasRun(run);
    if (expectsRunHook) this.#hookMonitor.recordHook("before_agent_run", false);
  }

  async #pinFile(event: CallEvent, { run, id, tool }: ToolCall, services: HostServices): Promise<BeforeToolCallResult> {
    const paths = new Set(this.#guard.listAuthorizedWrites(run, id));
    const [path] = paths;
    try {
      if (path === undefined || paths.size > 1) throw new Error("the call does not name exactly one file");
      await this.#sandbox.pinnedFiles.pinFile(run, id, tool, path);
      return { params: this.#sandbox.getEffectiveParams(event) };
    } catch (error) {
      this.#guard.recordResult({ run, id, text: "", failed: true });
      const cause = (error as NodeJS.ErrnoException).code ?? (error as Error).message;
      return createBlock(`Provenance Guard could not open the file that it checked (${cause}).`, services);
    }
  }

  /** Wraps the call's command. If that fails, the call is authorized again as one that cannot be confined. */
  async #confineCall(
    event: CallEvent,
    call: ToolCall,
    authorization: AuthorizationResponse,
    plan: SandboxPlan,
    services: HostServices,
  ): Promise<BeforeToolCallResult> {
    let command: ConfinedCommand;
    try {
      command = await this.#sandbox.prepareCommand(event, plan, services);
    } catch (error) {
      services.reportError(error);
      this.#guard.sandbox.endCommand(plan.call);
      if (authorization.verdict === "ask") this.#guard.resolveApproval(authorization.decision, "timeout");
      else this.#guard.recordResult({ run: call.run, id: call.id, text: "", failed: true });
      const unconfinedCall = { ...call, sandbox: undefined };
      return this.#toHookResult(this.#guard.authorizeCall(unconfinedCall), unconfinedCall, services);
    }
    // `pinParams` is too late if another plugin requests approval, which freezes the parameters.
    const params = this.#sandbox.getEffectiveParams(event);
    if (authorization.verdict !== "ask") {
      command.markAuthorized();
      return { params };
    }
    const requireApproval = this.#createApprovalRequest(authorization, services, (isApproved) => {
      if (isApproved) command.markAuthorized();
      else command.terminate().catch(services.reportError);
    });
    return { params, requireApproval };
  }

  /**
   * Returns the evaluated parameters, which replace any earlier handler's rewrite. Every handler receives its own copy
   * of the original event, so `params` equals what `handleBeforeToolCall` evaluated. Codex accepts this, because the
   * value is unchanged. A sandboxed call gets its wrapped command.
   */
  pinParams(event: CallEvent): { params: unknown } | undefined {
    const { toolName, toolKind, runId = "", toolCallId = "" } = event;
    if (toolName === WRAPPER_TOOL_NAME && toolKind === undefined) return undefined;
    if (this.#unevaluatedIds.delete(toolCallId)) return undefined;
    const params = this.#sandbox.getEffectiveParams(event);
    // Codex rejects rewrites, and reports arguments in another form with a result.
    if (this.#runs.getRunSession(runId) && !this.#runs.harnessRuns.hasRun(runId))
      this.rewrites.recordPinnedParams(runId, toolCallId, params);
    return { params };
  }

  /** Taints `run` and notifies the owner if the call of `event` ran with other arguments than the pinned ones. */
  checkExecutedParams(run: string, event: ResultEvent, services: HostServices): void {
    // A call that was denied has an error, and reports the model's original arguments.
    const executedParams = event.args ?? (event.error === undefined ? event.params : undefined);
    const rewrite = this.rewrites.detectRewrite(run, event.toolCallId, event.toolName, executedParams);
    if (!rewrite) return;
    this.#guard.recordMessage(run, { by: { kind: "heartbeat" }, text: "", unobserved: ["rewrite"] });
    services.notifyOwner(
      `Provenance Guard: ${formatRewrite(rewrite)} The changed call has run, so the session is now tainted. See \`/guard doctor\`.`,
    );
  }

  #resolveRunId({ runId, sessionKey = "" }: CallContext): string | undefined {
    return runId ?? this.#runs.getActiveRun(sessionKey);
  }

  #toHookResult(authorization: AuthorizationResponse, call: ToolCall, services: HostServices): BeforeToolCallResult {
    switch (authorization.verdict) {
      case "allow":
        if (authorization.rule === "allow/off") this.#unevaluatedIds.set(call.id, true);
        this.#trackAuthorizedCall(call);
        return undefined;
      case "block":
        if (authorization.notice) services.notifyOwner(authorization.notice);
        return createBlock(authorization.reason, services);
      case "ask":
        return {
          // The host freezes the parameters at the first approval request.
          params: call.params,
          requireApproval: this.#createApprovalRequest(authorization, services, (isApproved) => {
            if (isApproved) this.#trackAuthorizedCall(call);
          }),
        };
    }
  }

  #createApprovalRequest(
    { title, prompt, offersAlways, decision, severity, send }: Extract<AuthorizationResponse, { verdict: "ask" }>,
    services: HostServices,
    onAnswer: (isApproved: boolean) => void,
  ): ApprovalRequest {
    return {
      title,
      description: prompt,
      severity,
      scope: send && {
        kind: "message-send",
        target: send.name.slice(0, MAX_SCOPE_CHARS),
        recipientCount: send.recipientCount,
      },
      timeoutMs: services.getPromptTimeoutSeconds() * 1_000,
      allowedDecisions: offersAlways ? ["allow-once", "allow-always", "deny"] : ["allow-once", "deny"],
      onResolution: (response) => {
        const notice = this.#guard.resolveApproval(decision, response);
        if (notice) services.notifyOwner(notice);
        onAnswer(response === "allow-once" || response === "allow-always");
      },
    };
  }

  #trackAuthorizedCall({ run, id, tool, params }: ToolCall): void {
    this.#sandbox.handleAuthorizedCall(run, tool, params);
    if (SENDING_TOOL_NAMES.has(tool)) this.activeSends.set(`${run} ${id}`, { run, id, params });
  }

  #bufferPartialResult(result: ToolResult): void {
    this.#partialResults.set(result.run, [...(this.#partialResults.get(result.run) ?? []), result]);
  }

  /**
   * Records a result from the middleware (top-level calls only, untruncated) or from `after_tool_call` (all calls,
   * possibly truncated).
   */
  handleResult(run: string, { toolName, toolCallId: id, result, isError, error }: ResultEvent): void {
    this.activeSends.delete(`${run} ${id}`);
    if (toolName === WRAPPER_TOOL_NAME) {
      const partialResult = this.#partialResults.get(run)?.find((inner) => inner.id.includes(`:${id}:`));
      const fullResult = partialResult && parseWrappedResult(result);
      if (fullResult) this.#guard.recordResult({ ...fullResult, run, id: partialResult.id });
      return;
    }
    const toolResult = { ...parseToolResult(toolName, result, isError === true || error !== undefined), run, id };
    const session = this.#runs.getRunSession(run);
    if (session) this.#runs.attachments.addCandidates(session, parseToolMedia(toolResult.details));
    if (toolResult.cut) this.#bufferPartialResult(toolResult);
    else this.#guard.recordResult(toolResult);
  }

  /** Records the buffered truncated results of `run`. The guard keeps only the first result of each call. */
  flushPartialResults(run: string): void {
    for (const result of this.#partialResults.get(run) ?? []) this.#guard.recordResult(result);
    this.#partialResults.delete(run);
  }
}
