// What a verdict means: each rule on a sound pair, which must pass, and on a ruined one like it, which must not.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare, inputsForSecond, load } from "relayscope";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { floats } from "./support/programs.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";

const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);
/** Scattered between -1 and 1. */
const scattered = (index, seed) => Math.sin((index + 1) ** 2 * 0.7 + seed * 12.9);
const made = (shape, valueAt) =>
  floats(
    shape,
    Float32Array.from({ length: sizeOf(shape) }, (_, at) => valueAt(at)),
  );
const noise = (shape, seed) => made(shape, (index) => scattered(index, seed));
const changed = (tensor, change) => ({ ...tensor, data: tensor.data.map(change) });
const scalar = (value) => floats([], [value]);
const bytes = (shape, values) => ({ dtype: "int8", shape, data: Int8Array.from(values) });
/** A layer that is named after its tensor. */
const layer = (op, inputs, output, attributes) => onnxNode(op, inputs, [output], { name: output, ...attributes });
const modelOf = (nodes, inputs, weights = {}) => onnxModel({ nodes, inputs, outputs: ["y"], weights });
const run = async (model, inputs) => (await load(model)).run(inputs);
const verdictsOf = ({ rows }) => Object.fromEntries(rows.map(({ name, verdict }) => [name, verdict]));
const faultOf = ({ rows }) => rows.find(({ ok }) => !ok);

async function compareModels(first, second, inputs, options) {
  const [model, other] = [await load(first), await load(second)];
  const trace = await model.run(inputs);
  return compare(trace, await other.run(inputsForSecond(model, trace, other).inputs), options);
}

async function assertSound(first, second, inputs) {
  for (const pair of [
    [first, second],
    [second, first],
  ]) {
    const { first: fault, summary } = await compareModels(...pair, inputs);
    assert.equal(fault, null, summary);
  }
}

/** Symmetric weights of eight bits, with one scale or with one for each row. */
function quantizedWeight(name, { shape, data }, perChannel, spoil = (scales) => scales) {
  const length = perChannel ? data.length / shape[0] : data.length;
  const rows = Array.from({ length: data.length / length }, (_, row) => data.slice(row * length, (row + 1) * length));
  const scales = rows.map((row) => Math.max(...row.map(Math.abs)) / 127);
  const levels = [...data].map((value, index) => Math.round(value / scales[Math.floor(index / length)]));
  return {
    node: layer("DequantizeLinear", [`${name}_q`, `${name}_scale`], `${name}_real`, { axis: 0 }),
    weights: {
      [`${name}_q`]: bytes(shape, levels),
      [`${name}_scale`]: floats(perChannel ? [shape[0]] : [], spoil(scales)),
    },
  };
}

function quantizedActivation(from, to, limit) {
  const [scale, zero] = [`${to}_scale`, `${to}_zero`];
  return {
    nodes: [
      layer("QuantizeLinear", [from, scale, zero], `${to}_q`),
      layer("DequantizeLinear", [`${to}_q`, scale, zero], to),
    ],
    weights: { [scale]: scalar(limit / 127), [zero]: bytes([], [0]) },
  };
}

const image = { x: noise([1, 8, 6, 6], 1) };

/** The first convolution has `large` channels a thousand times the others, which the second undoes. */
function uneven(large) {
  const w = changed(noise([8, 8, 1, 1], 2), (value, index) => (index < 8 * large ? 1000 * value : value));
  const k = changed(noise([4, 8, 1, 1], 3), (value, index) => (index % 8 < large ? value / 1000 : value));
  const network = (weight) => [layer("Conv", ["x", weight], "first"), layer("Conv", ["first", "k"], "y")];
  const quantized = (...how) => {
    const { node, weights } = quantizedWeight("w", w, ...how);
    return modelOf([node, ...network("w_real")], image, { ...weights, k });
  };
  return { float: modelOf(network("w"), image, { w, k }), quantized };
}

test("one scale may not wipe out most channels, though the whole tensor is close", async () => {
  const { float, quantized } = uneven(1);
  await assertSound(float, quantized(true), image);
  for (const pair of [
    [float, quantized(false)],
    [quantized(false), float],
  ]) {
    const fault = faultOf(await compareModels(...pair, image));
    assert.deepEqual([fault.name, fault.snr > 40, fault.own.agrees], ["first", true, false]);
    assert.match(fault.reason, /wipes out 7 of 8 channels/);
  }
});

