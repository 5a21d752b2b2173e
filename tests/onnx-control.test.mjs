// What onnxruntime cannot record of ONNX's defaults, scans and maps. tests/onnx/files.py has the models' sources.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { failure, floats, valuesOf } from "./support/programs.mjs";

const loadModel = (name, options) =>
  load(readFileSync(new URL(`fixtures/onnx/${name}.onnx`, import.meta.url)), options);
const zeros = (...shape) => floats(shape, new Array(shape[0] * shape[1]).fill(0));
const integers = (...shape) => ({ dtype: "int32", shape, data: new Int32Array(shape[0] * shape[1]) });
const ownShape = { dtype: "int64", shape: [2], data: BigInt64Array.of(3n, 2n) };

describe("initializers that are all inputs too", () => {
  const x = floats([2, 3], [1, 2, 3, 4, 5, 6]);

  it("are used unless they are given", async () => {
    const model = await loadModel("defaults");
    assert.deepEqual(
      model.inputs.map(({ name }) => name),
      ["x"],
    );
    assert.deepEqual((await model.run({ x })).outputs[0], floats([6, 2], [2, 3, 4, 5, 6, 7, 2, 3, 4, 5, 6, 7]));
    const given = await model.run({ x, s: [2, 3], b: [10, 20, 30] });
    assert.deepEqual(given.outputs[0], floats([4, 3], [11, 22, 33, 14, 25, 36, 11, 22, 33, 14, 25, 36]));
  });

  it("leave the nodes the numbers that links know them by", async () => {
    const model = await loadModel("defaults");
    const numberOf = (name) => model.nodes[model.indexOf(name)].name;
    assert.deepEqual(["r", "f", "back", "j"].map(numberOf), ["%0", "%1", "%2", "%4"]);
    assert.equal(model.nodes[model.indexOf("%3")].op, "tuple");
  });

  it("settle the types that are shown, which follow a new binding", async () => {
    const model = await loadModel("defaults");
    assert.deepEqual(model.typeOf("r").shape, [3, 2]);
    assert.deepEqual(model.bind({ s: [1, 6] }).typeOf("r").shape, [1, 6]);
    const edited = await model.run({ x, s: [1, 6] }, { set: { r: zeros(1, 6) } });
    assert.deepEqual(edited.outputs[0], floats([2, 6], new Array(12).fill(1)));
    await assert.rejects(model.run({ x }, { set: { r: zeros(1, 6) } }), failure("binding", "set gives it"));
  });

  it("cannot be replaced once a pass has made them constants", async () => {
    const { model } = (await loadModel("defaults")).pipeline().at(-1);
    await assert.rejects(model.run({ x, s: [2, 3] }), failure("binding", "holds a constant for s"));
    assert.deepEqual((await model.run({ x, s: ownShape })).outputs[0].shape, [6, 2]);
  });

  it("need a value once pinned shapes rule the default out", async () => {
    const model = await loadModel("defaults", { shapes: { N: 2 } });
    await assert.rejects(model.run({ x }), failure("missing-value", "b"));
    assert.deepEqual(valuesOf((await model.run({ x, b: [0, 10] })).outputs[0]).slice(0, 4), [1, 12, 3, 14]);
  });
});

describe("an initializer that was folded", () => {
  const x = floats([2, 3], [1, 2, 3, 4, 5, 6]);
  const ignored = failure("binding", "holds a constant for s");

  it("refuses another value, however that is given", async () => {
    const model = await loadModel("folded");
    await assert.rejects(model.run({ x, s: [2, 3] }), ignored);
    await assert.rejects(model.run({ x }, { set: { s: [2, 3] } }), ignored);
    assert.throws(() => model.bind({ x, s: [2, 3] }), ignored);
    await assert.rejects(model.apply("FoldConstant").run({ x, s: [2, 3] }), ignored);
  });

  it("takes its own value, and one that may go unused", async () => {
    const model = await loadModel("folded");
    const squares = [floats([3, 2], [1, 4, 9, 16, 25, 36])];
    assert.deepEqual(
      (await model.run({ x, s: ownShape, p: { dtype: "float64", shape: [], data: Float64Array.of(2) } })).outputs,
      squares,
    );
    assert.deepEqual((await model.run({ x, s: [2, 3] }, { allowUnused: true })).outputs, squares);
  });
});

describe("Scan", () => {
  it("of no rounds keeps the other extents and the dtypes", async () => {
    const model = await loadModel("scans");
    for (const each of [model, await load(model.toText({ metadata: true }))]) {
      const { outputs } = await each.run({ x: zeros(0, 3), k: integers(5, 0) });
      assert.deepEqual(outputs, [zeros(0, 3), integers(5, 0)]);
    }
  });

  it("refuses inputs of different lengths", async () => {
    const inputs = { x: zeros(2, 3), k: integers(5, 4) };
    await assert.rejects((await loadModel("scans")).run(inputs), failure("type", "equally long", "2 and 4"));
  });
});

it("SequenceMap refuses sequences of different lengths", async () => {
  const model = await loadModel("maps");
  assert.deepEqual(valuesOf((await model.run({ a: [1, 2], b: [10, 20] })).outputs[0]), [11, 22]);
  await assert.rejects(model.run({ a: [1, 2], b: [10, 20, 30] }), failure("type", "equally long", "2 and 3"));
});

it("ZipMap gives a column for each label", async () => {
  const x = floats([1, 2], [0.25, 0.75]);
  assert.deepEqual((await (await loadModel("zipped")).run({ x })).outputs, [x]);
});

it("a loop may give two sequences of 140,000 tensors", async () => {
  const model = await load(`def @main(%n: int32) {
    let %loop = fn (%i: int32, %up, %down) {
      if (less(%i, %n)) {
        %loop(add(%i, 1), onnx.sequence_insert(%up, %i), onnx.sequence_insert(%down, %i, 0))
      } else { (%up, %down) }
    };
    %0 = %loop(0, (), ());
    add(stack(%0.0), stack(%0.1))
  }`);
  const [sums] = (await model.run({ n: 140_000 })).outputs;
  assert.deepEqual([sums.shape, new Set(sums.data)], [[140_000], new Set([139_999])]);
});
