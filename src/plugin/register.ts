import { z } from "zod";
import { parseConfig } from "../policy/config.ts";
import { getAdapterRegistry, OpenClawAdapter } from "./adapter.ts";
import { formatAddress } from "./address.ts";
import { PLUGIN_ID, type PluginApi } from "./api.ts";
import { handleChatCommand } from "./chat-command-handler.ts";
import { OWNER_SCOPE } from "./command.ts";
import { isHistoryCopyRun } from "./histories.ts";
import { getAgentWorkspace, getLedgerDirectory } from "./host.ts";
import { isConsolidation } from "./job-tracker.ts";
import { joinTexts } from "./message-correlator.ts";
import { getModelGuidance } from "./model-guidance.ts";
import { notifyOwner } from "./outbound.ts";
import * as payloads from "./payloads.ts";
import { appendNotes } from "./results.ts";
import { getExecutor, getPromptTimeoutSeconds, savesMemoryOnReset } from "./settings.ts";
import { formatSetupNotice } from "./setup/notice.ts";
import type { HostServices } from "./tool-call-handler.ts";

/** `session_end` reasons that clear the model's context. */
const RESET_REASONS = new Set(["new", "reset", "deleted"]);
/** `session_end` reasons that also write memory, but keep the last turns in context and therefore keep the taint. */
const ROLLOVER_REASONS = new Set(["idle", "daily"]);
/** For hooks in which the last handler's rewrite takes precedence. */
const LOWEST_PRIORITY = { priority: Number.MIN_SAFE_INTEGER };
/** The host shows only the first approval request of a call, so the guard's must be the first. */
const HIGHEST_PRIORITY = { priority: Number.MAX_SAFE_INTEGER };
/** A first checkpoint, or labelling a large change, can exceed the host's default of 15 seconds. */
const SANDBOX_TIMEOUT_MS = 120_000;
const PASS = { outcome: "pass" } as const;
const GatewayLifecycleEvent = z.object({ port: payloads.lenientOptional(z.number()), reason: payloads.optionalString });

type AdapterGetter = () => OpenClawAdapter;

function createHostServices(api: PluginApi, getAdapter: AdapterGetter): HostServices {
  return {
    getExecutor: (agentId) => getExecutor(getAdapter().configSnapshot.settings, agentId),
    getPromptTimeoutSeconds: () => getPromptTimeoutSeconds(getAdapter().configSnapshot.settings),
    getSetupNotice: () => formatSetupNotice(getAdapter().configSnapshot.settings),
    hasOwner: () => getAdapter().configSnapshot.host.owners.length > 0,
    notifyOwner: (notice) => {
      const { host, settings } = getAdapter().configSnapshot;
      void notifyOwner(api, host.owners, joinTexts([notice, formatSetupNotice(settings)]) ?? notice);
    },
    reportError: (error) => api.logger.error(`${PLUGIN_ID}: sandbox: ${String(error)}`),
  };
}

function registerGatewayHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  api.on("gateway_start", (event) => {
    const { port } = GatewayLifecycleEvent.parse(event);
    const { config, host, settings, isSandboxEnabled } = getAdapter().refreshConfig(api, port);
    getAdapter().isStopped = false;
    getAdapter().guard.open();
    const setupNotice = formatSetupNotice(settings);
    if (setupNotice) api.logger.warn(`${PLUGIN_ID}: ${setupNotice}`);
    const { launcher } = getAdapter().sandbox;
    if (isSandboxEnabled) void launcher.probe();
    launcher.pruneCheckpoints().catch(createHostServices(api, getAdapter).reportError);
    try {
      parseConfig(config);
    } catch (error) {
      const message = `${(error as Error).message} Calls with effects are blocked until it is mended.`;
      void notifyOwner(api, host.owners, message);
    }
  });
  api.on("gateway_stop", (event) => {
    // A reload also stops this plugin instance, while other instances continue to serve runs.
    if (GatewayLifecycleEvent.parse(event).reason === "plugin replacement") return undefined;
    const adapter = getAdapterRegistry().get(getLedgerDirectory(api));
    if (!adapter) return undefined;
    adapter.isStopped = true;
    if (!adapter.sandbox.launcher.isStarted) return adapter.guard.close();
    return adapter.sandbox.close().finally(() => adapter.guard.close());
  });
}

function registerMessageHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  api.on("message_received", (event) =>
    getAdapter().runs.messages.handleReceived(payloads.MessageReceivedEvent.parse(event)),
  );
  api.on("reply_dispatch", (event) =>
    getAdapter().runs.messages.handleDispatched(payloads.DispatchEvent.parse(event).ctx),
  );
  const handleTranscription = (event: unknown): void =>
    getAdapter().runs.messages.handleTranscribed(payloads.TranscriptionEvent.parse(event));
  api.registerHook("message:transcribed", handleTranscription, { name: `${PLUGIN_ID}-transcript` });
  api.on("before_message_write", (event, ctx) => {
    const { message } = payloads.TranscriptWriteEvent.parse(event);
    const session = payloads.SessionContext.safeParse(ctx).data?.sessionKey;
    if (session && message.role === "user") {
      getAdapter().runs.harnessRuns.recordSender(session, message);
      getAdapter().runs.handleTranscriptWrite(session, message);
    }
    if (session && message.role === "assistant") getAdapter().runs.recordAssistantMessage(session, message);
  });
}

function registerRunHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  const handleBootstrap = (event: unknown): void => {
    const { sessionKey, context } = payloads.BootstrapEvent.parse(event);
    const files = context.bootstrapFiles.filter(({ missing }) => !missing);
    getAdapter().runs.bootstraps.set(
      sessionKey,
      files.map(({ path, content }) => ({ path, text: content })),
    );
  };
  api.registerHook("agent:bootstrap", handleBootstrap, { name: `${PLUGIN_ID}-bootstrap` });
  api.on("subagent_spawned", (_event, ctx) => {
    const spawn = payloads.SpawnEvent.safeParse(ctx).data;
    if (spawn) getAdapter().runs.parentSessions.set(spawn.childSessionKey, spawn.requesterSessionKey);
  });
  api.on("before_model_resolve", (_event, ctx) => {
    const run = payloads.RunHookContext.safeParse(ctx).data;
    if (run?.jobId) getAdapter().runs.jobs.associateRun(run.runId, run.jobId);
  });
  const startRun = (event: payloads.RunEvent, ctx: payloads.RunHookContext): void => {
    const adapter = getAdapter();
    const { host, settings } = adapter.refreshConfig(api);
    const previousRun = adapter.runs.getActiveRun(ctx.sessionKey);
    if (previousRun && previousRun !== ctx.runId)
      adapter.sandbox.endRun(previousRun, createHostServices(api, getAdapter));
    adapter.runs.harnessRuns.deleteRun(ctx.runId);
    adapter.runs.handleRunStart(api, event, ctx, host.workspace);
    adapter.sandbox.beginRun(api, settings, ctx, host.workspace);
    adapter.calls.rewrites.refreshPlugins();
    adapter.hookMonitor.recordHook("before_agent_run", true);
  };
  // Throwing would abort the owner's turn. The run continues, and its first call marks it as unobserved.
  const reportStartError = (error: unknown): typeof PASS => {
    api.logger.error(`${PLUGIN_ID}: could not record the start of a run: ${String(error)}`);
    return PASS;
  };
  const handleRunStart = (event: unknown, ctx: unknown): typeof PASS | Promise<typeof PASS> => {
    try {
      const pending = getAdapter().sandbox.runSynchronized(() =>
        startRun(payloads.RunEvent.parse(event), payloads.RunHookContext.parse(ctx)),
      );
      return pending instanceof Promise ? pending.then(() => PASS, reportStartError) : PASS;
    } catch (error) {
      return reportStartError(error);
    }
  };
  api.on("before_agent_run", handleRunStart, { timeoutMs: SANDBOX_TIMEOUT_MS });
  api.on("agent_end", (_event, ctx) => {
    const { runId } = payloads.CallContext.parse(ctx);
    if (runId) endRun(api, getAdapter, runId);
  });
  // The host emits no `agent_end` for a run on a copied history.
  api.on("llm_output", (_event, ctx) => {
    const run = payloads.RunHookContext.safeParse(ctx).data;
    if (run && isHistoryCopyRun(run)) endRun(api, getAdapter, run.runId);
  });
}

/** Starts `run` if an external harness has built its prompt. It gets no sandbox, since Codex rejects a wrapped command. */
function startHarnessRun(api: PluginApi, getAdapter: AdapterGetter, run = ""): void {
  const { runs, sandbox, configSnapshot } = getAdapter();
  const start = runs.harnessRuns.takePendingStart(run);
  if (!start) return;
  const previousRun = runs.getActiveRun(start.ctx.sessionKey);
  if (previousRun) sandbox.endRun(previousRun, createHostServices(api, getAdapter));
  runs.handleHarnessStart(api, start, configSnapshot.host.workspace);
}

function registerModelHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  api.on("before_prompt_build", (event, ctx) => {
    const { host, isSandboxEnabled } = getAdapter().refreshConfig(api);
    getAdapter().runs.harnessRuns.handlePromptBuild(event, ctx, host.owners);
    return getAdapter().guard.isEnforcing() ? { appendSystemContext: getModelGuidance(isSandboxEnabled) } : undefined;
  });
  api.on("llm_input", (event, ctx) => {
    startHarnessRun(api, getAdapter, payloads.CallContext.parse(ctx).runId);
    getAdapter().calls.schemas.recordModelInput(event);
  });
}

