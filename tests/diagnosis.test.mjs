// A run's health, its profile, and reproducers. Expected values are worked out by hand.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { decodeLink, encodeLink, load, readTensors, SceneRunner } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";

const filled = (shape, value) => floats(shape, new Array(shape.reduce((a, b) => a * b, 1)).fill(value));
const withoutWords = (entries) => entries.map(({ message: _, ...entry }) => entry);

const growing = `def @main(%x: ${typeText([2])}) {
  let %loop = fn (%i: int32, %a: ${typeText([2])}) -> ${typeText([2])} {
    %0 = less(%i, 3);
    if (%0) { %1 = multiply(%a, 100f); %2 = add(%i, 1); %loop(%2, %1) } else { %a }
  };
  %3 = %loop(0, %x);
  negative(%3)
}`;

describe("health", () => {
  // On an image of ones, the second and fourth filters give -1, which the ReLU makes 0.
  const signs = [1, -1, 1, -1];
  const layouts = [
    [[1, 1, 4, 4], [4, 1, 1, 1], "", "", 1],
    [[1, 4, 4, 1], [1, 1, 1, 4], ', data_layout="NHWC", kernel_layout="HWIO"', ', layout="NHWC"', 3],
    [[1, 1, 4, 4], [4, 1, 1, 1], ', out_layout="NCHW2c"', ', layout="NCHW2c"', 1],
  ];
  for (const [x, w, convolution, pool, axis] of layouts) {
    it(`finds dead channels where they die${pool}`, async () => {
      const lines = [`%0 = nn.conv2d(%x, %w${convolution})`, "%1 = nn.relu(%0)", "%2 = multiply(%1, 2f)"];
      const model = await program({ x, w }, [...lines, `nn.max_pool2d(%2, pool_size=[1, 1]${pool})`]);
      for (const options of [{}, { keep: [] }, { kernels: "reference" }]) {
        const { dead } = (await model.run({ x: filled(x, 1), w: floats(w, signs) }, options)).health();
        assert.deepEqual(withoutWords(dead), [{ name: "%1", axis, channels: [1, 3], total: 4 }]);
      }
    });
  }

  it("follows channels through a transpose, and says nothing of a few zeros", async () => {
    const lines = ["%0 = nn.dense(%x, %w)", "%1 = transpose(%0)", "nn.relu(%1)"];
    const deadAmong = async (rows) => {
      const model = await program({ x: [rows, 1], w: [4, 1] }, lines);
      return (await model.run({ x: filled([rows, 1], 1), w: floats([4, 1], signs) })).health().dead;
    };
    assert.equal((await deadAmong(16))[0].message, "output is zero throughout 2 of its 4 channels on axis 0: 1, 3.");
    assert.deepEqual(await deadAmong(2), []);
  });

  it("counts saturated values, but not those of a range that begins at zero", async () => {
    const quantise = (zero) => `qnn.quantize(%x, 0.01f, ${zero}, out_dtype="int8")`;
    const model = await program({ x: [8] }, [`%0 = ${quantise(0)}`, `%1 = ${quantise(-128)}`, "(%0, %1)"]);
    const trace = await model.run({ x: [-5, -2, -1, 0, 1, 1.5, 2, 2.5] });
    assert.deepEqual(withoutWords(trace.health().saturated), [{ name: "%0", dtype: "int8", low: 2, high: 3, size: 8 }]);
    assert.deepEqual(trace.health({ saturation: 0.7 }).saturated, []);
    assert.throws(() => trace.health({ saturation: 5 }), failure("argument", "share"));
    assert.throws(() => trace.health({ dead: 1 }), failure("argument", "no option"));
  });

  it("lists what float16 cannot hold, from the first value that rounds to infinity", async () => {
    const model = await program({ x: [3] }, ["%0 = add(%x, 1f)", "%1 = multiply(%0, -2f)", "divide(%1, 4f)"]);
    assert.deepEqual(withoutWords((await model.run({ x: [65518, 65519, 0] })).health().float16), [
      { name: "%0", count: 1, size: 3, largest: 65520, index: [1], inherited: false },
      { name: "%1", count: 2, size: 3, largest: -131040, index: [1], inherited: true },
    ]);
    const [inLoop] = (await (await load(growing)).run({ x: [0.001, 7] }, { keep: [] })).health().float16;
    assert.deepEqual([inLoop.name, inLoop.count, inLoop.size, inLoop.largest], ["%1", 2, 6, 7e6]);
  });
});

