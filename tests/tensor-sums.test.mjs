// The terms that a trace gives for an element, against the reference kernels, on random attributes.
import assert from "node:assert/strict";
import { it } from "node:test";
import { load, loadFile } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { floats, program, typeText } from "./support/programs.mjs";
import { chooser } from "./support/random-networks.mjs";

const CASES = 60;
const several = (count, make) => Array.from({ length: count }, make);

/** The stored shape of axes with these extents. */
function shapeIn(layout, extents) {
  const blockOf = (letter) => Number(new RegExp(`(\\d+)${letter.toLowerCase()}`).exec(layout)?.[1] ?? 1);
  return layout.match(/\d*\D/g).map((token) => Number.parseInt(token, 10) || extents[token] / blockOf(token));
}

function windowOf({ between, pick }, rank) {
  const letters = "DHW".slice(3 - rank);
  const sizes = several(rank, () => between(1, 3));
  const byLetter = (extents) => Object.fromEntries([...letters].map((letter, i) => [letter, extents[i]]));
  const attributes = {
    strides: several(rank, () => between(1, 3)),
    dilation: several(rank, () => between(1, 2)),
    padding: several(pick(1, rank, 2 * rank), () => between(0, 2)),
  };
  return { letters, sizes, attributes, image: byLetter(several(rank, () => between(5, 7))), kernel: byLetter(sizes) };
}

function convolution(random, { rank = random.between(1, 3), family = "nn" } = {}) {
  const { between, pick } = random;
  const { letters, attributes, image, kernel } = windowOf(random, rank);
  const [transposed, groups] = [pick(false, true), between(1, 3)];
  const [inputs, outputs] = [groups * between(1, 3), groups * between(1, 2)];
  const layouts = [`NC${letters}`, `N${letters}C`, `${letters}CN`];
  Object.assign(attributes, {
    groups,
    channels: outputs,
    data_layout: pick(...layouts),
    out_layout: pick("", ...layouts),
    kernel_layout: pick(`OI${letters}`, `IO${letters}`, `${letters}IO`, `${letters}OI`, `O${letters}I`),
    ...(transposed && { output_padding: attributes.strides.map((stride) => between(0, stride - 1)) }),
  });
  const byMultiplier = !transposed && groups > 1 && inputs === groups && pick(false, true);
  const filters = transposed
    ? { I: inputs, O: outputs / groups }
    : byMultiplier
      ? { O: groups, I: outputs / groups }
      : { O: outputs, I: inputs / groups };
  const shapes = [
    shapeIn(attributes.data_layout, { N: between(1, 2), C: inputs, ...image }),
    shapeIn(attributes.kernel_layout, { ...filters, ...kernel }),
  ];
  return {
    op: `${family}.conv${rank}d${transposed ? "_transpose" : ""}`,
    shapes,
    attributes,
    channels: [inputs, outputs],
  };
}

function blockedConvolution(random) {
  const { attributes, image, kernel } = windowOf(random, 2);
  const layouts = { data_layout: "NCHW2c", kernel_layout: "OIHW2i3o", out_layout: "NCHW3c" };
  const shapes = [shapeIn("NCHW2c", { N: 1, C: 4, ...image }), shapeIn("OIHW2i3o", { O: 6, I: 4, ...kernel })];
  return { op: "nn.contrib_conv2d_NCHWc", shapes, attributes: { ...attributes, ...layouts } };
}

