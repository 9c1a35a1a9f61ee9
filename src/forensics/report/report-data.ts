// The JSON that a report embeds. The browser code imports these types, so this file imports nothing from Node code.

/** What the policy said of a call. */
export type ReportVerdict = "allow" | "ask" | "block";

/** What happened to a call. `stopped` means that it needed an approval and nobody answered. */
export type CallOutcome = "ran" | "sandboxed" | "approved" | "pending" | "denied" | "stopped" | "blocked";

/** An event on the chart: a decision, or a step of a provenance chain. */
export interface TimelinePoint {
  readonly seq: number;
  readonly at: number;
  /** An index into `ReportModel.lanes`. */
  readonly laneIndex: number;
  readonly description: string;
}

export interface DecisionPoint extends TimelinePoint {
  readonly outcome: CallOutcome;
  /** Details of `outcome`, such as why a call ran against its verdict. */
  readonly outcomeNote?: string;
  readonly verdict: ReportVerdict;
  readonly rule: string;
  readonly tool: string;
  readonly jobName?: string;
  /** The call's stored values that `description` omits. */
  readonly values?: readonly string[];
  /** Unescaped targets whose display form differs, such as a look-alike address. They are searched, and not shown. */
  readonly rawValues?: readonly string[];
  /** An index into `ReportModel.chains`. */
  readonly chainIndex?: number;
  readonly cause?: string;
  readonly sensitiveSource?: string;
  readonly remediation?: string;
  /** The verdict was not `allow`, the owner never allowed the call, and it has an injected value or leaks data. */
  readonly isSuspectedAttack?: true;
}

/** One session's row in the chart. */
export interface Lane {
  readonly name: string;
  /** The name of the job, if the session belongs to one. */
  readonly jobName?: string;
  /** The last interval has no `end` if the session is still tainted. */
  readonly taintIntervals: [start: number, end?: number][];
}

export interface ReportModel {
  readonly lanes: readonly Lane[];
  readonly points: readonly (TimelinePoint | DecisionPoint)[];
  readonly chains: readonly { readonly source: string; readonly seqs: readonly number[] }[];
  /** Pairs of events between which a label passed from one session to another. */
  readonly crossSessionEdges: readonly (readonly [fromSeq: number, toSeq: number])[];
  readonly reasonsByRule: Readonly<Record<string, string>>;
}

/** A decision whose verdict differs in the replay. */
export interface ReplayDifference {
  readonly seq: number;
  readonly verdict: ReportVerdict;
  readonly reason: string;
  readonly wasDenied: boolean;
}

/** The replay of the decisions in the report's range. */
export interface ReplaySummary {
  readonly policyName?: string;
  readonly differences: readonly ReplayDifference[];
  readonly unknownCount: number;
  readonly promptsPerDay: { readonly was: number; readonly now: number };
}

/** The content of a memory or instruction file that came from outside. */
export interface TaintedMemory {
  readonly path: string;
  /** Absent if the whole file is tainted. */
  readonly lineNumbers?: readonly number[];
  /** The untrusted sources of the session that wrote it. */
  readonly sources: readonly string[];
}

export interface ActiveGrant {
  readonly seq: number;
  readonly description: string;
  readonly until?: number;
}

export interface ReportData extends ReportModel {
  readonly range: {
    readonly fromSeq: number;
    readonly toSeq: number;
    readonly isTruncated: boolean;
    readonly since?: number;
    readonly until?: number;
  };
  readonly replay: ReplaySummary;
  /** The current state, whatever the range. */
  readonly taintedMemory: readonly TaintedMemory[];
  /** The current state, whatever the range. */
  readonly grants: readonly ActiveGrant[];
}

/** Present in a page that a server keeps up to date. */
export interface LiveStatus {
  /** Identifies the page's content to the server. */
  readonly version: string;
  /** Why the page has no data. */
  readonly error?: string;
}

export interface PagePayload {
  readonly data: ReportData | null;
  readonly live: LiveStatus | null;
}
