// Makes a tensor of any dtype from numbers.
import type { DType, Tensor } from "relayscope";
import { ARRAYS, isFloat, sizeOf } from "./basics.js";

/** The bits of the nearest 16-bit float with so many bits of fraction; a tie goes to the even one. */
function halfBits(value: number, fractionBits: number): number {
  const infinity = 0x7fff & -(1 << fractionBits);
  if (Number.isNaN(value)) return infinity | (1 << (fractionBits - 1));
  const size = Math.min(Math.abs(value), Number.MAX_VALUE);
  const leastExponent = 2 - 2 ** (14 - fractionBits);
  const exponent = Math.max(Math.floor(Math.log2(size)), leastExponent);
  const steps = size / 2 ** (exponent - fractionBits);
  const rounded = steps % 1 === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  return sign | Math.min(infinity, (exponent - leastExponent) * 2 ** fractionBits + rounded);
}

/** An integer that its dtype cannot hold is an error. */
export function tensorOf(dtype: DType, shape: number[], elementAt: (index: number) => number | bigint): Tensor {
  const data: { length: number; [index: number]: number | bigint } = new ARRAYS[dtype](sizeOf(shape));
  const fractionBits = dtype === "float16" ? 10 : dtype === "bfloat16" ? 7 : 0;
  const [exact, isBig] = [!isFloat(dtype), dtype.endsWith("int64")];
  for (let i = 0; i < data.length; i++) {
    const value = elementAt(i);
    const stored = isBig ? BigInt(value) : Number(value);
    data[i] = fractionBits ? halfBits(Number(value), fractionBits) : stored;
    if (exact && (data[i] !== stored || (dtype === "bool" && stored > 1)))
      throw new Error(`${value} does not fit in ${dtype}.`);
  }
  return { dtype, shape, data } as Tensor;
}
