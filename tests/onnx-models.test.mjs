// Replays the models in tests/fixtures/onnx/, whose results tests/onnx/record.py took from onnxruntime.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { load } from "relayscope";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";

const folder = new URL("fixtures/onnx/", import.meta.url);

async function checkRuns(model, recorded, kernels, route) {
  for (const [index, { inputs, outputs }] of recorded.runs.entries()) {
    const given = Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]));
    const trace = await model.run(given, { kernels });
    assert.equal(trace.outputs.length, Object.keys(outputs).length);
    for (const [position, [name, expected]] of Object.entries(outputs).entries()) {
      const label = `${route}, ${kernels} kernels, run ${index}, ${name}`;
      assertMatches(trace.outputs[position], decodeTensor(expected), recorded, label);
      if (route === "imported") assertMatches(trace.get(name), decodeTensor(expected), recorded, label);
    }
    trace.dispose();
  }
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl"))) {
  describe(file, () => {
    for (const line of readFileSync(new URL(file, folder), "utf8").trim().split("\n")) {
      const recorded = JSON.parse(line);
      test(recorded.name, async () => {
        const model = await load(Buffer.from(recorded.model, "base64"));
        assert.deepEqual(model.warnings, []);
        await checkRuns(model, recorded, "fast", "imported");
        await checkRuns(model, recorded, "reference", "imported");
        const reread = await load(model.toText({ metadata: true }), { params: model.params });
        await checkRuns(reread, recorded, "fast", "printed and read back");
        model.dispose();
        reread.dispose();
      });
    }
  });
}
