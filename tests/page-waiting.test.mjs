// Files that take their time, and files that a run waits for, in real Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { encodeLink, fingerprintOf, loadFile, sha256Of } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { dropPaths, fetchUrls, filesOnDisk, slowServer } from "./support/arrivals.mjs";
import { eventually } from "./support/chromium.mjs";
import { modelPath } from "./support/files.mjs";
import { click, editor, pageTests, paste, pickFiles, settled } from "./support/page.mjs";
import { showing } from "./support/workspaces.mjs";

const pageTest = pageTests();

const example = (name) => readFileSync(modelPath(name));
const served = Object.fromEntries(["net.relay", "net.params"].map((name) => [name, example(name)]));
const status = (page, name) => page.locator(`[data-status="${name}"]`);
const progress = (page, name) => page.getByRole("progressbar", { name });
const offer = (page, name) => page.getByText(`${name} arrived while you were working`).waitFor();
const mine = "def @main(%mine: Tensor[(2), float32]) { exp(%mine) }";

async function named(name, url) {
  const bytes = example(name);
  return { name, size: bytes.length, sha256: await sha256Of(bytes), url };
}

async function linkWithoutWeights(base, url) {
  const trace = await (await loadFile(modelPath("net.relay"), { params: example("net.params") })).run({}, { fill: 0 });
  const scene = { model: String(example("net.relay")), files: [await named("net.params", url)] };
  return encodeLink({ ...scene, fingerprint: fingerprintOf(trace) }, { base });
}

async function linkWithoutModel(base) {
  const trace = await (await loadFile(modelPath("conv-relu-pool.onnx"))).run({}, { fill: 0 });
  return encodeLink({ model: await named("conv-relu-pool.onnx"), fingerprint: fingerprintOf(trace) }, { base });
}

pageTest("a download shows its progress, can be cancelled, and opens if the user waits", async (page, context) => {
  const server = await slowServer(context, served, 500);
  await fetchUrls(page, `${server.url}net.params?chunked`);
  await page.getByText("500 bytes", { exact: true }).waitFor();
  assert.equal(await progress(page, "Fetching net.params").getAttribute("value"), null);
  await assertAccessible(page);
  await click(page, "Cancel net.params");
  await eventually(() => assert.equal(server.underWay(), 0));
  await progress(page, "Fetching").waitFor({ state: "detached" });
  assert.equal(await page.getByRole("alert").count(), 0);

  await fetchUrls(page, `${server.url}net.params`);
  await page.getByText(/^500 bytes of /).waitFor();
  server.breakOff();
  await page
    .getByRole("alert")
    .filter({ hasText: "net.params could not be fetched: the download broke off" })
    .waitFor();

  await fetchUrls(page, `${server.url}net.relay`, `${server.url}net.params`);
  await page.getByText(/^1,?000 bytes of /).waitFor();
  const size = served["net.relay"].length + served["net.params"].length;
  assert.equal(await progress(page, "Fetching net.relay, net.params").getAttribute("max"), String(size));
  server.finish();
  await page.getByText("Ran 14 nodes").waitFor();
});

pageTest("a download that ends after the user has gone on is only offered", async (page, context) => {
  const server = await slowServer(context, served, 500);
  await fetchUrls(page, `${server.url}net.relay`);
  await page.getByText(/^500 bytes of /).waitFor();
  await paste(page, mine);
  await page.getByText("Ran 1 node ").waitFor();
  server.finish();
  await offer(page, "net.relay");
  await settled(page);
  assert.match(await editor(page).innerText(), /%mine/);
  await click(page, "Open");
  await showing(page, "net.relay");

  // Weights that would fit do not land in another workspace either.
  await fetchUrls(page, `${server.url}net.params`);
  await page.getByText(/^500 bytes of /).waitFor();
  await pickFiles(page, { name: "copy.relay", mimeType: "", buffer: served["net.relay"] });
  await showing(page, "copy.relay");
  server.finish();
  await offer(page, "net.params");
  assert.equal(await page.getByLabel("Remove net.params").count(), 0);
  await click(page, "Use here");
  await page.getByLabel("Remove net.params").waitFor();
});

