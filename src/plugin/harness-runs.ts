import { z } from "zod";
import { BoundedMap } from "../common/bounded-map.ts";
import { LIMITS } from "../common/limits.ts";
import { formatAddress } from "./address.ts";
import { optionalString, type RunEvent, RunHookContext, type WrittenMessage } from "./payloads.ts";

/** Only an external harness reports `currentUserMessage`. Its `prompt` also has history, which attests nothing. */
const PromptBuildEvent = z.object({ currentUserMessage: z.string(), currentUserMessageId: optionalString });
const HarnessContext = RunHookContext.extend({ senderId: optionalString });

export interface HarnessRunStart {
  readonly ctx: RunHookContext;
  /** The equivalent of `before_agent_run`. It is absent unless the owner is known to have sent the message. */
  readonly ownerEvent?: RunEvent;
}

/** Tracks the runs of an external harness, such as Codex, which fires `before_prompt_build` but no `before_agent_run`. */
export class HarnessRuns {
  /** The host's `senderIsOwner`, by session and message id. */
  readonly #ownerFlags = new BoundedMap<string, boolean>(LIMITS.hostEntries);
  readonly #pendingStarts = new BoundedMap<string, HarnessRunStart>(LIMITS.hostWaiting);
  readonly #runIds = new BoundedMap<string, true>(LIMITS.hostEntries);

  recordSender(session: string, { idempotencyKey, __openclaw: sender }: WrittenMessage): void {
    if (idempotencyKey && sender?.senderIsOwner !== undefined)
      this.#ownerFlags.set(`${session} ${idempotencyKey}`, sender.senderIsOwner);
  }

  /** Keeps the run's start until `takePendingStart`, because `before_agent_run` may still follow. */
  handlePromptBuild(rawEvent: unknown, rawContext: unknown, owners: readonly string[]): void {
    const event = PromptBuildEvent.safeParse(rawEvent).data;
    const ctx = event && HarnessContext.safeParse(rawContext).data;
    if (!event || !ctx) return;
    const { runId, sessionKey, channel, senderId, trigger, inputProvenance } = ctx;
    const prompt = event.currentUserMessage;
    // The host also sets `senderIsOwner` when a job wakes the main session.
    const isFromPerson = trigger === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
    const isOwner =
      this.#ownerFlags.get(`${sessionKey} ${event.currentUserMessageId}`) ??
      (channel !== undefined && owners.includes(formatAddress(channel, senderId) ?? ""));
    const ownerEvent = isFromPerson && isOwner && prompt !== "" ? { prompt, senderId, senderIsOwner: true } : undefined;
    this.#pendingStarts.set(runId, { ctx, ownerEvent });
    this.#runIds.set(runId, true);
  }

  takePendingStart(run: string): HarnessRunStart | undefined {
    const start = this.#pendingStarts.get(run);
    this.#pendingStarts.delete(run);
    return start;
  }

  hasRun(run: string): boolean {
    return this.#runIds.has(run);
  }

  /** Forgets `run`, for which `before_agent_run` has fired. */
  deleteRun(run: string): void {
    this.#pendingStarts.delete(run);
    this.#runIds.delete(run);
  }
}
