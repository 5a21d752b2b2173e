// A plan is made from the last one when only the inputs' extents change. It must give what a new model gives.
import assert from "node:assert/strict";
import { before, it } from "node:test";
import { init, load, memoryUsage } from "relayscope";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";
import { chooser } from "./support/random-networks.mjs";
import { randomFloats, randomHalves } from "./support/stored-weights.mjs";

before(() => init({ threads: 1 }));

const list = (...values) => ({ dtype: "int64", shape: [values.length], data: BigInt64Array.from(values, BigInt) });

/** It has weights that are cut by one input's length, a broadcast that comes and goes, and shape arithmetic. */
function network(choose) {
  const nodes = [
    onnxNode("Shape", ["other"], ["length"], { end: 1 }),
    onnxNode("Add", ["length", "width"], ["end"]),
    onnxNode("Slice", ["table", "length", "end", "first"], ["part"]),
    onnxNode("Tanh", ["part"], ["w"]),
    onnxNode("MatMul", ["x", "w"], ["product"]),
    onnxNode("Relu", ["product"], ["positive"]),
    onnxNode("Add", ["positive", "addend"], ["sum"]),
    onnxNode("Sigmoid", ["sum"], ["gate"]),
    onnxNode("Mul", ["gate", "sum"], ["gated"]),
    onnxNode("Concat", ["gated", "other"], ["joined"], { axis: 0 }),
    onnxNode("Shape", ["joined"], ["shape"]),
    onnxNode("ConstantOfShape", ["shape"], ["zeros"]),
    onnxNode("Exp", ["zeros"], ["ones"]),
    onnxNode("Sub", ["joined", "ones"], ["y"]),
  ];
  const weights = { table: randomFloats([40, 6], choose), width: list(12), first: list(0) };
  const inputs = { x: ["rows", 12], addend: ["some", 6], other: ["more", 6] };
  return onnxModel({ nodes, inputs, outputs: ["y"], weights });
}

async function outcomeOf(model, inputs, options) {
  try {
    const trace = await model.run(inputs, options);
    const tensors = trace.names.map((name) => [name, trace.get(name)]);
    trace.dispose();
    return tensors;
  } catch (error) {
    return error.message;
  }
}

for (const options of [{}, { keep: [] }, { memory: 0 }, { kernels: "reference" }, { kernels: "loops" }]) {
  it(`any order of shapes, with ${JSON.stringify(options)}`, async () => {
    const choose = chooser(17);
    const bytes = network(choose);
    const model = await load(bytes);
    let failures = 0;
    for (let step = 0; step < 80; step++) {
      const rows = choose.pick(0, 1, 1, 2, 3, 12, 13);
      const inputs = {
        x: randomFloats([rows, 12], choose),
        addend: randomFloats([choose.pick(rows, rows, 1, 3), 6], choose),
        other: randomFloats([choose.pick(0, 1, 2, 3, 20, 21, 35), 6], choose),
      };
      const fresh = await load(bytes);
      const expected = await outcomeOf(fresh, inputs, options);
      assert.deepEqual(await outcomeOf(model, inputs, options), expected, `step ${step}`);
      if (typeof expected === "string") failures++;
      fresh.dispose();
    }
    assert.ok(failures > 0 && failures < 40, `${failures} runs failed`);
    model.dispose();
  });
}

it("what is computed from weights is held once, whatever the shapes and whatever is kept", async () => {
  const choose = chooser(5);
  const size = 512 * 512;
  const nodes = ["a", "b", "c"].flatMap((name, index) => [
    onnxNode("Cast", ["table"], [`${name}Wide`], { to: 1 }),
    onnxNode("Gather", [`${name}Wide`, "ids"], [`${name}Rows`]),
    onnxNode("Add", [`${name}Rows`, ["bias", "a", "b"][index]], [name]),
  ]);
  const weights = { table: randomHalves("float16", [512, 512], choose), bias: randomFloats([512], choose) };
  const model = await load(
    onnxModel({ nodes, inputs: { ids: { dtype: "int64", shape: ["n"] } }, outputs: ["c"], weights }),
  );
  const start = memoryUsage().used;
  for (let count = 1; count <= 12; count++) {
    const ids = list(...new Array(count).fill(count));
    (await model.run({ ids }, { keep: [[], "a", "all"][count % 3] })).dispose();
    assert.ok(memoryUsage().used - start < 1.2 * 4 * size, `${memoryUsage().used - start} bytes after ${count} runs`);
  }
  model.dispose();
});

it("nodes whose extents only the run can tell still share a kernel, whenever the extents allow", async () => {
  const nodes = [
    onnxNode("Compress", ["x", "chosen"], ["rows"], { axis: 0 }),
    onnxNode("Compress", ["x", "others"], ["addend"], { axis: 0 }),
    onnxNode("MatMul", ["rows", "w"], ["product"]),
    onnxNode("Add", ["product", "addend"], ["sum"]),
    onnxNode("Relu", ["sum"], ["y"]),
  ];
  const mask = { dtype: "bool", shape: [3] };
  const weights = { w: { shape: [2, 2], data: [1, 2, 3, -4] } };
  const model = await load(
    onnxModel({ nodes, inputs: { x: [3, 2], chosen: mask, others: mask }, outputs: ["y"], weights }),
  );
  const x = [1, 2, 3, 4, 5, -6];
  const cases = [
    { chosen: [1, 1, 0], others: [0, 1, 1], y: [10, 0, 20, 0], fused: true },
    { chosen: [0, 0, 1], others: [1, 1, 1], y: [0, 36, 0, 38, 0, 28], fused: false },
    { chosen: [1, 0, 1], others: [0, 1, 0], y: [10, 0, 0, 38], fused: true },
    { chosen: [0, 0, 0], others: [1, 0, 0], y: [], fused: false },
  ];
  for (const { chosen, others, y, fused } of cases) {
    const trace = await model.run({ x, chosen, others });
    assert.deepEqual(Array.from(trace.outputs[0].data), y);
    if (fused) assert.match(trace.timings.at(-1).kernel, /gemm/);
    trace.dispose();
  }
  await assert.rejects(model.run({ x, chosen: [1, 1, 0], others: [1, 1, 1] }), /Add/);
  model.dispose();
});
