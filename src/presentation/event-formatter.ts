import type { Action } from "../events/action.ts";
import type { RecordedEvent, ReplayedCall, Verdict } from "../events/event.ts";
import { REDACTED } from "../evidence/redaction.ts";
import { isObject } from "../evidence/structured-output.ts";
import { computeDenialKey } from "../policy/denial-key.ts";
import { RULES } from "../policy/rules/index.ts";
import { type LedgerReader, readEventOfType } from "../storage/ledger.ts";
import { type Escaper, formatAction, formatDuration, formatOrigin, formatScope } from "./format.ts";
import { formatBoundedList } from "./lists.ts";
import { escapeLookalikes } from "./lookalikes.ts";

export const VERDICT_LABELS: Readonly<Record<Verdict, string>> = { allow: "allowed", ask: "asked", block: "blocked" };

const ANSWER_LABELS: Readonly<Record<RecordedEvent<"approval">["answer"], string>> = {
  "allow-once": "the owner allowed it once",
  "allow-always": "the owner allowed it always",
  deny: "the owner denied it",
  timeout: "nobody answered in time",
  cancelled: "the prompt was cancelled",
};
const MAX_LISTED_ITEMS = 3;

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function formatDistinctValues(values: readonly string[]): string {
  return formatBoundedList([...new Set(values)], MAX_LISTED_ITEMS);
}

/** Formats the verdict of a decision, and its effective verdict `told` if that differs. */
export function formatOutcome({
  verdict,
  told,
  imported,
}: Pick<RecordedEvent<"decision">, "verdict" | "told" | "imported">): string {
  if (verdict === told) return VERDICT_LABELS[verdict];
  if (told !== "allow") return "stopped, with nobody to ask";
  return `would have ${VERDICT_LABELS[verdict]} (${imported ? "before the install" : "shadow mode"})`;
}

/** Formats events as plain language. All untrusted text passes through `escapeText`. */
export class EventFormatter {
  readonly escapeText: Escaper;
  readonly #ledger: LedgerReader;

  constructor(ledger: LedgerReader, escapeText: Escaper, home?: string) {
    this.#ledger = ledger;
    this.escapeText = (text) =>
      escapeText(escapeLookalikes(home && text.startsWith(`${home}/`) ? `~${text.slice(home.length)}` : text));
  }

  /** Sorts `actions` of `call` so that those which caused its verdict come first, the most severe leading. */
  sortByCause(call: ReplayedCall, actions: readonly Action[]): readonly Action[] {
    // A call's decision is the next event, and its `subjects` are the denial keys of its findings in order.
    const subjects = actions.length > 1 ? readEventOfType(this.#ledger, "decision", call.seq + 1)?.subjects : undefined;
    if (!subjects) return actions;
    const rankAction = (action: Action): number => {
      const index = subjects.indexOf(computeDenialKey(this.#ledger.key, action, call.detail?.print));
      return index < 0 ? subjects.length : index;
    };
    const ranks = new Map(actions.map((action) => [action, rankAction(action)]));
    return actions.toSorted((a, b) => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0));
  }

  /** Formats the actions of `call`; with `rule`, only those of the kinds that the rule applies to. */
  formatCall(call: ReplayedCall | undefined, rule?: string): string {
    const { escapeText } = this;
    if (!call) return "a call that is missing from the ledger";
    if (!call.detail) return `use ${escapeText(call.tool)} (details forgotten)`;
    const { params, actions } = call.detail;
    const kinds = RULES.find(({ id }) => id === rule)?.actionKinds;
    const ruleActions = actions.filter(({ kind }) => kinds?.includes(kind));
    const command = isObject(params) && typeof params.command === "string" ? params.command : undefined;
    // What a call consults is mostly the result of its other actions.
    const directActions = actions.filter(({ kind }) => kind !== "consult");
    const relevantActions = [ruleActions, directActions].find(({ length }) => length > 0) ?? actions;
    if (command && command !== REDACTED && (ruleActions.length === 0 || ruleActions.some(({ kind }) => kind === "run")))
      return `run ${escapeText(command)}`;
    return relevantActions.length > 0
      ? formatDistinctValues(this.sortByCause(call, relevantActions).map((action) => formatAction(action, escapeText)))
      : `use ${escapeText(call.tool)}`;
  }

  #formatCallBySeq(seq: number, rule?: string): string {
    return this.formatCall(readEventOfType(this.#ledger, "call", seq), rule);
  }

  #formatRun({ by, from = [], group, unseen, detail }: RecordedEvent<"run">): string {
    const source = formatDistinctValues((detail ? [detail.jobName] : from).map(this.escapeText));
    const descriptions = {
      owner: `the owner started a run${group ? " in a group" : ""}`,
      stranger: `someone else started a run${group ? " in a group" : ""}`,
      job: from.length > 0 ? `job ${source} started a run` : "a job started a run",
      heartbeat: "the heartbeat started a run",
      subagent: `began as a sub-agent of ${source}`,
      relay: `received words from session ${source}`,
    };
    return `${descriptions[by]}${unseen ? ", after a stretch that the guard did not see" : ""}`;
  }

  #formatResult({ call, failed, returned, job, site }: RecordedEvent<"result">): string {
    if (failed) return `call #${call} failed`;
    if (job) return `call #${call} made job ${this.escapeText(job)}`;
    if (returned?.length)
      return `read labelled content of ${formatDistinctValues(returned.map(({ path }) => this.escapeText(path)))}`;
    return `got the result of #${call} (${site ? `from ${this.escapeText(site)}` : this.#formatCallBySeq(call)})`;
  }

  #formatWrite({ how, path, from, numbers, cause }: RecordedEvent<"write">): string {
    const file = this.escapeText(path);
    if (how === "delete") return `deleted ${file}`;
    if (how === "copy") return `copied ${this.escapeText(from ?? path)} to ${file}`;
    const lines = numbers?.length
      ? `line${numbers.length > 1 ? "s" : ""} ${formatDistinctValues(numbers.map(String))} of `
      : "";
    return `${readEventOfType(this.#ledger, "notes", cause) ? "the host's notes " : ""}wrote ${lines}${file}`;
  }