test("an output that rounding ruins fails, at the layer that loses the most", async () => {
  const { float, quantized } = uneven(5);
  const result = await compareModels(float, quantized(false), image);
  assert.deepEqual([result.first, result.ranking[0], result.outputs[0].ok], ["first", "first", false]);
  assert.match(faultOf(result).reason, /on the way to y/);
  assert.equal((await compareModels(float, quantized(false), image, { rtol: 100 })).first, null);
});

test("an error that quantisation does not explain is a fault, in the whole or in one channel", async () => {
  const { float, quantized } = uneven(0);
  await assertSound(float, quantized(false), image);
  const reasonFor = async (spoil) => faultOf(await compareModels(float, quantized(true, spoil), image)).reason;
  assert.match(
    await reasonFor((scales) => scales.map((scale) => 1.06 * scale)),
    /the error is 6(\.\d+)?% of the signal/,
  );
  const wide = noise([256, 8, 1, 1], 4);
  const { node, weights } = quantizedWeight("w", wide, true, (scales) => scales.with(5, 1.25 * scales[5]));
  const result = await compareModels(
    modelOf([layer("Conv", ["x", "w"], "y")], image, { w: wide }),
    modelOf([node, layer("Conv", ["x", "w_real"], "y")], image, weights),
    image,
  );
  assert.match(faultOf(result).reason, /^1 of 256 channels .* channel 5 /);
});

test("weights of four bits may be much further off than those of eight", async () => {
  const inputs = { x: noise([4, 64], 1) };
  const w = noise([32, 64], 2);
  const levels = [...w.data].map((value) => Math.round(7 * value) + 8);
  const packed = Uint8Array.from({ length: 32 * 32 }, (_, at) => levels[2 * at] + 16 * levels[2 * at + 1]);
  const float = modelOf([layer("Gemm", ["x", "w"], "y", { transB: 1 })], inputs, { w });
  const blocks = (scale) =>
    modelOf(
      [layer("MatMulNBits", ["x", "q", "s"], "y", { domain: "com.microsoft", K: 64, N: 32, block_size: 32 })],
      inputs,
      {
        q: { dtype: "uint8", shape: [32, 2, 16], data: packed },
        s: made([64], () => scale),
      },
    );
  await assertSound(float, blocks(1 / 7), inputs);
  assert.ok((await compareModels(float, blocks(1 / 7), inputs)).rows[0].snr < 30);
  assert.equal((await compareModels(float, blocks(1 / 5), inputs)).first, "y");
});

test("a stray element may be clipped, in an input or an output, but not the range", async () => {
  const x = changed(noise([1, 32], 1), (value, index) => (index === 3 ? 1.5 : value));
  const w = noise([32, 32], 2);
  const float = modelOf([layer("MatMul", ["x", "w"], "y")], { x }, { w });
  const reach = (await run(float, { x })).get("y").data.map(Math.abs).sort();
  const quantized = (inputLimit, outputLimit) => {
    const [before, after] = [
      quantizedActivation("x", "x_real", inputLimit),
      quantizedActivation("sums", "y", outputLimit),
    ];
    const nodes = [...before.nodes, layer("MatMul", ["x_real", "w"], "sums"), ...after.nodes];
    return modelOf(nodes, { x }, { w, ...before.weights, ...after.weights });
  };
  await assertSound(float, quantized(1, 2 * reach.at(-1)), { x });
  await assertSound(float, quantized(1.5, reach.at(-2)), { x });
  const reasonFor = async (...limits) => faultOf(await compareModels(float, quantized(...limits), { x })).reason;
  assert.match(await reasonFor(0.5, reach.at(-1)), /^in quantising x, \d+ of 32 elements are clipped/);
  assert.match(await reasonFor(1.5, reach.at(-1) / 3), /^\d+ of 32 elements are clipped/);
});

test("an output is not judged at the positions that a mask turns off", async () => {
  // Small tokens vanish in quantisation, and a normalisation then makes them large again.
  const x = made([1, 8, 16], (index) => scattered(index, 1) * (index < 32 ? 1 : 1e-3));
  const maskOf = (kept) => ({
    dtype: "int32",
    shape: [1, 8],
    data: Int32Array.from({ length: 8 }, (_, at) => at < kept),
  });
  const { nodes, weights } = quantizedActivation("hidden", "hidden_real", 1);
  const network = (input, ...between) => [
    layer("Neg", ["x"], "hidden"),
    ...between,
    layer("LpNormalization", [input], "y"),
  ];
  const firstWith = async (attention_mask) => {
    const inputs = { x, attention_mask };
    const models = [modelOf(network("hidden"), inputs), modelOf(network("hidden_real", ...nodes), inputs, weights)];
    return (await compareModels(...models, inputs)).first;
  };
  assert.deepEqual([await firstWith(maskOf(2)), await firstWith(maskOf(8))], [null, "hidden"]);
});

