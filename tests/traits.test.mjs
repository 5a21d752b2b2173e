// What each operator declares of itself, held against what its kernel does to the operands of the recorded cases.
import assert from "node:assert/strict";
import { test } from "node:test";
import { listOperators, load } from "relayscope";
import { modelOf, recordedCalls, resultsOf } from "./support/calls.mjs";

const operators = await listOperators();
const calls = await recordedCalls(8);

// The importer makes these only where a rank or a loop's length is open.
const matrix = { dtype: "float32", shape: [2, 3], data: Float32Array.of(1, 2, 3, 4, 5, 6) };
for (const [op, operands, attributes] of [
  ["onnx.expect", [matrix], { shape: [2, 3], dtype: "float32" }],
  ["onnx.no_rows", [matrix], { shape: [-1], axes: [1], dtype: "float32" }],
  ["onnx.unsqueeze", [matrix, { dtype: "int64", shape: [1], data: BigInt64Array.of(1n) }], {}],
]) {
  calls.get(op).push({ op, operands, attributes, label: op });
}

const isTensor = (value) => value !== undefined && !Array.isArray(value);
const isReal = (value) => isTensor(value) && (value.dtype === "float32" || value.dtype === "float64");
const isSmallInteger = (value) => isTensor(value) && /^u?int(8|16|32)$/.test(value.dtype);
const mapped = (tensor, change) => ({ ...tensor, data: tensor.data.map(change) });

function indexOf(offset, shape) {
  const steps = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
  return steps.map((step, axis) => Math.floor(offset / step) % shape[axis]);
}

/** Another value of the same type, and a far one, so that it shows through a maximum. */
function another(value, dtype) {
  if (dtype === "bool") return 1 - value;
  if (typeof value === "bigint") return value + 7n;
  return dtype === "float16" ? value ^ 0x1000 : (Number.isFinite(value) ? value : 0) + 37;
}

/** For a few elements of an operand: its index, and the indices of the results that change with it. */
async function influences({ operands, result, run }, position) {
  const { data, dtype, shape } = operands[position];
  const found = [];
  for (const offset of data.length === 0 ? [] : new Set([0, data.length >> 1, data.length - 1])) {
    const altered = { dtype, shape, data: data.with(offset, another(data[offset], dtype)) };
    const [after] = await run(operands.with(position, altered));
    const changed = [...after.data.keys()].filter((i) => !Object.is(after.data[i], result.data[i]));
    found.push({ from: indexOf(offset, shape), to: changed.map((i) => indexOf(i, result.shape)) });
  }
  return found;
}

/** An element of the data reaches only results that share its place on the axes that `pairs` sets side by side. */
async function staysOn(call, pairs, position = 0) {
  for (const { from, to } of await influences(call, position)) {
    for (const index of to) {
      assert.ok(
        pairs.every(([own, theirs]) => from[own] === index[theirs]),
        `${call.label}: [${from}] changes [${index}]`,
      );
    }
  }
}

async function staysInPlace(call) {
  for (const [position, operand] of call.operands.entries()) {
    if (call.roles[position] !== "data") continue;
    const added = call.result.shape.length - operand.shape.length;
    await staysOn(
      call,
      operand.shape.flatMap((extent, axis) => (extent > 1 ? [[axis, axis + added]] : [])),
      position,
    );
  }
}

/** The places of these letters in the layouts of the data and of the result. */
function axesNamed({ attributes }, letters) {
  const before = (attributes.data_layout ?? attributes.layout ?? "NC").replace(/\d/g, "");
  const after = attributes.out_layout?.replace(/\d/g, "") || before;
  return [...letters].map((letter) => [before.indexOf(letter), after.indexOf(letter)]);
}

const sorted = (values) => Array.from(values, String).sort();

function onlyReorders({ operands: [data], result, label }) {
  assert.deepEqual(sorted(result.data), sorted(data.data), label);
}

