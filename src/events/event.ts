import { z } from "zod";
import { type Action, RedactedAction } from "./action.ts";

const optionalFlag = z.literal(true).optional();
/** An event's sequence number in the ledger. */
const seq = z.number();
const fingerprintList = z.array(z.number());
/** The sequence numbers of the events through which data flowed, starting at its source. */
const provenancePath = z.array(seq);
/** The key of the session that an event belongs to. Every field `session` has this meaning. */
const session = z.string();
/** The id of the agent run that an event belongs to. Every field `run` has this meaning. */
const run = z.string();

/** The source of content. The policy determines whether it is trusted. */
export const Origin = z.object({
  /** The category of the source. */
  class: z.enum([
    "web", // `key` is the host
    "search",
    "account", // mail, chats, documents; `key` is the tool or program
    "tool", // an unknown tool or program
    "person", // a sender who is not an owner
    "quoted", // quoted, forwarded or pasted by the owner
    "attachment",
    "file", // a local file in a location that others can write; `key` is its path
    "unseen", // an interval that the guard did not observe
    "interrupted", // a run that was in progress at a crash
    "unexamined", // content that exceeded a size limit
    "many", // label overflow: more than `LIMITS.labels` origins
    "private",
    "credentials",
  ]),
  /** Identifies the source within `class`. May be empty. */
  key: z.string(),
});
export type Origin = z.infer<typeof Origin>;

/** A taint label on a session, a file or a job. */
export const Label = Origin.extend({
  /** The provenance path from the origin to the labelled entity. */
  trail: provenancePath,
});
export type Label = Readonly<z.infer<typeof Label>>;

/** For each untrusted source, the fingerprints of the addresses, links and commands that it supplied to a text. */
const SuppliedValues = z.array(z.object({ label: Label, prints: fingerprintList }));
export type SuppliedValues = z.infer<typeof SuppliedValues>;

/** What a source supplied to a call. */
const SourceRole = z.enum([
  "value", // the destination, the record or the command
  "part", // only the host of the URL, or the name of the script or program
  "argument", // an address or a link in the call's text
  "payload", // the secret or the private text that the call carries
  "code", // the label of the code that the call runs
]);
export type SourceRole = z.infer<typeof SourceRole>;

/** A reference to a blob of fingerprints. Projections read only these fields, so the blob may be pruned. */
const EvidenceRef = z.object({
  /** The blob's content address. */
  digest: z.string(),
  /** The number of fingerprints in the blob. */
  prints: z.number(),
  /** A bit mask of the lengths of the secrets in the content. */
  secrets: z.number().optional(),
  /** One of those secrets is certain, or is a numeric code. */
  critical: optionalFlag,
  /** The content is private. */
  private: optionalFlag,
  /** The content exceeded a limit, so the fingerprints are incomplete. */
  partial: optionalFlag,
});
export type EvidenceRef = z.infer<typeof EvidenceRef>;

/** The labelled writes whose content is in the output of a read. */
const MatchedWrites = z.array(
  z.object({
    /** The file or directory that was written. */
    path: z.string(),
    /** The sequence number of the `write` event. */
    write: seq,
  }),
);
export type MatchedWrites = z.infer<typeof MatchedWrites>;

/** The labels, as of the call's authorization, of input files that changed or disappeared before its result. */
const inheritedLabels = z.array(Label).readonly().optional();