test("a level may be missed by rounding, but not everywhere in one direction", async () => {
  const { nodes, weights } = quantizedActivation("x", "y", 2);
  const trace = await run(modelOf(nodes, image, weights), image);
  const levels = trace.get("y_q");
  const firstWith = async (change) => (await compare(trace, { y_q: changed(levels, change) })).first;
  assert.equal(await firstWith((level, index) => level + (index % 2)), null);
  assert.equal(await firstWith((level) => level + 1), "y_q");
});

test("nor may float16 be too large throughout, by as much as one element may be", async () => {
  const model = modelOf([layer("Cast", ["x"], "half", { to: 10 }), layer("Cast", ["half"], "y", { to: 1 })], image);
  const trace = await run(model, image);
  const firstWith = async (change) => (await compare(trace, { y: changed(image.x, change) })).first;
  assert.equal(await firstWith((value, index) => value * (index % 2 ? 1.015 : 0.985)), null);
  assert.equal(await firstWith((value) => value * 1.015), "y");
});

test("a sigmoid's tail has no digits of its own, but is not anything at all", async () => {
  const x = made([32], (index) => -16 + index / 4);
  const model = modelOf([layer("Sigmoid", ["x"], "gate"), layer("Mul", ["x", "gate"], "y")], { x });
  const trace = await run(model, { x });
  const gate = changed(x, (value) => 0.5 + 0.5 * Math.fround(Math.tanh(value / 2)));
  const y = changed(gate, (value, index) => value * x.data[index]);
  assert.equal(verdictsOf(await compare(trace, { gate, y })).gate, "rounding");
  assert.equal((await compare(trace, { y })).first, null);
  assert.equal((await compare(trace, { gate: changed(gate, (value) => (value < 1e-5 ? 0 : value)) })).first, "gate");
  assert.equal((await compare(trace, { y: changed(y, (value) => 1.05 * value) })).first, "y");
});

test("a function that jumps is excused near a tie that it computes, and not at one that it is given", async () => {
  const x = made([16], (index) => index + 0.5);
  const given = await run(modelOf([layer("Round", ["x"], "y")], { x }), { x });
  assert.equal((await compare(given, { y: changed(x, Math.round) })).first, "y");

  const nodes = [layer("Sqrt", ["x"], "root"), layer("Mul", ["root", "root"], "again"), layer("Round", ["again"], "y")];
  const computed = await run(modelOf(nodes, { x }), { x });
  assert.deepEqual(verdictsOf(await compare(computed, { y: changed(x, Math.round) })), { y: "inherited" });
  assert.equal((await compare(computed, { y: changed(x, (value) => value + 9.5) })).first, "y");
});

test("masks may hold different large numbers, and hide no fault in the scores beside them", async () => {
  const inputs = { x: noise([2, 8, 8], 1), keep: made([8, 8], (index) => Number(index % 8 <= index / 8)) };
  const attention = (large, { factor = 1, last = "Softmax" } = {}) =>
    modelOf(
      [
        layer("Sub", ["one", "keep"], "dropped"),
        layer("Mul", ["dropped", "large"], "mask"),
        layer("Mul", ["x", "factor"], "scores"),
        layer("Add", ["scores", "mask"], "masked"),
        layer(last, ["masked"], "y"),
      ],
      inputs,
      { one: scalar(1), large: scalar(large), factor: scalar(factor) },
    );
  for (const large of [-65504, -1e9, -3.4e38]) await assertSound(attention(-1e4), attention(large), inputs);
  const { rows, parameters } = await compareModels(attention(-1e4), attention(-1e9), inputs);
  assert.deepEqual([rows[1].note, parameters], ["masks hold -10000 here and -1e+09 there", []]);

  const ours = await run(attention(-1e4), inputs);
  const masked = (await run(attention(-1e4, { factor: 1.1 }), inputs)).get("masked");
  assert.equal((await compare(ours, { masked })).first, "masked");
  assert.equal((await compareModels(attention(-1e4), attention(-10), inputs)).first, "mask");
  const shown = [-1e4, -1e9].map((large) => attention(large, { last: "Neg" }));
  assert.equal((await compareModels(...shown, inputs)).first, "mask");
});

