// The verdict on runs whose outputs are finite: they must not depend on a NaN or an infinity. The true values are worked
// out here in JavaScript's doubles.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const inf = Infinity;
const HALF = 2 ** -9;

function shapeOf(values) {
  return Array.isArray(values) ? [values.length, ...shapeOf(values[0])] : [];
}

/** The answer must not depend on what is kept, nor on the kernels, and the verdict not on fusion. */
async function explain(dtype, inputs, body) {
  const typeOf = (values) => `Tensor[(${shapeOf(values).join(", ")}), ${dtype}]`;
  const parameters = Object.entries(inputs).map(([name, values]) => `%${name}: ${typeOf(values)}`);
  const model = await load(`def @main(${parameters.join(", ")}) { ${body} }`);
  const found = (await model.run(inputs)).explainNonFinite();
  assert.equal(found.reachesOutput, false);
  for (const options of [{ keep: [] }, { memory: 0 }, { kernels: "reference" }]) {
    assert.equal((await model.run(inputs, options)).explainNonFinite().summary, found.summary);
  }
  assert.equal((await model.apply("FuseOps").run(inputs)).explainNonFinite().benign, found.benign);
  return found;
}

function assertNear(actual, expected, tolerance = HALF) {
  assert.ok(Math.abs(actual - expected) <= tolerance * Math.abs(expected), `${actual} is not ${expected}`);
}

const norm = "%0 = multiply(%x, %x); %1 = sum(%0, axis=[-1], keepdims=True); %2 = sqrt(%1); %3 = divide(%x, %2);";
const half = (value) => `cast(${value}f, dtype="float16")`;

describe("an overflow that ends in a wrong finite number", () => {
  it("is followed from its origin to the outputs", async () => {
    const found = await explain(
      "float16",
      {
        x: [
          [3, 4],
          [40, 300],
        ],
      },
      `${norm} (negative(%x), negative(%3))`,
    );
    const { name, index, cause, dtype, benign, harmless, swallowed } = found;
    assert.deepEqual([name, index, cause, dtype, benign, harmless], ["%0", [1, 1], "overflow", "float16", false, []]);
    assert.deepEqual([swallowed.name, swallowed.element.index, swallowed.element.value], ["%3", [1, 1], 0]);
    assertNear(swallowed.element.expected, 300 / Math.hypot(40, 300));
    const [output, ...others] = swallowed.outputs;
    assert.deepEqual([output.count, output.size, output.element.index, others], [2, 4, [1, 1], []]);
    assertNear(output.element.expected, -300 / Math.hypot(40, 300));
    assert.match(found.summary, /Compute the layers from %0 to %3 in float32, or scale/);
    assert.doesNotMatch(found.summary, /never used|harmless/);
  });

  it("is named by the element that the outputs use", async () => {
    const x = [
      [300, 1],
      [3, 4],
      [1, 400],
    ];
    const rows = (begin, end) =>
      explain("float16", { x }, `${norm} strided_slice(%3, begin=[${begin}], end=[${end}], strides=[1])`);
    assert.deepEqual((await rows(1, 3)).index, [2, 1]);
    assert.deepEqual((await rows(0, 2)).index, [0, 0]);
    assert.equal((await rows(1, 2)).benign, true);
  });

  it("is told from a harmless one before it, in the same tensor too", async () => {
    const sigmoid = `%0 = exp(%a); %1 = add(%0, ${half(1)}); %2 = divide(${half(1)}, %1);`;
    const inputs = { a: [12, 0], x: [2, 300] };
    const later = await explain("float16", inputs, `${sigmoid} %3 = multiply(%x, %x); add(%2, divide(%x, %3))`);
    assert.deepEqual([later.name, later.index], ["%3", [1]]);
    const joined = "%0 = exp(%a); %1 = multiply(%x, %x); rsqrt(concatenate((multiply(%0, %0), %1)))";
    const found = await explain("float16", inputs, joined);
    assert.deepEqual([found.name, found.index], ["%1", [1]]);
    assertNear(found.swallowed.element.expected, 1 / 300);
  });

  it("is followed through a product, in float32 and float64 too", async () => {
    for (const [dtype, large] of [
      ["float16", 300],
      ["float32", 2 ** 70],
      ["float64", 2 ** 600],
    ]) {
      const found = await explain(dtype, { x: [[large, large]], w: [[1, 2]] }, `${norm} nn.dense(%3, %w)`);
      assert.deepEqual([found.name, found.benign], ["%0", false]);
      if (dtype !== "float64") assertNear(found.swallowed.outputs[0].element.expected, 3 / Math.SQRT2);
    }
  });
});