/** How a call propagates labels once it is authorized. */
const Flow = z.object({
  /** The origins that the call adds to the session. */
  origins: z.array(Origin).optional(),
  /** The labelled paths that the call reads. */
  reads: z
    .array(
      z.object({
        /** The file or directory. */
        path: z.string(),
        /** As in a `read` action. `code` is a project's code, whose labels apply whatever the result contains. */
        depth: z.enum(["names", "tree", "code"]).optional(),
      }),
    )
    .optional(),
  /** The keys of the sessions whose content the call reads. */
  sessions: z.array(z.string()).optional(),
  /** The ids of the jobs whose content the call reads. */
  jobs: z.array(z.string()).optional(),
  /** The paths that the call writes. */
  writes: z
    .array(
      z.object({
        /** The destination path. */
        path: z.string(),
        /** The source path of a copy or a move. */
        from: z.string().optional(),
      }),
    )
    .optional(),
  /** The id of the job that the call creates or updates; empty until the result contains the id. */
  schedules: z.string().optional(),
  /** The job only reminds the owner. */
  reminder: optionalFlag,
  /** The number of observed, unattested links that the call opens. */
  follows: z.number().optional(),
  /** The sessions in which it starts a run: a key, `""` for a new sub-agent, or `"*"` if unresolved. */
  delegates: z.array(z.string()).optional(),
  /** The call reads a page, mail or message from outside, which ends a waiver. */
  external: optionalFlag,
  /** The number of undoable changes that the call makes at the owner's request. */
  undoable: z.number().optional(),
  /** The MCP server on which the call changes something, as in a `change` action. */
  server: z.string().optional(),
  /** The fingerprints of the attested sums that the call pays. */
  spends: fingerprintList.optional(),
});
export type Flow = z.infer<typeof Flow>;

/** The sensitive data that was matched in a call's arguments. */
const SensitiveContent = z.object({
  /** The provenance path of a matched secret. */
  secret: provenancePath.optional(),
  /** The provenance path of matched private text. */
  passage: provenancePath.optional(),
  /** Every match of `secret`, or of `passage`, is a heuristic. */
  weakSecret: optionalFlag,
  weakPassage: optionalFlag,
  /** The evidence of private content is incomplete, so a match is assumed. */
  presumed: optionalFlag,
  /** The evidence of a secret that the session read is missing, so a match is assumed. */
  presumedSecret: optionalFlag,
  /** The arguments contain invisible characters that can encode data. */
  hiddenText: optionalFlag,
  /** A link that the owner did not supply. */
  link: z.string().optional(),
  /** A message or a record embeds a resource, such as an image, at a URL that the model constructed. */
  embeddedResource: optionalFlag,
  /** The arguments contain the Gateway's token or the ledger key. */
  gatewaySecret: optionalFlag,
  /** The arguments contain a `/guard` or `/approve` command. */
  hostCommand: optionalFlag,
  /** The arguments contain the guard's name. */
  guardName: optionalFlag,
});
export type SensitiveContent = z.infer<typeof SensitiveContent>;

export const Verdict = z.enum(["allow", "ask", "block"]);
export type Verdict = z.infer<typeof Verdict>;
export const Mode = z.enum(["enforce", "shadow", "off"]);
export type Mode = z.infer<typeof Mode>;
export const Preset = z.enum(["balanced", "strict"]);
export type Preset = z.infer<typeof Preset>;

/** The actions that a grant authorizes. */
export const GrantScope = z.object({
  /** How `value` is interpreted. */
  kind: z.enum([
    "recipient",
    "links",
    "site",
    "post",
    "browser",
    "program",
    "project",
    "folder", // described writes in a directory
    "sandbox-directory", // writes of sandboxed programs in a directory
    "change",
    "call",
    "once", // one execution of the call whose fingerprint is `value`, even if it is a hard block
    "credential", // a credential's name and, after a space, the host that may receive it
    "script", // the fingerprint of a script's content and, after a space, its path
    "waiver", // any shell command of the run whose id is `value`
  ]),
  /** The destination, program, path or call that is authorized. */
  value: z.string(),
  /** Restricts the grant to the runs of the job with this id. */
  job: z.string().optional(),
});
export type GrantScope = z.infer<typeof GrantScope>;

/** The paths, owners and port of the host, on which the policy depends. */
export const HostEnvironment = z.object({
  /** The user's home directory. */
  home: z.string(),
  /** The host's state directory. */
  stateDir: z.string(),
  /** The default workspace directory. */
  workspace: z.string(),
  /** The ledger directory and the directory of the guard's code. */
  guard: z.array(z.string()),
  /** Config files outside `stateDir`. */
  config: z.array(z.string()),
  /** The sender ids of the owners. */
  owners: z.array(z.string()),
  /** The TCP port of the Gateway. */
  gatewayPort: z.number(),
  /** The symbolic links among the paths that the policy classifies, each with its resolved target. */
  links: z
    .array(
      z.object({
        /** The link's path. */
        path: z.string(),
        /** The real path that it resolves to. */
        target: z.string(),
      }),
    )
    .optional(),
});
export type HostEnvironment = z.infer<typeof HostEnvironment>;