test("random numbers are taken from the other side, and what follows them is still judged", async () => {
  const noisy = (amount) =>
    modelOf(
      [
        layer("RandomNormalLike", ["x"], "drawn"),
        layer("Mul", ["drawn", "amount"], "noise"),
        layer("Add", ["x", "noise"], "y"),
      ],
      image,
      { amount: scalar(amount) },
    );
  for (const amount of [0, 0.01]) {
    const trace = await run(noisy(amount), image);
    const [{ drawn, y }] = await runInOnnxruntime(noisy(amount), [image], { inner: ["drawn"] });
    const result = await compare(trace, { drawn, y });
    assert.deepEqual(verdictsOf(result), { drawn: "random", y: amount ? "inherited" : "same" });
    assert.deepEqual(verdictsOf(await compare(trace, { y })), { y: amount ? "random" : "same" });
    assert.equal((await compare(trace, { drawn, y: changed(y, (value) => value + 0.005) })).first, "y");
    assert.equal((await compare(trace, { y: changed(y, (value) => value + 0.5) })).first, "y");
  }
});

test("random numbers may decide a shape", async () => {
  const inputs = { x: made([64], () => 0.5) };
  const model = modelOf(
    [
      layer("RandomUniformLike", ["x"], "drawn"),
      layer("Less", ["drawn", "x"], "chosen"),
      layer("Compress", ["x", "chosen"], "kept"),
      layer("Neg", ["kept"], "y"),
    ],
    inputs,
  );
  const trace = await run(model, inputs);
  const drawn = made([64], (index) => (index < 3 ? 0 : 1));
  const [kept, y] = [made([3], () => 0.5), made([3], () => -0.5)];
  assert.deepEqual(verdictsOf(await compare(trace, { drawn, kept, y })), {
    drawn: "random",
    kept: "inherited",
    y: "inherited",
  });
  assert.equal((await compare(trace, { y })).first, null);
  assert.equal((await compare(trace, { drawn, kept, y: kept })).first, "y");
  assert.equal((await compare(trace, { drawn, y: made([4], () => -0.5) })).first, "y");
});

test("a Dropout's mask is left out, and its data is not", async () => {
  const nodes = [
    layer("Neg", ["x"], "a"),
    onnxNode("Dropout", ["a"], ["kept", "mask"], { name: "drop" }),
    layer("Neg", ["kept"], "y"),
  ];
  const trace = await run(modelOf(nodes, image), image);
  const [kept, mask] = [trace.get("kept"), changed(trace.get("mask"), () => 0)];
  const result = await compare(trace, { kept, mask, y: image.x });
  assert.deepEqual([result.first, result.unmatched], [null, ["mask"]]);
  assert.equal((await compare(trace, { kept: image.x, mask })).first, "a");
});

/** Products on dynamically quantised activations. The input is at ties, where implementations round apart. */
function dynamicLayers(count) {
  const names = Array.from({ length: count }, (_, index) => `h${index}`);
  const nodes = names.flatMap((name, index) => [
    onnxNode("DynamicQuantizeLinear", [names[index - 1] ?? "scaled"], [`${name}_q`, `${name}_scale`, `${name}_zero`]),
    layer("MatMulInteger", [`${name}_q`, `w${index}`, `${name}_zero`], `${name}_sums`),
    layer("Cast", [`${name}_sums`], `${name}_cast`, { to: 1 }),
    layer("Mul", [`${name}_cast`, `${name}_scale`], name),
  ]);
  const weightOf = (index) =>
    bytes(
      [32, 32],
      noise([32, 32], index).data.map((value) => 100 * value),
    );
  return {
    nodes,
    last: names.at(-1),
    weights: Object.fromEntries(names.map((_, index) => [`w${index}`, weightOf(index)])),
  };
}

