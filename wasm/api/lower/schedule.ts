// Rearranging the loops of a lowered kernel, and evaluating them.

import { checkChoice, checkInteger, checkOptions, checkString, describe, entriesOf, refuse } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import { addEntries } from "../inputs.js";
import type { NativeModel } from "../native.js";
import type { Owned } from "../owned.js";
import { Trace } from "../trace.js";
import type { Tensor, TensorRecord } from "../types.js";
import { STEPS } from "./lower.js";
import type { ScheduleChange, ScheduleRecipe } from "./native.js";
import type { KernelInput, LoopNest, LoweredKernel, NodeLines, ScheduleOptions } from "./types.js";

/** Immutable: each change gives a new schedule. It needs no disposing, and works for as long as its model does. */
export class Schedule {
  /** The loops, as TVMScript. */
  readonly tir: string;
  readonly lines: NodeLines;
  readonly stages: readonly LoopNest[];
  readonly inputs: readonly KernelInput[];
  readonly #model: Owned<NativeModel>;
  readonly #recipe: ScheduleRecipe;

  /** @internal */
  constructor(model: Owned<NativeModel>, recipe: ScheduleRecipe) {
    const { listing, stages, inputs } = model.engine.take(model.engine.native.describeSchedule(model.handle, recipe));
    this.tir = listing.text;
    this.lines = Object.fromEntries(listing.lines);
    this.stages = stages;
    this.inputs = inputs;
    this.#model = model;
    this.#recipe = recipe;
  }

  /** Into `LOOP_outer`, and `LOOP_inner` of extent `factor`. A factor that does not divide the extent adds a test. */
  split(stage: string, loop: string, factor: number): Schedule {
    return this.#changed({ action: "split", stage, loops: [loop], factor: checkInteger(factor, 1, "the factor") });
  }

  /** Puts these loops, in this order, into the places that they hold between them. */
  reorder(stage: string, loops: readonly string[]): Schedule {
    if (!Array.isArray(loops)) refuse(`reorder takes an array of loops' names, but is given ${describe(loops)}`);
    return this.#changed({ action: "reorder", stage, loops: [...loops] });
  }

  /** Makes one loop, `OUTER_INNER_fused`, of two neighbours that are both over the output or both over a reduction. */
  fuse(stage: string, outer: string, inner: string): Schedule {
    return this.#changed({ action: "fuse", stage, loops: [outer, inner] });
  }

  /** Marks the loop to be written out. */
  unroll(stage: string, loop: string): Schedule {
    return this.#changed({ action: "unroll", stage, loops: [loop] });
  }

  /** Marks the innermost loop, which must be over the output, to be done in SIMD lanes. */
  vectorize(stage: string, loop: string): Schedule {
    return this.#changed({ action: "vectorize", stage, loops: [loop] });
  }

  /**
   * Evaluates the loops, and gives the kernel's outputs. The inputs are by their names in the text, or are read from a
   * trace of the model. Constants and bound parameters may be left out.
   */
  run(inputs: TensorRecord | Trace = {}): Tensor[] {
    const { engine, handle } = this.#model;
    const entries: [string, unknown][] =
      inputs instanceof Trace
        ? this.inputs.flatMap(({ name, node }) => (node === null ? [] : [[name, inputs.get(node)]]))
        : entriesOf(inputs, "the inputs");
    const types = entries.map(([name]) => this.#input(name));
    return engine.holding((hold) => {
      const record = addEntries(engine, hold(new engine.native.Record()), entries, (index) => types[index]);
      return engine.takeValue(engine.native.runSchedule(handle, this.#recipe, record)) as Tensor[];
    });
  }

  #input(name: string): KernelInput {
    const found = this.inputs.find((input) => input.name === name);
    if (found) return found;
    const names = this.inputs.map((input) => input.name).join(", ") || "none";
    throw new RelayScopeError("name", `${this.#recipe.kernel} has no input ${describe(name)}; it takes ${names}`);
  }

  #changed(change: ScheduleChange): Schedule {
    checkString(change.stage, "the stage");
    for (const loop of change.loops) checkString(loop, "a loop's name");
    return new Schedule(this.#model, { ...this.#recipe, changes: [...this.#recipe.changes, change] });
  }
}

export function scheduleKernel(
  model: Owned<NativeModel>,
  kernel: LoweredKernel | string,
  options: ScheduleOptions,
): Schedule {
  checkOptions(options, ["from"], "schedule");
  const { from = "inlined" } = options;
  const steps = STEPS.map((step) => step.name);
  checkChoice(from, steps, "from");
  const name = checkString(typeof kernel === "object" ? kernel?.name : kernel, "the kernel's name");
  return new Schedule(model, { kernel: name, step: steps.indexOf(from), changes: [] });
}
