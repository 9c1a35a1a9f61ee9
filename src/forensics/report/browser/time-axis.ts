import { clamp } from "./dom.ts";
import { formatDay, formatTime } from "./format.ts";

const SECOND_MS = 1_000;
const MINUTE_MS = 60 * SECOND_MS;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
const MAX_TICK_INTERVAL_MS = 365 * DAY_MS;
const TICK_INTERVALS_MS = [
  ...[1, 5, 15].map((count) => count * SECOND_MS),
  ...[1, 5, 15].map((count) => count * MINUTE_MS),
  ...[1, 3, 6, 12].map((count) => count * HOUR_MS),
  ...[1, 2, 7, 30].map((count) => count * DAY_MS),
];
const MAX_IDLE_GAP_MS = 5 * SECOND_MS;
const PADDING_FACTOR = 1.12;

interface Tick {
  readonly fraction: number;
  readonly day: string;
  readonly label: string;
}

/** Maps `value` piecewise linearly between two ascending arrays of equal length. Outside `domain` the slope is 1. */
function interpolateValue(domain: readonly number[], range: readonly number[], value: number): number {
  const getKnot = (index: number) => ({ input: domain[index] ?? 0, output: range[index] ?? 0 });
  let [low, high] = [0, domain.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if ((domain[middle] ?? 0) <= value) low = middle;
    else high = middle;
  }
  const [left, right] = [getKnot(low), getKnot(high)];
  if (value <= left.input) return left.output + value - left.input;
  if (value >= right.input) return right.output + value - right.input;
  return left.output + ((value - left.input) * (right.output - left.output)) / (right.input - left.input);
}

/** The visible time range. A fraction is 0 at the left edge of the plot and 1 at the right edge. */
export class TimeAxis {
  readonly #timestamps: readonly number[];
  /** The axis coordinate of each timestamp, in milliseconds from the first. */
  readonly #offsets: readonly number[];
  #viewStart = 0;
  #viewLength = SECOND_MS;

  /** With `skipsIdleTime`, each gap between two timestamps is capped at `MAX_IDLE_GAP_MS`. */
  constructor(timestamps: readonly number[], skipsIdleTime: boolean) {
    this.#timestamps = [...new Set(timestamps)].sort((a, b) => a - b);
    let offset = 0;
    this.#offsets = this.#timestamps.map((at, index) => {
      offset += Math.min(at - (this.#timestamps[index - 1] ?? at), skipsIdleTime ? MAX_IDLE_GAP_MS : Infinity);
      return offset;
    });
  }

  #getOffset(at: number): number {
    return interpolateValue(this.#timestamps, this.#offsets, at);
  }

  getFraction(at: number): number {
    return (this.#getOffset(at) - this.#viewStart) / this.#viewLength;
  }

  getTimestamp(fraction: number): number {
    return interpolateValue(this.#offsets, this.#timestamps, this.#viewStart + fraction * this.#viewLength);
  }

  #setView(center: number, length: number): void {
    const totalLength = this.#offsets.at(-1) ?? 0;
    this.#viewLength = clamp(length, SECOND_MS, Math.max(totalLength * PADDING_FACTOR, SECOND_MS));
    this.#viewStart = clamp(center, 0, totalLength) - this.#viewLength / 2;
  }

  fitRange(since: number, until: number, paddingFactor = PADDING_FACTOR): void {
    const [start, end] = [this.#getOffset(since), this.#getOffset(until)];
    this.#setView((start + end) / 2, (end - start) * paddingFactor);
  }

  zoomView(factor: number, anchorFraction = 0.5): void {
    const centerFraction = anchorFraction + (0.5 - anchorFraction) * factor;
    this.#setView(this.#viewStart + this.#viewLength * centerFraction, this.#viewLength * factor);
  }

  panView(fraction: number): void {
    this.#setView(this.#viewStart + this.#viewLength * (0.5 + fraction), this.#viewLength);
  }

  /** Returns about `count` ticks at round local times, omitting those whose labels would overlap. */
  computeTicks(count: number): Tick[] {
    const [since, until] = [this.getTimestamp(0), this.getTimestamp(1)];
    const intervalMs = TICK_INTERVALS_MS.find((ms) => ms >= (until - since) / count) ?? MAX_TICK_INTERVAL_MS;
    const zoneOffsetMs = new Date(since).getTimezoneOffset() * MINUTE_MS;
    const firstAt = Math.ceil((since - zoneOffsetMs) / intervalMs) * intervalMs + zoneOffsetMs;
    const timeLength = intervalMs >= MINUTE_MS ? "HH:MM".length : "HH:MM:SS".length;
    const ticks: Tick[] = [];
    for (let at = firstAt; at <= until; at += intervalMs) {
      const [fraction, previous] = [this.getFraction(at), ticks.at(-1)];
      if (fraction > 1 - 0.5 / count || (previous && fraction - previous.fraction < 0.8 / count)) continue;
      const time = intervalMs >= DAY_MS ? "" : formatTime(at).slice(0, timeLength);
      const day = formatDay(at);
      ticks.push({ fraction, day, label: day === previous?.day ? time : `${day} ${time}` });
    }
    return ticks;
  }
}
