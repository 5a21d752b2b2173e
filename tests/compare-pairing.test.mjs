// Which layer of a second ONNX model stands for which of ours.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare, load } from "relayscope";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { floats, program } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const pairsOf = ({ rows }) => Object.fromEntries(rows.map(({ name, key }) => [name, key]));
const wave = (shape, seed, gain = 1) => {
  const length = shape.reduce((count, extent) => count * extent, 1);
  return floats(
    shape,
    Float32Array.from({ length }, (_, index) => gain * Math.sin(seed + (index + seed) ** 2)),
  );
};
const scalar = (value) => floats([], [value]);
const byte = (value) => ({ dtype: "uint8", shape: [], data: Uint8Array.of(value) });

const x = wave([6, 16], 1);
const square = (seed) => wave([16, 16], seed, 0.25);
const inBytes = ({ shape, data }) => ({
  dtype: "int8",
  shape,
  data: Int8Array.from(data, (value) => Math.round(value / 0.002)),
});
const WEIGHTS = {
  w: square(2),
  v: square(3),
  u: square(4),
  wq: inBytes(square(2)),
  vq: inBytes(square(3)),
  ws: scalar(0.002),
  wz: { dtype: "int8", shape: [], data: Int8Array.of(0) },
  bias: wave([16], 5, 0.01),
  gain: wave([16], 6),
  step: scalar(0.025),
  fine: scalar(0.002),
  middle: byte(128),
  least: byte(0),
  half: scalar(0.5),
  one: scalar(1),
  three: scalar(3),
  six: scalar(6),
  zero: scalar(0),
  root: scalar(Math.SQRT2),
  epsilon: scalar(1e-5),
  halves: floats([16], new Float32Array(16).fill(0.5)),
  zeros: floats([16], new Float32Array(16)),
  ones: floats([16], new Float32Array(16).fill(1)),
  halved: wave([16, 16], 2, 0.125),
  cube: { dtype: "int64", shape: [3], data: BigInt64Array.of(6n, 4n, 4n) },
  sizes: { dtype: "int64", shape: [2], data: BigInt64Array.of(6n, 16n) },
  last: { dtype: "int64", shape: [1], data: BigInt64Array.of(-1n) },
};

/** A line is "outputs = Operator inputs", after "layer: " if the layer has a name, or that and its attributes. */
function bytesOf(lines, outputs) {
  const read = new Set();
  const nodes = lines.map((line) => {
    const [text, attributes] = Array.isArray(line) ? line : [line];
    const [, name = "", results, op, operands] = text.match(/^(?:(\S+): )?(.+) = (\S+) (.+)$/);
    for (const operand of operands.split(" ")) read.add(operand);
    return onnxNode(op, operands.split(" "), results.split(" "), { name, ...attributes });
  });
  const weights = Object.fromEntries(Object.entries(WEIGHTS).filter(([name]) => read.has(name)));
  return onnxModel({ nodes, inputs: { x: x.shape }, outputs, weights });
}

const run = async (lines, outputs = ["y"]) => (await load(bytesOf(lines, outputs))).run({ x });

/** The quantiser's two layers after a tensor, with its names for them. */
const roundTrip = (name, scale, zero, from = name, to = `${name}_DequantizeLinear_Output`) => [
  `${name}_QuantizeLinear: ${name}_QuantizeLinear_Output = QuantizeLinear ${from} ${scale} ${zero}`,
  `${name}_DequantizeLinear: ${to} = DequantizeLinear ${name}_QuantizeLinear_Output ${scale} ${zero}`,
];

