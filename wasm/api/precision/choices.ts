// Sets of units to leave in float32: their names, their outcomes, and the search for a small one.

import { checkString, describe, refuse } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import type { Judge } from "./judge.js";
import type { Mixer } from "./mixer.js";
import { type Measured, measureWritten } from "./outcome.js";
import { type Found, searchUnits } from "./search.js";
import { rankUnits, type Sensitivity } from "./sensitivity.js";
import { defaultTolerances } from "./targets.js";
import type { PrecisionOutcome } from "./types.js";
import { pythonList } from "./wording.js";
import type { Work } from "./work.js";

/** The units that are kept without a trial. */
function certainUnits(units: Mixer["units"], sensitivities: Sensitivity[], tolerance: number): Set<number> {
  const certain = new Set<number>();
  const tooLarge = new Set<string>();
  for (const [unit, { inputs, outputs }] of units.entries()) {
    const { overflows, effect } = sensitivities[unit];
    // An overflow that reaches the outputs may pass on these inputs, but by luck, and so may the rest of its run of large
    // values. One that does not, as of a mask, is harmless.
    const isFault = overflows && (effect > tolerance / 5 || inputs.some((tensor) => tooLarge.has(tensor)));
    if (isFault) for (const tensor of outputs) tooLarge.add(tensor);
    // What other layers do cannot cancel so large an effect.
    if (isFault || effect > 20 * Math.max(tolerance, 0.01)) certain.add(unit);
  }
  return certain;
}

const keyOf = (units: readonly number[]) => units.toSorted((a, b) => a - b).join();

export class Choices {
  readonly tolerance: number;
  readonly #unitOf: Map<string, number>;
  /** The error of each set that was tried, by input. A search meets many again when it gains a witness. */
  readonly #known = new Map<string, Map<number, number>>();
  /** Of each layer, on the first input. */
  operations = new Map<string, number>();

  constructor(
    readonly model: Model,
    readonly judge: Judge,
    readonly mixer: Mixer,
    readonly statedTolerance: number | undefined,
  ) {
    this.tolerance = statedTolerance ?? defaultTolerances[mixer.dtype];
    this.#unitOf = new Map(mixer.units.flatMap(({ layers }, unit) => layers.map((name) => [name, unit] as const)));
  }

  /** A layer that is never converted is in float32 already. */
  unitsNamed(names: readonly string[]): number[] {
    return [...new Set(layersNamed(this.model, names).flatMap((name) => this.#unitOf.get(name) ?? []))];
  }

  /** In the model's order. */
  layersOf(units: readonly number[]): string[] {
    const kept = new Set<number | undefined>(units);
    return this.model.layers.map(({ name }) => name).filter((name) => kept.has(this.#unitOf.get(name)));
  }

  async measure(
    units: readonly number[],
    work: Work,
  ): Promise<Pick<Measured, "errors"> & { outcome: PrecisionOutcome }> {
    const keep = this.layersOf(units);
    const { errors, ...measured } = await measureWritten(this.judge, this.mixer, keep, work);
    const failing = errors.filter((error) => error > this.tolerance).length;
    const operationsOf = (names: string[]) => names.reduce((sum, name) => sum + (this.operations.get(name) ?? 0), 0);
    const share = operationsOf(keep) / (operationsOf([...this.#unitOf.keys()]) || 1);
    const nodes = this.mixer.excluded(keep);
    const verdict = { isWithinTolerance: failing === 0, failing };
    return { errors, outcome: { keep, ...measured, ...verdict, share, nodes, list: pythonList(nodes) } };
  }

  /** The units to keep beside `forced`. `errors` are those of the inputs with nothing kept. */
  search(forced: number[], sensitivities: Sensitivity[], errors: number[], work: Work): Promise<Found> {
    const { judge, mixer, tolerance } = this;
    this.#known.set(keyOf([]), new Map(errors.entries()));
    const ranking = rankUnits(sensitivities).filter((unit) => !forced.includes(unit));
    const certain = certainUnits(mixer.units, sensitivities, tolerance);
    for (const unit of forced) certain.delete(unit);
    // An overflow is a fault, where the error of rounding is a price that may be worth paying.
    const isRequired = this.statedTolerance !== undefined || [...certain].some((unit) => sensitivities[unit].overflows);
    const trial = (keep: readonly number[], inputs: readonly number[], limit: number) =>
      this.#trial([...forced, ...keep], inputs, limit, work);
    const inputs = judge.indices.sort((a, b) => Number(errors[a] < errors[b]) - Number(errors[a] > errors[b]));
    return searchUnits({ ranking, certain, inputs, tolerance, isRequired, trial }, work);
  }

  async #trial(units: number[], inputs: readonly number[], limit: number, work: Work) {
    const known = this.#known.get(keyOf(units)) ?? new Map<number, number>();
    this.#known.set(keyOf(units), known);
    let worst = { error: 0, input: inputs[0] };
    let mixed: Model | undefined;
    try {
      for (const input of inputs) {
        let error = known.get(input);
        if (error === undefined) {
          mixed ??= this.mixer.model(this.layersOf(units));
          ({ error } = await this.judge.score(mixed, await this.judge.caseAt(input, work), work));
          known.set(input, error);
        }
        if (error > worst.error) worst = { error, input };
        await work.advance(0);
        if (error > limit) break;
      }
    } finally {
      mixed?.dispose();
    }
    return worst;
  }
}

export function layersNamed(model: Model, names: readonly string[]): string[] {
  if (!Array.isArray(names)) refuse(`keep must be an array of layers' names, but is ${describe(names)}`);
  return names.map((name) => {
    const layer = model.layerOf(checkString(name, "each name in keep"));
    if (!layer) throw new RelayScopeError("name", `${name} is a parameter, and only layers can be kept`);
    return layer.name;
  });
}
