// Schedules applied from JavaScript.
import assert from "node:assert/strict";
import { test } from "node:test";
import { RelayScopeError } from "relayscope";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";
import { chooser } from "./support/random-networks.mjs";

const PRODUCT = [{ a: [5, 4], b: [3, 4] }, ["nn.dense(%a, %b, units=None)"]];
const STAGE = "T_matmul_NT";

async function productSchedule(options) {
  return (await program(...PRODUCT, options)).schedule("fused_nn_dense");
}

test("each change shows in the loops, and leaves the earlier schedule as it was", async () => {
  const start = await productSchedule();
  const changed = start
    .split(STAGE, "i0", 2)
    .fuse(STAGE, "i0_inner", "i1")
    .reorder(STAGE, ["k", "i0_inner_i1_fused"])
    .unroll(STAGE, "k")
    .vectorize(STAGE, "i0_inner_i1_fused");
  assert.deepEqual(changed.stages[0].loops, [
    { name: "i0_outer", extent: 3, reduces: false, kind: "serial" },
    { name: "k", extent: 4, reduces: true, kind: "unrolled" },
    { name: "i0_inner_i1_fused", extent: 6, reduces: false, kind: "vectorized" },
  ]);
  assert.ok(changed.tir.includes("if i0_outer * 2 + i0_inner_i1_fused // 3 < 5:"), changed.tir);
  assert.ok(changed.tir.includes("T_matmul_NT_1[i0_outer * 6 + i0_inner_i1_fused] = T.float32(0.0)"), changed.tir);
  assert.deepEqual(
    start.stages[0].loops.map(({ name }) => name),
    ["i0", "i1", "k"],
  );

  // Row r of `a` is r + 1 throughout, and the rows of `b` add up to 1, 10 and -2.
  const p0 = Array.from({ length: 20 }, (_, i) => (i >> 2) + 1);
  const [result] = changed.run({ p0, p1: [1, 0, 0, 0, 1, 2, 3, 4, 0, -1, 0, -1] });
  assert.deepEqual(
    valuesOf(result),
    [1, 2, 3, 4, 5].flatMap((row) => [row, 10 * row, -2 * row]),
  );
});

test("changes that are not allowed are refused", async () => {
  const start = await productSchedule();
  const strip = start.reorder(STAGE, ["k", "i1"]).vectorize(STAGE, "i1");
  const refusals = [
    [() => start.split("T_add", "i0", 2), "name", STAGE],
    [() => start.split(STAGE, "j", 2), "name", "i0, i1, k"],
    [() => start.split(STAGE, "i0", 6), "argument", "from 1 to its extent, 5"],
    [() => start.split(STAGE, "i0", 1.5), "argument", "the factor"],
    [() => start.split(STAGE, 0, 2), "argument", "loop's name"],
    [() => start.fuse(STAGE, "i1", "i0"), "argument", "directly inside"],
    [() => start.fuse(STAGE, "i1", "k"), "argument", "reduction"],
    [() => start.reorder(STAGE, ["k", "k"]), "argument", "twice"],
    [() => start.reorder(STAGE, "k"), "argument", "array"],
    [() => start.vectorize(STAGE, "k"), "argument", "reduction"],
    [() => start.vectorize(STAGE, "i1"), "argument", "innermost"],
    [() => strip.reorder(STAGE, ["i1", "k"]), "argument", "must stay innermost"],
    [() => strip.split(STAGE, "i1", 2), "argument", "already vectorized"],
    [() => start.unroll(STAGE, "k").unroll(STAGE, "k"), "argument", "already unrolled"],
    [() => start.run({ a: [1] }), "name", "p0, p1"],
    [() => start.run({ p0: floats([1], [1]) }), "binding", "Tensor[(5, 4), float32]"],
    [() => start.run({ p0: new Float32Array(20) }), "missing-value", "p1", "b in the model"],
  ];
  for (const [change, code, ...words] of refusals) assert.throws(change, failure(code, ...words));
});

test("a schedule needs a kernel and a step that exist, and its model", async () => {
  const model = await program(...PRODUCT);
  assert.throws(() => model.schedule("fused_nn_dens"), failure("name", "fused_nn_dense"));
  assert.throws(() => model.schedule(null), failure("argument", "kernel's name"));
  assert.throws(() => model.schedule("fused_nn_dense", { from: "tuned" }), failure("argument", "plain"));
  const [kernel] = model.lower();
  for (const step of kernel.steps) assert.equal(model.schedule(kernel, { from: step.name }).tir, step.text);
  const schedule = model.schedule(kernel);
  model.dispose();
  assert.throws(() => schedule.unroll(STAGE, "k"), failure("disposed"));
});