// Each has the dtype, the inputs, the program, and if it is harmless the purpose, which a NaN does not have.
const VERDICTS = {
  "log(0) on the branch that is not taken": ["float32", { x: [0, 2] }, "where(greater(%x, 0f), log(%x), %x)", "unused"],
  "log(0) on the other branch": ["float32", { x: [0, 2] }, "where(less(%x, 1f), %x, log(%x))", "unused"],
  "the NaN of 0 log 0, discarded": [
    "float32",
    { x: [0, 2] },
    "where(greater(%x, 0f), multiply(%x, log(%x)), %x)",
    null,
  ],
  "log(0) in a condition": ["float32", { x: [0, 2] }, "where(less(log(%x), 0.5f), 1f, %x)"],
  "log(0) in a condition between equal values": [
    "float32",
    { x: [0, 2] },
    "where(less(log(%x), 0.5f), 0f, %x)",
    "bound",
  ],
  "log(0) that a gather skips": ["float32", { x: [0, 2] }, "take(log(%x), 1, axis=0)", "unused"],
  "log(0) as a mask": ["float32", { x: [0, 1, 1] }, "nn.softmax(add(log(%x), %x))", "mask"],
  "log(0) under a floor": ["float32", { x: [0, 2] }, "clip(log(%x), a_min=-100f, a_max=100f)", "bound"],
  "a division by zero that tanh saturates": ["float32", { x: [0, 2] }, "tanh(divide(1f, %x))"],
  "a saturated division by zero, masked by a product": [
    "float32",
    { x: [0, 2] },
    "multiply(tanh(divide(1f, %x)), %x)",
    "unused",
  ],
  "two saturated divisions by zero that cancel": [
    "float32",
    { x: [0, 2] },
    "subtract(tanh(divide(1f, %x)), tanh(divide(2f, %x)))",
  ],
  "a mask that is given": ["float32", { x: [1, 2, 3], m: [0.5, -inf, 0.25] }, "nn.softmax(add(%x, %m))", "mask"],
  "a mask in a softmax that is spelt out": [
    "float32",
    { x: [1, 2, 3], m: [0.5, -inf, 0.25] },
    "%0 = add(%x, %m); %1 = exp(subtract(%0, max(%0))); divide(%1, sum(%1))",
    "bound",
  ],
  "a mask made by a cast": [
    "float32",
    { x: [1, 2, 3], m: [0, -3.4e38, 0] },
    'nn.softmax(add(cast(%x, dtype="float16"), cast(%m, dtype="float16")))',
    "mask",
  ],
  "a mask made by adding two": [
    "float16",
    { x: [1, 2, 3], m: [0, -65504, 0] },
    "nn.softmax(add(%x, add(%m, %m)))",
    "mask",
  ],
  "a mask that is read by a comparison": [
    "float32",
    { x: [1, 5], m: [0, -inf] },
    "where(less(%m, 0f), 0f, %x)",
    "bound",
  ],
  "a mask before an argmax": ["float32", { x: [1, 5, 3], m: [0, -inf, 0] }, "argmax(add(%x, %m))", "bound"],
  "padding for a max pool": [
    "float32",
    {
      x: [
        [
          [
            [1, 2],
            [3, 4],
          ],
        ],
      ],
    },
    "nn.max_pool2d(nn.pad(%x, -inff, pad_width=[[0, 0], [0, 0], [1, 1], [1, 1]]), pool_size=[2, 2])",
    "bound",
  ],
  "a sigmoid that is spelt out": [
    "float16",
    { x: [-11.5, -30, -1000] },
    `divide(${half(1)}, add(exp(negative(%x)), ${half(1)}))`,
    "unused",
  ],
  "a SiLU that is spelt out, before a product": [
    "float16",
    {
      x: [[-12, 1, 2]],
      w: [
        [1, 2, 3],
        [1, -1, 1],
      ],
    },
    `nn.dense(divide(%x, add(exp(negative(%x)), ${half(1)})), %w)`,
    "unused",
  ],
  "the logarithm of that sigmoid": [
    "float16",
    { x: [-12, 1] },
    `maximum(log(divide(${half(1)}, add(exp(negative(%x)), ${half(1)}))), ${half(-100)})`,
  ],
  "tanh of an overflow": ["float16", { x: [300, 1] }, "tanh(multiply(%x, %x))", "unused"],
  "a sigmoid of an overflow beyond float64": ["float32", { x: [1000, 1] }, "sigmoid(exp(%x))", "unused"],
  "a clip of an overflow": ["float16", { x: [300, 1] }, "clip(multiply(%x, %x), a_min=0f, a_max=6f)", "bound"],
  "a ReLU of an overflow downwards": ["float16", { x: [300, 1] }, "nn.relu(multiply(%x, negative(%x)))", "bound"],
  "a clip of an overflow that was scaled down": [
    "float16",
    { x: [300, 1] },
    `clip(divide(multiply(%x, %x), ${half(30000)}), a_min=0f, a_max=6f)`,
  ],
  "a ReLU of an overflow that should have come back": [
    "float16",
    { x: [300, 1] },
    `nn.relu(add(divide(multiply(%x, %x), ${half(-1000)}), ${half(100)}))`,
  ],
  "an argmax of one overflow": ["float16", { x: [1, 300, 2] }, "argmax(multiply(%x, %x))", "bound"],
  "an argmax of two overflows": ["float16", { x: [1, 300, 400] }, "argmax(multiply(%x, %x))"],
  "an overflow cast to integers": ["float16", { x: [1, 300] }, 'cast(multiply(%x, %x), dtype="int32")'],
  "an infinite input cast to integers": ["float32", { x: [2, inf] }, 'cast(%x, dtype="int32")'],
  "an infinite input to an argmax": ["float32", { x: [2, inf] }, "argmax(%x)"],
  "an infinite input to a clip": ["float32", { x: [2, inf] }, "clip(%x, a_min=0f, a_max=6f)"],
  "an infinite input to a minimum with a number": ["float32", { x: [2, inf] }, "minimum(%x, 6f)"],
  "an infinite input to a quantiser": ["float32", { x: [2, inf] }, 'qnn.quantize(%x, 0.1f, 0, out_dtype="int8")'],
  "an infinite input that is sliced away": [
    "float32",
    { x: [2, inf] },
    "strided_slice(tanh(%x), begin=[0], end=[1], strides=[1])",
    "unused",
  ],
  "an infinite constant as a divisor": ["float32", { x: [2, 3] }, "divide(%x, inff)"],
  "bounds that are given": ["float32", { x: [2, 3], b: [inf, 2.5] }, "minimum(%x, %b)", "bound"],
  "a NaN that a comparison hides": ["float32", { x: [-1, 4] }, "%0 = sqrt(%x); where(greater(%0, 0f), %0, 0f)"],
  "a NaN that an equality hides": ["float32", { x: [-1, 4] }, "equal(sqrt(%x), 2f)"],
  "a NaN that isnan replaces": ["float32", { x: [-1, 4] }, "%0 = sqrt(%x); where(isnan(%0), 0f, %0)", null],
  "a NaN that x != x replaces": ["float32", { x: [-1, 4] }, "%0 = sqrt(%x); where(not_equal(%0, %0), 0f, %0)", null],
  "an infinite input that isinf replaces": ["float32", { x: [inf, 4] }, "where(isinf(%x), 0f, %x)", "unused"],
  "an infinite input that is compared with infinity": [
    "float32",
    { x: [inf, 4] },
    "where(equal(%x, inff), 0f, %x)",
    "unused",
  ],
  "an overflow that isinf replaces": [
    "float16",
    { x: [300, 4] },
    `%0 = multiply(%x, %x); where(isinf(%0), ${half(0)}, %0)`,
  ],
  "a branch on an overflow that goes the same way": [
    "float16",
    { x: 300 },
    `if (greater(multiply(%x, %x), ${half(5)})) { %x } else { negative(%x) }`,
    "bound",
  ],
  "a branch on an overflow that goes the other way": [
    "float16",
    { x: 300 },
    `if (greater(sqrt(multiply(%x, %x)), ${half(500)})) { %x } else { negative(%x) }`,
  ],
  "a branch on a function's parameter": [
    "float32",
    { x: inf },
    "let %f = fn (%c: bool) { if (%c) { 1f } else { 2f } }; %f(greater(%x, 0f))",
  ],
  "an index from an infinite input": ["float32", { x: [2, inf], t: [5, 6] }, "take(%t, argmax(%x), axis=0)"],
  "a shape from an infinite input": ["float32", { x: [2, inf] }, "argwhere(greater(%x, 3f))"],
};

