// An ONNX model in the inspector and the element: its own layers first, and the Relay nodes behind a switch.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { decodeLink, encodeLink, loadFile, readTensor, readTensors, writeTensors } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { downloadBy, eventually } from "./support/chromium.mjs";
import { figureTests } from "./support/figures.mjs";
import { assertTensorClose, expectedTensors, modelPath } from "./support/files.mjs";
import { annotation, click, pageTests, pickFiles, settled, tensorHeading } from "./support/page.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";
import { sceneFile } from "./support/scenes.mjs";

const pageTest = pageTests();
const figureTest = figureTests();

const path = modelPath("conv-relu-pool.onnx");
const tensorOf = (valueAt) => ({
  dtype: "float32",
  shape: [1, 3, 32, 32],
  data: Float32Array.from({ length: 3 * 32 * 32 }, (_, i) => valueAt(i)),
});
// The input for which onnxruntime's output is recorded.
const input = tensorOf((i) => (i % 17) / 4 - 2);
const trace = await (await loadFile(path)).run({ input });
const [beforeBias, afterBias] = ["%0", "%1"].map((name) => trace.get(name));

async function open(page, parts = {}) {
  const scene = { model: await sceneFile("net.onnx", readFileSync(path)), inputs: { input }, ...parts };
  const link = await encodeLink(scene, { base: page.url().split("#")[0] });
  await page.goto("about:blank");
  await page.goto(link);
  await page.getByText(/^Ran \d+ (layer|node)/).waitFor();
  await settled(page);
}

const button = (page, name) => page.getByRole("button", { name, exact: true });
const graph = (page) => page.getByRole("application", { name: "Data flow" });
const box = (page, name) => graph(page).locator(`[data-name="${name}"]`);
const nodeSwitch = (page) => page.getByRole("checkbox", { name: "Relay nodes" });
const shown = async (page) => readTensor(await downloadBy(button(page, "Download")));

/** The source pane is the model as Relay, and so is the one place for its numbers. */
async function assertNoNumbers(page) {
  const parts = page.locator(".toolbar, .source-bar, .source-changes, .notices, .pane-graph, .pane-tensor, .drawer");
  assert.doesNotMatch((await parts.allTextContents()).join("\n"), /(?<!\d)%\d|nn\./);
}

pageTest("a layer goes by its own name and operator, and selects its result after the bias", async (page) => {
  await open(page);
  await page.getByText("Ran 3 layers").waitFor();
  await tensorHeading(page, "/2/MaxPool").waitFor();
  assertTensorClose(await shown(page), (await expectedTensors("conv-relu-pool")).output);

  for (const query of ["conv", "/0/Conv_output_0"]) {
    await box(page, "input").click();
    await page.getByLabel("Find a layer").fill(query);
    await page.keyboard.press("Enter");
    await tensorHeading(page, "/0/Conv").waitFor();
  }
  assert.equal(await page.locator(".tensor-operator").textContent(), "Conv");
  const from = await page.getByRole("group", { name: "From" }).getByRole("button").allTextContents();
  assert.deepEqual(from, ["input", "0.weight", "0.bias"]);
  assert.deepEqual(await shown(page), afterBias);
  await page.getByRole("heading", { name: /^Sum of 27 products = .* before the rest of the layer/ }).waitFor();
  await assertNoNumbers(page);
  await assertAccessible(page);

  // The line of the convolution alone stands for its layer too.
  await box(page, "/1/Relu").click();
  await annotation(page, "%0").click();
  await tensorHeading(page, "/0/Conv").waitFor();

  const all = await readTensors(await downloadBy(button(page, "Download all")));
  assert.deepEqual(Object.keys(all), ["input", "/0/Conv_output_0", "/1/Relu_output_0", "output"]);
  assert.deepEqual(all["/0/Conv_output_0"], afterBias);
});

pageTest("the switch shows the nodes, and edits, stops and links hold in both", async (page) => {
  assert.equal(await nodeSwitch(page).count(), 0, "Relay text has no switch");
  await open(page);
  await box(page, "/0/Conv").click();
  await click(page, "Zero channel 0");
  await page.getByText("/0/Conv zeroed at 0 on axis 1").waitFor();
  await settled(page);
  await click(page, "Run to here");
  await page.getByText("Stopped at /0/Conv").waitFor();
  await settled(page);
  assert.deepEqual((await shown(page)).data, afterBias.data.slice().fill(0, 0, 32 * 32));
  await assertNoNumbers(page);
  await page.getByTitle("Undo: Ran to /0/Conv").waitFor();

  await click(page, "Share");
  await page.getByRole("button", { name: "Copy link", disabled: false }).waitFor();
  const link = await page.getByRole("textbox", { name: "Link", exact: true }).inputValue();
  assert.deepEqual((await decodeLink(link)).until, ["%1"]);
  await page.goto("about:blank");
  await page.goto(link);
  await tensorHeading(page, "/0/Conv").waitFor();

  await nodeSwitch(page).check();
  await tensorHeading(page, "%1").waitFor();
  await page.getByText("%1 zeroed at 0 on axis 1").waitFor();
  await box(page, "%0").click();
  await tensorHeading(page, "%0").waitFor();
  await page.locator(".tensor-title").getByText("in /0/Conv (Conv)").waitFor();
  assert.deepEqual(await shown(page), beforeBias);
  await nodeSwitch(page).uncheck();
  await tensorHeading(page, "/0/Conv").waitFor();
});

