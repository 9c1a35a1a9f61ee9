import { report } from "./data.ts";
import { createHtml, getElement } from "./dom.ts";
import { formatCount, formatDateTimeRange, formatNumber, getTone, type Tone, VERDICT_LABELS } from "./format.ts";

function formatRange(): string {
  const { fromSeq, toSeq, isTruncated, since, until } = report.range;
  if (since === undefined || until === undefined) return "No event in this period";
  const suffix = isTruncated ? " · earlier events are left out" : "";
  return `${formatDateTimeRange(since, until)} · events ${fromSeq} to ${toSeq}${suffix}`;
}

function drawTotals(): void {
  const countTone = (tone: Tone) => report.decisions.filter((decision) => getTone(decision) === tone).length;
  const unenforcedCount = countTone("unenforced");
  const totals: [className: string, name: string, count: number][] = [
    ["", "calls", report.decisions.length],
    ["ask", "prompts", countTone("ask")],
    ["stopped", "stopped", countTone("stopped")],
    ["block", "blocked", countTone("block")],
  ];
  getElement("li:has(.key.unenforced)", HTMLElement).hidden = unenforcedCount === 0;
  if (unenforcedCount > 0) totals.push(["unenforced", "ran against the policy", unenforcedCount]);
  getElement("#totals", HTMLElement).replaceChildren(
    ...totals.map(([className, name, count]) =>
      createHtml("div", { class: className }, createHtml("dt", {}, name), createHtml("dd", {}, formatNumber(count))),
    ),
  );
}

function drawReplaySummary(): void {
  const { policyName, differences, unknownCount, promptsPerDay } = report.replay;
  const deniedCount = differences.filter(({ wasDenied }) => wasDenied).length;
  const warning = `${formatCount(deniedCount, "call")} that you denied would now pass. `;
  const counts = Array.from(
    Map.groupBy(differences, ({ verdict }) => verdict),
    ([verdict, { length }]) => `${length} newly ${VERDICT_LABELS[verdict]}`,
  );
  const banner = getElement("#replay", HTMLElement);
  banner.hidden = !policyName && differences.length === 0 && unknownCount === 0;
  banner.replaceChildren(
    deniedCount > 0 ? createHtml("strong", { class: "block" }, warning) : "",
    createHtml("strong", {}, `Replay under ${policyName ?? "the policy of the time"}: `),
    `${counts.join(", ") || "no difference"}${unknownCount > 0 ? `, ${unknownCount} unknown` : ""}.`,
    policyName ? ` Prompts per day: ${formatNumber(promptsPerDay.was)} → ${formatNumber(promptsPerDay.now)}.` : "",
  );
}

export function drawHeader(): void {
  getElement("#range", HTMLElement).textContent = formatRange();
  drawTotals();
  getElement("li:has(.key.changed)", HTMLElement).hidden = report.differencesBySeq.size === 0;
  drawReplaySummary();
}
