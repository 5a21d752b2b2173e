// A run's tensors as the page draws them: each with the statistics and the layout that the core finds for it.
import { type SceneRun, statsOf, type Tensor, type Trace, type Value } from "relayscope";
import type { Context, Described, DescribedValue } from "../panels.js";
import { difference } from "../tensor/logic/numbers.js";

/** With a trace, the tensor stands for what that calls `name`, and has its layout. */
export function describeTensor(tensor: Tensor, trace?: Trace, name = ""): Described {
  return { ...tensor, stats: statsOf(tensor), layout: trace?.has(name) ? trace.layout(name) : null };
}

export function describeValue(value: Value, trace?: Trace, name = ""): DescribedValue {
  if (!Array.isArray(value)) return describeTensor(value, trace, name);
  return value.map((field, i) => describeValue(field, trace, `${name}.${i}`));
}

/** A field that has changed its shape has no difference, which is an empty tuple. */
function subtract(edited: Value, original: Value | undefined): Value {
  if (Array.isArray(edited))
    return Array.isArray(original) ? edited.map((field, i) => subtract(field, original[i])) : [];
  const isAlike = original && !Array.isArray(original) && String(edited.shape) === String(original.shape);
  return isAlike ? difference(edited, original) : [];
}

export function contextOf({ trace, original }: SceneRun, name: string, hasHistory: boolean): Context {
  const described = (value: Value | undefined) => (value ? describeValue(value, trace, name) : undefined);
  const before = original?.has(name) ? original.get<Value>(name) : undefined;
  const quantization = trace.quantization(name) ?? undefined;
  return {
    history: hasHistory ? trace.history<Value>(name).map((step) => describeValue(step, trace, name)) : [],
    original: described(before),
    difference: described(before && subtract(trace.get<Value>(name), before)),
    real: described(quantization && trace.dequantize(name)),
    quantization,
  };
}
