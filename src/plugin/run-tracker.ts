import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { LoadedFile, Message, Principal, RunStart } from "../analysis/host-port.ts";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import type { Guard } from "../guard/guard.ts";
import { formatAddress, normalizeAddress } from "./address.ts";
import type { PluginApi } from "./api.ts";
import { AttachmentSources, parseMediaDirectives } from "./attachments.ts";
import { type RunDirectories, resolveDirectories } from "./directories.ts";
import { type HarnessRunStart, HarnessRuns } from "./harness-runs.ts";
import type { HistoryIndex } from "./histories.ts";
import { isScriptRun, JobTracker, parseSessionJobId } from "./job-tracker.ts";
import { extractLoadedFiles } from "./loaded-files.ts";
import {
  attributeVoiceNote,
  type InboundMessage,
  joinTexts,
  MessageCorrelator,
  splitForwardedText,
} from "./message-correlator.ts";
import {
  type CallContext,
  extractContentText,
  lenientOptional,
  optionalString,
  type RunEvent,
  type RunHookContext,
  type WrittenMessage,
} from "./payloads.ts";
import { isBackgroundSession, isPerson, resolvePrincipal, resolveSender } from "./principal.ts";
import type { HostSettings } from "./settings.ts";
import { canRunUseHostedSearch, detectLinkExpansion } from "./unobserved.ts";

const GROUP_SESSION_PATTERN = /:(?:group|channel):/;
const SessionEntry = z.object({ spawnedBy: optionalString });
const TranscriptMessage = z.object({
  role: optionalString,
  provider: optionalString,
  timestamp: lenientOptional(z.number()),
  content: z.unknown().optional(),
});

/** Skips the host's own notices and deliveries, which are assistant messages with `provider: "openclaw"`. */
function findLastAssistantTimestamp(messages: readonly unknown[] = []): number | undefined {
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = TranscriptMessage.safeParse(messages[index]).data;
    if (message?.role === "assistant" && message.provider !== "openclaw") return message.timestamp;
  }
  return undefined;
}

/** Returns the rest of `prompt` if `message` has attachments, whose text or transcript the host adds to the prompt. */
function extractAttachmentText(message: Message, prompt: string): string | undefined {
  return message.attachments?.length ? prompt.replace(message.text, "") : undefined;
}

/** Reports each run's start, end, principals and inputs to the guard. */
export class RunTracker {
  readonly messages = new MessageCorrelator();
  readonly jobs = new JobTracker();
  readonly harnessRuns = new HarnessRuns();
  readonly histories: HistoryIndex;
  readonly attachments = new AttachmentSources();
  /** The spawning session, by child session. */
  readonly parentSessions = new BoundedMap<string, string>(LIMITS.hostEntries);
  /** The bootstrap files of the next run, by session. */
  readonly bootstraps = new BoundedMap<string, readonly LoadedFile[]>(LIMITS.hostWaiting);
  readonly #guard: Guard;
  readonly #getSettings: () => HostSettings;
  readonly #activeRuns = new BoundedMap<string, { readonly run: string; readonly prompt: string }>(LIMITS.hostEntries);
  readonly #directoriesBySession = new BoundedMap<string, RunDirectories>(LIMITS.hostEntries);
  readonly #sessionsByRun = new BoundedMap<string, string>(LIMITS.hostEntries);
  /** Sessions with no run since the host last saved them to memory. */
  readonly #memorySavedSessions = new BoundedMap<string, true>(LIMITS.hostEntries);
  readonly #sessionsByChat = new BoundedMap<string, string>(LIMITS.hostEntries);

  constructor(guard: Guard, getSettings: () => HostSettings, histories: HistoryIndex) {
    this.histories = histories;
    this.#guard = guard;
    this.#getSettings = getSettings;
  }

