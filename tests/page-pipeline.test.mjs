// The inspector's view of passes, TE and TIR, in real Chromium.

import assert from "node:assert/strict";
import { encodeLink } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth } from "./support/chromium.mjs";
import { annotation, download, pageTests, paste, settled, tensorHeading } from "./support/page.mjs";

const pageTest = pageTests();

const text = `def @main(%x: Tensor[(2), float32]) {
  %0 = add(1f, 2f);
  %1 = multiply(%x, %0);
  %2 = exp(%1);
  nn.softmax(%2)
}`;
const stages = (page) => page.getByRole("navigation", { name: "Stages" });
const stage = (page, name) =>
  stages(page)
    .getByRole("button", { name: new RegExp(`^${name}`) })
    .first();
const listing = (page, name) => page.getByRole("region", { name, exact: true });
const marked = (page, name, content) => listing(page, name).locator(".selected-line", { hasText: content }).first();
const lineage = (page, words) => page.locator(".pipeline-lineage output", { hasText: words }).waitFor();

async function choose(page, name) {
  await stage(page, name).click();
  await stage(page, name).and(page.locator("[aria-current=true]")).waitFor();
  await settled(page);
}

pageTest("a pass shows its diff and what became of a node, and its stage is run", async (page) => {
  await paste(page, text);
  await page.getByText("Ran 4 nodes").waitFor();
  const expected = await download(page, "%2");
  await page.getByRole("button", { name: "Passes", exact: true }).click();
  assert.match(await stage(page, "SimplifyInference").innerText(), /no change/);
  await choose(page, "FoldConstant");
  await listing(page, "Relay").locator(".removed-line", { hasText: "%0 = add(1f, 2f)" }).waitFor();
  await listing(page, "Relay").locator(".added-line", { hasText: "multiply(%x, 3f)" }).waitFor();
  await page.getByText("Ran 3 nodes").waitFor();
  assert.deepEqual(await download(page, "%2"), expected);
  await page.getByLabel("What became of").fill("%0");
  await page.keyboard.press("Enter");
  await lineage(page, "%0 was folded into a constant");

  await page.getByRole("button", { name: "Leave out FoldConstant" }).first().click();
  await page.getByRole("button", { name: "Put back FoldConstant" }).waitFor();
  await lineage(page, "%0 was fused");
  await page.getByRole("button", { name: /^Undo: Run as it is/ }).click();
  await page.getByText("Ran 4 nodes").waitFor();
});

pageTest("a link opens at its stage, where the selection follows its node through Relay, TE and TIR", async (page) => {
  const at = { optLevel: 2, disable: [], pass: "FuseOps", occurrence: 1 };
  const scene = { model: text, stage: at, selection: "%2", view: { drawer: "passes" } };
  await page.goto(await encodeLink(scene, { base: page.url() }));
  await marked(page, "Relay", "%2 = exp(%1)").waitFor();
  await marked(page, "TE", "T_exp(").waitFor();
  await marked(page, "TIR", "T.exp(").waitFor();
  await page.locator(".graph").getByText("multiply · exp", { exact: true }).waitFor();

  await listing(page, "TE")
    .locator(".cm-line", { hasText: /^T_multiply\(/ })
    .click();
  await tensorHeading(page, "%1").waitFor();
  await marked(page, "Relay", "%1 = multiply").waitFor();
  await page.getByLabel("Step of lowering").selectOption("Inlined");
  await marked(page, "TIR", /T\.exp\(.*\*/).waitFor();
});

pageTest("the view is accessible in both themes, and fits a narrow screen", async (page) => {
  await page.getByRole("button", { name: "Passes", exact: true }).click();
  await choose(page, "CanonicalizeOps");
  await marked(page, "TIR", "T_relu").waitFor();
  await assertAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await assertFitsWidth(page, 390);
  await assertAccessible(page);
});

pageTest("after fusion the digit's layers stay on show, and the profile says what each call does", async (page) => {
  await page.getByRole("button", { name: "Passes", exact: true }).click();
  await choose(page, "FuseOps");
  await page.getByRole("button", { name: "%2 relu", exact: true }).waitFor();
  await page.getByRole("button", { name: "Profile", exact: true }).click();
  await page.getByRole("cell", { name: "call of nn.conv2d, add, nn.relu" }).first().waitFor();
});

pageTest("a model with an open batch is shown and lowered for the shape of its run", async (page) => {
  const model = "def @main(%x: Tensor[(?, 2), float32]) {\n  %0 = exp(%x);\n  negative(%0)\n}";
  const stage = { optLevel: 3, disable: [], pass: "FuseOps", occurrence: 1 };
  for (const batch of [3, 5]) {
    const inputs = { x: { dtype: "float32", shape: [batch, 2], data: new Float32Array(2 * batch) } };
    const scene = { model, inputs, stage, selection: "%0", view: { drawer: "passes" } };
    await page.goto(await encodeLink(scene, { base: page.url() }));
    await listing(page, "TE").getByText(`p0 = PLACEHOLDER [${batch}, 2]`).waitFor();
    await annotation(page, "%0")
      .filter({ hasText: `${batch}×2` })
      .waitFor();
  }
});
