// Mends the float16 overflow of t5-small's encoder, improves ResNet-18 in int8, and runs both results on onnxruntime-web.
// The weights are downloaded into the build's cache.
// Usage: node tests/conformance/precision.mjs
import assert from "node:assert/strict";
import { choosePrecision, load } from "relayscope";
import { runInOnnxruntime } from "../support/onnxruntime.mjs";
import { noise, relativeError, writtenBy } from "../support/precision.mjs";
import { resnet18, t5Encoder } from "../support/published-networks.mjs";

// "translate English to German: The house is wonderful.", and two more of that length.
const SENTENCES = [
  [13959, 1566, 12, 2968, 10, 37, 629, 19, 1627, 5, 1],
  [13959, 1566, 12, 2379, 10, 571, 625, 33, 25, 58, 1],
  [3, 12600, 7142, 10, 37, 503, 19, 15539, 168, 5, 1],
];
const SIDE = 128;

/** Noise in patches of many sizes, which is nearer to a photograph than noise in each pixel. */
function picture(seed) {
  const patches = [64, 32, 16, 8, 4, 2].map((size) => [size, noise([3, SIDE / size, SIDE / size], seed * 100 + size)]);
  const data = Float32Array.from({ length: 3 * SIDE * SIDE }, (_, i) => {
    const [row, column] = [Math.floor(i / SIDE), i % SIDE];
    const at = (size) => Math.floor(row / size) * (SIDE / size) + Math.floor(column / size);
    return patches.reduce((sum, [size, patch]) => sum + patch.data[at(size)] * Math.sqrt(size / 64), 0);
  });
  return { input: { dtype: "float32", shape: [1, 3, SIDE, SIDE], data } };
}

/** The worst error of a written model against the float32 one, with both run by onnxruntime. */
async function errorOnOnnxruntime(written, inputs, expected) {
  const results = await runInOnnxruntime(written, inputs);
  return Math.max(
    ...results.flatMap((result, i) =>
      Object.keys(result).map((name) => relativeError(result[name], expected[i][name])),
    ),
  );
}

async function checkT5() {
  const bytes = await t5Encoder(SENTENCES[0].length);
  const inputs = SENTENCES.map((ids) => ({
    input_ids: { dtype: "int64", shape: [1, ids.length], data: BigInt64Array.from(ids, BigInt) },
  }));
  const model = await load(bytes);
  const study = await choosePrecision(model, inputs, { to: "float16" });
  const { report } = study;
  console.log(`t5-small: ${report.summary}`);
  assert.equal(report.status, "mended");
  assert.ok(report.before > 0.5 && report.outcomes.after.share < 0.1);

  const inner = report.layers.map(({ name }) => `${name}:0`).filter((name) => name !== model.outputs[0].name);
  const expected = await runInOnnxruntime(bytes, inputs, { inner });
  const overflows = (name) => expected.some((run) => run[`${name}:0`].data.some((value) => Math.abs(value) >= 65520));
  for (const { name, overflow } of report.layers) assert.equal(overflow > 0, overflows(name), name);
  assert.ok(overflows("final_layer_norm/Pow") && report.keep.includes("final_layer_norm/Pow"));
  const error = await errorOnOnnxruntime(writtenBy(study), inputs, expected);
  console.log(`  on onnxruntime the written model is off by ${error.toExponential(1)}`);
  assert.ok(error <= report.tolerance);
  study.dispose();
  model.dispose();
}

async function checkResNet() {
  const bytes = await resnet18(SIDE);
  const inputs = [0, 1, 2, 3].map(picture);
  const expected = await runInOnnxruntime(bytes, inputs);
  const model = await load(bytes);
  const quantized = await choosePrecision(model, inputs, { to: "int8", tolerance: 1 });
  const other = await load(writtenBy(quantized));
  const tolerance = 0.75 * quantized.report.before;
  for (const target of [{ to: "int8" }, { other }]) {
    const study = await choosePrecision(model, inputs, { ...target, tolerance });
    const { report } = study;
    console.log(`ResNet-18 by ${Object.keys(target)}: ${report.summary}`);
    assert.equal(report.status, "mended");
    assert.ok(report.keep.length < model.layers.length / 3);
    for (const { keep, error } of Object.values(report.outcomes)) {
      // Sooner or later two engines round some value to different bytes, so they agree in the size of the error only.
      const theirs = await errorOnOnnxruntime(writtenBy(study, keep), inputs, expected);
      console.log(
        `  with ${keep.length} kept: ${error.toExponential(2)}, and on onnxruntime ${theirs.toExponential(2)}`,
      );
      assert.ok(Math.abs(theirs / error - 1) < 0.25);
    }
    study.dispose();
  }
}

await checkT5();
await checkResNet();
