// The search for a small part of a model that still fails.

import { ancestorsOf, type Part, partOf, type Step, type StepResult } from "./steps.js";

const keyOf = ({ steps, outputs }: Part) =>
  JSON.stringify([steps.map(({ index }) => index), outputs.map(({ name }) => name)]);

/** The least count at which `fails` holds, given that it holds at `high` and not at `low`. */
async function bisect(low: number, high: number, fails: (count: number) => Promise<boolean>): Promise<void> {
  for (let [passing, failing] = [low, high]; failing - passing > 1; ) {
    const middle = (passing + failing) >> 1;
    if (await fails(middle)) failing = middle;
    else passing = middle;
  }
}

/** Offers the items without each half, then each quarter, and so on down to each one. */
async function dropChunks<Item>(read: () => Item[], fails: (rest: Item[]) => Promise<boolean>): Promise<void> {
  for (let size = read().length >> 1; size > 0; size >>= 1) {
    for (let start = 0; start < read().length; ) {
      const rest = read().toSpliced(start, size);
      if (rest.length === 0 || !(await fails(rest))) start += size;
    }
  }
}

class Search {
  readonly #passing = new Set<string>();

  constructor(
    public best: Part,
    readonly fails: (part: Part) => Promise<boolean>,
  ) {}

  async #try(part: Part): Promise<boolean> {
    const key = keyOf(part);
    if (this.#passing.has(key)) return false;
    const fails = await this.fails(part);
    if (fails) this.best = part;
    else this.#passing.add(key);
    return fails;
  }

  #tryFirst(steps: Step[], count: number): Promise<boolean> {
    return this.#try(partOf(steps.slice(0, count)));
  }

  /** Afterwards the last step is needed, so the fault ends there. */
  cutEnd(): Promise<void> {
    const { steps } = this.best;
    return bisect(0, steps.length, (count) => this.#tryFirst(steps, count));
  }

  /** Grows a part backwards from the last step, by distance and not by order, so that other branches cost nothing. */
  async cutStart(): Promise<void> {
    const { steps } = this.best;
    const nearest = [...new Set([...ancestorsOf(steps.slice(-1), steps), ...steps.toReversed()])];
    let count = 1;
    while (count < steps.length && !(await this.#tryFirst(nearest, count))) count *= 2;
    await bisect(count >> 1, Math.min(count, steps.length), (some) => this.#tryFirst(nearest, some));
  }

  dropSteps(): Promise<void> {
    return dropChunks(
      () => this.best.steps,
      (rest) => this.#try(partOf(rest)),
    );
  }

  dropOutputs(): Promise<void> {
    const withOnly = (outputs: StepResult[]): Part => {
      const ends = outputs.map(({ step }) => step);
      return { steps: ancestorsOf(ends, this.best.steps).sort((a, b) => a.index - b.index), outputs };
    };
    return dropChunks(
      () => this.best.outputs,
      (rest) => this.#try(withOnly(rest)),
    );
  }
}

/** `start` is known to fail. Each part for which `fails` holds is smaller than the one before, and the last is the answer. */
export async function shrink(start: Part, fails: (part: Part) => Promise<boolean>): Promise<void> {
  const search = new Search(start, fails);
  // A fault may be masked in one part and show in a smaller one, so a round that gained is worth another.
  for (let before: Part | undefined; before !== search.best; ) {
    before = search.best;
    await search.cutEnd();
    await search.cutStart();
    await search.dropSteps();
  }
  await search.dropOutputs();
}

/** About how many checks it takes to find two neighbours among that many steps. */
export const expectedChecks = (steps: number): number => Math.ceil(Math.log2(steps + 1)) + 6;
