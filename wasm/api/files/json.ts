// Tensors from JSON: nested arrays, `{ shape, data }`, or an object of those by name.

import { shapeText } from "../binding/fitting.js";
import { isRecord } from "../checks.js";
import { sizeOf } from "../dtypes.js";
import { messageOf, RelayScopeError } from "../errors.js";
import { flatten } from "../inputs.js";
import type { Dimension, DType } from "../types.js";
import { isNumber, numbersOf, refuseText } from "./numbers.js";
import { shapeForList } from "./shapes.js";
import type { Numbers } from "./table.js";

/** Strings, and numbers with Python's NaN and Infinity. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|NaN|-?Infinity/g;

/** Numbers are kept as their text, since JSON.parse would round 64-bit integers. */
export function parseJson(text: string): unknown {
  const replacing = (write: (number: string) => string) =>
    text.replace(TOKEN, (token) => (token.startsWith('"') ? token : write(token)));
  try {
    // Each number keeps its length here, so that an error has its true place.
    JSON.parse(replacing((number) => "0".padEnd(number.length)));
  } catch (error) {
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const place = position ? ` at line ${text.slice(0, Number(position)).split("\n").length}` : "";
    refuseText(`the text begins as JSON, but is not${place}; look for a comment or a comma too many or too few`);
  }
  return JSON.parse(replacing((number) => `"${number}"`));
}

const statedShape = (value: Record<string, unknown>) => value.shape ?? value.dims;

export const isTensorJson = (value: unknown): boolean =>
  !isRecord(value) || (Array.isArray(value.data) && Array.isArray(statedShape(value)));

export function holdsNumbers(value: unknown): boolean {
  if (isRecord(value)) return isTensorJson(value);
  let first = value;
  while (Array.isArray(first) && first.length > 0) first = first[0];
  return Array.isArray(first) || (!isRecord(first) && isNumber(String(first)));
}

function indexText(flat: number, shape: number[]): string {
  return shape.map((extent, axis) => `[${Math.floor(flat / sizeOf(shape.slice(axis + 1))) % extent}]`).join("");
}

export function readJsonTensor(value: unknown, dtype: DType, declared: Dimension[] | null): Numbers {
  const { shape: nested, elements } = flatten(isRecord(value) ? value.data : value);
  const texts = elements.map((element) =>
    Array.isArray(element) ? "[…]" : isRecord(element) ? "{…}" : String(element),
  );
  if (!isRecord(value)) return readNested(texts, nested, dtype, declared);
  return { ...readNested(texts, nested, dtype, null), shape: (statedShape(value) as unknown[]).map(Number) };
}

/** From the texts of the elements, and the shape of their brackets. A flat list fills the declared shape. */
export function readNested(texts: string[], nested: number[], dtype: DType, declared: Dimension[] | null): Numbers {
  const data = numbersOf({ texts, placeOf: (index) => `the element ${indexText(index, nested)}` }, ".", dtype);
  const shape = nested.length === 1 && declared ? shapeForList(data.length, declared) : nested;
  if (shape) return { shape, data, warnings: [] };
  throw new RelayScopeError("binding", `${data.length} numbers do not fill the shape ${shapeText(declared ?? [])}`);
}
