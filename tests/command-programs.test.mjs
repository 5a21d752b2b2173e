// `relayscope show`, `slice`, `source`, `passes` and `lower`. What they write is run, and must give TVM's or PyTorch's values.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { decodeLink, load, loadFile, readTensor, relay, SceneRunner } from "relayscope";
import { fails, jsonOf, net, succeeds } from "./support/command.mjs";
import { assertTensorClose, expectedTensors, modelPath, readTensorFile, scratchFolder } from "./support/files.mjs";

const onnx = modelPath("conv-relu-pool.onnx");
const boundNet = net.slice(0, 3);
const input = await readTensor(readFileSync(modelPath("net-input.npy")));
const tvm = await expectedTensors("net-tensors");

describe("show", () => {
  test("prints ONNX as Relay, and lists its nodes by their ONNX names", () => {
    assert.match(succeeds(["show", onnx]).stdout, /%2 = nn\.relu\(%1\) \/\* ty=Tensor\[\(1, 4, 32, 32\), float32\]/);
    const { stdout } = succeeds(["show", onnx, "--nodes"]);
    assert.match(stdout, /^input {2}input: float32\[1, 3, 32, 32\]\n/);
    assert.match(stdout, /^%2 +nn\.relu +float32\[1, 4, 32, 32\] +%1 +\/1\/Relu +\/1\/Relu_output_0$/m);
  });

  test("saves a stage with its constants, and says when it leaves them out", async (context) => {
    const out = join(scratchFolder(context), "fused.relay");
    succeeds(["show", ...boundNet, "--opt-level", "3", "--out", out]);
    assert.match(readFileSync(out, "utf8"), /Primitive=1/);
    assertTensorClose((await (await loadFile(out)).run({ input })).outputs[0], tvm.output);
    assert.match(succeeds(["show", ...boundNet, "--stage", "BindParams"]).stderr, /constants are left out/);
  });

  test("--shape pins an open dimension", () => {
    const text = "def @main(%x: Tensor[(?, 3), float32]) { exp(%x) }";
    assert.deepEqual(jsonOf(["show", "-", "--shape", "x=5,3"], { input: text }).outputs[0].shape, [5, 3]);
  });
});

describe("slice", () => {
  test("writes a part and its parameters", async (context) => {
    const cwd = scratchFolder(context);
    succeeds(["slice", ...boundNet, "--from", "%4", "--to", "%8", "--out", "a.relay", "--out-params", "a.npz"], {
      cwd,
    });
    const part = await loadFile(join(cwd, "a.relay"), { params: join(cwd, "a.npz") });
    assert.deepEqual([part.inputs.length, Object.keys(part.params).length], [1, 2]);
    assertTensorClose((await part.run({ [part.inputs[0].name]: tvm["%4"] })).outputs[0], tvm["%8"]);
  });

  test("exposes a node by its ONNX name", () => {
    const { outputs } = jsonOf(["slice", onnx, "--expose", "/1/Relu"]);
    assert.deepEqual(
      outputs.map(({ shape }) => shape.join()),
      ["1,4,16,16", "1,4,32,32"],
    );
  });

  test("writes neither file if one cannot be written", (context) => {
    const cwd = scratchFolder(context);
    fails(["slice", onnx, "--to", "%1", "--out", "a.relay", "--out-params", "a.csv"], /must end in/, { cwd });
    fails(["slice", onnx, "--to", "%1", "--out", "a.npz", "--out-params", "./a.npz"], /written twice/, { cwd });
    assert.deepEqual(readdirSync(cwd), []);
  });
});

