// Writes a mixed model, loads it again, and measures it on all the inputs.

import { joinBytes } from "../bytes.js";
import { load } from "../load.js";
import type { Model } from "../model.js";
import type { Judge } from "./judge.js";
import type { Mixer } from "./mixer.js";
import type { PrecisionOutcome } from "./types.js";
import { using, type Work } from "./work.js";

export interface Measured extends Pick<PrecisionOutcome, "error" | "meanError" | "worst" | "nonFinite" | "topClass"> {
  /** For each input. */
  errors: number[];
}

function loadWritten(mixer: Mixer, keep: string[]): Promise<Model> {
  const { "mixed.onnx": main, ...others } = mixer.files(keep, "mixed.onnx");
  const external = Object.entries(others).map(([name, parts]) => [name, new Blob([...parts])]);
  return load(joinBytes([...main]), { externalData: Object.fromEntries(external) });
}

export async function measureWritten(judge: Judge, mixer: Mixer, keep: string[], work: Work): Promise<Measured> {
  await work.begin("checking", judge.samples.count);
  return using(loadWritten(mixer, keep), async (written) => {
    const errors: number[] = [];
    const topClass = { changed: 0, total: 0 };
    let worst = { error: -1, index: 0, output: 0 };
    for (const index of judge.indices) {
      const { error, output, changed, predictions } = await judge.score(written, await judge.caseAt(index, work), work);
      errors.push(error);
      topClass.changed += changed;
      topClass.total += predictions;
      if (error > worst.error) worst = { error, index, output };
      await work.advance();
    }
    return {
      errors,
      error: worst.error,
      meanError: errors.reduce((sum, error) => sum + error, 0) / errors.length,
      worst: { input: judge.nameOf(worst.index), output: judge.outputNames[worst.output] },
      nonFinite: errors.filter((error) => error === Infinity).length,
      topClass: topClass.total > 0 ? topClass : null,
    };
  });
}
