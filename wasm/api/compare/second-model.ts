// Gives a second model the values of a first one's run, so that the two can be compared.

import { companionsOf } from "../binding/companions.js";
import { fitsType } from "../dtypes.js";
import { RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { findSpelling, parameterNames } from "../parameter-names.js";
import type { Trace } from "../trace.js";
import type { PortInfo, Tensor, Value } from "../types.js";

export interface SharedInputs {
  inputs: Record<string, Tensor>;
  /** Says so if an input was paired by its place, or made to go with token ids. */
  warnings: string[];
}

/** Nothing if the run has no such tensor, or one that does not fit. */
function fitting(trace: Trace, name: string, port: PortInfo): Tensor | undefined {
  let value: Value | undefined;
  try {
    value = trace.get<Value>(name);
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
  }
  return value && !Array.isArray(value) && fitsType(value, port) ? value : undefined;
}

/** What may be the model's data, likeliest first. The last serves where the data was bound like a weight. */
function dataNames(model: Model, trace: Trace): string[] {
  const [names, generated] = [new Set(parameterNames(model)), new Set(trace.generated)];
  const unbound = model.inputs.map(({ name }) => name);
  const given = unbound.find((name) => !generated.has(name));
  const firstRead = model.nodes.find(({ inputs }) => names.has(inputs[0]))?.inputs[0];
  return [given, unbound[0], firstRead].filter((name) => name !== undefined);
}

/**
 * The values that `model` had in `trace`, for the inputs of `second`: by name, and for its data by its place. With
 * `companions`, a mask or the like that only `second` has is made to go with its token ids.
 */
export function inputsForSecond(model: Model, trace: Trace, second: Model, { companions = false } = {}): SharedInputs {
  const [names, secondNames] = [parameterNames(model), parameterNames(second)];
  const counterparts = new Map(names.map((name) => [findSpelling(name, secondNames), name]));
  const [inputs, used] = [new Map<string, Tensor>(), new Set<string>()];
  const take = (port: PortInfo, name: string | undefined): boolean => {
    if (name === undefined) return false;
    const tensor = fitting(trace, name, port);
    if (!tensor) return false;
    inputs.set(port.name, tensor);
    used.add(name);
    return true;
  };

  const unnamed = second.inputs.filter(
    (port) => !take(port, findSpelling(port.name, names) ?? counterparts.get(port.name)),
  );
  const accompany = () =>
    companions ? companionsOf(second, Object.fromEntries(inputs)) : { inputs: {}, warnings: [] };
  const implied = accompany().inputs;
  const left = unnamed.filter(({ name }) => !Object.hasOwn(implied, name));
  const port = left.length === 1 || left[0]?.name === second.inputs[0]?.name ? left[0] : undefined;
  const data = port && dataNames(model, trace).find((name) => !used.has(name) && take(port, name));
  const warnings = data ? [`the second model's ${port.name} takes the value of ${data}`] : [];
  // The data may have been the token ids.
  const made = accompany();
  return { inputs: { ...made.inputs, ...Object.fromEntries(inputs) }, warnings: [...warnings, ...made.warnings] };
}