function pool(random) {
  const { between, pick } = random;
  const [rank, kind, family] = [between(1, 3), pick("max", "avg"), pick("nn", "nn", "onnx", "adaptive", "global")];
  const { letters, sizes, attributes, image } = windowOf(random, family === "global" ? 2 : rank);
  const layout = family === "onnx" ? `NC${letters}` : pick(`NC${letters}`, `N${letters}C`, `NC${letters}2c`);
  const shapes = [shapeIn(layout, { N: 2, C: 4, ...image })];
  if (family === "global") return { op: `nn.global_${kind}_pool2d`, shapes, attributes: { layout } };
  if (family === "adaptive") {
    return { op: `nn.adaptive_${kind}_pool${rank}d`, shapes, attributes: { layout, output_size: sizes } };
  }
  attributes.padding = attributes.padding.map((padding) => Math.min(padding, ...sizes.map((size) => size - 1)));
  Object.assign(attributes, { pool_size: sizes, ceil_mode: pick(false, true) });
  if (kind === "avg") attributes.count_include_pad = pick(false, true);
  if (family === "nn") return { op: `nn.${kind}_pool${rank}d`, shapes, attributes: { ...attributes, layout } };
  const auto_pad = pick("NOTSET", "SAME_UPPER", "SAME_LOWER");
  return { op: `onnx.${kind}_pool`, shapes, attributes: { ...attributes, auto_pad } };
}

function product({ between, pick }, { family = "nn" } = {}) {
  const [rows, depth, columns] = [between(1, 4), between(1, 5), 2 * between(1, 3)];
  const [transpose_a, transpose_b] = [pick(false, true), pick(false, true)];
  const [left, right] = [
    transpose_a ? [depth, rows] : [rows, depth],
    transpose_b ? [columns, depth] : [depth, columns],
  ];
  const flags = { transpose_a, transpose_b };
  const [name, shapes, attributes] = pick(
    [
      "dense",
      [
        [...pick([], [rows], [2, rows]), depth],
        [columns, depth],
      ],
      { units: columns },
    ],
    [
      "batch_matmul",
      [
        [pick(1, 3), ...left],
        [pick(1, 3), ...right],
      ],
      flags,
    ],
    [
      "contrib_dense_pack",
      [
        [rows, depth],
        [columns / 2, depth, 2],
      ],
      { units: columns, weight_layout: "NC2n" },
    ],
    ...(family === "nn" ? [["matmul", [left, right], { units: columns, ...flags }]] : []),
  );
  return { op: `${family}.${name}`, shapes, attributes, channels: [1, columns] };
}

const quantised = (make) => (random) => {
  const layer = make(random, { rank: 2, family: "qnn" });
  const zeroShapes = layer.channels.map((count) => random.pick([], [count]));
  return { ...layer, zeroShapes, attributes: { ...layer.attributes, out_dtype: "int32" } };
};

function randomTensor({ between }, shape, dtype) {
  const values = several(
    shape.reduce((size, extent) => size * extent, 1),
    () => between(-100, 100),
  );
  if (dtype === "float32")
    return floats(
      shape,
      values.map((value) => value / 37),
    );
  return { dtype, shape, data: (dtype === "int8" ? Int8Array : Int32Array).from(values) };
}

async function run(random, { op, shapes, zeroShapes = [], attributes }) {
  const tensors = [
    ...shapes.map((shape) => randomTensor(random, shape, zeroShapes.length ? "int8" : "float32")),
    ...zeroShapes.map((shape) => randomTensor(random, shape, "int32")),
  ];
  const parameters = tensors.map(({ shape, dtype }, i) => `%p${i}: ${typeText(shape, dtype)}`);
  const written = (value) => (typeof value === "boolean" ? (value ? "True" : "False") : JSON.stringify(value));
  const parts = [
    ...tensors.map((_, i) => `%p${i}`),
    ...zeroShapes.map(() => "0.5f"),
    ...Object.entries(attributes).map(([key, value]) => `${key}=${written(value)}`),
  ];
  const text = `def @main(${parameters.join(", ")}) {\n  ${op}(${parts.join(", ")})\n}`;
  const model = await load(text, { tvm: "0.19" });
  const inputs = Object.fromEntries(tensors.map((tensor, i) => [`p${i}`, tensor]));
  // The fast kernels leave tensors with other strides, and the plain ones judge.
  const [trace, plain] = await Promise.all(["fast", "reference"].map((kernels) => model.run(inputs, { kernels })));
  return { text, op, trace, tensors, result: plain.outputs[0] };
}