test("an output is compared however unlike its values or its shape are", async () => {
  const ours = await run(["a = MatMul x w", "y = Tanh a"]);
  for (const [last, verdict] of [
    ["z = Softmax b", "differs"],
    ["z = ReduceMax b last", "shape"],
  ]) {
    const result = await compare(ours, await run(["p = MatMul x w", "b = Exp p", last], ["z"]));
    assert.deepEqual([pairsOf(result), result.rows.at(-1).verdict], [{ a: "p", y: "z" }, verdict]);
  }
  const text = async (lines) => (await program({ x: [6, 16] }, lines)).run({ x });
  const { rows } = await compare(await text(["tanh(%x)"]), await text(["%0 = exp(%x)", "sum(%0, axis=[1])"]));
  assert.deepEqual([rows.length, rows[0].verdict], [1, "shape"]);
});

test("outputs go by name, and else by place", async () => {
  const ours = await run(["y = Tanh x", "z = Sin x"], ["y", "z"]);
  const against = async (lines, outputs) => {
    const result = await compare(ours, await run(lines, outputs));
    return [pairsOf(result), result.first];
  };
  assert.deepEqual(await against(["y = Tanh x", "z = Sin x"], ["z", "y"]), [{ y: "y", z: "z" }, null]);
  assert.deepEqual(await against(["z = Tanh x", "y = Sin x"], ["z", "y"]), [{ y: "y", z: "z" }, "y"]);
  assert.deepEqual(await against(["p = Tanh x", "q = Sin x"], ["q", "p"]), [{ y: "q", z: "p" }, "y"]);
  assert.deepEqual(await against(["p = Tanh x", "y = Sin x"], ["p", "y"]), [{ y: "y", z: "p" }, "y"]);
  assert.deepEqual(await against(["e = Exp x", "p = Tanh x", "q = Sin x"], ["e", "p", "q"]), [
    { y: "p", z: "q" },
    null,
  ]);
  assert.deepEqual(await against(["q = Sin x"], ["q"]), [{ z: "q" }, null]);
});

test("a layer that one model has after the other's output is a difference", async () => {
  const whole = await run(["a = MatMul x w", "y = Tanh a"]);
  const part = await run(["a = MatMul x w"], ["a"]);
  const [there, back] = [await compare(whole, part), await compare(part, whole)];
  assert.deepEqual([pairsOf(there), there.first], [{ a: "a", y: "a" }, "y"]);
  assert.deepEqual([pairsOf(back), back.first], [{ a: "y" }, "a"]);
  assert.equal((await compare(part, whole, { rename: { a: "a" } })).first, null);
  const both = await run(["a = MatMul x w", "z = Tanh a"], ["a", "z"]);
  assert.deepEqual(pairsOf(await compare(whole, both)), { a: "a", y: "z" });
});

test("a dump's outputs go by their places", async () => {
  const ours = await run(["y = Tanh x", "z = Sin x"], ["y", "z"]);
  const node = (name, tensor, place) => ({
    name,
    function: place === undefined ? null : name,
    inputs: place === undefined ? [] : ["x"],
    outputs: [{ key: name, dtype: "float32", shape: tensor.shape, tensor, place }],
    isOutput: place !== undefined,
  });
  const against = async (...kernels) => {
    const result = await compare(ours, { kind: "dump", nodes: [node("x", x), ...kernels] });
    return [pairsOf(result), result.first, result.unmatched];
  };
  const pairs = { y: "fused_tanh", z: "fused_sin" };
  const [y, z] = [ours.get("y"), ours.get("z")];
  assert.deepEqual(await against(node("fused_sin", z, 1), node("fused_tanh", y, 0)), [pairs, null, []]);
  assert.deepEqual(await against(node("fused_tanh", y, 1), node("fused_sin", z, 0)), [
    { y: "fused_sin", z: "fused_tanh" },
    "y",
    [],
  ]);
  assert.deepEqual(await against(node("fused_tanh", y, 0), node("fused_sum", wave([6], 1), 1)), [
    { ...pairs, z: "fused_sum" },
    "z",
    [],
  ]);
});

const FLOAT = ["first: a = MatMul x w", "relu: r = Relu a", "second: b = MatMul r v", "tanh: y = Tanh b"];

