// Checking onnxruntime-web from the Compare tab, in real Chromium, with WebGPU on its software adapter.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { encodePage, load } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth, chromiumTests, downloadBy, eventually } from "./support/chromium.mjs";
import { root, scratchFolder } from "./support/files.mjs";
import { click, fileOf, pickFiles, settled, tensorHeading } from "./support/page.mjs";
import { host } from "./support/plain-host.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";
import { plainScene } from "./support/scenes.mjs";
import { unzip } from "./support/zip.mjs";

const withWebGpu = chromiumTests(["--enable-unsafe-webgpu"]);

const waves = (length) => Array.from({ length }, (_, i) => Math.sin(i + 1) / 4);

/** WebGPU has no kernel for `Softsign`. It fuses the first two layers, and expands `Mish` into three nameless nodes. */
const network = onnxModel({
  inputs: { x: [1, 4, 8, 8], unused: [2] },
  weights: { w: { shape: [4, 4, 3, 3], data: waves(144) } },
  nodes: [
    onnxNode("Conv", ["x", "w"], ["c"], { name: "conv", pads: [1, 1, 1, 1] }),
    onnxNode("Relu", ["c"], ["r"], { name: "relu" }),
    onnxNode("Softsign", ["r"], ["softsign"]),
    onnxNode("Sigmoid", ["softsign"], ["s"], { name: "sigmoid" }),
    onnxNode("Mish", ["s"], ["y"], { name: "mish" }),
  ],
  outputs: ["y"],
});

const panel = (page) => page.getByRole("region", { name: "Comparison" });
const says = (page, text) => panel(page).getByRole("status").filter({ hasText: text }).waitFor();
const fails = (page, text) => panel(page).getByRole("alert").filter({ hasText: text }).waitFor();

const scriptIn = (files) => new TextDecoder().decode(files.get("reproducer/reproduce.py"));

async function verdicts(page) {
  const rows = await panel(page).locator("tbody tr:has(th)").allInnerTexts();
  return Object.fromEntries(rows.map((row) => row.split("\t")).map(([name, , verdict]) => [name.trim(), verdict]));
}

/** The site below a path, on the model. `prelude()` gives code that onnxruntime's worker runs first. */
async function openSite(newPage, context, { model = network, prelude = () => "", extra } = {}) {
  const edit = (path, body) => (path.endsWith("app/onnxruntime.js") ? `${prelude()};${body}` : body);
  const { url } = await host(context, join(root, "dist/web"), { base: "/tools/scope/", edit, extra });
  const page = await newPage({ viewport: { width: 1440, height: 900 } });
  const requests = [];
  page.context().on("request", (request) => requests.push(request.url()));
  await page.goto(url);
  await page.getByText("Ran 19 nodes").waitFor();
  await pickFiles(page, [fileOf("model.onnx", model)]);
  await page.getByText(/Ran \d layers?/).waitFor();
  await settled(page);
  await click(page, "Compare");
  return { page, url, requests };
}

/** Makes the GPU compute wrongly, as a faulty driver would. */
const spoilShaders = (label, from, to) => `{
  const create = GPUDevice.prototype.createShaderModule;
  GPUDevice.prototype.createShaderModule = function (shader) {
    const code = ${label}.test(shader.label) ? shader.code.replaceAll("${from}", "${to}") : shader.code;
    return create.call(this, { ...shader, code });
  };
}`;

withWebGpu("a layer that falls back to the CPU does not pass as checked on the GPU", async (newPage, context) => {
  const { page, url, requests } = await openSite(newPage, context);
  await panel(page).getByRole("button", { name: "Check on WebGPU" }).waitFor();
  assert.ok(!requests.some((request) => request.includes("onnxruntime")));
  await click(page, "Check on WebGPU");
  await panel(page)
    .getByRole("heading", { name: /onnxruntime-web [\d.]+ \(webgpu\) on \w+/ })
    .waitFor();
  await says(page, "1 layer was not checked on webgpu");
  const checked = await verdicts(page);
  assert.deepEqual(Object.keys(checked).sort(), ["conv", "mish", "relu", "sigmoid"]);
  for (const verdict of Object.values(checked)) assert.match(verdict, /^(same|rounding)$/);
  await panel(page).getByText("1 Softsign: it ran on cpu").click();
  await click(page, "softsign");
  await tensorHeading(page, "softsign").waitFor();
  await assertAccessible(page);
  await assertFitsWidth(page, 400);
  assert.ok(requests.some((request) => /onnxruntime\/.*\.wasm$/.test(request)));
  assert.deepEqual(
    requests.filter((request) => !request.startsWith(url) && !request.startsWith("blob:")),
    [],
  );
});

