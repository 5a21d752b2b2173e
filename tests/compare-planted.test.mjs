// Faults planted in float, float16, QDQ and dynamically quantised networks must be traced to their layers, and the sound
// networks must raise no alarm. tests/conformance/planted-faults.mjs tries more seeds, and shows a single case.
import assert from "node:assert/strict";
import { test } from "node:test";
import { casesOf, judge, SEEDS_IN_A_ROUND, subjectOf } from "./support/planted/trials.mjs";

const KINDS = {
  float32: ["sound", "weight", "scale", "layout"],
  float16: ["sound", "weight", "scale", "layout", "overflow"],
  qdq: ["sound", "weight", "scale", "zero-point", "layout", "overflow"],
  dynamic: ["sound", "weight", "scale", "zero-point", "layout", "overflow"],
};

for (let seed = 0; seed < 2 * SEEDS_IN_A_ROUND; seed++) {
  const { network, form } = subjectOf(seed);
  test(`each fault in a ${form} ${network} network is traced to its layer (seed ${seed})`, async () => {
    const kinds = new Set();
    const mistakes = [];
    for await (const trial of casesOf(seed)) {
      const { mistake } = await judge(trial);
      if (mistake) mistakes.push(`${trial.name}: ${mistake}; ${trial.what}`);
      kinds.add(trial.kind);
    }
    assert.deepEqual(mistakes, []);
    assert.deepEqual([...kinds], KINDS[form]);
  });
}