/** As onnxruntime writes it: the ReLU is gone, and the product before it has the name of its tensor. */
const qdq = ({ input = "step", relu = "step", product = "step", output = "step" } = {}) => [
  ...roundTrip("x", input, "middle"),
  "first: r = MatMul x_DequantizeLinear_Output w",
  ...roundTrip("r", relu, "least"),
  "second: b = MatMul r_DequantizeLinear_Output v",
  ...roundTrip("b", product, "middle"),
  "tanh: y_QuantizeLinear_Input = Tanh b_DequantizeLinear_Output",
  ...roundTrip("y", output, "middle", "y_QuantizeLinear_Input", "y"),
];

test("a layer of a QDQ model is compared as its readers get it", async () => {
  const [ours, theirs] = [await run(FLOAT), await run(qdq())];
  const result = await compare(ours, theirs);
  assert.deepEqual(pairsOf(result), {
    first: "first",
    relu: "r_DequantizeLinear",
    second: "b_DequantizeLinear",
    tanh: "y_DequantizeLinear",
  });
  assert.deepEqual([result.unmatched.length, result.auxiliary], [7, result.unmatched]);
  assert.equal(result.reasons.second, "its value is compared in another format, at b_DequantizeLinear");
  assert.doesNotMatch(result.summary, /matched nothing/);
  assert.deepEqual(pairsOf(await compare(theirs, ours)), {
    first: "first",
    r_DequantizeLinear: "relu",
    second: "second",
    b_DequantizeLinear: "second",
    tanh: "tanh",
    y_DequantizeLinear: "tanh",
  });
});

test("a wrong scale is blamed on the layer whose tensor it clips, or is named", async () => {
  const ours = await run(FLOAT);
  for (const [place, layer, tensor] of [
    ["relu", "relu", "r"],
    ["product", "second", "b"],
    ["output", "tanh", "y"],
  ]) {
    const theirs = await run(qdq({ [place]: "fine" }));
    assert.equal((await compare(ours, theirs)).first, layer);
    assert.equal((await compare(theirs, ours)).first, `${tensor}_DequantizeLinear`);
  }
  const [row] = (await compare(ours, await run(qdq({ input: "fine" })))).rows;
  assert.equal(row.ok, false);
  assert.match(row.note, /x_QuantizeLinear, which quantises x /);
});

test("integers before a ReLU that was kept need not hold what it cuts off", async () => {
  const lines = [
    "first: a = MatMul x w",
    ...roundTrip("a", "step", "least"),
    "relu: y = Relu a_DequantizeLinear_Output",
  ];
  const [ours, theirs] = [await run(["first: a = MatMul x w", "relu: y = Relu a"]), await run(lines)];
  for (const result of [await compare(ours, theirs), await compare(theirs, ours)])
    assert.deepEqual(pairsOf(result), { first: "first", relu: "relu" });
});

test("a quantised operator holds the result of the ReLU that was folded into it", async () => {
  const theirs = await run([
    "x_QuantizeLinear: x_quantized = QuantizeLinear x step middle",
    "first_quant: a_quantized = QLinearMatMul x_quantized step middle wq ws wz step least",
    "second_quant: b_quantized = QLinearMatMul a_quantized step least vq ws wz step middle",
    "b_DequantizeLinear: b = DequantizeLinear b_quantized step middle",
    "tanh: y = Tanh b",
  ]);
  const ours = await run(FLOAT);
  assert.deepEqual(pairsOf(await compare(ours, theirs)), {
    relu: "first_quant",
    second: "b_DequantizeLinear",
    tanh: "tanh",
  });
  assert.deepEqual(pairsOf(await compare(theirs, ours)), {
    first_quant: "relu",
    second_quant: "second",
    b_DequantizeLinear: "second",
    tanh: "tanh",
  });
});

