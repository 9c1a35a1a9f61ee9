import { type CallDescription, describeCall } from "../actions/tools/describe.ts";
import { resolveHostPath } from "../analysis/file-queries.ts";
import { NODE_FILE_SYSTEM } from "../analysis/file-system.ts";
import { HistoryFileSystem } from "../analysis/history-file-system.ts";
import type { HostDescription, ToolCall } from "../analysis/host-port.ts";
import { Clock } from "../common/clock.ts";
import type { Config } from "../policy/config.ts";
import { countImportedAllows } from "../projections/indexes.ts";
import { initializeMarkedLedgerDirectory } from "../storage/ledger-directory.ts";
import { EventStore } from "./event-store.ts";
import { Guard } from "./guard.ts";
import { HistoryWriter } from "./history-writer.ts";

export interface RunDirectories {
  readonly workspace: string;
  readonly cwd: string;
}

/** Parses the arguments of `call`, which was made at the time `at`. It reads no state of the guard. */
export type CallParser = (call: Pick<ToolCall, "tool" | "params" | "script">, at: number) => CallDescription;

/** Where a host replays its transcripts. */
export interface ImportTarget {
  readonly guard: Guard;
  readonly files: HistoryFileSystem;
  /** The period to import: from `since`, up to but excluding `until`. */
  readonly since: number;
  readonly until: number;
  createCallParser(directories: RunDirectories): CallParser;
  /** It may commit, so it must not be called between `beginEntry` and that entry's last event. */
  isImported(transcript: string, index: number): boolean;
  /** Starts an entry. Returns `false` if another process has imported the entry meanwhile. */
  beginEntry(transcript: string, index: number, at: number): boolean;
  onProgress?(entryIndex: number, entryCount: number): void;
}

export interface SkippedTranscript {
  readonly name: string;
  readonly cause: string;
}

/** The transcripts of one installation of a host. */
export interface HostHistory {
  readonly host: HostDescription;
  readonly config: Config;
  /** The installation's own ledger, and the `markerPath` of that ledger. */
  readonly ledgerDirectory: string;
  readonly markerPath: string;
  /** Reports the entries to `target.guard` in the order of their timestamps, and returns what it could not read. */
  replayTranscripts(target: ImportTarget): SkippedTranscript[];
}

export interface ImportResult {
  /** The sequence number that the first appended event has, at the least. */
  readonly firstSeq: number;
  /** The number of imported calls that were allowed before `firstSeq`. */
  readonly earlierAllowCount: number;
  readonly transcriptCount: number;
  readonly skipped: readonly SkippedTranscript[];
}

function throwError(error: Error): never {
  throw error;
}

/** Imports the entries of `history` from the time `since` into the ledger in `directory`, beside any other writer. */
export function importHistory(
  history: HostHistory,
  directory: string,
  since: number,
  onProgress?: ImportTarget["onProgress"],
): ImportResult {
  const { host, config, markerPath } = history;
  if (directory === history.ledgerDirectory) initializeMarkedLedgerDirectory(directory, markerPath);
  const writer = new HistoryWriter(new EventStore(directory, host.profile, new Clock(), throwError));
  try {
    const firstSeq = writer.ledger.head.seq + 1;
    const earlierAllowCount = countImportedAllows(writer.state);
    const files = new HistoryFileSystem(NODE_FILE_SYSTEM);
    const getTime = (): number => writer.at;
    const guard = new Guard({
      dir: directory,
      markerPath,
      eventWriter: writer,
      config: { ...config, mode: "enforce" },
      host,
      fileSystem: files,
      clock: new Clock(getTime, getTime),
      onError: throwError,
    });
    const transcripts = new Set<string>();
    const beginEntry: ImportTarget["beginEntry"] = (transcript, index, at) => {
      const isNew = writer.beginEntry(transcript, index, at);
      if (isNew) transcripts.add(transcript);
      return isNew;
    };
    const createCallParser = (directories: RunDirectories): CallParser => {
      const home = resolveHostPath(files, host.home);
      const workspace = resolveHostPath(files, directories.workspace);
      const cwd = resolveHostPath(files, directories.cwd);
      const { tools, programs } = guard.descriptors;
      return (call, at) =>
        describeCall(call, { home, cwd, workspace, at, tools, programs, profile: host.profile, onError: throwError });
    };
    // An interrupted import leaves labels whose lines `files` does not know, and which it could therefore drop.
    writer.mergeLabels();
    const skipped = history.replayTranscripts({
      guard,
      files,
      since,
      until: writer.liveSince,
      createCallParser,
      isImported: (transcript, index) => writer.isImported(transcript, index),
      beginEntry,
      onProgress,
    });
    // A ledger with nothing to import still gets a policy, which forensics need.
    writer.at ||= Date.now();
    guard.open();
    writer.mergeLabels();
    writer.close();
    return { firstSeq, earlierAllowCount, transcriptCount: transcripts.size, skipped };
  } catch (error) {
    // The open transaction has entries that no `progress` event names, so it must not be committed.
    throw writer.failClosed(error);
  }
}
