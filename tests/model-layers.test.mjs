// A model in its user's terms: `model.layers`, and the names of layers through runs, passes, cuts and source.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { compare, init, load, loadFile, relay } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { program, valuesOf } from "./support/programs.mjs";
import { onnxNode as node, onnxGraph, onnxModel } from "./support/protobuf.mjs";

await init({ threads: 1 });

const one = (data) => ({ shape: [data.length], data });
const flag = { dtype: "bool", shape: [] };
const namesOf = (model) => model.layers.map(({ name }) => name);
const read = (trace, names) => names.map((name) => valuesOf(trace.get(name)));

/** On `x`, the convolution gives [2, -4] and then [12, 6] with its bias, the normalisation [-2, -14], and the end [2, 14]. */
const network = () =>
  load(
    onnxModel({
      inputs: { x: [1, 1, 1, 2] },
      weights: {
        w: { shape: [1, 1, 1, 1], data: [2] },
        b: one([10]),
        gain: one([2]),
        shift: one([0]),
        mean: one([13]),
        spread: one([1 - 1e-5]),
      },
      nodes: [
        node("Conv", ["x", "w", "b"], ["c"], { name: "conv" }),
        node("BatchNormalization", ["c", "gain", "shift", "mean", "spread"], ["n"], { name: "norm" }),
        node("Abs", ["n"], ["y"], { name: "end" }),
      ],
      outputs: ["y"],
    }),
  );
const x = [1, -2];
const results = { conv: [12, 6], norm: [-2, -14], end: [2, 14] };

/** Each layer that has a result gives the right one. */
async function checkResults(model, inputs = { x }) {
  const trace = await model.run(inputs);
  const present = Object.keys(results).filter((name) => trace.has(name));
  for (const name of present) assert.deepEqual(valuesOf(trace.get(name)).map(Math.round), results[name], name);
  return present;
}

async function rebuilt(model) {
  const { default: build } = await import(`data:text/javascript,${encodeURIComponent(model.toSource("js"))}`);
  return load(build(relay, model.constants), { params: model.params });
}

const branch = (op) => onnxGraph({ nodes: [node(op, ["x"], ["inner"])], outputs: ["inner"] });

const nested = () =>
  load(
    onnxModel({
      inputs: { x: [2], choice: flag, rounds: { dtype: "int64", shape: [] } },
      functions: [
        { name: "Twice", inputs: ["a"], outputs: ["sum"], nodes: [node("Add", ["a", "a"], ["sum"], { name: "add" })] },
      ],
      nodes: [
        node("If", ["choice"], ["picked"], { name: "pick", then_branch: branch("Neg"), else_branch: branch("Abs") }),
        node("Loop", ["rounds", "", "picked"], ["grown"], {
          name: "/block/loop",
          body: onnxGraph({
            inputs: { round: { dtype: "int64", shape: [] }, going: flag, carried: [2] },
            nodes: [node("Twice", ["carried"], ["doubled"], { name: "double", domain: "local" })],
            outputs: ["going", "doubled"],
          }),
        }),
        node("Split", ["grown"], ["left", "right"], { name: "split", num_outputs: 2 }),
        node("Identity", ["right"], ["y"], { name: "last" }),
      ],
      outputs: ["left", "y"],
    }),
  );