test("a dynamically quantised product is paired at its scaled result, though the bias after it is tiny", async () => {
  for (const [a, b] of [
    ["product", "sum"],
    ["7", "8"],
  ]) {
    const ours = await run([`dense: ${a} = MatMul x w`, `add: ${b} = Add ${a} bias`, `tanh: y = Tanh ${b}`]);
    const theirs = await run([
      "x_QuantizeLinear: x_quantized x_scale x_zero_point = DynamicQuantizeLinear x",
      "dense_quant_scales_mul: scales = Mul x_scale ws",
      `dense_quant: ${a}_output_quantized = MatMulInteger x_quantized wq x_zero_point wz`,
      [`cast: sums = Cast ${a}_output_quantized`, { to: 1 }],
      `scale_mul: ${a} = Mul sums scales`,
      `add: ${b} = Add ${a} bias`,
      `tanh: y = Tanh ${b}`,
    ]);
    const result = await compare(ours, theirs);
    assert.deepEqual(pairsOf(result), { dense: "scale_mul", add: "add", tanh: "tanh" });
    assert.deepEqual(result.auxiliary, ["x_QuantizeLinear", "dense_quant_scales_mul", "dense_quant", "cast"]);
    assert.deepEqual(pairsOf(await compare(theirs, ours)), { scale_mul: "dense", add: "add", tanh: "tanh" });
  }
});

test("names outweigh structure and values", async () => {
  const join = ["e = Exp key", "y = Sub e query"];
  const ours = await run(["key = MatMul x w", "query = MatMul x v", ...join]);
  for (const lines of [
    ["key = MatMul x v", "query = MatMul x w", ...join],
    ["query = MatMul x w", "key = MatMul x v", "e = Exp query", "y = Sub e key"],
  ]) {
    const result = await compare(ours, await run(lines));
    assert.deepEqual([pairsOf(result), result.first], [{ key: "key", query: "query", e: "e", y: "y" }, "key"]);
  }
});

test("an exporter's numbers are not believed where they have shifted", async () => {
  for (const named of [String, (n) => `%${n}`, (n) => `val_${n}`, (n) => `/Add${n > 1 ? `_${n - 1}` : ""}_output_0`]) {
    const chain = (steps) =>
      run(
        steps.map((step, index) => step.replace("$", named(index + 1)).replace("^", index ? named(index) : "x")),
        [named(steps.length)],
      );
    const steps = (weight) => [
      "A: $ = MatMul ^ w",
      "B: $ = Add ^ bias",
      `C: $ = MatMul ^ ${weight}`,
      "D: $ = Add ^ bias",
      "E: $ = Add ^ bias",
      "F: $ = Tanh ^",
    ];
    const ours = await chain(steps("v"));
    for (const [weight, first] of [
      ["v", null],
      ["u", "C"],
    ]) {
      const shifted = steps(weight).map((step) => step[0].toLowerCase() + step.slice(1));
      const result = await compare(ours, await chain(["copy: $ = Identity ^", ...shifted]));
      assert.deepEqual([pairsOf(result), result.first], [{ A: "a", B: "b", C: "c", D: "d", E: "e", F: "f" }, first]);
      const more = await compare(ours, await chain(["same: $ = Mul ^ one", ...shifted]));
      assert.deepEqual([pairsOf(more), more.first], [pairsOf(result), first]);
    }
  }
});

test("parallel layers that are numbered in the other order are told apart by their values", async () => {
  const ours = await run(["1 = MatMul x w", "2 = MatMul x v", "3 = Tanh 1", "4 = Tanh 2", "y = Sub 3 4"]);
  const theirs = await run(["1 = MatMul x v", "2 = MatMul x w", "3 = Tanh 1", "4 = Tanh 2", "y = Sub 4 3"]);
  const result = await compare(ours, theirs);
  assert.deepEqual([pairsOf(result), result.first], [{ 1: "2", 2: "1", 3: "4", 4: "3", y: "y" }, null]);
});

