// The inspector's source and its debugging, in Chromium.
import assert from "node:assert/strict";
import { annotated, annotation, download, editor, pageTests, paste, tensorHeading } from "./support/page.mjs";

const pageTest = pageTests();

const counting = `def @main() {
  %0 = arange(0f, 8f, 1f, dtype="float32");
  %1 = reshape(%0, newshape=[1, 2, 2, 2]);
  %2 = subtract(%1, 1f);
  %3 = log(%2);
  sum(%2)
}`;

pageTest("a broken program is underlined at the fault, and runs once it is mended", async (page) => {
  await paste(page, counting.replace("subtract", "subtrct"));
  assert.match(await page.getByRole("alert").textContent(), /line 4.*subtract/);
  assert.equal(await page.locator(".cm-lintRange-error").textContent(), "subtrct");
  await page.locator(".cm-lintRange-error").dblclick();
  await page.keyboard.type("subtract");
  await annotated(page, "%2", "1×2×2×2", "-1 … 6");
  await annotated(page, "%3", "1×2×2×2", "1 NaN", "1 ∞");
  assert.equal(await page.getByRole("alert").count(), 0);
  assert.equal(await page.locator(".cm-lintRange-error").count(), 0);

  await page.keyboard.type("(");
  await page.getByText("From before the error").waitFor();
  assert.equal(await page.locator(".annotation").count(), 0);
});

pageTest("the source, the graph and the tensor share one selection", async (page) => {
  await paste(page, counting);
  await page.locator(".cm-line", { hasText: "reshape" }).click();
  await tensorHeading(page, "%1").waitFor();
  await page.keyboard.press("ArrowDown");
  await tensorHeading(page, "%2").waitFor();
  const graph = page.getByRole("application", { name: "Data flow" });
  await graph.getByRole("button", { name: "subtract", pressed: true }).waitFor();
  await graph.getByRole("button", { name: "arange" }).click();
  await tensorHeading(page, "%0").waitFor();
  assert.match(await page.locator(".cm-line.selected-line").textContent(), /arange/);
});

pageTest("zeroing a channel shows what it changes, running to a node stops there, and each is undone", async (page) => {
  await paste(page, counting);
  await annotation(page, "%1").click();
  await tensorHeading(page, "%1").waitFor();
  await page.getByRole("button", { name: /^Zero / }).click();
  // Channel 0 held 0 to 3, so the sum of 20 loses 6.
  await annotated(page, "output", "scalar", "Δ 6", "14");
  await annotated(page, "%0", "8", "0 … 7");
  assert.deepEqual([...(await download(page, "%2")).data], [-1, -1, -1, -1, 3, 4, 5, 6]);

  await page.getByRole("button", { name: "Run to %2" }).click();
  await annotated(page, "output", "scalar", "not run");
  await page.getByRole("button", { name: "Undo: %1 zeroed" }).click();
  await page.getByRole("button", { name: "Undo: Stopped at %2" }).click();
  await annotated(page, "output", "scalar", "20");
});

pageTest("a model with an operator that cannot be run can still be run up to it", async (page) => {
  await paste(page, counting.replace("sum(%2)", "nn.sparse_conv2d(%2, %2, %2, %2)"));
  assert.match(await page.getByRole("alert").textContent(), /nn\.sparse_conv2d/);
  await annotation(page, "%2").click();
  await page.getByRole("button", { name: "Run to %2" }).click();
  await annotated(page, "%2", "1×2×2×2", "-1 … 6");
});

pageTest("any module of a log can be chosen", async (page) => {
  await paste(page, "Before\ndef @main() {\n  add(1f, 2f)\n}\n\nAfter\ndef @main() {\n  add(3f, 4f)\n}\n");
  await annotated(page, "output", "scalar", "3");
  await page.getByLabel("Module").selectOption({ index: 1 });
  await annotated(page, "output", "scalar", "7");
});

pageTest("markup in a program stays text", async (page) => {
  const name = "a<img><u>line</u>";
  await paste(page, `def @main(%${name}: Tensor[(2), float32]) {\n  nn.relu(%${name})\n}`);
  await page.getByRole("table", { name: "Parameters" }).getByRole("button", { name, exact: true }).click();
  await tensorHeading(page, name).waitFor();
  assert.match(await editor(page).textContent(), /<img><u>/);
  assert.equal(await page.locator("img, u").count(), 0);
});

pageTest("the source can be wrapped and widened from the keyboard", async (page) => {
  const widthOfText = async () => (await editor(page).boundingBox()).width;
  // The notes beside the text widen as their ranges arrive, and the result's is the last.
  await annotation(page, "output").locator(".range").waitFor();
  const unwrapped = await widthOfText();
  await page.getByLabel("Wrap").press("Space");
  const wrapped = await widthOfText();
  assert.ok(wrapped < unwrapped);
  await page.getByLabel("Width of the source").press("ArrowRight");
  assert.equal(Math.round((await widthOfText()) - wrapped), 0.05 * 1440);
});
