// The analyses speak of an ONNX model's own layers. Faults are planted, so the answers are known by construction; over
// the recorded models, they are checked against a scan of the layers' results.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { failure, floats, program } from "./support/programs.mjs";
import { decodeTensor, numbersOf } from "./support/recorded.mjs";

const folder = new URL("fixtures/onnx/", import.meta.url);
const network = await load(readFileSync(modelPath("conv-relu-pool.onnx")));
const faults = await load(readFileSync(new URL("faults.onnx", folder)));

function filled(shape, value, changes = {}) {
  const tensor = floats(shape, new Array(shape.reduce((a, b) => a * b, 1)).fill(value));
  Object.assign(tensor.data, changes);
  return tensor;
}
const elements = ({ operands }) => operands.map(({ name, index, value }) => [name, index, value]);
const positionOf = (shape, index) => index.reduce((offset, place, axis) => offset * shape[axis] + place, 0);

/** Unless they are changed, the convolution gives 27 + 1 away from the edges. */
const runNetwork = ({ input = {}, weight = {}, bias = {} } = {}, model = network) =>
  model
    .bind({ "0.weight": filled([4, 3, 3, 3], 1, weight), "0.bias": filled([4], 1, bias) })
    .run({ input: filled([1, 3, 32, 32], 1, input) }, { keep: [] });

const runFaults = (changes, options) =>
  faults.run({ x: [1, 2, 3, 4, 5, 6], w: filled([3, 2], 1), b: [0, 0], ...changes }, options);

describe("a NaN or an infinity", () => {
  it("is reported at the layer, with the layer's inputs as operands", async () => {
    const input = { [positionOf([1, 3, 32, 32], [0, 1, 2, 3])]: 2 ** 100 };
    const trace = await runNetwork({ input, weight: { [positionOf([4, 3, 3, 3], [2, 1, 1, 1])]: 2 ** 40 } });
    const found = trace.explainNonFinite();
    assert.deepEqual(
      [trace.firstNonFinite(), found.name, found.layer, found.op],
      ["/0/Conv", "/0/Conv", "/0/Conv", "Conv"],
    );
    assert.equal(
      found.message,
      "/0/Conv (Conv) is inf at [0, 2, 2, 3]: an overflow, from input[0, 1, 2, 3] = 1.26765e+30 and 0.weight[2, 1, 1, 1] = 1.09951e+12.",
    );
    const byNode = trace.explainNonFinite({ nodes: true });
    assert.deepEqual([trace.firstNonFinite({ nodes: true }), byNode.name, byNode.op], ["%0", "%0", "nn.conv2d"]);
    assert.throws(() => trace.explainNonFinite({ nodes: 1 }), failure("argument", "true or false"));
  });

  it("in a weight is taken on by the layer", async () => {
    for (const [changes, name] of [
      [{ weight: { 5: Number.NaN } }, "0.weight"],
      [{ bias: { 1: Number.NaN } }, "0.bias"],
    ]) {
      const trace = await runNetwork(changes);
      const found = trace.explainNonFinite();
      assert.deepEqual(
        [trace.firstNonFinite(), found.name, found.cause, found.usedBy],
        [name, name, "weight", "/0/Conv"],
      );
    }
  });

  it("is followed back through the layer's own transpose", async () => {
    const trace = await runFaults(
      { x: [1, 2, 3, 4, 5, 2 ** 30], w: filled([3, 2], 1, { 5: 2 ** 110 }) },
      { until: "gemm" },
    );
    const found = trace.explainNonFinite();
    assert.deepEqual([found.name, found.op, found.index, found.cause], ["gemm", "Gemm", [1, 1], "overflow"]);
    assert.deepEqual(elements(found), [
      ["x", [1, 2], 2 ** 30],
      ["w", [2, 1], 2 ** 110],
    ]);
  });

  it("has the cause of an infinity that its own layer made", async () => {
    const changes = { x: [1, 2, 3, 4, 5, 2 ** 30], w: filled([3, 2], 1, { 5: 2 ** 110 }), b: [0, -Infinity] };
    const found = (await runFaults(changes, { until: "gemm" })).explainNonFinite();
    assert.deepEqual([found.name, found.index, found.value, found.cause], ["gemm", [1, 1], Number.NaN, "overflow"]);
    assert.deepEqual(
      found.origins.map(({ name, index }) => [name, index]),
      [["b", [1]]],
    );
  });

  it("is not reported if it stays inside its layer", async () => {
    // Elu takes the exponential of every element, and uses those of the negative ones.
    const trace = await runFaults({ x: [1, 2, 3, 4, 5, 100] }, { until: "elu" });
    assert.deepEqual([trace.firstNonFinite(), trace.explainNonFinite()], [null, null]);
    assert.equal(trace.explainNonFinite({ nodes: true }).cause, "overflow");
  });

  it("names one of a layer's several outputs by its tensor", async () => {
    const found = (await runFaults({ x: [1, 2, 3, 4, -5, 6] })).explainNonFinite();
    assert.equal(found.message, "sqrt (Sqrt) is NaN at [0, 1]: a root of a negative number, from bottom[0, 1] = -5.");
  });
});

