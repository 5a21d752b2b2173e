// The inspector's worker, in Chromium.

import assert from "node:assert/strict";
import { crash } from "./support/chromium.mjs";
import { annotated, download, pageTests, paste } from "./support/page.mjs";

const pageTest = pageTests();

const small = "def @main() { add(1f, 2f) }";

function longProgram() {
  const products = Array.from({ length: 2000 }, (_, i) => `  %${i + 1} = nn.dense(%${i}, %w);`);
  return ["def @main(%w: Tensor[(768, 768), float32]) {", "  %0 = nn.relu(%w);", ...products, "  %2000", "}"].join(
    "\n",
  );
}

pageTest("a long run shows its progress, and gives way to Cancel or to another program", async (page) => {
  assert.equal(await page.evaluate(() => crossOriginIsolated), true);
  await paste(page, longProgram());
  await page.getByText(/Running node \d+ of 2001/).waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  assert.match(await page.getByRole("alert").textContent(), /cancelled/);
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await page.getByText(/Running node/).waitFor();
  await paste(page, small);
  await annotated(page, "output", "scalar", "3");
});

pageTest("a worker that dies is replaced, and the text is run again", async (page) => {
  await paste(page, small);
  await annotated(page, "output", "scalar", "3");
  await crash(page.workers()[0]);
  assert.deepEqual([...(await download(page, "output")).data], [3]);
});
