// The mixed models that `precision` writes: their structure, and their results here and in onnxruntime.
import assert from "node:assert/strict";
import { test } from "node:test";
import { choosePrecision, load } from "relayscope";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { floats as tensor } from "./support/programs.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";

const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);
const waves = (shape, scale = 1) =>
  tensor(
    shape,
    Array.from({ length: sizeOf(shape) }, (_, i) => scale * Math.sin(i * i + 1)),
  );
const longs = (...values) => ({ dtype: "int64", shape: [values.length], data: BigInt64Array.from(values, BigInt) });

/** A layer with the name of its result in capitals. */
const layer = (op, inputs, output, attributes = {}) =>
  onnxNode(op, inputs, [output], { name: output.toUpperCase(), ...attributes });

const studyOf = async (graph, target, inputs) => choosePrecision(await load(onnxModel(graph)), [inputs], target);

async function written(study, keep, inputs) {
  const bytes = Buffer.concat([...study.files(keep, "x.onnx")["x.onnx"]]);
  const model = await load(bytes);
  const trace = await model.run(inputs);
  return { bytes, model, trace, y: [...trace.outputs[0].data] };
}

async function convert(graph, target, keep, inputs) {
  const study = await studyOf(graph, target, inputs);
  return { study, ...(await written(study, keep, inputs)) };
}

const inOnnxruntime = async (bytes, inputs) => [...Object.values((await runInOnnxruntime(bytes, [inputs]))[0])[0].data];
const distance = (actual, expected) =>
  Math.hypot(...actual.map((value, i) => value - expected[i])) / Math.hypot(...expected);
const assertNear = (actual, expected, limit) =>
  assert.ok(distance(actual, expected) <= limit, `${distance(actual, expected)} apart`);
const operators = (model) => model.layers.map(({ op }) => op).join(" ");
const rowsOf = ({ report }) => report.layers.toSorted((left, right) => left.position - right.position);
const unitsOf = (study) => [...new Set(rowsOf(study).map(({ unit }) => unit.join("+")))].filter(Boolean);
const excluded = async (study, keep) => (await study.measure(keep)).nodes;
const operandOf = (model, name, index) => model.layerOf(name).inputs[index];

const squares = {
  nodes: [
    layer("Add", ["x", "w"], "a"),
    layer("Mul", ["a", "a"], "b"),
    layer("Sqrt", ["b"], "c"),
    layer("Add", ["c", "w"], "y"),
  ],
  inputs: { x: [2] },
  outputs: ["y"],
  weights: { w: tensor([2], [0.1, 1]) },
};

test("an overflow of float16 is mended only if both of its layers are kept, with no cast between them", async () => {
  const inputs = { x: tensor([2], [0, 299]) };
  const { study, y } = await convert(squares, { to: "float16" }, [], inputs);
  assert.deepEqual(unitsOf(study), ["A", "B", "C", "Y"]);
  assert.equal(y[1], Infinity);
  assert.equal((await written(study, ["B"], inputs)).y[1], Infinity);
  const mended = await written(study, ["B", "C"], inputs);
  assert.equal(operators(mended.model), "Cast Add Cast Mul Sqrt Cast Add Cast");
  assert.deepEqual(mended.y, [0.199951171875, 301]);
  assertNear(await inOnnxruntime(mended.bytes, inputs), mended.y, 1e-3);
  assert.deepEqual(await excluded(study, ["B", "C"]), ["B", "C"]);
});

test("a weight that a kept and a converted layer share stays whole for the kept one", async () => {
  const { model } = await convert(squares, { to: "float16" }, ["Y"], { x: tensor([2], [0, 1]) });
  assert.deepEqual(model.params[operandOf(model, "Y", 1)], squares.weights.w);
  assert.equal(model.params[operandOf(model, "A", 1)].dtype, "float16");
});

