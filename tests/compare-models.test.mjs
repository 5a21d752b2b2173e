// Two traces: of one model, of a model and its descendants, and of programs that only compute the same thing.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compare, load, loadFile, readCompared } from "relayscope";
import { modelPath, readTensorFile, root } from "./support/files.mjs";
import { floats, program, valuesOf } from "./support/programs.mjs";

const pairsOf = ({ rows }) => Object.fromEntries(rows.map((row) => [row.name, row.key]));
const blamedBy = ({ rows }) => rows.filter((row) => !row.ok).map((row) => row.name);
const run = (model, inputs = {}) => model.run(inputs, { fill: 3 });

const net = await loadFile(modelPath("net.relay"), { params: modelPath("net.params") });
const trace = await run(net);

function withFault(model, name) {
  const weight = model.params[name];
  weight.data[5] += 1;
  return model.bind({ [name]: weight });
}

test("isolation tells a node's own error from what it inherits", async () => {
  const faulty = await run(withFault(withFault(net, "block/conv:0"), "v10"));
  const result = await compare(trace, faulty, { isolate: true });
  assert.deepEqual(
    [blamedBy(result), result.parameters.map((row) => row.name)],
    [
      ["%5", "%12"],
      ["block/conv:0", "v10"],
    ],
  );
  const heir = result.rows.find((row) => row.name === "%7");
  assert.deepEqual([heir.verdict, heir.own.maxAbs, heir.maxAbs > 0.1], ["inherited", 0, true]);
  assert.match((await compare(trace, await run(net))).summary, /No difference; 14 of 14 nodes were compared\.$/);
});

test("a tuple is one row, which names its worst field", async () => {
  const faulty = await run(withFault(net, "bn.running_mean"));
  const row = (await compare(trace, faulty)).rows.find(({ ok }) => !ok);
  assert.deepEqual([row.name, row.tensor], ["%2", "%2.0"]);
  assert.deepEqual(readCompared(trace, faulty, row).theirs, faulty.get("%2.0"));
});

test("each stage of the pipeline agrees with its source, by lineage and as text of its own", async () => {
  for (const name of [
    modelPath("attention.relay"),
    modelPath("net.relay"),
    join(root, "tests/fixtures/dumps/branches.relay"),
  ]) {
    const loaded = await loadFile(name);
    const model = loaded.fill(3, { except: loaded.inputs[0].name });
    const source = await run(model);
    const inputs = { [loaded.inputs[0].name]: source.get(loaded.inputs[0].name) };
    for (const stage of model.pipeline({ optLevel: 3 }).filter(({ changed }) => changed)) {
      for (const derived of [stage.model, await load(stage.model.toText())]) {
        const after = await derived.run(inputs);
        for (const { first, rows, summary } of [await compare(source, after), await compare(after, source)]) {
          assert.equal(first, null, `${name}, ${stage.pass}: ${summary}`);
          assert.ok(rows.length >= 6, `${name}, ${stage.pass}: ${summary}`);
        }
      }
    }
  }
});

test("a fault is found through fusion, either way round", async () => {
  const fused = withFault(net, "block/conv:0").pipeline({ optLevel: 3 }).at(-1).model;
  for (const model of [fused, await load(fused.toText())]) {
    const after = await model.run({ input: trace.get("input") });
    assert.deepEqual(blamedBy(await compare(trace, after, { isolate: true })), ["%5"]);
    const { first } = await compare(after, trace);
    assert.equal(model.nodes[model.indexOf(first)].op, "nn.conv2d");
  }
});

test("numbers mean nothing between two programs", async () => {
  const parameters = { x: [2, 3], a: [3, 3], b: [3, 3] };
  const ours = await run(
    await program(parameters, ["%0 = nn.dense(%x, %a)", "%1 = nn.dense(%x, %b)", "%2 = tanh(%0)", "add(%2, %1)"]),
  );
  const lines = ["%0 = nn.dense(%x, %b)", "%1 = copy(%x)", "%2 = nn.dense(%1, %a)", "%3 = tanh(%2)", "add(%0, %3)"];
  const model = await program(parameters, lines);
  const result = await compare(ours, await run(model));
  assert.deepEqual(
    [result.first, pairsOf(result), result.unmatched],
    [null, { "%0": "%2", "%1": "%0", "%2": "%3", output: "output" }, ["%1"]],
  );
  const faulty = await compare(ours, await run(model, { a: floats([3, 3], [9, 8, 7, 6, 5, 4, 3, 2, 1]) }), {
    isolate: true,
  });
  assert.deepEqual([pairsOf(faulty), blamedBy(faulty)], [pairsOf(result), ["%0"]]);
});

test("a sum that is regrouped, or a scale that is moved, is no difference", async () => {
  const parameters = { x: [1, 4, 1, 1], w: [4, 4, 1, 1], gain: [1], shift: [1], more: [1], scale: [4, 1, 1] };
  const bodies = [
    ["%0 = nn.layer_norm(%x, %gain, %shift, axis=0)", "%1 = add(%0, %more)", "tanh(%1)"],
    ["%0 = nn.conv2d(%x, %w)", "%1 = multiply(%0, %scale)", "tanh(%1)"],
  ];
  for (const lines of bodies) {
    const model = (await program(parameters, lines)).fill(3, { except: "x" });
    const before = await run(model);
    const after = await (await load(model.pipeline({ optLevel: 3 }).at(-1).model.toText())).run({ x: before.get("x") });
    assert.deepEqual([(await compare(before, after)).first, (await compare(after, before)).first], [null, null]);
  }
});

