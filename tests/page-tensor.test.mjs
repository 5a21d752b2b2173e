// The inspector's tensor panel, used as a person would in Chromium.

import assert from "node:assert/strict";
import { init, readTensor, readTensors, writeTensor } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { downloadBy } from "./support/chromium.mjs";
import { pageTests, paste, settled, tensorHeading } from "./support/page.mjs";
import { floats } from "./support/programs.mjs";

const test = pageTests();
await init({ threads: 1 });

const panel = (page) => page.locator(".tensor-panel");
const button = (page, name) => panel(page).getByRole("button", { name, exact: true });
const shows = (page, text) => panel(page).getByText(text, { exact: true }).first().waitFor();
const reads = (page, text) => panel(page).getByRole("status").filter({ hasText: text }).waitFor();

async function go(page, ...names) {
  for (const name of names) {
    await panel(page).locator("header").getByRole("button", { name, exact: true }).click();
    await tensorHeading(page, name).waitFor();
  }
}

const main = (...lines) => `def @main() {\n  ${lines.join(";\n  ")}\n}`;

/** Pasting leaves the cursor at the end, which selects the result. */
async function open(page, text) {
  await paste(page, text);
  await settled(page);
  await tensorHeading(page, "output").waitFor();
}

/** Two channels of 3 by 3, holding 0 to 17, each summed over windows of 2 by 2. */
const convolution = (...more) =>
  main(
    '%10 = arange(0f, 18f, 1f, dtype="float32")',
    "%11 = reshape(%10, newshape=[1, 2, 3, 3])",
    '%12 = ones(shape=[2, 1, 2, 2], dtype="float32")',
    "%13 = nn.conv2d(%11, %12, groups=2, channels=2)",
    ...more,
  );

/** The colour that is drawn at a share of the way across and down the map. */
const colourAt = (map, across, down) =>
  map
    .locator("canvas")
    .first()
    .evaluate(
      (canvas, [x, y]) => [...canvas.getContext("2d").getImageData(x * canvas.height, y * canvas.height, 1, 1).data],
      [across, down],
    );

test("pointing at an element of a convolution, or moving to it by key, shows its sum", async (page) => {
  await open(page, convolution("negative(%13)"));
  await go(page, "%13");
  await button(page, "Heatmap").click();
  const map = panel(page).getByRole("application");
  await map.hover({ position: { x: 5, y: 5 } });
  await reads(page, "[0, 0, 0, 0] = 8");
  await shows(page, "Sum of 4 products = 8");
  await panel(page).getByRole("img", { name: "%11, with 4 of its elements highlighted" }).waitFor();
  await map.click({ position: { x: 5, y: 5 } });
  for (const key of ["ArrowRight", "PageDown"]) await page.keyboard.press(key);
  await shows(page, "Sum of 4 products = 48");
  const terms = await panel(page).getByRole("table", { name: "Terms" }).getByRole("rowheader").allTextContents();
  assert.deepEqual(terms, ["[0, 1, 1, 2]", "[0, 1, 1, 1]", "[0, 1, 0, 2]", "[0, 1, 0, 1]"]);

  // The place and the mode outlast a change of the program.
  await open(page, convolution("negative(%13)").replace("0f, 18f", "1f, 19f"));
  await go(page, "%13");
  await reads(page, "[0, 1, 0, 1] = 52");
  await button(page, "Table").click();
  await panel(page).getByRole("row", { name: "1 60 64" }).waitFor();
  await panel(page).getByLabel("Layout").selectOption("NHWC");
  await panel(page).getByRole("row", { name: "0 16 28" }).waitFor();
});