describe("model.layers", () => {
  test("are the nodes of the ONNX file, with the Relay nodes that each became", async () => {
    const model = await loadFile(modelPath("conv-relu-pool.onnx"));
    assert.deepEqual(model.layers[0], {
      name: "/0/Conv",
      op: "Conv",
      inputs: ["input", "0.weight", "0.bias"],
      outputs: ["/0/Conv_output_0"],
      nodes: ["%0", "%1"],
      scope: "0",
      parent: null,
      result: "%1",
    });
    assert.deepEqual(namesOf(model), ["/0/Conv", "/1/Relu", "/2/MaxPool"]);
    assert.deepEqual(
      model.nodes.slice(0, 2).map(({ layer, label, aliases }) => [layer, label, aliases]),
      [
        ["/0/Conv", "%0", []],
        ["/0/Conv", "/0/Conv", ["/0/Conv_output_0", "/0/Conv"]],
      ],
    );
    assert.deepEqual(
      ["%0", "/0/Conv_output_0", "input"].map((name) => model.describe(name)),
      ["/0/Conv (Conv)", "/0/Conv (Conv)", "input"],
    );
    assert.deepEqual([model.layerOf(0), model.layerOf("input")], [model.layers[0], null]);
  });

  test("are the lines of Relay text, whatever their spans", async () => {
    const model = await program({ x: [2] }, ["%0 = exp(%x) /* span=both:0:0 */", "add(%0, 1f) /* span=both:0:0 */"]);
    assert.deepEqual(model.layers, [
      { name: "%0", op: "exp", inputs: ["x"], outputs: ["%0"], nodes: ["%0"], scope: null, parent: null, result: "%0" },
      {
        name: "output",
        op: "add",
        inputs: ["%0"],
        outputs: ["output"],
        nodes: ["output"],
        scope: null,
        parent: null,
        result: "output",
      },
    ]);
  });

  test("take their first output's name where theirs is missing or means something else", async () => {
    const nodes = [
      node("Neg", ["x"], ["a"]),
      node("Abs", ["a"], ["b"], { name: "twice" }),
      node("Add", ["b", "b"], ["c"], { name: "twice" }),
      node("Neg", ["c"], ["d"], { name: "a" }),
      node("Add", ["d", "x"], ["e"], { name: "%0" }),
      node("Abs", ["e"], ["f"], { name: "f" }),
    ];
    const model = await load(onnxModel({ inputs: { x: [1] }, nodes, outputs: ["f"] }));
    assert.deepEqual(namesOf(model), ["a", "b", "twice", "d", "e", "f"]);
    assert.deepEqual(read(await model.run({ x: [3] }), namesOf(model)), [[-3], [3], [6], [-6], [-3], [3]]);
  });

  test("include those that become no node, or that nothing uses", async () => {
    const nodes = [
      node("Identity", ["x"], ["same"], { name: "copy" }),
      node("Shape", ["same"], ["extents"], { name: "shape" }),
      node("Neg", ["same"], ["idle"], { name: "unused" }),
      node("Reshape", ["same", "extents"], ["y"], { name: "reshape" }),
    ];
    const model = await load(onnxModel({ inputs: { x: [2] }, nodes, outputs: ["y"] }));
    assert.deepEqual(namesOf(model), ["copy", "shape", "unused", "reshape"]);
    assert.deepEqual([model.layers[0].nodes, model.layers[0].result], [[], "x"]);
    const values = read(await model.run({ x }), namesOf(model));
    assert.deepEqual(
      values.map((list) => list.map(Number)),
      [x, [2], [-1, 2], x],
    );
  });

  test("inside branches, loops and functions follow the layer that holds them", async () => {
    const model = await nested();
    assert.deepEqual(
      model.layers.map(({ name, op, parent, scope }) => [name, op, parent, scope]),
      [
        ["pick", "If", null, null],
        ["inner#1", "Neg", "pick", null],
        ["inner#2", "Abs", "pick", null],
        ["/block/loop", "Loop", null, "block"],
        ["double", "Twice", "/block/loop", "block"],
        ["double/add", "Add", "double", "block"],
        ["split", "Split", null, null],
        ["last", "Identity", null, null],
      ],
    );
    assert.deepEqual(
      model.nodes.filter(({ layer }) => layer === null).map(({ name }) => name),
      ["output"],
    );
    const trace = await model.run({ x, choice: true, rounds: 3 });
    assert.deepEqual(read(trace, ["pick", "inner#1", "/block/loop", "double", "last"]), [
      [-1, 2],
      [-1, 2],
      [-8, 16],
      [-8, 16],
      [16],
    ]);
    assert.deepEqual(trace.get("split").map(valuesOf), [[-8], [16]]);
    assert.equal(trace.has("inner#2"), false);
  });

  test("have the module path that the exporter wrote", async () => {
    const listed = { "pkg.torch.onnx.name_scopes": "['', 'layer1', 'layer1.0', 'layer1.0.relu', 'relu_1']" };
    const names = [
      "/layer1/layer1.0/conv1/Conv",
      "/encoder/layer.0/output/Add",
      "/Add",
      "model/dense/MatMul",
      "node_relu",
    ];
    const nodes = names.map((name, i) =>
      node("Neg", [`t${i}`], [`t${i + 1}`], { name, metadata: i === 4 ? listed : {} }),
    );
    const model = await load(onnxModel({ inputs: { t0: [1] }, nodes, outputs: ["t5"] }));
    assert.deepEqual(
      model.layers.map(({ scope }) => scope),
      ["layer1.0.conv1", "encoder.layer.0.output", null, "model/dense", "layer1.0.relu"],
    );
  });
});

