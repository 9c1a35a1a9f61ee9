import type { ProgramTable } from "../actions/shell/descriptor.ts";
import type { CallDescription } from "../actions/tools/describe.ts";
import type { ToolTable } from "../actions/tools/descriptor.ts";
import type { HostProfile } from "../common/host-profile.ts";
import type { CommandSurface } from "../policy/owner-commands.ts";
import type { RestoreRequest, SandboxOffer, SandboxPlan } from "./sandbox-port.ts";

/** The host's paths, owners and tools. Paths are absolute. */
export interface HostDescription {
  readonly home: string;
  /** The directory of the host's config, credentials and plugins. */
  readonly stateDir: string;
  /** The default of `RunStart.workspace`. */
  readonly workspace: string;
  /** The files that hold the host's config or a copy of it. The default is the profile's file in `stateDir`. */
  readonly configFiles?: readonly string[];
  /** The directories from which the guard's code is loaded. */
  readonly codeDirs?: readonly string[];
  /** The owner's own addresses, such as `telegram:1001`. */
  readonly owners: readonly string[];
  readonly gatewayPort: number;
  /** The Gateway's token or password. Calls are searched for them, and they are never stored. */
  readonly gatewaySecrets?: readonly string[];
  readonly tools: ToolTable;
  /** The descriptors of the host's own CLIs. */
  readonly programs: ProgramTable;
  readonly profile: HostProfile;
}

/** The part of a host that is the same in every installation. */
export type HostDefinition = Pick<HostDescription, "tools" | "programs" | "profile">;

export type Principal =
  | { readonly kind: "owner" }
  /** Any sender who is not authenticated as the owner. */
  | { readonly kind: "stranger"; readonly id: string }
  /**
   * A scheduled job. If the host does not identify it, `jobs` lists every candidate. `shares` is a session whose chat
   * the host copies into the prompt.
   */
  | { readonly kind: "job"; readonly jobs: readonly string[]; readonly name?: string; readonly shares?: string }
  /** The host started the run. `shares` is a session whose history the host copies into it. */
  | { readonly kind: "heartbeat"; readonly shares?: string }
  | { readonly kind: "subagent"; readonly parent: string }
  /** Text from the session `source`: a sub-agent's result or a message between sessions. */
  | { readonly kind: "relay"; readonly source: string };

export interface Message {
  /** The sender's text. The guard detects pasted and quoted text in it. */
  readonly text: string;
  /** Accompanying text by other authors: the message that it replies to, or a group's recent history. */
  readonly quoted?: string;
  /** The agent's reply in the session's previous run. The guard sets it. */
  readonly previousReply?: string;
  /** All of `text` was forwarded, so none of it is the sender's. */
  readonly forwarded?: boolean;
  /** Paths at which the host saved its attachments; an empty string for one that has no file. */
  readonly attachments?: readonly string[];
  /**
   * Text that may enter the context with no evaluated call: a provider's hosted search, pages that the host fetches, or
   * the result of a call that ran with other arguments.
   */
  readonly unobserved?: readonly ("search" | "links" | "rewrite")[];
}

export interface RunStart extends Message {
  readonly session: string;
  readonly run: string;
  readonly by: Principal;
  /** The destination of the run's replies, such as `telegram:1001`. */
  readonly chat?: string;
  /** `chat` has readers other than the sender. */
  readonly group?: boolean;
  readonly workspace?: string;
  /** The directory against which tools resolve relative paths. Defaults to the workspace. */
  readonly cwd?: string;
  /** Maps a path in the host's sandbox, such as `/workspace`, to the directory that is mounted there. */
  readonly mounts?: Readonly<Record<string, string>>;
  /** The host cannot show an approval prompt in this run. Implied for jobs and sub-agents. */
  readonly unattended?: boolean;
  /** The timestamp of the agent's last message in this session. Activity that the guard did not record taints it. */
  readonly lastActive?: number;
  /** The guard did not observe the start of this run, so the model's context is unknown. */
  readonly unseen?: boolean;
}