describe("health", () => {
  it("judges a convolution after its bias", async () => {
    const zeros = Object.fromEntries(Array.from({ length: 54 }, (_, i) => [i, 0]));
    const trace = await runNetwork({ weight: zeros, bias: { 1: 0, 3: -100 } });
    assert.deepEqual(
      trace.health().dead.map(({ message }) => message),
      [
        "/0/Conv (Conv) is zero throughout 1 of its 4 channels on axis 1: 1.",
        "/1/Relu (Relu) is zero throughout 2 of its 4 channels on axis 1: 1, 3.",
      ],
    );
    assert.deepEqual(trace.health({ nodes: true }).dead[0].channels, [0, 1]);
  });

  it("says whether a layer's inputs were beyond float16, whatever its nodes passed on", async () => {
    const { float16 } = (await runNetwork({ weight: { 4: 3e4, 13: 3e4, 22: 3e4 } })).health();
    assert.deepEqual(
      float16.map(({ layer, op, inherited }) => [layer, op, inherited]),
      [
        ["/0/Conv", "Conv", false],
        ["/1/Relu", "Relu", true],
        ["/2/MaxPool", "MaxPool", true],
      ],
    );
  });
});

describe("the profile", () => {
  const values = 4 * 32 * 32;
  for (const [how, model] of [
    ["as loaded", network],
    ["after FuseOps", network.apply("FuseOps")],
  ]) {
    it(`has a row a layer, and the kernel's time in the convolution's, ${how}`, async () => {
      const trace = await runNetwork({}, model);
      const { nodes, total } = trace.profile();
      assert.deepEqual(
        nodes.map(({ name, op, operations, fusedInto }) => [name, op, operations, fusedInto]),
        [
          ["/0/Conv", "Conv", 2 * 27 * values + values, null],
          ["/1/Relu", "Relu", values, "/0/Conv"],
          ["/2/MaxPool", "MaxPool", values, null],
        ],
      );
      assert.equal(nodes[1].ms, 0);
      assert.ok(Math.abs(total.ms - trace.profile({ nodes: true }).total.ms) < 1e-9);
    });
  }

  it("gives a fused function's time to its product in Relay text", async () => {
    const model = await program({ x: [2, 7], w: [5, 7] }, ["%0 = nn.dense(%x, %w)", "nn.relu(%0)"]);
    const trace = await model.apply("FuseOps").run({}, { fill: 1 });
    const [dense, relu, call] = trace.profile().nodes;
    assert.deepEqual([dense.op, dense.ms, dense.fusedInto], ["nn.dense", trace.timings.at(-1).ms, null]);
    assert.deepEqual([relu.ms, relu.fusedInto, call.fusedInto], [0, dense.name, dense.name]);
  });
});

