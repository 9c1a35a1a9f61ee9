import type { AnalyzedEvent } from "../analysis/analyzed-event.ts";
import { getRealPath, readTextFile } from "../analysis/file-queries.ts";
import { computeContentFingerprint } from "../analysis/read-attribution.ts";
import { isWithin, toAbsolutePath } from "../common/paths.ts";
import { computeLineFingerprint, splitTrimmedLines } from "../evidence/lines.ts";
import { toCodeSpan } from "../presentation/escape.ts";
import { formatAge, formatSource } from "../presentation/format.ts";
import { type FileLabels, fileLabelTable, getAncestorLabels, listLabelledDescendants } from "../projections/files.ts";
import type { Labels } from "../projections/labels.ts";
import { getLatestRun } from "../projections/runs.ts";
import { listSessionSources } from "../provenance/session-sources.ts";
import { type CommandContext, formatBullets, MAX_PATH_CHARS, type Subcommand } from "./subcommand.ts";

const MAX_LISTED_FILES = 200;
const MAX_LINE_CHARS = 140;

function getSessionWorkspace(context: CommandContext): string {
  const { effectivePolicy, command } = context;
  return getLatestRun(context.state, command.session)?.workspace ?? effectivePolicy.policy.hostEnvironment.workspace;
}

function formatSources(context: CommandContext, labels: Labels): string[] {
  const { effectivePolicy, at } = context;
  const readEvent = (seq: number): ReturnType<typeof context.ledger.readEvent> => context.ledger.readEvent(seq);
  const lines = labels
    .filter((label) => effectivePolicy.policy.isUntrustedOrigin(label))
    .map(
      ({ trail: [sourceSeq = 0] }) =>
        `${formatSource(readEvent(sourceSeq), readEvent, toCodeSpan)}, ${formatAge(at - (readEvent(sourceSeq)?.at ?? at))}`,
    );
  return [...new Set(lines)];
}

/** Lists the current untrusted lines of `labelledFiles`. A file with a whole-file label is listed once. */
function formatLabelledLines(
  context: CommandContext,
  labelledFiles: readonly (readonly [string, FileLabels])[],
): string[] {
  const { effectivePolicy } = context;
  const workspace = getSessionWorkspace(context);
  return labelledFiles.slice(0, MAX_LISTED_FILES).flatMap(([path, file]) => {
    const untrustedWrites = file.writeLabels.filter(({ labels }) =>
      labels.some((label) => effectivePolicy.policy.isUntrustedOrigin(label)),
    );
    const displayPath = isWithin(path, workspace) && path !== workspace ? path.slice(workspace.length + 1) : path;
    if (untrustedWrites.some(({ lines }) => !lines?.length))
      return context.fileSystem.lstat(path) ? [`all of ${toCodeSpan(displayPath)}`] : [];
    const lineFingerprints = new Set(untrustedWrites.flatMap(({ lines }) => lines ?? []));
    return splitTrimmedLines(readTextFile(context.fileSystem, path) ?? "").flatMap((line, index) =>
      lineFingerprints.has(computeLineFingerprint(context.ledger.key, line))
        ? [`${toCodeSpan(`${displayPath}:${index + 1}`)} ${toCodeSpan(line, MAX_LINE_CHARS)}`]
        : [],
    );
  });
}

/** Lists the labelled lines in memory and instruction files, which taint each session that loads them. */
function formatMemoryLines(context: CommandContext): string[] {
  const workspace = getSessionWorkspace(context);
  const { paths } = context.effectivePolicy.policy;
  const loadedFiles = listLabelledDescendants(context.state, workspace).filter(
    ([path]) =>
      paths.classifyReadPath(path, workspace) === "memory" ||
      paths.classifyWritePath(path, workspace) === "instructions",
  );
  const workspaceLines =
    getAncestorLabels(context.state, `${workspace}/${context.state.profile.workspace.memoryFiles[0]}`).length > 0
      ? ["all of the workspace (`/guard trust .`)"]
      : [];
  const lines = [...workspaceLines, ...formatLabelledLines(context, loadedFiles)];
  return lines.length > 0
    ? [
        "Labelled lines, which taint any session that loads them:",
        ...formatBullets(lines),
        "Delete a line, or keep it with `/guard trust PATH`.",
      ]
    : [];
}

