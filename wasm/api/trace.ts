// The record of one run.

/// <reference lib="esnext.disposable" preserve="true" />

import { checkNodeName, checkShape, describe, listOf, refuse } from "./checks.js";
import { explainNonFinite, firstNonFinite, healthOf, profileOf } from "./diagnosis/analyses.js";
import { cutReproducer } from "./diagnosis/reproducer.js";
import type * as diagnosis from "./diagnosis/types.js";
import type { Engine } from "./engine.js";
import { lowerRun } from "./lower/lower.js";
import type { LoweredKernel } from "./lower/types.js";
import type { NativeTrace } from "./native.js";
import { Owned } from "./owned.js";
import type { Layout, NodeName, Quantization, Stats, Tensor, Terms, Timing, Value } from "./types.js";
import { flatEntries } from "./values.js";

/** It may outlive its model. Every tensor that it gives is the caller's own copy. */
export class Trace {
  /** @internal */
  readonly owned: Owned<NativeTrace>;
  #names: string[] | undefined;

  /** @internal */
  constructor(engine: Engine, handle: NativeTrace) {
    this.owned = new Owned(engine, "trace", handle);
  }

  /** The result's tensors, with nested tuples flattened in order. They are copied each time that this is read. */
  get outputs(): Tensor[] {
    return this.owned.engine.takeValue(this.owned.handle.outputs()) as Tensor[];
  }

  /** The nodes that `get` can give. */
  get names(): string[] {
    const { engine, handle } = this.owned;
    this.#names ??= engine.take(handle.names());
    return [...this.#names];
  }

  /** The nodes that were evaluated. */
  get executed(): string[] {
    return this.owned.engine.take(this.owned.handle.executed());
  }

  /** The inputs and parameters whose values were generated. */
  get generated(): string[] {
    return this.owned.engine.take(this.owned.handle.generated());
  }

  /** What the run assumed or left unused. */
  get warnings(): string[] {
    return this.owned.engine.take(this.owned.handle.warnings());
  }

  /** The kernel and time of each of main's own nodes, in the order in which they ran. */
  get timings(): Timing[] {
    return this.owned.engine.take(this.owned.handle.timings());
  }

  /**
   * The value of a node, input or parameter: a tensor, or an array for a tuple (`get<Value[]>`). `%2.0` is a field of
   * `%2`. In a loop, the last value.
   */
  get<T extends Value = Tensor>(name: NodeName): T {
    return this.owned.engine.takeValue(this.owned.handle.get(checkNodeName(name))) as T;
  }

  /** Whether `get` can give it. Nothing is computed, and a name that nothing answers to is no error. */
  has(name: NodeName): boolean {
    return this.owned.engine.take(this.owned.handle.has(checkNodeName(name)));
  }

  /** Each value that the node took, oldest first. Beyond 1,000, or beyond the run's `memory`, `warnings` says so. */
  history<T extends Value = Tensor>(name: NodeName): T[] {
    return this.owned.engine.takeValue(this.owned.handle.history(checkNodeName(name))) as T[];
  }

  /** The values of a node's arguments, in order, with the literals that have no name to `get` them by. */
  operands<T extends Value = Tensor>(name: NodeName): T[] {
    return this.owned.engine.takeValue(this.owned.handle.operands(checkNodeName(name))) as T[];
  }

  /** Computed without copying the tensor out. For a tuple, over all its fields. */
  stats(name: NodeName): Stats {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.statsOfNode(handle, checkNodeName(name)));
  }

