// The statistics that are shown beside every item, and how far the edits moved it.

import { RelayScopeError, type SceneRun, type Value } from "relayscope";
import { elementsOf } from "../../common/basics.js";
import type { Item } from "../panels.js";
import type { Summary } from "../protocol.js";

const sliceMilliseconds = 8;

function arraysOf(value: Value): ArrayLike<number | bigint>[] {
  return Array.isArray(value) ? value.flatMap(arraysOf) : [elementsOf(value)];
}

/** Infinite where a NaN came or went, or the size changed. */
export function largestDifference(before: Value, after: Value): number {
  const [olds, news] = [arraysOf(before), arraysOf(after)];
  if (olds.length !== news.length || olds.some((old, i) => old.length !== news[i].length)) return Infinity;
  let largest = 0;
  for (const [field, old] of olds.entries()) {
    const changed = news[field];
    for (let i = 0; i < old.length; i++) {
      if (old[i] === changed[i] || Object.is(old[i], changed[i])) continue;
      // Both are bigints or neither is, and bigints subtract exactly.
      const difference = Math.abs(Number((old[i] as number) - (changed[i] as number)));
      largest = Math.max(largest, Number.isNaN(difference) ? Infinity : difference);
    }
  }
  return largest;
}

function summarise({ trace, original }: SceneRun, { name, readable }: Item): Summary {
  const summary: Summary = {};
  if (!readable) return summary;
  try {
    const { histogram: _, ...stats } = trace.stats(name);
    summary.stats = stats;
    if (original) summary.change = largestDifference(original.get<Value>(name), trace.get<Value>(name));
  } catch (error) {
    // A function has no statistics, and a branch that only the edited run took has no earlier value.
    if (!(error instanceof RelayScopeError)) throw error;
  }
  return summary;
}

/** At least one, if any are left. */
export function summariseSome(run: SceneRun, items: Item[], from: number): Summary[] {
  const end = performance.now() + sliceMilliseconds;
  const summaries: Summary[] = [];
  for (let i = from; i < items.length; i++) {
    summaries.push(summarise(run, items[i]));
    if (performance.now() > end) break;
  }
  return summaries;
}
