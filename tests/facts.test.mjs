// What the core works out about nodes and tensors: users, layout, quantisation, cost and statistics.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { load, statsOf } from "relayscope";
import { floats, program } from "./support/programs.mjs";

const numbered = (lines) => lines.map((line, i) => (i < lines.length - 1 ? `%${i} = ${line}` : line));

async function run(parameters, lines, inputs = {}, options = {}) {
  const model = await program(parameters, numbered(lines));
  return model.run(inputs, { fill: 1, ...options });
}

describe("a node's users", () => {
  it("are listed once each, for nodes and parameters, and through lets", async () => {
    const model = await load(`def @main(%x: Tensor[(2), float32], %idle: Tensor[(2), float32]) {
      %0 = add(%x, %x);
      let %y = %0;
      %1 = exp(%y);
      %2 = multiply(%0, %x);
      subtract(%1, %2)
    }`);
    assert.deepEqual(
      ["x", "idle", "%0", "%y", "%1", "output"].map((name) => model.usersOf(name)),
      [["%0", "%2"], [], ["%1", "%2"], ["%1", "%2"], ["output"], []],
    );
    assert.throws(() => model.usersOf("nothing"), { code: "name" });
  });
});

describe("a layout", () => {
  const layoutsOf = (trace, names) => names.map((name) => trace.layout(name)?.layout ?? null);
  const NHWC = 'data_layout="NHWC", kernel_layout="HWIO"';

  it("comes from the nearest layer, up or down the flow", async () => {
    const trace = await run({ x: [1, 5, 5, 6], w: [1, 1, 6, 8] }, [
      "negative(%x)",
      `nn.conv2d(%0, %w, ${NHWC})`,
      "nn.relu(%1)",
      "transpose(%2, axes=[0, 3, 1, 2])",
      "exp(%3)",
      'layout_transform(%4, src_layout="NCHW", dst_layout="NCHW4c")',
      "abs(%5)",
    ]);
    assert.deepEqual(layoutsOf(trace, ["x", "w", "%2", "%3", "output"]), ["NHWC", "HWIO", "NHWC", "NCHW", "NCHW4c"]);
    assert.deepEqual(trace.layout("%2"), { layout: "NHWC", source: "%1" });
  });

  it("follows a transposition either way, and ends where the axes lose their meaning", async () => {
    const trace = await run({ x: [1, 4, 5, 3], w: [2, 3, 1, 1], s: [2] }, [
      "transpose(%x, axes=[0, 3, 1, 2])",
      "nn.conv2d(%0, %w)",
      "transpose(%1, axes=[0, 2, -1, 1])",
      "transpose(%1, axes=[0, 1, 3, 2])",
      "reshape(%1, newshape=[1, 4, 2, 5])",
      "mean(%2, axis=[1, 2], keepdims=True)",
      "mean(%2, axis=[1])",
      "multiply(%2, %s)",
      "(%3, %4, %5, %6, %7)",
    ]);
    const names = ["x", "%2", "%3", "%4", "%5", "%6", "s", "output.4", "output"];
    assert.deepEqual(layoutsOf(trace, names), ["NHWC", "NHWC", "NCHW", null, "NHWC", null, null, "NHWC", null]);
  });

  it("is that of the layer that made a tensor, though the next one reads it as another", async () => {
    const lines = [`nn.conv2d(%x, %w, ${NHWC})`, "nn.relu(%0)", "nn.max_pool2d(%1, pool_size=[2, 2])"];
    const trace = await run({ x: [1, 4, 4, 4], w: [1, 1, 4, 4] }, lines);
    assert.deepEqual(layoutsOf(trace, ["%1", "output"]), ["NHWC", "NCHW"]);
  });

  it("passes through joins, tuples, fused functions and a node that is set", async () => {
    const model = await program(
      { x: [1, 3, 3, 2], w: [1, 1, 2, 4] },
      numbered([
        `nn.conv2d(%x, %w, ${NHWC})`,
        "nn.relu(%0)",
        "(%1, %0)",
        "concatenate(%2, axis=3)",
        "split(%3, indices_or_sections=2, axis=3)",
        "%4.1",
        "nn.softmax(%5)",
      ]),
    );
    for (const each of [model, model.apply("FuseOps")]) {
      const trace = await each.run({}, { fill: 1 });
      assert.deepEqual(layoutsOf(trace, ["x", "w", "%3", "%4.0", "output"]), ["NHWC", "HWIO", "NHWC", "NHWC", "NHWC"]);
    }
    const edited = await model.run({}, { fill: 1, set: { "%1": new Float32Array(36) } });
    assert.deepEqual(layoutsOf(edited, ["%1", "output"]), ["NHWC", "NHWC"]);
  });

  it("reaches along a chain of any length", async () => {
    const chain = Array.from({ length: 30_000 }, (_, i) => `negative(%${i})`);
    const trace = await run({ x: [1, 2, 2, 1] }, ["abs(%x)", ...chain, 'nn.global_max_pool2d(%30000, layout="NHWC")']);
    assert.deepEqual(trace.layout("x"), { layout: "NHWC", source: "output" });
  });
});