  /** What a tensor's axes mean, going by the operators around it. `null` if none of them names a layout. */
  layout(name: NodeName): Layout | null {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.layoutOf(handle, checkNodeName(name)));
  }

  /** The scale and zero point of a quantised tensor. `null` if the model does not give them. */
  quantization(name: NodeName): Quantization | null {
    const { engine, handle } = this.owned;
    const found = engine.take(engine.native.quantizationOf(handle, checkNodeName(name)));
    if (!found) return null;
    const [scale, zeroPoint] = engine.takeValue({ value: found.tensors }) as [Tensor<"float32">, Tensor<"int32">];
    return { scale, zeroPoint, source: found.source };
  }

  /** The real numbers that a quantised tensor stands for. It fails where `quantization` gives `null`. */
  dequantize(name: NodeName): Tensor<"float32"> {
    const { engine, handle } = this.owned;
    return engine.takeValue(engine.native.dequantized(handle, checkNodeName(name))) as Tensor<"float32">;
  }

  /** The terms that make an element of a convolution, product or pool. `null` if there are none that give it. */
  terms(name: NodeName, index: readonly number[]): Terms | null {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.termsOf(handle, checkNodeName(name), checkShape(index, "the index")));
  }

  /** Between a value here and in another trace, or by default the outputs. Infinite where a NaN or a shape differs. */
  largestDifference(other: Trace, name?: NodeName): number {
    const { engine, handle } = this.owned;
    if (!(other instanceof Trace && other.owned.engine === engine))
      refuse(`the other side must be a trace, but is ${describe(other)}`);
    const checked = name === undefined ? name : checkNodeName(name);
    return engine.take(engine.native.largestDifference(handle, other.owned.handle, checked));
  }

  /** The first input, parameter or layer that holds a NaN or an infinity, whether it was kept or not. */
  firstNonFinite(options: diagnosis.DiagnosisOptions & diagnosis.AnalysisControls): Promise<string | null>;
  /** The first input, parameter or layer that holds a NaN or an infinity, whether it was kept or not. */
  firstNonFinite(options?: diagnosis.DiagnosisOptions): string | null;
  firstNonFinite(options: diagnosis.DiagnosisOptions = {}) {
    return firstNonFinite(this.owned, options);
  }

  /** Where and why the NaN that matters begins, with masks and bounds told apart. `null` if all is finite. */
  explainNonFinite(
    options: diagnosis.DiagnosisOptions & diagnosis.AnalysisControls,
  ): Promise<diagnosis.NonFiniteExplanation | null>;
  /** Where and why the NaN that matters begins, with masks and bounds told apart. `null` if all is finite. */
  explainNonFinite(options?: diagnosis.DiagnosisOptions): diagnosis.NonFiniteExplanation | null;
  explainNonFinite(options: diagnosis.DiagnosisOptions = {}) {
    return explainNonFinite(this.owned, options);
  }

  /** Dead channels, saturated quantised tensors, and values that would overflow float16. */
  health(options: diagnosis.HealthOptions & diagnosis.AnalysisControls): Promise<diagnosis.Health>;
  /** Dead channels, saturated quantised tensors, and values that would overflow float16. */
  health(options?: diagnosis.HealthOptions): diagnosis.Health;
  health(options: diagnosis.HealthOptions = {}) {
    return healthOf(this.owned, options);
  }

  /** The time, arithmetic and bytes of each layer. */
  profile(options: diagnosis.DiagnosisOptions & diagnosis.AnalysisControls): Promise<diagnosis.Profile>;
  /** The time, arithmetic and bytes of each layer. */
  profile(options?: diagnosis.DiagnosisOptions): diagnosis.Profile;
  profile(options: diagnosis.DiagnosisOptions = {}) {
    return profileOf(this.owned, options);
  }

  /** The smallest program that computes the layer, with the inputs that it had in this run. */
  reproducer(
    name: NodeName,
    options: diagnosis.ReproducerOptions & diagnosis.AnalysisControls,
  ): Promise<diagnosis.Reproducer>;
  /** The smallest program that computes the layer, with the inputs that it had in this run. */
  reproducer(name: NodeName, options?: diagnosis.ReproducerOptions): diagnosis.Reproducer;
  reproducer(name: NodeName, options: diagnosis.ReproducerOptions = {}) {
    return cutReproducer(this.owned, name, options);
  }

  /** As the model's `lower`, with the shapes of this run where the model leaves them open. In a loop, the last. */
  lower(): LoweredKernel[] {
    return lowerRun(this.owned);
  }

  /** Tensors for `writeTensors`, keyed as asked, with a tuple's fields as `%2.0`. By default all of `names`. */
  toRecord(names: NodeName | readonly NodeName[] = this.names): Record<string, Tensor> {
    const { engine, handle } = this.owned;
    const entries = listOf(names).flatMap((name) => {
      const value = this.get<Value>(name);
      return flatEntries(typeof name === "number" ? engine.take(handle.nameAt(name)) : name, value);
    });
    return Object.fromEntries(entries);
  }

  dispose(): void {
    this.owned.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