  #registerRun(start: RunStart, prompt: string): void {
    const { session, run, chat, by } = start;
    const previousRun = this.#activeRuns.get(session);
    if (previousRun) this.#guard.endRun(previousRun.run);
    this.#activeRuns.set(session, { run, prompt });
    this.#sessionsByRun.set(run, session);
    this.#memorySavedSessions.delete(session);
    this.#directoriesBySession.set(session, { workspace: start.workspace, cwd: start.cwd, mounts: start.mounts });
    if (chat && isPerson(by)) this.#sessionsByChat.set(normalizeAddress(chat), session);
    this.#guard.startRun(start);
  }

  handleRunStart(api: PluginApi, event: RunEvent, ctx: RunHookContext, defaultWorkspace: string): void {
    const { runId: run, sessionKey: session } = ctx;
    // A retry of the model call reuses the run id.
    if (this.#activeRuns.get(session)?.run !== run) this.#startRun(api, event, ctx, defaultWorkspace);
    // Checked on every attempt, because a retry can use a fallback model.
    if (canRunUseHostedSearch(this.#getSettings(), ctx))
      this.#guard.recordMessage(run, { by: { kind: "heartbeat" }, text: "", unobserved: ["search"] });
    const files = extractLoadedFiles(event, ctx.workspaceDir ?? defaultWorkspace, this.bootstraps.get(session) ?? []);
    this.bootstraps.delete(session);
    if (files.length > 0) this.#guard.recordLoadedFiles(run, files);
  }

  /**
   * Starts the owner's run on an external harness. Any other sender's run starts implicitly, with its first call. Either
   * is tainted, because a harness has tools and context for which no hook fires.
   */
  handleHarnessStart(api: PluginApi, { ctx, ownerEvent }: HarnessRunStart, defaultWorkspace: string): void {
    // The run is a retry, possibly of an attempt on the embedded runtime.
    if (this.#guard.hasRun(ctx.runId))
      this.#guard.recordMessage(ctx.runId, { by: { kind: "heartbeat" }, text: "", unobserved: ["search"] });
    else if (ownerEvent) this.handleRunStart(api, ownerEvent, ctx, defaultWorkspace);
  }

  /** Returns the texts that jobs queued for this run, by job id. An isolated job's run receives none. */
  #consumeQueuedTexts({ prompt, messages }: RunEvent, { trigger }: RunHookContext): Map<string, string> {
    if (trigger === "cron") return new Map();
    return this.jobs.consumeQueuedTexts(
      () => `${prompt}\n${extractContentText(TranscriptMessage.safeParse(messages?.at(-1)).data?.content)}`,
    );
  }

  #findParentSession(api: PluginApi, { agentId, sessionKey }: RunHookContext): string | undefined {
    return (
      this.parentSessions.get(sessionKey) ??
      SessionEntry.safeParse(api.runtime.agent?.session.getSessionEntry({ agentId, sessionKey })).data?.spawnedBy
    );
  }

  #resolveImplicitPrincipal(session: string, requester: CallContext["requester"] = {}): Principal {
    const job = parseSessionJobId(session);
    if (job) return { kind: "job", jobs: [job] };
    const parent = this.parentSessions.get(session);
    return parent ? { kind: "subagent", parent } : resolveSender(requester);
  }

  /** The text of a run that no person started: that of its jobs, without the host's notes, or else the `prompt`. */
  #getScheduledText(by: Principal, queuedTexts: ReadonlyMap<string, string>, prompt: string): string {
    const jobText = by.kind === "job" ? this.jobs.getJob(by.jobs[0] ?? "")?.text : undefined;
    return joinTexts([...queuedTexts.values()]) ?? jobText ?? prompt;
  }

  #findInboundMessage({ prompt, senderId }: RunEvent, ctx: RunHookContext): InboundMessage | undefined {
    const inbound = ctx.channel ? this.messages.matchPrompt(ctx.sessionKey, senderId, prompt) : undefined;
    // A harness's message has no mark of a forward, so only the inbound hooks show that a chat's sender typed it.
    const mayBeForwarded = senderId !== undefined && this.harnessRuns.hasRun(ctx.runId);
    return inbound ?? (mayBeForwarded ? { text: prompt, forwarded: true } : undefined);
  }

  #startRun(api: PluginApi, event: RunEvent, ctx: RunHookContext, defaultWorkspace: string): void {
    const { runId: run, sessionKey: session } = ctx;
    const { prompt } = event;
    const queuedTexts = this.#consumeQueuedTexts(event, ctx);
    const queuedJobIds = [...queuedTexts.keys()];
    const settings = this.#getSettings();
    const lastActive = findLastAssistantTimestamp(event.messages);
    const historySource = this.histories.findSession(lastActive);
    const { by, hasUntrustedPrompt } = resolvePrincipal(event, ctx, {
      jobs: this.jobs,
      queuedJobIds,
      historySource,
      getParentSession: () => this.#findParentSession(api, ctx),
    });
    const inbound = isPerson(by) ? this.#findInboundMessage(event, ctx) : undefined;
    const message =
      (inbound && attributeVoiceNote(inbound, by)) ??
      (isPerson(by) ? splitForwardedText(prompt) : { text: this.#getScheduledText(by, queuedTexts, prompt) });
    this.#registerRun(
      {
        session,
        run,
        by,
        text: message.text,
        forwarded: message.forwarded || hasUntrustedPrompt,
        quoted: joinTexts([
          message.quoted,
          extractAttachmentText(message, prompt),
          hasUntrustedPrompt ? prompt : undefined,
        ]),
        attachments: message.attachments,
        unobserved: ctx.channel ? detectLinkExpansion(settings, `${message.text}\n${prompt}`) : undefined,
        chat: inbound?.chat ?? formatAddress(ctx.channel, ctx.chatId),
        group: inbound?.group ?? GROUP_SESSION_PATTERN.test(session),
        ...resolveDirectories(api, settings, ctx, defaultWorkspace),
        unattended: !ctx.channel || by.kind === "heartbeat" || isBackgroundSession(session),
        lastActive,
        unseen: this.harnessRuns.hasRun(run),
      },
      prompt,
    );
    if (by.kind !== "job" && queuedJobIds.length > 0)
      this.#guard.recordMessage(run, { by: { kind: "job", jobs: queuedJobIds }, text: "" });
  }

  /** Starts `run` for a tool call that was not preceded by `before_agent_run`. */
  startImplicitRun(run: string, { sessionKey: session = run, requester = {} }: CallContext): void {
    const job = parseSessionJobId(session);
    const isScript = job !== undefined && isScriptRun(run);
    if (isScript) this.jobs.recordScriptRun(job, session, run);
    const by = this.#resolveImplicitPrincipal(session, requester);
    const start = { session, run, by, text: "", unseen: !isScript, unattended: !requester.channel };
    // A call from outside any run must not end the active run of its session.
    if (isScript) this.#registerRun(start, "");
    else this.#guard.startRun(start);
  }

  /** Handles a user message in the transcript. No other hook reports a message that joins an active run. */
  handleTranscriptWrite(session: string, { content, provenance, __openclaw: sender }: WrittenMessage): void {
    const [senderId, id] = [sender?.senderId, sender?.transport?.messageId];
    const activeRun = this.#activeRuns.get(session);
    if (!activeRun) return this.messages.markWritten(session, senderId, id);
    const inbound = this.messages.consumeMidRunMessage(session, senderId, id);
    const messageText = extractContentText(content);
    if (inbound === "consumed" || (!inbound && activeRun.prompt.includes(messageText))) return;
    if (provenance?.sourceSessionKey) {
      this.#guard.recordMessage(activeRun.run, {
        by: { kind: "relay", source: provenance.sourceSessionKey },
        text: messageText,
      });
    } else if (inbound || (sender?.senderIsOwner !== undefined && provenance?.kind !== "internal_system")) {
      const by = resolveSender(sender ?? {});
      const {
        text: senderText,
        quoted,
        forwarded,
        attachments,
      } = inbound ? attributeVoiceNote(inbound, by) : splitForwardedText(messageText);
      const unobserved = detectLinkExpansion(this.#getSettings(), `${senderText}\n${messageText}`);
      const message = { text: senderText, quoted, forwarded, attachments, unobserved };
      this.#guard.recordMessage(activeRun.run, { ...message, by });
    }
  }

  recordAssistantMessage(session: string, { content, timestamp }: WrittenMessage): void {
    if (timestamp !== undefined) this.histories.recordMessage(session, timestamp);
    this.attachments.addCandidates(session, parseMediaDirectives(extractContentText(content)));
  }

  findAttachmentSource(session: string, attachment: string): string {
    return this.attachments.findSource(session, attachment, this.#directoriesBySession.get(session) ?? {});
  }

  /**
   * Propagates the labels of session `source` to the session bound to `chat`, whose transcript receives `messageText`.
   * Calls `findSessions` if no run has been observed in `chat`.
   */
  handleDelivery(source: string, chat: string, messageText: string, findSessions: () => string[]): void {
    const observedSession = this.#sessionsByChat.get(normalizeAddress(chat));
    const message = { by: { kind: "relay" as const, source }, text: messageText };
    for (const session of new Set(observedSession ? [observedSession] : findSessions()))
      if (session !== source) this.#recordDelivery(session, chat, message);
  }

  #recordDelivery(session: string, chat: string, message: Message & { readonly by: Principal }): void {
    const activeRun = this.#activeRuns.get(session);
    if (activeRun) return this.#guard.recordMessage(activeRun.run, message);
    const run = `delivery:${randomUUID()}`;
    this.#guard.startRun({ ...message, session, run, chat, unattended: true });
    this.#guard.endRun(run);
  }

  endRun(run: string): void {
    const session = this.#sessionsByRun.get(run);
    if (session && this.#activeRuns.get(session)?.run === run) this.#activeRuns.delete(session);
    this.#guard.endRun(run);
  }

  /**
   * Returns `true` for the first call since the last run of `session`. The host reports a reset twice, in either order,
   * and the session's labels are available only the first time.
   */
  markMemorySaved(session: string): boolean {
    if (this.#memorySavedSessions.has(session)) return false;
    this.#memorySavedSessions.set(session, true);
    return true;
  }

  getActiveRun(session: string): string | undefined {
    return this.#activeRuns.get(session)?.run;
  }

  /** Returns the session of `run`, or `undefined` if the host did not report the run's start. */
  getRunSession(run: string): string | undefined {
    return this.#sessionsByRun.get(run);
  }

  getSessionWorkspace(session: string): string | undefined {
    return this.#directoriesBySession.get(session)?.workspace;
  }
}