describe("real values", () => {
  const realsOf = (trace, name) => trace.quantization(name) && [...trace.dequantize(name).data];
  const int8 = (name) => `cast(%${name}, dtype="int8")`;

  it("follow each channel's scale from the node that made or uses a tensor", async () => {
    const lines = [
      'qnn.quantize(%x, %s, 3, out_dtype="int8", axis=0)',
      "clip(%0, a_min=0f, a_max=9f)",
      "reverse(%1, axis=0)",
      "argmax(%1, axis=[0])",
      "transpose(%1)",
    ];
    const trace = await run({ x: [2, 2], s: [2] }, [...lines, "(%2, %3, %4)"], { x: [1, 2, 4, 20], s: [0.5, 2] });
    assert.deepEqual(trace.quantization("%1"), {
      scale: floats([2, 1], [0.5, 2]),
      zeroPoint: { dtype: "int32", shape: [], data: Int32Array.of(3) },
      source: "%0",
    });
    assert.deepEqual(realsOf(trace, "%0"), [1, 2, 4, 20]);
    assert.deepEqual(realsOf(trace, "%1"), [1, 2, 4, 12]);
    for (const moved of ["%2", "%4"]) assert.equal(realsOf(trace, moved), null, "the channels have moved");
    assert.equal(realsOf(trace, "%3"), null, "indices");
    assert.equal(realsOf(trace, "x"), null);
    assert.throws(() => trace.dequantize("x"), { code: "argument", message: /no scale and zero point for x/ });
  });

  it("are known for a product's operands and its sums, also where one scale is 1", async () => {
    for (const scale of [0.5, 1]) {
      const lines = [int8("x"), int8("w"), `qnn.dense(%0, %1, 1, 2, ${scale}f, %s, units=2, out_dtype="int32")`];
      const trace = await run({ x: [1, 2], w: [2, 2], s: [2] }, lines, { x: [3, 5], w: [3, 4, 5, 6], s: [2, 0.25] });
      assert.deepEqual(realsOf(trace, "%0"), [2 * scale, 4 * scale]);
      assert.deepEqual(realsOf(trace, "%1"), [2, 4, 0.75, 1]);
      assert.deepEqual(realsOf(trace, "output"), [20 * scale, 5.5 * scale]);
    }
  });

  it("go by each side's own scale and axis in a sum", async () => {
    const lines = [int8("x"), int8("x"), "qnn.add(%0, %1, 0.5f, 1, %s, 0, 0.25f, 0, rhs_axis=0)"];
    const trace = await run({ x: [2, 2], s: [2] }, lines, { x: [1, 2, 3, 4], s: [1, 2] });
    assert.deepEqual(realsOf(trace, "%0"), [0, 0.5, 1, 1.5]);
    assert.deepEqual(realsOf(trace, "%1"), [1, 2, 6, 8]);
    assert.deepEqual(realsOf(trace, "output"), [1, 2.5, 7, 9.5]);
  });

  it("of a depthwise convolution's sums are the convolution of its operands' real values", async () => {
    const convolution = 'groups=2, channels=4, kernel_size=[1, 1], data_layout="NHWC", kernel_layout="HWOI"';
    const lines = [int8("x"), int8("w"), `qnn.conv2d(%0, %1, 1, 0, 0.5f, %s, ${convolution}, out_dtype="int32")`];
    const inputs = { x: [3, 7], w: [1, 2, 3, 4], s: [1, 2, 4, 8] };
    const trace = await run({ x: [1, 1, 1, 2], w: [1, 1, 2, 2], s: [4] }, lines, inputs);
    assert.deepEqual(realsOf(trace, "%0"), [1, 3]);
    assert.deepEqual(realsOf(trace, "%1"), [1, 4, 12, 32]);
    assert.deepEqual(realsOf(trace, "output"), [1, 4, 36, 96]);
  });

  it("pass through pools, look-ups and fused functions, with scales that were not kept", async () => {
    const lines = [
      "multiply(%s, 2f)",
      'qnn.quantize(%x, %0, 1, out_dtype="int8")',
      "nn.max_pool2d(%1, pool_size=[1, 2])",
      "take(%2, 1, axis=2)",
    ];
    const model = await program({ x: [1, 1, 2, 2], s: [] }, numbered(lines));
    for (const each of [model, model.apply("FuseOps")]) {
      assert.deepEqual(realsOf(await each.run({ x: [1, 2, 4, 3], s: 0.25 }), "output"), [4]);
    }
    assert.deepEqual(realsOf(await model.run({ x: [1, 2, 4, 3], s: 0.25 }, { keep: [] }), "output"), [4]);
  });

  it("are not carried through a function that is called with two scales", async () => {
    const model = await load(`def @same(%q: Tensor[(1), int8]) { copy(%q) }
      def @main(%x: Tensor[(1), float32]) {
        %0 = qnn.quantize(%x, 1f, 0, out_dtype="int8");
        %1 = qnn.quantize(%x, 2f, 0, out_dtype="int8");
        %2 = @same(%0);
        %3 = @same(%1);
        (%2, %3)
      }`);
    const trace = await model.run({ x: [8] });
    assert.deepEqual(
      ["%0", "%1", "%2", "%3"].map((name) => realsOf(trace, name)),
      [[8], [8], null, null],
    );
  });

  it("ignore the scales of 1 that stand in ONNX's integer operators", async () => {
    const lines = [
      int8("x"),
      'qnn.dense(%0, %0, 0, 0, 1f, 1f, units=1, out_dtype="int32")',
      'cast(%1, dtype="float32")',
      "divide(0.25f, 4f)",
      "multiply(%2, %3)",
      "onnx.quantize(%4, 1f, 2i8)",
    ];
    const trace = await run({ x: [1, 1] }, lines, { x: [8] });
    assert.deepEqual(
      ["%0", "%1", "output"].map((name) => realsOf(trace, name)),
      [null, null, [16]],
    );
  });
});

