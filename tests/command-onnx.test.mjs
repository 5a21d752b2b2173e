// The command writes ONNX, which onnxruntime-web runs.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readTensor } from "relayscope";
import { fails, jsonOf, net, succeeds } from "./support/command.mjs";
import { assertTensorClose, expectedTensors, externalModel, modelPath, scratchFolder } from "./support/files.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { opsOf } from "./support/written-onnx.mjs";

const weighted = net.slice(0, 3);
const outputOf = async (path, inputs, options) =>
  Object.values((await runInOnnxruntime(readFileSync(path), [inputs], options))[0])[0];

test("show and slice convert Relay, in one file or with external data", async (context) => {
  const cwd = scratchFolder(context);
  const input = await readTensor(readFileSync(modelPath("net-input.npy")));
  const expected = await expectedTensors("net-tensors");
  assert.equal(succeeds(["show", ...weighted, "--out", "net.onnx"], { cwd }).stdout, "");
  assertTensorClose(await outputOf(join(cwd, "net.onnx"), { input }), expected.output);

  symlinkSync("head.onnx", join(cwd, "link.onnx"));
  const { stderr } = succeeds(["slice", ...weighted, "--to", "%8", "--out", "link.onnx", "--external-data"], { cwd });
  assert.match(stderr, /with its weights in head\.onnx\.data/);
  const externalData = { "head.onnx.data": readFileSync(join(cwd, "head.onnx.data")) };
  assertTensorClose(await outputOf(join(cwd, "head.onnx"), { input }, { externalData }), expected["%8"]);
});

test("a file without the model's weights says so", (context) => {
  const { stderr } = succeeds(["show", net[0], "--out", "bare.onnx"], { cwd: scratchFolder(context) });
  assert.match(stderr, /are inputs of the file.*--params/s);
});

test("what cannot be written is named, and no file is left", (context) => {
  const cwd = scratchFolder(context);
  writeFileSync(
    join(cwd, "odd.relay"),
    "def @main(%x: Tensor[(2), float32]) { %0 = vendor.mystery(%x); negative(%0) }",
  );
  fails(["show", "odd.relay", "--out", "odd.onnx"], /cannot be written as ONNX.*vendor\.mystery.*%0/, { cwd });
  fails(["show", ...weighted, "--external-data"], /needs an --out that ends in \.onnx/, { cwd });
  fails(["show", ...weighted, "--out", "net.ort"], /one of ONNX's other formats/, { cwd });
  fails(["reproduce", ...net, "--node", "%0", "--format", "onnx"], /needs an --out that names a folder/, { cwd });
  assert.deepEqual(readdirSync(cwd), ["odd.relay"]);
});

test("the external data that was read is not replaced", (context) => {
  const cwd = scratchFolder(context);
  copyFileSync(externalModel, join(cwd, "renamed.onnx"));
  copyFileSync(`${externalModel}.data`, join(cwd, "external.onnx.data"));
  fails(["show", "renamed.onnx", "--out", "renamed.onnx"], /also an input/, { cwd });
  succeeds(["show", ...weighted, "--out", "net.onnx", "--external-data"], { cwd });
  copyFileSync(join(cwd, "net.onnx"), join(cwd, "copy.onnx"));
  fails(["slice", "copy.onnx", "--to", "output", "--out", "net.onnx", "--external-data"], /also an input/, { cwd });
});

test("a reproducer is a folder of ONNX's tests, or one file that holds its inputs", async (context) => {
  const cwd = scratchFolder(context);
  const expected = await expectedTensors("net-tensors");
  const cut = ["reproduce", ...net, "--node", "%8", "--from", "%4"];
  const { files } = jsonOf([...cut, "--out", "bug", "--format", "onnx"], { cwd });
  assert.deepEqual(files, ["model.onnx", "test_data_set_0/input_0.pb", "test_data_set_0/output_0.pb", "reproduce.py"]);
  const read = (name) => readTensor(readFileSync(join(cwd, "bug/test_data_set_0", name)));
  assertTensorClose(await read("output_0.pb"), expected["%8"]);
  assertTensorClose(await outputOf(join(cwd, "bug/model.onnx"), { v4: await read("input_0.pb") }), expected["%8"]);
  succeeds(["compare", "bug/model.onnx", "bug/test_data_set_0"], { cwd });

  succeeds([...cut, "--out", "bug.onnx"], { cwd });
  assertTensorClose(await outputOf(join(cwd, "bug.onnx"), {}), expected["%8"]);
  succeeds(["reproduce", modelPath("conv-relu-pool.onnx"), "--fill", "0", "--node", "/1/Relu", "--out", "relu.onnx"], {
    cwd,
  });
  assert.deepEqual(opsOf(readFileSync(join(cwd, "relu.onnx"))), ["Relu"]);
});
