// The part of a tensor that the page shows at once: a window on its last two axes.
import type { Element } from "../protocol.js";

export const windowSize = 48;

export function clampOrigin(origin: number[], shape: number[]): number[] {
  return shape.map((extent, axis) => Math.max(0, Math.min(Math.trunc(origin[axis]) || 0, extent - 1)));
}

/** `read` gives the row-major elements from `start` up to `end`. */
export function windowRows(
  shape: number[],
  origin: number[],
  read: (start: number, end: number) => Element[],
): Element[][] {
  if (shape.includes(0)) return [];
  const visible = (axis: number) => Math.min(windowSize, (shape.at(axis) ?? 1) - (origin.at(axis) ?? 0));
  const first = origin.reduce((offset, index, axis) => offset * shape[axis] + index, 0);
  return Array.from({ length: visible(-2) }, (_, row) => {
    const start = first + row * (shape.at(-1) ?? 1);
    return read(start, start + visible(-1));
  });
}

/** The whole index of a cell of the window. */
export function cellIndex(origin: number[], row: number, column: number): number[] {
  const last = origin.length - 1;
  return origin.map((index, axis) => index + (axis === last ? column : axis === last - 1 ? row : 0));
}
