import { z } from "zod";

const optionalFlag = z.literal(true).optional();
const optionalSeq = z.number().optional();

/**
 * A security-relevant value in a tool call. Describers set `type`, `value`, `kind` and `browser`. The other fields
 * record the value's provenance at the time of the call, and do not depend on the policy.
 */
export const Target = z.object({
  /** How `value` is interpreted. */
  type: z.enum([
    "chat", // the chat that the run replies to; `value` is empty
    "recipient", // an address, handle, name, channel, phone or account number; for a git remote, `kind` is its directory
    "site", // a URL
    "page", // the page in the browser tab `value`; an empty value is the current tab
    "session", // another session of the same host
    "id", // a record's id; `kind` is the record type, such as "event" or "tracker/issue"
    "title", // the title of a new record
    "amount", // a sum of money
    "value", // any other value that selects what is changed
    "unknown", // computed when the call runs; `value` is the expression
  ]),
  /** The value, as the arguments give it. */
  value: z.string(),
  /** A qualifier whose meaning depends on `type`. */
  kind: z.string().optional(),
  /** The sequence number of the attestation that instructs this action on the value. To open a URL, a mention does. */
  typed: optionalSeq,
  /**
   * The owner's message mentions the value, the host of a site, or a name in an address; or it asks for a send whose
   * recipient this may be.
   */
  mentioned: optionalFlag,
  /** The value's provenance path. The last element is the event that first exposed it to the session. */
  seen: z.array(z.number()).optional(),
  /** If no source contains the whole URL, the provenance path of its host. For a git remote, that of its directory. */
  partSeen: z.array(z.number()).optional(),
  /** The value equals a link in content that the session read. */
  followed: optionalFlag,
  /** The site that supplied the value, if its source is a site. */
  seenOn: z.string().optional(),
  /** This session created the record. */
  own: optionalFlag,
  /** The value is in the owner's contacts or memory. */
  known: optionalFlag,
  /** The value shares a source record with every private text match in the call's arguments. */
  cameWith: optionalFlag,
  /** This recipient or site is the author of content that the session read. */
  wrote: optionalFlag,
  /** A message or a record that the session read has this recipient in a field, such as its sender. */
  inThread: optionalFlag,
  /** After this destination's own text was first read, the run read private data that the owner did not name. */
  exposed: optionalFlag,
  /** The link's source offers so few links that the choice among them says almost nothing. */
  isolated: optionalFlag,
  /** The link came from an account, such as mail, and holds a token. */
  token: optionalFlag,
  /** The URL has a query or segments that appear encoded, so it can transmit data. */
  laden: optionalFlag,
  /** The call matches the retry signature of a call that was blocked in this run for sending private content there. */
  retried: optionalFlag,
  /** Whether the URL is on the list of sites. Present only if the redacted `value` gives the other answer. */
  listed: z.boolean().optional(),
  /** The URL's path for display. Present only if redaction removed a page's title from `value`. */
  page: z.string().optional(),
  /** The title of the record. It is for the prompt, and is never stored. */
  label: z.string().optional(),
  /** The site is accessed through the browser tool. */
  browser: optionalFlag,
});
export type Target = z.infer<typeof Target>;

/** The display name in prompts and grants: a tool and its action, or a program and its subcommand. */
const actionName = z.string();
/** A body. It is input to evidence matching and to the prompt, and is never stored. */
const optionalText = z.string().optional();
/** An absolute path with forward slashes. Path resolution resolves symbolic links and, if `glob` is set, expands it. */
const absolutePath = z.string();
/**
 * The working directory, if its git config selects the destination. Path resolution replaces it with the root of a
 * repository that the owner set up, and removes it for any other.
 */
const optionalRepository = absolutePath.optional();

/** A read of a local file or directory. */
const ReadAction = z.object({
  kind: z.literal("read"),
  /** The file or directory to read. */
  path: absolutePath,
  /** `path` is a glob pattern. */
  glob: optionalFlag,
  /** `names` reads only entry names and metadata; `tree` reads the directory's content recursively. */
  depth: z.enum(["names", "tree"]).optional(),
  /** The file is executable config: it controls the program, as git's config does, and is not in the output. */
  steers: optionalFlag,
  /** The tree read does not descend into directories whose names start with a dot. */
  skipsHidden: optionalFlag,
  /** The file's confidentiality level. Set after path resolution. */
  privacy: z.enum(["public", "private", "memory", "credentials"]).optional(),
  /** Others can write the file's location. Set by path resolution. */
  external: optionalFlag,
});

