import type { LiveStatus } from "../report-data.ts";
import { getElement } from "./dom.ts";

const POLL_INTERVAL_MS = 4_000;
const LOADING_POLL_INTERVAL_MS = 1_000;
/** An update replaces the document, so it waits for this pause in the user's input. */
const MIN_IDLE_MS = 3_000;

let lastInputAt = -Infinity;

function recordInput(): void {
  lastInputAt = performance.now();
}

function isUserBusy(): boolean {
  return (
    performance.now() - lastInputAt < MIN_IDLE_MS ||
    document.querySelector(":is(:popover-open, select:open)") !== null ||
    getSelection()?.type === "Range"
  );
}

/** Follows the colour scheme that the embedding page announces. */
function followParentTheme({ source, data }: MessageEvent): void {
  if (source !== parent || (data?.mode !== "light" && data?.mode !== "dark")) return;
  document.documentElement.style.colorScheme = data.mode;
}

/**
 * Polls by navigating to the page's own URL with its `version`. The server answers 204, which leaves the document in
 * place, or a newer page, which reads the view state from the fragment. `fetch` cannot do it: in a sandboxed frame, a
 * browser that blocks third-party cookies sends the session cookie only with a navigation.
 */
export function startPolling({ version, error }: LiveStatus, getViewState?: () => unknown): void {
  const banner = getElement("#status", HTMLElement);
  banner.hidden = getViewState !== undefined;
  banner.textContent = error ?? "Reading the ledger…";
  getElement("#theme", HTMLElement).hidden = parent !== window;
  addEventListener("message", followParentTheme);
  for (const type of ["keydown", "input", "pointerdown", "wheel", "touchmove"]) addEventListener(type, recordInput);
  let pollCount = Number(new URL(location.href).searchParams.get("poll"));
  const requestUpdate = () => {
    if (document.hidden || isUserBusy()) return;
    const url = new URL(location.href);
    url.searchParams.set("version", version);
    // A URL that differs only in its fragment would cause no request.
    url.searchParams.set("poll", String(++pollCount));
    if (getViewState) url.hash = encodeURIComponent(JSON.stringify(getViewState()));
    location.replace(url);
  };
  setInterval(requestUpdate, getViewState || error ? POLL_INTERVAL_MS : LOADING_POLL_INTERVAL_MS);
}

/** Returns the view state that the previous version of the page put in the fragment. */
export function readFragmentState<State>(): State | undefined {
  try {
    return JSON.parse(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return undefined;
  }
}
