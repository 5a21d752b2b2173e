// Finding a fault in the inspector, in real Chromium: comparisons, NaNs, the profile and reproducers.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { decodeLink, encodeLink, init, readTensors, writeTensors } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth, downloadBy } from "./support/chromium.mjs";
import { modelPath, root, scratchFolder } from "./support/files.mjs";
import { dropFiles, editor, pageTests, pickFiles, tensorHeading } from "./support/page.mjs";
import { floats, programText, valuesOf } from "./support/programs.mjs";

const pageTest = pageTests();

const click = (page, name) => page.getByRole("button", { name }).click();
const panel = (page) => page.getByRole("region", { name: "Comparison" });
const says = (page, text) => panel(page).getByRole("status").filter({ hasText: text }).waitFor();
const reads = (page, label, text) =>
  panel(page).getByRole("status", { name: label, exact: true }).filter({ hasText: text }).waitFor();

async function type(field, text) {
  await field.fill(text);
  await field.press("Tab");
}

async function openLink(page, link) {
  await page.goto("about:blank");
  await page.goto(link);
}

async function linkIn(page) {
  const field = page.getByRole("textbox", { name: "Link", exact: true });
  await page.getByRole("button", { name: "Copy link", disabled: false }).waitFor();
  return field.inputValue();
}

const downloaded = (page, name) => downloadBy(page.getByRole("button", { name }));

const text = programText({ x: [4] }, ["%0 = abs(%x)", "%1 = multiply(%0, 2f)", "add(%1, 1f)"]);
const sceneOf = (parts) => ({ model: text, inputs: { x: floats([4], [1, -2, 3, -4]) }, ...parts });

async function openSmallModel(page) {
  await openLink(page, await encodeLink(sceneOf({ view: { drawer: "compare" } }), { base: page.url() }));
  await page.getByText("Ran 3 nodes").waitFor();
}

pageTest("the example's dump first differs in the kernel whose weight was changed", async (page) => {
  await page.getByLabel("Examples").selectOption("A divergence to hunt");
  await says(page, "First difference at %8 (nn.relu), in a kernel that begins at %5");
  await click(page, "Go to the first difference");
  await tensorHeading(page, "%8").waitFor();
  // One weight of output channel 2 was changed.
  await reads(page, "Index", /^\[0, 2, /);
  await page.getByRole("list", { name: "Legend" }).getByText("Error from the reference").waitFor();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    await assertAccessible(page);
  }
  // In a low window, the panes must not lie over the tabs.
  await page.setViewportSize({ width: 1280, height: 600 });
  await page.getByRole("button", { name: "Passes" }).click({ trial: true });
  await assertFitsWidth(page, 390);

  await click(page, "Cut a reproducer");
  await openLink(page, await linkIn(page));
  await page.getByText("Ran 4 nodes").waitFor();
  await says(page, "First difference at %8");
});

pageTest("a dropped file is mapped by hand, and a link and an exported file show the same", async (page, context) => {
  await init();
  await openSmallModel(page);
  const folder = scratchFolder(context);
  const tensors = { "%0": floats([4], [1, 2, 3, 4]), scaled: floats([4], [2, 4, 6.5, 8]) };
  writeFileSync(join(folder, "device.npz"), writeTensors(tensors, "npz"));
  await dropFiles(page, [join(folder, "device.npz")], ".compare-invitation");
  await says(page, "No difference; 1 of 3 nodes was compared");
  await panel(page).getByText("1 tensor not compared").click();
  await type(page.getByLabel("The node for scaled"), "%1");
  await says(page, "First difference at %1");
  await click(page, "Go to the first difference");
  await Promise.all([
    reads(page, "Ours", /^6$/),
    reads(page, "Reference", /^6.5$/),
    reads(page, "Difference", /^0.50*$/),
  ]);
  await type(panel(page).getByLabel("atol"), "0.6");
  await says(page, "No difference beyond rounding");
  await type(panel(page).getByLabel("atol"), "0.4");
  await says(page, "First difference at %1");

  await click(page, /^Share$/);
  const link = await linkIn(page);
  const { atol, rename } = (await decodeLink(link)).reference;
  assert.deepEqual([atol, rename], [0.4, { scaled: "%1" }]);
  const exported = await downloaded(page, "Export HTML file");
  await openLink(page, link);
  await says(page, "First difference at %1");
  await page.locator('[data-status="reproduced"]').waitFor();
  await click(page, /^Remove$/);
  await page.getByText("Drop what this run should agree with").waitFor();

  writeFileSync(join(folder, "run.html"), exported);
  await openLink(page, pathToFileURL(join(folder, "run.html")).href);
  await says(page, "First difference at %1");
});

