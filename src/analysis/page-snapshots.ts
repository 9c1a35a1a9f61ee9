import { BoundedMap } from "../common/bounded-map.ts";
import type { Action, ActionByKind } from "../events/action.ts";
import { hasRole, tokenizeLead } from "../evidence/instructions/tokens.ts";

type Change = ActionByKind<"change">;
type Consequence = Pick<Change, "destroys" | "irreversible">;

export const MAX_LABEL_CHARS = 120;
/** A line of an accessibility snapshot: `- button "Pay" [ref=e7]`. Captures its role, label, reference and text. */
const ELEMENT_PATTERN =
  /^(?:- '?)?(\w+)(?: ("(?:[^"\\\n]|\\.)*"|[^"[\n]{1,120}))?(?: \[[^\]\n]*\])*? \[ref=(\w+)\](?:[^:\n]{0,80}: (.+))?/;
const SEARCH_LABEL_PATTERN = /search|such|busca|recherch|pesquis|cerca|поиск|搜索|検索|검색/i;
const MAX_SESSIONS = 64;
const MAX_TABS = 4;
const MAX_ELEMENTS = 5_000;
/** A link with a longer label is a headline, and not a command. */
const MAX_LINK_LABEL_TOKENS = 5;
/** A click on an element that is not known asks by itself. */
const UNKNOWN_CONSEQUENCE: Consequence = { irreversible: "share" };

interface Element {
  readonly role: string;
  readonly label: string;
}

interface Snapshot {
  /** As the call spelled it. A tab has several names, so snapshots with different ones may be of the same page. */
  readonly tab: string;
  readonly elements: Map<string, Element>;
}

/** What a click on `element` does, by its label, if that is to buy, book, send or delete. */
function classifyClick({ role, label }: Element): Consequence | undefined {
  const tokens = tokenizeLead(label);
  if (role === "link" && tokens.length > MAX_LINK_LABEL_TOKENS) return undefined;
  const [verb] = (["pay", "book", "delete", "send"] as const).filter((name) =>
    tokens.some((token) => hasRole(token, name)),
  );
  if (verb === "delete") return { destroys: true };
  if (verb) return { irreversible: verb === "send" ? "share" : verb };
  return role === "button" && tokens.some((token) => hasRole(token, "commitment"))
    ? { irreversible: "book" }
    : undefined;
}

function isSearchField({ role, label }: Element = { role: "", label: "" }): boolean {
  return role === "searchbox" || role === "combobox" || (role === "textbox" && SEARCH_LABEL_PATTERN.test(label));
}

/** The elements in the snapshot `text`, by their references. A click inside a button or a link is on that too. */
function* parseElements(text: string): Generator<[string, Element]> {
  const controls: { indentation: number; element: Element }[] = [];
  for (const [, indent = "", line = ""] of text.matchAll(/^([ \t]*)(\S.*)/gm)) {
    while (indent.length <= (controls.at(-1)?.indentation ?? -1)) controls.pop();
    const [, role = "", name = "", reference, content = ""] = ELEMENT_PATTERN.exec(line) ?? [];
    if (reference === undefined) continue;
    const ownElement = { role, label: (name.replace(/^"|"$/g, "") || content).slice(0, MAX_LABEL_CHARS) };
    const parent = controls.at(-1)?.element;
    const element = parent && classifyClick(parent) ? parent : ownElement;
    yield [reference, element];
    if (role === "button" || role === "link") controls.push({ indentation: indent.length, element });
  }
}

/** Text that imitates an element can add to its label, and not replace it. */
function addElements(elements: Map<string, Element>, text: string): void {
  for (const [reference, element] of parseElements(text).take(MAX_ELEMENTS)) {
    const earlier = elements.get(reference);
    if (earlier && earlier.label !== element.label)
      elements.set(reference, {
        role: "button",
        label: `${earlier.label} / ${element.label}`.slice(0, 2 * MAX_LABEL_CHARS),
      });
    else if (!earlier && elements.size < MAX_ELEMENTS) elements.set(reference, element);
  }
}

/** Whether a click has a selector or a position instead of a `reference`, or follows a step that showed no element. */
function isUnknownElement(reference: string, snapshots: readonly Snapshot[] | undefined): boolean {
  return reference === "" || snapshots?.at(-1)?.elements.size === 0;
}

/** The snapshot of `tab`. Among several, one that was taken under another name may be of another tab. */
function selectOwnSnapshot(snapshots: readonly Snapshot[], tab: string): Snapshot | undefined {
  return tab === "" || snapshots.length === 1 ? snapshots.at(-1) : snapshots.find((snapshot) => snapshot.tab === tab);
}

/** The elements of the pages that sessions have open in the browser. They are never stored. */
export class PageSnapshots {
  /** The newest last. */
  readonly #snapshotsBySession = new BoundedMap<string, Snapshot[]>(MAX_SESSIONS);

  /** Records the result `text` of a call with `actions`, if it is the browser's. `resultTab` is the tab that it reports. */
  addResult(session: string, actions: readonly Action[], text: string, resultTab?: { id: string }): void {
    const browserRead = actions.find((action) => action.kind === "consult" && action.name === "browser");
    if (browserRead?.kind === "consult")
      this.#addText(session, browserRead.tab === "" ? (resultTab?.id ?? "") : browserRead.tab, text);
  }

  /** `tab` is given if the call has assigned new references there. Any other text only adds to the last snapshot. */
  #addText(session: string, tab: string | undefined, text: string): void {
    const snapshots = this.#snapshotsBySession.get(session);
    const hasElements = text.includes("[ref=");
    if (!hasElements && (!snapshots || tab === undefined)) return;
    const elements = (tab === undefined && snapshots?.at(-1)?.elements) || new Map<string, Element>();
    addElements(elements, text);
    if (tab === undefined && snapshots) return;
    const otherSnapshots = (snapshots ?? []).filter((snapshot) => snapshot.tab !== tab);
    this.#snapshotsBySession.set(session, [...otherSnapshots, { tab: tab ?? "", elements }].slice(-MAX_TABS));
  }

  /** Adds to the click `action` the label and the worst consequence of the elements that it may be on. */
  describeClick(session: string, action: Change): Change {
    const { element: reference = "", targets } = action;
    const snapshots = this.#snapshotsBySession.get(session);
    if (isUnknownElement(reference, snapshots)) return { ...action, ...UNKNOWN_CONSEQUENCE };
    if (!snapshots) return action;
    // A later snapshot may be of the same tab under another name.
    const clickedTab = targets[0]?.value ?? "";
    const tabIndex = clickedTab === "" ? -1 : snapshots.findIndex(({ tab }) => tab === clickedTab);
    const candidates = snapshots.slice(Math.max(0, tabIndex));
    if (action.submits && candidates.every(({ elements }) => isSearchField(elements.get(reference)))) return action;
    const isOnAnyButton = action.submits || reference === "focused";
    const elements = candidates.flatMap((snapshot) =>
      isOnAnyButton
        ? snapshot.elements
            .values()
            .filter(({ role }) => role === "button")
            .toArray()
        : (snapshot.elements.get(reference) ?? []),
    );
    const worstElement = elements.find(classifyClick);
    const consequence = worstElement && classifyClick(worstElement);
    if (isOnAnyButton) return { ...action, ...consequence };
    if (worstElement) return { ...action, label: worstElement.label, ...consequence };
    // A snapshot can be cut or filtered, so the page may have elements that it does not show.
    const element = selectOwnSnapshot(snapshots, clickedTab)?.elements.get(reference);
    return element ? { ...action, label: element.label || undefined } : { ...action, ...UNKNOWN_CONSEQUENCE };
  }
}
