// Runs a model on another engine with its layers' results as outputs, in batches that fit the memory.

import { compare } from "../compare/compare.js";
import type { Comparison, ComparisonRow } from "../compare/types.js";
import { bytesOfTypes } from "../dtypes.js";
import type { Model } from "../model.js";
import type { Trace } from "../trace.js";
import type { Tensor, Value } from "../types.js";
import { flatEntries } from "../values.js";
import { devicesOf } from "./placement.js";
import type { Step, StepResult } from "./steps.js";
import { disposeOf, type Specimen, type Subject } from "./subject.js";
import { ask, firstLineOf, isRefusal, isUnfitPart, type Judging } from "./trial.js";
import type { OtherEngine } from "./types.js";

export const EXPOSED_BYTES = 512 * 2 ** 20;
/** How often a batch that the engine refuses is halved, to find the tensors that it cannot give. */
const MOST_SPLITS = 24;
const NO_TENSOR = "the engine gave no tensor of a dtype that Relayscope has";

function bytesOf({ name, node }: StepResult, trace: Trace): number {
  if (node.dtype && node.shape?.every((extent) => typeof extent === "number")) return bytesOfTypes([node]);
  return bytesOfTypes(flatEntries(name, trace.get<Value>(name)).map(([, tensor]) => tensor));
}

function batchesOf(steps: Step[], trace: Trace, memory: number): Step[][] {
  const batches: Step[][] = [];
  let room = 0;
  for (const step of steps) {
    const size = step.results.reduce((sum, result) => sum + bytesOf(result, trace), 0);
    if (size > room || batches.length === 0) {
      batches.push([]);
      room = memory;
    }
    batches[batches.length - 1].push(step);
    room -= size;
  }
  return batches;
}

export class Exposure {
  readonly rows: ComparisonRow[] = [];
  /** The comparison of the whole model, if one run could expose all of it. */
  whole: Comparison | undefined;
  /** Why the engine gave nothing for a layer. */
  readonly refused = new Map<string, string>();
  /** Why a tensor that it gave was not compared. */
  readonly reasons = new Map<string, string>();
  readonly devices = new Map<string, string>();
  tensors: Record<string, Tensor> = {};

  constructor(
    private readonly subject: Subject,
    private readonly engine: OtherEngine,
    private readonly judging: Judging,
  ) {}

  async run(memory: number, onProgress: (done: number, total: number) => void): Promise<void> {
    const { trace } = this.subject.whole;
    const steps = this.subject.steps.filter(({ results }) => results.every(({ name }) => trace.has(name)));
    const pending = batchesOf(steps, trace, memory).reverse();
    let done = 0;
    let splits = 0;
    for (let batch = pending.pop(); batch; batch = pending.pop()) {
      onProgress(done, steps.length);
      const refusal = await (batch.length === steps.length ? this.#exposeAll(batch) : this.#exposePart(batch)).catch(
        (error) => (isUnfitPart(error) ? `its result cannot be exposed: ${error.reason}` : Promise.reject(error)),
      );
      if (refusal !== undefined && batch.length > 1 && splits++ < MOST_SPLITS) {
        pending.push(batch.slice(batch.length >> 1), batch.slice(0, batch.length >> 1));
        continue;
      }
      if (refusal !== undefined) for (const { name } of batch) this.refused.set(name, refusal);
      done += batch.length;
    }
    onProgress(done, steps.length);
  }

  async #exposeAll(steps: Step[]): Promise<string | undefined> {
    const { whole } = this.subject;
    const inner = steps.flatMap(({ results }) => results.filter(({ isOutput }) => !isOutput));
    const model = whole.model.withOutputs(inner.map(({ name }) => name));
    try {
      const outcome = await this.#compare(model, whole, steps);
      if (typeof outcome === "string") return outcome;
      this.whole = outcome;
      return undefined;
    } finally {
      model.dispose();
    }
  }

  /** It begins from our tensors, so the engine computes no layer twice, and no batch inherits from another. */
  async #exposePart(steps: Step[]): Promise<string | undefined> {
    const specimen = await this.subject.cut({ steps, outputs: steps.flatMap(({ results }) => results) });
    try {
      const outcome = await this.#compare(specimen.model, specimen, steps);
      return typeof outcome === "string" ? outcome : undefined;
    } finally {
      disposeOf(specimen);
    }
  }

  /** A string says why there is no comparison. */
  async #compare(model: Model, { inputs, trace }: Specimen, steps: Step[]): Promise<Comparison | string> {
    const answer = await ask(this.engine, { model, inputs }, this.judging.signal);
    if (isRefusal(answer)) return `the engine failed with its result exposed: ${firstLineOf(answer)}`;
    if (Object.keys(answer.tensors).length === 0) return NO_TENSOR;
    const comparison = await compare(trace, answer.tensors, this.judging);
    const hadFault = this.rows.some(({ ok }) => !ok);
    if (this.rows.length === 0 || (!hadFault && comparison.first !== null)) this.tensors = answer.tensors;
    for (const row of comparison.rows) this.rows.push(row);
    const lacking = new Set(model.outputs.flatMap(({ name }) => (Object.hasOwn(answer.tensors, name) ? [] : [name])));
    for (const step of steps)
      if (step.results.some(({ name }) => lacking.has(name))) this.refused.set(step.name, NO_TENSOR);
    for (const [key, reason] of Object.entries(comparison.reasons)) this.reasons.set(key, reason);
    if (this.engine.device !== undefined) {
      const devices = await devicesOf(model, steps, answer, this.engine.device);
      for (const { name } of steps) if (devices.has(name)) this.devices.set(name, devices.get(name) as string);
    }
    return comparison;
  }
}
