// Where magnitudes lie on a logarithmic axis that takes in a dtype's limits.
import type { Tick } from "../ui/depth-plot.js";

/** Beside a mask of -3e38 or bfloat16's limits, all else would be pressed together. */
const FARTHEST_POWER = 12;
const MOST_TICKS = 6;

export interface RangeScale {
  /** From 0 at the bottom to 1 at the top. What lies beyond the axis is at its end. */
  heightOf(magnitude: number): number;
  ticks: Tick[];
}

/** `values` are magnitudes above zero. A limit is taken in only if it is near. */
export function rangeScale(values: readonly number[], limits: readonly number[]): RangeScale {
  const isNear = (power: number) => Math.abs(power) <= FARTHEST_POWER;
  const within = (power: number) => Math.min(Math.max(power, -FARTHEST_POWER), FARTHEST_POWER);
  const powers = [...values.map(Math.log10).map(within), ...limits.map(Math.log10).filter(isNear)];
  // Half a power to spare leaves room for what lies beyond a limit.
  const high = Math.ceil(powers.reduce((a, b) => Math.max(a, b), 0) + 0.5);
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b), 0) - 0.5);
  const heightOfPower = (power: number) => Math.min(Math.max((power - low) / (high - low), 0), 1);
  const stride = Math.ceil((high - low + 1) / MOST_TICKS);
  const ticks: Tick[] = [];
  for (let power = Math.ceil(low / stride) * stride; power <= high; power += stride)
    ticks.push({ height: heightOfPower(power), label: power === 0 ? "1" : `1e${power}` });
  return { ticks, heightOf: (magnitude) => heightOfPower(Math.log10(magnitude)) };
}
