// The inspector runs on the values that its user meant, and saves the ones on show, in Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { init, readTensor, readTensors, writeTensor, writeTensors } from "relayscope";
import { figureTests, numbers } from "./support/figures.mjs";
import { assertTensorClose, readTensorFile, root } from "./support/files.mjs";
import { annotated, download, fileOf, pageTests, paste, pickFiles, settled, tensorHeading } from "./support/page.mjs";
import { floats, programText, typeText, valuesOf } from "./support/programs.mjs";
import { reopen, storeVersion1 } from "./support/workspaces.mjs";

const test = pageTests();
await init({ threads: 1 });

const fixture = (name) => join(root, "tests/fixtures", name);
const vector = (...values) => floats([values.length], values);
const button = (page, name) => page.getByRole("button", { name, exact: true });
const row = (page, name) =>
  page.getByRole("table", { name: "Parameters" }).getByRole("row", { name: new RegExp(`^${name} `) });
const refusal = (page, text) => page.getByRole("dialog").getByRole("alert").filter({ hasText: text }).waitFor();
const affine =
  "def @main(%x: Tensor[(2), float32],\n  %w: Tensor[(2), float32],\n  %b: Tensor[(2), float32]) {\n  %0 = multiply(%x, %w);\n  add(%0, %b)\n}";

async function type(page, name, text) {
  await page.getByLabel(`Set ${name}`, { exact: true }).click();
  await page.getByLabel("Numbers").fill(text);
  await button(page, "Use").click();
}

async function give(page, name, text) {
  await type(page, name, text);
  await row(page, name)
    .getByText(/^given/)
    .waitFor();
  await settled(page);
}

async function select(page, name) {
  await page.locator(`.annotation[data-name="${name}"]`).click();
  await tensorHeading(page, name).waitFor();
}

/** The name of the file that a button saves, and what `read` makes of it. */
async function saved(page, label, read = async (bytes) => valuesOf(await readTensor(bytes))) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, label).click()]);
  return [file.suggestedFilename(), await read(readFileSync(await file.path()))];
}

test("a file that is refused leaves typed numbers, an earlier file or a mapping as they were", async (page) => {
  await paste(page, affine);
  await give(page, "x", "1 2");
  await page.getByLabel("Set w").click();
  await page.getByLabel("A .npy file").setInputFiles(fileOf("any.npy", writeTensor(vector(2, 3))));
  await row(page, "w").getByText("any.npy").waitFor();
  await pickFiles(page, fileOf("other.npz", writeTensors({ bias: vector(10, 20) }, "npz")));
  await page.getByLabel("Bind bias to").selectOption("b");
  await annotated(page, "output", "2", "12 … 26");

  const faults = [
    ["x", writeTensor(vector(1, 2, 3)), /any\.npy is not used, and x stays as it was.*\(3\)/],
    ["w", writeTensor(vector(5, 5)).slice(0, -2), /w stays as it was/],
    ["b", writeTensor({ dtype: "float64", shape: [2], data: [1, 1e300] }), /b stays as it was.*float32/],
  ];
  for (const [name, bytes, reason] of faults) {
    await page.getByLabel(`Set ${name}`).click();
    await page.getByLabel("A .npy file").setInputFiles(fileOf("any.npy", bytes));
    await refusal(page, reason);
    await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
    assert.deepEqual(await download(page, "output"), vector(12, 26));
  }
});

test("Replace… keeps its edit when a file is refused, and says what it assumed", async (page) => {
  await paste(page, affine);
  await give(page, "b", "0");
  await select(page, "%0");
  const replace = async (file) => {
    await button(page, "Replace…").click();
    await page.getByLabel("From a .npy file or table").setInputFiles(file);
  };
  await replace(fileOf("wide.npy", writeTensor({ dtype: "float64", shape: [2], data: [7, 8] })));
  await page.getByText("wide.npy: converted from float64 to float32").waitFor();
  await replace(fileOf("long.npy", writeTensor(vector(1, 2, 3))));
  await page.getByText("The file holds float32 (3), but %0 is float32 (2).").waitFor();
  assert.deepEqual(await download(page, "output"), vector(7, 8));
});

test("Download gives the original, the difference or the real values on show", async (page) => {
  await paste(page, programText({ x: [2] }, ["%0 = negative(%x)", 'qnn.quantize(%0, 0.25f, 3, out_dtype="int8")']));
  await give(page, "x", "[1, 2]");
  await select(page, "output");
  assert.deepEqual(await saved(page, "Download"), ["output.npy", [-1, -5]]);
  await button(page, "Real values").click();
  assert.deepEqual(await saved(page, "Download"), ["output-real.npy", [-1, -2]]);
  const both = async (bytes) => {
    const tensors = await readTensors(bytes);
    return [tensors["%0"], tensors.output].flatMap(valuesOf);
  };
  assert.deepEqual(await saved(page, "Download all as stored", both), ["tensors.npz", [-1, -2, -1, -5]]);

  await select(page, "%0");
  await button(page, "Replace…").click();
  await page.getByLabel("Every element").fill("5");
  await button(page, "Fill").click();
  await button(page, "Original").click();
  assert.deepEqual(await saved(page, "Download"), ["0-original.npy", [-1, -2]]);
  assert.deepEqual(await saved(page, "Download all originals", both), ["tensors-original.npz", [-1, -2, -1, -5]]);
  await button(page, "Difference").click();
  assert.deepEqual(await saved(page, "Download"), ["0-difference.npy", [6, 7]]);
  assert.deepEqual(await saved(page, "Download all differences", both), ["tensors-difference.npz", [6, 7, 24, 28]]);
  await button(page, "Edited").click();
  assert.deepEqual(await saved(page, "Download"), ["0.npy", [5, 5]]);
});

