import type { BrowserProfile, BrowserStepKind } from "../../common/host-profile.ts";
import type { Action, ActionByKind, Target } from "../../events/action.ts";
import { isObject } from "../../evidence/structured-output.ts";
import type { ParsedToolCall } from "./call.ts";
import { parseArguments } from "./parameters.ts";
import { createOpenActions, createWriteActions, isRooted, listPathCandidates } from "./path-actions.ts";

type BrowserStep = Readonly<Record<string, unknown>>;

const SCROLL_KEY_PATTERN = /^(?:PageUp|PageDown|Home|End)$/;
/** Keys that click the focused element. */
const ACTIVATION_KEY_PATTERN = /enter|return|space|^$/i;
const MAX_REFERENCE_CHARS = 12;

function getStringField(step: BrowserStep, name: string): string {
  const value = step[name] ?? step[name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)];
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

/** Returns the non-empty scalars and data keys in `value`. `call.leaves` has no array indexes to tell steps apart. */
function collectScalars(value: unknown): string[] {
  return parseArguments(value).strings.filter(Boolean);
}

function getStepKind(name: string, { steps }: BrowserProfile): BrowserStepKind | undefined {
  return Object.hasOwn(steps, name) ? steps[name] : undefined;
}

/** Returns the reference of the element that `step` clicks; empty if a selector may override it. */
function getClickedElement(step: BrowserStep, { params, elementPrefixes }: BrowserProfile): string {
  if (getStringField(step, params.selector)) return "";
  const reference = getStringField(step, params.element);
  const prefix = elementPrefixes.find((candidate) => reference.startsWith(candidate)) ?? "";
  return reference.slice(prefix.length, prefix.length + MAX_REFERENCE_CHARS);
}

function describeKeyPress(key: string, pageChange: ActionByKind<"change">): Action[] {
  if (SCROLL_KEY_PATTERN.test(key)) return [];
  return [ACTIVATION_KEY_PATTERN.test(key) ? { ...pageChange, element: "focused" } : pageChange];
}

/** Returns the actions of a browser call, whose steps and parameters the host's profile names. */
export function describeBrowserCall(call: ParsedToolCall): Action[] {
  const { browser } = call.location.profile;
  const { params } = browser;
  const rootStep = isObject(call.params) ? call.params : {};
  /** The URL that an earlier step of this call navigated to. */
  let currentUrl: string | undefined;

  const describeStep = (step: BrowserStep, stepName: string, outerTab: string): Action[] => {
    const tab = getStringField(step, params.tab) || outerTab;
    const page: Target = currentUrl ? { type: "site", value: currentUrl, browser: true } : { type: "page", value: tab };
    const stepCall = { ...call, name: `browser ${stepName}` };
    const { name, location } = stepCall;
    const pageChange: ActionByKind<"change"> = { kind: "change", name, targets: [page] };
    const click = { ...pageChange, element: getClickedElement(step, browser) };
    const createInputAction = (value: unknown): Action => ({
      kind: "send",
      name,
      to: page,
      text: collectScalars(value).join("\n"),
    });
    const createScriptAction = (): Action => ({
      kind: "run",
      name,
      text: collectScalars(step[params.script]).join("\n"),
    });
    const downloadPath = getStringField(step, params.downloadPath);
    // A relative path resolves inside the browser's own download directory.
    const downloadWrites = isRooted(downloadPath) ? createWriteActions(downloadPath, location, { how: "content" }) : [];

    switch (getStepKind(stepName, browser)) {
      case "dispatch": {
        const nested = step[params.request];
        const request = isObject(nested) ? { ...step, [params.request]: undefined, ...nested } : step;
        const innerName = getStringField(request, params.kind);
        return describeStep(request, getStepKind(innerName, browser) === "dispatch" ? "" : innerName, tab);
      }
      case "batch": {
        const innerSteps = step[params.steps];
        return (Array.isArray(innerSteps) ? innerSteps : []).filter(isObject).flatMap((innerStep) => {
          const innerName = getStringField(innerStep, params.kind) || getStringField(innerStep, params.action);
          return describeStep(innerStep, innerName, tab);
        });
      }
      case "navigate": {
        const urls = [...new Set(browser.urlParams.map((param) => getStringField(step, param)))].filter(Boolean);
        currentUrl = urls[0] ?? currentUrl;
        return urls.flatMap((url) => createOpenActions(url, stepCall, { browser: true }));
      }
      case "type":
        return [
          createInputAction(step[params.text]),
          ...(step[params.submit] ? [{ ...click, submits: true as const }] : []),
        ];
      case "fill": {
        const fields = step[params.fields];
        const values = Array.isArray(fields)
          ? fields.filter(isObject).map((field) => field[params.fieldValue])
          : fields;
        return [createInputAction(values)];
      }
      case "upload": {
        const files = collectScalars(step[params.uploads]).flatMap((path) => listPathCandidates(path, location));
        return [{ kind: "send", name, to: page, files }, ...(click.element ? [click] : [])];
      }
      case "dialog": {
        const text = getStringField(step, params.dialogText);
        if (text) return [createInputAction(text)];
        return step[params.dialogAccept] ? [pageChange] : [];
      }
      case "press":
        return describeKeyPress(getStringField(step, params.key), pageChange);
      case "click":
        return [click];
      case "click-position":
        return [{ ...pageChange, element: "" }];
      case "interact":
        // A drag that ends where it starts is a click.
        return [
          step[params.dragStart]
            ? { ...pageChange, element: getClickedElement({ [params.element]: step[params.dragStart] }, browser) }
            : pageChange,
        ];
      case "download":
        return [click, ...downloadWrites];
      case "read":
      case "snapshot":
      case "await-download":
        return downloadWrites;
      case "evaluate":
        return [createScriptAction()];
      case "wait":
        return step[params.script] ? [createScriptAction()] : [];
      case "change-profile":
        return [{ kind: "change", name, targets: [] }];
      case undefined:
        return [{ kind: "change", name: "browser", targets: [] }];
    }
  };

  const rootName = getStringField(rootStep, params.action);
  const rootKind = getStepKind(rootName, browser);
  const assignsReferences = rootKind === "snapshot" || rootKind === "navigate" || Boolean(rootStep[params.labels]);
  const tab = assignsReferences ? { tab: getStringField(rootStep, params.tab) } : {};
  return [{ kind: "consult", of: "web", name: "browser", ...tab }, ...describeStep(rootStep, rootName, "")];
}
