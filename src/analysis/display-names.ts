import { BoundedMap } from "../common/bounded-map.ts";
import type { Action, ActionByKind, RedactedAction, Target } from "../events/action.ts";
import { findReadablePath } from "../evidence/page-names.ts";
import { REDACTED } from "../evidence/redaction.ts";
import { listRecordKinds } from "../evidence/references.ts";
import type { TitledRecord } from "../evidence/structured-output.ts";
import { isAllowlistedUrl } from "../policy/sites.ts";
import { MAX_LABEL_CHARS, PageSnapshots } from "./page-snapshots.ts";
import type { SensitivityPredicate } from "./redact-call.ts";

const MAX_TITLES = 20_000;

/**
 * Adds to `redacted` the page title that redaction removed from the URL of `action`. A URL that the agent constructed
 * for an unlisted site may hold private text, so it gets none.
 */
export function addPageName(
  redacted: RedactedAction,
  action: Action,
  isSensitive: SensitivityPredicate | undefined,
): RedactedAction {
  if (redacted.kind !== "open" || action.kind !== "open" || !redacted.to.value.includes(REDACTED)) return redacted;
  const { type, value, typed, followed } = action.to;
  if (type !== "site" || !(typed || followed || isAllowlistedUrl(value)) || isSensitive?.(value)) return redacted;
  return { ...redacted, to: { ...redacted.to, page: findReadablePath(value) } };
}

/** The titles of records and the labels of page elements that sessions have read. They are never stored. */
export class DisplayNames {
  readonly snapshots = new PageSnapshots();
  readonly #titles = new BoundedMap<string, string>(MAX_TITLES);

  addTitles(session: string, kind: string, records: readonly TitledRecord[]): void {
    for (const { id, title } of records)
      if (title) this.#titles.set(`${session}\n${kind} ${id}`, title.slice(0, MAX_LABEL_CHARS));
  }

  #findTitle(session: string, { kind = "", value }: Target): string | undefined {
    return listRecordKinds(kind, value)
      .map((recordKind) => this.#titles.get(`${session}\n${recordKind} ${value}`))
      .find(Boolean);
  }

  /** Adds the titles of the records of `action` and, for a click, the label and the consequence. */
  describeAction<Stage extends Action>(session: string, action: Stage): Stage {
    const addTitle = (target: Target): Target =>
      target.type === "id" ? { ...target, label: this.#findTitle(session, target) } : target;
    if (action.kind === "send") return { ...action, to: addTitle(action.to) };
    if (action.kind !== "change") return action;
    const change: ActionByKind<"change"> = { ...action, targets: action.targets.map(addTitle) };
    return (change.element === undefined ? change : this.snapshots.describeClick(session, change)) as Stage;
  }
}
