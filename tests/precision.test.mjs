// Choosing precisions, in the library.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { choosePrecision, load, memoryUsage, readTensor } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { noise, relativeError, writtenBy } from "./support/precision.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const bytes = readFileSync(modelPath("feed-forward.onnx"));
const feedForward = await load(bytes);
const stack = await readTensor(readFileSync(modelPath("feed-forward-inputs.npy")));
const rows = Array.from({ length: 8 }, (_, i) => ({
  x: { dtype: "float32", shape: [1, 16], data: stack.data.slice(16 * i, 16 * i + 16) },
}));

const floats = (...values) => ({ dtype: "float32", shape: [1, values.length], data: Float32Array.from(values) });
const scalar = (value) => ({ shape: [], data: [value] });
const layer = (name, op, inputs, attributes) => onnxNode(op, inputs, [`${name}:0`], { name, ...attributes });
const rowOf = ({ layers }, name) => layers.find((row) => row.name === name);

function assertNear(actual, expected, within = 1e-3) {
  assert.ok(Math.abs(actual - expected) <= within * Math.abs(expected), `${actual} is not ${expected}`);
}

/** To 11 significant bits, which is float16 in its normal range. */
function half(value) {
  const step = 2 ** (Math.floor(Math.log2(Math.abs(value))) - 10);
  return Math.round(value / step) * step;
}

/** Products with `tanh` between them. */
function chain(length, width = 8) {
  const [nodes, weights] = [[], {}];
  for (let i = 0; i < length; i++) {
    weights[`w${i}`] = noise([width, width], i, Math.sqrt(3 / width));
    nodes.push(layer(`product${i}`, "MatMul", [i === 0 ? "x" : `tanh${i - 1}:0`, `w${i}`]));
    nodes.push(layer(`tanh${i}`, "Tanh", [`product${i}:0`]));
  }
  return onnxModel({ nodes, weights, inputs: { x: [1, width] }, outputs: [`tanh${length - 1}:0`] });
}

const chainInputs = (count, width = 8) => Array.from({ length: count }, (_, i) => ({ x: noise([1, width], 99 + i) }));

async function assertNoneRemovable(study) {
  for (const name of study.report.keep) {
    const { unit } = rowOf(study.report, name);
    const outcome = await study.measure(study.report.keep.filter((other) => !unit.includes(other)));
    assert.equal(outcome.isWithinTolerance, false, `${name} is not needed`);
  }
}

test("an overflow is mended by the run of layers that hold large values", async () => {
  const study = await choosePrecision(feedForward, rows, { to: "float16" });
  const { report } = study;
  assert.equal(report.status, "mended");
  assert.deepEqual(report.keep, ["/norm/Pow", "/norm/ReduceMean", "/norm/Add", "/norm/Sqrt"]);
  assert.deepEqual(
    report.layers
      .slice(0, 4)
      .map(({ name }) => name)
      .sort(),
    report.keep.toSorted(),
  );
  assert.ok(report.before >= 1 && report.after < 0.01);
  assert.deepEqual(report.outcomes.after.topClass, { changed: 0, total: 8 });
  assert.ok(report.outcomes.before.topClass.changed > 0);
  assert.deepEqual(report.limits, { largest: 65504, smallestNormal: 2 ** -14, smallest: 2 ** -24 });
  assert.match(report.assumptions.join(" "), /Accumulators are float32/);
  assert.deepEqual(JSON.parse(report.outcomes.after.list), report.keep);
  await assertNoneRemovable(study);

  const expected = await runInOnnxruntime(bytes, rows, { inner: ["/norm/Pow_output_0"] });
  const squares = expected.flatMap((run) => [...run["/norm/Pow_output_0"].data]);
  const row = rowOf(report, "/norm/Pow");
  assertNear(row.max, Math.max(...squares));
  assert.deepEqual([row.count, row.overflow], [128, squares.filter((value) => value >= 65520).length]);
  const written = await runInOnnxruntime(writtenBy(study), rows);
  for (const [i, { logits }] of written.entries()) assert.ok(relativeError(logits, expected[i].logits) < 0.01);
});

