import { hash } from "node:crypto";
import { toSafeJson } from "../../presentation/json.ts";
import { loadPageScript, readAsset } from "./assets.ts";
import type { LiveStatus } from "./report-data.ts";

const STYLESHEET_NAMES = ["page.css", "overview.css", "chart.css", "details.css"];

let script: string | undefined;

/**
 * Renders the report's HTML. Ledger content is embedded only as JSON, and the page's script inserts it only as text
 * nodes. The page loads no resource. `dataJson` must be a `ReportData` or `null`, serialized by `toSafeJson`.
 */
export function renderPage(dataJson: string, live?: LiveStatus): string {
  script ??= loadPageScript();
  const style = STYLESHEET_NAMES.map(readAsset).join("\n");
  const toHashSource = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${toHashSource(script)}`,
    `style-src ${toHashSource(style)}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ];
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Provenance Guard report</title>
<style>${style}</style>
${readAsset("body.html")}
<script type="application/json" id="data">{"live":${toSafeJson(live ?? null)},"data":${dataJson}}</script>
<script type="module">${script}</script>
</html>
`;
}
