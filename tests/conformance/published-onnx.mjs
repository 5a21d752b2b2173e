// Compares published models with onnxruntime-web, each at two input shapes. They are downloaded into the build's cache.
// Usage: node tests/conformance/published-onnx.mjs
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import * as ort from "onnxruntime-web";
import { load } from "relayscope";

const REPOSITORY = "Xenova/all-MiniLM-L6-v2";
// The relative size of the difference. Where the engines round one activation to different bytes, it spreads.
const MODELS = [
  {
    file: "onnx/model.onnx",
    sha256: "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
    tolerance: 1e-4,
  },
  {
    file: "onnx/model_quantized.onnx",
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    tolerance: 5e-2,
  },
];
const SHAPES = [
  [1, 9],
  [3, 24],
];

const { RELAYSCOPE_CACHE, XDG_CACHE_HOME, HF_ENDPOINT } = process.env;
const cache = RELAYSCOPE_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "relayscope");

async function download({ file, sha256 }) {
  const path = join(cache, "models", REPOSITORY, file);
  if (existsSync(path)) return readFileSync(path);
  const response = await fetch(`${HF_ENDPOINT ?? "https://huggingface.co"}/${REPOSITORY}/resolve/main/${file}`);
  assert.ok(response.ok, `cannot download ${response.url}: ${response.status}`);
  const bytes = Buffer.from(await response.arrayBuffer());
  assert.equal(createHash("sha256").update(bytes).digest("hex"), sha256, `${file} has changed`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, bytes);
  renameSync(`${path}.${process.pid}`, path);
  return bytes;
}

/** Later sequences of a batch are padded. */
function inputsOf([batch, length]) {
  const tensor = (value) => {
    const values = BigInt64Array.from({ length: batch * length }, (_, i) =>
      BigInt(value(Math.floor(i / length), i % length)),
    );
    return new ort.Tensor("int64", values, [batch, length]);
  };
  return {
    input_ids: tensor((row, place) => (place === 0 ? 101 : 2000 + ((row * 7919 + place * 613) % 20000))),
    attention_mask: tensor((row, place) => place < length - 5 * row),
    token_type_ids: tensor(() => 0),
  };
}

function relativeDifference(actual, expected) {
  let [difference, size] = [0, 0];
  for (const [i, value] of expected.entries()) {
    difference += (actual[i] - value) ** 2;
    size += value ** 2;
  }
  return Math.sqrt(difference / size);
}

ort.env.wasm.numThreads = 1;
for (const published of MODELS) {
  const bytes = await download(published);
  const model = await load(bytes);
  const session = await ort.InferenceSession.create(bytes, { graphOptimizationLevel: "disabled" });
  assert.deepEqual(model.warnings, []);
  for (const shape of SHAPES) {
    const expected = (await session.run(inputsOf(shape))).last_hidden_state;
    const trace = await model.run(inputsOf(shape));
    const actual = trace.get("last_hidden_state");
    assert.deepEqual(actual.shape, expected.dims);
    const difference = relativeDifference(actual.data, expected.data);
    console.log(`${published.file} at [${shape}]: differs by ${difference.toExponential(1)}`);
    if (!(difference <= published.tolerance)) process.exitCode = 1;
    trace.dispose();
  }
  model.dispose();
  await session.release();
}
