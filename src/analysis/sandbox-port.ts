import type { Policy } from "../policy/policy.ts";

/** The confinement that the host can apply to one shell call. */
export interface SandboxOffer {
  /**
   * `os` is the guard's own sandbox. `host` is a container of the host's that has no network. With `process`, the call
   * only sends input to a program that is already sandboxed.
   */
  readonly kind: "os" | "host" | "process";
  /** The TCP ports on which sandboxed programs listen. */
  readonly ports?: readonly number[];
  /** A sandboxed program is running, or the host will run this command in the background. */
  readonly isConcurrent?: boolean;
  /** Set by the guard while a call with `Decision.excludesSandbox` is unfinished. */
  readonly isContended?: boolean;
}

/** How an authorized call must be confined in the OS sandbox. */
export interface SandboxPlan {
  /** The sequence number of the `call` event, which identifies the command until `Guard.sandbox.endCommand`. */
  readonly call: number;
  readonly workspace: string;
  /** The workspace, attested projects and approved directories. */
  readonly writableDirectories: readonly string[];
  /** Files elsewhere that the command is described and authorized to write. They may not exist yet. */
  readonly writableFiles: readonly string[];
  /** The same object until the config changes. */
  readonly policy: Policy;
}

/** One HTTP request of a sandboxed program. */
export interface ProgramRequest {
  readonly method: string;
  readonly url: string;
  readonly hasBody: boolean;
  readonly hasCustomHeaders: boolean;
  /** The base URLs of the package registries that the owner's tools are configured to use. */
  readonly registries?: readonly string[];
}

export type RequestResponse = { readonly isAllowed: true } | { readonly isAllowed: false; readonly reason: string };

/** The real paths of files that changed while a sandboxed command ran. */
export interface CommandChanges {
  readonly created: readonly string[];
  readonly modified: readonly string[];
  readonly deleted: readonly string[];
  /** Directories below which anything may have changed. */
  readonly unknown?: readonly string[];
  /** The id of the checkpoint that contains the files as they were before the turn. */
  readonly checkpoint?: string;
}

/** Files that `/guard restore` takes from one checkpoint. */
export interface RestoreRequest {
  readonly checkpoint: string;
  readonly paths: readonly string[];
  /** The files were overwritten, not deleted. The current content must be kept under another name. */
  readonly replacesExisting: boolean;
}
