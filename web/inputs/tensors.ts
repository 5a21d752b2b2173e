// Makes tensors of any dtype from typed or computed numbers.
import type { Dimension, DType, Tensor } from "relayscope";
import { ARRAYS, sizeOf } from "../../wasm/api/dtypes.js";
import { countOf, isFloat } from "../logic/numbers.js";
import { roundedTo } from "../tensor/logic/numbers.js";

const largestTypedTensor = 2 ** 26;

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

function parseElement(word: string, dtype: DType): number | bigint {
  if (/^(true|false)$/i.test(word)) return Number(/^t/i.test(word));
  if (!isFloat(dtype)) {
    if (!/^[-+]?\d+(\.0*)?$/.test(word)) throw new Error(`${word} is not a whole number, as ${dtype} needs.`);
    return BigInt(word.split(".")[0]);
  }
  if (/^nan$/i.test(word)) return Number.NaN;
  if (/^[-+]?(inf|infinity|∞)$/i.test(word)) return word.startsWith("-") ? -Infinity : Infinity;
  const value = Number(word.replace(/(?<=[\d.])f$/, ""));
  if (Number.isNaN(value)) throw new Error(`${word} is not a number.`);
  if (!Number.isFinite(roundedTo(dtype, value))) throw new Error(`${word} does not fit in ${dtype}.`);
  return value;
}

/** The last open dimension takes up the numbers, and any other is 1. */
function settle(dimensions: Dimension[], count: number): number[] {
  const shape = dimensions.map((extent) => (typeof extent === "number" ? extent : 1));
  const open = dimensions.findLastIndex((extent) => typeof extent !== "number");
  if (open >= 0 && count % sizeOf(shape) === 0) shape[open] = count / sizeOf(shape);
  return shape;
}

/** Numbers in row-major order, with any brackets and commas. A single one fills the tensor. */
export function parseTensor(text: string, dtype: DType, dimensions: Dimension[]): Tensor {
  const values = text
    .split(/[\s,;[\]()]+/)
    .filter(Boolean)
    .map((word) => parseElement(word, dtype));
  const shape = settle(dimensions, values.length);
  const size = sizeOf(shape);
  if (values.length !== 1 && values.length !== size) {
    throw new Error(`It takes ${countOf(size, "number")}, or one to fill it with, but there are ${values.length}.`);
  }
  if (size > largestTypedTensor) throw new Error("It is too large to fill here: give a .npy file.");
  return tensorOf(dtype, shape, (i) => values[i % values.length]);
}
