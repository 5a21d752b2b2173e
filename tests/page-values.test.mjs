// Files of values as people save them, in the inspector in Chromium.
import assert from "node:assert/strict";
import { join } from "node:path";
import { init, writeTensors } from "relayscope";
import { root, scratchFile } from "./support/files.mjs";
import { download, dropFiles, pageTests } from "./support/page.mjs";
import { floats, programText, valuesOf } from "./support/programs.mjs";

const pageTest = pageTests();
const fixture = (name) => join(root, "tests/fixtures/saved", name);
const negated = [-1, -2, -3, -4, -5, -6];
const bound = (page, text) => page.getByRole("table", { name: "Parameters" }).getByText(text).waitFor();

pageTest("a dropped table, raw file or ONNX tensor is the input, and not a model", async (page, context) => {
  await dropFiles(page, [
    scratchFile(context, "m.relay", programText({ x: [1, 2, 3] }, ["%0 = negative(%x)", "abs(%0)"])),
  ]);
  await page.getByText("Ran 2 nodes").waitFor();
  for (const name of ["savetxt.txt", "european.csv", "raw.bin", "input_0.pb", "float64.npy", "positional.npz"]) {
    await dropFiles(page, [fixture(name)]);
    await bound(page, name);
    assert.deepEqual(await download(page, "%0"), floats([1, 2, 3], negated), name);
    await page.getByLabel(`Remove ${name}`).click();
    await bound(page, "generated");
  }
});

pageTest("a misspelt tensor gets a menu, and a table may be chosen or replace a node", async (page, context) => {
  await init();
  const model = programText({ x: [2, 3], weight: [3], bias: [3] }, [
    "%0 = multiply(%x, %weight)",
    "%1 = add(%0, %bias)",
    "abs(%1)",
  ]);
  const weights = { wieght: { dtype: "bfloat16", shape: [3], data: [-1, -1, -1] }, bias: floats([3], [0, 0, 0]) };
  await dropFiles(page, [
    scratchFile(context, "m.relay", model),
    scratchFile(context, "w.npz", writeTensors(weights, "npz")),
  ]);
  await page.getByLabel("Bind wieght to").selectOption("weight");
  await page.getByLabel("Set x").click();
  await page.getByLabel("A .npy file or table…").setInputFiles(fixture("pandas.csv"));
  await bound(page, "pandas.csv");
  assert.deepEqual(valuesOf(await download(page, "%0")), negated);

  await page.getByRole("button", { name: "Replace…" }).click();
  await page.getByLabel("From a .npy file or table").setInputFiles(fixture("savetxt.csv"));
  await page
    .getByRole("button", { name: "Original" })
    .or(page.getByRole("radio", { name: "Original" }))
    .waitFor();
  assert.deepEqual(valuesOf(await download(page, "%1")), [1, 2, 3, 4, 5, 6]);
});
