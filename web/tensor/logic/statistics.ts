// Summaries of what is on show, which may be a field, a step, real values or a difference that the run never held.
import type { Stats, Tensor } from "relayscope";
import { numbersOf } from "./numbers.js";

const BINS = 64;
const known = new WeakMap<Tensor, Stats>();

export function statisticsOf(tensor: Tensor): Stats {
  const stats = known.get(tensor) ?? summarise(numbersOf(tensor));
  known.set(tensor, stats);
  return stats;
}

function summarise(values: ArrayLike<number>): Stats {
  let [min, max, sum] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 0];
  let [zeros, nans, infs] = [0, 0, 0];
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (Number.isFinite(value)) {
      if (value < min) min = value;
      if (value > max) max = value;
      if (value === 0) zeros++;
      sum += value;
    } else if (Number.isNaN(value)) nans++;
    else infs++;
  }
  const finite = values.length - nans - infs;
  if (finite === 0) min = max = Number.NaN;
  const mean = sum / finite;
  const { squares, histogram } = spreadOf(values, min, max, mean);
  return { min, max, mean, std: Math.sqrt(squares / finite), zeros, nans, infs, histogram };
}

function spreadOf(values: ArrayLike<number>, min: number, max: number, mean: number) {
  const counts = new Int32Array(BINS);
  const perUnit = max > min ? BINS / (max - min) : 0;
  let squares = 0;
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (!Number.isFinite(value)) continue;
    squares += (value - mean) * (value - mean);
    counts[Math.min(BINS - 1, ((value - min) * perUnit) | 0)]++;
  }
  return { squares, histogram: [...counts] };
}

/** The places of the `count` largest, the earlier first among equals. NaN comes before all, as it must be seen. */
export function largest(length: number, valueAt: (place: number) => number, count: number): number[] {
  const best: { place: number; value: number }[] = [];
  for (let place = 0; place < length; place++) {
    const value = valueAt(place);
    const beats = (other: { value: number }) => !Number.isNaN(other.value) && !(value <= other.value);
    if (best.length === count && !beats(best[count - 1])) continue;
    const rank = best.findIndex(beats);
    best.splice(rank < 0 ? best.length : rank, 0, { place, value });
    best.length = Math.min(best.length, count);
  }
  return best.map(({ place }) => place);
}
