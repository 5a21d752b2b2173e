// Shrinks a model while a check still fails.

import { checkInteger, checkOptions, describe, refuse } from "../checks.js";
import { isOwnFault } from "../compare/ranking.js";
import type { Model } from "../model.js";
import { checkControls, checkSignal } from "../slices.js";
import type { TensorRecord } from "../types.js";
import { EXPOSED_BYTES, Exposure } from "./exposure.js";
import { DISAGREEMENT, type Failure, failureOf, sameFailureOf } from "./failures.js";
import { checkPart, search } from "./search.js";
import { ancestorsOf, outermostLayers, type Part, partOf, stretchesOf } from "./steps.js";
import { type Specimen, Subject } from "./subject.js";
import { checkEngine, type Judging } from "./trial.js";
import type { Candidate, FailureCheck, OtherEngine, ReduceOptions, Reduction } from "./types.js";

const OPTIONS = ["rtol", "atol", "steps", "fill", "maxChecks", "signal", "onSmaller", "onProgress"] as const;

function candidateOf({ model, inputs, trace }: Specimen, layers: string[], failure?: Failure | null): Candidate {
  return { model, inputs, expected: trace.outputs, layers, difference: failure?.difference };
}

class Reducer {
  #checks = 0;
  #hasPassed = false;
  /** That of the whole model's failure, which every later one must share. */
  #kind: string | undefined;
  #failure: Failure | null = null;
  readonly #judging: Judging;

  constructor(
    private readonly subject: Subject,
    private readonly check: OtherEngine | FailureCheck,
    private readonly options: ReduceOptions,
  ) {
    const { rtol, atol, steps, signal } = options;
    this.#judging = { rtol, atol, steps, signal };
  }

  async run(): Promise<Reduction> {
    const { subject, options } = this;
    const whole = partOf(subject.liveSteps);
    const start = (await this.#fails(subject.whole, whole)) ? whole : await this.#partAtFault();
    const report = (best: Part) =>
      options.onProgress?.({ checks: this.#checks, layers: subject.layersOf(best).length });
    report(start);
    const { best, isFinished } = await search(subject, start, {
      fails: (specimen, part) => this.#fails(specimen, part),
      maxChecks: (options.maxChecks ?? Number.POSITIVE_INFINITY) - this.#checks,
      onChecked: (_, part) => report(part),
    });
    const failure = this.#failure;
    const other = whole.steps.findLast((step) => !best.steps.includes(step));
    const isTried = isFinished && !this.#hasPassed && other && this.#checks !== options.maxChecks;
    const failsEverywhere = isTried
      ? await checkPart(subject, partOf([other]), (...cut) => this.#check(...cut))
      : false;
    const specimen =
      best === whole ? { ...subject.whole, model: subject.whole.model.bind({}) } : await subject.cut(best);
    const candidate = candidateOf(specimen, subject.layersOf(best), failure);
    specimen.trace.dispose();
    const before = subject.layersOf(whole).length;
    return {
      ...candidate,
      before,
      checks: this.#checks,
      isFinished,
      failsEverywhere,
      failure: failure?.message ?? null,
    };
  }

  /** One that fails is the best so far. */
  async #fails(specimen: Specimen, part: Part): Promise<boolean> {
    const fails = await this.#check(specimen, part);
    if (!fails) return false;
    const failure = this.#failure;
    await this.options.onSmaller?.(
      candidateOf(specimen, this.subject.layersOf(part), failure),
      failure?.message ?? null,
    );
    return true;
  }

  async #check(specimen: Specimen, part: Part): Promise<boolean> {
    const candidate = () => candidateOf(specimen, this.subject.layersOf(part));
    const { check } = this;
    this.#checks++;
    const fails = await (typeof check === "function" ? check(candidate()) : this.#failsOn(check, specimen));
    // A check that was cut short says nothing.
    checkSignal("check", this.options.signal);
    if (typeof fails !== "boolean") refuse(`the check must give true or false, but gives ${describe(fails)}`);
    this.#hasPassed ||= !fails;
    return fails;
  }

  async #failsOn(engine: OtherEngine, specimen: Specimen): Promise<boolean> {
    if (this.#kind === undefined) {
      const failure = await failureOf(engine, specimen, this.#judging);
      this.#kind = failure?.kind ?? DISAGREEMENT;
      this.#failure = failure;
      return failure !== null;
    }
    const failure = await sameFailureOf(this.#kind, engine, specimen, this.#judging);
    this.#failure = failure ?? this.#failure;
    return failure !== null;
  }

  /** A fault may be too small or too local to show in the outputs, or rounding may hide it there. */
  async #partAtFault(): Promise<Part> {
    const { subject, check } = this;
    if (typeof check === "function") refuse("there is nothing to reduce: the check does not fail on the whole model");
    const exposure = new Exposure(subject, check, this.#judging);
    await exposure.run(EXPOSED_BYTES, () => {});
    const fault = exposure.rows.find(isOwnFault);
    if (!fault) {
      const stretch = await this.#firstToFail(stretchesOf(subject.liveSteps));
      return (
        stretch ?? refuse(`there is nothing to reduce: ${check.name} agrees with Relayscope on this model and input`)
      );
    }
    const layer = outermostLayers(subject.whole.model.layers).get(fault.name);
    const ends = subject.steps.filter(({ name }) => name === layer);
    const before = ancestorsOf(ends, subject.steps);
    // The last keeps every result exposed, for a fault that needs that.
    const exposed = { ...partOf(before), outputs: before.flatMap(({ results }) => results) };
    const part = await this.#firstToFail([partOf(ends), partOf(before), exposed]);
    return part ?? refuse(`${check.name} differs at ${fault.name} only in the whole model with every layer exposed`);
  }

  async #firstToFail(parts: Part[]): Promise<Part | undefined> {
    for (const part of parts) if (await checkPart(this.subject, part, (...cut) => this.#fails(...cut))) return part;
    return undefined;
  }
}

/** The check is another engine, on which the model disagrees with us or fails, or a function that says whether it fails. */
export async function reduce(
  model: Model,
  inputs: TensorRecord,
  check: OtherEngine | FailureCheck,
  options: ReduceOptions = {},
): Promise<Reduction> {
  if (typeof check !== "function") checkEngine(check, "reduce");
  checkOptions(options, OPTIONS, "reduce");
  const { fill, signal, maxChecks, onProgress, onSmaller } = options;
  checkControls({ signal, onProgress });
  if (maxChecks !== undefined) checkInteger(maxChecks, 1, "maxChecks");
  if (onSmaller !== undefined && typeof onSmaller !== "function")
    refuse(`onSmaller must be a function, but is ${describe(onSmaller)}`);
  const subject = await Subject.open("reduce", model, inputs, { fill, signal });
  try {
    return await new Reducer(subject, check, options).run();
  } finally {
    subject.dispose();
  }
}
