// A tensor's elements as numbers and as text.
import type { DType, Tensor } from "relayscope";
import { elementsOf, isFloat, isHalf, roundedTo, sizeOf } from "../../../common/basics.js";
import { unbounded } from "../../logic/numbers.js";

export { sizeOf };

const converted = new WeakMap<Tensor, ArrayLike<number>>();

export const isWide = (tensor: Tensor) => tensor.dtype === "int64" || tensor.dtype === "uint64";

/** 64-bit integers are rounded here, which does for colours. `exactElement` has their every digit. */
export function numbersOf(tensor: Tensor): ArrayLike<number> {
  if (!isHalf(tensor.dtype) && !isWide(tensor)) return tensor.data;
  const numbers =
    converted.get(tensor) ??
    (isWide(tensor) ? Float64Array.from<bigint>(tensor.data, Number) : (elementsOf(tensor) as Float32Array));
  converted.set(tensor, numbers);
  return numbers;
}

/** About four significant digits of a float; every digit of an integer. */
export function shortNumber(value: number): string {
  if (Number.isInteger(value) && Math.abs(value) < 2 ** 32) return String(value);
  if (!Number.isFinite(value)) return unbounded(value);
  const size = Math.abs(value);
  return size >= 1e-3 && size < 9999.5 ? value.toPrecision(4) : value.toExponential(2);
}

/** The fewest digits that single out this value in its dtype. */
export function exactNumber(value: number, dtype: DType): string {
  if (!Number.isFinite(value)) return unbounded(value);
  if (Object.is(value, -0)) return "-0";
  if (!isFloat(dtype) || dtype === "float64" || (Number.isInteger(value) && Math.abs(value) <= 2 ** 24))
    return String(value);
  for (let digits = 1; digits < 17; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (roundedTo(dtype, candidate) !== value) continue;
    return Math.abs(candidate) > 1e9 || Math.abs(candidate) < 1e-4 ? candidate.toExponential() : String(candidate);
  }
  return String(value);
}

export function exactElement(tensor: Tensor, offset: number): string {
  if (tensor.dtype === "bool") return tensor.data[offset] ? "true" : "false";
  return isWide(tensor) ? String(tensor.data[offset]) : exactNumber(numbersOf(tensor)[offset], tensor.dtype);
}

type Nested<T> = T | Nested<T>[];

/** Each tensor in a value, with its path, such as ".1.0". */
export function fieldsOf<T extends Tensor = Tensor>(value: Nested<T>, path = ""): { path: string; tensor: T }[] {
  if (!Array.isArray(value)) return [{ path, tensor: value }];
  return value.flatMap((field, i) => fieldsOf<T>(field, `${path}.${i}`));
}

/** Of two tensors of one shape. Where both are NaN or the same infinity, nothing has changed, and that is 0. */
export function difference(edited: Tensor, original: Tensor): Tensor {
  const [after, before] = [numbersOf(edited), numbersOf(original)];
  const data = new Float64Array(after.length);
  for (let i = 0; i < data.length; i++) {
    if (isWide(edited) && isWide(original)) data[i] = Number(edited.data[i] - original.data[i]);
    else if (!Object.is(after[i], before[i])) data[i] = after[i] - before[i];
  }
  return { dtype: "float64", shape: edited.shape, data };
}

export const range = (count: number) => Array.from({ length: count }, (_, i) => i);