test("drift after an activation rounds to another byte is inherited, with few tensors and inside a branch too", async () => {
  const x = made([4, 32], (index) => (index === 0 ? 255 : index + 0.5));
  const { nodes, last, weights } = dynamicLayers(4);
  const body = [layer("Mul", ["x", "factor"], "scaled"), ...nodes];
  const branch = (output) =>
    onnxGraph({ nodes: output === last ? body : [layer("Neg", ["x"], output)], outputs: [output] });
  const flat = [...body, layer("Neg", [last], "y")];
  const branching = [layer("If", ["flag"], "y", { then_branch: branch(last), else_branch: branch("other") })];
  const flag = { dtype: "bool", shape: [], data: Uint8Array.of(1) };
  for (const layers of [flat, branching]) {
    const model = modelOf(layers, { x, flag }, { ...weights, factor: scalar(0.3) });
    // Another last bit of the input stands for another implementation of the layer that reads it.
    const nudged = changed(x, (value, index) => value * (1 + (index % 2) * 2 ** -22));
    const [theirs] = await runInOnnxruntime(model, [{ x: nudged, flag }]);
    const trace = await run(model, { x, flag });
    const { outputs, first } = await compare(trace, theirs);
    assert.deepEqual([first, outputs[0].verdict, outputs[0].snr < 60], [null, "inherited", true]);
    assert.equal((await compare(trace, { y: changed(theirs.y, (value) => 1.3 * value) })).first, "y");
  }
});

test("each output has a row under its own name, and those that were not compared are listed", async () => {
  const nodes = [
    onnxNode("Split", ["x"], ["left", "right"], { name: "split", axis: 1, num_outputs: 2 }),
    layer("Neg", ["x"], "y"),
  ];
  const trace = await run(onnxModel({ nodes, inputs: image, outputs: ["right", "y", "left"] }), image);
  const result = await compare(trace, { left: trace.get("left"), right: trace.get("left") });
  assert.deepEqual(
    result.outputs.map(({ tensor, verdict }) => [tensor, verdict]),
    [
      ["right", "differs"],
      ["left", "same"],
    ],
  );
  assert.deepEqual([result.rows.length, result.missingOutputs], [1, ["y"]]);
});

test("wiped-out channels that the outputs do not miss were dead", async () => {
  const w = changed(noise([8, 8, 1, 1], 2), (value, index) => (index < 16 ? value : 1e-6 * value));
  const k = noise([4, 8, 1, 1], 3);
  const network = (weight) => [layer("Conv", ["x", weight], "first"), layer("Conv", ["first", "k"], "y")];
  const { node, weights } = quantizedWeight("w", w, false);
  await assertSound(
    modelOf(network("w"), image, { w, k }),
    modelOf([node, ...network("w_real")], image, { ...weights, k }),
    image,
  );
});

test("scores may vanish, but not because they share a scale with boxes", async () => {
  const detector = (bias, limit) => {
    const { nodes, weights } = quantizedActivation("joined", "y", limit);
    const head = (output) => [
      layer("Mul", ["x", "extent"], "boxes"),
      layer("Add", ["x", "bias"], "logits"),
      layer("Sigmoid", ["logits"], "scores"),
      layer("Concat", ["boxes", "boxes", "scores"], output, { axis: 1 }),
    ];
    const shared = { extent: scalar(limit), bias: scalar(bias) };
    return [
      modelOf(head("y"), image, shared),
      modelOf([...head("joined"), ...nodes], image, { ...shared, ...weights }),
    ];
  };
  await assertSound(...detector(0, 1), image);
  await assertSound(...detector(-12, 640), image);
  assert.match(faultOf(await compareModels(...detector(0, 640), image)).reason, /wipes out its probabilities/);
});

/** `x + offset` in a float model, and in one that rounds the sum to float16. The offset is then taken off again. */
function offsetModels(offset, ...last) {
  const weights = { offset: scalar(offset), w: noise([6, 6], 2) };
  const start = [layer("MatMul", ["x", "w"], "product"), layer("Add", ["product", "offset"], "sum")];
  const casts = [layer("Cast", ["sum"], "half", { to: 10 }), layer("Cast", ["half"], "full", { to: 1 })];
  const end = (sum) => [layer("Sub", [sum, "offset"], "back"), layer(last[0] ?? "Neg", ["back"], "y", last[1])];
  return [
    modelOf([...start, ...end("sum")], image, weights),
    modelOf([...start, ...casts, ...end("full")], image, weights),
  ];
}

test("float16 may round a few labels away, but not most, and the layer with the offset is blamed", async () => {
  for (const last of [[], ["ArgMax", { axis: 3 }]]) {
    await assertSound(...offsetModels(20, ...last), image);
    assert.equal((await compareModels(...offsetModels(20000, ...last), image)).first, "sum");
  }
});

test("an error within the tolerance fails if it grows into one that rounding cannot make", async () => {
  const [ours] = offsetModels(10000);
  const trace = await run(ours, image);
  const sum = changed(trace.get("sum"), (value) => value + 1);
  const y = changed(sum, (value) => 10000 - value);
  const fault = faultOf(await compare(trace, { product: trace.get("product"), sum, y }));
  assert.deepEqual([fault.name, fault.outside], ["sum", 0]);
  assert.match(fault.reason, /more than rounding explains/);
});

