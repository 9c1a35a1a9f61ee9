import { z } from "zod";
import { ProgramDescriptor } from "../actions/shell/descriptor.ts";
import { ToolDescriptor } from "../actions/tools/descriptor.ts";
import { Mode, Preset } from "../events/event.ts";
import { parseDestinationEntry } from "./entries/destinations.ts";
import { EntryError, type EntryParser, splitEntry } from "./entries/entry.ts";
import { parseCredentialHost } from "./entries/hosts.ts";
import {
  parseMemberId,
  parseProgramEntry,
  parseSourceEntry,
  parseToolEntry,
  parseVariableName,
} from "./entries/names.ts";
import { parsePermittedPath, parseRestrictedPath } from "./entries/paths.ts";

function defineChoice<Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice> {
  const error = `must be one of ${choices.join(", ")}`;
  return z
    .string({ error })
    .normalize("NFKC")
    .trim()
    .toLowerCase()
    .pipe(z.enum(choices as [Choice], { error }));
}

/** Compiling a pattern takes quadratic time. */
const MAX_ENTRY_CHARS = 1_000;

function defineStringList(itemDescription: string, example: string): z.ZodDefault<z.ZodArray<z.ZodString>> {
  const error = `must be a list of ${itemDescription}, such as ["${example}"]`;
  const formatListError = ({ input }: { input?: unknown }): string =>
    typeof input === "string" && input.trim()
      ? `${quoteEntry(input)} must be a list of ${itemDescription}; write [${splitEntry(input).map(quoteEntry).join(", ")}]`
      : error;
  const maxLengthOptions = { error: `must have at most ${MAX_ENTRY_CHARS} characters`, abort: true };
  const Entry = z.string({ error }).trim().min(1, { error }).max(MAX_ENTRY_CHARS, maxLengthOptions);
  return z.array(Entry, { error: formatListError }).default([]);
}

/** An error reaches the model and the log, so it omits the password of a URL. */
function quoteEntry(entry: string): string {
  return JSON.stringify(entry.replace(/(?<=\/\/[^/:]*:)[^/]*(?=@)/, "…"));
}

const MAX_REPORTED_ISSUES = 5;
const RETENTION_DAYS_HINT = "must be a whole number of days, or 0 to keep all evidence";

const CREDENTIAL_HOSTS_HINT = 'must map variable names to host names, such as {"API_TOKEN": ["api.corp.example"]}';

/** The structure of a config. A `policy` event has it, even if its release accepted entries that are now errors. */
const StoredConfig = z.strictObject({
  mode: defineChoice(Mode.options).default("enforce"),
  preset: defineChoice(Preset.options).default("balanced"),
  trustedSources: defineStringList("hosts, tools or programs", "wiki.corp.example"),
  trustedDestinations: defineStringList("addresses or hosts", "*@corp.example"),
  privatePaths: defineStringList("paths or patterns", "/opt/books/**"),
  credentialPaths: defineStringList("paths or patterns", "~/keys/**"),
  protectedPaths: defineStringList("paths or patterns", "~/deploy/**"),
  sandbox: defineChoice(["auto", "off"]).default("auto"),
  credentialHosts: z
    .record(z.string(), defineStringList("hosts", "api.corp.example"), { error: CREDENTIAL_HOSTS_HINT })
    .default({}),
  members: z
    .record(
      z.string(),
      z.strictObject({
        tools: defineStringList("tools", "home__set_light"),
        programs: defineStringList("programs", "openhue"),
        paths: defineStringList("paths or patterns", "lists/**"),
      }),
      {
        error:
          'must map sender ids, each with its channel, to what they may use, such as {"telegram:2002": {"paths": ["lists/**"]}}',
      },
    )
    .default({}),
  tools: z.record(z.string(), ToolDescriptor).default({}),
  programs: z.record(z.string(), ProgramDescriptor).default({}),
  retentionDays: z.int({ error: RETENTION_DAYS_HINT }).min(0, { error: RETENTION_DAYS_HINT }).default(90),
});
export type Config = z.infer<typeof StoredConfig>;

/** Replaces each entry of `config` by its patterns, and adds an issue for each entry that has none. */
function parseEntries(config: Config, context: z.RefinementCtx): void {
  const parseEntry = (entry: string, parse: EntryParser, path: PropertyKey[]): string[] => {
    try {
      return parse(entry);
    } catch (error) {
      if (!(error instanceof EntryError)) throw error;
      context.addIssue({ code: "custom", path, message: `${quoteEntry(entry)} ${error.message}` });
      return [];
    }
  };
  const parseList = (entries: readonly string[], parse: EntryParser, ...path: string[]): string[] => [
    ...new Set(entries.flatMap((entry, index) => parseEntry(entry, parse, [...path, index]))),
  ];
  config.trustedSources = parseList(config.trustedSources, parseSourceEntry, "trustedSources");
  config.trustedDestinations = parseList(config.trustedDestinations, parseDestinationEntry, "trustedDestinations");
  for (const key of ["privatePaths", "credentialPaths", "protectedPaths"] as const)
    config[key] = parseList(config[key], parseRestrictedPath, key);

  // Two spellings of one key share its entries.
  const hostsByVariable = new Map<string, string[]>();
  for (const [key, hosts] of Object.entries(config.credentialHosts)) {
    const [name = key] = parseEntry(key, parseVariableName, ["credentialHosts"]);
    hostsByVariable.getOrInsert(name, []).push(...parseList(hosts, parseCredentialHost, "credentialHosts", key));
  }
  config.credentialHosts = Object.fromEntries(hostsByVariable);
  const members = new Map<string, Config["members"][string]>();
  for (const [key, { tools, programs, paths }] of Object.entries(config.members)) {
    const [id = key] = parseEntry(key, parseMemberId, ["members"]);
    const member = members.getOrInsert(
      id.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
      { tools: [], programs: [], paths: [] },
    );
    member.tools.push(...parseList(tools, parseToolEntry, "members", key, "tools"));
    member.programs.push(...parseList(programs, parseProgramEntry, "members", key, "programs"));
    member.paths.push(...parseList(paths, parsePermittedPath, "members", key, "paths"));
  }
  config.members = Object.fromEntries(members);
}

export const Config: typeof StoredConfig = StoredConfig.superRefine(parseEntries);

export class ConfigError extends Error {
  override name = "ConfigError";
}

function formatIssue(issue: z.core.$ZodIssue): string {
  if (issue.path.length > 0) return `${z.core.toDotPath(issue.path)}: ${issue.message}`;
  if (issue.code !== "unrecognized_keys") return "it must be an object";
  return `${issue.keys.join(", ")}: no such key; the keys are ${Object.keys(Config.shape).join(", ")}`;
}

export function parseConfig(input: unknown): Config {
  return parseWithSchema(Config, input);
}

/** Parses the config of a `policy` event. Its entries mean what they meant to the release that stored it. */
export function parseStoredConfig(input: unknown): Config {
  return parseWithSchema(StoredConfig, input);
}

function parseWithSchema(schema: typeof StoredConfig, input: unknown): Config {
  const parsed = schema.safeParse(input ?? {});
  if (parsed.success) return parsed.data;
  throw new ConfigError(
    `The provenance-guard config is wrong. ${parsed.error.issues.slice(0, MAX_REPORTED_ISSUES).map(formatIssue).join(". ")}.`,
    { cause: parsed.error },
  );
}