test("a channel is zeroed and a tensor replaced, and the change is seen downstream and saved", async (page) => {
  const download = (name) => downloadBy(button(page, name));
  await open(page, convolution("negative(%13)"));
  await go(page, "%13", "%11");
  await button(page, "Zero channel 0").click();
  await reads(page, "[0, 0, 1, 1] = 0");
  await go(page, "%13");
  await button(page, "Original").click();
  await reads(page, "[0, 0, 1, 1] = 24");
  await button(page, "Difference").click();
  await reads(page, "[0, 0, 1, 1] = -24");
  await button(page, "Edited").click();
  assert.deepEqual(await readTensor(await download("Download")), floats([1, 2, 2, 2], [0, 0, 0, 0, 44, 48, 56, 60]));

  await button(page, "Replace…").click();
  const pick = (tensor) =>
    panel(page)
      .getByLabel("From a .npy file")
      .setInputFiles({ name: "a.npy", mimeType: "", buffer: Buffer.from(writeTensor(tensor)) });
  await pick(floats([2], [1, 2]));
  await shows(page, "The file holds float32 (2), but %13 is float32 (1, 2, 2, 2).");
  await pick(floats([1, 2, 2, 2], [1, 2, 3, 4, 5, 6, 7, 8]));
  await reads(page, "[0, 0, 1, 1] = 4");
  await panel(page).getByRole("region", { name: "How this element was made" }).waitFor({ state: "detached" });
  await button(page, "Replace…").click();
  await panel(page).getByLabel("Every element").fill("2.5");
  await button(page, "Fill").click();
  await reads(page, "[0, 0, 1, 1] = 2.5");
  assert.deepEqual([...(await readTensors(await download("Download all"))).output.data], Array(8).fill(-2.5));

  await button(page, "Run to here").click();
  await settled(page);
  await go(page, "output");
  await shows(page, "This run has no value for it.");
});

test("fields, scalars, empty tensors, NaNs and quantised values each show as they should", async (page) => {
  const lines = [
    '%10 = arange(-1f, 3f, 1f, dtype="float32")',
    "%11 = reshape(%10, newshape=[2, 2])",
    "%12 = log(%11)",
    '%13 = qnn.quantize(%11, 0.25f, 3, out_dtype="int8")',
    '%14 = zeros(shape=[0, 3], dtype="float32")',
    "(9007199254740993i64, %14, %12, %13)",
  ];
  await open(page, main(...lines));
  await reads(page, "9007199254740993");
  await panel(page).getByLabel("Field").selectOption("1");
  await shows(page, "This tensor has no elements.");
  await go(page, "%12");
  await reads(page, "[0, 0] = NaN");
  const map = panel(page).getByRole("application");
  assert.deepEqual(await colourAt(map, 0.1, 0.1), [255, 0, 200, 255]);
  assert.deepEqual(await colourAt(map, 0.6, 0.1), [0, 150, 255, 255]);
  await go(page, "%11", "%13");
  await reads(page, "(-1 − 3) × 0.25 = -1");
  await button(page, "Real values").click();
  await button(page, "Table").click();
  await panel(page).getByRole("row", { name: "1 1 2" }).waitFor();
});

test("a loop's values are seen step by step", async (page) => {
  const text = `def @count(%n: int32) -> int32 {
  %10 = greater(%n, 0);
  if (%10) {
    %11 = subtract(%n, 1);
    @count(%11)
  } else {
    %n
  }
}
def @main() {
  @count(4)
}`;
  await open(page, text);
  await page.locator('.annotation[data-name="%11"]').click();
  await tensorHeading(page, "%11").waitFor();
  await panel(page).getByRole("spinbutton", { name: "Step" }).fill("0");
  await reads(page, "3");
  await panel(page).getByRole("slider", { name: "Step" }).press("ArrowRight");
  await reads(page, "2");
});

test("a million values are reached by a table that holds only those in view, and by zooming", async (page) => {
  await open(page, main('%10 = arange(0, 1000000, 1, dtype="int32")', "reshape(%10, newshape=[1000, 1000])"));
  await button(page, "Table").click();
  await panel(page).getByRole("button", { name: "999999" }).click();
  await panel(page).getByRole("cell", { name: "999999" }).waitFor();
  assert.ok((await panel(page).getByRole("cell").count()) < 200);

  await button(page, "Heatmap").click();
  for (let i = 0; i < 6; i++) await button(page, "Zoom into the tensor").click();
  const map = panel(page).getByRole("application");
  // Cells are now 22 pixels wide, and the last is still in the corner.
  await map.hover({
    position: await map.evaluate((frame) => ({ x: frame.clientWidth - 33, y: frame.clientHeight - 55 })),
  });
  await reads(page, "[997, 998] = 997998");
});

test("the example's classes are ranked, and no mode has a serious fault of accessibility", async (page) => {
  await go(page, "%3");
  await shows(page, "Maps");
  await panel(page).getByText("Sum of 4 inputs ÷ 4").waitFor();
  await assertAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await button(page, "Table").click();
  await assertAccessible(page);
  await button(page, "Maps").click();
  await page.locator('.annotation[data-name="output"]').click();
  const best = panel(page).getByRole("list", { name: "Top classes" }).getByRole("listitem").first();
  assert.match(await best.textContent(), /^3 (9\d|100)\.\d%$/);
  await assertAccessible(page);
});
