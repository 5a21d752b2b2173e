// Products that read weights as they are stored. They must give the bits of the same product on float32 weights, and
// hold no second copy.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { decodeHalf, init, load, memoryUsage } from "relayscope";
import { BUILDS } from "./support/kernel-properties.mjs";
import { failure, floats, program, valuesOf } from "./support/programs.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";
import { chooser } from "./support/random-networks.mjs";
import {
  bitsOf,
  blockProduct,
  FORMS,
  productOf,
  productWith,
  randomBytes,
  randomFloats,
  randomHalves,
  tensorOf,
} from "./support/stored-weights.mjs";

const seeds = (count) => Array.from({ length: count }, (_, seed) => chooser(Math.imul(seed + 1, 0x9e3779b1)));

/** Mostly small with ragged edges, and now and then too large to be packed whole. */
const sizesOf = ({ pick, between }) =>
  between(0, 7) === 0 ? [pick(256, 304, 331), between(257, 300)] : [pick(between(1, 40), 64, 96), between(1, 70)];

async function checkProduct({ model: bytes, expected: w }, choose) {
  const model = await load(bytes);
  const plain = await program({ x: ["?", w.shape[0]], w: w.shape }, ["nn.matmul(%x, %w, units=None)"]);
  for (const rows of [1, choose.between(2, 9)]) {
    const x = randomFloats([rows, w.shape[0]], choose);
    const traces = await Promise.all([
      model.run({ x }, { keep: [] }),
      model.run({ x }, { memory: 0 }),
      plain.run({ x, w }),
    ]);
    const [result, ...others] = traces.map((trace) => trace.outputs[0]);
    for (const other of others) assert.deepEqual(bitsOf(result), bitsOf(other));
    const largest = w.data.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    for (const [i, value] of productOf(x, w).data.entries())
      assert.ok(Math.abs(result.data[i] - value) <= 1e-6 * largest * w.shape[0], `${result.data[i]} is not ${value}`);
    const product = model.nodes.find((node) => node.op === "nn.dense");
    const [, weights] = traces[1].operands(product.name);
    const transposed = tensorOf(
      "float32",
      weights.shape,
      (i) => w.data[(i % w.shape[0]) * w.shape[1] + Math.floor(i / w.shape[0])],
    );
    assert.deepEqual(bitsOf(weights), bitsOf(transposed));
    for (const trace of traces) trace.dispose();
  }
  model.dispose();
  plain.dispose();
}

/** Spread over all the bytes, or close to the zero point but for a few outliers. */
function activationsAbout({ dtype, data: [zero] }, shape, { pick, between }) {
  const least = dtype === "int8" ? -128 : 0;
  const [spread, rarity] = [pick(255, 12, 18, 30), pick(30, 300)];
  const near = () => Math.max(least, Math.min(least + 255, zero + between(-spread, spread)));
  return tensorOf(dtype, shape, () => (between(0, rarity) === 0 ? between(0, 255) : near()));
}

async function checkIntegerProduct(choose, kernels) {
  const [depth, some] = sizesOf(choose);
  const columns = choose.pick(some, 8 * Math.ceil(some / 8));
  const [leftType, rightType] = [0, 1].map(() => choose.pick("int8", "uint8"));
  const transposed = choose.pick(true, false);
  const weights = {
    stored: randomBytes(rightType, transposed ? [columns, depth] : [depth, columns], choose),
    xZero: randomBytes(leftType, [], choose),
    wZero: randomBytes(rightType, choose.pick([], [columns]), choose),
  };
  const nodes = [
    onnxNode(transposed ? "Transpose" : "Identity", ["stored"], ["w"]),
    onnxNode("MatMulInteger", ["x", "w", "xZero", "wZero"], ["y"]),
  ];
  const inputs = { x: { dtype: leftType, shape: ["rows", depth] } };
  const model = await load(onnxModel({ nodes, inputs, outputs: ["y"], weights }));
  const w = tensorOf("float32", [depth, columns], (i) => {
    const stored = weights.stored.data[transposed ? (i % columns) * depth + Math.floor(i / columns) : i];
    return stored - (weights.wZero.data[i % columns] ?? weights.wZero.data[0]);
  });
  for (const rows of [1, choose.between(2, 9)]) {
    const x = activationsAbout(weights.xZero, [rows, depth], choose);
    const trace = await model.run({ x });
    kernels.add(trace.timings.at(-1).kernel);
    const centred = floats(
      x.shape,
      valuesOf(x).map((value) => value - weights.xZero.data[0]),
    );
    assert.deepEqual(valuesOf(trace.outputs[0]).map(Math.fround), valuesOf(productOf(centred, w)));
    trace.dispose();
  }
  model.dispose();
}