test("finite weights stay finite, and small ones stay above zero", async () => {
  const graph = {
    nodes: [layer("Mul", ["x", "w"], "y")],
    inputs: { x: [4] },
    outputs: ["y"],
    weights: { w: tensor([4], [-3.4028e38, -3.4028e38, 1e-12, -Infinity]) },
  };
  const inputs = { x: tensor([4], [0, 1, 1, 1]) };
  assert.deepEqual((await convert(graph, { to: "float16" }, [], inputs)).y, [-0, -65504, 2 ** -24, -Infinity]);
  assert.deepEqual((await convert(graph, { to: "bfloat16" }, [], inputs)).y.slice(0, 2), [-0, -255 * 2 ** 120]);
});

test("bfloat16 gives the same with casts that round as with its own operators, and onnxruntime runs the casts", async () => {
  const inputs = { x: tensor([2], [1.2345, 299]) };
  const { bytes, y } = await convert(squares, { to: "bfloat16" }, ["C"], inputs);
  assert.deepEqual(y, [1.4375, 300]);
  assert.deepEqual(await inOnnxruntime(bytes, inputs), y);
  const native = await convert(squares, { to: "bfloat16", native: true }, ["C"], inputs);
  assert.deepEqual(native.y, y);
  assert.equal(native.trace.get("B").dtype, "bfloat16");
});

test("what works out a shape stays in float32, and dtype attributes follow their layers", async () => {
  const graph = {
    nodes: [
      layer("Concat", ["ones", "third"], "scales", { axis: 0 }),
      layer("Resize", ["x", "", "scales"], "small"),
      layer("Shape", ["small"], "shape"),
      layer("ConstantOfShape", ["shape"], "zeros"),
      layer("Cast", ["flag"], "one", { to: 1 }),
      layer("Sum", ["small", "zeros", "one"], "sum"),
      layer("Max", ["sum", "zeros"], "y"),
    ],
    inputs: { x: [1, 1, 1, 6] },
    outputs: ["y"],
    weights: { ones: tensor([3], [1, 1, 1]), third: tensor([1], [1 / 3]), flag: longs(1) },
  };
  const inputs = { x: tensor([1, 1, 1, 6], [1, 2, 3, 4, 5, 6]) };
  const { study, bytes, trace, y } = await convert(graph, { to: "float16" }, [], inputs);
  assert.deepEqual(unitsOf(study), ["SMALL", "ZEROS", "ONE", "SUM"]);
  assert.deepEqual(
    ["small", "zeros", "one"].map((name) => trace.get(name).dtype),
    ["float16", "float16", "float16"],
  );
  assert.deepEqual(y, [3, 6]);
  assert.deepEqual(await inOnnxruntime(bytes, inputs), y);
});

test("layers inside branches and functions are converted and can be kept", async () => {
  const branch = (op, name) => onnxGraph({ nodes: [layer(op, ["a", "w"], name)], outputs: [name] });
  const graph = {
    nodes: [
      layer("Twice", ["x"], "a", { domain: "local" }),
      layer("If", ["flag"], "y", { else_branch: branch("Add", "sum"), then_branch: branch("Mul", "product") }),
    ],
    functions: [{ name: "Twice", inputs: ["p"], outputs: ["q"], nodes: [layer("Add", ["p", "p"], "q")] }],
    inputs: { x: [1], flag: { dtype: "bool", shape: [] } },
    outputs: ["y"],
    weights: { w: tensor([1], [300]) },
  };
  const inputs = { x: tensor([1], [150.01]), flag: { dtype: "bool", shape: [], data: Uint8Array.of(1) } };
  const { study, model, y } = await convert(graph, { to: "float16" }, [], inputs);
  assert.deepEqual(y, [Infinity]);
  const mended = await written(study, ["PRODUCT"], inputs);
  assert.deepEqual(mended.y, [90000]);
  assertNear(await inOnnxruntime(mended.bytes, inputs), mended.y, 1e-3);
  const restoring = await studyOf(graph, { other: model }, inputs);
  assert.deepEqual((await written(restoring, ["Y"], inputs)).y, [90000]);
});

