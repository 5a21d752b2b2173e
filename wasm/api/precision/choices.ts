// Sets of units to leave in float32: their names, their outcomes, and the search for a small one.

import { checkString, describe, refuse } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import type { Judge } from "./judge.js";
import type { Mixer } from "./mixer.js";
import { type Measured, measureWritten } from "./outcome.js";
import { searchUnits } from "./search.js";
import { rankUnits, type Sensitivity } from "./sensitivity.js";
import type { PrecisionOutcome } from "./types.js";
import { pythonList } from "./wording.js";
import { using, type Work } from "./work.js";

/** Whether a unit is kept without a trial. */
function isCertain({ overflows, effect }: Sensitivity, tolerance: number): boolean {
  // What other layers do cannot cancel so large an effect.
  if (effect > 20 * Math.max(tolerance, 0.01)) return true;
  // An overflow that reaches the outputs may pass on these inputs, but by luck. One that does not, as of a mask, is harmless.
  return overflows && effect > tolerance / 5;
}

export class Choices {
  readonly #unitOf: Map<string, number>;
  /** Of each layer, on the first input. */
  operations = new Map<string, number>();

  constructor(
    readonly model: Model,
    readonly judge: Judge,
    readonly mixer: Mixer,
    readonly tolerance: number,
  ) {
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
  search(forced: number[], sensitivities: Sensitivity[], errors: number[], work: Work): Promise<number[]> {
    const { judge, mixer, tolerance } = this;
    const ranking = rankUnits(sensitivities).filter((unit) => !forced.includes(unit));
    const certain = new Set(ranking.filter((unit) => isCertain(sensitivities[unit], tolerance)));
    const trial = (keep: readonly number[], inputs: readonly number[], limit: number) =>
      using(mixer.model(this.layersOf([...forced, ...keep])), async (mixed) => {
        let worst = { error: 0, input: inputs[0] };
        for (const input of inputs) {
          const { error } = await judge.score(mixed, await judge.caseAt(input, work), work);
          if (error > worst.error) worst = { error, input };
          await work.advance(0);
          if (error > limit) break;
        }
        return worst;
      });
    const inputs = judge.indices.sort((a, b) => Number(errors[a] < errors[b]) - Number(errors[a] > errors[b]));
    return searchUnits({ ranking, certain, inputs, tolerance, trial }, work);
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
