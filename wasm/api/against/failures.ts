// How a model fails on another engine, so that a search can keep to one failure.

import { outputSentences } from "../compare/summary.js";
import { messageOf } from "../errors.js";
import type { Specimen } from "./subject.js";
import { isUnfitPart, type Judging, tryUntouched } from "./trial.js";
import type { OtherEngine } from "./types.js";

export interface Failure {
  /** The same for two models that fail in the same way. */
  kind: string;
  message: string;
  /** The largest difference of an element, where the engine's numbers disagree. */
  difference?: number;
}

export const DISAGREEMENT = "disagreement";

export async function failureOf(engine: OtherEngine, specimen: Specimen, judging: Judging): Promise<Failure | null> {
  const outcome = await tryUntouched(engine, specimen, judging);
  if ("error" in outcome) {
    const message = messageOf(outcome.error).trim();
    // Numbers are addresses, sizes and places in the file, which change as it is cut.
    return { kind: `error: ${message.split("\n")[0].replace(/0x[\da-f]+|\d+/gi, "#")}`, message };
  }
  if (outcome.first === null) return null;
  const differences = outcome.outputs.flatMap(({ ok, maxAbs }) => (ok || !Number.isFinite(maxAbs) ? [] : [maxAbs]));
  const difference = differences.reduce((a, b) => Math.max(a, b), 0) || undefined;
  return { kind: DISAGREEMENT, message: outputSentences(outcome).join(" "), difference };
}

/** `null` unless the part fails in that way. */
export async function sameFailureOf(kind: string, ...trial: Parameters<typeof failureOf>): Promise<Failure | null> {
  const failure = await failureOf(...trial).catch((error) => (isUnfitPart(error) ? null : Promise.reject(error)));
  return failure?.kind === kind ? failure : null;
}