describe("cost", () => {
  it("counts no bytes for an operand of which only the type is read", async () => {
    const lines = ['cast(%i, dtype="int64")', "onnx.indices(%0, %table, axis=0)", "reshape_like(%i, %i)", "(%1, %2)"];
    const trace = await run({ i: [3], table: [1000, 8] }, lines, { i: [0, 1, 2] });
    const read = new Map(trace.profile().nodes.map(({ name, bytesRead }) => [name, bytesRead]));
    assert.deepEqual([read.get("%1"), read.get("%2")], [3 * 8, 3 * 4]);
  });
});

describe("statistics", () => {
  it("of a caller's tensor leave out what is not finite", async () => {
    await program({ x: [1] }, ["abs(%x)"]);
    const { histogram, ...rest } = statsOf(floats([6], [0, 8, 8, 0, NaN, -Infinity]));
    assert.deepEqual(rest, { min: 0, max: 8, mean: 4, std: 4, zeros: 2, nans: 1, infs: 1 });
    assert.deepEqual(histogram, [2, ...Array(62).fill(0), 2]);
    const vast = statsOf({ dtype: "float64", shape: [2], data: Float64Array.of(-(2 ** 1022), 2 ** 1022) });
    assert.deepEqual([vast.mean, vast.std], [0, 2 ** 1022]);
    assert.throws(() => statsOf({ dtype: "float32", shape: [3], data: new Float32Array(2) }), /holds 3 elements/);
  });
});