const network = {
  nodes: [
    layer("Conv", ["x", "w1", "b1"], "first"),
    layer("Relu", ["first"], "relu"),
    layer("Conv", ["relu", "w2", "b2"], "second"),
    layer("ConvTranspose", ["second", "w3", "b3"], "third", { group: 2 }),
    layer("Flatten", ["third"], "flat"),
    layer("Gemm", ["flat", "w4", "b4"], "dense", { transB: 1 }),
    layer("MatMul", ["dense", "w5"], "y"),
  ],
  inputs: { x: [1, 2, 4, 4] },
  outputs: ["y"],
  weights: {
    // The first channel is all zeros, and the second so small that its bias would not fit int32.
    w1: tensor([4, 2, 1, 1], [0, 0, 1e-9, -1e-9, 1, -0.5, 0.25, 2]),
    b1: tensor([4], [0.5, 1, -0.25, 0]),
    w2: waves([4, 4, 3, 3]),
    b2: waves([4]),
    w3: waves([4, 3, 1, 1]),
    b3: waves([6]),
    w4: waves([5, 24]),
    b4: waves([5]),
    w5: waves([5, 7]),
  },
};
const image = { x: waves([1, 2, 4, 4]) };

test("int8 has a scale for each channel and int32 biases, and gives the same in onnxruntime", async () => {
  const { study, bytes, model, y } = await convert(network, { to: "int8" }, [], image);
  assert.deepEqual(unitsOf(study), ["FIRST+RELU", "SECOND", "THIRD", "DENSE", "Y"]);
  const stored = (name, index) =>
    model.layerOf(operandOf(model, name, index)).inputs.map((input) => model.params[input]);
  assert.deepEqual(
    ["FIRST", "SECOND", "THIRD", "DENSE", "Y"].map((name) => stored(name, 1)[1].shape),
    [[4], [4], [3], [5], [7]],
  );
  const [integers, scales] = stored("FIRST", 1);
  assert.deepEqual([...integers.data.slice(4)], [255, 64, 144, 255]);
  assert.deepEqual([scales.data[0], scales.data[3]], [1, Math.fround(2 / 127)]);
  const [bias, steps] = stored("FIRST", 2);
  assert.equal(bias.dtype, "int32");
  assert.ok(Math.abs(bias.data[1] * steps.data[1] - 1) < 1e-6);
  assertNear(y, await inOnnxruntime(onnxModel(network), image), 0.05);
  assertNear(await inOnnxruntime(bytes, image), y, 1e-6);
});

test("onnxruntime does not quantise a kept layer between quantised ones", async () => {
  const { bytes, model, y } = await convert(network, { to: "int8" }, ["SECOND", "DENSE"], image);
  assert.deepEqual(model.params[operandOf(model, "SECOND", 1)], network.weights.w2);
  assertNear(await inOnnxruntime(bytes, image), y, 1e-6);
});

test("native int8 is signed and symmetric, with biases in float32", async () => {
  const { model, y } = await convert(network, { to: "int8", native: true }, [], image);
  const zeroPoints = model.layers
    .filter(({ op }) => op === "DequantizeLinear")
    .map(({ inputs }) => model.params[inputs[2]]);
  assert.ok(
    zeroPoints.length > 5 &&
      zeroPoints.every(({ dtype, data }) => dtype === "int8" && data.every((value) => value === 0)),
  );
  assert.deepEqual(model.params[operandOf(model, "FIRST", 2)], network.weights.b1);
  assertNear(y, await inOnnxruntime(onnxModel(network), image), 0.08);
});

