import type { Clock, ClockSnapshot } from "../common/clock.ts";
import type { HostProfile } from "../common/host-profile.ts";
import { normalizeLine, splitTrimmedLines } from "../evidence/lines.ts";
import { memoryWriteTable } from "../projections/calls.ts";
import { getPathLabels } from "../projections/files.ts";
import type { AnalyzedEvent } from "./analyzed-event.ts";
import { listChangedFiles, readTextFile } from "./file-queries.ts";
import type { FileSystem } from "./file-system.ts";
import { diffLabelledLines } from "./line-diff.ts";
import type { LedgerContext } from "./run-context.ts";
import { traceMemoryText } from "./supplied-values.ts";

/**
 * A session's memory write affects only the memory directory. Consolidation also promotes lines to the top-level files.
 */
function listMemoryRoots(profile: HostProfile, workspace: string, isSingleSession: boolean): string[] {
  const { memoryDirectory, memoryFiles, userProfileFile } = profile.workspace;
  return [memoryDirectory, ...(isSingleSession ? [] : [...memoryFiles, userProfileFile])].map(
    (name) => `${workspace}/${name}`,
  );
}

/** Labels the memory writes that the host performs with no tool call, by comparing the files before and after. */
export class MemoryWriteTracker {
  readonly #fileSystem: FileSystem;
  /** By path, the last text read while any write is open. After a restart every line counts as new. */
  readonly #snapshots = new Map<string, string>();
  /** False if no write is open, which saves a projection scan in every call. */
  #isTracking = true;

  /** By id, when each open write began. */
  readonly #starts = new Map<string, ClockSnapshot>();
  readonly #clock: Clock;
  readonly #profile: HostProfile;

  constructor(fileSystem: FileSystem, clock: Clock, profile: HostProfile) {
    this.#profile = profile;
    this.#fileSystem = fileSystem;
    this.#clock = clock;
  }

  beginTracking(id: string, workspace: string, isSingleSession: boolean): void {
    this.#isTracking = true;
    this.#starts.set(id, this.#clock.createSnapshot());
    for (const path of this.#listChangedPaths(workspace, isSingleSession, 0)) this.#readSnapshot(path);
  }

  #listChangedPaths(workspace: string, isSingleSession: boolean, since: number): string[] {
    return listMemoryRoots(this.#profile, workspace, isSingleSession).flatMap((root) =>
      listChangedFiles(this.#fileSystem, root, since),
    );
  }

  #readSnapshot(path: string): void {
    const text = readTextFile(this.#fileSystem, path);
    if (text !== undefined) this.#snapshots.set(path, text);
  }

  /** Reads `path` again after a tool's write, so that its lines are not attributed to the host. */
  updateSnapshot(path: string): void {
    if (this.#snapshots.size === 0) return;
    if (path.includes(`/${this.#profile.workspace.memoryDirectory}/`) || /\.md$/i.test(path)) this.#readSnapshot(path);
  }

  /** Returns a test for the lines of unlabelled memory files. A copy of such a line gets no label. */
  #createCleanLinePredicate(state: LedgerContext["state"]): (line: string) => boolean {
    let cleanLines: Set<string> | undefined;
    return (line) => {
      cleanLines ??= new Set(
        [...this.#snapshots]
          .filter(([path]) => getPathLabels(state, path).length === 0)
          .flatMap(([, text]) => splitTrimmedLines(text).map(normalizeLine)),
      );
      return cleanLines.has(normalizeLine(line));
    };
  }

  get isActive(): boolean {
    return this.#isTracking;
  }

  /** Yields the changes of open writes so far, and closes `endingId` and the writes that have timed out. */
  *analyzeChanges(context: LedgerContext, endingId?: string): Generator<AnalyzedEvent> {
    const { state, key } = context;
    const openWrites = Array.from(state.entries(memoryWriteTable));
    const changedTexts = new Map<string, string>();
    for (const [id, { seq, at: startedAt, session, workspace, until = Number.POSITIVE_INFINITY }] of openWrites) {
      const start = this.#starts.getOrInsertComputed(id, () => this.#clock.createSnapshot(startedAt));
      const deadline = this.#clock.getLatestFileTime(start, until - startedAt);
      const isCleanLine = this.#createCleanLinePredicate(state);
      const earliestFileTime = this.#clock.getEarliestFileTime(start);
      for (const path of this.#listChangedPaths(workspace, session !== undefined, earliestFileTime)) {
        const text = readTextFile(this.#fileSystem, path);
        const oldText = this.#snapshots.get(path);
        if (text === undefined || text === oldText || (this.#fileSystem.lstat(path)?.changedAt ?? 0) > deadline)
          continue;
        const { change, addedLines } = diffLabelledLines(
          { fileSystem: this.#fileSystem, state, key },
          path,
          oldText ?? "",
          text,
          isCleanLine,
        );
        const supplied = traceMemoryText(addedLines.join("\n"), { seq, session, workspace }, context);
        yield { ...change, type: "write", session, cause: seq, supplied };
        changedTexts.set(path, text);
      }
      if (id !== endingId && this.#clock.getElapsedMs(start) <= until - startedAt) continue;
      yield { type: "noted", id };
      this.#starts.delete(id);
    }
    for (const [path, text] of changedTexts) this.#snapshots.set(path, text);
    this.#isTracking = openWrites.some(([id]) => state.get(memoryWriteTable, id));
    if (!this.#isTracking) this.#snapshots.clear();
  }
}
