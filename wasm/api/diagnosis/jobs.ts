// Carries out an analysis: at once, or in slices of time if the caller wants to watch or cancel it.

import { checkFlag, checkOptions } from "../checks.js";
import type { Engine } from "../engine.js";
import type { Outcome } from "../native.js";
import { type Controls, checkControls, inSlices } from "../slices.js";
import type { NativeJob } from "./native.js";
import type { DiagnosisOptions } from "./types.js";

/** Checks the options of `call`, which takes `others` beside those of every analysis. */
export function wantsNodes<T extends DiagnosisOptions>(
  options: T & Controls,
  call: string,
  others: (keyof T & string)[] = [],
): boolean {
  checkOptions(options, [...others, "nodes", "signal", "onProgress"], call);
  checkControls(options);
  return checkFlag(options.nodes ?? false, "nodes");
}

/** `begin` checks the arguments too, so that a call that gives a promise fails only by rejecting it. */
export function analyse<Found, Answer>(
  engine: Engine,
  controls: Controls,
  begin: () => Outcome<NativeJob<Found>>,
  answer: (found: Found) => Answer,
): Answer | Promise<Answer> {
  const slowly = async () => {
    const job = engine.take(begin());
    try {
      const advance = (milliseconds: number) => engine.take(job.advance(milliseconds));
      await inSlices("analysis", advance, () => engine.take(job.progress()), controls);
      return answer(engine.take(job.result()));
    } finally {
      job.delete();
    }
  };
  if (controls?.signal !== undefined || controls?.onProgress !== undefined) return slowly();
  return engine.holding((hold) => {
    const job = hold(engine.take(begin()));
    engine.take(job.advance(Number.POSITIVE_INFINITY));
    return answer(engine.take(job.result()));
  });
}
