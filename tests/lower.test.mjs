// lower() and `kernels: "loops"`. Texts and values here are worked out by hand; operators.test.mjs has TVM's values.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "relayscope";
import { assertTensorClose, expectedTensors } from "./support/files.mjs";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";

const FUSED = `def @main(%x: Tensor[(2, 3), float32], %w: Tensor[(2, 3), float32], %b: Tensor[(2), float32]) {
  %2 = fn (%p0: Tensor[(2, 3), float32], %p1: Tensor[(2, 3), float32], %p2: Tensor[(2), float32], Primitive=1) {
    %0 = nn.dense(%p0, %p1, units=None);
    %1 = add(%0, %p2);
    %5 = nn.relu(%1);
    %5
  };
  %3 = %2(%x, %w, %b);
  multiply(%3, 0.5f)
}`;
const INPUTS = { x: [1, 2, 3, 4, 5, 6], w: [1, 0, -1, 2, 1, 0], b: [1, -3] };

const loops = (model, inputs, options) => model.run(inputs, { kernels: "loops", ...options });
const kernelsOf = (trace) => trace.timings.map(({ kernel }) => kernel);
const linesOf = (text) => text.trimEnd().split("\n");
/** Without the signature and the buffers. */
const nestsOf = (text) => linesOf(text).filter((line) => !/T\.(prim_func|Buffer|allocate)/.test(line));

test("a fused function is one kernel, and an operator outside it another", async () => {
  const kernels = (await load(FUSED)).lower();
  assert.deepEqual(
    kernels.map(({ name, nodes, callers, external, note }) => [name, nodes, callers, external, note]),
    [
      ["fused_nn_dense_add_nn_relu", ["%0", "%1", "%5"], ["%3"], [], null],
      ["fused_multiply", ["output"], [], [], null],
    ],
  );
  assert.deepEqual(kernels[1].inputs, [{ name: "p0", node: "%3", dtype: "float32", shape: [2, 2] }]);
  assert.deepEqual(kernels[1].outputs, [{ name: "T_multiply", dtype: "float32", shape: [2, 2] }]);
  assert.equal(linesOf(kernels[1].te)[1], "T_multiply(ax0, ax1) = (p0[ax0, ax1]*0.5f)");
  assert.deepEqual(structuredClone(kernels), kernels);
});

test("TE, and TIR at each step, with each node's lines", async () => {
  const [{ te, tir, lines, steps }] = (await load(FUSED)).lower();
  assert.deepEqual(linesOf(te), [
    "p0 = PLACEHOLDER [2, 3]",
    "p1 = PLACEHOLDER [2, 3]",
    "T_matmul_NT(i0, i1) += (p0[i0, k]*p1[i1, k])",
    "p2 = PLACEHOLDER [2]",
    "T_add(ax0, ax1) = (T_matmul_NT[ax0, ax1] + p2[ax1])",
    "T_relu(ax0, ax1) = max(T_add[ax0, ax1], 0f)",
  ]);
  assert.deepEqual(lines.te, { "%0": [3], "%1": [5], "%5": [6] });

  const [plain, inlined, scheduled] = steps;
  const update = "T_matmul_NT_1[i0 * 2 + i1] = T_matmul_NT_1[i0 * 2 + i1] + p0_1[i0 * 3 + k] * p1_1[i1 * 3 + k]";
  const last = "T_relu_1[ax0 * 2 + ax1] = T.max(T_matmul_NT_1[ax0 * 2 + ax1] + p2_1[ax1], T.float32(0.0))";
  assert.deepEqual(nestsOf(plain.text), [
    "    for i0, i1 in T.grid(2, 2):",
    "        T_matmul_NT_1[i0 * 2 + i1] = T.float32(0.0)",
    "        for k in range(3):",
    `            ${update}`,
    "    for ax0, ax1 in T.grid(2, 2):",
    "        T_add_1[ax0 * 2 + ax1] = T_matmul_NT_1[ax0 * 2 + ax1] + p2_1[ax1]",
    "    for ax0, ax1 in T.grid(2, 2):",
    "        T_relu_1[ax0 * 2 + ax1] = T.max(T_add_1[ax0 * 2 + ax1], T.float32(0.0))",
  ]);
  const tail = ["    for ax0, ax1 in T.grid(2, 2):", `        ${last}`];
  assert.deepEqual(nestsOf(inlined.text).slice(4), tail);
  for (const node of ["%1", "%5"]) {
    assert.deepEqual(
      inlined.lines[node].map((number) => linesOf(inlined.text)[number - 1]),
      tail,
    );
  }
  assert.deepEqual(nestsOf(tir).slice(0, 6), [
    "    for i0 in range(2):",
    "        for i1 in T.vectorized(2):",
    "            T_matmul_NT_1[i0 * 2 + i1] = T.float32(0.0)",
    "        for k in T.unroll(3):",
    "            for i1 in T.vectorized(2):",
    `                ${update}`,
  ]);
  assert.deepEqual([scheduled.text, scheduled.lines], [tir, lines.tir]);
});