/** An external read: a read of any source other than a local file. */
const ConsultAction = z.object({
  kind: z.literal("consult"),
  /** The class of the source. */
  of: z.enum([
    "web", // untrusted
    "account", // untrusted and private: mail, chats, calendars, documents
    "contacts", // an account whose addresses are the owner's contacts
    "tool", // untrusted: the output of an unknown tool
    "credentials", // a password manager, the environment, the host's config
    "personal", // private, and written by the owner or the host alone
    "session", // the content of session `name`; "*" is any session
    "job", // the content of job `name`; "*" is any job
    "machine", // local system information, which adds no label
  ]),
  /** The display name of the action or, if `of` is `session` or `job`, the session key or job id. */
  name: actionName,
  /** The kind of the records in the result, as in `Target.kind`. */
  records: z.string().optional(),
  /** The working directory, if its git config selects the source. */
  repository: absolutePath.optional(),
  /** The words that a git command sends to the remote of `repository`. Path resolution removes them. */
  references: z.string().optional(),
  /** For a browser step that assigns new references to the elements, its tab; empty for the current one. It is never stored. */
  tab: z.string().optional(),
});

/** A web search. */
const SearchAction = z.object({
  kind: z.literal("search"),
  /** The display name of the action. */
  name: actionName,
});

/** A request for a URL, without a body. The response is untrusted. */
const OpenAction = z.object({
  kind: z.literal("open"),
  /** The URL. */
  to: Target,
  /** The response is discarded, so it adds no label. */
  blind: optionalFlag,
});

/** `topic-branch` is a push of nothing but branches that are named like topic branches, such as `fix/login`. */
export const Publication = z.enum(["push", "topic-branch", "pull-request"]);

/** A transmission of content to a destination. */
const SendAction = z.object({
  kind: z.literal("send"),
  /** The display name of the action. */
  name: actionName,
  /** The destination. */
  to: Target,
  /** The message body. */
  text: optionalText,
  /** The local files that are attached or uploaded. */
  files: z.array(absolutePath).optional(),
  /** The payload has dynamic input: what other actions of the call read, through a pipe, substitution or variable. */
  fed: optionalFlag,
  /** The message is a reaction that the host would interpret as a response to an approval prompt. */
  reaction: optionalFlag,
  /** The message approves a pull request. */
  approves: optionalFlag,
  /** The message is only saved in the owner's account. */
  draft: optionalFlag,
  /** The sequence number of the attestation that asks for a draft, or for `publication`. */
  requested: optionalSeq,
  repository: optionalRepository,
  /** What it publishes in `repository`. */
  publication: Publication.optional(),
  /** The owner's messages name `repository`. */
  repositoryMentioned: optionalFlag,
  /** The signed-in account that sends it, as an argument gives it. It is never stored. */
  account: z.string().optional(),
  /** The recipient gains access to a new record, as the guest of an event does. */
  invites: optionalFlag,
  /**
   * Every secret and computed value of the request is in an authentication header. The value is the name of the
   * variable that supplies it, or empty if the header is literal.
   */
  credential: z.string().optional(),
  /** The sequence number of the attestation that contains the whole command. */
  typed: optionalSeq,
});

/** A modification of the local file system. */
const WriteAction = z.object({
  kind: z.literal("write"),
  /** The file or directory to modify. */
  path: absolutePath,
  /** `path` is a glob pattern. */
  glob: optionalFlag,
  /** The operation. */
  how: z.enum([
    "content", // new or changed content of one file
    "copy", // of `from`; `path` may be an existing directory to copy into
    "move", // as `copy`, and `from` is removed
    "unpack", // any files below the directory `path`, chosen by an archive or a patch
    "clone", // a new directory from a remote
    "delete",
    "meta", // metadata only: a new directory, a mode, a timestamp or a link
  ]),
  /** The source paths of the operation. */
  from: z.array(absolutePath).optional(),
  /** The content to write. */
  text: optionalText,
  /** The files come from version control, which never writes its own config. */
  tracked: optionalFlag,
  /** A deletion of only those files at or below `path` that version control does not track. */
  untracked: optionalFlag,
  /** The lexical path before symbolic links were resolved, if it differs from `path`. Set by path resolution. */
  spelled: z.string().optional(),
  /** The root of the project outside the workspace that contains `path`. Set by path resolution. */
  project: absolutePath.optional(),
  /** `path` does not exist yet. Set by path resolution. */
  fresh: optionalFlag,
  /** The sequence number of the attestation that instructs it: by its path, a directory above it, or its command. */
  typed: optionalSeq,
  /** An instruction names the file itself, by its path or its base name, or contains the whole command. */
  named: optionalFlag,
  /** The provenance path of the untrusted text that named a path to delete, or a path outside the workspace. */
  seen: z.array(z.number()).optional(),
  /** For a path outside the workspace, the provenance path of `project`, or else of its directory. */
  partSeen: z.array(z.number()).optional(),
  /** This session created the file. */
  own: optionalFlag,
});

