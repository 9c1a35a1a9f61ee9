import { formatScope } from "../../presentation/format.ts";
import { getJobName } from "../../presentation/job-names.ts";
import { listLabelledDescendants } from "../../projections/files.ts";
import { grantTable, isGrantActive } from "../../projections/grants.ts";
import { explainFile } from "../why/explain-file.ts";
import type { QueryContext } from "../why/explanation.ts";
import type { ActiveGrant, TaintedMemory } from "./report-data.ts";

/** Lists the untrusted content of the memory and instruction files in `workspaces`. */
export function listTaintedMemory(context: QueryContext, workspaces: ReadonlySet<string>): TaintedMemory[] {
  const { state, policy, formatter } = context;
  const { paths } = policy;
  const memoryPaths = workspaces.values().flatMap((workspace) =>
    listLabelledDescendants(state, workspace)
      .map(([path]) => path)
      .filter(
        (path) =>
          paths.classifyReadPath(path, workspace) === "memory" ||
          paths.classifyWritePath(path, workspace) === "instructions",
      ),
  );
  return [...new Set(memoryPaths)].flatMap((path) =>
    Array.from(Map.groupBy(explainFile(context, path).chains, ({ lines }) => String(lines)).values(), (chains) => ({
      path: formatter.escapeText(path),
      lineNumbers: chains[0]?.lines,
      sources: [...new Set(chains.map(({ source }) => source))],
    })),
  );
}

/** Lists the grants that are active at time `at`, newest first. */
export function listGrants(context: QueryContext, at: number): ActiveGrant[] {
  return Array.from(context.state.entries(grantTable), ([, grant]) => grant)
    .filter((grant) => isGrantActive(grant, at))
    .sort((a, b) => b.seq - a.seq)
    .map(({ seq, scope, until }) => ({
      seq,
      description: formatScope(scope, context.formatter.escapeText, getJobName(context, scope.job)),
      until,
    }));
}