test("Download gives the field and the step on show", async (page) => {
  const count =
    "def @count(%n: int32) -> int32 {\n  if (greater(%n, 0)) {\n    %1 = (%n, multiply(%n, 10));\n    @count(subtract(%1.0, 1))\n  } else {\n    %n\n  }\n}";
  await paste(page, `${count}\ndef @main() {\n  @count(4)\n}`);
  await select(page, "%1");
  await page.getByRole("spinbutton", { name: "Step" }).fill("1");
  await page.locator(".tensor-panel").getByLabel("Field").selectOption("1");
  assert.deepEqual(await saved(page, "Download"), ["1.1-step1.npy", [30]]);
});

test("typed brackets give open axes their extents, and ragged ones are refused", async (page) => {
  await paste(page, programText({ x: ["?", "?"] }, ["transpose(%x)"]));
  await give(page, "x", "[[1, 2], [3, 4]]");
  assert.deepEqual(await download(page, "output"), floats([2, 2], [1, 3, 2, 4]));
  await type(page, "x", "[[1, 2, 3], [4]]");
  await refusal(page, "rows differ in length");
  await page
    .getByLabel("Numbers")
    .fill("tensor([[1., 2., 3.],\n        [4., 5., 6.]], device='cuda:0', grad_fn=<MulBackward0>)");
  await button(page, "Use").click();
  await annotated(page, "output", "3×2", "1 … 6");
  assert.deepEqual(await download(page, "output"), floats([3, 2], [1, 4, 2, 5, 3, 6]));
});

test("token ids alone give onnxruntime's result, and their companions are marked", async (page) => {
  await pickFiles(page, fixture("tokens/decoder.onnx"));
  await give(page, "input_ids", "tensor([[1, 5, 2],\n        [7, 3, 9]])");
  await row(page, "attention_mask").getByText("ones, to go with input_ids").waitFor();
  await page.getByText("4 implied").waitFor();
  const [, tensors] = await saved(page, "Download all", readTensors);
  const { hidden } = await readTensorFile(fixture("tokens/first.npz"));
  assertTensorClose(tensors.hidden, hidden);
});

test("token ids in a file of another name can be bound by hand", async (page) => {
  const model = programText({ input_ids: [1, 2], attention_mask: [1, 2] }, ["multiply(%input_ids, %attention_mask)"]);
  await pickFiles(page, [fileOf("model.relay", model), fileOf("ids.npy", writeTensor(floats([1, 2], [5, 6])))]);
  await page.getByLabel("Bind ids to").selectOption("input_ids");
  await row(page, "attention_mask").getByText("ones").waitFor();
  assert.deepEqual(await download(page, "output"), floats([1, 2], [5, 6]));
});

test("a link of the first release reproduces, until its token ids are set again", async (page) => {
  await page.goto(page.url().split("#")[0] + readFileSync(fixture("links/version1-typed-ids.txt"), "utf8").trim());
  await page.getByText("Reproduced").waitFor();
  await row(page, "attention_mask").getByText("generated").waitFor();
  await give(page, "input_ids", "[[1, 1, 1, 1]]");
  assert.deepEqual(valuesOf(await download(page, "output")), [1n, 2n, 3n, 4n]);
});

test("work saved by the first release keeps its generated mask, until other ids are dropped on it", async (page) => {
  const model = programText({ input_ids: [1, 2], attention_mask: [1, 2] }, ["multiply(%input_ids, %attention_mask)"]);
  const scene = { model, files: [], rename: {}, seed: 0, until: [], edits: [], view: {} };
  const inputs = { input_ids: { dtype: "float32", shape: [1, 2], data: { float32: [3, 4] } } };
  await storeVersion1(page, { scene: { ...scene, inputs } });
  await page.reload();
  await reopen(page, "Your saved work");
  await row(page, "attention_mask").getByText("generated").waitFor();
  await pickFiles(page, fileOf("input_ids.txt", "tensor([[5., 6.]])\n"));
  await row(page, "attention_mask").getByText("ones").waitFor();
  assert.deepEqual(await download(page, "output"), floats([1, 2], [5, 6]));
});

test("of weights with one wrong shape the others bind, and that one is named and not generated", async (page) => {
  await paste(page, affine);
  await give(page, "x", "1 2");
  await pickFiles(page, fileOf("weights.npz", writeTensors({ w: vector(2, 3), b: vector(1, 2, 3) }, "npz")));
  await row(page, "w").getByText("weights.npz").waitFor();
  await row(page, "b").getByText("no value").waitFor();
  assert.match(await page.getByRole("alert").textContent(), /b has no value.*weights\.npz.*\(2\).*\(3\).*generate it/);
  await annotated(page, "output", "2", "not run");
  assert.deepEqual(await download(page, "%0"), vector(2, 6));

  await button(page, "Generate b").click();
  await row(page, "b").getByText("generated").waitFor();
  await page.getByText("Ran 2 nodes").waitFor();
  await page.getByLabel("Remove b from the seed").click();
  await row(page, "b").getByText("no value").waitFor();
  await give(page, "b", "10 20");
  assert.deepEqual(await download(page, "output"), vector(12, 26));
});

figureTests()("a figure's token ids bring their companions", async ({ page, embed }) => {
  const ids = typeText(["?", "?"], "int32");
  const text = programText({ input_ids: ids, input_mask: ids, position_ids: ids }, [
    "add(multiply(%input_ids, %input_mask), %position_ids)",
  ]);
  await embed(`<relay-scope loading="eager" inputs='{"input_ids": [[10, 20], [30, 40]]}'>${text}</relay-scope>`);
  assert.deepEqual(await numbers(page.locator("relay-scope")), [10, 21, 30, 41]);
});
