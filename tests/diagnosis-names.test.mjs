// A reproducer of an ONNX layer holds all of it, and no verdict on an ONNX model has only a Relay node's number. The
// expected values are worked out here from the operators' definitions.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { compare, load } from "relayscope";
import { jsonOf } from "./support/command.mjs";
import { scratchFile, scratchFolder } from "./support/files.mjs";
import { floats, valuesOf } from "./support/programs.mjs";
import { onnxNode as node, onnxModel } from "./support/protobuf.mjs";

const weight = (shape, ...data) => ({ shape, data });
const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const cell = sigmoid(0.1 * 5) * Math.tanh(0.4 * 5);

// Each layer follows an Abs of x = [-1, 2] in that shape, so it is given [1, 2].
const LAYERS = {
  Conv: { shape: [1, 2, 1, 1], weights: { w: weight([1, 2, 1, 1], 3, 4), b: weight([1], 5) }, expected: [[16]] },
  Gemm: {
    shape: [1, 2],
    weights: { w: weight([2, 2], 3, 4, 5, 6), b: weight([2], 1, -1) },
    attributes: { transB: 1 },
    expected: [[12, 16]],
  },
  LayerNormalization: {
    shape: [1, 2],
    weights: { g: weight([2], 2, 3), b: weight([2], 1, 1) },
    expected: [[-1, 4], [1.5], [2]],
  },
  LSTM: {
    shape: [1, 1, 2],
    weights: { w: weight([1, 4, 2], 0.1, 0.2, 0.2, 0.4, 0.3, 0.6, 0.4, 0.8), r: weight([1, 4, 1], 1, 1, 1, 1) },
    attributes: { hidden_size: 1 },
    expected: [[sigmoid(0.2 * 5) * Math.tanh(cell)], [sigmoid(0.2 * 5) * Math.tanh(cell)], [cell]],
  },
  QuantizeLinear: { shape: [2], weights: { s: weight([], 0.3) }, expected: [[3, 7]] },
  DynamicQuantizeLinear: { shape: [2], weights: {}, expected: [[127, 255], [2 / 255], [0]] },
  Split: { shape: [2], weights: {}, attributes: { num_outputs: 2 }, expected: [[1], [2]] },
};

function assertValues(tensors, expected) {
  const flat = tensors.flatMap(valuesOf);
  assert.equal(flat.length, expected.flat().length);
  for (const [i, value] of expected.flat().entries())
    assert.ok(Math.abs(flat[i] - value) < 1e-4, `${flat} is not ${expected}`);
}

