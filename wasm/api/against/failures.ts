// How a model fails on another engine, so that a search can keep to one failure.

import { outputSentences } from "../compare/summary.js";
import type { Comparison } from "../compare/types.js";
import { messageOf } from "../errors.js";
import type { Refusal } from "./trial.js";

export interface Failure {
  /** The same for two models that fail in the same way. */
  kind: string;
  message: string;
}

export const DISAGREEMENT = "disagreement";

export function failureOf(outcome: Comparison | Refusal): Failure | null {
  if ("error" in outcome) {
    const message = messageOf(outcome.error).trim();
    // Numbers are addresses, sizes and places in the file, which change as it is cut.
    return { kind: `error: ${message.split("\n")[0].replace(/0x[\da-f]+|\d+/gi, "#")}`, message };
  }
  return outcome.first === null ? null : { kind: DISAGREEMENT, message: outputSentences(outcome).join(" ") };
}
