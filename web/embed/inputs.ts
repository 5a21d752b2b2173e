// Turns the inputs that an author gives into tensors of their parameters' types.
import type { Tensor } from "relayscope";
import { findSpelling } from "../../common/basics.js";
import { parseTensor } from "../inputs/tensors.js";
import { isArrayName } from "../logic/files.js";
import type { Item } from "../panels.js";

export const isArrayUrl = (value: unknown): value is string =>
  typeof value === "string" && isArrayName(value.replace(/[?#].*/s, ""));

function isTensor(value: unknown): value is Tensor {
  return typeof value === "object" && value !== null && ArrayBuffer.isView((value as Tensor).data);
}

function nestedShape(value: unknown): number[] {
  if (!Array.isArray(value)) return [];
  const inner = value.map(nestedShape);
  if (inner.some((shape) => shape.join() !== inner[0].join())) throw new Error("Its rows differ in length.");
  return [value.length, ...(inner[0] ?? [])];
}

function wordOf(element: unknown): string {
  if (typeof element === "object" || element === undefined)
    throw new Error(`${JSON.stringify(element)} is not a number.`);
  return Object.is(element, -0) ? "-0" : String(element);
}

/** Nested numbers keep their own shape, so that rows and columns are never taken for each other. */
function toTensor(given: unknown, parameter: Item | undefined): Tensor {
  if (isTensor(given)) return { dtype: given.dtype, shape: [...given.shape], data: given.data.slice() } as Tensor;
  const value = ArrayBuffer.isView(given) ? [...(given as Float32Array)] : given;
  const shape = nestedShape(value);
  const words = [value].flat(shape.length).map(wordOf);
  return parseTensor(
    words.join(" "),
    parameter?.dtype ?? "float32",
    shape.length > 1 ? shape : (parameter?.shape ?? shape),
  );
}

/** There are no `items` if the text does not load. It may be there to be mended, so the inputs are kept, as float32. */
export function tensorsOf(inputs: [string, unknown][], items: readonly Item[]): Record<string, Tensor> {
  const parameters = new Map(items.filter(({ role }) => role !== "node").map((item) => [item.name, item]));
  const convert = ([name, value]: [string, unknown]) => {
    const parameter = parameters.get(findSpelling(name, [...parameters.keys()]) ?? name);
    try {
      return [parameter?.name ?? name, toTensor(value, parameter)];
    } catch (error) {
      throw new Error(`The input "${name}" is not used. ${(error as Error).message}`);
    }
  };
  return Object.fromEntries(inputs.map(convert));
}
