// What the browser stores of workspaces, and what the page says when it does not, through real restarts of Chromium.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { downloadBy } from "./support/chromium.mjs";
import { externalModel, root, scratchFile } from "./support/files.mjs";
import { click, fileOf, output, paste, pickFiles } from "./support/page.mjs";
import {
  arrayFile,
  listedNames,
  openList,
  remove,
  reopen,
  saved,
  showing,
  storeVersion1,
  workspaceTests,
} from "./support/workspaces.mjs";

const workspaceTest = workspaceTests();

const mebibyte = 2 ** 20;

/** 40 MiB of weights, whose largest is `peak`. */
async function openLarge(page, context, name, peak) {
  const values = new Float32Array(10 * mebibyte);
  values[values.length - 1] = peak;
  const model = scratchFile(context, name, `def @main(%w: Tensor[(${values.length}), float32]) { max(%w) }`);
  await pickFiles(page, [model, scratchFile(context, "w.npy", arrayFile("w.npy", values).buffer)]);
  await showing(page, name);
}

const privateFiles = (page) =>
  page.evaluate(async () => {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("relayscope");
    return Array.fromAsync(folder.values(), async (handle) => Math.floor((await handle.getFile()).size / 2 ** 20));
  });

workspaceTest("a large file is stored once, until no workspace has it", async ({ newTab, restart }, context) => {
  let page = await newTab();
  for (const name of ["first.relay", "second.relay"]) {
    await openLarge(page, context, name, 7);
    await saved(page);
  }
  await click(page, "Remove w.npy");
  await saved(page);

  page = await restart();
  await remove(page, "first.relay");
  assert.deepEqual(await privateFiles(page), [40]);
  await click(page, "Undo");
  assert.deepEqual(await output(page), [7]);
  await remove(page, "second.relay");
  assert.deepEqual(await privateFiles(page), []);
});

workspaceTest("a stored file that is damaged is asked for, and never run", async ({ newTab, restart }, context) => {
  let page = await newTab();
  await openLarge(page, context, "large.relay", 7);
  await saved(page);
  await page.evaluate(async () => {
    const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("relayscope");
    const [handle] = await Array.fromAsync(folder.values());
    const stream = await handle.createWritable({ keepExistingData: true });
    await stream.write({ type: "write", position: 1024, data: Float32Array.of(9) });
    await stream.close();
  });
  page = await restart();
  await page.locator("[data-status=missing-file]", { hasText: "w.npy" }).waitFor();
  assert.deepEqual(await privateFiles(page), []);
});

workspaceTest(
  "a full storage is reported, and room for it saves the work",
  async ({ url, newTab, restart }, context) => {
    let page = await newTab();
    const session = await page.context().newCDPSession(page);
    await session.send("Storage.overrideQuotaForOrigin", { origin: new URL(url).origin, quotaSize: 60 * mebibyte });
    await openLarge(page, context, "first.relay", 7);
    await saved(page);
    await openLarge(page, context, "second.relay", 8);
    const failure = page.getByRole("alert").filter({ hasText: /Not saved: “second.relay”.* is full.*w\.npy/ });
    await failure.waitFor();
    assert.deepEqual(await output(page), [8]);
    const warned = page.waitForEvent("dialog");
    await page.close({ runBeforeUnload: true });
    await (await warned).dismiss();

    await remove(page, "first.relay");
    await saved(page);
    assert.equal(await failure.count(), 0);
    page = await restart();
    assert.deepEqual(await output(page), [8]);
  },
);

workspaceTest("where the browser refuses storage, it says so, and the tab keeps all", async ({ folder, newTab }) => {
  mkdirSync(join(folder, "Default"));
  const blocksSiteData = { profile: { default_content_setting_values: { cookies: 2 } } };
  writeFileSync(join(folder, "Default/Preferences"), JSON.stringify(blocksSiteData));
  const page = await newTab();
  await page.getByText("Ran 19 nodes").waitFor();
  await pickFiles(page, [
    fileOf("one.relay", "def @main(%w: Tensor[(2), float32]) { negative(%w) }"),
    arrayFile("w.npy", [1, 2]),
  ]);
  await page.getByRole("alert").getByText("The browser refuses to store").waitFor();
  await paste(page, "def @main() { add(1f, 2f) }");
  await showing(page, "Relay text");
  await reopen(page, "one.relay");
  assert.deepEqual(await output(page), [-1, -2]);
});

