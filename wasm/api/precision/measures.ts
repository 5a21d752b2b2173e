// The measures that the core takes of tensors, as wasm/bindings/precision.cpp exports them.

import { addEntries } from "../inputs.js";
import type { NativeRecord, NativeTrace, Outcome } from "../native.js";
import type { Trace } from "../trace.js";
import type { Tensor } from "../types.js";

/** A value overflows at or beyond `low` and `high`, and underflows at or within `tiny` of zero. */
export interface Bounds {
  low: number;
  high: number;
  tiny: number;
}

/** Of the finite values. While there are none, `min` is above `max`. */
export interface Range {
  min: number;
  max: number;
  smallest: number;
  count: number;
  overflow: number;
  underflow: number;
}

interface Drift {
  error: number;
  predictions: number;
  changed: number;
}

declare module "../native.js" {
  interface Native {
    rangeOf(trace: NativeTrace, name: string, low: number, high: number, tiny: number): Outcome<Range>;
    driftOfTensor(exact: NativeTrace, rounded: NativeTrace, ours: string, theirs: string): Outcome<number>;
    driftOfOutputs(exact: NativeRecord, rounded: NativeTrace, batch: number, classes: number[]): Outcome<Drift[]>;
  }
}

export const UNBOUNDED: Bounds = { low: -Infinity, high: Infinity, tiny: 0 };

export const EMPTY_RANGE: Range = {
  min: Infinity,
  max: -Infinity,
  smallest: Infinity,
  count: 0,
  overflow: 0,
  underflow: 0,
};

export function rangeOf(trace: Trace, name: string, { low, high, tiny }: Bounds): Range {
  const { engine, handle } = trace.owned;
  return engine.take(engine.native.rangeOf(handle, name, low, high, tiny));
}

export function joinRanges(first: Range, second: Range): Range {
  return {
    min: Math.min(first.min, second.min),
    max: Math.max(first.max, second.max),
    smallest: Math.min(first.smallest, second.smallest),
    count: first.count + second.count,
    overflow: first.overflow + second.overflow,
    underflow: first.underflow + second.underflow,
  };
}

export function errorOfTensor(exact: Trace, ours: string, rounded: Trace, theirs: string): number {
  const { engine, handle } = exact.owned;
  return engine.take(engine.native.driftOfTensor(handle, rounded.owned.handle, ours, theirs));
}

/** `classes` has the number of classes of each output that holds scores, and 0 for the others. */
export function driftOfOutputs(exact: readonly Tensor[], rounded: Trace, batch: number, classes: number[]): Drift[] {
  const { engine, handle } = rounded.owned;
  return engine.holding((hold) => {
    const entries = exact.map((tensor, index): [string, Tensor] => [`output ${index}`, tensor]);
    const record = addEntries(engine, hold(new engine.native.Record()), entries, () => undefined);
    return engine.take(engine.native.driftOfOutputs(record, handle, batch, classes));
  });
}
