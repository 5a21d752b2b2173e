// Makes a tensor of any dtype from numbers.
import type { DType, Tensor } from "relayscope";
import { ARRAYS, isFloat, isHalf, sizeOf, toHalfBits } from "./basics.js";

/** An integer that its dtype cannot hold is an error. */
export function tensorOf(dtype: DType, shape: number[], elementAt: (index: number) => number | bigint): Tensor {
  const data: { length: number; [index: number]: number | bigint } = new ARRAYS[dtype](sizeOf(shape));
  const [exact, isBig] = [!isFloat(dtype), dtype.endsWith("int64")];
  for (let i = 0; i < data.length; i++) {
    const value = elementAt(i);
    const stored = isBig ? BigInt(value) : Number(value);
    data[i] = isHalf(dtype) ? toHalfBits(dtype, Number(value)) : stored;
    if (exact && (data[i] !== stored || (dtype === "bool" && stored > 1)))
      throw new Error(`${value} does not fit in ${dtype}.`);
  }
  return { dtype, shape, data } as Tensor;
}
