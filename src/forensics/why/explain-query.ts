import { posix } from "node:path";
import { distance } from "fastest-levenshtein";
import { getBaseName, isWithin, toAbsolutePath } from "../../common/paths.ts";
import type { Escaper } from "../../presentation/format.ts";
import { fileLabelTable, getAncestorLabels } from "../../projections/files.ts";
import { jobTable, UNRESOLVED_JOB_PREFIX } from "../../projections/jobs.ts";
import type { Table } from "../../projections/projection-store.ts";
import { sessionTable } from "../../projections/sessions.ts";
import type { LedgerSnapshot } from "../ledger-snapshot.ts";
import { explainEvent, explainJob, explainSession, listRecentJobRuns } from "./explain-entity.ts";
import { explainFile, isLabelled, listRecentFiles } from "./explain-file.ts";
import { explainValue } from "./explain-value.ts";
import { createQueryContext, type EntityKind, type Explanation, type QueryContext } from "./explanation.ts";

/** The caller's environment: text escaping and file access. */
export interface QueryOptions {
  readonly escapeText: Escaper;
  /** Relative paths are resolved against this directory first, then against the recorded workspace. */
  readonly cwd?: string;
  /** Returns `path` with symlinks resolved, or `undefined` if it does not exist. */
  getRealPath(path: string): string | undefined;
  readFileText(path: string): string | undefined;
}

export interface EntityMatch {
  readonly kind: EntityKind;
  readonly name: string;
}

/** A query that matches no entity, or several. The syntax `KIND:NAME` selects one of `near`. */
export interface UnresolvedQuery {
  readonly kind: "unknown" | "ambiguous";
  readonly name: string;
  readonly near: readonly EntityMatch[];
}

/** The number of names per table that are compared with a query that has no exact match. */
const MAX_COMPARED_NAMES = 5_000;
const MAX_LISTED_MATCHES = 8;
const MIN_SUBSTRING_QUERY_CHARS = 3;
/** A name is similar within this edit distance, or within `MAX_EDITS_PER_CHAR` of the query's length if that is more. */
const BASE_EDIT_DISTANCE = 2;
const MAX_EDITS_PER_CHAR = 0.25;
const KIND_PREFIX_PATTERN = /^(session|job|file|event|decision|value)[: ]\s*(.+)$/is;

function parseLineSuffix(name: string): [string, number | undefined] {
  const [, path, line] = /^(.+):(\d{1,9})$/s.exec(name) ?? [];
  return path ? [path, Number(line)] : [name, undefined];
}

function explainFileByName(
  context: QueryContext,
  name: string,
  { cwd, getRealPath }: QueryOptions,
): Explanation | undefined {
  const { home, workspace } = context.policy.hostEnvironment;
  const [pathText, line] = parseLineSuffix(name);
  const lexicalPaths = [cwd ?? workspace, workspace].map((directory) =>
    posix.normalize(toAbsolutePath(pathText, { home, cwd: directory })),
  );
  const realPaths = lexicalPaths.flatMap((path) => getRealPath(path) ?? []);
  let recentFiles: Set<string> | undefined;
  const path =
    [...realPaths, ...lexicalPaths].find((candidate) => isLabelled(context, candidate)) ??
    realPaths[0] ??
    lexicalPaths.find((candidate) => (recentFiles ??= listRecentFiles(context)).has(candidate)) ??
    // A cloned repository or an extracted archive has one label, on its root directory.
    lexicalPaths.find((candidate) =>
      getAncestorLabels(context.state, candidate).some(({ path }) => !isWithin(cwd ?? workspace, path)),
    );
  return path === undefined ? undefined : explainFile(context, path, line);
}

const EXPLAINER_BY_KIND: Readonly<
  Record<EntityKind, (context: QueryContext, name: string, options: QueryOptions) => Explanation | undefined>
> = { event: explainEvent, session: explainSession, job: explainJob, file: explainFileByName, value: explainValue };

function listKnownEntities(context: QueryContext): EntityMatch[] {
  const listKeys = (table: Table<unknown, never>): string[] =>
    Array.from(context.state.entries(table).take(MAX_COMPARED_NAMES), ([key]) => key);
  const toMatches = (kind: EntityKind, names: readonly string[]): EntityMatch[] =>
    [...new Set(names)].map((name) => ({ kind, name }));
  const recentJobIds = listRecentJobRuns(context).flatMap(({ from }) => from ?? []);
  return [
    ...toMatches("session", listKeys(sessionTable)),
    ...toMatches("job", [...listKeys(jobTable).filter((id) => !id.startsWith(UNRESOLVED_JOB_PREFIX)), ...recentJobIds]),
    ...toMatches("file", [...listKeys(fileLabelTable), ...listRecentFiles(context)]),
  ];
}

