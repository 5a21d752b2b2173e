// What inputsForSecond gives a second model whose inputs have other names, dtypes, layouts or scales.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare, decodeHalf, inputsForSecond, load } from "relayscope";
import { floats, program, typeText, valuesOf } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const counting = (shape, from = 0) =>
  floats(
    shape,
    Array.from({ length: shape.reduce((size, extent) => size * extent, 1) }, (_, i) => from + i),
  );

/** The first model is run on `given`, and on generated values for the rest. */
async function share(first, given, second) {
  const trace = await first.run(given, { fill: 0 });
  return { trace, ...inputsForSecond(first, trace, second) };
}

test("the data is never a weight that is unbound, comes first and has its shape", async () => {
  const [x, w] = [counting([2, 2]), counting([2, 2], 10)];
  const first = await program({ w: [2, 2], x: [2, 2] }, ["nn.dense(%x, %w)"]);
  const own = await program({ data: [2, 2], kernel: [2, 2] }, ["nn.dense(%data, %kernel)"]);
  for (const given of [{ w, x }, { w }, { x }, {}]) {
    const bound = await share(first, given, own.bind({ kernel: w }));
    assert.deepEqual(bound.inputs, { data: bound.trace.get("x") });
    const { trace, inputs } = await share(first, given, own);
    assert.deepEqual(inputs, { data: trace.get("x"), kernel: trace.get("w") });
  }
  assert.deepEqual((await share(first.bind({ x }), {}, own.bind({ kernel: w }))).inputs, { data: x });
  assert.deepEqual((await share(first.bind({ w, x }), {}, own)).inputs, { data: x });
  const filled = await share(first.fill(3), {}, own.bind({ kernel: w }));
  assert.deepEqual(filled.inputs, { data: filled.trace.get("x") });
});

test("what was given is the data, before an addend of its shape that was generated", async () => {
  const first = await program({ b: [2], x: [2] }, ["%0 = abs(%x)", "add(%0, %b)"]);
  const second = await program({ data: [2] }, ["%0 = abs(%data)", "add(%0, 1f)"]);
  assert.deepEqual((await share(first, { x: counting([2]) }, second)).inputs, { data: counting([2]) });
});

test("several renamed inputs are paired by place, around one that keeps its name", async () => {
  const lines = (a, b) => [`%0 = subtract(%${a}, %${b})`, "multiply(%0, %k)"];
  const given = { a: counting([2]), k: counting([2], 5), b: counting([2], 10) };
  const first = await program({ a: [2], k: [2], b: [2] }, lines("a", "b"));
  const { inputs, warnings } = await share(first, given, await program({ k: [2], p: [2], q: [2] }, lines("p", "q")));
  assert.deepEqual(inputs, { k: given.k, p: given.a, q: given.b });
  assert.deepEqual(warnings, ["the second model's p, q take the values of a, b"]);
});

test("a float16 model takes our data and weights, rounded", async () => {
  const half = typeText([1, 2], "float16");
  const first = await program({ x: [1, 2], w: [1, 2] }, ["nn.dense(%x, %w)"]);
  const given = { x: floats([1, 2], [0.1, 2049]), w: floats([1, 2], [1.5, -3]) };
  for (const name of ["x", "data"]) {
    const second = await program({ [name]: half, w: half }, [`nn.dense(%${name}, %w)`]);
    const { inputs, trace } = await share(first, given, second);
    // As np.float16 rounds them.
    assert.deepEqual([...decodeHalf(inputs[name]), ...decodeHalf(inputs.w)], [0.0999755859375, 2048, 1.5, -3]);
    const other = await second.run(inputs, { fill: 1 });
    assert.deepEqual([other.generated, (await compare(trace, other)).first], [[], null]);
  }
});

