// Measures what converting each unit alone does to its own result and to the model's outputs.

import type { Trace } from "../trace.js";
import { Isolation, nodeFinder, quantizedBounds, type Result } from "./isolation.js";
import type { Case, Judge } from "./judge.js";
import { EMPTY_RANGE, errorOfTensor, joinRanges, type Range, rangeOf } from "./measures.js";
import type { Mixer } from "./mixer.js";
import { using, type Work } from "./work.js";

/** The largest over the inputs. */
export interface Sensitivity {
  error: number;
  effect: number;
  /** The input on which that error is met. */
  errorInput: number;
  effectInputs: number;
  topChanges: number;
  /** Whether an operand or a result stops being finite. */
  overflows: boolean;
}

/**
 * An effect costs half a run on average. Up to this many units, each is followed to the outputs on every input. In a
 * larger model each is followed on the input that suits it least, and only the worst on every input.
 */
const MOST_FOLLOWED_IN_FULL = 64;
const WORST_FOLLOWED_IN_FULL = 24;

/** Indices, worst first. */
export function rankUnits(units: readonly Pick<Sensitivity, "effect" | "error">[]): number[] {
  const descending = (first: number, second: number) => Number(first < second) - Number(first > second);
  return [...units.keys()].sort(
    (a, b) => descending(units[a].effect, units[b].effect) || descending(units[a].error, units[b].error),
  );
}

class Meter {
  readonly units: Omit<Sensitivity, "overflows">[];
  /** By tensor, with the overflow and underflow of its own scale. */
  readonly quantized = new Map<string, Range>();
  readonly #nodeOf: ReturnType<typeof nodeFinder>;

  constructor(
    readonly judge: Judge,
    readonly isolation: Isolation,
    readonly work: Work,
    count: number,
  ) {
    this.#nodeOf = nodeFinder(judge.float);
    const fresh = () => ({ error: 0, effect: 0, errorInput: 0, effectInputs: 0, topChanges: 0 });
    this.units = Array.from({ length: count }, fresh);
  }

  async measureAll(): Promise<void> {
    const { units, work } = this;
    const { indices } = this.judge;
    if (units.length <= MOST_FOLLOWED_IN_FULL || indices.length === 1) {
      await work.begin("measuring layers", units.length * indices.length);
      for (const index of indices) await this.#pass(index, true, () => true);
      return;
    }
    await work.begin("measuring layers", units.length + (WORST_FOLLOWED_IN_FULL + 1) * indices.length);
    for (const index of indices) {
      await this.#pass(index, true, () => false);
      await work.advance();
    }
    for (const index of new Set(units.map(({ errorInput }) => errorInput)))
      await this.#pass(index, false, (unit) => units[unit].errorInput === index);
    const worst = rankUnits(units).slice(0, WORST_FOLLOWED_IN_FULL);
    for (const index of indices)
      await this.#pass(index, false, (unit) => worst.includes(unit) && units[unit].errorInput !== index);
  }

  #pass(index: number, takesErrors: boolean, isFollowed: (unit: number) => boolean): Promise<void> {
    const isWanted = (unit: number) => takesErrors || isFollowed(unit);
    return this.judge.withTrace(index, this.work, (exact, one) =>
      this.isolation.visit(exact, one, isWanted, this.work, async (unit, results, rounded, mixed) => {
        const found = this.units[unit];
        const errorOf = (result: Result) =>
          rounded ? errorOfTensor(exact, result.exact, rounded, result.rounded) : Infinity;
        const error = results.reduce((worst, result) => Math.max(worst, errorOf(result)), 0);
        if (takesErrors && error > found.error) Object.assign(found, { error, errorInput: index });
        for (const result of takesErrors ? results : []) {
          const bounds = rounded && quantizedBounds(rounded, result, mixed);
          const sofar = this.quantized.get(result.exact) ?? EMPTY_RANGE;
          if (bounds) this.quantized.set(result.exact, joinRanges(sofar, rangeOf(exact, result.exact, bounds)));
        }
        if (!isFollowed(unit)) return;
        const isMoved = rounded && error > 0;
        const score = isMoved ? await this.#follow(exact, one, results, rounded) : { error, changed: 0 };
        if (score.error > found.effect) found.effect = score.error;
        found.effectInputs++;
        found.topChanges += Number(score.changed > 0);
        await this.work.advance();
      }),
    );
  }

  /** Only what comes after the unit is computed again. */
  #follow(exact: Trace, one: Case, results: Result[], rounded: Trace) {
    const { float } = this.judge;
    const values = results.map((result) => [this.#nodeOf(result.exact) ?? result.exact, rounded.get(result.rounded)]);
    return this.judge.score(float, one, this.work, { set: Object.fromEntries(values), reuse: exact });
  }
}

export function measureSensitivity(judge: Judge, mixer: Mixer, ranges: ReadonlyMap<string, Range>, work: Work) {
  return using(new Isolation(judge.float, mixer), async (isolation) => {
    const meter = new Meter(judge, isolation, work, mixer.units.length);
    await meter.measureAll();
    const isTooLarge = (tensor: string) => (ranges.get(tensor)?.overflow ?? 0) > 0;
    const units = meter.units.map((found, unit): Sensitivity => {
      return { ...found, overflows: found.error === Infinity || mixer.units[unit].inputs.some(isTooLarge) };
    });
    return { units, quantized: meter.quantized };
  });
}