test("a layer's own error and effect are those of rounding it alone", async () => {
  const nodes = [layer("scale", "Mul", ["x", "factor"]), layer("grow", "Exp", ["scale:0"])];
  const model = await load(
    onnxModel({ nodes, weights: { factor: scalar(1.7) }, inputs: { x: [1, 3] }, outputs: ["grow:0"] }),
  );
  const inputs = [floats(0.31, 1.27, 2.93), floats(4.11, -0.77, 3.3)];
  const { report } = await choosePrecision(
    model,
    inputs.map((x) => ({ x })),
    { to: "float16" },
  );
  const scaled = (x) => Math.fround(x * Math.fround(1.7));
  const rounded = (x) => half(half(x) * half(1.7));
  const worst = (actual, exact) =>
    Math.max(...inputs.map(({ data }) => relativeError({ data: data.map(actual) }, { data: data.map(exact) })));
  const grown = (x) => Math.exp(scaled(x));
  assertNear(rowOf(report, "scale").error, worst(rounded, scaled));
  assertNear(
    rowOf(report, "scale").effect,
    worst((x) => Math.exp(rounded(x)), grown),
  );
  assertNear(
    rowOf(report, "grow").error,
    worst((x) => half(Math.exp(half(scaled(x)))), grown),
  );
  assertNear(
    report.before,
    worst((x) => half(Math.exp(rounded(x))), grown),
  );
  assert.deepEqual([report.status, report.keep, report.after], ["within", [], report.before]);
});

test("values that vanish are counted, and their layers kept", async () => {
  const nodes = [
    layer("down", "Mul", ["x", "small"]),
    layer("up", "Div", ["down:0", "small"]),
    layer("last", "Tanh", ["up:0"]),
  ];
  const model = await load(
    onnxModel({ nodes, weights: { small: scalar(1e-4) }, inputs: { x: [1, 4] }, outputs: ["last:0"] }),
  );
  const { report } = await choosePrecision(model, [{ x: floats(2e-4, 0, -1e-4, 1e-3) }], { to: "float16" });
  assert.deepEqual([rowOf(report, "down").underflow, report.keep], [2, ["down", "up"]]);
  assertNear(rowOf(report, "down").smallest, 1e-8);
});

test("one bad input, one bad entry of a batch and one small output are not hidden", async () => {
  const nodes = [
    layer("square", "Mul", ["x", "x"]),
    layer("inverse", "Reciprocal", ["square:0"]),
    layer("large", "Neg", ["x"]),
  ];
  const model = await load(onnxModel({ nodes, inputs: { x: ["n", 1] }, outputs: ["large:0", "inverse:0"] }));
  const column = (...values) => ({ x: { ...floats(...values), shape: [values.length, 1] } });
  const inputs = [...Array(20).fill(column(1, 2)), column(1, 2, 300), column(3)];
  const { report } = await choosePrecision(model, inputs, { to: "float16" });
  const { error, failing, worst } = report.outcomes.before;
  assert.deepEqual([error, failing, worst], [1, 1, { input: "input 20", output: "inverse:0" }]);
  assert.deepEqual([report.status, report.keep], ["mended", ["square", "inverse"]]);
});

test("an overflow that reaches the outputs is kept even if it would pass, and a harmless one is only told", async () => {
  const inverse = (name, x) => [
    layer(`${name}/square`, "Mul", [x, x]),
    layer(name, "Div", ["top", `${name}/square:0`]),
  ];
  const nodes = ["large", "slight", "harmless"].flatMap((name, i) => inverse(name, `x${i}`));
  nodes.push(layer("sum", "Sum", ["large:0", "slight:0", "harmless:0"]));
  const inputs = { x0: [1, 1], x1: [1, 1], x2: [1, 1] };
  const model = await load(onnxModel({ nodes, weights: { top: scalar(60000) }, inputs, outputs: ["sum:0"] }));
  const values = { x0: floats(300), x1: floats(4000), x2: floats(60000) };
  const { report } = await choosePrecision(model, [values], { to: "float16" });
  assert.deepEqual(report.keep, ["large/square", "large", "slight/square", "slight"]);
  assert.match(report.warnings.join(), /still meet an infinity.*harmless\/square/);
});

test("a NaN is an infinite error, and one in float32 already is refused", async () => {
  const nodes = [
    layer("square", "Mul", ["x", "x"]),
    layer("ratio", "Div", ["square:0", "square:0"]),
    layer("last", "Neg", ["ratio:0"]),
  ];
  const model = await load(onnxModel({ nodes, inputs: { x: [1, 2] }, outputs: ["last:0"] }));
  const { report } = await choosePrecision(model, [{ x: floats(1, 300) }], { to: "float16" });
  assert.deepEqual([report.before, report.outcomes.before.nonFinite, report.after], [Infinity, 1, 0]);
  await assert.rejects(choosePrecision(model, [{ x: floats(0, 1) }], { to: "float16" }), /NaNs in float32 already/);
});

