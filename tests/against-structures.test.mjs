// Another engine, and cuts for it, on models that are more than a chain: functions, branches, Identity layers and quantisers.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ort from "onnxruntime-web";
import { compareAgainst, load, onnxruntimeEngine, reduce } from "relayscope";
import { faultyOnnxruntime } from "./support/faulty-engine.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";
import { namesOf, opsOf } from "./support/written-onnx.mjs";

const sound = onnxruntimeEngine(ort);
const writes =
  (op) =>
  ({ model }) =>
    opsOf(model.toOnnx()).includes(op);

test("a model's functions are exposed and cut at their calls", async () => {
  const body = [onnxNode("Sin", ["p"], ["q"]), onnxNode("Exp", ["q"], ["r"])];
  const functions = ["F", "G"].map((name) => ({ name, inputs: ["p"], outputs: ["q", "r"], nodes: body }));
  const nodes = [
    onnxNode("F", ["x"], ["a", "b"], { name: "f", domain: "local" }),
    onnxNode("G", ["a"], ["c", "d"], { name: "g", domain: "local" }),
    onnxNode("Add", ["b", "d"], ["y"]),
  ];
  const model = await load(onnxModel({ functions, nodes, inputs: { x: [8] }, outputs: ["y"] }));
  assert.deepEqual(opsOf(model.slice({ from: "a", to: "d" }).toOnnx()), ["G"]);
  const result = await reduce(model, {}, writes("G"), { fill: 0 });
  assert.deepEqual([result.layers, result.before, opsOf(result.model.toOnnx())], [["g"], 3, ["G"]]);
});

test("a check may fail on a layer that only passes a tensor on", async () => {
  const nodes = [
    onnxNode("Exp", ["x"], ["a"]),
    onnxNode("Cast", ["a"], ["b"], { to: 1 }),
    onnxNode("Tanh", ["b"], ["c"]),
    onnxNode("Identity", ["c"], ["y"]),
  ];
  const model = await load(onnxModel({ nodes, inputs: { x: [8] }, outputs: ["y"] }));
  for (const [op, layers, ops] of [
    ["Cast", ["b"], ["Cast"]],
    ["Identity", ["y"], ["Identity"]],
    ["Tanh", ["b", "c"], ["Cast", "Tanh"]],
  ]) {
    const result = await reduce(model, {}, writes(op), { fill: 0 });
    assert.deepEqual([result.layers, opsOf(result.model.toOnnx())], [layers, ops]);
  }
});

test("a layer that only a branch reads is written as it came, or else within the branch", async () => {
  const branch = (op, other) => onnxGraph({ nodes: [onnxNode(op, ["e", other], [op])], outputs: [op] });
  const nodes = [
    onnxNode("Exp", ["x"], ["e"]),
    onnxNode("CastLike", ["three", "x"], ["cast"]),
    onnxNode("Identity", ["cast"], ["k"]),
    onnxNode("If", ["which"], ["i"], { then_branch: branch("Add", "k"), else_branch: branch("Mul", "e") }),
    onnxNode("Neg", ["i"], ["y"]),
  ];
  const weights = { three: { dtype: "int32", shape: [], data: Int32Array.of(3) } };
  const inputs = { x: [4], which: { dtype: "bool", shape: [] } };
  const model = await load(onnxModel({ nodes, weights, inputs, outputs: ["y"] }));
  assert.deepEqual(opsOf(model.withOutputs(["e"]).toOnnx()), ["Exp", "CastLike", "Identity", "If", "Neg"]);
  for (const memory of [undefined, 0]) {
    const result = await compareAgainst(model, { which: true }, sound, { fill: 0, memory });
    assert.deepEqual([result.status, namesOf(result.rows)], ["agrees", ["e", "cast", "i", "y"]]);
  }
});

test("a fault of a fusion is found where rounding could explain all of the outputs' error", async () => {
  // A sine of a large multiple leaves nothing of the digits that two sound engines share.
  const ops = ["Tanh", "Mul", "Tanh", ...Array.from({ length: 12 }, (_, index) => (index % 2 ? "Sin" : "Mul"))];
  const nodes = ops.map((op, index) => {
    const operands = [index === 0 ? "x" : `t${index - 1}`, ...(op === "Mul" ? [index === 1 ? "two" : "gain"] : [])];
    return onnxNode(op, operands, [`t${index}`], { name: `n${index}` });
  });
  const weights = { two: { shape: [], data: [2] }, gain: { shape: [], data: [100] } };
  const model = await load(onnxModel({ nodes, weights, inputs: { x: [256] }, outputs: ["t14"] }));
  const healthy = await compareAgainst(model, {}, sound, { fill: 0 });
  assert.deepEqual([healthy.status, healthy.outputs[0].verdict], ["agrees", "inherited"]);
  const engine = onnxruntimeEngine(faultyOnnxruntime({ wrong: "n1", fusedWith: "n0" }));
  const result = await compareAgainst(model, {}, engine, { fill: 0 });
  assert.deepEqual(
    [result.status, result.outputs[0].verdict, result.hidden?.layers],
    ["differs", "inherited", ["n0", "n1"]],
  );
  const { layers, difference } = await reduce(model, {}, engine, { fill: 0 });
  assert.deepEqual(layers, ["n0", "n1"]);
  assert.ok(difference > 0.5 && difference <= 1.5, `${difference}`);
});