/** A check for each rule. `other` claims nothing, and `kept` only what no kernel can show: what the axes mean. */
const AXIS_CHECKS = {
  elementwise: staysInPlace,
  async "per-channel"(call) {
    await staysInPlace(call);
    for (const [position, { shape }] of call.operands.entries()) {
      const axis = (call.attributes.axis + call.result.shape.length) % call.result.shape.length;
      const isVector = position > 0 && shape.length === 1 && shape[0] > 1 && shape[0] === call.result.shape[axis];
      if (isVector) await staysOn(call, [[0, axis]], position);
    }
  },
  spatial: (call) => staysOn(call, axesNamed(call, "NC")),
  convolved: (call) => staysOn(call, axesNamed(call, "N")),
  contracted(call) {
    const rank = call.result.shape.length;
    return staysOn(call, rank < 2 ? [] : [[rank - (call.attributes.transpose_a ? 1 : 2), rank - 2]]);
  },
  reduced({ operands: [data], result, label }) {
    const rest = data.shape.values();
    const isLeft = (extent) =>
      extent === 1 || Array.from({ length: data.shape.length }).some(() => rest.next().value === extent);
    assert.ok(result.shape.every(isLeft), label);
  },
  permuted(call) {
    onlyReorders(call);
    const { shape } = call.operands[0];
    const order = call.attributes.axes?.length ? call.attributes.axes : [...shape.keys()].reverse();
    return staysOn(
      call,
      order.map((axis, place) => [(axis + shape.length) % shape.length, place]),
    );
  },
  relaid: ({ attributes, result, label }) =>
    assert.equal(result.shape.length, attributes.dst_layout.replace(/\d/g, "").length, label),
  reshaped: ({ operands: [data], result, label }) => assert.deepEqual(result.data, data.data, label),
  kept() {},
  other() {},
};

async function checkOnlyTypeIsRead({ operands, roles, results, run, label }) {
  const altered = operands.map((operand, position) =>
    roles[position] === "like" && isTensor(operand)
      ? mapped(operand, (value) => another(value, operand.dtype))
      : operand,
  );
  assert.deepEqual(await run(altered), results, label);
}

/** Movement makes no value of its own: each is in an operand or an attribute, or is a padding of zero. */
function checkOnlyMoves({ operands, attributes, results, label }) {
  if (results.some(({ dtype }) => dtype === "float16")) return;
  const given = [0, ...operands.flat().flatMap(({ data }) => [...data]), ...Object.values(attributes)];
  const known = new Set(
    given.flatMap((value) => [Number(value), Math.fround(Number(value)), Math.trunc(Number(value))]),
  );
  for (const { data } of results)
    for (const value of data) assert.ok(known.has(Number(value)), `${label} makes ${value}`);
}

/** What keeps a scale gives half the result for half the data, but for a bound or padding that an attribute sets. */
async function checkKeepsScale({ operands, roles, attributes, result, run, label }) {
  if (!isReal(operands[0]) || !isReal(result) || operands[0].data.length === 0) return;
  const isScaled = (position) =>
    ["data", "bias", "fill"].includes(roles[position]) && (position === 0 || isReal(operands[position]));
  const [after] = await run(operands.map((operand, i) => (isScaled(i) ? mapped(operand, (x) => x / 2) : operand)));
  const stated = Object.values(attributes)
    .filter((value) => typeof value === "number")
    .map(Math.fround);
  for (const [i, before] of result.data.entries()) {
    const halved =
      Object.is(after.data[i], before / 2) || Math.abs(after.data[i] - before / 2) <= 1e-5 * Math.abs(before);
    if (Math.abs(before) > 3e38) continue; // An infinity may be clipped to the largest number.
    assert.ok(halved || stated.includes(Math.fround(after.data[i])) || stated.includes(Math.fround(before)), label);
  }
}