for (const to of ["bfloat16", "int8"]) {
  test(`${to}: the set passes on every input, and no member can go`, async () => {
    const [source, inputs] = [chain(6), chainInputs(12)];
    const model = await load(source);
    const { before } = (await choosePrecision(model, inputs, { to, tolerance: 1 })).report;
    const study = await choosePrecision(model, inputs, { to, tolerance: 0.7 * before });
    assert.equal(study.report.status, "mended");
    await assertNoneRemovable(study);
    const [expected, written] = [
      await runInOnnxruntime(source, inputs),
      await runInOnnxruntime(writtenBy(study), inputs),
    ];
    const errors = written.map((run, i) => relativeError(run["tanh5:0"], expected[i]["tanh5:0"]));
    assertNear(study.report.after, Math.max(...errors), 0.02);
  });
}

test("a tolerance that no small set meets gives a trade, which is not called mended", async () => {
  const { report } = await choosePrecision(await load(chain(12)), chainInputs(4), { to: "bfloat16", tolerance: 1e-6 });
  assert.equal(report.status, "outside");
  assert.match(report.summary, /^Not mended.* outside the tolerance/);
  assert.ok(report.keep.length > 0 && report.keep.length <= 12 && report.after < report.before);
});

test("by default a few layers improve the model, and a stated tolerance is met at the price that was told", async () => {
  const [source, inputs] = [chain(10, 64), chainInputs(6, 64)];
  const model = await load(source);
  const few = await choosePrecision(model, inputs, { to: "int8" });
  const { status, keep, before, after, sufficient, tolerance, summary } = few.report;
  assert.equal(status, "outside");
  assert.ok(after < 0.9 * before && keep.length > 0 && keep.length < sufficient.keep.length, summary);
  assert.match(summary, new RegExp(`^Not mended, but improved.*Meeting it takes ${sufficient.keep.length} layers`));
  const stated = await choosePrecision(model, inputs, { to: "int8", tolerance });
  assert.deepEqual([stated.report.status, stated.report.keep], ["mended", sufficient.keep]);
  const most = await choosePrecision(model, inputs, { to: "int8", tolerance: 0.015 });
  assert.equal(most.report.status, "mended");
  const [expected, written] = [await runInOnnxruntime(source, inputs), await runInOnnxruntime(writtenBy(most), inputs)];
  for (const [i, run] of written.entries()) assert.ok(relativeError(run["tanh9:0"], expected[i]["tanh9:0"]) < 0.0151);
});

test("a run of large values is kept to its end, although the outputs would bear an overflow in it", async () => {
  const nodes = [
    layer("square", "Mul", ["x", "x"]),
    layer("smaller", "Mul", ["square:0", "quarter"]),
    layer("root", "Sqrt", ["smaller:0"]),
    layer("inverse", "Reciprocal", ["root:0"]),
  ];
  const weights = { quarter: scalar(0.25) };
  const model = await load(onnxModel({ nodes, weights, inputs: { x: [1, 2] }, outputs: ["inverse:0"] }));
  // Only the second value overflows in `root`, and its inverse is a thousandth of the first's.
  const { report } = await choosePrecision(model, [{ x: floats(300, 300000) }], { to: "float16" });
  assert.deepEqual(report.keep.slice(0, 3), ["square", "smaller", "root"]);
  assert.deepEqual(report.warnings, []);
});

test("the layer that gives an outlier comes before the one that reads it", async () => {
  const [up, down] = [noise([16, 16], 1), noise([16, 16], 2)];
  for (let i = 0; i < 16; i++) {
    up.data[16 * i + 3] *= 100;
    down.data[16 * 3 + i] /= 100;
  }
  const nodes = [layer("up", "MatMul", ["x", "w0"]), layer("down", "MatMul", ["up:0", "w1"])];
  const weights = { w0: up, w1: down };
  const model = await load(onnxModel({ nodes, weights, inputs: { x: [1, 16] }, outputs: ["down:0"] }));
  for (let count = 2; count <= 6; count++) {
    const { report } = await choosePrecision(model, chainInputs(count, 16), { to: "int8" });
    assert.equal(report.layers[0].name, "up");
  }
});

