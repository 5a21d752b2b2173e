// Signs that raw data has another dtype than its parameter, where its size cannot tell.

import type { DType } from "../types.js";

/** One or two numbers may look like anything. */
const FEWEST = 3;

const isSmall = (word: number) => Math.abs(word) < 2 ** 20;
const isWithin = (value: number, least: number, most: number) =>
  value === 0 || (Math.abs(value) >= least && Math.abs(value) <= most);

/** Read as float32, the upper half of an everyday float64 is near 1, and its lower half is nothing or noise. */
function looksLikeFloat64(values: Float32Array): boolean {
  if (!values.every((value, index) => index % 2 === 0 || isWithin(value, 2 ** -4, 2 ** 5))) return false;
  const lower = values.filter((_, index) => index % 2 === 0);
  if (lower.some((value) => Number.isFinite(value) && !isWithin(value, 1e-15, 1e15))) return true;
  return lower.length >= FEWEST && lower.every((value) => value === 0) && !values.every(Number.isInteger);
}

/** `fits` says whether elements of so many bytes would fill the parameter's shape too. */
export function likelierDType(buffer: ArrayBuffer, dtype: DType, fits: (width: number) => boolean): DType | undefined {
  if (!["float32", "int32", "int64"].includes(dtype)) return undefined;
  const words = new Int32Array(buffer);
  if (!words.some(Boolean)) return undefined;
  const areWide = fits(8) && words.every((word, index) => index % 2 === 0 || word === words[index - 1] >> 31);
  if (dtype === "int32") return areWide && words.length >= 2 * FEWEST ? "int64" : undefined;
  if (dtype === "int64") return !areWide && fits(4) && words.every(isSmall) ? "int32" : undefined;
  // As floats, these would be nothing but denormals and NaNs.
  if (words.every(isSmall)) return areWide ? "int64" : "int32";
  return fits(8) && looksLikeFloat64(new Float32Array(buffer)) ? "float64" : undefined;
}
