// What the inspector makes of dropped and picked files, in real Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before } from "node:test";
import { init, writeTensor, writeTensors } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { dropPaths, filesOnDisk } from "./support/arrivals.mjs";
import { downloadBy } from "./support/chromium.mjs";
import { net, succeeds } from "./support/command.mjs";
import { externalModel, modelPath, root } from "./support/files.mjs";
import { click, download, dropFiles, editor, pageTests, pickFiles, settled } from "./support/page.mjs";
import { floats, programText, valuesOf } from "./support/programs.mjs";
import { showing } from "./support/workspaces.mjs";

const pageTest = pageTests();
before(() => init());

const fixture = (path) => readFileSync(join(root, "tests/fixtures", path));
const example = (name) => readFileSync(modelPath(name));
const alert = (page, text) => page.getByRole("alert").filter({ hasText: text }).waitFor();
const comparison = (page, text) =>
  page.getByRole("region", { name: "Comparison" }).getByRole("status").filter({ hasText: text }).waitFor();
const product = programText({ x: [3], w: [3] }, ["%0 = multiply(%x, %w)", "negative(%0)"]);
const config = JSON.stringify({ model_type: "bert", hidden_size: 384, id2label: { 0: "cat" } });

pageTest("a file that is of no use is refused by its name and cause, and changes nothing", async (page, context) => {
  const refused = {
    "resnet.pth": [fixture("formats/pytorch.zip"), /PyTorch.*torch\.onnx\.export/],
    "pytorch_model.bin": [fixture("formats/pytorch.zip"), /PyTorch/],
    "old.pt": [Buffer.from("80028a0a6cfc9c46", "hex"), /pickle/],
    "net.tflite": [Buffer.from("\x1c\0\0\0TFL3\0\0"), /TensorFlow Lite/],
    "labels.txt": ["tench\ngoldfish\nshark\n", /no Relay/],
    "numbered.txt": ["0 tench\n1 goldfish\n", /no Relay/],
    "README.md": ["# A model\n\nIt is 75% right.\n", /no Relay/],
    "export.py": ["import torch\ntorch.onnx.export(model)\n", /Python source/],
    "config.json": [config, /none of its keys/],
    "tokenizer.json": [JSON.stringify({ version: "1.0", model: { vocab: { def: 0, "@": 1, "%": 2 } } }), /./],
    ".DS_Store": [Buffer.from("\0\0\0\x01Bud1\0\0"), /not a model, a file of tensors/],
    "photo.heic": [Buffer.from("\0\0\0\x18ftypheic\0\0\0\0"), /save it as PNG or JPEG/],
    "scan.tiff": [Buffer.from("II*\0\x08\0\0\0"), /TIFF.*save it as PNG or JPEG/],
    "logo.svg": ['<svg xmlns="http://www.w3.org/2000/svg"/>', /save it as PNG or JPEG/],
    "empty.onnx": ["", /empty/],
    "pointer.onnx": ["version https://git-lfs.github.com/spec/v1\noid sha256:0\n", /git lfs pull/],
    "missing.onnx": ["<!DOCTYPE html><title>404</title>", /HTML page/],
    "index.html": ["<!DOCTYPE html><title>Hello</title>", /not a page that Relayscope exported/],
    "noise.txt": [`fn(a)[${"Qx<f?j/2][lD ".repeat(9000)}`, /no Relay/],
    "cut.npz": [fixture("formats/stored.npz").subarray(0, 100), /cannot read/],
    "other.safetensors": [writeTensors({ head: floats([7], Array(7).fill(0)) }, "safetensors"), /./],
  };
  const pathOf = filesOnDisk(
    context,
    Object.fromEntries(Object.entries(refused).map(([name, [data]]) => [name, data])),
  );
  const state = async () => [await editor(page).innerText(), await page.locator(".inputs-bar").innerText()];
  const untouched = await state();
  for (const [name, [, cause]] of Object.entries(refused)) {
    await dropPaths(page, [pathOf(name)]);
    await alert(page, `${name} is not used`);
    assert.match(await page.getByRole("alert").innerText(), cause, name);
    await settled(page);
    assert.deepEqual(await state(), untouched, name);
  }
  assert.ok(await page.getByRole("button", { name: "Undo", exact: true }).isDisabled());
});

