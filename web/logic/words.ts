// Messages as the page shows them.
import type { Progress, RunResult } from "../protocol.js";
import { countOf } from "./numbers.js";

/** The library's messages are clauses. */
export function sentence(message: string): string {
  return message
    .replace(/^(the|this|these|a|files|rounding|converted) /, (word) => word[0].toUpperCase() + word.slice(1))
    .replace(/\.?$/, ".");
}

export function activityText(progress: Progress | undefined): string {
  return progress ? `Running node ${progress.done + 1} of ${progress.total}` : "Running…";
}

export const workText = ({ counts }: Pick<RunResult, "counts">, noun: "node" | "layer") => countOf(counts[noun], noun);
