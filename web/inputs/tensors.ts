// Makes tensors of any dtype from typed numbers.
import type { Dimension, DType, Tensor } from "relayscope";
import {
  fittedShape,
  isFloat,
  messageOf,
  type Printed,
  readPrinted,
  roundedTo,
  shapeForTable,
  shapeText,
  sizeOf,
} from "../../common/basics.js";
import { tensorOf } from "../../common/elements.js";
import { countOf } from "../logic/numbers.js";

const largestTypedTensor = 2 ** 26;

function parseElement(word: string, dtype: DType): number | bigint {
  if (/^(true|false)$/i.test(word)) return Number(/^t/i.test(word));
  if (!isFloat(dtype)) {
    if (/^[-+]?\d+(\.0*)?$/.test(word)) return BigInt(word.split(".")[0]);
    if (/^[-+]?[\d.]+e[-+]?\d+$/i.test(word) && Number.isSafeInteger(Number(word))) return Number(word);
    throw new Error(`${word} is not a whole number, as ${dtype} needs.`);
  }
  if (/^[-+]?nan$/i.test(word)) return Number.NaN;
  if (/^[-+]?(inf|infinity|∞)$/i.test(word)) return word.startsWith("-") ? -Infinity : Infinity;
  const value = Number(word.replace(/(?<=[\d.])f$/, ""));
  if (Number.isNaN(value)) throw new Error(`${word} is not a number.`);
  if (!Number.isFinite(roundedTo(dtype, value))) throw new Error(`${word} does not fit in ${dtype}.`);
  return value;
}

const countOpen = (dimensions: Dimension[]) => dimensions.filter((extent) => typeof extent !== "number").length;

/** The last open dimension takes up the numbers, and any other is 1. */
function settle(dimensions: Dimension[], count: number): number[] {
  const shape = dimensions.map((extent) => (typeof extent === "number" ? extent : 1));
  const open = dimensions.findLastIndex((extent) => typeof extent !== "number");
  if (open >= 0 && count > 0 && count % sizeOf(shape) === 0) shape[open] = count / sizeOf(shape);
  return shape;
}

function refuseLayout(what: string, shape: number[], dimensions: Dimension[]): never {
  const advice = fittedShape(shape.toReversed(), dimensions) ? " It would if it were transposed." : "";
  throw new Error(
    `The ${what} have the shape ${shapeText(shape)}, which does not fit ${shapeText(dimensions)}.${advice}`,
  );
}

/** Lines may be rows, or only the wrapping of one long list. */
function shapeForLines(lines: number[], dimensions: Dimension[]): number[] | undefined {
  const [rows, columns] = [lines.length, lines[0]];
  if (rows < 2 || lines.every((length) => length === 1)) return undefined;
  if (lines.every((length) => length === columns)) {
    const shape = shapeForTable(rows, columns, dimensions);
    return shape ?? (fittedShape([columns, rows], dimensions) && refuseLayout("lines", [rows, columns], dimensions));
  }
  if (countOpen(dimensions) < 2) return undefined;
  throw new Error("The lines differ in length. Make the rows equally long, or put one row in brackets.");
}

/** Nested brackets say where each number belongs, so they are never reshaped to fit. */
function shapeFor({ shape, words, lines = [] }: Printed, dimensions: Dimension[]): number[] {
  if (shape.length > 1) return fittedShape(shape, dimensions) ?? refuseLayout("brackets", shape, dimensions);
  const settled = shapeForLines(lines, dimensions) ?? settle(dimensions, words.length);
  if (shape.length === 0 || words.length === sizeOf(settled)) return settled;
  const wanted = `${countOf(sizeOf(settled), "number")}${countOpen(dimensions) > 0 ? " or a multiple of that" : ""}`;
  const found = words.length === 1 ? "the brackets hold 1" : `there are ${words.length}`;
  throw new Error(`It takes ${wanted}, or one to fill it with, but ${found}.`);
}

function readTyped(text: string): Printed {
  try {
    return readPrinted(text);
  } catch (error) {
    throw new Error(
      `${messageOf(error).replace(/^(the|at|a|some) /, (word) => word[0].toUpperCase() + word.slice(1))}.`,
    );
  }
}

/** Numbers in row-major order, as they are typed or as Python prints them. One without brackets fills the tensor. */
export function parseTensor(text: string, dtype: DType, dimensions: Dimension[]): Tensor {
  const printed = readTyped(text);
  const values = printed.words.map((word) => parseElement(word, dtype));
  const shape = shapeFor(printed, dimensions);
  if (sizeOf(shape) > largestTypedTensor) throw new Error("It is too large to fill here: give a .npy file.");
  return tensorOf(dtype, shape, (i) => values[i % values.length]);
}
