import { realpathSync } from "node:fs";
import { readTextFile } from "../analysis/file-queries.ts";
import { NODE_FILE_SYSTEM } from "../analysis/file-system.ts";
import type { LedgerSnapshot } from "../forensics/ledger-snapshot.ts";
import { explainQuery, isUnresolved, type UnresolvedQuery } from "../forensics/why/explain-query.ts";
import type { Explanation } from "../forensics/why/explanation.ts";
import { formatExplanation } from "../forensics/why/format-explanation.ts";
import { TERMINAL_STYLE } from "../forensics/why/terminal-style.ts";
import { lastNonAllowTable } from "../projections/indexes.ts";
import { type ReadOptions, withSnapshot } from "./ledger-access.ts";
import { printJson, printLines } from "./terminal.ts";

function findRealPath(path: string): string | undefined {
  try {
    return realpathSync.native(path).replaceAll("\\", "/");
  } catch {
    // The query need not be a path, so ENOENT, ENAMETOOLONG and similar errors are expected.
    return undefined;
  }
}

export function runQuery(snapshot: LedgerSnapshot, query: string): Explanation | UnresolvedQuery {
  const cwd = process.cwd().replaceAll("\\", "/");
  return explainQuery(snapshot, query, {
    escapeText: String,
    cwd,
    getRealPath: findRealPath,
    readFileText: (path) => readTextFile(NODE_FILE_SYSTEM, path),
  });
}

export function runWhy(query: string | undefined, options: ReadOptions): Promise<number> {
  return withSnapshot(options, async (snapshot) => {
    const lastSeq = snapshot.state.get(lastNonAllowTable, "");
    if (query === undefined && lastSeq === undefined) {
      await (options.json ? printJson(null) : printLines(["Nothing has been asked about or blocked yet."]));
      return 0;
    }
    const result = runQuery(snapshot, query ?? `event:${lastSeq}`);
    if (options.json) await printJson(result);
    else if (isUnresolved(result)) console.error(formatExplanation(result, TERMINAL_STYLE).join("\n"));
    else await printLines(formatExplanation(result, TERMINAL_STYLE));
    return isUnresolved(result) ? 1 : 0;
  });
}