test("a weight that is transposed first is quantised as any other, and can be restored", async () => {
  const weights = { w: noise([64, 64], 1) };
  const modelOf = (nodes) => load(onnxModel({ nodes, weights, inputs: { x: [1, 64] }, outputs: ["product:0"] }));
  const direct = await modelOf([layer("product", "Gemm", ["x", "w"], { transB: 1 })]);
  const turned = await modelOf([layer("turn", "Transpose", ["w"]), layer("product", "MatMul", ["x", "turn:0"])]);
  const [inputs, options] = [chainInputs(3, 64), { to: "int8", tolerance: 1 }];
  const study = await choosePrecision(turned, inputs, options);
  assertNear(study.report.before, (await choosePrecision(direct, inputs, options)).report.before);
  assert.ok(writtenBy(study).length < 2 * 64 * 64);
  const restoring = await choosePrecision(turned, inputs, { other: await load(writtenBy(study)), tolerance: 1 });
  assert.ok((await restoring.measure(["product"])).error < 1e-6);
});

test("layers that are asked for are kept, and a wrong name is refused", async () => {
  const { report } = await choosePrecision(feedForward, rows, { to: "float16", keep: ["/head/MatMul"] });
  assert.deepEqual([report.keep.length, report.keep.at(-1)], [5, "/head/MatMul"]);
  await assert.rejects(choosePrecision(feedForward, rows, { to: "float16", keep: ["/head/MatMull"] }), {
    code: "name",
  });
});

test("a converted model has its layers restored", async () => {
  const first = await choosePrecision(feedForward, rows, { to: "float16" });
  const { report } = await choosePrecision(feedForward, rows, { other: await load(writtenBy(first, [])) });
  assert.deepEqual([report.target, report.keep, report.before], ["float16", first.report.keep, first.report.before]);
  assertNear(report.after, first.report.after);
});

test("a converted model with its own names and a float16 input is measured layer by layer", async () => {
  const square = (input, type) => ({
    nodes: [
      onnxNode("Mul", ["x", "x"], [input], { name: "square" }),
      onnxNode("Sqrt", [input], ["y"], { name: "root" }),
    ],
    inputs: { x: { dtype: type, shape: [1, 2] } },
    outputs: ["y"],
  });
  const [model, other] = [await load(onnxModel(square("a", "float32"))), await load(onnxModel(square("b", "float16")))];
  const x = Float32Array.of(1.1, 2.3);
  const { report } = await choosePrecision(model, [{ x }], { other });
  const expected = relativeError(
    { data: x.map((value) => half(half(value) ** 2)) },
    { data: x.map((value) => value ** 2) },
  );
  assertNear(rowOf(report, "square").error, expected);
});

test("clipping by a converted model's scales is counted", async () => {
  const model = await load(chain(2));
  const narrow = await choosePrecision(model, [{ x: noise([1, 8], 1, 0.1) }], { to: "int8", tolerance: 1 });
  assert.ok(narrow.report.layers.every(({ overflow }) => overflow === 0));
  const { report } = await choosePrecision(model, chainInputs(4), { other: await load(writtenBy(narrow)) });
  assert.ok(rowOf(report, "product0").overflow > 16);
});

test("Relay text is reported by its lines", async () => {
  const model = await load(`def @main(%x: Tensor[(1, 2), float32]) {
    %0 = multiply(%x, %x);
    %1 = sqrt(%0);
    %2 = negative(%1);
    %2
  }`);
  const { report } = await choosePrecision(model, [{ x: [300, 2] }], { to: "float16" });
  assert.deepEqual([report.keep, rowOf(report, "%0").max, rowOf(report, "%0").overflow], [["%0", "%1"], 90000, 1]);
});

test("random numbers do not count as error", async () => {
  const nodes = [
    layer("first", "Neg", ["x"]),
    layer("noise", "RandomNormalLike", ["first:0"]),
    layer("sum", "Add", ["first:0", "noise:0"]),
  ];
  const model = await load(onnxModel({ nodes, inputs: { x: [1, 8] }, outputs: ["sum:0"] }));
  const { report } = await choosePrecision(model, chainInputs(2), { to: "float16" });
  assert.ok(report.before > 0 && report.before < 2e-3 && report.layers[0].effect < 2e-3, report.summary);
});

