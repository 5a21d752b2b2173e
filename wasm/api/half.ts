// The 16-bit floats, for code that must work without the runtime. core/base/half.h is the core's counterpart.

export type HalfType = "float16" | "bfloat16";

const FRACTION_BITS = { float16: 10, bfloat16: 7 };

export const isHalf = (dtype: unknown): dtype is HalfType => dtype === "float16" || dtype === "bfloat16";

/** The bits of infinity, and the exponent of the least normal number. */
const infinityOf = (fractionBits: number) => 0x7fff & -(1 << fractionBits);
const leastExponentOf = (fractionBits: number) => 2 - (1 << (14 - fractionBits));

export function fromHalfBits(dtype: HalfType, bits: number): number {
  const fractionBits = FRACTION_BITS[dtype];
  const sign = bits >> 15 ? -1 : 1;
  const size = bits & 0x7fff;
  if (size >= infinityOf(fractionBits)) return size > infinityOf(fractionBits) ? Number.NaN : sign * Infinity;
  const doublings = Math.max((size >> fractionBits) - 1, 0);
  const steps = size - (doublings << fractionBits);
  return sign * steps * 2 ** (leastExponentOf(fractionBits) + doublings - fractionBits);
}

/** Rounds to the nearest value, and a tie to the even one. */
export function toHalfBits(dtype: HalfType, value: number): number {
  const fractionBits = FRACTION_BITS[dtype];
  if (Number.isNaN(value)) return infinityOf(fractionBits) | (1 << (fractionBits - 1));
  const size = Math.min(Math.abs(value), Number.MAX_VALUE);
  const leastExponent = leastExponentOf(fractionBits);
  const exponent = Math.max(Math.floor(Math.log2(size)), leastExponent);
  const steps = size / 2 ** (exponent - fractionBits);
  const rounded = steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  return sign | Math.min(infinityOf(fractionBits), (exponent - leastExponent) * 2 ** fractionBits + rounded);
}
