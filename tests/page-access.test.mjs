// The inspector's examples and layout for every reader: axe-core in both themes, and a narrow screen.
import assert from "node:assert/strict";
import axe from "axe-core";
import { pageTests, paste, settled, tensorHeading } from "./support/page.mjs";

const pageTest = pageTests();

async function assertAccessible(page) {
  await settled(page);
  await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate(async () => {
    await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
    return globalThis.axe.run({ preload: false });
  });
  assert.ok(passes.some(({ id }) => id === "color-contrast"));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`)),
    [],
  );
}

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
    await assertAccessible(page);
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
