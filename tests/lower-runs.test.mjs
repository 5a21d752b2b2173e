// Lowering a model whose extents are open, with the shapes of a run.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load, writeTensor } from "relayscope";
import { jsonOf, succeeds } from "./support/command.mjs";
import { scratchFile } from "./support/files.mjs";
import { floats, program } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const ones = (...shape) => floats(shape, new Array(shape.reduce((a, b) => a * b)).fill(1));
const shapesOut = (kernels) => kernels.map(({ outputs, note }) => note ?? outputs[0].shape);

const network = onnxModel({
  inputs: { x: ["batch", 4] },
  weights: { w: ones(4, 6) },
  outputs: ["out"],
  nodes: [onnxNode("MatMul", ["x", "w"], ["y"]), onnxNode("Relu", ["y"], ["z"]), onnxNode("Softmax", ["z"], ["out"])],
});

test("a fused model with an open batch is lowered for each run, whatever that kept", async () => {
  const fused = (await load(network)).apply("FuseOps");
  assert.match(fused.lower().at(-1).note, /Pin the shapes of the model's inputs, or run it/);
  for (const [batch, keep] of [[3], [5, []]]) {
    const kernels = (await fused.run({ x: ones(batch, 4) }, { keep })).lower();
    assert.deepEqual(shapesOut(kernels).at(-1), [batch, 6]);
    assert.deepEqual(kernels, fused.withShapes({ x: [batch, 4] }).lower());
  }
});

test("extents that follow from values, or from a tensor that was set, are the run's", async () => {
  const lines = ["%0 = argwhere(%x)", "%1 = negative(%0)", "%2 = dyn.reshape(%x, %to)", "%3 = exp(%2)", "(%1, %3)"];
  const model = await program({ x: "Tensor[(?), float32]", to: "Tensor[(2), int64]" }, lines);
  const inputs = { x: [1, 0, 2, 3, 0, 4], to: [3, 2] };
  const [search, ...rest] = shapesOut((await model.run(inputs, { keep: [] })).lower());
  assert.match(search, /depends on values/);
  assert.deepEqual(rest.map(String), ["4,1", "3,2", "3,2"]);
  assert.deepEqual(shapesOut((await model.run(inputs, { set: { "%2": ones(7, 1) } })).lower()).at(-1), [7, 1]);
  assert.match((await model.run(inputs, { until: ["%1"] })).lower().at(-1).note, /The run did not come to/);
});

test("a kernel in a loop has the shapes of its last round", async () => {
  const model = await load(`def @main(%x: Tensor[(?), float32]) {
    let %loop = fn (%i: int32, %a: Tensor[(?), float32]) -> Tensor[(?), float32] {
      if (less(%i, 3)) { %0 = exp(%a); %1 = (%0, %x); %loop(add(%i, 1), concatenate(%1)) } else { %a }
    };
    %loop(0, %x)
  }`);
  const kernels = (await model.run({ x: [1, 2] })).lower();
  assert.deepEqual(shapesOut(kernels.filter(({ name }) => /exp|concat/.test(name))), [[6], [8]]);
});

test("the command takes the shapes of its inputs, and without any says how to give them", (context) => {
  const args = ["lower", scratchFile(context, "open.onnx", network), "--opt-level", "3"];
  const input = scratchFile(context, "x.npy", writeTensor(ones(3, 4)));
  const { kernels, warnings } = jsonOf([...args, "--input", input]);
  assert.deepEqual([shapesOut(kernels).at(-1), warnings], [[3, 6], []]);
  assert.match(succeeds(args).stderr, /not lowered: .* --shape pins them, and --input or --fill/);
});
