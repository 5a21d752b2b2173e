// What the tasks' checks have in common. They use only the element's public interface.
import type { Tensor, Value } from "relayscope";
import type { RelayScopeElement, Trial, TrialRun } from "../../embed/public.js";

/** Resolves to what a right answer teaches, or rejects with what is wrong. */
export type Check = (figure: RelayScopeElement) => Promise<string>;

export type Floats = Tensor<"float32">;

export function wrong(advice: string): never {
  throw new Error(advice);
}

/** Runs the reader's text to its end, wherever they have stopped the figure. */
export function runAnswer<T extends Value = Floats>(
  figure: RelayScopeElement,
  trial: Trial = {},
  names = ["output"],
): Promise<TrialRun<T>> {
  return figure
    .evaluate<T>(names, { until: [], ...trial })
    .catch(({ line, message }) => wrong(`Your program does not run${line ? `, at line ${line}` : ""}: ${message}`));
}

export const net = { src: "../examples/net.relay", params: "../examples/net.params ../examples/net-input.npy" };

const references = new Map<string, RelayScopeElement>();

/** A figure that is in no page, and so is out of the reader's reach. */
export function reference(attributes: Record<string, string>): RelayScopeElement {
  const key = JSON.stringify(attributes);
  const figure = references.get(key) ?? document.createElement("relay-scope");
  if (figure.error) figure.reset();
  for (const [name, value] of Object.entries(attributes)) figure.setAttribute(name, value);
  references.set(key, figure);
  return figure;
}

export const shapeText = (value: Value): string =>
  Array.isArray(value) ? `a tuple of ${value.length}` : `a tensor of shape (${value.shape.join(", ")})`;

export function expectShape(value: Value, shape: number[], what = "The result"): Floats {
  if (Array.isArray(value) || value.shape.join() !== shape.join())
    wrong(`${what} is ${shapeText(value)}, and should be of shape (${shape.join(", ")}).`);
  if (value.dtype !== "float32") wrong(`${what} is of ${value.dtype}, and should be of float32.`);
  return value;
}

/** Another order of the same arithmetic rounds differently. A NaN is close to nothing. */
export function isClose(actual: ArrayLike<number>, expected: ArrayLike<number>, tolerance = 1e-4): boolean {
  const isNear = (value: number, i: number) => Math.abs(actual[i] - value) <= tolerance * (1 + Math.abs(value));
  return actual.length === expected.length && Array.from(expected).every(isNear);
}

export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export const largestAt = (values: Float32Array): number => values.indexOf(Math.max(...values));