pageTest("a model or an image is known by its content, and a broken model shows its error", async (page, context) => {
  const pathOf = filesOnDisk(context, {
    "photo.jfif": fixture("images/baseline.jpg"),
    "build.out": `INFO: building\n${product}INFO: done\n`,
    "frozen.bin": example("conv-relu-pool.onnx"),
    "broken.relay": product.replace("%w)", "%w,,"),
    "cut.onnx": example("conv-relu-pool.onnx").subarray(0, 300),
  });
  await dropPaths(page, [pathOf("photo.jfif")]);
  await page.getByLabel("photo.jfif, resized").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await dropPaths(page, [pathOf("build.out")]);
  await page.getByText("Ran 2 nodes").waitFor();
  await dropPaths(page, [pathOf("frozen.bin")]);
  await showing(page, "frozen.bin");
  await editor(page).getByText("nn.conv2d").waitFor();
  await dropPaths(page, [pathOf("broken.relay")]);
  await alert(page, "Error at line 2");
  await dropPaths(page, [pathOf("cut.onnx")]);
  await showing(page, "cut.onnx");
  await alert(page, /byte \d+/);
});

pageTest("a downloaded folder asks which model to open, and names what is left out", async (page, context) => {
  const pathOf = filesOnDisk(context, {
    "hub/onnx/external.onnx": readFileSync(externalModel),
    "hub/onnx/external.onnx.data": readFileSync(`${externalModel}.data`),
    "hub/onnx/small.onnx": example("conv-relu-pool.onnx"),
    "hub/README.md": `Its text is\n\n\`\`\`\n${product}\`\`\`\n`,
    "hub/config.json": config,
    "hub/vocab.txt": "[PAD]\nthe\n",
    "hub/.git/HEAD": "ref: refs/heads/main\n",
    "hub/.DS_Store": "\0\0\0\x01Bud1",
  });
  await dropPaths(page, [pathOf("hub")]);
  await page.getByText("There are 2 models here").waitFor();
  await assertAccessible(page);
  await click(page, "external.onnx");
  await showing(page, "external.onnx");
  assert.deepEqual(valuesOf(await download(page, "output", "y")), [-1, -2, -3]);
  const said = await page.getByRole("alert").innerText();
  for (const name of ["README.md", "config.json", "vocab.txt"]) assert.ok(said.includes(name), said);
  assert.doesNotMatch(said, /HEAD|DS_Store|\.data/);
});

pageTest(
  "settings are no values, even for a model with open axes, and a long log is read to its end",
  async (page, context) => {
    const pathOf = filesOnDisk(context, {
      "train.txt": `${"step done\n".repeat(9000)}${programText({ ids: ["?", "?"] }, ["negative(%ids)"])}`,
      "config.json": config,
    });
    await dropPaths(page, ["train.txt", "config.json"].map(pathOf));
    await showing(page, "train.txt");
    await page.getByText("Ran 1 node ").waitFor();
    await alert(page, "config.json is not used");
    assert.equal(await page.getByLabel("Remove config.json").count(), 0);
  },
);

pageTest("external data may follow its model", async (page) => {
  await dropPaths(page, [externalModel]);
  await page.getByText("1 generated").waitFor();
  await dropPaths(page, [`${externalModel}.data`]);
  await page.getByLabel("Remove external.onnx.data").waitFor();
  assert.deepEqual(valuesOf(await download(page, "output", "y")), [-1, -2, -3]);
});

pageTest("a refused file of tensors leaves the old input, and the old file of its name", async (page, context) => {
  const good = filesOnDisk(context, {
    "m.relay": product,
    "w.npz": writeTensors({ w: floats([3], [2, 2, 2]) }, "npz"),
    "x.npy": writeTensor(floats([3], [4, 5, 6])),
  });
  const bad = filesOnDisk(context, {
    "w.npz": writeTensors({ w: floats([2], [9, 9]) }, "npz"),
    "x.npy": writeTensor(floats([4], [9, 9, 9, 9])),
    "x.csv": "1,two,3\n",
    "sample.npy": fixture("formats/complex.npy"),
  });
  const refusesAll = async (expected) => {
    for (const name of ["x.npy", "x.csv", "sample.npy", "w.npz"]) {
      await dropPaths(page, [bad(name)]);
      await alert(page, `${name} is not used`);
      assert.deepEqual(valuesOf(await download(page, "%0")), expected, name);
    }
  };
  // The second drop does not wait for the first, and is for its model all the same.
  await dropPaths(page, [good("m.relay")]);
  await dropPaths(page, [good("w.npz")]);
  await page.getByText("1 bound").waitFor();
  await click(page, "Set x");
  await page.getByLabel("Numbers").fill("1 2 3");
  await click(page, "Use");
  await page.getByText("1 given").waitFor();
  await refusesAll([2, 4, 6]);
  await dropPaths(page, [good("x.npy")]);
  await page.getByText("2 bound").waitFor();
  await refusesAll([8, 10, 12]);
});

