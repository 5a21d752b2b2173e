// Where errors lie on a logarithmic axis that also has places for none and for an infinite one.

export interface ErrorScale {
  /** From 0 at the bottom to 1 at the top. */
  heightOf(error: number): number;
  ticks: { height: number; label: string }[];
}

/** The room below the least power of ten, and above the greatest. */
const MARGIN = 0.16;
const MOST_TICKS = 4;

export function errorScale(errors: readonly number[]): ErrorScale {
  const powers = errors.filter((error) => error > 0 && error < Infinity).map(Math.log10);
  const low = Math.floor(powers.reduce((a, b) => Math.min(a, b), powers[0] ?? -7));
  const greatest = powers.reduce((a, b) => Math.max(a, b), low + 1);
  const stride = Math.ceil((greatest - low) / (MOST_TICKS - 1));
  const strides = Math.ceil((greatest - low) / stride);
  const [hasNone, hasInfinite] = [errors.includes(0), errors.includes(Infinity)];
  const [bottom, top] = [hasNone ? MARGIN : 0, hasInfinite ? 1 - MARGIN : 1];
  const heightOfPower = (power: number) => bottom + ((power - low) / (stride * strides)) * (top - bottom);
  const ticks = Array.from({ length: strides + 1 }, (_, i) => low + i * stride).map((power) => ({
    height: heightOfPower(power),
    label: power === 0 ? "1" : `1e${power}`,
  }));
  if (hasNone) ticks.unshift({ height: 0, label: "0" });
  if (hasInfinite) ticks.push({ height: 1, label: "∞" });
  return { ticks, heightOf: (error) => (error === 0 ? 0 : error === Infinity ? 1 : heightOfPower(Math.log10(error))) };
}