describe("the reproducer of a layer", () => {
  for (const [op, { shape, weights, attributes, expected }] of Object.entries(LAYERS)) {
    for (const passes of [[], ["FuseOps"], ["SimplifyInference", "FoldConstant", "FuseOps"]]) {
      it(`holds all of a ${op} after [${passes}]`, async () => {
        const outputs = expected.map((_, i) => `y${i}`);
        const nodes = [
          node("Abs", ["x"], ["a"]),
          node(op, ["a", ...Object.keys(weights)], outputs, { name: "layer", ...attributes }),
        ];
        const loaded = await load(onnxModel({ nodes, inputs: { x: shape }, outputs, weights }));
        const model = passes.reduce((last, pass) => last.apply(pass), loaded);
        const cut = (await model.run({ x: floats(shape, [-1, 2]) })).reproducer("layer");
        assert.deepEqual(valuesOf(cut.inputs.a), [1, 2]);
        assertValues((await (await load(cut.text)).run(cut.inputs)).outputs, expected);
      });
    }
  }

  it("holds what is left of a layer that a scale was folded into", async () => {
    const nodes = [node("Conv", ["x", "w", "b"], ["c"], { name: "conv" }), node("Mul", ["c", "s"], ["y"])];
    const weights = { ...LAYERS.Conv.weights, s: weight([1, 1, 1], 2) };
    const model = await load(onnxModel({ nodes, inputs: { x: [1, 2, 1, 1] }, outputs: ["y"], weights }));
    const folded = model.apply("BackwardFoldScaleAxis");
    assert.equal(folded.layers.find(({ name }) => name === "conv").result, null);
    const cut = (await folded.run({ x: floats([1, 2, 1, 1], [1, 2]) })).reproducer("conv");
    assert.match(cut.text, /conv2d/);
    assertValues((await (await load(cut.text)).run(cut.inputs)).outputs, [[32]]);
  });

  it("has all its outputs in the command too", async (context) => {
    const { shape, weights, attributes } = LAYERS.LSTM;
    const outputs = ["y", "h", "c"];
    const nodes = [node("LSTM", ["x", "w", "r"], outputs, { name: "layer", ...attributes })];
    const file = scratchFile(context, "model.onnx", onnxModel({ nodes, inputs: { x: shape }, outputs, weights }));
    const out = join(scratchFolder(context), "cut");
    const { text } = jsonOf(["reproduce", file, "--fill", "0", "--node", "layer", "--out", out]);
    assert.equal((await load(text)).outputs.length, 3);
  });

  it("holds a product between quantisers, from its integers on", async () => {
    const nodes = [
      node("QuantizeLinear", ["x", "s"], ["q"], { name: "quantise" }),
      node("DequantizeLinear", ["q", "s"], ["d"], { name: "dequantise" }),
      node("Gemm", ["d", "w", "b"], ["g"], { name: "gemm" }),
      node("QuantizeLinear", ["g", "s"], ["y"], { name: "again" }),
    ];
    const weights = { s: weight([], 0.5), w: weight([2, 1], 3, 4), b: weight([1], 1) };
    const model = await load(onnxModel({ nodes, inputs: { x: [1, 2] }, outputs: ["y"], weights }));
    const trace = await model.run({ x: [[1.1, 1.9]] });
    for (const [name, from, input, expected] of [
      ["dequantise", [], "q", [1, 2]],
      ["again", "quantise", "quantise", [24]],
    ]) {
      const cut = trace.reproducer(name, { from });
      assert.deepEqual(valuesOf(cut.inputs[input]), [2, 4]);
      assertValues((await (await load(cut.text)).run(cut.inputs)).outputs, [expected]);
    }
  });
});

describe("a verdict on unnamed ONNX nodes has their tensors' names", () => {
  const nodes = [
    node("Gemm", ["x", "w", "b"], ["product"], { transB: 1 }),
    node("BatchNormalization", ["product", "g", "b", "b", "g"], ["normal"]),
    node("Mul", ["normal", "normal"], ["square"]),
    node("Sqrt", ["square"], ["root"]),
    node("Div", ["normal", "root"], ["sign"]),
    node("LpNormalization", ["normal"], ["unit"]),
  ];
  const weights = { w: weight([2, 2], 1, 2, 3, 4), b: weight([2], 0, 0), g: weight([2], 1, 1) };
  const pipelines = [
    [],
    ["FuseOps"],
    ["SimplifyInference"],
    ["SimplifyInference", "FoldConstant", "BackwardFoldScaleAxis", "ForwardFoldScaleAxis", "SimplifyExpr", "FuseOps"],
  ];
  for (const passes of pipelines) {
    it(`after [${passes}]`, async () => {
      for (const output of ["sign", "unit"]) {
        const loaded = await load(onnxModel({ nodes, inputs: { x: [1, 2] }, outputs: [output], weights }));
        const model = passes.reduce((last, pass) => last.apply(pass), loaded);
        const verdicts = [];
        for (const value of [1e20, 2e38, Number.NaN, 0]) {
          const trace = await model.run({ x: [[value, value]] }, { keep: [] });
          const found = trace.explainNonFinite();
          if (value !== 0) assert.equal(found.benign, false);
          verdicts.push(found, trace.firstNonFinite(), trace.health());
          if (found?.op) verdicts.push(trace.reproducer(found.layer).name);
        }
        const theirs = await loaded.bind({ w: floats([2, 2], [1, 2, 3, -4]) }).run({ x: [[1, 1]] });
        const { first, summary } = await compare(await model.run({ x: [[1, 1]] }), theirs);
        assert.notEqual(first, null);
        // A value that a pass made has only a node's name, which must then stand beside its layer's.
        const withoutSpareName = (_, entry) => (entry?.layer ? { ...entry, name: entry.layer } : entry);
        const text = JSON.stringify([...verdicts, summary], withoutSpareName).replace(
          /%\d+\[[^=]*= \S+ \(in \w+\)/g,
          "",
        );
        assert.doesNotMatch(text, /%\d|@\d/, text.match(/.{0,200}[%@]\d.{0,100}/)?.[0]);
      }
    });
  }
});