pageTest(
  "a model with its dump opens as a comparison, on the dump's input if it has no other",
  async (page, context) => {
    const [model, weights, input, dump] = ["net.relay", "net.params", "net-input.npy", "net-dump"].map(modelPath);
    const dumpFiles = ["graph_dump.json", "output_tensors.params"];
    const pathOf = filesOnDisk(context, {
      "bug/net.relay": example("net.relay"),
      "bug/net.params": example("net.params"),
      "bug/dump/_tvmdbg_device_CPU_0/_tvmdbg_graph_dump.json": example("net-dump/graph_dump.json"),
      "bug/dump/_tvmdbg_device_CPU_0/_tvmdbg_execution_trace.json": "{}",
      "bug/dump/_tvmdbg_device_CPU_0/output_tensors.params": example("net-dump/output_tensors.params"),
    });
    const ways = [
      () => pickFiles(page, [model, weights, input, ...dumpFiles.map((name) => join(dump, name))]),
      () => dropPaths(page, [model, weights, dump]),
      () => dropPaths(page, [pathOf("bug")]),
    ];
    for (const give of ways) {
      await give();
      await comparison(page, "First difference at %8");
      assert.equal(await page.getByRole("alert").count(), 0);
      await click(page, "Undo");
      await page.getByText("Ran 19 nodes").waitFor();
    }
  },
);

pageTest("a reproducer's files open as a comparison, from the command and from the page", async (page, context) => {
  const pathOf = filesOnDisk(context, {});
  succeeds(["reproduce", ...net, "--node", "%8", "--from", "%4", "--out", pathOf("bug")]);
  await dropPaths(page, [pathOf("bug")]);
  await comparison(page, "No difference");
  assert.equal(await page.getByRole("alert").count(), 0);

  await dropPaths(page, ["net.relay", "net.params", "net-dump"].map(modelPath));
  await comparison(page, "First difference at %8");
  await page.getByRole("button", { name: "Cut a reproducer" }).click();
  const saved = {};
  // A browser numbers a download whose name is taken.
  for (const name of ["model.relay", "inputs.npz", "expected.npz", "reference.npz"])
    saved[name.replace(".", " (1).")] = await downloadBy(page.getByRole("button", { name: `Download ${name}` }));
  await page.keyboard.press("Escape");
  await dropFiles(page, Object.keys(saved).map(filesOnDisk(context, saved)));
  await showing(page, "model (1).relay");
  await page.getByRole("heading", { name: "Against reference (1).npz" }).waitFor();
  await comparison(page, "First difference");
  assert.equal(await page.getByRole("alert").count(), 0);
});

pageTest("arrays named after nodes, and ONNX's test data, are a model's reference", async (page, context) => {
  const proto = (...values) =>
    Buffer.concat([Buffer.from("080310014a0c", "hex"), Buffer.from(Float32Array.from(values).buffer)]);
  const pathOf = filesOnDisk(context, {
    "a/m.relay": product,
    "a/x.npy": writeTensor(floats([3], [1, 2, 3])),
    "a/device/w.npy": writeTensor(floats([3], [2, 2, 2])),
    "a/device/_0.npy": writeTensor(floats([3], [2, 4, 7])),
    "b/m.relay": programText({ x: [3] }, ["negative(%x)"]),
    "b/test_data_set_0/input_0.pb": proto(1, 2, 3),
    "b/test_data_set_0/output_0.pb": proto(-1, -2, -3),
    "c/m.relay": programText({ x: [3] }, ["abs(%x)"]),
    "c/sample.npy": writeTensor(floats([3], [1, -2, 3])),
    "c/expected.npy": writeTensor(floats([3], [1, 2, 4])),
  });
  await dropPaths(page, [pathOf("a")]);
  await comparison(page, "First difference at %0");
  assert.deepEqual(valuesOf(await download(page, "%0")), [2, 4, 6]);
  await dropPaths(page, [pathOf("b")]);
  await comparison(page, "No difference; 1 of 1");
  await dropPaths(page, [pathOf("c")]);
  await comparison(page, "First difference");
  assert.deepEqual(valuesOf(await download(page, "output")), [1, 2, 3]);
});

pageTest("an exported page that is dropped opens as its run", async (page, context) => {
  const pathOf = filesOnDisk(context, {});
  succeeds(["html", ...net, "--out", pathOf("run.html")]);
  await dropPaths(page, [pathOf("run.html")]);
  await page.locator('[data-status="reproduced"]').waitFor();
  await page.getByText("Ran 14 nodes").waitFor();
});
