// The quicker ways to convolve: integer sums for dequantised operands, Winograd's method along one axis, and depthwise
// windows of any size. Expected values come from the loop in this file, which sums in double.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { init } from "relayscope";
import { BUILDS } from "./support/kernel-properties.mjs";
import { floats, program, typeText } from "./support/programs.mjs";
import { chooser } from "./support/random-networks.mjs";
import { structured } from "./support/structured-data.mjs";

const ROUNDS = 40;
const sizeOf = (shape) => shape.reduce((product, extent) => product * extent, 1);

/** `x` is NCHW and `w` is OIHW. Padding is the same on both sides of an axis. */
const layer = (x, w, more) => ({ x, w, strides: [1, 1], padding: [0, 0], dilation: [1, 1], groups: 1, ...more });

const attributesOf = ({ w, strides, padding, dilation, groups }) =>
  `strides=[${strides}], padding=[${padding}], dilation=[${dilation}], groups=${groups}, ` +
  `channels=${w[0]}, kernel_size=[${w.slice(2)}]`;

/** The sums, and those of the terms' magnitudes. */
function convolve({ x: xShape, w: wShape, strides, padding, dilation, groups }, x, w) {
  const [batch, channels, height, width] = xShape;
  const [filters, depth, rows, columns] = wShape;
  const [down, across] = [0, 1].map(
    (i) => Math.floor((xShape[2 + i] + 2 * padding[i] - (wShape[2 + i] - 1) * dilation[i] - 1) / strides[i]) + 1,
  );
  const sums = new Float64Array(batch * filters * down * across);
  const magnitudes = new Float64Array(sums.length);
  for (let i = 0; i < sums.length; i++) {
    const plane = Math.floor(i / across / down);
    const filter = plane % filters;
    const firstPlane = Math.floor(plane / filters) * channels + Math.floor(filter / (filters / groups)) * depth;
    for (let tap = 0; tap < rows * columns; tap++) {
      const row = (Math.floor(i / across) % down) * strides[0] - padding[0] + Math.floor(tap / columns) * dilation[0];
      const column = (i % across) * strides[1] - padding[1] + (tap % columns) * dilation[1];
      const inside = row >= 0 && row < height && column >= 0 && column < width;
      for (let c = 0; c < depth; c++) {
        const value = inside ? x[((firstPlane + c) * height + row) * width + column] : 0;
        const term = value * w[(filter * depth + c) * rows * columns + tap];
        sums[i] += term;
        magnitudes[i] += Math.abs(term);
      }
    }
  }
  return { sums, magnitudes };
}

/** Runs the first line, with a second one in its group. */
async function resultOf(parameters, line, inputs) {
  const model = await program(parameters, [`%0 = ${line}`, "(%0, negative(%0))"]);
  const trace = await model.run(inputs);
  const [{ data }, negated] = trace.outputs;
  assert.ok(
    data.every((value, i) => -value === negated.data[i] || Number.isNaN(value) || value === -(2 ** 31)),
    "the rest of the group missed an element",
  );
  const { kernel } = trace.timings.find(({ name }) => name === "%0");
  trace.dispose();
  model.dispose();
  return { data, kernel };
}

const runFloats = (shapes, x, w) =>
  resultOf({ x: shapes.x, w: shapes.w }, `nn.conv2d(%x, %w, ${attributesOf(shapes)})`, {
    x: floats(shapes.x, x),
    w: floats(shapes.w, w),
  });

function runBytes(shapes, x, w, [xPoint, wPoint]) {
  const bytes = (shape, values) => ({ dtype: "uint8", shape, data: Uint8Array.from(values) });
  return resultOf(
    { x: typeText(shapes.x, "uint8"), w: typeText(shapes.w, "uint8") },
    `qnn.conv2d(%x, %w, ${xPoint}, ${wPoint}, 1f, 1f, ${attributesOf(shapes)}, out_dtype="int32")`,
    { x: bytes(shapes.x, x), w: bytes(shapes.w, w) },
  );
}

