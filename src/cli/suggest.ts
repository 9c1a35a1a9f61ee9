import type { LedgerSnapshot } from "../forensics/ledger-snapshot.ts";
import { computeSuggestions, type Suggestion, type Suggestions } from "../forensics/suggest/suggest.ts";
import { styleBold } from "../presentation/ansi.ts";
import { escapeControlCharacters } from "../presentation/escape.ts";
import { formatCount } from "../presentation/event-formatter.ts";
import { formatScope } from "../presentation/format.ts";
import { getJobName } from "../presentation/job-names.ts";
import { toSafeJson } from "../presentation/json.ts";
import { escapeLookalikes } from "../presentation/lookalikes.ts";
import { getCliHost } from "./host.ts";
import { type ReadOptions, withSnapshot } from "./ledger-access.ts";
import { printJson, printLines, withProgress } from "./terminal.ts";

function formatSuggestion(snapshot: LedgerSnapshot, { id, grant, saved, approved }: Suggestion): string {
  const scopeText = escapeControlCharacters(formatScope(grant, escapeLookalikes, getJobName(snapshot, grant.job)));
  const savedText = formatCount(saved, grant.job === undefined ? "prompt" : "stop");
  return `  ${id}  ${scopeText}: saves ${savedText}${approved > 0 ? `; you approved ${approved}` : ""}`;
}

function formatSuggestions(snapshot: LedgerSnapshot, { prompts, saved, suggestions, config }: Suggestions): string[] {
  const heading = `Today's policy raises ${formatCount(prompts, "prompt")} over this ledger.`;
  if (suggestions.length === 0)
    return [`${heading} None recurs for something that you named or approved, and that could safely be allowed.`];
  const configLines = [
    "The config can hold the destinations and credentials instead, but a trusted destination may be sent private text.",
    `In ${getCliHost().profile.config.entryPath.join(".")}.config:`,
    `  ${toSafeJson(config)}`,
  ];
  return [
    styleBold(`${heading} These grants would have saved ${saved}:`),
    ...suggestions.map((suggestion) => formatSuggestion(snapshot, suggestion)),
    "",
    "To accept one, send `/guard suggest accept ID` in chat.",
    ...(suggestions.some(({ key }) => key !== "grants") ? configLines : []),
  ];
}

export function runSuggest(options: ReadOptions): Promise<void> {
  return withSnapshot(options, async (snapshot) => {
    const suggestions = await withProgress("Replaying", (onProgress) => computeSuggestions(snapshot, onProgress));
    await (options.json ? printJson(suggestions) : printLines(formatSuggestions(snapshot, suggestions)));
  });
}
