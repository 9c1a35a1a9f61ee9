/** One row of the report: a measured value and its baseline from the same run. */
export interface Measurement {
  readonly label: string;
  readonly value: string;
  readonly reference?: string;
  readonly ratio?: number;
  /** The highest ratio that meets the target. */
  readonly maxRatio?: number;
}

/** Durations in milliseconds. */
export class Samples {
  readonly #values: number[] = [];

  measureDuration<Value>(operation: () => Value): Value {
    const start = performance.now();
    const value = operation();
    this.#values.push(performance.now() - start);
    return value;
  }

  addSample(ms: number): void {
    this.#values.push(ms);
  }

  /** Discards the warm-up samples. */
  clear(): void {
    this.#values.length = 0;
  }

  getPercentile(fraction: number): number {
    const sorted = this.#values.toSorted((a, b) => a - b);
    return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))] ?? Number.NaN;
  }

  get median(): number {
    return this.getPercentile(0.5);
  }
}

export function formatDuration(ms: number): string {
  if (ms < 1) return `${Math.round(ms * 1_000)} µs`;
  if (ms < 1_000) return `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;
  return `${(ms / 1_000).toFixed(1)} s`;
}

export function createComparison(
  label: string,
  ms: number,
  reference: string,
  referenceMs: number,
  maxRatio?: number,
): Measurement {
  return {
    label,
    value: formatDuration(ms),
    reference: `${reference}, ${formatDuration(referenceMs)}`,
    ratio: ms / referenceMs,
    maxRatio,
  };
}

/** A comparison whose target is the absolute `limitMs`. */
export function compareWithLimit(
  label: string,
  ms: number,
  limitMs: number,
  reference: string,
  referenceMs: number,
): Measurement {
  return createComparison(
    `${label} (limit ${limitMs} ms)`,
    ms,
    reference,
    referenceMs,
    Number((limitMs / referenceMs).toFixed(2)),
  );
}