pageTest("a link that selects a node by its number opens on that very node", async (page) => {
  for (const [selection, expected] of [
    ["%0", beforeBias],
    ["%1", afterBias],
  ]) {
    await open(page, { selection });
    await tensorHeading(page, selection).waitFor();
    assert.deepEqual(await shown(page), expected);
    await box(page, "input").click();
    await tensorHeading(page, "input").waitFor();
    assert.ok(await nodeSwitch(page).isChecked());
  }
});

const drawer = (page) => page.locator(".drawer");
const rowNames = (page) => drawer(page).getByRole("rowheader").allTextContents();

pageTest("the health report and the profile go by layer, and by node with the switch", async (page) => {
  await open(page, { inputs: { input: tensorOf(() => 3e38) }, view: { drawer: "health" } });
  await drawer(page)
    .getByText(/\/0\/Conv \(Conv\)/)
    .first()
    .waitFor();
  await drawer(page)
    .getByRole("button", { name: /^Go to the first/ })
    .click();
  await tensorHeading(page, "/0/Conv").waitFor();
  await assertNoNumbers(page);
  await click(page, "Cut a reproducer…");
  await eventually(async () => assert.match(await page.getByLabel("Its text").inputValue(), /conv2d.*bias_add/s));
  await page.keyboard.press("Escape");

  await click(page, "Profile");
  await click(page, "Graph order");
  await eventually(async () => assert.deepEqual(await rowNames(page), ["/0/Conv", "/1/Relu", "/2/MaxPool"]));
  await drawer(page).locator("[aria-current=true]", { hasText: "/0/Conv" }).waitFor();
  await assertNoNumbers(page);
  await nodeSwitch(page).check();
  await eventually(async () => assert.deepEqual(await rowNames(page), ["%0", "%1", "%2", "output"]));
  await click(page, "Health");
  await drawer(page)
    .getByText(/^%0.* in nn\.conv2d of input/)
    .first()
    .waitFor();
});

pageTest("a comparison goes by layer, and by node with the switch", async (page) => {
  const tensors = trace.toRecord(["/0/Conv_output_0", "/1/Relu_output_0"]);
  tensors["/1/Relu_output_0"].data[5] += 1;
  const reference = { files: [await sceneFile("theirs.npz", writeTensors(tensors, "npz"))], rename: {} };
  await open(page, { reference, view: { drawer: "compare" } });
  await drawer(page)
    .getByText(/First difference at \/1\/Relu \(Relu\)/)
    .waitFor();
  await click(page, "Go to the first difference");
  await tensorHeading(page, "/1/Relu").waitFor();
  await drawer(page).getByRole("status", { name: "Index" }).getByText("[0, 0, 0, 5]").waitFor();
  assert.deepEqual(await rowNames(page), ["/1/Relu", "/0/Conv"]);
  await assertNoNumbers(page);
  await nodeSwitch(page).check();
  await drawer(page)
    .getByText(/First difference at %2 \(nn\.relu\)/)
    .waitFor();
  await drawer(page).locator("[aria-current=true]", { hasText: "%2" }).waitFor();
});

pageTest("an error names the layer, and the layers before it can still be run", async (page) => {
  const bytes = onnxModel({
    inputs: { x: [2] },
    outputs: ["z"],
    nodes: [
      onnxNode("Neg", ["x"], ["y"], { name: "flip" }),
      onnxNode("Unheard", ["y"], ["z"], { name: "odd", domain: "local" }),
    ],
  });
  await pickFiles(page, { name: "odd.onnx", mimeType: "application/octet-stream", buffer: bytes });
  await page
    .getByRole("alert")
    .getByText(/odd \(.*Unheard\)/)
    .waitFor();
  await box(page, "flip").click();
  await tensorHeading(page, "flip").waitFor();
  await assertNoNumbers(page);
  await click(page, "Run to here");
  await page.getByText("Ran 1 layer ").waitFor();
});

figureTest(
  "a figure tells its host of layers, and another that follows it stays on layers",
  async ({ page, embed }) => {
    const figureOf = (more) =>
      `<relay-scope src="conv-relu-pool.onnx" views="graph tensor" loading="eager" ${more}></relay-scope>`;
    await embed(`${figureOf("")}${figureOf("")}${figureOf('selection="%0"')}<script>
    const [first, second] = document.querySelectorAll("relay-scope");
    first.addEventListener("relay-select", ({ detail }) => (window.heard = detail, second.selection = detail.name));
  </script>`);
    const [first, second, third] = await page.locator("relay-scope").all();
    await box(first, "/0/Conv").click();
    await tensorHeading(second, "/0/Conv").waitFor();
    const { name, node } = await page.evaluate("heard");
    assert.deepEqual(
      [name, node.name, node.op, node.layer, node.layerOp],
      ["/0/Conv", "%1", "nn.bias_add", "/0/Conv", "Conv"],
    );
    assert.equal(await second.evaluate((element) => element.selection), "/0/Conv");
    await tensorHeading(third, "%0").waitFor();
    assert.equal(await page.getByRole("alert").count(), 0);
  },
);
