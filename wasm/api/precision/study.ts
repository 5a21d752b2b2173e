// Chooses which layers of a model to leave in float32, and measures any other choice.

/// <reference lib="esnext.disposable" preserve="true" />

import { checkChoice, checkFlag, checkOptions, checkString, checkTolerance, describe, refuse } from "../checks.js";
import { Model } from "../model.js";
import type { OnnxFiles } from "../onnx/types.js";
import type { TensorRecord } from "../types.js";
import { Choices, layersNamed } from "./choices.js";
import { Judge, samplesOf } from "./judge.js";
import type { Range } from "./measures.js";
import { floatFormOf, Mixer } from "./mixer.js";
import { measureRanges, rowsOf } from "./rows.js";
import type { Found } from "./search.js";
import { measureSensitivity } from "./sensitivity.js";
import { boundsOf, defaultTolerances, limitsOf } from "./targets.js";
import type { PrecisionControls, PrecisionOutcome, PrecisionReport, PrecisionTarget, Samples } from "./types.js";
import { assumptionsOf, describeOutcome, overflowWarnings, summaryOf, unconvertedNotes } from "./wording.js";
import { using, Work } from "./work.js";

export interface PrecisionOptions extends PrecisionControls {
  /** What to convert the model to. Give this or `other`. */
  to?: PrecisionTarget;
  /** The same model, already converted, whose layers are then restored. */
  other?: Model;
  /** With `to`, writes bfloat16 operators or signed int8, as TensorRT takes them and onnxruntime's CPU does not. */
  native?: boolean;
  /**
   * The largest error that any output may have on any input, however many layers that takes. Without it, the target's
   * entry in `defaultTolerances` is aimed at with a small set.
   */
  tolerance?: number;
  /** Layers to leave in float32 in any case. */
  keep?: readonly string[];
}

/** A report, with what it takes to measure and write other choices. It uses the model and the inputs until it is disposed. */
export class PrecisionStudy {
  /** @internal */
  constructor(
    readonly report: PrecisionReport,
    private readonly choices: Choices,
  ) {}

  /** How the written model does with those layers in float32. A name stands for its whole unit. */
  async measure(keep: readonly string[], controls: PrecisionControls = {}): Promise<PrecisionOutcome> {
    checkOptions(controls, ["signal", "onProgress"], "measure");
    const { choices } = this;
    return (await choices.measure(choices.unitsNamed(keep), new Work(controls))).outcome;
  }

  /** Two sentences that say what an outcome is, and whether it meets the tolerance. */
  describe(outcome: PrecisionOutcome): string {
    return describeOutcome(outcome, this.report);
  }

  /** The ONNX model with those layers in float32, as `onnxFilesOf` gives one. */
  files(keep: readonly string[], name: string): OnnxFiles {
    const { choices } = this;
    return choices.mixer.files(choices.layersOf(choices.unitsNamed(keep)), checkString(name, "the file's name"));
  }