/** Defines an event schema with the fields of `shape`. */
const defineEvent = <Type extends string, Shape extends z.ZodRawShape>(
  /** The discriminant. */
  type: Type,
  shape: Shape,
) =>
  z.object({
    type: z.literal(type),
    /** The wall time of the event, in milliseconds since the Unix epoch. */
    at: z.number(),
    /** The event comes from the host's earlier transcripts. It is folded into `ProjectionStore.history`. */
    imported: optionalFlag,
    ...shape,
  });

/** Defines an event's `detail`: its plaintext part, which can be erased, so no projection reads it. */
const defineDetail = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).optional();

export const Event = z.discriminatedUnion("type", [
  /** A process opened the ledger for writing. */
  defineEvent("opened", {
    /** A unique id for this writer. */
    writer: z.string(),
    /** The writer's process id. */
    pid: z.number(),
  }),
  /** A writer closed the ledger. */
  defineEvent("closed", {
    /** The id from the `opened` event. */
    writer: z.string(),
  }),
  /** A writer's process was found to have exited without closing the ledger. */
  defineEvent("interrupted", {
    /** The id from the `opened` event. */
    writer: z.string(),
  }),
  /** This ledger replaces one that was quarantined or deleted. */
  defineEvent("restarted", { deleted: z.literal(true).optional() }),
  /** The wall clock stepped. */
  defineEvent("clock", {
    /** The step relative to monotonic time. It is negative for a backward step. */
    stepMs: z.number(),
  }),
  /** The policy's inputs changed. */
  defineEvent("policy", {
    /** The hash by which decisions refer to this policy. */
    hash: z.string(),
    /** The guard's config. */
    config: z.record(z.string(), z.unknown()),
    /** The host environment. */
    places: HostEnvironment,
    /** The digest of the blob that contains the built-in descriptors. */
    descriptors: z.string(),
    /** The `RULES_VERSION` of the release that made the decisions. Absent before version 2. */
    rules: z.number().optional(),
  }),
  /** An agent run started. */
  defineEvent("run", {
    session,
    run,
    /** The id of the writer whose process executes the run. */
    writer: z.string(),
    /** The principal that started the run. `stranger` is any sender who is not an owner. */
    by: z.enum(["owner", "stranger", "job", "heartbeat", "subagent", "relay"]),
    /** The ids of the jobs, or the key of the session, that started the run. */
    from: z.array(z.string()).optional(),
    /** The key of another session whose history is in the run's context. */
    shares: session.optional(),
    /** The id of the chat that receives the replies. */
    chat: z.string().optional(),
    /** `chat` is a group chat. */
    group: optionalFlag,
    /** No user is available to respond to an approval prompt. */
    unattended: optionalFlag,
    /** The session's context includes an interval that the guard did not observe. */
    unseen: optionalFlag,
    /** The agent's workspace directory. */
    workspace: z.string(),
    /** The working directory. Absent if it equals `workspace`. */
    cwd: z.string().optional(),
    /** Maps a path in the host's sandbox to the directory that is mounted there. */
    mounts: z.record(z.string(), z.string()).optional(),
    detail: defineDetail({
      /** The name of the job in `from`. */
      jobName: z.string(),
    }),
  }),
  /** An agent run ended. */
  defineEvent("ended", { session, run }),
  /** Text that the owner did not author entered the session. */
  defineEvent("message", {
    session,
    run,
    /** The source of the text. */
    origin: Origin,
    /** The fingerprints of the text. */
    evidence: EvidenceRef.optional(),
    /** The paths of the attachments. */
    files: z.array(z.string()).optional(),
  }),
  /** A message from another session, or from jobs, joined a run in progress. */
  defineEvent("relay", {
    session,
    run,
    /** The key of the sending session. */
    source: session.optional(),
    /** The ids of the sending jobs. */
    jobs: z.array(z.string()).optional(),
  }),
  /** The owner sent a message, whose instructions endorse the values in them. */
  defineEvent("attestation", {
    session,
    run,
    /** The fingerprints of the attested values. */
    evidence: EvidenceRef.optional(),
    /** The message recognizably asks only to read, or asks a question. */
    readOnly: optionalFlag,
  }),
  /** The host loaded a file into the context without a tool call. */
  defineEvent("read", {
    session,
    run,
    /** The origins that the file adds to the session. */
    origins: z.array(Origin),
    /** The labelled writes in the loaded content. */
    returned: MatchedWrites.optional(),
    /** The fingerprints of the loaded content. */
    evidence: EvidenceRef.optional(),
    detail: defineDetail({
      /** The file's path. */
      path: z.string(),
    }),
  }),
  /** The model requested a tool call. */
  defineEvent("call", {
    session,
    run,
    /** The tool's name. */
    tool: z.string(),
    /** For an HTTP request of a sandboxed program, the sequence number of its command's `call` event. */
    parent: seq.optional(),
    /** The label propagation that applies if the call is authorized. */
    flow: Flow,
    /** The fingerprints of model-generated links: those that first appear in these arguments. */
    coined: fingerprintList.optional(),
    /** The label of the first command, link or address in the arguments that came from an untrusted source. */
    cites: Label.optional(),
    /**
     * The retry signature: fingerprints of the call's uncommon words. Present only if the arguments contain private
     * content.
     */
    evidence: EvidenceRef.optional(),
    detail: defineDetail({
      /** The redacted arguments. */
      params: z.unknown(),
      /** The runtime, if the call executes a script that calls tools. */
      script: z.enum(["quickjs", "node"]).optional(),
      /** The redacted actions. */
      actions: z.array(RedactedAction),
      /** The provenance path of the whole shell command. */
      seen: provenancePath.optional(),
      /** The sensitive data in the arguments. */
      carries: SensitiveContent.optional(),
      /** The fingerprint of the tool's name and all its arguments. */
      print: z.number().optional(),
      /** A sentence that names the limit that the call exceeds. */
      oversize: z.string().optional(),
      /** The confinement that the host could apply to this call. */
      sandbox: z
        .object({
          /** As in `SandboxOffer`. */
          kind: z.enum(["os", "host", "process"]),
          /** The TCP ports on which sandboxed programs listened. */
          ports: z.array(z.number()).readonly().optional(),
          /** A sandboxed program may run at the same time: one is running, or the command outlives its result. */
          concurrent: optionalFlag,
          /** An unconfined command is writing the workspace, so no untrusted code may start in the sandbox. */
          contended: optionalFlag,
          /** The command asks to run outside the sandbox. */
          declined: optionalFlag,
        })
        .optional(),
      /** Present if the call is an HTTP request of a sandboxed program. */
      request: z
        .object({
          /** It is a GET or HEAD with no body and only standard headers. */
          standard: optionalFlag,
          /** The URL belongs to a default or configured package registry. */
          registry: optionalFlag,
        })
        .optional(),
    }),
  }),
  /** The policy was evaluated for a call. */
  defineEvent("decision", {
    session,
    run,
    /** The sequence number of the `call` event. */
    call: seq,
    /** The policy's verdict. */
    verdict: Verdict,
    /** The effective verdict, returned to the host. It differs from `verdict` in shadow mode and in unattended runs. */
    told: Verdict,
    /** The id of the determining rule. */
    rule: z.string(),
    /** The `hash` of the `policy` event in effect. */
    policy: z.string(),
    /** The provenance path of the label or value that determined the verdict. */
    basis: provenancePath.optional(),
    /** What the source of `basis` supplied. Absent if it only tainted the session, and for an `allow` verdict. */
    role: SourceRole.optional(),
    /** The denial keys: fingerprints by which a denial matches later calls. */
    subjects: fingerprintList.optional(),
    /** The fingerprints of the target values, which are indexed for `why`. */
    values: fingerprintList.optional(),
    /** The call was deferred because the run is unattended. `/guard allow` may approve it later. */
    held: optionalFlag,
    /** The call would have exfiltrated private content, so a reworded retry is blocked too. */
    leak: optionalFlag,
    /** The run lacked the owner's authority, so no grant applies to it. */
    nonOwner: optionalFlag,
    /** The value of the `once` grant that this decision uses up. */
    once: z.string().optional(),
    /** If the call runs, it runs in a sandbox. */
    sandboxed: optionalFlag,
    detail: defineDetail({
      /** The scopes that an allow-always response would grant. */
      always: z.array(GrantScope),
    }),
  }),
  /** An approval prompt was resolved. */
  defineEvent("approval", {
    session,
    /** The sequence number of the `decision` event that requested approval. */
    decision: seq,
    /** The owner's response, or the reason that there is none. */
    answer: z.enum(["allow-once", "allow-always", "deny", "timeout", "cancelled"]),
    /** The prompt showed the whole text of the job that the call schedules. */
    shown: optionalFlag,
  }),
  /** The owner granted a permission. */
  defineEvent("grant", {
    /** What the grant authorizes. */
    scope: GrantScope,
    /** The expiry time, in milliseconds since the Unix epoch. Absent if the grant does not expire. */
    until: z.number().optional(),
    /** The sequence number of the `decision` event that offered the scope. */
    decision: seq,
  }),
  /** The owner revoked a grant. */
  defineEvent("revocation", {
    /** The sequence number of the `grant` event. */
    grant: seq,
  }),
  /** A tool call returned. */
  defineEvent("result", {
    session,
    /** The sequence number of the `call` event. */
    call: seq,
    /** The tool reported an error. */
    failed: optionalFlag,
    /** The call continues in the background, so its writes are not yet known. */
    running: optionalFlag,
    /** The labelled writes in the output. */
    returned: MatchedWrites.optional(),
    /** The labels of inputs that can no longer be matched against the output. */
    inherited: inheritedLabels,
    /** The fingerprints of the output. */
    evidence: EvidenceRef.optional(),
    /** The output is private, and the owner did not name its source. */
    unrequested: z.enum(["file", "record"]).optional(),
    /** The fingerprint of the root of the one project from which all of the `unrequested` output comes. */
    project: z.number().optional(),
    /** The config lets the member who started the run see the output. */
    shared: optionalFlag,
    /** The key of the sub-agent session that the call created. */
    spawned: z.string().optional(),
    /** The site that the content came from. */
    site: z.string().optional(),
    /** The id of the job that the call created. */
    job: z.string().optional(),
    /** The browser tab that the call used. */
    tab: z
      .object({
        /** The tab's id. */
        id: z.string(),
        /** The site that is loaded in the tab. */
        site: z.string(),
      })
      .optional(),
  }),
  /** A file or directory changed. */
  defineEvent("write", {
    session: session.optional(),
    /** The sequence number of the `call` or `notes` event whose labels the write inherits. */
    cause: seq,
    /** The file or directory. */
    path: z.string(),
    /**
     * What is labelled: the added `lines` or the `whole` path. `copy` propagates the labels of `from`; `delete` removes
     * labels.
     */
    how: z.enum(["lines", "whole", "copy", "delete"]),
    /** The source path of a copy. */
    from: z.string().optional(),
    /** The labelled writes whose content is in the written text. */
    returned: MatchedWrites.optional(),
    /** The labels of inputs that can no longer be matched against the written text. */
    inherited: inheritedLabels,
    /** The fingerprints of the added lines. */
    lines: fingerprintList.optional(),
    /** The line number of each element of `lines`. */
    numbers: z.array(z.number()).optional(),
    /** The sequence numbers of superseded writes: those with no content left in the file. */
    gone: z.array(seq).optional(),
    /** Origins that the write adds to those of `cause`. */
    origins: z.array(Origin).optional(),
    /** The fingerprints of model-generated links in the written text. */
    coined: fingerprintList.optional(),
    /** The sources of the values in the added lines. */
    supplied: SuppliedValues.optional(),
    /** The file did not exist before. */
    created: optionalFlag,
  }),
  /** A sandboxed command deleted or overwrote files, whose earlier content a checkpoint may contain. */
  defineEvent("checkpointed", {
    session,
    /** The sequence number of the command's `call` event. */
    call: seq,
    /** The id of the checkpoint. */
    checkpoint: z.string(),
    /** The deleted files that the session did not create. */
    deleted: z.array(z.string()),
    /** The overwritten files, and the deleted files that the session created. */
    changed: z.array(z.string()),
  }),
  /** A host-initiated memory write began. */
  defineEvent("notes", {
    /** Pairs this event with its `noted` event. */
    id: z.string(),
    session: session.optional(),
    /** The workspace that contains the memory files. */
    workspace: z.string(),
    /** The time at which tracking ends if the host reports no end, in milliseconds since the Unix epoch. */
    until: z.number().optional(),
  }),
  /** A host-initiated memory write ended. */
  defineEvent("noted", {
    /** The `id` of the `notes` event. */
    id: z.string(),
  }),
  /** An outbound reply passed through the reply filter. */
  defineEvent("reply", {
    session,
    run: run.optional(),
    /** The fingerprints of model-generated links in the reply. */
    coined: fingerprintList.optional(),
    /** The categories of content that the filter removed. */
    removed: z.array(z.enum(["image", "link", "secret", "passage", "command", "hidden", "all"])).optional(),
    /** Shadow mode was on, so the reply was delivered unmodified. */
    shadow: optionalFlag,
  }),
  /** The session's context was cleared, which starts a new epoch. */
  defineEvent("reset", { session }),
  /** A `/guard` command was received. */
  defineEvent("command", {
    session,
    /** The subcommand; empty if it is not recognized. */
    name: z.string(),
    /** Whether the sender is an owner. */
    owner: z.boolean(),
  }),
  /** The owner changed a runtime setting. */
  defineEvent("setting", {
    /** The new mode. */
    mode: Mode.optional(),
    /** The new preset. */
    preset: Preset.optional(),
    /** The end of a pause of enforcement, in milliseconds since the Unix epoch. */
    pausedUntil: z.number().optional(),
  }),
  /** The owner endorsed the current content of a session or of a path. */
  defineEvent("trust", {
    session: session.optional(),
    /** The endorsed file or directory. */
    path: z.string().optional(),
    /** The fingerprint of the file's content at the time of the endorsement. */
    content: z.number().optional(),
  }),
  /** Evidence blobs were deleted, by retention or because a session's details were erased. */
  defineEvent("pruned", {
    /** The digests of the deleted blobs. */
    digests: z.array(z.string()),
  }),
  /** The `detail` of a session's events was erased. */
  defineEvent("forgot", { session }),
  /** The database file was rewritten, so it holds no bytes of what earlier `forgot` events erased. */
  defineEvent("compacted", {
    /** The sequence number of the last event whose erasure was complete when the copy began. */
    through: seq,
  }),
  /** The imported events of one transaction came from these transcript entries. */
  defineEvent("progress", {
    /** By transcript id, the indexes of the first and the last entry. */
    ranges: z.record(z.string(), z.tuple([z.number(), z.number()])),
  }),
  /** Labels of the imported history were added to the live state. */
  defineEvent("merged", {
    /** The keys, paths and ids of the entities whose labels are added. */
    sessions: z.array(z.string()).optional(),
    paths: z.array(z.string()).optional(),
    jobs: z.array(z.string()).optional(),
    /** No label that was imported before this event remains to be added. */
    complete: optionalFlag,
  }),
]);
export type Event = z.infer<typeof Event>;
export type EventType = Event["type"];

/** An event with its sequence number. */
export type RecordedEvent<Type extends EventType = EventType> = Extract<Event, { type: Type }> & {
  readonly seq: number;
};
export type CallDetail = NonNullable<RecordedEvent<"call">["detail"]>;
/** The fields of a call that a decision reads. A replay may substitute actions that are never stored. */
export type CallFacts = Omit<CallDetail, "actions"> & { readonly actions: readonly Action[] };
export type ReplayedCall = Omit<RecordedEvent<"call">, "detail"> & { readonly detail?: CallFacts };
/** An event before its timestamp is assigned. */
export type NewEvent = Event extends infer Variant ? (Variant extends Event ? Omit<Variant, "at"> : never) : never;