test("another stride is a difference of shape, and another operator one of values", async () => {
  const text = readFileSync(modelPath("net.relay"), "utf8");
  const swapped = await load(text.replace("%4 = nn.relu(", "%4 = tanh("), { params: net.params });
  assert.deepEqual(blamedBy(await compare(trace, await run(swapped), { isolate: true })), ["%4"]);
  const pool = async (stride) =>
    run(
      await program({ x: [1, 1, 4, 4] }, [
        `%0 = nn.max_pool2d(%x, pool_size=[2, 2], strides=[${stride}, 2])`,
        "tanh(%0)",
      ]),
    );
  assert.equal((await compare(await pool(2), await pool(1))).rows[0].verdict, "shape");
});

test("a quantised model is compared with the float one in real values", async () => {
  const text = readFileSync(modelPath("quantized.relay"), "utf8");
  const integers = await run(await load(text));
  const real = (name, scale) =>
    floats(
      integers.get(name).shape,
      valuesOf(integers.get(name)).map((level) => level * scale),
    );
  const model = await program({ image: [1, 3, 16, 16], w: [8, 3, 3, 3], b: [8], d: [10, 512] }, [
    "%0 = nn.conv2d(%image, %w, padding=[1, 1, 1, 1])",
    "%1 = nn.bias_add(%0, %b)",
    "%2 = nn.relu(%1)",
    "%3 = nn.max_pool2d(%2, pool_size=[2, 2], strides=[2, 2])",
    "%4 = nn.batch_flatten(%3)",
    "%5 = nn.dense(%4, %d)",
    "nn.softmax(%5)",
  ]);
  const image = floats(
    [1, 3, 16, 16],
    new Float32Array(768).map((_, index) => Math.sin(index * index)),
  );
  const floating = await model.run({
    image,
    w: real("conv.weight", 0.004),
    b: real("conv.bias", 0.000032),
    d: real("dense.weight", 0.001),
  });
  const sound = await run(await load(text), { image });
  const result = await compare(floating, sound);
  assert.equal(result.first, null, result.summary);
  assert.deepEqual(pairsOf(result), {
    "%0": "%1",
    "%1": "%2",
    "%2": "%4",
    "%3": "%5",
    "%4": "%6",
    "%5": "%7",
    output: "output",
  });
  const { theirs } = readCompared(floating, sound, result.rows[2]);
  assert.deepEqual(
    theirs.data,
    Float32Array.from(sound.get("%4").data, (level) => level * Math.fround(0.025)),
  );
  assert.equal((await compare(sound, floating)).first, null);

  const saturated = await run(await load(text.replaceAll("0.025f", "0.002f")), { image });
  assert.equal((await compare(floating, saturated)).first, "%2");
  assert.ok((await compare(saturated, floating)).rows.find((row) => !row.ok).covers.includes("%3"));
});

test("onnxruntime's quantised models agree with their source, whose names they reuse for other values", async () => {
  const path = (name) => join(root, "tests/fixtures/quantizer", name);
  const inputs = await readTensorFile(path("input.npz"));
  const model = await loadFile(path("float.onnx"));
  const floating = await model.run(inputs);
  const faulty = await withFault(model, "w2").run(inputs);
  for (const name of ["qdq.onnx", "operators.onnx"]) {
    const quantized = await (await loadFile(path(name))).run(inputs);
    const { first, rows } = await compare(floating, quantized);
    const relu = rows.find(({ op }) => op === "Relu");
    assert.deepEqual([first, relu.snr > 30, rows.at(-1).node], [null, true, "output"], name);
    assert.ok(relu.reading.real || relu.key.endsWith("_DequantizeLinear"), name);
    assert.equal((await compare(quantized, floating)).first, null);
    const fault = (await compare(faulty, quantized)).rows.find(({ ok }) => !ok);
    assert.ok(fault.covers.includes(model.layers.findLast(({ op }) => op === "Conv").name));
  }
});

test("the first difference is in the order of evaluation, with functions and loops", async () => {
  const text = (factor) => `
    def @halve(%v: Tensor[(2), float32], %n: int32) -> Tensor[(2), float32] {
      %0 = equal(%n, 0);
      if (%0) { %v } else { %1 = multiply(%v, 0.5f); %2 = subtract(%n, 1); @halve(%1, %2) }
    }
    def @main(%x: Tensor[(2), float32]) { %3 = multiply(%x, ${factor}f); %4 = @halve(%3, 3); tanh(%4) }`;
  const [ours, theirs] = await Promise.all([2, 3].map(async (factor) => run(await load(text(factor)))));
  assert.equal((await compare(ours, theirs)).first, "%3");
});

test("a long chain is matched by structure without recursion", async () => {
  const chain = async (length, start) => {
    const lines = Array.from({ length }, (_, index) => `%${index + 1} = ${index % 2 ? "sin" : "negative"}(%${index})`);
    return run(await program({ x: [2] }, [...start, ...lines, `tanh(%${length})`]));
  };
  const { first, rows } = await compare(
    await chain(10_000, ["%0 = exp(%x)"]),
    await chain(10_000, ["%99999 = copy(%x)", "%0 = exp(%99999)"]),
  );
  assert.deepEqual([first, rows.length], [null, 10_002]);
});
