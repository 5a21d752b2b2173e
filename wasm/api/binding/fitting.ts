// Which tensors a parameter can take, and as what. It needs no runtime.

import { fitsType, isFloat, roundedTo, sizeOf } from "../dtypes.js";
import type { Dimension, DType, TypeInfo } from "../types.js";

export interface TensorType {
  dtype: DType;
  shape: number[];
}

export const isTensorType = (type: TypeInfo): type is TensorType => type.dtype !== null;

export const shapeText = (shape: readonly Dimension[]): string =>
  `(${shape.map((extent) => extent ?? "?").join(", ")})`;

/** A test of whether the dtype holds a value: an integer exactly, and a float without becoming infinite. */
export function rangeOf(dtype: DType): (value: number | bigint) => boolean {
  if (isFloat(dtype))
    return (value) =>
      Number.isFinite(roundedTo(dtype, Number(value))) || (typeof value === "number" && !Number.isFinite(value));
  const count = dtype === "bool" ? 2 : 2 ** Number(dtype.replace(/\D+/, ""));
  const least = dtype.startsWith("int") ? -count / 2 : 0;
  return (value) =>
    (typeof value === "bigint" || Number.isSafeInteger(value)) && value >= least && value < least + count;
}

/** NumPy makes int64 of any whole numbers. Narrower ones are pixels or quantised, and lack their scale as floats. */
const canConvert = (from: DType, to: DType) => !isFloat(to) || isFloat(from) || from === "int64";

/** The shape with axes of one element added or taken away, such as the batch's, if it then fits. */
export function fittedShape(shape: readonly number[], declared: Dimension[]): number[] | undefined {
  const fits = (candidate: number[]) => fitsType({ dtype: "bool", shape: candidate }, { dtype: null, shape: declared });
  const ones = (count: number) => Array<number>(count).fill(1);
  const lacking = declared.length - shape.length;
  if (lacking <= 0) {
    const rest = shape.slice(-lacking);
    return sizeOf(shape.slice(0, -lacking)) === 1 && fits(rest) ? rest : undefined;
  }
  for (let after = 0; after <= lacking && (after === 0 || declared.at(-after) === 1); after++) {
    const candidate = [...ones(lacking - after), ...shape, ...ones(after)];
    if (fits(candidate)) return candidate;
  }
  return undefined;
}

/** The shape that so many elements fill, if there is just one. They can settle one open dimension. */
export function filledShape(length: number, declared: Dimension[]): number[] | undefined {
  const known = declared.filter((extent) => typeof extent === "number");
  if (known.length === declared.length) return sizeOf(known) === length ? known : undefined;
  const open = length / sizeOf(known);
  if (known.length < declared.length - 1 || !Number.isInteger(open)) return undefined;
  return declared.map((extent) => (typeof extent === "number" ? extent : open));
}

/** What a tensor becomes for a parameter of that type, or nothing if it cannot be given to it. */
export function fittedType(tensor: TensorType, type: TypeInfo): TensorType | undefined {
  const dtype = type.dtype ?? tensor.dtype;
  const shape = type.shape ? fittedShape(tensor.shape, type.shape) : tensor.shape;
  return shape && canConvert(tensor.dtype, dtype) ? { dtype, shape } : undefined;
}

/** Narrower than what can be converted, since checkpoints hold counters and scores beside their weights. */
export function mayBeFor(leftover: TypeInfo, parameter: TypeInfo): boolean {
  const { dtype, shape } = leftover;
  if (!dtype || !shape || !parameter.dtype) return true;
  if (shape.length === 0) return parameter.shape?.length === 0 && isFloat(dtype) === isFloat(parameter.dtype);
  return (isFloat(parameter.dtype) || !isFloat(dtype)) && fittedType(leftover as TensorType, parameter) !== undefined;
}