for (const build of BUILDS) {
  describe(`${build.simd} SIMD on ${build.threads} threads`, () => {
    before(() => init(build));

    for (const form of Object.keys(FORMS)) {
      it(`weights stored as ${form}`, async () => {
        for (const choose of seeds(40)) await checkProduct(productWith(form, ...sizesOf(choose), choose), choose);
      });
    }

    it("weights in blocks of any size, with any kind of zero point", async () => {
      for (const choose of seeds(60)) {
        const { pick } = choose;
        const form = { bits: pick(2, 4, 4, 8), block: pick(16, 32, 128), zeros: pick("none", "packed", "real") };
        await checkProduct(blockProduct(...sizesOf(choose), choose, form), choose);
      }
    });

    it("integer products are exact", async () => {
      const kernels = new Set();
      for (const choose of seeds(80)) await checkIntegerProduct(choose, kernels);
      assert.equal(kernels.size, build.simd === "relaxed" ? 3 : 2, [...kernels].join());
    });

    it("no sum of bytes overflows, at any size of the weights and the activations", async () => {
      const [depth, columns] = [96, 8];
      for (const weight of [-128, 127, 64, 33, -32, 1]) {
        const weights = { w: tensorOf("int8", [depth, columns], () => weight) };
        const inputs = { x: { dtype: "int8", shape: [2, depth] } };
        const model = await load(
          onnxModel({ nodes: [onnxNode("MatMulInteger", ["x", "w"], ["y"])], inputs, outputs: ["y"], weights }),
        );
        for (let level = -66; level <= 66; level++) {
          const trace = await model.run({ x: new Array(2 * depth).fill(level) });
          assert.deepEqual(valuesOf(trace.outputs[0]), new Array(2 * columns).fill(depth * weight * level + 0));
          trace.dispose();
        }
        model.dispose();
      }
    });

    it("one row has the same bits whether or not the weights can be read in place", async () => {
      const choose = chooser(9);
      const [x, wide] = [randomFloats([1, 70], choose), randomFloats([140, 46], choose)];
      const lines = [
        "%0 = strided_slice(%wide, begin=[0, 0], end=[140, 46], strides=[2, 2])",
        "nn.matmul(%x, %0, units=None)",
      ];
      const model = await program({ x: x.shape, wide: wide.shape }, lines, { params: { wide } });
      const strided = await model.run({ x });
      const dense = await model.run({ x }, { set: { "%0": strided.get("%0") } });
      assert.deepEqual(bitsOf(strided.outputs[0]), bitsOf(dense.outputs[0]));
      for (const each of [strided, dense, model]) each.dispose();
    });

    it("blocks with float16 scales and activations give what their nodes give one by one", async () => {
      for (const choose of seeds(8)) {
        const form = { bits: 4, block: 32, zeros: choose.pick("none", "packed", "real"), dtype: "float16" };
        const model = await load(blockProduct(96, choose.between(1, 40), choose, form).model);
        const x = randomHalves("float16", [choose.pick(1, 3), 96], choose);
        const traces = [await model.run({ x }, { keep: [] }), await model.run({ x }, { keep: /./ })];
        assert.deepEqual(traces[0].outputs, traces[1].outputs);
        for (const each of [...traces, model]) each.dispose();
      }
    });

    it("every float16 is widened exactly, infinities and NaN too", async () => {
      const finite = (bits) => (bits & 0x7c00) !== 0x7c00;
      const all = Array.from({ length: 65536 }, (_, bits) => bits);
      for (const patterns of [all, all.filter(finite)]) {
        const w = { dtype: "float16", shape: [1, patterns.length], data: Uint16Array.from(patterns) };
        const lines = ['nn.matmul(%x, cast(%w, dtype="float32"), units=None)'];
        const model = await program({ x: [1, 1], w: `Tensor[(1, ${patterns.length}), float16]` }, lines, {
          params: { w },
        });
        for (const factor of [1, 65504, 2 ** 16, 2 ** -140]) {
          const trace = await model.run({ x: [factor] });
          assert.deepEqual(
            valuesOf(trace.outputs[0]),
            Array.from(decodeHalf(w), (value) => Math.fround(value * factor) + 0),
          );
          trace.dispose();
        }
        model.dispose();
      }
    });
  });
}

