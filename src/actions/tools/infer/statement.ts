import { joinAlternatives } from "../../../evidence/patterns.ts";

/** Database statements that no search phrase resembles. */
const STATEMENT_PATTERNS = {
  /** `INSERT INTO t` */
  insert: /\binsert\s+into\b/,
  /** `UPDATE t SET a = 1` */
  update: /\bupdate\s+\S+\s+set\b/,
  /** `DROP TABLE t` */
  definition: /\b(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user|role|function)\b/,
  /** `DELETE FROM t` */
  delete: /^\s*delete\s+from\s/,
  /** `mutation Wipe { wipe }` */
  graphqlMutation: /^\s*mutation\b[\s\w]{0,80}[({]/,
  /** `SELECT a FROM t` */
  select: /^\s*select\s.{1,500}\sfrom\s/,
};
const STATEMENT_PATTERN = new RegExp(joinAlternatives(STATEMENT_PATTERNS), "is");

const SQL_QUERY_PATTERN = /^[\s(]*(?:select|with|show|describe|desc|explain|values|match)\b/i;
const GRAPHQL_QUERY_PATTERN = /^\s*(?:query\b|\{)/;
const MUTATING_KEYWORD_PATTERN =
  /\b(?:insert|update|delete|drop|alter|create|truncate|merge|into|call|exec|execute|copy|grant|revoke|attach|pragma|set|remove|load|shutdown)\b|;\s*\S|\/\*/i;

/**
 * Side-effect-free functions, and keywords that may precede a parenthesis. Any other function may write, read a file or
 * connect.
 */
const PURE_SQL_NAMES = new Set(
  `select from where and or not in on as by join using over filter exists any all values when then else having union
  between like distinct with match count sum avg min max abs round floor ceil coalesce nullif ifnull cast lower upper
  length trim substr substring concat replace now date time datetime year month day extract strftime date_trunc
  date_part datediff to_char row_number rank dense_rank lag lead string_agg array_agg group_concat greatest least`.split(
    /\s+/,
  ),
);

const MAX_LOOKBEHIND_CHARS = 64;

export function isStatement(text: string): boolean {
  return STATEMENT_PATTERN.test(text);
}

/**
 * Whether `statement`, in SQL or GraphQL, is certainly read-only. String literals are not skipped, because dialects
 * delimit them differently.
 */
export function isReadOnlyQuery(statement: string): boolean {
  if (GRAPHQL_QUERY_PATTERN.test(statement))
    return !/\b(?:mutation|subscription)\b|\$(?:out|merge|where)\b/.test(statement);
  if (!SQL_QUERY_PATTERN.test(statement) || MUTATING_KEYWORD_PATTERN.test(statement)) return false;
  const textsBeforeParentheses = statement.split("(").slice(0, -1);
  return textsBeforeParentheses.every((precedingText) => {
    const tail = precedingText.trimEnd().slice(-MAX_LOOKBEHIND_CHARS);
    if (/["`\]]$|(?:--|#)[^\n]*$/.test(tail)) return false;
    const functionName = /[\w.]*$/.exec(tail)?.[0] ?? "";
    return !functionName || PURE_SQL_NAMES.has(functionName.toLowerCase());
  });
}
