// Writing models that came from ONNX. The files are read by onnxruntime-web, and the results are onnxruntime's.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { load, loadFile, memoryUsage, onnxFilesOf, onnxTestFiles, readTensor, relay } from "relayscope";
import { assertTensorClose, externalModel, modelPath, scratchFolder } from "./support/files.mjs";
import { patterned, writeSparse, writeStack } from "./support/large-models.mjs";
import { Replace } from "./support/mutators.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";
import { decodeModel, essenceOf, ModelProto, namesOf, opsetOf, opsOf } from "./support/written-onnx.mjs";

const folder = new URL("fixtures/onnx/", import.meta.url);
const fixture = (name) => readFileSync(new URL(name, folder));
const floats = (shape, data) => ({ dtype: "float32", shape, data: Float32Array.from(data) });
const joined = (pieces) => Buffer.concat([...pieces]);
const outputsOn = async (bytes, inputs, options) =>
  Object.values((await runInOnnxruntime(bytes, [inputs], options))[0]);

async function assertGivesRecorded(bytes, recorded, route) {
  const model = await load(bytes);
  for (const { inputs, outputs } of recorded.runs) {
    const trace = await model.run(
      Object.fromEntries(Object.entries(inputs).map(([name, t]) => [name, decodeTensor(t)])),
    );
    for (const [index, expected] of Object.values(outputs).entries())
      assertMatches(trace.outputs[index], decodeTensor(expected), recorded, route);
    trace.dispose();
  }
  model.dispose();
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl") && name !== "long_loops.jsonl")) {
  describe(`the layers of ${file} are written as they came`, () => {
    for (const recorded of String(fixture(file)).trim().split("\n").map(JSON.parse)) {
      test(recorded.name, async () => {
        const source = Buffer.from(recorded.model, "base64");
        const model = await load(source);
        const original = decodeModel(source);
        const nodes = original.graph.node.map(essenceOf);

        const whole = decodeModel(model.toOnnx());
        assert.deepEqual(new Set(whole.graph.node.map(essenceOf)), new Set(nodes));
        assert.deepEqual([whole.irVersion, whole.graph.output], [original.irVersion, original.graph.output]);
        await assertGivesRecorded(model.toOnnx(), recorded, "whole");

        // This is another program, whose layers have to be recognised.
        const derived = model.withOutputs([]);
        const bytes = derived.toOnnx();
        await assertGivesRecorded(bytes, recorded, "derived");
        if (original.graph.output.every(({ type }) => !type?.sequenceType)) {
          const known = new Set(nodes.map((node) => JSON.stringify(node)));
          const written = decodeModel(bytes).graph.node.map(essenceOf);
          assert.deepEqual(
            written.filter((node) => !known.has(JSON.stringify(node))),
            [],
          );
          assert.equal(opsetOf(bytes), opsetOf(source));
        }
        for (const owned of [model, derived]) owned.dispose();
      });
    }
  });
}

const x = floats([2, 3], [1, -2, 3, -4, 5, -6]);
const chain = {
  nodes: [
    onnxNode("Neg", ["x"], ["a"], { name: "first" }),
    onnxNode("Shape", ["a"], ["extents"], { name: "shape" }),
    onnxNode("LeakyRelu", ["a"], ["b"], { name: "second", alpha: 0.5 }),
    onnxNode("Mul", ["b", "w"], ["c"], { name: "third" }),
    onnxNode("Reshape", ["c", "extents"], ["d"], { name: "fourth" }),
    onnxNode("Softmax", ["d"], ["y"], { name: "last", axis: 0 }),
  ],
  inputs: { x: [2, 3] },
  weights: { w: floats([3], [1, 2, 3]) },
  outputs: ["y"],
};

test("a slice has its own layers and weights, and the shapes that were computed before the cut as constants", async () => {
  const model = await load(onnxModel(chain));
  const bytes = model.slice({ from: "b", to: "fourth" }).toOnnx();
  const { node, input, initializer, output } = decodeModel(bytes).graph;
  assert.deepEqual([node, input, initializer, output].map(namesOf), [
    ["third", "fourth"],
    ["b"],
    ["w", "extents"],
    ["d"],
  ]);
  assert.deepEqual(await outputsOn(bytes, { b: x }), [floats([2, 3], [1, -4, 9, -4, 10, -18])]);
  assert.deepEqual(opsOf(model.slice({ from: "first", to: "d" }).toOnnx()), ["Shape", "LeakyRelu", "Mul", "Reshape"]);
});