test("splitting without end meets a limit", async () => {
  let schedule = await productSchedule();
  assert.throws(
    () => {
      for (let loop = "k", i = 0; i < 200; i++, loop += "_outer") schedule = schedule.split(STAGE, loop, 1);
    },
    failure("limit", "too often"),
  );
});

/** On small whole numbers these are exact in any order, so the plain kernels' values must come out bit for bit. */
const PROGRAMS = [
  [
    { x: [2, 4, 7, 6], w: [6, 2, 3, 2], b: [6] },
    "%0 = nn.conv2d(%x, %w, groups=2, strides=[2, 1], padding=[1, 0, 2, 1])",
    "%1 = nn.bias_add(%0, %b)",
    "nn.relu(%1)",
  ],
  [
    { x: [1, 2, 4, 5, 3], w: [2, 2, 2, 2, 3, 4] },
    'nn.contrib_conv2d_NCHWc(%x, %w, data_layout="NCHW3c", kernel_layout="OIHW3i4o", out_layout="NCHW4c")',
  ],
  [
    { x: [1, 4, 3, 4], w: [4, 3, 3, 2] },
    "nn.conv2d_transpose(%x, %w, groups=2, strides=[2, 3], padding=[1, 0], output_padding=[1, 1])",
  ],
  [{ a: [3, 5, 7], b: [1, 7, 11] }, "%0 = nn.batch_matmul(%a, %b)", "abs(%0)"],
  [{ a: typeText([5, 9], "int8"), b: typeText([13, 9], "int8") }, 'nn.dense(%a, %b, units=None, out_dtype="int32")'],
  [
    { x: [1, 7, 6, 3] },
    'nn.max_pool2d(%x, pool_size=[3, 2], strides=[2, 2], padding=[1, 1], layout="NHWC", ceil_mode=True)',
  ],
  [{ x: [2, 2, 7, 5] }, "nn.adaptive_avg_pool2d(%x, output_size=[3, 2])"],
  [{ x: [3, 4, 5], y: [5] }, "%0 = multiply(%x, %y)", "sum(%0, axis=[0, 2], keepdims=True)"],
  [{ x: [4, 6, 3] }, "argmax(%x, axis=[0, 1])"],
  [
    { x: [2, 3, 4], y: [3, 5] },
    "%0 = transpose(%x, axes=[2, 0, 1])",
    "%1 = reshape(%0, newshape=[3, 8])",
    "%2 = (%1, %y)",
    "%3 = concatenate(%2, axis=1)",
    'nn.pad(%3, 0f, pad_width=[[1, 2], [3, 0]], pad_mode="reflect")',
  ],
];

function changeAtRandom(schedule, { pick, between }) {
  const { name, loops } = pick(...schedule.stages);
  const place = between(0, loops.length - 1);
  const [loop, next = loop] = loops.slice(place).map((each) => each.name);
  const shuffled = () => {
    const names = loops.map((each) => each.name);
    return loops.map(() => names.splice(between(0, names.length - 1), 1)[0]);
  };
  const action = pick("split", "split", "fuse", "fuse", "reorder", "reorder", "unroll", "vectorize");
  const rest = {
    split: () => [loop, between(1, loops[place].extent)],
    fuse: () => [loop, next],
    reorder: () => [shuffled()],
    unroll: () => [loop],
    vectorize: () => [loops.at(-1).name],
  }[action]();
  try {
    return { action, changed: schedule[action](name, ...rest) };
  } catch (error) {
    if (error instanceof RelayScopeError && error.code === "argument") return {};
    throw error;
  }
}

test("random schedules give the plain kernels' values", async () => {
  const applied = { split: 0, fuse: 0, reorder: 0, unroll: 0, vectorize: 0 };
  for (const [index, [parameters, ...lines]] of PROGRAMS.entries()) {
    const random = chooser(index + 1);
    const model = (await program(parameters, lines)).apply("FuseOps");
    const numbers = (shape) => Array.from({ length: shape.reduce((a, b) => a * b) }, () => random.between(1, 9) - 4);
    const inputs = Object.fromEntries(model.inputs.map(({ name, shape }) => [name, numbers(shape)]));
    const reference = await model.run(inputs, { kernels: "reference" });
    for (const kernel of model.lower()) {
      assert.deepEqual(kernel.external, []);
      const expected = reference.get(kernel.callers[0]);
      for (let round = 0; round < 12; round++) {
        let schedule = model.schedule(kernel, { from: random.pick("plain", "inlined", "scheduled") });
        for (let count = random.between(1, 12); count > 0; count--) {
          const { action, changed } = changeAtRandom(schedule, random);
          if (changed) applied[action]++;
          schedule = changed ?? schedule;
        }
        assert.deepEqual(schedule.run(reference), [expected], schedule.tir);
      }
    }
  }
  for (const [action, count] of Object.entries(applied)) assert.ok(count >= 20, `${action} was applied ${count} times`);
});
