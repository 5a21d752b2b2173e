// The SIMD kernels on zeros, constants, masks, whole numbers, outliers and offsets, where rounding that random data hides
// changes an answer. The plain kernels, which sum in double, give the expected values.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { init } from "relayscope";
import { BUILDS, forPrograms } from "./support/kernel-properties.mjs";
import { floats, program, programText, valuesOf } from "./support/programs.mjs";
import { chooser, randomLayer } from "./support/random-networks.mjs";
import { randomTangle } from "./support/random-tangles.mjs";
import { assertMatches } from "./support/recorded.mjs";
import { structured } from "./support/structured-data.mjs";

/** Half of these suit Winograd's method. */
function randomSum(seed) {
  const { pick, between } = chooser(seed ^ 0x5bd1e995);
  if (pick(true, false)) return randomLayer(seed, pick("convolution", "transposedConvolution", "product"));
  const channels = pick(32, 36, 64);
  const shapes = { p0: [pick(1, 2), channels, between(9, 12), between(9, 12)], p1: [pick(32, 44), channels, 3, 3] };
  return programText(shapes, [`nn.conv2d(%p0, %p1, padding=[${pick(0, 1)}, ${pick(0, 1, 2)}])`]);
}

/** The operand is row-major, or channels-last as a pool leaves it. */
function randomStatistic(seed) {
  const { pick, between } = chooser(seed);
  const shape = [pick(1, 2), pick(2, 6, 36), between(2, 9), pick(3, 7, 49, 100)];
  const x = pick("copy(%p0)", "nn.max_pool2d(%p0, pool_size=[1, 1])");
  const axis = between(1, 3);
  const over = `axis=[${[0, 1, 2, 3].filter((other) => other === axis || pick(true, false))}], keepdims=True`;
  const affine = (on) =>
    `full(1f, shape=[${shape[on]}], dtype="float32"), zeros(shape=[${shape[on]}], dtype="float32")`;
  const call = pick(
    `sum(%0, ${over})`,
    `subtract(%0, mean(%0, ${over}))`,
    `variance(%0, mean(%0, ${over}), ${over})`,
    `nn.layer_norm(%0, ${affine(axis)}, axis=${axis}, epsilon=1e-12f)`,
    `nn.instance_norm(%0, ${affine(1)}, epsilon=1e-12f)`,
    `nn.group_norm(%0, ${affine(1)}, num_groups=2, epsilon=1e-12f)`,
    `nn.softmax(%0, axis=${axis})`,
    "subtract(%0, nn.global_avg_pool2d(%0))",
    `subtract(%0, nn.avg_pool2d(%0, pool_size=[3, 7], padding=[1, 3]))`,
  );
  return programText({ p0: shape }, [`%0 = ${x}`, call]);
}

/** A tensor of each kind, for the first parameters. All but `p0` are bound. */
function dataFor(model, choose, kinds) {
  const shapeOf = (name) => (model.params[name] ?? model.inputs[0]).shape;
  return Object.fromEntries(kinds.map((kind, i) => [`p${i}`, structured(kind, shapeOf(`p${i}`), choose)]));
}

const result = async (run, inputs, kernels = "fast") => (await run({ kernels }, inputs)).outputs[0];