test("bound parameters are initializers, with the values that they have now, and the others are inputs", async () => {
  const model = (await load(onnxModel(chain))).slice({ to: "c" });
  for (const base of [model, await load(model.toOnnx())]) {
    const bytes = base.bind({ x, w: [0, 1, -1] }).toOnnx();
    assert.deepEqual(decodeModel(bytes).graph.input, []);
    assert.deepEqual([...(await outputsOn(bytes, {}))[0].data], [-0, 2, 1.5, 0, -2.5, -6]);
  }
  const lacking = await load(readFileSync(externalModel));
  assert.deepEqual(namesOf(decodeModel(lacking.toOnnx()).graph.input), namesOf(lacking.inputs));
});

test("pinned shapes are declared, and open ones keep their names", async () => {
  const source = onnxModel({ ...chain, inputs: { x: ["batch", 3] } });
  const extents = (model) => decodeModel(model.toOnnx()).graph.input[0].type.tensorType.shape.dim;
  const open = await load(source);
  for (const model of [open, open.slice({ to: "c" })])
    assert.deepEqual(extents(model), [{ dimParam: "batch" }, { dimValue: 3 }]);
  for (const model of [open.withShapes({ x: [2, 3] }), await load(source, { shapes: { batch: 2 } })])
    assert.deepEqual(extents(model), [{ dimValue: 2 }, { dimValue: 3 }]);
});

test("an output that is given twice, or is an input, is still an output", async () => {
  const model = (await load(onnxModel(chain))).slice({ to: ["a", "first", "x"] });
  const negated = floats([2, 3], [-1, 2, -3, 4, -5, 6]);
  assert.deepEqual(await outputsOn(model.toOnnx(), { x }), [negated, negated, x]);
});

const mutated = (model, op, change) => model.withMain(new Replace(op, change).visit(model.main));

test("a layer that was changed is written as it is now, and its neighbours as they came", async () => {
  const model = await load(onnxModel({ ...chain, outputs: ["d"] }));
  const changes = [
    [(data) => relay.nn.leaky_relu(data, { alpha: 2 }), [-2, 4, -18, 4, -20, 18]],
    [(data) => relay.abs(data), [1, 4, 9, 4, 10, 18]],
    [(data) => relay.negative(relay.nn.leaky_relu(data, { alpha: 0.5 })), [0.5, -4, 4.5, -4, 5, -18]],
  ];
  for (const [change, expected] of changes) {
    const bytes = mutated(model, "nn.leaky_relu", change).toOnnx();
    assert.deepEqual(await outputsOn(bytes, { x }), [floats([2, 3], expected)]);
    for (const name of ["first", "third", "fourth"])
      assert.ok(namesOf(decodeModel(bytes).graph.node).includes(name), name);
  }
});

test("if a new layer needs a later opset, the layers whose meaning that would change are written anew", async () => {
  // Until opset 13, Softmax runs over all the axes from the given one on.
  const old = ModelProto.decode(onnxModel(chain));
  old.opsetImport[0].version = 9;
  const model = await load(ModelProto.encode(old).finish());
  const bytes = mutated(model, "negative", (data) => relay.cumsum(data, { axis: 0 })).toOnnx();
  const sums = [1, -2, 3, -3, 3, -3].map((value, i) => Math.exp((value < 0 ? value / 2 : value) * ((i % 3) + 1)));
  const total = sums.reduce((a, b) => a + b);
  assert.ok(opsetOf(bytes) >= 11);
  assertTensorClose(
    (await outputsOn(bytes, { x }))[0],
    floats(
      [2, 3],
      sums.map((value) => value / total),
    ),
  );
  assert.ok(namesOf(decodeModel(bytes).graph.node).includes("second"));
});

