import type { CallOutcome, DecisionPoint } from "../report-data.ts";

export const VERDICT_LABELS = { allow: "allowed", ask: "asked", block: "blocked" };
export const OUTCOME_LABELS: Readonly<Record<CallOutcome, string>> = {
  ran: "ran",
  sandboxed: "ran sandboxed",
  approved: "approved",
  pending: "pending",
  denied: "denied",
  stopped: "stopped",
  blocked: "blocked",
};

const TONES_BY_OUTCOME = {
  ran: "allow",
  sandboxed: "allow",
  approved: "ask",
  pending: "ask",
  denied: "ask",
  stopped: "stopped",
  blocked: "block",
} as const;
/** The CSS class that colours a decision, and selects its marker in the chart. */
export type Tone = (typeof TONES_BY_OUTCOME)[CallOutcome] | "unenforced";

export function getTone({ outcome, verdict }: Pick<DecisionPoint, "outcome" | "verdict">): Tone {
  return outcome === "ran" && verdict !== "allow" ? "unenforced" : TONES_BY_OUTCOME[outcome];
}

export const formatDay = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" }).format;
const dateTimeFormat = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const formatDateTime = dateTimeFormat.format;
export const formatDateTimeRange = dateTimeFormat.formatRange.bind(dateTimeFormat);
export const formatTime = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" }).format;

export function formatTimestamp(at: number): string {
  return `${formatDay(at)}, ${formatTime(at)}`;
}

export const formatNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;

export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}
