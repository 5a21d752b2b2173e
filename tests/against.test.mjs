// Comparing a model against another engine: onnxruntime-web, sound and with faults planted in it.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as ort from "onnxruntime-web";
import { compareAgainst, load, loadFile, memoryUsage, onnxruntimeEngine, readCompared } from "relayscope";
import { faultyOnnxruntime, network } from "./support/faulty-engine.mjs";
import { externalModel, modelPath } from "./support/files.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";

const sound = onnxruntimeEngine(ort);
const faulty = (fault) => onnxruntimeEngine(faultyOnnxruntime(fault));
const names = (items) => items.map(({ name }) => name);
const residual = await load(network(12, { skips: true }));
const against = (engine, options) => compareAgainst(residual, {}, engine, { fill: 0, ...options });

/** The engine, with each file that it is given noted as a model. */
function watched(engine) {
  const files = [];
  const run = async (job) => {
    files.push(await load(job.model));
    return engine.run(job);
  };
  return { files, engine: { ...engine, run } };
}

test("a sound engine agrees in every layer, in two runs of which the first is of the untouched file", async () => {
  const { files, engine } = watched(sound);
  const result = await against(engine);
  assert.deepEqual([result.status, result.first, result.hidden, result.unchecked], ["agrees", null, null, []]);
  assert.deepEqual(names(result.rows), names(residual.layers));
  assert.deepEqual(
    files.map(({ outputs }) => outputs.length),
    [1, 12],
  );
  assert.match(result.summary, /^Against onnxruntime-web [\d.]+ \(wasm\): .* 12 of 12 layers were compared\.$/);
});

test("a wrong layer is named, and both sides' tensors can be read", async () => {
  const result = await against(faulty({ wrong: "n6" }));
  assert.deepEqual([result.status, result.first, result.ranking[0], result.hidden], ["differs", "n6", "n6", null]);
  const trace = await residual.run({}, { fill: 0 });
  const { theirs } = readCompared(trace, result.tensors, result.rows[6]);
  assert.ok(Math.abs(theirs.data[0] - Math.sinh(trace.get("n5").data[0])) < 1e-4);
});

test("a difference that vanishes on exposure is said to, and is bisected to its layers", async () => {
  const engine = faulty({ wrong: "n9", fusedWith: "n8" });
  const result = await against(engine);
  assert.ok(result.rows.every(({ ok }) => ok));
  assert.deepEqual([result.status, result.first, result.hidden.layers], ["differs", "n8", ["n8", "n9"]]);
  assert.match(result.summary, /differs by .* vanishes when .* It shows in n8 \(Tanh\), n9 \(Mul\)/);
  const trace = await residual.run({}, { fill: 0 });
  assert.ok(
    readCompared(trace, result.outputTensors, result.outputs[0]).difference.data.some((x) => Math.abs(x) > 0.01),
  );
  const unsought = await against(engine, { bisect: false });
  assert.deepEqual([unsought.status, unsought.hidden.layers, unsought.hidden.checks], ["differs", [], 0]);
});

test("tensors that do not fit the memory are exposed in batches, with the same findings", async () => {
  const { files, engine } = watched(faulty({ wrong: "n6" }));
  const result = await against(engine, { memory: 5 * 64 });
  assert.deepEqual(
    files.map(({ outputs }) => outputs.length),
    [1, 5, 5, 2],
  );
  assert.deepEqual([result.first, names(result.rows)], ["n6", names(residual.layers)]);
  const trace = await residual.run({}, { fill: 0 });
  assert.ok(readCompared(trace, result.tensors, result.rows[6]).difference.data.some((x) => Math.abs(x) > 0.01));
  const fused = await against(faulty({ wrong: "n5", fusedWith: "n4" }), { memory: 5 * 64 });
  assert.deepEqual(fused.hidden.layers, ["n4", "n5"]);
});

test("Relay text is checked line by line, with generated weights as constants of the file", async () => {
  const { files, engine } = watched(sound);
  const result = await compareAgainst(await loadFile(modelPath("net.relay")), {}, engine, { fill: 3 });
  assert.deepEqual([result.status, result.unchecked], ["agrees", []]);
  assert.ok(names(result.rows).includes("%5"));
  assert.deepEqual(names(files[0].inputs), ["input"]);
});

test("a value that is given for a bound weight reaches both sides", async () => {
  const gain = new Float32Array(16).fill(0.5);
  const result = await compareAgainst(residual, { gain }, sound, { fill: 0 });
  assert.equal(result.status, "agrees");
  assert.equal(result.tensors.t1.data[0], result.tensors.t0.data[0] / 2);
});