/** Checks each sum to within `tolerance` of its terms' magnitudes, and returns the kernel's name. */
async function checkFloats(shapes, x, w, tolerance) {
  const { data, kernel } = await runFloats(shapes, x, w);
  const { sums, magnitudes } = convolve(shapes, Float32Array.from(x), Float32Array.from(w));
  const wrong = sums.findIndex(
    (sum, i) => !Object.is(data[i], Math.fround(sum)) && !(Math.abs(data[i] - sum) <= tolerance * magnitudes[i]),
  );
  assert.equal(wrong, -1, `${kernel} gave ${data[wrong]} for ${sums[wrong]} in ${JSON.stringify(shapes)}`);
  return kernel;
}

const draw = (shape, value) => Array.from({ length: sizeOf(shape) }, (_, i) => value(i));

function randomDenseLayer({ pick, between }) {
  const image = (channels, least, most) => [pick(1, 2), channels, between(least, most), between(least, most)];
  const padding = [between(0, 2), between(0, 1)];
  const channels = pick(16, 24);
  const few = pick(3, 5);
  return pick(
    layer(image(channels, 8, 10), [pick(16, 20), channels, 3, 3], { padding }),
    layer(image(channels, 15, 19), [pick(16, 20), channels, 3, 3], { padding }),
    layer(image(few, 9, 12), [pick(17, 24), few, 7, 7], { padding, strides: [2, 2] }),
    layer(image(99, 3, 6), [pick(41, 48), 99, 1, 1]),
    layer(image(3 * few, 6, 9), [33, few, 3, 5], { padding: [2, 2], groups: 3, dilation: [2, 1] }),
  );
}

/** Operands as DequantizeLinear gives them, with a step for each filter. Some filters have no small level. */
function dequantised(shapes, { pick, between }) {
  const dequantise = (level, step) => Math.fround(level * Math.fround(step));
  const zeroPoint = pick(0, 114, 255);
  const steps = Array.from({ length: shapes.w[0] }, () => between(1, 1e6) * pick(1e-8, 1e-25));
  const size = sizeOf(shapes.w.slice(1));
  const level = (filter) => [between(-128, 127), 0, pick(-1, 1) * between(37, 127)][filter % 3];
  return [
    draw(shapes.x, () => dequantise(between(0, 255) - zeroPoint, 0.01865845)),
    draw(shapes.w, (i) => dequantise(level(Math.floor(i / size)), steps[Math.floor(i / size)])),
  ];
}

const SQUARE = layer([1, 32, 16, 16], [32, 32, 3, 3], { padding: [1, 1] });

