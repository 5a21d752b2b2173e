// A model with its values, as both sides are to run it, and the parts that are cut from it.

import { describe, refuse } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import { Model } from "../model.js";
import type { RunOptions } from "../run.js";
import type { Trace } from "../trace.js";
import type { Tensor, TensorRecord, Value } from "../types.js";
import { isLive, type Part, passingStepsOf, type Step, stepsOf } from "./steps.js";

/** A model that has been run. */
export interface Specimen {
  model: Model;
  inputs: Record<string, Tensor>;
  trace: Trace;
}

export function disposeOf({ model, trace }: Specimen): void {
  model.dispose();
  trace.dispose();
}

/** It takes the model over. */
async function specimenOf(model: Model, source: (name: string) => Tensor, controls: RunOptions): Promise<Specimen> {
  try {
    const inputs = Object.fromEntries(model.inputs.map(({ name }) => [name, source(name)]));
    return { model, inputs, trace: await model.run(inputs, controls) };
  } catch (error) {
    model.dispose();
    throw error;
  }
}

function tensorOf(trace: Trace, name: string): Tensor {
  const value = trace.get<Value>(name);
  if (!Array.isArray(value)) return value;
  throw new RelayScopeError(
    "type",
    `the input ${name} is a tuple or a sequence, and another engine takes only tensors`,
  );
}

/** Generated weights, and values given for bound ones, go into the file: an engine optimises only what is constant. */
async function wholeOf(model: Model, inputs: TensorRecord, { fill, ...controls }: RunOptions): Promise<Specimen> {
  const open = model.inputs.map(({ name }) => name);
  const given = Object.keys(inputs).length > 0 ? Object.values(model.match(inputs)) : [];
  const replaced = given.filter((name): name is string => name !== null && !open.includes(name));
  const until = [...open, ...replaced];
  const values = await model.run(inputs, { fill, keep: [], until: until.length > 0 ? until : undefined });
  try {
    const { engine, handle } = model.owned;
    const generated = new Set(values.generated);
    const weights = engine
      .take(engine.native.parameterUses(handle))
      .flatMap(({ name, isInput }) => (generated.has(name) && !isInput ? [name] : []));
    const bound = model.bind(values.toRecord([...weights, ...replaced]));
    return await specimenOf(bound, (name) => tensorOf(values, name), controls);
  } finally {
    values.dispose();
  }
}

export class Subject {
  /** Those that compute something. */
  readonly steps: Step[];
  /** The steps that the outputs depend on, in order, but for the constant ones, which go with their readers. */
  readonly liveSteps: Step[];

  private constructor(
    readonly whole: Specimen,
    readonly signal: AbortSignal | undefined,
  ) {
    this.steps = stepsOf(whole.model);
    const live = this.steps.filter((step) => !step.isConstant && isLive(step));
    this.liveSteps = [...live, ...passingStepsOf(whole.model, this.steps)].sort((a, b) => a.index - b.index);
  }

  static async open(call: string, model: Model, inputs: TensorRecord, options: RunOptions): Promise<Subject> {
    if (!(model instanceof Model)) refuse(`${call} takes a model first, but is given ${describe(model)}`);
    return new Subject(await wholeOf(model, inputs, options), options.signal);
  }

  /** The part as a model of its own, on the tensors that reached it in our run of the whole. */
  async cut({ steps, outputs }: Part): Promise<Specimen> {
    const { model, trace } = this.whole;
    const within = new Set(steps);
    const entering = new Set(steps.flatMap(({ reads }) => reads).filter(({ step }) => !within.has(step)));
    const from = [...entering].map(({ name }) => name);
    const slice = model.slice({ from, to: outputs.map(({ name }) => name) });
    // A slice calls the input in place of %3 just 3.
    const source = (name: string) => tensorOf(trace, from.includes(`%${name}`) ? `%${name}` : name);
    // ONNX needs the rank of an input. Other open extents stay open, since a fault may depend on that.
    const unranked = slice.inputs.filter(({ shape }) => shape === null).map(({ name }) => [name, source(name).shape]);
    if (unranked.length === 0) return await specimenOf(slice, source, { signal: this.signal });
    try {
      return await specimenOf(slice.withShapes(Object.fromEntries(unranked)), source, { signal: this.signal });
    } finally {
      slice.dispose();
    }
  }

  /** The names of a part's layers, in the model's order. */
  layersOf({ steps }: Part): string[] {
    const names = new Set(steps.flatMap(({ name, between }) => [name, ...between]));
    return this.whole.model.layers.flatMap(({ name }) => (names.has(name) ? [name] : []));
  }

  dispose(): void {
    disposeOf(this.whole);
  }
}
