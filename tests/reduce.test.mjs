// Shrinking a model while a check fails. The cost is counted in checks.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ort from "onnxruntime-web";
import { load, loadFile, memoryUsage, onnxruntimeEngine, reduce } from "relayscope";
import { faultyOnnxruntime, network } from "./support/faulty-engine.mjs";
import { modelPath } from "./support/files.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const faulty = (fault) => onnxruntimeEngine(faultyOnnxruntime(fault));
const names = (items) => items.map(({ name }) => name);
const residual = await load(network(12, { skips: true }));
const reduced = (check, options) => reduce(residual, {}, check, { fill: 0, ...options });

/** It looks at the candidate's model, and not at what the search says of it. */
const holdsAll =
  (wanted) =>
  ({ model }) =>
    wanted.every((name) => names(model.layers).includes(name));
const fuses = (first, second) => (candidate) =>
  holdsAll([`n${first}`, `n${second}`])(candidate) && !names(candidate.model.outputs).includes(`t${first}`);

for (const skips of [false, true]) {
  test(`two neighbours among 500 layers ${skips ? "with skips" : "in a chain"} take under two dozen checks`, async () => {
    const model = await load(network(500, { skips }));
    const pairs = [0, 498, ...[1, 2, 3, 4, 5, 6].map((seed) => (seed * 7919) % 499)].map((first) => [first, first + 1]);
    for (const [first, second] of [...pairs, ...(skips ? [[203, 207]] : [])]) {
      let checks = 0;
      const check = (candidate) => ++checks > 0 && fuses(first, second)(candidate);
      const result = await reduce(model, {}, check, { fill: 0 });
      assert.deepEqual(names(result.model.layers), [`n${first}`, `n${second}`]);
      assert.deepEqual([result.checks, result.before, result.failsEverywhere], [checks, 500, false]);
      assert.ok(checks < 24, `${checks} checks for n${first}`);
    }
  });
}

test("layers that lie far apart are found without those between them", async () => {
  const wanted = ["n17", "n120", "n171"];
  const result = await reduce(await load(network(200, { skips: true })), {}, holdsAll(wanted), { fill: 0 });
  assert.deepEqual(result.layers, wanted);
  assert.ok(result.checks < 100, `${result.checks} checks`);
});

test("a wrong layer is cut out with the tensors that reached it", async () => {
  const sizes = [];
  const result = await reduced(faulty({ wrong: "n7" }), { onSmaller: ({ layers }) => sizes.push(layers.length) });
  const trace = await residual.run({}, { fill: 0 });
  assert.deepEqual(result.layers, ["n7"]);
  assert.deepEqual(result.inputs, trace.toRecord(["t6", "t3"]));
  assert.deepEqual(result.expected, [trace.get("n7")]);
  assert.match(result.failure, /t7 differs by/);
  assert.deepEqual([sizes[0], sizes.at(-1), sizes], [12, 1, [...new Set(sizes)].sort((a, b) => b - a)]);
});

test("a fault that vanishes on exposure is reduced to the layers that are fused", async () => {
  const result = await reduced(faulty({ wrong: "n9", fusedWith: "n8" }));
  assert.deepEqual([result.layers, names(result.model.outputs)], [["n8", "n9"], ["t9"]]);
});

test("a fault that does not reach the outputs is still found", async () => {
  // Each Tanh and Mul draws the values nearer to one fixed point.
  const result = await reduce(await load(network(100)), {}, faulty({ wrong: "n2" }), { fill: 0 });
  assert.deepEqual(result.layers, ["n2"]);
});

test("the search keeps to the way in which the whole model fails", async () => {
  const [early, late] = [
    { wrong: "n2", throws: "another error" },
    { wrong: "n8", throws: "bad node at 0x1f" },
  ].map(faulty);
  const run = async (job) => {
    await late.run(job);
    await early.run(job);
    return faulty({ wrong: "n0" }).run(job);
  };
  const result = await reduced({ ...late, run });
  assert.deepEqual([result.layers, result.failure], [["n8"], "bad node at 0x1f"]);
});

test("other outputs and side branches are dropped, and constant layers stay with their readers", async () => {
  const nodes = [
    onnxNode("Neg", ["w"], ["constant"]),
    onnxNode("Exp", ["x"], ["side"]),
    onnxNode("Add", ["x", "constant"], ["sum"]),
    onnxNode("Split", ["sum"], ["left", "right"], { name: "split", num_outputs: 2 }),
    onnxNode("Identity", ["right"], ["same"]),
    onnxNode("Abs", ["same"], ["y"]),
  ];
  const weights = { w: { shape: [4], data: [1, 2, 3, 4] } };
  const model = await load(onnxModel({ nodes, weights, inputs: { x: [4] }, outputs: ["side", "sum", "left", "y"] }));
  const result = await reduce(model, { x: [1, 1, 1, 1] }, holdsAll(["sum", "y", "split"]));
  assert.deepEqual([result.layers, names(result.model.inputs)], [["sum", "split", "same", "y"], ["x"]]);
  assert.deepEqual(
    result.expected.map(({ data }) => [...data]),
    [[2, 3]],
  );
});

test("Relay text is reduced to a line, which can be written as ONNX", async () => {
  const model = await loadFile(modelPath("net.relay"));
  const pools = async ({ model }) => (await load(model.toOnnx())).layers.some(({ op }) => op === "MaxPool");
  const result = await reduce(model, {}, pools, { fill: 0 });
  assert.deepEqual([result.layers, Object.keys(result.inputs)], [["%9"], ["8"]]);
});

test("a check that passes on the whole is an error, and one that fails on anything is noticed", async () => {
  await assert.rejects(
    reduced(() => false),
    /nothing to reduce/,
  );
  await assert.rejects(reduced(onnxruntimeEngine(ort)), /nothing to reduce: onnxruntime-web .* agrees/);
  await assert.rejects(
    reduced(() => {}),
    /true or false/,
  );
  assert.equal((await reduced(() => true)).failsEverywhere, true);
});

test("maxChecks and a signal end the search, and nothing is left behind", async () => {
  const before = memoryUsage();
  const result = await reduced(holdsAll(["n3"]), { maxChecks: 2 });
  assert.deepEqual([result.checks, result.isFinished, result.layers.length], [2, false, 6]);
  result.model.dispose();
  const controller = new AbortController();
  const onProgress = ({ checks }) => checks === 2 && controller.abort();
  await assert.rejects(reduced(holdsAll(["n3"]), { signal: controller.signal, onProgress }), { code: "cancelled" });
  assert.ok(memoryUsage().models <= before.models && memoryUsage().traces <= before.traces);
});
