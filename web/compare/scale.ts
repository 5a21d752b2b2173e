// Where errors lie on a logarithmic axis that also has places for none and for an infinite one.
import type { Tick } from "../ui/depth-plot.js";

export interface ErrorScale {
  /** From 0 at the bottom to 1 at the top. */
  heightOf(error: number): number;
  ticks: Tick[];
}

/** The room below the least power of ten, and above the greatest. */
const MARGIN = 0.16;
const MOST_TICKS = 4;
/** Beside a mask of -3e38, an error is so small a share that all others would be pressed together. */
const LEAST_POWER = -9;

export function errorScale(errors: readonly number[]): ErrorScale {
  const powers = errors.filter((error) => error > 0 && error < Infinity).map(Math.log10);
  const high = Math.ceil(powers.reduce((a, b) => Math.max(a, b), powers[0] ?? -6));
  const least = Math.floor(powers.reduce((a, b) => Math.min(a, b), high - 1));
  const low = Math.max(least, Math.min(LEAST_POWER, high - 3));
  const stride = Math.ceil((high - low + 1) / MOST_TICKS);
  const [hasNone, hasInfinite] = [errors.includes(0), errors.includes(Infinity)];
  const [bottom, top] = [hasNone ? MARGIN : 0, hasInfinite ? 1 - MARGIN : 1];
  const heightOfPower = (power: number) => bottom + (Math.max(power - low, 0) / (high - low)) * (top - bottom);
  const ticks = Array.from({ length: Math.floor((high - low) / stride) + 1 }, (_, i) => high - i * stride).map(
    (power) => ({
      height: heightOfPower(power),
      label: power === 0 ? "1" : `1e${power}`,
    }),
  );
  if (hasNone) ticks.unshift({ height: 0, label: "0" });
  if (hasInfinite) ticks.push({ height: 1, label: "∞" });
  return { ticks, heightOf: (error) => (error === 0 ? 0 : error === Infinity ? 1 : heightOfPower(Math.log10(error))) };
}