describe("the verdict", () => {
  for (const [name, [dtype, inputs, body, purpose]] of Object.entries(VERDICTS)) {
    it(`${purpose === undefined ? "fails" : "passes"} ${name}`, async () => {
      const found = await explain(dtype, inputs, body);
      assert.equal(found.benign, purpose !== undefined, found.summary);
      assert.equal(found.swallowed === null, found.benign);
      assert.deepEqual(found.harmless.map((one) => one.purpose).slice(0, 1), purpose ? [purpose] : [], found.summary);
    });
  }

  it("is about the outputs of a run that stops early", async () => {
    const model = await load(`def @main(%x: Tensor[(2), float16]) { ${norm} zeros_like(%3) }`);
    assert.equal((await model.run({ x: [300, 1] })).explainNonFinite().benign, true);
    const { swallowed } = (await model.run({ x: [300, 1] }, { until: "%3" })).explainNonFinite();
    assert.deepEqual(
      swallowed.outputs.map(({ name }) => name),
      ["%3"],
    );
  });
});

describe("in a loop", () => {
  const rounds = 600;
  const collect = (last) => `def @main(%x: Tensor[(${rounds}, 64), float16]) {
    let %loop = fn (%i: int32, %rows) {
      if (less(%i, ${rounds})) {
        %0 = take(%x, %i, axis=0);
        %1 = multiply(%0, %0);
        %2 = rsqrt(%1);
        %loop(add(%i, 1), onnx.append(%rows, %2))
      } else { %rows }
    };
    take(%loop(0, zeros(shape=[0, 64], dtype="float16")), ${last}, axis=0)
  }`;
  const x = Array.from({ length: rounds }, (_, round) => new Array(64).fill(2).with(5, round % 200 === 100 ? 400 : 2));

  it("the round that the outputs depend on is named", async () => {
    const found = (await (await load(collect(300))).run({ x }, { keep: [] })).explainNonFinite();
    assert.deepEqual([found.name, found.round, found.index, found.swallowed.round], ["%1", 300, [5], 300]);
    assertNear(found.swallowed.outputs[0].element.expected, 1 / 400);
  });

  it("rounds that they do not use are harmless", async () => {
    assert.equal((await (await load(collect(301))).run({ x }, { keep: [] })).explainNonFinite().benign, true);
  });
});

