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

  it("need a value once pinned shapes rule the default out", async () => {
    const model = await loadModel("defaults", { shapes: { N: 2 } });
    await assert.rejects(model.run({ x }), failure("missing-value", "b"));
    assert.deepEqual(valuesOf((await model.run({ x, b: [0, 10] })).outputs[0]).slice(0, 4), [1, 12, 3, 14]);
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