describe("a reproducer", () => {
  it("holds a whole layer under its own names, or one node", async () => {
    const trace = await runNetwork();
    const cut = trace.reproducer("/0/Conv");
    const model = await load(cut.text);
    assert.deepEqual(
      model.nodes.map(({ op }) => op),
      ["nn.conv2d", "nn.bias_add"],
    );
    assert.deepEqual([cut.name, ...Object.keys(cut.inputs)], ["/0/Conv", "input", "0.weight", "0.bias"]);
    assert.equal((await model.run(cut.inputs)).get("/0/Conv").data[33], 28);
    assert.deepEqual(Object.keys(trace.reproducer("/1/Relu").inputs), ["/0/Conv_output_0"]);
    for (const node of [trace.reproducer("%1"), trace.reproducer("/0/Conv", { nodes: true })]) {
      assert.deepEqual(
        (await load(node.text)).nodes.map(({ op }) => op),
        ["nn.bias_add"],
      );
    }
  });
});

/** The layers of the graph itself whose nodes compute their result. */
const computingLayers = (model, trace) =>
  model.layers.filter(({ parent, nodes, result }) => parent === null && nodes.includes(result) && trace.has(result));

async function checkReproducers(model, trace) {
  for (const { name, outputs } of computingLayers(model, trace)) {
    let cut;
    try {
      cut = trace.reproducer(name);
    } catch (error) {
      assert.match(error.message, /is given and not computed|which is not a tensor/);
      continue;
    }
    const again = await (await load(cut.text)).run(cut.inputs);
    // An output that is only an input passed on is no work of the layer.
    const own = outputs.filter((tensor) => tensor !== "" && trace.has(tensor) && model.layerOf(tensor)?.name === name);
    const all = (outputs.length > 1 ? own : [name]).map((tensor) => trace.get(tensor));
    assert.deepEqual(again.outputs, all.flat(Infinity), name);
  }
}

function checkReports(model, trace) {
  const [found, health] = [trace.explainNonFinite(), trace.health()];
  const first = trace.firstNonFinite();
  assert.doesNotMatch(JSON.stringify([first, found, health, trace.profile()]), /%\d/);
  for (const element of found ? [found, ...found.origins] : []) {
    const quoted = [...(element.inside ? [] : [element]), ...(element.round === null ? element.operands : [])];
    for (const { name, round = null, index, value } of quoted) {
      if (model.layerOf(name)?.parent) continue;
      const whole = round === null ? trace.get(name) : trace.history(name)[round];
      const tensor = Array.isArray(whole) ? whole[element.field] : whole;
      assert.equal(Number(numbersOf(tensor)[positionOf(tensor.shape, index)]), value, element.message);
    }
  }
  const isBad = (tensor) => tensor.dtype.includes("float") && !numbersOf(tensor).every(Number.isFinite);
  const bad = computingLayers(model, trace).find(({ name }) => [trace.get(name)].flat(Infinity).some(isBad));
  if (bad) assert.ok(first !== null && found !== null, bad.name);
  const [byLayer, byNode] = [trace.profile().total, trace.profile({ nodes: true }).total];
  assert.deepEqual({ ...byLayer, ms: 0 }, { ...byNode, ms: 0 });
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl") && name !== "long_loops.jsonl")) {
  describe(file, () => {
    for (const recorded of readFileSync(new URL(file, folder), "utf8").trim().split("\n").map(JSON.parse)) {
      it(recorded.name, async () => {
        const model = await load(Buffer.from(recorded.model, "base64"));
        const inputs = Object.entries(recorded.runs[0].inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]);
        const trace = await model.run(Object.fromEntries(inputs));
        await checkReproducers(model, trace);
        checkReports(model, trace);
        const [name, tensor] = inputs.find(([, { dtype, data }]) => dtype === "float32" && data.length > 1) ?? [];
        for (const value of name ? [Infinity, 3e38] : []) {
          const changed = { ...tensor, data: tensor.data.with(0, value).with(-1, value) };
          // A scale, a size or a length may be refused.
          const planted = await model.run({ ...Object.fromEntries(inputs), [name]: changed }).catch(() => undefined);
          if (planted) checkReports(model, planted);
        }
      });
    }
  });
}