const FUSIONS = {
  Gelu: [
    [["r = Gelu a", { domain: "com.microsoft" }]],
    ["1 = Div a root", "2 = Erf 1", "3 = Add 2 one", "4 = Mul a 3", "r = Mul 4 half"],
    ["1 = Mul a half", "2 = Div a root", "3 = Erf 2", "4 = Add 3 one", "r = Mul 1 4"],
    ["1 = Div a root", "2 = Erf 1", "3 = Add 2 one", "4 = Mul 3 half", "r = Mul a 4"],
  ],
  LayerNormalization: [
    ["r = LayerNormalization a gain"],
    [
      ...["1 = ReduceMean a last", "2 = Sub a 1", "3 = Mul 2 2", "4 = ReduceMean 3 last", "5 = Add 4 epsilon"],
      ...["6 = Sqrt 5", "7 = Div 2 6", "r = Mul 7 gain"],
    ],
    [
      ...["1 = ReduceMean a last", "2 = Mul a a", "3 = ReduceMean 2 last", "4 = Mul 1 1", "5 = Sub 3 4"],
      ...["6 = Add 5 epsilon", "7 = Sqrt 6", "8 = Sub a 1", "9 = Mul 8 gain", "r = Div 9 7"],
    ],
  ],
  Softmax: [
    ["r = Softmax a"],
    ["1 = Exp a", "2 = ReduceSum 1 last", "r = Div 1 2"],
    ["1 = ReduceMax a last", "2 = Sub a 1", "3 = Exp 2", "4 = ReduceSum 3 last", "r = Div 3 4"],
  ],
  HardSwish: [
    ["r = HardSwish a"],
    [["1 = HardSigmoid a", { alpha: 1 / 6 }], "r = Mul a 1"],
    ["1 = Add a three", "2 = Clip 1 zero six", "3 = Mul a 2", "r = Div 3 six"],
    ["1 = Div a six", "2 = Add 1 half", "3 = Clip 2 zero one", "r = Mul a 3"],
  ],
  attention: [
    ["1 = Transpose a", "2 = MatMul a 1", "3 = Mul 2 half", "4 = Softmax 3", "r = MatMul 4 a"],
    ["1 = Div a root", "2 = Transpose 1", "3 = MatMul 1 2", "4 = Softmax 3", "r = MatMul 4 a"],
  ],
};

for (const [name, ways] of Object.entries(FUSIONS)) {
  test(`the ways of writing ${name} agree, with names in common or without`, async () => {
    const around = (lines, weight) => ["a = MatMul x w", ...lines, `y = MatMul r ${weight}`];
    const respell = (text) => text.replace(/\b(\d|[ary])\b/g, (tensor) => `t${"123456789ary".indexOf(tensor)}x`);
    const respelt = (line) => (Array.isArray(line) ? [respell(line[0]), line[1]] : respell(line));
    for (const [index, way] of ways.entries()) {
      const ours = await run(around(way, "v"));
      for (const other of ways.filter((one) => one !== way)) {
        for (const [weight, first] of [
          ["v", null],
          ["u", "y"],
        ]) {
          const lines = around(other, weight);
          for (const theirs of [await run(lines), await run(lines.map(respelt), [respell("y")])]) {
            const result = await compare(ours, theirs);
            const message = `${index} against ${ways.indexOf(other)}: ${JSON.stringify(pairsOf(result))}`;
            assert.equal(result.first, first, message);
            assert.ok(["r", respell("r")].includes(pairsOf(result).r), message);
          }
        }
      }
    }
  });
}

test("a fault that a later layer masks is still found", async () => {
  const lines = (shift) => [`1 = Sub x ${shift}`, "2 = Relu 1", "3 = Add 2 x"];
  const ours = await run([...lines("three"), "y = Softmax 3"]);
  const theirs = await run([...lines("six"), "4 = Exp 3", "5 = ReduceSum 4 last", "y = Div 4 5"]);
  assert.equal((await compare(ours, theirs)).first, "1");
});