/** Matches `query` case-insensitively against the names of `entities`, by suffix and by edit distance. */
function matchEntityNames(
  entities: readonly EntityMatch[],
  query: string,
): { suffixMatches: EntityMatch[]; similarMatches: EntityMatch[] } {
  const lowerQuery = query.toLowerCase();
  const suffixMatches = entities.filter(({ kind, name }) => {
    const separator = kind === "file" ? "/" : ":";
    return `${separator}${name.toLowerCase()}`.endsWith(`${separator}${lowerQuery}`);
  });
  const computeDistance = ({ name }: EntityMatch): number => {
    const lowerName = name.toLowerCase();
    const suffixes = [lowerName, getBaseName(lowerName), lowerName.slice(lowerName.lastIndexOf(":") + 1)];
    return lowerQuery.length >= MIN_SUBSTRING_QUERY_CHARS && lowerName.includes(lowerQuery)
      ? 1
      : Math.min(...suffixes.map((suffix) => distance(suffix, lowerQuery)));
  };
  const similarMatches = entities
    .map((match) => ({ match, editDistance: computeDistance(match) }))
    .filter(({ editDistance }) => editDistance <= Math.max(BASE_EDIT_DISTANCE, lowerQuery.length * MAX_EDITS_PER_CHAR))
    .sort((a, b) => a.editDistance - b.editDistance);
  return { suffixMatches, similarMatches: similarMatches.map(({ match }) => match) };
}

/** Resolves `query` to a session key, by exact match or unique suffix. */
export function resolveSessionName({ state }: LedgerSnapshot, query: string): string | UnresolvedQuery {
  if (state.get(sessionTable, query)) return query;
  const entities = Array.from(
    state.entries(sessionTable).take(MAX_COMPARED_NAMES),
    ([name]): EntityMatch => ({ kind: "session", name }),
  );
  const { suffixMatches, similarMatches } = matchEntityNames(entities, query);
  return suffixMatches.length === 1 && suffixMatches[0]
    ? suffixMatches[0].name
    : createUnresolvedQuery(query, suffixMatches, similarMatches);
}

function createUnresolvedQuery(
  name: string,
  matches: readonly EntityMatch[],
  similarMatches: readonly EntityMatch[],
): UnresolvedQuery {
  const near = (matches.length > 0 ? matches : similarMatches)
    .slice(0, MAX_LISTED_MATCHES)
    .map(({ kind, name }) => ({ kind, name }));
  return { kind: matches.length > 1 ? "ambiguous" : "unknown", name, near };
}

interface ParsedQuery {
  readonly name: string;
  /** The entity kind in a `KIND:NAME` query. */
  readonly kindFilter?: string;
}

/** A query that is itself a session key is not split, even if it starts with a kind. */
function parseQuery({ state }: QueryContext, query: string): ParsedQuery {
  const [, prefix, name = ""] = KIND_PREFIX_PATTERN.exec(query) ?? [];
  if (!prefix || state.get(sessionTable, query)) return { name: query };
  return { name, kindFilter: prefix.toLowerCase().replace("decision", "event") };
}

/** Resolves `name` as an event, a session or a job; failing that, as a session key suffix, a file, and then a value. */
function explainDirectMatch(
  context: QueryContext,
  { name, kindFilter }: ParsedQuery,
  options: QueryOptions,
): Explanation | UnresolvedQuery | undefined {
  const isKindIncluded = (kind: EntityKind): boolean => !kindFilter || kind === kindFilter;
  const explainAs = (kind: EntityKind): Explanation | undefined =>
    isKindIncluded(kind) ? EXPLAINER_BY_KIND[kind](context, name, options) : undefined;
  const exactKinds = ["event", "session", "job"] as const;
  const exactMatches = exactKinds.flatMap((kind) => explainAs(kind) ?? []);
  if (exactMatches.length > 1)
    return createUnresolvedQuery(
      name,
      exactMatches.map(({ kind }) => ({ kind: kind === "decision" ? "event" : kind, name })),
      [],
    );
  if (exactMatches[0]) return exactMatches[0];
  const sessionKey = isKindIncluded("session") && resolveSessionName(context, name);
  if (typeof sessionKey === "string") return explainSession(context, sessionKey);
  return explainAs("file") ?? explainAs("value");
}

/** Explains the only entity whose name ends in `name`. Otherwise returns the candidates. */
function explainSuffixMatch(
  context: QueryContext,
  { name, kindFilter }: ParsedQuery,
  options: QueryOptions,
): Explanation | UnresolvedQuery {
  const [pathText, line] = parseLineSuffix(name);
  const entities = listKnownEntities(context).filter(({ kind }) => !kindFilter || kind === kindFilter);
  const { suffixMatches, similarMatches } = matchEntityNames(entities, /[./]/.test(pathText) ? pathText : name);
  const [match] = suffixMatches;
  if (suffixMatches.length !== 1 || !match) return createUnresolvedQuery(name, suffixMatches, similarMatches);
  const explanation =
    match.kind === "file"
      ? explainFile(context, match.name, line)
      : EXPLAINER_BY_KIND[match.kind](context, match.name, options);
  return explanation ?? createUnresolvedQuery(name, [], similarMatches);
}

/** Explains a session, a job, a file or `file:line`, an event seq, or a value. It never scans the whole log. */
export function explainQuery(
  snapshot: LedgerSnapshot,
  query: string,
  options: QueryOptions,
): Explanation | UnresolvedQuery {
  const context = createQueryContext(snapshot, options.escapeText, options.readFileText);
  const parsedQuery = parseQuery(context, query.trim());
  return explainDirectMatch(context, parsedQuery, options) ?? explainSuffixMatch(context, parsedQuery, options);
}

export function isUnresolved(result: Explanation | UnresolvedQuery): result is UnresolvedQuery {
  return "near" in result;
}
