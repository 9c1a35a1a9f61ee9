import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { getAdapterRegistry } from "../../src/plugin/adapter.ts";
import { type CommandDefinition, PLUGIN_ID, type PluginApi } from "../../src/plugin/api.ts";
import { registerPlugin } from "../../src/plugin/register.ts";
import type { BeforeToolCallResult } from "../../src/plugin/tool-call-handler.ts";
import { type Config, mergeConfig } from "../gateway/config.ts";

export const MAIN_SESSION = "agent:main:main";

/** The host dispatches run and tool hooks to one plugin instance, and all other hooks to another. */
const RUN_HOOK_PATTERN = /^(before_(model|prompt|agent|tool|message)|after_tool|agent_end|llm_|subagent)/;

type Handler = (event: unknown, ctx: unknown) => unknown;

export interface InboundMessage {
  readonly text: string;
  readonly sender?: string;
  readonly session?: string;
  /** Additional fields of the `reply_dispatch` context. */
  readonly fields?: object;
}

/** An in-process host that fires the plugin's hooks with the payloads and ordering of a real Gateway. */
export class FakeHost {
  readonly stateDir = realpathSync(mkdtempSync(join(tmpdir(), "provenance-guard-")));
  readonly workspace = join(this.stateDir, "workspace");
  /** Messages that the plugin sent through a channel adapter. */
  readonly deliveredMessages: { to: string; text: string }[] = [];
  readonly logMessages: string[] = [];
  /** The host's session store. */
  readonly sessions: Record<string, object> = {};
  config: Config;
  run = "";
  session = MAIN_SESSION;
  /** The return value of `resolveWorkspaceAuthority`. */
  sandbox: object = { sandboxed: false };
  /** The host's router for direct chats. The default corresponds to `session.dmScope: "main"`. */
  resolveDirectSession = (_peerId: string): string => MAIN_SESSION;
  /** Handlers by hook name, then by priority. */
  readonly #hooks = new Map<string, Map<number, Handler>>();
  #command: CommandDefinition | undefined;
  #nextId = 0;

  constructor(config: Config = {}) {
    mkdirSync(this.workspace);
    const entries = { [PLUGIN_ID]: { hooks: { allowConversationAccess: true }, config: { sandbox: "off" } } };
    this.config = mergeConfig({ commands: { ownerAllowFrom: ["telegram:1001"] }, plugins: { entries } }, config);
    this.loadPlugin("full");
    this.loadPlugin("discovery");
  }

  /** Registers an additional instance of the plugin. */
  loadPlugin(mode: "full" | "discovery", registerInstance = registerPlugin): void {
    const on = (hooks: string | string[], handler: Handler, options?: { priority?: number }): void => {
      for (const hook of [hooks].flat())
        if (RUN_HOOK_PATTERN.test(hook) === (mode === "discovery")) this.addHandler(hook, handler, options?.priority);
    };
    const appendLog = (line: string): void => void this.logMessages.push(line);
    const sendText = async ({ to, text }: { to: string; text: string }): Promise<number> =>
      this.deliveredMessages.push({ to, text });
    const api: PluginApi = {
      registrationMode: mode,
      config: this.config,
      logger: { warn: appendLog, error: appendLog },
      runtime: {
        state: { resolveStateDir: () => this.stateDir },
        config: { current: () => this.config },
        agent: { session: { getSessionEntry: ({ sessionKey }) => this.sessions[sessionKey] } },
        sandbox: { resolveWorkspaceAuthority: () => this.sandbox },
        channel: {
          outbound: { loadAdapter: async () => ({ sendText }) },
          routing: {
            resolveAgentRoute: ({ channel, peer: { kind, id } }) => ({
              sessionKey:
                kind === "direct" ? this.resolveDirectSession(id) : `agent:main:${channel}:${kind}:${id}`.toLowerCase(),
            }),
          },
        },
      },
      on,
      registerHook: (hooks, handler) => on(hooks, handler),
      registerAgentToolResultMiddleware: (handler) => on("middleware", handler),
      registerCommand: (command) => {
        this.#command = command;
      },
      registerCli: () => {},
      registerSecurityAuditCollector: (collector) => on("audit", collector as Handler),
    };
    registerInstance(api);
  }