test("indices are simplified: a reshape reads in order, and a slice by its steps", async () => {
  const [reshape, slice] = (
    await program({ x: [2, 3, 4] }, [
      "%0 = reshape(%x, newshape=[4, 6])",
      "strided_slice(%0, begin=[3, 1], end=[0, 6], strides=[-1, 2], axes=None)",
    ])
  ).lower();
  assert.equal(nestsOf(reshape.steps[0].text)[1].trim(), "T_reshape_1[ax0 * 6 + ax1] = p0_1[ax0 * 6 + ax1]");
  assert.equal(linesOf(slice.te)[1], "T_strided_slice(ax0, ax1) = p0[(3 - ax0), ((ax1*2) + 1)]");
});

test("kernels of the same operators get numbers", async () => {
  const model = await program({ x: [2] }, ["%0 = exp(%x)", "%1 = exp(%0)", "exp(%1)"]);
  assert.deepEqual(
    model.lower().map(({ name }) => name),
    ["fused_exp", "fused_exp_1", "fused_exp_2"],
  );
});

test("the loops of a fused function are run, and its nodes can be read, set or left out", async () => {
  const model = await load(FUSED);
  const trace = await loops(model, INPUTS);
  assert.deepEqual(kernelsOf(trace), ["loops", "loops"]);
  const expected = { "%0": [-2, 4, -2, 13], "%1": [-1, 1, -1, 10], "%5": [0, 1, 0, 10], "%p2": [1, -3] };
  for (const [name, values] of Object.entries(expected)) assert.deepEqual(valuesOf(trace.get(name)), values, name);
  assert.deepEqual(trace.executed, (await model.run(INPUTS)).executed);

  const lean = await loops(model, INPUTS, { keep: [] });
  assert.deepEqual(valuesOf(lean.outputs[0]), [0, 0.5, 0, 5]);
  assert.throws(() => lean.get("%1"), failure("name", "not kept"));
  const changed = await loops(model, INPUTS, { set: { "%1": floats([2, 2], [2, -2, 4, 6]) } });
  assert.deepEqual(valuesOf(changed.outputs[0]), [1, 0, 2, 3]);
  await assert.rejects(model.run(INPUTS, { kernels: "reference", reuse: trace }), failure("argument", "same kernels"));
});

test("an operator without a definition is a named external call", async () => {
  const model = await program({ x: [3], i: typeText([2], "int32") }, ["%0 = take(%x, %i, axis=0)", "negative(%0)"]);
  const fused = model.apply("FuseOps");
  const [{ te, tir, external }] = fused.lower();
  assert.deepEqual(external, [{ node: "%0", op: "take" }]);
  assert.ok(te.includes("T_extern = EXTERN take(p0, p1)\n"), te);
  assert.ok(tir.includes('T.call_packed("take", p0, p1, T_extern)\n'), tir);
  for (const [each, kernels] of [
    [model, ["reference", "loops"]],
    [fused, ["loops+reference"]],
  ]) {
    const trace = await loops(each, { x: [1, 2, 3], i: [2, 0] });
    assert.deepEqual([valuesOf(trace.outputs[0]), kernelsOf(trace)], [[-3, -1], kernels]);
  }
});