function endRun(api: PluginApi, getAdapter: AdapterGetter, run: string): void {
  const { calls, runs, sandbox } = getAdapter();
  sandbox.endRun(run, createHostServices(api, getAdapter));
  calls.flushPartialResults(run);
  runs.endRun(run);
  saveHistories(api, getAdapter);
}

function saveHistories(api: PluginApi, getAdapter: AdapterGetter): void {
  try {
    getAdapter().runs.histories.save();
  } catch (error) {
    api.logger.warn(`${PLUGIN_ID}: could not save the history index: ${String(error)}`);
  }
}

function registerJobHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  api.on("cron_changed", (event, ctx) => {
    const change = payloads.CronChangeEvent.parse(event);
    const { guard, runs, configSnapshot } = getAdapter();
    const memoryWriteId = `consolidation:${change.jobId}`;
    if (change.action === "started") {
      runs.jobs.handleJobStarted(change, ctx);
      if (isConsolidation(change))
        guard.beginMemoryWrite({
          id: memoryWriteId,
          workspace: getAgentWorkspace(configSnapshot.settings, change.job?.agentId),
        });
    } else if (change.action === "finished") {
      const scriptRun = runs.getActiveRun(runs.jobs.getScriptSession(change.jobId) ?? "");
      if (scriptRun) endRun(api, getAdapter, scriptRun);
      if (isConsolidation(change)) guard.endMemoryWrite(memoryWriteId);
    }
  });
}

function registerResetHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  const beginResetMemoryWrite = (session: string): void => {
    const { guard, runs, configSnapshot } = getAdapter();
    if (!savesMemoryOnReset(configSnapshot.settings) || !runs.markMemorySaved(session)) return;
    const workspace =
      runs.getSessionWorkspace(session) ?? getAgentWorkspace(configSnapshot.settings, session.split(":")[1]);
    guard.beginMemoryWrite({ id: `reset:${session}:${guard.getLatestRun(session)}`, session, workspace });
  };
  const handleResetCommand = (event: unknown): void =>
    beginResetMemoryWrite(payloads.SessionEndEvent.parse(event).sessionKey);
  api.registerHook(["command:new", "command:reset"], handleResetCommand, { name: `${PLUGIN_ID}-reset` });
  api.on("session_end", (event) => {
    const { sessionKey, reason = "" } = payloads.SessionEndEvent.safeParse(event).data ?? {};
    if (!sessionKey || !(RESET_REASONS.has(reason) || ROLLOVER_REASONS.has(reason))) return;
    beginResetMemoryWrite(sessionKey);
    if (ROLLOVER_REASONS.has(reason)) return;
    getAdapter().runs.messages.resetSession(sessionKey);
    getAdapter().runs.histories.invalidateSession(sessionKey);
    getAdapter().guard.resetSession(sessionKey);
    saveHistories(api, getAdapter);
  });
}

function registerToolCallHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  const services = createHostServices(api, getAdapter);
  // The host blocks a call whose handler throws.
  const handleCall = (rawEvent: unknown, ctx: unknown): unknown => {
    const event = payloads.CallEvent.parse(rawEvent);
    // The host does not await `llm_input`.
    startHarnessRun(api, getAdapter, event.runId);
    return getAdapter().calls.handleBeforeToolCall(event, ctx, services);
  };
  api.on("before_tool_call", handleCall, { ...HIGHEST_PRIORITY, timeoutMs: SANDBOX_TIMEOUT_MS });
  api.on("before_tool_call", (event) => getAdapter().calls.pinParams(payloads.CallEvent.parse(event)), LOWEST_PRIORITY);
  // The host awaits neither result hook before the next `before_tool_call`, so both record synchronously.
  const handleResult = (event: payloads.ResultEvent, ctx: unknown): Promise<string[]> | undefined => {
    const { runId } = payloads.CallContext.parse(ctx);
    if (!runId) return undefined;
    getAdapter().calls.checkExecutedParams(runId, event, services);
    getAdapter().calls.handleResult(runId, event);
    return getAdapter().sandbox.handleResult(runId, event);
  };
  api.on("after_tool_call", (rawEvent, ctx) => {
    const event = payloads.ResultEvent.parse(rawEvent);
    const { runId = "" } = payloads.CallContext.parse(ctx);
    const { sandbox } = getAdapter();
    // Only a nested call's result is still unhandled here.
    const notes = handleResult(event, ctx)?.catch((error: unknown) => {
      services.reportError(error);
      return [];
    });
    if (notes) sandbox.deferNotes(runId, notes);
    if (sandbox.pinnedFiles.hasFile(runId, event.toolCallId))
      sandbox.pinnedFiles.releaseFile(runId, event.toolCallId, undefined).catch(services.reportError);
  });
  const handleMiddlewareResult = (rawEvent: unknown, ctx: unknown): Promise<unknown> | undefined => {
    try {
      const { hookMonitor, sandbox } = getAdapter();
      hookMonitor.recordResult();
      const event = payloads.ResultEvent.parse(rawEvent);
      const { runId = "" } = payloads.CallContext.parse(ctx);
      const ownNotes = handleResult(event, ctx) ?? sandbox.handleProcessResult(event);
      if (sandbox.pinnedFiles.hasFile(runId, event.toolCallId))
        return sandbox.pinnedFiles
          .releaseFile(runId, event.toolCallId, event.result)
          .then((result) => ({ result }), services.reportError);
      const pendingNotes = [...sandbox.takeDeferredNotes(runId), ...(ownNotes ? [ownNotes] : [])];
      if (pendingNotes.length === 0) return undefined;
      return Promise.all(pendingNotes).then(
        (notes) => ({ result: appendNotes(event.result, notes.flat()) }),
        services.reportError,
      );
    } catch (error) {
      // Throwing would replace the result with an error. `after_tool_call` fires later and can still record it.
      api.logger.error(`${PLUGIN_ID}: could not record a result: ${String(error)}`);
      return undefined;
    }
  };
  api.registerAgentToolResultMiddleware(handleMiddlewareResult, { runtimes: ["openclaw"] });
}