describe("source", () => {
  test("writes a module that builds the model from the saved constants", async (context) => {
    const cwd = scratchFolder(context);
    succeeds(["source", ...boundNet, "--stage", "FoldConstant", "--out", "a.mjs", "--out-constants", "a.npz"], { cwd });
    const { default: build } = await import(pathToFileURL(join(cwd, "a.mjs")));
    const model = await load(build(relay, Object.values(await readTensorFile(join(cwd, "a.npz")))));
    assertTensorClose((await model.run({ input })).outputs[0], tvm.output);
  });

  test("writes Python for a file that ends in .py", (context) => {
    const { text, language } = jsonOf(["source", onnx, "--out", "a.py"], { cwd: scratchFolder(context) });
    assert.deepEqual([language, /^def build\(constants/m.test(text)], ["python", true]);
  });
});

describe("passes", () => {
  const repeated = { input: "def @main(%x: Tensor[(2), float32]) {\n%0 = exp(%x);\n%1 = exp(%x);\nmaximum(%0, %1)\n}" };
  const changes = (...args) =>
    jsonOf(["passes", "-", ...args], repeated)
      .stages.filter((stage) => stage.changed)
      .map(({ label }) => label);

  test("the level, --disable and --apply choose the passes", () => {
    assert.deepEqual(changes(), ["EliminateCommonSubexpr", "FuseOps"]);
    assert.deepEqual(changes("--opt-level", "2"), ["FuseOps"]);
    assert.deepEqual(changes("--disable", "FuseOps"), ["EliminateCommonSubexpr"]);
    assert.deepEqual(changes("--apply", "FoldConstant", "--apply", "FuseOps,max_depth=1"), ["FuseOps"]);
  });

  test("--diff shows what a stage changed, and --node what became of a node", () => {
    const args = ["passes", "-", "--stage", "EliminateCommonSubexpr", "--diff", "--node", "%1"];
    const { stdout } = succeeds(args, repeated);
    assert.deepEqual(stdout.match(/^- .*/gm), ["-  %1 = exp(%x);", "-  maximum(%0, %1)"]);
    assert.match(stdout, /^\+ {2}maximum\(%0, %0\)$/m);
    assert.match(stdout, /^After EliminateCommonSubexpr: %1 .*%0/m);
  });

  test("--check runs the stages on the source's generated values", () => {
    const checked = jsonOf(["passes", net[0], "--fill", "0", "--check"]).stages.filter(({ changed }) => changed);
    assert.ok(checked.length >= 3);
    for (const { label, check } of checked) assert.equal(check.first, null, label);
  });

  test("without a model, they are listed", () => {
    assert.match(succeeds(["passes"]).stdout, /^FuseOps +0 +Groups .*\[max_depth=256\]$/m);
  });

  test("a stage runs, also as loops, and a link carries it", async () => {
    const { outputs, nodes } = jsonOf(["run", ...net, "--stage", "FuseOps", "--kernels", "loops"]);
    assert.ok(nodes.some(({ op }) => op === "call"));
    assertTensorClose({ data: outputs[0].head }, { data: tvm.output.data });
    const scene = await decodeLink(
      jsonOf(["link", ...net, "--stage", "FoldConstant:2", "--disable", "SimplifyExpr"]).url,
    );
    assert.deepEqual(scene.stage, { optLevel: 3, disable: ["SimplifyExpr"], pass: "FoldConstant", occurrence: 2 });
    assertTensorClose((await new SceneRunner().run(scene)).trace.outputs[0], tvm.output);
  });
});

describe("lower", () => {
  const headings = (...args) => succeeds(["lower", onnx, ...args]).stdout.match(/^# fused.*/gm);

  test("--node finds the fused kernel of an ONNX node", () => {
    const kernel = "# fused_nn_conv2d_add_nn_relu (/0/Conv, /1/Relu)";
    assert.deepEqual(headings("--opt-level", "3", "--node", "/1/Relu"), [`${kernel}: TE`, `${kernel}: TIR, scheduled`]);
  });

  test("--te, --tir and --step choose the forms", () => {
    assert.deepEqual(headings("--node", "%2", "--te"), ["# fused_nn_relu (%2): TE"]);
    assert.deepEqual(headings("--node", "%2", "--tir", "--step", "plain"), ["# fused_nn_relu (%2): TIR, plain"]);
  });
});

describe("mistakes", () => {
  const mistakes = {
    "an unknown stage": [["show", onnx, "--stage", "Fuse"], /no stage Fuse; it has source, .*FoldConstant:2/],
    "an unknown level": [["passes", onnx, "--opt-level", "4"], /takes 0, 1, 2, 3, not "4"/],
    "an unknown pass": [["passes", onnx, "--disable", "Fuse"], /no pass "Fuse"/],
    "two orders of passes": [["show", onnx, "--apply", "FuseOps", "--opt-level", "1"], /cannot go with it/],
    "a slice without ends": [["slice", onnx], /--from, --to or --expose is missing/],
    "an unknown node": [["lower", onnx, "--node", "/1/Rellu"], /\/1\/Relu/],
  };
  for (const [name, [args, message]] of Object.entries(mistakes)) test(name, () => void fails(args, message));
});
