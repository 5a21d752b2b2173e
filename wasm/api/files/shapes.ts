// The shape that a list or a table of numbers takes for a parameter.

import { filledShape, fittedShape } from "../binding/fitting.js";
import type { Dimension } from "../types.js";

export function shapeForList(length: number, declared: Dimension[]): number[] | undefined {
  return filledShape(length, declared) ?? fittedShape([length], declared);
}

/** The rows stand for the first axes and the columns for the rest, as after `x.reshape(rows, columns)`. */
export function shapeForTable(rows: number, columns: number, declared: Dimension[]): number[] | undefined {
  if (rows === 1 || columns === 1) return shapeForList(rows * columns, declared);
  const fitted = fittedShape([rows, columns], declared);
  for (let split = 1; !fitted && split < declared.length; split++) {
    const [first, rest] = [filledShape(rows, declared.slice(0, split)), filledShape(columns, declared.slice(split))];
    if (first && rest) return [...first, ...rest];
  }
  return fitted;
}
