// Runs models on the user's inputs, and measures their outputs against those in float32.

import { companionsOf } from "../binding/companions.js";
import { describe, isRecord, refuse } from "../checks.js";
import { isFloat } from "../dtypes.js";
import { about, RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { findSpelling } from "../parameter-names.js";
import type { RunOptions } from "../run.js";
import type { Trace } from "../trace.js";
import type { Tensor, TensorRecord } from "../types.js";
import { type Draws, drawsFor, randomNodesOf } from "./draws.js";
import { driftOfOutputs } from "./measures.js";
import type { Samples } from "./types.js";
import { using, type Work } from "./work.js";

/** One run's inputs, and what the float32 model gives for them. */
export interface Case {
  inputs: TensorRecord;
  outputs: Tensor[];
  draws: Draws;
  /** How many entries the inputs have on their first axis. */
  batch: number;
  bytes: number;
}

/** How a model did on one case. */
export interface Score {
  error: number;
  /** The index of the output that has this error. */
  output: number;
  predictions: number;
  changed: number;
}

type Use<Result> = (trace: Trace, one: Case) => Result | Promise<Result>;

/** The cases are held if they all fit in this. */
const HELD_BYTES = 24 * 2 ** 20;
/** Otherwise a pass over them would find none again. Only the last few are held, for a search that returns to the hardest. */
const FEW_HELD = 4;
/** What a case costs beside its tensors. */
const CASE_BYTES = 4096;

export function samplesOf(inputs: Samples | readonly TensorRecord[]): Samples {
  const samples = Array.isArray(inputs) ? { count: inputs.length, read: (index: number) => inputs[index] } : inputs;
  const { count, read } = (samples ?? {}) as Samples;
  if (!Number.isSafeInteger(count) || typeof read !== "function")
    refuse(`the inputs must be an array with a record for each run, or { count, read }, but are ${describe(inputs)}`);
  if (count < 1) refuse("there are no inputs; precisions are chosen on real ones");
  return samples as Samples;
}

/** How many classes an output scores, or 0. Only its shape and name can tell scores from an embedding. */
function classesOf(name: string, { dtype, shape }: Tensor): number {
  if (!isFloat(dtype) || /embed|hidden|pool|feat|box|state|present/i.test(name)) return 0;
  const isFlat = shape.length <= 2 || (shape.length === 4 && shape[2] * shape[3] === 1);
  const extent = isFlat ? shape[Math.min(1, shape.length - 1)] : /logit/i.test(name) && shape.length === 3 && shape[2];
  return extent && extent > 1 ? extent : 0;
}

export class Judge {
  /** What the float32 runs assumed. */
  readonly warnings = new Set<string>();
  readonly outputNames: string[];
  readonly #randomNodes: Map<string, string>;
  readonly #held = new Map<number, Case>();
  #heldBytes = 0;

  constructor(
    readonly float: Model,
    readonly samples: Samples,
    /** The names of the weights, which a mixed model holds in other forms. */
    readonly weights: readonly string[],
  ) {
    this.outputNames = float.outputs.map(({ name }) => name);
    this.#randomNodes = randomNodesOf(float);
  }

  get indices(): number[] {
    return Array.from({ length: this.samples.count }, (_, index) => index);
  }

  nameOf(index: number): string {
    return this.samples.nameOf?.(index) ?? `input ${index}`;
  }

  /** Gives `use` the float32 run of a case, with all its tensors. */
  withTrace<Result>(index: number, work: Work, use: Use<Result>): Promise<Result> {
    return this.#withRun(index, { signal: work.signal }, use);
  }

  async caseAt(index: number, work: Work): Promise<Case> {
    const held = this.#held.get(index);
    if (held) return this.#hold(index, held);
    return this.#withRun(index, { keep: [...this.#randomNodes.values()], signal: work.signal }, (_, one) => one);
  }

  /** Of a model with the same inputs and outputs, or of the float32 one with values that are `set`. */
  async score(model: Model, one: Case, work: Work, options: RunOptions = {}): Promise<Score> {
    const { outputs, batch } = one;
    const classes = outputs.map((tensor, index) => classesOf(this.outputNames[index], tensor));
    // Of several heads, the first is taken for the classifier's.
    const head = classes.findIndex(Boolean);
    const scored = classes.map((count, index) => (index === head ? count : 0));
    const trace = await tryRun(model, one, { ...options, keep: [], signal: work.signal });
    if (!trace) return { error: Infinity, output: 0, predictions: 0, changed: 0 };
    const drifts = await using(trace, () => driftOfOutputs(outputs, trace, batch, scored));
    const output = drifts.reduce((worst, { error }, index) => (error > drifts[worst].error ? index : worst), 0);
    const { predictions = 0, changed = 0 } = drifts[head] ?? {};
    return { error: drifts[output].error, output, predictions, changed };
  }

  async #withRun<Result>(index: number, options: RunOptions, use: Use<Result>): Promise<Result> {
    const held = this.#held.get(index);
    const inputs = held?.inputs ?? (await this.#read(index));
    const run = this.float.run(inputs, options).catch((error) => {
      throw error.code === "cancelled" ? error : about(this.nameOf(index), error);
    });
    return using(run, (trace) => use(trace, this.#hold(index, held ?? this.#caseOf(inputs, trace))));
  }

  async #read(index: number): Promise<TensorRecord> {
    const given = await this.samples.read(index);
    if (!isRecord(given)) refuse(`${this.nameOf(index)} must be a record of tensors, but is ${describe(given)}`);
    const weight = Object.keys(given).find((key) => findSpelling(key, this.weights));
    if (weight) refuse(`${this.nameOf(index)} has ${weight}, which is a weight; bind it to the model instead`);
    const { inputs, warnings } = companionsOf(this.float, given as Record<string, Tensor>);
    for (const warning of warnings) this.warnings.add(warning);
    return { ...inputs, ...given };
  }

  #caseOf(inputs: TensorRecord, trace: Trace): Case {
    for (const warning of trace.warnings) this.warnings.add(warning);
    // As the run took them, so that another model converts them if it must, and the caller may use its arrays again.
    const names = Object.values(this.float.match(inputs, { allowUnused: true })).filter((name) => name !== null);
    const given = Object.fromEntries(names.map((name) => [name, trace.get(name)]));
    const [tensors, { outputs }] = [Object.values(given).flat(), trace];
    const drawn = [...this.#randomNodes].filter(([, node]) => trace.has(node));
    const draws = new Map(drawn.map(([key, node]) => [key, trace.get<Tensor>(node)]));
    const bytes = [...tensors, ...outputs, ...draws.values()].reduce(
      (sum, { data }) => sum + (data?.byteLength ?? 0),
      CASE_BYTES,
    );
    return {
      inputs: given,
      outputs,
      draws,
      batch: tensors.find(({ shape }) => shape?.length > 1)?.shape[0] ?? 1,
      bytes,
    };
  }

  #hold(index: number, one: Case): Case {
    if (!this.#held.delete(index)) this.#heldBytes += one.bytes;
    this.#held.set(index, one);
    for (const [oldest, { bytes }] of this.#held) {
      const isUseful =
        this.#held.size <= FEW_HELD || (this.#heldBytes / this.#held.size) * this.samples.count <= HELD_BYTES;
      if ((isUseful && this.#heldBytes <= HELD_BYTES) || oldest === index) break;
      this.#held.delete(oldest);
      this.#heldBytes -= bytes;
    }
    return one;
  }
}

/** Nothing if rounding has led to values that an operator refuses, such as an index out of range. */
export async function tryRun(model: Model, { inputs, draws }: Case, options: RunOptions): Promise<Trace | undefined> {
  // A run that reuses the float32 one has its draws already.
  const set = { ...(options.reuse ? {} : drawsFor(model, draws)), ...options.set };
  try {
    return await model.run(inputs, { ...options, set });
  } catch (error) {
    if (error instanceof RelayScopeError && error.code === "evaluation") return undefined;
    throw error;
  }
}