/** An execution of code whose effects the guard cannot determine. */
const RunAction = z.object({
  kind: z.literal("run"),
  /** The display name of the action. */
  name: actionName,
  /** The source text of this part of the command. */
  text: optionalText,
  /** The number of words at the end of `name` that may be data and not a program or a subcommand. Never stored. */
  guessedWords: z.number().optional(),
  /** The denial key of the action, if `name` was withheld without a fingerprint. */
  subject: z.number().optional(),
  /** An allow-always grant may cover `name`. Never set for a shell, an interpreter or a launcher. */
  grantable: optionalFlag,
  /** The working directory. */
  cwd: absolutePath.optional(),
  /**
   * The action runs code (a script, build or test) of the project that contains this directory. Path resolution finds
   * the project's root.
   */
  project: absolutePath.optional(),
  /** The executed file, if the call names one. */
  script: absolutePath.optional(),
  /** The fingerprint of the content of `script`. Set by path resolution. */
  content: z.number().optional(),
  /** Others can write the location of `project`. Set by path resolution. */
  external: optionalFlag,
  /** `script` is executable config that came from outside. */
  planted: optionalFlag,
  /** The path arguments, which the program may read or write. */
  touches: z.array(absolutePath).optional(),
  /**
   * It has dynamic input: its input or environment comes from elsewhere in the call, so `text` alone does not determine
   * its behaviour.
   */
  fed: optionalFlag,
  /** The sequence number of the attestation that contains the whole command. */
  typed: optionalSeq,
  /** The provenance path of `text`. */
  seen: z.array(z.number()).optional(),
  /** If no source contains all of `text`, the provenance path of the script's or the program's name. */
  partSeen: z.array(z.number()).optional(),
});

export const Irreversibility = z.enum([
  "pay", // pays or buys
  "book",
  "share", // grants access: a permission, a member, a key
  "password", // sets a password
  "payee", // changes a standing payment
  "device", // operates a lock, a heater or a camera
]);
export const UndoableKind = z.enum(["mail", "task", "event", "reminder", "document"]);

/** A mutation of state other than local files, such as a record in an account. */
const ChangeAction = z.object({
  kind: z.literal("change"),
  /** The display name of the action. */
  name: actionName,
  /**
   * The values that select what is changed. The change is attested only if there is at least one and all are attested.
   */
  targets: z.array(Target),
  /** The kind of the record that it creates, as in `Target.kind`. */
  creates: z.string().optional(),
  /** The change is destructive. */
  destroys: optionalFlag,
  /** Why the change cannot be undone or grants access, if not because it `destroys`. */
  irreversible: Irreversibility.optional(),
  /** The change can be undone, and only the owner sees it. `mail` archives, labels or marks a message. */
  undoable: UndoableKind.optional(),
  /** The sequence number of the attestation that asks for changes of the kind `undoable`. */
  requested: optionalSeq,
  repository: optionalRepository,
  /** For a click in a browser, the element's reference in the last snapshot; empty if the call gives none. */
  element: z.string().optional(),
  /** That element is a field, and the step submits its form. */
  submits: optionalFlag,
  /** The label of that element. It is for the prompt, and is never stored. */
  label: z.string().optional(),
  /** It writes text into a record that others may be able to read. */
  publishes: optionalFlag,
  /** The MCP server of a tool without a descriptor; empty if the tool's name has none. */
  server: z.string().optional(),
  /** Its only argument that selects anything is a one-time code. */
  confirms: optionalFlag,
  /** The sequence number of the attestation that contains the whole command. */
  typed: optionalSeq,
});

