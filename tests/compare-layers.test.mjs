// Comparisons of ONNX models, whose layers may each be several nodes.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { compare, loadFile, readCompared } from "relayscope";
import { modelPath, root } from "./support/files.mjs";
import { floats } from "./support/programs.mjs";

const open = (name) => loadFile(join(root, "tests/fixtures/onnx", `${name}.onnx`));
const blamedBy = ({ rows }) => rows.filter(({ ok }) => !ok).map(({ name }) => name);

function spoiled(tensor, index = 1) {
  const data = tensor.data.slice();
  data[index] += 1;
  return { ...tensor, data };
}

// They compute the same by other operators, and share no name but their inputs'.
const separate = await open("separate");
const joined = await open("joined");
const trace = await separate.run({}, { fill: 1 });
const inputs = trace.toRecord(["x", "w", "b", "gain"]);

const small = await loadFile(modelPath("conv-relu-pool.onnx"));
const smallTrace = await small.run({}, { fill: 0 });
const smallFaulty = await small.run({ "0.weight": spoiled(small.params["0.weight"]) }, { fill: 0 });

test("each layer has one row, with its own name and operator", async () => {
  const result = await compare(trace, await separate.run(inputs));
  assert.deepEqual(
    result.rows.map(({ name, op, covers }) => [name, op, covers]),
    separate.layers.map(({ name, op }) => [name, op, [name]]),
  );
  assert.match(result.summary, /No difference; 7 of 7 layers were compared\.$/);
  assert.deepEqual(result.unmatched, []);
});

test("the nodes are compared on request", async () => {
  const { rows, layers, summary } = await compare(smallTrace, smallFaulty, { nodes: true });
  assert.deepEqual([rows.map(({ name }) => name), layers], [small.nodes.map(({ name }) => name), null]);
  assert.match(summary, /First difference at %0 \(nn.conv2d\): .*; 4 of 4 nodes were compared/);
  await assert.rejects(compare(smallTrace, smallFaulty, { nodes: "yes" }), /nodes must be/);
});

test("two models are paired at their layers' results, and never inside them", async () => {
  const other = await joined.run(inputs);
  const pairs = { product: "P", bias: "B", norm: "N", swish: "G", halves: "H", last: "L" };
  const there = await compare(trace, other);
  const back = await compare(other, trace);
  assert.deepEqual(Object.fromEntries(there.rows.map(({ name, key }) => [name, joined.layerOf(key).name])), pairs);
  assert.deepEqual(Object.fromEntries(back.rows.map(({ name, key }) => [separate.layerOf(key).name, name])), pairs);
  assert.deepEqual([there.first, there.unmatched, back.first, back.unmatched], [null, [], null, ["gate"]]);
  assert.deepEqual(there.rows.find(({ name }) => name === "swish").covers, ["gate", "swish"]);

  for (const [weight, layer] of Object.entries({ w: "product", b: "bias", gain: "norm" })) {
    const faulty = await joined.run({ ...inputs, [weight]: spoiled(inputs[weight]) });
    assert.deepEqual(blamedBy(await compare(trace, faulty, { isolate: true })), [layer]);
  }
});

test("two models' constants are paired if they have one name and one value", async () => {
  const run = async (name) => (await open(name)).run({ x: [1, 2] });
  const { first, rows, unmatched } = await compare(await run("constants"), await run("renumbered"));
  assert.deepEqual([first, rows.map(({ name }) => name), unmatched], [null, ["two", "scale", "shift"], ["other"]]);
});

test("a layer's own error is that of all its nodes", async () => {
  // The fault is in the convolution, and the bias that follows it is added correctly.
  for (const other of [smallFaulty, smallFaulty.toRecord(smallFaulty.names)]) {
    const { rows, summary } = await compare(smallTrace, other, { isolate: true });
    assert.deepEqual(rows.map(({ verdict }) => verdict).join(), "differs,inherited,inherited");
    assert.deepEqual([rows[0].own.maxAbs, rows[0].node, rows[0].coveredNodes], [rows[0].maxAbs, "%1", ["%0", "%1"]]);
    assert.match(summary, /First difference at \/0\/Conv \(Conv\): /);
    assert.deepEqual(readCompared(smallTrace, other, rows[0]).theirs, smallFaulty.get("/0/Conv"));
  }
});