describe("the weights are held once", () => {
  before(() => init({ threads: 1 }));
  const [depth, columns] = [512, 1024];
  const blocks = (dtype) => (choose) =>
    blockProduct(depth, columns, choose, { bits: 4, block: 32, zeros: "packed", dtype });
  const makers = {
    ...Object.fromEntries(
      ["halves", "bytes"].map((form) => [form, (choose) => productWith(form, depth, columns, choose)]),
    ),
    "4-bit blocks": blocks("float32"),
    "4-bit blocks with float16 activations": blocks("float16"),
  };
  for (const [form, make] of Object.entries(makers)) {
    it(form, async () => {
      const model = await load(make(chooser(3)).model);
      const start = memoryUsage().used;
      for (let rows = 1; rows <= 12; rows++) {
        const trace = await model.run({ x: new Array(rows * depth).fill(1) });
        // The floats would take 2 MB, and even the 4-bit levels a quarter of one.
        assert.ok(memoryUsage().used - start < 200e3, `${memoryUsage().used - start} bytes with ${rows} rows`);
        trace.dispose();
      }
      model.dispose();
    });
  }

  it("float32 weights are packed only up to a fixed allowance, which comes back", async () => {
    const side = 2048;
    const names = ["a", "b", "c", "d", "e", "f"];
    const w = { dtype: "float32", shape: [side, side], data: new Float32Array(side * side).fill(1 / side) };
    const lines = names.map((name, i) => `%${i} = nn.dense(${i === 0 ? "%x" : `%${i - 1}`}, %${name}, units=None)`);
    const shapes = { x: ["?", side], ...Object.fromEntries(names.map((name) => [name, w.shape])) };
    for (let round = 0; round < 2; round++) {
      const model = await program(shapes, [...lines, "%5"], {
        params: Object.fromEntries(names.map((name) => [name, w])),
      });
      const start = memoryUsage().used;
      for (const [rows, megabytes] of [
        [1, 0],
        [2, 64],
        [3, 64],
      ]) {
        const trace = await model.run({ x: new Array(rows * side).fill(3) });
        assert.ok(trace.outputs[0].data.every((value) => value === 3));
        trace.dispose();
        assert.equal(Math.round((memoryUsage().used - start) / 2 ** 20), megabytes);
      }
      model.dispose();
    }
  });

  it("a float16 table that is gathered from, and multiplied by as its transpose", async () => {
    const choose = chooser(4);
    const nodes = [
      onnxNode("Gather", ["table", "ids"], ["x"]),
      onnxNode("Transpose", ["table"], ["w"]),
      onnxNode("MatMul", ["x", "w"], ["y"]),
    ];
    const weights = { table: randomHalves("float16", [columns, depth], choose) };
    const model = await load(
      onnxModel({ nodes, inputs: { ids: { dtype: "int64", shape: [1] } }, outputs: ["y"], weights }),
    );
    const start = memoryUsage().used;
    const trace = await model.run({ ids: [7] }, { keep: [] });
    assert.ok(memoryUsage().used - start < 200e3);
    const apart = await model.run({ ids: [7] }, { kernels: "reference" });
    const [ours, plain] = [trace, apart].map(({ outputs }) => decodeHalf(outputs[0]));
    assert.ok(ours.every((value, i) => Math.abs(value - plain[i]) <= 2e-3 * Math.abs(plain[i]) + 1e-4));
    for (const each of [trace, apart, model]) each.dispose();
  });

  it("in a branch, where every node can still be read", async () => {
    const choose = chooser(5);
    const weights = {
      levels: randomBytes("uint8", [columns, depth / 32, 16], choose),
      scales: randomFloats([columns, depth / 32], choose),
    };
    const attributes = { domain: "com.microsoft", K: depth, N: columns, bits: 4, block_size: 32 };
    const product = (output) => onnxNode("MatMulNBits", ["x", "levels", "scales"], [output], attributes);
    const branches = {
      then_branch: onnxGraph({ nodes: [product("inner")], outputs: ["inner"] }),
      else_branch: onnxGraph({ nodes: [onnxNode("Neg", ["x"], ["negated"])], outputs: ["negated"] }),
    };
    const nodes = [onnxNode("If", ["flag"], ["y"], branches), product("outer")];
    const inputs = { x: [1, depth], flag: { dtype: "bool", shape: [] } };
    const model = await load(onnxModel({ nodes, inputs, outputs: ["y", "outer"], weights }));
    const start = memoryUsage().used;
    const trace = await model.run({ x: randomFloats([1, depth], choose), flag: [1] });
    assert.ok(memoryUsage().used - start < 200e3, `${memoryUsage().used - start} bytes`);
    assert.deepEqual(trace.outputs[0], trace.outputs[1]);
    for (const op of ["bitwise_and", "subtract", "strided_slice"]) {
      const [inner, outer] = model.nodes
        .filter((node) => node.op === op)
        .map(({ name }) => trace.has(name) && trace.get(name));
      assert.ok(inner && Buffer.from(inner.data.buffer).equals(Buffer.from(outer.data.buffer)), op);
    }
    trace.dispose();
    model.dispose();
  });

  const fourBits = () => blockProduct(depth, columns, chooser(6), { bits: 4, block: 32, zeros: "none" }).model;
  const ones = (rows) => ({ x: new Array(rows * depth).fill(1) });

  it("in a model that is cut, or has been through a pass that left its nodes", async () => {
    const model = await load(fourBits());
    const expected = await model.run(ones(1));
    for (const derived of [model.withOutputs("y"), model.slice({ to: "y" }), model.apply("EliminateCommonSubexpr")]) {
      const start = memoryUsage().used;
      const trace = await derived.run(ones(1));
      assert.ok(memoryUsage().used - start < 200e3);
      assert.deepEqual(trace.outputs[0], expected.outputs[0]);
      trace.dispose();
      derived.dispose();
    }
    expected.dispose();
    model.dispose();
  });

  it("once the plan of a run that wanted the floats has gone", async () => {
    const model = await load(fourBits());
    const start = memoryUsage().used;
    (await model.run(ones(1), { keep: /./ })).dispose();
    for (let rows = 1; rows <= 8; rows++) (await model.run(ones(rows))).dispose();
    assert.ok(memoryUsage().used - start < 200e3);
    model.dispose();
  });

  it("when each shape takes another part of them", async () => {
    const nodes = [
      onnxNode("Shape", ["x"], ["end"], { start: 1 }),
      onnxNode("Slice", ["table", "zero", "end", "zero"], ["w"]),
      onnxNode("MatMul", ["x", "w"], ["y"]),
    ];
    const weights = {
      table: randomFloats([depth, 256], chooser(7)),
      zero: { dtype: "int64", shape: [1], data: BigInt64Array.of(0n) },
    };
    const model = await load(onnxModel({ nodes, inputs: { x: [2, "length"] }, outputs: ["y"], weights }));
    const start = memoryUsage().used;
    for (let length = 100; length < 120; length++) (await model.run({ x: new Array(2 * length).fill(1) })).dispose();
    assert.ok(memoryUsage().used - start < 200e3);
    model.dispose();
  });
});

