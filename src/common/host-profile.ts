/** The conventions of the agent host. The core knows them only through this data, which `src/plugin` supplies. */
export interface HostProfile {
  readonly wording: {
    readonly hostName: string;
    /** Where the owner edits the guard's config. */
    readonly configLocation: string;
    /** The operator's own consoles. */
    readonly consoles: string;
    /** The chat command that clears a session's context. */
    readonly resetCommand: string;
  };
  readonly config: {
    readonly fileName: string;
    /** The keys that lead from the root of the host's config to the guard's entry. */
    readonly entryPath: readonly string[];
    /** Root keys by which the host's whole config is recognized. The guard's own config has none of them. */
    readonly rootKeys: readonly string[];
  };
  /** Patterns are as in `src/policy/path-patterns.ts`. */
  readonly stateDirectory: {
    /** Its default name in a home directory. */
    readonly defaultName: string;
    /** An agent's workspace is a child whose name starts with this. */
    readonly workspacePrefix: string;
    /** The entries that are neither config nor credentials. */
    readonly dataPatterns: readonly string[];
    /** Config that contains no credentials. */
    readonly nonSecretPatterns: readonly string[];
    /** The directory for tool-generated media, and its subdirectories for received files and staged copies. */
    readonly media: { readonly root: string; readonly inbound: string; readonly outbound: string };
  };
  /** Patterns and paths are relative to a workspace. */
  readonly workspace: {
    readonly codePatterns: readonly string[];
    readonly instructionPatterns: readonly string[];
    readonly skillPatterns: readonly string[];
    /** Loaded files that contain no information about the owner. */
    readonly genericFiles: readonly string[];
    readonly userProfileFile: string;
    readonly memoryDirectory: string;
    readonly memoryFiles: readonly string[];
    /** The other entries that the host loads, in the letter case that it uses. */
    readonly otherEntries: readonly string[];
  };
  /** The keys of one agent's sessions share this many segments, which a model may omit. */
  readonly sessionPrefixSegments: number;
  /** Field names in structured tool results. */
  readonly resultFields: {
    readonly finalUrl: string;
    readonly pageUrl: string;
    readonly tabId: string;
    readonly jobId: readonly string[];
    readonly childSession: string;
    /** The fields of a memory tool's result that quote a file. */
    readonly excerpts: readonly string[];
  };
  /** The tools that return the output of a running local program. */
  readonly processTools: readonly string[];
  /** Channels that neither link nor preview a code span. */
  readonly codeRenderingChannels: readonly string[];
  /** A reply line that starts with this attaches the file that follows it, with no tool call. */
  readonly attachmentPrefix: string;
  readonly commandLine: CommandLineProfile;
  readonly browser: BrowserProfile;
}

/** How the host's CLI can reach the guard. Each pattern is the source of a case-insensitive regular expression. */
export interface CommandLineProfile {
  /** The programs that are also recognized by path and behind a launcher. */
  readonly programNames: readonly string[];
  /** Matches arguments that disable the guard or answer its prompts. */
  readonly guardArgumentsPattern: string;
  /** Matches the subcommands in which a computed argument may select the guard. The program itself is `""`. */
  readonly pluginSubcommandPattern: string;
  /** Arguments that select the guard without its name, and the subcommands in which they do. */
  readonly pluginSelectors: readonly { readonly subcommandPattern: string; readonly argumentPattern: string }[];
  /** The subcommand that reacts to a chat message. */
  readonly reactionSubcommand: string;
  /** The chat command that answers an approval prompt. */
  readonly approvalCommand: string;
}

/** What a step of the host's browser tool does. */
export type BrowserStepKind =
  | "read"
  | "snapshot" // a read that assigns the references of the elements
  | "dispatch" // `kind` names the actual step, whose parameters may be nested in `request`
  | "batch"
  | "navigate"
  | "type"
  | "fill"
  | "upload"
  | "dialog"
  | "press"
  | "click"
  | "click-position"
  | "interact" // changes the page without activating an element
  | "download"
  | "await-download"
  | "evaluate"
  | "wait"
  | "change-profile";

/** The step names and parameter names of the host's browser tool. */
export interface BrowserProfile {
  /** A step that is not listed is a change with no target. */
  readonly steps: Readonly<Record<string, BrowserStepKind>>;
  readonly params: Readonly<
    Record<
      | "action"
      | "kind"
      | "request"
      | "steps"
      | "tab"
      | "text"
      | "fields"
      | "fieldValue"
      | "uploads"
      | "downloadPath"
      | "script"
      | "key"
      | "dialogText"
      | "dialogAccept"
      | "labels"
      | "submit"
      | "dragStart"
      | "selector"
      | "element",
      string
    >
  >;
  readonly urlParams: readonly string[];
  /** The prefixes that the tool accepts before an element's reference. */
  readonly elementPrefixes: readonly string[];
}

/** Returns the full key for `name`, a session key without its prefix, using the prefix of the session key `caller`. */
export function qualifySessionKey({ sessionPrefixSegments }: HostProfile, caller: string, name: string): string {
  return [...caller.split(":", sessionPrefixSegments), name].join(":");
}

/** The length of the leading `/workspace…` segment of `path`, which is relative to the state directory; 0 if it has none. */
export function measureWorkspaceSegment({ stateDirectory }: HostProfile, path: string): number {
  return path.startsWith(`/${stateDirectory.workspacePrefix}`) ? `${path}/`.indexOf("/", 1) : 0;
}