withWebGpu(
  "a wrong shader is traced to its layer, and a fused one is bisected and reduced",
  async (newPage, context) => {
    let fault = spoilShaders(/Sigmoid/, "exp(", "exp2(");
    const { page } = await openSite(newPage, context, { prelude: () => fault });
    await click(page, "Check on WebGPU");
    await says(page, "First difference at sigmoid (Sigmoid)");
    await click(page, "Go to the first difference");
    await tensorHeading(page, "sigmoid").waitFor();
    const read = async (name) => Number(await panel(page).getByRole("status", { name, exact: true }).innerText());
    await eventually(async () => {
      const x = -Math.log(1 / (await read("Ours")) - 1);
      assert.ok(x > 0.1 && Math.abs((await read("Reference")) - 1 / (1 + 2 ** -x)) < 1e-5);
    });
    await click(page, "Cut a reproducer…");
    const cut = unzip(await downloadBy(page.getByRole("button", { name: "ONNX test folder" })));
    assert.match(scriptIn(cut), /else "WebGpuExecutionProvider"/);
    await page.keyboard.press("Escape");

    fault = spoilShaders(/Conv/, "value = max(", "value = min(");
    await click(page, "Remove");
    await click(page, "Check on WebGPU");
    const hidden = panel(page).getByRole("region", { name: "Wrong only when not exposed" });
    await hidden.waitFor();
    assert.deepEqual(await hidden.getByRole("listitem").allInnerTexts(), ["conv", "relu"]);
    await panel(page).getByRole("list", { name: "Outputs" }).getByText("differs").waitFor();
    await page.getByRole("button", { name: "Compare differs" }).waitFor();
    await click(page, "Go to the first difference");
    await eventually(async () => assert.ok(Math.abs(await read("Difference")) > 0.01));

    await click(page, "Reduce…");
    const files = unzip(await downloadBy(page.getByRole("button", { name: "Download reproducer.zip" })));
    assert.match(scriptIn(files), /^FOUND = \d/m);
    const { layers } = await load(files.get("reproducer/model.onnx"));
    assert.deepEqual(
      layers.map(({ name }) => name),
      ["conv", "relu"],
    );
  },
);

withWebGpu(
  "a result goes with its run, a stop ends both sides, and edits are not checked",
  async (newPage, context) => {
    const { page, requests } = await openSite(newPage, context);
    await click(page, "Check on WebAssembly");
    await says(page, "5 of 5 layers were compared");
    await panel(page).getByRole("button", { name: "relu", exact: true }).click();
    await tensorHeading(page, "relu").waitFor();
    await click(page, "Run to here");
    await says(page, "The run has changed since the check.");
    assert.deepEqual(await verdicts(page), {});
    await click(page, "Check again");
    await says(page, "2 of 2 layers were compared");
    await panel(page).getByRole("status", { name: "Reference", exact: true }).waitFor();

    await page.getByRole("button", { name: /^Zero channel/ }).click();
    await says(page, "undo the edits first");
    assert.ok(await page.getByRole("button", { name: "Check again" }).isDisabled());

    requests.length = 0;
    await page.reload();
    await panel(page).getByText("undo the edits first").waitFor();
    assert.ok(!requests.some((request) => request.includes("onnxruntime")));
  },
);

withWebGpu("whatever becomes of onnxruntime's worker, the page says so and goes on", async (newPage, context) => {
  let fault = "for (;;);";
  const halves = onnxModel({
    inputs: { x: { dtype: "float16", shape: [4] } },
    nodes: [onnxNode("Exp", ["x"], ["y"])],
    outputs: ["y"],
  });
  const extra = new Map();
  const { page } = await openSite(newPage, context, { model: halves, prelude: () => fault, extra });
  await click(page, "Check on WebGPU");
  await panel(page).getByRole("button", { name: "Cancel" }).click();
  await says(page, "The check was cancelled.");

  const hide = "const { has } = GPUSupportedFeatures.prototype;";
  const lost = "{ get: async () => ({ reason: 'unknown', message: 'a reset' }) }";
  for (const [code, message] of [
    ["throw new Error('a crash')", /worker failed: .*a crash/],
    ["delete WorkerNavigator.prototype.gpu", "This browser has no WebGPU"],
    ["navigator.gpu.requestAdapter = async () => null", "no graphics adapter"],
    [`Object.defineProperty(GPUDevice.prototype, "lost", ${lost})`, "The GPU was lost: a reset"],
    [
      `{ ${hide} GPUSupportedFeatures.prototype.has = function (name) { return name !== "shader-f16" && has.call(this, name); } }`,
      "lacks shader-f16",
    ],
  ]) {
    fault = code;
    await click(page, "Check again");
    await fails(page, message);
  }
  fault = "";
  extra.set("onnxruntime/wasm.js", false);
  await click(page, "WebAssembly");
  await fails(page, "npm install onnxruntime-web");
  extra.clear();
  await click(page, "Check again");
  await says(page, "No difference");
});

withWebGpu("an exported page, which has no site, offers no engine", async (newPage, context) => {
  const file = join(scratchFolder(context), "page.html");
  const template = readFileSync(join(root, "dist/web/standalone.html"), "utf8");
  const model = "def @main(%x: Tensor[(2), float32]) { exp(%x) }";
  writeFileSync(file, await encodePage(template, { ...plainScene(model), view: { drawer: "compare" } }));
  const page = await newPage();
  await page.goto(pathToFileURL(file).href);
  await page.getByRole("button", { name: "Use the plain kernels" }).waitFor();
  assert.equal(await page.getByRole("button", { name: /Check on/ }).count(), 0);
});
