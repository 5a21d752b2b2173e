// A tensor's axes as its layout means them. An element is known by its offset in the row-major data.
import { sizeOf } from "./numbers.js";

export interface Axis {
  /** A layout's capital letter, or the axis's number. */
  name: string;
  extent: number;
  /** The stored axes that it is made of, outermost first: the C of NCHW8c has two. */
  parts: { axis: number; extent: number; stride: number }[];
}

/** Stands for an axis that a tensor lacks. */
export const UNIT_AXIS: Axis = { name: "", extent: 1, parts: [] };

const CANONICAL_ORDER = "NGOCIDHW";

export function plainAxes(shape: readonly number[]): Axis[] {
  return shape.map((extent, axis) => ({
    name: String(axis),
    extent,
    parts: [{ axis, extent, stride: sizeOf(shape.slice(axis + 1)) }],
  }));
}

/** In the order N, C, spatial (or O, I, spatial). Nothing if the layout does not fit the shape. */
export function layoutAxes(layout: string, shape: readonly number[]): Axis[] | undefined {
  const tokens: string[] = layout.match(/[A-Z]|\d*[a-z]/g) ?? [];
  if (tokens.join("") !== layout || tokens.length !== shape.length) return undefined;
  if (tokens.some((token, i) => token.length > 1 && Number.parseInt(token, 10) !== shape[i])) return undefined;
  const stored = plainAxes(shape);
  const axes = [...new Set(layout.match(/[A-Z]/g))].map((name) => {
    const blocks = stored.filter((_, i) => tokens[i].endsWith(name.toLowerCase()));
    return joinAxes(name, [stored[tokens.indexOf(name)], ...blocks]);
  });
  if (axes.flatMap((axis) => axis.parts).length !== shape.length) return undefined;
  return axes.sort((a, b) => CANONICAL_ORDER.indexOf(a.name) - CANONICAL_ORDER.indexOf(b.name));
}

function joinAxes(name: string, axes: Axis[]): Axis {
  return { name, extent: sizeOf(axes.map((axis) => axis.extent)), parts: axes.flatMap((axis) => axis.parts) };
}

export function axisNamed(axes: readonly Axis[], name: string): Axis {
  return axes.find((axis) => axis.name === name) ?? UNIT_AXIS;
}

export const isSpatial = (axis: Axis) => /^[DHW]$/.test(axis.name);
export const isChannel = (axis: Axis) => /^[CO]$/.test(axis.name);

export function offsetAlong({ parts }: Axis, coordinate: number): number {
  let [offset, rest] = [0, coordinate];
  for (let i = parts.length - 1; i >= 0; i--) {
    offset += (rest % parts[i].extent) * parts[i].stride;
    rest = Math.floor(rest / parts[i].extent);
  }
  return offset;
}

export function coordinateOn({ parts }: Axis, offset: number): number {
  return parts.reduce((outer, { extent, stride }) => outer * extent + (Math.floor(offset / stride) % extent), 0);
}

/** The element that differs from this one only on `axis`. */
export function movedTo(offset: number, axis: Axis, coordinate: number): number {
  return offset - offsetAlong(axis, coordinateOn(axis, offset)) + offsetAlong(axis, clamp(coordinate, axis.extent));
}

/** A whole number from 0 to below `extent`. */
export function clamp(value: number, extent: number): number {
  return Math.max(0, Math.min(Math.trunc(value) || 0, extent - 1));
}

export function indexAt(shape: readonly number[], offset: number): number[] {
  return plainAxes(shape).map((axis) => coordinateOn(axis, offset));
}

export const indexText = (shape: readonly number[], offset: number) => `[${indexAt(shape, offset).join(", ")}]`;

/** The nearest element to an index, or the first if the index is of another rank. */
export function offsetAt(shape: readonly number[], index: readonly number[]): number {
  if (index.length !== shape.length) return 0;
  return shape.reduce((offset, extent, axis) => offset * extent + clamp(index[axis], extent), 0);
}
