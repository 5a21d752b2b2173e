// The typed arrays behind dtypes.

import { describe, refuse } from "./checks.js";
import { fromHalfBits, isHalf, toHalfBits } from "./half.js";
import type { ArrayOfDType, DType, Tensor, TensorData, TypeInfo } from "./types.js";

type ArrayConstructor<D extends DType> = {
  new (contents: ArrayBuffer | number): ArrayOfDType[D];
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
};

export const ARRAYS: { readonly [D in DType]: ArrayConstructor<D> } = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, extent) => size * extent, 1);
}

/** What the tensors of these types take. Those whose sizes are open count for nothing. */
export function bytesOfTypes(types: readonly TypeInfo[]): number {
  const bytesOf = ({ dtype, shape }: TypeInfo) =>
    dtype && shape?.every((extent) => typeof extent === "number") ? sizeOf(shape) * ARRAYS[dtype].BYTES_PER_ELEMENT : 0;
  return types.reduce((sum, type) => sum + bytesOf(type), 0);
}

/** What the type leaves open fits anything. */
export function fitsType(tensor: Pick<Tensor, "dtype" | "shape">, { dtype, shape }: TypeInfo): boolean {
  const fitsAxis = (extent: unknown, axis: number) => typeof extent !== "number" || extent === tensor.shape[axis];
  const fitsShape = !shape || (shape.length === tensor.shape.length && shape.every(fitsAxis));
  return fitsShape && (dtype ?? tensor.dtype) === tensor.dtype;
}

export function checkDType(dtype: unknown): DType {
  if (typeof dtype === "string" && Object.hasOwn(ARRAYS, dtype)) return dtype as DType;
  return refuse(`the dtype must be one of ${Object.keys(ARRAYS).join(", ")}, but is ${describe(dtype)}`);
}

/** The values of a `float16` or `bfloat16` tensor, whose `data` holds raw bits. */
export function decodeHalf(tensor: Tensor<"float16" | "bfloat16">): Float32Array {
  const dtype = ArrayBuffer.isView(tensor?.data) && tensor.dtype;
  if (!isHalf(dtype)) refuse("decodeHalf takes a float16 or bfloat16 tensor");
  return Float32Array.from(tensor.data, (bits) => fromHalfBits(dtype, bits));
}

/** A tensor's data, with halves decoded. */
export function elementsOf(tensor: Tensor): TensorData {
  return tensor.dtype === "float16" || tensor.dtype === "bfloat16" ? decodeHalf(tensor) : tensor.data;
}

/** The nearest value that a float dtype has, which is infinite beyond its range. Other dtypes leave the value as it is. */
export function roundedTo(dtype: DType, value: number): number {
  if (isHalf(dtype)) return fromHalfBits(dtype, toHalfBits(dtype, value));
  return dtype === "float32" ? Math.fround(value) : value;
}

export const isFloat = (dtype: DType): boolean => dtype.includes("float");