pageTest("so is a dropped file that is slow to read, which can be cancelled too", async (page) => {
  await page.evaluate(() => {
    const read = Blob.prototype.arrayBuffer;
    const released = new Promise((resolve) => Object.assign(window, { release: resolve }));
    File.prototype.arrayBuffer = function () {
      return released.then(() => read.call(this));
    };
  });
  await dropPaths(page, [modelPath("conv-bn-relu.onnx")]);
  await click(page, "Cancel conv-bn-relu.onnx");
  await dropPaths(page, [modelPath("conv-relu-pool.onnx")]);
  await progress(page, "Reading conv-relu-pool.onnx").waitFor();
  await paste(page, mine);
  await page.getByText("Ran 1 node ").waitFor();
  await page.evaluate(() => window.release());
  await offer(page, "conv-relu-pool.onnx");
  assert.match(await editor(page).innerText(), /%mine/);
  await click(page, "Open");
  await showing(page, "conv-relu-pool.onnx");
  assert.equal(await page.getByText("conv-bn-relu.onnx").count(), 0);
});

pageTest("a link's file is fetched with progress, and can be cancelled and fetched again", async (page, context) => {
  const server = await slowServer(context, served, 500);
  const fetchIt = async () => {
    await page.getByRole("button", { name: "Fetch from" }).click();
    await page.getByText(/^500 bytes of /).waitFor();
  };
  await page.goto(await linkWithoutWeights(page.url(), `${server.url}net.params`));
  await fetchIt();
  await click(page, "Cancel net.params");
  await eventually(() => assert.equal(server.underWay(), 0));
  await fetchIt();
  server.finish();
  await status(page, "reproduced").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});

pageTest("so is one on the page's own site, which needs no click", async (page) => {
  let isStalled = true;
  await page.route("**/hosted.params", (route) => isStalled || route.fulfill({ body: served["net.params"] }));
  await page.goto(await linkWithoutWeights(page.url(), "hosted.params"));
  await click(page, "Cancel net.params");
  await status(page, "waiting").waitFor();
  isStalled = false;
  await page.getByRole("button", { name: "Fetch from" }).click();
  await status(page, "reproduced").waitFor();
  assert.equal(await page.getByRole("alert").count(), 0);
});

const ways = {
  "a drop": (page, path) => dropPaths(page, [path]),
  "Open files": pickFiles,
  "Choose file": (page, path) => page.getByLabel("Choose file…").setInputFiles(path),
};
const awaited = [
  ["conv-relu-pool.onnx", linkWithoutModel, "conv-bn-relu.onnx"],
  ["net.params", linkWithoutWeights, "net-built.params"],
];
for (const [way, giveRight] of Object.entries(ways)) {
  pageTest(`wrong files leave a shared run waiting, until ${way} gives the right one`, async (page, context) => {
    const base = page.url();
    for (const [name, linkAt, other] of awaited) {
      const altered = Buffer.from(example(name)).fill(7, example(name).length - 40, example(name).length - 36);
      const pathOf = filesOnDisk(context, { [name]: altered, renamed: example(name) });
      const wrong = { That: pathOf(name), [other]: modelPath(other), "net.relay": modelPath("net.relay") };
      await page.goto(await linkAt(base));
      await status(page, "missing-file").filter({ hasText: name }).waitFor();
      for (const give of Object.values(ways)) {
        for (const [subject, path] of Object.entries(wrong)) {
          await give(page, path);
          await page.getByText(`${subject} is not the same ${name}: its SHA-256 differs`).waitFor();
          assert.equal(await status(page, "waiting").count(), 1);
        }
      }
      await giveRight(page, pathOf("renamed"));
      await status(page, "reproduced").waitFor();
      assert.equal(await page.getByRole("alert").count(), 0);
    }
  });
}

pageTest("a folder may hold the awaited file, and its other files replace nothing", async (page, context) => {
  const pathOf = filesOnDisk(context, { "m/net.params": served["net.params"], "m/other.relay": mine, "m/.hidden": "" });
  await page.goto(await linkWithoutWeights(page.url()));
  await status(page, "missing-file").waitFor();
  await dropPaths(page, [pathOf("m")]);
  await page.getByText("The run did not ask for other.relay.").waitFor();
  await status(page, "reproduced").waitFor();
});

pageTest("own work that misses a file is kept too, and another model opens on a click", async (page) => {
  await page.goto(await linkWithoutModel(page.url()));
  await click(page, "Keep as my work");
  await dropPaths(page, [modelPath("conv-bn-relu.onnx")]);
  await status(page, "missing-file").getByText("SHA-256 differs").waitFor();
  await assertAccessible(page);
  await click(page, "Open it anyway");
  await showing(page, "conv-bn-relu.onnx");
  assert.equal(await page.getByRole("alert").count(), 0);
});
