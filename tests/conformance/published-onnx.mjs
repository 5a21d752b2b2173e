// Compares published models with onnxruntime-web, each at two input shapes. They are downloaded into the build's cache.
// Usage: node tests/conformance/published-onnx.mjs
import assert from "node:assert/strict";
import * as ort from "onnxruntime-web";
import { load } from "relayscope";
import { download } from "../support/download.mjs";
import { withOutputs } from "../support/protobuf.mjs";

const REPOSITORY = "Xenova/all-MiniLM-L6-v2";
// Tolerances bound the norm of the difference, relative to that of the result. Sooner or later two engines round some
// activation to different bytes, and each later quantisation magnifies that. So the strict comparison sets every
// quantised activation to onnxruntime's, and checks ours against it.
const STRICT_TOLERANCE = 1e-4;
const MODELS = [
  {
    file: "onnx/model.onnx",
    sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    tolerance: 1e-4,
  },
  {
    file: "onnx/model_quantized.onnx",
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    tolerance: 0.15,
  },
];
// Batches of token ids, padded with zeros.
const BATCHES = [
  [[101, 2023, 2003, 2019, 2742, 6251, 102]],
  [
    [101, 1996, 4248, 2829, 4419, 14523, 2058, 1996, 13971, 3899, 1012, 102],
    [101, 2169, 6251, 2003, 4991, 102, 0, 0, 0, 0, 0, 0],
  ],
];

function inputsOf(batch) {
  const tensor = (value) =>
    new ort.Tensor("int64", BigInt64Array.from(batch.flat().map(value), BigInt), [batch.length, batch[0].length]);
  return { input_ids: tensor((id) => id), attention_mask: tensor((id) => id > 0), token_type_ids: tensor(() => 0) };
}

function relativeDifference(actual, expected) {
  let [difference, size] = [0, 0];
  for (const [i, value] of expected.entries()) {
    difference += (actual[i] - value) ** 2;
    size += value ** 2;
  }
  return Math.sqrt(difference / size);
}

/** The name of each quantised activation, with that of the node which makes it. */
function quantizedActivations(model) {
  return model.nodes
    .filter((node) => node.op === "onnx.dynamic_quantize")
    .map((node) => [node.aliases[0].replace(/_QuantizeLinear$/, "_quantized"), node.name]);
}

function checkResult(label, trace, expected, tolerance) {
  const actual = trace.get("last_hidden_state");
  assert.deepEqual(actual.shape, expected.dims);
  const difference = relativeDifference(actual.data, expected.data);
  console.log(`${label}, shape [${actual.shape}]: differs by ${difference.toExponential(1)}`);
  assert.ok(difference <= tolerance, `the tolerance is ${tolerance}`);
}

function checkBytes(name, actual, expected) {
  const steps = Array.from(expected, (byte, i) => Math.abs(byte - actual[i])).filter((step) => step !== 0);
  assert.ok(steps.every((step) => step === 1) && steps.length < expected.length / 500, `${name} is off by ${steps}`);
}

ort.env.wasm.numThreads = 1;
for (const published of MODELS) {
  const bytes = await download(REPOSITORY, published);
  const model = await load(bytes);
  assert.deepEqual(model.warnings, []);
  const activations = quantizedActivations(model);
  const session = await ort.InferenceSession.create(
    withOutputs(
      bytes,
      activations.map(([name]) => name),
    ),
  );
  for (const inputs of BATCHES.map(inputsOf)) {
    const expected = await session.run(inputs);
    checkResult(published.file, await model.run(inputs), expected.last_hidden_state, published.tolerance);
    if (activations.length === 0) continue;
    const trace = await model.run(inputs, {
      set: Object.fromEntries(activations.map(([name]) => [name, expected[name]])),
    });
    for (const [name, node] of activations) checkBytes(name, trace.get(node)[0].data, expected[name].data);
    checkResult(`${published.file} on the same bytes`, trace, expected.last_hidden_state, STRICT_TOLERANCE);
  }
  model.dispose();
  await session.release();
}
