// The inspector's examples and layout for every reader: axe-core in both themes, and a narrow screen.
import assert from "node:assert/strict";
import { assertAccessible } from "./support/access.mjs";
import { pageTests, paste, settled, tensorHeading } from "./support/page.mjs";

const pageTest = pageTests();

async function checkSettled(page) {
  await settled(page);
  await assertAccessible(page);
}

for (const colorScheme of ["light", "dark"]) {
  pageTest(`axe-core finds nothing serious in the ${colorScheme} theme`, async (page) => {
    await page.emulateMedia({ colorScheme });
    await tensorHeading(page, "%2").waitFor();
    await checkSettled(page);
    await paste(page, "def @main(%x: Tensor[(2, 2), float32]) {\n  nn.rleu(%x)\n}");
    await page.getByRole("alert").waitFor();
    await checkSettled(page);
    await page.getByLabel("Examples").selectOption("A NaN to hunt");
    await page.getByText("Ran 12 nodes").waitFor();
    await checkSettled(page);
    await page.getByLabel("Set image").click();
    await checkSettled(page);
  });
}

pageTest("every example runs, and fits a screen 390 pixels wide", async (page) => {
  await page.setViewportSize({ width: 390, height: 800 });
  const shown = [
    ["MobileNet head", "%2"],
    ["Small ONNX network", "output"],
    ["Attention block", "%15"],
    ["Quantised network", "%3"],
    ["A NaN to hunt", "output"],
    ["LeNet: draw a digit", "%2"],
  ];
  for (const [title, name] of shown) {
    await page.getByLabel("Examples").selectOption(title);
    await tensorHeading(page, name).waitFor();
    assert.deepEqual(await page.locator(".notice").allTextContents(), [], title);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, title);
  }
});
