// The ONNX files that the inspector saves, in real Chromium. onnxruntime runs them.
import assert from "node:assert/strict";
import { init, readTensor, writeTensor, writeTensors } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { downloadBy } from "./support/chromium.mjs";
import { assertTensorClose } from "./support/files.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import {
  annotation,
  click,
  fileOf,
  output,
  pageTests,
  paste,
  pickFiles,
  settled,
  tensorHeading,
} from "./support/page.mjs";
import { floats, programText } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";
import { unzip } from "./support/zip.mjs";

await init();
const pageTest = pageTests();

const text = programText({ x: [1, 2], w: [2, 2], b: [2] }, [
  "%0 = nn.dense(%x, %w, units=2)",
  "%1 = nn.bias_add(%0, %b)",
  "negative(%1)",
]);
const [x, w] = [floats([1, 2], [1, 2]), floats([2, 2], [1, 2, 3, 4])];
const dialog = (page) => page.getByRole("dialog", { name: "Save as ONNX" });

const npz = (record) => writeTensors(record, "npz");

async function open(page, values = { "w.npz": npz({ w }), "x.npy": writeTensor(x) }) {
  const files = { "net.relay": text, ...values };
  await pickFiles(
    page,
    Object.entries(files).map(([name, bytes]) => fileOf(name, bytes)),
  );
  await page.getByText("Ran 3 nodes").waitFor();
}

async function resultOf(page, name, inputs) {
  const bytes = await downloadBy(page.getByRole("button", { name: `Download ${name}` }));
  return Object.values((await runInOnnxruntime(bytes, [inputs]))[0])[0];
}

pageTest("a model is saved with its weights, and what a file gave its input stays out of it", async (page) => {
  await open(page, { "w.npz": npz({ w }), "inputs.npz": npz({ x }) });
  const shown = floats([1, 2], await output(page));
  await click(page, "Save as ONNX…");
  await dialog(page).getByText("1 weight had no value: b. The file holds the values that were generated").waitFor();
  await assertAccessible(page);
  assertTensorClose(await resultOf(page, "model.onnx", { x }), shown);

  await page.getByLabel("Include the generated weights").uncheck();
  await dialog(page).getByText("x, b", { exact: true }).waitFor();
  const inputs = { x: floats([1, 2], [1, 0]), b: floats([2], [10, 20]) };
  assert.deepEqual(await resultOf(page, "model.onnx", inputs), floats([1, 2], [-11, -23]));
});

pageTest("an ONNX model keeps its inputs and its initializers, whatever files give them values", async (page) => {
  const model = onnxModel({
    inputs: { x: [1, 2], shift: [1, 2] },
    weights: { w: { shape: [2, 2], data: [0, 0, 0, 0] }, gain: { shape: [1], data: [0] } },
    nodes: [
      onnxNode("Add", ["x", "shift"], ["a"]),
      onnxNode("MatMul", ["a", "w"], ["b"]),
      onnxNode("Mul", ["b", "gain"], ["y"]),
    ],
    outputs: ["y"],
  });
  await pickFiles(page, [
    fileOf("net.onnx", model),
    fileOf("values.safetensors", writeTensors({ x, shift: x, w }, "safetensors")),
    fileOf("gain.npy", writeTensor(floats([1], [10]))),
  ]);
  await page.getByText("Ran 3 layers").waitFor();
  await click(page, "Save as ONNX…");
  assert.equal(await dialog(page).getByRole("definition").first().textContent(), "x, shift");
  assert.deepEqual(await resultOf(page, "net.onnx", { x, shift: floats([1, 2], [0, -1]) }), floats([1, 2], [40, 60]));
});

async function saveFused(page) {
  await click(page, "Passes");
  await page.getByRole("button", { name: /^FuseOps/ }).click();
  await settled(page);
  await click(page, "Save as ONNX…");
}

pageTest("a stage is saved as its pass leaves it", async (page) => {
  await open(page);
  const shown = floats([1, 2], await output(page));
  await saveFused(page);
  assertTensorClose(await resultOf(page, "model-FuseOps.onnx", { x }), shown);
});

pageTest("a stop is the saved model's output, and an input that lies among the weights is told apart", async (page) => {
  await open(page, { "all.npz": npz({ w, x }) });
  await annotation(page, "%0").click();
  await tensorHeading(page, "%0").waitFor();
  await click(page, "Run to here");
  await click(page, "Save as ONNX…");
  await dialog(page).getByText("It ends at %0.").waitFor();
  assert.deepEqual(await resultOf(page, "model-cut.onnx", { x }), floats([1, 2], [5, 11]));
  await page.keyboard.press("Escape");
  await saveFused(page);
  await dialog(page).getByText("The passes took x for a weight").waitFor();
});

pageTest("an operator that cannot be written is named", async (page) => {
  await paste(page, programText({ x: [1, 4, 6] }, ["vision.get_valid_counts(%x, 0.5f)"]));
  await page.getByText("Ran 1 node ").waitFor();
  await click(page, "Save as ONNX…");
  await dialog(page).getByRole("alert").filter({ hasText: "vision.get_valid_counts" }).waitFor();
});

pageTest("a reproducer is saved as a zipped folder in the layout of ONNX's tests", async (page) => {
  await open(page);
  await annotation(page, "%0").click();
  await tensorHeading(page, "%0").waitFor();
  await click(page, "Profile");
  await click(page, "Cut a reproducer…");
  const files = unzip(await downloadBy(page.getByRole("button", { name: "ONNX test folder" })));
  const file = (path) => files.get(`reproducer/${path}`);
  const data = (name) => readTensor(file(`test_data_set_0/${name}.pb`));
  assert.match(new TextDecoder().decode(file("reproduce.py")), /import onnxruntime/);
  const [result] = await runInOnnxruntime(file("model.onnx"), [{ x: await data("input_0") }]);
  const expected = floats([1, 2], [5, 11]);
  assert.deepEqual([...Object.values(result), await data("output_0")], [expected, expected]);
});