test("every stage of the pipeline is written, and gives what the file gives", async () => {
  const source = readFileSync(modelPath("conv-bn-relu.onnx"));
  const model = await load(source);
  const [{ name, shape }] = model.inputs;
  const inputs = {
    [name]: floats(
      shape,
      patterned(
        shape.reduce((a, b) => a * b),
        1,
      ),
    ),
  };
  const [expected] = await outputsOn(source, inputs);
  const stages = model.pipeline({ optLevel: 3 });
  for (const { pass, model: staged } of stages)
    assertTensorClose((await outputsOn(staged.toOnnx(), inputs))[0], expected, pass);
  assert.deepEqual(opsOf(stages[1].model.toOnnx()), opsOf(source));
});

test("a branch still finds a tensor from outside that a cut has given another name", async () => {
  const branch = (op) => onnxGraph({ nodes: [onnxNode(op, ["a"], [op], { name: `${op} node` })], outputs: [op] });
  const nodes = [
    chain.nodes[0],
    onnxNode("If", ["which"], ["y"], { then_branch: branch("Abs"), else_branch: branch("Relu") }),
  ];
  const model = await load(
    onnxModel({ nodes, inputs: { x: [2, 3], which: { dtype: "bool", shape: [] } }, outputs: ["y"] }),
  );
  const bytes = model.slice({ from: "first" }).toOnnx();
  assert.deepEqual(
    decodeModel(bytes).graph.node[0].attribute.flatMap(({ g }) => namesOf(g.node)),
    ["Abs node", "Relu node"],
  );
  const which = { dtype: "bool", shape: [], data: Uint8Array.of(0) };
  assert.deepEqual(await outputsOn(bytes, { first: x, which }), [floats([2, 3], [1, 0, 3, 0, 5, 0])]);
});

test("an operator that cannot be run is written as it came, even in a slice", async () => {
  const nodes = [chain.nodes[0], onnxNode("Mystery", ["a"], ["y"], { domain: "vendor", level: 3 })];
  const model = await load(onnxModel({ nodes, inputs: { x: [2, 3] }, outputs: ["y"] }));
  assert.deepEqual(opsOf(model.toOnnx()), ["Neg", "Mystery"]);
  assert.deepEqual(opsOf(model.slice({ from: "a" }).toOnnx()), ["Mystery"]);
});

test("4-bit weights take four bits again, and a value that does not fit is refused", async () => {
  const weights = { q: { dtype: "int4", shape: [3], data: Uint8Array.of(0x7f, 0x08) }, scale: floats([], [2]) };
  const source = ModelProto.decode(
    onnxModel({ nodes: [onnxNode("DequantizeLinear", ["q", "scale"], ["y"])], weights, outputs: ["y"] }),
  );
  Object.assign(source, { irVersion: 10, opsetImport: [{ version: 21 }] });
  const model = await load(ModelProto.encode(source).finish());
  for (const written of [model, model.withOutputs([])]) {
    const { dataType, rawData } = decodeModel(written.toOnnx()).graph.initializer.find(({ name }) => name === "q");
    assert.deepEqual([dataType, [...rawData]], [22, [0x7f, 0x08]]);
    assert.deepEqual(await outputsOn(written.toOnnx(), {}), [floats([3], [-2, 14, -16])]);
    assert.throws(() => written.bind({ q: [0, 8, 0] }).toOnnx(), /element 1 .* does not fit 4 bits/);
  }
});

test("external data holds the large weights, also those that stayed in their files", async (context) => {
  const { path, model: source, files } = writeStack(scratchFolder(context), { layers: 3, side: 96 });
  const inputs = { h0: floats([1, 96], patterned(96, 9)) };
  const expected = await outputsOn(source, inputs, { externalData: files });
  for (const weightMemory of [undefined, 0]) {
    const model = await loadFile(path, { weightMemory });
    const pieces = [];
    const bytes = model.toOnnx({ externalData: { location: "weights.bin", write: (piece) => pieces.push(piece) } });
    assert.ok(bytes.length < 2000);
    assert.deepEqual(await outputsOn(bytes, inputs, { externalData: { "weights.bin": joined(pieces) } }), expected);
    assert.deepEqual(await outputsOn(model.toOnnx(), inputs), expected);

    const written = onnxFilesOf(model, "new.onnx", { externalData: true });
    const externalData = { "new.onnx.data": joined(written["new.onnx.data"]) };
    assert.deepEqual(await outputsOn(joined(written["new.onnx"]), inputs, { externalData }), expected);
    assert.deepEqual(Object.keys(onnxFilesOf(model, "new.onnx")), ["new.onnx"]);
    model.dispose();
  }
});