describe("in an ONNX model", () => {
  const explainGraph = async (graph, inputs) => (await (await load(onnxModel(graph))).run(inputs)).explainNonFinite();

  it("an LSTM that saturates an infinite input depends on it", async () => {
    const weights = {
      w: { shape: [1, 4, 2], data: [1, 2, 3, 4, 5, 6, 7, 8] },
      r: { shape: [1, 4, 1], data: [1, 1, 1, 1] },
    };
    const nodes = [onnxNode("LSTM", ["x", "w", "r"], ["y"], { name: "lstm", hidden_size: 1 })];
    const found = await explainGraph(
      { nodes, inputs: { x: [2, 1, 2] }, outputs: ["y"], weights },
      { x: [[[0.1, 0.2]], [[inf, 0.3]]] },
    );
    assert.deepEqual([found.name, found.cause, found.usedBy, found.benign], ["x", "input", "lstm", false]);
    assert.deepEqual(
      found.swallowed.outputs.map(({ name, count }) => [name, count]),
      [["y", 1]],
    );
    assert.doesNotMatch(found.summary, /%\d|never used/);
  });

  it("an overflow that stays inside a layer is reported at that layer", async () => {
    const nodes = [onnxNode("LpNormalization", ["x"], ["y"], { name: "norm" })];
    const found = await explainGraph({ nodes, inputs: { x: [2] }, outputs: ["y"] }, { x: [3 * 2 ** 70, 4 * 2 ** 70] });
    assert.deepEqual([found.name, found.inside, found.cause, found.benign], ["norm", true, "overflow", false]);
    assertNear(found.swallowed.outputs[0].element.expected, 0.8);
    assert.match(found.summary, /^norm \(LpNormalization\) has inf inside it: an overflow, from x\[0\]/);
    assert.doesNotMatch(found.summary, /%\d/);
  });
});