test("a layer with several results is one row, about the one that differs", async () => {
  const other = { left: trace.get("left"), right: spoiled(trace.get("right")) };
  const { rows, first } = await compare(trace, other);
  assert.deepEqual([first, rows.map(({ tensor, key }) => [tensor, key])], ["halves", [["right", "right"]]]);
  assert.deepEqual(readCompared(trace, other, rows[0]).ours, trace.get("right"));
});

test("an inner node is compared only where it is all that the other side has of its layer", async () => {
  const whole = await compare(smallTrace, smallTrace.toRecord(["%0", "%1"]));
  assert.deepEqual([whole.rows.map(({ key }) => key), whole.unmatched], [["%1"], ["%0"]]);
  const kept = await small.run({ "0.weight": smallFaulty.get("0.weight") }, { fill: 0, keep: ["%0"], until: "%0" });
  for (const other of [smallFaulty.toRecord(["%0", "output"]), kept]) {
    const { first, rows } = await compare(smallTrace, other);
    assert.deepEqual([first, rows[0].tensor], ["/0/Conv", "%0"]);
  }
});

test("an initializer that became a constant is a parameter", async () => {
  const sizes = { dtype: "int64", shape: [2], data: BigInt64Array.of(2n, 2n) };
  const { rows, parameters } = await compare(trace, { sizes, y: trace.get("y") });
  assert.deepEqual([rows.length, parameters.map(({ name, op }) => [name, op])], [1, [["sizes", "parameter"]]]);
});

test("a dump's kernels inside a layer give no rows, and the layer answers for them", async () => {
  const steps = { "%0": "nn_conv2d", "%1": "nn_bias_add", "%2": "nn_relu", output: "nn_max_pool2d" };
  const nodeOf = (name, inputs, tensor) => ({
    name,
    function: inputs.length > 0 ? name : null,
    inputs,
    outputs: [{ key: name, dtype: tensor.dtype, shape: tensor.shape, tensor }],
    isOutput: name.endsWith("pool2d"),
  });
  const nodes = [nodeOf("input", [], smallFaulty.get("input"))];
  for (const [node, op] of Object.entries(steps))
    nodes.push(nodeOf(`fused_${op}`, [nodes.at(-1).name], smallFaulty.get(node)));
  const result = await compare(smallTrace, { kind: "dump", nodes }, { isolate: true });
  assert.deepEqual(
    [blamedBy(result), result.rows.length, result.rows[0].coveredNodes, result.unmatched],
    [["/0/Conv"], 3, ["%0", "%1"], ["fused_nn_conv2d"]],
  );
});

test("layers are found again after the passes, either way round", async () => {
  const fused = await small.pipeline({ optLevel: 3 }).at(-1).model.run({}, { fill: 0 });
  const names = small.layers.map(({ name }) => name);
  for (const { rows, first } of [await compare(smallTrace, fused), await compare(fused, smallTrace)]) {
    assert.deepEqual([first, rows.map(({ key }) => key), rows.flatMap(({ covers }) => covers)], [null, names, names]);
  }
  assert.deepEqual(blamedBy(await compare(smallFaulty, fused, { isolate: true })), ["/0/Conv"]);
});

test("a product that cancels may be off by its terms' rounding, though its layer ends in a reshape", async () => {
  const x = floats([1, 2, 64], new Float32Array(128).fill(1000));
  const w = floats(
    [64, 2],
    new Float32Array(128).map((_, index) => (index & 2 ? 1 : -1)),
  );
  const cancelled = await (await open("cancelling")).run({ x, w });
  const offBy = async (error) => (await compare(cancelled, { y: floats([1, 2, 2], [error, 0, 0, 0]) })).first;
  assert.deepEqual([await offBy(1e-3), await offBy(1)], [null, "product"]);
});
