// Workspaces under a user who does not wait: double clicks, early reloads, and several tabs.
import assert from "node:assert/strict";
import { encodeLink } from "relayscope";
import { annotation, click, editor, fileOf, output, paste, pickFiles, settled } from "./support/page.mjs";
import {
  arrayFile,
  listedNames,
  openList,
  remove,
  reopen,
  saved,
  setInput,
  showing,
  started,
  workspaceTests,
} from "./support/workspaces.mjs";

const workspaceTest = workspaceTests();

const negation = "def @main(%w: Tensor[(1), float32]) {\n  negative(%w)\n}";

async function pick(page, name, value) {
  await pickFiles(page, [fileOf(name, negation), arrayFile("w.npy", [value])]);
  await showing(page, name);
}

async function open(page, name, value) {
  await pick(page, name, value);
  await saved(page);
}

const nameOnShow = (page) => page.locator(".workspace-name").innerText();

/** The second click comes before anything that the first one waits for. */
const clickTwice = (button) =>
  button.evaluate((element) => {
    element.click();
    element.click();
  });

workspaceTest("asking twice for a workspace opens it, and not a copy", async ({ newTab }) => {
  const page = await newTab();
  await open(page, "a.relay", 1);
  await open(page, "b.relay", 2);
  await clickTwice(page.getByRole("button", { name: "Undo", exact: true }));
  await page.getByRole("button", { name: /^Workspaces: a/ }).waitFor();
  assert.equal(await nameOnShow(page), "a.relay");
  await clickTwice((await openList(page)).getByRole("button", { name: /^b\.relay/ }));
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByRole("button", { name: /^Workspaces: b/ }).waitFor();
  assert.deepEqual(await listedNames(page), ["b.relay", "a.relay"]);
});

workspaceTest("a double click on Delete only asks", async ({ newTab }) => {
  const page = await newTab();
  await open(page, "a.relay", 1);
  await open(page, "b.relay", 2);
  const list = await openList(page);
  await list.getByRole("button", { name: "Delete a.relay" }).dblclick();
  await page.reload();
  await started(page);
  assert.deepEqual(await listedNames(page), ["b.relay", "a.relay"]);
});

workspaceTest("a tab comes back to its own work, after a copy and after a link", async ({ url, newTab }) => {
  const page = await newTab();
  await open(page, "a.relay", 1);
  await open(await newTab(), "b.relay", 2);
  await reopen(page, "b.relay");
  await reopen(page, "a.relay");
  await page.reload();
  await started(page);
  assert.equal(await nameOnShow(page), "a.relay");

  await open(await newTab(), "c.relay", 3);
  await page.goto(await encodeLink({ model: negation }, { base: url }));
  await page.reload();
  await showing(page, "Shared run");
  await setInput(page, "w", "4");
  await click(page, "Back to my work");
  await page.getByRole("button", { name: /^Workspaces: \w\.relay/ }).waitFor();
  assert.equal(await nameOnShow(page), "a.relay");
});

workspaceTest("typing in a link with Windows line ends is undone and redone", async ({ url, newTab }) => {
  const model = "def @main() {\r\n  %0 = add(1f, 2f);\r\n  %1 = add(%0, 3f);\r\n  add(%1, 4f)\r\n}";
  const page = await newTab(await encodeLink({ model }, { base: url }));
  await editor(page).press("ControlOrMeta+End");
  for (const key of ["ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft", "0"]) await page.keyboard.press(key);
  for (const [move, last] of [
    ["Undo", 4],
    ["Redo", 40],
  ]) {
    await click(page, move);
    await settled(page);
    assert.equal(await editor(page).innerText(), model.replaceAll("\r", "").replace("4f", `${last}f`));
    assert.deepEqual(await output(page), [6 + last]);
  }
});

workspaceTest("without locks, what another tab deletes is saved again whole", async ({ url, newPage }) => {
  const [page, other] = [await newPage(), await newPage()];
  await page.context().addInitScript(() => delete Navigator.prototype.locks);
  await page.goto(url);
  await started(page);
  await paste(page, negation);
  await showing(page, "Relay text");
  for (const value of ["1", "2"]) await setInput(page, "w", value);
  await saved(page);
  await other.goto(url);
  await showing(other, "Relay text");
  await remove(other);

  await annotation(page, "w").click();
  await saved(page);
  await page.reload();
  await showing(page, "Relay text");
  await click(page, "Undo");
  assert.deepEqual(await output(page), [-1]);
});

workspaceTest("the page asks before it is left with a file that is not stored yet", async ({ newTab }) => {
  const page = await newTab();
  await saved(page);
  // Every write of a workspace waits for this transaction.
  await page.evaluate(async () => {
    const request = indexedDB.open("relayscope-workspaces");
    await new Promise((resolve) => request.addEventListener("success", resolve));
    const table = request.result.transaction("scenes", "readwrite").objectStore("scenes");
    const spin = () => !window.isFree && table.count().addEventListener("success", spin);
    spin();
  });
  const asks = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await pick(page, "a.relay", 1);
  assert.equal(await asks(), true);
  await page.evaluate(() => Reflect.set(window, "isFree", true));
  await saved(page);
  assert.equal(await asks(), false);
});

workspaceTest("a stored file is read once, and is not asked for meanwhile", async ({ newTab }) => {
  const page = await newTab();
  await open(page, "a.relay", 7);
  await page.addInitScript(() => {
    const { arrayBuffer } = Blob.prototype;
    const gate = Promise.withResolvers();
    Object.assign(window, { reads: 0, letRead: gate.resolve });
    Blob.prototype.arrayBuffer = function () {
      window.reads++;
      return gate.promise.then(() => arrayBuffer.call(this));
    };
  });
  await page.reload();
  await page.waitForFunction(() => window.reads === 1);
  await page.getByLabel("Seed").fill("3");
  await page.keyboard.press("Enter");
  await page.getByTitle("Undo: Set the seed to 3").waitFor();
  assert.equal(await page.locator("[data-status=missing-file]").count(), 0);
  for (const move of ["Undo", "Redo"]) await click(page, move);
  await saved(page);
  assert.equal(await page.evaluate(() => window.reads), 1);
  await page.evaluate(() => window.letRead());
  assert.deepEqual(await output(page), [-7]);
});

workspaceTest("a reference's field shows the mapping in force after an undo", async ({ newTab }) => {
  const page = await newTab();
  await open(page, "a.relay", 1);
  await click(page, "Compare");
  await page
    .getByLabel("Choose files…")
    .setInputFiles([arrayFile("output.npy", [-1]), arrayFile("theirs.npy", [5, 6])]);
  await page.getByText("1 tensor not compared").click();
  const field = page.getByLabel(/^The node for theirs/);
  for (const node of ["w", "output"]) {
    await field.fill(node);
    await field.blur();
  }
  await click(page, "Undo");
  await page.getByTitle("Redo: Changed the reference").waitFor();
  assert.equal(await field.inputValue(), "w");
});
