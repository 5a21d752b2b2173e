// What each target holds, and how much error is accepted of it.

import { type Bounds, UNBOUNDED } from "./measures.js";
import type { PrecisionReport, PrecisionTarget } from "./types.js";

/** A sound network stays well within these in float16 and bfloat16, and in int8 with its worst layers in float32. */
export const defaultTolerances: Readonly<Record<PrecisionTarget, number>> = Object.freeze({
  float16: 0.01,
  bfloat16: 0.02,
  int8: 0.02,
});

/** The bits after the point, and the largest exponent. */
const FLOATS = { float16: [10, 15], bfloat16: [7, 127] };

export function limitsOf(target: PrecisionTarget): PrecisionReport["limits"] {
  if (target === "int8") return null;
  const [bits, exponent] = FLOATS[target];
  const smallestNormal = 2 ** (1 - exponent);
  return { largest: (2 - 2 ** -bits) * 2 ** exponent, smallestNormal, smallest: smallestNormal * 2 ** -bits };
}

/** Values round to an infinity from half a step above the largest. Those of int8 depend on each tensor's scale. */
export function boundsOf(target: PrecisionTarget): Bounds {
  if (target === "int8") return UNBOUNDED;
  const [bits, exponent] = FLOATS[target];
  const high = (2 - 2 ** -(bits + 1)) * 2 ** exponent;
  return { low: -high, high, tiny: 2 ** -(exponent + bits) };
}
