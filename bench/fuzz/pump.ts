import type { InputGenerator } from "../speed/input-generator.ts";

/** The text `prefix + unit × n + infix + closingUnit × n + suffix`, for any `n`. The second unit closes nested syntax. */
export type Pump = readonly [prefix: string, unit: string, infix: string, closingUnit: string, suffix: string];

/** In a unit, it is replaced by the repetition's number, so that no cache or set can merge the repetitions. */
export const COUNTER = "№";

/** A prefix and a suffix between which a reader applies another syntax, as the quotes of a shell argument. */
export type Frame = readonly [prefix: string, suffix: string];

/** Yields each of `tokens` as the unit in each frame, and then `randomCount` random pumps. */
export function* generatePumps(
  inputs: InputGenerator,
  tokens: readonly string[],
  frames: readonly Frame[],
  randomCount: number,
): Generator<Pump> {
  for (const [prefix, suffix] of [["", ""], ...frames])
    for (const token of new Set(tokens)) yield [`${prefix}a`, token, "", "", `a ;${suffix}`];
  for (let i = 0; i < randomCount; i++) {
    const [prefix, suffix] = inputs.pickItem([["", ""], ...frames]);
    const pump = generatePump(inputs, tokens);
    yield [prefix + pump[0], pump[1], pump[2], pump[3], pump[4] + suffix];
  }
}

function generatePump(inputs: InputGenerator, tokens: readonly string[]): Pump {
  const joinTokens = (count: number): string => Array.from({ length: count }, () => inputs.pickItem(tokens)).join("");
  const unit = joinTokens(inputs.pickItem([1, 1, 1, 2, 2, 3, 4]));
  const isNested = inputs.generateInteger(3) === 0;
  return [
    joinTokens(inputs.generateInteger(4)),
    unit,
    isNested ? joinTokens(inputs.generateInteger(3)) : "",
    isNested ? joinTokens(1 + inputs.generateInteger(2)) : "",
    joinTokens(inputs.generateInteger(3)),
  ];
}

function repeatUnit(unit: string, count: number): string {
  if (!unit.includes(COUNTER)) return unit.repeat(count);
  return Array.from({ length: count }, (_, i) => unit.replaceAll(COUNTER, i.toString(36).padStart(4, "0"))).join("");
}

/** Returns the longest text of `pump` with at most `maxChars` characters. */
export function expandPump([prefix, unit, infix, closingUnit, suffix]: Pump, maxChars: number): string {
  const count = Math.floor((maxChars - (prefix + infix + suffix).length) / repeatUnit(unit + closingUnit, 1).length);
  // The copy is a flat string, so that flattening is not timed.
  return structuredClone(prefix + repeatUnit(unit, count) + infix + repeatUnit(closingUnit, count) + suffix);
}

/** Removes each part of `pump` without which `isFailing` still holds. */
export function shrinkPump(pump: Pump, isFailing: (candidate: Pump) => boolean): Pump {
  let shrunk = pump;
  for (const index of [3, 1, 2, 0, 4]) {
    const candidate = shrunk.with(index, "") as unknown as Pump;
    if (shrunk[index] && candidate[1] + candidate[3] && isFailing(candidate)) shrunk = candidate;
  }
  return shrunk;
}

export function formatPump(pump: Pump): string {
  return pump.flatMap((part, i) => (part ? `${JSON.stringify(part)}${i % 2 ? " × n" : ""}` : [])).join(" + ");
}
