import { z } from "zod";
import { Irreversibility, Publication, UndoableKind } from "../../events/action.ts";

/** The role of an operand or a flag value. These strings appear in user config and in the ledger. */
export const ArgumentRole = z.enum([
  "value", // a setting that refers to no file, site or person
  "keyword", // a setting that must not be a host name or a path
  "ambiguous", // a setting whose flag takes no separate value in some variants of the program
  "text", // a body: a message, a note, a prompt
  "secret",
  "read", // a file that the program reads
  "tree", // a file, or a directory that is read recursively
  "list", // a path of which only names or metadata are read
  "steers", // executable config: a file that can make the program run code
  "pathspec", // a git revision or path
  "ambiguous-ref", // a revision, unless a file has that name: then the file's changes are discarded
  "checkout", // a revision whose files replace those in the working tree
  "upload", // a file that the program sends
  "write",
  "edit", // read, then written
  "delete",
  "meta", // a path whose mode, time or existence changes
  "source", // what is copied, moved or linked
  "destination", // the target of a copy, move or link
  "unpack", // a directory that files are extracted into
  "clone", // a directory that is cloned from a remote
  "output", // the output directory of a download
  "folder", // the program's working directory
  "url",
  "location", // a URL or a file
  "host", // a host that the program resolves or connects to
  "remote", // a git remote, by name or URL
  "remote-url", // the URL that a git remote is set to
  "repository", // OWNER/NAME on the account's own host
  "account", // which of the owner's signed-in accounts is used
  "recipient", // split at commas
  "id",
  "title",
  "setting", // a value that determines the outcome of a change, such as a temperature or a role
  "label", // a mail label or flag
  "data", // a request's body, or @FILE
  "form", // NAME=TEXT, NAME=@FILE or NAME=<FILE
  "header",
  "method",
  "format", // a template for output, or @FILE
  "package", // a package to install or remove
  "name", // a plain name, such as a package's in a registry: no path and no URL
  "task", // the name of one of the project's scripts or targets
  "script", // a file that the program executes
  "code", // inline code, or any other argument that causes code execution
  "shell", // a shell command line, followed by its parameters
  "line", // words that another shell will execute
  "command", // a program to launch, after any NAME=VALUE words and with all the words that follow
  "sed",
  "awk",
  "jq",
]);
export type ArgumentRole = z.infer<typeof ArgumentRole>;

/** The effect of a program, in addition to the effects implied by its argument roles. */
export const ProgramEffect = z.enum([
  "nothing",
  "account", // these five are external reads of the named source
  "contacts",
  "personal",
  "credentials",
  "web",
  "search",
  "send",
  "change",
  "create",
  "destroy",
  "copy",
  "move",
  "link",
  "download", // saves each URL under its base name
  "schedule",
  "project", // runs the project's code
  "run", // unknown effect; allow-always can grant the subcommand
  "interpret", // unknown effect; never grantable
  "config", // these three administer the host
  "install",
  "guard",
]);
export type ProgramEffect = z.infer<typeof ProgramEffect>;

const FLAG_LIST_PATTERN = /^[-+]\S+(?: [-+]\S+)*$/;
const FLAGS_HINT = 'Give flags with their dashes and one space between them, such as "-o --output".';
const FlagList = z.string().regex(FLAG_LIST_PATTERN, FLAGS_HINT);