for (const build of BUILDS) {
  describe(`convolutions in the ${build.simd} build on ${build.threads} thread(s)`, () => {
    before(async () => assert.deepEqual(await init(build), build));

    it("sums dequantised integers as integers, to within the rounding of the operands", async () => {
      const kernels = new Set();
      for (let seed = 0; seed < ROUNDS; seed++) {
        const shapes = randomDenseLayer(chooser(seed));
        kernels.add(await checkFloats(shapes, ...dequantised(shapes, chooser(seed)), 3e-7));
      }
      assert.deepEqual([...kernels].sort(), ["simd.int-gemm", "simd.int-igemm", "simd.int-winograd"]);
    });

    it("gives the exact sums of bytes, whatever their zero points", async () => {
      for (let seed = 0; seed < ROUNDS; seed++) {
        const { pick, between } = chooser(seed);
        const shapes = randomDenseLayer({ pick, between });
        const points = [pick(0, 128, 255, -700), pick(0, 128, 255, 900)];
        const byte = pick(
          () => between(0, 255),
          () => pick(0, 255),
        );
        const operands = [draw(shapes.x, byte), draw(shapes.w, byte)];
        const { sums } = convolve(shapes, ...operands.map((values, i) => values.map((value) => value - points[i])));
        assert.deepEqual((await runBytes(shapes, ...operands, points)).data, Int32Array.from(sums), `seed ${seed}`);
      }
    });

    it("stays exact on both sides of the sums that each way can hold", async () => {
      // 4x4 tiles hold sums below 2^25, 2x2 tiles those below 2^29, and an int32 those below 2^31.
      for (const [channels, side, expected] of [
        [56, 14, "simd.int-winograd"],
        [64, 14, "simd.int-winograd"],
        [912, 7, "simd.int-winograd"],
        [920, 7, "simd.int-igemm"],
        [3664, 3, "simd.int-igemm"],
        [3672, 3, "xnnpack.igemm"],
      ]) {
        const shapes = layer([1, channels, side, side], [16, channels, 3, 3], { padding: [1, 1] });
        const x = draw(shapes.x, (i) => (i === 0 ? 1 : 255));
        const w = draw(shapes.w, (i) => (i % (9 * channels) === 0 ? 1 : 255) * (i < 72 * channels ? 1 : -1));
        assert.equal(await checkFloats(shapes, x, w, expected.startsWith("simd") ? 0 : 1e-3), expected, `${channels}`);
      }
    });

    it("takes steps whose product is beyond the range of floats", async () => {
      const { between } = chooser(1);
      for (const [xStep, wStep] of [
        [2 ** -70, 2 ** -70],
        [2 ** 70, 2 ** 70],
        [2 ** 110, 2 ** -110],
        [2 ** -140, 2 ** 90],
      ]) {
        const x = draw(SQUARE.x, (i) => (i % 256 < 64 ? 0 : between(0, 9) * xStep));
        const w = draw(SQUARE.w, () => between(0, 9) * wStep);
        await checkFloats(SQUARE, x, w, 1e-6);
      }
    });

    it("leaves to the floats an operand with one value that has no level", async () => {
      for (const stray of [NaN, Infinity, 0.1234, 1e-30]) {
        for (const operand of [0, 1]) {
          const operands = dequantised(SQUARE, chooser(2));
          operands[operand][operands[operand].length - 300] = stray;
          assert.doesNotMatch(await checkFloats(SQUARE, ...operands, 1e-5), /int/);
        }
      }
    });

    it("gives the same bits for integers that are dequantised in the program, bound, passed or set", async () => {
      const { between } = chooser(3);
      const model = await program({ x: typeText(SQUARE.x, "uint8"), w: typeText(SQUARE.w, "int8") }, [
        "%0 = qnn.dequantize(%x, 0.0841f, 7)",
        "%1 = qnn.dequantize(%w, 0.0224f, 0)",
        `%2 = nn.conv2d(%0, %1, ${attributesOf(SQUARE)})`,
        "nn.relu(%2)",
      ]);
      const x = { dtype: "uint8", shape: SQUARE.x, data: Uint8Array.from(draw(SQUARE.x, () => between(0, 255))) };
      const w = { dtype: "int8", shape: SQUARE.w, data: Int8Array.from(draw(SQUARE.w, () => between(-127, 127))) };
      const passed = await model.run({ x, w });
      const { data, kernel } = await runFloats(SQUARE, passed.get("%0").data, passed.get("%1").data);
      assert.equal(kernel, "simd.int-winograd");
      assert.deepEqual(passed.get("%2").data, data);
      const bound = model.bind({ w });
      for (const options of [{}, {}, { memory: 0 }, { set: passed.toRecord(["%0"]) }, { set: passed.toRecord(["%1"]) }])
        assert.deepEqual((await bound.run({ x }, options)).get("%2").data, data);
    });

    it("convolves along one axis by Winograd's method, with each sum from its own terms alone", async () => {
      for (let seed = 0; seed < ROUNDS; seed++) {
        const choose = chooser(seed);
        const { pick, between } = choose;
        const [taps, dilation] = [pick(3, 4, 5, 6, 7, 11), pick(1, 1, 2, 3)];
        const order = pick(
          (along, other) => [along, other],
          (along, other) => [other, along],
        );
        const shapes = layer(
          [pick(1, 2), 52, ...order(between(50, 59) + taps * dilation, pick(1, 2))],
          [pick(36, 40), 52, ...order(taps, 1)],
          { dilation: order(dilation, 1), padding: order(between(0, taps * dilation), 0) },
        );
        const kinds = pick(["noise", "noise"], ["huge", "noise"], ["patches", "patches"], ["whole", "halves"]);
        const x = structured(kinds[0], shapes.x, choose).data;
        const w = structured(kinds[1], shapes.w, choose).data;
        // Such a value keeps whole numbers from being summed as integers.
        x[0] = 1000;
        assert.equal(await checkFloats(shapes, x, w, kinds[0] === "whole" ? 0 : 2e-4), "xnnpack.gemm-winograd");

        const original = (await runFloats(shapes, x, w)).data;
        const place = between(1, x.length - 1);
        x[place] = NaN;
        const reached = convolve(shapes, x, w).sums;
        const apart = (data) => data.filter((_, i) => !Number.isNaN(reached[i]));
        assert.deepEqual(
          (await runFloats(shapes, x, w)).data.map(Number.isNaN),
          Float32Array.from(reached, Number.isNaN),
        );
        x[place] = pick(1e4, 3e38, Infinity);
        assert.deepEqual(apart((await runFloats(shapes, x, w)).data), apart(original));
      }
    });

    it("mends Winograd's results to the same bits whatever the layout of the weights", async () => {
      for (const shapes of [SQUARE, layer([1, 64, 1, 60], [32, 64, 1, 5])]) {
        const model = await program({ x: shapes.x, w: shapes.w }, [
          "%0 = copy(transpose(%w, axes=[2, 3, 1, 0]))",
          `%1 = nn.conv2d(%x, %0, kernel_layout="HWIO", ${attributesOf(shapes)})`,
          `(%1, nn.conv2d(%x, %w, ${attributesOf(shapes)}))`,
        ]);
        const x = structured("huge", shapes.x, chooser(4));
        const w = structured("noise", shapes.w, chooser(5));
        // Weights that float16 can hold are copied in that form.
        for (const data of [w.data, w.data.map((value) => Math.round(value * 1024) / 1024)]) {
          const { outputs } = await model.run({ x, w: { ...w, data } });
          assert.deepEqual(outputs[0], outputs[1]);
        }
      }
    });

    it("convolves with very few filters as a transposed convolution", async () => {
      for (let seed = 0; seed < ROUNDS; seed++) {
        const choose = chooser(seed);
        const { pick, between } = choose;
        const shapes = layer(
          [pick(1, 2), 67, between(8, 10), between(24, 30)],
          [between(1, 3), 67, pick(2, 3), pick(5, 7)],
          {
            padding: [between(0, 3), between(0, 3)],
            dilation: [pick(1, 2), pick(1, 2)],
          },
        );
        const x = structured("noise", shapes.x, choose).data;
        x[between(0, x.length - 1)] = pick(1, NaN, Infinity);
        const w = structured("noise", shapes.w, choose).data;
        w[0] = pick(1, 1, 1, Infinity);
        const kernel = await checkFloats(shapes, x, w, 1e-6);
        if (Number.isFinite(w[0])) assert.equal(kernel, "xnnpack.gemm-transposed");
      }
    });

    it("convolves depthwise with windows of any size, and weights that are not finite", async () => {
      for (let seed = 0; seed < ROUNDS; seed++) {
        const choose = chooser(seed);
        const { pick, between } = choose;
        const groups = pick(3, 8, 21, 52, 100);
        const size = pick([3, 3], [3, 3], [7, 7], [5, 5], [1, 31], [1, 11], [5, 1]);
        const dilation = [pick(1, 2), pick(1, 1, 1, 2)];
        const shapes = layer([pick(1, 2), groups, between(1, 6), pick(1, 7, 40, 131)], [groups, 1, ...size], {
          groups,
          dilation,
          strides: [pick(1, 2), pick(1, 1, 3)],
          padding: size.map((taps, i) => ((taps - 1) / 2) * dilation[i] + pick(0, 0, 2)),
        });
        const w = structured("noise", shapes.w, choose).data;
        w[0] = pick(1, 1, 1, Infinity, NaN);
        const kernel = await checkFloats(shapes, structured("noise", shapes.x, choose).data, w, 1e-6);
        if (Number.isFinite(w[0])) assert.equal(kernel, "simd.dwconv");
      }
    });
  });
}
