// The statistics that are shown beside every item, and how far the edits moved it.

import { RelayScopeError, type SceneRun } from "relayscope";
import type { Item } from "../panels.js";
import type { Summary } from "../protocol.js";

const sliceMilliseconds = 8;

function summarise({ trace, original }: SceneRun, { name, readable }: Item): Summary {
  const summary: Summary = {};
  if (!readable) return summary;
  try {
    const { histogram: _, ...stats } = trace.stats(name);
    summary.stats = stats;
    if (original) summary.change = trace.largestDifference(original, name);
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