it("random float16 programs are harmless just where they give what float64 gives", async () => {
  let seed = 1;
  const pick = (items) => {
    seed = (seed * 48271) % 2147483647;
    return items[seed % items.length];
  };
  const steps = [
    "multiply(A, B)",
    "multiply(A, A)",
    "add(A, B)",
    "divide(A, B)",
    "divide(B, A)",
    "divide(%x, sqrt(A))",
    "tanh(A)",
    "minimum(A, B)",
    "sqrt(A)",
    "reverse(A, axis=0)",
    "where(less(A, B), %x, %y)",
    "add(A, mean(B))",
    "clip(A, a_min=1f, a_max=900f)",
  ];
  const verdicts = [];
  for (let trial = 0; trial < 150; trial++) {
    const names = ["%x", "%y"];
    const lines = Array.from({ length: 5 }, (_, i) => {
      const [a, b] = [names.at(-1), pick(names)];
      names.push(`%${i}`);
      return `%${i} = ${(i === 0 ? "multiply(A, B)" : pick(steps)).replaceAll("A", a).replaceAll("B", b)};`;
    }).join(" ");
    const inputs = { x: [0, 1, 2].map(() => pick([3, 7, 290, 1100])), y: [0, 1, 2].map(() => pick([2, 5, 410, 730])) };
    const runIn = async (dtype) => {
      const type = `Tensor[(3), ${dtype}]`;
      return (await load(`def @main(%x: ${type}, %y: ${type}) { ${lines} cast(%4, dtype="float64") }`)).run(inputs);
    };
    const [narrow, wide] = [await runIn("float16"), await runIn("float64")];
    const found = narrow.explainNonFinite();
    if (found === null || found.reachesOutput) continue;
    const [actual, expected] = [narrow.outputs[0].data, wide.outputs[0].data];
    const error = Math.max(...actual.map((value, i) => Math.abs(value - expected[i])));
    const label = `${lines} on ${JSON.stringify(inputs)}: ${actual} for ${expected}`;
    if (found.benign) assert.ok(error <= 0.01 * Math.max(...expected) + 1e-4, label);
    for (const { element } of found.swallowed?.outputs ?? []) {
      const truth = expected[element.index[0]];
      assert.ok(Math.abs(element.value - truth) > 2 ** -10 * truth, label);
      assertNear(element.expected, truth, 0.01);
    }
    verdicts.push(found.benign);
  }
  for (const verdict of [true, false]) assert.ok(verdicts.filter((one) => one === verdict).length >= 10, `${verdicts}`);
});