test("a tensor that is named like a Relay node is that tensor", async () => {
  const bytes = bytesOf(["%1 = Gemm x w bias", "%0 = Tanh %1", "%3 = Gemm %0 v bias", "%2 = Sin %3"], ["%2"]);
  const [expected] = await runInOnnxruntime(bytes, [{ x }], { inner: ["%0", "%1", "%3"] });
  const ours = await (await load(bytes)).run({ x });
  const copy = ["%1 = Gemm x w bias", "%0 = Tanh %1", "%4 = Mul %0 one", "%3 = Gemm %4 v bias", "%2 = Sin %3"];
  for (const other of [expected, ours.toRecord(ours.names), await run(copy, ["%2"])]) {
    const result = await compare(ours, other);
    assert.deepEqual([result.rows.map(({ op }) => op), result.first], [["Gemm", "Tanh", "Gemm", "Sin"], null]);
  }
});

test("a layer answers for those that a tool added before its tensor's name", async () => {
  const ours = await run(["dense: t1 = MatMul x w", "tanh: y = Tanh t1"]);
  const theirs = await run([
    "dense: raw = MatMul x w",
    "turn: turned = Transpose raw",
    "fill: t1 = Reshape turned sizes",
    "tanh: y = Tanh t1",
  ]);
  const result = await compare(ours, theirs);
  assert.deepEqual([pairsOf(result), result.first], [{ dense: "fill", tanh: "tanh" }, "dense"]);
  assert.equal((await compare(theirs, ours)).first, "fill");
});

test("a product into which a batch norm or a factor was folded is that layer, though it keeps its own name", async () => {
  for (const after of ["BatchNormalization product halves zeros zeros ones", "Mul product halves"]) {
    const ours = await run(["dense: product = MatMul x w", `after: r = ${after}`, "tanh: y = Tanh r"]);
    const theirs = await run(["dense: product = MatMul x halved", "tanh: y = Tanh product"]);
    const [there, back] = [await compare(ours, theirs), await compare(theirs, ours)];
    assert.deepEqual([pairsOf(there), there.first], [{ after: "dense", tanh: "tanh" }, null]);
    assert.deepEqual([pairsOf(back), back.first], [{ dense: "after", tanh: "tanh" }, null]);
  }
});

test("a quantised model without a name in common is paired by its work", async () => {
  const ours = await run(["A: p = MatMul x w", "B: q = Add p bias", "C: s = Relu q", "D: z = MatMul s v"], ["z"]);
  const lines = (product) => [
    "a = MatMul x w",
    ...roundTrip("a", product, "middle"),
    "b = Add a_DequantizeLinear_Output bias",
    ...roundTrip("b", "step", "least"),
    "y = MatMul b_DequantizeLinear_Output v",
  ];
  const pairs = { A: "a_DequantizeLinear", B: "b", C: "b_DequantizeLinear", D: "y" };
  for (const [scale, first] of [
    ["step", null],
    ["fine", "A"],
  ]) {
    const result = await compare(ours, await run(lines(scale)));
    assert.deepEqual([pairsOf(result), result.first], [pairs, first]);
  }
});

test("channels that were moved are a fault, though the shape hides it", async () => {
  const cube = ["a = Reshape x cube", ["b = MaxPool a", { kernel_shape: [1] }]];
  const ours = await run([...cube, "y = Sin b"]);
  const theirs = await run([...cube, "c = Sin b", ["d = Transpose c", { perm: [0, 2, 1] }], "y = Reshape d cube"]);
  assert.equal((await compare(ours, theirs)).first, "y");
});

test("weights that two exports number differently are not taken for each other", async () => {
  const model = async (first, second) => {
    const nodes = [onnxNode("MatMul", ["x", first], ["a"]), onnxNode("MatMul", ["a", second], ["y"])];
    const weights = { [first]: WEIGHTS.w, [second]: WEIGHTS.v };
    return (await load(onnxModel({ nodes, inputs: { x: x.shape }, outputs: ["y"], weights }))).run({ x });
  };
  const { first, parameters } = await compare(await model("val_1", "val_2"), await model("val_2", "val_3"));
  assert.deepEqual([first, parameters], [null, []]);
});
