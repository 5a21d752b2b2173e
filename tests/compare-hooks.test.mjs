// Tensors from PyTorch's forward hooks, against both of its exporters. tests/fixtures/hooks/make.py has the network.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, it } from "node:test";
import { compare, load, loadFile, readCompared, readReference, writeTensor, writeTensors } from "relayscope";
import { dropPaths } from "./support/arrivals.mjs";
import { readTensorFile, root } from "./support/files.mjs";
import { pageTests } from "./support/page.mjs";
import { failure, floats } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const fixture = (name) => join(root, "tests/fixtures/hooks", name);
const { x, ...numbered } = await readTensorFile(fixture("copied.npz"));
const { x: _, ...uncopied } = await readTensorFile(fixture("uncopied.npz"));

const renamed = (tensors, rename) => Object.fromEntries(Object.entries(tensors).map(([key, y]) => [rename(key), y]));
const only = (tensors, keeps) => Object.fromEntries(Object.entries(tensors).filter(([key]) => keeps(key)));
const lastCalls = (tensors) => renamed(tensors, (key) => key.replace("#2", ""));
const changed = (tensor, change) => ({ ...tensor, data: tensor.data.map(change) });
const keysOf = ({ rows }) => rows.map(({ key }) => key);

const last = lastCalls(numbered);
const isNorm = (key) => /bn\d$|^stem\.1$/.test(key);
const isConvolution = (key) => /conv\d$|^stem\.0$/.test(key);
const isContainer = (key) => /^(|stem|layer1|layer1\.\d|heads\.main)$/.test(key);
const isTwiceCalled = (key) => Object.hasOwn(numbered, `${key}#2`);
const fromZero = (key) => (key.endsWith("#2") ? key.replace("#2", "_1") : isTwiceCalled(key) ? `${key}_0` : key);

/** The ways in which scripts save the same run. */
const files = {
  "last calls": last,
  "first calls": only(numbered, (key) => !key.includes("#")),
  "calls as relu#2": numbered,
  ...Object.fromEntries(
    ["_1", ".1", ":1", "[1]", "_call1"].map((mark) => [
      `calls as relu${mark}`,
      // The network has modules called act_1 and heads.main.1.
      renamed(numbered, (key) => (Object.hasOwn(numbered, key.replace("#2", mark)) ? key : key.replace("#2", mark))),
    ]),
  ),
  "calls as relu_0": renamed(numbered, (key) => (key.startsWith("act") ? key : fromZero(key))),
  "leaves alone": only(last, (key) => !isContainer(key)),
  "no convolutions": only(last, (key) => !isConvolution(key)),
  "sorted keys": Object.fromEntries(Object.entries(last).sort(([a], [b]) => (a < b ? -1 : 1))),
  "file-safe keys": renamed(last, (key) => key.replaceAll(".", "_")),
  ...Object.fromEntries(
    ["module", "_orig_mod.model"].map((prefix) => [
      `the prefix ${prefix}`,
      renamed(last, (key) => (key ? `${prefix}.${key}` : prefix)),
    ]),
  ),
};