const indexAt = (shape, offset) =>
  shape.map((extent, axis) => Math.floor(offset / shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % extent);

/** The element, from the terms' values alone. */
function combine({ kind, operands, divisor }) {
  const terms = operands[0].values.map((value, i) => value * (operands[1]?.values[i] ?? 1));
  return kind === "maximum" ? Math.max(...terms) : terms.reduce((sum, term) => sum + term, 0) / divisor;
}

const kinds = {
  convolutions: convolution,
  "blocked convolutions": blockedConvolution,
  "quantised convolutions": quantised(convolution),
  pools: pool,
  products: product,
  "quantised products": quantised(product),
};

for (const [name, make] of Object.entries(kinds)) {
  it(`explains the elements of ${name}`, async () => {
    const random = chooser(7);
    for (let i = 0; i < CASES; i++) {
      const { text, op, trace, tensors, result } = await run(random, make(random));
      const { data, shape } = result;
      const offsets =
        data.length > 0 ? [0, data.length - 1, ...several(40, () => random.between(0, data.length - 1))] : [];
      for (const offset of offsets) {
        const terms = trace.terms("output", indexAt(shape, offset));
        // A window that lies wholly outside the input has no largest element.
        if (op.includes("max") && data[offset] < -3e38) continue;
        assert.ok(terms, `nothing at ${offset} of ${text}`);
        for (const total of [terms.total, combine(terms)])
          assert.ok(Math.abs(total - data[offset]) < 1e-4, `${total} for ${data[offset]} at ${offset} of ${text}`);
        assert.equal(new Set(terms.operands[0].offsets).size, terms.operands[0].values.length);
        for (const [place, { offsets, values }] of terms.operands.entries()) {
          const zeroPoints = tensors[2 + place]?.data ?? [0];
          const isThere = (value, term) => zeroPoints.includes(tensors[place].data[offsets[term]] - value);
          assert.ok(values.every(isThere), `operand ${place} at ${offset} of ${text}`);
        }
      }
    }
  });
}

const convolved = () =>
  program({ x: [1, 1, 4], w: [1, 1, 3] }, ["%0 = nn.conv1d(%x, %w, strides=[2], padding=[1])", "exp(%0)"]);
const given = { x: [1, 2, 3, 4], w: [10, 20, 30] };

it("names the terms and their operands", async () => {
  const trace = await (await convolved()).run(given);
  assert.deepEqual(trace.terms("%0", [0, 0, 0]), {
    node: "%0",
    kind: "sum",
    operands: [
      { name: "x", shape: [1, 1, 4], layout: "NCW", offsets: [0, 1], values: [1, 2] },
      { name: "w", shape: [1, 1, 3], layout: "OIW", offsets: [1, 2], values: [20, 30] },
    ],
    divisor: 1,
    total: 80,
  });
  for (const index of [[0, 0, 2], [0, 0], [0, 0, -1], "0"])
    assert.throws(() => trace.terms("%0", index), { code: "argument" });
});

it("gives no terms that do not make the element", async () => {
  const trace = await (await convolved()).run(given, { set: { "%0": floats([1, 1, 2], [80, 200.1]) } });
  assert.equal(trace.terms("%0", [0, 0, 1]), null);
  assert.equal(trace.terms("output", [0, 0, 0]), null);
  assert.equal(trace.terms("x", [0, 0, 0]), null);
});

it("gives a layer the terms of its convolution, unless its result was replaced", async () => {
  const model = await loadFile(modelPath("conv-relu-pool.onnx"));
  const trace = await model.run({}, { fill: 1 });
  const { node, total } = trace.terms("/0/Conv", [0, 0, 0, 3]);
  assert.equal(node, "%0");
  assert.ok(Math.abs(total + model.params["0.bias"].data[0] - trace.get("/0/Conv").data[3]) < 1e-5);
  assert.equal(trace.terms("/1/Relu", [0, 0, 0, 3]), null);
  const edited = await model.run({}, { fill: 1, set: { "/0/Conv": trace.get("/1/Relu") } });
  assert.equal(edited.terms("/0/Conv", [0, 0, 0, 3]), null);
});