for (const build of BUILDS) {
  describe(`structured data in the ${build.simd} build on ${build.threads} thread(s)`, () => {
    before(async () => assert.deepEqual(await init(build), build));

    it("sums zeros, masks, small whole numbers and halves exactly", () =>
      forPrograms(randomSum, async (run, choose, model) => {
        const kinds = [choose.pick("zeros", "mask", "whole"), choose.pick("mask", "whole", "halves", "halves")];
        const inputs = dataFor(model, choose, kinds);
        assert.deepEqual(await result(run, inputs), await result(run, inputs, "reference"));
      }));

    it("gives zero for a sum of zeros, and a positive number for any other sum of non-negative terms", () =>
      forPrograms(randomSum, async (run, choose, model) => {
        const inputs = dataFor(model, choose, ["patches", "patches"]);
        // With few terms in a sum, many sums are zero.
        const period = choose.pick(1, 31, 283);
        inputs.p1.data = inputs.p1.data.map((value, i) => (i % period === 0 ? value : 0));
        const signs = async (kernels) => (await result(run, inputs, kernels)).data.map(Math.sign);
        assert.deepEqual(await signs("fast"), await signs("reference"));
      }));

    it("changes no bit of a sum for a value that is not among its terms", () =>
      forPrograms(randomSum, async (run, choose, model) => {
        const inputs = dataFor(model, choose, [choose.pick("noise", "patches", "offset"), "noise"]);
        const before = await result(run, inputs);
        const place = choose.between(0, inputs.p0.data.length - 1);
        inputs.p0.data[place] = NaN;
        const reached = (await result(run, inputs, "reference")).data;
        inputs.p0.data[place] = choose.pick(0.37, 1e4, 1e20, 3e38, Infinity, NaN);
        const apart = ({ data }) => data.filter((_, i) => !Number.isNaN(reached[i]));
        assert.deepEqual(apart(await result(run, inputs)), apart(before));
      }));

    it("keeps a huge value from spoiling the sums in which its weight is small or zero", () =>
      forPrograms(randomSum, async (run, choose, model) => {
        const inputs = dataFor(model, choose, ["huge", choose.pick("noise", "patches")]);
        const expected = await result(run, inputs, "reference");
        assertMatches(await result(run, inputs), expected, { tolerance: 2e-4, slack: 0 }, "the result");
      }));

    it("gives the plain kernels' reductions, normalisations and averages, and exact zeros where they do", () =>
      forPrograms(randomStatistic, async (run, choose, model) => {
        for (const kind of ["constant", "offset", choose.pick("zeros", "mask", "whole", "huge")]) {
          const inputs = dataFor(model, choose, [kind]);
          const found = await result(run, inputs);
          const expected = await result(run, inputs, "reference");
          assertMatches(found, expected, { tolerance: 1e-5, slack: 0 }, kind);
          if (kind !== "huge")
            assert.ok(
              expected.data.every((value, i) => value !== 0 || found.data[i] === 0),
              kind,
            );
        }
      }));

    it("gives the same bits for a tensor that is stored, computed again, or follows from one that was set", () =>
      forPrograms(randomTangle, async (run, choose, model) => {
        const kind = choose.pick("cancelling", "offset", "noise");
        const inputs = dataFor(model, choose, [kind, kind, "whole"]);
        const bitsOf = (trace) => Object.values(trace.toRecord(lines)).map(valuesOf);
        const lines = Array.from({ length: 10 }, (_, i) => `%${i}`);
        const stored = await run({ keep: lines }, inputs);
        assert.deepEqual(bitsOf(await run({ memory: 0 }, inputs)), bitsOf(stored));
        // A tensor that is set is row-major, whatever the order of the one that it replaces.
        const line = choose.pick(...lines);
        assert.deepEqual(
          (await run({ set: { [line]: stored.get(line) } }, inputs)).outputs.map(valuesOf),
          stored.outputs.map(valuesOf),
        );
      }));

    it("sums in one order whether or not the operand was made in a group", async () => {
      for (const axes of ["1", "2, 3", "3", "1, 2, 3", "0, 2"]) {
        const lines = ["%0 = nn.conv2d(%x, %w)", "%1 = add(%y, %0)", `%2 = sum(%1, axis=[${axes}])`, "negative(%2)"];
        const model = await program({ x: [2, 4, 9, 11], w: [21, 4, 1, 1], y: [2, 21, 9, 11] }, lines);
        const y = structured("cancelling", [2, 21, 9, 11], chooser(1));
        const trace = await model.run({ y }, { fill: 1, memory: 0 });
        assert.deepEqual(
          trace.get("%2").data,
          trace.outputs[0].data.map((value) => -value),
          axes,
        );
      }
    });

    it("normalises a constant row to exactly zero on every route", async () => {
      const model = await program({ x: [1, 768], g: [768], b: [768] }, ["nn.layer_norm(%x, %g, %b, epsilon=1e-12f)"]);
      const all = (value, shape = [768]) => floats(shape, Array(768).fill(value));
      for (const kernels of ["fast", "reference", "loops"]) {
        const trace = await model.run({ x: all(200.7, [1, 768]), g: all(1), b: all(0) }, { kernels });
        assert.deepEqual(trace.outputs[0], all(0, [1, 768]), kernels);
      }
    });
  });
}
