import type { UnmountablePath } from "./unmountable-paths.ts";

/** One HTTP or HTTPS request of a sandboxed program, before any DNS lookup or connection. */
export interface SandboxRequest {
  readonly method: string;
  readonly url: string;
  readonly hasBody: boolean;
  readonly hasCustomHeaders: boolean;
}

export type RequestDecision = { readonly isAllowed: true } | { readonly isAllowed: false; readonly reason: string };

/** An exception denies the request. */
export type RequestAuthorizer = (request: SandboxRequest) => RequestDecision | Promise<RequestDecision>;

export interface SandboxOptions {
  /** A private directory. Commands see only its `cache` subdirectory. */
  readonly directory: string;
  readonly authorizeRequest: RequestAuthorizer;
  /** Where programs that run outside the sandbox are looked up. `PATH` is never searched. */
  readonly programDirectories?: readonly string[];
}

export type PathPredicate = (path: string) => boolean;

export interface CredentialBinding {
  readonly variable: string;
  /** Host names or `*.domain` patterns that receive the real value, over HTTPS only. */
  readonly hosts: readonly string[];
}

/** All paths are absolute and literal. */
export interface Confinement {
  readonly writableDirectories: readonly string[];
  readonly homeDirectory: string;
  readonly unreadablePaths: readonly string[];
  /** Exceptions inside `unreadablePaths`. */
  readonly readablePaths: readonly string[];
  /** These need not exist; a missing one cannot be created. */
  readonly readOnlyPaths: readonly string[];
  /** Results are cached by the identity of both predicates: a new function costs a pass over every path. */
  readonly isUnreadable: PathPredicate;
  readonly isReadOnly: PathPredicate;
  readonly isSecretVariable: (name: string, value: string) => boolean;
  readonly credentialBindings: readonly CredentialBinding[];
  /** The call's own variables. They are set inside only, so the caller must not pass them to the host too. */
  readonly env: Readonly<Record<string, string>>;
  /** Ports where plain HTTP to `localhost` reaches the host's loopback, through `authorizeRequest`. */
  readonly hostLoopbackPorts?: readonly number[];
}

export interface WrappedCommand {
  /** A shell command that can run once. It contains none of the original text. */
  readonly command: string;
  /** The real paths in writable directories that are mounted read-only, with the placeholders. */
  readonly readOnlyPaths: readonly string[];
  /** The protected paths that are restored after the command, since no mount can cover them. */
  readonly unmountablePaths: readonly UnmountablePath[];
  /** Resolves after cleanup, when no process of the command remains and none can start. */
  readonly disposed: Promise<void>;
  /** Whether the command or one of its background processes runs. */
  isRunning(): boolean;
  /** Kills the command's processes, and cleans up at once. */
  terminate(): Promise<void>;
  /** Idempotent. While the command or its background processes run, cleanup is deferred until they exit. */
  release(): Promise<void>;
}

export type ProbeResult =
  { readonly isUsable: true } | { readonly isUsable: false; readonly cause: string; readonly fix: string };

/** Confinement could not be set up. `fix` tells the owner what to do, where that is known. */
export class SandboxError extends Error {
  override readonly name = "SandboxError";
  readonly fix: string | undefined;

  constructor(message: string, options: ErrorOptions & { readonly fix?: string } = {}) {
    super(message, options);
    this.fix = options.fix;
  }
}
