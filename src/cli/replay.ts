import { readFileSync } from "node:fs";
import type { Preset } from "../events/event.ts";
import { type CandidatePolicy, parsePolicyFile } from "../forensics/replay/candidate-policy.ts";
import { type ReplayResult, replayLedger, type VerdictChange } from "../forensics/replay/replay.ts";
import { formatTimestamp } from "../forensics/time.ts";
import { getRuleReason } from "../policy/rules/index.ts";
import { styleBold, styleDim, styleVerdict } from "../presentation/ansi.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { formatCount, VERDICT_LABELS } from "../presentation/event-formatter.ts";
import { UsageError } from "./action.ts";
import { getCliHost } from "./host.ts";
import { type ReadOptions, withLedger } from "./ledger-access.ts";
import { printJson, printLines, withProgress } from "./terminal.ts";

export interface CandidatePolicyOptions {
  readonly preset?: Preset;
  readonly policy?: string;
}

const MAX_EXAMPLES_PER_RULE = 5;

function readPolicyFile(file: string): string {
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    throw new UsageError(`Cannot read the policy in ${file}: ${(error as Error).message}`, { cause: error });
  }
}

export function loadCandidatePolicy({ preset, policy }: CandidatePolicyOptions): CandidatePolicy | undefined {
  if (preset === undefined && policy === undefined) return undefined;
  return {
    preset,
    config: policy === undefined ? undefined : parsePolicyFile(readPolicyFile(policy), policy, getCliHost().profile),
  };
}

function formatChanges(changes: readonly VerdictChange[], limit: number): string[] {
  const lines = changes
    .slice(0, limit)
    .map(
      ({ decision, at, session, does, was }) =>
        `  ${styleDim(`#${decision}  ${formatTimestamp(at)}`)}  ${escapeControlCharacters(session)}  ${escapeControlCharacters(does)} ${styleDim(`(was ${VERDICT_LABELS[was]})`)}`,
    );
  return changes.length > limit ? [...lines, `  and ${changes.length - limit} more; --all lists them`] : lines;
}

/** A newly allowed call is grouped by the rule that originally asked about or blocked it. */
const getGroupingRule = ({ now, rule, wasRule }: VerdictChange): string => (now === "allow" ? wasRule : rule);

function formatReplay(
  { calls, changed, unknown, days, promptsPerDay }: ReplayResult,
  isOriginalPolicy: boolean,
  limit: number,
): string[] {
  const deniedChanges = changed.filter((change) => change.denied);
  const warning = `${formatCount(deniedChanges.length, "call")} that you denied would now pass:`;
  const groups = (["allow", "ask", "block"] as const).flatMap((verdict) =>
    [
      ...Map.groupBy(
        changed.filter(({ now, denied }) => now === verdict && !denied),
        getGroupingRule,
      ),
    ]
      .sort(([, a], [, b]) => b.length - a.length)
      .flatMap(([rule, changes]) => [
        "",
        `${styleVerdict(verdict, `Newly ${VERDICT_LABELS[verdict]}`)}, ${formatCount(changes.length, "call")}: ${escapeControlCharacters(`${rule} (${getRuleReason(rule)})`)}`,
        ...formatChanges(changes, limit),
      ]),
  );
  const differenceText = changed.length === 0 ? "no difference" : formatCount(changed.length, "difference");
  const upgradedCount = changed.filter(({ upgraded }) => upgraded).length;
  return [
    ...(deniedChanges.length > 0
      ? [styleBold(styleVerdict("block", warning)), ...formatChanges(deniedChanges, deniedChanges.length), ""]
      : []),
    styleBold(
      `Replayed ${formatCount(calls, "call")} under ${isOriginalPolicy ? "the policy of their time" : "that policy"}: ${differenceText}.`,
    ),
    ...(upgradedCount > 0 ? [`${formatCount(upgradedCount, "call")} changed with an upgrade of the rules.`] : []),
    ...(isOriginalPolicy
      ? []
      : [`Prompts per day: ${promptsPerDay.was} → ${promptsPerDay.now}, over ${formatCount(days, "day")}.`]),
    ...groups,
    ...unknown.flatMap(({ reason, count, decisions: [firstSeq] }) => [
      "",
      `Unknown, ${formatCount(count, "call")} from #${firstSeq} on: ${reason}.`,
    ]),
  ];
}

export async function runReplay(
  options: ReadOptions & CandidatePolicyOptions & { readonly all?: boolean },
): Promise<number> {
  const candidatePolicy = loadCandidatePolicy(options);
  const result = await withLedger(options, (ledger) => {
    // A replay reads no saved projection, so it needs no snapshot.
    ledger.releaseSnapshot();
    return withProgress("Replaying", (onProgress) =>
      replayLedger({ ledger, profile: getCliHost().profile }, candidatePolicy, onProgress),
    );
  });
  const limit = options.all ? Number.POSITIVE_INFINITY : MAX_EXAMPLES_PER_RULE;
  await (options.json ? printJson(result) : printLines(formatReplay(result, !candidatePolicy, limit)));
  return !candidatePolicy && result.changed.some(({ upgraded }) => !upgraded) ? 1 : 0;
}