test("low scores are no mask", async () => {
  const x = changed(image.x, (value) => 40 + value / 10);
  const scores = (factor) =>
    modelOf(
      [
        layer("Mul", ["x", "x"], "squares"),
        layer("Mul", ["squares", "factor"], "scores"),
        layer("Softmax", ["scores"], "y"),
      ],
      { x },
      { factor: scalar(factor) },
    );
  assert.equal((await compareModels(scores(-1), scores(-3), { x })).first, "scores");
});

test("a layer that draws must give finite numbers of about our size", async () => {
  const trace = await run(modelOf([layer("RandomNormalLike", ["x"], "y")], image), image);
  const firstWith = async (change) => (await compare(trace, { y: changed(image.x, change) })).first;
  assert.deepEqual(
    [await firstWith((value) => value), await firstWith((value) => 100 * value), await firstWith(() => Number.NaN)],
    [null, "y", "y"],
  );
});

test("a count may differ after a near tie, if the layer is right on the other side's inputs", async () => {
  const nodes = [layer("Exp", ["x"], "e"), layer("Greater", ["e", "limit"], "over"), layer("NonZero", ["over"], "y")];
  const x = made([4], (index) => index - 1);
  const trace = await run(modelOf(nodes, { x }, { limit: scalar(1) }), { x });
  const e = changed(trace.get("e"), (value) => value * (1 + 1e-6));
  const places = (...data) => ({ dtype: "int64", shape: [1, data.length], data: BigInt64Array.from(data, BigInt) });
  assert.equal((await compare(trace, { e, y: places(1, 2, 3) })).first, null);
  assert.equal((await compare(trace, { e, y: places(3) })).first, "y");
});

test("floats that all fit float16 were computed in it", async () => {
  const [float, half] = offsetModels(1);
  const [trace, full] = [await run(float, image), (await run(half, image)).get("full")];
  const { first, rows } = await compare(trace, { sum: full });
  assert.deepEqual([first, rows[0].note], [null, "sum holds only float16 values"]);
  assert.equal((await compare(trace, { sum: changed(full, (value) => value * (1 + 1e-6)) })).first, "sum");
});

test("a product may be as coarse as its accuracy_level says", async () => {
  const inputs = { x: noise([4, 64], 1) };
  const q = {
    dtype: "uint8",
    shape: [32, 2, 16],
    data: Uint8Array.from(noise([1024], 2).data, (value) => 128 + 127 * value),
  };
  const product = (accuracy_level) =>
    modelOf(
      [
        layer("MatMulNBits", ["x", "q", "s"], "y", {
          domain: "com.microsoft",
          K: 64,
          N: 32,
          bits: 4,
          block_size: 32,
          accuracy_level,
        }),
      ],
      inputs,
      { q, s: made([64], () => 0.1) },
    );
  const inBytes = { x: changed(inputs.x, (value) => Math.round(127 * value) / 127) };
  const [theirs] = await runInOnnxruntime(product(0), [inBytes]);
  const firstAt = async (level) => (await compare(await run(product(level), inputs), theirs)).first;
  assert.deepEqual([await firstAt(0), await firstAt(4)], ["y", null]);
});

test("a loop that quantises is judged by its signal, and one that draws is not judged", async () => {
  const count = { dtype: "int64", shape: [], data: BigInt64Array.of(4n) };
  const loop = (nodes, weights) => {
    const inputs = { round: { dtype: "int64", shape: [] }, go: { dtype: "bool", shape: [] }, state: image.x };
    const body = onnxGraph({ nodes: [...nodes, layer("Sin", ["read"], "next")], inputs, outputs: ["go", "next"] });
    return modelOf([layer("Loop", ["count", "", "x"], "y", { body })], image, { count, ...weights });
  };
  const float = loop([layer("Neg", ["state"], "read")]);
  const quantized = (limit) => {
    const { nodes, weights } = quantizedActivation("negated", "read", limit);
    return loop([layer("Neg", ["state"], "negated"), ...nodes], weights);
  };
  await assertSound(float, quantized(4), image);
  assert.notEqual((await compareModels(float, quantized(200), image)).first, null);

  const trace = await run(loop([layer("RandomNormalLike", ["state"], "read")]), image);
  assert.deepEqual(verdictsOf(await compare(trace, { y: image.x })), { y: "random" });
});