test("a weight's axes keep their own indices when one of them has a single element", async () => {
  const types = { x: "Tensor[(1, 1, 4, 4), float32]", w: "Tensor[(6, 1, 3, 3), float32]" };
  const [{ te }] = (await program(types, ["nn.conv2d(%x, %w)"])).lower();
  assert.ok(te.includes("*p1[ff, rc, ry, rx])"), te);
});

test("a symbolic shape gives a note, can be pinned, and is lowered for each run", async () => {
  const source = [{ x: "Tensor[(?, 2), float32]" }, ["sum(%x, axis=[0])"]];
  const model = await program(...source);
  const [kernel] = model.lower();
  assert.match(kernel.note, /x is Tensor\[\(\?, 2\), float32\].*shapes/);
  assert.equal(kernel.tir, `# Not lowered: ${kernel.note}\n`);
  assert.throws(() => model.schedule(kernel), failure("type", "fixed extents"));
  assert.match((await program(...source, { shapes: { x: [5, 2] } })).lower()[0].tir, /for k0 in range\(5\)/);
  assert.match(model.withShapes({ x: [7, 2] }).lower()[0].tir, /for k0 in range\(7\)/);
  assert.deepEqual(model.inputs[0].shape, [null, 2]);
  assert.throws(() => model.withShapes({ x: [7, 3] }), failure("binding", "cannot be pinned"));
  assert.throws(() => model.withShapes({ y: [7, 2] }), failure("name", "y"));
  for (const [x, sums] of [
    [
      [1, 2, 3, 4],
      [4, 6],
    ],
    [
      [1, 2, 3, 4, 5, 6],
      [9, 12],
    ],
    [[], [0, 0]],
  ]) {
    const trace = await loops(model, { x });
    assert.deepEqual([valuesOf(trace.outputs[0]), kernelsOf(trace)], [sums, ["loops"]]);
  }
});

test("a shape that is an operand is read again in each run", async () => {
  const model = await program({ x: [6], s: typeText([2], "int64") }, [
    "%0 = dyn.reshape(%x, %s, newshape=[])",
    "sum(%0, axis=[1])",
  ]);
  assert.match(model.lower()[0].note, /depends on values/);
  const x = [1, 2, 3, 4, 5, 6];
  assert.deepEqual(valuesOf((await loops(model, { x, s: [2, 3] })).outputs[0]), [6, 15]);
  assert.deepEqual(valuesOf((await loops(model, { x, s: [3, 2] })).outputs[0]), [3, 7, 11]);
});

test("a NaN reaches just the outputs whose window holds it, and is traced through fused loops", async () => {
  const model = await program({ x: [1, 1, 6], w: [1, 1, 2] }, [
    "%0 = nn.conv1d(%x, %w, padding=[0, 1])",
    "%1 = nn.relu(%0)",
    "nn.max_pool1d(%1, pool_size=[2], strides=[2])",
  ]);
  const trace = await loops(model.apply("FuseOps"), { x: [1, 2, Number.NaN, 4, -9, 6], w: [1, 1] });
  assert.deepEqual(valuesOf(trace.get("%1")), [3, Number.NaN, Number.NaN, 0, 0, 6]);
  assert.deepEqual(valuesOf(trace.outputs[0]), [Number.NaN, Number.NaN, 6]);
  const overflowing = await loops(model.apply("FuseOps"), { x: [3e38, 3e38, 0, 0, 0, 0], w: [1, 1] }, { keep: "all" });
  assert.equal(overflowing.firstNonFinite(), "%0");
});

test("an infinite weight of a transposed convolution makes no NaN between the inputs", async () => {
  const model = await program({ x: [1, 1, 2], w: [1, 1, 2] }, ["nn.conv1d_transpose(%x, %w, strides=[3])"]);
  const trace = await loops(model, { x: [1, 2], w: [Infinity, 5] });
  assert.deepEqual(valuesOf(trace.outputs[0]), [Infinity, 5, 0, Infinity, 10]);
});

