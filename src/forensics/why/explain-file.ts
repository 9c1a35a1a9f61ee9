import type { RecordedEvent } from "../../events/event.ts";
import { computeLineFingerprint, splitTrimmedLines } from "../../evidence/lines.ts";
import { formatCount } from "../../presentation/event-formatter.ts";
import {
  countLabelledDescendants,
  fileLabelTable,
  getAncestorLabels,
  listLabelledDescendants,
  type WriteLabel,
} from "../../projections/files.ts";
import { appendHop } from "../../projections/labels.ts";
import { readEventOfType } from "../../storage/ledger.ts";
import { readNewestEvents } from "../ledger-snapshot.ts";
import { MAX_SEARCHED_EVENTS } from "./explain-entity.ts";
import { buildLabelChains, type Explanation, type ProvenanceChain, type QueryContext } from "./explanation.ts";

const MAX_FILES_PER_DIRECTORY = 20;

function getEventPaths(event: RecordedEvent<"call" | "read">): string[] {
  if (event.type === "read") return event.detail ? [event.detail.path] : [];
  return event.detail?.actions.flatMap((action) => ("path" in action ? action.path : [])) ?? [];
}

/** Returns the paths that sessions recently read or wrote, labelled or not. */
export function listRecentFiles(context: QueryContext): Set<string> {
  return new Set(
    (["read", "call"] as const).flatMap((type) =>
      readNewestEvents(context, type, MAX_SEARCHED_EVENTS).flatMap(getEventPaths).toArray(),
    ),
  );
}

export function isLabelled({ state }: QueryContext, path: string): boolean {
  return state.get(fileLabelTable, path) !== undefined || countLabelledDescendants(state, path) > 0;
}

/**
 * Returns the current line numbers of the lines in `writeLabel`, given the file's line `fingerprints`. Without them,
 * returns the line numbers at the time of the write.
 */
function findLineNumbers(
  writeLabel: WriteLabel,
  fingerprints: readonly number[] | undefined,
): readonly number[] | undefined {
  if (!writeLabel.lines?.length) return undefined;
  const labelledLines = new Set(writeLabel.lines);
  return fingerprints
    ? fingerprints.flatMap((fingerprint, index) => (labelledLines.has(fingerprint) ? index + 1 : []))
    : (writeLabel.lineNumbers ?? []);
}

/** The chains of a write's labels. That of the source which supplied the most of its values comes first. */
function buildWriteChains(context: QueryContext, { seq, labels }: WriteLabel): ProvenanceChain[] {
  const chains = buildLabelChains(context, labels);
  const suppliers = readEventOfType(context.ledger, "write", seq)?.supplied ?? [];
  const [supplier] = suppliers.toSorted((a, b) => b.prints.length - a.prints.length);
  const [supplierChain] =
    supplier && chains.length > 0 ? buildLabelChains(context, appendHop([supplier.label], seq)) : [];
  if (!supplierChain) return chains;
  const listedChain = chains.find(({ hops }) => hops[0]?.seq === supplierChain.hops[0]?.seq);
  return [listedChain ?? supplierChain, ...chains.filter((chain) => chain !== listedChain)];
}

function buildFileChains(
  context: QueryContext,
  path: string,
  writeLabels: readonly WriteLabel[],
  line?: number,
): ProvenanceChain[] {
  const text = writeLabels.some(({ lines }) => lines) ? context.readFileText?.(path) : undefined;
  const fingerprints =
    text === undefined
      ? undefined
      : splitTrimmedLines(text).map((lineText) => computeLineFingerprint(context.ledger.key, lineText));
  return writeLabels.flatMap((writeLabel) => {
    const lineNumbers = findLineNumbers(writeLabel, fingerprints);
    const lines = line === undefined ? lineNumbers : lineNumbers?.filter((lineNumber) => lineNumber === line);
    return lines?.length === 0 ? [] : buildWriteChains(context, writeLabel).map((chain) => ({ ...chain, lines }));
  });
}

function formatOwnTaint(chains: readonly ProvenanceChain[], line: number | undefined): string {
  if (line !== undefined || chains.some((chain) => !chain.lines)) return "is tainted";
  return `has ${formatCount(new Set(chains.flatMap((chain) => chain.lines ?? [])).size, "tainted line")}`;
}

function formatDescendantTaint(taintedFileCount: number): string {
  if (taintedFileCount === 0) return "is clean";
  const qualifier = taintedFileCount < MAX_FILES_PER_DIRECTORY ? "" : "at least ";
  return `holds ${qualifier}${formatCount(taintedFileCount, "tainted file")}`;
}

export function explainFile(context: QueryContext, path: string, line?: number): Explanation {
  const { state, formatter } = context;
  const file = state.get(fileLabelTable, path);
  const writeLabels = [
    ...(file?.writeLabels ?? []),
    ...getAncestorLabels(state, path).map(({ writeLabel }) => writeLabel),
  ];
  const ownChains = buildFileChains(context, path, writeLabels, line);
  const descendantChains = listLabelledDescendants(state, path)
    .values()
    .map(([descendantPath, { writeLabels }]) => buildFileChains(context, descendantPath, writeLabels))
    .filter((chains) => chains.length > 0)
    .take(MAX_FILES_PER_DIRECTORY)
    .toArray();
  const chains = [...ownChains, ...descendantChains.flat()];
  const name = line === undefined ? path : `${path}:${line}`;
  const trustNote = chains.length === 0 && file?.trusted ? ` The owner trusted it at #${file.trusted.seq}.` : "";
  const status =
    ownChains.length > 0 ? formatOwnTaint(ownChains, line) : formatDescendantTaint(descendantChains.length);
  return {
    kind: "file",
    name,
    tainted: chains.length > 0,
    summary: `${formatter.escapeText(name)} ${status}.${trustNote}`,
    chains,
    decisions: [],
    clear:
      chains.length > 0 ? "Delete what is tainted, or read it and vouch for it with `/guard trust PATH`." : undefined,
  };
}