test("sequences and the insides of branches are listed as not checked, and random numbers raise no alarm", async () => {
  const branch = (op) => onnxGraph({ nodes: [onnxNode(op, ["joined"], [op], { name: op })], outputs: [op] });
  const nodes = [
    onnxNode("RandomUniformLike", ["x"], ["noise"]),
    onnxNode("SequenceConstruct", ["x", "noise"], ["list"]),
    onnxNode("ConcatFromSequence", ["list"], ["joined"], { axis: 0 }),
    onnxNode("If", ["which"], ["y"], { then_branch: branch("Exp"), else_branch: branch("Neg") }),
  ];
  const model = await load(
    onnxModel({ nodes, inputs: { x: [64], which: { dtype: "bool", shape: [] } }, outputs: ["y"] }),
  );
  for (const memory of [undefined, 0]) {
    const result = await compareAgainst(model, { which: true }, sound, { fill: 0, memory });
    assert.deepEqual([result.status, names(result.rows)], ["agrees", ["noise", "joined", "y"]]);
    assert.deepEqual(names(result.unchecked), ["Exp", "Neg"]);
  }
});

test("a tensor that the engine cannot give leaves only its own layer unchecked", async () => {
  const run = async (job) => {
    if (names((await load(job.model)).outputs).includes("t4")) throw new Error("no such type");
    return sound.run(job);
  };
  const result = await against({ ...sound, run });
  assert.deepEqual([result.status, names(result.unchecked), result.rows.length], ["partial", ["n4"], 11]);
  assert.match(result.unchecked[0].reason, /no such type/);
});

test("nor does a tensor pass that the engine gives in a dtype that we lack", async () => {
  const run = async (job) => ({
    outputs: (await sound.run(job)).outputs.map((tensor, i) => (i === 3 ? null : tensor)),
  });
  const result = await against({ ...sound, run });
  assert.deepEqual([result.status, names(result.unchecked)], ["partial", ["n2"]]);
});

test("external data reaches the engine as one file", async () => {
  const result = await compareAgainst(await loadFile(externalModel), {}, sound, { fill: 0 });
  assert.deepEqual([result.status, [...Object.values(result.outputTensors)[0].data]], ["agrees", [-1, -2, -3]]);
});

test("a layer that ran on another device, or on one that is not told, does not pass", async () => {
  const onGpu = (engine, devices) => ({
    ...engine,
    device: "gpu",
    run: async (job) => ({ ...(await engine.run(job)), devices }),
  });
  const all = Object.fromEntries(names(residual.layers).map((name) => [name, "gpu"]));
  assert.equal((await against(onGpu(sound, all))).status, "agrees");
  assert.equal((await against(onGpu(sound, "gpu"))).status, "agrees");
  const { n2: _, ...some } = { ...all, n4: "cpu" };
  const result = await against(onGpu(sound, some));
  assert.deepEqual([result.status, result.rows.length], ["partial", 10]);
  assert.deepEqual(
    result.unchecked.map(({ name, device }) => [name, device]),
    [
      ["n2", null],
      ["n4", "cpu"],
    ],
  );
  assert.match(
    result.summary,
    /10 of 12 layers were compared.* 2 layers were not checked on gpu, of which 1 ran on another/,
  );
  const silent = await against(onGpu(sound));
  assert.deepEqual([silent.status, silent.rows], ["partial", []]);
  assert.match(silent.summary, /No layer was checked on gpu/);
  const wrong = await against(onGpu(faulty({ wrong: "n4" }), some));
  assert.equal(wrong.first, "n4");
  assert.match(wrong.rows.find(({ ok }) => !ok).note, /ran on cpu/);
});

test("the nodes that a line of Relay was written as tell its device", async () => {
  const model = await load("def @main(%x: Tensor[(4), float32]) { %0 = nn.relu(%x); %1 = tanh(%0); exp(%1) }");
  const run = async (job) => {
    const { layers } = await load(job.model);
    const devices = Object.fromEntries(layers.map(({ name, op }) => [name, op === "Tanh" ? "cpu" : "gpu"]));
    return { ...(await sound.run(job)), devices };
  };
  const result = await compareAgainst(model, {}, { ...sound, device: "gpu", run }, { fill: 0 });
  assert.deepEqual([names(result.rows), names(result.unchecked)], [["%0", "output"], ["%1"]]);
});

test("an engine that refuses the model, or gives nonsense, is an error", async () => {
  await assert.rejects(against(faulty({ wrong: "n0", throws: "no Tanh here" })), {
    code: "engine",
    message: /onnxruntime-web .* cannot run the model: no Tanh here/,
  });
  await assert.rejects(against({ ...sound, run: async () => ({ outputs: [] }) }), /an item for each/);
  await assert.rejects(against(ort), /takes an engine/);
  await assert.rejects(against(sound, { isolated: true }), /has no option/);
  assert.throws(() => onnxruntimeEngine({}), /takes the module/);
});

test("it reports each stage, can be cancelled in each, and leaves nothing behind", async () => {
  const engine = { ...sound, run: faulty({ wrong: "n9", fusedWith: "n8" }).run };
  const stages = new Set();
  await against(engine, { onProgress: ({ stage }) => stages.add(stage) });
  assert.deepEqual([...stages], ["ours", "untouched", "exposed", "bisecting"]);
  for (const last of stages) {
    const before = memoryUsage();
    const controller = new AbortController();
    const onProgress = ({ stage }) => stage === last && controller.abort();
    await assert.rejects(against(engine, { signal: controller.signal, onProgress }), { code: "cancelled" });
    assert.ok(memoryUsage().models <= before.models && memoryUsage().traces <= before.traces, last);
  }
});
