// The Precision tab, in real Chromium.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PNG } from "@jimp/pngjs";
import { init, writeTensor } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { filesOnDisk } from "./support/arrivals.mjs";
import { importBundled } from "./support/bundle.mjs";
import { assertFitsWidth, downloadBy, eventually } from "./support/chromium.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { click, dropFiles, fileOf, pageTests, paste, pickFiles, settled, tensorHeading } from "./support/page.mjs";
import { noise } from "./support/precision.mjs";
import { floats, programText } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const { rangeScale } = await importBundled("web/precision/scale.ts");
await init();
const pageTest = pageTests();

/** The square of 300 x passes float16's 65504 for any x from 0.86 up, and the root brings it back. */
const overflowing = (shape) =>
  onnxModel({
    inputs: { x: shape },
    weights: { gain: { shape: [1], data: [300] } },
    nodes: [
      onnxNode("Mul", ["x", "gain"], ["a"], { name: "scale" }),
      onnxNode("Mul", ["a", "a"], ["b"], { name: "square" }),
      onnxNode("Sqrt", ["b"], ["c"], { name: "root" }),
      onnxNode("Neg", ["c"], ["y"], { name: "flip" }),
    ],
    outputs: ["y"],
  });
const x = floats([4], [0.5, 1, 2, 4]);

const tab = (page) => page.getByRole("region", { name: "Precision" });
const says = (page, text) => tab(page).getByText(text).first().waitFor();
const switchOf = (page, name) => page.getByRole("switch", { name: `Keep ${name} in float32` });
const list = (page) => page.getByRole("textbox", { name: "Layers to leave in float32" });
const lists = (page, ...names) =>
  eventually(async () => assert.deepEqual((await list(page).inputValue()).match(/\w+/g) ?? [], names));
const rowOf = (page, name) => tab(page).getByRole("row", { name: new RegExp(`^${name}`) });
const errorIn = (page, name) => rowOf(page, name).getByRole("cell").first();

async function openTab(page, ...files) {
  await pickFiles(page, files);
  await page.getByText("Ran 4 layers").waitFor();
  await settled(page);
  await click(page, "Precision");
}

test("the axis takes in float16's limits, and is not stretched by bfloat16's or by a mask", () => {
  const half = rangeScale([0.01, 3], [6e-8, 65504]);
  const heights = [6e-8, 0.01, 3, 65504].map(half.heightOf);
  assert.ok(heights.every((height, i) => height > (heights[i - 1] ?? 0) && height < 1));
  const wide = rangeScale([0.01, 3], [9e-41, 3e38]);
  assert.deepEqual([wide.heightOf(9e-41), wide.heightOf(3e38)], [0, 1]);
  assert.ok(wide.heightOf(3) - wide.heightOf(0.01) > 0.5);
  assert.ok(rangeScale([0.01, 3e38], []).ticks.every(({ label }) => Number(label) <= 1e13));
});

pageTest("an overflow is ranked first and mended, and each switch is measured again", async (page) => {
  await openTab(page, fileOf("net.onnx", overflowing([4])), fileOf("x.npy", writeTensor(x)));
  await click(page, "Analyse");
  await lists(page, "square", "root");
  assert.equal(await tab(page).getByText("generated").count(), 0);
  assert.equal(await tab(page).getByRole("rowheader").first().textContent(), "square");
  assert.match(await rowOf(page, "square").textContent(), /75%.*22500 … 1440000/);
  assert.equal(await errorIn(page, "Before").textContent(), "∞");
  assert.ok(Number.parseFloat(await errorIn(page, "After").textContent()) < 0.1);
  await tab(page).getByRole("img", { name: "Overflow in 1 layer" }).waitFor();
  await says(page, "Accumulators are float32");

  await tab(page).getByRole("button", { name: "square", exact: true }).click();
  await tensorHeading(page, "square").waitFor();
  await page.getByRole("application", { name: "Data flow" }).locator('[data-name="root"]').click();
  await rowOf(page, "root").and(page.locator("[aria-current=true]")).waitFor();

  const mixed = await downloadBy(page.getByRole("button", { name: "Download the model" }));
  const [{ y }] = await runInOnnxruntime(mixed, [{ x }]);
  assert.deepEqual([...y.data], [-150, -300, -600, -1200]);
  await assertAccessible(page);

  await switchOf(page, "root").press("Space");
  await lists(page, "square");
  await says(page, "It does not meet the tolerance.");
  assert.equal(await errorIn(page, "After").textContent(), "∞");
  assert.equal(await tab(page).getByRole("status").getAttribute("data-differs"), "true");
  await page.emulateMedia({ colorScheme: "dark" });
  await assertFitsWidth(page, 360);
  await assertAccessible(page);
  await click(page, "Return to the layers that were found");
  await lists(page, "square", "root");
});