it("levels and scales whose number only the run can tell are checked", async () => {
  await init({ threads: 1 });
  const choose = chooser(8);
  const cut = (name) => onnxNode("Slice", [`all${name}`, "zero", "end", "zero"], [name]);
  const zero = { dtype: "int64", shape: [1], data: BigInt64Array.of(0n) };
  const attributes = { domain: "com.microsoft", K: 32, N: 64, bits: 4, block_size: 32 };
  const graphs = [
    {
      nodes: [cut("Levels"), onnxNode("MatMulNBits", ["x", "Levels", "scales"], ["y"], attributes)],
      weights: { zero, allLevels: randomBytes("uint8", [64, 1, 16], choose), scales: randomFloats([64], choose) },
    },
    {
      nodes: [
        cut("Scales"),
        onnxNode("DequantizeLinear", ["levels", "Scales"], ["w"]),
        onnxNode("MatMul", ["x", "w"], ["y"]),
      ],
      weights: { zero, allScales: randomFloats([64], choose), levels: randomBytes("int8", [32, 64], choose) },
    },
  ];
  for (const graph of graphs) {
    const model = await load(
      onnxModel({ ...graph, inputs: { x: [1, 32], end: { dtype: "int64", shape: [1] } }, outputs: ["y"] }),
    );
    const x = new Array(32).fill(1);
    (await model.run({ x, end: [64] })).dispose();
    await assert.rejects(model.run({ x, end: [2] }), failure("type"));
    model.dispose();
  }
});
