import { readTextFile, resolveHostPath } from "../analysis/file-queries.ts";
import { createChatStyle } from "../forensics/why/chat-style.ts";
import { explainQuery } from "../forensics/why/explain-query.ts";
import { formatExplanation } from "../forensics/why/format-explanation.ts";
import { lastNonAllowTable } from "../projections/indexes.ts";
import { getLatestRun } from "../projections/runs.ts";
import type { CommandContext, Subcommand } from "./subcommand.ts";

const CURRENT_SESSION_PATTERN = /^(?:this )?session$/i;
const QUOTED_TEXT_PATTERN = /^[`"'“‘](.*)[`"'”’]$/;

function executeWhy(context: CommandContext): string {
  const { command, argument, at, state, fileSystem } = context;
  const lastSeq = state.get(lastNonAllowTable, command.session) ?? state.get(lastNonAllowTable, "");
  if (!argument && lastSeq === undefined) return "Nothing has been asked about or blocked yet.";
  const query = CURRENT_SESSION_PATTERN.test(argument)
    ? `session:${command.session}`
    : argument.replace(QUOTED_TEXT_PATTERN, "$1") || `event:${lastSeq}`;
  const style = createChatStyle(at);
  const result = explainQuery(context, query, {
    escapeText: style.escapeText,
    cwd: getLatestRun(state, command.session)?.workspace,
    getRealPath: (path) => {
      const realPath = resolveHostPath(fileSystem, path);
      return fileSystem.lstat(realPath) ? realPath : undefined;
    },
    readFileText: (path) => readTextFile(fileSystem, path),
  });
  return formatExplanation(result, style).join("\n");
}

export const WHY_SUBCOMMANDS: Record<string, Subcommand> = {
  why: {
    usage: "why [THING]",
    description: "explain the last prompt or block, or a session, file, job, decision or address",
    execute: executeWhy,
  },
};
