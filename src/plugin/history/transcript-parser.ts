import type { HostDescription, ToolCall } from "../../analysis/host-port.ts";
import type { SandboxOffer } from "../../analysis/sandbox-port.ts";
import type { CallParser, ImportTarget, RunDirectories } from "../../guard/import-history.ts";
import { getAgentWorkspace, resolveHostPath } from "../host.ts";
import { parseShellCall } from "../sandbox/eligibility.ts";
import { getExecutor, type HostSettings } from "../settings.ts";
import { isHostMessage, type TranscriptEntry } from "./entries.ts";
import type { Transcript } from "./transcript-store.ts";

export interface ReplayContext {
  readonly target: ImportTarget;
  readonly host: HostDescription;
  readonly settings: HostSettings;
  /** The confinement that a shell call would have had. */
  readonly sandbox: SandboxOffer | undefined;
}

export type ParsedCall = Omit<ToolCall, "run">;

/** Parses the calls in the entries of one transcript, which it must get in order. */
export class TranscriptParser {
  directories: RunDirectories;
  readonly #context: ReplayContext;
  readonly #transcript: Transcript;
  #parseArguments: CallParser | undefined;

  constructor(context: ReplayContext, transcript: Transcript) {
    this.#context = context;
    this.#transcript = transcript;
    this.directories = this.#resolveDirectories(undefined);
  }

  #resolveDirectories(headerDirectory: string | undefined): RunDirectories {
    const { settings, host } = this.#context;
    const { agent, parentSession } = this.#transcript;
    const workspace =
      getAgentWorkspace(settings, agent) ?? (agent === "main" ? undefined : headerDirectory) ?? host.workspace;
    const cwd =
      (parentSession && headerDirectory) ?? settings.agents.entries[agent]?.cwd ?? settings.agents.defaults.cwd;
    return { workspace, cwd: cwd ? resolveHostPath(cwd) : workspace };
  }

  /** Returns the calls in `entry`, which the host wrote at the time `at`. */
  parseCalls(entry: TranscriptEntry, at: number): ParsedCall[] {
    switch (entry.role) {
      case "header":
        this.directories = this.#resolveDirectories(entry.cwd);
        this.#parseArguments = undefined;
        return [];
      case "assistant":
        if (isHostMessage(entry)) return [];
        // The inner call of `tool_call` has an entry of its own.
        return (entry.content ?? []).flatMap(({ type, id, name, arguments: params }) =>
          type === "toolCall" && id && name && name !== "tool_call" ? this.#parseCall(id, name, params, at) : [],
        );
      case "custom":
        return [this.#parseCall(entry.details.toolCallId, entry.details.toolName, entry.details.input, at)];
      case "reset":
      case "user":
      case "toolResult":
        return [];
    }
  }

  #parseCall(id: string, tool: string, params: unknown, at: number): ParsedCall {
    const { target, settings, sandbox } = this.#context;
    const isScript = tool === "exec" && Object.hasOwn(Object(params), "code");
    const isShellCall = !isScript && sandbox && parseShellCall({ toolName: tool, toolCallId: id, params });
    const script = isScript ? getExecutor(settings, this.#transcript.agent) : undefined;
    this.#parseArguments ??= target.createCallParser(this.directories);
    const description = this.#parseArguments({ tool, params, script }, at);
    return { id, tool, params, script, sandbox: isShellCall ? sandbox : undefined, description };
  }
}
