// Workspaces and undoing, through real restarts of Chromium.
import assert from "node:assert/strict";
import { encodeLink } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth } from "./support/chromium.mjs";
import { assertTensorClose, expectedTensors, externalModel, modelPath } from "./support/files.mjs";
import { annotation, click, download, editor, fileOf, output, paste, pickFiles, settled } from "./support/page.mjs";
import {
  arrayFile,
  listedNames,
  openList,
  remove,
  rename,
  reopen,
  saved,
  setInput,
  showing,
  started,
  workspaceTests,
} from "./support/workspaces.mjs";

const workspaceTest = workspaceTests();

const scaling = `def @main(%x: Tensor[(1, 2, 2, 2), float32], %w: Tensor[(2), float32]) {
  %0 = multiply(%x, %w);
  add(%0, 1f)
}`;
const scaled = [11, 201, 31, 401, 51, 601, 71, 801];
const zeroed = [1, 1, 1, 1, ...scaled.slice(4)];

/** A text, a file of weights and a typed input. */
async function openScaling(page) {
  await pickFiles(page, [fileOf("scaling.relay", scaling), arrayFile("w.npy", [10, 100])]);
  await showing(page, "scaling.relay");
  await setInput(page, "x", "1 2 3 4 5 6 7 8");
}

async function zeroChannel(page) {
  await annotation(page, "%0").click();
  await page.getByRole("button", { name: /^Zero/ }).click();
  await settled(page);
}

workspaceTest("each tab has its own model, after a reload and after a restart", async ({ newTab, restart }) => {
  const expected = (await expectedTensors("net-tensors")).output;
  const first = await newTab();
  await pickFiles(first, ["net-input.npy", "net.relay", "net.params"].map(modelPath));
  await showing(first, "net.relay");
  await download(first, "%8");
  await saved(first);
  const second = await newTab();
  await pickFiles(second, [externalModel, `${externalModel}.data`]);
  await showing(second, "external.onnx");
  await saved(second);

  await first.reload();
  await showing(first, "net.relay");
  await first.getByRole("button", { name: "Run to %8" }).waitFor();
  assertTensorClose(await download(first, "output"), expected);
  await second.reload();
  await showing(second, "external.onnx");
  await saved(second);

  const page = await restart();
  await showing(page, "external.onnx");
  assert.deepEqual(await listedNames(page), ["external.onnx", "net.relay"]);
  assert.deepEqual(await output(page, "y"), [-1, -2, -3]);
  await reopen(page, "net.relay");
  assertTensorClose(await download(page, "output"), expected);
});

workspaceTest("what another tab has open is copied, and cannot be deleted", async ({ newTab, restart }) => {
  const first = await newTab();
  await openScaling(first);
  await saved(first);
  const second = await newTab();
  await showing(second, "scaling.relay (copy)");
  await zeroChannel(second);
  await saved(second);
  const list = await openList(second);
  await list.getByText("open in another tab").waitFor();
  assert.deepEqual(await list.getByRole("button", { name: /^Delete/ }).count(), 1);
  await first.reload();
  await showing(first, "scaling.relay");
  assert.deepEqual(await output(first), scaled);

  const page = await restart();
  await reopen(page, "scaling.relay (copy)");
  await remove(page, "scaling.relay");
  await page.reload();
  assert.deepEqual(await output(page), zeroed);
});

workspaceTest("typing over all of the text is undone with its weights and edits", async ({ newTab, restart }) => {
  let page = await newTab();
  await openScaling(page);
  await zeroChannel(page);
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.type("x");
  await showing(page, "Relay text");
  await page.keyboard.press("ControlOrMeta+z");
  await showing(page, "scaling.relay");
  assert.deepEqual(await output(page), zeroed);
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await showing(page, "Relay text");
  assert.equal(await editor(page).innerText(), "x");
  await saved(page);

  page = await restart();
  await click(page, "Undo");
  await showing(page, "scaling.relay");
  assert.deepEqual(await output(page), zeroed);
});

workspaceTest("a text that is cleared to make room for another is left whole", async ({ newTab }) => {
  const page = await newTab();
  await openScaling(page);
  await editor(page).press("ControlOrMeta+a");
  await page.keyboard.press("Delete");
  await page.keyboard.type("def @main() { add(1f, 2f) }");
  assert.deepEqual(await output(page), [3]);
  await reopen(page, "scaling.relay");
  assert.deepEqual(await output(page), scaled);
});

