// What a new user does first, in Chromium, Firefox and WebKit. The expected values are TVM's and onnxruntime's.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { init, readTensor, writeTensor, writeTensors } from "relayscope";
import { net, succeeds } from "./support/command.mjs";
import { browserTests, everyBrowser, textWith } from "./support/engines.mjs";
import { assertTensorClose, expectedTensors, modelPath, root, scratchFile, scratchFolder } from "./support/files.mjs";
import { host } from "./support/plain-host.mjs";

await init();
const site = join(root, "dist/web");
const inSome = browserTests();
const browserTest = (title, body) => inSome(title, body, everyBrowser);

const lenet = ["lenet.relay", "lenet.params", "lenet-input.npy"].map(modelPath);
const { scores } = await expectedTensors("lenet");
const onnx = modelPath("conv-relu-pool.onnx");
const { output: pooled } = await expectedTensors("conv-relu-pool");

const float32 = (shape, valueAt) => {
  const length = shape.reduce((product, extent) => product * extent);
  return { dtype: "float32", shape, data: Float32Array.from({ length }, (_, i) => valueAt(i)) };
};
const npyFile = (context, name, tensor) => scratchFile(context, name, writeTensor(tensor));
const onnxInput = (context) =>
  npyFile(
    context,
    "input.npy",
    float32([1, 3, 32, 32], (i) => (i % 17) / 4 - 2),
  );

const until = async (page, script, ...args) =>
  (await page.waitForFunction(script, { polling: 100 }, ...args)).jsonValue();

/** Waits until the page has `words` and has run what it shows. */
async function ran(page, words) {
  await textWith(page, words);
  await until(page, () => document.querySelector(".app[aria-busy=false]") !== null);
}

const press = (page, label) =>
  until(
    page,
    (wanted) => {
      const button = [...document.querySelectorAll("button:enabled")].find((one) => one.textContent === wanted);
      button?.click();
      return button !== undefined;
    },
    label,
  );

/** The drivers have no common way to get a download, so this takes the bytes that the page hands to the browser. */
async function downloadBy(page, label) {
  await page.evaluate(() => {
    window.downloaded = undefined;
    HTMLAnchorElement.prototype.click = () => {};
    URL.createObjectURL = (blob) => {
      const reader = new FileReader();
      reader.onload = () => Object.assign(window, { downloaded: reader.result });
      reader.readAsDataURL(blob);
    };
  });
  await press(page, label);
  return Buffer.from((await until(page, () => window.downloaded)).split(",")[1], "base64");
}

const shownTensor = async (page) => readTensor(await downloadBy(page, "Download"));

const pick = async (page, paths, selector = "header input[type=file]") => (await page.$(selector)).uploadFile(...paths);

async function visit(page, context) {
  const { url } = await host(context, site);
  await page.goto(url);
  await ran(page, "Ran 19 nodes");
  return url;
}

function exportPage(context, ...args) {
  const path = join(scratchFolder(context), "run.html");
  succeeds(["html", ...args, "--out", path]);
  return pathToFileURL(path).href;
}

const exportLenet = (context) => exportPage(context, lenet[0], "--params", lenet[1], "--input", `digit=${lenet[2]}`);

browserTest("Relay text opens with its weights and its input", async (page, context) => {
  await visit(page, context);
  await pick(page, lenet);
  await ran(page, "lenet-input.npy");
  assertTensorClose(await shownTensor(page), scores);
});

browserTest("an ONNX model opens with its input", async (page, context) => {
  await visit(page, context);
  await pick(page, [onnx, onnxInput(context)]);
  await ran(page, "Ran 3 layers");
  assertTensorClose(await shownTensor(page), pooled);
});

browserTest(
  "a link from the command reproduces, and so does the one that the page makes of it",
  async (page, context) => {
    const { hash } = new URL(succeeds(["link", onnx, "--input", `input=${onnxInput(context)}`]).stdout.trim());
    await page.goto((await host(context, site)).url + hash);
    await ran(page, "Reproduced");
    assertTensorClose(await shownTensor(page), pooled);

    await press(page, "Share");
    const link = await until(page, () => document.querySelector("input[aria-label=Link]")?.value);
    // At another origin, where nothing is stored.
    await page.goto((await host(context, site)).url + new URL(link).hash);
    await ran(page, "Reproduced");
    assertTensorClose(await shownTensor(page), pooled);
  },
);

