// Replays the programs in tests/cases/, whose results tests/record/ took from TVM or NumPy.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { load } from "relayscope";
import { assertLoopsRan } from "./support/loops.mjs";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";

const folder = new URL("cases/", import.meta.url);

async function outputsOf({ text, inputs }, kernels) {
  const model = await load(text);
  try {
    const given = Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]));
    const trace = await model.run(given, { kernels });
    const { outputs } = trace;
    if (kernels === "loops") assertLoopsRan(model, trace);
    trace.dispose();
    // The text carries TVM's type for every line, and a shape rule that disagrees with one is a warning.
    assert.deepEqual(model.warnings, []);
    return outputs;
  } finally {
    model.dispose();
  }
}

async function checkResults(recorded, kernels) {
  const outputs = await outputsOf(recorded, kernels);
  assert.equal(outputs.length, recorded.outputs.length);
  for (const [index, expected] of recorded.outputs.entries()) {
    assertMatches(outputs[index], decodeTensor(expected), recorded, `${kernels} kernels, output ${index}`);
  }
}

function checkRefusal(recorded, kernels) {
  return assert.rejects(outputsOf(recorded, kernels), (error) => {
    assert.equal(error.name, "RelayScopeError", error.message);
    assert.notEqual(error.code, "internal", error.message);
    assert.ok(error.line > 0, `no line in: ${error.message}`);
    for (const words of recorded.error.mentions) {
      assert.ok(error.message.includes(words), `no ${words} in: ${error.message}`);
    }
    return true;
  });
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl"))) {
  describe(file, () => {
    for (const line of readFileSync(new URL(file, folder), "utf8").split("\n").filter(Boolean)) {
      const recorded = JSON.parse(line);
      test(recorded.name, async () => {
        for (const kernels of ["reference", "fast", "loops"]) {
          await (recorded.error ? checkRefusal : checkResults)(recorded, kernels);
        }
      });
    }
  });
}
