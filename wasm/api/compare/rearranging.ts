// Makes tensors of zeros, and tensors with their axes moved or their values quantised.

import { ARRAYS, elementsOf, sizeOf } from "../dtypes.js";
import type { DType, Quantization, Tensor } from "../types.js";

export const zerosOf = (dtype: DType, shape: number[]): Tensor =>
  ({ dtype, shape, data: new ARRAYS[dtype](sizeOf(shape)) }) as Tensor;

const stridesOf = (shape: number[]) => shape.map((extent, axis) => (extent === 1 ? 0 : sizeOf(shape.slice(axis + 1))));

/** Where the element at `index` of a tensor of `shape` lies in another tensor, which has those strides. */
function offsetOf(index: number, shape: number[], strides: number[]): number {
  let offset = 0;
  let rest = index;
  for (let axis = strides.length - 1; axis >= 0; axis--) {
    offset += (rest % shape[axis]) * strides[axis];
    rest = Math.floor(rest / shape[axis]);
  }
  return offset;
}

/** As NumPy's `transpose`. */
export function transposed(tensor: Tensor, order: number[]): Tensor {
  const shape = order.map((axis) => tensor.shape[axis]);
  const strides = order.map((axis) => stridesOf(tensor.shape)[axis]);
  const result = zerosOf(tensor.dtype, shape);
  for (let i = 0; i < result.data.length; i++) result.data[i] = tensor.data[offsetOf(i, shape, strides)];
  return result;
}

/** As ONNX's `QuantizeLinear`: a half goes to the even neighbour, and what lies beyond the dtype's range to its end. */
export function quantized(tensor: Tensor, { scale, zeroPoint }: Quantization, dtype: DType): Tensor {
  const count = 2 ** (8 * ARRAYS[dtype].BYTES_PER_ELEMENT);
  const least = dtype.startsWith("int") ? -count / 2 : 0;
  const { shape } = tensor;
  const scaleStrides = stridesOf(scale.shape);
  const zeroStrides = stridesOf(zeroPoint.shape);
  const values = elementsOf(tensor);
  const result = zerosOf(dtype, shape);
  for (let i = 0; i < values.length; i++) {
    const steps = Math.fround(Number(values[i]) / scale.data[offsetOf(i, shape, scaleStrides)]);
    const nearest = Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps);
    const level = (nearest || 0) + zeroPoint.data[offsetOf(i, shape, zeroStrides)];
    const held = Math.min(Math.max(level, least), least + count - 1);
    result.data[i] = dtype.endsWith("64") ? BigInt(held) : held;
  }
  return result;
}
