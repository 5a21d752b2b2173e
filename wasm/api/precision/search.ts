// Finds a small set of units to leave in float32. It knows them only as numbers, and runs nothing itself.
//
// Sets are tried on a few witnesses, which are inputs known to be hard. A set that passes is tried on the other inputs,
// and the first that it fails becomes a witness too. So most sets cost one run, and few cost a pass over the inputs.

import type { Work } from "./work.js";

export interface Problem {
  /** The units that may be kept, worst first. */
  ranking: readonly number[];
  /** Those that are kept without a trial. */
  certain: ReadonlySet<number>;
  /** All the inputs, hardest first. */
  inputs: readonly number[];
  tolerance: number;
  /** The largest error on those inputs and where it is met, or else the first error above `limit`. */
  trial(keep: readonly number[], inputs: readonly number[], limit: number): Promise<{ error: number; input: number }>;
}

const FIRST_WITNESSES = 3;
/** A set is small if it has at most half of the units, or at most this many and not all. */
const ALWAYS_SMALL = 8;
/** Outputs that are this far off are of no use, however few layers they cost. */
const USELESS_ERROR = 0.5;
/** A member of a trade must lower the error by this factor. */
const LEAST_GAIN = 1.02;

class Search {
  #witnesses: number[];
  readonly #small: number;

  constructor(
    readonly problem: Problem,
    readonly work: Work,
  ) {
    const { length } = problem.ranking;
    this.#witnesses = problem.inputs.slice(0, FIRST_WITNESSES);
    this.#small = Math.min(length - 1, Math.max(ALWAYS_SMALL, Math.floor(length / 2)));
  }

  async run(): Promise<number[]> {
    const found = await this.#findWithin(this.#small);
    if (found) return found;
    const { keep, error } = await this.#bestTrade();
    return (error >= USELESS_ERROR && (await this.#findWithin(Infinity))) || keep;
  }

  /** A set of at most that size that passes on every input, and from which no member can be taken. */
  async #findWithin(most: number): Promise<number[] | undefined> {
    const { inputs, tolerance, certain, ranking } = this.problem;
    let keep: number[] | undefined = ranking.filter((unit) => certain.has(unit));
    for (;;) {
      keep = keep.length > most ? undefined : await this.#grow(keep);
      keep &&= await this.#prune(keep, tolerance, most, true);
      if (!keep) return undefined;
      const others = inputs.filter((input) => !this.#witnesses.includes(input));
      await this.work.begin("searching", 1);
      const { error, input } = await this.problem.trial(keep, others, tolerance);
      if (error <= tolerance) return keep;
      this.#witnesses.unshift(input);
    }
  }

  /** With the fewest of the next worst units that make it pass, found by doubling and then halving. */
  async #grow(keep: number[]): Promise<number[] | undefined> {
    const { ranking, tolerance } = this.problem;
    const kept = new Set(keep);
    const rest = ranking.filter((unit) => !kept.has(unit));
    const grown = (count: number) => [...keep, ...rest.slice(0, count)];
    await this.work.begin("searching", 2 * Math.ceil(Math.log2(rest.length + 2)));
    let failing = -1;
    let passing = 0;
    while (!(await this.#passes(grown(passing), tolerance))) {
      if (passing === rest.length) return undefined;
      failing = passing;
      passing = Math.min(rest.length, Math.max(1, 2 * passing));
    }
    while (passing - failing > 1) {
      const middle = (passing + failing) >> 1;
      if (await this.#passes(grown(middle), tolerance)) passing = middle;
      else failing = middle;
    }
    return grown(passing);
  }

  /**
   * Takes out what is not needed, least effect first, and gives up once more than `most` have proved to be needed.
   * Errors can cancel, so a thorough pruning tries those again whenever something else has been taken out.
   */
  async #prune(start: number[], limit: number, most: number, isThorough: boolean): Promise<number[] | undefined> {
    const { ranking, certain } = this.problem;
    const keep = new Set(start);
    const doubtful = ranking.filter((unit) => keep.has(unit) && !certain.has(unit)).reverse();
    const untried = new Set(doubtful);
    const needed: number[] = [];
    await this.work.begin("pruning", doubtful.length);
    for (let stride = 1; doubtful.length > 0; ) {
      if (untried.size > 0 && keep.size - untried.size > most) return undefined;
      const taken = doubtful.slice(0, stride);
      const rest = [...keep].filter((unit) => !taken.includes(unit));
      const passes = await this.#passes(rest, limit);
      stride = passes ? 2 * stride : 1;
      if (!passes && taken.length > 1) continue;
      for (const unit of doubtful.splice(0, taken.length)) {
        untried.delete(unit);
        if (passes) keep.delete(unit);
        else needed.push(unit);
      }
      if (passes && isThorough) doubtful.push(...needed.splice(0));
    }
    return keep.size > most ? undefined : [...keep];
  }

  /** Among the worst few, the number at which a share of the units stops taking away as large a share of the error. */
  async #bestTrade(): Promise<{ keep: number[]; error: number }> {
    const { ranking } = this.problem;
    const counts = [0];
    for (let count = 1; count <= this.#small; count = Math.ceil(count * 1.4)) counts.push(count);
    await this.work.begin("searching", counts.length);
    const errors: number[] = [];
    for (const count of counts) errors.push(await this.#errorOf(ranking.slice(0, count), Infinity));
    const scale = Math.min(errors[0], 1);
    const costs = errors.map((error, i) => (error < errors[0] ? error / scale + counts[i] / ranking.length : Infinity));
    const best = costs.indexOf(Math.min(...costs));
    const keep = ranking.slice(0, counts[best]);
    const limit = Math.min(errors[best] * LEAST_GAIN, (errors[best] + errors[0]) / 2);
    return { keep: (await this.#prune(keep, limit, Infinity, false)) ?? keep, error: errors[best] };
  }

  async #passes(keep: number[], limit: number): Promise<boolean> {
    return (await this.#errorOf(keep, limit)) <= limit;
  }

  async #errorOf(keep: number[], limit: number): Promise<number> {
    const { error, input } = await this.problem.trial(keep, this.#witnesses, limit);
    // The witness that one set fails is the likeliest to fail the next.
    this.#witnesses = [input, ...this.#witnesses.filter((other) => other !== input)];
    await this.work.advance();
    return error;
  }
}

/** A set that meets the tolerance or, if no small one does, the best trade. */
export function searchUnits(problem: Problem, work: Work): Promise<number[]> {
  return new Search(problem, work).run();
}