workspaceTest("every kind of change is undone and redone, after a restart too", async ({ newTab, restart }) => {
  let page = await newTab();
  await openScaling(page);
  const afterText = scaled.map((value) => value + 9);
  const afterFile = [11, 14, 13, 18, 15, 22, 17, 26];
  const afterInput = [13, 16, 13, 16, 13, 16, 13, 16];
  const afterEdit = [10, 10, 10, 10, 13, 16, 13, 16];
  await editor(page).press("ControlOrMeta+End");
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "0"]) await page.keyboard.press(key);
  assert.deepEqual(await output(page), afterText);
  await pickFiles(page, [arrayFile("w.npy", [1, 2])]);
  await page.getByTitle("Undo: Added w.npy").waitFor();
  await setInput(page, "x", "3");
  await zeroChannel(page);
  await click(page, "Passes");
  await page.getByRole("button", { name: /^FuseOps/ }).click();
  const stage = () => page.getByText("Run as it is after FuseOps");
  await stage().waitFor();
  await saved(page);

  page = await restart();
  await stage().waitFor();
  const states = [afterEdit, afterInput, afterFile, afterText, scaled];
  for (const expected of states) {
    await click(page, "Undo");
    assert.deepEqual(await output(page), expected);
  }
  assert.equal(await stage().count(), 0);
  await saved(page);

  page = await restart();
  for (const expected of states.toReversed().slice(1)) {
    await click(page, "Redo");
    assert.deepEqual(await output(page), expected);
  }
  await click(page, "Redo");
  await stage().waitFor();
});

workspaceTest("what was undone before another change is still in the history", async ({ newTab }) => {
  const page = await newTab();
  await openScaling(page);
  await zeroChannel(page);
  await click(page, "Undo");
  await setInput(page, "x", "2");
  const list = await openList(page);
  const steps = await list.locator("ol button > :first-child").allTextContents();
  assert.deepEqual(steps, ["Set x", "Edited %0", "Set x", "Opened"]);
  await assertAccessible(page);
  await assertFitsWidth(page, 390);
  await list.getByRole("button", { name: /^Edited %0/ }).click();
  assert.deepEqual(await output(page), zeroed);
});

workspaceTest("links that are kept or changed leave the user's own work whole", async ({ url, newTab, restart }) => {
  const linkTo = (value) => encodeLink({ model: `def @main() { add(${value}f, 0f) }` }, { base: url });
  let page = await newTab();
  await openScaling(page);
  for (const [value, name] of [
    [1, "Shared run"],
    [2, "Shared run 2"],
  ]) {
    await page.goto(await linkTo(value));
    await showing(page, name);
    await click(page, "Keep as my work");
    await page.waitForURL(url);
  }
  await page.goto(await linkTo(3));
  await showing(page, "Shared run 3");
  await editor(page).press("ControlOrMeta+Home");
  await page.keyboard.type("// mine\n");
  await page.getByText("Your changes are in the workspace “Shared run 3”").waitFor();
  await saved(page);
  await page.reload();
  await editor(page).getByText("// mine").waitFor();
  await page.goto(await linkTo(4));
  await showing(page, "Shared run 4");

  page = await restart();
  assert.deepEqual(await listedNames(page), ["Shared run 3", "Shared run 2", "Shared run", "scaling.relay"]);
  for (const [name, expected] of [
    ["Shared run", [1]],
    ["Shared run 2", [2]],
    ["scaling.relay", scaled],
  ]) {
    await reopen(page, name);
    assert.deepEqual(await output(page), expected);
  }
});

workspaceTest("workspaces are renamed and deleted, and examples listed once changed", async ({ newTab, restart }) => {
  const markup = "<img id=injected src=x>";
  let page = await newTab();
  await click(page, "Next sample digit");
  await page.getByLabel("Examples").selectOption("Attention block");
  await showing(page, "Attention block");
  await paste(page, "def @main() { add(1f, 2f) }");
  await showing(page, "Relay text");
  await openScaling(page);
  assert.deepEqual(await listedNames(page), ["scaling.relay", "Relay text", "LeNet: draw a digit"]);
  await rename(page, "Relay text", markup);
  await rename(page, "scaling.relay", "Mine");
  await remove(page, "LeNet: draw a digit");
  await saved(page);

  page = await restart();
  assert.deepEqual(await listedNames(page), ["Mine", markup]);
  await remove(page, "Mine");
  await page.reload();
  await started(page);
  assert.deepEqual(await listedNames(page), ["Blank page", markup]);
  await reopen(page, markup);
  assert.deepEqual(await output(page), [3]);
  assert.equal(await page.locator("#injected").count(), 0);
});

workspaceTest("the note for a link is kept with its workspace", async ({ newTab, restart }) => {
  let page = await newTab();
  await click(page, "Share");
  await page.getByLabel("Note for the reader").fill("Is this a three?");
  await page.keyboard.press("Escape");
  await saved(page);
  page = await restart();
  await click(page, "Share");
  assert.equal(await page.getByLabel("Note for the reader").inputValue(), "Is this a three?");
});
