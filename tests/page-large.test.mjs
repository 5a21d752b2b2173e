// A file that no ArrayBuffer holds, dropped on the inspector in real Chromium.
import assert from "node:assert/strict";
import { before } from "node:test";
import { init, writeTensor } from "relayscope";
import { dropPaths } from "./support/arrivals.mjs";
import { scratchFile, scratchFolder } from "./support/files.mjs";
import { writeSparse } from "./support/large-models.mjs";
import { output, pageTests } from "./support/page.mjs";

const pageTest = pageTests();
before(() => init());

pageTest("external data of over 2 GiB is read from where it lies, and is not stored", async (page, context) => {
  const { path, dataPath, x, y } = writeSparse(scratchFolder(context), 2 ** 31 + 2 ** 20);
  await dropPaths(page, [path, dataPath, scratchFile(context, "x.npy", writeTensor(x))]);
  // All of the file is hashed first.
  await page.getByText("Ran 1 layer").waitFor({ timeout: 240_000 });
  assert.deepEqual(await output(page, "y"), [...y]);
  await page.getByText("Partly saved").waitFor();
  assert.ok((await page.evaluate(() => navigator.storage.estimate())).usage < 2 ** 26);

  await page.reload();
  await page.getByText("This run needs sparse.data").waitFor();
});