  dispose(): void {
    this.choices.mixer.dispose();
    this.choices.judge.float.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

function checkRequest(model: Model, options: PrecisionOptions): void {
  if (!(model instanceof Model)) refuse(`choosePrecision takes a model, but is given ${describe(model)}`);
  const known = ["to", "other", "native", "tolerance", "keep", "signal", "onProgress"] as const;
  checkOptions(options, known, "choosePrecision");
  const { to, other, native, tolerance, keep = [] } = options;
  if ((to === undefined) === (other === undefined)) refuse("choosePrecision needs one of the options to and other");
  if (to !== undefined) checkChoice(to, Object.keys(defaultTolerances), "to");
  else if (!(other instanceof Model)) refuse(`other must be a model, but is ${describe(other)}`);
  if (native !== undefined && checkFlag(native, "native") && other) refuse("native goes with to, and not with other");
  if (tolerance !== undefined) checkTolerance(tolerance, "tolerance");
  layersNamed(model, keep);
}

async function countOperations(model: Model, judge: Judge, work: Work): Promise<Map<string, number>> {
  const controls = { signal: work.signal, onProgress: () => {} };
  const { inputs } = await judge.caseAt(0, work);
  const { nodes } = await using(model.run(inputs, { keep: [], signal: work.signal }), (run) => run.profile(controls));
  return new Map(nodes.map(({ name, operations }) => [name, operations]));
}

async function reportOn(choices: Choices, ranges: Map<string, Range>, options: PrecisionOptions, work: Work) {
  const { model, judge, mixer, tolerance } = choices;
  const target = mixer.dtype;
  choices.operations = await countOperations(model, judge, work);
  const { outcome: before, errors } = await choices.measure([], work);
  const { units: sensitivities, quantized } = await measureSensitivity(judge, mixer, ranges, work);

  const forced = choices.unitsNamed(options.keep ?? []);
  const least = forced.length > 0 ? (await choices.measure(forced, work)).outcome : before;
  const found: Found = least.isWithinTolerance
    ? { keep: [] }
    : await choices.search(forced, sensitivities, errors, work);
  const outcomeOf = async (units: number[]) => (await choices.measure([...forced, ...units], work)).outcome;
  const best = found.keep.length > 0 ? await outcomeOf(found.keep) : least;
  // A trade is chosen on a few inputs, and may be none on all of them.
  const after = best.error < least.error ? best : least;
  const sufficient = found.sufficient && !after.isWithinTolerance ? await outcomeOf(found.sufficient) : null;

  const findings = { units: mixer.units, sensitivities, ranges: new Map([...ranges, ...quantized]) };
  const layers = rowsOf(model, { ...findings, isClassifier: before.topClass !== null });
  const overflowing = mixer.units.flatMap((unit, index) => (sensitivities[index].overflows ? unit.layers : []));
  const report: Omit<PrecisionReport, "summary"> = {
    target,
    limits: limitsOf(target),
    tolerance,
    inputs: judge.samples.count,
    layers,
    status: !after.isWithinTolerance ? "outside" : before.isWithinTolerance ? "within" : "mended",
    keep: after.keep,
    before: before.error,
    after: after.error,
    outcomes: { before, after },
    sufficient,
    assumptions: [...assumptionsOf(target, options.other !== undefined), ...unconvertedNotes(mixer.unconverted)],
    warnings: [...judge.warnings, ...overflowWarnings(overflowing, after)],
  };
  return { ...report, summary: summaryOf(report, options.tolerance !== undefined) };
}

/** Measures each layer in a narrower precision on real inputs, and finds a small set to leave in float32. */
export async function choosePrecision(
  model: Model,
  inputs: Samples | readonly TensorRecord[],
  options: PrecisionOptions,
): Promise<PrecisionStudy> {
  checkRequest(model, options);
  const [samples, work] = [samplesOf(inputs), new Work(options)];
  const { to = "int8", other, native } = options;
  const { model: float, tensors } = floatFormOf(model, other ? { other } : { to, native });
  let mixer: Mixer | undefined;
  try {
    const judge = new Judge(float, samples, Object.keys(model.params));
    // Only the scales of int8 wait for the ranges.
    if (other) mixer = new Mixer(model, { other });
    else if (to !== "int8") mixer = new Mixer(model, { to, native });
    const ranges = await measureRanges(judge, tensors, boundsOf(mixer?.dtype ?? to), work);
    const spans = [...ranges]
      .filter(([, { min, max }]) => min <= max)
      .map(([name, { min, max }]) => [name, [min, max]]);
    mixer ??= new Mixer(model, { to: "int8", native, ranges: Object.fromEntries(spans) });
    if (mixer.units.length === 0) refuse(`the model has no float32 layer that can be in ${mixer.dtype}`);
    const choices = new Choices(model, judge, mixer, options.tolerance);
    return new PrecisionStudy(await reportOn(choices, ranges, options, work), choices);
  } catch (error) {
    mixer?.dispose();
    float.dispose();
    throw error;
  }
}