const Behaviour = z.strictObject({
  /** The effect. Defaults to `run` for a program with `commands`, and otherwise to `nothing`. */
  does: ProgramEffect.optional(),
  /** The roles of the operands in order. The last one repeats. */
  operands: z.array(ArgumentRole).optional(),
  /** The role of the final operand, when there are several. */
  last: ArgumentRole.optional(),
  /** The default value of the repeating operand. */
  fallback: z.string().optional(),
  /** With piped input, the program reads standard input instead of `fallback`. */
  filters: z.boolean().optional(),
  /** Arguments with the role `read` may be directories, which are read recursively. */
  deep: z.boolean().optional(),
  /** A `deep` read does not descend into directories whose names start with a dot. */
  skipsHidden: z.boolean().optional(),
  /** The program irreversibly discards work, in addition to `does`. Attesting an operand does not authorize that. */
  discards: z.boolean().optional(),
  /** The program makes a change that cannot be undone or that grants access, in addition to `does`. */
  irreversible: Irreversibility.optional(),
  /** The `change` or `create` can be undone, and only the owner sees it, unless its arguments show otherwise. */
  undoable: UndoableKind.optional(),
  /** The `send` only saves a draft in the owner's account. */
  draft: z.boolean().optional(),
  /** Others can read the record that is changed, so any text or upload is also a send to that record. */
  publishes: z.boolean().optional(),
  /** A `send` with no destination goes to the repository that the working directory's git config names. */
  postsToRepository: z.boolean().optional(),
  /** The `send` approves a pull request, which an instruction to comment does not cover. */
  approves: z.boolean().optional(),
  /** What the `send` adds to its repository. */
  publication: Publication.optional(),
  /** The program sends its standard input only if an argument selects it. */
  ignoresInput: z.boolean().optional(),
  /** The program modifies in place the files that it reads. */
  edits: z.boolean().optional(),
  /** A required role. Without such an argument the program selects a file itself, which makes the call a run. */
  needs: ArgumentRole.optional(),
  /** Implicit arguments of every call, by role. */
  implies: z.partialRecord(ArgumentRole, z.array(z.string())).optional(),
  /** The output is whole `lines` of the input, substrings of it (`cuts`), the `paths` found, or `other`. */
  prints: z.enum(["lines", "cuts", "paths", "other"]).optional(),
  /** Standard input is an email message whose headers specify the recipients. */
  letter: z.boolean().optional(),
  /** The program also writes each edited file to its path with this suffix appended. */
  suffix: z.string().optional(),
  /** The kind of record that the program lists, creates or identifies by id, such as "tracker/issue". */
  records: z.string().optional(),
});
export type Behaviour = z.infer<typeof Behaviour>;

export const ProgramDescriptor = Behaviour.extend({
  /** Harmless flags that take no value, or take one only after `=`. */
  switches: FlagList.optional(),
  /** Flags that take a value, by the value's role. */
  flags: z.partialRecord(ArgumentRole, FlagList).optional(),
  /** Unlisted flags are harmless switches. Otherwise an unlisted flag makes the call a run. */
  anyFlag: z.boolean().optional(),
  /** The flags precede the subcommand, which does not inherit them. */
  flagsFirst: z.boolean().optional(),
  /** Some variants, such as those of macOS, parse every word after the first operand as an operand. */
  stopsAtOperand: z.boolean().optional(),
  /** File extensions, separated by spaces. A first operand that has one is a script, followed by its arguments. */
  scripts: z.string().optional(),
  /** The words after `--` are passed to another program, so they are still parsed as flags. */
  forwardsFlags: z.boolean().optional(),
  /** Overrides that apply when one of the key's flags is present. Later entries take precedence. */
  when: z
    .record(z.string(), Behaviour)
    .refine((variants) => Object.keys(variants).every((flags) => FLAG_LIST_PATTERN.test(flags)), FLAGS_HINT)
    .optional(),
  /** Selects a parser for arguments that do not follow GNU conventions. */
  syntax: z
    .enum([
      "find",
      "tar",
      "sed",
      "jq",
      "ps",
      "pairs",
      "words",
      "xargs",
      "git-config",
      "git-checkout",
      "git-refspecs",
      "git-remote",
      "gh-api",
      "lsof",
      "pandoc",
      "host",
      "openclaw", // the released name of `host`
    ])
    .optional(),
  /** Subcommands, by names separated with spaces. They inherit flags and `records`, and nothing else. */
  get commands(): z.ZodOptional<z.ZodRecord<z.ZodString, typeof ProgramDescriptor>> {
    return z.record(z.string(), ProgramDescriptor).optional();
  },
});
export type ProgramDescriptor = z.infer<typeof ProgramDescriptor>;

/** Descriptors by program name. */
export type ProgramTable = Readonly<Record<string, ProgramDescriptor>>;
