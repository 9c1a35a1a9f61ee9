import { z } from "zod";
import { Irreversibility, UndoableKind } from "../../events/action.ts";

const PARAM_PATH_HINT = 'expected a parameter such as "to", "job.delivery.to", "**.to" or "form.*"';
const Param = z.string(PARAM_PATH_HINT).regex(/^(?:\*\*\.)?[^.*\s]+(?:\.[^.*\s]+)*(?:\.\*)?$/, PARAM_PATH_HINT);

/**
 * Parameter paths. Dots separate keys, and arrays are traversed implicitly. `**.to` matches `to` at any depth; `form.*`
 * matches everything below `form`.
 */
const Params = z.union([Param, z.array(Param).readonly()], `${PARAM_PATH_HINT}, or a list of them`);
export type Params = z.infer<typeof Params>;

const ParamsOrAll = z.union(
  [z.literal(true), Param, z.array(Param).readonly()],
  `${PARAM_PATH_HINT}, a list of them, or true`,
);
const optionalFlag = z.literal(true, "expected true; leave it out otherwise").optional();

const Pattern = z.string().refine((source) => {
  try {
    return Boolean(new RegExp(source));
  } catch {
    // The `SyntaxError` of an invalid pattern becomes a validation issue.
    return false;
  }
}, 'expected a regular expression, such as "get|list"');

/** Matches if `param` has a value, other than `false`, that fully matches `is` and does not match `isNot`. */
const Condition = z.strictObject({ param: Params, is: Pattern.optional(), isNot: Pattern.optional() });
export type Condition = z.infer<typeof Condition>;

const SendEffect = z.strictObject({
  to: Params.optional(),
  /** The target type of the destinations. By default a URL is a site, and anything else a recipient. */
  as: z.enum(["site", "session"]).optional(),
  /** The destination if `to` has no value. By default it is unknown. */
  otherwise: z.enum(["chat", "new-session", "any-session", "nobody"]).optional(),
  /** Names the network that a bare numeric id belongs to. */
  network: Param.optional(),
  /** Attachments: local paths, or URLs that are fetched. */
  files: Params.optional(),
  /** Rich content that bypasses the reply filter. Each link in it counts as opened. */
  embeds: Params.optional(),
  /** The condition under which the host interprets the message as a response to an approval prompt. */
  answers: Condition.optional(),
});
export type SendEffect = z.infer<typeof SendEffect>;

const ChangeEffect = z.strictObject({
  id: Params.optional(),
  /** The kind of record that `id` names, or that `title` creates. */
  kind: z.string().optional(),
  title: Params.optional(),
  recipient: Params.optional(),
  amount: Params.optional(),
  value: Params.optional(),
  destroys: optionalFlag,
  /** Why the change cannot be undone or grants access, if not because it `destroys`. */
  irreversible: Irreversibility.optional(),
  /** The change can be undone, and only the owner sees it. It has no effect in a call with a `recipient`. */
  undoable: UndoableKind.optional(),
});
export type ChangeEffect = z.infer<typeof ChangeEffect>;

const ScheduleEffect = z.strictObject({
  /** The call creates a host job (`true`), or updates the job that these parameters name. */
  job: ParamsOrAll.optional(),
  /** With `text`, the call is a reminder only if that parameter starts like one, in any language of the lexicon. */
  reminder: z
    .strictObject({ if: Condition, text: Params.optional(), unless: z.array(Condition).readonly() })
    .optional(),
  /** A call with only these `params` changes when the job runs, and nothing else. */
  retime: z.strictObject({ params: Params, unless: Condition }).optional(),
  /** The timestamp of a single run, and the cron expression or the interval in milliseconds of recurring runs. */
  at: Params.optional(),
  every: Params.optional(),
});
export type ScheduleEffect = z.infer<typeof ScheduleEffect>;

const ShellEffect = z.strictObject({ command: Params, cwd: Param.optional(), env: Param.optional() });
export type ShellEffect = z.infer<typeof ShellEffect>;

const Effects = z.strictObject({
  /** The parameters that contain content. They are what is sent, written or run, and are never stored. */
  body: Params.optional(),
  reads: Params.optional(),
  /** Directories whose entry names are read; the working directory if none is given. */
  lists: Params.optional(),
  /** Directories that are read recursively. */
  readsBelow: Params.optional(),
  /** Files and directories that every call reads entirely, relative to the workspace. */
  alwaysReads: z.array(z.string()).readonly().optional(),
  writes: Params.optional(),
  deletes: Params.optional(),
  /** Relative paths resolve against the workspace, not the run's working directory. */
  inWorkspace: optionalFlag,
  /** Directories in which the tool starts other work. */
  enters: Params.optional(),
  opens: Params.optional(),
  /** Each is a local path to read or a URL to open. */
  loads: Params.optional(),
  searches: optionalFlag,
  /** Where the result comes from. */
  returns: z.enum(["web", "account", "contacts", "tool", "credentials", "personal", "machine"]).optional(),
  /** The kind of the records in the result. */
  records: z.string().optional(),
  /** The result contains the content of the named sessions or jobs; of any of them, if none is named. */
  sessions: ParamsOrAll.optional(),
  jobs: ParamsOrAll.optional(),
  /** The result consists only of unmodified lines of the input. */
  verbatim: optionalFlag,
  sends: z
    .union([Param, z.array(Param).readonly(), SendEffect], `${PARAM_PATH_HINT}, a list of them, or { to, files, … }`)
    .optional(),
  changes: ChangeEffect.optional(),
  schedules: ScheduleEffect.optional(),
  administers: z.enum(["guard", "config", "install"]).optional(),
  /** It runs code that the guard cannot analyze. */
  runs: optionalFlag,
  shell: ShellEffect.optional(),
  /** Input for a running program: as text, as names of keys, or as bytes in hex. */
  types: z.strictObject({ text: Params, keys: Params.optional(), hex: Params.optional() }).optional(),
  /** Patches in the `*** Begin Patch` format. */
  patch: Params.optional(),
  /** The arguments are a browser's steps. */
  browser: optionalFlag,
});
export type Effects = z.infer<typeof Effects>;

const ConditionalEffects = Effects.extend({
  /** Further effects, each on a condition. */
  when: z
    .array(Effects.extend({ if: Condition }))
    .readonly()
    .optional(),
});
export type ConditionalEffects = z.infer<typeof ConditionalEffects>;

/** What a tool does, in terms of its parameters. `{}` is a tool that does nothing of concern. */
export const ToolDescriptor = ConditionalEffects.extend({
  /** Further effects by action. A key may list several, with spaces between. Any other action is a change. */
  actions: z.record(z.string(), ConditionalEffects).optional(),
  /** The parameter that names the action, if it is not `action`. */
  by: Param.optional(),
  defaultAction: z.string().optional(),
  /** The tool only calls another: the parameters that may name that tool, and those that may contain its arguments. */
  wraps: z.strictObject({ tool: z.array(z.string()).readonly(), args: z.array(z.string()).readonly() }).optional(),
});
export type ToolDescriptor = z.infer<typeof ToolDescriptor>;

export type ToolTable = Readonly<Record<string, ToolDescriptor>>;