  #formatSetting({ mode, preset, pausedUntil, at }: RecordedEvent<"setting">): string {
    const pause = pausedUntil && `paused the guard for ${formatDuration(Math.max(pausedUntil - at, 0))}`;
    const changes = [mode && `set the mode to ${mode}`, preset && `set the preset to ${preset}`, pause];
    return `the owner ${changes.filter(Boolean).join(" and ") || "ended the pause"}`;
  }

  formatEvent(event: RecordedEvent): string {
    const { escapeText } = this;
    switch (event.type) {
      case "opened":
        return "the guard started";
      case "closed":
        return "the guard stopped";
      case "interrupted":
        return "the guard found that it had crashed; runs in flight are untrusted";
      case "restarted":
        return `a new ledger began, after one was ${event.deleted ? "deleted" : "set aside"}`;
      case "clock":
        return `the clock moved ${event.stepMs < 0 ? "back" : "forward"} by ${formatDuration(Math.abs(event.stepMs))}`;
      case "policy":
        return `a policy took effect: ${escapeText(String(event.config.preset))}, ${escapeText(String(event.config.mode))}`;
      case "run":
        return this.#formatRun(event);
      case "relay":
        return event.source === undefined
          ? `received the output of ${event.jobs?.length ? `job ${formatDistinctValues(event.jobs.map(escapeText))}` : "a job"}`
          : `received words from session ${escapeText(event.source)}`;
      case "ended":
        return "the run ended";
      case "message":
        return `received ${formatOrigin(event.origin, escapeText)}`;
      case "attestation":
        return "the owner spoke";
      case "read":
        return `the host loaded ${event.detail ? escapeText(event.detail.path) : "a file (details forgotten)"}`;
      case "call":
        return `${event.parent === undefined ? `called ${escapeText(event.tool)}` : `sandboxed call #${event.parent} made a request`}: ${this.formatCall(event)}`;
      case "decision":
        return `${formatOutcome(event)}: ${this.#formatCallBySeq(event.call, event.rule)} (${escapeText(event.rule)})`;
      case "approval":
        return `decision #${event.decision}: ${ANSWER_LABELS[event.answer]}`;
      case "grant":
        return `the owner granted ${formatScope(event.scope, escapeText)}`;
      case "revocation":
        return `the owner revoked grant #${event.grant}`;
      case "result":
        return this.#formatResult(event);
      case "write":
        return this.#formatWrite(event);
      case "checkpointed":
        return `sandboxed call #${event.call} deleted or overwrote ${formatDistinctValues([...event.deleted, ...event.changed].map(escapeText))}`;
      case "notes":
        return "the host began to write memory by itself";
      case "noted":
        return "the host finished writing memory";
      case "reply":
        return event.removed?.length
          ? `replied; the guard ${event.shadow ? "would have " : ""}removed: ${event.removed.join(", ")}`
          : "replied";
      case "reset":
        return "the session was reset";
      case "command":
        return `${event.owner ? "the owner used" : "someone else tried"} ${escapeText(`/guard ${event.name}`.trim())}`;
      case "setting":
        return this.#formatSetting(event);
      case "trust":
        return `the owner trusted ${event.path === undefined ? "the session" : escapeText(event.path)}`;
      case "pruned":
        return `${formatCount(event.digests.length, "piece")} of evidence dropped`;
      case "forgot":
        return "the session's details were forgotten";
      case "progress":
        return `imported entries of ${formatCount(Object.keys(event.ranges).length, "transcript")}`;
      case "merged":
        return "labels from the imported history took effect";
      case "compacted":
        return "the ledger's file was rewritten without its free pages";
    }
  }
}
