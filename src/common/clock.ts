/** Drift between the wall clock and elapsed time up to this size is not a step. */
export const CLOCK_TOLERANCE_MS = 1_000;
/** File timestamps come from a coarser clock than `Date.now`. */
const FILE_TIME_SLACK_MS = 20;

/** The start of an interval, from which file timestamps can be bounded however the wall clock steps. */
export interface ClockSnapshot {
  readonly wallMs: number;
  readonly monotonicMs: number;
  /** The number of steps that the clock had observed. */
  readonly stepCount: number;
}

/** The wall clock, checked against a monotonic clock so that its steps are detected. */
export class Clock {
  readonly getMonotonicTime: () => number;
  readonly #getWallTime: () => number;
  /** Wall time minus monotonic time: at construction, and after each step. */
  readonly #offsets: number[];

  constructor(getWallTime = (): number => Date.now(), getMonotonicTime = (): number => performance.now()) {
    this.#getWallTime = getWallTime;
    this.getMonotonicTime = getMonotonicTime;
    this.#offsets = [getWallTime() - getMonotonicTime()];
  }

  /** Returns the wall time, and records a step if it has drifted by more than `CLOCK_TOLERANCE_MS`. */
  getTime(): number {
    const wallMs = this.#getWallTime();
    const offset = wallMs - this.getMonotonicTime();
    if (Math.abs(offset - (this.#offsets.at(-1) as number)) > CLOCK_TOLERANCE_MS) this.#offsets.push(offset);
    return wallMs;
  }

  /** The sum of the steps observed since construction. */
  get totalStepMs(): number {
    return Math.round((this.#offsets.at(-1) as number) - (this.#offsets[0] as number));
  }

  /**
   * Returns a snapshot of the current time or, if given, of `startedAt`, a wall time that an earlier process recorded.
   */
  createSnapshot(startedAt?: number): ClockSnapshot {
    const now = this.getTime();
    const wallMs = startedAt ?? now;
    const monotonicMs = this.getMonotonicTime() - Math.max(0, now - wallMs);
    return { wallMs, monotonicMs, stepCount: this.#offsets.length };
  }

  getElapsedMs(snapshot: ClockSnapshot): number {
    return this.getMonotonicTime() - snapshot.monotonicMs;
  }

  /** The wall time of `snapshot` under each offset that the clock has had since. */
  #listStartTimes(snapshot: ClockSnapshot): number[] {
    const current = this.getTime() - this.getElapsedMs(snapshot);
    return [
      snapshot.wallMs,
      current,
      ...this.#offsets.slice(snapshot.stepCount).map((offset) => offset + snapshot.monotonicMs),
    ];
  }

  /** No file that changed after `snapshot` has an earlier timestamp. */
  getEarliestFileTime(snapshot: ClockSnapshot): number {
    return Math.min(...this.#listStartTimes(snapshot)) - FILE_TIME_SLACK_MS;
  }

  /** No file that changed within `durationMs` of `snapshot` has a later timestamp. */
  getLatestFileTime(snapshot: ClockSnapshot, durationMs: number): number {
    return Math.max(...this.#listStartTimes(snapshot)) + durationMs;
  }
}