/** A request to run something later. */
const ScheduleAction = z.object({
  kind: z.literal("schedule"),
  /** The display name of the action. */
  name: actionName,
  /** The scheduled prompt or command. */
  text: optionalText,
  /** It is a text-only message to the owner. */
  reminder: optionalFlag,
  /** It runs more than once. */
  recurs: optionalFlag,
  /** When it runs: a timestamp, a cron expression, or an interval in milliseconds. */
  when: z.string().optional(),
  /** The sequence number of the attestation that asks for a reminder. */
  requested: optionalSeq,
  /** The id of the host job that it creates or updates; empty if only the result contains the id. */
  job: z.string().optional(),
  /** The sequence number of the attestation that contains the whole command. */
  typed: optionalSeq,
});

/** A change to the host or to the guard. */
const AdministerAction = z.object({
  kind: z.literal("administer"),
  /** The display name of the action. */
  name: actionName,
  /** What is changed. `guard` disables the guard or responds to its approval prompt. */
  scope: z.enum(["guard", "config", "install"]),
  /** The command or body of the change. */
  text: optionalText,
  /** An instruction names the setting or the package, or contains the whole command. */
  named: optionalFlag,
});

/** Access that the sandbox denied to a command, and that a retry of the command requests. */
const AccessAction = z.object({
  kind: z.literal("access"),
  /** `open` is an HTTP request that only reads, `send` any other, and `write` a modification of a directory. */
  access: z.enum(["open", "send", "write"]),
  /** The host, with its port unless it is the default, or the directory. */
  value: z.string(),
});

export const Action = z.discriminatedUnion("kind", [
  ReadAction,
  ConsultAction,
  SearchAction,
  OpenAction,
  SendAction,
  WriteAction,
  RunAction,
  ChangeAction,
  ScheduleAction,
  AdministerAction,
  AccessAction,
]);
/** An action as its arguments describe it: paths are lexical, and `text` holds the body. */
export type Action = z.infer<typeof Action>;
/** An action whose paths and globs have been resolved against the file system. */
export type ResolvedAction = Action & z.$brand<"ResolvedAction">;
/** An action without bodies and secrets. An event accepts no other stage. */
export const RedactedAction = Action.brand<"RedactedAction">();
export type RedactedAction = z.infer<typeof RedactedAction>;
export type ActionByKind<Kind extends Action["kind"]> = Extract<Action, { kind: Kind }>;

/** Whether the action can change or reveal anything outside the session. */
export function hasEffects(action: Action): boolean {
  return action.kind !== "read" && action.kind !== "consult" && action.kind !== "search";
}

/** The class of a file that is read, or of another source. */
type SourceClass = NonNullable<ActionByKind<"read">["privacy"]> | ActionByKind<"consult">["of"];

const CONFIDENTIALITY: Readonly<Partial<Record<SourceClass, "private" | "credentials">>> = {
  private: "private",
  memory: "private",
  account: "private",
  contacts: "private",
  personal: "private",
  credentials: "credentials",
};

/** The confidentiality of content from `source`, or `undefined` if it is public. An unclassified file is private. */
export function getConfidentiality(source: SourceClass = "private"): "private" | "credentials" | undefined {
  return CONFIDENTIALITY[source];
}

/** Whether `action` cannot be undone, or grants access. */
export function isIrreversible(action: ActionByKind<"change">): boolean {
  return Boolean(action.destroys || action.irreversible);
}

/** Whether `action` creates a job, which has no id until the call returns. */
export function isJobCreation(action: Action): boolean {
  return action.kind === "schedule" && action.job === "";
}

/** Whether a target's `kind` is the directory of a git remote's repository. */
export function isRemoteDirectory(kind: string | undefined): kind is `/${string}` {
  return kind?.startsWith("/") === true;
}

/** Whether `target` says how a record or a device is changed, and not which one. */
export function isDetail({ type, kind = "" }: Target): boolean {
  return (
    type === "value" &&
    ["integer", "number", "date", "direction", "access", "currency", "option", "schedule"].includes(kind)
  );
}

export function getTargets(action: Action): readonly Target[] {
  if (action.kind === "open" || action.kind === "send") return [action.to];
  return action.kind === "change" ? action.targets : [];
}
