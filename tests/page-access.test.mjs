// The inspector's examples and layout for every reader: axe-core in both themes, and a narrow screen.

import assert from "node:assert/strict";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth } from "./support/chromium.mjs";
import { pageTests, paste, tensorHeading } from "./support/page.mjs";

const pageTest = pageTests();

for (const colorScheme of ["light", "dark"]) {
  pageTest(`axe-core finds nothing serious in the ${colorScheme} theme`, async (page) => {
    await page.emulateMedia({ colorScheme });
    await tensorHeading(page, "%2").waitFor();
    await assertAccessible(page);
    await paste(page, "def @main(%x: Tensor[(2, 2), float32]) {\n  nn.rleu(%x)\n}");
    await page.getByRole("alert").waitFor();
    await assertAccessible(page);
    await page.getByLabel("Examples").selectOption("A NaN to hunt");
    await page.getByText("Ran 12 nodes").waitFor();
    await assertAccessible(page);
    await page.getByLabel("Set image").click();
    await page.getByRole("dialog").waitFor();
    await assertAccessible(page);
  });
}

pageTest("every example runs, and fits a screen 390 pixels wide", async (page) => {
  // Neighbours differ in their count of nodes, so that each wait is for its own example.
  const shown = [
    ["MobileNet head", 12, "%2"],
    ["Small ONNX network", 3, "/2/MaxPool", "layers"],
    ["Attention block", 21, "%15"],
    ["Quantised network", 11, "%3"],
    ["A NaN to hunt", 12, "output"],
    ["A divergence to hunt", 14, "output"],
    ["An overflow in float16", 10, "/norm/Pow", "layers"],
    ["LeNet: draw a digit", 19, "%2"],
  ];
  for (const [title, count, name, things = "nodes"] of shown) {
    await page.getByLabel("Examples").selectOption(title);
    await page.getByText(`Ran ${count} ${things}`).waitFor();
    await tensorHeading(page, name).waitFor();
    assert.deepEqual(await page.locator(".notice").allTextContents(), [], title);
    await assertFitsWidth(page, 390);
  }
});

pageTest("an example that is slow to arrive does not take the place of one chosen after it", async (page) => {
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route("**/attention.relay", hold);
  await page.evaluate(() => {
    // Once the text has been read, all that opens an example without files follows in the same task.
    const { text } = Blob.prototype;
    Blob.prototype.text = function () {
      return text.call(this).finally(() => setTimeout(() => (globalThis.textsRead = (globalThis.textsRead ?? 0) + 1)));
    };
  });
  await page.getByLabel("Examples").selectOption("Attention block");
  const slow = await held;
  await page.getByLabel("Examples").selectOption("A NaN to hunt");
  await page.getByText("Ran 12 nodes").waitFor();
  await slow.continue();
  await page.waitForFunction(() => globalThis.textsRead === 2);
  assert.equal(await page.title(), "A NaN to hunt – Relayscope");
});