  addHandler(hook: string, handler: Handler, priority = 0): void {
    const handlers = new Map(this.#hooks.get(hook)).set(priority, handler);
    this.#hooks.set(hook, new Map([...handlers].sort(([left], [right]) => right - left)));
  }

  /** Calls the handlers of `hook` in descending priority until one blocks, and returns their results. */
  fireAll(hook: string, event: unknown, ctx: unknown = {}): unknown[] {
    const handlers = this.#hooks.get(hook);
    if (!handlers) throw new Error(`The plugin has no ${hook} hook.`);
    const results: unknown[] = [];
    for (const handler of handlers.values()) {
      results.push(handler(event, ctx));
      if ((results.at(-1) as { block?: boolean } | undefined)?.block) break;
    }
    return results;
  }

  /** Returns the result of the first handler. */
  fireHook(hook: string, event: unknown, ctx: unknown = {}): unknown {
    return this.fireAll(hook, event, ctx)[0];
  }

  writeFile(path: string, text: string): void {
    mkdirSync(dirname(join(this.workspace, path)), { recursive: true });
    writeFileSync(join(this.workspace, path), text);
  }

  /** Fires the hooks of an inbound Telegram message, and returns its id. */
  receiveMessage(
    { text, sender = "1001", session = MAIN_SESSION, fields }: InboundMessage,
    isDispatched = true,
  ): string {
    const [id, to] = [String(++this.#nextId), `telegram:${sender}`];
    const metadata = { originatingChannel: "telegram", originatingTo: to };
    this.fireHook("message_received", {
      content: text,
      messageId: id,
      senderId: sender,
      sessionKey: session,
      metadata,
    });
    const route = { SessionKey: session, ChatType: "direct", OriginatingChannel: "telegram", OriginatingTo: to };
    const ctx = { ...route, BodyForAgent: text, RawBody: text, MessageSid: id, SenderId: sender, ...fields };
    if (isDispatched) this.fireHook("reply_dispatch", { ctx });
    return id;
  }

  /** Fires `before_message_write` for a user message. */
  writeTranscript({ text, sender = "1001", session = MAIN_SESSION }: InboundMessage, messageId: string): void {
    const __openclaw = { senderIsOwner: sender === "1001", senderId: sender, transport: { messageId } };
    this.fireHook(
      "before_message_write",
      { message: { role: "user", content: text, __openclaw } },
      { sessionKey: session },
    );
  }

  /** Ends the active run, and starts another. */
  startRun(event: object, ctx: { sessionKey?: string; runId?: string; [field: string]: unknown } = {}): void {
    this.endRun();
    [this.run, this.session] = [ctx.runId ?? `run${++this.#nextId}`, ctx.sessionKey ?? MAIN_SESSION];
    const route = { trigger: "user", channel: "telegram", chatId: "1001", workspaceDir: this.workspace };
    const context = { runId: this.run, sessionKey: this.session, agentId: "main", ...route, ...ctx };
    this.fireHook("before_model_resolve", {}, context);
    this.fireHook("before_agent_run", { messages: [], ...event }, { ...context, jobId: undefined });
  }

  /** Receives `message`, writes it to the transcript and starts a run for it. */
  startRunWithMessage(message: string | InboundMessage, event: object = {}): void {
    const inbound = typeof message === "string" ? { text: message } : message;
    const { text, sender = "1001", session = MAIN_SESSION } = inbound;
    this.endRun();
    const id = this.receiveMessage(inbound);
    this.writeTranscript(inbound, id);
    this.startRun(
      { prompt: text, senderId: sender, senderIsOwner: sender === "1001", ...event },
      { sessionKey: session, chatId: sender },
    );
    this.writeTranscript(inbound, id);
  }

  endRun(): void {
    if (this.run) this.fireHook("agent_end", {}, { runId: this.run });
    this.run = "";
  }

  fireBeforeToolCall(
    toolName: string,
    params: object,
    toolCallId = `call${++this.#nextId}`,
    event?: object,
    ctx?: object,
  ): BeforeToolCallResult {
    const call = { toolName, params, runId: this.run, toolCallId, ...event };
    return this.fireHook("before_tool_call", call, {
      runId: this.run,
      sessionKey: this.session,
      ...ctx,
    }) as BeforeToolCallResult;
  }

  /** Makes a top-level tool call, and completes it with `result` if it is allowed. */
  callTool(toolName: string, params: object, result: string | object = ""): BeforeToolCallResult {
    const toolCallId = `call${++this.#nextId}`;
    const hookResult = this.fireBeforeToolCall(toolName, params, toolCallId);
    if (!hookResult) this.finishCall(toolName, toolCallId, result);
    return hookResult;
  }

  finishCall(toolName: string, toolCallId: string, result: string | object, hook = "middleware"): void {
    const toolResult = typeof result === "string" ? { content: [{ type: "text", text: result }] } : result;
    this.fireHook(hook, { toolName, toolCallId, result: toolResult }, { runId: this.run });
  }

  /** Returns a promise only if the command involves the sandbox. */
  runCommand(args: string, ctx: object = {}): string | Promise<string> | undefined {
    const sender = { sessionKey: this.session, channel: "telegram", senderIsOwner: true };
    const response = this.#command?.handler({ args, ...sender, ...ctx });
    return response instanceof Promise ? response.then(({ text }) => text) : response?.text;
  }

  /** Simulates a Gateway restart with the same state directory. */
  restart(): void {
    this.endRun();
    this.fireHook("gateway_stop", { reason: "gateway stopping" });
    getAdapterRegistry().delete(join(this.stateDir, PLUGIN_ID));
  }

  close(): void {
    this.restart();
    rmSync(this.stateDir, { recursive: true, force: true });
  }
}
