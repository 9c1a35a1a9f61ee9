import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UsageError } from "../../src/cli/action.ts";
import { InputGenerator } from "../speed/input-generator.ts";
import { formatDuration, Samples } from "../speed/timing.ts";
import { printTable } from "../table.ts";
import { expandPump, formatPump, generatePumps, type Pump, shrinkPump } from "./pump.ts";
import { FuzzedGuard, READERS, type TextReader } from "./readers.ts";
import { CHARACTER_TOKENS } from "./tokens.ts";

export interface FuzzOptions {
  readonly pumps: number;
  readonly chars: number;
}

/** For ten times the input, linear time grows 10 times and quadratic time 100 times. */
const MAX_GROWTH = 30;
/** A length limit between the two sizes also makes the time jump, so a suspect must also grow when its size doubles. */
const MAX_DOUBLING_GROWTH = 2.8;
/** A shorter duration is too noisy to classify. */
const MIN_SUSPECT_MS = 10;
/** A text that takes longer at a tenth of the size is not run at full size. */
const MAX_SMALL_MS = 200;
const REPEAT_COUNT = 3;
const MAX_FINDINGS_PER_READER = 4;

/** The shortest of `repeatCount` durations, which excludes most pauses that are not the reader's own. */
type Timer = (text: string, repeatCount?: number) => number;

function createTimer(reader: TextReader, guard: FuzzedGuard): Timer {
  return (text, repeatCount = REPEAT_COUNT) => {
    const samples = new Samples();
    for (let i = 0; i < repeatCount; i++) samples.measureDuration(reader.prepareRead(text, guard));
    return samples.getPercentile(0);
  };
}

/** Times `pump` at `chars` and at a tenth of that. `largeMs` is `undefined` if the smaller text is already too slow. */
function measurePump(measureText: Timer, pump: Pump, chars: number, repeatCount?: number) {
  const smallMs = measureText(expandPump(pump, chars / 10), repeatCount);
  const largeMs = smallMs > MAX_SMALL_MS ? undefined : measureText(expandPump(pump, chars), repeatCount);
  const isSuperLinear =
    largeMs === undefined ||
    (largeMs > MIN_SUSPECT_MS &&
      largeMs > MAX_GROWTH * smallMs &&
      largeMs > MAX_DOUBLING_GROWTH * measureText(expandPump(pump, chars / 2), repeatCount));
  return { pump, smallMs, largeMs, isSuperLinear };
}

function fuzzReader(reader: TextReader, { pumps, chars }: FuzzOptions) {
  using directory = mkdtempDisposableSync(join(tmpdir(), "provenance-guard-"));
  using guard = new FuzzedGuard(directory.path);
  const inputs = new InputGenerator();
  const measureText = createTimer(reader, guard);
  const plainMs = measureText(inputs.generateText(chars, 10), 3 * REPEAT_COUNT);
  const isSuperLinear = (pump: Pump): boolean => measurePump(measureText, pump, chars, 2).isSuperLinear;
  const findings = [];
  let slowest = { pump: undefined as Pump | undefined, ms: 0 };
  let pumpCount = 0;
  for (const pump of generatePumps(inputs, [...CHARACTER_TOKENS, ...reader.tokens], reader.frames ?? [], pumps)) {
    if (findings.length === MAX_FINDINGS_PER_READER) break;
    pumpCount++;
    const trial = measurePump(measureText, pump, chars, 1);
    if (!trial.isSuperLinear && (trial.largeMs ?? 0) <= slowest.ms) continue;
    const { isSuperLinear: isConfirmed, largeMs = 0 } = measurePump(measureText, pump, chars);
    if (largeMs > slowest.ms) slowest = { pump, ms: largeMs };
    const finding = isConfirmed && measurePump(measureText, shrinkPump(pump, isSuperLinear), chars);
    if (finding && finding.isSuperLinear) findings.push(finding);
  }
  return { pumpCount, plainMs, slowest, findings };
}

/** Fuzzes the readers called `names`, or all of them. Returns 1 if any takes super-linear time. */
export function reportFuzzing(names: readonly string[], options: FuzzOptions): number {
  const unknownName = names.find((name) => !Object.hasOwn(READERS, name));
  if (unknownName) throw new UsageError(`Unknown reader ${unknownName}. Expected: ${Object.keys(READERS).join(", ")}.`);
  const rows = [];
  let findingCount = 0;
  for (const name of names.length > 0 ? names : Object.keys(READERS)) {
    const { pumpCount, plainMs, slowest, findings } = fuzzReader(READERS[name] as TextReader, options);
    for (const { pump, smallMs, largeMs } of findings)
      console.log(
        `${name} is super-linear on ${formatPump(pump)}: ${formatDuration(smallMs)} at n, ${largeMs === undefined ? "not run" : formatDuration(largeMs)} at 10n`,
      );
    findingCount += findings.length;
    rows.push([
      name,
      String(pumpCount),
      String(findings.length),
      formatDuration(plainMs),
      formatDuration(slowest.ms),
      slowest.pump ? formatPump(slowest.pump).replaceAll("|", "\\|") : "",
    ]);
  }
  printTable(["Reader", "Inputs", "Super-linear", `Plain, ${options.chars} chars`, "Slowest", "Its input"], rows);
  return findingCount > 0 ? 1 : 0;
}