/** A file that the host puts in the prompt. Without `text`, the guard reads it. */
export interface LoadedFile {
  readonly path: string;
  readonly text?: string;
}

export interface ToolCall {
  readonly run: string;
  /** Unique within the run. */
  readonly id: string;
  readonly tool: string;
  readonly params: unknown;
  /** The top-level parameters that the tool's schema declares, if the host reports it. */
  readonly declaredParams?: readonly string[];
  /** The call is a Code Mode script, run by this executor. */
  readonly script?: "quickjs" | "node";
  /** The confinement that the host can apply, if this is a local shell call. */
  readonly sandbox?: SandboxOffer;
  /** The parsed arguments, if the caller has already parsed them for the run's directories. */
  readonly description?: CallDescription;
}

export interface ToolResult {
  readonly run: string;
  readonly id: string;
  /** The full text that the model will read, without the host's wrapper. */
  readonly text: string;
  /** The host's structured result, if it has one: a job's id, a tab's URL. */
  readonly details?: unknown;
  /** The host truncated `text`, and the model may read more. */
  readonly cut?: boolean;
  /** The program is still running in the background. */
  readonly running?: boolean;
  /** The call failed or never ran. */
  readonly failed?: boolean;
}

export type ApprovalResponse = "allow-once" | "allow-always" | "deny" | "timeout" | "cancelled";

/**
 * The verdict for the host. `decision` is the decision's sequence number, absent if nothing was recorded. A call with
 * `sandbox` must not run outside it.
 */
export type AuthorizationResponse =
  | { readonly verdict: "allow"; readonly rule: string; readonly decision?: number; readonly sandbox?: SandboxPlan }
  | {
      readonly verdict: "ask";
      readonly rule: string;
      readonly decision: number;
      /** `title` and `prompt` fit the host's length limits, and untrusted text in them is escaped for Markdown. */
      readonly title: string;
      readonly prompt: string;
      readonly offersAlways: boolean;
      /** `critical` if a wrong answer cannot be undone. Defaults to `warning`. */
      readonly severity?: "info" | "warning" | "critical";
      /** Present if the call sends to recipients. `name` is the tool or the program. */
      readonly send?: { readonly name: string; readonly recipientCount: number };
      readonly sandbox?: SandboxPlan;
    }
  | {
      readonly verdict: "block";
      readonly rule: string;
      readonly decision?: number;
      /** The explanation for the model. */
      readonly reason: string;
      /** The notice for the owner, present the first time that such a call is deferred in an unattended run. */
      readonly notice?: string;
    };

export interface Reply {
  readonly session: string;
  /** The session's latest run, if absent. */
  readonly run?: string;
  readonly text: string;
  /** The destination chat; the run's own chat, if absent. */
  readonly to?: string;
  /** URLs and paths of its attachments as the model wrote them. A staged copy with no known source counts as private. */
  readonly media?: readonly string[];
  /** The id of the tool call in `run` that is delivering this message. */
  readonly call?: string;
}

export interface FilteredReply {
  readonly text: string;
  readonly media: readonly string[];
}

export interface ChatCommand {
  readonly session: string;
  /** The text after `/guard`. */
  readonly args: string;
  readonly owner: boolean;
  readonly surface: CommandSurface;
  /** The host's health checks, for `doctor` and `status`. The guard adds the ledger check. */
  readonly checks?: readonly HealthCheck[];
  /** Starts to restore files from checkpoints. The host reports the outcome. */
  readonly restoreFiles?: (requests: readonly RestoreRequest[]) => void;
}

export interface HealthCheck {
  readonly name: string;
  /** Absent when the check passes. */
  readonly finding?: string;
  /** The exact setting or command that clears the finding. */
  readonly fix?: string;
}

/** A write to the memory files that the host performs with no tool call. */
export interface HostMemoryWrite {
  readonly id: string;
  /** The source session. Without one, the write may derive from every session and all memory files. */
  readonly session?: string;
  readonly workspace?: string;
}
