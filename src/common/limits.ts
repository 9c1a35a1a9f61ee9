import { DAY_MS } from "./duration.ts";

/** The product's shared limits. When one is exceeded, the guard fails closed: it blocks or assumes a match. */
export const LIMITS = {
  /** Characters of one result, message or file that are examined. */
  textChars: 1_000_000,
  /** Characters in all of a call's arguments. */
  argumentChars: 1_000_000,
  /** Nesting of a call's arguments, and of the JSON in a result. */
  argumentDepth: 32,
  /** Values in a call's arguments. */
  argumentValues: 20_000,
  /** Characters of one shell command. */
  commandChars: 100_000,
  /** Nesting of substitutions, groups and launchers in a command. */
  commandDepth: 24,
  /** Segments of a resolved path. Each of its ancestors is looked up. */
  pathSegments: 512,
  /** Actions of one call. */
  actions: 512,
  /** Links and addresses extracted from one text. */
  values: 4_000,
  /** Secrets extracted from one text. */
  secrets: 500,
  /** Characters of a result that are parsed for records, and the records extracted. */
  recordChars: 200_000,
  records: 1_000,
  /** Words of one owner message that are attested. */
  attestedWords: 5_000,
  /** Subsequent owner messages for which a value stays attested. */
  attestedMessages: 3,
  /** Links followed in one turn by a session with private data, before approval is required. */
  linksPerTurn: 20,
  /** The same, once the turn has read a secret that is only a heuristic match. */
  linksWithWeakSecret: 2,
  /** Undoable changes in one turn of a tainted session, before approval is required. */
  undoablePerTurn: 50,
  /** Distinct origins in the labels of one session, file or job. */
  labels: 16,
  /** Length of one label's provenance path. */
  hops: 32,
  /** Fingerprints, and sources, in one session's evidence index: several times any model's context window. */
  sessionFingerprints: 1_000_000,
  sessionSources: 20_000,
  /** Upstream epochs whose evidence a session also searches. */
  upstreamEpochs: 8,
  /** Individually labelled lines, and labelled writes, of one file. */
  fileLines: 20_000,
  fileWrites: 256,
  /** Directory entries visited to expand a glob or to find the files that a program changed. */
  treeEntries: 10_000,
  /** Further entries visited in dependency and build directories, such as `node_modules`. */
  dependencyEntries: 200_000,
  /** HTTP requests of one sandboxed command in one turn. */
  sandboxRequests: 20_000,
  /** Denied hosts and directories for which one retry asks. */
  sandboxDenials: 8,
  /** The age at which a checkpoint of files can no longer be restored, and is deleted. */
  checkpointLifetimeMs: 7 * DAY_MS,
  /** Characters of a reply that are filtered; a longer one is withheld. */
  replyChars: 100_000,
  /** The host rejects a longer prompt. */
  promptChars: 512,
  /** The end of a reply that the owner's next message is taken to answer. */
  proposalChars: 600,
  promptTitleChars: 80,
  /** Events, and milliseconds, that may wait for a flush. */
  batchEvents: 1_024,
  batchMs: 20,
  /** How long a hook, and a command, wait for another process to release the ledger's write lock. */
  writeLockTimeoutMs: 2_000,
  commandLockTimeoutMs: 30_000,
  /** Entries that a maintenance task processes before it lets other work run. */
  sliceEntries: 500,
  /** Events between projection checkpoints, and projection entries cached in memory. */
  checkpointEvents: 2_048,
  cachedEntries: 20_000,
  /** Runs, sessions and jobs that the plugin tracks between hooks, and messages or sends queued for their hook. */
  hostEntries: 4_096,
  hostWaiting: 64,
} as const;
