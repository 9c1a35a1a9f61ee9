import { resolveHostPath as resolveRealPath } from "../../analysis/file-queries.ts";
import { parseToolResult } from "../results.ts";
import { type AssistantMessage, isHostMessage, type TranscriptEntry } from "./entries.ts";
import { type FileUpdate, prepareFileTool } from "./file-tools.ts";
import { attributeMessage, attributeUnpromptedRun, type SentMessage } from "./senders.ts";
import { type ParsedCall, type ReplayContext, TranscriptParser } from "./transcript-parser.ts";
import type { Transcript } from "./transcript-store.ts";

const GROUP_SESSION_PATTERN = /:(?:group|channel):/;
/** The other reasons, a daily or idle rollover, keep the last turns in context. */
const CLEARING_RESET_REASONS = new Set([undefined, "new", "reset", "deleted"]);

/** Reports the entries of one transcript to the guard, as the host's hooks would have. */
export class TranscriptReplay {
  readonly parser: TranscriptParser;
  readonly #context: ReplayContext;
  readonly #transcript: Transcript;
  /** The messages that no run has answered yet. A run's id first appears in its first assistant message. */
  readonly #pendingMessages: SentMessage[] = [];
  readonly #openCalls = new Map<string, { readonly tool: string; readonly updateFile?: FileUpdate }>();
  /** By path, the text that the session's prompt last had. */
  readonly #loadedTexts = new Map<string, string>();
  #run: string | undefined;
  /** Entries before the first replayed one are in the model's context. */
  #hasUnseenHistory: boolean;

  constructor(context: ReplayContext, transcript: Transcript, hasUnseenHistory: boolean) {
    this.parser = new TranscriptParser(context, transcript);
    this.#context = context;
    this.#transcript = transcript;
    this.#hasUnseenHistory = hasUnseenHistory;
  }

  /** `index` is the position of `entry` in the transcript, and `calls` are what `parser` returned for it. */
  applyEntry(entry: TranscriptEntry, index: number, calls: readonly ParsedCall[]): void {
    switch (entry.role) {
      case "header":
        return this.#transcript.beginsWithReset ? this.#resetSession() : undefined;
      case "reset":
        return CLEARING_RESET_REASONS.has(entry.reason) ? this.#resetSession() : undefined;
      case "user":
        this.#pendingMessages.push(attributeMessage(entry, this.#transcript, this.#context.host.owners));
        return;
      case "assistant":
        return isHostMessage(entry) ? undefined : this.#applyModelMessage(entry, index, calls);
      case "toolResult":
        return this.#recordResult(entry.toolCallId, entry, entry.isError);
      case "custom": {
        const { toolCallId, result, isError } = entry.details;
        const run = this.#run ?? this.#startRun(`${this.#transcript.id}:${index}`);
        for (const call of calls) this.#authorizeCall(run, call);
        return this.#recordResult(toolCallId, result, isError);
      }
    }
  }

  endRun(): void {
    if (this.#run !== undefined) this.#context.target.guard.endRun(this.#run);
    this.#run = undefined;
    this.#openCalls.clear();
  }

  #resetSession(): void {
    this.endRun();
    this.#context.target.guard.resetSession(this.#transcript.session);
    this.#pendingMessages.length = 0;
    this.#loadedTexts.clear();
    this.#hasUnseenHistory = false;
  }

  #startRun(run: string): string {
    this.endRun();
    const { session } = this.#transcript;
    const message = this.#pendingMessages.shift() ?? attributeUnpromptedRun(run, this.#transcript);
    const group = GROUP_SESSION_PATTERN.test(session);
    const { guard } = this.#context.target;
    guard.startRun({
      ...message,
      ...this.parser.directories,
      run,
      group,
      chat: group ? undefined : message.chat,
      unseen: this.#hasUnseenHistory,
    });
    this.#hasUnseenHistory = false;
    this.#run = run;
    this.#loadWorkspaceFiles(run, group);
    return run;
  }

  /** A transcript omits the system prompt, so this loads what imported calls have shown of the files in it. */
  #loadWorkspaceFiles(run: string, isGroup: boolean): void {
    const { guard, files } = this.#context.target;
    const { genericFiles, userProfileFile, memoryFiles } = guard.profile.workspace;
    const workspace = resolveRealPath(files, this.parser.directories.workspace);
    const changedFiles = [...genericFiles, userProfileFile, ...memoryFiles.slice(0, isGroup ? 0 : 1)].flatMap(
      (name) => {
        const path = `${workspace}/${name}`;
        const text = files.getKnownText(path);
        return text === undefined || text === this.#loadedTexts.get(path) ? [] : { path, text };
      },
    );
    for (const { path, text } of changedFiles) this.#loadedTexts.set(path, text);
    if (changedFiles.length > 0) guard.recordLoadedFiles(run, changedFiles);
  }

  #applyModelMessage({ __openclaw: metadata }: AssistantMessage, index: number, calls: readonly ParsedCall[]): void {
    const currentRun = this.#pendingMessages.length > 0 ? undefined : this.#run;
    const run = metadata?.runId ?? currentRun ?? `${this.#transcript.id}:${index}`;
    if (run !== this.#run) this.#startRun(run);
    for (const message of this.#pendingMessages.splice(0)) this.#context.target.guard.recordMessage(run, message);
    for (const call of calls) this.#authorizeCall(run, call);
  }

  #authorizeCall(run: string, call: ParsedCall): void {
    const { target, host } = this.#context;
    const { id, tool, params } = call;
    const updateFile = prepareFileTool(target.files, tool, params, {
      home: host.home,
      cwd: this.parser.directories.cwd,
    });
    this.#openCalls.set(id, { tool, updateFile });
    target.guard.authorizeCall({ ...call, run });
  }

  #recordResult(id: string, rawResult: unknown, isError = false): void {
    const { guard, files } = this.#context.target;
    const [run, call] = [this.#run, this.#openCalls.get(id)];
    if (run === undefined || !call) return;
    this.#openCalls.delete(id);
    const result = parseToolResult(call.tool, rawResult, isError);
    if (!result.failed && call.updateFile) call.updateFile(result.text);
    else if (!result.failed) files.applyWrites(guard.listAuthorizedActions(run, id));
    guard.recordResult({ ...result, run, id });
  }
}