function registerReplyHooks(api: PluginApi, getAdapter: AdapterGetter): void {
  // The host sends the unfiltered reply if a hook throws, so an exception cancels the delivery instead.
  const registerFilter = (
    hook: string,
    handler: (event: unknown, ctx: z.infer<typeof payloads.DeliveryContext>) => unknown,
  ): void => {
    const filterOrCancel = (event: unknown, ctx: unknown): unknown => {
      try {
        return handler(event, payloads.DeliveryContext.parse(ctx));
      } catch (error) {
        api.logger.error(`${PLUGIN_ID}: withheld a reply that it could not filter: ${String(error)}`);
        return { cancel: true };
      }
    };
    api.on(hook, filterOrCancel, LOWEST_PRIORITY);
  };
  registerFilter("reply_payload_sending", (event, ctx) =>
    getAdapter().replies.handleReply(payloads.ReplyEvent.parse(event), ctx),
  );
  registerFilter("message_sending", (event, ctx) =>
    getAdapter().replies.handleMessageSending(
      api,
      payloads.SendingEvent.parse(event),
      ctx,
      getAdapter().configSnapshot.host.owners,
    ),
  );
  api.on("message_sent", (event, ctx) => {
    const { to, messageId } = payloads.SentEvent.parse(event);
    const { sessionKey, channelId } = payloads.DeliveryContext.parse(ctx);
    if (sessionKey) getAdapter().runs.messages.markKnown(sessionKey, formatAddress(channelId, to), messageId);
  });
}

function registerChatCommand(api: PluginApi, getAdapter: AdapterGetter): void {
  api.registerCommand({
    name: "guard",
    description: "Provenance Guard: status, doctor, trust, why",
    acceptsArgs: true,
    requiredScopes: [OWNER_SCOPE],
    handler: (ctx) => handleChatCommand(api, getAdapter(), payloads.CommandHookContext.parse(ctx)),
  });
}

function registerAuditCollector(api: PluginApi): void {
  api.registerSecurityAuditCollector(async (ctx) => (await import("./doctor/audit.ts")).collectAuditFindings(ctx));
}

/**
 * Registers all hooks. Called for each plugin instance, also in processes that serve no run, so the adapter and the
 * ledger are opened lazily.
 */
export function registerPlugin(api: PluginApi): void {
  const ledgerDirectory = getLedgerDirectory(api);
  const registry = getAdapterRegistry();
  // A restart within the process deletes the files of the earlier instances, from which an adapter loads code lazily.
  if (registry.get(ledgerDirectory)?.isStopped) {
    registry.get(ledgerDirectory)?.guard.close();
    registry.delete(ledgerDirectory);
  }
  const createAdapter = (): OpenClawAdapter => new OpenClawAdapter(api);
  const getAdapter = (): OpenClawAdapter => registry.getOrInsertComputed(ledgerDirectory, createAdapter);
  for (const register of [
    registerGatewayHooks,
    registerMessageHooks,
    registerRunHooks,
    registerModelHooks,
    registerJobHooks,
    registerResetHooks,
    registerToolCallHooks,
    registerReplyHooks,
    registerChatCommand,
    registerAuditCollector,
  ]) {
    register(api, getAdapter);
  }
}