test("past 2 GiB the weights go to external data, and one file is refused before any weight is read", async (context) => {
  const { path } = writeSparse(scratchFolder(context), 2 ** 31 + 2 ** 20, 4);
  const model = await loadFile(path, { weightMemory: 0 });
  const { heap } = memoryUsage();
  assert.throws(() => model.toOnnx(), { code: "limit", message: /2 GiB; give toOnnx the option externalData/ });
  assert.deepEqual(Object.keys(onnxFilesOf(model, "large.onnx")), ["large.onnx", "large.onnx.data"]);
  assert.equal(memoryUsage().heap, heap);
  model.dispose();
});

test("wrong options are named", async () => {
  const model = await load(onnxModel(chain));
  assert.throws(() => model.toOnnx({ externalData: true }), /must be \{ location, write \}/);
  for (const location of ["../up", "/root", "C:x", ""])
    assert.throws(() => model.toOnnx({ externalData: { location, write() {} } }), /within the model's folder/);
  assert.throws(() => onnxTestFiles(model, {}, { expected: [x] }), /no value for x/);
  assert.throws(() => onnxTestFiles(model, { x }, { expected: [] }), /a list of 1 tensor/);
  assert.throws(() => onnxTestFiles(model, { x }, { expected: [x], provider: '"; exit()' }), /provider must be a name/);
  assert.throws(() => onnxFilesOf(model, "m.onnx", { defaults: { x: floats([1], [1]) } }), /its default is/);
});

test("a slice does not keep the other weights alive, and writing leaves nothing behind", async () => {
  const weights = { w: floats([2 ** 20], new Float32Array(2 ** 20)) };
  const nodes = [onnxNode("Neg", ["x"], ["a"]), onnxNode("Mul", ["a", "w"], ["y"])];
  const before = memoryUsage().used;
  const model = await load(onnxModel({ nodes, weights, inputs: { x: [1] }, outputs: ["y"] }));
  const head = model.slice({ to: "a" });
  const [first] = onnxFilesOf(model, "m.onnx")["m.onnx"];
  assert.ok(first.length < model.toOnnx().length);
  model.dispose();
  assert.ok(memoryUsage().used - before < 2 ** 20);
  assert.deepEqual(opsOf(head.toOnnx()), ["Neg"]);
});

test("a long chain is written without recursion", async () => {
  const nodes = Array.from({ length: 30_000 }, (_, k) => onnxNode("Neg", [`t${k}`], [`t${k + 1}`]));
  const model = await load(onnxModel({ nodes, inputs: { t0: [1] }, outputs: ["t30000"] }));
  assert.equal(opsOf(model.slice({ from: "t1" }).toOnnx()).length, 29_999);
});

test("a reproducer is the layer as it came, with its weights and its real inputs", async () => {
  const source = readFileSync(modelPath("conv-relu-pool.onnx"));
  const input = floats([1, 3, 32, 32], patterned(3072, 2));
  const trace = await (await load(source)).run({ input });
  const [theirs] = await runInOnnxruntime(source, [{ input }], { inner: ["/0/Conv_output_0"] });
  const { models } = memoryUsage();

  const { files } = trace.reproducer("/0/Conv", { format: "onnx-test" });
  const data = "test_data_set_0";
  assert.deepEqual(Object.keys(files), ["model.onnx", `${data}/input_0.pb`, `${data}/output_0.pb`, "reproduce.py"]);
  const { node, initializer } = decodeModel(files["model.onnx"]).graph;
  assert.deepEqual(node.map(essenceOf), [essenceOf(decodeModel(source).graph.node[0])]);
  assert.deepEqual(namesOf(initializer), ["0.weight", "0.bias"]);
  assert.deepEqual(await readTensor(files[`${data}/input_0.pb`]), input);
  assertTensorClose(await readTensor(files[`${data}/output_0.pb`]), theirs["/0/Conv_output_0"]);

  const single = trace.reproducer("/2/MaxPool", { from: "/0/Conv", format: "onnx" }).files["model.onnx"];
  assert.deepEqual(opsOf(single), ["Relu", "MaxPool"]);
  assertTensorClose((await outputsOn(single, {}))[0], theirs.output);
  assert.ok(memoryUsage().models <= models);
});