pageTest("where a few layers fall short, one click keeps enough to meet the tolerance", async (page) => {
  const depths = Array.from({ length: 10 }, (_, i) => i);
  const model = onnxModel({
    inputs: { t0: [4, 64] },
    weights: Object.fromEntries(depths.map((i) => [`w${i}`, noise([64, 64], i, 0.25)])),
    nodes: depths.map((i) => onnxNode("MatMul", [`t${i}`, `w${i}`], [`t${i + 1}`])),
    outputs: ["t10"],
  });
  await pickFiles(page, fileOf("deep.onnx", model));
  await page.getByText("Ran 10 layers").waitFor();
  for (const name of ["Precision", "int8", "Analyse"]) await click(page, name);
  await says(page, "It does not meet the tolerance.");
  await page.getByRole("button", { name: /^Meet the tolerance/ }).click();
  await tab(page).getByRole("status").filter({ hasText: "within the tolerance" }).waitFor();
});

pageTest("a result goes with its target, tolerance, inputs and model", async (page, context) => {
  await openTab(page, fileOf("net.onnx", overflowing([4])));
  await says(page, "1 input is generated: x.");
  const path = filesOnDisk(context, {
    "a.npy": writeTensor(floats([4], [0.1, 0.2, 0.3, 0.4])),
    "b.npy": writeTensor(x),
  });
  await tab(page)
    .getByLabel("Files…")
    .setInputFiles(fileOf("short.npy", writeTensor(floats([3], [1, 2, 3]))));
  await says(page, "short.npy");
  await click(page, "Analyse");
  await tab(page).getByRole("alert").filter({ hasText: "short.npy: x is" }).waitFor();
  await dropFiles(page, [path("a.npy"), path("b.npy")], ".precision");
  await says(page, "2 files");
  await click(page, "Analyse");
  await rowOf(page, "Before ∞ 1 of 2").waitFor();
  assert.equal(await tab(page).getByText("generated").count(), 0);

  const isGone = () => list(page).waitFor({ state: "detached" });
  await click(page, "bfloat16");
  await isGone();
  await click(page, "float16");
  await lists(page, "square", "root");
  await tab(page).getByLabel("Tolerance").fill("7");
  await page.keyboard.press("Enter");
  await isGone();
  await click(page, "Analyse");
  await says(page, "Inputs over 7%");
  await click(page, "Remove 2 files");
  await isGone();
  await click(page, "Analyse");
  await list(page).waitFor();
  await says(page, "1 input is generated: x.");
  await click(page, "Run to here");
  await says(page, "The model or its values have changed since the last analysis.");
  await isGone();
});

pageTest("a folder of images is prepared as the menus say, and a converted model is studied", async (page, context) => {
  const grey = (level) =>
    PNG.sync.write({ width: 2, height: 2, data: Buffer.alloc(16, Uint8Array.of(level, level, level, 255)) });
  const path = filesOnDisk(context, { "photos/dim.png": grey(51), "photos/bright.png": grey(102) });
  await openTab(page, fileOf("net.onnx", overflowing([1, 3, 2, 2])));
  await tab(page).getByLabel("Folder…").setInputFiles(path("photos"));
  await click(page, "Analyse");
  await rowOf(page, "scale.* 60 … 120 Mul").waitFor();
  await lists(page);
  const converted = await downloadBy(page.getByRole("button", { name: "Download the model" }));

  await tab(page).getByLabel("Normalisation").selectOption("0 to 255");
  await click(page, "Converted model");
  await tab(page).getByLabel("Choose the model…").setInputFiles(fileOf("notes.txt", "nothing"));
  await says(page, "notes.txt is not a model.");
  await tab(page).getByLabel("Choose the model…").setInputFiles(fileOf("half.onnx", converted));
  await click(page, "Analyse");
  await rowOf(page, "scale.* 15300 … 30600 Mul").waitFor();
  await lists(page, "square", "root");
});

pageTest("a long analysis shows its progress, leaves the page alive, and can be cancelled", async (page) => {
  const nodes = Array.from({ length: 400 }, (_, i) => onnxNode("Sin", [`t${i}`], [`t${i + 1}`]));
  await pickFiles(page, fileOf("long.onnx", onnxModel({ inputs: { t0: [128, 256] }, nodes, outputs: ["t400"] })));
  await page.getByText("Ran 400 layers").waitFor();
  await click(page, "Precision");
  await click(page, "Analyse");
  await tab(page)
    .getByRole("status")
    .filter({ hasText: /^Analysing: / })
    .waitFor();
  await page.locator('.annotation[data-name="%1"]').click();
  await tensorHeading(page, "t2").waitFor();
  await tab(page).getByRole("button", { name: "Cancel" }).click();
  await says(page, "It was cancelled.");

  await click(page, "Close long.onnx");
  await page.getByText("Ran 19 nodes").waitFor();
  await paste(page, programText({ x: [1, 2], w: [2, 2] }, ["%0 = nn.dense(%x, %w, units=2)", "exp(%0)"]));
  await page.getByText("Ran 2 nodes").waitFor();
  await click(page, "Precision");
  await says(page, "1 weight is generated: w.");
  await click(page, "Analyse");
  await switchOf(page, "%0").check();
  await says(page, "With 1 layer in float32");
  await says(page, "1 weight is generated: w.");
});