workspaceTest("persistent storage is asked for, and a refusal is shown", async ({ url, newTab }) => {
  const page = await newTab();
  const status = (text) => page.locator(".workspace-status").getByText(text, { exact: true }).waitFor();
  await click(page, "Next sample digit");
  await status("Saved for now");
  await (await openList(page)).getByText("refused to make this storage persistent").waitFor();

  const session = await page.context().newCDPSession(page);
  await session.send("Browser.grantPermissions", { origin: new URL(url).origin, permissions: ["durableStorage"] });
  await page.reload();
  await status("Saved");
  assert.equal(await (await openList(page)).getByText("refused").count(), 0);
});

/** The release's own page stored this. */
const version1Work = () => JSON.parse(readFileSync(join(root, "tests/fixtures/links/version1-work.json"), "utf8"));
const version1Output = [1, 1, 1, 1, 51, 601, 71, 801];

workspaceTest("what version 1 saved opens whole, once", async ({ url, newPage, restart }) => {
  const { work, files } = version1Work();
  const before = await newPage();
  await before.goto(`${url}icon.svg`);
  await storeVersion1(before, work, files);
  for (const _ of ["migrated", "as saved since"]) {
    const page = await restart();
    await showing(page, "Your saved work");
    assert.deepEqual(await listedNames(page), ["Your saved work", "external.onnx"]);
    assert.deepEqual(await output(page), version1Output);
    await click(page, "Undo");
    await showing(page, "external.onnx");
    assert.deepEqual(await output(page, "y"), [-1, -2, -3]);
    await click(page, "Redo");
    await showing(page, "Your saved work");
    await saved(page);
  }
});

workspaceTest("version 1's files outlast a storage without room for them", async ({ url, newPage, restart }) => {
  const { work, files } = version1Work();
  const full = await newPage();
  await full.goto(`${url}icon.svg`);
  await storeVersion1(full, work, files);
  await full.addInitScript(() => {
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (...operands) {
      if (this.name === "files") throw new DOMException("", "QuotaExceededError");
      return put.apply(this, operands);
    };
  });
  await full.goto(url);
  await full.getByRole("alert").getByText("is full").waitFor();
  assert.deepEqual(await output(full), version1Output);

  const page = await restart();
  assert.deepEqual(await listedNames(page), ["Your saved work", "external.onnx"]);
  assert.deepEqual(await output(page), version1Output);
  await reopen(page, "external.onnx");
  assert.deepEqual(await output(page, "y"), [-1, -2, -3]);
});

workspaceTest("an exported file has no control that leads nowhere, and stores nothing", async ({ newTab }, context) => {
  const page = await newTab();
  await pickFiles(page, [externalModel, `${externalModel}.data`]);
  await showing(page, "external.onnx");
  const dead = (tab) => [tab.getByLabel("Examples"), tab.getByText("Tutorials"), tab.getByLabel("Close external.onnx")];
  for (const control of dead(page)) assert.equal(await control.count(), 1);
  await click(page, "Share");
  const html = await downloadBy(page.getByRole("button", { name: "Export HTML file" }));

  const reader = await newTab(pathToFileURL(scratchFile(context, "run.html", html)).href);
  await reader.locator("[data-status=reproduced]").waitFor();
  for (const control of dead(reader)) assert.equal(await control.count(), 0);
  await paste(reader, "def @main() { add(1f, 2f) }");
  await reader.getByText("An exported file saves nothing").waitFor();
  await click(reader, "Undo");
  await reader.locator("[data-status=reproduced]").waitFor();
  assert.deepEqual(await reader.evaluate(() => indexedDB.databases()), []);
});
