// What the explanations of convolutions, pools and products have in common.
import type { Tensor } from "relayscope";
import type { Item } from "../../panels.js";
import type { Axis } from "./axes.js";

export type Attributes = Item["attributes"];

export interface Call {
  op: string;
  attributes: Attributes;
  operands: Tensor[];
  result: Tensor;
}

/** An input, perhaps times a weight: their offsets, and their values less any zero points. */
export interface Term {
  input: number;
  inputValue: number;
  weight?: number;
  weightValue?: number;
}

export interface Recipe {
  kind: "sum" | "mean" | "maximum";
  terms: Term[];
  /** For a mean. It may count padding. */
  divisor?: number;
}

/** How each element of one result is made. */
export interface Rule {
  /** The axes of the input and of any weights, to draw them by. */
  axes: Axis[][];
  recipeOf(offset: number): Recipe;
}

/** An attribute with one number for each of `rank` axes, where one number may serve for all. */
export function perAxis(attributes: Attributes, key: string, rank: number, otherwise: number): number[] {
  const given = [attributes[key] ?? []].flat().map(Number);
  return Array.from({ length: rank }, (_, i) => (given.length === 1 ? given[0] : (given[i] ?? otherwise)));
}

export interface Slide {
  stride: number;
  dilation: number;
  before: number;
  after: number;
}

export function slidesOf(attributes: Attributes, rank: number): Slide[] {
  const padding = [attributes.padding ?? 0].flat().map(Number);
  const dilations = perAxis(attributes, "dilation", rank, 1);
  return perAxis(attributes, "strides", rank, 1).map((stride, i) => ({
    stride,
    dilation: dilations[i],
    before: padding[i % padding.length],
    after: padding[(rank + i) % padding.length],
  }));
}

/** Offsets into the input and the weights. */
export type Tap = [input: number, weight: number];

/** Every way to take one tap from each axis. */
export function combineTaps(byAxis: Tap[][]): Tap[] {
  return byAxis.reduce(
    (outer, inner) => outer.flatMap(([input, weight]) => inner.map((tap): Tap => [input + tap[0], weight + tap[1]])),
    [[0, 0]],
  );
}

export const range = (count: number) => Array.from({ length: count }, (_, i) => i);

/** A quantised operator's zero point of its data (0) or weights (1), by channel. That of any other is 0. */
export function zeroPoints({ operands }: Call, operand: 0 | 1): number[] {
  const points = operands[2 + operand];
  return points ? Array.from<number | bigint, number>(points.data, Number) : [0];
}