describe("a layer's name", () => {
  test("selects its result, after the bias, wherever a name is taken", async () => {
    const model = await network();
    assert.deepEqual(await checkResults(model), ["conv", "norm", "end"]);
    assert.deepEqual(valuesOf((await model.run({ x }, { until: "conv" })).outputs[0]), results.conv);
    assert.deepEqual((await model.run({ x }, { keep: /^conv$/ })).names, ["%1", "output"]);
    assert.deepEqual(valuesOf((await model.run({}, { set: { conv: [13, 13] } })).outputs[0]), [0, 0]);
    assert.deepEqual(valuesOf((await model.withOutputs("conv").run({ x })).outputs[1]), results.conv);
  });

  test("stays with its value through every pass, and through text", async () => {
    const stages = (await network()).pipeline();
    for (const { pass, model } of stages) {
      const present = await checkResults(model);
      assert.deepEqual(present.slice(-2), ["norm", "end"], pass);
      assert.deepEqual(
        model.nodes.filter(({ layer }) => layer === null),
        [],
        pass,
      );
      assert.deepEqual(
        await checkResults(await load(model.toText(), { params: model.params }).catch(() => load(model.toText()))),
        present,
        pass,
      );
    }
    const folded = stages.at(-1).model;
    assert.equal(folded.layerOf("conv").result, null);
    assert.throws(() => folded.typeOf("conv"), /conv \(Conv\) has no result in this program/);
    assert.match(
      stages[0].model.fateOf("end", folded).message,
      /^end \(Abs\) was fused into the kernel of conv \(Conv\)$/,
    );
  });

  test("stays through a slice, which has only the layers in it", async () => {
    const model = await network();
    const tail = model.slice({ from: "conv" });
    assert.deepEqual(namesOf(tail), ["norm", "end"]);
    assert.deepEqual(await checkResults(tail, { conv: results.conv }), ["conv", "norm", "end"]);
    assert.deepEqual(await checkResults(model.slice({ to: "%0" })), []);
  });

  test("cuts a fused model at the end of a kernel", async () => {
    const fused = (await network()).apply("FuseOps");
    assert.deepEqual(valuesOf((await fused.slice({ to: "conv" }).run({ x })).outputs[0]), results.conv);
    assert.deepEqual(await checkResults(fused.slice({ from: "conv" }), { conv: results.conv }), [
      "conv",
      "norm",
      "end",
    ]);
  });

  test("selects the result of an If or a Loop that reads values from outside, in cuts and in text", async () => {
    const model = await load(
      onnxModel({
        inputs: { raw: [2], choice: flag, rounds: { dtype: "int64", shape: [] } },
        nodes: [
          node("Relu", ["raw"], ["x"]),
          node("If", ["choice"], ["picked"], { name: "pick", then_branch: branch("Neg"), else_branch: branch("Abs") }),
          node("Loop", ["rounds", "", "picked"], ["grown", "steps"], {
            name: "loop",
            body: onnxGraph({
              inputs: { round: { dtype: "int64", shape: [] }, going: flag, carried: [2] },
              nodes: [node("Add", ["carried", "carried"], ["doubled"])],
              outputs: ["going", "doubled", "carried"],
            }),
          }),
        ],
        outputs: ["grown", "steps"],
      }),
    );
    const inputs = { raw: [3, 5], choice: true, rounds: 2 };
    const looped = [
      [-12, -20],
      [-3, -5, -6, -10],
    ];
    const head = await model.slice({ to: "pick" }).run({ raw: [3, 5], choice: true });
    assert.deepEqual(head.outputs.map(valuesOf), [[-3, -5]]);
    const tail = await model.slice({ from: "pick" }).run({ pick: [-3, -5], rounds: 2 });
    assert.deepEqual(read(tail, ["picked", "grown", "steps"]), [[-3, -5], ...looped]);
    assert.deepEqual(
      model.slice({ from: "loop" }).inputs.map(({ name }) => name),
      ["loop"],
    );
    assert.deepEqual((await model.withOutputs(["pick"]).run(inputs)).outputs.map(valuesOf), [...looped, [-3, -5]]);
    assert.deepEqual((await (await load(model.toText())).run(inputs)).get("loop").map(valuesOf), looped);
  });

  test("stays through JavaScript source, and is a span in Python", async () => {
    const withoutNodes = (model) =>
      model.layers.map(({ nodes, result, ...layer }) => ({ ...layer, nodes: nodes.length }));
    for (const model of [await network(), await nested()]) {
      const copy = await rebuilt(model);
      assert.deepEqual(withoutNodes(copy), withoutNodes(model));
      assert.deepEqual(
        copy.outputs.map(({ name }) => name),
        model.outputs.map(({ name }) => name),
      );
    }
    assert.deepEqual(await checkResults(await rebuilt(await network())), ["conv", "norm", "end"]);
    assert.match((await network()).toSource("python"), /bias_add_1 = layer\("conv", relay\.nn\.bias_add\(/);
  });

  test("leads the errors of loading and running", async () => {
    const model = (nodes, inputs = { x: [2], z: [3] }) => load(onnxModel({ inputs, nodes, outputs: ["y"] }));
    const sum = [node("Add", ["x", "z"], ["y"], { name: "sum" })];
    await assert.rejects(model(sum), { message: /^sum \(Add\): / });
    const open = await model(sum, { x: ["n"], z: ["m"] });
    await assert.rejects(open.run({ x: floatsOf(2), z: floatsOf(3) }), { message: /^sum \(Add\): / });
    const odd = await model([
      node("Neg", ["x"], ["a"], { name: "neg" }),
      node("Odd", ["a"], ["y"], { name: "odd", domain: "acme" }),
    ]);
    assert.match(odd.warnings[0], /: odd \(Odd\) of acme opset 1$/);
    await assert.rejects(odd.run({ x }), { message: /^the run needs odd \(Odd\), .*\(at neg\), or give odd a value/ });
    const trace = await (await network()).run({ x }, { keep: [] });
    assert.throws(() => trace.get("conv"), { message: /^conv \(Conv\) was not kept/ });
    assert.throws(() => trace.get("nothing like it"), { message: /the model has conv, norm, end$/ });
  });
});

const floatsOf = (length) => ({ dtype: "float32", shape: [length], data: new Float32Array(length) });

test("trace.has tells whether get can give it", async () => {
  const model = await nested();
  const names = [
    ...model.nodes.flatMap(({ name, aliases }) => [name, ...aliases]),
    "x",
    "split.1",
    "split.2",
    "pick.0",
    "absent",
    0,
    999,
    -1,
  ];
  for (const options of [{}, { keep: [] }, { keep: "split", memory: 0 }, { until: "pick" }]) {
    const trace = await model.run({ x, choice: false, rounds: 2 }, options);
    const gives = (name) => {
      try {
        return trace.get(name) !== undefined;
      } catch {
        return false;
      }
    };
    const answers = names.map((name) => [name, trace.has(name)]);
    assert.deepEqual(
      answers,
      names.map((name) => [name, gives(name)]),
    );
  }
});

describe("a layer that only passes a value on", () => {
  const nodes = [
    node("Relu", ["x"], ["a"], { name: "relu" }),
    node("Identity", ["a"], ["b"], { name: "first" }),
    node("Identity", ["b"], ["c"], { name: "second" }),
    node("Neg", ["c"], ["y"], { name: "negate" }),
  ];
  const open = (more, outputs) => load(onnxModel({ inputs: { x: [2] }, nodes: [...nodes, ...more], outputs }));
  const x = [1, 2];

  test("can be replaced while nothing else reads its input", async () => {
    const model = await open([], ["y"]);
    for (const name of ["first", "b", "second", "c"])
      assert.deepEqual(read(await model.run({}, { set: { [name]: [3, 4] } }), ["y"]), [[-3, -4]]);
  });

  test("cannot be replaced where that would change another reader of its input", async () => {
    const model = await open([node("Abs", ["b"], ["z"], { name: "other" })], ["y", "z"]);
    const refusal = { code: "argument", message: /only passes on b, .* changing other too/ };
    for (const name of ["second", "c"]) {
      await assert.rejects(model.run({ x }, { set: { [name]: [3, 4] } }), refusal);
      assert.throws(() => model.slice({ from: name }), refusal);
    }
    assert.deepEqual(read(await model.run({}, { set: { first: [-3, 4] } }), ["y", "z"]), [
      [3, -4],
      [3, 4],
    ]);
    const exposed = await open([], ["y", "a"]);
    await assert.rejects(exposed.run({ x }, { set: { b: [3, 4] } }), /changing the model's result too/);
  });

  test("shows as a difference if it changed the value on the other side", async () => {
    const trace = await (await open([], ["y"])).run({ x });
    const floats = (...data) => ({ dtype: "float32", shape: [2], data: Float32Array.from(data) });
    const { first, rows } = await compare(trace, { c: floats(2, 0), a: floats(1, 2) });
    assert.equal(first, "relu");
    assert.match(rows[0].note, /c should equal its a/);
  });
});
