import { existsSync, readFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";

const BROWSER_DIRECTORY = new URL("./browser/", import.meta.url);
const BUNDLE_NAME = "page.js";
/** In dependency order. They are concatenated into one module scope, so their top-level names must be unique. */
const SOURCE_NAMES = [
  "dom.ts",
  "format.ts",
  "data.ts",
  "time-axis.ts",
  "chart.ts",
  "chart-view.ts",
  "search.ts",
  "filters.ts",
  "details.ts",
  "list.ts",
  "header.ts",
  "overview.ts",
  "live.ts",
  "page.ts",
];
const IMPORT_STATEMENT_PATTERN = /^import [^;]*;\n/gm;

/** Normalizes line endings, as a browser does before it hashes inline content for the Content Security Policy. */
export function readAsset(name: string): string {
  return readFileSync(new URL(name, BROWSER_DIRECTORY), "utf8").replaceAll("\r\n", "\n");
}

function stripTypes(source: string): string {
  const { emitWarning } = process;
  // Suppresses Node's ExperimentalWarning, on which a user cannot act.
  process.emitWarning = () => {};
  try {
    return stripTypeScriptTypes(source);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** Returns the bundle that the build wrote. A clone or a git install has none, so there it joins the sources. */
export function loadPageScript(): string {
  if (existsSync(new URL(BUNDLE_NAME, BROWSER_DIRECTORY))) return readAsset(BUNDLE_NAME);
  return stripTypes(SOURCE_NAMES.map(readAsset).join("\n").replace(IMPORT_STATEMENT_PATTERN, ""));
}
