// Makes tensors of any dtype from typed numbers.
import type { Dimension, DType, Tensor } from "relayscope";
import { isFloat, sizeOf } from "../../common/basics.js";
import { tensorOf } from "../../common/elements.js";
import { countOf } from "../logic/numbers.js";
import { roundedTo } from "../tensor/logic/numbers.js";

const largestTypedTensor = 2 ** 26;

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