test("integers change their width only where they keep their values", async () => {
  const [first, second] = await Promise.all(
    ["int64", "int32"].map((dtype) => program({ ids: typeText([2], dtype) }, ['cast(%ids, dtype="float32")'])),
  );
  assert.deepEqual((await share(first, { ids: [7n, -9n] }, second)).inputs.ids.data, Int32Array.of(7, -9));
  const { inputs, warnings, trace } = await share(first, { ids: [7n, 2n ** 40n] }, second);
  assert.deepEqual(inputs, {});
  assert.match(warnings.join(), /^the second model's ids cannot take the value of ids: .*1099511627776/);
  const { summary } = await compare(trace, await second.run(inputs, { fill: 0 }));
  assert.match(summary, /^The other side ran on a generated value for ids, not on ours/);
});

test("a quantised input is made with the second model's scale, and read back with the first one's", async () => {
  const real = await program({ x: [6] }, ["nn.relu(%x)"]);
  const bytes = (dtype, zero) =>
    program({ q: typeText([2, 3], dtype) }, [
      "%0 = reshape(%q, newshape=[6])",
      `%1 = qnn.dequantize(%0, 0.5f, ${zero})`,
      "nn.relu(%1)",
    ]);
  const flat = await program({ q: typeText([6], "int8") }, ["%0 = qnn.dequantize(%q, 0.5f, -3)", "nn.relu(%0)"]);
  // Halves go to the even neighbour, and the ends saturate.
  const { inputs, warnings } = await share(real, { x: floats([6], [0, 0.25, 0.75, -1.1, 500, -500]) }, flat);
  assert.deepEqual(inputs.q.data, Int8Array.of(-3, -3, -1, -5, 127, -128));
  assert.equal(warnings.at(-1), "quantised to int8 for the second model: x");
  assert.deepEqual(valuesOf((await share(flat, inputs, real)).inputs.x), [0, 0, 1, -1, 65, -62.5]);
  const shifted = await share(await bytes("int8", -3), { q: inputs.q.data }, await bytes("uint8", 125));
  assert.deepEqual(shifted.inputs.q.data, Uint8Array.of(125, 125, 127, 123, 255, 0));
});

test("an ONNX model's quantised input with its channels last is both transposed and quantised", async () => {
  const weights = { w: floats([1, 2, 1, 1], [1, 2]) };
  const conv = (data) => onnxNode("Conv", [data, "w"], ["y"], { name: "conv" });
  const first = await load(onnxModel({ nodes: [conv("x")], inputs: { x: ["n", 2, 1, 3] }, outputs: ["y"], weights }));
  const second = await load(
    onnxModel({
      nodes: [
        onnxNode("Transpose", ["image"], ["planes"], { perm: [0, 3, 1, 2] }),
        onnxNode("DequantizeLinear", ["planes", "scale", "zero"], ["real"]),
        conv("real"),
      ],
      inputs: { image: { dtype: "uint8", shape: ["n", 1, 3, 2] } },
      outputs: ["y"],
      weights: { ...weights, scale: floats([], [0.5]), zero: { dtype: "uint8", shape: [], data: Uint8Array.of(100) } },
    }),
  );
  const { inputs, trace } = await share(first, { x: counting([1, 2, 1, 3]) }, second);
  const data = Uint8Array.of(100, 106, 102, 108, 104, 110);
  assert.deepEqual(inputs, { image: { dtype: "uint8", shape: [1, 1, 3, 2], data } });
  const other = await second.run(inputs);
  assert.deepEqual(other.outputs, trace.outputs);
  const { first: fault, summary } = await compare(trace, other);
  assert.equal(fault, null);
  assert.doesNotMatch(summary, /not the same/);
});

test("data and kernels move into the layouts that the second model names", async () => {
  const conv = (layouts) => [`nn.conv2d(%x, %w, kernel_size=[1, 2], ${layouts})`];
  const first = await program({ x: [1, 2, 1, 3], w: [1, 2, 1, 2] }, conv('data_layout="NCHW", kernel_layout="OIHW"'));
  const second = await program({ x: [1, 1, 3, 2], w: [1, 2, 2, 1] }, conv('data_layout="NHWC", kernel_layout="HWIO"'));
  const { inputs, trace } = await share(first, { x: counting([1, 2, 1, 3]), w: counting([1, 2, 1, 2]) }, second);
  assert.deepEqual((await compare(trace, await second.run(inputs))).parameters, []);
  assert.deepEqual(inputs, { x: floats([1, 1, 3, 2], [0, 3, 1, 4, 2, 5]), w: floats([1, 2, 2, 1], [0, 2, 1, 3]) });
});

test("pixels without a scale, and data of another shape, are not guessed at", async () => {
  const first = await program({ x: [2] }, ["abs(%x)"]);
  const pixels = await program({ x: typeText([2], "uint8") }, ['cast(%x, dtype="float32")']);
  for (const second of [pixels, await program({ x: [3] }, ["abs(%x)"])]) {
    const { inputs, warnings } = await share(first, { x: floats([2], [0.5, 1]) }, second);
    assert.deepEqual(inputs, {});
    assert.match(warnings.join(), /^the second model's x cannot take the value of x: /);
  }
});

test("inputs that were renamed and converted are known to be the same, though a weight comes first", async () => {
  const first = await program({ w: [2, 2], a: [2, 2], b: [2, 2] }, ["%0 = add(%a, %b)", "nn.dense(%0, %w)"]);
  const half = typeText([2, 2], "float16");
  const second = await program({ p: half, q: half, w: half }, ["%0 = subtract(%p, %q)", "nn.dense(%0, %w)"]);
  const { trace, inputs } = await share(first, {}, second);
  const { first: fault, parameters, summary } = await compare(trace, await second.run(inputs));
  assert.notEqual(fault, null);
  assert.deepEqual(parameters, []);
  assert.doesNotMatch(summary, /generated/);
});