describe("the profile", () => {
  const cases = [
    [{ a: [1, 4, 8, 8], b: [6, 2, 3, 3] }, "nn.conv2d(%a, %b, groups=2)", 6 * 6 * 6 * 2 * 9],
    [{ a: [1, 8, 8, 4], b: [3, 3, 4, 5] }, 'nn.conv2d(%a, %b, data_layout="NHWC", kernel_layout="HWIO")', 36 * 5 * 36],
    [{ a: [1, 4, 5, 5], b: [4, 3, 2, 2] }, "nn.conv2d_transpose(%a, %b, strides=[2, 2])", 100 * 3 * 4],
    [{ a: [2, 7], b: [5, 7] }, "nn.dense(%a, %b)", 2 * 5 * 7],
    [{ a: [3, 7, 2], b: [3, 7, 5] }, "nn.batch_matmul(%a, %b, transpose_a=True)", 3 * 2 * 5 * 7],
    [{ a: [3, 2, 7], b: [7, 5] }, '%0 = (%a, %b); einsum(%0, equation="...j,jk->...k")', 3 * 2 * 5 * 7],
    [{ a: [1, 2, 6, 6] }, "nn.max_pool2d(%a, pool_size=[3, 3], strides=[3, 3])", 0, 8 * 9],
    [{ a: [4, 5] }, "sum(%a, axis=[1])", 0, 20],
    [{ a: [4, 5], b: [5] }, "add(%a, %b)", 0, 20],
    [{ a: [4, 5] }, "transpose(%a)", 0, 0],
  ];
  for (const [shapes, call, multiplyAdds, operations = 2 * multiplyAdds] of cases) {
    it(`counts ${call}`, async () => {
      const { total } = (await (await program(shapes, [call])).run({}, { fill: 1 })).profile();
      assert.deepEqual([total.multiplyAdds, total.operations, total.counted], [multiplyAdds, operations, true]);
    });
  }

  it("has the bytes and the run's own times, and says what it cannot count", async () => {
    const model = await program({ x: [2, 7], w: [5, 7] }, ["%0 = nn.dense(%x, %w)", "%1 = nn.relu(%0)", "sort(%1)"]);
    const trace = await model.run({}, { fill: 1, keep: [] });
    const { nodes, total } = trace.profile();
    assert.deepEqual(
      nodes.map(({ name, bytesRead, bytesWritten, counted }) => [name, bytesRead, bytesWritten, counted]),
      [
        ["%0", 4 * (14 + 35), 40, true],
        ["%1", 40, 40, true],
        ["output", 40, 40, false],
      ],
    );
    const timesOf = (rows) => rows.map(({ kernel, ms, fusedInto = null }) => [kernel, ms, fusedInto]);
    assert.deepEqual([timesOf(nodes), total.counted], [timesOf(trace.timings), false]);
  });

  it("sums a loop's rounds, and counts them once in the total", async () => {
    const { nodes, total } = (await (await load(growing)).run({ x: [1, 2] })).profile();
    const row = (name) => nodes.find((node) => node.name === name);
    assert.deepEqual([row("%1").calls, row("%1").operations, row("%1").within], [3, 6, "%loop"]);
    assert.deepEqual([row("%3").operations, total.operations], [4 + 6 + 3, 4 + 6 + 3 + 2]);
  });
});

describe("a reproducer", () => {
  const rerun = async ({ files }) =>
    (await (await load(files["model.relay"])).run(await readTensors(files["inputs.npz"]))).outputs.map(valuesOf);
  const chain = ["%0 = negative(%x)", "%1 = add(%0, %w)", "%2 = (%1, %x)", "%3 = concatenate(%2)", "multiply(%3, 2f)"];
  const chainTrace = async (options) =>
    (await program({ x: [2], w: [2] }, chain, { params: { w: [10, 20] } })).run({ x: [1, 2] }, options);

  it("is one operator with its actual operands, whatever was kept", async () => {
    const trace = await chainTrace({ keep: [] });
    const cut = trace.reproducer("%1");
    assert.deepEqual(Object.values(cut.inputs).map(valuesOf), [
      [-1, -2],
      [10, 20],
    ]);
    assert.deepEqual(
      (await load(cut.text)).nodes.map(({ op }) => op),
      ["add"],
    );
    assert.deepEqual(await rerun(cut), [[9, 18]]);
    assert.deepEqual(valuesOf((await readTensors(cut.files["expected.npz"])).output), [9, 18]);
    assert.deepEqual(await rerun(trace.reproducer("%3")), [[9, 18, 1, 2]]);
    assert.equal(Object.keys(trace.reproducer("output").inputs).length, 1);
  });

  it("can begin earlier, and keeps what the run set", async () => {
    const cut = (await chainTrace({ keep: [] })).reproducer("output", { from: "%0" });
    assert.equal((await load(cut.text)).nodes.length, 4);
    assert.deepEqual(await rerun(cut), [[18, 36, 2, 4]]);
    const edited = await chainTrace({ set: { "%1": [5, 6] } });
    assert.deepEqual(await rerun(edited.reproducer("output", { from: "x" })), [[10, 12, 2, 4]]);
  });

  it("takes one round of a loop, or the whole loop", async () => {
    const trace = await (await load(growing)).run({ x: [1, 2] }, { keep: [] });
    assert.deepEqual(await rerun(trace.reproducer("%1", { round: 1 })), [[1e4, 2e4]]);
    assert.deepEqual(await rerun(trace.reproducer("%1")), [[1e6, 2e6]]);
    assert.deepEqual(await rerun(trace.reproducer("%3")), [[1e6, 2e6]]);
    assert.throws(() => trace.reproducer("%1", { round: 3 }), failure("argument", "3 values"));
    const edited = await (await load(growing)).run({ x: [1, 2] }, { set: { "%1": [0, 0] } });
    assert.throws(() => edited.reproducer("%3"), failure("argument", "set %1"));
  });

  it("shows a NaN to the reader of its link", async () => {
    const trace = await (await load(readFileSync(modelPath("nan-hunt.relay")))).run({}, { fill: 0, keep: [] });
    const { name, index } = trace.explainNonFinite();
    const scene = await decodeLink(await encodeLink(trace.reproducer(name).scene));
    const again = (await new SceneRunner().run(scene)).trace.explainNonFinite();
    assert.deepEqual([name, again.op, again.cause, again.index], ["%5", "divide", "zero-by-zero", index]);
  });

  it("is refused for what was given or not run", async () => {
    const trace = await chainTrace({ until: "%0" });
    assert.throws(() => trace.reproducer("x"), failure("argument", "given"));
    assert.throws(() => trace.reproducer("%3"), failure("missing-value", "not run"));
    assert.throws(() => trace.reproducer("%9"), failure("name"));
  });
});