browserTest("an exported file reproduces from disk, and so does the one that it exports", async (page, context) => {
  await page.goto(exportLenet(context));
  await ran(page, "Reproduced");
  assertTensorClose(await shownTensor(page), scores);

  await press(page, "Share");
  const again = scratchFile(context, "again.html", await downloadBy(page, "Export HTML file"));
  await page.goto(pathToFileURL(again).href);
  await ran(page, "Reproduced");
  assertTensorClose(await shownTensor(page), scores);
});

browserTest("a large exported file is in pieces that WebKit parses quickly, and reproduces", async (page, context) => {
  // These hardly compress.
  const w = float32([2 ** 21], Math.sin);
  const model = scratchFile(
    context,
    "last.relay",
    `def @main(%w: Tensor[(${w.shape}), float32]) { take(%w, 2097151) }`,
  );
  const assertRunsInPieces = async (url) => {
    await page.goto(url);
    await ran(page, "Reproduced");
    const lengths = await page.evaluate(() => [...document.scripts].map(({ text }) => text.length));
    assert.equal(Math.max(...lengths), 4 * 2 ** 20);
    assert.deepEqual([...(await shownTensor(page)).data], [w.data.at(-1)]);
  };
  await assertRunsInPieces(exportPage(context, model, "--input", `w=${npyFile(context, "w.npy", w)}`));
  await press(page, "Share");
  const again = scratchFile(context, "again.html", await downloadBy(page, "Export HTML file"));
  await assertRunsInPieces(pathToFileURL(again).href);
});

browserTest("an exported file reads the files that its reader picks", async (page, context) => {
  await page.goto(exportLenet(context));
  await ran(page, "Reproduced");
  await pick(page, [onnx, onnxInput(context)]);
  await ran(page, "Ran 3 layers");
  assertTensorClose(await shownTensor(page), pooled);

  const replacement = float32(pooled.shape, (i) => i / 8);
  await press(page, "Replace…");
  await textWith(page, "Every element");
  await pick(page, [npyFile(context, "other.npy", replacement)], ".tensor-panel input[type=file]");
  await ran(page, "127.9");
  assertTensorClose(await shownTensor(page), replacement);
});

browserTest("an exported file compares the run with its reference", async (page, context) => {
  await page.goto(exportPage(context, ...net, "--reference", modelPath("net-dump")));
  assert.match(await textWith(page, "First difference at"), /First difference at\s+%8\b/);
});

browserTest("a figure runs in a page on disk", async (page, context) => {
  const script = pathToFileURL(join(site, "embed/relay-scope.js"));
  const html = `<!doctype html><script src="${script}"></script>
    <relay-scope inputs='{"x": [1, -2]}'>def @main(%x: Tensor[(2), float32]) { negative(%x) }</relay-scope>`;
  await page.goto(pathToFileURL(scratchFile(context, "figure.html", html)).href);
  const values = await page.evaluate(async () => {
    const figure = document.querySelector("relay-scope");
    await figure.run();
    return [...(await figure.get("output")).data];
  });
  assert.deepEqual(values, [-1, 2]);
});

async function reload(page) {
  await until(page, () => document.querySelector(".workspace-status").textContent.startsWith("Saved"));
  await page.reload();
}

browserTest("a reload keeps the model and its files", async (page, context) => {
  await visit(page, context);
  await pick(page, lenet);
  await ran(page, "lenet-input.npy");
  await reload(page);
  await ran(page, "lenet-input.npy");
  assertTensorClose(await shownTensor(page), scores);
});

browserTest("a reload keeps a file of more than 32 MiB", async (page, context) => {
  const [rows, columns] = [9, 2 ** 20];
  const model = `def @main(%w: Tensor[(${rows}, ${columns}), float32]) { max(%w, axis=[1]) }`;
  const w = float32([rows, columns], (i) => i);
  const files = [
    scratchFile(context, "large.relay", model),
    scratchFile(context, "large.npz", writeTensors({ w }, "npz")),
  ];
  await visit(page, context);
  await pick(page, files);
  await ran(page, "large.npz");
  await reload(page);
  await ran(page, "Ran 1 node");
  assert.deepEqual(
    await shownTensor(page),
    float32([rows], (row) => (row + 1) * columns - 1),
  );
});