function* trustPath(context: CommandContext): Generator<AnalyzedEvent, string> {
  const { effectivePolicy, argument, state } = context;
  const workspace = getSessionWorkspace(context);
  const requestedPath = getRealPath(
    context.fileSystem,
    toAbsolutePath(argument.replace(/^[`"'“‘](.*)[`"'”’]$/, "$1"), {
      home: effectivePolicy.policy.hostEnvironment.home,
      cwd: workspace,
    }),
  );
  // Phone keyboards capitalize automatically, so a unique case-insensitive match is accepted.
  const caseInsensitiveMatches = context.fileSystem.lstat(requestedPath)
    ? []
    : listLabelledDescendants(state, "/").filter(
        ([candidate]) => candidate.toLowerCase() === requestedPath.toLowerCase(),
      );
  const path = caseInsensitiveMatches.length === 1 ? (caseInsensitiveMatches[0]?.[0] ?? requestedPath) : requestedPath;
  const stats = context.fileSystem.lstat(path);
  const fileLabels = state.get(fileLabelTable, path);
  const labelledFiles = [...(fileLabels ? [[path, fileLabels] as const] : []), ...listLabelledDescendants(state, path)];
  const hasAncestorLabels = getAncestorLabels(state, path).length > 0;
  if (!stats && labelledFiles.length === 0)
    return `There is no file or folder ${toCodeSpan(path, MAX_PATH_CHARS)}. Nothing changed.`;
  if (labelledFiles.length === 0 && !hasAncestorLabels) return `${toCodeSpan(path, MAX_PATH_CHARS)} is clean already.`;
  const lines = formatLabelledLines(context, labelledFiles);
  const content = stats?.kind === "file" ? computeContentFingerprint(context, path) : undefined;
  yield { type: "trust", path, content };
  return [
    `Trusted ${toCodeSpan(path, MAX_PATH_CHARS)} as it is now${lines.length > 0 ? ":" : "."}`,
    ...formatBullets(lines),
    "What is written there later is judged afresh. A session that has already read it stays tainted until `/guard trust session`.",
  ].join("\n");
}

export const TRUST_SUBCOMMANDS: Record<string, Subcommand> = {
  trust: {
    usage: "trust [session | PATH]",
    description: "see what taints this session, or clear it",
    getPolicyEffect: (argument) => (argument === "" ? "none" : "relaxes"),
    *execute(context) {
      const { command, argument } = context;
      const isSessionTarget = /^(?:this )?session$/i.test(argument);
      if (argument && !isSessionTarget) return yield* trustPath(context);
      const sources = formatBullets(
        formatSources(context, listSessionSources(context, command.session, context.ledger.head.seq).labels),
      );
      if (isSessionTarget) yield { type: "trust", session: command.session };
      const taintLines = isSessionTarget
        ? ["This session is clean again. You have vouched for:", ...sources]
        : [
            "This session is tainted by:",
            ...sources,
            `\`/guard trust session\` clears that; \`${context.state.profile.wording.resetCommand}\` starts afresh.`,
          ];
      return [...(sources.length > 0 ? taintLines : ["This session is clean."]), ...formatMemoryLines(context)].join(
        "\n",
      );
    },
  },
  forget: {
    usage: "forget session",
    description: "erase this session's details, and keep its labels",
    *execute(context) {
      const { command, argument } = context;
      if (!/^(?:this )?session$/i.test(argument))
        return "`/guard forget session` erases this session's arguments, addresses and evidence from the ledger, for good. Its labels stay.";
      yield { type: "forgot", session: command.session };
      return "This session's details are being erased, which takes seconds on a large ledger. Its labels stay.";
    },
  },
};