const positionsOf = (roles, role) => [...roles.keys()].filter((position) => roles[position] === role);

/** Adding one to an operand and to its zero point leaves the real numbers, and so the result, as they were. */
async function checkZeroPoints({ operands, roles, run, label }) {
  for (const [owner, position] of positionsOf(roles, "zero-point").entries()) {
    if (!isSmallInteger(operands[owner]) || !isSmallInteger(operands[position])) continue;
    const [data, zero] = [owner, position].map((i) => mapped(operands[i], (value) => Math.min(value, 100)));
    const [raised, raisedZero] = [data, zero].map((tensor) => mapped(tensor, (value) => value + 1));
    const [before] = await run(operands.with(owner, data).with(position, zero));
    const [after] = await run(operands.with(owner, raised).with(position, raisedZero));
    assert.ok(
      before.data.every((value, i) => Math.abs(value - after.data[i]) <= 1e-4 || Number.isNaN(value)),
      `${label}, operand ${position}`,
    );
  }
}

function checkQuantization({ operands, roles, result, label }, rule) {
  for (const [position, role] of roles.entries()) {
    if (!role.endsWith("scale") || position >= operands.length) continue;
    for (const { dtype } of [operands[position]].flat()) assert.match(dtype, /float/, `${label}, operand ${position}`);
  }
  const gives = { quantizes: /int/, requantizes: /int/, accumulates: /int/, dequantizes: /float/, simulates: /float/ }[
    rule
  ];
  if (gives) assert.match(result.dtype, gives, label);
}

test("every operator has a recorded call", () => {
  const missing = operators.map(({ name }) => name).filter((name) => calls.get(name).length === 0);
  // No run that reaches onnx.fail has a result to record.
  assert.deepEqual(missing, ["onnx.fail"], "add a program to tests/record/programs/ or a model to tests/onnx/models/");
});

test("scales and zero points are declared with the rule that needs them", () => {
  const needs = {
    quantizes: [0, 1],
    dequantizes: [1, 0],
    accumulates: [2, 0],
    none: [0, 0],
    keeps: [0, 0],
    rounds: [0, 0],
  };
  for (const { name, roles, quantization } of operators.filter((op) => op.quantization !== "simulates")) {
    const count = (role) => positionsOf(roles, role).length;
    const expected = needs[quantization] ?? [count("data"), 1];
    assert.deepEqual([count("scale"), count("result-scale")], expected, name);
    assert.deepEqual([count("zero-point"), count("result-zero-point")], expected, name);
  }
});

test("a node has its operator's family, and a role for each input that has a name", async () => {
  const model = await load(`def @main(%x: Tensor[(1, 2), int8], %w: Tensor[(3, 2), int8], %s: float32) {
    %0 = qnn.dense(%x, %w, 0, 0, 0.5f, %s, units=3, out_dtype="int32");
    %1 = some.other(%0);
    (%0, %1)
  }`);
  assert.deepEqual(
    model.nodes.map(({ family, inputRoles }) => [family, inputRoles]),
    [
      ["product", ["data", "weight", "scale"]],
      [null, []],
      [null, []],
    ],
  );
});

for (const { name, family, roles, axes, quantization } of operators) {
  test(`${name} does what it declares`, async () => {
    for (const recorded of calls.get(name)) {
      const model = await modelOf(recorded);
      const run = (operands) => resultsOf(model, operands);
      const results = await run(recorded.operands);
      const call = { ...recorded, roles, run, results, result: results[0] };
      if (isTensor(call.operands[0]) && call.result) await AXIS_CHECKS[axes](call);
      if (roles.includes("like")) await checkOnlyTypeIsRead(call);
      if (family === "movement" && quantization !== "requantizes") checkOnlyMoves(call);
      if (quantization === "keeps") await checkKeepsScale(call);
      checkQuantization(call, quantization);
      await checkZeroPoints(call);
      model.dispose();
    }
  });
}
