import type { Clause } from "./clauses.ts";
import { flattenTokens, omitBody, selectDirectObjects, splitPhrases } from "./phrases.ts";
import { hasAnyRole, hasRole, isWord, type Token } from "./tokens.ts";
import type { Value } from "./values.ts";

export const PUSH_REQUEST: Value = ["topic", "git push"];
export const PULL_REQUEST: Value = ["topic", "pull request"];
export const RELEASE_REQUEST: Value = ["topic", "release"];
/** The message says in which repository or directory to work. */
export const ANY_REPOSITORY: Value = ["topic", "repository"];

const VERSION_PATTERN = /^v?(\d{1,3}\.\d{1,3}\.\d{1,3})$/;
/** The objects of a push. They are the same in most languages. */
const GIT_NOUN_PATTERN = /^(?:changes?|commits?|branch|code|fix|everything|up|github|remote|origin|repo|repository)$/;
const MAX_REMARK_TOKENS = 2;

/** The request for a new record in `service`, as in "make a list in Notion". */
export function getServiceRequest(service: string): Value {
  return ["topic", `new record in ${service}`];
}

/** Whether `clause` has a name such as `acme/shop` or `~/code/shop` as its container. */
export function namesRepository({ tokens }: Clause): boolean {
  return omitBody(tokens).some(
    ({ literal, source }, index) =>
      literal?.type === "identifier" &&
      !VERSION_PATTERN.test(source) &&
      hasRole(tokens[index - 1], "in") &&
      (tokens[index - 1]?.text !== "into" || /^[~/]/.test(source)),
  );
}

/** Whether `clause` is a push with no object other than the current changes, unlike "push the meeting to Friday". */
function isGitPush({ tokens, verb }: Clause): boolean {
  if (!verb || !hasRole(tokens[verb.index], "push")) return false;
  const isExpected = (token: Token, index: number): boolean =>
    index === verb.index ||
    GIT_NOUN_PATTERN.test(token.text) ||
    token.text === "to" ||
    hasAnyRole(token, ["anaphor", "determiner", "request", "object", "suffix", "pullRequest"]) ||
    (index < verb.index && hasRole(token, "preamble"));
  return tokens.every((token, index) => !token.literal && (!isWord(token) || isExpected(token, index)));
}

function listObjectWords(clause: Clause): Token[] {
  return flattenTokens(selectDirectObjects(splitPhrases(clause))).filter(
    (token) => token.literal || (isWord(token) && !hasAnyRole(token, ["determiner", "preamble"])),
  );
}

function hasVerbRole({ tokens, verb }: Clause, role: "creation" | "release"): boolean {
  return hasRole(tokens[verb?.index ?? -1], role);
}

/** Whether `clause` has more than an object and the current repository: "in Jira", "to Ana", "from the changelog". */
function hasOtherComplement(clause: Clause): boolean {
  const isName = (token: Token): boolean =>
    Boolean(token.literal) ||
    (isWord(token) && !GIT_NOUN_PATTERN.test(token.text) && !hasAnyRole(token, ["anaphor", "determiner"]));
  return splitPhrases(clause).some(({ markers, tokens }) => markers.length > 0 && tokens.some(isName));
}

/** A release needs its commit and its tag pushed. Its tag may have the prefix `v`. */
function listReleaseRequests(objects: readonly Token[]): Value[] {
  const [object, otherObject] = objects.filter(({ text }) => !/^(?:new|patch|minor|major)$/.test(text));
  const version = VERSION_PATTERN.exec(object?.source ?? "")?.[1];
  if (otherObject || !(version || object?.text === "release")) return [];
  const tags = version ? [version, `v${version}`] : [];
  return [PUSH_REQUEST, RELEASE_REQUEST, ...tags.map((tag): Value => ["token", tag])];
}

function listRepositoryRequests(clause: Clause): Value[] {
  const isPullRequest = (token: Token): boolean => hasRole(token, "pullRequest");
  if (isGitPush(clause)) return clause.tokens.some(isPullRequest) ? [PUSH_REQUEST, PULL_REQUEST] : [PUSH_REQUEST];
  if (hasOtherComplement(clause)) return [];
  const objects = listObjectWords(clause);
  if (hasVerbRole(clause, "release")) return listReleaseRequests(objects);
  // "Make the PR shorter" and "submit PR 12" open none.
  return hasVerbRole(clause, "creation") && objects.length === 1 && objects.every(isPullRequest) ? [PULL_REQUEST] : [];
}

function listServiceRequests(clause: Clause): Value[] {
  const services = clause.tokens.filter((_, index) => hasRole(clause.tokens[index - 1], "in", clause.verb?.languages));
  return hasVerbRole(clause, "creation") ? services.map(({ text }) => getServiceRequest(text)) : [];
}

/** Whether `clause` may defer or delegate the clauses beside it: "wait for my ok", "remind me to commit", "tell Ana to". */
function mayQualifyOthers({ mood, tokens, verb }: Clause): boolean {
  if (mood !== "instruction")
    return mood !== "statement" || tokens.length > MAX_REMARK_TOKENS || hasRole(tokens[0], "conditional");
  const startsInfinitive = (token: Token, index: number): boolean =>
    hasRole(token, "to", verb?.languages) &&
    !/^(?:github|origin)$/.test(tokens[index + 1]?.text ?? "") &&
    !hasRole(tokens[index + 1], "anaphor");
  return (
    verb?.roles.has("tell") === true ||
    tokens.some((token, index) => hasRole(token, "conditional") || startsInfinitive(token, index))
  );
}

/** What `clauses` ask to create without giving its destination: a publication in the current repository, or a document. */
export function listPublications(clauses: readonly Clause[]): Value[] {
  if (clauses.some(mayQualifyOthers)) return [];
  return clauses
    .filter(({ mood }) => mood === "instruction")
    .flatMap((clause) => [...listRepositoryRequests(clause), ...listServiceRequests(clause)]);
}
