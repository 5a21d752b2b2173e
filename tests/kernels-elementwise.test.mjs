// Elementwise work and movement in every precision and layout, against the plain kernels or JavaScript's own maths.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { decodeHalf, init } from "relayscope";
import { BUILDS } from "./support/kernel-properties.mjs";
import { floats, programText, typeText } from "./support/programs.mjs";
import { seededRandom, withModel } from "./support/text.mjs";

const ARRAYS = {
  float32: Float32Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  int32: Int32Array,
  int8: Int8Array,
  uint8: Uint8Array,
  bool: Uint8Array,
};
const HALVES = ["float16", "bfloat16"];
const BYTES = ["int8", "uint8"];

const countOf = (shape) => shape.reduce((a, b) => a * b, 1);
const tensor = (dtype, values, shape = [values.length]) => ({ dtype, shape, data: ARRAYS[dtype].from(values) });
const fromBits = (bits) => new Float32Array(Uint32Array.from(bits).buffer);
const allHalves = (dtype, step = 1) =>
  tensor(
    dtype,
    Array.from({ length: 65536 + 5 }, (_, i) => i * step),
  );
const numbersOf = (each) => (HALVES.includes(each.dtype) ? decodeHalf(each) : each.data);

function randomTensor(dtype, shape, seed = 1) {
  const { next, below } = seededRandom(seed);
  const draw = {
    float32: () => (below(4001) - 2000) / 256,
    float16: () => (next() & 0x87ff) + 0x3800,
    bfloat16: () => (next() & 0x81ff) + 0x3e00,
    bool: () => below(2),
  };
  return tensor(dtype, Array.from({ length: countOf(shape) }, draw[dtype] ?? next), shape);
}

/** Every half, the floats halfway between halves, and the neighbours of those. */
function hardFloats() {
  const values = HALVES.flatMap((dtype) => {
    const halves = decodeHalf(allHalves(dtype));
    return Array.from(halves, (value, i) => [value, (value + halves[i + 1]) / 2]).flat();
  });
  const bits = new Uint32Array(Float32Array.from([...values, 65520, -65520]).buffer);
  return tensor("float32", fromBits([...bits, ...bits.map((each) => each + 1), ...bits.map((each) => each - 1)]));
}

/** The outputs and timings of a program on those inputs, for each set of options. */
function runs(inputs, lines, ...optionSets) {
  const types = Object.entries(inputs).map(([name, { shape, dtype }]) => [name, typeText(shape, dtype)]);
  return withModel(programText(Object.fromEntries(types), lines), async (model) => {
    const results = [];
    for (const options of optionSets) {
      const trace = await model.run(inputs, options);
      results.push({
        outputs: trace.outputs.map(({ dtype, shape, data }) => ({ dtype, shape, data })),
        timings: trace.timings,
      });
      trace.dispose();
    }
    return results;
  });
}

function assertAll(actual, expected, agrees, label) {
  assert.equal(actual.length, expected.length, label);
  const wrong = actual.findIndex((value, i) => !Object.is(value, expected[i]) && !agrees?.(value, expected[i]));
  assert.equal(wrong, -1, `${label}: element ${wrong} is ${actual[wrong]}, not ${expected[wrong]}`);
}

/** Checks the fast kernels against the plain ones, whatever is kept, and gives their timings. */
async function assertLikePlain(inputs, lines, agrees) {
  const [fast, stored, plain] = await runs(inputs, lines, { keep: [] }, { keep: "all" }, { kernels: "reference" });
  plain.outputs.forEach((expected, i) => {
    const label = `output ${i} of ${lines.join("; ")} on ${Object.values(inputs).map(({ dtype }) => dtype)}`;
    assert.deepEqual(fast.outputs[i].shape, expected.shape, label);
    assertAll(numbersOf(fast.outputs[i]), numbersOf(expected), agrees, label);
    assertAll(stored.outputs[i].data, fast.outputs[i].data, undefined, label);
  });
  return fast.timings;
}

const stepsOf = (timings) => timings.filter(({ fusedInto }) => !fusedInto).map(({ kernel }) => kernel);
const assertTiled = async (...given) =>
  assert.ok(stepsOf(await assertLikePlain(...given)).includes("simd.elementwise"));
const within = (relative, least) => (a, b) => Math.abs(a - b) <= relative * Math.abs(b) + least;
const CHANNELS_LAST = "%c = transpose(%x, axes=[0, 3, 1, 2])";

