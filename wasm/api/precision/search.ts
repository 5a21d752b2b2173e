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
  /** Whether the tolerance is to be met by however large a set. */
  isRequired: boolean;
  /** The largest error on those inputs and where it is met, or else the first error above `limit`. */
  trial(keep: readonly number[], inputs: readonly number[], limit: number): Promise<{ error: number; input: number }>;
}

export interface Found {
  keep: number[];
  /** A set that meets the tolerance, where `keep` is a smaller one that does not. */
  sufficient?: number[] | undefined;
}

interface Trade {
  keep: number[];
  error: number;
}

const FIRST_WITNESSES = 3;
const TRADE_ROUNDS = 5;
/** The search goes up to half of the units, or to this many if that is more, unless it must go on. */
const ALWAYS_SOUGHT = 8;
/** A set that meets the tolerance is always taken if it adds at most this share of the units to the certain ones, or two. */
const SMALL_SHARE = 0.1;
/** Keeping a third of the units is worth dividing the error by e. In a short model, one unit need not gain so much. */
const PRICE_OF_ALL = 3;
const HIGHEST_PRICE = 0.25;
/** Outputs that are this far off are of no use, however few layers they cost. */
const USELESS_ERROR = 0.5;
/** A trade must lower the error by the first factor, and each of its members by the second. */
const CLEAR_GAIN = 1.1;
const LEAST_GAIN = 1.02;

class Search {
  #witnesses: number[];
  readonly #certain: number[];
  readonly #sought: number;

  constructor(
    readonly problem: Problem,
    readonly work: Work,
  ) {
    const { length } = problem.ranking;
    this.#witnesses = problem.inputs.slice(0, FIRST_WITNESSES);
    this.#certain = problem.ranking.filter((unit) => problem.certain.has(unit));
    this.#sought = Math.max(this.#certain.length, Math.min(length - 1, Math.max(ALWAYS_SOUGHT, length >> 1)));
  }

  async run(): Promise<Found> {
    const { ranking, tolerance, isRequired } = this.problem;
    const found = await this.#findWithin(isRequired ? Infinity : this.#sought);
    // The whole model in float32 is the last resort, unless every unit is at fault.
    const sufficient =
      found && (found.length < ranking.length || found.length === this.#certain.length) ? found : undefined;
    const small = this.#certain.length + Math.max(2, SMALL_SHARE * ranking.length);
    if (sufficient && (isRequired || sufficient.length <= small)) return { keep: sufficient };
    const trade = await this.#findTrade();
    if (trade.error >= USELESS_ERROR)
      return { keep: found ?? (isRequired ? undefined : await this.#findWithin(Infinity)) ?? trade.keep };
    if (sufficient && this.#costOf({ keep: sufficient, error: tolerance }) <= this.#costOf(trade))
      return { keep: sufficient };
    return { keep: trade.keep, sufficient: found };
  }

  /** Weighs the error that a set leaves against its size. Nothing is gained below the tolerance. */
  #costOf({ keep, error }: Trade): number {
    const { ranking, tolerance } = this.problem;
    return Math.log(Math.max(error, tolerance)) + keep.length * Math.min(HIGHEST_PRICE, PRICE_OF_ALL / ranking.length);
  }

  /** A set of at most that size that passes on every input, and from which no member can be taken. */
  async #findWithin(most: number): Promise<number[] | undefined> {
    const { tolerance } = this.problem;
    let keep: number[] | undefined = this.#certain;
    for (;;) {
      keep = keep.length > most ? undefined : await this.#grow(keep);
      keep &&= await this.#prune(keep, tolerance, most, true);
      if (!keep) return undefined;
      if (await this.#holdsElsewhere(keep, tolerance)) return keep;
    }
  }

  async #findTrade(): Promise<Trade> {
    for (let round = 1; ; round++) {
      const trade = await this.#bestTrade();
      if (trade.keep.length === 0 || round === TRADE_ROUNDS) return trade;
      if (await this.#holdsElsewhere(trade.keep, trade.error * CLEAR_GAIN)) return trade;
    }
  }

  /** Tries the inputs that are no witnesses. The first that fails becomes one. */
  async #holdsElsewhere(keep: number[], limit: number): Promise<boolean> {
    const others = this.problem.inputs.filter((input) => !this.#witnesses.includes(input));
    await this.work.begin("searching", 1);
    const { error, input } = await this.problem.trial(keep, others, limit);
    if (error > limit) this.#witnesses.unshift(input);
    return error <= limit;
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

  /** The certain units, with as many of the next worst as pay for themselves. It is empty only if nothing helps. */
  async #bestTrade(): Promise<Trade> {
    const { ranking, certain } = this.problem;
    const order = [...this.#certain, ...ranking.filter((unit) => !certain.has(unit))];
    const counts: number[] = [];
    for (let more = 0; certain.size + more <= this.#sought; more = Math.max(more + 1, Math.round(more * 1.3)))
      counts.push(certain.size + more);
    await this.work.begin("searching", counts.length + 1);
    const none: Trade = { keep: [], error: await this.#errorOf([], Infinity) };
    let best = none;
    for (const count of counts.filter(Boolean)) {
      const keep = order.slice(0, count);
      if (best !== none && this.#costOf({ keep, error: 0 }) >= this.#costOf(best)) break;
      const trade = { keep, error: await this.#errorOf(keep, none.error) };
      const helps = trade.error * CLEAR_GAIN < none.error;
      if (helps && (best === none || this.#costOf(trade) < this.#costOf(best))) best = trade;
    }
    const keep = await this.#prune(best.keep, best.error * LEAST_GAIN, Infinity, false);
    return { keep: keep ?? best.keep, error: best.error };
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

/** A set that meets the tolerance or, if that takes too many units, the best trade. */
export function searchUnits(problem: Problem, work: Work): Promise<Found> {
  return new Search(problem, work).run();
}
