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
}

export const DISAGREEMENT = "disagreement";

export async function failureOf(engine: OtherEngine, specimen: Specimen, judging: Judging): Promise<Failure | null> {
  const outcome = await tryUntouched(engine, specimen, judging);
  if ("error" in outcome) {
    const message = messageOf(outcome.error).trim();
    // Numbers are addresses, sizes and places in the file, which change as it is cut.
    return { kind: `error: ${message.split("\n")[0].replace(/0x[\da-f]+|\d+/gi, "#")}`, message };
  }
  return outcome.first === null ? null : { kind: DISAGREEMENT, message: outputSentences(outcome).join(" ") };
}

/** The message, if the part fails in that way. */
export async function sameFailureOf(kind: string, ...trial: Parameters<typeof failureOf>): Promise<string | null> {
  const failure = await failureOf(...trial).catch((error) => (isUnfitPart(error) ? null : Promise.reject(error)));
  return failure?.kind === kind ? failure.message : null;
}