test("a mask is not quantised, even if the calibration masked nothing", async () => {
  const graph = {
    nodes: [
      layer("MatMul", ["x", "w"], "scores"),
      layer("Mul", ["hidden", "lowest"], "mask"),
      layer("Add", ["scores", "mask"], "masked"),
      layer("Softmax", ["masked"], "y"),
    ],
    inputs: { x: [1, 3], hidden: [1, 3] },
    outputs: ["y"],
    weights: { w: waves([3, 3]), lowest: tensor([], [-3.4e38]) },
  };
  const x = waves([1, 3]);
  const { study } = await convert(graph, { to: "int8" }, [], { x, hidden: tensor([1, 3], [0, 0, 0]) });
  assert.deepEqual(await excluded(study, []), ["MASK", "MASKED", "Y"]);
  const inputs = { x, hidden: tensor([1, 3], [0, 1, 0]) };
  assertNear((await written(study, [], inputs)).y, await inOnnxruntime(onnxModel(graph), inputs), 0.02);
});

for (const to of ["float16", "bfloat16", "int8"]) {
  test(`layers are restored to a model in ${to}`, async () => {
    const other = await convert(network, { to }, [], image);
    const float = await load(onnxModel(network));
    const study = await choosePrecision(float, [image], { other: other.model });
    assert.equal(study.report.target, to);
    assert.deepEqual((await written(study, [], image)).y, other.y);
    const all = await written(
      study,
      rowsOf(study).flatMap(({ unit }) => unit),
      image,
    );
    assert.equal(operators(all.model), operators(float));
    assertNear(all.y, await inOnnxruntime(onnxModel(network), image), 1e-6);
    const keep = ["SECOND", "THIRD"];
    const some = await written(study, keep, image);
    assert.deepEqual(some.y, (await written(other.study, keep, image)).y);
    assertNear(await inOnnxruntime(some.bytes, image), some.y, 2e-3);
  });
}

test("a QLinearConv is restored together with the batch norm and the ReLU that were folded into it", async () => {
  const bytes = (shape, ...data) => ({ dtype: "uint8", shape, data: Uint8Array.from(data) });
  const one = tensor([1], [1]);
  const float = {
    nodes: [
      layer("Conv", ["x", "w"], "conv"),
      layer("BatchNormalization", ["conv", "gain", "zero", "zero", "one"], "norm", { epsilon: 1e-30 }),
      layer("Relu", ["norm"], "relu"),
      layer("Conv", ["relu", "w"], "y"),
    ],
    inputs: { x: [1, 1, 1, 2] },
    outputs: ["y"],
    weights: { w: tensor([1, 1, 1, 1], [1.25]), gain: tensor([1], [2]), zero: tensor([1], [0]), one },
  };
  const conv = (input, offset, weight, output) =>
    onnxNode("QLinearConv", [input, "step", offset, weight, "step", "low", "step", "low"], [output]);
  const other = {
    ...float,
    nodes: [
      onnxNode("QuantizeLinear", ["x", "step", "middle"], ["x_quantized"]),
      conv("x_quantized", "middle", "folded", "norm_quantized"),
      conv("norm_quantized", "low", "w_quantized", "y_quantized"),
      onnxNode("DequantizeLinear", ["y_quantized", "step", "low"], ["y"]),
    ],
    weights: {
      step: tensor([], [1]),
      low: bytes([], 0),
      middle: bytes([], 128),
      folded: bytes([1, 1, 1, 1], 2),
      w_quantized: bytes([1, 1, 1, 1], 1),
    },
  };
  const inputs = { x: tensor([1, 1, 1, 2], [-3, 4.25]) };
  const study = await studyOf(float, { other: await load(onnxModel(other)) }, inputs);
  assert.deepEqual(unitsOf(study), ["CONV+NORM+RELU", "Y"]);
  for (const [keep, expected] of [
    [[], 8],
    [["CONV"], 11],
    [["Y"], 10],
    [["NORM", "Y"], 13.28125],
  ]) {
    const { bytes: file, y } = await written(study, keep, inputs);
    assert.deepEqual(y, [0, expected]);
    assert.deepEqual(await inOnnxruntime(file, inputs), y);
  }
});

test("a model that is not converted is refused as the other", async () => {
  const model = await load(onnxModel(squares));
  await assert.rejects(
    choosePrecision(model, [{ x: waves([2]) }], { other: model }),
    /has no layer in float16, bfloat16 or 8-bit integers/,
  );
});