pageTest("a folder of headerless files, and a second model, can be chosen", async (page, context) => {
  await openSmallModel(page);
  const folder = join(scratchFolder(context), "device");
  mkdirSync(folder);
  writeFileSync(join(folder, "output.bin"), Float32Array.of(3, 5, 7, 0));
  writeFileSync(join(folder, "log.txt"), "done");
  await page.getByLabel("Choose a folder…").setInputFiles(folder);
  await says(page, "First difference at output");
  await click(page, /^Remove$/);
  const buffer = Buffer.from(text.replace("2f", "3f"));
  await page.getByLabel("Choose files…").setInputFiles({ name: "other.relay", mimeType: "text/plain", buffer });
  await says(page, "First difference at %1");
  await editor(page).getByText("2f").dblclick();
  await page.keyboard.type("3f");
  await says(page, "No difference");
});

pageTest("a dump is a reference wherever it is dropped, and a bad file says why it is none", async (page) => {
  await pickFiles(page, ["net.relay", "net.params", "net-input.npy"].map(modelPath));
  await page.getByText("Ran 14 nodes").waitFor();
  await dropFiles(page, ["net-dump/graph_dump.json", "net-dump/output_tensors.params"].map(modelPath));
  await says(page, "First difference at %8");
  await dropFiles(page, [modelPath("net-dump/graph_dump.json")], ".compare");
  await panel(page).getByRole("alert").filter({ hasText: "output_tensors.params" }).waitFor();
});

pageTest("a link that only names its reference runs, and compares once the file is there", async (page) => {
  const scene = await decodeLink(readFileSync(join(root, "tests/fixtures/links/version1-reference.txt"), "utf8"));
  const [{ bytes, ...file }] = scene.reference.files;
  scene.reference.files = [file];
  await openLink(page, await encodeLink(scene, { base: page.url() }));
  await page.getByText("Ran 3 nodes").waitFor();
  await page.getByLabel("Choose file…").setInputFiles({ name: "x.npz", mimeType: "", buffer: Buffer.from(bytes) });
  await says(page, "First difference at %1");
});

pageTest("an overflow that ends in a wrong number leads to where it turns finite", async (page) => {
  const lines = ["%0 = exp(multiply(%x, 40f))", "%1 = log(%0)", "%2 = divide(1f, maximum(%1, 1f))", "negative(%2)"];
  await openLink(page, await encodeLink(sceneOf({ model: programText({ x: [4] }, lines) }), { base: page.url() }));
  await click(page, /^Health/);
  await page.getByText("which is 0 at [2] where it should be 0.00833333").waitFor();
  await click(page, "Go to where it turns finite");
  await tensorHeading(page, "%2").waitFor();
  await page.getByRole("status", { name: "Element" }).filter({ hasText: "[2] = 0" }).waitFor();
});

pageTest("the first NaN is explained, shown and cut out, and each node has its cost", async (page) => {
  await openLink(page, await encodeLink(sceneOf({ model: text.replace("abs", "sqrt") }), { base: page.url() }));
  await click(page, "Health NaN");
  await page.getByText("%0[1] is NaN: a root of a negative number, in sqrt of x[1] = -2.").waitFor();
  await click(page, "Go to the first NaN");
  await tensorHeading(page, "%0").waitFor();
  await page.getByRole("status", { name: "Element" }).filter({ hasText: "[1] = NaN" }).waitFor();
  await assertAccessible(page);
  await click(page, "Cut a reproducer");
  assert.deepEqual(valuesOf((await readTensors(await downloaded(page, "Download inputs.npz"))).x), [1, -2, 3, -4]);
  await assertAccessible(page);
  await page.keyboard.press("Escape");

  await click(page, "Profile");
  await page.getByRole("heading", { name: "12 operations, 56 B read and 48 B written" }).waitFor();
  await assertAccessible(page);
});