for (const build of BUILDS) {
  describe(`the ${build.simd} build on ${build.threads} thread(s)`, () => {
    before(() => init(build));

    it("widens every half, and narrows as one rounding from double does", async () => {
      const x = hardFloats();
      for (const dtype of HALVES) {
        const half = allHalves(dtype);
        for (const { outputs } of await runs({ half }, ['cast(%half, dtype="float32")'], {}, { kernels: "reference" }))
          assertAll(outputs[0].data, decodeHalf(half), undefined, dtype);
        const lines = [
          `%half = cast(%x, dtype="${dtype}")`,
          `%wide = cast(cast(%x, dtype="float64"), dtype="${dtype}")`,
          '(%half, %wide, cast(%half, dtype="float32"))',
        ];
        for (const { outputs } of await runs({ x }, lines, {}, { kernels: "reference" })) {
          assertAll(outputs[0].data, outputs[1].data, undefined, dtype);
          assertAll(outputs[2].data, decodeHalf(outputs[1]), undefined, dtype);
        }
      }
    });

    it("casts between all dtypes as the plain kernel does", async () => {
      const casts = Object.keys(ARRAYS).map((dtype) => `cast(%x, dtype="${dtype}")`);
      const twice = casts.map((cast) => `cast(${cast}, dtype="float32")`);
      const integers = ["int32", "bool", ...BYTES].map((dtype) => randomTensor(dtype, [2051]));
      const wide = tensor("float32", decodeHalf(allHalves("bfloat16")));
      for (const x of [wide, ...HALVES.map((dtype) => allHalves(dtype)), ...integers])
        await assertTiled({ x }, [`(${[...casts, ...twice]})`]);
    });

    it("rounds arithmetic on halves after each node, as the plain kernels do", async () => {
      const exact = [
        ...["add", "subtract", "multiply", "divide", "less", "greater_equal", "equal"].map((op) => `${op}(%x, %y)`),
        ...["sqrt", "negative", "abs", "sign", "floor", "ceil", "trunc", "round", "isnan"].map((op) => `${op}(%x)`),
        "onnx.round(%x)",
        "clip(%x, a_min=-0.3f, a_max=1e6f)",
        "nn.leaky_relu(%x, alpha=0.1f)",
        "where(greater(%x, %y), %x, %y)",
        "divide(subtract(multiply(add(%x, %y), %x), %y), %x)",
      ];
      for (const dtype of HALVES)
        await assertTiled({ x: allHalves(dtype), y: allHalves(dtype, 40503) }, [`(${exact})`]);
    });

    it("computes activations of every float16 to within its last place", () => {
      const calls = ["sigmoid", "tanh", "erf", "exp", "log", "sin", "cos", "rsqrt"].map((op) => `${op}(%x)`);
      return assertTiled({ x: allHalves("float16") }, [`(${calls})`], within(2 ** -10, 2 ** -24));
    });

    it("computes logarithms, waves and powers to within the last place, over the whole range", async () => {
      const { next } = seededRandom(3);
      const turns = Array.from({ length: 4000 }, (_, i) => (i ** 2 * Math.PI) / 2);
      const edges = [0, 1, 2, 0.5, 10, 1000, 1e-45, 1 + 2 ** -23, 1 - 2 ** -24, 2 ** 24, Infinity, NaN, ...turns];
      const x = tensor("float32", [
        ...edges,
        ...edges.map((edge) => -edge),
        ...fromBits(Array.from({ length: 20001 }, next)),
      ]);
      const functions = {
        "log(%x)": Math.log,
        "log2(%x)": Math.log2,
        "log10(%x)": Math.log10,
        "sin(%x)": Math.sin,
        "cos(%x)": Math.cos,
        "onnx.expm1(%x)": Math.expm1,
        "onnx.softplus(%x)": (v) => Math.max(v, 0) + Math.log1p(Math.exp(-Math.abs(v))),
      };
      for (const y of [0, 1, -1, 0.5, -0.5, 1.5, 4, 5, -2, -3, 0.75, 101])
        functions[`power(%x, ${y}f)`] = (v) => v ** y;
      const [{ outputs }] = await runs({ x }, [`(${Object.keys(functions)})`], {});
      const close = (a, b) => b !== 0 && within(2 ** -23, 2 ** -149)(a, b);
      Object.entries(functions).forEach(([call, expected], i) => {
        assertAll(outputs[i].data, x.data.map(expected), close, call);
      });
      await assertTiled({ x, y: tensor("float32", x.data.toReversed()) }, ["power(%x, %y)"], close);
    });

    it("quantises and dequantises as the plain kernels do, by tensor and by channel", async () => {
      const x = randomTensor("float32", [2, 9, 13, 7]);
      x.data.set([NaN, Infinity, -Infinity, -0, 1e-40, 3e38, 0.125, -0.125, 0.375, 0.12499999]);
      for (const dtype of BYTES) {
        for (const scales of [[0.25], [0.0123], [0.25, 0.01, 0.5, 3, 1e-40, 0, -0.07]]) {
          const shape = scales.length === 1 ? [] : [7];
          const zero = randomTensor(dtype, shape);
          const inputs = { x, s: floats(shape, scales), z: zero, i: tensor("int32", zero.data, shape) };
          await assertTiled(inputs, [
            CHANNELS_LAST,
            "%onnx = onnx.quantize(%x, %s, %z)",
            `%tvm = qnn.quantize(%c, %s, %i, out_dtype="${dtype}", axis=1)`,
            '%half = onnx.quantize(cast(%x, dtype="float16"), cast(%s, dtype="float16"), %z)',
            '%sums = qnn.dequantize(cast(multiply(%x, 1e8f), dtype="int32"), %s, %i, out_dtype="float16")',
            "%back = qnn.dequantize(onnx.quantize(%x, %s, %z), 0.3f, -2147483600)",
            "(%onnx, %tvm, %half, %sums, %back, qnn.dequantize(%onnx, %s, %i), qnn.dequantize(%tvm, %s, %i, axis=1))",
          ]);
        }
      }
    });

    it("quantises by the values' own range as the plain kernel does", async () => {
      for (const special of [0, 300, -300, NaN, Infinity, -Infinity]) {
        for (const place of [5, -1]) {
          const x = randomTensor("float32", [1, 11, 13, 15]);
          x.data[(place + x.data.length) % x.data.length] = special;
          const timings = await assertLikePlain({ x }, [CHANNELS_LAST, "onnx.dynamic_quantize(%c)"]);
          assert.ok(stepsOf(timings).includes("simd.dynamic-quantize"));
        }
      }
      await assertLikePlain({ x: floats([3], [0, -0, 0]) }, ["onnx.dynamic_quantize(%x)"]);
    });

    it("reads operands that are broadcast, transposed, sliced or reversed", async () => {
      for (const dtype of ["float32", "float16", "int8"]) {
        const wide = (name) => `cast(${name}, dtype="${dtype === "int8" ? "float32" : dtype}")`;
        for (const shape of [[], [24], [17, 1], [6, 1, 1], [2, 1, 17, 1], [2, 6, 17, 24]]) {
          const inputs = { x: randomTensor(dtype, [2, 17, 24, 6]), y: randomTensor(dtype, shape, 2) };
          await assertTiled(inputs, [
            CHANNELS_LAST,
            `%y1 = ${wide("%y")}`,
            "%part = strided_slice(%c, begin=[1], end=[3], strides=[1], axes=[1])",
            "%one = strided_slice(%c, begin=[1], end=[2], strides=[1], axes=[1])",
            `%views = (add(${wide("%c")}, %y1), subtract(%y1, ${wide("reverse(%c, axis=1)")}), negative(${wide("%part")}))`,
            `(%views.0, %views.1, %views.2, where(less(${wide("%c")}, %y1), %one, %c))`,
          ]);
        }
      }
    });

    it("runs what follows a product or convolution in the same step, whatever its dtype", async () => {
      const whole = (shape) => tensor("float32", randomTensor("int8", shape).data, shape);
      const requantized = (name) => `qnn.dequantize(onnx.quantize(${name}, 700f, 3i8), 700f, 3)`;
      const groups = [
        [
          { x: whole([1, 8, 20, 20]), w: whole([8, 8, 1, 1]), b: whole([8]) },
          ["%0 = nn.bias_add(nn.conv2d(%x, %w), %b)", `%1 = add(${requantized("%0")}, %x)`, requantized("%1")],
        ],
        [
          { x: whole([5, 8]), w: whole([300, 8]) },
          ['%0 = cast(nn.dense(%x, %w), dtype="float16")', "reshape(multiply(add(%0, %0), %0), newshape=[-1])"],
        ],
        [
          { x: randomTensor("uint8", [5, 8]), w: randomTensor("int8", [300, 8]), b: randomTensor("int32", [300]) },
          [
            '%0 = qnn.dense(%x, %w, 7, 0, 1f, 1f, units=300, out_dtype="int32")',
            'add(multiply(cast(nn.bias_add(%0, %b), dtype="float32"), 0.3f), 1f)',
          ],
        ],
      ];
      for (const [inputs, lines] of groups) assert.equal(stepsOf(await assertLikePlain(inputs, lines)).length, 1);
    });

    it("pools and normalises halves, and takes the maxima of bytes", async () => {
      const pool = "nn.max_pool2d(%c, pool_size=[3, 3], strides=[2, 2], padding=[1, 1, 1, 1])";
      for (const dtype of [...HALVES, ...BYTES]) {
        const x = randomTensor(dtype, [2, 21, 19, 7]);
        if (dtype === "float16") x.data.fill(0xfc00, 0, 600).fill(0x7e00, 900, 901);
        assert.ok(
          !stepsOf(await assertLikePlain({ x }, [CHANNELS_LAST, pool]))
            .at(-1)
            .includes("reference"),
          dtype,
        );
      }
      const inputs = { x: randomTensor("float16", [2, 21, 19, 7]), g: randomTensor("float16", [7]) };
      const calls = "(nn.softmax(%c), nn.global_avg_pool2d(%c), nn.layer_norm(%x, %g, %g), sum(%c, axis=[1]))";
      await assertLikePlain(inputs, [CHANNELS_LAST, calls], within(2 ** -10, 2 ** -20));
    });

    it("finds the extremes and their first positions, along any axes of any layout", async () => {
      const calls = [
        ...["max", "min", "argmax", "argmin", "onnx.reduce_max"].flatMap((op) =>
          ["[1]", "[3]", "[0]", "[2, 3]", "[1, 3]"].map((axes) => `${op}(%c, axis=${axes})`),
        ),
        "onnx.argmax(%c, axis=1, keepdims=True)",
        "onnx.argmin(%c, axis=-1)",
        "onnx.reduce_min(%c)",
        "argmax(%x, axis=[3], select_last_index=True)",
        "argmax(%x, axis=[2, 3])",
      ];
      for (const values of [
        [-3, -0, 0, -1],
        [0, -0, 2, 1, 5, Infinity],
        [-Infinity, -Infinity, 1],
        [1, 2, 3, NaN],
      ]) {
        const { pick } = seededRandom(5);
        const x = floats(
          [3, 5, 9, 7],
          Array.from({ length: 945 }, () => pick(values)),
        );
        const steps = stepsOf(await assertLikePlain({ x }, [CHANNELS_LAST, `(${calls})`]));
        assert.ok(values.includes(NaN) || steps.includes("simd.extremes"));
      }
    });

    it("gathers from, joins, pads and resizes a view as it does the view's copy", async () => {
      const calls = [
        "take(%c, %i, axis=2)",
        "take(%c, 3, axis=1)",
        "take(%c, %i)",
        "concatenate((%c, negative(%c), %c), axis=1)",
        "concatenate((%c, %c), axis=3)",
        "nn.pad(%c, 7f, pad_width=[[0, 0], [1, 0], [2, -3], [-1, 4]])",
        "nn.pad(%c, 7f, pad_width=[[1, 0], [0, 0], [-40, 42], [0, 0]])",
        'nn.pad(%c, 0f, pad_width=[[0, 0], [0, 0], [2, 3], [1, 4]], pad_mode="reflect")',
        "nn.upsampling(%c, scale_h=2f, scale_w=2f)",
        ...["linear", "cubic"].map((method) => `image.resize2d(%c, size=[13, 50], method="${method}")`),
        'image.resize2d(%c, size=[9, 9], roi=[-0.2f, 0f, 1f, 1.3f], coordinate_transformation_mode="tf_crop_and_resize")',
      ];
      for (const dtype of ["float32", "float16"]) {
        const [x, i] = [randomTensor(dtype, [2, 30, 20, 6]), tensor("int32", [4, 0, 29, 4], [2, 2])];
        const [{ outputs }] = await runs({ x, i }, [CHANNELS_LAST, `(%c, ${calls})`], {});
        const [copied] = await runs({ c: outputs[0], i }, [`(%c, ${calls})`], { kernels: "reference" });
        assert.deepEqual(outputs, copied.outputs);
      }
    });
  });
}