test("a long sum keeps its small terms", async () => {
  const x = new Float32Array(20001).fill(1);
  x[0] = 2 ** 24;
  const trace = await loops(await program({ x: [x.length] }, ["sum(%x)"]), { x });
  assert.deepEqual(valuesOf(trace.outputs[0]), [2 ** 24 + 20000]);
});

test("a fault in the values is reported at its node", async () => {
  const integers = typeText([2], "int32");
  const model = await program({ x: integers, y: integers }, ["%0 = divide(%x, %y)", "negative(%0)"]);
  await assert.rejects(
    loops(model.apply("FuseOps"), { x: [1, 2], y: [1, 0] }),
    failure("evaluation", "divide at %0", "division by zero"),
  );
});

test("a run of loops can be cancelled between nodes", async () => {
  const model = await program({ x: [2] }, ["%0 = exp(%x)", "%1 = exp(%0)", "exp(%1)"]);
  const controller = new AbortController();
  const seen = [];
  const onProgress = ({ done }) => {
    seen.push(done);
    controller.abort();
  };
  await assert.rejects(loops(model, { x: [0, 1] }, { signal: controller.signal, onProgress }), failure("cancelled"));
  assert.deepEqual(seen, [1]);
});

test("a long fused chain, and a wide concatenation, are lowered without recursing along them", async () => {
  const count = 1000;
  const chain = Array.from({ length: count }, (_, i) => `%${i + 1} = add(%${i}, 1f);`).join("\n");
  const parts = Array.from({ length: count }, (_, i) => `%${i + 1}`);
  const model = await load(`def @main(%x: Tensor[(1), float32]) {
    %f = fn (%p: Tensor[(1), float32], Primitive=1) { %0 = copy(%p); ${chain} (%${count}, concatenate((${parts}))) };
    %f(%x)
  }`);
  assert.equal(model.lower()[0].nodes.length, count + 4);
  const trace = await loops(model, { x: [0] }, { keep: [] });
  assert.deepEqual(kernelsOf(trace), ["loops"]);
  assert.deepEqual(trace.outputs.map(valuesOf), [[count], parts.map((_, i) => i + 1)]);
});

test("the example gives the recorded tensors at every level", async (context) => {
  const log = context.mock.method(console, "log", () => {});
  const { imported, lowered, activations } = await import("../examples/lower-onnx.mjs");
  const expected = await expectedTensors("conv-relu-pool");
  const pooled = Object.values(expected).find(({ shape }) => shape[3] === 16);
  for (const trace of [imported, lowered]) assertTensorClose(trace.outputs[0], pooled);
  assertTensorClose(activations, expected["/1/Relu_output_0"]);
  const printed = log.mock.calls.map((call) => call.arguments[0]).join("\n");
  assert.match(printed, /from ONNX.*after FuseOps.*TE: fused_nn_conv2d_add_nn_relu.*TIR, plain.*TIR, tiled/s);
  assert.ok(printed.includes("for ff, yy_outer_xx_outer_fused in T.grid(4, 32):"));
});

test("shapes that are pinned after fusion reach through the kernels that compute a shape", async () => {
  const model = await program({ x: "Tensor[(?, 2), float32]" }, [
    '%0 = shape_of(%x, dtype="int64")',
    "%1 = reverse(%0, axis=0)",
    "%2 = dyn.reshape(%x, %1, newshape=None)",
    "%3 = nn.softmax(%2)",
    "exp(%3)",
  ]);
  const fused = model.apply("FuseOps");
  assert.notEqual(fused.lower().at(-1).note, null);
  const pinned = fused.withShapes({ x: [5, 2] });
  assert.ok((await load(pinned.toText())).equals(pinned));
  const kernels = pinned.lower();
  assert.deepEqual(
    kernels.filter(({ note }) => note !== null),
    [],
  );
  assert.deepEqual(
    [kernels.at(-1).outputs[0].shape, pinned.outputs[0].shape],
    [
      [2, 5],
      [2, 5],
    ],
  );
});