test("layers without names are measured as those with names, even where they look like conversions", async () => {
  const errorsOf = async (to, isNamed) => {
    const node = (name, op, inputs, rest) => onnxNode(op, inputs, [name], { ...rest, name: isNamed ? `/${name}` : "" });
    const nodes = [
      node("a", "Cast", ["ids"], { to: 1 }),
      node("b", "MatMul", ["a", "w"]),
      node("c", "Sum", ["b", "x"]),
      node("d", "MatMul", ["c", "w"]),
      node("e", "RandomNormalLike", ["d"]),
      node("y", "Add", ["d", "e"]),
    ];
    const inputs = { ids: { dtype: "int32", shape: [1, 8] }, x: [1, 8] };
    const model = await load(onnxModel({ nodes, inputs, weights: { w: noise([8, 8], 0) }, outputs: ["y"] }));
    const values = { ids: [3, 1, 4, 1, 5, 9, 2, 6], x: noise([1, 8], 1, 5) };
    const { report } = await choosePrecision(model, [values], { to, tolerance: 1 });
    return [report.before, ...report.layers.map(({ error, effect }) => [error, effect])];
  };
  for (const to of ["float16", "int8"]) assert.deepEqual(await errorsOf(to, false), await errorsOf(to, true), to);
});

test("the list for onnxruntime holds any name as text", async () => {
  const name = 'a"]); \\ \n\u202eé';
  const nodes = [onnxNode("Mul", ["x", "x"], ["y"], { name }), layer("last", "Neg", ["x"])];
  const model = await load(onnxModel({ nodes, inputs: { x: [1, 1] }, outputs: ["y", "last:0"] }));
  const { report } = await choosePrecision(model, [{ x: floats(300) }], { to: "float16" });
  assert.equal(report.outcomes.after.list, String.raw`["a\"]); \\ \n\U0000202eé"]`);
});

test("in a long model the lesser layers are followed on one input each", async () => {
  const { report } = await choosePrecision(await load(chain(40, 4)), chainInputs(5, 4), {
    to: "float16",
    tolerance: 1,
  });
  const counts = report.layers.map(({ effectInputs }) => effectInputs);
  assert.deepEqual(counts, [...Array(24).fill(5), ...Array(56).fill(1)]);
});

test("memory does not grow with the number of inputs, and all is freed", async () => {
  const size = 2 ** 20;
  const model = await load(
    onnxModel({ nodes: [layer("only", "Neg", ["x"])], inputs: { x: [1, size] }, outputs: ["only:0"] }),
  );
  const [x, start] = [noise([1, size], 0), memoryUsage()];
  const peakFor = async (count) => {
    let [peak, reads] = [0, 0];
    const read = () => {
      peak = Math.max(peak, memoryUsage().used);
      reads++;
      return { x };
    };
    (await choosePrecision(model, { count, read }, { to: "float16" })).dispose();
    // What is not read again has been held.
    assert.ok(reads >= 2 * count);
    return peak;
  };
  const [few, many] = [await peakFor(5), await peakFor(10)];
  assert.ok(many < few + size, `${few} and ${many} bytes`);
  assert.ok(memoryUsage().models <= start.models && memoryUsage().traces <= start.traces);
});

test("progress is told, and cancelling in any phase leaves nothing behind", async () => {
  const [model, inputs] = [await load(chain(6)), chainInputs(4)];
  const options = { to: "bfloat16", tolerance: 0.005 };
  for (const wanted of ["calibrating", "checking", "measuring layers", "searching", "pruning"]) {
    const [controller, start] = [new AbortController(), memoryUsage()];
    const onProgress = ({ phase, done, total }) => {
      assert.ok(done <= total);
      if (phase === wanted) controller.abort();
    };
    const controls = { signal: controller.signal, onProgress };
    await assert.rejects(choosePrecision(model, inputs, { ...options, ...controls }), { code: "cancelled" });
    assert.ok(memoryUsage().models <= start.models && memoryUsage().traces <= start.traces, wanted);
  }
});

test("wrong calls are refused with the reason", async () => {
  const refuses = (inputs, options, message) => assert.rejects(choosePrecision(feedForward, inputs, options), message);
  await refuses(rows, {}, /one of the options to and other/);
  await refuses(rows, { to: "int4" }, /to must be/);
  await refuses(rows, { to: "int8", tolerance: -1 }, /tolerance must be/);
  await refuses([{ ...rows[0], wi: noise([16, 32], 0) }], { to: "int8" }, /input 0 has wi, which is a weight/);
  await refuses([{ x: noise([0, 16], 0) }], { to: "float16" }, /the outputs are empty/);
  await refuses([], { to: "int8" }, /there are no inputs/);
  await refuses(rows[0], { to: "int8" }, /an array with a record for each run/);
  await refuses([rows[0], { x: floats(1, 2) }], { to: "int8" }, /input 1: /);
});
