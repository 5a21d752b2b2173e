// Runs the scripts in examples/ and compares their tensors with NumPy's and TVM's.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { assertTensorClose, expectedTensors, readTensorFile, root, scratchFolder } from "./support/files.mjs";
import { outputOf } from "./support/processes.mjs";

async function importExample(context, name) {
  const log = context.mock.method(console, "log", () => {});
  const exported = await import(`../examples/${name}.mjs`);
  return { ...exported, printed: log.mock.calls.map((call) => call.arguments[0]) };
}

test("save-tensors writes exactly %0 to %9", async (context) => {
  const out = join(scratchFolder(context), "head.npz");
  outputOf(process.execPath, [join(root, "examples/save-tensors.mjs"), out]);
  const [saved, expected] = [await readTensorFile(out), await expectedTensors("mobilenet-head")];
  assert.deepEqual(Object.keys(saved), ["%0", "%1", "%2", "%3", "%4", "%5", "%6", "%7", "%8", "%9"]);
  for (const name of Object.keys(saved)) assertTensorClose(saved[name], expected[name], name);
});

test("split-model runs each half alone", async (context) => {
  const { middle, scores, printed } = await importExample(context, "split-model");
  const expected = await expectedTensors("tf-scoped");
  assertTensorClose(middle, expected.middle);
  assertTensorClose(scores, expected.output);
  assert.deepEqual(printed, [
    "Rcnn_ctcV3/expand_conv1/add_1/add:0 is %5, on line 121",
    "The first half ran %0 %1 %2 %3 %4 %5",
    "The second half ran %6 %7 %8 %9 output",
  ]);
});

test("bind-params undoes the printer's renaming, and refuses a blob from relay.build", async (context) => {
  const { scores, printed } = await importExample(context, "bind-params");
  assertTensorClose(scores, (await expectedTensors("net-tensors")).output);
  assert.equal(printed[0], "Still unbound: input");
  assert.match(printed[2], /^Refused: .*relay\.build/s);
});

test("inspect-onnx prints a PyTorch network as Relay, and reads every tensor by its ONNX name", async (context) => {
  const { trace, printed } = await importExample(context, "inspect-onnx");
  const expected = Object.entries(await expectedTensors("conv-relu-pool"));
  assert.equal(expected.length, 3);
  for (const [name, tensor] of expected) assertTensorClose(trace.get(name), tensor, name);
  assert.ok(printed[0].includes("nn.conv2d(%input, %v0.weight, padding=[1, 1, 1, 1], channels=4, kernel_size=[3, 3])"));
  assert.ok(printed.some((line) => /^%2 nn\.relu \[1,4,32,32\] from 0\.000 .*\/1\/Relu_output_0/.test(line)));
});

test("extra-output gives the inner add as well, and computes it once", async (context) => {
  const { exposed, scores, sum, printed } = await importExample(context, "extra-output");
  const expected = await expectedTensors("tf-scoped");
  assertTensorClose(scores, expected.output);
  assertTensorClose(sum, expected.middle);
  assert.deepEqual(
    exposed.nodes.filter(({ op }) => op === "add").map(({ name }) => name),
    ["%5"],
  );
  assert.deepEqual(exposed.warnings, []);
  assert.deepEqual(printed, ["Outputs: %10, %5", "%5 (add) has the shape 1 x 8 x 16 x 8"]);
});

test("build-lenet binds the imported model's blob, and gets its answers", async (context) => {
  const { built, scores, importedScores, printed } = await importExample(context, "build-lenet");
  assert.deepEqual(
    built.inputs.map(({ name }) => name),
    ["digit"],
  );
  assertTensorClose(scores, (await expectedTensors("lenet")).scores);
  assert.deepEqual(scores, importedScores);
  assert.deepEqual(printed, ["The built model reads 7, and the imported one 7"]);
});

test("edit-source runs LeNet with another pooling layer", async (context) => {
  const { trace, printed } = await importExample(context, "edit-source");
  const expected = await expectedTensors("lenet");
  assertTensorClose(trace.get("%17"), expected.edited_sums);
  assert.throws(() => assertTensorClose(trace.get("%17"), expected.sums));
  assert.equal(printed[1], "%3 is now nn.max_pool2d");
});
