// The inspector's worker, and the user's work outliving it and the page, in Chromium.

import assert from "node:assert/strict";
import { crash } from "./support/chromium.mjs";
import { assertTensorClose, expectedTensors, modelPath } from "./support/files.mjs";
import { annotated, download, editor, pageTests, paste, pickFiles, settled } from "./support/page.mjs";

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

pageTest("text, files and selection survive a reload, and a look at the examples", async (page) => {
  await pickFiles(page, ["net-input.npy", "net.relay", "net.params"].map(modelPath));
  await page.getByText("Ran 14 nodes").waitFor();
  await editor(page).press("ControlOrMeta+Home");
  await page.keyboard.type("// mine\n");
  await download(page, "%8");
  await page.reload();
  await page.getByRole("button", { name: "Run to %8" }).waitFor();

  await page.getByLabel("Examples").selectOption("LeNet: draw a digit");
  await page.getByRole("button", { name: "Next sample digit" }).click();
  await page.getByLabel("Predicted digit").filter({ hasText: "4" }).waitFor();
  await page.getByLabel("Examples").selectOption("Attention block");
  await page.getByText("Ran 21 nodes").waitFor();
  await page.reload();
  await settled(page);
  await page.getByLabel("Examples").selectOption("Your previous model");
  await editor(page).getByText("// mine").waitFor();
  assertTensorClose(await download(page, "output"), (await expectedTensors("net-tensors")).output);
});