for (const exporter of ["torchscript", "dynamo"]) {
  const model = await loadFile(fixture(`${exporter}.onnx`));
  const trace = await model.run({ x });
  const layerReading = (name) => model.layers.find(({ inputs }) => inputs.includes(name));
  const convolutions = model.layers.filter(({ op }) => op === "Conv");
  const spoilt = (name, change) => model.run({ x, [name]: changed(model.params[name], change) });
  const nudge = (value, index) => value + 0.3 * Math.cos(index);

  describe(`hooks against the ${exporter} exporter`, () => {
    it("pairs each module with the layer that gives its result", async () => {
      const { rows } = await compare(trace, numbered);
      const block = (name) => [`${name}.bn1 Conv`, `${name}.relu Relu`, `${name}.bn2 Conv`, `${name}.relu#2 Relu`];
      const gates = (call) => [`gates.fc${call} Add`, `gates${call}.0 Tanh`, `gates${call}.1 Sigmoid`];
      const head = (call) => [`heads.main.0${call} Add`, `heads.main.1${call} Tanh`];
      assert.deepEqual(
        rows.map(({ key, op }) => `${key} ${op}`),
        [
          ["stem.1 Conv", "stem.2 Relu", block("layer1.0"), block("layer1.1"), "flat Reshape"],
          ["fcs.0 Add", "act Gelu", "fcs.1 Add", "act#2 Gelu", "act_1 Tanh"],
          [gates(""), gates("#2"), head(""), head("#2"), "linear Add"],
        ].flat(2),
      );
    });

    for (const [name, file] of Object.entries(files)) {
      it(`finds no fault in a sound run, and each wrong weight at its layer: ${name}`, async () => {
        const sound = await compare(trace, file);
        assert.equal(sound.first, null, sound.summary);
        assert.ok(sound.rows.length >= 19, keysOf(sound).join(" "));
        const weights = [...convolutions.flatMap(({ inputs }) => inputs.slice(1)), "fcs.0.bias", "linear.bias"];
        for (const weight of weights) {
          for (const change of [nudge, (value) => 1 - 9 * value]) {
            const { first } = await compare(await spoilt(weight, change), file);
            assert.equal(first, layerReading(weight).name, weight);
          }
        }
      });
    }

    it("blames no later layer for a fault when layers are isolated", async () => {
      const [, weight] = convolutions[1].inputs;
      for (const file of [last, numbered, files["first calls"], files["no convolutions"]]) {
        const { rows } = await compare(await spoilt(weight, nudge), { ...file, x }, { isolate: true });
        const faults = rows.filter(({ ok }) => !ok).map(({ name }) => name);
        assert.deepEqual(faults, [convolutions[1].name]);
      }
    });

    it("says why a folded convolution's own tensor is left out", async () => {
      const { reasons, unmatched, auxiliary, summary } = await compare(trace, last);
      assert.deepEqual(auxiliary, unmatched);
      assert.doesNotMatch(summary, /matched nothing/);
      assert.match(
        reasons["layer1.0.conv1"],
        /a batch norm is folded into .*; layer1\.0\.bn1 is compared in its place/,
      );
    });

    it("raises no alarm without the batch norms' tensors, but finds a wrong kernel", async () => {
      const file = only(last, (key) => !isNorm(key));
      const { first, reasons } = await compare(trace, file);
      assert.equal(first, null);
      assert.match(reasons["layer1.0.conv2"], /a batch norm is folded into/);
      for (const { name, inputs } of convolutions)
        assert.equal((await compare(await spoilt(inputs[1], nudge), file)).first, name);
      await assert.rejects(compare(trace, only(last, isConvolution)), failure("name", "a batch norm is folded"));
    });

    it("compares whole blocks, and the whole network", async () => {
      assert.deepEqual(keysOf(await compare(trace, only(last, isContainer))), [
        "stem",
        "layer1.0",
        "layer1.1",
        "heads.main",
        "",
      ]);
      const whole = await readReference({ "hooks.npz": writeTensors({ "": last[""] }, "npz") });
      assert.deepEqual(
        (await compare(trace, whole)).outputs.map(({ tensor, ok }) => [tensor, ok]),
        [["y", true]],
      );
      assert.notEqual((await compare(await spoilt("linear.bias", nudge), whole)).first, null);
    });

    it("does not let one call pass for another", async () => {
      const file = { ...only(last, (key) => !isContainer(key)), "layer1.1.relu": numbered["layer1.1.relu"] };
      const faulty = (await compare(trace, file)).rows.find(({ ok }) => !ok);
      assert.deepEqual([faulty.key, faulty.op], ["layer1.1.relu", "Relu"]);
      assert.match(faulty.note, /result 2 of its module's 2/);
      const swapped = { ...numbered, act: numbered["act#2"], "act#2": numbered.act };
      assert.equal((await compare(trace, swapped)).rows.find(({ ok }) => !ok).key, "act");
    });

    it("does not let a block's last layer hide a fault in the block", async () => {
      const { rows } = await compare(trace, { ...last, "layer1.0": changed(last["layer1.0"], nudge) });
      assert.match(rows.find(({ ok }) => !ok).note, /layer1\.0 should equal its layer1\.0\.relu, and does not/);
    });

    it("finds a fault in any one module's tensor, though others hold the sound value", async () => {
      for (const key of ["stem", "layer1.0.bn1", "layer1.1.relu", "fcs.1", "gates.fc", "gates.1", "linear"]) {
        const { rows } = await compare(trace, { ...last, y: last.linear, [key]: changed(last[key], nudge) });
        assert.equal(rows.find(({ ok }) => !ok)?.key, key);
      }
    });

    it("reports a module whose result has another shape", async () => {
      const { rows } = await compare(trace, { "fcs.0": floats([1, 3, 2], Array(6).fill(1)) });
      assert.equal(rows[0].verdict, "shape");
    });

    it("names an overwritten tensor as the cause, and blames no layer", async () => {
      const file = lastCalls(uncopied);
      const result = await compare(trace, file);
      assert.equal(result.first, null);
      assert.match(result.reasons["layer1.0.bn2"], /overwritten in place by \S*relu\S*; save a copy/i);
      const row = result.rows.find(({ key }) => key === "layer1.0.bn1");
      assert.match(row.note, /overwritten in place/);
      assert.ok(readCompared(trace, file, row).difference.data.every((error) => Math.abs(error) < 1e-5));
      for (const { name, inputs } of convolutions) {
        const { rows } = await compare(await spoilt(inputs[1], nudge), file);
        assert.ok(rows.find(({ ok }) => !ok).covers.includes(name), name);
      }
    });

    it("reads a folder of files, and yields to rename", async () => {
      const entries = Object.entries(last).map(([key, y]) => [`run/3/${key || "net"}.npy`, writeTensor(y)]);
      const folder = await compare(trace, await readReference(Object.fromEntries(entries)));
      assert.deepEqual([folder.first, folder.rows.length], [null, (await compare(trace, last)).rows.length]);
      const { first } = await compare(trace, last, { rename: { "layer1.0.conv1": convolutions[1].name } });
      assert.equal(first, convolutions[1].name);
    });

    it("still takes a file of the export's own names by those", async () => {
      const names = model.layers.flatMap(({ op, outputs }) => (op === "Add" ? outputs : []));
      const { first, rows } = await compare(trace, trace.toRecord(names));
      assert.deepEqual([first, rows.length], [null, names.length]);
    });
  });
}

describe("module paths", () => {
  const input = floats([1, 2], [1, -2]);
  /** A chain of layers, each a name, an operator and perhaps a dynamo scope. */
  async function chain(...layers) {
    const nodes = layers.map(([name, op, scope], index) =>
      onnxNode(op, [index === 0 ? "x" : `t${index - 1}`], [`t${index}`], {
        name,
        metadata: scope ? { "pkg.torch.onnx.name_scopes": `['', '${scope}', '${name}']` } : {},
      }),
    );
    const model = await load(onnxModel({ nodes, inputs: { x: [1, 2] }, outputs: [`t${layers.length - 1}`] }));
    return model.run({ x: input });
  }
  const pairsOf = ({ rows }) => rows.map(({ key, name, ok }) => `${key} ${name} ${ok}`);
  const [negated, positive] = [floats([1, 2], [-1, 2]), floats([1, 2], [0, 2])];

  it("are found inside a wrapper that only the export had", async () => {
    const trace = await chain(["/model/a/Neg", "Neg"], ["/model/b/Relu", "Relu"]);
    assert.deepEqual(pairsOf(await compare(trace, { a: negated, b: input })), [
      "a /model/a/Neg true",
      "b /model/b/Relu false",
    ]);
  });

  it("may be the numbers of a Sequential, which are also those of nodes", async () => {
    const trace = await chain(["/1/Neg", "Neg"], ["/2/Relu", "Relu"], ["/4/Neg", "Neg"]);
    const result = await compare(trace, { 0: input, 1: negated, 2: positive });
    assert.deepEqual(pairsOf(result), ["1 /1/Neg true", "2 /2/Relu true"]);
  });

  it("are told from the names of tensors by their values, where all are both", async () => {
    const trace = await chain(["first", "Neg", "t1"], ["second", "Relu", "other"], ["third", "Neg", "last"]);
    assert.deepEqual(pairsOf(await compare(trace, { t1: negated })), ["t1 first true"]);
    assert.deepEqual(pairsOf(await compare(trace, { t1: positive })), ["t1 second true"]);
  });

  it("do not take a module that the export dropped for another of its name", async () => {
    const trace = await chain(["/fc/Neg", "Neg"], ["/act/Relu", "Relu"]);
    const result = await compare(trace, { fc: negated, "aux.fc": floats([1, 2], [7, 7]), act: positive });
    assert.deepEqual([result.first, result.unmatched], [null, ["aux.fc"]]);
  });
});

describe("a quantised model", () => {
  const size = 256;
  const input = floats(
    [1, size],
    Array.from({ length: size }, (_, index) => Math.sin(index)),
  );
  const hooks = { scale: changed(input, (value) => 2 * value), "": changed(input, (value) => Math.max(2 * value, 0)) };
  /** As onnxruntime's quantiser leaves it: the range of the levels does the work of the ReLU. */
  async function traceOf(factor) {
    const nodes = [
      onnxNode("Mul", ["x", "factor"], ["scaled"], { name: "/scale/Mul" }),
      onnxNode("QuantizeLinear", ["scaled", "step"], ["levels"], { name: "y_QuantizeLinear" }),
      onnxNode("DequantizeLinear", ["levels", "step"], ["y"], { name: "y_DequantizeLinear" }),
    ];
    const weights = { factor: floats([], [factor]), step: floats([], [2 / 255]) };
    return (await load(onnxModel({ nodes, inputs: { x: [1, size] }, outputs: ["y"], weights }))).run({ x: input });
  }

  it("is judged against the hooks of its network in floats, up to its output", async () => {
    const { first, outputs, rows, summary } = await compare(await traceOf(2), hooks);
    assert.deepEqual([first, outputs.length, rows[0].name], [null, 1, "/scale/Mul"], summary);
    assert.equal((await compare(await traceOf(1.5), hooks)).first, "/scale/Mul");
  });
});

describe("outputs without a name", () => {
  const input = floats([2], [1, 4]);
  const [roots, negated] = [floats([2], [1, 2]), floats([2], [-1, -4])];
  const wrong = floats([2], [5, 5]);
  async function traceOf(...outputs) {
    const nodes = [
      onnxNode("Sqrt", ["x"], ["roots"]),
      onnxNode("Neg", ["x"], ["negated"]),
      onnxNode("Exp", ["roots"], ["y"]),
    ];
    return (await load(onnxModel({ nodes, inputs: { x: [2] }, outputs }))).run({ x: input });
  }
  const outputsOf = async (trace, file) =>
    (await compare(trace, file)).outputs.map(({ tensor, key, ok }) => `${tensor} ${key} ${ok}`);

  it("go by their numbers, so that swapped ones differ", async () => {
    const trace = await traceOf("roots", "negated");
    assert.deepEqual(await outputsOf(trace, { arr_1: negated, arr_0: roots }), [
      "roots arr_0 true",
      "negated arr_1 true",
    ]);
    assert.deepEqual(await outputsOf(trace, { output1: negated, output2: roots }), [
      "roots output1 false",
      "negated output2 false",
    ]);
  });

  it("are not confused with an input that was saved before them", async () => {
    assert.deepEqual(await outputsOf(await traceOf("roots"), { arr_0: input, arr_1: wrong }), ["roots arr_1 false"]);
  });

  it("may be a lone tensor of any name, unless it equals one from inside the model", async () => {
    const trace = await traceOf("y");
    const { first, rows } = await compare(trace, { logits: wrong });
    assert.deepEqual([first, rows[0].note], ["y", "logits is taken for the output y by its shape"]);
    await assert.rejects(compare(trace, { hidden: roots }), failure("name", "nothing can be compared"));
  });

  it("are compared beside tensors that have names", async () => {
    assert.deepEqual(await outputsOf(await traceOf("y"), { x: input, roots, logits: wrong }), ["y logits false"]);
    const { missingOutputs, unknown } = await compare(await traceOf("y"), { roots, labels: floats([2], [0, 1]) });
    assert.deepEqual([missingOutputs, unknown], [["y"], ["labels"]]);
  });
});

pageTests()("the inspector takes hooks that come with a model as its reference", async (page) => {
  await dropPaths(page, ["torchscript.onnx", "copied.npz"].map(fixture));
  await page
    .getByRole("region", { name: "Comparison" })
    .getByRole("status")
    .filter({ hasText: "No difference" })
    .waitFor();
});
